import assert from "node:assert/strict";
import { it } from "node:test";
import { Flopwatch, launch, SAMPLE_LOG, see, tab, visit, withoutBrowser } from "./harness.js";

const scrolledSideways = () =>
  [...document.querySelectorAll("html, main *")]
    .filter((element) => element.scrollWidth > element.clientWidth + 1)
    .filter((element) => element.matches("html") || getComputedStyle(element).overflowX === "auto")
    .map((element) => element.innerText.slice(0, 40));

it("a job's views need no sideways scrolling on a phone", { skip: withoutBrowser }, async (t) => {
  const fw = new Flopwatch();
  const browser = await launch();
  t.after(() => browser.close().then(() => fw.end()));
  fw.run("import", SAMPLE_LOG, "--name", "sample");
  await visit(
    browser,
    `${await fw.serve()}#job=sample`,
    async (page) => {
      for (const [view, text] of [
        ["Overview", "Hardware"],
        ["Summary", "Used, of what was reserved"],
        ["Guide", "Common patterns"],
      ]) {
        await tab(page, view);
        await see(page.getByRole("heading"), text);
        assert.deepEqual(await page.evaluate(scrolledSideways), []);
      }
    },
    { viewport: { width: 360, height: 740 } },
  );
});
