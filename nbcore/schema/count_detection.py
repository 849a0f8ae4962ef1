"""Recognition of document-term matrices and present-or-absent columns, before any column is profiled."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.conversion import cast_to_strings, nullify_missing_values
from nbcore.data.count_block import (
    INVALID_COUNT,
    PRESENT_MARKERS,
    CountBlock,
    convert_numbers_to_counts,
    find_invalid_columns,
    parse_count_entries,
    parse_count_matrix,
    require_valid_counts,
)
from nbcore.data.feature_kinds import COUNT_BLOCK_NAME
from nbcore.schema.profiling import MIN_SIGNIFICANT_ROWS
from nbcore.settings import ColumnKind, Settings

if TYPE_CHECKING:
    from scipy import sparse

MIN_COUNT_COLUMNS = 100
# Fewer present-or-absent columns are categories, so that an absence is evidence too. This many are a vocabulary.
_MIN_PRESENCE_VOCABULARY_SIZE = 300
_MIN_PRESENCE_COLUMNS = 2
# The first rows rule out most tables at a small fraction of the cost of parsing them.
_HEAD_ROW_COUNT = 20
# Thresholds on the fraction of nonzero cells. A denser matrix needs the long tail of counts that frequent words give.
_MAX_SPARSE_DENSITY = 0.25
_MAX_LONG_TAILED_DENSITY = 0.7
_MIN_LONG_TAIL_COUNT = 10
# A word that occurs in a document usually occurs once. Pixel intensities and ratings are not distributed like that.
_MIN_SINGLE_OCCURRENCE_FRACTION = 0.25
_MIN_SINGLE_TO_DOUBLE_RATIO = 1.3
# Among mostly binary columns, one whose nonzero cells have a higher mean is a measurement, such as an age.
_MIN_BINARY_COLUMN_FRACTION = 0.9
_MAX_MEAN_AMONG_BINARY_COLUMNS = 5
_MIN_ONE_HOT_BINARY_FRACTION = 0.9
_MAX_ONE_HOT_VARIANCE_RATIO = 0.5
# A column whose nonzero cells are all at least this holds years or identifiers.
_MIN_CODE_VALUE = 1000
# Integer columns that a file declares as counts are numbers if their nonzero cells have a higher mean.
_MAX_DECLARED_MEAN_COUNT = 20
# A sample rules out word counts if this fraction of the columns exceeds that mean, and few nonzero cells are 1.
_MIN_INTENSITY_COLUMN_FRACTION = 0.25
_MAX_INTENSITY_SINGLE_FRACTION = 0.05
# It also rules them out if its cells are flags, and this fraction of them is true.
_MIN_FLAG_DENSITY = 0.35
_MIN_SCREENED_ROW_COUNT = 400


@dataclass(frozen=True, eq=False)
class CountColumns:
    """The columns of a table that hold counts. `matrix` has shape (rows, columns)."""

    names: tuple[str, ...]
    matrix: sparse.csc_array

    def select_columns(self, mask: np.ndarray) -> CountColumns:
        """Return the columns for which `mask` is true."""
        if mask.all():
            return self
        indices = np.flatnonzero(mask)
        return CountColumns(tuple(self.names[index] for index in indices), self.matrix[:, indices])

    def get_values(self, index: int) -> np.ndarray:
        """Return the counts of the column at `index`, shape (rows,)."""
        return self.matrix[:, [index]].toarray().ravel()

    def build_block(self, excluded_name: str | None = None) -> CountBlock:
        """Return the block of all the columns except `excluded_name`."""
        kept = self.select_columns(np.array([name != excluded_name for name in self.names]))
        return CountBlock(kept.names, kept.matrix.tocsr())


def detect_count_columns(
    cells: pa.Table,
    settings: Settings,
    declared_kinds: Mapping[str, ColumnKind],
    reserved_names: Collection[str | None] = (),
) -> CountColumns | None:
    """Return the columns that `settings` or `declared_kinds` make counts, or else those that look like word counts.

    `reserved_names` are never counts unless `settings.kinds` says so.
    """
    requested = {name for name, kind in settings.kinds.items() if kind == "count"} - {settings.label}
    is_forced = settings.kinds.get(COUNT_BLOCK_NAME) in ("count", "text")
    declared = {name for name, kind in declared_kinds.items() if kind == "count"}
    is_inferred = settings.reader_version > 1 and cells.num_columns >= MIN_COUNT_COLUMNS
    if not (requested or is_forced or declared or is_inferred) or COUNT_BLOCK_NAME in cells.column_names:
        return None
    selected = None if settings.features is None or COUNT_BLOCK_NAME in settings.features else set(settings.features)
    unavailable = {*reserved_names, settings.label, *settings.kinds}
    unavailable |= {name for name, kind in declared_kinds.items() if kind == "text"}
    names = [name for name in cells.column_names if name in requested or name not in unavailable]
    # If `features` lists single columns, only those are candidates. If it lists none of them, the block is unused.
    if selected is not None and len(listed := [name for name in names if name in selected]) >= MIN_COUNT_COLUMNS:
        names = listed
    elif selected is not None:
        names = [name for name in names if name in requested or name not in selected or name in declared]
    head_counts, _, head_columns = parse_count_entries(cells[:_HEAD_ROW_COUNT], names)
    invalid_names = {names[index] for index in np.unique(head_columns[head_counts == INVALID_COUNT])} - requested
    names = [name for name in names if name not in invalid_names]
    if not names or (len(names) < MIN_COUNT_COLUMNS and not (requested or is_forced or declared)):
        return None
    is_screened = not (requested or is_forced or declared) and len(cells) >= _MIN_SCREENED_ROW_COUNT
    if is_screened and _are_intensities_or_dense_flags(head_counts, head_columns, len(names), _HEAD_ROW_COUNT):
        sample = pa.concat_tables([cells[len(cells) // 2 :][:_HEAD_ROW_COUNT], cells[-_HEAD_ROW_COUNT:]])
        counts, _, column_indices = parse_count_entries(sample, names)
        if _are_intensities_or_dense_flags(counts, column_indices, len(names), len(sample)):
            return None
    columns = CountColumns(tuple(names), parse_count_matrix(cells, names))
    is_requested = np.array([name in requested for name in names])
    requested_columns = columns.select_columns(is_requested)
    require_valid_counts(cells, requested_columns.names, requested_columns.matrix)
    is_valid = np.ones(len(names), bool)
    is_valid[find_invalid_columns(columns.matrix)] = False

    is_declared = is_valid & np.array([name in declared for name in names])
    if is_declared.any() and _compute_mean_count(columns.select_columns(is_declared)) <= _MAX_DECLARED_MEAN_COUNT:
        is_count = is_declared
    elif is_inferred and _is_word_table(
        cells, columns.select_columns(is_word := _find_word_columns(columns, is_valid))
    ):
        is_count = is_word
    else:
        is_count = is_valid if is_forced and not is_requested.any() else is_requested
    is_count = is_count | is_requested
    if selected is not None and (is_listed := np.array([name in selected for name in names]) & is_count).any():
        is_count = is_listed
    return columns.select_columns(is_count) if is_count.any() else None


def unpack_block_settings(settings: Settings, columns: Sequence[str], kind: ColumnKind) -> Settings:
    """Return `settings` with the count block replaced by its `columns`, each of `kind`."""
    kinds = {name: value for name, value in settings.kinds.items() if name != COUNT_BLOCK_NAME}
    features = settings.features
    if features and COUNT_BLOCK_NAME in features:
        features = (*(name for name in features if name != COUNT_BLOCK_NAME), *columns)
    return settings.with_changes(kinds=kinds | dict.fromkeys(columns, kind), features=features)


def may_be_count_matrix(values: np.ndarray) -> bool:
    """A cheap necessary condition for `values`, of shape (rows, columns), to have count columns."""
    if values.shape[1] < MIN_COUNT_COLUMNS:
        return False
    head = convert_numbers_to_counts(values[:_HEAD_ROW_COUNT].astype(float))
    return np.count_nonzero((head != INVALID_COUNT).all(axis=0)) >= MIN_COUNT_COLUMNS


def has_word_count_distribution(counts: np.ndarray, cell_count: int) -> bool:
    """Whether `counts`, the nonzero cells of a matrix of `cell_count` cells, are distributed like word counts."""
    single_count = np.count_nonzero(counts == 1)
    if not len(counts) or single_count < _MIN_SINGLE_OCCURRENCE_FRACTION * len(counts):
        return False
    if single_count < _MIN_SINGLE_TO_DOUBLE_RATIO * np.count_nonzero(counts == 2):
        return False
    max_density = _MAX_LONG_TAILED_DENSITY if counts.max() >= _MIN_LONG_TAIL_COUNT else _MAX_SPARSE_DENSITY
    return len(counts) <= max_density * cell_count


def find_presence_columns(cells: pa.Table, settings: Settings) -> list[str]:
    """Return the columns in which each cell is either a mark, such as `t` or `x`, or missing."""
    if settings.reader_version == 1:
        return []
    head = cells[:_HEAD_ROW_COUNT]
    names = [
        name
        for name, head_column in zip(head.column_names, head.columns, strict=True)
        if name != settings.label
        and settings.kinds.get(name, "category") == "category"
        and _may_hold_marks(head_column)
    ]
    if len(names) >= _MIN_PRESENCE_COLUMNS:
        names = [name for name in names if _is_presence_column(cells[name])]
    return names if len(names) >= _MIN_PRESENCE_COLUMNS else []


def _may_hold_marks(head_column: pa.ChunkedArray) -> bool:
    """A cheap necessary condition for `_is_presence_column`: at most a mark and a missing marker, and no 0."""
    if pa.types.is_nested(head_column.type) or len(values := head_column.unique()) > 2:
        return False
    return "0" not in cast_to_strings(values).to_pylist()


def _is_presence_column(column: pa.ChunkedArray) -> bool:
    values = nullify_missing_values(cast_to_strings(column.unique()))
    marks = pc.ascii_lower(values.drop_null()).unique().to_pylist()
    return bool(values.null_count) and len(marks) == 1 and marks[0] in PRESENT_MARKERS


def _are_intensities_or_dense_flags(
    counts: np.ndarray, column_indices: np.ndarray, column_count: int, row_count: int
) -> bool:
    """Whether the entries of `row_count` rows are intensities or dense flags, so that no other row need be parsed."""
    if np.count_nonzero(counts == 1) > _MIN_FLAG_DENSITY * row_count * column_count:
        return len(np.unique(column_indices[counts > 1])) < (1 - _MIN_BINARY_COLUMN_FRACTION) * column_count
    has_large_mean = np.bincount(column_indices, counts - _MAX_DECLARED_MEAN_COUNT) > 0
    return bool(
        np.count_nonzero(has_large_mean) > _MIN_INTENSITY_COLUMN_FRACTION * column_count
        and np.count_nonzero(counts == 1) < _MAX_INTENSITY_SINGLE_FRACTION * len(counts)
    )


def _compute_mean_count(columns: CountColumns) -> float:
    return columns.matrix.data.sum(dtype=np.int64) / max(columns.matrix.nnz, 1)


def are_all_word_columns(columns: CountColumns) -> bool:
    """Whether `detect_count_columns` would infer all of `columns`, which have no missing or invalid cell."""
    is_valid = np.ones(len(columns.names), bool)
    return _is_word_matrix(columns.matrix) and bool(_find_word_columns(columns, is_valid).all())


def _is_word_matrix(matrix: sparse.csc_array) -> bool:
    row_count, column_count = matrix.shape
    return (
        column_count >= MIN_COUNT_COLUMNS
        and has_word_count_distribution(matrix.data, row_count * column_count)
        and not _is_one_hot_encoding(matrix)
    )


def _is_word_table(cells: pa.Table, columns: CountColumns) -> bool:
    column_count = len(columns.names)
    if not _is_word_matrix(columns.matrix):
        return False
    if column_count >= _MIN_PRESENCE_VOCABULARY_SIZE:
        return True
    return sum(_is_presence_column(cells[name]) for name in columns.names) < column_count / 2


def _is_one_hot_encoding(matrix: sparse.csc_array) -> bool:
    """Whether `matrix` is binary, with row totals far steadier than those of independent columns. Documents vary."""
    if np.mean(matrix.data == 1) < _MIN_ONE_HOT_BINARY_FRACTION:
        return False
    frequencies = np.diff(matrix.indptr) / matrix.shape[0]
    row_totals = np.bincount(matrix.indices, minlength=matrix.shape[0])
    return bool(row_totals.var() < _MAX_ONE_HOT_VARIANCE_RATIO * frequencies @ (1 - frequencies))


def _find_word_columns(columns: CountColumns, is_valid: np.ndarray) -> np.ndarray:
    """Return `is_valid` without the integer columns that are identifiers, years or measurements."""
    matrix = columns.matrix
    row_count = matrix.shape[0]
    nonzero_counts = np.diff(matrix.indptr)
    totals = matrix.sum(axis=0, dtype=np.int64)
    means = totals / np.maximum(nonzero_counts, 1)
    is_word = is_valid.copy()
    if np.count_nonzero(is_valid & (totals == nonzero_counts)) >= _MIN_BINARY_COLUMN_FRACTION * is_valid.sum():
        is_word &= means <= _MAX_MEAN_AMONG_BINARY_COLUMNS
    for index in np.flatnonzero(is_word & (nonzero_counts >= max(row_count - 1, 1))):
        values = columns.get_values(index)
        is_identifier = row_count >= MIN_SIGNIFICANT_ROWS and len(np.unique(values)) == row_count
        is_word[index] = not is_identifier and values.min() < _MIN_CODE_VALUE
    return is_word
