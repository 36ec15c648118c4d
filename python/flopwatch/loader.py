"""Times a data loader."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Generic, TypeVar

from flopwatch.steps import add_to_next_step, is_watched

Batch = TypeVar("Batch")


def _size_of(batch: object, depth: int = 3) -> int:
    if isinstance(batch, (bytes, bytearray)):
        return len(batch)
    if isinstance(batch, (Mapping, list, tuple)) and depth > 0:
        parts = batch.values() if isinstance(batch, Mapping) else batch
        return sum(_size_of(part, depth - 1) for part in parts) if len(batch) <= 1024 else 0
    try:
        return int(getattr(batch, "nbytes", 0))
    except Exception:  # A sparse tensor has no size, and that must not stop the job.
        return 0


class _TimedLoader(Generic[Batch]):
    def __init__(self, loader: Iterable[Batch]) -> None:
        self._loader: Any = loader

    def __iter__(self) -> Iterator[Batch]:
        asked = time.perf_counter()
        for batch in self._loader:
            add_to_next_step("data_wait_seconds", time.perf_counter() - asked)
            if size := _size_of(batch):
                add_to_next_step("data_bytes", size)
            yield batch
            asked = time.perf_counter()

    def __len__(self) -> int:
        return len(self._loader)

    def __getattr__(self, name: str) -> Any:
        if name == "_loader":  # While it is being copied.
            raise AttributeError(name)
        return getattr(self._loader, name)


def timed(loader: Iterable[Batch]) -> Iterable[Batch]:
    """The same batches. The time spent waiting for them, and their size, go into the next `step`."""
    if not is_watched():
        return loader
    return iter(_TimedLoader(loader)) if isinstance(loader, Iterator) else _TimedLoader(loader)
