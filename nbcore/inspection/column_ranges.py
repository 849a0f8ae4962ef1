"""The range of each numeric column, and whether it holds only integers."""

from typing import NamedTuple

import numpy as np

from nbcore.model.classifier import Model
from nbcore.model.transforms import QuantileBins
from nbcore.training.cache import cached_query
from nbcore.training.run import Run

# An estimated range extends this many standard deviations from the mean.
_ESTIMATED_RANGE_STDS = 3
_INTEGER_SUM_TOLERANCE = 1e-6


class ColumnRange(NamedTuple):
    """The minimum and maximum of a numeric column, in its own units."""

    low: float
    high: float
    is_integer: bool = False


@cached_query(depends_on=lambda model, run: (run.training.dataset if run else None, model.counts))
def compute_column_ranges(model: Model, run: Run | None) -> dict[str, ColumnRange]:
    """Return the range of each numeric column: observed in the rows of `run`, or estimated from `model` without any."""
    ranges = {}
    if run is not None:
        features = run.training.dataset.features
        for column, cells in zip(features.get_columns("number"), features.numbers, strict=True):
            if len(values := cells[np.isfinite(cells)]):
                ranges[column] = _compute_observed_range(values)
    for column_index, column in enumerate(model.counts.number_columns):
        if column not in ranges:
            ranges[column] = _estimate_gaussian_range(model, column, column_index)
    for column, transform in model.counts.transforms.items():
        if column not in ranges and isinstance(transform, QuantileBins):
            ranges[column] = _compute_observed_range(np.array(transform.edges or (0.0,)))
    return ranges


def _compute_observed_range(values: np.ndarray) -> ColumnRange:
    return ColumnRange(float(values.min()), float(values.max()), bool((values == np.rint(values)).all()))


def _estimate_gaussian_range(model: Model, column: str, column_index: int) -> ColumnRange:
    """Estimate the range from the moments. It is nonnegative unless a class has a negative mean."""
    moments = model.counts.moments[:, column_index]
    pooled = model.counts.moments.pooled[column_index]
    radius = _ESTIMATED_RANGE_STDS * np.sqrt(pooled.variance)
    low, high = model.inverse_transform_values(column, pooled.mean + np.array([-radius, radius])).tolist()
    if (moments.mean >= 0).all():
        low = max(low, 0.0)
    # Integers have an integer sum and an integer sum of squares in every class.
    with np.errstate(over="ignore", invalid="ignore"):
        sums = np.array([moments.n * moments.mean, moments.m2 + moments.n * moments.mean**2])
        has_integer_sums = np.allclose(sums, np.rint(sums), rtol=1e-12, atol=_INTEGER_SUM_TOLERANCE)
    if has_integer_sums and high - low >= 1 and column not in model.counts.transforms:
        return ColumnRange(float(np.ceil(low)), float(np.floor(high)), is_integer=True)
    return ColumnRange(low, high)
