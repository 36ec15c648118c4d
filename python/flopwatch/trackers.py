"""Puts a report into the experiment trackers that the program itself has started. It imports none of them."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from typing import Any, Union

from flopwatch.program import complain
from flopwatch.steps import rank

Entries = dict[str, Union[float, str]]


def _flattened(name: str, value: object) -> Iterator[tuple[str, float | str]]:
    """What is missing is left out, and so are lists."""
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _flattened(f"{name}/{key}", part)
    elif isinstance(value, bool):
        yield name, str(value).lower()
    elif isinstance(value, (int, float, str)) and value != "":
        yield name, value


def entries_of(report: dict[str, Any]) -> Entries:
    verdict, site = report["verdict"], report["verdict"]["site"]
    chosen = {
        "job": {key: report["job"][key] for key in ("id", "simulated")},
        "verdict": {
            **{key: verdict[key] for key in ("headline", "state", "cause")},
            "site": site and "{file}:{line} in {function}".format(**site),
            "ranks": ", ".join(map(str, verdict["ranks"])),
            "advice": " ".join(verdict["advice"]),
            "max_speedup": verdict["gains"][0]["max_speedup"] if verdict["gains"] else None,
        },
        "phases": (report["code"] or {}).get("phases"),
        # No hours may only mean that no GPU could be seen.
        "totals": {**report["totals"], "gpu_hours": report["totals"]["gpu_hours"] or None},
        **{key: report[key] for key in ("training", "inference")},
    }
    return dict(_flattened("flopwatch", chosen))


class _Wandb:
    name = "W&B"

    def __init__(self, wandb: Any) -> None:
        self._run: Any = getattr(wandb, "run", None)
        self.run_id = self._run and self._run.id

    def put(self, entries: Entries) -> None:
        self._run.summary.update(entries)  # `log` would move the program's own step on.

    def withdraw(self, stale: Entries) -> None:
        for key in stale:
            del self._run.summary[key]


class _Mlflow:
    name = "MLflow"

    def __init__(self, mlflow: Any) -> None:
        self._mlflow = mlflow
        run = mlflow.active_run() if hasattr(mlflow, "active_run") else None
        self.run_id = run and run.info.run_id

    def put(self, entries: Entries) -> None:
        self._mlflow.set_tags({key: value for key, value in entries.items() if isinstance(value, str)})
        self._mlflow.log_metrics({key: value for key, value in entries.items() if not isinstance(value, str)})

    def withdraw(self, stale: Entries) -> None:
        for key, value in stale.items():
            if isinstance(value, str):  # A metric is a history, and cannot be deleted.
                self._mlflow.delete_tag(key)


# By run. An earlier verdict's line must not stay beside a later verdict that has none.
_sent: dict[str, Entries] = {}


def send(get_report: Callable[[], dict[str, Any]]) -> bool:
    trackers: list[_Wandb | _Mlflow] = [_Wandb(sys.modules.get("wandb")), _Mlflow(sys.modules.get("mlflow"))]
    active = [tracker for tracker in trackers if tracker.run_id]
    if not active:
        if rank() == 0:  # The other ranks seldom have a run.
            complain("the report was not sent: no W&B or MLflow run is active")
        return False
    entries, all_took_it = entries_of(get_report()), True
    for tracker in active:
        try:
            tracker.put(entries)
            earlier, _sent[tracker.run_id] = _sent.get(tracker.run_id, {}), entries
            tracker.withdraw({key: value for key, value in earlier.items() if key not in entries})
        except Exception as error:
            complain(f"the report was not sent to {tracker.name}: {error}")
            all_took_it = False
    return all_took_it
