"""Per-class moments and Gaussian likelihoods of numeric columns."""

import operator
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from itertools import product
from typing import Self

import numpy as np

from nbcore.parallel import map_blocks

# A block of about this many values fits in the CPU cache.
_VALUES_PER_BLOCK = 120_000
_BLOCKS_PER_TASK = 8
# Lower bounds on the block size, so that the fixed cost of a block stays small.
_MIN_BLOCK_ROWS = 8192
_MIN_BLOCK_ROWS_PER_CLASS = 16
_MIN_SCORING_BLOCK_ROWS = 16


@dataclass(frozen=True, eq=False)
class Moments:
    """The count `n`, the `mean` and the sum of squared deviations `m2`, each of shape (classes, columns)."""

    n: np.ndarray
    mean: np.ndarray
    m2: np.ndarray

    @classmethod
    def from_values(
        cls, values: np.ndarray, labels: np.ndarray, class_count: int, row_indices: np.ndarray | None = None
    ) -> Moments:
        """Compute the moments of `values`, shape (columns, rows), by `labels`, shape (rows,). NaN is missing.

        `row_indices`, if given, selects the rows, in ascending order.
        """
        if row_indices is None:
            row_indices = np.arange(len(labels) if len(values) else 0)
        row_step = max(_MIN_BLOCK_ROWS, _MIN_BLOCK_ROWS_PER_CLASS * class_count)
        row_blocks = [row_indices[start : start + row_step] for start in range(0, len(row_indices), row_step)]
        shape = max(len(row_blocks), 1), class_count, len(values)
        parts = Moments(np.zeros(shape, np.int64), np.zeros(shape), np.zeros(shape))
        column_step = _VALUES_PER_BLOCK // (min(row_step, len(row_indices)) + 1) + 1

        def compute_block(task_slice: slice) -> None:
            block_index, first_column = tasks[task_slice.start]
            rows = row_blocks[block_index]
            # A stable sort of small integers is a radix sort.
            row_labels = labels[rows].astype(np.min_scalar_type(class_count))
            order = (rows - rows[0])[np.argsort(row_labels, kind="stable")]
            class_sizes = np.bincount(row_labels)
            classes = np.flatnonzero(class_sizes)
            for start in range(first_column, min(first_column + task_columns, len(values)), column_step):
                columns = slice(start, start + column_step)
                sorted_values = values[columns, rows[0] : rows[-1] + 1].take(order, axis=1)
                results = _compute_run_moments(sorted_values, class_sizes[classes])
                for array, result in zip((parts.n, parts.mean, parts.m2), results, strict=True):
                    array[block_index, classes, columns] = result.T

        task_columns = _BLOCKS_PER_TASK * column_step
        if tasks := list(product(range(len(row_blocks)), range(0, len(values), task_columns))):
            map_blocks(compute_block, len(tasks), block_size=1)
        return reduce(operator.add, (parts[index] for index in range(len(parts.n))))

    def __add__(self, other: Moments) -> Moments:
        """Combine the moments of two disjoint sets of rows."""
        n = self.n + other.n
        other_fraction = other.n / np.maximum(n, 1)
        delta = other.mean - self.mean
        with np.errstate(over="ignore", invalid="ignore"):
            mean = self.mean + delta * other_fraction
            m2 = self.m2 + other.m2 + delta * (delta * (self.n * other_fraction))
        return Moments(n, mean, m2)

    def subtract(self, subset: Moments) -> Moments:
        """Return the moments that remain without a `subset` of the same rows. The arrays broadcast.

        Removing an outlier cancels the significant digits of `m2`, which may even become negative, so callers must
        compare it with the original `m2`. Where no rows remain, `mean` and `m2` are meaningless.
        """
        n = self.n - subset.n
        with np.errstate(over="ignore", invalid="ignore"):
            delta = (self.mean - subset.mean) * (subset.n > 0)
            count_ratio = subset.n / np.maximum(n, 1)
            mean = self.mean + delta * count_ratio
            m2 = self.m2 - subset.m2 - delta * (delta * self.n * count_ratio)
        return Moments(n, mean, m2)

    def __getitem__(self, index: object) -> Moments:
        """Apply a NumPy `index` to all three arrays."""
        return Moments(*(np.asarray(array[index]) for array in (self.n, self.mean, self.m2)))

    @property
    def variance(self) -> np.ndarray:
        """The maximum likelihood variance, `m2 / n`."""
        return self.m2 / np.maximum(self.n, 1)

    @cached_property
    def pooled(self) -> Moments:
        """The moments of all classes combined, shape (columns,)."""
        n = self.n.sum(axis=0)
        has_values = self.n > 0
        with np.errstate(over="ignore", invalid="ignore"):
            # Offsets from one class's mean give a constant column a variance of exactly 0.
            origin = np.where(n > 0, self.mean.max(axis=0, where=has_values, initial=-np.inf), 0)
            offsets = np.where(has_values, self.mean - origin, 0)
            mean_offset = (self.n * offsets).sum(axis=0) / np.maximum(n, 1)
            offsets -= mean_offset
            return Moments(n, origin + mean_offset, (self.m2 + offsets * (offsets * self.n)).sum(axis=0))


def _compute_run_moments(values: np.ndarray, run_lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return `n`, `mean` and `m2`, each of shape (columns, runs), by the corrected two-pass algorithm.

    The rows of `values`, shape (columns, rows), form consecutive runs of `run_lengths`. `values` is overwritten.
    """
    sum_runs = partial(np.add.reduceat, indices=np.cumsum(run_lengths) - run_lengths, axis=1)
    is_missing = np.isnan(values)
    n = np.broadcast_to(run_lengths, (len(values), len(run_lengths)))
    if has_missing_values := is_missing.any():
        np.putmask(values, is_missing, 0)
        n = n - sum_runs(is_missing, dtype=np.int32)
    divisor = np.maximum(n, 1)
    with np.errstate(over="ignore", invalid="ignore"):
        first_pass_mean = sum_runs(values) / divisor
        values -= first_pass_mean.repeat(run_lengths, axis=1)
        if has_missing_values:
            np.putmask(values, is_missing, 0)
        # Correcting for the rounding error of the first pass gives a constant column a variance of exactly 0.
        correction = sum_runs(values) / divisor
        m2 = sum_runs(np.square(values, out=values)) - n * correction**2
        return n, first_pass_mean + correction, np.maximum(m2, 0)


@dataclass(frozen=True, eq=False)
class GaussianLikelihood:
    """A normal distribution per class and column. `mean`, `variance` and `is_floored` have shape (classes, columns).

    `is_used`, shape (columns,), is False where the pooled variance is 0 or overflows; such a column scores 0.
    """

    mean: np.ndarray
    variance: np.ndarray
    is_used: np.ndarray
    is_floored: np.ndarray

    @classmethod
    def from_moments(cls, moments: Moments, variance_floor: float) -> Self:
        """Floor each variance at `variance_floor` × the pooled variance. A class with no values uses pooled moments."""
        pooled = moments.pooled
        has_values = moments.n > 0
        min_variance = variance_floor * pooled.variance
        is_used = (min_variance > np.finfo(float).tiny) & np.isfinite(min_variance)
        variance = np.where(has_values, moments.variance, pooled.variance)
        return cls(
            mean=np.where(has_values, moments.mean, pooled.mean),
            variance=np.where(is_used, np.maximum(variance, min_variance), 1.0),
            is_used=is_used,
            is_floored=is_used & (variance < min_variance),
        )

    def compute_log_densities(
        self,
        values: np.ndarray,
        column_indices: np.ndarray | list[int] | slice = slice(None),
        class_indices: np.ndarray | None = None,
    ) -> np.ndarray:
        """Return the log densities of `values`, shape (columns, rows), as (classes, columns, rows).

        `column_indices` selects the columns that `values` holds. `class_indices`, shape (classes, rows), selects
        different classes for each row. Missing values and unused columns give 0.
        """

        def align_with_rows(parameter: np.ndarray) -> np.ndarray:
            return parameter[..., None] if class_indices is None else parameter[class_indices].swapaxes(1, 2)

        variance = self.variance[:, column_indices]
        values = np.ascontiguousarray(values) if class_indices is None else np.asfortranarray(values)
        with np.errstate(over="ignore"):
            log_densities = values - align_with_rows(self.mean[:, column_indices])
            log_densities *= log_densities
            log_densities *= align_with_rows(-0.5 / variance)
        log_densities -= align_with_rows(0.5 * np.log(2 * np.pi * variance))
        is_ignored = np.isnan(values) | ~self.is_used[column_indices, None]
        if is_ignored.any():
            log_densities[:, is_ignored] = 0
        return log_densities

    def compute_log_likelihood(self, values: np.ndarray) -> np.ndarray:
        """Return the log densities of `values`, shape (columns, rows), summed over columns, as (classes, rows)."""
        weights = -0.5 / self.variance[:, None, :]
        log_normalizers = -0.5 * np.log(2 * np.pi * self.variance) * self.is_used
        scores = np.empty((len(weights), values.shape[1]))

        def score_block(block: slice) -> None:
            block_values = np.ascontiguousarray(values[:, block])
            is_ignored = np.isnan(block_values)
            is_ignored[~self.is_used] = True
            has_ignored_values = is_ignored.any()
            class_step = max(_VALUES_PER_BLOCK // max(block_values.size, 1), 1)
            for start in range(0, len(weights), class_step):
                classes = slice(start, start + class_step)
                with np.errstate(over="ignore"):
                    squared_deviations = block_values - self.mean[classes, :, None]
                    squared_deviations *= squared_deviations
                    if has_ignored_values:
                        np.copyto(squared_deviations, 0, where=is_ignored)
                    # A matrix product weights and sums the squared deviations in one pass.
                    scores[classes, block] = (weights[classes] @ squared_deviations)[:, 0]
            if has_ignored_values:
                scores[:, block] += log_normalizers @ ~is_ignored
            else:
                scores[:, block] += log_normalizers.sum(axis=1, keepdims=True)

        block_size = max(_VALUES_PER_BLOCK // len(values), _MIN_SCORING_BLOCK_ROWS)
        map_blocks(score_block, values.shape[1], block_size)
        return scores
