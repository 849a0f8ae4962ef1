"""Decision thresholds for one positive class: predictions, confusion tables and misclassification cost."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nbcore.data.labels import NO_PREDICTION
from nbcore.metrics.classification import ClassificationMetrics
from nbcore.metrics.confusion_table import OTHER_CLASSES, ConfusionTable
from nbcore.model.classifier import THRESHOLD_TOLERANCE_FACTOR
from nbcore.numerics import compute_posterior
from nbcore.training.leave_one_out.training_scores import LeaveOneOutScores
from nbcore.training.run import Run

# Posteriors concentrate near 0 and 1, so the grid consists of round numbers about evenly spaced in log odds.
_LOW_THRESHOLDS = [float(f"{mantissa}e{exponent}") for exponent in range(-9, -2) for mantissa in (1, 2, 5)]
_LOW_THRESHOLDS += [percent / 100 for percent in (1, 2, 3, 5, 7, 10, 15, 20, 25, 30, 35, 40, 45)]
THRESHOLD_GRID = (*_LOW_THRESHOLDS, 0.5, *(round(1 - threshold, 9) for threshold in reversed(_LOW_THRESHOLDS)))
# With more classes than this, the confusion tables are one-vs-rest.
MAX_THRESHOLD_TABLE_CLASSES = 4
_COST_RELATIVE_TOLERANCE = 1e-12
# Selecting a threshold requires this many positive rows and this many negative rows.
_MIN_ROWS_PER_SIDE = 2


@dataclass(frozen=True)
class MisclassificationCosts:
    """The cost of one error of each type."""

    false_negative: float = 1.0
    false_positive: float = 1.0

    def compute_total(self, false_negatives: int | np.ndarray, false_positives: int | np.ndarray) -> Any:
        """Return the total cost of the error counts, elementwise for arrays."""
        return self.false_negative * false_negatives + self.false_positive * false_positives


@dataclass(frozen=True, eq=False)
class ThresholdCostCurve:
    """The positive class's posterior in the positive rows and in the negative rows, each sorted in ascending order."""

    positive_probabilities: np.ndarray
    negative_probabilities: np.ndarray

    @classmethod
    def from_posteriors(cls, posteriors: np.ndarray, labels: np.ndarray, positive_index: int) -> Self:
        """Build the curve from `posteriors` of shape (rows, classes) and `labels` of shape (rows,)."""
        probabilities = posteriors[:, positive_index]
        is_positive = labels == positive_index
        return cls(np.sort(probabilities[is_positive]), np.sort(probabilities[~is_positive]))

    def count_false_negatives(self, thresholds: np.ndarray) -> np.ndarray:
        """Return the number of positive rows below each of `thresholds`."""
        return np.searchsorted(self.positive_probabilities, thresholds * THRESHOLD_TOLERANCE_FACTOR)

    def count_false_positives(self, thresholds: np.ndarray) -> np.ndarray:
        """Return the number of negative rows at or above each of `thresholds`."""
        true_negatives = np.searchsorted(self.negative_probabilities, thresholds * THRESHOLD_TOLERANCE_FACTOR)
        return len(self.negative_probabilities) - true_negatives

    def compute_cost(self, thresholds: np.ndarray, costs: MisclassificationCosts) -> np.ndarray:
        """Return the total misclassification cost at each of `thresholds`."""
        return costs.compute_total(self.count_false_negatives(thresholds), self.count_false_positives(thresholds))

    def find_min_cost_threshold(self, costs: MisclassificationCosts) -> float:
        """Return the threshold with the lowest total cost within the range of `THRESHOLD_GRID`.

        Ties go to grid values, then to fewer decimals, then to the threshold nearest in log odds to the one that is
        optimal for calibrated probabilities.
        """
        grid = np.array(THRESHOLD_GRID)
        low, high = grid[[0, -1]]
        cost_sum = costs.false_negative + costs.false_positive
        bayes_threshold = np.clip(costs.false_positive / cost_sum, low, high) if cost_sum else 0.5
        probabilities = np.concatenate([self.positive_probabilities, self.negative_probabilities, grid])
        probabilities = np.unique(probabilities.clip(low, high))
        midpoints = (probabilities[1:] + probabilities[:-1]) / 2
        min_cost = self.compute_cost(np.append(midpoints, grid), costs).min() * (1 + _COST_RELATIVE_TOLERANCE)
        midpoints = midpoints[self.compute_cost(midpoints, costs) <= min_cost]
        rounded_midpoints = (midpoints.round(decimals) for decimals in range(2, 15))
        for candidates in (grid, *rounded_midpoints, midpoints):
            is_in_range = (candidates >= low) & (candidates <= high)
            optimal = candidates[is_in_range & (self.compute_cost(candidates, costs) <= min_cost)]
            if len(optimal):
                break
        odds_ratios = optimal / (1 - optimal) * (1 - bayes_threshold) / bayes_threshold
        return float(optimal[np.abs(np.log(odds_ratios)).argmin()])


def select_min_cost_threshold(
    loo_scores: LeaveOneOutScores, positive_index: int, costs: MisclassificationCosts
) -> float | None:
    """Return the threshold with the lowest cost on `loo_scores`, or None for too few positive or negative rows."""
    posteriors = compute_posterior(loo_scores.log_scores)
    curve = ThresholdCostCurve.from_posteriors(posteriors, loo_scores.labels, positive_index)
    if min(len(curve.positive_probabilities), len(curve.negative_probabilities)) < _MIN_ROWS_PER_SIDE:
        return None
    return curve.find_min_cost_threshold(costs)


def predict_at_threshold(run: Run, positive_index: int, threshold: float) -> np.ndarray:
    """Return the predicted class of each test row, with `threshold` applied to class `positive_index`."""
    model = run.model
    settings = model.settings.with_changes(catch=model.classes[positive_index], threshold=threshold)
    return model.with_settings(settings).predict_classes(run.test_scores)


def compute_confusion_tables(run: Run, positive_index: int, thresholds: np.ndarray) -> list[ConfusionTable]:
    """Return the test confusion table at each of the ascending `thresholds`, in one pass over the rows."""
    model = run.model
    class_count = len(model.classes)
    is_positive_class = np.arange(class_count) == positive_index
    # The prediction for a row whose positive posterior is below the threshold.
    argmax_model = model.with_settings(model.settings.with_changes(threshold=None))
    fallback_predictions = argmax_model.predict_classes(np.where(is_positive_class, -np.inf, run.test_scores))
    if class_count > MAX_THRESHOLD_TABLE_CLASSES:
        row_classes = [OTHER_CLASSES, positive_index]
        table_indices = is_positive_class.astype(int)
    else:
        row_classes = list(range(class_count))
        table_indices = np.arange(class_count)
    row_count = len(row_classes)
    # A test row is predicted positive at every threshold before the first one that exceeds its posterior.
    first_negative_indices = np.searchsorted(
        thresholds * THRESHOLD_TOLERANCE_FACTOR, run.test_posterior[:, positive_index], side="right"
    )
    actual_indices = table_indices[run.training.test_labels]
    # NO_PREDICTION (-1) selects the appended last column.
    fallback_indices = np.append(table_indices, row_count)[fallback_predictions]
    shape = len(thresholds) + 1, row_count, row_count + 1
    cell_indices = np.ravel_multi_index((first_negative_indices, actual_indices, fallback_indices), shape)
    tables = np.bincount(cell_indices, minlength=np.prod(shape)).reshape(shape).cumsum(axis=0)
    tables[:, :, table_indices[positive_index]] = tables[-1].sum(axis=1) - tables.sum(axis=2)
    column_classes = [*row_classes, NO_PREDICTION] if tables[:-1, :, -1].any() else row_classes
    return [ConfusionTable(row_classes, column_classes, table[:, : len(column_classes)]) for table in tables[:-1]]


def count_class_errors(metrics: ClassificationMetrics, positive_index: int) -> tuple[int, int]:
    """Return the false negative and false positive counts of class `positive_index`."""
    true_positives = metrics.true_positives[positive_index]
    false_negatives = metrics.support[positive_index] - true_positives
    false_positives = metrics.predicted_counts[positive_index] - true_positives
    return int(false_negatives), int(false_positives)
