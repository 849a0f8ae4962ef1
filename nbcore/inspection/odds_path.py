"""The running log odds that decide between the predicted class and a contrast class, and their decision boundary."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nbcore.inspection.score_steps import ScoreStep
from nbcore.model.classifier import Model
from nbcore.numerics import compute_class_log_odds, compute_log_ratio


@dataclass(frozen=True, eq=False)
class OddsPath:
    """`log_odds` after each step and the `contributions` of each step, both of shape (steps,).

    Log odds above `boundary` favor the predicted class. If `has_threshold`, they compare the positive class with all
    other classes together, as the threshold does; otherwise they compare the two classes.
    """

    log_odds: np.ndarray
    contributions: np.ndarray
    boundary: float = 0.0
    has_threshold: bool = False


def compute_odds_path(model: Model, steps: Sequence[ScoreStep], predicted_class: int, contrast_class: int) -> OddsPath:
    """Return the path of `steps`. The model's threshold applies if either class is the positive class."""
    class_pair = [predicted_class, contrast_class]
    log_scores = np.array([step.log_scores for step in steps])
    log_factors = np.array([step.log_factors for step in steps])
    log_odds = compute_log_ratio(*log_scores[:, class_pair].T)
    contributions = compute_log_ratio(*log_factors[:, class_pair].T)
    threshold = model.settings.threshold
    if threshold is None or model.positive_class_index not in class_pair:
        return OddsPath(log_odds, contributions)
    sign = 1 if predicted_class == model.positive_class_index else -1
    if len(model.classes) > 2:
        log_odds = sign * compute_class_log_odds(log_scores, model.positive_class_index)
        contributions = compute_log_ratio(log_odds, np.append(0, log_odds[:-1]))
    boundary = sign * math.log(threshold / (1 - threshold))
    return OddsPath(log_odds, contributions, boundary, has_threshold=True)
