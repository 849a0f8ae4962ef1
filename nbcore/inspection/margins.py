"""Distance of each row from the decision boundary, in log odds."""

import math

import numpy as np

from nbcore.model.classifier import Model
from nbcore.numerics import compute_class_log_odds, compute_log_ratio


def compute_margins(model: Model, scores: np.ndarray) -> np.ndarray:
    """Return the change in log odds that would alter each prediction, for `scores` of shape (rows, classes)."""
    threshold = model.settings.threshold
    if threshold is None:
        return _compute_top_two_margin(scores)
    threshold_log_odds = math.log(threshold / (1 - threshold))
    threshold_margin = compute_class_log_odds(scores, model.positive_class_index) - threshold_log_odds
    is_positive_class = np.arange(len(model.classes)) == model.positive_class_index
    other_margin = _compute_top_two_margin(np.where(is_positive_class, -np.inf, scores))
    return np.where(threshold_margin >= 0, threshold_margin, np.minimum(-threshold_margin, other_margin))


def _compute_top_two_margin(scores: np.ndarray) -> np.ndarray:
    if scores.shape[1] == 2:
        return np.abs(compute_log_ratio(*scores.T))
    second_highest, highest = np.partition(scores, -2, axis=1)[:, -2:].T
    return compute_log_ratio(highest, second_highest)
