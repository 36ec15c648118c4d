"""The real W&B, MLflow and TensorBoard read back what they were given."""

import csv
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, ROOT, START, needs, write_metrics_log
from test_wide_export import write_steps

PYTHON = BUILD / "deps/trackers/bin/python"
NO_NETWORK = {
    "WANDB_MODE": "offline",
    "WANDB_ERROR_REPORTING": "false",
    "WANDB_X_DISABLE_STATS": "true",
    "WANDB_X_DISABLE_META": "true",
    "WANDB_CONSOLE": "off",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
}
READ_EVENTS = """
import json, sys
from tensorboard.backend.event_processing.event_multiplexer import EventMultiplexer
runs = EventMultiplexer().AddRunsFromDirectory(sys.argv[1]).Reload()
print(json.dumps({run: {tag: [[one.wall_time, one.step, one.value] for one in runs.Scalars(run, tag)]
                        for tag in tags["scalars"]} for run, tags in runs.Runs().items()}))
"""


@pytest.fixture
def python(fw):
    needs(PYTHON.exists(), "W&B, MLflow and TensorBoard")
    fw.env.update(NO_NETWORK, PYTHONPATH=str(ROOT / "python"), PATH=str(BUILD))
    fw.env.update(MLFLOW_TRACKING_URI=(fw.folder / "mlruns").as_uri(), MLFLOW_ALLOW_FILE_STORE="true")

    def run(*words):
        process = fw.spawn([PYTHON, "-B", *words], stdout=subprocess.PIPE)
        output, run.errors = process.communicate(timeout=300)
        assert process.returncode == 0, run.errors
        return json.loads(output.splitlines()[-1])

    return run


def test_wandb_and_mlflow_get_the_verdict_phases_and_figures(fw, python):
    told = python(shutil.copy(Path(__file__).with_name("tracked_training.py"), fw.folder))
    report, phases = told["report"], told["report"]["code"]["phases"]
    assert told["sent"] and {"step", "train_loss", "cpu_usage"} <= set(told["columns"])
    for entries in (told["wandb"], told["mlflow"]):
        assert entries["flopwatch/verdict/headline"] == report["verdict"]["headline"]
        assert entries["flopwatch/verdict/cause"] == "data_loading"
        assert entries["flopwatch/verdict/site"].endswith(" in __getitem__")
        assert all(entries[f"flopwatch/phases/{phase}"] == share for phase, share in phases.items())
        assert entries["flopwatch/training/loss"] == 2.5
        assert entries["flopwatch/training/step_seconds"] == report["training"]["step_seconds"]
        assert "flopwatch/training/mfu" not in entries
        assert [key for key in entries if "/totals/" in key] == ["flopwatch/totals/cpu_seconds"]
    assert told["wandb_step"] == 0
    assert "flopwatch/verdict/site" not in told["mlflow_later"]
    assert not told["without_a_run"] and "no W&B or MLflow run is active" in python.errors
    assert not told["sent_to_a_deleted_run"] and "not sent to MLflow" in python.errors
    assert "not sent to W&B" not in python.errors


def test_tensorboard_reads_every_sample_at_its_step(fw, python):
    log = write_metrics_log(
        fw.folder / "gpu.csv", [[{"power.draw": 100 + i}, {"power.draw": 0.5}] for i in range(4)]
    )
    fw(
        "export",
        log,
        write_steps(fw, {10: 5, 20: 9, 30: 12}),
        "--format",
        "tensorboard",
        "--file",
        "runs/rising",
    )
    rows = list(csv.DictReader(fw("export", log, "steps.jsonl", "--wide").stdout.splitlines()))
    steps = write_steps(fw, {10: 5, 20: 9, 30: 1})
    assert (
        "count the samples"
        in fw("export", log, steps, "--format", "tensorboard", "--file", "runs/restarted").stderr
    )

    runs = python("-c", READ_EVENTS, "runs")
    assert runs["rising"]["gpu_power/gpu=0"] == [
        [START + 10 * i, step, 100 + i] for i, step in enumerate((0, 5, 9, 12))
    ]
    assert {tag: len(points) for tag, points in runs["rising"].items()} == {
        name: sum(bool(row[name]) for row in rows) for name in list(rows[0])[2:]
    }
    assert [step for _, step, _ in runs["restarted"]["gpu_power/gpu=1"]] == [0, 1, 2, 3]
