"""A confusion matrix truncated for display to its most confused classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nbcore.data.labels import NO_PREDICTION
from nbcore.metrics.classification import ClassificationMetrics, divide_or_nan

# The predicted class that aggregates all classes without a column of their own.
OTHER_CLASSES = -2


@dataclass(frozen=True, eq=False)
class ConfusionTable:
    """`counts[i, j]` rows of class `true_classes[i]` were predicted as `predicted_classes[j]`.

    A predicted class is a class index, OTHER_CLASSES or NO_PREDICTION.
    """

    true_classes: list[int]
    predicted_classes: list[int]
    counts: np.ndarray

    @classmethod
    def from_metrics(cls, metrics: ClassificationMetrics, max_classes: int) -> Self:
        """Keep up to `max_classes`, and add the OTHER_CLASSES and NO_PREDICTION columns if they are not all zero."""
        class_count = len(metrics.count_matrix)
        if class_count <= max_classes:
            return cls.from_classes(metrics, list(range(class_count)))
        return cls.from_classes(metrics, _select_most_confused_classes(metrics, max_classes))

    @classmethod
    def from_classes(cls, metrics: ClassificationMetrics, classes: list[int]) -> Self:
        """Like `from_metrics`, for the class indices `classes`."""
        counts = metrics.count_matrix[np.ix_(classes, classes)]
        no_prediction_counts = metrics.count_matrix[classes, -1]
        other_class_counts = metrics.support[classes] - counts.sum(axis=1) - no_prediction_counts
        extra_columns = {
            predicted_class: column
            for predicted_class, column in ((OTHER_CLASSES, other_class_counts), (NO_PREDICTION, no_prediction_counts))
            if column.any()
        }
        return cls(
            true_classes=classes,
            predicted_classes=[*classes, *extra_columns],
            counts=np.column_stack([counts, *extra_columns.values()]),
        )

    @property
    def row_fractions(self) -> np.ndarray:
        """`counts` divided by its row sums."""
        return divide_or_nan(self.counts, self.counts.sum(axis=1, keepdims=True))


def _select_most_confused_classes(metrics: ClassificationMetrics, max_count: int) -> list[int]:
    """Return `max_count` sorted class indices: the most confused pairs, then by false negatives, then by support."""
    selected_classes: set[int] = set()
    for true_class, predicted_class, _ in metrics.find_top_confusions(max_count**2):
        extended_classes = selected_classes | {true_class, predicted_class}
        if len(extended_classes) <= max_count:
            selected_classes = extended_classes
    false_negatives = metrics.support - metrics.true_positives
    ranked_classes = np.lexsort((-metrics.support, -false_negatives)).tolist()
    remaining_classes = [index for index in ranked_classes if index not in selected_classes]
    return sorted([*selected_classes, *remaining_classes][:max_count])
