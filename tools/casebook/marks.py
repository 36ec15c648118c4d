"""Holds the report of a kept run to its case's labels."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from answers import NO_ANSWERS, answer, check_cause_and_line, check_line
from checks import Check, Outcome, ask, holds
from labels import Case
from runs import Ending, Run


class Unscored(Exception):
    pass


def lines_then(source: Path, kept: Path) -> dict[int, int]:
    """Where each line was when it ran. Labels and layout may have changed since, but not the code."""
    now, then = (ast.parse(path.read_text() if path.exists() else "") for path in (source, kept))
    for module in (now, then):
        if ast.get_docstring(module):
            del module.body[0]
    if ast.dump(now) != ast.dump(then):
        raise Unscored(f"{source.name} has changed since")
    pairs: Iterator[tuple[Any, Any]] = zip(ast.walk(now), ast.walk(then))
    return {new.lineno: old.lineno for new, old in pairs if hasattr(new, "lineno")}


def planted_places(case: Case, kept: Path) -> list[str]:
    moved = {source: lines_then(source, kept / "sources" / case.name_of(source)) for source in case.sources}
    return [f"{case.name_of(source)}:{moved[source].get(line, line)}" for source, line in case.planted()]


def planned_ending(run: Run, folder: Path) -> Ending:
    ending = run.ending(folder)
    if not ending:
        raise Unscored(f"{run} is not there")
    if ending.status is None or (ending.status != 0) != bool(run.case.failure):
        raise Unscored(f"it did not end as planned: see {folder}/{run}/output.txt")
    return ending


def check_ranks(case: Case, named: list[int]) -> Iterator[Check]:
    """Naming no rank where none is at fault earns nothing, as most cases have one process."""
    truth = " ".join(map(str, case.ranks)) or "no rank"
    if case.ranks or (named and case.gpus > 1):
        yield answer(case.name, "rank", " ".join(map(str, sorted(named))) or None, [truth])


def check_report(case: Case, report: Any, places: list[str]) -> Iterator[Check]:
    verdict, failure = report["verdict"], report.get("failure") or {}
    if case.causes:
        yield from check_cause_and_line(case.name, verdict, case.causes, places)
        yield from check_ranks(case, verdict.get("ranks") or [])
    else:
        yield from check_line(case.name, failure.get("site"), places)
        yield from check_ranks(case, [] if failure.get("rank") is None else [failure["rank"]])
    if case.failure or failure:
        yield answer(case.name, "failure", failure.get("kind"), [case.failure or "no failure"])
    if case.is_sound:
        is_blamed = verdict.get("cause") not in (*NO_ANSWERS, "none") or verdict.get("ranks") or failure
        yield holds(case.name, "sound", not is_blamed, "blamed" if is_blamed else "not blamed")


def check_gain(case: Case, report: Any, speedup: float) -> Check:
    """The real gain must be at most the promised one, and at least half of it."""
    gains = report["verdict"].get("gains") or []
    bound = next((gain["max_speedup"] for gain in gains if gain["cause"] in case.causes), None)
    truth = f"truly {speedup:.2f} times as fast"
    if bound is None:
        return Check(case.name, "gain", Outcome.ABSTAINED, "not given", truth)
    return holds(case.name, "gain", (bound + 1) / 2 <= speedup <= bound, f"up to {bound:.2f}", truth)


def mark(runs: list[Run], folder: Path, program: Path) -> list[Check]:
    """Takes a case's run, and after it the one that followed the advice, if there is one."""
    case, kept = runs[0].case, folder / str(runs[0])
    try:
        first, *advised = (planned_ending(run, folder) for run in runs)
        report = ask(program, kept, "--store", str(kept / "store"), "report", "last")
        if not report:
            raise Unscored(f"there is no report of {kept}/store")
        checks = list(check_report(case, report, planted_places(case, kept)))
    except Unscored as error:
        return [holds(case.name, "run", False, "not scored", str(error))]
    return checks + [check_gain(case, report, first.seconds / ending.seconds) for ending in advised]
