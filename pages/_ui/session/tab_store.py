"""The server's store of each browser tab's state, with its idle timeout and memory budget."""

import time
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field, is_dataclass
from functools import partial
from secrets import token_urlsafe
from threading import RLock
from typing import Any, Protocol

import psutil

from nbcore.errors import InputError
from nbcore.limits import MEGABYTE, MIN_EVICTION_IDLE_SECONDS, WORKSPACE_IDLE_TIMEOUT_SECONDS
from nbcore.training.cache import Cache
from nbcore.training.project import Project
from pages._ui.session.memory_usage import Allocations, measure_allocations, sum_allocations


class Connection(Protocol):
    """The Streamlit session that a tab currently uses."""

    def is_active(self) -> bool:
        """Return whether the browser is connected."""

    def release(self) -> None:
        """Drop the session's references to the tab's data."""


@dataclass(eq=False)
class Tab:
    """The state of one browser tab, which presents `token` to get it back."""

    connection: Connection
    last_active_time: float
    values: dict[str, Any] = field(default_factory=dict)
    token: str = field(default_factory=partial(token_urlsafe, 32), repr=False)
    # Shared by a tab and its duplicates.
    group: object = field(default_factory=object)
    is_closed: bool = False
    # For an upload that is being opened.
    reserved_bytes: int = 0
    allocations: Allocations = field(default_factory=dict)
    # Whether `values` may have changed since `allocations` was measured.
    is_measurement_stale: bool = True


class TabStore:
    """Thread-safe. `clock` returns seconds; wall-clock time includes the hours for which the computer sleeps."""

    def __init__(self, budget_bytes: int, clock: Callable[[], float] = time.time) -> None:
        self.budget_bytes = budget_bytes
        self._clock = clock
        self._tabs: dict[str, Tab] = {}
        self._lock = RLock()

    def attach_tab(self, token: str | None, connection: Connection) -> Tab:
        """Return the tab with `token` for use by `connection`, or an empty tab with a new token if there is none.

        If the tab is still connected, the caller is a duplicate of it, and gets an independent copy.
        """
        with self._lock:
            tab = self._tabs.get(token or "")
            if tab is None:
                tab = Tab(connection, self._clock())
            elif tab.connection.is_active():
                tab = Tab(connection, self._clock(), _copy_state(tab.values, {}), group=tab.group)
            else:
                tab.connection.release()
                tab.connection = connection
            self._tabs[tab.token] = tab
            self.record_activity(tab)
            return tab

    def record_activity(self, tab: Tab) -> None:
        """Restart the idle time of `tab`, and end its reservation."""
        tab.last_active_time = self._clock()
        tab.is_measurement_stale = True
        tab.reserved_bytes = 0

    def close_tab_group(self, tab: Tab) -> None:
        """Free `tab` and its duplicates, which hold the same files."""
        with self._lock:
            for member in [other for other in self._tabs.values() if other.group is tab.group]:
                self._close_tab(member)

    def reserve_memory(self, tab: Tab, byte_count: int) -> None:
        """Reserve `byte_count` bytes for `tab`, evicting idle tabs. If that cannot suffice, raise InputError."""
        with self._lock:
            tab.reserved_bytes = 0
            self._measure_tabs()
            candidates = [other for other in self._list_evictable_tabs() if other is not tab]
            free_bytes = min(
                self.budget_bytes - self._sum_memory(excluded=candidates), psutil.virtual_memory().available
            )
            if byte_count > free_bytes:
                raise InputError(
                    f"This file needs about {byte_count // MEGABYTE + 1:,} MB of the server’s memory, and "
                    f"{max(free_bytes, 0) // MEGABYTE:,} MB is free; use a smaller file, or try again later."
                )
            tab.reserved_bytes = byte_count
            self._evict_to_budget(candidates)

    def evict_tabs(self) -> None:
        """Free the tabs that exceed the idle timeout and then, while over the budget, the longest idle ones."""
        with self._lock:
            for tab in list(self._tabs.values()):
                if self._clock() - tab.last_active_time > WORKSPACE_IDLE_TIMEOUT_SECONDS:
                    self._close_tab(tab)
            self._measure_tabs()
            self._evict_to_budget(self._list_evictable_tabs())

    def trim_shared_caches(self, budget_bytes: int) -> bool:
        """Discard cached results until the tabs on the launch file fit `budget_bytes`; they are recomputed on demand.

        Tabs keep their results in order of latest use, the first of them always. A shared result counts once.
        Return whether several connected tabs use the launch file.
        """
        with self._lock:
            tabs = [tab for tab in self._tabs.values() if _list_shared_caches(tab)]
            if len(tabs) < 2:
                return False
            self._measure_tabs()
            latest_tab, *other_tabs = sorted(tabs, key=lambda tab: -tab.last_active_time)
            retained = dict(latest_tab.allocations)
            free_bytes = max(budget_bytes - sum(retained.values()), 0)
            for tab in other_tabs:
                added_bytes = sum(tab.allocations[address] for address in tab.allocations.keys() - retained.keys())
                if added_bytes <= free_bytes:
                    retained |= tab.allocations
                    free_bytes -= added_bytes
                    continue
                for cache in _list_shared_caches(tab):
                    tab.is_measurement_stale |= cache.discard_results()
            return sum(tab.connection.is_active() for tab in tabs) > 1

    def _list_evictable_tabs(self) -> list[Tab]:
        """Return the tabs that are not in use, longest idle first."""
        latest_time = self._clock() - MIN_EVICTION_IDLE_SECONDS
        idle_tabs = [tab for tab in self._tabs.values() if tab.last_active_time <= latest_time]
        return sorted(idle_tabs, key=lambda tab: tab.last_active_time)

    def _evict_to_budget(self, candidates: list[Tab]) -> None:
        for tab in candidates:
            if self._sum_memory(excluded=[]) <= self.budget_bytes:
                return
            self._close_tab(tab)

    def _measure_tabs(self) -> None:
        for tab in self._tabs.values():
            if tab.is_measurement_stale:
                tab.is_measurement_stale = False
                tab.allocations = measure_allocations(tab.values)

    def _sum_memory(self, *, excluded: list[Tab]) -> int:
        tabs = set(self._tabs.values()).difference(excluded)
        return sum_allocations(tab.allocations for tab in tabs) + sum(tab.reserved_bytes for tab in tabs)

    def _close_tab(self, tab: Tab) -> None:
        del self._tabs[tab.token]
        tab.is_closed = True
        tab.values = {}
        tab.allocations = {}
        tab.connection.release()


def _list_shared_caches(tab: Tab) -> list[Cache]:
    caches = (value.study.cache for value in list(tab.values.values()) if isinstance(value, Project))
    return [cache for cache in caches if cache.is_shared]


def _copy_state(value: Any, copies: dict[int, Any]) -> Any:
    """Copy the mutable parts of `value` and share the rest. `copies` maps the id of an original to its copy."""
    if id(value) in copies:
        return copies[id(value)]
    if isinstance(value, dict):
        duplicate: Any = {key: _copy_state(item, copies) for key, item in list(value.items())}
    elif isinstance(value, list | set):
        duplicate = type(value)(_copy_state(item, copies) for item in list(value))
    elif isinstance(value, type):
        return value
    elif hasattr(value, "fork"):
        duplicate = value.fork()
    elif is_dataclass(value) and not value.__dataclass_params__.frozen:  # type: ignore[union-attr]
        duplicate = copy(value)
        vars(duplicate).update(_copy_state(vars(value), copies))
    else:
        return value
    copies[id(value)] = duplicate
    return duplicate
