// The list of jobs, and Compare.

import assert from "node:assert/strict";
import { once } from "node:events";
import { after, before, describe, it } from "node:test";
import { Flopwatch, launch, see, visit, withoutBrowser } from "./harness.js";

const PHONE = { viewport: { width: 360, height: 700 } };
const LONG = "a_checkpoint_folder_with_a_long_name_and_no_space_in_it";

const rows = (page) => page.locator("tbody tr");
const overflowing = (page) =>
  page.evaluate(() =>
    [document.documentElement, ...document.querySelectorAll(".scroll")]
      .filter((element) => element.scrollWidth > element.clientWidth)
      .map((element) => element.textContent.slice(0, 40)),
  );

describe("sweeps on the page", { skip: withoutBrowser }, () => {
  const fw = new Flopwatch();
  let browser, address;
  const open = (hash, steps, options) => visit(browser, `${address}#${hash}`, steps, options);

  before(async () => {
    fw.write("train.sh", 'echo "{\\"step\\": 1, \\"loss\\": $2}" >> "$FLOPWATCH_STEPS"');
    const train = (rate, words, env) =>
      once(
        fw.spawn(["run", "-q", ...words, "--", "sh", "train.sh", "--lr", rate, "--out", LONG + rate], env),
        "exit",
      );
    for (const rate of ["0.2", "0.1", "0.3"]) await train(rate, ["--tag", "rates", "--name", `rate ${rate}`]);
    for (const task of ["1", "2", "3"])
      await train(task, [], {
        SLURM_JOB_ID: String(8 - task),
        SLURM_ARRAY_JOB_ID: "5",
        SLURM_ARRAY_TASK_ID: task,
      });
    // 50.6% and 50.4% are shown differently, and differ by less than half a point.
    for (const [name, use] of [
      ["Übung", 0.506],
      ["ЗАДАЧА", 0.504],
    ])
      fw.importLog(name, { gpus: 1, samples: 30 }, () => ({ gpu_utilization: use, gpu_power: 300 }));
    [browser, address] = await Promise.all([launch(), fw.serve()]);
  });
  after(async () => {
    await browser?.close();
    fw.end();
  });

  it("keeps a letter that is typed just as the address takes the ones before", () =>
    open("", async (page) => {
      const box = page.getByLabel("Search jobs");
      await box.evaluate((input) => {
        const typeOn = () => {
          input.value += "t";
          input.dispatchEvent(new Event("input"));
        };
        addEventListener("hashchange", typeOn, { once: true });
      });
      await box.pressSequentially("ra");
      await page.waitForURL(/search=rat$/);
      await box.pressSequentially("e 0.1", { delay: 210 });
      await see(page, /^1 job/);
      assert.equal(await box.inputValue(), "rate 0.1");
      await page.getByRole("link", { name: "Jobs", exact: true }).click();
      await see(page, /^8 jobs/);
      assert.equal(await box.inputValue(), "");
    }));

  it("ignores case in any alphabet", async () => {
    await open("search=üBUNG", (page) => see(rows(page), "Übung"));
    await open("search=задача", (page) => see(rows(page), "ЗАДАЧА"));
  });

  it("ranks the runs of a tag, and compares them all", () =>
    open("", async (page) => {
      await page.getByRole("link", { name: "rates" }).first().click();
      await see(page, /^3 jobs/);
      await page.getByRole("button", { name: "Loss" }).click();
      await see(rows(page).first(), "lr=0.1");
      await page.getByLabel("Tick all on this page").check();
      await page.getByRole("button", { name: "Compare these 3" }).click();
      await see(page, /The lowest loss was 0.1, in \w+ \(lr=0.1/);
      await see(page.getByLabel("Loss", { exact: true }), /^0.3$/);
    }));

  it("shows an array as one row, which opens into its tasks", () =>
    open("search=train.sh", async (page) => {
      await see(rows(page), "3 succeeded");
      assert.equal(await rows(page).count(), 1);
      await page.getByRole("link", { name: "array 5, 3 tasks" }).click();
      await see(rows(page).nth(2), "5_3");
      await see(rows(page).first(), "5_1");
    }));

  it("comes Back to the same place and ticks", () =>
    open(
      "",
      async (page) => {
        await page.getByLabel("Compare rate 0.2").check();
        const job = page.getByRole("link", { name: "rate 0.2" });
        await job.scrollIntoViewIfNeeded();
        const place = await page.evaluate(() => scrollY);
        assert.ok(place > 100);
        await job.click();
        await see(page.locator("h1"), "rate 0.2");
        await page.goBack();
        assert.ok(await page.getByLabel("Compare rate 0.2").isChecked());
        await page.waitForFunction((y) => scrollY === y, place);
      },
      { viewport: { width: 1300, height: 300 } },
    ));

  it("fits a phone, and prints no change of minus nothing", async () => {
    const fits = (hash, text, more) =>
      open(
        hash,
        async (page) => {
          await see(page, text);
          assert.deepEqual(await overflowing(page), []);
          await more?.(page);
        },
        PHONE,
      );
    await fits("", "3 tasks");
    await fits("view=compare&a=rate+0.1&b=rate+0.2", "Set up differently");
    await fits("view=compare&jobs=5_1,5_2,5_3", "3 jobs compared");
    await fits("view=compare&a=Übung&b=ЗАДАЧА", "51%", async (page) =>
      assert.doesNotMatch(await page.locator("main").innerText(), /[-+]0 points/),
    );
  });

  it("stops calling a compared job running when it ends", async () => {
    const job = fw.spawn(["run", "-q", "--interval", "100ms", "--name", "live", "--", "cat"]);
    while (!fw.run("list").includes("live"));
    await open("view=compare&a=Übung&b=live", async (page) => {
      await see(page.getByLabel("Job B"), "running");
      job.stdin.end();
      await see(page.getByLabel("Job B"), "succeeded");
    });
  });
});
