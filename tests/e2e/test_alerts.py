"""The rules, replayed over logs. All but the Numenta series are simulated."""

import datetime
import gzip
import json
import math
import random
import re
import subprocess

import pytest
from harness import CAPTURES, GIB, ROOT, START, with_captures, write_metrics_log
from servers import prometheus_tool

HOUR = 360  # Samples.
BUSY = {"gpu_utilization": 0.98, "gpu_memory_busy": 0.4, "gpu_power": 600, "gpu_power_limit": 700}


def replay(fw, samples, settings="", gap=()):
    log = write_metrics_log(fw.folder / "log.csv", samples)
    lines = log.read_text().splitlines()
    kept = [line for line in lines[1:] if (int(line.split(",")[0]) - START) // 10 not in gap]
    log.write_text("\n".join([lines[0], *kept, ""]))
    (fw.folder / "alerts.toml").write_text(settings)
    return fw.json("--config", "alerts.toml", "alerts", log)["alerts"]


def timeline(alerts):
    """Each alert's rule, and its start and end in minutes."""
    return [
        (one["rule"], *(time and round((time - START) / 60) for time in (one["start"], one["end"])))
        for one in alerts
    ]


def pace(*stretches):
    return [[{"gpu_tensor_active": level}] for level, minutes in stretches for _ in range(minutes * 6)]


def training_log(path, hours, seed, drop_at=None):
    """Steps of about 10 s, with checkpoints, evaluations and a daily swing."""
    chance = random.Random(seed)
    phase, time, lines = chance.uniform(0, 7), 0, []
    checkpoints, evaluations = chance.randrange(60, 200), chance.randrange(250, 700)
    for step in range(1, 10**6):
        speed = (1 + 0.01 * math.sin(phase + time / 86400 * 2 * math.pi)) * chance.gauss(1, 0.01)
        seconds = 10 / speed / (0.88 if drop_at and time >= drop_at else 1)
        seconds += (
            chance.uniform(30, 180) * (step % checkpoints == 0)
            if step % evaluations
            else chance.uniform(120, 720)
        )
        time += seconds
        if time > hours * 3600:
            break
        stamp = datetime.datetime.fromtimestamp(START + time, datetime.timezone.utc).strftime(
            "%Y-%m-%d %H:%M:%S"
        )
        lines.append(
            f" [{stamp}] iteration {step}/ 1000000 | consumed samples: {step * 512} | "
            f"elapsed time per iteration (ms): {seconds * 1000:.1f} | global batch size: 512 | "
            "lm loss: 2.1E+00 |\n"
        )
    path.write_text("".join(lines))
    return path


def test_a_thousand_healthy_hours_raise_no_alert(fw):
    for seed in range(20):
        assert fw.json("alerts", training_log(fw.folder / "train.log", 50, seed))["alerts"] == []


@pytest.mark.parametrize("seed", range(12))
def test_a_planted_drop_is_reported_within_twenty_minutes_and_stays(fw, seed):
    drop_at = 3700 + seed * 7000
    log = training_log(fw.folder / "train.log", drop_at / 3600 + 15, seed, drop_at)
    [alert] = fw.json("alerts", log)["alerts"]
    assert (alert["rule"], alert["state"]) == ("mfu_drop", "firing")
    assert 0 < alert["start"] - START - drop_at <= 20 * 60


@with_captures
@pytest.mark.parametrize("name", ["825cc2", "5f5533", "grok_asg", "cc0c53", "c6585a", "ac20cd"])
def test_the_real_series(fw, name):
    folder = CAPTURES / "telemetry/anomaly"
    [path] = folder.glob(f"*{name}*.gz")
    [windows] = [
        each
        for key, each in json.loads((folder / "combined_windows.json").read_text()).items()
        if name in key
    ]
    assert gzip.decompress(path.read_bytes()).startswith(b"timestamp,value")
    alerts = fw.json("alerts", path, "--columns", "value=gpu_utilization[%]")["alerts"]
    fired = [one["start"] for one in alerts if one["rule"] == "mfu_drop"]
    if name in ("cc0c53", "c6585a"):
        assert fired == []
        return
    start, end = (datetime.datetime.fromisoformat(text + "+00:00").timestamp() for text in windows[-1])
    assert any(start <= time <= end for time in fired) == (name != "ac20cd")


def test_a_drop_must_last_and_a_gap_neither_fires_nor_clears(fw):
    assert replay(fw, pace((0.5, 70), (0.0, 13), (0.5, 30))) == []
    assert replay(fw, pace((0.5, 70), (0.4, 60), (0.5, 30)), gap=range(75 * 6, 125 * 6)) == []
    assert replay(fw, pace((0.5, 15), (0.4, 60))) == []
    [(rule, start, end)] = timeline(
        replay(fw, pace((0.5, 70), (0.4, 30), (0.5, 120)), gap=range(95 * 6, 180 * 6))
    )
    assert rule == "mfu_drop" and 85 <= start <= 90 and 180 < end < 195


def test_a_small_drop_is_the_z_scores(fw):
    [alert] = replay(fw, pace((0.5, 70), (0.465, 30)))
    assert (alert["rule"], alert["severity"]) == ("mfu_zscore", "info")


def test_an_idle_gpu(fw):
    samples = [[BUSY, {**BUSY, "gpu_utilization": 0.0 if i < 80 * 6 else 0.98}] for i in range(2 * HOUR)]
    [alert] = replay(fw, samples)
    assert (alert["rule"], alert["gpu"]) == ("gpu_idle", "1")
    assert timeline([alert])[0][1:] == pytest.approx((60, 82), abs=2)
    assert replay(fw, samples, gap=range(20 * 6, 45 * 6)) == []
    assert replay(fw, samples, '[alerts]\ndisable = "gpu_idle"') == []


def test_a_hang_and_a_straggler(fw):
    hung = {**BUSY, "gpu_utilization": 1, "gpu_memory_busy": 0, "gpu_power": 120}
    [(rule, start, end)] = timeline(
        replay(fw, [[hung if HOUR <= i < 1.5 * HOUR else BUSY] * 2 for i in range(2 * HOUR)])
    )
    assert rule == "hang" and 65 <= start <= 71 and 90 <= end <= 101
    samples = [
        [{**BUSY, "gpu_sm_clock": 1.2e9 if gpu == 5 and i > HOUR else 1.9e9} for gpu in range(8)]
        for i in range(2 * HOUR)
    ]
    [alert] = replay(fw, samples)
    assert (alert["rule"], alert["gpu"], alert["state"]) == ("straggler", "5", "firing")


def test_drift_is_told_from_load(fw):
    def warming(power):
        return [[{"gpu_temperature": 60 + i // HOUR, "gpu_power": power(i)}] for i in range(10 * HOUR)]

    assert [one["rule"] for one in replay(fw, warming(lambda i: 600))] == ["temperature_drift"]
    assert replay(fw, warming(lambda i: 200 + 60 * (i // HOUR))) == []
    assert [
        one["rule"]
        for one in replay(fw, [[{"gpu_pcie_replays": round(6 * (i / HOUR) ** 2)}] for i in range(5 * HOUR)])
    ] == ["link_error_drift"]
    assert replay(fw, [[{"gpu_pcie_replays": i // 6}] for i in range(5 * HOUR)]) == []


def test_counters_and_memory(fw):
    def gpu(i):
        return {
            "gpu_nvlink_crc_errors": 100 + 6 * (i > 60),
            "gpu_ecc_uncorrected": 3 + (i > 120),
            "gpu_memory_used": min(79, 40 + i / 12) * GIB,
            "gpu_memory_total": 80 * GIB,
        }

    found = {
        rule: (start, end) for rule, start, end in timeline(replay(fw, [[gpu(i)] for i in range(2 * HOUR)]))
    }
    assert found.keys() == {"scorecard_nvlink_crc_errors", "ecc_uncorrected", "gpu_memory_low"}
    assert found["ecc_uncorrected"] == (20, 80)
    assert found["gpu_memory_low"][0] == pytest.approx(52, abs=3)
    assert replay(fw, [[{"gpu_memory_used": 79.5 * GIB, "gpu_memory_total": 80 * GIB}]] * HOUR) == []


def test_the_scorecard_is_one_setting_away(fw):
    (fw.folder / "on.toml").write_text('alerts.enable = ["scorecard"]')
    words = [
        "alerts",
        training_log(fw.folder / "train.log", 1, 0),
        "--params",
        "1e8",
        "--seq-len",
        "1024",
        "--peak-tflops",
        "1000",
        "--devices",
        "1",
    ]
    assert fw.json(*words)["alerts"] == []
    assert [one["rule"] for one in fw.json("--config", "on.toml", *words)["alerts"]] == ["scorecard_mfu"]


RULE = '[[alerts.rules]]\nname = "hot"\ncondition = "{}"\nwindow = "2m"\nfor = "10m"\nseverity = "critical"\n'


def test_a_sites_own_rule(fw):
    samples = [
        [{"gpu_temperature": 60}, {"gpu_temperature": 90 if 60 <= i < 240 else 60}] for i in range(HOUR)
    ]
    [alert] = replay(fw, samples, RULE.format("gpu_temperature.median > 85"))
    assert (alert["gpu"], alert["severity"]) == ("1", "critical") and "90 °C" in alert["message"]
    assert timeline([alert])[0][1:] == pytest.approx((21, 42), abs=1)
    assert replay(fw, samples, RULE.format("not (gpu_temperature.max < 0 or job.account == 'x')")) == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (RULE.format("gpu_temprature.max > 1"), "line 3: 'condition' is wrong"),
        (RULE.format("gpu_power.max > cpu_usage.max"), "not of the same thing"),
        (RULE.format("true"), "names no metric"),
        ('alerts.disable = ["gpu_idel"]', "Did you mean 'gpu_idle'"),
        ('alerts.mail_to = "a@b\\nBcc: c@d"', "no mail address"),
        ('alerts.mail_to = "a@b"', "need mail.server"),
        ("alerts.drop = 10", "from 0.01 to 0.99"),
    ],
)
def test_a_mistake_in_the_settings_is_named(fw, settings, message):
    (fw.folder / "bad.toml").write_text(settings)
    assert message in fw("--config", "bad.toml", "alerts", status=2).stderr


def test_the_prometheus_rules(fw):
    promtool = prometheus_tool("promtool")
    rules = ROOT / "deploy/prometheus/alerts.yml"
    result = subprocess.run(
        [promtool, "test", "rules", ROOT / "tests/e2e/alerts_test.yml"], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    names = set(re.findall(r"alert: (\w+)", rules.read_text()))
    assert names <= {rule["rule"] for rule in fw.json("alerts", "--rules")["rules"]}
    assert names == set(re.findall(r"alertname: (\w+)", (ROOT / "tests/e2e/alerts_test.yml").read_text()))
    keys = [metric["key"] for metric in fw.json("catalogue")["metrics"]] + ["gpu_job_info", "event"]
    for name in re.findall(r"flopwatch_(\w+)", rules.read_text()):
        assert (
            name.startswith("agent_")
            or re.sub(r"(_(ratio|bytes|watts|celsius|seconds|per_second|total))?$", "", name) in keys
        )
