"""Splits that a column determines: by time, by group, and by the file's own split names."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa

from nbcore.data.categories import canonicalize_category_column
from nbcore.data.conversion import cast_to_strings, factorize_column, parse_categories
from nbcore.data.date_parsing import ParsedDates, parse_dates
from nbcore.data.diagnostics.base import Diagnostic
from nbcore.data.diagnostics.splitting import SplitByGroup, SplitByNames, SplitByTime, UndatedRows
from nbcore.data.table import Dataset
from nbcore.errors import InputError
from nbcore.formatting.strings import quote_text
from nbcore.schema.split_columns import Partition, parse_partition
from nbcore.settings import Settings
from nbcore.training.cache import Cache, cached_query

# A column with more unreadable cells is probably the wrong column, or in an unsupported format.
_MAX_INVALID_DATE_FRACTION = 0.05
_MAX_GROUP_DRAWS = 20
# A draw is accepted if its test row count is within this fraction of the requested count.
_TEST_COUNT_TOLERANCE = 0.1
# With text, a fold's cost is proportional to the size of its group.
_MAX_MEAN_FOLD_SIZE = 200
# A fold must leave enough training rows to be representative.
_MAX_FOLD_FRACTION = 0.25
_UNIX_EPOCH = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True, eq=False)
class Split:
    """The mask `is_test`, of shape (rows,), and the diagnostics that describe it."""

    is_test: np.ndarray
    diagnostics: tuple[Diagnostic, ...] = ()
    # The first row of each row's group, if leave-one-out folds remove these groups instead of duplicates.
    fold_group_ids: np.ndarray | None = None


def split_by_column(cache: Cache, dataset: Dataset, column: str, settings: Settings) -> Split:
    """Return the split of `dataset` by `column` with the method `settings.split`, memoized in `cache`."""
    if settings.split == "time":
        dates = cache.query(_parse_date_column, dataset, column, settings.day_first)
        return cache.query(_split_by_time, dataset, column, dates, settings.test_size)
    if settings.split == "group":
        groups = cache.query(_find_groups, dataset, column)
        return cache.query(_split_by_group, dataset, column, groups, settings.test_size, settings.seed)
    return cache.query(_split_by_names, dataset, column)


def _get_first_cell(dataset: Dataset, column: str, mask: np.ndarray) -> str:
    return cast_to_strings(dataset.cells[column].slice(int(mask.argmax()), 1))[0].as_py() or ""


@cached_query
def _parse_date_column(dataset: Dataset, column: str, day_first: bool | None) -> ParsedDates:
    dates = parse_dates(dataset.cells[column], column, day_first, dataset.decimal_separator)
    valid_values = dates.values[~np.isnan(dates.values)]
    invalid_count = int(dates.is_invalid.sum())
    if invalid_count > _MAX_INVALID_DATE_FRACTION * (invalid_count + len(valid_values)):
        raise InputError(
            f"Column {quote_text(column)} has {invalid_count:,} cells that are not dates, such as "
            f"{quote_text(_get_first_cell(dataset, column, dates.is_invalid))}; "
            "choose a column of dates, written like 2025-04-03."
        )
    if not len(valid_values) or valid_values.min() == valid_values.max():
        raise InputError(f"Column {quote_text(column)} has fewer than 2 distinct dates; choose another split column.")
    return dates


@cached_query(depends_on=lambda dataset, column, dates, test_size: (dataset, column, dates.values, test_size))
def _split_by_time(dataset: Dataset, column: str, dates: ParsedDates, test_size: float) -> Split:
    """Select the latest rows. Rows with equal dates are on the same side, and undated rows are training rows."""
    if not test_size:
        return Split(np.zeros(dataset.row_count, bool))
    is_undated = np.isnan(dates.values)
    distinct_values, row_counts = np.unique(dates.values[~is_undated], return_counts=True)
    test_start = distinct_values[-_choose_prefix_length(row_counts[::-1], test_size * dataset.row_count)]
    is_test = dates.values >= test_start
    start, test_start, end = (
        _UNIX_EPOCH + timedelta(seconds=value) if dates.is_unix_time else value
        for value in map(float, (distinct_values[0], test_start, distinct_values[-1]))
    )
    diagnostics: list[Diagnostic] = [SplitByTime(column, start, test_start, end, float(is_test.mean()))]
    if len(undated_rows := np.flatnonzero(is_undated)):
        example = _get_first_cell(dataset, column, dates.is_invalid) if dates.is_invalid.any() else None
        diagnostics.append(UndatedRows(column, len(undated_rows), example, row_indices=undated_rows))
    return Split(is_test, tuple(diagnostics))


def _choose_prefix_length(sizes: np.ndarray, target_total: float) -> int:
    """Return the number of leading `sizes` whose sum is nearest to `target_total`: at least one, and never all."""
    return int(np.abs(np.cumsum(sizes[:-1]) - target_total).argmin()) + 1


@dataclass(frozen=True, eq=False)
class _Groups:
    # Each row's group, numbered from 0, and each group's row count.
    codes: np.ndarray
    sizes: np.ndarray
    ungrouped_count: int
    fold_group_ids: np.ndarray | None


@cached_query
def _find_groups(dataset: Dataset, column: str) -> _Groups:
    """Group the rows by their category in `column`. A row with a missing value is a group of its own."""
    categories = canonicalize_category_column(parse_categories(dataset.cells[column]))
    values, value_codes = factorize_column(categories)
    is_missing = categories.is_null().to_numpy()
    if len(values) - is_missing.any() < 2:
        raise InputError(f"Column {quote_text(column)} has fewer than 2 groups; choose another split column.")
    keys = np.where(is_missing, len(values) + np.arange(dataset.row_count), value_codes)
    _, first_rows, codes, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    has_only_columns = set(dataset.features.kinds.values()) <= {"number", "category"}
    is_affordable = has_only_columns or sizes[codes].mean() <= _MAX_MEAN_FOLD_SIZE
    has_group_folds = is_affordable and sizes.max() <= _MAX_FOLD_FRACTION * dataset.row_count
    return _Groups(codes, sizes, int(is_missing.sum()), first_rows[codes] if has_group_folds else None)


@cached_query
def _split_by_group(dataset: Dataset, column: str, groups: _Groups, test_size: float, seed: int) -> Split:
    """Select random groups. A draw that is far from `test_size` or leaves a class untrained is repeated."""
    if not test_size:
        return Split(np.zeros(dataset.row_count, bool), fold_group_ids=groups.fold_group_ids)
    rng = np.random.default_rng(seed)
    target_count = test_size * dataset.row_count
    class_counts = np.bincount(dataset.labels)
    draws = []
    for _ in range(_MAX_GROUP_DRAWS):
        order = rng.permutation(len(groups.sizes))
        is_test_group = np.zeros(len(order), bool)
        is_test_group[order[: _choose_prefix_length(groups.sizes[order], target_count)]] = True
        test_counts = np.bincount(dataset.labels[is_test_group[groups.codes]], minlength=len(class_counts))
        untrained_count = np.count_nonzero((test_counts == class_counts) & (class_counts > 0))
        excess_error = max(abs(test_counts.sum() / target_count - 1) - _TEST_COUNT_TOLERANCE, 0)
        draws.append((untrained_count, excess_error, is_test_group))
        if not untrained_count and not excess_error:
            break
    *_, is_test_group = min(draws, key=lambda draw: draw[:2])
    is_test = is_test_group[groups.codes]
    diagnostic = SplitByGroup(
        column,
        group_count=len(groups.sizes),
        test_group_count=int(is_test_group.sum()),
        test_fraction=float(is_test.mean()),
        ungrouped_count=groups.ungrouped_count,
        has_group_folds=groups.fold_group_ids is not None,
    )
    return Split(is_test, (diagnostic,), groups.fold_group_ids)


@cached_query
def _split_by_names(dataset: Dataset, column: str) -> Split:
    """Select the rows named `test`, or if there are none, the validation rows."""
    values, codes = factorize_column(dataset.cells[column])
    partitions = np.array([_require_partition(value, column) for value in values])[codes]
    test_partition = partitions.max()
    if partitions.min() != Partition.TRAIN or test_partition == Partition.TRAIN:
        missing_name = "test" if test_partition == Partition.TRAIN else "train"
        raise InputError(
            f"Column {quote_text(column)} marks no labelled row as {missing_name}; choose another split method."
        )
    is_test = partitions == test_partition
    diagnostic = SplitByNames(
        column,
        test_count=int(is_test.sum()),
        validation_count=int(np.count_nonzero(partitions == Partition.VALIDATION)),
        tests_on_validation=bool(test_partition == Partition.VALIDATION),
    )
    return Split(is_test, (diagnostic,))


def _require_partition(value: pa.StringScalar, column: str) -> Partition:
    partition = parse_partition(value.as_py(), column)
    if partition is None:
        cell = quote_text(value.as_py()) if value.as_py() else "an empty cell"
        raise InputError(
            f"Column {quote_text(column)} holds {cell}, which is not the name of a split; "
            "mark each row as train, validation or test, or split by group instead."
        )
    return partition
