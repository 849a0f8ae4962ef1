"""One-vs-rest ROC and precision-recall curves."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nbcore.numerics import compute_class_log_odds

# Rounding ties the log odds that differ only through the order of summation.
_LOG_ODDS_DECIMALS = 9


@dataclass(frozen=True, eq=False)
class ThresholdCurve:
    """Cumulative true and false positives at each distinct `log_odds`, in descending order; shape (thresholds,).

    The rates are defined only if there are both positive and negative rows.
    """

    log_odds: np.ndarray
    true_positives: np.ndarray
    false_positives: np.ndarray

    @classmethod
    def from_scores(cls, scores: np.ndarray, labels: np.ndarray, positive_class: int) -> Self:
        """Rank joint log `scores`, shape (rows, classes), by the log odds of `positive_class`."""
        # scikit-learn's curve functions reject the infinite log odds that alpha 0 produces.
        log_odds = compute_class_log_odds(scores, positive_class).round(_LOG_ODDS_DECIMALS)
        thresholds, threshold_indices = np.unique(log_odds, return_inverse=True)
        is_positive = labels == positive_class
        positive_counts = np.bincount(threshold_indices[is_positive], minlength=len(thresholds))
        negative_counts = np.bincount(threshold_indices[~is_positive], minlength=len(thresholds))
        return cls(
            log_odds=thresholds[::-1],
            true_positives=positive_counts[::-1].cumsum(),
            false_positives=negative_counts[::-1].cumsum(),
        )

    @property
    def recall(self) -> np.ndarray:
        return self.true_positives / self.true_positives[-1]

    @property
    def false_positive_rate(self) -> np.ndarray:
        return self.false_positives / self.false_positives[-1]

    @property
    def precision(self) -> np.ndarray:
        return self.true_positives / (self.true_positives + self.false_positives)

    @property
    def roc_auc(self) -> float:
        """The probability that a positive row outranks a negative row; a tie counts as one half."""
        concordant_pair_count = np.trapezoid(np.append(0, self.true_positives), np.append(0, self.false_positives))
        return float(concordant_pair_count / self.true_positives[-1] / self.false_positives[-1])

    @property
    def average_precision(self) -> float:
        """The mean of `precision`, weighted by the increase in recall at each threshold."""
        return float(np.diff(self.true_positives, prepend=0) @ self.precision / self.true_positives[-1])

    def downsample_points(self, max_count: int) -> Self:
        """Return at most `max_count` points for plotting, evenly spaced along both curves."""
        if len(self.true_positives) <= max_count:
            return self
        precision_distances = np.abs(np.diff(self.precision, prepend=1)).cumsum()
        distances = precision_distances + self.recall + self.false_positive_rate
        indices = np.unique(np.searchsorted(distances, np.linspace(distances[0], distances[-1], max_count)))
        return type(self)(self.log_odds[indices], self.true_positives[indices], self.false_positives[indices])
