"""A recording is never lost."""

import json
import os
import random
import shutil
import signal
import subprocess

import pytest
from harness import BINARY, ROOT, can_unshare, children, process_state, recorder_of, wait_for


@pytest.mark.parametrize("victim", ["group", "recorder", "supervisor"])
@pytest.mark.parametrize("seed", range(3))
def test_after_kill_9_the_job_opens_unfinished_with_all_that_was_sampled(fw, victim, seed):
    job = fw.start()
    seen = fw.wait_for_samples("cpu_time", random.Random(seed).randint(1, 12))[0]["points"]
    assert fw.jobs()[0]["state"] == "running"
    command, recorder = children(job.pid)[0], recorder_of(job.pid)
    os.kill({"group": -job.pid, "recorder": recorder, "supervisor": job.pid}[victim], signal.SIGKILL)
    wait_for(lambda: process_state(recorder) in ("gone", "Z"))

    report = fw.json("report")
    assert (report["job"]["state"], report["job"]["end"], report["job"]["exit_code"]) == (
        "unfinished",
        None,
        None,
    )
    assert report["losses"].keys() <= {"source_late"}
    assert fw.series("cpu_time")[0]["points"][: len(seen)] == seen
    assert victim == "group" or process_state(command) == "S"
    job.stdin.close()


def test_a_kill_in_the_first_moment_leaves_a_store_that_opens(fw):
    for _ in range(10):
        fw.spawn([BINARY, "run", "--", "sh", "-c", "kill -9 0"]).wait(60)
    wait_for(lambda: {job["state"] for job in fw.jobs()} == {"unfinished"})
    assert fw("list").stderr == ""


@pytest.mark.unsanitized
def test_each_tick_is_on_disk_before_the_next(fw):
    job = fw.start()
    fw.wait_for_samples("cpu_time", 3)
    recorder = recorder_of(job.pid)

    def writes():
        with open(f"/proc/{recorder}/task/{recorder}/io") as counters:
            return int(counters.read().split("syscw:")[1].split()[0])

    os.kill(recorder, signal.SIGSTOP)
    wait_for(lambda: process_state(recorder) == "T")
    ticks = len(fw.series("cpu_time")[0]["points"])
    # The header, and one write for each tick; a late source may have left a tick without this series.
    assert ticks <= writes() <= ticks + 4 + fw.json("report")["losses"].get("source_late", 0)


@pytest.mark.skipif(not can_unshare("-Urm"), reason="needs user namespaces")
@pytest.mark.parametrize(
    "options, command",
    [("ro", "true"), ("size=16k", "cat /dev/zero > store/filler; sleep 1")],
    ids=["read-only", "full"],
)
def test_a_store_that_cannot_be_written_costs_no_sample(fw, options, command):
    fw.store.mkdir()
    inside = ["unshare", "-Urm", "sh", "-c", f'mount -t tmpfs -o {options} test store && exec "$@"', "sh"]
    summary = fw(
        "run", "--interval", "20ms", "--", "sh", "-c", f"{command}; exit 5", prefix=inside, status=5
    ).stderr
    spare = fw.folder / "flopwatch-0"
    assert f"--store {spare} report" in summary
    report = fw.json("--store", spare, "report")
    assert report["job"]["exit_code"] == 5
    assert report["losses"].keys() <= {"source_late"}


def test_a_spare_store_that_others_could_have_planted_is_not_used(fw):
    fw.store.write_text("in the way")
    (fw.folder / "trap").mkdir()
    (fw.folder / f"flopwatch-{os.geteuid()}").symlink_to("trap")
    assert "not recorded" in fw("run", "--", "true").stderr
    assert not list((fw.folder / "trap").iterdir())


def test_damage_is_reported(fw):
    fw("run", "--interval", "20ms", "--", "sleep", 0.3)
    recording = next(fw.store.rglob("*.fwr"))
    data = bytearray(recording.read_bytes())
    data[len(data) // 2] ^= 1
    recording.write_bytes(data)
    os.utime(recording, (1e9, 1e9))
    assert fw.json("report")["losses"]["damaged_frame"] == 1
    assert "damaged stored frame" in fw("report").stdout


def holds(actual, expected):
    if isinstance(expected, dict):
        return all(key in actual and holds(actual[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(holds, actual, expected))
    return actual == (pytest.approx(expected, rel=1e-9) if isinstance(expected, float) else expected)


@pytest.mark.parametrize(
    "version", sorted(path.parent.name for path in (ROOT / "tests/stores").glob("*/answers.json"))
)
def test_every_released_store_opens_whole(fw, version):
    """Never edit these stores or their answers: see tests/stores/README.md."""
    shutil.copytree(ROOT / "tests/stores" / version / "store", fw.store)
    before = {path: path.read_bytes() for path in fw.store.rglob("*.fwr")}
    answers = json.loads((ROOT / "tests/stores" / version / "answers.json").read_text())
    for command, expected in answers.items():
        assert holds(fw.json(*command.split()), expected), command
    assert before == {path: path.read_bytes() for path in fw.store.rglob("*.fwr")}


@pytest.mark.unsanitized
def test_the_binary_needs_only_glibc():
    libraries = subprocess.run(["readelf", "-d", BINARY], capture_output=True, text=True, check=True).stdout
    needed = {line.split("[")[1].split(".")[0] for line in libraries.splitlines() if "NEEDED" in line}
    assert {name for name in needed if not name.startswith("ld-linux")} <= {
        "libc",
        "libm",
        "libdl",
        "libpthread",
    }
