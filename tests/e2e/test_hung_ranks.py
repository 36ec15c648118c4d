"""Hangs that are told while the job runs. The ranks are plain Python, and their collective reads a pipe."""

import os
import subprocess
import threading

import pytest
from fake_node import SCOPE, Node
from harness import BINARY, finding_ids, wait_for, write_tree

RANK = """import functools, os, time, types
rank = int(os.environ["RANK"])
pipe = os.open("pipe", os.O_RDWR)
comm = types.SimpleNamespace(barrier=functools.partial(os.read, pipe, 1))
if rank == 1:
    while not os.path.exists("go"): time.sleep(0.05)
    os.write(pipe, b"xx")
else:
    comm.barrier()
while not os.path.exists("stop"):
    time.sleep(0.02)
"""
WAITING = "Ranks 0 and 2 wait in a collective at"
LAUNCH = "for rank in 0 1 2; do RANK=$rank WORLD_SIZE=3 python3 rank.py & done; wait"


class Lines(list):
    """What some processes have printed so far."""

    def follow(self, stream):
        threading.Thread(target=lambda: [self.append(line) for line in iter(stream.readline, "")]).start()

    def holding(self, text):
        return [line for line in self if text in line]


@pytest.fixture
def lines(fw):
    (fw.folder / "rank.py").write_text(RANK)
    (fw.folder / "site-config.toml").write_text("thresholds.stall_seconds = 2\nalerts.step = '2s'\n")
    os.mkfifo(fw.folder / "pipe")
    return Lines()


def expect_hang_then_recovery(fw, lines, jobs):
    (told,) = wait_for(lambda: lines.holding("[critical] hang"))
    assert WAITING in told and "rank.py:9" in told and "Rank 1 is blocked at" in told and "rank.py:6" in told
    wait_for(lambda: "hung_ranks" in finding_ids(fw.json("top", "last")))
    (fw.folder / "go").touch()
    wait_for(lambda: lines.holding("Progress resumed"))
    (fw.folder / "stop").touch()
    assert [job.wait(60) for job in jobs] == [0] * len(jobs)
    assert len(lines.holding("] hang in")) == 2
    assert "hung_ranks" not in finding_ids(fw.json("report"))
    (alert,) = [one for one in fw.json("alerts", "last")["alerts"] if one["rule"] == "hang"]
    assert alert["end"] and WAITING in alert["message"]


def test_run_tells_of_a_hang_once_and_of_its_end(fw, lines):
    job = fw.spawn([BINARY, "run", "--interval", "250ms", "--", "sh", "-c", LAUNCH])
    lines.follow(job.stderr)
    expect_hang_then_recovery(fw, lines, [job])


def test_one_of_many_recorders_speaks_for_all(fw, lines):
    slurm = {"SLURM_JOB_ID": "7", "SLURM_STEP_ID": "0", "SLURM_NTASKS": "3", "WORLD_SIZE": "3"}
    jobs = []
    for rank in "012":
        command = [BINARY, "run", "--interval", "250ms", "--", "python3", "rank.py"]
        jobs.append(fw.spawn(command, env={**slurm, "SLURM_PROCID": rank, "RANK": rank}))
        lines.follow(jobs[-1].stderr)
    expect_hang_then_recovery(fw, lines, jobs)


def test_a_watch_of_the_store_tells_too(fw, lines):
    job = fw.spawn([BINARY, "run", "--quiet", "--interval", "250ms", "--", "sh", "-c", LAUNCH])
    wait_for(fw.jobs)
    watch = fw.spawn([BINARY, "alerts", "--watch"], stdout=subprocess.PIPE)
    lines.follow(watch.stdout)
    expect_hang_then_recovery(fw, lines, [job])


def test_the_agent_tells_too(fw, lines):
    (fw.folder / "site-config.toml").write_text("thresholds.stall_seconds = 2\nagent.stacks = true\n")
    ranks = [fw.spawn(["python3", "rank.py"], env={"RANK": rank}) for rank in "012"]
    node = Node(fw)
    node.begin(7, UID=os.getuid())
    write_tree(node.root / SCOPE, {"job_7/cgroup.procs": "\n".join(str(rank.pid) for rank in ranks)})
    node.start()
    lines.follow(node.agent.stderr)
    assert WAITING in wait_for(lambda: lines.holding("[critical] hang"))[0]
    (fw.folder / "go").touch()
    wait_for(lambda: lines.holding("Progress resumed"))
