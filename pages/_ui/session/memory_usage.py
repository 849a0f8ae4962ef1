"""Estimation of the memory that an object graph holds."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from types import CellType, FunctionType, ModuleType

import numpy as np
import pyarrow as pa

# Allocation sizes in bytes, by address. Merging the dicts of several graphs counts a shared allocation once.
type Allocations = dict[int, int]

# A longer collection of scalars, such as a vocabulary, is extrapolated from this many items.
_MAX_SAMPLED_ITEMS = 200
# A longer collection is extrapolated whatever it holds.
_MAX_FULLY_VISITED_ITEMS = 10_000


def measure_allocations(root: object) -> Allocations:
    """Return the allocations that `root` reaches through collections, instance attributes and closures.

    Another thread may modify the graph during the call.
    """
    allocations: Allocations = {}
    # Holding each visited object prevents the reuse of its id.
    visited: dict[int, object] = {}
    stack = [root]
    while stack:
        value = stack.pop()
        if id(value) in visited or isinstance(value, type | ModuleType):
            continue
        visited[id(value)] = value
        if isinstance(value, pa.Table):
            stack += value.columns
        elif isinstance(value, pa.ChunkedArray):
            stack += value.chunks
        elif isinstance(value, pa.Array):
            allocations |= {buffer.address: buffer.size for buffer in value.buffers() if buffer}
        elif isinstance(value, np.ndarray) and value.base is not None:
            stack.append(value.base)
        else:
            allocations[id(value)] = sys.getsizeof(value)
            children = _list_children(value)
            if not _should_extrapolate(children):
                stack += children
            else:
                sample_bytes = sum(map(sys.getsizeof, islice(children, _MAX_SAMPLED_ITEMS)))
                allocations[id(value)] += sample_bytes * len(children) // _MAX_SAMPLED_ITEMS
    return allocations


def sum_allocations(graphs: Iterable[Allocations]) -> int:
    """Return the total size in bytes of the distinct allocations of `graphs`."""
    merged: Allocations = {}
    for allocations in graphs:
        merged |= allocations
    return sum(merged.values())


def _should_extrapolate(items: list[object]) -> bool:
    if len(items) > _MAX_FULLY_VISITED_ITEMS:
        return True
    return len(items) > _MAX_SAMPLED_ITEMS and set(map(type, items)) <= {str, int, float}


def _list_children(value: object) -> list[object]:
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, list | tuple | set | frozenset):
        return list(value)
    if isinstance(value, FunctionType):
        return list(value.__closure__ or ())
    if isinstance(value, CellType):
        # An empty cell raises ValueError.
        with suppress(ValueError):
            return [value.cell_contents]
    return list(getattr(value, "__dict__", {}).values())
