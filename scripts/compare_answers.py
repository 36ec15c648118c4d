"""Shows each answer that differs between two builds. Arguments: the earlier program, and the later one.

A change that only moves code should leave every answer as it was. Both programs read the captures and
the tests' inputs, as files and from a store.
"""

from __future__ import annotations

import difflib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CAPTURES = Path(os.environ.get("FLOPWATCH_CAPTURES", ROOT.parent / "shared/captures"))
FORMATS = ("table", "json", "csv")
ALL_TIME = ("--start", "2015-01-01", "--end", "2027-01-01")
SETTINGS = "[prices]\ngpu_hour = 2\nkwh = 0.2\n[energy]\npue = 1.3\n[digest]\nusers = true\n"

Question = tuple[str, ...]


@dataclass(frozen=True)
class Side:
    program: Path
    home: Path

    def ask(self, question: Question) -> str:
        environment = {
            "HOME": str(self.home),
            "TZ": "UTC",
            "FLOPWATCH_STORE": "store",
            "FLOPWATCH_SITE_CONFIG": "settings.toml",
        }
        done = subprocess.run(
            [self.program, *question], env=environment, cwd=self.home, capture_output=True, check=False
        )
        said = (done.stdout + done.stderr).decode(errors="replace").replace(str(self.home), "~")
        return f"{said}\nstatus {done.returncode}\n"


def inputs() -> list[Path]:
    folders = [CAPTURES, ROOT / "tests/e2e/inputs"]
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in files if path.suffix != ".tsv" and "cgroup" not in path.parts)


def fill_store(side: Side) -> list[str]:
    """With all accounting, and one log of each folder. Returns the logs' names."""
    (side.home / "settings.toml").write_text(SETTINGS)
    jobs: dict[Path, str] = {}
    for path in inputs():
        if any(part.startswith("sacct") for part in path.parts):
            side.ask(("import", str(path)))
        elif path.parent not in jobs:
            job = f"log-{len(jobs)}"
            if side.ask(("import", "--name", job, str(path))).endswith("status 0\n"):
                jobs[path.parent] = job
    if not jobs:
        sys.exit(f"{side.program} imported none of the logs, so no stored job would be compared.")
    return list(jobs.values())


def questions(side: Side, jobs: list[str]) -> Iterator[Question]:
    for path in inputs():
        yield from (("report", str(path), "-o", form) for form in FORMATS)
    commands = re.findall(r"^  ([a-z]+) ", side.ask(("--help",)), re.MULTILINE)
    yield from ((command, "--help") for command in commands)
    for job in jobs:
        yield from (("export", job, "--format", form) for form in ("csv", "jsonl", "openmetrics"))
    for form in FORMATS:
        asked: list[Question] = [("list", "--limit", "500"), ("catalogue",), ("guide",)]
        asked += [("mfu", "--params", "8B", "--tokens-per-second", "9000", "--gpu-name", "H100 SXM")]
        asked += [("digest", "--start", "2026-11-10"), ("suspects", *ALL_TIME)]
        asked += [("usage", *ALL_TIME, "--by", by) for by in ("user", "model", "node", "job")]
        asked += [(command, job) for job in jobs for command in ("report", "summary", "get", "alerts")]
        asked += [("compare", one, other) for one, other in zip(jobs, jobs[1:])]
        for path in inputs():
            if path.parent.name in ("kernel-log", "dcgmi-diag", "infiniband", "fabric"):
                asked.append(("health", str(path)))
            if path.parent.name == "bench":
                asked.append(("baseline", "check", str(path)))
        yield from ((*question, "-o", form) for question in asked)


def main(earlier: str, later: str) -> int:
    if not CAPTURES.is_dir():
        sys.exit(f"There are no captures in {CAPTURES}. FLOPWATCH_CAPTURES names their folder.")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        sides = [
            Side(Path(earlier).resolve(), Path(scratch, "a")),
            Side(Path(later).resolve(), Path(scratch, "b")),
        ]
        sides[0].home.mkdir()
        asked = list(questions(sides[0], fill_store(sides[0])))
        shutil.copytree(sides[0].home, sides[1].home)
        differing = 0
        for question in asked:
            before, after = pool.map(Side.ask, sides, [question] * 2)
            if before != after:
                differing += 1
                lines = difflib.unified_diff(before.splitlines(), after.splitlines(), n=0, lineterm="")
                print(
                    "flopwatch", *question, *(f"\n  {line[:200]}" for line in list(lines)[2:12]), flush=True
                )
    print(f"{differing} of {len(asked)} answers differ")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
