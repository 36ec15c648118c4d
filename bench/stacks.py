"""What reading Python stacks costs: the recorder, the job, and the same samples from py-spy."""

from __future__ import annotations

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from measure import cost_of, cpu_seconds, judged, version
from overhead import MIB, children, memory

SECONDS = 60
PAIRS = 9
BUSY = """
import time
def fibonacci(n): return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)
end, rounds = time.monotonic() + 3, 0
while time.monotonic() < end:
    fibonacci(15)
    rounds += 1
print(rounds)
"""


class Recorder(NamedTuple):
    cpu_seconds: float
    seconds: float
    mebibytes: float
    samples: int


def job(ranks: int, workers: int, seconds: int) -> list[str]:
    return [
        sys.executable,
        str(Path(__file__).with_name("ranks_job.py")),
        *map(str, (ranks, workers, seconds)),
    ]


def record(flopwatch: list[str], options: list[str], command: list[str], seconds: int) -> Recorder:
    """Both of our processes, from the first moment until just before the job ends."""
    began = time.monotonic()
    run = subprocess.Popen([*flopwatch, "run", "-q", *options, "--", *command])
    # A neighbour in the cgroup forces the costlier way of measuring: process by process.
    neighbour = subprocess.Popen(["sleep", str(seconds)])
    time.sleep(seconds - 0.2)
    ours = [run.pid, children(run.pid)[1]]
    used, length, resident = cpu_seconds(ours), time.monotonic() - began, memory(ours, "Rss")
    run.wait()
    neighbour.wait()
    return Recorder(used, length, resident / MIB, 0 if "--no-stacks" in options else samples_in(flopwatch))


def samples_in(flopwatch: list[str]) -> int:
    report = subprocess.run([*flopwatch, "report", "-o", "json"], capture_output=True, check=True)
    return int(json.loads(report.stdout)["code"]["samples"])


def py_spy_seconds(py_spy: Path, command: list[str], samples: int, seconds: int, folder: Path) -> float:
    """Its CPU time for about so many samples of the job's 29 processes, in its cheapest mode."""
    rate = max(1, round(samples / seconds / 29))
    with subprocess.Popen(command) as running:
        time.sleep(3)
        options = f"--nonblocking --subprocesses --idle --format raw --rate {rate} --duration {seconds - 5}"
        output = folder / "py-spy.txt"
        cost = cost_of(
            [str(py_spy), "record", *options.split(), "--pid", str(running.pid), "-o", str(output)]
        )
    taken = sum(map(int, re.findall(r" (\d+)$", output.read_text(), re.MULTILINE)))
    return cost.cpu_seconds * samples / taken


def measure_throughput(flopwatch: list[str]) -> bool:
    def rounds(*prefix: str) -> int:
        return int(
            subprocess.run([*prefix, sys.executable, "-c", BUSY], capture_output=True, check=True).stdout
        )

    bare, wrapped = zip(*[(rounds(), rounds(*flopwatch, "run", "-q", "--")) for _ in range(PAIRS)])
    ratio, noise = (
        statistics.median(wrapped) / statistics.median(bare),
        statistics.stdev(bare) / statistics.mean(bare),
    )
    return judged(
        ratio > 1 - 2 * noise,
        f"A busy job does {ratio:.3f} times the bare one's work, which itself varies by {noise:.1%}",
    )


def main(build: Path, seconds: int) -> int:
    py_spy = build / "deps/py-spy/bin/py-spy"
    with tempfile.TemporaryDirectory() as store:
        flopwatch = [str(build / "flopwatch"), "--store", store]
        short = record(flopwatch, [], job(1, 2, 10), 10)
        large = job(8, 8, seconds)
        ours = record(flopwatch, [], large, seconds)
        without = record(flopwatch, ["--no-stacks"], large, seconds)
        share = ours.cpu_seconds / ours.seconds
        # In a larger job the other readings make room for the stacks, which would flatter the difference.
        half = seconds // 2
        medium = job(4, 6, half)
        sampled = record(flopwatch, [], medium, half)
        of_stacks = sampled.cpu_seconds - record(flopwatch, ["--no-stacks"], medium, half).cpu_seconds
        theirs = py_spy_seconds(py_spy, medium, sampled.samples, half, Path(store))
        results = [
            judged(
                short.cpu_seconds / short.seconds < 0.01,
                f"One rank of 2 workers, 10 s: {short.samples} samples, "
                f"{short.cpu_seconds / short.seconds:.2%} of a core (target: under 1%)",
            ),
            judged(
                share < 0.005,
                f"8 ranks of 8 workers, {seconds} s: {share:.2%} of a core (target: under 0.5%); "
                f"{without.cpu_seconds / without.seconds:.2%} without stacks",
            ),
            judged(
                ours.mebibytes < 16,
                f"{ours.mebibytes:.1f} MiB in all (target: under 16); {without.mebibytes:.1f} without",
            ),
            judged(
                of_stacks < theirs / 10,
                f"{sampled.samples} samples take {of_stacks * 1e3:.0f} ms, {of_stacks / theirs:.3f} of "
                f"the {theirs * 1e3:.0f} ms of {version(str(py_spy), '--version')} (target: a tenth)",
            ),
            measure_throughput(flopwatch),
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else SECONDS))
