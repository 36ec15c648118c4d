// The page behind a real nginx.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { BUILD, Flopwatch, launch, SAMPLE_LOG, see, tab, visit, withoutBrowser } from "./harness.js";

const NGINX = join(BUILD, "deps/nginx/usr/sbin/nginx");
const withoutNginx = !existsSync(NGINX) && !process.env.CI && "needs nginx";

// What proxies answer when a sign-in has expired. A file of that name turns each on.
const EXPIRIES = {
  redirect: "return 302 /login",
  form: "return 200 '<form>Sign in</form>'",
  refusal: "return 401",
};

async function freePort() {
  const holder = createServer().listen(0, "127.0.0.1");
  await once(holder, "listening");
  const { port } = holder.address();
  await once(holder.close(), "close");
  return port;
}

function settings(folder, port, upstream) {
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (use) => `${use}_temp_path ${use};`,
  );
  const expiries = Object.entries(EXPIRIES).map(
    ([name, answer]) => `if (-f ${folder}/${name}) { ${answer}; }`,
  );
  return `daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off; default_type text/html; ${temporary.join(" ")}
      server {
        listen 127.0.0.1:${port};
        location = /login { return 200 '<form>Sign in</form>'; }
        location /gpu/ {
          ${expiries.join(" ")}
          proxy_pass http://127.0.0.1:${upstream}/;
          proxy_set_header Host $http_host;
          proxy_set_header X-Remote-User ${userInfo().username};
          proxy_set_header Authorization "";
        }
      }
    }`;
}

describe("the page behind nginx", { skip: withoutBrowser || withoutNginx }, () => {
  const options = { expectedErrors: /status of (401|502)/ };
  let fw, browser, address, upstream, server;

  async function start(...words) {
    const link = await fw.serve(["--listen", String(upstream), ...words]);
    server = fw.started.at(-1);
    return link.replace(`http://127.0.0.1:${upstream}/`, address);
  }
  const stop = () => server.kill() && once(server, "exit");
  const startAtSite = () =>
    start(
      "--config",
      fw.write("site.toml", '[serve]\nuser_header = "X-Remote-User"\ntrusted_proxies = ["127.0.0.1"]'),
    );

  before(async () => {
    fw = new Flopwatch();
    fw.run("import", SAMPLE_LOG, "--name", "sample");
    browser = await launch();
    const port = await freePort();
    upstream = await freePort();
    address = `http://127.0.0.1:${port}/gpu/`;
    fw.started.push(
      spawn(NGINX, ["-p", fw.folder, "-c", fw.write("nginx.conf", settings(fw.folder, port, upstream))]),
    );
    while (!(await fetch(address).catch(() => assert.equal(fw.started.at(-1).exitCode, null))))
      await sleep(20);
  });
  afterEach(stop);
  after(async () => {
    await browser?.close();
    fw.end();
  });

  it("recovers by itself from a restart of the server", async () => {
    await visit(
      browser,
      `${await startAtSite()}#job=sample`,
      async (page) => {
        await see(page.getByLabel("Verdict"), "Starved");
        await stop();
        await tab(page, "Summary");
        await see(page.getByRole("alert"), "The server does not answer");
        await startAtSite();
        await see(page, "Used, of what was reserved");
        assert.equal(await page.getByRole("alert").count(), 0);
      },
      options,
    );
  });

  it("says when the sign-in has expired, and goes on once it is renewed", async () => {
    await visit(
      browser,
      `${await start()}#job=sample`,
      async (page) => {
        await see(page.getByLabel("Verdict"), "Starved");
        for (const [expiry, view] of [
          ["redirect", "Summary"],
          ["form", "Guide"],
          ["refusal", "Overview"],
        ]) {
          const file = fw.write(expiry, "");
          await tab(page, view);
          await see(page.getByRole("alert"), "Your sign-in has expired");
          rmSync(file);
          await page.locator(".card").first().waitFor();
        }
      },
      options,
    );
  });
});
