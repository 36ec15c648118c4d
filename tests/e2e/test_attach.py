import os
import signal
import subprocess
import sys

import pytest
from harness import BINARY, MIB, WORKLOAD, children, process_state, recorder_of, wait_for

LISTENER = """
import signal, sys
for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
    signal.signal(number, lambda number, frame: print(number, flush=True))
data = b"x" * (100 << 20)
print("ready", flush=True)
sys.stdin.read()
"""


def attach(fw, target, *words):
    watcher = fw.spawn([BINARY, "attach", str(target.pid), "--interval", "50ms", *words])
    assert "Ctrl-C detaches" in watcher.stderr.readline()
    return watcher


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_detaching_never_signals_the_job(fw, stop):
    target = fw.spawn(
        [sys.executable, "-c", LISTENER, "--token=abc"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    target.stdout.readline()
    watcher = attach(fw, target)
    fw.wait_for_samples("memory_usage", 3)
    assert fw.jobs()[0]["state"] == "running"
    os.killpg(watcher.pid, stop)
    assert "watched for" in fw.finish(watcher)
    assert process_state(target.pid) == "S" and target.communicate()[0] == ""
    report = fw.json("report")
    assert (report["job"]["state"], report["job"]["exit_code"]) == ("detached", None)
    assert report["job"]["command"].endswith("--token=***")
    assert report["workers"][0]["metrics"]["memory_usage"]["max"] == pytest.approx(104 * MIB, rel=0.1)


def test_it_counts_children_and_orphans_from_the_moment_of_attaching(fw):
    orphan = f"sh -c '({WORKLOAD} burn 0.4; sleep 0.3; touch done) & sleep 0.3'"
    script = f"{WORKLOAD} burn 0.5; echo; read a; {WORKLOAD} burn 0.3; {orphan}; read a"
    target = fw.spawn(["sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    target.stdout.readline()
    watcher = attach(fw, target)
    fw.wait_for_samples("cpu_time", 2)
    print(file=target.stdin, flush=True)
    wait_for((fw.folder / "done").exists)
    fw.wait_for_samples("cpu_time", len(fw.series("cpu_time")[0]["points"]) + 3)
    target.communicate()
    fw.finish(watcher)
    report = fw.json("report")
    assert (report["job"]["state"], report["job"]["exit_code"]) == ("ended", None)
    assert report["workers"][0]["cpu_seconds"] == pytest.approx(0.7, abs=0.08)


def test_the_jobs_own_environment_gives_its_gpus_and_reservation(fw, driver):
    driver.set("gpus=2")
    variables = {
        "CUDA_VISIBLE_DEVICES": "1",
        "SLURM_JOB_ID": "77",
        "SLURM_CPUS_ON_NODE": "6",
        "SLURM_PROCID": "3",
    }
    target = fw.spawn(["sleep", "60"], env=variables)
    assert "watched for" in fw("attach", target.pid, "--duration", "500ms", "--interval", "50ms").stderr
    report = fw.json("report", "77")
    assert [gpu["gpu"] for gpu in report["gpus"]] == ["1"]
    assert report["workers"][0]["metrics"]["cpu_request"]["max"] == 6


def test_what_cannot_be_attached_to(fw):
    assert "not a process id" in fw("attach", "train.py", status=2).stderr
    assert "no process has the id" in fw("attach", 2**22 + 1, status=1).stderr
    assert not fw.store.exists()


def test_attaching_to_a_wrapped_job_leaves_its_success(fw):
    job = fw.start("--id", "both")
    fw.wait_for_samples("cpu_time", 2)
    (command,) = set(children(job.pid)) - {recorder_of(job.pid)}
    fw("attach", command, "--id", "both", "--duration", "200ms")
    fw.finish(job)
    report = fw.json("report")
    assert (report["job"]["state"], report["notes"]) == ("succeeded", [])
