"""Runs clang-tidy on every file of a build, skipping those that it has passed with the same content."""

from __future__ import annotations

import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-19"
# The build's flags are GCC's, and its standard library uses functions that it has itself deprecated.
CLANG_FLAGS = ["--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-Wno-deprecated-declarations"]
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "flopwatch" / "tidy-passed"


@functools.cache
def with_headers(path: Path) -> frozenset[Path]:
    """The file and all of the project's headers that it includes."""
    files = {path}
    for name in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE):
        for folder in (ROOT / "src", ROOT / "tests"):
            if (folder / name).exists():
                files |= with_headers(folder / name)
    return frozenset(files)


def check(path: Path, build: str, setup: bytes) -> bool:
    digest = hashlib.sha256(setup)
    for file in sorted(with_headers(path)):
        digest.update(str(file.relative_to(ROOT)).encode() + b"\0" + file.read_bytes())
    mark = PASSED / digest.hexdigest()
    if mark.exists():
        return True
    command = [TIDY, "--quiet", "-p", build, *CLANG_FLAGS, str(path)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    mark.touch()
    return True


def main(build: str) -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    version = subprocess.run([TIDY, "--version"], capture_output=True, check=True).stdout.splitlines()[0]
    setup = version + (ROOT / ".clang-tidy").read_bytes()
    commands = json.loads((Path(build) / "compile_commands.json").read_text())
    files = sorted({Path(command["file"]).resolve() for command in commands})
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = list(pool.map(lambda path: check(path, build, setup), files)).count(False)
    print(f"clang-tidy: {failures} of {len(files)} files have findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
