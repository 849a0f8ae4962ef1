"""Importance of numeric and categorical columns, measured by normalized mutual information with the class."""

import math

import numpy as np
import scipy

from nbcore.model.classifier import Model
from nbcore.model.parameters import get_gaussian_parameters, is_column_used
from nbcore.training.cache import cached_query

# The z-scores at which each class's Gaussian is discretized.
_Z_SCORE_EDGES = np.linspace(-3.5, 3.5, 29)
_MAX_INTERVALS = 120


@cached_query(
    depends_on=lambda model: (
        model.counts,
        model.settings.variance_floor,
        model.settings.alpha if model.category_likelihoods else None,
    )
)
def rank_columns(model: Model) -> list[tuple[str, float]]:
    """Return (column, importance) for each numeric and categorical column, by descending importance.

    Importance is the mutual information of column and class under `model`, divided by the class entropy.
    """
    class_proportions = model.counts.class_counts / model.counts.class_counts.sum()
    class_entropy = scipy.special.entr(class_proportions).sum()

    def compute_importance(column: str) -> float:
        if not class_entropy:
            return 0.0
        probabilities = _compute_interval_probabilities(model, column)
        marginal_entropy = scipy.special.entr(class_proportions @ probabilities).sum()
        conditional_entropy = class_proportions @ scipy.special.entr(probabilities).sum(axis=1)
        # Rounding makes equally important columns tie, so that the stable sort keeps them in file order.
        return round(float(np.clip((marginal_entropy - conditional_entropy) / class_entropy, 0, 1)), 9)

    importances = [(column, compute_importance(column)) for column, kind in model.kinds.items() if kind != "text"]
    return sorted(importances, key=lambda item: -item[1])


def _compute_interval_probabilities(model: Model, column: str) -> np.ndarray:
    """Return P(category or numeric interval | class), shape (classes, categories or intervals)."""
    if column in model.category_likelihoods:
        likelihood = model.category_likelihoods[column]
        return likelihood.compute_probabilities(np.flatnonzero(likelihood.vocabulary_mask))
    mean, std = (parameter[:, None] for parameter in get_gaussian_parameters(model, column))
    if not is_column_used(model, column):
        return np.ones_like(mean)
    edges = np.sort(mean + std * _Z_SCORE_EDGES, axis=None)
    edges = edges[:: math.ceil(len(edges) / _MAX_INTERVALS)]
    return np.diff(scipy.special.ndtr((edges - mean) / std), prepend=0, append=1)
