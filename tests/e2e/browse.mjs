// Opens a link of a site's server in Chromium, at a port of loopback, and prints the text of
// its list, and then of each view.
// usage: browse.mjs PORT LINK VIEW...

import { launch } from "../../web/tests/harness.js";

const [port, link, ...views] = process.argv.slice(2);
const browser = await launch();
const page = await browser.newPage({ ignoreHTTPSErrors: true });
page.setDefaultTimeout(300_000); // An emulated server is slow.
const shown = [];
const address = new URL(link);
address.host = `127.0.0.1:${port}`;
for (const view of [address.hash, ...views]) {
  address.hash = view;
  await page.goto("about:blank");
  await page.goto(address.href);
  await page
    .getByText(/\d jobs? ·|· started |No job that you may see/)
    .first()
    .waitFor();
  shown.push(await page.locator("body").innerText());
}
await browser.close();
console.log(JSON.stringify(shown));
