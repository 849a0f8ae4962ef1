"""When `Cache.query` recomputes. Each query returns a new list, so identity shows a cache hit."""

import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Barrier

import numpy as np
import pytest

from nbcore.training.cache import Cache, cached_query


@cached_query
def collect_arguments(*args, **kwargs):
    return [args, kwargs]


def test_query_depends_on_all_arguments_by_default():
    cache = Cache()
    result = cache.query(collect_arguments, 1, limit=2)
    assert cache.query(collect_arguments, 1, limit=2) is result
    for args, kwargs in [((1,), {"limit": 3}), ((1,), {"offset": 3}), ((1, "offset", 3), {}), ((2,), {})]:
        assert cache.query(collect_arguments, *args, **kwargs) == [args, kwargs]


def test_query_compares_arrays_by_identity():
    cache = Cache()
    array = np.arange(3)
    result = cache.query(collect_arguments, array)
    assert cache.query(collect_arguments, array) is result
    assert cache.query(collect_arguments, array.copy()) is not result


def test_depends_on_narrows_dependencies():
    @cached_query(depends_on=lambda value, ignored: (value,))
    def collect_pair(value, ignored):
        return [value, ignored]

    cache = Cache()
    assert cache.query(collect_pair, 1, "a") == [1, "a"]
    assert cache.query(collect_pair, 1, "b") == [1, "a"]
    assert cache.query(collect_pair, 2, "b") == [2, "b"]


def test_partition_by_retains_one_result_for_each_key():
    @cached_query(partition_by=lambda key, value: key)
    def collect_pair(key, value):
        return [key, value]

    cache = Cache()
    result = cache.query(collect_pair, "a", 1)
    cache.query(collect_pair, "b", 1)
    assert cache.query(collect_pair, "a", 1) is result
    assert cache.query(collect_pair, "a", 2) == ["a", 2]


def test_failed_query_retains_previous_result():
    @cached_query
    def compute_reciprocal(value):
        return [1 / value]

    cache = Cache()
    result = cache.query(compute_reciprocal, 2)
    with pytest.raises(ZeroDivisionError):
        cache.query(compute_reciprocal, 0)
    assert cache.query(compute_reciprocal, 2) is result


@pytest.mark.parametrize("is_stale", [False, True])
def test_discard_if_forces_recomputation_of_stale_result(is_stale):
    cache = Cache()
    result = cache.query(collect_arguments, 1)
    cache.discard_if(collect_arguments, lambda _: is_stale)
    assert (cache.query(collect_arguments, 1) is not result) == is_stale


def create_shared_copies(copy_count):
    cache = Cache()
    cache.query(collect_arguments, "initial")
    cache.share_results()
    return [cache.copy() for _ in range(copy_count)]


def test_shared_caches_reuse_only_results_with_equal_dependencies():
    first, second, third = create_shared_copies(3)
    result = first.query(collect_arguments, 1)
    assert second.query(collect_arguments, 2) == [(2,), {}]
    assert third.query(collect_arguments, 1) is result
    assert first.query(collect_arguments, 1) is result
    unshareable_query = cached_query(is_shareable=False)(list)
    assert first.query(unshareable_query) is not second.query(unshareable_query)


def test_shared_result_is_freed_with_its_last_holder():
    create_array = cached_query(np.arange)
    first, second = create_shared_copies(2)
    initial_result = first.query(collect_arguments, "initial")
    reference = weakref.ref(first.query(create_array, 3))
    second.query(create_array, 3)
    assert first.discard_results()
    assert reference() is not None
    assert second.discard_results()
    assert reference() is None
    assert not second.discard_results()
    assert second.query(collect_arguments, "initial") is initial_result


def test_concurrent_shared_queries_compute_once_and_retry_after_error():
    caches = create_shared_copies(8)
    barrier = Barrier(len(caches))
    calls = []

    @cached_query
    def fail_first_call():
        calls.append(None)
        time.sleep(0.05)
        if len(calls) == 1:
            raise ZeroDivisionError
        return []

    def run_query(cache):
        barrier.wait()
        with suppress(ZeroDivisionError):
            return cache.query(fail_first_call)

    with ThreadPoolExecutor(len(caches)) as executor:
        results = [result for result in executor.map(run_query, caches) if result is not None]
    assert (len(calls), len(results), len(set(map(id, results)))) == (2, 7, 1)
