"""What the Python helper gives back."""

import json
import sys

import pytest
from harness import BUILD, ROOT, finding_ids

TRAIN = """
import flopwatch, json, time
def batches(count):
    for _ in range(count):
        time.sleep(0.05)
        yield b"x"
def train(loader):
    for _ in loader:
        flopwatch.step(loss=2)
"""


@pytest.fixture
def python(fw):
    """Runs a script, and gives the JSON of its last line."""
    fw.env.update(PYTHONPATH=str(ROOT / "python"), PYTHONDONTWRITEBYTECODE="1", PATH=str(BUILD))

    def run(script, *before):
        process = fw.spawn([*before, sys.executable, "-Werror", "-c", TRAIN + script], stdout=-1)
        output, run.errors = process.communicate(timeout=120)
        assert process.returncode == 0, run.errors
        return json.loads(output.splitlines()[-1])

    return run


def test_a_block_gives_its_report_and_series_from_any_store(fw, python):
    report, rows, narrow = python("""
loader = flopwatch.timed(flopwatch.timed(batches(14)))
next(loader), next(loader)
with flopwatch.watch("cell", "--interval", "100ms", "--store", "elsewhere") as run:
    train(loader)
import os; os.chdir("/")
print(json.dumps([run.report(), run.series(), run.series("train_loss")]))
""")
    assert report == fw.json("report", "--store", "elsewhere")
    assert report["training"]["steps"] == 12 and "data_wait" in finding_ids(report)
    assert 0.5 < report["training"]["data_wait"] <= 1
    assert (rows[0]["step"], rows[-1]["step"]) == (None, 12) and any(row["memory_usage"] for row in rows)
    assert {(*row, row["train_loss"]) for row in narrow} == {("time", "step", "train_loss", 2)}
    assert list(fw.folder.glob("flopwatch-*")) == []


def test_blocks_of_one_slurm_job_each_have_their_own(fw, python):
    fw.env["SLURM_JOB_ID"] = "5"
    assert python("""
runs = []
for loss in (3, 1):
    with flopwatch.watch("cell", "--interval", "50ms") as run:
        for _ in batches(4):
            flopwatch.step(loss=loss)
    runs.append(run)
for_each = [{row["train_loss"] for row in run.series("train_loss")} for run in runs]
print(json.dumps([[run.report()["training"]["loss"], *seen] for run, seen in zip(runs, for_each)]))
""") == [[3, 3], [1, 1]]


def test_under_run_a_block_is_a_part_of_that_job(fw, python):
    script = """
train(batches(6))
began = time.time()
with flopwatch.watch() as run:
    train(batches(1))
    while not run.series("cpu_time"):
        time.sleep(0.05)
print(json.dumps([began, run.report()]))
"""
    began, report = python(script, "flopwatch", "--store", "other", "run", "--interval", "50ms", "--")
    assert [job["id"] for job in fw.jobs("--store", "other")] == [report["job"]["id"]]
    assert report["job"]["start"] < began - 0.3 and report["start"] >= began - 0.001
    assert list(fw.folder.glob("flopwatch-*")) == []


@pytest.mark.parametrize(
    ("path", "option", "reason"),
    [("/nowhere", "-q", "not on the PATH"), (BUILD, "--intervall", "--intervall")],
)
def test_a_block_that_cannot_be_recorded_still_runs(fw, python, path, option, reason):
    fw.env["PATH"] = str(path)
    assert python(f"""
with flopwatch.watch("cell", "{option}") as run:
    train(batches(1))
try:
    run.report()
except flopwatch.Error:
    print(json.dumps([run.send_report(), flopwatch.is_watched()]))
""") == [False, False]
    assert reason in python.errors


def test_a_timed_loader_has_just_what_the_loader_has(python):
    assert python("""
from collections.abc import Hashable, Iterator, Sized
def traits(loader):
    return [callable(loader), *(isinstance(loader, kind) for kind in (Hashable, Iterator, Sized))]
for loader in ([1], range(2), batches(1)):
    assert traits(flopwatch.timed(loader)) == traits(loader)
numbers = flopwatch.timed(range(3))
anew = type(numbers)(2)
assert numbers == range(3) and type(anew) is type(numbers)
print(json.dumps([repr(numbers), list(reversed(numbers)), list(anew)]))
""") == ["range(0, 3)", [2, 1, 0], [0, 1]]
