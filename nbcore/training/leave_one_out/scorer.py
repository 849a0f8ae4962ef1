"""Exact leave-one-out scores of the training rows, without retraining.

Each fold removes a row and its duplicates, and prunes the terms that then fall below `min_count`. Bin edges and log
units stay as fitted on the whole training set.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from nbcore.model.calibration import Calibration
from nbcore.model.classifier import Model
from nbcore.numerics import compute_log, optimize_memory_layout
from nbcore.training.cache import Cache, Dependencies, cached_query
from nbcore.training.leave_one_out.discrete import DiscreteLooScorer
from nbcore.training.leave_one_out.folds import LeaveOneOutFolds
from nbcore.training.leave_one_out.gaussian import GaussianLooScorer
from nbcore.training.rows import sample_rows
from nbcore.training.run import Run, TrainTestData

MAX_LOO_ROWS = 10_000
# The limit on rows × classes × columns, so that many classes or columns reduce the rows instead of using more memory.
_MAX_CELLS = 4_000_000
# The limit on rows × classes, the shape of several arrays that stay in the cache.
_MAX_SCORE_CELLS = 1_500_000
# These limits never reduce the sample below this.
_MIN_ROW_LIMIT = 20
# The limit on rows × group size, because each fold of a split by group lists the terms of its whole group.
_MAX_REMOVED_ROWS = 200_000


@dataclass(frozen=True, eq=False)
class FeatureScorers:
    """The scorer of each feature for `folds`. None depends on the smoothing, priors or decision rule of `model`."""

    folds: LeaveOneOutFolds
    training: TrainTestData
    model: Model

    @cached_property
    def text_scorer(self) -> DiscreteLooScorer | None:
        likelihood = self.model.text_likelihood
        term_lists = self.training.encoded.term_lists
        if not (likelihood and term_lists):
            return None
        return DiscreteLooScorer.from_folds(self.folds, term_lists, likelihood, self.model.min_term_count)

    @cached_property
    def token_counts(self) -> np.ndarray:
        """The number of tokens of each row that other rows also hold, shape (rows,); 0 without a text column."""
        likelihood = self.model.text_likelihood
        term_lists = self.training.encoded.term_lists
        if not (likelihood and term_lists):
            return np.zeros(len(self.folds.rows))
        is_shared = likelihood.vocabulary_mask & (likelihood.term_counts.total_counts > self.model.settings.min_count)
        return term_lists.take_rows(self.folds.rows).sum_weights(is_shared[None].astype(float))[0]

    @cached_property
    def category_scorers(self) -> dict[str, DiscreteLooScorer]:
        return {
            column: DiscreteLooScorer.from_folds(self.folds, self.training.encoded.categories[column], likelihood)
            for column, likelihood in self.model.category_likelihoods.items()
        }

    @cached_property
    def gaussian_scorer(self) -> GaussianLooScorer | None:
        if not self.training.encoded.number_columns:
            return None
        return GaussianLooScorer.from_folds(self.folds, self.training)


@dataclass(frozen=True, eq=False)
class LeaveOneOutScorer:
    """Scores the held-out row of each fold under `model`, for any alpha and variance floor."""

    feature_scorers: FeatureScorers
    model: Model

    @classmethod
    def from_rows(cls, run: Run, rows: np.ndarray) -> Self:
        """Return the scorer of `rows`, an ascending subset of the training rows of `run`."""
        return cls(FeatureScorers(LeaveOneOutFolds.from_rows(run.training, rows), run.training, run.model), run.model)

    @property
    def folds(self) -> LeaveOneOutFolds:
        return self.feature_scorers.folds

    @property
    def training(self) -> TrainTestData:
        return self.feature_scorers.training

    @property
    def rows(self) -> np.ndarray:
        """The scored training rows in ascending order: all of them, or a seeded sample."""
        return self.folds.rows

    @cached_property
    def labels(self) -> np.ndarray:
        return self.training.labels[self.rows]

    @property
    def is_sample(self) -> bool:
        return len(self.rows) < len(self.training.train_rows)

    @cached_property
    def log_prior(self) -> np.ndarray:
        """The log prior of each fold, shape (rows, classes)."""
        return optimize_memory_layout(compute_log(self.model.compute_prior(self.folds.remaining_class_counts)))

    @property
    def text_scorer(self) -> DiscreteLooScorer | None:
        return self.feature_scorers.text_scorer

    @property
    def token_counts(self) -> np.ndarray:
        return self.feature_scorers.token_counts

    @property
    def category_scorers(self) -> dict[str, DiscreteLooScorer]:
        return self.feature_scorers.category_scorers

    @property
    def gaussian_scorer(self) -> GaussianLooScorer | None:
        return self.feature_scorers.gaussian_scorer

    def precompute_scorers(self) -> None:
        """Build the lazily cached scorers, so that threads share them instead of each building its own."""
        _ = self.text_scorer, self.category_scorers, self.gaussian_scorer

    def compute_log_scores(self, alpha: float | None = None, variance_floor: float | None = None) -> np.ndarray:
        """Return textbook log scores, shape (rows, classes). A parameter that is None takes the model's setting."""
        scores = self.compute_discrete_scores(alpha) + self.compute_gaussian_scores(variance_floor)
        return optimize_memory_layout(scores)

    def compute_text_terms(self) -> np.ndarray | None:
        """Return the log likelihood of the text, shape (classes, rows), or None without a text column."""
        if self.text_scorer is None:
            return None
        return self.text_scorer.compute_log_likelihood(self.model.settings.alpha).T

    def iter_column_terms(self) -> Iterator[tuple[str, np.ndarray]]:
        """Yield each numeric and categorical column with its log likelihood, shape (classes, rows)."""
        settings = self.model.settings
        if self.gaussian_scorer:
            log_densities = self.gaussian_scorer.compute_log_densities(settings.variance_floor)
            yield from zip(self.training.encoded.number_columns, log_densities.transpose(0, 2, 1), strict=True)
        for column, scorer in self.category_scorers.items():
            yield column, scorer.compute_log_likelihood(settings.alpha).T

    def compute_calibrated_scores(self, calibration: Calibration | None) -> np.ndarray:
        """Return `compute_log_scores` plus the corrections of `calibration`, if there is one."""
        scores = self.compute_log_scores()
        if calibration is None:
            return scores
        corrections = calibration.compute_corrections(
            self.model.classes,
            self.log_prior.T,
            self.compute_text_terms(),
            self.token_counts,
            self.iter_column_terms(),
        )
        return scores + corrections.total.T

    def compute_discrete_scores(self, alpha: float | None = None) -> np.ndarray:
        """Return the log prior plus the text and category log likelihoods, shape (rows, classes)."""
        return self.compute_discrete_scores_for_alphas([self.model.settings.alpha if alpha is None else alpha])[0]

    def compute_discrete_scores_for_alphas(self, alphas: Sequence[float]) -> list[np.ndarray]:
        """Return `compute_discrete_scores` for each of `alphas`, with one sparse product for each column."""
        totals = [self.log_prior] * len(alphas)
        for scorer in filter(None, [self.text_scorer, *self.category_scorers.values()]):
            totals = [
                np.add(log_likelihood, total, out=log_likelihood)
                for log_likelihood, total in zip(scorer.iter_log_likelihoods(alphas), totals, strict=True)
            ]
        return totals

    def compute_gaussian_scores(self, variance_floor: float | None = None) -> np.ndarray | float:
        """Return the summed Gaussian log densities, shape (rows, classes), or 0.0 if there is no such column."""
        if self.gaussian_scorer is None:
            return 0.0
        variance_floor = variance_floor or self.model.settings.variance_floor
        return self.gaussian_scorer.compute_log_densities(variance_floor).sum(axis=0)


def build_loo_scorer(run: Run, max_rows: int = MAX_LOO_ROWS, cache: Cache | None = None) -> LeaveOneOutScorer:
    """Return a scorer for up to `max_rows` training rows. Scorers from one `cache` share their `feature_scorers`."""
    training = run.training
    column_count = max(len(training.encoded.number_columns) + len(training.encoded.categories), 1)
    row_limit = max(min(_MAX_CELLS // column_count, _MAX_SCORE_CELLS) // len(run.model.classes), _MIN_ROW_LIMIT)
    if training.split_group_ids is not None and training.encoded.term_lists:
        mean_group_size = np.bincount(training.split_group_ids)[training.split_group_ids].mean()
        row_limit = min(row_limit, int(_MAX_REMOVED_ROWS / mean_group_size))
    row_count = min(max_rows, row_limit, len(training.train_rows))
    return LeaveOneOutScorer((cache or Cache()).query(_build_feature_scorers, run, row_count), run.model)


def _get_feature_dependencies(run: Run, row_count: int) -> Dependencies:
    settings = run.model.settings
    return run.training, row_count, settings.seed, settings.text_model, settings.min_count, settings.banned


@cached_query(depends_on=_get_feature_dependencies, partition_by=lambda run, row_count: row_count > MAX_LOO_ROWS)
def _build_feature_scorers(run: Run, row_count: int) -> FeatureScorers:
    rows = sample_rows(run.training.train_rows, row_count, run.model.settings.seed)
    return LeaveOneOutScorer.from_rows(run, rows).feature_scorers
