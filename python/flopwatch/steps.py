"""Appends to the step file."""

from __future__ import annotations

import contextlib
import json
import os
import time
from typing import SupportsFloat

VARIABLE = "FLOPWATCH_STEPS"
_RANK_VARIABLES = ("RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID")

_last_step = 0
_since_last_step: dict[str, float] = {}


def is_watched() -> bool:
    return bool(os.environ.get(VARIABLE))


def add_to_next_step(name: str, amount: float) -> None:
    if is_watched():
        _since_last_step[name] = _since_last_step.get(name, 0) + amount


def forget_next_step() -> None:
    _since_last_step.clear()


def rank() -> int:
    ranks = (os.environ.get(name, "") for name in _RANK_VARIABLES)
    return next((int(rank) for rank in ranks if rank.isdecimal()), 0)


def step(step: int | None = None, **numbers: SupportsFloat | None) -> None:
    """Says that a step has ended. Without a number, it is the one after the last.

    `tokens` and `samples` are this rank's since its last call. `loss` and any other number are kept as they
    are. Reading a tensor makes the host wait for the GPU, so pass one only now and then. It never raises.
    """
    global _last_step
    path = os.environ.get(VARIABLE)
    if not path:
        return
    with contextlib.suppress(Exception):
        _last_step = _last_step + 1 if step is None else int(step)
        record: dict[str, float] = {"step": _last_step, "rank": rank(), **_since_last_step}
        _since_last_step.clear()
        for name, value in numbers.items():
            with contextlib.suppress(Exception):
                record[name] = float(getattr(value, "item", lambda value=value: value)())
        record.setdefault("time", time.time())
        # One write to a file opened for appending, so that ranks' lines never mix.
        file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK, 0o600)
        try:
            os.write(file, json.dumps(record).encode() + b"\n")
        finally:
            os.close(file)
