"""What the benchmarks share."""

from __future__ import annotations

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent


class Cost(NamedTuple):
    seconds: float
    mebibytes: float
    cpu_seconds: float


class Programs(NamedTuple):
    ours: str
    earlier: str | None


@contextlib.contextmanager
def programs_and_folder() -> Iterator[tuple[Programs, Path]]:
    """From the command line."""
    parser = argparse.ArgumentParser()
    parser.add_argument("build")
    parser.add_argument("--earlier", metavar="PROGRAM", help="measure this flopwatch too")
    parser.add_argument("--keep", metavar="FOLDER", help="keep the simulated data here, for the next run")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(given.keep or scratch).resolve()
        folder.mkdir(exist_ok=True)
        yield Programs(f"{given.build}/flopwatch", given.earlier), folder


def cost_of(command: list[str], tries: int = 1) -> Cost:
    """Of its quickest try. GNU time stands between, since a child's peak memory starts at its parent's."""
    costs = []
    for _ in range(tries):
        started = time.monotonic()
        process = subprocess.Popen(
            ["/usr/bin/time", "-f", "%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        said = process.stderr.read() if process.stderr else b""
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, said
        costs.append(
            Cost(time.monotonic() - started, int(said.split()[-1]) / 1024, usage.ru_utime + usage.ru_stime)
        )
    return min(costs)


def cpu_seconds(pids: list[int]) -> float:
    """From each process's CPU clock, which counts the threads that have ended too."""
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in pids)


def version(*command: str) -> str:
    said = subprocess.run(command, capture_output=True, text=True, check=False)
    return (said.stdout + said.stderr).strip().partition("\n")[0][:60]


def judged(met: bool, text: str) -> bool:
    print(f"{'met ' if met else 'MISS'}  {text}", flush=True)
    return met


def from_tests(module: str) -> Any:
    """The tests know how to start the real servers."""
    sys.path.append(str(ROOT / "tests/e2e"))
    return import_module(module)
