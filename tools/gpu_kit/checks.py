"""A check's result, and the evidence that checks are made from."""

from __future__ import annotations

import json
import os
import subprocess
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from card import Card


class Outcome(Enum):
    RIGHT = "ok"
    WRONG = "FAIL"
    ABSTAINED = "none"  # flopwatch gave no answer, or the visit cannot tell.
    SHOWN = ""  # A figure with nothing to hold it to.


@dataclass(frozen=True)
class Check:
    job: str
    what: str
    outcome: Outcome
    ours: str
    truth: str = ""

    def __str__(self) -> str:
        return f"{self.outcome.value:<5}{self.job:<20} {self.what:<26} {self.ours:<22} {self.truth}".rstrip()


def holds(job: str, what: str, is_right: bool, ours: str, truth: str = "") -> Check:
    return Check(job, what, Outcome.RIGHT if is_right else Outcome.WRONG, ours, truth)


@dataclass(frozen=True)
class Unit:
    scale: float
    suffix: str

    def show(self, value: float) -> str:
        return f"{value / self.scale:.1f}{self.suffix}"


PERCENT, PLAIN = Unit(0.01, "%"), Unit(1, "")
GIGABYTES, TERAFLOPS, MEBIBYTES = Unit(1e9, " GB/s"), Unit(1e12, " TFLOP/s"), Unit(1 << 20, " MiB")


def near(
    job: str,
    what: str,
    ours: float | None,
    truth: float,
    unit: Unit,
    below: float,
    above: float | None = None,
) -> Check:
    """A figure that is missing fails."""
    low, high = truth - below, truth + (below if above is None else above)
    told = f"truly {unit.show(truth)} (allowed {unit.show(max(low, 0))} to {unit.show(high)})"
    if ours is None:
        return holds(job, what, False, "missing", told)
    return holds(job, what, low <= ours <= high, unit.show(ours), told)


def ask(program: Path, home: Path, *words: str) -> Any:
    """A command's JSON, or None if it fails. Nobody's settings may change the answers."""
    environment = {"HOME": str(home), "FLOPWATCH_SITE_CONFIG": str(home / "none.toml")}
    environment.update({name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")})
    done = subprocess.run([program, *words, "-o", "json"], env=environment, capture_output=True)
    return json.loads(done.stdout) if done.returncode == 0 else None


class Evidence:
    """The folder that a visit left, as a given flopwatch reads it."""

    def __init__(self, folder: Path, program: Path) -> None:
        self.folder, self.program = folder, program
        visit = json.loads((folder / "visit.json").read_text())
        self.card = Card(**visit["card"])
        self.is_rehearsal: bool = visit["rehearsal"]

    def saved(self, name: str) -> Any:
        """None for what the visit did not get to."""
        path = self.folder / name
        return json.loads(path.read_text()) if path.exists() and path.stat().st_size else None

    def ask(self, *words: str) -> Any:
        return ask(self.program, self.folder, *words)

    def about(self, command: str, job: str, *words: str) -> Any:
        return self.ask(command, str(self.folder / f"jobs/{job}.bundle"), *words)
