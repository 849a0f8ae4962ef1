"""The memory limits for the visitors of the launch file, which follow from its size."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache

from streamlit.runtime.scriptrunner import get_script_run_ctx

from nbcore.limits import LAUNCH_RESULTS_BUDGET_BYTES, MEGABYTE, RESULTS_MEMORY_FACTOR
from nbcore.training.project import Project
from pages._ui.session.cleanup import StreamlitSession, is_server_running
from pages._ui.session.memory_usage import measure_allocations, sum_allocations
from pages._ui.session.run_queue import RunQueue
from pages._ui.session.tab_state import register_cleanup_task, trim_shared_caches

# The parameter numbers of glibc's `mallopt`.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_MIN_UNMAPPED_BYTES = 4 * MEGABYTE


class _LaunchBudget:
    """Until `fit_budget_to_project`, nothing is limited."""

    queue: RunQueue | None = None
    retained_bytes = 0
    latest_session_id: str | None = None


_budget = _LaunchBudget()


def fit_budget_to_project(project: Project) -> None:
    """Set the limits for the launch file's trained `project`."""
    visitor_bytes = RESULTS_MEMORY_FACTOR * sum_allocations([measure_allocations(project)])
    _budget.retained_bytes = max(LAUNCH_RESULTS_BUDGET_BYTES, visitor_bytes)
    _budget.queue = RunQueue(_budget.retained_bytes // visitor_bytes)
    register_cleanup_task(_trim_results)


def acquire_run_slot() -> None:
    """Wait until this session may compute. The slot is held until the script run leaves `limit_run_memory`."""
    if _budget.queue and (context := get_script_run_ctx(suppress_warning=True)):
        _budget.queue.acquire_slot(context.session_id)


@contextmanager
def limit_run_memory() -> Iterator[None]:
    """Hold a slot during a script run, and then drop the cached results that exceed the budget.

    Measuring them delays the end of the run, so consecutive runs of one session leave that to the cleanup thread.
    """
    acquire_run_slot()
    try:
        # A removed widget's callback may hold a model that the cache has dropped.
        with StreamlitSession().drop_removed_callbacks() if _budget.queue and is_server_running() else nullcontext():
            yield
    finally:
        if _budget.queue:
            context = get_script_run_ctx(suppress_warning=True)
            if context and context.session_id != _budget.latest_session_id:
                _budget.latest_session_id = context.session_id
                _trim_results()
            _budget.queue.release_slot()


def _trim_results() -> None:
    if trim_shared_caches(_budget.retained_bytes):
        unmap_freed_arrays()


@cache
def unmap_freed_arrays() -> None:
    """Make glibc return freed arrays to the system; by default, each thread's arena retains those under 32 MB.

    This costs page faults, so a single user with few classes keeps the default.
    """
    if platform.libc_ver()[0] == "glibc":
        for parameter in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(parameter, _MIN_UNMAPPED_BYTES)
