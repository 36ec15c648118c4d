// How the page gets the server's token, and that nobody else does.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, before, describe, it } from "node:test";
import { Flopwatch, launch, SAMPLE_LOG, see, visit, withoutBrowser } from "./harness.js";

describe("the page's token", { skip: withoutBrowser }, () => {
  let fw, browser, link, address, token;

  async function inOneProfile(steps) {
    const profile = await browser.newContext();
    try {
      await steps(async (place) => {
        const page = await profile.newPage();
        await page.goto(place);
        return page;
      });
    } finally {
      await profile.close();
    }
  }

  before(async () => {
    fw = new Flopwatch();
    fw.run("import", SAMPLE_LOG, "--name", "sample");
    [browser, link] = await Promise.all([launch(), fw.serve()]);
    [address, token] = link.split("?token=");
  });
  after(async () => {
    await browser?.close();
    fw.end();
  });

  it("does not reach another port of the host, and outlasts reloads and new tabs", async (t) => {
    const heard = [];
    const neighbour = createServer((request, reply) => {
      heard.push(request.url, ...request.rawHeaders);
      reply.setHeader("Content-Type", "text/html").end("<p>A neighbour</p>");
    }).listen(0, "127.0.0.1");
    t.after(() => neighbour.close());
    await once(neighbour, "listening");

    await inOneProfile(async (openTab) => {
      const page = await openTab(`${link}#job=sample`);
      await see(page.getByLabel("Verdict"), "Starved");
      assert.equal(page.url(), `${address}#job=sample`);
      await page.reload();
      await see(page.getByLabel("Verdict"), "Starved");
      await see(await openTab(address), "1 job");

      await page.evaluate((port) => void (location.href = `//127.0.0.1:${port}/`), neighbour.address().port);
      await see(page, "A neighbour");
      heard.push(await page.evaluate(() => JSON.stringify([document.cookie, localStorage, sessionStorage])));
      assert.ok(heard.includes("Host") && !heard.join().includes(token), heard.join("\n"));
    });
  });

  it("is not lost with a dropped connection", async () => {
    const page = await browser.newPage();
    await page.route("**/sign-in", (route) => route.abort(), { times: 1 });
    await page.goto(link);
    await see(page, "1 job");
    await page.close();
  });

  it("is asked for, reaches a tab that waits for it, and is not lost to an old link", () =>
    inOneProfile(async (openTab) => {
      const waiting = await openTab(`${address}?token=old`);
      await see(waiting.getByRole("alert"), "Open the link that flopwatch serve printed");
      await see(await openTab(`${address}#token=${token}`), "1 job");
      await see(waiting, "1 job");
      await see(await openTab(`${address}?token=old`), "1 job");
    }));

  it("may hold any sign, as it is or encoded", async () => {
    for (const given of ["a+b/c==", "a&b#c%41"]) {
      const bare = await fw.serve([], { FLOPWATCH_TOKEN: given });
      for (const written of [given, encodeURIComponent(given)]) {
        await visit(
          browser,
          `${bare}?token=${written}`,
          async (page) => {
            await see(page, "1 job");
            assert.equal(page.url(), bare);
          },
          { expectedErrors: /status of 401/ },
        );
      }
    }
  });
});
