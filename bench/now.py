"""`top --cluster` over 16,384 simulated GPUs, in a folder and in VictoriaMetrics. Fails on a miss."""

from __future__ import annotations

import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cluster import GPUS_PER_NODE, NODES, get, timed

MOST_SECONDS, RUNS = 2, 5


def plant(build: Path, target: str, nodes: int) -> list[tuple[str, list[str]]]:
    command = [str(build / "bench/simulated_now"), target, str(nodes)]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return [(state, [node]) for state, node in map(str.split, printed.splitlines())]


def measure(build: Path, title: str, store: str, planted: list[tuple[str, list[str]]], nodes: int) -> bool:
    """Each run is a new process, which has nothing cached."""
    with tempfile.TemporaryDirectory() as home:
        runs = [
            timed([str(build / "flopwatch"), "top", "--cluster", "--store", store], home) for _ in range(RUNS)
        ]
    answer, seconds = runs[0][0], statistics.median(run[1] for run in runs)
    found = [(concern["state"], concern["nodes"]) for concern in answer["concerns"]]
    print(
        f"{answer['totals']['gpus']} simulated GPUs in {title}: {seconds:.2f} s "
        f"(the first run {runs[0][1]:.2f} s), {runs[0][2]:.0f} MiB. Found: {found}"
    )
    return seconds < MOST_SECONDS and found == planted and answer["totals"]["gpus"] == nodes * GPUS_PER_NODE


def main(build: Path, nodes: int) -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with tempfile.TemporaryDirectory() as folder:
        store = f"{folder}/store"
        is_met = measure(build, "a folder", store, plant(build, store, nodes), nodes)
        server = str(build / "deps/victoria-metrics/usr/bin/victoria-metrics")
        engine = subprocess.Popen(
            [server, f"-httpListenAddr={address}", f"-storageDataPath={folder}/data"],
            stderr=subprocess.DEVNULL,
        )
        try:
            time.sleep(3)
            planted = plant(build, f"http://{address}/api/v1/write", nodes)
            time.sleep(3)
            get(address, "/internal/force_flush")
            is_met &= measure(build, "VictoriaMetrics", f"prometheus+http://{address}", planted, nodes)
        finally:
            engine.kill()
            engine.wait()
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else NODES))
