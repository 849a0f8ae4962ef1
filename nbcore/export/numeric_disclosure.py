"""Removal of the numeric parameters that are values of single rows, for exports that hold no rows."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from nbcore.data.example import Example
from nbcore.model.classifier import Model
from nbcore.model.gaussian import Moments
from nbcore.model.transforms import QuantileBins

# The mean and the variance of one or two values determine those values.
_MAX_PRIVATE_VALUE_COUNT = 2
# Significant digits to try, in order. 17 leaves a float unchanged.
_EDGE_PRECISIONS = range(3, 18)


def select_private_moments(model: Model) -> np.ndarray:
    """Return a mask of the moments that determine a row's value, shape (classes, number columns)."""
    value_counts = model.counts.moments.n
    return (value_counts > 0) & (value_counts <= _MAX_PRIVATE_VALUE_COUNT)


def withhold_private_moments(model: Model) -> Model:
    """Return `model` without the values behind `select_private_moments`. Those classes use the pooled moments."""
    is_private = select_private_moments(model)
    if not is_private.any():
        return model
    moments = model.counts.moments
    moments = Moments(*(np.where(is_private, 0, array) for array in (moments.n, moments.mean, moments.m2)))
    return replace(model, counts=replace(model.counts, moments=moments))


def round_bin_edges(model: Model, example: Example) -> Model:
    """Return `model` with its bin edges rounded. The counts and the bins of `example` are unchanged."""
    if not model.counts.transforms:
        return model
    transforms, category_counts = dict(model.counts.transforms), dict(model.counts.category_counts)
    for column, transform in model.counts.transforms.items():
        if isinstance(transform, QuantileBins):
            bins = transforms[column] = _round_bins(transform, example.get_number(column))
            category_counts[column] = replace(category_counts[column], vocabulary=bins.vocabulary)
    return replace(model, counts=replace(model.counts, transforms=transforms, category_counts=category_counts))


def _round_bins(bins: QuantileBins, value: float) -> QuantileBins:
    """Round each edge to the fewest digits that keep it between its neighbors and on the same side of `value`."""
    edges = [-np.inf]
    for edge, next_edge in pairwise([*bins.edges, np.inf]):
        candidates = (float(f"{edge:.{precision}g}") for precision in _EDGE_PRECISIONS)
        edges.append(
            next(item for item in candidates if edges[-1] < item < next_edge and (value <= item) == (value <= edge))
        )
    return QuantileBins(tuple(edges[1:]))
