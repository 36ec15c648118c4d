// Opens a link of the guest's server in Chromium, and prints what the page shows: the list, and then each view.
// usage: browse.mjs HOST_PORT LINK VIEW...

import { launch } from "../../web/tests/harness.js";

const [port, link, ...views] = process.argv.slice(2);
const browser = await launch();
const page = await browser.newPage({ ignoreHTTPSErrors: true });
const shown = [];
const address = new URL(link);
address.host = `127.0.0.1:${port}`;
for (const view of [address.hash, ...views]) {
  address.hash = view;
  await page.goto("about:blank");
  await page.goto(address.href, { waitUntil: "networkidle", timeout: 300_000 });
  shown.push(await page.locator("body").innerText());
}
await browser.close();
console.log(JSON.stringify(shown));
