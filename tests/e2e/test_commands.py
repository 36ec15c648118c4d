"""The reading commands, their formats and their errors."""

import csv
import gzip
import io
import re
import shlex
import subprocess
import sys

import pytest
from harness import BINARY, BUILD, ROOT, SAMPLE_LOG, START


def write_log(path, seconds=100, step=1, gpus=2, start=START):
    """GPU n draws 100 (n + 1) W, with one spike to 900 W at the 50th sample."""
    rows = [
        f"{start + i * step},{gpu},95,{900 if i == 50 else 100 * (gpu + 1)},45.218\n"
        for i in range(seconds // step + 1)
        for gpu in range(gpus)
    ]
    path.write_text("timestamp,index,utilization.gpu,power.draw,temperature.gpu\n" + "".join(rows))
    return path


def rows(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_the_report_keeps_its_contract(fw):
    report = fw.json("report", SAMPLE_LOG)
    assert report["job"].keys() >= {
        "id",
        "name",
        "user",
        "state",
        "exit_code",
        "signal",
        "start",
        "end",
        "duration_seconds",
    }
    assert report["verdict"].keys() >= {"state", "headline", "evidence", "advice"}
    assert [report[key] for key in ("training", "inference", "profile")] == [None] * 3
    assert [report[key] for key in ("collectives", "benchmarks", "events", "workers")] == [[]] * 4
    assert report["findings"][0].keys() >= {"id", "severity", "message", "nodes", "gpus", "ranks"}
    for gpu in report["gpus"]:
        assert gpu.keys() >= {"node", "gpu", "uuid", "name", "state", "states", "energy_joules"}
        assert gpu["metrics"]["gpu_power"].keys() == {"mean", "min", "max", "last", "stddev", "coverage"}
        assert sum(gpu["states"].values()) == pytest.approx(1)


def test_simulated_data_is_labelled_everywhere(fw):
    fw("import", SAMPLE_LOG)
    assert all(
        "simulated" in fw(*words).stdout.lower().replace("simulated-gpu-log", "")
        for words in (["report"], ["get"], ["list"])
    )
    assert fw.json("report")["job"]["simulated"]


def test_reading_on_the_spot_stores_nothing_and_import_changes_nothing(fw):
    log = write_log(fw.folder / "gpu.csv")
    direct = fw.json("report", log)
    assert not fw.store.exists()
    assert fw.json("import", log, "--name", "kept")["job"]["name"] == "kept"
    stored = fw.json("report", "kept")
    assert {**stored, "job": None} == {**direct, "job": None}
    assert stored["gpus"][0]["metrics"]["gpu_temperature"]["mean"] == 45.218
    piped = subprocess.run(
        [BINARY, "report", "-", "-o", "csv"],
        input=gzip.compress(log.read_bytes()),
        env=fw.env,
        capture_output=True,
        check=True,
    )
    assert piped.stdout.decode() == fw("report", log, "-o", "csv").stdout


def test_a_file_that_cannot_be_read_names_its_place_and_stores_nothing(fw):
    (fw.folder / "bad.csv").write_text("timestamp,power.draw\nyesterday,1\n")
    error = fw("import", write_log(fw.folder / "good.csv"), "bad.csv", status=1).stderr
    assert "bad.csv: line 2: 'yesterday' is not a time" in error
    assert not fw.store.exists()
    assert "missing.csv" in fw("report", "missing.csv", status=1).stderr


def test_several_files_are_one_job(fw):
    (fw.folder / "logs").mkdir()
    for node in ("node10", "node2"):
        write_log(fw.folder / f"logs/{node}.csv")
    (fw.folder / "logs/notes.txt").write_text("not a log\n")
    report = fw.json("report", "logs")
    assert [(gpu["node"], gpu["gpu"]) for gpu in report["gpus"]] == [
        ("node2", "0"),
        ("node2", "1"),
        ("node10", "0"),
        ("node10", "1"),
    ]
    assert report["losses"] == {"unreadable_file": 1}
    rotated = fw.json("report", "logs/node2.csv", write_log(fw.folder / "next.csv", start=START + 101))
    assert (len(rotated["gpus"]), rotated["job"]["duration_seconds"]) == (2, 201)


def test_a_log_without_dates_has_none_until_it_is_given_them(fw):
    (fw.folder / "dmon.log").write_text("#Entity SMACT\nID\n" + "GPU 0 0.9\n" * 11)
    assert "--interval" in fw("report", "dmon.log", status=1).stderr
    job = fw.json("report", "dmon.log", "--interval", "2s")["job"]
    assert (job["start"], job["end"], job["duration_seconds"]) == (None, None, 20)
    assert fw.json("report", "dmon.log", "--interval", "2s", "--log-start", START)["job"]["end"] == START + 20


def test_a_log_can_join_a_recorded_job(fw, driver):
    driver.set("gpm=0")
    fw("run", "--interval", "100ms", "--", "sleep", 1)
    job = fw.jobs()[0]
    (fw.folder / "dmon.log").write_text("#Entity TENSO\nID\n" + "GPU 0 0.9\n" * 11)
    adding = ["import", "dmon.log", "--job", "last", "--interval", "100ms", "--log-start"]
    assert "does not overlap" in fw(*adding, START, status=1).stderr
    fw(*adding, job["start"])
    report = fw.json("report")
    assert (report["job"]["state"], report["job"]["start"]) == ("succeeded", job["start"])
    assert [gpu["metrics"]["gpu_tensor_active"]["mean"] for gpu in report["gpus"]] == [0.9]


def test_a_job_named_like_a_file_here_is_still_found(fw):
    (fw.folder / "train.py").write_text("pass\n")
    fw("run", "--", sys.executable, "train.py")
    assert fw.json("report", "train.py")["job"]["state"] == "succeeded"
    assert fw.json("report", next(fw.store.rglob("*.fwr")).parent)["job"]["name"] == "train.py"


def test_get_coarsens_points_but_not_statistics(fw):
    log = write_log(fw.folder / "day.csv", seconds=86400, step=30)
    views = {
        how: fw.json("get", log, "-m", "gpu_power", "--gpu", "0", "--agg", how)
        for how in ("instant", "mean", "max", "min")
    }
    assert {view["step_seconds"] for view in views.values()} == {150}
    assert {view["series"][0]["max"] for view in views.values()} == {900}
    assert {how: max(value for _, value in view["series"][0]["points"]) for how, view in views.items()} == {
        "instant": 900,
        "mean": 260,
        "max": 900,
        "min": 100,
    }
    recent = fw.json("get", log, "-m", "gpu_power", "--window", "1h")
    assert (recent["start"], recent["step_seconds"], recent["aggregation"]) == (START + 82800, 30, "instant")
    assert [line["max"] for line in recent["series"] + recent["totals"]] == [100, 200, 300]


def test_get_as_table_and_csv(fw):
    log = write_log(fw.folder / "gpu.csv")
    table = fw("get", log, "-m", "gpu_power,gpu_sm_active", "-m", "gpu_utilization").stdout
    assert re.search(r"gpu_power +total of 2 +300 W +300 W +\d+ W +1.8 kW +[▁-█]{30}", table)
    assert "Not measured: gpu_sm_active" in table
    points = rows(
        fw(
            "get",
            log,
            "--group",
            "gpu-power-thermal",
            "--start",
            START + 10,
            "--end",
            START + 12,
            "--gpu",
            1,
            "-o",
            "csv",
        )
    )
    assert [(float(row["time"]), row["value"]) for row in points if row["metric"] == "gpu_power"] == [
        (START + t, "200") for t in (10, 11, 12)
    ]
    assert "no gpu '5'" in fw("get", log, "--gpu", 5, status=1).stderr
    assert "it ran from" in fw("get", log, "--start", "2030-01-01", status=1).stderr


def test_list_filters_and_pages(fw):
    fw("import", write_log(fw.folder / "old.csv", seconds=1800))
    fw("run", "--name", "Train-A", "--", "true")
    fw("run", "--name", "train-b", "--", "false", status=1)
    running = fw.start("--name", "live")
    fw.wait_for_samples("cpu_time", 2)

    def names(*words):
        return [job["name"] for job in fw.jobs(*words)]

    assert names() == ["live", "train-b", "Train-A", "old"]
    assert names("--name", "train") == ["train-b", "Train-A"]
    assert names("--state", "running,failed") == ["live", "train-b"]
    assert names("--user", "nobody-at-all") == []
    assert names("--window", "1h") == ["live", "train-b", "Train-A"]
    assert names("--end", START + 5) == ["old"]
    assert names("--after", fw.json("list", "--limit", 3)["next"]) == ["old"]
    assert (fw.jobs()[3]["gpu_hours"], fw.jobs()[3]["verdict"]["state"]) == (1, "busy")
    assert [row["state"] for row in rows(fw("list", "-o", "csv"))] == [
        "running",
        "failed",
        "succeeded",
        "imported",
    ]
    fw.finish(running)


def test_users_text_stays_text(fw):
    name = '=cmd|"x",\x1b[2J\n\udcff'
    summary = subprocess.run(
        [BINARY, "run", "--name", name, "--", "true", name],
        env=fw.env,
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    assert "\x1b" not in summary + "".join(fw(command).stdout for command in ("list", "report", "get"))
    assert rows(fw("list", "-o", "csv"))[0]["name"].startswith("'=cmd")
    assert fw.jobs()[0]["name"] == name.replace("\udcff", "\ufffd")


@pytest.mark.parametrize(
    "words, hint",
    [
        (["reprot"], "'report'"),
        (["get", "-m", "gpu_powr"], "'gpu_power'"),
        (["get", "--group", "gpu-memroy"], "'gpu-memory'"),
        (["list", "--state", "faild"], "'failed'"),
        (["report", "--widow", "1h"], "'--window'"),
        (["catalogue", "gpu_util"], "'gpu_utilization'"),
    ],
)
def test_a_slip_gets_a_suggestion(fw, words, hint):
    assert f"Did you mean {hint}" in fw(*words, status=2).stderr


def test_a_metric_in_place_of_a_job_is_pointed_to_its_flag(fw):
    assert "-m gpu_power" in fw("plot", "gpu_power", status=1).stderr


def test_bad_settings_stop_a_reader_but_never_a_job(fw):
    (fw.folder / ".config/flopwatch").mkdir(parents=True)
    (fw.folder / ".config/flopwatch/config.toml").write_text("[thresholds]\nstarved_utilisation = 0.5\n")
    assert "line 2" in fw("list", status=2).stderr
    result = fw("run", "--", "echo", "ran")
    assert result.stdout == "ran\n" and "Did you mean 'thresholds.starved_utilization'" in result.stderr


def test_thresholds_and_colour_are_settings(fw):
    (fw.folder / "c.toml").write_text('color = "always"\nthresholds.starved_utilization = 0.99')
    words = ["report", write_log(fw.folder / "gpu.csv"), "--config", "c.toml"]
    assert fw.json(*words)["verdict"]["state"] == "starved"
    assert "\x1b[38;5;" in fw(*words).stdout
    assert "\x1b" not in fw(*words, "--no-color").stdout + fw(*words, env={"NO_COLOR": "1"}).stdout


def test_many_gpus_still_fit_a_screen(fw):
    log = write_log(fw.folder / "gpu.csv", seconds=5, gpus=40)
    assert "and 24 more; --all" in fw("report", log).stdout
    assert "--all" not in fw("report", log, "--all").stdout


def test_the_catalogue_and_its_page_come_from_one_table(fw):
    assert "gpu-memory" in fw("catalogue", "--group").stdout
    assert {row["group"] for row in rows(fw("catalogue", "--group", "disk", "-o", "csv"))} == {"disk"}
    page = subprocess.run(
        [sys.executable, ROOT / "scripts/metrics_page.py", BINARY],
        env=fw.env,
        capture_output=True,
        text=True,
        check=True,
    )
    assert page.stdout == (ROOT / "docs/metrics.md").read_text(), "run: make docs"


def test_every_option_is_in_the_manual(fw):
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    commands = re.findall(r"^  ([a-z]+) ", fw("--help").stdout, re.MULTILINE)
    assert len(commands) >= 14
    for command in commands:
        assert {
            option
            for option in re.findall(r"--[a-z-]+", fw(command, "--help").stdout)
            if option not in manual
        } == set()


def test_the_manuals_report_of_a_log_is_what_the_program_prints(fw):
    command, shown = re.search(
        r"\$ flopwatch (report examples.*?)\n(.*?)```", (ROOT / "docs/logs.md").read_text(), re.DOTALL
    ).groups()
    (fw.folder / "examples").symlink_to(ROOT / "examples")
    assert fw(*shlex.split(command)).stdout.startswith(shown)


def test_the_demo(fw):
    (fw.folder / "build").mkdir()
    for name in ("flopwatch", "bench"):
        (fw.folder / "build" / name).symlink_to(BUILD / name)
    demo = subprocess.run(
        ["scripts/demo.sh", fw.folder / "build"],
        cwd=ROOT,
        env=fw.env,
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    assert "Peak memory" in demo and ("SIMULATED DATA" in demo or "has a GPU" in demo)
