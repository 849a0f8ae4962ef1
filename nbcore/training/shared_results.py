"""Query results that several caches, in several threads, compute once and hold once."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from threading import Event, Lock
from typing import Any
from weakref import WeakSet

import numpy as np

type Dependencies = tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class CacheEntry:
    """A query's `result`, with the `dependencies` that it was computed from."""

    dependencies: Dependencies
    result: Any


@dataclass(frozen=True, eq=False)
class _Computation:
    dependencies: Dependencies
    finished: Event = field(default_factory=Event)


class SharedResults:
    """A thread-safe index of the entries of related caches. It is weak: an entry lives while a cache holds it."""

    def __init__(self, initial_entries: dict[Hashable, CacheEntry]) -> None:
        self.initial_entries = initial_entries
        self._entries = defaultdict(WeakSet, {key: WeakSet([entry]) for key, entry in initial_entries.items()})
        self._computations: defaultdict[Hashable, list[_Computation]] = defaultdict(list)
        self._lock = Lock()

    def get_entry(self, key: Hashable, dependencies: Dependencies, compute: Callable[[], Any]) -> CacheEntry:
        """Return the live entry of `key` for `dependencies`, wait for the thread that computes it, or `compute` it."""
        while True:
            with self._lock:
                match = self._find_match(key, dependencies)
                if match is None:
                    computation = _Computation(dependencies)
                    self._computations[key].append(computation)
                    break
            if isinstance(match, CacheEntry):
                return match
            # If that thread raises an exception, the next iteration computes the result here.
            match.finished.wait()
        try:
            entry = CacheEntry(dependencies, compute())
            with self._lock:
                self._entries[key].add(entry)
            return entry
        finally:
            with self._lock:
                self._computations[key].remove(computation)
            computation.finished.set()

    def _find_match(self, key: Hashable, dependencies: Dependencies) -> CacheEntry | _Computation | None:
        candidates: list[CacheEntry | _Computation] = [*self._entries[key], *self._computations[key]]
        return next((item for item in candidates if are_dependencies_equal(item.dependencies, dependencies)), None)


def are_dependencies_equal(previous: Dependencies, current: Dependencies) -> bool:
    """Compare arrays by identity, as they are never mutated, and other values by equality."""
    return len(previous) == len(current) and all(
        old is new or (not isinstance(old, np.ndarray) and not isinstance(new, np.ndarray) and old == new)
        for old, new in zip(previous, current, strict=True)
    )
