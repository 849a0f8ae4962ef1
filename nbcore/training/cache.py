"""A cache that holds the latest result of each query, and the decorator that declares a query's dependencies.

>>> @cached_query(depends_on=lambda text, verbose: (text,))
... def split_words(text: str, verbose: bool) -> list[str]:
...     return text.split()
>>> cache = Cache()
>>> cache.query(split_words, "free prize", False) is cache.query(split_words, "free prize", True)
True
"""

from collections.abc import Callable, Hashable
from functools import partial, update_wrapper
from typing import Any, Protocol, overload

from nbcore.training.shared_results import CacheEntry, Dependencies, SharedResults, are_dependencies_equal


class CachedQuery[**Parameters, Result]:
    """A function decorated with `cached_query`. A direct call bypasses the cache."""

    def __init__(
        self,
        function: Callable[Parameters, Result],
        depends_on: Callable[..., Dependencies] | None,
        partition_by: Callable[..., Hashable] | None,
        is_shareable: bool,
    ) -> None:
        update_wrapper(self, function, updated=())
        self._function = function
        self.depends_on = depends_on
        self.partition_by = partition_by
        self.is_shareable = is_shareable
        # Streamlit redefines a page script's functions on every rerun, so entries are keyed by name, not identity.
        self.name = f"{function.__module__}.{function.__qualname__}"

    def __call__(self, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        return self._function(*args, **kwargs)


class _QueryDecorator(Protocol):
    def __call__[**Parameters, Result](
        self, function: Callable[Parameters, Result], /
    ) -> CachedQuery[Parameters, Result]: ...


@overload
def cached_query[**Parameters, Result](
    function: Callable[Parameters, Result], /
) -> CachedQuery[Parameters, Result]: ...


@overload
def cached_query(
    *,
    depends_on: Callable[..., Dependencies] | None = None,
    partition_by: Callable[..., Hashable] | None = None,
    is_shareable: bool = True,
) -> _QueryDecorator: ...


def cached_query(
    function: Callable[..., Any] | None = None,
    /,
    *,
    depends_on: Callable[..., Dependencies] | None = None,
    partition_by: Callable[..., Hashable] | None = None,
    is_shareable: bool = True,
) -> Any:
    """Declare a function (not a method) as a query for `Cache.query`. Both callables take the function's arguments.

    `depends_on` returns the tuple of values that determine the result; the default is all arguments. Leave a study
    out of it: its identity changes with every fork, and it would form a reference cycle with its own cache.
    `partition_by` returns a key, such as a column name. The cache holds one result for each key; the default is one
    result for the query. `is_shareable=False` excludes a query from `Cache.share_results`; set it if an argument
    that `depends_on` omits can affect the result.
    """
    if function is None:
        return lambda function: CachedQuery(function, depends_on, partition_by, is_shareable)
    return CachedQuery(function, depends_on, partition_by, is_shareable)


class Cache:
    """The latest result of each query, with the dependencies that it was computed from."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, CacheEntry] = {}
        self._shared_results: SharedResults | None = None

    @property
    def is_shared(self) -> bool:
        return self._shared_results is not None

    def query[**Parameters, Result](
        self, function: CachedQuery[Parameters, Result], /, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Result:
        """Return `function(*args, **kwargs)`, recomputed only if its dependencies differ from the previous call's."""
        if function.depends_on:
            dependencies = function.depends_on(*args, **kwargs)
        else:
            dependencies = (tuple(kwargs), *args, *kwargs.values())
        key = (function.name, function.partition_by(*args, **kwargs)) if function.partition_by else function.name
        entry = self._entries.get(key)
        if entry is None or not are_dependencies_equal(entry.dependencies, dependencies):
            if self._shared_results and function.is_shareable:
                entry = self._shared_results.get_entry(key, dependencies, partial(function, *args, **kwargs))
            else:
                entry = CacheEntry(dependencies, function(*args, **kwargs))
            self._entries[key] = entry
        return entry.result

    def discard_if[Result](self, function: CachedQuery[..., Result], is_stale: Callable[[Result], bool]) -> None:
        """Discard the stored result of the unpartitioned, unshareable query `function` if `is_stale(result)`."""
        entry = self._entries.get(function.name)
        if entry is not None and is_stale(entry.result):
            self._entries.pop(function.name, None)

    def copy(self) -> Cache:
        """Return an independent cache that starts with the same results."""
        duplicate = Cache()
        duplicate._entries = dict(self._entries)
        duplicate._shared_results = self._shared_results
        return duplicate

    def share_results(self) -> None:
        """Let all later copies of this cache reuse each other's results wherever their dependencies are equal."""
        self._shared_results = SharedResults(dict(self._entries))

    def discard_results(self) -> bool:
        """Keep only the results that were present at `share_results`, and return whether there were any others."""
        previous_entries = self._entries
        self._entries = dict(self._shared_results.initial_entries) if self._shared_results else {}
        return self._entries != previous_entries
