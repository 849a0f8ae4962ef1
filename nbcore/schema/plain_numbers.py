"""Columns of unformatted numbers and missing values, which are profiled without compiling any pattern."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nbcore.data.conversion import cast_to_strings, factorize_column, get_utf8_buffers, is_numeric_column
from nbcore.data.number_parsing import group_short_columns, parse_joined_columns, parse_plain_numbers


class PlainNumbers(NamedTuple):
    """A summary of one column, which holds no infinity."""

    # The non-missing values in row order, and the mask of their rows.
    numbers: np.ndarray
    is_number: np.ndarray
    distinct_count: int
    # The numbers of at least 1 that start with `0` or, if any value is missing, with whitespace.
    padded_count: int
    # The non-blank cells that stand for a missing value, ignoring case and surrounding whitespace.
    marker_counts: Counter[str]


def parse_plain_columns(columns: Sequence[pa.ChunkedArray]) -> Iterator[PlainNumbers | None]:
    """Yield the summary of each of `columns`, which have one length, or None for a column with any other cell."""
    for group in group_short_columns(columns):
        if all(map(is_numeric_column, group)):
            numbers = np.array([column.cast(pa.float64(), safe=False).to_numpy() for column in group])
            yield from _summarize_columns(numbers, cells=None)
        elif joined := parse_joined_columns(group):
            yield from _summarize_columns(joined[1], cells=joined[0])
        elif len(group) > 1:
            for column in group:
                yield from parse_plain_columns([column])
        elif (numbers := parse_plain_numbers(text := cast_to_strings(group[0]))) is not None:
            yield from _summarize_columns(numbers[np.newaxis], text.combine_chunks())
        else:
            yield None


def _summarize_columns(numbers: np.ndarray, cells: pa.Array | None) -> Iterator[PlainNumbers | None]:
    """`numbers` has shape (columns, rows), with NaN for a missing value. `cells` holds their strings end to end."""
    is_number = ~np.isnan(numbers)
    is_complete = is_number.all(axis=1)
    # NaN sorts last, and is greater than nothing.
    ordered = np.sort(numbers, axis=1)
    distinct_counts = _count_in_rows(ordered[:, 1:] > ordered[:, :-1]) + is_number.any(axis=1)
    padded_counts = np.zeros(len(numbers), int)
    marker_counts: list[Counter[str]] = [Counter() for _ in numbers]
    if cells is not None:
        offsets, utf8_bytes = get_utf8_buffers(cells)
        # The byte of an empty cell is arbitrary.
        first_bytes = np.append(utf8_bytes, np.uint8(0)).take(offsets[:-1]).reshape(numbers.shape)
        has_whitespace = (first_bytes <= ord(" ")) | (first_bytes > ord("9"))
        is_padded = (first_bytes == ord("0")) | (has_whitespace & ~is_complete[:, np.newaxis])
        padded_counts = _count_in_rows(is_padded & (numbers >= 1))
        marker_indices = np.flatnonzero(~is_number.ravel() & (offsets[1:] > offsets[:-1]))
        values, codes = factorize_column(cells.take(marker_indices))
        markers = [value.strip().lower() for value in values.to_pylist()]
        pairs = np.unique_counts(marker_indices // numbers.shape[1] * len(markers) + codes)
        for pair, count in zip(pairs.values.tolist(), pairs.counts.tolist(), strict=True):
            column_index, code = divmod(pair, len(markers))
            if markers[code]:
                marker_counts[column_index][markers[code]] += count
    for index, has_infinity in enumerate(np.isinf(numbers).any(axis=1).tolist()):
        values = numbers[index] if is_complete[index] else numbers[index][is_number[index]]
        counts = int(distinct_counts[index]), int(padded_counts[index])
        yield None if has_infinity else PlainNumbers(values, is_number[index], *counts, marker_counts[index])


def _count_in_rows(mask: np.ndarray) -> np.ndarray:
    return mask.sum(axis=1, dtype=np.int32)
