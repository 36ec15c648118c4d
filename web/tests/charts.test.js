// Zooming, axes and captions, served and saved.

import assert from "node:assert/strict";
import { once } from "node:events";
import { after, before, describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import {
  answerTo,
  chart,
  fields,
  Flopwatch,
  launch,
  moveAcross,
  SAMPLE_LOG,
  see,
  tab,
  visit,
  withoutBrowser,
} from "./harness.js";

const zoomOf = (page) => fields(page).zoom.split(",").map(Number);

// The texts of one axis of the only chart, which are drawn and so cannot be read from the page.
async function ticksOf(page, key, align) {
  await page.addInitScript(() => {
    const { fillText } = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
      (this.canvas.texts ??= []).push([text, this.textAlign]);
      fillText.call(this, text, ...place);
    };
  });
  await page.reload();
  const texts = await chart(page, key)
    .locator("canvas")
    .evaluate((canvas) => canvas.texts);
  return texts.filter((one) => one[1] === align).map(([text]) => text);
}

describe("charts", { skip: withoutBrowser }, () => {
  let fw, browser, link, live;
  const open = (address, steps) => visit(browser, `${link}#${address}`, steps);

  before(async () => {
    fw = new Flopwatch();
    fw.run("import", SAMPLE_LOG, "--name", "sample");
    fw.importLog("saw", { gpus: 1, samples: 1800 }, (_gpu, i) => ({ gpu_power: 100 + (i % 3) * 100 }));
    const rows = Array.from({ length: 7200 }, (_, second) => `${second},0,0.5\n`);
    fw.run("import", fw.write("undated.csv", `time,index,gpu_utilization\n${rows.join("")}`));
    live = fw.spawn([
      "run",
      "--name",
      "live",
      "--interval",
      "0.2s",
      "--",
      "sh",
      "-c",
      "cat >> $FLOPWATCH_STEPS",
    ]);
    [browser, link] = await Promise.all([launch(), fw.serve()]);
    while (!fw.run("list").includes("live")) await sleep(50);
  });
  after(async () => {
    await browser?.close();
    fw.end();
  });

  it("keep a drag through the refresh of a running job", () =>
    open("job=live&view=metrics&metrics=memory_usage", async (page) => {
      while ((await answerTo(page, /series/)).series[0]?.points.length < 10);
      const refresh = await new Promise((resolve) => page.route(/jobs\/live\?/, resolve, { times: 1 }));
      await moveAcross(page, "memory_usage", 0.1);
      await page.mouse.down();
      await moveAcross(page, "memory_usage", 0.5);
      await Promise.all([answerTo(page, /jobs\/live\?/), refresh.continue()]);
      for (let frames = 0; frames < 5; ++frames)
        await page.evaluate(() => new Promise(requestAnimationFrame));
      await moveAcross(page, "memory_usage", 0.9);
      await page.mouse.up();
      await page.waitForURL(/zoom=/);
      const { start } = await answerTo(page, /jobs\/live\?/);
      const [from, to] = zoomOf(page).map((time) => time - start);
      assert.ok(to / from > 7, `from ${from} to ${to}`);
    }));

  it("do not call a saved job running", async () => {
    fw.run("report", "live", "--html", "live.html");
    await visit(browser, `file://${fw.folder}/live.html`, async (page) => {
      for (const view of ["Overview", "Summary", "Metrics"]) {
        await tab(page, view);
        await see(page.locator("nav [aria-current]"), view);
        assert.doesNotMatch(await page.locator("main").innerText(), /running/i);
      }
      await see(page, "does not follow it");
    });
  });

  it("tell apart the ticks of a loss that hardly changes", async () => {
    live.stdin.write('{"step": 1, "loss": 2.2501}\n');
    while (!fw.run("get", "live", "-m", "train_loss", "-o", "json").includes("2.2501")) await sleep(50);
    live.stdin.end('{"step": 2, "loss": 2.2509}\n');
    await once(live, "exit");
    await open("job=live&view=metrics&metrics=train_loss", async (page) => {
      const ticks = await ticksOf(page, "train_loss", "right");
      assert.ok(ticks.length > 2 && new Set(ticks).size === ticks.length, ticks.join());
    });
  });

  it("zoom in on a job that fills little of the range, and out to the range again", () =>
    open("job=sample&view=metrics&metrics=gpu_power&range=7d", async (page) => {
      const press = (name, route) => Promise.all([answerTo(page, route), page.getByLabel(name).click()]);
      await see(page, "A point every");
      await press("Zoom in", /series.*start=/);
      const whole = zoomOf(page);
      await press("Zoom in", /series.*start=/);
      const half = zoomOf(page);
      assert.ok(whole[1] - whole[0] < 3600);
      assert.equal(Math.round(half[1] - half[0]), Math.round((whole[1] - whole[0]) / 2));
      await press("Zoom out", /series.*start=/);
      await press("Zoom out", /series.*window=7d/);
    }));

  it("tell apart the ticks of an undated log", () =>
    open("job=undated&view=metrics&metrics=gpu_utilization&zoom=6965,7005", async (page) => {
      const ticks = await ticksOf(page, "gpu_utilization", "center");
      assert.ok(ticks.includes("1h 56m 10s") && new Set(ticks).size === ticks.length, ticks.join());
      await moveAcross(page, "gpu_utilization", 0.51);
      await see(chart(page, "gpu_utilization"), "1h 56m 25s");
    }));

  it("are captioned as they were aggregated, served or saved", async () => {
    const reads = (caption, figure) => async (page) => {
      await see(chart(page, "gpu_power").locator("figcaption"), caption);
      await see(chart(page, "gpu_power").locator(".legend"), figure);
    };
    fw.run("plot", "saw", "-m", "gpu_power", "--agg", "max", "--export", "max.html");
    await visit(browser, `file://${fw.folder}/max.html`, reads(/^max/, "300 W"));
    await open("job=saw&view=metrics&agg=min", reads(/^min/, "100 W"));
  });

  it("name the metrics of a shared view that the job lacks", () =>
    open("job=saw", async (page) => {
      const settings = { view: "metrics", metrics: "gpu_power,train_loss,step_lr" };
      await page.getByText("Share").click();
      await page
        .getByLabel("A token to apply")
        .fill(`fw1:${Buffer.from(JSON.stringify(settings)).toString("base64url")}`);
      await page.keyboard.press("Enter");
      await chart(page, "gpu_power").waitFor();
      await see(page.getByRole("status"), "train_loss, step_lr, which this job does not have");
    }));
});
