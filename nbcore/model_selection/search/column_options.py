"""Coordinate search over the treatment of each column: Gaussian, log-Gaussian, binned or excluded.

A log score is a sum over columns, so each treatment's log likelihoods are computed once and then swapped in and out.
"""

from collections.abc import Iterator
from typing import get_args

import numpy as np

from nbcore.model_selection.search.trial import SearchMetric, Trial
from nbcore.model_selection.search.trials import SearchProgress, SearchStage, SearchStep, TrialRunner
from nbcore.settings import Settings, TransformName
from nbcore.training.leave_one_out.scorer import LeaveOneOutScorer

# Maps a column and a treatment to log likelihoods of shape (rows, classes).
type TreatmentScores = dict[str, dict[str, np.ndarray]]

# A treatment is a `TransformName` for a numeric column, `_INCLUDED` for a categorical one, or `_EXCLUDED`.
_INCLUDED = "included"
_EXCLUDED = "excluded"
# A lower log likelihood excludes a class no more firmly, and could not be subtracted again without cancellation.
_MIN_LOG_LIKELIHOOD = -1e9
# Replaces alpha = 0, whose infinite log likelihoods could not be subtracted either.
_MIN_ALPHA = 0.001
_MAX_PASSES = 4
_COLUMNS_PER_STEP = 200
# Three transforms, then three initial assignments.
_STEP_COUNT = 6


def search_column_options(trial_runner: TrialRunner) -> SearchProgress:
    """Optimize the column treatments from up to three initial assignments, and record a trial for each result."""
    base_settings = trial_runner.best_textbook_trial.settings
    base_settings = base_settings.with_changes(alpha=base_settings.alpha or _MIN_ALPHA)
    scorer = trial_runner.get_loo_scorer(base_settings)
    kinds = scorer.model.kinds
    number_columns = [column for column, kind in kinds.items() if kind == "number"]
    treatment_scores: TreatmentScores = {
        column: {_INCLUDED: scorer.category_scorers[column].compute_log_likelihood(base_settings.alpha)}
        for column, kind in kinds.items()
        if kind == "category"
    }
    current_treatments: dict[str, str] = dict.fromkeys(treatment_scores, _INCLUDED)
    current_treatments |= {column: base_settings.shapes.get(column, "bell") for column in number_columns}
    initial_assignments = [current_treatments]
    if number_columns:
        initial_assignments += [current_treatments | dict.fromkeys(number_columns, name) for name in ("bins", "log")]
        for index, transform in enumerate(get_args(TransformName)):
            yield index / _STEP_COUNT, SearchStep(SearchStage.COLUMN_TRANSFORMS)
            settings = base_settings.with_changes(shapes=dict.fromkeys(number_columns, transform))
            log_likelihoods = _score_number_columns(trial_runner.get_loo_scorer(settings), number_columns)
            for column, log_likelihood in zip(number_columns, log_likelihoods, strict=True):
                treatment_scores.setdefault(column, {})[transform] = log_likelihood
    for index, initial_treatments in enumerate(initial_assignments):
        progress = 0.5 + index / _STEP_COUNT, SearchStep(SearchStage.COLUMN_SELECTION)
        yield progress
        treatments = dict(initial_treatments)
        for _ in _optimize_treatments(scorer, treatment_scores, treatments, trial_runner.textbook_metric):
            yield progress
        trial_runner.tune_alpha(_apply_treatments(base_settings, scorer, treatments))


def _score_number_columns(scorer: LeaveOneOutScorer, columns: list[str]) -> list[np.ndarray]:
    """Return the log likelihoods (rows, classes) of each of `columns`, which are all Gaussian or all binned."""
    settings = scorer.model.settings
    if scorer.gaussian_scorer:
        log_densities = scorer.gaussian_scorer.compute_log_densities(settings.variance_floor)
        return list(np.maximum(log_densities, _MIN_LOG_LIKELIHOOD))
    return [scorer.category_scorers[column].compute_log_likelihood(settings.alpha) for column in columns]


def _apply_treatments(settings: Settings, scorer: LeaveOneOutScorer, treatments: dict[str, str]) -> Settings:
    transforms = {column: treatment for column, treatment in treatments.items() if treatment in ("log", "bins")}
    settings = settings.with_changes(shapes=transforms)
    if _EXCLUDED not in treatments.values():
        return settings
    features = tuple(column for column in scorer.model.kinds if treatments.get(column) != _EXCLUDED)
    kinds = {column: kind for column, kind in settings.kinds.items() if column in features}
    # The label is set explicitly, because label inference depends on `features`.
    return settings.with_changes(label=scorer.training.dataset.label_column, features=features, kinds=kinds)


def _optimize_treatments(
    scorer: LeaveOneOutScorer,
    treatment_scores: TreatmentScores,
    treatments: dict[str, str],
    metric: SearchMetric,
) -> Iterator[None]:
    """Cycle through the columns, applying to `treatments` each change that significantly improves `metric`.

    Yield after every `_COLUMNS_PER_STEP` columns, so that the search can stop in time on a wide table.
    """
    scores = scorer.log_prior + sum(treatment_scores[column][treatment] for column, treatment in treatments.items())
    if scorer.text_scorer:
        scores += scorer.text_scorer.compute_log_likelihood(scorer.model.settings.alpha)
    trial = Trial.from_scores(scorer.model.settings, scorer, scores)
    for _ in range(_MAX_PASSES):
        previous_treatments = dict(treatments)
        for column_number, (column, log_likelihoods) in enumerate(treatment_scores.items(), 1):
            if column_number % _COLUMNS_PER_STEP == 0:
                yield
            other_scores = scores - log_likelihoods.get(treatments[column], 0)
            candidates = list(log_likelihoods)
            # At least one feature must remain.
            if scorer.text_scorer or any(treatments[other] != _EXCLUDED for other in treatments if other != column):
                candidates.append(_EXCLUDED)
            for candidate in candidates:
                candidate_scores = other_scores + log_likelihoods.get(candidate, 0)
                candidate_trial = Trial.from_scores(trial.settings, scorer, candidate_scores)
                if candidate_trial.is_significantly_better(trial, metric):
                    treatments[column] = candidate
                    scores = candidate_scores
                    trial = candidate_trial
        if treatments == previous_treatments:
            break
