"""How a report's answers are held to a program's labels. The casebook scores by this too."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from checks import Check, Outcome, holds

NO_ANSWERS = (None, "unknown", "busy")


def planted_lines(source: Path) -> list[int]:
    lines = source.read_text().splitlines()
    return [number for number, line in enumerate(lines, 1) if line.endswith("# planted")]


def answer(job: str, what: str, ours: str | None, truths: Sequence[str]) -> Check:
    told = "truly " + " or ".join(truths)
    if ours in NO_ANSWERS:
        return Check(job, what, Outcome.ABSTAINED, ours or "not given", told)
    return holds(job, what, ours in truths, str(ours), told)


def check_line(job: str, site: Any, places: Sequence[str]) -> Iterator[Check]:
    """Places are FILE:LINE from the program's folder, which a site may have more folders in front of."""
    if places:
        ours = f"{site['file']}:{site['line']}" if site else None
        same = (place for place in places if f"/{ours}".endswith(f"/{place}"))
        yield answer(job, "line", next(same, ours), places)


def check_cause_and_line(
    job: str, verdict: Any, causes: Sequence[str], places: Sequence[str]
) -> Iterator[Check]:
    cause = verdict.get("cause")
    yield answer(job, "cause", cause, causes)
    # A verdict of none has no site, so none is asked for where that verdict is true.
    if not (cause == "none" and cause in causes):
        yield from check_line(job, verdict.get("site"), places)
