"""Partition of a dataset's rows by one column: by its values, by ranges of numbers or text lengths, or by period."""

from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.categories import canonicalize_category_column
from nbcore.data.conversion import cast_to_strings, encode_categories, parse_categories
from nbcore.data.date_parsing import parse_dates
from nbcore.data.features import require_columns
from nbcore.data.labels import get_natural_sort_key
from nbcore.data.number_parsing import parse_number_column
from nbcore.data.role_reasons import RoleReason
from nbcore.data.table import ColumnRole, Dataset
from nbcore.errors import InputError
from nbcore.settings import Settings

MISSING_VALUE = "(missing)"
# A numeric or text column with at most this many distinct values has one group for each.
_MAX_UNBINNED_VALUES = 12
_BIN_COUNT = 5
_MAX_PERIOD_COUNT = 16
_DATE_PROBE_COUNT = 200
_MIN_PARSED_FRACTION = 0.9
# Day 0 of Unix time is a Thursday.
_DAYS_SINCE_MONDAY = 3


class Grouping(Enum):
    """How a column's cells are grouped. Periods are in UTC."""

    VALUE = auto()
    RANGE = auto()
    LENGTH = auto()
    HOUR = auto()
    DAY = auto()
    WEEK = auto()
    MONTH = auto()
    QUARTER = auto()
    YEAR = auto()

    @property
    def is_period(self) -> bool:
        return self not in (Grouping.VALUE, Grouping.RANGE, Grouping.LENGTH)


class RowGroups(NamedTuple):
    """`group_indices`, of shape (rows,), index `values`, which are in ascending order and end with MISSING_VALUE."""

    grouping: Grouping
    values: tuple[str, ...]
    group_indices: np.ndarray


def group_rows(dataset: Dataset, column: str, settings: Settings) -> RowGroups:
    """Partition the rows of `dataset` by `column`, which need not be a feature. Raise InputError if it is unknown."""
    if column == dataset.label_column:
        names = [settings.class_names.get(name, name) for name in dataset.classes]
        return _build_groups(Grouping.VALUE, names, dataset.labels)
    require_columns(dataset.cells, [column])
    cells = dataset.cells[column]
    # A count column has no role of its own.
    default_role = ColumnRole(column, None, "number", RoleReason.NUMBERS)
    role = next((role for role in dataset.roles if role.column == column), default_role)
    kind = role.kind or role.inferred_kind
    if (timestamps := _parse_timestamps(cells, role, dataset.decimal_separator, settings.day_first)) is not None:
        return _group_by_period(timestamps)
    # The kind of a column that a pretrained model does not use has not been inferred.
    if kind in ("number", "count") or role.reason is RoleReason.NOT_IN_MODEL:
        numbers, is_invalid = parse_number_column(cells, dataset.decimal_separator)
        if role.kind or is_invalid.mean() <= 1 - _MIN_PARSED_FRACTION:
            return _group_numbers(numbers, Grouping.RANGE)
    if kind == "text" and pc.count_distinct(cast_to_strings(cells)).as_py() > _MAX_UNBINNED_VALUES:
        lengths = pc.utf8_length(cast_to_strings(cells).fill_null("")).to_numpy()
        return _group_numbers(lengths.astype(float), Grouping.LENGTH)
    categories = dataset.features.categories.get(column)
    if categories is None:
        categories = canonicalize_category_column(parse_categories(cells, column in settings.keep_na))
    values, codes = encode_categories(categories)
    names = values.to_pylist()
    order = sorted(range(len(names)), key=lambda index: get_natural_sort_key(names[index]))
    ranks = np.append(np.argsort(order), -1)
    return _build_groups(Grouping.VALUE, [names[index] for index in order], ranks[codes.fill_null(-1)])


def _build_groups(grouping: Grouping, values: list[str], indices: np.ndarray) -> RowGroups:
    """A negative entry of `indices` is a missing cell."""
    return RowGroups(grouping, (*values, MISSING_VALUE), np.where(indices < 0, len(values), indices).astype(np.int32))


def _parse_timestamps(
    cells: pa.ChunkedArray, role: ColumnRole, decimal_separator: str, day_first: bool | None
) -> np.ndarray | None:
    """Return the Unix time of each of `cells`, or None unless they are dates whose day and month order is known."""
    if role.kind in ("number", "text"):
        return None
    probe = cells.drop_null()[:_DATE_PROBE_COUNT]
    # A large number is as likely to be an identifier or an amount as a Unix time.
    may_be_numbers = role.reason in (RoleReason.TIMESTAMP, RoleReason.SPLIT_COLUMN)
    if not len(probe) or not (may_be_numbers or parse_number_column(probe, decimal_separator)[1].any()):
        return None
    try:
        if parse_dates(probe, role.column, True, decimal_separator).is_invalid.all() and (
            parse_dates(probe, role.column, False, decimal_separator).is_invalid.all()
        ):
            return None
        dates = parse_dates(cells, role.column, day_first, decimal_separator)
    except InputError:
        return None
    valid_count = np.isfinite(dates.values).sum()
    is_dates = dates.is_unix_time and valid_count > _MIN_PARSED_FRACTION * (valid_count + dates.is_invalid.sum())
    return dates.values if is_dates else None


def _group_numbers(numbers: np.ndarray, grouping: Grouping) -> RowGroups:
    """Group by value if there are few, and otherwise into quantile bins named by their smallest and largest value."""
    is_present = np.isfinite(numbers)
    present = numbers[is_present]
    distinct = upper_edges = np.unique(present)
    if len(distinct) > _MAX_UNBINNED_VALUES:
        upper_edges = np.unique(np.quantile(present, np.linspace(0, 1, _BIN_COUNT + 1)[1:], method="lower"))
    elif grouping is Grouping.RANGE:
        grouping = Grouping.VALUE
    boundaries = [0, *np.searchsorted(distinct, upper_edges, side="right")]
    values = [
        " to ".join(dict.fromkeys(f"{distinct[index]:.12g}" for index in (start, stop - 1)))
        for start, stop in pairwise(boundaries)
    ]
    return _build_groups(grouping, values, np.where(is_present, np.searchsorted(upper_edges, numbers), -1))


def _group_by_period(timestamps: np.ndarray) -> RowGroups:
    """Group by the shortest period that gives at most `_MAX_PERIOD_COUNT` groups, or else by year."""
    is_present = np.isfinite(timestamps)
    times = timestamps[is_present].astype(np.int64).astype("datetime64[s]")
    days, months = times.astype("datetime64[D]"), times.astype("datetime64[M]")
    period_starts = {
        Grouping.HOUR: times.astype("datetime64[h]").astype("datetime64[m]"),
        Grouping.DAY: days,
        Grouping.WEEK: days - ((days.astype(np.int64) + _DAYS_SINCE_MONDAY) % 7).astype("timedelta64[D]"),
        Grouping.MONTH: months,
        Grouping.QUARTER: months - (months.astype(np.int64) % 3).astype("timedelta64[M]"),
        Grouping.YEAR: times.astype("datetime64[Y]"),
    }
    # Dates without times are grouped by day, not by hour.
    counts = {grouping: len(np.unique(starts)) for grouping, starts in period_starts.items()}
    if counts[Grouping.HOUR] == counts[Grouping.DAY]:
        del counts[Grouping.HOUR]
    grouping = next((grouping for grouping, count in counts.items() if count <= _MAX_PERIOD_COUNT), Grouping.YEAR)
    starts, period_indices = np.unique(period_starts[grouping], return_inverse=True)
    values = [str(start).replace("T", " ") for start in starts]
    if grouping is Grouping.QUARTER:
        values = [f"{value[:-3]} Q{int(value[-2:]) // 3 + 1}" for value in values]
    indices = np.full(len(timestamps), -1)
    indices[is_present] = period_indices
    return _build_groups(grouping, values, indices)
