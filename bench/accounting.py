"""Imports a million simulated rows of sacct, each a job. Fails if the target is missed."""

from __future__ import annotations

import sys
import tempfile
import time
from pathlib import Path

from measure import cost_of

ROWS, MOST_SECONDS = 1_000_000, 30
HEADER = "JobID|JobIDRaw|Cluster|User|Account|Partition|QOS|State|ExitCode|Submit|Start|End|NNodes|NCPUS|"
HEADER += "ReqMem|AllocTRES|NodeList|TotalCPU|JobName\n"


def write_rows(path: Path) -> None:
    with path.open("w") as rows:
        rows.write(HEADER)
        for job in range(1, ROWS + 1):
            start = 1_740_000_000 + 30 * job
            times = "|".join(
                time.strftime("%FT%T", time.localtime(start + later)) for later in (-60, 0, job % 9000)
            )
            rows.write(
                f"{job}|{job}|simulated|user{job % 500}|group{job % 40}|gpu|normal|COMPLETED|0:0|"
                f"{times}|1|8|64G|"
                f"billing=8,cpu=8,gres/gpu:a100=2,gres/gpu=2,mem=64G,node=1|"
                f"n{job % 300}|01:02:03|train{job % 99}\n"
            )


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        write_rows(Path(folder, "sacct.txt"))
        flopwatch = [f"{sys.argv[1]}/flopwatch", f"--store={folder}/store"]
        seconds, memory, _ = cost_of([*flopwatch, "import", f"{folder}/sacct.txt"])
        sorting = cost_of(["sort", "--parallel=1", "-t|", "-k4,4", f"{folder}/sacct.txt"])[0]
        print(f"{ROWS} rows: {seconds:.1f} s and {memory:.0f} MiB, {seconds / sorting:.1f} times sort's")
        for words in (["list"], ["report", "500000"]):
            print(f"Then {' '.join(words)}: {cost_of([*flopwatch, *words])[0] * 1e3:.0f} ms")
    return 0 if seconds < MOST_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
