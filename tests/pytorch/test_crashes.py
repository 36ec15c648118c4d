"""Real crashes of PyTorch. Each is judged twice: watched through a pipe, and from the output alone."""

import socket
from pathlib import Path

import pytest
from harness import BUILD, can_unshare, needs

PYTHON = BUILD / "deps/pytorch/bin/python"
CRASHES = Path(__file__).with_name("crashes.py")


def line_of(case):
    lines = CRASHES.read_text().splitlines()
    (number,) = [i + 1 for i, line in enumerate(lines) if case in line.partition("  # ")[2].split()]
    return number


def torchrun():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address = ["--master-addr", "127.0.0.1", "--master-port", port]
    return [PYTHON, "-m", "torch.distributed.run", "--nproc-per-node", 2, *address]


def judged(fw, *command):
    needs(PYTHON.exists(), "PyTorch")
    env = {"OMP_NUM_THREADS": "1", "PYTHONFAULTHANDLER": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    result = fw("run", "--", *command, status=None, env=env)
    (fw.folder / "job.out").write_text(result.stdout + result.stderr.rpartition("\nflopwatch ")[0])
    failures = fw.json("report")["failure"], fw.json("report", "job.out")["failure"]
    return [(each["kind"], each["rank"], each["site"] and each["site"]["line"]) for each in failures]


def test_one_rank_raises_under_torchrun(fw):
    assert judged(fw, *torchrun(), CRASHES, "raise") == [("exception", 1, line_of("raise"))] * 2


def test_one_rank_segfaults_under_torchrun(fw):
    watched, saved = judged(fw, *torchrun(), CRASHES, "segfault")
    assert (watched[:2], saved) == (("signal", 1), ("signal", 1, line_of("segfault")))


def test_a_time_out_names_the_rank_that_never_came(fw):
    watched, saved = judged(fw, *torchrun(), CRASHES, "hang")
    assert (watched, saved[:2]) == (("collective_timeout", 1, line_of("hang")), ("collective_timeout", 0))


@pytest.mark.parametrize(("case", "rank"), [("spawn", 1), ("worker", None), ("lightning", None)])
def test_an_error_that_is_raised_again_keeps_its_line(fw, case, rank):
    assert judged(fw, PYTHON, CRASHES, case) == [("exception", rank, line_of(case))] * 2


def test_a_killed_loader_worker_blames_no_line_of_its_parent(fw):
    assert judged(fw, PYTHON, CRASHES, "killed-worker") == [("signal", None, None)] * 2


def test_a_full_dev_shm(fw):
    needs(can_unshare("-rm"), "a mount namespace")
    small = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=1m none /dev/shm && exec "$@"', "sh"]
    assert [each[0] for each in judged(fw, *small, PYTHON, CRASHES, "shm")] == ["shared_memory"] * 2
