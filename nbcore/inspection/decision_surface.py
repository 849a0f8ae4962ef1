"""The decision surface over two numeric columns: for each class, the outer sum of two log likelihood curves."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from nbcore.data.example import Example
from nbcore.inspection.explanation import explain_example
from nbcore.inspection.numeric_axis import NumericAxis
from nbcore.inspection.scatter_sample import ScatterSample
from nbcore.metrics.classification import ClassificationMetrics
from nbcore.model.classifier import Model
from nbcore.numerics import compute_log_normalizer, compute_posterior
from nbcore.parallel import map_blocks
from nbcore.training.cache import Dependencies, cached_query
from nbcore.training.rows import get_raw_column_values
from nbcore.training.run import TrainTestData

MIN_MESH_STEPS = 10
DEFAULT_MESH_STEPS = 120
MAX_MESH_STEPS = 400
# The limit on classes × mesh points.
_MAX_SCORE_CELLS = 4_000_000
# Classes × rows in one block of test rows.
_BLOCK_CELLS = 100_000
# A smaller sum of probability products may have lost precision to underflow.
_MIN_NORMALIZER = 1e-200

# The row (y) and column (x) indices of mesh points.
type _MeshIndices = tuple[np.ndarray, np.ndarray]


def compute_max_mesh_steps(model: Model) -> int:
    """Return the largest number of mesh steps along each axis whose scores fit `_MAX_SCORE_CELLS`."""
    return int(np.clip(np.sqrt(_MAX_SCORE_CELLS / len(model.classes)), MIN_MESH_STEPS, MAX_MESH_STEPS))


@dataclass(frozen=True, eq=False)
class FeaturePair:
    """Two numeric columns of a model. The other columns take `fixed_values`, or are marginalized if it is None."""

    x: NumericAxis
    y: NumericAxis
    fixed_values: Example | None = None

    @classmethod
    def from_columns(
        cls, model: Model, x: str, y: str, points: ScatterSample | None = None, fixed_values: Example | None = None
    ) -> Self:
        """Build the axes for columns `x` and `y`, with ranges that cover `points`."""
        x_axis = NumericAxis.from_column(model, x, points.x if points else None)
        y_axis = NumericAxis.from_column(model, y, points.y if points else None)
        return cls(x_axis, y_axis, fixed_values)

    @property
    def model(self) -> Model:
        return self.x.model

    @property
    def has_ellipses(self) -> bool:
        """Whether both columns are Gaussian, so that the density contours are ellipses."""
        return self.x.knots is None and self.y.knots is None

    @cached_property
    def fixed_log_likelihood(self) -> np.ndarray:
        """The summed textbook log likelihood of the other columns, shape (classes,)."""
        if self.fixed_values is None:
            return np.zeros(len(self.model.classes))
        return self._sum_fixed_terms(is_correction=False)

    @cached_property
    def _fixed_correction(self) -> np.ndarray:
        """The class offsets plus the corrections of the other columns, shape (classes,); 0 without calibration."""
        calibration = self.model.calibration
        if calibration is None:
            return np.zeros(len(self.model.classes))
        if self.fixed_values is None:
            return calibration.get_class_offsets(self.model.classes)
        return self._sum_fixed_terms(is_correction=True)

    def _sum_fixed_terms(self, *, is_correction: bool) -> np.ndarray:
        explanation = explain_example(self.model, self.build_example(None, None))
        mask = np.array([(term.kind == "correction") == is_correction for term in explanation.terms], bool)
        return explanation.log_likelihoods[mask].sum(axis=0)

    def build_example(self, x: float | None, y: float | None) -> Example:
        """Return `fixed_values` with the two columns set to `x` and `y`."""
        base = self.fixed_values or Example()
        return Example(base.message, base.values | {self.x.column: x, self.y.column: y})

    def compute_log_scores(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return joint log scores, shape (points, classes), for values `x` and `y` of shape (points,)."""
        return (self.x.compute_score_terms(x) + self.y.compute_score_terms(y) + self._base_scores).T

    def compute_log_factors(self, x: float, y: float) -> np.ndarray:
        """Return the log prior and the log likelihoods of `x`, `y` and any `fixed_values`, then any correction.

        The shape is (3 to 5, classes).
        """
        factors = [
            self.model.log_prior,
            self.x.compute_log_likelihood(np.array([x]))[:, 0],
            self.y.compute_log_likelihood(np.array([y]))[:, 0],
        ]
        if self.fixed_values is not None:
            factors.append(self.fixed_log_likelihood)
        if calibration := self.model.calibration:
            x_correction = calibration.compute_column_correction(self.x.column, factors[1])
            y_correction = calibration.compute_column_correction(self.y.column, factors[2])
            factors.append(x_correction + y_correction + self._fixed_correction)
        return np.array(factors)

    def find_least_confident_point(self, points: ScatterSample) -> int:
        """Return the index in `points` of the point with the lowest maximum posterior."""
        return int(compute_posterior(self.compute_log_scores(points.x, points.y)).max(axis=1).argmin())

    def evaluate_test_rows(self, training: TrainTestData) -> ClassificationMetrics:
        """Return the metrics of this two-column classifier on all the test rows."""
        x, y = (get_raw_column_values(training, axis.column, training.test_rows) for axis in (self.x, self.y))
        class_count = len(self.model.classes)

        def predict_block(rows: slice) -> np.ndarray:
            return self.model.predict_classes(self.compute_log_scores(x[rows], y[rows]))

        predictions = np.concatenate(map_blocks(predict_block, len(x), _BLOCK_CELLS // class_count))
        return ClassificationMetrics.from_predictions(training.test_labels, predictions, class_count)

    def compute_surface(self, steps: int = DEFAULT_MESH_STEPS) -> DecisionSurface:
        """Score a mesh of `steps` × `steps` points, clamped to [`MIN_MESH_STEPS`, `compute_max_mesh_steps`]."""
        steps = int(np.clip(steps, MIN_MESH_STEPS, compute_max_mesh_steps(self.model)))
        x = self.x.build_mesh(steps)
        y = self.y.build_mesh(steps)
        return DecisionSurface(
            feature_pair=self,
            x=x,
            y=y,
            x_scores=self.x.compute_score_terms(self.x.to_values(x)),
            y_scores=self.y.compute_score_terms(self.y.to_values(y)) + self._base_scores,
        )

    @property
    def _base_scores(self) -> np.ndarray:
        """The part of the log score that depends on neither axis, shape (classes, 1)."""
        return (self.model.log_prior + self.fixed_log_likelihood + self._fixed_correction)[:, None]


def _get_evaluation_dependencies(feature_pair: FeaturePair, training: TrainTestData) -> Dependencies:
    # The axis ranges do not affect the scores.
    return training, feature_pair.model, feature_pair.x.column, feature_pair.y.column, feature_pair.fixed_values


evaluate_feature_pair = cached_query(depends_on=_get_evaluation_dependencies)(FeaturePair.evaluate_test_rows)


@dataclass(frozen=True, eq=False)
class DecisionSurface:
    """Scores on the mesh of coordinates `x` × `y`: the outer sum of `y_scores` and `x_scores` (classes, steps)."""

    feature_pair: FeaturePair
    x: np.ndarray
    y: np.ndarray
    x_scores: np.ndarray
    y_scores: np.ndarray

    @cached_property
    def scores(self) -> np.ndarray:
        """The joint log scores, shape (classes, y, x)."""
        return self.y_scores[:, :, None] + self.x_scores[:, None, :]

    @cached_property
    def posterior(self) -> np.ndarray:
        """The class probabilities, shape (classes, y, x)."""
        # An outer product of the normalized curves avoids an exponential for every class at every point.
        y_probabilities = compute_posterior(self.y_scores.T).T
        x_probabilities = compute_posterior(self.x_scores.T).T
        posterior = np.einsum("ky,kx->kyx", y_probabilities, x_probabilities)
        normalizer = posterior.sum(axis=0)
        # Where each column excludes the other's classes, the products underflow; those points use log space.
        rows, columns = np.divmod(np.flatnonzero(normalizer < _MIN_NORMALIZER), len(self.x))
        normalizer[rows, columns] = 1
        posterior /= normalizer
        posterior[:, rows, columns] = compute_posterior((self.y_scores[:, rows] + self.x_scores[:, columns]).T).T
        return posterior

    @cached_property
    def predicted_classes(self) -> np.ndarray:
        """The predicted class indices, shape (y, x)."""
        return self.feature_pair.model.predict_classes(np.moveaxis(self.scores, 0, -1))

    def compute_boundaries(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the x and y coordinates of the decision boundaries, as polylines separated by NaN."""
        cells_per_row = len(self.x) + 1
        crossings = []
        for row_step, column_step in ((0, 1), (1, 0)):
            start_classes = self.predicted_classes[: len(self.y) - row_step, : len(self.x) - column_step]
            rows, columns = np.nonzero(start_classes != self.predicted_classes[row_step:, column_step:])
            fractions = self._interpolate_crossing((rows, columns), (rows + row_step, columns + column_step))
            x = self.x[columns] + fractions * (self.x[columns + column_step] - self.x[columns])
            y = self.y[rows] + fractions * (self.y[rows + row_step] - self.y[rows])
            # A crossing lies on a mesh edge, so it belongs to the two cells that share that edge.
            cell_ids = (rows + 1) * cells_per_row + columns + 1
            crossings.append((cell_ids, cell_ids - column_step * cells_per_row - row_step, x, y))
        cell_ids, adjacent_cell_ids, x, y = (np.concatenate(arrays) for arrays in zip(*crossings, strict=True))
        _, cell_indices, crossing_counts = np.unique(
            np.append(cell_ids, adjacent_cell_ids), return_inverse=True, return_counts=True
        )
        # The vertices are the crossings, then the centroid of each cell's crossings. Plotly draws each line as its
        # own SVG element, so the segments between them are joined.
        vertex_indices = _join_segments(np.tile(np.arange(len(x)), 2).tolist(), (len(x) + cell_indices).tolist())

        def build_polylines(coordinates: np.ndarray) -> np.ndarray:
            centroids = np.bincount(cell_indices, np.tile(coordinates, 2)) / crossing_counts
            return np.concatenate([coordinates, centroids, [np.nan]])[vertex_indices]

        return build_polylines(x), build_polylines(y)

    def _interpolate_crossing(self, start: _MeshIndices, end: _MeshIndices) -> np.ndarray:
        """Return the fraction of each edge from `start` to `end` at which the margin is 0; 0.5 on a binned axis."""
        model = self.feature_pair.model
        start_classes = self.predicted_classes[start]
        end_classes = self.predicted_classes[end]

        def compute_margin(points: _MeshIndices) -> np.ndarray:
            pairwise_margin = self.scores[start_classes, *points] - self.scores[end_classes, *points]
            if model.settings.threshold is None:
                return pairwise_margin
            positive_class = model.positive_class_index
            log_posterior = self.scores[positive_class, *points] - compute_log_normalizer(self.scores[:, *points].T)
            threshold_margin = log_posterior - np.log(model.settings.threshold)
            return np.select(
                [start_classes == positive_class, end_classes == positive_class],
                [threshold_margin, -threshold_margin],
                default=pairwise_margin,
            )

        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            fractions = 1 / (1 - compute_margin(end) / compute_margin(start))
            fractions = np.clip(np.nan_to_num(fractions, nan=0.5), 0, 1)
        is_horizontal = np.array_equal(start[0], end[0])
        axis = self.feature_pair.x if is_horizontal else self.feature_pair.y
        return fractions if axis.knots is None else np.full_like(fractions, 0.5)


def _join_segments(starts: list[int], ends: list[int]) -> list[int]:
    """Return paths of vertex indices, each followed by -1, that traverse each segment (start, end) once."""
    neighbors = defaultdict(list)
    for start, end in zip(starts, ends, strict=True):
        neighbors[start].append(end)
        neighbors[end].append(start)
    path = []
    # Starting at the vertices of odd degree avoids cutting an open line in two.
    for start in sorted(neighbors, key=lambda vertex: len(neighbors[vertex]) % 2 == 0):
        while neighbors[start]:
            path.append(start)
            while neighbors[vertex := path[-1]]:
                path.append(neighbors[vertex].pop())
                neighbors[path[-1]].remove(vertex)
            path.append(-1)
    return path
