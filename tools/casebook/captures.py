"""Scores the verdicts on real GPU logs against their labels, which are model-labelled.

Usage: captures.py --program PATH [--verbose]. The status is 1 if a firm label is contradicted.
"""

import argparse
import collections
import csv
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Outcome = Literal["right", "abstained", "wrong"]
OUTCOMES: tuple[Outcome, ...] = ("right", "abstained", "wrong")
ABSTENTIONS = ("busy", "unknown")
MOST_CANDIDATES = 4
DEFAULT_CAPTURES = Path(__file__).resolve().parents[3] / "shared" / "captures"


@dataclass(frozen=True)
class Label:
    path: Path
    state: str
    is_firm: bool
    gpus: tuple[str, ...] = ()  # Empty where it is of the whole log.
    interval: str = ""  # For a log without times.


@dataclass(frozen=True)
class Answer:
    label: Label
    state: str
    candidates: tuple[str, ...]

    @property
    def outcome(self) -> Outcome:
        if self.state == self.label.state:
            return "right"
        return "abstained" if self.state in ABSTENTIONS else "wrong"

    @property
    def is_narrowed(self) -> bool:
        """The label is the state, or one of a few candidates."""
        return self.outcome == "right" or (
            self.label.state in self.candidates and len(self.candidates) <= MOST_CANDIDATES
        )


def rows_of(path: Path) -> Iterator[dict[str, str]]:
    with path.open(newline="") as table:
        yield from csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)


def gpus_named(device: str) -> tuple[str, ...]:
    if not device[0].isdigit():
        return ()
    first, _, last = device.partition("-")
    return tuple(str(index) for index in range(int(first), int(last or first) + 1))


def labels_in(captures: Path) -> list[Label]:
    folder = captures / "telemetry"
    labels = [
        Label(
            folder / row["file"],
            "starved" if row["bottleneck"] == "input" else row["bottleneck"].partition("-")[0],
            not row["basis"].startswith("weak"),
            gpus_named(row["device"]),
            "1",
        )
        for row in rows_of(folder / "LABELS.tsv")
    ]
    labels += [
        Label(folder / "field" / row["file"], row["label"], row["firm"] == "yes", interval=row["interval_s"])
        for row in rows_of(folder / "field" / "ANSWERS.tsv")
    ]
    return [label for label in labels if label.state != "unknown"]


def answer_for(program: Path, label: Label) -> Answer:
    options = ["--interval", f"{label.interval}s"] if label.interval else []
    command = [str(program), "report", "-o", "json", str(label.path), *options]
    report: dict[str, Any] = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    verdict = report["verdict"]
    if label.gpus and len(report["gpus"]) > len(label.gpus):
        states = collections.Counter(gpu["state"] for gpu in report["gpus"] if gpu["gpu"] in label.gpus)
        return Answer(label, states.most_common(1)[0][0], ())
    return Answer(label, verdict["state"], tuple(verdict.get("candidates", ())))


def answers_on(program: Path, captures: Path) -> list[Answer]:
    return [answer_for(program, label) for label in labels_in(captures)]


def count_outcomes(answers: list[Answer], *, firm: bool) -> dict[Outcome, int]:
    outcomes = [answer.outcome for answer in answers if answer.label.is_firm == firm]
    return {outcome: outcomes.count(outcome) for outcome in OUTCOMES}


def print_scores(answers: list[Answer]) -> None:
    print("Labelled captures  right  abstained  wrong  label is the state, or among at most 4 candidates")
    for name, firm in (("firm", True), ("weak", False)):
        counts = count_outcomes(answers, firm=firm)
        narrowed = sum(answer.is_narrowed for answer in answers if answer.label.is_firm == firm)
        print(
            f"{name:17}  {counts['right']:5}  {counts['abstained']:9}  {counts['wrong']:5}  "
            f"{narrowed} of {sum(counts.values())}"
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, required=True, help="the flopwatch to score")
    parser.add_argument("--verbose", action="store_true", help="list the right answers too")
    arguments = parser.parse_args()
    captures = Path(os.environ.get("FLOPWATCH_CAPTURES") or DEFAULT_CAPTURES)
    if not (captures / "telemetry" / "LABELS.tsv").exists():
        print(f"No labelled captures in {captures}: set FLOPWATCH_CAPTURES to score them.")
        return 0
    answers = answers_on(arguments.program, captures)
    print_scores(answers)
    for answer in answers:
        if arguments.verbose or answer.outcome != "right":
            label = answer.label
            candidates = f" ({', '.join(answer.candidates)})" if answer.outcome == "abstained" else ""
            print(
                f"  {'firm' if label.is_firm else 'weak'} {answer.outcome}: {label.path.name} "
                f"is labelled {label.state}, and reads {answer.state}{candidates}"
            )
    return 1 if count_outcomes(answers, firm=True)["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())
