"""The factors, posterior and normalizer at one point of a decision surface."""

from dataclasses import dataclass

import numpy as np

from nbcore.inspection.decision_surface import FeaturePair
from nbcore.numerics import compute_log_normalizer, compute_posterior


@dataclass(frozen=True, eq=False)
class PointExplanation:
    """`log_factors` is the result of `FeaturePair.compute_log_factors`; the other arrays have shape (classes,)."""

    log_factors: np.ndarray
    log_scores: np.ndarray
    posterior: np.ndarray
    log_normalizer: float
    # Class indices: those that the decision rule selects first, then by descending score.
    ranked_classes: np.ndarray
    # The first selected class, or None if every class has zero probability.
    predicted_class: int | None


def explain_point(feature_pair: FeaturePair, x: float, y: float) -> PointExplanation:
    """Explain the prediction at (`x`, `y`), given in the units of the columns of `feature_pair`."""
    log_factors = feature_pair.compute_log_factors(x, y)
    log_scores = log_factors.sum(axis=0)
    top_class_mask = feature_pair.model.compute_top_class_mask(log_scores)
    return PointExplanation(
        log_factors=log_factors,
        log_scores=log_scores,
        posterior=compute_posterior(log_scores),
        log_normalizer=float(compute_log_normalizer(log_scores)),
        ranked_classes=np.lexsort((-log_scores, ~top_class_mask)),
        predicted_class=int(top_class_mask.argmax()) if top_class_mask.any() else None,
    )
