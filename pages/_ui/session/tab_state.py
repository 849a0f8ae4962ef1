"""The current browser tab's state, which outlives its Streamlit session."""

import os
import time
from collections.abc import Callable, MutableMapping
from threading import Lock, Thread
from typing import Any, cast

import streamlit as st

from nbcore.environment import MEMORY_BUDGET_ENV_VAR
from nbcore.limits import DEFAULT_MEMORY_BUDGET_BYTES, MEGABYTE
from pages._ui.session.cleanup import StreamlitSession, collect_garbage, pop_collection_request
from pages._ui.session.tab_store import Tab, TabStore

_ATTACHMENT_KEY = "tab_attachment"
_CLEANUP_INTERVAL_SECONDS = 2

_store = TabStore(int(os.environ.get(MEMORY_BUDGET_ENV_VAR, 0)) * MEGABYTE or DEFAULT_MEMORY_BUDGET_BYTES)
_cleanup_start_lock = Lock()
_cleanup_tasks: set[Callable[[], object]] = set()


def get_tab() -> Tab | None:
    """Return the session's tab; None if none is attached, it was evicted, or another session has taken it over."""
    tab, connection = st.session_state.get(_ATTACHMENT_KEY, (None, None))
    return tab if tab and not tab.is_closed and tab.connection is connection else None


def get_tab_state() -> MutableMapping[str, Any]:
    """Return the values that survive a reload. Without a browser, as under AppTest, this is the session state."""
    if tab := get_tab():
        return tab.values
    if _ATTACHMENT_KEY in st.session_state:
        # The tab was evicted. The next run tells the user, instead of this one opening a sample.
        st.rerun()
    return cast("MutableMapping[str, Any]", st.session_state)


def attach_tab(token: str | None) -> None:
    """Attach the session to the tab with `token`, or to a new tab if the server has none with that token."""
    connection = StreamlitSession()
    st.session_state[_ATTACHMENT_KEY] = _store.attach_tab(token, connection), connection
    # The lock is never released, so the thread starts once.
    if _cleanup_start_lock.acquire(blocking=False):
        Thread(target=_run_cleanup_loop, name="tab-cleanup", daemon=True).start()


def record_tab_activity() -> None:
    """Restart the idle time of the session's tab, and have its memory measured again."""
    if tab := get_tab():
        _store.record_activity(tab)


def reserve_memory(byte_count: int) -> None:
    """Reserve `byte_count` bytes of the memory budget until the next script run, or raise InputError."""
    if tab := get_tab():
        _store.reserve_memory(tab, byte_count)


def trim_shared_caches(budget_bytes: int) -> bool:
    """See `TabStore.trim_shared_caches`."""
    return _store.trim_shared_caches(budget_bytes)


def reset_tab() -> None:
    """Free everything that the tab and its duplicates hold, and continue with an empty tab."""
    tab = get_tab()
    st.session_state.clear()
    if tab:
        _store.close_tab_group(tab)
        attach_tab(None)


def register_cleanup_task(task: Callable[[], object]) -> None:
    """Have the cleanup thread call `task` periodically, just after it has measured the tabs."""
    _cleanup_tasks.add(task)


def _run_cleanup_loop() -> None:
    while True:
        # Objects released in one iteration are collected in the next, after the script has ended.
        should_collect = pop_collection_request()
        time.sleep(_CLEANUP_INTERVAL_SECONDS)
        if should_collect:
            collect_garbage()
        _store.evict_tabs()
        for task in list(_cleanup_tasks):
            task()
