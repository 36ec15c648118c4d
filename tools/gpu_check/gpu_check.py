"""Runs known loads on a real GPU, and holds flopwatch's readings against nvidia-smi's and its states
against the expected ones. Exit status: 0 all agree, 3 some do not, 1 the check could not run."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Reading:
    key: str
    smi_field: str
    scale: float  # From nvidia-smi's unit to ours.
    allowed_difference: float  # In nvidia-smi's unit, or
    allowed_share: float = 0  # as a share of its value, whichever is more.


READINGS = [
    Reading("gpu_utilization", "utilization.gpu", 0.01, 8),
    Reading("gpu_memory_busy", "utilization.memory", 0.01, 8),
    Reading("gpu_memory_used", "memory.used", 1 << 20, 64, 0.02),
    Reading("gpu_power", "power.draw", 1, 10, 0.1),
    Reading("gpu_power_limit", "enforced.power.limit", 1, 1),
    Reading("gpu_temperature", "temperature.gpu", 1, 3),
    Reading("gpu_sm_clock", "clocks.sm", 1e6, 30, 0.05),
]

# With profiling counters, and without.
EXPECTED_STATES = {
    "matmul": ({"compute"}, {"compute", "busy"}),
    "copy": ({"memory"}, {"memory"}),
    "tiny": ({"underfilled"}, {"busy"}),
    "starved": ({"starved"}, {"starved"}),
}


def output_of(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def build_loads(folder: Path) -> str:
    nvcc = shutil.which("nvcc") or shutil.which("nvcc", path="/usr/local/cuda/bin")
    if not nvcc:
        sys.exit("gpu-check needs nvcc and cuBLAS, from the CUDA toolkit.")
    program = str(folder / "loads")
    source = str(Path(__file__).with_name("loads.cu"))
    libraries = Path(nvcc).resolve().parent.parent / "lib64"
    output_of(
        nvcc,
        "-O2",
        "-std=c++17",
        "-arch=native",
        source,
        "-lcublas",
        f"-Xlinker=-rpath={libraries}",
        "-o",
        program,
    )
    return program


def smi_means(log: str, start: float, end: float) -> dict[str, float]:
    """Parsed here, so that the comparison does not rest on flopwatch's own reader."""
    values: dict[str, list[float]] = {}
    for line in log.split("\n")[:-1]:
        stamp, *cells = line.split(", ")
        if (
            len(cells) == len(READINGS)
            and start <= datetime.strptime(stamp, "%Y/%m/%d %H:%M:%S.%f").timestamp() <= end
        ):
            for reading, cell in zip(READINGS, cells):
                if cell[:1].isdigit():
                    values.setdefault(reading.key, []).append(float(cell))
    return {key: statistics.mean(samples) for key, samples in values.items()}


def verdict_line(agrees: bool, name: str, ours: str, theirs: str) -> bool:
    print(f"  {'ok  ' if agrees else 'FAIL'} {name:<18} {ours:>12}   {theirs}")
    return agrees


def compare_readings(metrics: dict[str, Any], theirs: dict[str, float]) -> bool:
    results = [bool(theirs) or verdict_line(False, "nvidia-smi", "", "gave no readings")]
    for reading in READINGS:
        if reading.key in theirs:
            expected = theirs[reading.key]
            ours = metrics[reading.key]["mean"] / reading.scale if reading.key in metrics else float("nan")
            agrees = abs(ours - expected) <= max(reading.allowed_difference, reading.allowed_share * expected)
            results.append(verdict_line(agrees, reading.key, f"{ours:.1f}", f"nvidia-smi {expected:.1f}"))
    return all(results)


def check_load(flopwatch: list[str], command: list[str], uuid: str, load: str, seconds: float) -> bool:
    print(load)
    query = "--query-gpu=timestamp," + ",".join(reading.smi_field for reading in READINGS)
    with tempfile.TemporaryFile("w+") as log:
        smi = subprocess.Popen(
            ["nvidia-smi", "-i", uuid, query, "--format=csv,noheader,nounits", "-lms", "250"],
            stdout=log,
            # A shell starts its background jobs with interrupts ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        try:
            environment = {**os.environ, "CUDA_VISIBLE_DEVICES": uuid}
            subprocess.run(
                [*flopwatch, "run", "-q", "--interval", "250ms", "--", *command], env=environment, check=True
            )
            ended = time.time()
        finally:
            smi.send_signal(signal.SIGINT)  # It flushes its output on an interrupt.
            smi.wait()
        start, end = ended - 0.75 * seconds, ended - 0.25 * seconds
        log.seek(0)
        theirs = smi_means(log.read(), start, end)

    whole = json.loads(output_of(*flopwatch, "report", "-o", "json"))
    steady = json.loads(
        output_of(*flopwatch, "report", "-o", "json", "--start", str(start), "--end", str(end))
    )
    if [gpu["uuid"] for gpu in whole["gpus"]] != [uuid]:
        return verdict_line(False, "the job's GPU", f"{len(whole['gpus'])} found", f"expected {uuid}")
    metrics = steady["gpus"][0]["metrics"]
    expected = EXPECTED_STATES[load][0 if "gpu_sm_active" in metrics else 1]
    state = whole["verdict"]["state"]
    readings_agree = compare_readings(metrics, theirs)
    state_agrees = verdict_line(
        state in expected, "state", state, "expected " + " or ".join(sorted(expected))
    )
    print("       " + " ".join(whole["verdict"]["evidence"][:1]))
    return readings_agree and state_agrees


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--gpu", default="0", help="an idle GPU without MIG, by nvidia-smi's index")
    parser.add_argument("--seconds", type=float, default=20, help="for each load")
    parser.add_argument("--loads", help="a program to run in place of loads.cu")
    options = parser.parse_args()
    if not shutil.which("nvidia-smi"):
        sys.exit("gpu-check needs an NVIDIA GPU and its driver: nvidia-smi was not found.")
    identity = output_of(
        "nvidia-smi", "-i", options.gpu, "--query-gpu=uuid,name,driver_version", "--format=csv,noheader"
    )
    print(identity)
    with tempfile.TemporaryDirectory() as folder:
        program = options.loads or build_loads(Path(folder))
        flopwatch = [str(options.build / "flopwatch"), "--store", folder]
        uuid = identity.split(",")[0]
        results = [
            check_load(flopwatch, [program, load, str(options.seconds)], uuid, load, options.seconds)
            for load in EXPECTED_STATES
        ]
    print(f"{results.count(True)} of {len(results)} loads agree")
    return 0 if all(results) else 3


if __name__ == "__main__":
    try:
        sys.exit(main())
    except subprocess.CalledProcessError as error:
        sys.exit(f"gpu-check could not run: {error}")
