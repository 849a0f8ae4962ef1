"""Mapping between the values of a numeric column and plot coordinates: identity, log transform or bin offset."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nbcore.model.classifier import Model
from nbcore.model.parameters import get_gaussian_parameters
from nbcore.model.transforms import ColumnTransform, QuantileBins

# Bin n spans coordinates n to n + 1. Its values are inset from both ends, so that none is drawn on a boundary.
_BIN_INSET = 0.12
_BIN_INNER_WIDTH = 1 - 2 * _BIN_INSET
# A bin excludes its lower edge, so `to_values` stays this fraction of the bin's width above it.
_MIN_BIN_FRACTION = 0.01
_PADDING_FRACTION = 0.07
_MIN_NONNEGATIVE_Z_SCORE = 0.5
_DENSITY_Z_SCORES = np.linspace(-4.5, 4.5, 91)
_MAX_SIGNIFICANT_DIGITS = 15


@dataclass(frozen=True, eq=False)
class NumericAxis:
    """A numeric column's axis, from coordinate `low` to `high`.

    For a binned column, `knots` holds the bin edges and one outer value at each end; otherwise it is None.
    """

    model: Model
    column: str
    low: float
    high: float
    knots: np.ndarray | None = None

    @classmethod
    def from_column(cls, model: Model, column: str, values: np.ndarray | None = None) -> Self:
        """Return an axis that covers `values` or, if they are missing or constant, the model's Gaussians."""
        values = np.empty(0) if values is None else values[~np.isnan(values)]
        transform = model.counts.transforms.get(column)
        if isinstance(transform, QuantileBins):
            knots = _build_knots(transform, values)
            return cls(model, column, low=0, high=len(knots) - 1, knots=knots)
        coordinates = transform.transform(values) if transform else values
        if len(coordinates) == 0 or coordinates.min() == coordinates.max():
            is_trained = model.counts.class_counts > 0
            mean, std = (parameter[is_trained] for parameter in get_gaussian_parameters(model, column))
            # A column whose means are all well above 0, such as an age or a price, is assumed to be nonnegative.
            is_nonnegative = transform is None and (mean > _MIN_NONNEGATIVE_Z_SCORE * std).all()
            lower_bounds = np.maximum(mean - 3 * std, 0 if is_nonnegative else -np.inf)
            coordinates = np.concatenate([lower_bounds, mean + 3 * std, coordinates])
        padding = _PADDING_FRACTION * np.ptp(coordinates)
        return cls(model, column, low=float(coordinates.min() - padding), high=float(coordinates.max() + padding))

    @property
    def name(self) -> str:
        """The display name of `column`."""
        return self.model.get_column_name(self.column)

    @property
    def transform(self) -> ColumnTransform | None:
        return self.model.counts.transforms.get(self.column)

    @property
    def input_step(self) -> float:
        """A power of ten that suits the axis as the increment of a number input."""
        value_range = np.ptp(self.to_values(self.build_mesh(2)))
        return float(10 ** np.floor(np.log10(value_range / 10 or 1)))

    def compute_step_size(self, steps: int) -> float:
        """Return the width, in coordinates, of one of `steps` equal intervals."""
        return (self.high - self.low) / steps

    def extend_to_value(self, value: float) -> Self:
        """Return an axis whose range includes `value`."""
        coordinate = float(self.to_coordinates(np.array([value]))[0])
        if np.isnan(coordinate) or self.low <= coordinate <= self.high:
            return self
        padding = _PADDING_FRACTION * (max(self.high, coordinate) - min(self.low, coordinate))
        return replace(self, low=min(self.low, coordinate - padding), high=max(self.high, coordinate + padding))

    def build_mesh(self, steps: int) -> np.ndarray:
        """Return the midpoint coordinates of `steps` equal intervals.

        For a binned column, `steps` is rounded to a multiple of the bin count, so that no interval spans two bins.
        """
        if self.knots is not None:
            steps = int(max(steps // self.high, 1) * self.high)
        return self.low + (np.arange(steps) + 0.5) * self.compute_step_size(steps)

    def to_coordinates(self, values: np.ndarray) -> np.ndarray:
        """Convert raw column `values` to axis coordinates."""
        if self.knots is None:
            return self.model.transform_values(self.column, values)
        bin_indices = np.searchsorted(self.knots[1:-1], values)
        fractions = np.clip((values - self.knots[bin_indices]) / np.diff(self.knots)[bin_indices], 0, 1)
        return bin_indices + _BIN_INSET + fractions * _BIN_INNER_WIDTH

    def to_values(self, coordinates: np.ndarray) -> np.ndarray:
        """Convert axis `coordinates` to raw column values."""
        if self.knots is None:
            return self.model.inverse_transform_values(self.column, coordinates)
        bin_indices = np.clip(coordinates, 0, self.high - 1).astype(int)
        fractions = np.clip((coordinates - bin_indices - _BIN_INSET) / _BIN_INNER_WIDTH, _MIN_BIN_FRACTION, 1)
        return self.knots[bin_indices + 1] - (1 - fractions) * np.diff(self.knots)[bin_indices]

    def round_value(self, coordinate: float, tolerance: float) -> float:
        """Return the value with the fewest significant digits within `tolerance` × the axis length of `coordinate`."""
        exact_value = float(self.to_values(np.array([coordinate]))[0])
        rounded_values = [float(f"{exact_value:.{digits}g}") for digits in range(1, _MAX_SIGNIFICANT_DIGITS + 1)]
        candidates = np.array([0.0, *rounded_values])
        candidate_coordinates = self.to_coordinates(candidates)
        is_close = np.abs(candidate_coordinates - coordinate) <= tolerance * (self.high - self.low)
        if self.knots is not None:
            is_close &= np.floor(candidate_coordinates) == np.floor(coordinate)
        return float(candidates[is_close.argmax()]) if is_close.any() else exact_value

    def compute_log_likelihood(self, values: np.ndarray) -> np.ndarray:
        """Return the log likelihood of raw column `values`, shape (classes, values)."""
        encoded_values = self.model.encode_number_column(self.column, values)
        return self.model.compute_column_log_likelihood(self.column, encoded_values)

    def compute_score_terms(self, values: np.ndarray) -> np.ndarray:
        """Return `compute_log_likelihood` after the column's calibration weight, if there is one."""
        return self.model.apply_column_weight(self.column, self.compute_log_likelihood(values))

    def compute_density_curve(self, class_index: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the coordinates and likelihoods of one class's Gaussian, or of the step function of its bins."""
        if self.knots is not None:
            probabilities = np.exp(self.compute_log_likelihood(self.to_values(self.build_mesh(1)))[class_index])
            return np.repeat(np.arange(self.high + 1), 2)[1:-1], np.repeat(probabilities, 2)
        # Sampling by z-score resolves a Gaussian that is narrower than a mesh step.
        mean, std = (parameter[class_index] for parameter in get_gaussian_parameters(self.model, self.column))
        coordinates = np.unique(np.clip(mean + std * _DENSITY_Z_SCORES, self.low, self.high))
        return coordinates, np.exp(self.compute_log_likelihood(self.to_values(coordinates))[class_index])


def _build_knots(bins: QuantileBins, values: np.ndarray) -> np.ndarray:
    """Return the edges of `bins` with finite outer bounds that cover `values`."""
    edges = np.array(bins.edges or (0.0,))
    default_width = np.ptp(edges) / len(edges) or abs(edges[0]) or 1.0
    values_below = values[values < edges[0]]
    values_above = values[values > edges[-1]]
    lower_bound = values_below.min() if len(values_below) else edges[0] - default_width
    upper_bound = values_above.max() if len(values_above) else edges[-1] + default_width
    return np.array([lower_bound, *edges, upper_bound])
