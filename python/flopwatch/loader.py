"""Times a data loader."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from flopwatch.steps import add_to_next_step, is_watched

Loader = TypeVar("Loader", bound=Iterable[Any])

_SPECIAL_METHODS = "len bool getitem setitem delitem contains reversed add call enter exit eq hash repr str"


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


class _Timed:
    """Stands in for a loader in every way, so that a job does with it what it would do without."""

    _loader: Any

    def __getattribute__(self, name: str) -> Any:
        if name in ("_loader", "__iter__", "__next__", "__reduce_ex__"):
            return object.__getattribute__(self, name)
        return getattr(self._loader, name)  # `__class__` too, which isinstance asks.

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._loader, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self._loader, name)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return timed, (self._loader,)

    def __iter__(self) -> Any:
        asked = time.perf_counter()
        batches = iter(self._loader)  # This starts a DataLoader's workers.
        add_to_next_step("data_wait_seconds", time.perf_counter() - asked)
        return self if batches is self._loader else timed(batches)


def _next_batch(self: _Timed) -> Any:
    """Not in a generator, which would end at the first batch that raises."""
    asked = time.perf_counter()
    batch = next(self._loader)
    add_to_next_step("data_wait_seconds", time.perf_counter() - asked)
    if is_watched() and (size := _size_of(batch)):
        add_to_next_step("data_bytes", size)
    return batch


def _passed_on(name: str) -> Callable[..., Any]:
    return lambda self, *arguments, **named: getattr(self._loader, name)(*arguments, **named)


@functools.lru_cache
def _stand_in_for(kind: type) -> type:
    """Python looks for special methods in the class, so each kind of loader needs its own."""
    present = {name for base in kind.__mro__ for name in vars(base)}
    names = present & {f"__{name}__" for name in _SPECIAL_METHODS.split()}
    members = {name: getattr(kind, name) and _passed_on(name) for name in names}  # A list's hash is None.
    if "__next__" in present:
        members["__next__"] = _next_batch
    # Lightning makes a loader anew from its type, to give it another sampler.
    members["__new__"] = lambda _, *arguments, **named: timed(kind(*arguments, **named))
    return type(kind.__name__, (_Timed,), members)


def timed(loader: Loader) -> Loader:
    """The same batches. In a watched job, the wait for them and their size go into the next `step`."""
    if issubclass(type(loader), _Timed):  # A notebook's cell is often run twice.
        return loader
    stand_in: Loader = object.__new__(_stand_in_for(type(loader)))
    object.__setattr__(stand_in, "_loader", loader)
    return stand_in
