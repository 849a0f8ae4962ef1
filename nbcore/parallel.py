"""Block-wise parallel map on threads, which is effective because NumPy, SciPy and Arrow release the GIL."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa


def map_in_order[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], max_threads: int = 4
) -> Iterator[Result]:
    """Apply `function` to `items` in a thread pool and yield the results in input order, reading few items ahead."""
    thread_count = min(pa.cpu_count(), max_threads)
    with ThreadPoolExecutor(thread_count) as executor:
        yield from executor.map(function, items, buffersize=thread_count)


def map_blocks[Result](function: Callable[[slice], Result], item_count: int, block_size: int) -> list[Result]:
    """Call `function` on consecutive slices of `range(item_count)`, at least once; return the results in order."""
    blocks = [slice(start, min(start + block_size, item_count)) for start in range(0, max(item_count, 1), block_size)]
    if len(blocks) == 1:
        return [function(blocks[0])]
    with ThreadPoolExecutor(pa.cpu_count()) as executor:
        return list(executor.map(function, blocks))
