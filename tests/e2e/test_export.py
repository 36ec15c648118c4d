import csv
import json
import re
import shutil
import subprocess

import pytest
from harness import BUILD, ROOT, SAMPLE_LOG, START, needs, write_metrics_log

NAME = '=1+1,"x"\\\n'


@pytest.fixture
def recorded(fw, driver):
    driver.set("gpus=2")
    return fw.record("--name", NAME, "--gpus", "all", env={"SLURMD_NODENAME": "@node", "SLURM_JOB_ID": "5"})


def test_csv_and_json_lines_hold_the_same_samples(fw, recorded):
    table = list(csv.DictReader(fw("export").stdout.splitlines()))
    lines = [json.loads(line) for line in fw("export", "-o", "json").stdout.splitlines()]
    assert [(float(row["time"]), float(row["value"])) for row in table] == [
        (line["time"], line["value"]) for line in lines
    ]
    assert {row["node"] for row in table} == {"'@node"} and lines[0]["labels"]["node"] == "@node"
    assert {(row["gpu"], row["value"]) for row in table if row["metric"] == "gpu_power"} == {
        ("0", "650"),
        ("1", "650"),
    }


def test_prometheus_loads_every_sample_of_openmetrics(fw, recorded):
    promtool = BUILD / "deps/prometheus/usr/bin/promtool"
    needs(promtool.exists(), "Prometheus")
    fw("export", "--file", "job.om")
    options = {"cwd": fw.folder, "check": True, "capture_output": True, "text": True}
    subprocess.run([promtool, "tsdb", "create-blocks-from", "openmetrics", "job.om", "tsdb"], **options)
    (fw.folder / "tsdb/wal").mkdir(exist_ok=True)
    loaded = subprocess.run([promtool, "tsdb", "dump", "tsdb"], **options).stdout
    assert len(loaded.splitlines()) == len(fw("export", "-o", "json").stdout.splitlines())
    assert set(re.findall(r'"flopwatch_gpu_power_watts", gpu="(\d)".*} (\S+)', loaded)) == {
        ("0", "650"),
        ("1", "650"),
    }
    assert (
        f"job_name={json.dumps(NAME[:-1] + ' ')}" in loaded and "flopwatch_cpu_time_seconds_total" in loaded
    )


def test_samples_are_not_coarsened_and_can_be_narrowed(fw):
    log = write_metrics_log(
        fw.folder / "gpu.csv", [[{"power.draw": i, "temperature.gpu": 50}] for i in range(2000)]
    )
    fw("export", log, "-m", "gpu_power", "--start", START + 10, "--file", "out.csv")
    with (fw.folder / "out.csv").open() as file:
        assert [float(row["value"]) for row in csv.DictReader(file)] == list(range(1, 2000))
    assert "the file being read" in fw("export", log, "--file", "gpu.csv", status=2).stderr
    assert "--format" in fw("export", log, "--file", "out.xlsx", status=2).stderr
    assert "No space left" in fw("export", log, "--format", "csv", "--file", "/dev/full", status=1).stderr


def test_simulated_samples_say_so(fw):
    assert ",true," in fw("export", SAMPLE_LOG).stdout
    assert 'simulated="true"' in fw("export", SAMPLE_LOG, "--format", "openmetrics").stdout


def test_a_bundle_comes_back_whole_and_only_once(fw, recorded):
    samples, files = fw("export").stdout, [path.read_bytes() for path in fw.store.rglob("*.fwr")]
    fw("export", "--file", "job.fwb")
    shutil.rmtree(fw.store)
    assert fw.json("report", "job.fwb") == recorded and not fw.store.exists()
    for _ in range(2):
        fw("import", "job.fwb")
        assert fw.json("report", "5") == recorded and fw("export").stdout == samples
        assert [path.read_bytes() for path in fw.store.rglob("*.fwr")] == files
    fw("import", "job.fwb", "--name", "copy")
    assert {job["name"] for job in fw.jobs()} == {NAME, "copy"}
    assert fw.json("report", "copy")["gpus"] == recorded["gpus"]


def test_a_bundle_of_a_log_gives_the_logs_report(fw):
    fw("export", SAMPLE_LOG, "--file", "log.fwb")
    assert {**fw.json("report", "log.fwb"), "job": None} == {**fw.json("report", SAMPLE_LOG), "job": None}


def test_a_bundle_of_a_running_job_is_unfinished_until_a_later_one_joins_it(fw):
    job = fw.start("--id", "long")
    fw.wait_for_samples("cpu_time", 3)
    fw("export", "--file", "early.fwb")
    fw.finish(job)
    fw("export", "--file", "late.fwb")
    assert fw.json("report", "early.fwb")["job"]["state"] == "unfinished"
    for bundle in ("early.fwb", "late.fwb"):
        fw("--store", "other", "import", bundle)
    assert fw("--store", "other", "export", "-m", "cpu_time").stdout == fw("export", "-m", "cpu_time").stdout
    assert fw.jobs("--store", "other")[0]["state"] == "succeeded"


def test_another_job_with_the_same_id_is_not_merged(fw):
    fw("--store", "other", "run", "--id", "same", "--", "true")
    fw("--store", "other", "export", "--file", "job.fwb")
    fw("run", "--id", "same", "--", "false", status=1)
    assert fw.json("import", "job.fwb")["job"]["id"] == "same.2"
    assert fw.json("report", "same")["job"]["state"] == "failed"


def test_a_damaged_bundle_is_refused_and_stores_nothing(fw):
    fw("export", SAMPLE_LOG, "--file", "log.fwb")
    whole = (fw.folder / "log.fwb").read_bytes()
    flipped = whole[:500] + bytes([whole[500] ^ 1]) + whole[501:]
    for content in (whole[:18], whole[:40], whole[: len(whole) // 2], whole[:-14], flipped):
        (fw.folder / "bad.fwb").write_bytes(content)
        assert "damaged" in fw("import", "bad.fwb", status=1).stderr
    assert "this is a bundle" in fw("import", "log.fwb", SAMPLE_LOG, status=1).stderr
    assert not fw.store.exists()


def test_the_first_releases_bundle_opens(fw):
    report = fw.json("report", ROOT / "tests/stores/v1.fwb")
    assert (report["job"]["name"], report["job"]["simulated"], len(report["gpus"])) == (
        "simulated-gpu-log",
        True,
        3,
    )
    assert report["totals"]["gpu_hours"] == pytest.approx(0.75, abs=0.01)


@pytest.mark.parametrize("name", ["job.csv", "job.jsonl", "job.om"])
def test_an_export_that_is_no_bundle_says_so_when_read_back(fw, name):
    fw("export", SAMPLE_LOG, "--file", name)
    assert "as a bundle" in fw("report", name, status=1).stderr
