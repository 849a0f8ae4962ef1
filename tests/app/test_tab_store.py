"""Tokens, the idle timeout and the memory budget of `TabStore`."""

import weakref
from dataclasses import dataclass
from threading import Event, Thread

import numpy as np
import pyarrow as pa
import pytest

from nbcore import InputError, Settings, Study
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.limits import MEGABYTE, MIN_EVICTION_IDLE_SECONDS, WORKSPACE_IDLE_TIMEOUT_SECONDS
from nbcore.training.cache import cached_query
from pages._ui.session.memory_usage import measure_allocations, sum_allocations
from pages._ui.session.run_queue import SLOT_TIMEOUT_SECONDS, RunQueue
from pages._ui.session.tab_store import TabStore
from pages._ui.session.workspace import Workspace
from pages._ui.views.map.state import MapState


@dataclass
class FakeConnection:
    is_connected: bool = False
    is_released: bool = False

    def is_active(self):
        return self.is_connected

    def release(self):
        self.is_released = True


@dataclass
class FakeClock:
    seconds: float = 0

    def __call__(self):
        return self.seconds


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def store(clock):
    return TabStore(10 * MEGABYTE, clock)


def add_tab(store, clock, megabytes):
    clock.seconds += 1
    tab = store.attach_tab(None, FakeConnection())
    tab.values["data"] = bytes(megabytes * MEGABYTE)
    return tab


def test_only_issued_token_resumes_tab(store, clock):
    tab = add_tab(store, clock, 1)
    previous_connection = tab.connection
    assert store.attach_tab(tab.token, FakeConnection()) is tab
    assert previous_connection.is_released and not tab.connection.is_released
    new_tab = store.attach_tab("unknown", FakeConnection())
    assert new_tab.values == {} and new_tab.token not in ("unknown", tab.token)


def test_duplicate_of_connected_tab_shares_data_but_not_state(store):
    workspace = Workspace(Study(SAMPLE_DATASETS["iris"].load_bytes()), "iris", Settings())
    workspace.page_states[MapState] = MapState(axis_columns={"x": "a"})
    run = workspace.run
    tab = store.attach_tab(None, FakeConnection(is_connected=True))
    tab.values |= {"workspace": workspace, "own_workspace": workspace}
    duplicate = store.attach_tab(tab.token, FakeConnection()).values
    assert duplicate["workspace"] is duplicate["own_workspace"]
    assert duplicate["workspace"].run is run
    duplicate["workspace"].apply_changes(Settings(seed=5))
    duplicate["workspace"].page_states[MapState].axis_columns["x"] = "b"
    assert workspace.run is run
    assert workspace.page_states[MapState].axis_columns == {"x": "a"}


def test_idle_timeout_counts_from_last_activity(store, clock):
    idle_tab, used_tab = add_tab(store, clock, 1), add_tab(store, clock, 1)
    clock.seconds = WORKSPACE_IDLE_TIMEOUT_SECONDS
    store.evict_tabs()
    assert not idle_tab.is_closed
    store.record_activity(used_tab)
    clock.seconds += 10
    store.evict_tabs()
    assert (idle_tab.is_closed, idle_tab.values, idle_tab.connection.is_released) == (True, {}, True)
    assert not used_tab.is_closed


def test_reservation_evicts_longest_idle_tabs_only_as_needed(store, clock):
    tabs = [add_tab(store, clock, 3) for _ in range(3)]
    store.record_activity(tabs[0])
    clock.seconds += MIN_EVICTION_IDLE_SECONDS
    store.reserve_memory(add_tab(store, clock, 0), 3 * MEGABYTE)
    assert [tab.is_closed for tab in tabs] == [False, True, False]


def test_reservation_is_refused_without_eviction_if_active_tabs_fill_budget(store, clock):
    idle_tab = add_tab(store, clock, 1)
    clock.seconds += MIN_EVICTION_IDLE_SECONDS
    active_tab = add_tab(store, clock, 4)
    store.reserve_memory(active_tab, 3 * MEGABYTE)
    with pytest.raises(InputError, match="and 2 MB is free"):
        store.reserve_memory(add_tab(store, clock, 0), 4 * MEGABYTE)
    assert not idle_tab.is_closed and not active_tab.is_closed


def test_growth_past_budget_evicts_idle_tab(store, clock):
    idle_tab = add_tab(store, clock, 6)
    clock.seconds += MIN_EVICTION_IDLE_SECONDS
    active_tab = add_tab(store, clock, 6)
    store.evict_tabs()
    assert (idle_tab.is_closed, active_tab.is_closed) == (True, False)


def test_shared_buffers_are_measured_once():
    array = np.zeros(MEGABYTE, np.uint8)
    table = pa.table({"text": ["x" * MEGABYTE]})
    graphs = [measure_allocations(value) for value in ([array, table], {"view": array[1:], "column": table["text"]})]
    assert sum_allocations(graphs) == pytest.approx(2 * MEGABYTE, rel=0.01)


def test_trim_discards_results_of_least_recent_launch_tabs(store, clock):
    allocate_array = cached_query(lambda _: np.zeros(MEGABYTE, np.uint8))
    launch_study = Study(b"")
    launch_study.cache.share_results()
    # The oldest tab shares its result with the latest one, and the tab with an upload shares nothing.
    studies = [launch_study.fork(), Study(b""), *(launch_study.fork() for _ in range(3))]
    references = []
    for study, seed in zip(studies, [0, 1, 2, 3, 0], strict=True):
        clock.seconds += 1
        store.attach_tab(None, FakeConnection()).values["workspace"] = Workspace(study, "", Settings())
        references.append(weakref.ref(study.cache.query(allocate_array, seed)))
    store.trim_shared_caches(int(2.5 * MEGABYTE))
    assert [reference() is not None for reference in references] == [True, True, False, True, True]
    store.trim_shared_caches(0)
    assert [reference() is not None for reference in references] == [True, True, False, False, True]


def test_memory_estimate_includes_closures():
    array = np.zeros(MEGABYTE, np.uint8)
    assert sum_allocations([measure_allocations(lambda: array)]) > MEGABYTE


def test_run_queue_admits_next_session_after_release_or_timeout(clock):
    queue = RunQueue(1, clock)

    def start_run(session_id):
        """Return the events of the run's admission and of its end."""
        admitted, finished = Event(), Event()

        def run_script():
            queue.acquire_slot(session_id)
            admitted.set()
            finished.wait(60)
            queue.release_slot()

        Thread(target=run_script, daemon=True).start()
        return admitted, finished

    queue.acquire_slot("first")
    second_admitted, second_finished = start_run("second")
    assert not second_admitted.wait(0.05)
    rerun_admitted, rerun_finished = start_run("first")
    assert rerun_admitted.wait(30)
    rerun_finished.set()
    queue.release_slot()
    assert second_admitted.wait(30)
    third_admitted, third_finished = start_run("third")
    assert not third_admitted.wait(0.05)
    clock.seconds += SLOT_TIMEOUT_SECONDS
    assert third_admitted.wait(30)
    second_finished.set()
    third_finished.set()
