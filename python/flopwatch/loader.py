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
    """Stands in for a loader in every way, so that a watched job does what an unwatched one does."""

    _loader: Any

    def __init__(self, loader: Iterable[Batch]) -> None:
        object.__setattr__(self, "_loader", loader)

    def __iter__(self) -> Iterator[Batch]:
        asked = time.perf_counter()
        batches = iter(self._loader)  # This starts a DataLoader's workers.
        add_to_next_step("data_wait_seconds", time.perf_counter() - asked)
        return _TimedIterator(batches)

    def __len__(self) -> int:
        return len(self._loader)

    def __bool__(self) -> bool:
        return bool(self._loader)

    def __getitem__(self, index: Any) -> Any:
        return self._loader[index]

    def __getattribute__(self, name: str) -> Any:
        if name in ("_loader", "__iter__", "__next__", "__reduce_ex__"):
            return object.__getattribute__(self, name)
        return getattr(self._loader, name)  # `__class__` too, which isinstance asks.

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._loader, name, value)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return timed, (self._loader,)


class _TimedIterator(_TimedLoader[Batch]):
    """Not a generator, which would end at the first batch that raises."""

    def __iter__(self) -> Iterator[Batch]:
        return self

    def __next__(self) -> Batch:
        asked = time.perf_counter()
        batch: Batch = next(self._loader)
        add_to_next_step("data_wait_seconds", time.perf_counter() - asked)
        if size := _size_of(batch):
            add_to_next_step("data_bytes", size)
        return batch


def timed(loader: Iterable[Batch]) -> Iterable[Batch]:
    """The same batches. The time spent waiting for them, and their size, go into the next `step`."""
    if not is_watched():
        return loader
    return _TimedIterator(loader) if isinstance(loader, Iterator) else _TimedLoader(loader)
