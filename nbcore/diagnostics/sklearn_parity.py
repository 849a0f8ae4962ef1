"""Train scikit-learn on the same rows and terms, and compare its posteriors with the model's."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import numpy as np

from nbcore.data.labels import NO_PREDICTION
from nbcore.model.classifier import Model
from nbcore.numerics import compute_posterior
from nbcore.text.term_lists import TermLists
from nbcore.training.cache import cached_query
from nbcore.training.run import Run

PARITY_TOLERANCE = 1e-9
# Rows × classes in one `partial_fit` call, and terms × classes in one estimator: scikit-learn holds both densely.
_MAX_BLOCK_CELLS = 500_000
_MIN_CLASS_GROUP_SIZE = 16
_MAX_COMPARED_TRAIN_ROWS = 5000


class DifferenceCause(Enum):
    """Why the model's results may differ from scikit-learn's."""

    CALIBRATION = auto()
    VARIANCE_FLOOR = auto()
    CLASS_WITHOUT_VALUES = auto()
    ZERO_ALPHA = auto()
    NAN_POSTERIORS = auto()
    THRESHOLD = auto()
    TIES = auto()
    CONSTANT_COLUMN = auto()
    MISSING_VALUES = auto()


@dataclass(frozen=True)
class ParityDifference:
    """An intentional difference from scikit-learn."""

    cause: DifferenceCause
    # Gaussians for VARIANCE_FLOOR; rows for NAN_POSTERIORS and TIES; otherwise 0.
    affected_count: int = 0


@dataclass(frozen=True, eq=False)
class SklearnParityResult:
    """The comparison of a model with scikit-learn. `max_difference` is the largest between two posteriors."""

    row_count: int
    # With no test rows, some training rows are compared instead.
    uses_test_rows: bool
    correct_count: int
    sklearn_correct_count: int
    max_difference: float
    # Rows for which scikit-learn gives NaN. They count as errors, and are excluded from `max_difference`.
    nan_row_count: int
    estimator_names: list[str]
    # The intentional differences, and the adaptations of the input that scikit-learn needed.
    reasons: list[ParityDifference]

    @property
    def probabilities_match(self) -> bool:
        return self.max_difference <= PARITY_TOLERANCE

    @property
    def is_equivalent(self) -> bool:
        return self.probabilities_match and not self.nan_row_count and self.correct_count == self.sklearn_correct_count


@cached_query
def check_sklearn_parity(run: Run) -> SklearnParityResult:
    """Train scikit-learn's estimators on the training rows of `run`, and compare with the textbook model."""
    training = run.training
    model = run.model.without_calibration()
    rows = training.test_rows if run.has_test_rows else training.train_rows[:_MAX_COMPARED_TRAIN_ROWS]
    labels = training.labels[rows]

    reference = _SklearnReference(run, rows)
    # log(0) and 0/0 in scikit-learn produce NaN rows, which the result reports.
    with np.errstate(all="ignore"):
        sklearn_posteriors = reference.compute_posteriors()
    scores = model.compute_log_scores(training.encoded.take_rows(rows))
    predictions = model.predict_classes(scores)
    is_defined = ~np.isnan(sklearn_posteriors).any(axis=1)
    nan_row_count = int((~is_defined).sum())
    sklearn_predictions = np.where(is_defined, sklearn_posteriors.argmax(axis=1), NO_PREDICTION)

    is_tied = model.compute_top_class_mask(scores).sum(axis=1) > 1
    differing_tie_count = int((is_tied & is_defined & (predictions != sklearn_predictions)).sum())
    differences = np.subtract(sklearn_posteriors, compute_posterior(scores), out=sklearn_posteriors)
    return SklearnParityResult(
        row_count=len(rows),
        uses_test_rows=run.has_test_rows,
        correct_count=int((predictions == labels).sum()),
        sklearn_correct_count=int((sklearn_predictions == labels).sum()),
        max_difference=float(np.abs(differences).max(initial=0, where=is_defined[:, None])),
        nan_row_count=nan_row_count,
        estimator_names=list(dict.fromkeys(reference.estimator_names)),
        reasons=list(_find_differences(run.model, nan_row_count, differing_tie_count, reference.has_missing_values)),
    )


class _SklearnReference:
    """Scores `rows` with separate scikit-learn estimators for the text, the categories and the numbers.

    Each estimator has uniform priors, so their joint log likelihoods can be added to the log prior.
    """

    def __init__(self, run: Run, rows: np.ndarray) -> None:
        self.model = run.model
        self.encoded = run.training.encoded
        self.rows = rows
        self.train_rows = run.training.train_rows
        # `train_labels` index `class_indices`, which omits the classes that have no training rows.
        self.class_indices, self.train_labels = np.unique(run.training.labels[self.train_rows], return_inverse=True)
        self.class_count = len(self.class_indices)
        self.estimator_names: list[str] = []
        self.has_missing_values = False

    def compute_posteriors(self) -> np.ndarray:
        """Return posteriors of shape (rows, the model's classes)."""
        from scipy.special import softmax
        from sklearn.naive_bayes import CategoricalNB, GaussianNB

        model = self.model
        encoded = self.encoded
        scores = np.tile(np.log(self._compute_prior_weights()), (len(self.rows), 1))
        if model.text_likelihood and model.text_likelihood.vocabulary_size and encoded.term_lists:
            scores += self._score_text(encoded.term_lists, model.text_likelihood.vocabulary_mask)
        if model.category_likelihoods:
            codes = [
                _encode_categories(encoded.categories[column], likelihood.vocabulary_mask)
                for column, likelihood in model.category_likelihoods.items()
            ]
            scores += self._score_columns(CategoricalNB(alpha=model.settings.alpha, fit_prior=False), np.array(codes))
        uniform_priors = np.full(self.class_count, 1 / self.class_count)
        gaussian_estimator = GaussianNB(priors=uniform_priors, var_smoothing=0)
        scores += self._score_columns(gaussian_estimator, encoded.numbers[model.gaussians.is_used])
        scores = softmax(scores, axis=1)
        posteriors = np.zeros((len(self.rows), len(model.classes)))
        posteriors[:, self.class_indices] = scores
        return posteriors

    def _compute_prior_weights(self) -> np.ndarray:
        priors = self.model.settings.priors if self.model.has_prior else "uniform"
        if isinstance(priors, dict):
            return np.array([priors[self.model.classes[class_index]] for class_index in self.class_indices])
        return np.bincount(self.train_labels) if priors == "learnt" else np.ones(self.class_count)

    def _score_text(self, term_lists: TermLists, vocabulary_mask: np.ndarray) -> np.ndarray:
        from sklearn import naive_bayes

        settings = self.model.settings
        estimator_type = getattr(naive_bayes, f"{settings.text_model.capitalize()}NB")
        term_ids = np.flatnonzero(vocabulary_mask)
        train_matrix, query_matrix = (
            term_lists.take_rows(rows).to_count_matrix()[:, term_ids] for rows in (self.train_rows, self.rows)
        )
        scores = np.empty((len(self.rows), self.class_count))
        group_size = max(_MAX_BLOCK_CELLS // len(term_ids), _MIN_CLASS_GROUP_SIZE)
        for first_class in range(0, self.class_count, group_size):
            group_scores = scores[:, first_class : first_class + group_size]
            # The other classes are merged into a last one, which changes no weight of the group's classes.
            labels = np.minimum((self.train_labels - first_class) % self.class_count, group_scores.shape[1])
            classes = np.arange(labels.max() + 1)
            estimator = estimator_type(alpha=settings.alpha, class_prior=np.ones(len(classes)))
            block_size = _MAX_BLOCK_CELLS // len(classes)
            for start in range(0, len(labels), block_size):
                block = slice(start, start + block_size)
                estimator.partial_fit(train_matrix[block], labels[block], classes)
            group_scores[:] = self._predict_log_scores(estimator, query_matrix)[:, : group_scores.shape[1]]
        return scores

    def _score_columns(self, estimator: Any, values: np.ndarray) -> np.ndarray:
        """Fit clones of `estimator` to `values`, shape (columns, rows), and return the sum of their scores.

        The complete columns share a clone. Any other has its own, so that the rows in which it is NaN can be skipped.
        """
        from sklearn.base import clone

        train_values, query_values = values[:, self.train_rows], values[:, self.rows]
        is_incomplete = np.isnan(train_values).any(axis=1) | np.isnan(query_values).any(axis=1)
        self.has_missing_values |= bool(is_incomplete.any())
        scores = np.zeros((len(self.rows), self.class_count))
        for columns in filter(len, [np.flatnonzero(~is_incomplete), *np.argwhere(is_incomplete)]):
            train_mask = ~np.isnan(train_values[columns[0]])
            query_mask = ~np.isnan(query_values[columns[0]])
            if train_mask.any() and query_mask.any():
                fitted = clone(estimator).partial_fit(
                    train_values[columns].T[train_mask], self.train_labels[train_mask], np.arange(self.class_count)
                )
                scores[query_mask] += self._predict_log_scores(fitted, query_values[columns].T[query_mask])
        return scores

    def _predict_log_scores(self, estimator: Any, feature_matrix: Any) -> np.ndarray:
        self.estimator_names.append(type(estimator).__name__)
        return estimator.predict_joint_log_proba(feature_matrix)


def _encode_categories(term_lists: TermLists, vocabulary_mask: np.ndarray) -> np.ndarray:
    """Return the consecutive codes that CategoricalNB needs, shape (rows,). Unknown and missing categories are NaN."""
    codes_by_term_id = np.where(vocabulary_mask, np.cumsum(vocabulary_mask) - 1, np.nan)
    codes = np.full(len(term_lists.rows), np.nan)
    codes[term_lists.rows.lengths > 0] = codes_by_term_id[term_lists.rows.ids]
    return codes


def _find_differences(
    model: Model, nan_row_count: int, differing_tie_count: int, has_missing_values: bool
) -> Iterator[ParityDifference]:
    if model.calibration:
        yield ParityDifference(DifferenceCause.CALIBRATION)
    is_trained = model.counts.class_counts > 0
    gaussians = model.gaussians
    if floored_count := int(gaussians.is_floored[is_trained].sum()):
        yield ParityDifference(DifferenceCause.VARIANCE_FLOOR, floored_count)
    if (model.counts.moments.n[is_trained][:, gaussians.is_used] == 0).any():
        yield ParityDifference(DifferenceCause.CLASS_WITHOUT_VALUES)
    if model.settings.alpha == 0 and model.has_discrete_features:
        yield ParityDifference(DifferenceCause.ZERO_ALPHA)
    if nan_row_count:
        yield ParityDifference(DifferenceCause.NAN_POSTERIORS, nan_row_count)
    if model.settings.threshold is not None:
        yield ParityDifference(DifferenceCause.THRESHOLD)
    elif differing_tie_count:
        yield ParityDifference(DifferenceCause.TIES, differing_tie_count)
    if not gaussians.is_used.all():
        yield ParityDifference(DifferenceCause.CONSTANT_COLUMN)
    if has_missing_values:
        yield ParityDifference(DifferenceCause.MISSING_VALUES)
