"""What was recorded, as plain data."""

from __future__ import annotations

import csv
import io
import json
from dataclasses import dataclass
from typing import Any

from flopwatch.program import Error, ask, complain
from flopwatch.trackers import send


@dataclass
class Run:
    """A stretch of a recorded job. While it goes on, the answers are those up to its latest sample."""

    job: str | None  # As the commands take it. None if there is no recording.
    start: float | None = None
    end: float | None = None

    def _ask(self, command: str, *options: str) -> str:
        if self.job is None:
            raise Error("this job's recording is not known")
        ends = (("--start", self.start), ("--end", self.end))
        return ask(command, self.job, *(f"{flag}={time:.3f}" for flag, time in ends if time), *options)

    def report(self, *options: str) -> dict[str, Any]:
        """The document of `flopwatch report -o json`, to which `options` go."""
        report: dict[str, Any] = json.loads(self._ask("report", "--output=json", *options))
        return report

    def series(self, *metrics: str) -> list[dict[str, float | None]]:
        """The rows of `flopwatch export --wide`, for `pandas.DataFrame`. By default, of all metrics."""
        table = self._ask("export", "--wide", *(f"--metric={key}" for key in metrics))
        return [
            {name: json.loads(cell) if cell else None for name, cell in row.items()}
            for row in csv.DictReader(io.StringIO(table))
        ]

    def send_report(self) -> bool:
        """Sends the verdict, phases and figures to the active W&B and MLflow runs. It never raises.

        Returns whether each of them took it.
        """
        try:
            return send(self.report)
        except Exception as error:
            complain(f"the report was not sent: {error}")
            return False
