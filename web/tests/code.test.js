import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { Flopwatch, launch, visit, withoutBrowser } from "./harness.js";

const HOSTILE = "<img src=x onerror=alert(1)>";
// Two seconds in each of two functions, the first through a library.
const PROGRAM = `
import threading, time

def warm_up():
    threading.Event().wait(2)

def crunch():
    time.sleep(2)
    raise ValueError("the batch is empty")

crunch.__code__ = crunch.__code__.replace(co_name="crunch${HOSTILE}")
warm_up()
crunch()
`;

const flame = (page) => page.getByLabel("Flame graph");
const call = (page, name) => flame(page).getByRole("button", { name }).first();
const widthOf = async (page, name) =>
  (await call(page, name).boundingBox()).width / (await call(page, "All").boundingBox()).width;
const focused = (page) => page.evaluate("document.activeElement.ariaLabel");

async function zoomToTheEnd(page) {
  const box = await page.locator("[data-metric=phases] .u-over").boundingBox();
  await page.mouse.move(box.x + box.width * 0.8, box.y + 10);
  await page.mouse.down();
  await page.mouse.move(box.x + box.width * 0.99, box.y + 10, { steps: 3 });
  await page.mouse.up();
}

describe("the Code view", { skip: withoutBrowser }, () => {
  let fw, browser, link;
  const addresses = {
    served: () => `${link}#job=nap&view=code`,
    saved: () => `file://${fw.folder}/nap.html#view=code`,
  };

  before(async () => {
    fw = new Flopwatch();
    fw.write("nap.py", PROGRAM);
    assert.throws(() =>
      fw.run("run", "--name", "nap", "--capture", "--interval", "200ms", "--", "python3", "nap.py"),
    );
    fw.run("report", "--html", "nap.html");
    fw.run("run", "--name", "shell", "--", "sleep", "0.3");
    [browser, link] = await Promise.all([launch(), fw.serve()]);
  });
  after(async () => {
    await browser?.close();
    fw.end();
  });

  for (const [kind, address] of Object.entries(addresses)) {
    it(`has a flame graph that follows the zoom, when ${kind}`, () =>
      visit(browser, address(), async (page) => {
        assert.ok(Math.abs((await widthOf(page, "warm_up")) - 0.5) < 0.25);
        assert.match(await call(page, `crunch${HOSTILE}`).getAttribute("class"), /own/);
        assert.match(await call(page, /^wait, threading/).getAttribute("class"), /library/);
        await page.getByLabel("Hot lines").getByText("nap.py:5 in warm_up").waitFor();
        await zoomToTheEnd(page);
        await call(page, "warm_up").waitFor({ state: "detached" });
        assert.ok((await widthOf(page, "crunch")) > 0.6);
        assert.match(page.url(), /zoom=/);
      }));
  }

  it("widens a call, by keyboard too", () =>
    visit(browser, addresses.served(), async (page) => {
      await call(page, "warm_up").click();
      await call(page, "crunch").waitFor({ state: "detached" });
      assert.ok((await widthOf(page, "warm_up")) > 0.99);
      await page.keyboard.press("ArrowDown");
      assert.match(await focused(page), /^wait, threading/);
      await page.keyboard.press("Escape");
      await call(page, "crunch").waitFor();
      assert.equal(await flame(page).locator("button[tabindex='0']").count(), 1);
      await call(page, "crunch").press("Enter");
      await call(page, "warm_up").waitFor({ state: "detached" });
    }));

  it("fits a phone", () =>
    visit(
      browser,
      addresses.served(),
      async (page) => {
        await call(page, "warm_up").tap();
        await flame(page).getByText(`${fw.folder}/nap.py:5`).waitFor();
        assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360);
      },
      { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true },
    ));

  it("is led to from the overview, which tells first why the job died", () =>
    visit(browser, `${link}#job=nap`, async (page) => {
      await page.locator("main section").first().getByText("the batch is empty").first().waitFor();
      assert.equal(await page.locator("main section").first().getAttribute("aria-label"), "Failure");
      await page.getByRole("link", { name: "See the code" }).click();
      await call(page, "warm_up").waitFor();
    }));

  it("says why a job has no stacks", () =>
    visit(browser, `${link}#job=shell&view=code`, (page) =>
      page.locator(".notice").getByText("Python").waitFor(),
    ));
});
