"""Installs a wheel as its user does: outside the checkout, without root, and with no compiler in reach."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

NOBODY = 65534
SLOW_LOADER = """
import time

class Images:
    def __getitem__(self, index):
        time.sleep(0.1)
        return index

def batches():
    for index in range(30):
        yield Images()[index]

for step, batch in enumerate(batches()):
    print(f"step {step} loss 1.5", flush=True)
"""
BLOCK = """
import flopwatch
with flopwatch.watch("block") as run:
    flopwatch.step(7)
print(run.report()["training"]["last_step"])
"""


class Researcher:
    def __init__(self, home):
        self.home = home
        self.venv = home / "venv"
        self.options = {
            "cwd": home,
            "text": True,
            "env": {"HOME": str(home), "PATH": str(home / ".local/bin")},
        }
        self.options["env"].update(PIP_NO_INDEX="1", UV_OFFLINE="1")
        if os.geteuid() == 0:
            os.chown(home, NOBODY, NOBODY)
            self.options.update(user=NOBODY, group=NOBODY, extra_groups=[])

    def __call__(self, *command, status=0):
        result = subprocess.run(command, capture_output=True, timeout=300, **self.options)
        assert result.returncode == status, result.stderr
        return result

    def install_with_pip(self, *words):
        """With the system's pip, since a new one takes seconds to put in."""
        self(sys.executable, "-m", "venv", "--without-pip", self.venv)
        self(
            sys.executable, "-m", "pip", "--python", self.venv / "bin/python", "install", "--no-index", *words
        )

    def check_nothing_stands_between(self, program):
        assert program.read_bytes().startswith(b"\x7fELF")
        self(program, "run", "--", "/bin/sh", "-c", "exit 4", status=4)
        script = "trap 'exit 9' USR1; echo ready; while :; do /bin/sleep 0.05; done"
        for sent, status in ((signal.SIGUSR1, 9), (signal.SIGTERM, -signal.SIGTERM)):
            with subprocess.Popen(
                [program, "run", "-q", "--", "/bin/sh", "-c", script], stdout=subprocess.PIPE, **self.options
            ) as job:
                assert job.stdout.readline() == "ready\n"
                job.send_signal(sent)
                assert job.wait(60) == status


@pytest.fixture
def researcher():
    # Only their owner can enter pytest's own folders.
    with tempfile.TemporaryDirectory() as home:
        yield Researcher(Path(home))
