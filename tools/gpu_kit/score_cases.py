"""Scores the state, the cause and the line that flopwatch gives for each program of cases/."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from answers import answer, check_cause_and_line, check_line
from checks import Check, Evidence, Outcome, holds

# An illegal address, a fault inside a kernel, and the channel's end after either.
PROGRAM_XIDS = {31, 13, 43}


def places(case: Any) -> list[str]:
    return [f"{case['program']}:{line}" for line in case["lines"]]


def check_crash(case: Any, report: Any) -> Iterator[Check]:
    name, ids = case["name"], [finding["id"] for finding in report["findings"]]
    yield holds(
        name, "failure", case["failure"] in ids, " ".join(ids) or "no finding", f"truly {case['failure']}"
    )
    yield from check_line(name, (report.get("failure") or {}).get("site"), places(case))
    blamed = (report["fault"] or {}).get("class")
    yield holds(name, "whose fault", blamed != "hardware", str(blamed), "truly the program's")
    if case["failure"] == "cuda_error":
        xids = {event["code"] for event in report["events"] if event["kind"] == "xid"}
        ours = " ".join(map(str, sorted(xids))) or "missing"
        yield holds(name, "Xid", bool(xids) and xids <= PROGRAM_XIDS, ours, "truly 31, 13 or 43")


def check_health(evidence: Evidence) -> Check:
    """A program's own crash must not take a sound card out of service."""
    before, after = (
        (evidence.saved(name) or {}).get("checks", []) for name in ("health.json", "health-after.json")
    )
    known, faults = ({check["id"] for check in checks if check["hardware"]} for checks in (before, after))
    if not faults - known and any(check["id"] == "xid" and check["status"] == "unknown" for check in after):
        return Check(
            "cases", "health afterwards", Outcome.ABSTAINED, "not judged", "it cannot read the kernel's log"
        )
    told = " ".join(sorted(faults - known)) or ("no new fault" if after else "missing")
    return holds("cases", "health afterwards", bool(after) and not faults - known, told)


def score_cases(evidence: Evidence) -> Iterator[Check]:
    cases = evidence.saved("cases.json")
    if not cases:
        yield holds("cases", "the programs", False, "did not run")
    for case in cases or []:
        name, report = case["name"], evidence.about("report", case["name"])
        if not report or (report["job"]["state"] == "succeeded") == bool(case["failure"]):
            yield holds(name, "the program", False, "did not run as planned", f"see jobs/{name}.txt")
        elif case["failure"]:
            yield from check_crash(case, report)
        else:
            verdict = report["verdict"]
            yield answer(name, "state", verdict["state"], case["states"])
            yield from check_cause_and_line(name, verdict, case["causes"], places(case))
    yield check_health(evidence)
