"""The calibration curve, and Poisson tests of the error count that the probabilities predict."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import ClassVar, Self

import numpy as np
import scipy

from nbcore.metrics.classification import divide_or_nan

CALIBRATION_BIN_EDGES = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
_CONFIDENT_PROBABILITY = CALIBRATION_BIN_EDGES[-1]
# One-sided. A difference with a larger p-value is not reported as miscalibration.
_SIGNIFICANCE_LEVEL = 0.025


class CalibrationOutcome(Enum):
    """What the error count tests of a `CalibrationCurve` show."""

    OVERCONFIDENT = auto()
    UNDERCONFIDENT = auto()
    # Only the predictions at or above the confidence threshold have too many errors.
    OVERCONFIDENT_ABOVE_THRESHOLD = auto()
    CALIBRATED = auto()


@dataclass(frozen=True)
class ErrorCountTest:
    """A Poisson test of the observed `error_count` against the `expected_error_count` of the probabilities."""

    prediction_count: int
    expected_error_count: float
    error_count: int

    @classmethod
    def from_predictions(cls, error_probabilities: np.ndarray, is_error: np.ndarray) -> Self:
        """Sum `error_probabilities` and `is_error`, both of shape (rows,)."""
        return cls(
            prediction_count=len(error_probabilities),
            expected_error_count=float(error_probabilities.sum()),
            error_count=int(is_error.sum()),
        )

    @property
    def is_overconfident(self) -> bool:
        """Whether there are significantly more errors than expected."""
        return (
            self.error_count > 0
            and scipy.special.pdtrc(self.error_count - 1, self.expected_error_count) < _SIGNIFICANCE_LEVEL
        )

    @property
    def is_underconfident(self) -> bool:
        """Whether there are significantly fewer errors than expected."""
        return scipy.special.pdtr(self.error_count, self.expected_error_count) < _SIGNIFICANCE_LEVEL


@dataclass(frozen=True, eq=False)
class CalibrationCurve:
    """Predicted probability against observed frequency. The arrays have one item per bin of CALIBRATION_BIN_EDGES."""

    row_counts: np.ndarray
    mean_probabilities: np.ndarray
    positive_counts: np.ndarray
    overall_test: ErrorCountTest
    confident_test: ErrorCountTest
    # The minimum probability of a prediction that `confident_test` counts.
    confidence_threshold: ClassVar[float] = _CONFIDENT_PROBABILITY

    @classmethod
    def from_posteriors(cls, posteriors: np.ndarray, labels: np.ndarray, class_index: int | None) -> Self:
        """Bin the probability of `class_index` against the rest or, if it is None, of each row's top class.

        `posteriors` has shape (rows, classes) and `labels` (rows,). Rows impossible in every class are skipped.
        """
        is_possible = posteriors.any(axis=1)
        posteriors = posteriors[is_possible]
        labels = labels[is_possible]
        positive_classes = posteriors.argmax(axis=1) if class_index is None else class_index
        probabilities = posteriors[np.arange(len(labels)), positive_classes]
        is_positive = labels == positive_classes

        is_predicted_positive = np.ones(len(labels), bool) if class_index is None else probabilities >= 0.5
        error_probabilities = np.where(is_predicted_positive, 1 - probabilities, probabilities)
        is_error = is_predicted_positive != is_positive
        is_confident = error_probabilities <= 1 - _CONFIDENT_PROBABILITY

        bin_indices = np.digitize(probabilities, CALIBRATION_BIN_EDGES)
        bin_count = len(CALIBRATION_BIN_EDGES) + 1
        row_counts = np.bincount(bin_indices, minlength=bin_count)
        probability_sums = np.bincount(bin_indices, weights=probabilities, minlength=bin_count)
        return cls(
            row_counts=row_counts,
            mean_probabilities=divide_or_nan(probability_sums, row_counts),
            positive_counts=np.bincount(bin_indices[is_positive], minlength=bin_count),
            overall_test=ErrorCountTest.from_predictions(error_probabilities, is_error),
            confident_test=ErrorCountTest.from_predictions(error_probabilities[is_confident], is_error[is_confident]),
        )

    @property
    def outcome(self) -> CalibrationOutcome:
        if self.overall_test.is_overconfident:
            return CalibrationOutcome.OVERCONFIDENT
        if self.overall_test.is_underconfident:
            return CalibrationOutcome.UNDERCONFIDENT
        if self.confident_test.is_overconfident:
            return CalibrationOutcome.OVERCONFIDENT_ABOVE_THRESHOLD
        return CalibrationOutcome.CALIBRATED
