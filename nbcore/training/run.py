"""A model together with its training and test data."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from nbcore.data.diagnostics.base import Diagnostic
from nbcore.data.edits import EditedSplit
from nbcore.data.example import Example
from nbcore.data.table import Dataset
from nbcore.metrics.classification import ClassificationMetrics
from nbcore.metrics.coverage import CoverageCurve, CoverageMetrics
from nbcore.metrics.probability_scores import compute_calibration_error, compute_log_loss
from nbcore.model.classifier import Model
from nbcore.model.counts import SufficientStatistics
from nbcore.model.encoding import EncodedFeatures
from nbcore.model.review import ReviewRule, compute_confidences
from nbcore.numerics import compute_posterior


@dataclass(frozen=True, eq=False)
class TrainTestData:
    """The part of a run that is independent of alpha, the priors and the threshold.

    Row indices refer to `encoded`, which holds the dataset's rows followed by the added examples.
    """

    dataset: Dataset
    # For each of the dataset's rows, the index of the first row with the same text.
    duplicate_group_ids: np.ndarray
    edited_split: EditedSplit
    encoded: EncodedFeatures
    test_rows: np.ndarray
    test_encoded: EncodedFeatures
    # Computed from the training rows only.
    counts: SufficientStatistics
    split_diagnostics: tuple[Diagnostic, ...] = ()
    # For each of the dataset's rows, the index of the first row of its group, if folds follow a split by group.
    split_group_ids: np.ndarray | None = None

    @property
    def labels(self) -> np.ndarray:
        return self.edited_split.labels

    @property
    def has_training_rows(self) -> bool:
        """False if the counts came from a model file."""
        return len(self.train_rows) > 0

    @property
    def has_test_rows(self) -> bool:
        return len(self.test_rows) > 0

    @cached_property
    def train_rows(self) -> np.ndarray:
        return np.flatnonzero(self.edited_split.is_train)

    @cached_property
    def test_labels(self) -> np.ndarray:
        return self.labels[self.test_rows]

    @cached_property
    def all_duplicate_group_ids(self) -> np.ndarray:
        """`duplicate_group_ids` extended to the added examples, which may duplicate a row or each other."""
        messages = self.dataset.features.messages
        group_ids_by_text = {}
        added_group_ids = []
        for row, example in enumerate(self.edited_split.added_examples, self.dataset.row_count):
            text = example.message
            if messages is not None and text.strip() and text not in group_ids_by_text:
                matching_row = pc.index(messages, text).as_py()
                group_ids_by_text[text] = self.duplicate_group_ids[matching_row] if matching_row >= 0 else row
            added_group_ids.append(group_ids_by_text.get(text, row))
        return np.append(self.duplicate_group_ids, np.array(added_group_ids, int))

    @cached_property
    def fold_group_ids(self) -> np.ndarray:
        """For each row, the first row of the group that a leave-one-out fold removes with it."""
        group_ids = self.all_duplicate_group_ids
        if self.split_group_ids is None:
            return group_ids
        # An added example joins the group of the row that it duplicates.
        extended_ids = np.append(self.split_group_ids, np.arange(self.dataset.row_count, len(group_ids)))
        return np.append(self.split_group_ids, extended_ids[group_ids[self.dataset.row_count :]])

    def get_example(self, row: int) -> Example:
        """Return the feature values of `row`, which may be an added example."""
        if row < self.dataset.row_count:
            return Example.from_features(self.dataset.features, row)
        return self.edited_split.added_examples[row - self.dataset.row_count]


@dataclass(frozen=True, eq=False)
class Run:
    """A model, its data, and its lazily computed test results."""

    training: TrainTestData
    model: Model

    @property
    def has_training_rows(self) -> bool:
        """False if the model came from a model file."""
        return self.training.has_training_rows

    @property
    def has_test_rows(self) -> bool:
        return self.training.has_test_rows

    @cached_property
    def test_scores(self) -> np.ndarray:
        """Joint log scores, of shape (test rows, classes)."""
        return self.model.compute_log_scores(self.training.test_encoded)

    @cached_property
    def test_posterior(self) -> np.ndarray:
        """Posterior probabilities, of shape (test rows, classes)."""
        return compute_posterior(self.test_scores)

    @cached_property
    def test_predictions(self) -> np.ndarray:
        """Class indices or `NO_PREDICTION`, of shape (test rows,)."""
        return self.model.predict_classes(self.test_scores)

    @cached_property
    def test_correct_mask(self) -> np.ndarray:
        """Whether each of `test_predictions` is the row's label."""
        return self.test_predictions == self.training.test_labels

    @cached_property
    def evaluation(self) -> ClassificationMetrics:
        return ClassificationMetrics.from_predictions(
            self.training.test_labels, self.test_predictions, len(self.model.classes)
        )

    @cached_property
    def log_loss(self) -> float | None:
        """The mean negative log posterior of the test labels, or None without test rows."""
        return compute_log_loss(self.test_posterior, self.training.test_labels) if self.has_test_rows else None

    @cached_property
    def calibration_error(self) -> float | None:
        """The expected calibration error on the test rows, or None without test rows."""
        return compute_calibration_error(self.test_posterior, self.training.test_labels) if self.has_test_rows else None

    @cached_property
    def test_confidences(self) -> np.ndarray:
        """The log odds of each test row's predicted class, of shape (test rows,)."""
        return compute_confidences(self.test_scores, self.test_predictions)

    @cached_property
    def coverage_curve(self) -> CoverageCurve:
        """The test rows that each confidence cutoff accepts, and the errors among them."""
        return CoverageCurve.from_confidences(self.test_confidences, ~self.test_correct_mask)

    @property
    def coverage(self) -> float | None:
        """The fraction of the test rows that need no review, or None without test rows or `max_error`."""
        return self.measure_review_rule(self.model.review_rule).coverage

    @property
    def accepted_error_rate(self) -> float | None:
        """The error rate of the test rows that need no review, or None if there are none or without `max_error`."""
        return self.measure_review_rule(self.model.review_rule).accepted_error_rate

    def measure_review_rule(self, rule: ReviewRule | None) -> CoverageMetrics:
        """Count the test rows that `rule` accepts, and the errors among them. None gives zero counts."""
        if rule is None:
            return CoverageMetrics(0, 0, 0)
        is_accepted = ~rule.mask_unconfident_rows(self.test_confidences)
        is_error = ~self.test_correct_mask
        return CoverageMetrics(len(is_error), int(is_accepted.sum()), int((is_accepted & is_error).sum()))

    @cached_property
    def baseline(self) -> tuple[int, ClassificationMetrics]:
        """The majority training class and the test metrics of always predicting it."""
        labels = self.training.test_labels
        majority_class = int(self.model.counts.class_counts.argmax())
        return majority_class, ClassificationMetrics.from_predictions(
            labels, np.full(len(labels), majority_class), len(self.model.classes)
        )
