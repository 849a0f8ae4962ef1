"""The leave-one-out result of one candidate, and the metrics that rank candidates."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np

from nbcore.metrics.probability_scores import compute_row_log_losses
from nbcore.numerics import compute_posterior, optimize_memory_layout
from nbcore.settings import Settings
from nbcore.training.leave_one_out.scorer import LeaveOneOutScorer

type SearchMetric = Literal["accuracy", "balanced_accuracy", "log_loss"]
SEARCH_METRICS: tuple[SearchMetric, ...] = ("accuracy", "balanced_accuracy", "log_loss")


@dataclass(frozen=True, eq=False)
class Trial:
    """The result of `settings` on the training `rows`, each left out in turn. Arrays have shape (rows,)."""

    settings: Settings
    rows: np.ndarray
    labels: np.ndarray
    is_correct: np.ndarray
    # None unless the search ranks by log loss.
    log_losses: np.ndarray | None = None

    @classmethod
    def from_scores(
        cls, settings: Settings, scorer: LeaveOneOutScorer, scores: np.ndarray, *, has_log_losses: bool = False
    ) -> Self:
        """Build the trial from `scores`, shape (rows, classes), of the rows of `scorer`."""
        scores = optimize_memory_layout(scores)
        is_correct = scorer.model.predict_classes(scores) == scorer.labels
        log_losses = compute_row_log_losses(compute_posterior(scores), scorer.labels) if has_log_losses else None
        return cls(settings, scorer.rows, scorer.labels, is_correct, log_losses)

    @property
    def accuracy(self) -> float:
        return float(self.is_correct.mean())

    @cached_property
    def _balancing_weights(self) -> np.ndarray:
        support = np.bincount(self.labels)
        return len(self.labels) / (np.count_nonzero(support) * support[self.labels])

    def compute_row_utilities(self, metric: SearchMetric) -> np.ndarray:
        """Return a value for each row, higher for a better result, whose mean is `metric` or the negated log loss."""
        if metric == "log_loss":
            assert self.log_losses is not None
            return -self.log_losses
        return self.is_correct * (self._balancing_weights if metric == "balanced_accuracy" else 1.0)

    def compute_utility(self, metric: SearchMetric) -> float:
        """Return `metric`, negated if it is the log loss, so that higher is better."""
        return float(self.compute_row_utilities(metric).mean())

    def compute_metric(self, metric: SearchMetric) -> float:
        """Return the value of `metric`."""
        return abs(self.compute_utility(metric))

    def is_significantly_better(
        self, other: Trial, metric: SearchMetric = "accuracy", standard_errors: float = 1
    ) -> bool:
        """Return whether the gain over `other` on shared rows exceeds `standard_errors`.

        For accuracy, this is McNemar's statistic.
        """
        utilities, other_utilities = self.compute_row_utilities(metric), other.compute_row_utilities(metric)
        if self.rows is not other.rows:
            _, indices, other_indices = np.intersect1d(self.rows, other.rows, assume_unique=True, return_indices=True)
            utilities, other_utilities = utilities[indices], other_utilities[other_indices]
        gains = utilities - other_utilities
        return bool(gains.sum() > standard_errors * np.sqrt(np.square(gains).sum()))
