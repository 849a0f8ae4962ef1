"""Selection of a `ReviewRule` from leave-one-out predictions."""

from dataclasses import replace

import numpy as np

from nbcore.metrics.coverage import CoverageCurve
from nbcore.model.review import MAX_CONFIDENCE, ReviewRule, compute_confidences
from nbcore.training.cache import Cache, cached_query
from nbcore.training.leave_one_out.training_scores import LeaveOneOutScores, score_training_rows
from nbcore.training.run import Run


def get_training_coverage_curve(cache: Cache, run: Run) -> CoverageCurve:
    """Return the coverage curve of the leave-one-out predictions of `run`, which has training rows."""
    return cache.query(_build_training_curve, score_training_rows(cache, run), run)


@cached_query(
    depends_on=lambda loo_scores, run: (loo_scores.log_scores, run.model.settings.threshold, run.model.settings.catch),
    partition_by=lambda loo_scores, run: run.model.calibration is None,
)
def _build_training_curve(loo_scores: LeaveOneOutScores, run: Run) -> CoverageCurve:
    scores = loo_scores.log_scores
    return build_coverage_curve(scores, run.model.predict_classes(scores), loo_scores.labels)


def build_coverage_curve(scores: np.ndarray, predictions: np.ndarray, labels: np.ndarray) -> CoverageCurve:
    """Return the coverage curve of log `scores` (rows, classes), their `predictions` and the `labels` (rows,)."""
    return CoverageCurve.from_confidences(compute_confidences(scores, predictions), predictions != labels)


def select_review_rule(curve: CoverageCurve, max_error: float) -> ReviewRule:
    """Return the rule that accepts the most rows of `curve` within `max_error`."""
    cutoff = curve.select_cutoff(max_error)
    # If every prediction is accepted, the least confident one among the training rows is no reason for a cutoff.
    accepts_all = cutoff is not None and cutoff == curve.cutoffs[-1]
    return ReviewRule(-MAX_CONFIDENCE if accepts_all else cutoff, curve.row_count)


def add_review_rule(cache: Cache, run: Run) -> Run:
    """Return `run`, which has training rows, with the rule for its `max_error` setting, if that is set."""
    max_error = run.model.settings.max_error
    if max_error is None:
        return run
    return cache.query(_apply_review_rule, run, get_training_coverage_curve(cache, run), max_error)


@cached_query
def _apply_review_rule(run: Run, curve: CoverageCurve, max_error: float) -> Run:
    return Run(run.training, replace(run.model, review_rule=select_review_rule(curve, max_error)))
