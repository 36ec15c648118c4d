"""Reports on a simulated 1 GB log of nvidia-smi, beside awk summing one of its columns."""

from __future__ import annotations

import os
import random
import sys
import tempfile
import time
from pathlib import Path

from measure import cost_of, judged, version

SIZE, GPUS, MOST_MIB, TRIES = 10**9, 8, 200, 7
HEADER = "timestamp, index, name, utilization.gpu [%], utilization.memory [%], memory.used [MiB], "
HEADER += "memory.total [MiB], power.draw [W], temperature.gpu, clocks.current.sm [MHz]\n"


def write_log(path: Path, size: int, gpus: int = GPUS, step: int = 1) -> None:
    chance = random.Random(1)
    tails = [
        f"Simulated H100 80GB HBM3, {chance.randint(80, 100)} %, {chance.randint(30, 50)} %, "
        f"{chance.randint(60000, 61000)} MiB, "
        f"81559 MiB, {chance.uniform(550, 690):.2f} W, {chance.randint(60, 70)}, 1980 MHz\n"
        for _ in range(9973)
    ]
    with path.open("w") as log:
        written, second = log.write(HEADER), 1_770_000_000
        while written < size:
            stamp = time.strftime("%Y/%m/%d %H:%M:%S", time.gmtime(second))
            written += log.write(
                "".join(f"{stamp}.{gpu % 8 * 3:03}, {gpu}, {chance.choice(tails)}" for gpu in range(gpus))
            )
            second += step


def main(build: str) -> int:
    with tempfile.TemporaryDirectory(dir=build) as folder:
        log = Path(folder, "gpus.csv")
        write_log(log, SIZE)
        os.sync()  # Writing it back would take a core.
        commands = [
            [f"{build}/flopwatch", "report", str(log)],
            ["awk", "-F,", "{ sum += $4 } END { print sum }", str(log)],
        ]
        # In turns, so that a slow spell of the machine falls on both.
        turns = [[cost_of(command) for command in commands] for _ in range(TRIES)]
        ours, awk = min(turn[0] for turn in turns), min(turn[1] for turn in turns)
    text = f"A 1 GB log: {ours.seconds:.2f} s, {ours.seconds / awk.seconds:.2f} of "
    text += f"{version('awk', '-W', 'version')}'s; "
    text += f"{ours.cpu_seconds / awk.cpu_seconds:.2f} of its CPU time; {ours.mebibytes:.0f} MiB"
    return int(not judged(ours.seconds < awk.seconds and ours.mebibytes < MOST_MIB, text))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
