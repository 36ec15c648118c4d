import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { gzipSync } from "node:zlib";
import { setTimeout as sleep } from "node:timers/promises";
import {
  answerTo,
  BUILD,
  CAPTURES,
  chart,
  drag,
  fields,
  Flopwatch,
  launch,
  moveAcross,
  SAMPLE_LOG,
  see,
  START,
  tab,
  visit,
  withoutBrowser,
} from "./harness.js";

const HOSTILE = "<img src=x onerror=alert(1)>";
const REAL_LOG = join(CAPTURES, "telemetry/dcgm-csv/8xh100-fsdp-cpu-offload.csv.gz");

async function tour(page, verdict) {
  await see(page.getByLabel("Verdict"), verdict);
  await chart(page, "timeline").locator("canvas").waitFor();
  await see(page.getByLabel("Hardware"), "H100");
  await tab(page, "Metrics");
  await see(chart(page, "gpu_power"), "GPU 2");
  await see(chart(page, "gpu_bottleneck"), "starved");
  await tab(page, "Summary");
  await see(page, "Used, of what was reserved");
  await tab(page, "Guide");
  await see(page, "Common patterns");
}

describe("the page", { skip: withoutBrowser }, () => {
  let fw, browser, link;
  const open = (address, steps, options) => visit(browser, `${link}#${address}`, steps, options);

  before(async () => {
    fw = new Flopwatch();
    fw.run("import", SAMPLE_LOG, "--name", "sample");
    fw.run("import", SAMPLE_LOG, "--name", `${HOSTILE}</script>`);
    fw.importLog("long", { gpus: 2, samples: 6000 }, (gpu, i) =>
      i > 2400 && i < 3600 ? undefined : { gpu_utilization: 0.95, gpu_power: 300 + gpu * 100 },
    );
    [browser, link] = await Promise.all([launch(), fw.serve(["--base-path", "/user/ada"])]);
  });
  after(async () => {
    await browser?.close();
    fw.end();
  });

  it("leads from a group's waste to a job", async () => {
    const own = new Flopwatch();
    try {
      const start = Math.round(Date.now() / 1000) - 9000;
      const summary = {
        nodes: { n1: { gpu_utilization: { 0: 90, 1: 0, 2: 0, 3: 0 } } },
        total_time: 7200,
        gpus: 4,
      };
      const comment = `JS1:${gzipSync(JSON.stringify(summary)).toString("base64")}`;
      const row = `7|c|ada|${HOSTILE}|FAILED|${start}|${start + 7200}|gres/gpu=4|${comment}|sweep`;
      own.run(
        "import",
        own.write(
          "sacct",
          `JobID|Cluster|User|Account|State|Start|End|AllocTRES|AdminComment|JobName\n${row}\n`,
        ),
      );
      await visit(browser, await own.serve(), async (page) => {
        await page.getByRole("link", { name: "Fleet" }).click();
        await see(page.getByLabel("What to change first"), "Some GPUs busy, the others not");
        await see(page.getByLabel("GPU-hours over time"), "Failed or timed out 2");
        await page.getByLabel("By account").getByRole("link", { name: HOSTILE }).click();
        await page.getByLabel("By user").getByRole("link", { name: "ada" }).click();
        await page.getByLabel("By job").getByRole("link", { name: "sweep" }).click();
        await see(page, "Wasted: 6 of 8 GPU-hours");
      });
    } finally {
      own.end();
    }
  });

  it("leads from a suspect node to its history and its job", async () => {
    const own = new Flopwatch();
    try {
      const driver = {
        LD_LIBRARY_PATH: join(BUILD, "tests/fake-nvml"),
        FAKE_NVML_SCRIPT: own.write("driver", "xids=79\n"),
        CUDA_VISIBLE_DEVICES: "0",
      };
      Object.assign(own.options.env, driver);
      own.run("run", "--name", HOSTILE, "--", "sleep", "0.2");
      await visit(browser, await own.serve(), async (page) => {
        await page.getByRole("link", { name: "Health" }).click();
        await see(page.getByLabel("Active alerts"), "xid_hardware");
        await page.getByLabel("Suspects").getByRole("link").click();
        await see(page.getByLabel(/History of/), "fell off the bus");
        await page
          .getByLabel(/History of/)
          .getByRole("cell")
          .getByRole("link")
          .click();
        await see(page, HOSTILE);
      });
    } finally {
      own.end();
    }
  });

  it("searches, sorts and compares jobs", () =>
    open("", async (page) => {
      await see(page, "3 jobs");
      assert.ok(!page.url().includes("token"));
      await page.getByRole("button", { name: "GPU-hours" }).click();
      await see(page.locator("tbody tr").first(), "long");
      await page.getByLabel("Compare sample").check();
      await page.getByLabel("Search jobs").fill("LON");
      await see(page, /^1 job/);
      await page.getByLabel("Compare long").check();
      await page.getByRole("button", { name: "Compare these two" }).click();
      await see(page.getByRole("row", { name: /GPU utilization/ }), "+65 points");
    }));

  it("says what to do with no jobs, and pages through many", async (t) => {
    const other = new Flopwatch();
    t.after(() => other.end());
    await visit(browser, await other.serve(), async (page) => {
      await see(page, "flopwatch run -- python train.py");
      for (let i = 0; i < 51; ++i) other.run("run", "--", "true");
      await page.reload();
      await page.getByRole("button", { name: "Next" }).click();
      await see(page, "51 to 51 of 51");
    });
  });

  it(
    "shows every view of a real capture",
    { skip: !existsSync(REAL_LOG) && !process.env.CI && "the captures are absent" },
    () => {
      fw.run("import", REAL_LOG, "--name", "real");
      return open("job=real", (page) => tour(page, "waited for the host"));
    },
  );

  it("keeps a hostile name as text, and fits a narrow, dark screen", () =>
    open(
      "search=img",
      async (page) => {
        await page.getByRole("link", { name: HOSTILE }).click();
        await see(page.locator("h1"), HOSTILE);
        await tour(page, "Starved");
        for (const view of ["Overview", "Metrics", "Summary"]) {
          await tab(page, view);
          await page.locator(".card").first().waitFor();
          assert.deepEqual(
            await page.evaluate(() => [document.images.length, document.documentElement.scrollWidth]),
            [0, 390],
          );
        }
      },
      { colorScheme: "dark", viewport: { width: 390, height: 800 } },
    ));

  it("shares one cursor, shows no value in a gap, and fetches finer data on zooming", () =>
    open("job=long&view=metrics", async (page) => {
      await see(page, "A point every 1m 30s");
      await moveAcross(page, "gpu_utilization", 0.5);
      await see(chart(page, "gpu_power"), "GPU 1 –");
      await moveAcross(page, "gpu_utilization", 0.2);
      await see(chart(page, "gpu_power"), "GPU 1 400 W");
      await see(chart(page, "gpu_power"), /2026-02-02 0[56]:/);
      await chart(page, "gpu_power").getByRole("button", { name: "GPU 1" }).click();
      await see(chart(page, "gpu_utilization").locator(".off"), "GPU 0");
      await drag(page, "gpu_utilization", 0.1, 0.2);
      await see(page, "A point every 10 s");
      await page.reload();
      await see(page, "A point every 10 s");
      await page.goBack();
      await see(page, "A point every 1m 30s");
    }));

  it("picks metrics, GPUs, aggregation, range and zone", () =>
    open("job=long&view=metrics", async (page) => {
      await page.getByText("Metrics 3 / 3").click();
      await page.getByLabel("GPU utilization", { exact: true }).uncheck();
      await see(page, "Metrics 2 / 3");
      await chart(page, "gpu_utilization").waitFor({ state: "detached" });
      await page.keyboard.press("Escape");
      await page.getByText("GPUs all").click();
      await page.getByLabel("1", { exact: true }).check();
      await chart(page, "gpu_power").getByText("GPU 0").waitFor({ state: "detached" });
      await page.keyboard.press("Escape");
      const [maxima] = await Promise.all([
        answerTo(page, /agg=max/),
        page.getByRole("button", { name: "Max" }).click(),
      ]);
      assert.equal(maxima.aggregation, "max");
      const [hour] = await Promise.all([
        answerTo(page, /window=1h/),
        page.getByLabel("Range").selectOption("1h"),
      ]);
      assert.equal(hour.end - hour.start, 3600);
      await page.getByLabel("Zone").selectOption("Asia/Tokyo");
      await see(page, "started 2026-02-02 11:40:00");
      await page.getByLabel("Range").selectOption("absolute");
      await page.locator("[name=To]").fill("2026-02-02T12:40");
      await page.locator("[name=To]").press("Enter");
      await page.waitForURL(new RegExp(`range=${START},${START + 3600}`));
    }));

  it("works by keyboard", () =>
    open("search=long", async (page) => {
      const tabTo = async (target) => {
        await target.waitFor();
        for (
          let presses = 0;
          !(await target.evaluate((element) => element === document.activeElement));
          ++presses
        ) {
          assert.ok(presses < 40);
          await page.keyboard.press("Tab");
        }
      };
      for (const name of ["long", "Metrics"]) {
        await tabTo(page.getByRole("link", { name }));
        await page.keyboard.press("Enter");
      }
      await tabTo(chart(page, "gpu_power").getByRole("application"));
      for (let i = 0; i < 2; ++i) await page.keyboard.press("Shift+ArrowLeft", { delay: 50 });
      await see(chart(page, "gpu_utilization"), /2026-02-02 07:3/);
      await page.keyboard.press("+");
      await page.waitForURL(/zoom=/);
    }));

  it("shares settings alone, and refuses a bad token with a reason", () =>
    open(
      `job=long&view=metrics&agg=max&zone=UTC&range=1d&metrics=gpu_power&gpu=1&zoom=${START},${START + 99}`,
      async (page) => {
        await page.getByText("Share").click();
        await page.getByRole("button", { name: "Copy" }).click();
        const token = await page.evaluate(() => navigator.clipboard.readText());
        const settings = { view: "metrics", range: "1d", zone: "UTC", agg: "max", metrics: "gpu_power" };
        assert.deepEqual(JSON.parse(Buffer.from(token.slice(4), "base64url")), settings);

        await page.evaluate(() => (location.hash = "job=sample&gpu=0&zoom=1773478800,1773478900"));
        await see(page.locator("h1"), "sample");
        await page.getByText("Share").click();
        const apply = async (text) => {
          await page.getByLabel("A token to apply").fill(text);
          await page.keyboard.press("Enter");
        };
        const made = (content) => `fw1:${Buffer.from(JSON.stringify(content)).toString("base64url")}`;
        for (const [bad, reason] of [
          ["hello", "starts with fw1:"],
          [token.slice(0, -9), "cut short"],
          ["fw2:a", "later flopwatch"],
          [made({ job: "x" }), "no setting"],
          [made({ zone: "Moon/Base" }), "Its zone"],
        ]) {
          await apply(bad);
          await see(page.getByRole("alert"), reason);
        }
        await apply(` "${token}" `);
        await page.waitForURL(/agg=max/);
        assert.deepEqual(fields(page), { job: "sample", ...settings });
      },
      { permissions: ["clipboard-read", "clipboard-write"] },
    ));

  it("follows a live job to its end", async () => {
    const job = fw.spawn([
      "run",
      "--name",
      "live",
      "--interval",
      "0.5s",
      "--",
      "sh",
      "-c",
      "cat >> $FLOPWATCH_STEPS",
    ]);
    while (!fw.run("list").includes("live")) await sleep(50);
    await open("job=live&view=metrics", async (page) => {
      await see(page, "running");
      await chart(page, "memory_usage").locator("canvas").waitFor();
      job.stdin.write('{"step": 1, "loss": 2.25}\n');
      await see(chart(page, "train_loss"), "2.25");
      await tab(page, "Summary");
      await see(page, "No advice");
      await tab(page, "Overview");
      await see(page, "Running for");
      job.stdin.end();
      await see(page, "Finished in");
    });
  });

  it("keeps 1,024 GPUs readable", () => {
    fw.importLog("large", { gpus: 1024, samples: 12 }, (gpu) => ({
      gpu_utilization: gpu === 77 ? 0.3 : 0.95,
    }));
    return open("job=large&view=metrics", async (page) => {
      await see(chart(page, "gpu_utilization"), "median of 1024");
      assert.deepEqual(await chart(page, "gpu_utilization").getByRole("button").allTextContents(), [
        "node9 GPU 5 30%",
      ]);
      assert.ok((await chart(page, "gpu_bottleneck").boundingBox()).height < 400);
    });
  });

  it("explains errors, with a way out", () =>
    open(
      "job=lost",
      async (page) => {
        await see(page.getByRole("alert"), "No job that you may see");
        await page.evaluate(() => (location.hash = "job=sample&view=metrics&gpu=9"));
        await page.getByRole("link", { name: "Show the whole run" }).click();
        await see(chart(page, "gpu_power"), "GPU 0");
        await page.evaluate(() => (location.hash = "job=sample&range=1,2&zone=Asia/Tokyo"));
        await see(page, "The job ran from 2026-03-14 18:00:00");
      },
      { expectedErrors: /status of 40[04]/ },
    ));

  it("waits out a used-up allowance, and says so", async () => {
    const strict = await fw.serve([
      "--config",
      fw.write("strict.toml", "[serve]\nallowance = 30\nrefill_per_second = 10"),
    ]);
    await visit(
      browser,
      `${strict}#job=sample`,
      async (page) => {
        await see(page.getByLabel("Verdict"), "Starved");
        await page.route(
          "**/summary?*",
          async (route) => {
            while ((await route.fetch()).ok());
            await route.continue();
          },
          { times: 1 },
        );
        await tab(page, "Summary");
        await see(page.getByRole("alert"), /allowance .* try again by itself/);
        await see(page, "Used, of what was reserved");
      },
      { expectedErrors: /status of 429/ },
    );
  });

  it("saves a whole job, and a chart, as files that need no server", async () => {
    fw.run("report", `${HOSTILE}</script>`, "--html", "job.html");
    await visit(browser, `file://${fw.folder}/job.html`, async (page) => {
      await tour(page, "Starved");
      assert.equal(await page.locator("h1").textContent(), `${HOSTILE}</script>`);
    });
    fw.run("plot", `${HOSTILE}</script>`, "-m", "gpu_power", "--export", "chart.html");
    await visit(browser, `file://${fw.folder}/chart.html`, async (page) => {
      await see(page.locator("h1"), HOSTILE);
      await drag(page, "gpu_power", 0.3, 0.6);
      await page.waitForURL(/zoom=/);
      await moveAcross(page, "gpu_power", 0.5);
      await see(chart(page, "gpu_power"), "2026-03-14 09:06:");
    });
  });
});
