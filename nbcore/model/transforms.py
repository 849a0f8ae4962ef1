"""Log and quantile-bin transforms for non-Gaussian numeric columns."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa

from nbcore.settings import TransformName
from nbcore.text.ragged_array import RaggedArray
from nbcore.text.term_lists import TermLists
from nbcore.text.vocabulary import Vocabulary

MAX_BINS = 16
_MIN_BINS = 2
# Significant digits to try for bin labels. 17 distinguishes any two floats.
_LABEL_PRECISIONS = (6, 12, 17)
# The unit of a log transform is this quantile of the nonzero magnitudes, rounded down to a power of ten.
_LOG_UNIT_QUANTILE = 0.05


@dataclass(frozen=True)
class LogTransform:
    """sign(x) × log(1 + |x| / `unit`), which is defined for zero and negative values."""

    unit: float

    def transform(self, values: np.ndarray) -> np.ndarray:
        """Map `values` to the log scale."""
        return np.sign(values) * np.log1p(np.abs(values) / self.unit)

    def inverse_transform(self, values: np.ndarray) -> np.ndarray:
        """Map log-scale `values` to the original scale."""
        with np.errstate(over="ignore"):
            return np.sign(values) * np.expm1(np.abs(values)) * self.unit


@dataclass(frozen=True)
class QuantileBins:
    """Right-closed intervals between ascending `edges`, treated as categories."""

    edges: tuple[float, ...]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The labels of the bins in ascending order, with enough digits to be distinct."""
        if not self.edges:
            return Vocabulary(pa.array(["any value"]))
        for precision in _LABEL_PRECISIONS:
            edge_labels = [f"{edge:.{precision}g}" for edge in self.edges]
            if len(set(edge_labels)) == len(edge_labels):
                break
        inner_labels = [f"over {lower} to {upper}" for lower, upper in pairwise(edge_labels)]
        return Vocabulary(pa.array([f"up to {edge_labels[0]}", *inner_labels, f"over {edge_labels[-1]}"]))

    def get_representative_value(self, bin_index: int) -> float:
        """Return a value that falls in bin `bin_index`."""
        edges = self.edges or (0.0,)
        return edges[bin_index] if bin_index < len(edges) else float(np.nextafter(edges[-1], np.inf))

    def transform(self, values: np.ndarray) -> TermLists:
        """Return the bin of each of `values`, shape (rows,), as a term. NaN gives an empty row."""
        bin_indices = np.where(np.isnan(values), -1, np.searchsorted(self.edges, values))
        return TermLists(self.vocabulary, RaggedArray.from_codes(bin_indices))


ColumnTransform = LogTransform | QuantileBins


def fit_column_transform(training_values: np.ndarray, transform_name: TransformName) -> ColumnTransform:
    """Fit the "log" or "bins" transform on `training_values`, shape (rows,), ignoring NaN."""
    values = training_values[~np.isnan(training_values)]
    return _fit_log_transform(values) if transform_name == "log" else _fit_quantile_bins(values)


def _fit_log_transform(values: np.ndarray) -> LogTransform:
    magnitudes = np.abs(values[values != 0])
    if len(magnitudes) == 0:
        return LogTransform(unit=1.0)
    exponent = np.floor(np.log10(np.quantile(magnitudes, _LOG_UNIT_QUANTILE)))
    return LogTransform(unit=float(10**exponent))


def _fit_quantile_bins(values: np.ndarray) -> QuantileBins:
    if len(values) == 0:
        return QuantileBins(edges=())
    bin_count = int(np.clip(np.cbrt(len(values)) + 1, _MIN_BINS, MAX_BINS))
    quantiles = np.linspace(0, 1, bin_count, endpoint=False)[1:]
    edges = np.quantile(values, quantiles, method="lower")
    # A value that spans several quantiles, such as 0 in a sparse column, would leave no bins for the other values.
    repeated_edges = edges[1:][np.diff(edges) == 0]
    other_values = values[~np.isin(values, repeated_edges)]
    if len(other_values):
        edges = np.append(edges, np.quantile(other_values, quantiles, method="lower"))
    return QuantileBins(edges=tuple(np.unique(edges[edges < values.max()]).tolist()))
