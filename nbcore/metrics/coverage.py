"""The fraction of rows that a confidence cutoff accepts, and the error rate among them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nbcore.metrics.classification import compute_wilson_interval

# Of the one-sided Clopper-Pearson bound on the error rate that a cutoff must meet.
BOUND_CONFIDENCE_LEVEL = 0.9
_MAX_BOUND_POINTS = 500


@dataclass(frozen=True)
class CoverageMetrics:
    """Of `row_count` rows, `accepted_count` need no review, and `error_count` of those are misclassified."""

    row_count: int
    accepted_count: int
    error_count: int

    @property
    def coverage(self) -> float | None:
        """The accepted fraction, or None without rows."""
        return self.accepted_count / self.row_count if self.row_count else None

    @property
    def accepted_error_rate(self) -> float | None:
        """The error rate of the accepted rows, or None if there are none."""
        return self.error_count / self.accepted_count if self.accepted_count else None

    @property
    def error_rate_interval(self) -> tuple[float, float]:
        """The 95% confidence interval of `accepted_error_rate`."""
        return compute_wilson_interval(self.error_count, self.accepted_count)


@dataclass(frozen=True, eq=False)
class CoverageCurve:
    """Cumulative counts at each distinct confidence, in descending order. The arrays have equal lengths."""

    row_count: int
    cutoffs: np.ndarray
    accepted_counts: np.ndarray
    error_counts: np.ndarray

    @classmethod
    def from_confidences(cls, confidences: np.ndarray, is_error: np.ndarray) -> Self:
        """Both arrays have shape (rows,). No cutoff accepts a row whose confidence is -inf."""
        is_eligible = confidences > -np.inf
        # Searching for the errors alone is several times faster than the argsort of `return_inverse`.
        cutoffs, counts = np.unique(confidences[is_eligible], return_counts=True)
        error_indices = np.searchsorted(cutoffs, np.sort(confidences[is_eligible & is_error]))
        error_counts = np.bincount(error_indices, minlength=len(cutoffs))
        return cls(len(confidences), cutoffs[::-1], counts[::-1].cumsum(), error_counts[::-1].cumsum())

    def measure_cutoff(self, cutoff: float | None) -> CoverageMetrics:
        """Return the counts of the rows whose confidence is at least `cutoff`. None accepts no row."""
        point_count = 0 if cutoff is None else np.count_nonzero(self.cutoffs >= cutoff)
        if not point_count:
            return CoverageMetrics(self.row_count, 0, 0)
        index = point_count - 1
        return CoverageMetrics(self.row_count, int(self.accepted_counts[index]), int(self.error_counts[index]))

    def select_cutoff(self, max_error: float) -> float | None:
        """Return the lowest cutoff whose upper bound on the error rate is at most `max_error`, or None."""
        from scipy.special import bdtr

        candidates = np.flatnonzero(self.error_counts <= max_error * self.accepted_counts)
        # Of the cutoffs with equally many errors, the lowest has the best bound.
        candidates = candidates[np.diff(self.error_counts[candidates], append=-1) != 0]
        # The bound meets `max_error` if that rate would seldom give so few errors.
        p_values = bdtr(self.error_counts[candidates], self.accepted_counts[candidates], max_error)
        passing = candidates[p_values <= 1 - BOUND_CONFIDENCE_LEVEL]
        return float(self.cutoffs[passing[-1]]) if len(passing) else None

    def find_lowest_error_bound(self, min_coverage: float) -> float:
        """Return a low `max_error` for which `select_cutoff` accepts at least `min_coverage`, or 1 if there is none."""
        from scipy.special import bdtri

        points = self.downsample_points(_MAX_BOUND_POINTS)
        is_candidate = (points.accepted_counts >= min_coverage * self.row_count) & (
            points.error_counts < points.accepted_counts
        )
        bounds = bdtri(
            points.error_counts[is_candidate], points.accepted_counts[is_candidate], 1 - BOUND_CONFIDENCE_LEVEL
        )
        return float(bounds.min(initial=1))

    def downsample_points(self, max_count: int) -> Self:
        """Return at most `max_count` points, evenly spaced by coverage, including the last."""
        if len(self.cutoffs) <= max_count:
            return self
        targets = np.linspace(0, self.accepted_counts[-1], max_count + 1)[1:]
        indices = np.unique(np.searchsorted(self.accepted_counts, targets))
        return type(self)(
            self.row_count, self.cutoffs[indices], self.accepted_counts[indices], self.error_counts[indices]
        )
