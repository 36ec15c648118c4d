// For bench/serve.py: the seconds until an address shows so many charts, the first time and the second.

import { setTimeout as sleep } from "node:timers/promises";
import { launch } from "./harness.js";

// Chromium goes on starting for a second of CPU after it first answers, which is no part of a visit.
async function untilQuiet(browser) {
  const LOOK_MILLIS = 500,
    QUIET_CPU_SECONDS = 0.02;
  const session = await browser.newBrowserCDPSession();
  for (let before = -Infinity; ; await sleep(LOOK_MILLIS)) {
    const { processInfo } = await session.send("SystemInfo.getProcessInfo");
    const used = processInfo.reduce((sum, { cpuTime }) => sum + cpuTime, 0);
    if (used - before <= QUIET_CPU_SECONDS) return;
    before = used;
  }
}

const [address, charts] = process.argv.slice(2);
const browser = await launch();
const page = await browser.newPage({
  viewport: { width: 1400, height: 900 },
  extraHTTPHeaders: { "X-User": "user0" },
});
const seconds = [];
for (let visit = 0; visit < 2; ++visit) {
  await page.goto("about:blank");
  await untilQuiet(browser);
  await page.goto(address, { waitUntil: "commit" });
  const shown = await page.waitForFunction(
    (count) => document.querySelectorAll("canvas").length >= count && performance.now(),
    Number(charts),
  );
  seconds.push((await shown.jsonValue()) / 1000);
}
console.log(JSON.stringify(seconds));
await browser.close();
