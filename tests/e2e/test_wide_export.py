"""`export --wide`, and the event file that is made of the same rows."""

import csv
import json
from collections import Counter

from harness import SAMPLE_LOG, START, write_metrics_log, write_tree


def wide(fw, *words):
    return list(csv.DictReader(fw("export", "--wide", *words).stdout.splitlines()))


def write_steps(fw, steps):
    """`steps` has the step number at each of some seconds."""
    lines = [json.dumps({"step": step, "time": START + second, "loss": 2}) for second, step in steps.items()]
    write_tree(fw.folder, {"steps.jsonl": "\n".join(lines)})
    return "steps.jsonl"


def test_each_sample_is_in_one_cell(fw, driver):
    driver.set("gpus=2")
    fw.record("--gpus", "all")
    rows = wide(fw)
    samples = [json.loads(line) for line in fw("export", "-o", "json").stdout.splitlines()]
    cells = [
        (name.partition("/")[0], float(cell)) for row in rows for name, cell in list(row.items())[2:] if cell
    ]
    assert Counter(cells) == Counter((sample["metric"], sample["value"]) for sample in samples)
    assert any(row["gpu_power/gpu=0"] == row["gpu_power/gpu=1"] == "650" and row["cpu_usage"] for row in rows)
    assert {row["step"] for row in rows} == {""}


def test_a_row_has_the_last_step_that_was_told(fw):
    log = write_metrics_log(fw.folder / "gpu.csv", [[{"power.draw": 100 + i}] for i in range(6)])
    rows = wide(fw, log, write_steps(fw, {20: 5, 30: 9, 50: 1}), "-m", "gpu_power")
    assert list(rows[0]) == ["time", "step", "gpu_power"]
    assert [(float(row["time"]) - START, row["step"], row["gpu_power"]) for row in rows] == [
        (0, "", "100"),
        (10, "", "101"),
        (20, "5", "102"),
        (30, "9", "103"),
        (40, "9", "104"),
        (50, "1", "105"),
    ]


def test_nodes_that_sample_a_moment_apart_share_a_row_and_a_gap_stays_empty(fw):
    lines = [f"{START + 10 * i},a,0,100" for i in range(4)] + [
        f"{START + 10 * i + 3},b,0,200" for i in (0, 1, 3)
    ]
    write_tree(fw.folder, {"gpu.csv": "\n".join(["timestamp,hostname,index,power.draw", *sorted(lines)])})
    assert [(row["gpu_power/node=a"], row["gpu_power/node=b"]) for row in wide(fw, "gpu.csv")] == [
        ("100", "200"),
        ("100", "200"),
        ("100", ""),
        ("100", "200"),
    ]


def test_simulated_data_says_so(fw):
    assert {row["simulated"] for row in wide(fw, SAMPLE_LOG)} == {"true"}
    fw("export", SAMPLE_LOG, "--file", "sample.tfevents")
    assert b"simulated/gpu_power/gpu=0" in (fw.folder / "sample.tfevents").read_bytes()


def test_only_csv_is_wide(fw):
    assert "--wide is for CSV" in fw("export", SAMPLE_LOG, "--wide", "--file", "x.om", status=2).stderr
