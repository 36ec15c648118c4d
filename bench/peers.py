"""`flopwatch run` at its steady interval, beside W&B, psrecord and prmon on the same job."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from measure import cpu_seconds, judged

MOST_CPU = 0.002
# Seconds into the job. Our steady interval starts at two minutes.
OUR_MARKS, THEIR_MARKS = (1, 125, 425), (8, 68)
WANDB = """import subprocess, sys, time
began = time.monotonic()
import wandb
run = wandb.init(mode="offline", settings=wandb.Settings(x_stats_sampling_interval=10, silent=True))
print(f"      W&B starts in {time.monotonic() - began:.2f} s", file=sys.stderr)
subprocess.run(sys.argv[1:])
run.finish()"""


def own_processes(pid: int) -> list[int]:
    """All but the job."""
    try:
        if Path(f"/proc/{pid}/comm").read_text() == "workload\n":
            return []
        below = [
            int(word)
            for task in Path(f"/proc/{pid}/task").iterdir()
            for word in (task / "children").read_text().split()
        ]
    except OSError:
        return []
    return [pid, *(one for child in below for one in own_processes(child))]


def watch(command: list[str], folder: str, marks: tuple[int, ...]) -> tuple[list[float], float]:
    """Its share of a core from each mark to the next, and its MiB at the last."""
    env = {**os.environ, "HOME": folder, "WANDB_ERROR_REPORTING": "false"}
    with subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.DEVNULL) as monitor:
        time.sleep(marks[0])
        pids, shares = own_processes(monitor.pid), []
        for start, end in pairwise(marks):
            before = cpu_seconds(pids)
            time.sleep(end - start)
            shares.append((cpu_seconds(pids) - before) / (end - start))
        if monitor.poll() is not None:
            sys.exit(f"{command[0]} ended before its job")
        pages = sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in pids)
        return shares, pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def main(build: Path) -> int:
    our_job, job = (
        [f"{build}/bench/workload", "job", "8", "1024", str(marks[-1] + 2)]
        for marks in (OUR_MARKS, THEIR_MARKS)
    )
    peers = build / "deps/peers/bin"
    with tempfile.TemporaryDirectory() as folder:
        (early, share), memory = watch([f"{build}/flopwatch", "run", "-q", "--", *our_job], folder, OUR_MARKS)
        print(f"      flopwatch, every second for its first two minutes: {early:.3%} of a core")
        met = judged(share < MOST_CPU, f"flopwatch, then every 10 s: {share:.3%} of a core, {memory:.1f} MiB")
        commands = {
            "wandb": [f"{peers}/python", "-c", WANDB, *job],
            "psrecord": [
                f"{peers}/psrecord",
                "--include-children",
                "--interval=10",
                "--log=log",
                "exec " + " ".join(job),
            ],
            "prmon": [f"{peers}/prmon", "--interval=10", "--", *job],
        }
        for name, command in commands.items():
            if not Path(command[0]).exists():
                print(f"      {name}: skipped, since it is not installed")
                continue
            packages = [*peers.parent.glob(f"conda-meta/{name}-*"), *peers.parent.glob(f"lib/*/*/{name}-*")]
            [theirs], their_memory = watch(command, folder, THEIR_MARKS)
            print(
                f"      {packages[0].stem}: {theirs:.3%} of a core, {their_memory:.0f} MiB; "
                f"we take {share / theirs:.2f} and {memory / their_memory:.2f} of those"
            )
    return int(not met)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
