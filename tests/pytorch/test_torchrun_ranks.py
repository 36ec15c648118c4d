"""Slow and hung ranks under the real torchrun, with gloo."""

import os
import signal
from pathlib import Path

import pytest
from harness import BINARY, BUILD, finding_ids, needs
from servers import free_port

PYTHON = BUILD / "deps/pytorch/bin/python"
SCRIPT = Path(__file__).with_name("ranks.py")
TORCHRUN = [PYTHON, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--master-addr", "127.0.0.1"]


def place_of(mark):
    lines = SCRIPT.read_text().splitlines()
    return f"ranks.py:{next(n for n, line in enumerate(lines, 1) if line.endswith(f'# {mark}'))} in main"


def message_of(report, finding):
    (message,) = [one["message"] for one in report["findings"] if one["id"] == finding]
    return message


@pytest.fixture
def launch(fw):
    needs(PYTHON.exists(), "PyTorch")
    fw.env.update(OMP_NUM_THREADS="1", GLOO_SOCKET_IFNAME="lo", PYTHONDONTWRITEBYTECODE="1")
    (fw.folder / "site-config.toml").write_text("thresholds.stall_seconds = 3\n")
    return lambda fault: fw.spawn(
        [
            BINARY,
            "run",
            "--interval",
            "250ms",
            "--",
            *TORCHRUN,
            "--master-port",
            str(free_port()),
            SCRIPT,
            fault,
        ]
    )


def test_a_slow_rank_is_named_with_its_line(fw, launch):
    assert "] hang in" not in fw.finish(launch("slow"))
    message = message_of(fw.json("report"), "straggler")
    assert message.startswith("Rank 1 spent")
    assert message.index(place_of("slow")) < message.index(place_of("waits"))


def test_a_hang_is_told_at_once_and_outlasts_ctrl_c(fw, launch):
    (fw.folder / "site-config.toml").write_text("thresholds.stall_seconds = 3\n")
    job = launch("hung")
    told = next(line for line in job.stderr if "] hang in" in line)
    os.killpg(job.pid, signal.SIGINT)
    assert "Progress resumed" not in job.stderr.read()
    job.wait(60)
    report = fw.json("report")
    for text in (told, message_of(report, "hung_ranks")):
        waiting, elsewhere = text.split("Rank 1 is blocked")
        assert "Rank 0 waits" in waiting and place_of("waits") in waiting and place_of("hung") in elsewhere
    assert "straggler" not in finding_ids(report)


def test_a_long_checkpoint_on_one_rank_of_a_sound_job_is_neither(fw, launch):
    assert "] hang in" not in fw.finish(launch("checkpoint"))
    report = fw.json("report")
    assert report["code"]["phases"]["checkpoint"] > 0
    assert not {"straggler", "hung_ranks"} & set(finding_ids(report))
