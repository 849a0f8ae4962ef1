"""For each column, the nearest value or the categories that change a prediction. Linear in the number of columns."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import batched

import numpy as np

from nbcore.inspection.column_ranges import ColumnRange
from nbcore.inspection.counterfactuals import compute_changed_mask
from nbcore.inspection.explanation import Explanation
from nbcore.inspection.feature_contributions import COLUMN_CORRECTION_FEATURE, FeatureContribution
from nbcore.model.transforms import QuantileBins

# The number of evenly spaced points at which a column's range is sampled.
_GRID_SIZE = 129
# The limit on columns × points × classes that are scored at once.
_MAX_BATCH_CELLS = 500_000
_BISECTION_RELATIVE_TOLERANCE = 1e-13


@dataclass(frozen=True)
class ColumnCounterfactual:
    """The nearest numeric value in the column's range, or all the categories, that change the prediction.

    If `is_inclusive`, the prediction changes at `numeric_value` itself, and otherwise just beyond it.
    `predicted_class` is the resulting prediction, or None if there is no single one.
    """

    contribution: FeatureContribution
    numeric_value: float | None = None
    is_inclusive: bool = False
    categories: tuple[str, ...] = ()
    predicted_class: int | None = None


def find_column_counterfactuals(
    explanation: Explanation, ranges: Mapping[str, ColumnRange]
) -> list[ColumnCounterfactual]:
    """Return one counterfactual for each numeric and categorical contribution, with the other columns fixed.

    `ranges` is the result of `compute_column_ranges`.
    """
    base_scores = _compute_scores_without_each_term(explanation)
    counterfactuals = {
        index: _find_category_counterfactual(explanation, term, base_scores[index], ranges.get(term.feature))
        for index, term in enumerate(explanation.terms)
        if term.kind == "category"
    }
    for indices in _iter_numeric_batches(explanation):
        search = _NumericSearch(explanation, indices, base_scores[indices], ranges)
        counterfactuals.update(zip(indices, search.find_counterfactuals(), strict=True))
    return [counterfactuals[index] for index in sorted(counterfactuals)]


def _compute_scores_without_each_term(explanation: Explanation) -> np.ndarray:
    """Return shape (terms, classes). Prefix and suffix sums stay exact where subtracting -inf would give NaN."""
    model = explanation.model
    log_terms = explanation.log_likelihoods.copy()
    # Each column's share of the column correction moves to its own term, so that it is removed with that term.
    for index, term in enumerate(explanation.terms):
        if term.kind in ("number", "category"):
            log_terms[index] = model.apply_column_weight(term.feature, term.log_likelihood)
        elif term.kind == "correction" and term.feature == COLUMN_CORRECTION_FEATURE:
            log_terms[index] = 0
    padded = np.pad(log_terms, ((1, 1), (0, 0)))
    return model.log_prior + padded.cumsum(axis=0)[:-2] + padded[::-1].cumsum(axis=0)[::-1][2:]


def _iter_numeric_batches(explanation: Explanation) -> Iterator[list[int]]:
    """Yield indices of numeric terms that share a transform, in batches that fit `_MAX_BATCH_CELLS`."""
    model = explanation.model
    indices_by_transform = defaultdict(list)
    for index, term in enumerate(explanation.terms):
        if term.kind == "number":
            indices_by_transform[model.counts.transforms.get(term.feature)].append(index)
    class_count = len(model.classes)
    batch_size = max(_MAX_BATCH_CELLS // ((_GRID_SIZE + 6 * class_count) * class_count), 1)
    for indices in indices_by_transform.values():
        yield from map(list, batched(indices, batch_size, strict=False))


def _find_new_top_class(explanation: Explanation, scores: np.ndarray) -> int | None:
    """Return the first top class of `scores` other than the predicted class of `explanation`, if any."""
    top_classes = np.flatnonzero(explanation.model.compute_top_class_mask(scores)).tolist()
    return next((index for index in top_classes if index != explanation.ranked_classes[0]), None)


def _find_category_counterfactual(
    explanation: Explanation, term: FeatureContribution, base_scores: np.ndarray, column_range: ColumnRange | None
) -> ColumnCounterfactual:
    """Search a categorical or binned column. `base_scores` are the log scores without `term`."""
    likelihood = explanation.model.category_likelihoods[term.feature]
    value_ids = np.flatnonzero(likelihood.vocabulary_mask)
    scores = (
        base_scores + explanation.model.apply_column_weight(term.feature, likelihood.compute_log_weights(value_ids)).T
    )
    changed_indices = np.flatnonzero(compute_changed_mask(explanation, scores))
    if not len(changed_indices):
        return ColumnCounterfactual(term)
    changed_ids = value_ids[changed_indices]
    transform = explanation.model.counts.transforms.get(term.feature)
    if isinstance(transform, QuantileBins):
        # The nearer edge is the lower one for a bin above the current bin, and the upper one for a bin below it.
        is_above = changed_ids > term.feature_index
        boundaries = np.array(transform.edges)[changed_ids - is_above]
        is_integer = column_range is not None and column_range.is_integer
        if is_integer:
            # Bins are right-closed.
            boundaries = np.floor(boundaries) + is_above
        nearest_index = np.abs(boundaries - explanation.example.get_number(term.feature)).argmin()
        return ColumnCounterfactual(
            term,
            numeric_value=float(boundaries[nearest_index]),
            is_inclusive=is_integer or not is_above[nearest_index],
            predicted_class=_find_new_top_class(explanation, scores[changed_indices[nearest_index]]),
        )
    new_classes = {_find_new_top_class(explanation, row_scores) for row_scores in scores[changed_indices]}
    return ColumnCounterfactual(
        term,
        categories=tuple(likelihood.term_counts.vocabulary.terms.take(changed_ids).to_pylist()),
        predicted_class=new_classes.pop() if len(new_classes) == 1 else None,
    )


class _NumericSearch:
    """Searches the Gaussian columns of the terms at `term_indices`, which share a transform, all at once.

    `base_scores` (columns, classes) are the log scores without each term. Points are in the columns' own units and
    have shape (columns, points); the per-column attributes have shape (columns, 1).
    """

    def __init__(
        self,
        explanation: Explanation,
        term_indices: list[int],
        base_scores: np.ndarray,
        ranges: Mapping[str, ColumnRange],
    ) -> None:
        self.explanation = explanation
        self.base_scores = base_scores
        self.terms = [explanation.terms[index] for index in term_indices]
        self.first_column = self.terms[0].feature
        self.column_indices = np.array([term.feature_index for term in self.terms])
        self.values = np.array([[term.value] for term in self.terms], float)
        self.low, self.high, is_integer = np.array([ranges[term.feature] for term in self.terms]).T[:, :, None]
        self.is_integer = is_integer.astype(bool)

    def find_counterfactuals(self) -> list[ColumnCounterfactual]:
        """Return the counterfactual of each term."""
        boundaries = self._bisect_boundaries(*self._find_brackets())
        # NaN marks a direction in which the prediction never changes.
        distances = np.nan_to_num(np.abs(boundaries - self.values), nan=np.inf)
        nearest = np.take_along_axis(boundaries, distances.argmin(axis=1, keepdims=True), axis=1)
        is_inclusive = self.is_integer | (nearest == self.low) | (nearest == self.high)
        return [
            ColumnCounterfactual(term)
            if math.isnan(value)
            else ColumnCounterfactual(
                term, float(value), bool(inclusive), predicted_class=_find_new_top_class(self.explanation, scores)
            )
            for term, value, inclusive, scores in zip(
                self.terms, nearest[:, 0], is_inclusive[:, 0], self._compute_scores(nearest)[:, 0], strict=True
            )
        ]

    def _compute_scores(self, points: np.ndarray) -> np.ndarray:
        """Return the log scores with each column set to each of its `points`, shape (columns, points, classes)."""
        model = self.explanation.model
        transformed = model.transform_values(self.first_column, points)
        log_densities = model.gaussians.compute_log_densities(transformed, self.column_indices)
        if model.calibration:
            for index, term in enumerate(self.terms):
                log_densities[:, index] = model.apply_column_weight(term.feature, log_densities[:, index])
        return np.moveaxis(log_densities + self.base_scores.T[:, :, None], 0, -1)

    def _build_sample_points(self) -> np.ndarray:
        """Return an even grid over each range, with the class means and the vertices of the log odds.

        The log odds of two classes are a parabola, so they change sign at most once between consecutive points.
        """
        model = self.explanation.model
        mean = model.gaussians.mean[:, self.column_indices].T
        variance = model.gaussians.variance[:, self.column_indices].T
        with np.errstate(all="ignore"):
            vertices = [
                mean[:, [index]] + (mean - mean[:, [index]]) / (1 - variance / variance[:, [index]])
                for index in (self.explanation.ranked_classes[0], model.positive_class_index)
            ]
        extrema = model.inverse_transform_values(self.first_column, np.nan_to_num(np.hstack([mean, *vertices])))
        low, high = (model.transform_values(self.first_column, bound[:, 0]) for bound in (self.low, self.high))
        grid = model.inverse_transform_values(self.first_column, np.linspace(low, high, _GRID_SIZE, axis=1)[:, 1:-1])
        points = np.hstack([self.low, self.high, grid, np.floor(extrema), np.ceil(extrema), extrema])
        return np.where(self.is_integer, np.rint(points), points).clip(self.low, self.high)

    def _find_brackets(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the last unchanged and the first changed point, above and below each value; NaN if there is none."""
        points = self._build_sample_points()
        is_changed = compute_changed_mask(self.explanation, self._compute_scores(points))
        unchanged_points, changed_points = [], []
        for sign in (1, -1):
            signed_points, signed_values = sign * points, sign * self.values
            first = np.where(is_changed & (signed_points > signed_values), signed_points, np.inf).min(axis=1)
            last = np.where(signed_points < first[:, None], signed_points, -np.inf).max(axis=1)
            unchanged_points.append(sign * np.maximum(last, signed_values[:, 0]))
            changed_points.append(sign * np.where(first < np.inf, first, np.nan))
        return np.column_stack(unchanged_points).clip(self.low, self.high), np.column_stack(changed_points)

    def _bisect_boundaries(self, unchanged: np.ndarray, changed: np.ndarray) -> np.ndarray:
        """Narrow each bracket to adjacent integers or to `_BISECTION_RELATIVE_TOLERANCE`; return its changed end."""
        while True:
            midpoints = unchanged / 2 + changed / 2
            midpoints = np.where(self.is_integer, np.rint(midpoints), midpoints)
            is_open = (midpoints > np.minimum(unchanged, changed)) & (midpoints < np.maximum(unchanged, changed))
            is_open &= np.abs(changed - unchanged) > _BISECTION_RELATIVE_TOLERANCE * np.abs(changed - self.values)
            if not is_open.any():
                return changed
            is_changed = compute_changed_mask(self.explanation, self._compute_scores(midpoints))
            changed = np.where(is_open & is_changed, midpoints, changed)
            unchanged = np.where(is_open & ~is_changed, midpoints, unchanged)
