"""Calibrated trials of the most promising textbook settings. Each needs a fit of its own, so there are few."""

from collections.abc import Iterator

from nbcore.model.classifier import Model
from nbcore.model_selection.search.trials import ALPHA_GRID, SearchProgress, SearchStage, SearchStep, TrialRunner
from nbcore.settings import Settings

# The limit on the trials of the line search on alpha, in each direction.
_MAX_ALPHA_STEPS = 3


def search_calibration_options(trial_runner: TrialRunner, baseline_model: Model) -> SearchProgress:
    """Calibrate each candidate, then vary the alpha and the priors of the best."""
    step = SearchStep(SearchStage.CALIBRATION)
    candidates = list(_iter_candidates(trial_runner, baseline_model))
    trials = []
    for index, settings in enumerate(candidates):
        yield 0.6 * index / len(candidates), step
        trials.append(trial_runner.evaluate_settings(settings.with_changes(calibrate=True, priors="learnt")))
    metric = trial_runner.metric
    initial_trial = best_trial = max(trials, key=lambda trial: trial.compute_utility(metric))
    model = trial_runner.get_loo_scorer(best_trial.settings).model
    if model.text_likelihood:
        initial_alpha = initial_trial.settings.alpha
        larger_alphas = [alpha for alpha in ALPHA_GRID if alpha > initial_alpha]
        smaller_alphas = [alpha for alpha in reversed(ALPHA_GRID) if alpha < initial_alpha]
        for alphas in (larger_alphas, smaller_alphas):
            for alpha in alphas[:_MAX_ALPHA_STEPS]:
                yield 0.6, step
                trial = trial_runner.evaluate_settings(best_trial.settings.with_changes(alpha=alpha))
                if trial.compute_utility(metric) <= best_trial.compute_utility(metric):
                    break
                best_trial = trial
            if best_trial is not initial_trial:
                break
    if model.has_prior:
        yield 0.9, step
        trial_runner.evaluate_settings(best_trial.settings.with_changes(priors="uniform"))


def _iter_candidates(trial_runner: TrialRunner, baseline_model: Model) -> Iterator[Settings]:
    """Yield the best settings of each text model, then the best with every column and each choice of transforms."""
    ranked_settings = [trial.settings for trial in trial_runner.rank_textbook_trials()]
    best_by_text_model: dict[str, Settings] = {}
    for settings in ranked_settings:
        best_by_text_model.setdefault(settings.text_model, settings)
    yield from best_by_text_model.values()
    if set(baseline_model.kinds.values()) == {"text"}:
        return
    # Weights make use of the overlapping columns that the textbook model does better without.
    baseline = trial_runner.completed_trials[0].settings
    settings = ranked_settings[0].with_changes(label=baseline.label, features=baseline.features, kinds=baseline.kinds)
    yield settings
    number_columns = [column for column, kind in baseline_model.kinds.items() if kind == "number"]
    for transform in ("bins", "log"):
        yield settings.with_changes(shapes=dict.fromkeys(number_columns, transform))
