"""Accuracy, precision, recall and F1 from a confusion matrix."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

# The standard normal quantile of a two-sided 95% interval.
_Z_95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, eq=False)
class ClassificationMetrics:
    """Metrics of `count_matrix[true, predicted]`, shape (classes, classes + 1).

    The last column counts the rows that are impossible in every class. Per-class metrics have shape (classes,). A
    ratio whose denominator is 0 is NaN.
    """

    count_matrix: np.ndarray

    @classmethod
    def from_predictions(cls, labels: np.ndarray, predictions: np.ndarray, class_count: int) -> Self:
        """Count `labels` against `predictions`: class indices of shape (rows,), negative for no prediction."""
        column_count = class_count + 1
        flat_indices = labels.astype(np.intp) * column_count + np.where(predictions < 0, class_count, predictions)
        counts = np.bincount(flat_indices, minlength=class_count * column_count)
        return cls(counts.reshape(class_count, column_count))

    @property
    def confusion(self) -> np.ndarray:
        """`count_matrix`, without its last column if that is all zero."""
        return self.count_matrix if self.count_matrix[:, -1].any() else self.count_matrix[:, :-1]

    @property
    def row_count(self) -> int:
        return int(self.count_matrix.sum())

    @property
    def correct_count(self) -> int:
        return int(self.count_matrix.trace())

    @property
    def accuracy(self) -> float:
        return self.correct_count / self.row_count if self.row_count else np.nan

    @property
    def accuracy_interval(self) -> tuple[float, float]:
        """The 95% confidence interval of `accuracy`."""
        return compute_wilson_interval(self.correct_count, self.row_count)

    @property
    def support(self) -> np.ndarray:
        """The row count of each true class."""
        return self.count_matrix.sum(axis=1)

    @property
    def predicted_counts(self) -> np.ndarray:
        """The row count of each predicted class."""
        return self.count_matrix[:, :-1].sum(axis=0)

    @property
    def true_positives(self) -> np.ndarray:
        return self.count_matrix.diagonal()

    @property
    def precision(self) -> np.ndarray:
        return divide_or_nan(self.true_positives, self.predicted_counts)

    @property
    def recall(self) -> np.ndarray:
        return divide_or_nan(self.true_positives, self.support)

    @property
    def f1(self) -> np.ndarray:
        return divide_or_nan(2 * self.true_positives, self.support + self.predicted_counts)

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that have rows."""
        return float(np.nanmean(self.recall)) if self.row_count else np.nan

    def find_top_confusions(self, max_count: int) -> list[tuple[int, int, int]]:
        """Return (true class, predicted class, row count) for the `max_count` most frequent errors."""
        error_counts = self.count_matrix[:, :-1].copy()
        np.fill_diagonal(error_counts, 0)
        flat_indices = np.argsort(-error_counts, axis=None, kind="stable")[:max_count].tolist()
        class_pairs = [divmod(flat_index, len(error_counts)) for flat_index in flat_indices]
        return [
            (true_class, predicted_class, row_count)
            for true_class, predicted_class in class_pairs
            if (row_count := int(error_counts[true_class, predicted_class]))
        ]


def compute_wilson_interval(success_count: int, trial_count: int) -> tuple[float, float]:
    """Return the 95% Wilson score interval of `success_count` / `trial_count`, or NaNs if there are no trials."""
    # `scipy.stats.binomtest` gives the same interval, but importing it would slow the start of `nbexplain evaluate`.
    if trial_count == 0:
        return np.nan, np.nan
    failure_count = trial_count - success_count
    center = (success_count + _Z_95**2 / 2) / (trial_count + _Z_95**2)
    margin = _Z_95 / (trial_count + _Z_95**2) * np.sqrt(success_count * failure_count / trial_count + _Z_95**2 / 4)
    lower = center - margin if success_count else 0.0
    upper = center + margin if failure_count else 1.0
    return lower, upper


def divide_or_nan(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Return `numerator / denominator`, where 0/0 is NaN and emits no warning."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return numerator / denominator
