"""Prints docs/metrics.md from the program's own catalogue."""

from __future__ import annotations

import itertools
import json
import subprocess
import sys

INTRODUCTION = """# Metrics

`make docs` writes this page from `src/core/metrics/catalogue_table.h`. `flopwatch catalogue` prints the same.

Values are in base units, and ratios run from 0 to 1. A *counter* is shown as a total that never falls:
from 0 at the job's start, or for a count of errors, from what the device already had. A *derived*
metric is worked out when it is asked for. *Precision* is the step in which `run` stores a value.
`get` shows the metrics marked \\* when none is named."""

FIELDS = ("per", "kind", "unit", "precision")


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |")


def print_group(group: str, metrics: list[dict[str, object]]) -> None:
    columns = {field: [str(metric[field] or "") for metric in metrics] for field in FIELDS}
    # A column that would be the same in every row is said once, above the table.
    shared = {field: cells[0] for field, cells in columns.items() if len(set(cells)) == 1}
    varying = [field for field in columns if field not in shared]
    print(f"\n## {group}\n")
    sentences = [
        f"All are per {value}." if field == "per" else f"Their {field} is {value}."
        for field, value in shared.items()
    ]
    if sentences:
        print(" ".join(sentences) + "\n")
    print_row(["Key", *map(str.title, varying), "Meaning"])
    print("|---" * (len(varying) + 2) + "|")
    for row, metric in enumerate(metrics):
        key = f"`{metric['key']}`" + (" \\*" if metric["default"] else "")
        print_row([key, *(columns[field][row] for field in varying), str(metric["help"])])


def main(flopwatch: str) -> None:
    answer = subprocess.run([flopwatch, "catalogue", "-o", "json"], capture_output=True, check=True)
    print(INTRODUCTION)
    for group, metrics in itertools.groupby(json.loads(answer.stdout)["metrics"], lambda m: str(m["group"])):
        print_group(group, list(metrics))


if __name__ == "__main__":
    main(sys.argv[1])
