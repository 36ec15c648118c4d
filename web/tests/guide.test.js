import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { Flopwatch, launch, SAMPLE_LOG, see, tab, visit, withoutBrowser } from "./harness.js";

const openEntries = (page) => page.locator("details.entry[open] > summary b");

async function seeOnScreen(page, title) {
  await see(openEntries(page), title);
  assert.equal(await openEntries(page).count(), 1);
  await page.waitForFunction(() => {
    const { top, bottom } = document.querySelector("details.entry[open]").getBoundingClientRect();
    return top >= 0 && bottom <= innerHeight;
  });
}

describe("the guide", { skip: withoutBrowser }, () => {
  let fw, browser, link;

  before(async () => {
    fw = new Flopwatch();
    fw.run("import", SAMPLE_LOG, "--name", "sample");
    [browser, link] = await Promise.all([launch(), fw.serve()]);
  });
  after(async () => {
    await browser?.close();
    fw.end();
  });

  it("finds what the command finds, however the words are written", () =>
    visit(browser, `${link}#view=guide`, async (page) => {
      for (const [words, title] of [
        ["data loader", "Steps wait for the data loader"],
        ["DataLoaders", "The GPU waits for the host"],
        ["checkpoint", "Checkpoints take the time"],
        ["num workers", "Steps wait for the data loader"],
        ["OOM", "Memory runs out"],
      ]) {
        await page.getByLabel("Search the guide").fill(words);
        await see(openEntries(page), title);
        const { patterns } = JSON.parse(fw.run("guide", ...words.split(" "), "-o", "json"));
        assert.deepEqual(
          await openEntries(page.getByLabel("Common patterns")).allTextContents(),
          patterns.map((pattern) => `${pattern.title}.`),
        );
      }
    }));

  it("opens at what the verdict is about, and leads on to a profiler", () =>
    visit(browser, `${link}#job=sample`, async (page) => {
      let changes;
      await page.route("**/report?*", async (route) => {
        const report = await (await route.fetch()).json();
        await route.fulfill({
          json: { ...report, ...changes, verdict: { ...report.verdict, ...changes.verdict } },
        });
      });
      const failure = { kind: "disk_full", headline: "Failed.", evidence: [], advice: [], site: null };
      for (const [verdict, rest, title] of [
        [{ state: "compute", cause: "checkpointing" }, {}, "Checkpoints take the time"],
        [{ state: "compute", headline: "Failed." }, { failure }, "The job ends early"],
        [{ state: "throttled", cause: "unknown" }, { gpus: [] }, "The cores are the limit"],
      ]) {
        changes = { verdict, ...rest };
        await tab(page, "Guide");
        await see(page, "Common patterns");
        await tab(page, "Overview");
        await page.getByRole("link", { name: "More in the guide" }).click();
        await seeOnScreen(page, title);
      }
      await page.getByRole("link", { name: "TAU" }).click();
      await seeOnScreen(page, "TAU");
      await page.reload();
      await seeOnScreen(page, "TAU");
    }));
});
