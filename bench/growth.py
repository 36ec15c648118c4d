"""How time and memory grow with ten times the GPUs, days, jobs or processes. All is simulated."""

from __future__ import annotations

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gpu_log import write_log
from measure import Cost, cost_of, cpu_seconds, judged

ROW, DAY, STEP = 100, 86_400, 10
MOST = 12  # Ten, and some noise.


def report_of(flopwatch: list[str], folder: Path, gpus: int, days: float) -> Cost:
    write_log(folder / "log.csv", int(gpus * days * DAY / STEP * ROW), gpus, STEP)
    subprocess.run([*flopwatch, "import", f"{folder}/log.csv"], check=True, capture_output=True)
    return cost_of([*flopwatch, "report"], tries=3)


def list_of(flopwatch: list[str], folder: Path, jobs: int) -> Cost:
    subprocess.run([*flopwatch, "run", "-q", "--", "true"], check=True)
    [job] = folder.glob("store/jobs/*/*/*")
    for copy in range(jobs):
        shutil.copytree(job, job.with_name(f"copy{copy}"))
    return cost_of([*flopwatch, "list", "--limit", str(jobs)], tries=3)


def watching(flopwatch: list[str], processes: int) -> Cost:
    script = f"for i in $(seq {processes}); do sleep 14 & done; wait"
    # A neighbour in the cgroup forces the costlier way of measuring.
    with (
        subprocess.Popen(["sleep", "14"]),
        subprocess.Popen([*flopwatch, "run", "-q", "--", "sh", "-c", script]) as job,
    ):
        time.sleep(3.5)
        recorder = int(Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()[1])
        before = cpu_seconds([recorder])
        time.sleep(10)
        pages = int(Path(f"/proc/{recorder}/statm").read_text().split()[1])
        return Cost(10, pages / 256, cpu_seconds([recorder]) - before)


def cost_at(build: str, what: str, size: int) -> Cost:
    with tempfile.TemporaryDirectory(dir=build) as name:
        flopwatch, folder = [f"{build}/flopwatch", f"--store={name}/store"], Path(name)
        if what == "jobs in a store":
            return list_of(flopwatch, folder, size)
        if what == "processes":
            return watching(flopwatch, size)
        return report_of(flopwatch, folder, *((size, 0.5) if what == "GPUs" else (8, size)))


def main(build: str) -> int:
    met = []
    for what, size in {"GPUs": 64, "days": 3, "jobs in a store": 1000, "processes": 50}.items():
        usual, large = (cost_at(build, what, size * factor) for factor in (1, 10))
        cpu, memory = large.cpu_seconds / usual.cpu_seconds, large.mebibytes / usual.mebibytes
        met.append(
            judged(
                max(cpu, memory) < MOST,
                f"{size} to {size * 10} {what}: {cpu:.1f} x the CPU time, {memory:.1f} x the memory",
            )
        )
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
