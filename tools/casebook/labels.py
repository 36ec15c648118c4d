"""Finds the cases, and reads what each says of itself. README.md describes the header."""

from __future__ import annotations

import itertools
import re
import shlex
import signal
from dataclasses import dataclass
from pathlib import Path

from answers import planted_lines

CASEBOOK = Path(__file__).resolve().parent
HALVES = ("first", "second")
KEYS = ("cause", "failure", "ranks", "launch", "gpus", "advice", "setup", "signal")


class BadCase(Exception):
    pass


@dataclass(frozen=True)
class Interruption:
    number: signal.Signals
    after_text: str


@dataclass(frozen=True)
class Case:
    name: str
    half: str
    main: Path
    sources: list[Path]
    causes: list[str]
    failure: str | None
    ranks: list[int]
    launch: list[str]
    gpus: int
    advice: list[str]
    setup: str | None
    interruption: Interruption | None

    @property
    def is_sound(self) -> bool:
        return self.causes == ["none"] and not self.failure

    def name_of(self, source: Path) -> str:
        return str(source.relative_to(self.main.parent))

    def planted(self) -> list[tuple[Path, int]]:
        return [(source, line) for source in self.sources for line in planted_lines(source)]


def read_header(main: Path) -> dict[str, str]:
    header = {}
    for line in itertools.takewhile(lambda line: line.startswith("#"), main.read_text().splitlines()):
        key, _, value = line[1:].strip().partition(": ")
        if key not in KEYS:
            raise ValueError(f"'{line}' is not '# KEY: VALUE' with one of {', '.join(KEYS)}")
        header[key] = value
    if not header.keys() & {"cause", "failure"}:
        raise ValueError("its header has neither a cause nor a failure")
    return header


def read_interruption(text: str) -> Interruption:
    match = re.fullmatch(r"(SIG\w+) after (.+)", text)
    if not match or match[1] not in signal.Signals.__members__:
        raise ValueError(f"'{text}' is not of the form 'SIGINT after TEXT'")
    return Interruption(signal.Signals[match[1]], match[2])


def read_case(path: Path) -> Case:
    main = path / "main.py" if path.is_dir() else path
    try:
        header = read_header(main)
        return Case(
            name=path.stem,
            half=path.parent.name,
            main=main,
            sources=sorted(path.rglob("*.py")) if path.is_dir() else [path],
            causes=header["cause"].split(" or ") if "cause" in header else [],
            failure=header.get("failure"),
            ranks=sorted(int(rank) for rank in header.get("ranks", "").split()),
            launch=shlex.split(header.get("launch", "python")),
            gpus=int(header.get("gpus", 1)),
            advice=shlex.split(header.get("advice", "")),
            setup=header.get("setup"),
            interruption=read_interruption(header["signal"]) if "signal" in header else None,
        )
    except (OSError, ValueError) as error:
        raise BadCase(f"{main}: {error}") from None


def all_cases() -> list[Case]:
    paths = [path for half in HALVES for path in sorted((CASEBOOK / half).glob("[a-z]*"))]
    cases: dict[str, Case] = {}
    for case in (read_case(path) for path in paths if path.is_dir() or path.suffix == ".py"):
        if cases.setdefault(case.name, case) is not case:
            raise BadCase(f"{case.main}: {cases[case.name].main} has that name")
    return list(cases.values())
