// For bench/serve.py: the seconds until an address shows so many charts, the first time and the second.

import { launch } from "./harness.js";

const [address, charts] = process.argv.slice(2);
const browser = await launch();
const page = await browser.newPage({
  viewport: { width: 1400, height: 900 },
  extraHTTPHeaders: { "X-User": "user0" },
});
const seconds = [];
for (let visit = 0; visit < 2; ++visit) {
  await page.goto("about:blank");
  await page.goto(address, { waitUntil: "commit" });
  const shown = await page.waitForFunction(
    (count) => document.querySelectorAll("canvas").length >= count && performance.now(),
    Number(charts),
  );
  seconds.push((await shown.jsonValue()) / 1000);
}
console.log(JSON.stringify(seconds));
await browser.close();
