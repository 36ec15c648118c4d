#!/usr/bin/python3
"""A job that uses what it is told to, and prints as JSON what it really used."""

import argparse
import json
import os
import re
import resource
import time
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("--mib", type=int, default=0, help="memory to hold")
parser.add_argument("--cpu-seconds", type=float, default=0)
parser.add_argument("--gpu-percent", type=int, default=0, help="the load on each GPU that it may open")
parser.add_argument("--until", type=Path, help="then wait for this file")
options = parser.parse_args()


def may_open(minor):
    try:
        os.close(os.open(f"/dev/nvidia{minor}", os.O_RDONLY))
    except OSError as error:
        return not isinstance(error, PermissionError)
    return True


def load_gpus(percent, pids):
    """In the fake driver's two scripts: the node's, and the one of the GPUs that this job sees."""
    for script, numbers in (("/run/gpus", minors), (os.environ["FAKE_NVML_SCRIPT"], range(len(minors)))):
        with open(script, "a") as file:
            file.writelines(f"{n}.utilization={percent}\n{n}.pids={pids}\n" for n in numbers)


minors = [minor for minor in range(4) if options.gpu_percent and may_open(minor)]
load_gpus(options.gpu_percent, os.getpid())
held = b"x" * (options.mib << 20)
while time.process_time() < options.cpu_seconds:
    sum(range(10_000))
while options.until and not options.until.exists():
    time.sleep(1)
load_gpus(0, "")
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10
used = {"cpu_seconds": time.process_time(), "peak_bytes": peak, "minors": minors}
if job := re.search(r"/.*/job_\d+", Path("/proc/self/cgroup").read_text()):
    used["job_cpu_seconds"] = int(Path(f"/sys/fs/cgroup{job[0]}/cpu.stat").read_text().split()[1]) / 1e6
print(json.dumps(used))
