"""Accuracy on slices of the rows, and the search for slices whose accuracy is significantly lower than the rest."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nbcore.data.role_reasons import RoleReason
from nbcore.diagnostics.row_groups import Grouping, RowGroups, group_rows
from nbcore.errors import InputError
from nbcore.metrics.classification import compute_wilson_interval
from nbcore.model_selection.comparison import SIGNIFICANCE_LEVEL
from nbcore.training.cache import Cache, cached_query
from nbcore.training.leave_one_out.training_scores import score_training_rows
from nbcore.training.run import Run

# A smaller slice is not tested.
MIN_SLICE_ROWS = 20
# A slice with a smaller fraction of the rows is ranked after all larger ones.
_MIN_MAJOR_FRACTION = 0.02
_MAX_WEAK_SLICES = 5
_MAX_SEARCHED_COLUMNS = 60
# On many rows a negligible difference is significant, so a weak slice must also have this many times the error rate.
_MIN_ERROR_RATIO = 1.1
# Besides the features, the search covers the columns that are excluded for a reason unrelated to the label.
_SEARCHED_REASONS = (
    RoleReason.NOT_SELECTED,
    RoleReason.SPLIT_COLUMN,
    RoleReason.TIMESTAMP,
    RoleReason.UNHELPFUL_CATEGORIES,
    RoleReason.DECLARED_METADATA,
    RoleReason.NOT_IN_MODEL,
)


class AccuracyCounts(NamedTuple):
    """The number of correct predictions among `row_count` rows."""

    correct_count: int
    row_count: int

    @property
    def accuracy(self) -> float:
        return self.correct_count / self.row_count if self.row_count else np.nan

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval of `accuracy`."""
        return compute_wilson_interval(self.correct_count, self.row_count)


@dataclass(frozen=True, eq=False)
class Slice:
    """The test rows that have one `value` of a column."""

    value: str
    counts: AccuracyCounts
    # Indices into the test rows.
    test_indices: np.ndarray
    # Whether it is significantly below the other test rows, allowing for the number of slices of the column.
    is_weak: bool

    @property
    def rows(self) -> int:
        return self.counts.row_count

    @property
    def accuracy(self) -> float:
        return self.counts.accuracy

    def as_dict(self) -> dict[str, object]:
        """Return the entry of `slices` in `evaluate --json`."""
        interval = [float(bound) for bound in self.counts.interval]
        values = {"value": self.value, "rows": self.rows, "accuracy": self.accuracy}
        return values | {"interval": interval, "weak": self.is_weak}


@dataclass(frozen=True, eq=False)
class ColumnSlices:
    """The slices of `column` that have test rows, in ascending order of value."""

    column: str
    grouping: Grouping
    slices: tuple[Slice, ...]

    def select_largest(self, max_count: int) -> list[Slice]:
        """Return at most `max_count` of `slices` in their order, preferring the weak ones, then the largest."""
        selected = set(sorted(self.slices, key=lambda item: (not item.is_weak, -item.rows))[:max_count])
        return [item for item in self.slices if item in selected]


@dataclass(frozen=True)
class WeakSlice:
    """A slice that is significantly below the remaining rows."""

    column: str
    grouping: Grouping
    value: str
    # The evidence: leave-one-out predictions of training rows, unless `is_found_on_test_rows`.
    counts: AccuracyCounts
    rest: AccuracyCounts
    is_found_on_test_rows: bool
    test_counts: AccuracyCounts
    test_rest: AccuracyCounts

    @property
    def is_minor(self) -> bool:
        return self.counts.row_count < _MIN_MAJOR_FRACTION * (self.counts.row_count + self.rest.row_count)

    def as_dict(self) -> dict[str, object]:
        """Return the entry of `weak_slices` in `evaluate --json`."""
        return {
            "column": self.column,
            "value": self.value,
            "found_on": "test" if self.is_found_on_test_rows else "train",
            "rows": self.counts.row_count,
            "accuracy": self.counts.accuracy,
            "other_accuracy": self.rest.accuracy,
        }


@dataclass(frozen=True)
class WeakSlices:
    """Each column's weakest slice, weakest first and minor ones last, among `examined_count` slices of `columns`."""

    slices: tuple[WeakSlice, ...]
    examined_count: int
    columns: tuple[str, ...]
    # Those of `columns` that hold dates.
    date_columns: tuple[str, ...]
    # The weakest slice of each of `date_columns` that has one, even if `slices` has no room for it.
    weak_periods: tuple[WeakSlice, ...]


class _Predictions(NamedTuple):
    """Whether the prediction of each of the dataset's `rows` is correct."""

    rows: np.ndarray
    is_correct: np.ndarray

    def count_by_group(self, groups: RowGroups) -> np.ndarray:
        """Return the correct count and the row count of each group, shape (2, groups)."""
        indices = groups.group_indices[self.rows]
        return np.array(
            [np.bincount(part, minlength=len(groups.values)) for part in (indices[self.is_correct], indices)]
        )

    def deduplicate_rows(self, run: Run) -> _Predictions:
        """Keep one row of each group of duplicates, whose errors are not independent."""
        _, indices = np.unique(run.training.duplicate_group_ids[self.rows], return_index=True)
        return _Predictions(self.rows[indices], self.is_correct[indices])


def list_slice_columns(run: Run) -> list[str]:
    """Return the columns that `measure_slices` accepts, except count columns and those with no or one value."""
    dataset = run.training.dataset
    names = {*dataset.cells.column_names, dataset.label_column}
    return [
        role.column
        for role in dataset.roles
        if role.column in names and role.kind != "count" and role.reason not in (RoleReason.EMPTY, RoleReason.CONSTANT)
    ]


@cached_query
def measure_slices(run: Run, column: str) -> ColumnSlices:
    """Return the test accuracy for each value of `column`, range of a number or of a text's length, or period."""
    groups = group_rows(run.training.dataset, column, run.model.settings)
    if not run.has_test_rows:
        raise InputError("Slices are measured on test rows, and there are none; set test_size (--test-size) above 0.")
    predictions = _get_test_predictions(run)
    counts = predictions.count_by_group(groups)
    distinct_counts = predictions.deduplicate_rows(run).count_by_group(groups)
    p_values = _compute_p_values(distinct_counts, _count_rest(distinct_counts))
    is_weak = p_values * np.isfinite(p_values).sum() < SIGNIFICANCE_LEVEL
    order = np.argsort(groups.group_indices[predictions.rows], kind="stable")
    members = np.split(order, np.cumsum(counts[1])[:-1])
    slices = (
        Slice(groups.values[index], _get_group_counts(counts, index), members[index], bool(is_weak[index]))
        for index in np.flatnonzero(counts[1])
    )
    return ColumnSlices(column, groups.grouping, tuple(slices))


def find_weak_slices(run: Run, cache: Cache | None = None) -> WeakSlices:
    """Search the columns for slices that are weak by Fisher's exact test with a Bonferroni correction.

    A slice is judged by leave-one-out on its training rows. Only one that has too few, such as a period after a split
    by time, is judged on its test rows. The result is memoized in `cache`.
    """
    cache = cache or Cache()
    return cache.query(_search_slices, run, cache)


@cached_query(depends_on=lambda run, cache: (run,))
def _search_slices(run: Run, cache: Cache) -> WeakSlices:
    dataset = run.training.dataset
    test_predictions = _get_test_predictions(run)
    evidence = [part.deduplicate_rows(run) for part in (_predict_training_rows(run, cache), test_predictions)]
    candidates: list[tuple[float, WeakSlice]] = []
    examined_count = 0
    groupings = {}
    for column in list(_iter_searched_columns(run))[:_MAX_SEARCHED_COLUMNS]:
        groups = group_rows(dataset, column, run.model.settings)
        train_counts, distinct_test_counts = (part.count_by_group(groups) for part in evidence)
        uses_test_rows = train_counts[1] < MIN_SLICE_ROWS
        counts = np.where(uses_test_rows, distinct_test_counts, train_counts)
        rest = _count_rest(train_counts) + uses_test_rows * _count_rest(distinct_test_counts)
        p_values = _compute_p_values(counts, rest)
        if tested_count := int(np.isfinite(p_values).sum()):
            examined_count += tested_count
            groupings[column] = groups.grouping
        test_counts = test_predictions.count_by_group(groups)
        for index in np.flatnonzero(p_values < SIGNIFICANCE_LEVEL):
            weak_slice = WeakSlice(
                column=column,
                grouping=groups.grouping,
                value=groups.values[index],
                counts=_get_group_counts(counts, index),
                rest=_get_group_counts(rest, index),
                is_found_on_test_rows=bool(uses_test_rows[index]),
                test_counts=_get_group_counts(test_counts, index),
                test_rest=_get_group_counts(_count_rest(test_counts), index),
            )
            candidates.append((p_values[index], weak_slice))
    significant = [item for p_value, item in candidates if p_value * examined_count < SIGNIFICANCE_LEVEL]
    weakest_by_column: dict[str, WeakSlice] = {}
    # Ranking by the upper bound keeps a small slice from leading by chance.
    for item in sorted(significant, key=lambda item: (item.is_minor, item.counts.interval[1])):
        weakest_by_column.setdefault(item.column, item)
    return WeakSlices(
        slices=tuple(weakest_by_column.values())[:_MAX_WEAK_SLICES],
        examined_count=examined_count,
        columns=tuple(groupings),
        date_columns=tuple(column for column, grouping in groupings.items() if grouping.is_period),
        weak_periods=tuple(item for item in weakest_by_column.values() if item.grouping.is_period),
    )


def _iter_searched_columns(run: Run) -> Iterator[str]:
    dataset = run.training.dataset
    columns = set(list_slice_columns(run)) - {dataset.label_column}
    if run.model.settings.split == "column":
        columns -= {run.model.settings.split_column}
    for role in dataset.roles:
        if role.column in columns and (role.kind or role.reason in _SEARCHED_REASONS):
            yield role.column


def _get_test_predictions(run: Run) -> _Predictions:
    return _Predictions(run.training.test_rows, run.test_correct_mask)


def _predict_training_rows(run: Run, cache: Cache) -> _Predictions:
    if not run.has_training_rows:
        return _Predictions(np.empty(0, int), np.empty(0, bool))
    scores = score_training_rows(cache, run)
    # An added example has no cells to slice by.
    is_in_dataset = scores.rows < run.training.dataset.row_count
    is_correct = run.model.predict_classes(scores.log_scores) == scores.labels
    return _Predictions(scores.rows[is_in_dataset], is_correct[is_in_dataset])


def _get_group_counts(counts: np.ndarray, index: int) -> AccuracyCounts:
    return AccuracyCounts(*counts[:, index].tolist())


def _count_rest(counts: np.ndarray) -> np.ndarray:
    """Return, for each group of `counts` (2, groups), the counts of all other groups."""
    return counts.sum(axis=1, keepdims=True) - counts


def _compute_p_values(counts: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """Return each group's one-sided p-value against `rest`: NaN if it is not tested, 1 if the gap is negligible."""
    from scipy.stats import hypergeom

    (correct, size), (rest_correct, rest_size) = counts, rest
    is_tested = np.minimum(size, rest_size) >= MIN_SLICE_ROWS
    is_worse = is_tested & ((size - correct) * rest_size > _MIN_ERROR_RATIO * (rest_size - rest_correct) * size)
    p_values = np.where(is_tested, 1.0, np.nan)
    parameters = (correct, size + rest_size, correct + rest_correct, size)
    p_values[is_worse] = hypergeom.cdf(*(values[is_worse] for values in parameters))
    return p_values
