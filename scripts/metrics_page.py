"""Prints docs/metrics.md from the program's own catalogue."""

from __future__ import annotations

import itertools
import json
import subprocess
import sys

INTRODUCTION = """# Metrics

Name these in `flopwatch get -m KEY`, in plots and in alerts. Without a name, `get` shows those marked \\*.
`flopwatch catalogue -o csv` also gives each one's kind, what it is measured per, and its stored precision.

A ratio runs from 0 to 1. A metric without a unit is a count. Totals start at 0 with the job, but a device's
errors include those that it already had.

<!-- make docs writes this page from src/core/metrics/catalogue_table.h -->"""

RUNNING_TOTAL = "The running total behind "


def print_group(group: str, metrics: list[dict[str, object]]) -> None:
    # A running total is named beside its rate, and the phases have a page of their own.
    totals = {
        str(metric["help"]).removeprefix(RUNNING_TOTAL): metric["key"]
        for metric in metrics
        if str(metric["help"]).startswith(RUNNING_TOTAL)
    }
    assert totals.keys() <= {metric["key"] for metric in metrics}
    print(f"\n## {group}\n")
    phases = [metric["key"] for metric in metrics if str(metric["key"]).startswith("phase_")]
    if phases:
        keys = ", ".join(f"`{key}`" for key in phases)
        print(f"- {keys} (ratio): Share of the ranks' time in each [phase](phases.md#phases)")
    for metric in metrics:
        key = str(metric["key"])
        if key in totals.values() or key in phases:
            continue
        mark = "\\*" if metric["default"] else ""
        unit = "" if metric["unit"] == "count" else f" ({metric['unit']})"
        total = f". Total: `{totals[key]}`" if key in totals else ""
        print(f"- `{key}`{mark}{unit}: {metric['help']}{total}")


def main(flopwatch: str) -> None:
    answer = subprocess.run([flopwatch, "catalogue", "-o", "json"], capture_output=True, check=True)
    print(INTRODUCTION)
    for group, metrics in itertools.groupby(json.loads(answer.stdout)["metrics"], lambda m: str(m["group"])):
        print_group(group, list(metrics))


if __name__ == "__main__":
    main(sys.argv[1])
