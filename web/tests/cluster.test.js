// The views of a whole cluster: Now, Fleet and Health.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { BUILD, Flopwatch, launch, see, visit, withoutBrowser } from "./harness.js";

const MARCH = Date.UTC(2026, 2, 1) / 1000;
const HOUR = 3600;

describe("the cluster's views", { skip: withoutBrowser }, () => {
  let browser;
  before(async () => (browser = await launch()));
  after(() => browser?.close());

  function site(t) {
    const own = new Flopwatch();
    t.after(() => own.end());
    return own;
  }

  const simulate = (own, nodes) =>
    execFileSync(join(BUILD, "bench/simulated_now"), [own.options.env.FLOPWATCH_STORE, String(nodes)]);

  const fitsItsWindow = async (page) =>
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));

  it("leads from a GPU's cell to its job or its node, and filters", async (t) => {
    const own = site(t);
    simulate(own, 40);
    await visit(browser, await own.serve(), async (page) => {
      await page.getByRole("link", { name: "Now", exact: true }).click();
      await see(page, "1 silent node, 1 sick GPU, 8 unknown GPUs, 8 idle GPUs");
      await see(page.getByLabel("Active alerts"), "agent_silent");
      assert.match(
        await page.getByLabel("sim00030 GPU 0: idle").getAttribute("href"),
        /job=simulated-7&user=user7/,
      );
      await page.getByRole("combobox", { name: "User" }).selectOption("user7");
      await see(page.getByLabel("Totals"), "32 GPUs");
      await see(page, "The filter leaves out 1 silent node.");
      await page.getByRole("combobox", { name: "User" }).selectOption("");
      await page.getByLabel("sim00020 GPU 5: sick").click();
      await see(page.getByRole("region", { name: "sim00020" }), "The driver has lost a GPU");
      await page.getByRole("link", { name: "Its history" }).click();
      await see(page, "History of sim00020");
    });
  });

  it("shows 16,384 GPUs with the faults on the first screen, on a phone too", async (t) => {
    const own = site(t);
    simulate(own, 2048);
    await visit(browser, await own.serve(), async (page) => {
      await page.getByRole("link", { name: "Now", exact: true }).click();
      const idle = page.locator('[aria-label="Needs attention"] a', { hasText: "sim01536" });
      assert.ok((await idle.boundingBox()).y < 900);
      assert.equal(await page.locator(".gpu-map .cell").count(), 16384);
      assert.ok((await page.locator(".gpu-map").boundingBox()).height < 900);
      await page.setViewportSize({ width: 390, height: 800 });
      await fitsItsWindow(page);
    });
  });

  it("says that nothing is known where no agent has written", async (t) => {
    await visit(browser, await site(t).serve(), async (page) => {
      await page.getByRole("link", { name: "Now", exact: true }).click();
      await see(page, "No agent has written to the store");
    });
  });

  it("gives Fleet's periods, QOS, pages and search, in the site's calendar", async (t) => {
    const own = site(t);
    // Job N takes an hour on the Nth half day of March, and the first two have no account.
    const rows = Array.from({ length: 230 }, (_, i) => {
      const start = MARCH + 6 * HOUR + i * 12 * HOUR;
      const state = i === 0 ? "NODE_FAIL" : "COMPLETED";
      return `${i + 1}|c|user${i + 1}|${i < 2 ? "" : "cs"}|${i % 10 ? "normal" : "high"}|${state}|${start}|${start + HOUR}|gres/gpu=1\n`;
    });
    own.run(
      "import",
      own.write("sacct", `JobID|Cluster|User|Account|QOS|State|Start|End|AllocTRES\n${rows.join("")}`),
    );
    const steps = async (page) => {
      await page.clock.setFixedTime(new Date("2026-12-15"));
      await page.getByRole("link", { name: "Fleet" }).click();
      await page.getByLabel("Period").selectOption({ label: "March 2026" });
      await see(page.getByLabel("Totals"), "62 jobs");
      await see(page.getByLabel("Totals"), "too few for a rate");
      const bars = await page
        .locator(".trend > div")
        .evaluateAll((all) => all.map((bar) => bar.title.slice(0, 21)));
      assert.deepEqual(
        bars,
        Array.from({ length: 31 }, (_, i) => `From 2026-03-${String(i + 1).padStart(2, "0")} 00:00`),
      );

      await page.getByLabel("Period").selectOption("chosen");
      await page.getByLabel("From", { exact: true }).fill("2026-03-02");
      await page.getByLabel("To", { exact: true }).fill("2026-03-04");
      await see(page.getByLabel("Totals"), "6 jobs");

      await page.getByLabel("Period").selectOption("lifetime");
      await page.getByRole("link", { name: "(none)" }).click();
      await see(page.getByLabel("Totals"), /\b2 jobs/);
      await page.getByRole("button", { name: "account: (none)" }).click();
      await page.getByRole("combobox", { name: "By", exact: true }).selectOption("qos");
      await see(page.getByLabel("By QOS").getByRole("row", { name: /high/ }), "23");

      await page.getByRole("combobox", { name: "By", exact: true }).selectOption("user");
      for (let first = 1; first < 226; first += 25) {
        await see(page, `Rows ${first} to`);
        await page.getByRole("button", { name: "Next" }).click();
      }
      await see(page.getByLabel("By user"), "user230");
      await page.getByLabel("Search the rows").fill("USER217");
      await see(page.getByLabel("By user").locator("tbody"), /^user217[^u]*$/);
    };
    await visit(browser, await own.serve([], { TZ: "Europe/Berlin" }), steps, { timezoneId: "Asia/Tokyo" });
  });

  it("names a suspect's worst event, and does not send the operator to the administrators", async (t) => {
    const own = site(t);
    for (const xids of ["79", "901 902 903 904 905 906"]) {
      Object.assign(own.options.env, {
        LD_LIBRARY_PATH: join(BUILD, "tests/fake-nvml"),
        FAKE_NVML_SCRIPT: own.write("driver", `xids=${xids}\n`),
        CUDA_VISIBLE_DEVICES: "0",
      });
      own.run("run", "--", "sleep", "0.2");
    }
    await visit(browser, await own.serve(), async (page) => {
      await page.getByRole("link", { name: "Health" }).click();
      await see(page.getByLabel("Suspects"), "fell off the bus");
      await see(page.getByLabel("Active alerts"), "xid_hardware");
      assert.doesNotMatch(await page.locator("main").innerText(), /administrators/);
    });
  });
});
