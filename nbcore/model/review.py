"""The rule that refers the least confident predictions to a person."""

from dataclasses import dataclass

import numpy as np

from nbcore.data.labels import NO_PREDICTION
from nbcore.numerics import compute_class_log_odds

# Log odds are clipped to this magnitude, so that every cutoff is a JSON number.
MAX_CONFIDENCE = 1e9
# Mathematically equal log odds can differ by rounding error, depending on the order of summation.
_CONFIDENCE_DECIMALS = 9


@dataclass(frozen=True)
class ReviewRule:
    """The cutoff that was selected for the `max_error` setting. The field names are part of the model file format."""

    # The lowest accepted confidence. None if no cutoff meets `max_error`, so that every row needs review.
    min_log_odds: float | None
    # The number of training rows that it was selected on.
    row_count: int

    @property
    def accepts_all_predictions(self) -> bool:
        return self.min_log_odds is not None and self.min_log_odds <= -MAX_CONFIDENCE

    def compute_review_mask(self, scores: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """Return which rows need review, for log `scores` (rows, classes) and their `predictions` (rows,)."""
        return self.mask_unconfident_rows(compute_confidences(scores, predictions))

    def mask_unconfident_rows(self, confidences: np.ndarray) -> np.ndarray:
        """Return which rows need review, for the result of `compute_confidences`."""
        return confidences < (np.inf if self.min_log_odds is None else self.min_log_odds)


def compute_confidences(scores: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """Return each row's log odds of its predicted class, or -inf for NO_PREDICTION."""
    log_odds = compute_class_log_odds(scores, predictions).clip(-MAX_CONFIDENCE, MAX_CONFIDENCE)
    return np.where(predictions == NO_PREDICTION, -np.inf, log_odds.round(_CONFIDENCE_DECIMALS))
