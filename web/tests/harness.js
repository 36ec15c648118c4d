// Real Chromium against the real program, in a folder and an environment of their own.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CAPTURES = process.env.FLOPWATCH_CAPTURES ?? resolve(ROOT, "../shared/captures");
export const SAMPLE_LOG = join(ROOT, "examples/simulated-gpu-log.csv");
export const START = 1_770_000_000;
export const BUILD = process.env.FLOPWATCH_BUILD ?? join(ROOT, "build");
const BINARY = join(BUILD, "flopwatch");

const executablePath = process.env.PATH.split(":")
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
  .find(existsSync);

// A user may lack it, and CI may not.
export const withoutBrowser = !executablePath && !process.env.CI && "needs Chromium";

export function launch() {
  assert.ok(executablePath, "needs Chromium");
  return chromium.launch({
    executablePath,
    args: ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
}

export class Flopwatch {
  folder = mkdtempSync(join(tmpdir(), "flopwatch-page-"));
  started = [];
  options = {
    cwd: this.folder,
    env: {
      PATH: process.env.PATH,
      HOME: this.folder,
      TMPDIR: this.folder,
      FLOPWATCH_STORE: join(this.folder, "store"),
      CUDA_VISIBLE_DEVICES: "",
    },
  };

  run(...words) {
    return execFileSync(BINARY, words, { ...this.options, encoding: "utf8", stdio: "pipe" });
  }

  spawn(words, env = {}) {
    this.started.push(spawn(BINARY, words, { ...this.options, env: { ...this.options.env, ...env } }));
    return this.started.at(-1);
  }

  write(name, text) {
    writeFileSync(join(this.folder, name), text);
    return join(this.folder, name);
  }

  // A simulated log. `readings` gives a GPU's at a sample, or nothing for a gap.
  importLog(name, { gpus, samples }, readings) {
    const rows = [`timestamp,hostname,index,${Object.keys(readings(0, 0))}`];
    for (let sample = 0; sample < samples; ++sample) {
      for (let gpu = 0; gpu < gpus; ++gpu) {
        const values = readings(gpu, sample);
        if (values)
          rows.push(
            [START + sample * 10, `node${Math.floor(gpu / 8)}`, gpu % 8, ...Object.values(values)].join(","),
          );
      }
    }
    this.run("import", this.write("log.csv", rows.join("\n") + "\n"), "--name", name);
  }

  // Gives the link that it prints.
  async serve(words = [], env = {}) {
    const server = this.spawn(
      ["serve", ...(words.includes("--listen") ? [] : ["--listen", "0"]), ...words],
      env,
    );
    for await (const line of createInterface(server.stdout)) {
      if (line.includes("Open:")) return line.split(" ").at(-1);
    }
    assert.fail("the server did not start");
  }

  end() {
    for (const child of this.started) child.kill();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

// The test fails on a console error, a dialog, or a request to another host.
export async function visit(browser, address, steps, { expectedErrors, ...options } = {}) {
  const page = await browser.newPage({
    viewport: { width: 1300, height: 900 },
    timezoneId: "UTC",
    ...options,
  });
  const faults = [];
  page.on(
    "console",
    (message) =>
      message.type() === "error" && !expectedErrors?.test(message.text()) && faults.push(message.text()),
  );
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on(
    "request",
    (request) => new URL(request.url()).host !== new URL(address).host && faults.push(request.url()),
  );
  try {
    await page.goto(address);
    await steps(page);
  } finally {
    await page.close();
    assert.deepEqual(faults, []);
  }
}

export const see = (within, text) => within.getByText(text).first().waitFor();
export const chart = (page, key) => page.locator(`[data-metric=${key}]`);
export const tab = (page, name) =>
  page.getByRole("navigation", { name: "Views of the job" }).getByRole("link", { name }).click();
export const fields = (page) => Object.fromEntries(new URLSearchParams(new URL(page.url()).hash.slice(1)));
export const answerTo = async (page, part) =>
  (await page.waitForResponse((reply) => part.test(reply.url()))).json();

export async function moveAcross(page, key, share) {
  const area = chart(page, key).locator(".u-over");
  await area.scrollIntoViewIfNeeded();
  const box = await area.boundingBox();
  await page.mouse.move(box.x + box.width * share, box.y + 10, { steps: 3 });
}

export async function drag(page, key, from, to) {
  await moveAcross(page, key, from);
  await page.mouse.down();
  await moveAcross(page, key, to);
  await page.mouse.up();
}
