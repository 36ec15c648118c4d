"""Reads a simulated training log of 1 GB, beside awk summing a column. Fails if a target is missed."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIZE = 1_000_000_000
LEAST_RATE, MOST_MEMORY = 100e6, 100 << 20


def megatron(step: int, clock: str) -> str:
    return (
        f" [{clock}] iteration {step:8}/90000000 | consumed samples: {step * 256:12} | "
        f"elapsed time per iteration (ms): "
        f"{1000 + step % 7}.3 | throughput per GPU (TFLOP/s/GPU): 412.{step % 10} | "
        f"learning rate: 3.000000E-04 | "
        f"global batch size:   256 | lm loss: 2.{step % 1000:06}E+00 | loss scale: 1.0 | grad norm: 0.412 | "
        "number of skipped iterations:   0 | number of nan iterations:   0 |\n"
    )


def torchtitan(step: int, clock: str) -> str:
    """Every rank prints each step, in colour, and a library chatters in between."""
    line = (
        f"[titan] {clock},441 - root - INFO - \x1b[31mstep: {step}  \x1b[32mloss:  3.{step % 1000:04}  "
        f"\x1b[33mmemory: "
        f"68.57GiB(86.69%)  \x1b[34mtps: 6,78{step % 10}  "
        "\x1b[36mtflops: 392.91  \x1b[35mmfu: 39.73%\x1b[39m\n"
    )
    chatter = f"[rank0]:{clock} - data - INFO - opened shard {step} of the corpus to prefetch it\n"
    return "".join(f"[rank{rank}]:{line}" for rank in range(4)) + chatter * 4


def measure(command: list[str]) -> tuple[float, int, bytes]:
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        used = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - started, used.ru_maxrss * 1024, output


def main(build: str) -> int:
    missed = False
    for write in (megatron, torchtitan):
        with tempfile.NamedTemporaryFile("w", dir=build, suffix=".log") as log:
            steps = size = 0
            while size < SIZE:
                steps += 1
                size += log.write(write(steps, time.strftime("%F %T", time.gmtime(1_770_000_000 + steps))))
            log.flush()
            peer = measure(["awk", "{ sum += $9 } END { print sum }", log.name])[0]
            seconds, memory, output = measure(
                [str(Path(build, "flopwatch")), "report", log.name, "-o", "json"]
            )
        assert json.loads(output)["training"]["steps"] == steps
        print(
            f"{write.__name__}: {size / seconds / 1e6:.0f} MB/s in {memory / (1 << 20):.0f} MiB, "
            f"{seconds / peer:.1f} times awk's time"
        )
        missed |= size / seconds < LEAST_RATE or memory > MOST_MEMORY
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
