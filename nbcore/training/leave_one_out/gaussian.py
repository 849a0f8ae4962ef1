"""Leave-one-out log densities for numeric columns."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nbcore.model.gaussian import GaussianLikelihood, Moments
from nbcore.parallel import map_blocks
from nbcore.training.leave_one_out.folds import LeaveOneOutFolds
from nbcore.training.run import TrainTestData

# If subtraction leaves a smaller fraction of `m2`, cancellation has cost too many digits.
_MIN_REMAINING_M2_FRACTION = 1e-4
_VALUES_PER_BLOCK = 60_000


@dataclass(frozen=True, eq=False)
class GaussianLooScorer:
    """Treats each (column, fold) pair as a separate column, so that one `GaussianLikelihood` scores them all."""

    # The moments of all training rows, shape (classes, columns).
    full_moments: Moments
    # The (class, fold) pairs in which rows are removed, and the moments that remain, shape (pairs, columns).
    class_indices: np.ndarray
    fold_indices: np.ndarray
    remaining_moments: Moments
    # The held-out values, shape (columns, rows).
    values: np.ndarray

    @classmethod
    def from_folds(cls, folds: LeaveOneOutFolds, training: TrainTestData) -> Self:
        """Subtract each of `folds` from the moments of `training`."""
        cell_indices, cell_moments = _compute_remaining_moments(folds, training)
        fold_indices, class_indices = np.nonzero(folds.removed_class_counts)
        remaining = cell_moments[np.searchsorted(cell_indices, folds.compute_cell_indices(fold_indices, class_indices))]
        values = training.encoded.numbers.take(folds.rows, axis=1)
        return cls(training.counts.moments, class_indices, fold_indices, remaining, values)

    def compute_log_densities(self, variance_floor: float) -> np.ndarray:
        """Return the log densities of the held-out values, shape (columns, rows, classes)."""
        class_count = len(self.full_moments.n)
        column_count, row_count = self.values.shape
        log_densities = np.empty((class_count, column_count, row_count))

        def score_columns(columns: slice) -> None:
            likelihood = GaussianLikelihood.from_moments(self._expand_to_folds(columns), variance_floor)
            values = self.values[columns]
            scores = likelihood.compute_log_densities(values.reshape(-1, 1))
            log_densities[:, columns] = scores.reshape(class_count, *values.shape)

        map_blocks(score_columns, column_count, _VALUES_PER_BLOCK // (class_count * row_count + 1) + 1)
        return log_densities.transpose(1, 2, 0)

    def _expand_to_folds(self, columns: slice) -> Moments:
        """Return the moments that each fold trains on, shape (classes, columns × rows)."""

        def expand_statistic(full_statistic: np.ndarray, remaining_statistic: np.ndarray) -> np.ndarray:
            statistic = np.repeat(full_statistic[:, columns, None], self.values.shape[1], axis=2)
            statistic[self.class_indices, :, self.fold_indices] = remaining_statistic[:, columns]
            return statistic.reshape(len(statistic), -1)

        full, remaining = self.full_moments, self.remaining_moments
        return Moments(
            n=expand_statistic(full.n, remaining.n),
            mean=expand_statistic(full.mean, remaining.mean),
            m2=expand_statistic(full.m2, remaining.m2),
        )


def _compute_remaining_moments(folds: LeaveOneOutFolds, training: TrainTestData) -> tuple[np.ndarray, Moments]:
    """Return the sorted indices of the nonempty cells, and each one's class moments without it (cells, columns)."""
    numbers = training.encoded.numbers
    cell_indices, member_cells = np.unique(folds.member_cell_indices, return_inverse=True)
    cell_classes = cell_indices % len(folds.class_counts)
    full = training.counts.moments[cell_classes]
    removed = Moments.from_values(numbers[:, folds.member_rows], member_cells, len(cell_indices))
    remaining = full.subtract(removed)
    # Subtracting an outlier causes catastrophic cancellation, so those cells are recomputed from the rows.
    # A class has at most two such cells in each column. The negation also selects NaN.
    is_imprecise = ~(remaining.m2 >= _MIN_REMAINING_M2_FRACTION * full.m2) & (remaining.n > 0)
    for cell, column in zip(*np.nonzero(is_imprecise), strict=True):
        is_remaining = training.edited_split.is_train & (training.labels == cell_classes[cell])
        is_remaining[folds.member_rows[member_cells == cell]] = False
        values = numbers[[column]].compress(is_remaining, axis=1)
        recomputed = Moments.from_values(values, np.zeros(values.size, np.int32), 1)
        remaining.mean[cell, column] = recomputed.mean[0, 0]
        remaining.m2[cell, column] = recomputed.m2[0, 0]
    is_empty = remaining.n == 0
    remaining.mean[is_empty] = 0
    remaining.m2[is_empty] = 0
    return cell_indices, remaining
