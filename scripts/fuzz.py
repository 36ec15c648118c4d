"""Fuzzes each target for some seconds. Arguments: the fuzzing build, the seconds, and any targets' names."""

from __future__ import annotations

import gzip
import os
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CASES = ROOT / "tests/fuzz/cases"
CAPTURES = Path(os.environ.get("FLOPWATCH_CAPTURES", ROOT.parent / "shared/captures"))
LONGEST = 6000
SEEDS = {
    "logs": ["telemetry", "vendors", "workloads"],
    "accounting": ["slurm", "slurm-testbed"],
    "replies": ["slurm", "workloads"],
    "kernel": ["vendors"],
}


def frames(recording: bytes) -> bytes:
    """As the target `recordings` takes them."""
    taken, at = b"", 16
    while at + 12 <= len(recording):
        length = int.from_bytes(recording[at + 3 : at + 6], "little")
        taken += recording[at + 2 : at + 5] + recording[at + 12 : at + 12 + length]
        at += 12 + length
    return taken


def seeds(target: str) -> Iterator[bytes]:
    if target == "recordings":
        yield from (frames(path.read_bytes()) for path in (ROOT / "tests/stores").rglob("*.fwr"))
    if target == "settings":
        pages = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
        yield from (block.partition("```")[0].encode() for block in pages.split("```toml")[1:])
    for folder in SEEDS.get(target, []):
        for path in filter(Path.is_file, (CAPTURES / folder).rglob("*")):
            with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
                yield file.read(LONGEST)


def fuzz(build: Path, seconds: str, target: str) -> bool:
    corpus = build / "corpus" / target
    if not corpus.exists():
        corpus.mkdir(parents=True)
        for index, seed in enumerate(seeds(target)):
            (corpus / f"seed-{index}").write_bytes(seed)
    options = [
        f"-max_total_time={seconds}",
        f"-max_len={2 * LONGEST}",
        "-timeout=10",
        f"-artifact_prefix={build}/{target}-",
    ]
    with (build / f"{target}.log").open("w") as log:
        command = [str(build / "tests/fuzzer"), *options, str(corpus), str(CASES / target)]
        status = subprocess.run(
            command, env={**os.environ, "FUZZ_TARGET": target}, stderr=log, check=False
        ).returncode
    print(f"{target}: {'nothing found' if status == 0 else 'FAILED'}; see {log.name}", flush=True)
    return status == 0


def main(build: str, seconds: str, *targets: str) -> int:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        names = targets or sorted(path.name for path in CASES.iterdir())
        return int(not all(list(pool.map(lambda name: fuzz(Path(build), seconds, name), names))))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
