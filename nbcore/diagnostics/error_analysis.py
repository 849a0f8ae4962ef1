"""The test rows in a confusion matrix cell, and the training rows that are probably mislabeled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nbcore.data.labels import NO_PREDICTION
from nbcore.metrics.confusion_table import OTHER_CLASSES
from nbcore.numerics import compute_class_log_odds, compute_log_ratio
from nbcore.training.run import Run

# A row is suspected to be mislabeled if its leave-one-out odds for another class over its label reach this value.
MISLABEL_ODDS_THRESHOLD = 9
# If a larger fraction of the rows is suspected, the classes overlap, and only the most confident rows are listed.
_MAX_SUSPECTED_FRACTION = 0.1
_MAX_LISTED_OVERLAP_ROWS = 25


@dataclass(frozen=True, eq=False)
class RowPredictions:
    """Row indices, their predicted classes, and those classes' one-vs-rest log odds. All have shape (rows,)."""

    rows: np.ndarray
    predicted: np.ndarray
    log_odds: np.ndarray

    def take_rows(self, indices: np.ndarray) -> RowPredictions:
        """Return the entries at `indices`, which index these arrays and not the dataset."""
        return RowPredictions(self.rows[indices], self.predicted[indices], self.log_odds[indices])


@dataclass(frozen=True, eq=False)
class LabelReview:
    """The rows to review, out of `suspected_count` suspected mislabeled rows."""

    listed: RowPredictions
    suspected_count: int
    has_class_overlap: bool


def find_confusion_cell_rows(
    run: Run, predictions: np.ndarray, true_class: int, predicted_class: int, listed_classes: Sequence[int]
) -> RowPredictions:
    """Return the test rows in one cell of the confusion matrix of `predictions` (test rows,).

    `OTHER_CLASSES`, as `true_class` or `predicted_class`, matches every class that is not in `listed_classes`.
    """

    def match_class(class_indices: np.ndarray, expected: int) -> np.ndarray:
        if expected == OTHER_CLASSES:
            return ~np.isin(class_indices, [*listed_classes, NO_PREDICTION])
        return class_indices == expected

    is_in_cell = match_class(run.training.test_labels, true_class) & match_class(predictions, predicted_class)
    return _sort_by_error_confidence(run, predictions, is_in_cell)


def find_false_negatives(run: Run, class_index: int) -> RowPredictions:
    """Return the test rows of the class `class_index` that were not predicted as that class."""
    predictions = run.test_predictions
    is_false_negative = (run.training.test_labels == class_index) & (predictions != class_index)
    return _sort_by_error_confidence(run, predictions, is_false_negative)


def _sort_by_error_confidence(run: Run, predictions: np.ndarray, mask: np.ndarray) -> RowPredictions:
    """Return the test rows in `mask`: errors by descending confidence, then the rest by ascending confidence."""
    predicted = predictions[mask]
    log_odds = compute_class_log_odds(run.test_scores[mask], predicted)
    is_correct = predicted == run.training.test_labels[mask]
    order = np.lexsort((np.where(is_correct, log_odds, -log_odds), is_correct))
    return RowPredictions(run.training.test_rows[mask], predicted, log_odds).take_rows(order)


def find_suspected_mislabeled_rows(run: Run, rows: np.ndarray, scores: np.ndarray) -> RowPredictions:
    """Return the training `rows` whose leave-one-out `scores` (rows, classes) favor another class, by confidence."""
    labels = run.training.labels[rows]
    predicted = scores.argmax(axis=1)
    indices = np.arange(len(rows))
    log_ratios = compute_log_ratio(scores[indices, predicted], scores[indices, labels])
    is_suspected = (log_ratios >= np.log(MISLABEL_ODDS_THRESHOLD)) & _find_multi_group_classes(run)[labels]
    suspected = np.flatnonzero(is_suspected)
    log_odds = compute_class_log_odds(scores[suspected], predicted[suspected])
    order = np.argsort(-log_odds, kind="stable")
    return RowPredictions(rows[suspected], predicted[suspected], log_odds).take_rows(order)


def select_rows_to_review(run: Run, rows: np.ndarray, scores: np.ndarray) -> LabelReview:
    """Apply `find_suspected_mislabeled_rows`, and keep only the most confident rows if the classes overlap."""
    suspected = find_suspected_mislabeled_rows(run, rows, scores)
    count = len(suspected.rows)
    has_class_overlap = count > _MAX_SUSPECTED_FRACTION * len(rows)
    listed_count = min(count, _MAX_LISTED_OVERLAP_ROWS) if has_class_overlap else count
    return LabelReview(suspected.take_rows(np.arange(listed_count)), count, has_class_overlap)


def _find_multi_group_classes(run: Run) -> np.ndarray:
    """Return a mask of the classes that have more than one duplicate group of training rows.

    Leaving out the only group empties its class, which is no evidence against the label.
    """
    training = run.training
    class_count = len(run.model.classes)
    group_ids = training.all_duplicate_group_ids[training.train_rows]
    labels = training.labels[training.train_rows]
    reference_group_ids = np.zeros(class_count, int)
    reference_group_ids[labels] = group_ids
    return np.bincount(labels[group_ids != reference_group_ids[labels]], minlength=class_count) > 0
