"""A job in the shape of a training: ranks that each take items from forked workers, under 30 frames.

usage: ranks_job.py RANKS WORKERS SECONDS
"""

from __future__ import annotations

import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Callable

DEPTH = 30
# Each frame has its own function, as in a framework.
LAYERS = "".join(f"def layer{i}(work): layer{i + 1}(work)\n" for i in range(DEPTH))
LAYERS += f"def layer{DEPTH}(work): work()\n"
layers: dict[str, Callable[[Callable[[], object]], None]] = {}
exec(compile(LAYERS, "layers.py", "exec"), layers)


def repeat(work: Callable[[], object], until: float) -> None:
    while time.monotonic() < until:
        layers["layer0"](work)


# They mostly sleep, so that 72 of them leave a small machine's cores to the monitor.
def load() -> None:
    sum(range(20_000))
    time.sleep(0.2)


def step() -> None:
    sum(range(20_000))
    time.sleep(0.05)


def main(ranks: int, workers: int, seconds: int) -> None:
    until = time.monotonic() + seconds
    if "RANK" not in os.environ:
        command = [sys.executable, *sys.argv]
        for rank in [subprocess.Popen(command, env={**os.environ, "RANK": str(i)}) for i in range(ranks)]:
            rank.wait()
        return
    for _ in range(workers):
        multiprocessing.get_context("fork").Process(target=repeat, args=(load, until)).start()
    repeat(step, until)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
