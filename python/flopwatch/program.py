"""Finds the program, and asks it."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path


class Error(RuntimeError):
    """Why there is no answer."""


def complain(trouble: object) -> None:
    """Not a warning, which a filter can turn into an exception that ends the training."""
    print(f"flopwatch: {trouble}", file=sys.stderr)


def _installed_with_us() -> list[Path]:
    import importlib.metadata  # It is slow to import, and most jobs never come here.

    packages = Path(__file__).parents[1]
    return [
        path
        for distribution in importlib.metadata.distributions(name="flopwatch", path=[str(packages)])
        for file in distribution.files or []
        if file.parts[-2:] == ("bin", "flopwatch")
        # `pip install --target` puts it in the first place, and still records the second.
        for path in (packages / "bin/flopwatch", packages / file)
    ]


def find_program() -> str:
    """The wheel's own comes first: a notebook's kernel is often in an environment that is not active."""
    for name in [*map(str, _installed_with_us()), "flopwatch"]:
        if found := shutil.which(name):
            return os.path.abspath(found)
    raise Error("flopwatch is not on the PATH")


def ask(*words: str) -> str:
    answer = subprocess.run(
        [find_program(), *words],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if answer.returncode != 0:
        raise Error(
            answer.stderr.strip().removeprefix("flopwatch: ") or f"its exit status was {answer.returncode}"
        )
    return answer.stdout
