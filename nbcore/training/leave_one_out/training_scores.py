"""Cached leave-one-out scores of a run's training rows."""

from typing import NamedTuple

import numpy as np

from nbcore.training.cache import Cache, Dependencies, cached_query
from nbcore.training.leave_one_out.scorer import MAX_LOO_ROWS, build_loo_scorer
from nbcore.training.run import Run

_MAX_SCORED_ROWS = 50_000
# Above this, a new split is slow by itself, so the sample is the calibration's and shares its scorers.
_LARGE_TRAIN_ROW_COUNT = 200_000


class LeaveOneOutScores(NamedTuple):
    """The scored training `rows` and their `labels`, shape (rows,), and `log_scores` of shape (rows, classes)."""

    rows: np.ndarray
    labels: np.ndarray
    log_scores: np.ndarray


def score_training_rows(cache: Cache, run: Run) -> LeaveOneOutScores:
    """Return the leave-one-out scores of the training rows of `run`, or of a seeded sample, memoized in `cache`.

    They include the calibration of `run.model`, if it has one.
    """
    return cache.query(_compute_scores, run, cache)


def _get_dependencies(run: Run, _: Cache) -> Dependencies:
    # The decision rule does not affect scores.
    settings = run.model.settings.with_changes(catch=None, threshold=None, max_error=None)
    return run.training, settings, run.model.calibration


@cached_query(depends_on=_get_dependencies, partition_by=lambda run, _: run.model.calibration is None)
def _compute_scores(run: Run, cache: Cache) -> LeaveOneOutScores:
    max_rows = MAX_LOO_ROWS if len(run.training.train_rows) > _LARGE_TRAIN_ROW_COUNT else _MAX_SCORED_ROWS
    scorer = build_loo_scorer(run, max_rows, cache)
    return LeaveOneOutScores(scorer.rows, scorer.labels, scorer.compute_calibrated_scores(run.model.calibration))
