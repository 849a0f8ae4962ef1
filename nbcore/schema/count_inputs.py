"""Conversion of sparse matrices, token lists and `{word: True}` records to a count block."""

from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from nbcore.data.conversion import build_string_array
from nbcore.data.count_block import INVALID_COUNT, MAX_CELL_COUNT, CountBlock, convert_numbers_to_counts
from nbcore.data.feature_kinds import COUNT_BLOCK_NAME, FeatureKinds
from nbcore.data.table import Features
from nbcore.errors import InputError
from nbcore.formatting.strings import quote_text
from nbcore.parallel import map_blocks
from nbcore.schema.count_detection import CountColumns, are_all_word_columns, has_word_count_distribution
from nbcore.settings import ColumnKind

_TOKEN_CONTAINERS = (list, tuple, set, frozenset, np.ndarray)
# If more rows than this have one length, they are the rows of a table, and the others are malformed.
_MAX_EQUAL_LENGTH_FRACTION = 0.9
_SAMPLE_ROW_COUNT = 20
_CELLS_PER_BLOCK = 500_000


def build_count_features(block: CountBlock, needs_messages: bool, known_columns: Sequence[str] = ()) -> Features:
    """Return the features of a model whose only feature is `block`. `known_columns` are those of a fitted model.

    Counting and scoring read only the block, so they can save most of the time with `needs_messages` false.
    """
    row_count = block.matrix.shape[0]
    kinds: dict[str, ColumnKind] = {COUNT_BLOCK_NAME: "text"}
    return Features(
        row_count=row_count,
        kinds=FeatureKinds(kinds, block.columns),
        messages=pa.chunked_array([block.format_messages(known_columns)]) if needs_messages else None,
        numbers=np.empty((0, row_count)),
        count_block=block,
    )


def convert_matrix_to_block(matrix: Any, columns: Sequence[str], *, accepts_fractions: bool = False) -> CountBlock:
    """Convert a sparse or dense `matrix` of shape (rows, columns). Raise InputError for a value that is no count."""
    if matrix.shape[1:] != (len(columns),):
        raise InputError(
            f"X has shape {matrix.shape}, but the model has {len(columns):,} count columns; "
            "pass the columns used in fit."
        )
    matrix = (matrix if sparse.issparse(matrix) else _sparsify_matrix(matrix)).tocsr()
    if not matrix.has_canonical_format:
        matrix = sparse.csr_array(matrix, dtype=float, copy=True)
        matrix.sum_duplicates()
    counts = convert_numbers_to_counts(matrix.data)
    if counts.min(initial=1) > 0:
        return CountBlock(tuple(columns), sparse.csr_array((counts, matrix.indices, matrix.indptr), matrix.shape))
    if accepts_fractions and INVALID_COUNT in counts:
        counts = np.where((matrix.data >= 0) & (matrix.data < MAX_CELL_COUNT), matrix.data.astype(float), counts)
    expected = "numbers" if accepts_fractions else "whole numbers"
    for index in np.flatnonzero(counts == INVALID_COUNT)[:1]:
        raise InputError(
            f"Column {quote_text(columns[matrix.indices[index]])} holds {matrix.data[index]:g}, but a sparse matrix "
            f"or a count column must hold {expected}, 0 or more; pass counts, or fit on a dense array of numbers."
        )
    matrix = sparse.csr_array((counts, matrix.indices, matrix.indptr), matrix.shape, copy=True)
    matrix.eliminate_zeros()
    return CountBlock(tuple(columns), matrix)


def detect_word_matrix(values: np.ndarray, columns: Sequence[str]) -> CountBlock | None:
    """Return the block of the dense `values` if every column holds word counts, without building a table.

    None leaves the decision to `detect_count_columns`.
    """
    sample = np.ravel(values[:: len(values) // _SAMPLE_ROW_COUNT + 1])
    if not has_word_count_distribution(sample[sample != 0], sample.size):
        return None
    matrix = _sparsify_matrix(values)
    matrix.data = convert_numbers_to_counts(matrix.data)
    if matrix.data.min(initial=1) <= 0:
        return None
    with ThreadPoolExecutor(max_workers=1) as executor:
        row_major = executor.submit(matrix.tocsr)
        is_word_matrix = are_all_word_columns(CountColumns(tuple(columns), matrix.tocsc()))
    return CountBlock(tuple(columns), row_major.result()) if is_word_matrix else None


def _sparsify_matrix(matrix: np.ndarray) -> sparse.csr_array | sparse.csc_array:
    """Like `sparse.csr_array(matrix)`, which is several times slower; a column-major `matrix` stays column-major."""
    if matrix.flags.fnc:
        return _sparsify_matrix(matrix.T).T
    row_count, column_count = matrix.shape

    def sparsify_block(block: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        cells = np.ravel(matrix[block])
        indices = np.flatnonzero(cells != 0)
        row_starts = np.arange(block.stop - block.start + 1) * column_count
        lengths = np.diff(np.searchsorted(indices, row_starts))
        return cells.take(indices), (indices - np.repeat(row_starts[:-1], lengths)).astype(np.int32), lengths

    blocks = map_blocks(sparsify_block, row_count, _CELLS_PER_BLOCK // max(column_count, 1) + 1)
    values, column_indices, lengths = map(np.concatenate, zip(*blocks, strict=True))
    offsets = np.append(0, lengths.cumsum()).astype(sparse.get_index_dtype(maxval=len(values)))
    # SciPy has no float16.
    values = values.astype(float) if values.dtype == np.float16 else values
    result = sparse.csr_array((values, column_indices, offsets), matrix.shape)
    result.has_canonical_format = True
    return result


def convert_bags_to_block(rows: Any, *, expects_bags: bool) -> CountBlock | None:
    """Return the block of `rows` if they are token lists or records of word counts, or else None.

    Rows that could also form a table, such as lists of one length, are accepted only if `expects_bags`.
    """
    if hasattr(rows, "columns") or isinstance(rows, Mapping | str | bytes) or not hasattr(rows, "__len__"):
        return None
    first_row = next(iter(rows), None)
    if isinstance(first_row, Mapping):
        is_bag = _are_count_records(rows, expects_bags)
    else:
        is_bag = isinstance(first_row, _TOKEN_CONTAINERS) and _are_token_lists(rows, expects_bags)
    if not is_bag:
        return None
    bags = [row if isinstance(row, Mapping) else Counter(row) for row in rows]
    words = build_string_array(str(word) for bag in bags for word in bag)
    # The order of first occurrence would disclose the rows in a model file.
    vocabulary = words.unique().sort()
    column_indices = pc.index_in(words, vocabulary).to_numpy()
    counts = np.array([count for bag in bags for count in bag.values()], float)
    offsets = np.cumsum([0, *map(len, bags)])
    matrix = sparse.csr_array((counts, column_indices, offsets), shape=(len(bags), len(vocabulary)))
    return convert_matrix_to_block(matrix, vocabulary.to_pylist())


def _are_token_lists(rows: Any, expects_bags: bool) -> bool:
    if not all(isinstance(row, _TOKEN_CONTAINERS) and all(isinstance(token, str) for token in row) for row in rows):
        return False
    if expects_bags or isinstance(next(iter(rows)), set | frozenset):
        return True
    return max(Counter(map(len, rows)).values()) <= _MAX_EQUAL_LENGTH_FRACTION * len(rows)


def _are_count_records(rows: Any, expects_bags: bool) -> bool:
    if not all(
        isinstance(row, Mapping) and all(isinstance(value, Integral | np.bool_) for value in row.values())
        for row in rows
    ):
        return False
    if expects_bags or isinstance(next(iter(rows)), Counter):
        return True
    values = np.array([value for row in rows for value in row.values()], float)
    cell_count = len(rows) * len({word for row in rows for word in row})
    if len(values) == cell_count or (values < 0).any():
        return False
    return bool((values == 1).all()) or has_word_count_distribution(values[values > 0], cell_count)
