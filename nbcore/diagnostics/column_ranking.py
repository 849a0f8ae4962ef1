"""The ranking of the numeric and categorical columns, and the check for a column that nearly determines the label."""

from collections.abc import Iterator

import numpy as np

from nbcore.data.diagnostics.base import Diagnostic
from nbcore.data.diagnostics.quality import DecisiveColumn
from nbcore.data.diagnostics.schema import LeakingColumnUsed
from nbcore.model.classifier import Model
from nbcore.model_selection.column_scores import score_columns
from nbcore.schema.association import count_predictable_rows
from nbcore.settings import Settings
from nbcore.training.cache import Cache
from nbcore.training.leave_one_out.scorer import LeaveOneOutScorer, build_loo_scorer
from nbcore.training.run import Run

_CHECKED_ROW_COUNT = 2_000
# The baseline must make this many errors for their removal to be evidence.
_MIN_BASELINE_ERROR_COUNT = 15
# A column is decisive if it leaves at most this fraction of the baseline's errors.
_MAX_ERROR_RATIO = 0.03
# It may leave this larger fraction if the next best column makes `_MIN_RUNNER_UP_FACTOR` times as many errors.
_MAX_OUTSTANDING_ERROR_RATIO = 0.15
_MIN_RUNNER_UP_FACTOR = 3
_MAX_DECISIVE_COLUMNS = 3
# Numeric columns are first scored on one checked row in this many.
_SCREENING_STRIDE = 4


def rank_feature_columns(cache: Cache, model: Model, run: Run | None) -> list[tuple[str, float]]:
    """Return (column, importance) for each numeric and categorical column, by descending importance.

    The importance is `ColumnScore.importance` if `run` has training rows, and otherwise the estimate of `model` itself.
    """
    if run is None or not run.has_training_rows:
        from nbcore.inspection.feature_importance import rank_columns

        return cache.query(rank_columns, model)
    scores = cache.query(score_columns, run, cache=cache).columns
    return [(score.column, score.importance) for score in scores if score.column is not None]


def check_decisive_columns(run: Run) -> Iterator[Diagnostic]:
    """Yield a diagnostic for each numeric or categorical column that alone nearly determines the training labels."""
    counts = run.model.counts
    if not run.has_training_rows or len(counts.kinds) < 2 or not (counts.number_columns or counts.category_counts):
        return
    # Default smoothing and priors make this a property of the data, not of the current model.
    default_run = Run(run.training, Model(counts, Settings()))
    if _is_every_column_ruled_out(default_run):
        return
    scores = score_columns(default_run, _CHECKED_ROW_COUNT)
    baseline_error_rate = 1 - scores.baseline_accuracy
    if baseline_error_rate * scores.row_count < _MIN_BASELINE_ERROR_COUNT:
        return
    ranked = sorted((score for score in scores.columns if score.column), key=lambda score: -score.accuracy_alone)
    error_ratios = [*((1 - score.accuracy_alone) / baseline_error_rate for score in ranked), 1.0]
    is_outstanding = error_ratios[0] <= min(_MAX_OUTSTANDING_ERROR_RATIO, error_ratios[1] / _MIN_RUNNER_UP_FACTOR)
    reported_leaks = {item.column for item in run.training.dataset.notes if isinstance(item, LeakingColumnUsed)}
    for rank, score in enumerate(ranked[:_MAX_DECISIVE_COLUMNS]):
        is_decisive = error_ratios[rank] <= _MAX_ERROR_RATIO or (rank == 0 and is_outstanding)
        if is_decisive and score.column and score.column not in reported_leaks:
            yield DecisiveColumn(score.column, score.accuracy_alone, scores.baseline_accuracy)


def _is_every_column_ruled_out(run: Run) -> bool:
    """Whether a cheap lower bound on each column's errors is already too high for it to be decisive."""
    scorer = build_loo_scorer(run, _CHECKED_ROW_COUNT)
    labels = scorer.labels
    max_error_count = _MAX_OUTSTANDING_ERROR_RATIO * (len(labels) - np.bincount(labels).max())
    categories = run.training.encoded.categories
    # Leaving out one row only weakens its own class, so no more rows are right than under the best class by value.
    if categories and scorer.folds.removed_class_counts.sum() > len(labels):
        return False
    for term_lists in categories.values():
        cells = term_lists.rows.take_rows(scorer.rows)
        codes = np.zeros(len(labels), np.intp)
        codes[cells.lengths > 0] = cells.ids.astype(np.intp) + 1
        if len(labels) - count_predictable_rows(labels, codes) <= max_error_count:
            return False
    screen = LeaveOneOutScorer.from_rows(run, scorer.rows[::_SCREENING_STRIDE])
    if screen.gaussian_scorer is None:
        return True
    scores = screen.log_prior + screen.gaussian_scorer.compute_log_densities(run.model.settings.variance_floor)
    return bool(((scores.argmax(axis=2) != screen.labels).sum(axis=1) > max_error_count).all())
