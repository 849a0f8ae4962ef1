"""The hyperparameter search as a generator of steps, so that the caller can report progress and cancel it."""

import time
from contextlib import suppress

from nbcore.data.edits import Edit
from nbcore.errors import InputError
from nbcore.model_selection.search.calibration_options import search_calibration_options
from nbcore.model_selection.search.column_options import search_column_options
from nbcore.model_selection.search.result import SearchResult, list_tuned_settings, revert_setting
from nbcore.model_selection.search.text_options import search_text_options
from nbcore.model_selection.search.trial import SearchMetric
from nbcore.model_selection.search.trials import SearchProgress, SearchStage, SearchStep, TrialRunner
from nbcore.settings import Settings
from nbcore.training.protocol import StudyProtocol

DEFAULT_SEARCH_TIMEOUT_SECONDS = 45.0
# Multiples of the longest step so far: two for the next step, which may be longer, and one for the result.
_RESERVED_STEP_COUNT = 3
# Each trial scores about this many rows × classes, within the bounds on rows.
_CELLS_PER_TRIAL = 500_000
_MIN_ROWS = 1_500
_MAX_ROWS = 10_000
# The progress fractions at which the last three stages start.
_PRIORS_PROGRESS = 0.6
_CALIBRATION_PROGRESS = 0.65
_ABLATION_PROGRESS = 0.85
# The best of about thirty equally good trials usually leads by more than one standard error by chance.
_SELECTION_STANDARD_ERRORS = 2


class HyperparameterSearch:
    """Searches for settings with a better leave-one-out `metric` than `settings`, on forks of `study`."""

    def __init__(
        self, study: StudyProtocol, settings: Settings, edits: tuple[Edit, ...] = (), metric: SearchMetric = "accuracy"
    ) -> None:
        self.metric = metric
        self.settings = settings
        self.edits = edits
        self._study = study.fork()
        self._baseline_run = self._study.run(settings, edits)
        max_rows = min(max(_CELLS_PER_TRIAL // len(self._baseline_run.model.classes), _MIN_ROWS), _MAX_ROWS)
        self._trial_runner = TrialRunner(self._study.fork(), edits, max_rows, metric)
        start = time.monotonic()
        self._trial_runner.evaluate_settings(settings)
        self._baseline_seconds = time.monotonic() - start
        self._is_complete = False

    @property
    def best_metric_value(self) -> float:
        return self._trial_runner.rank_trials()[0].compute_metric(self.metric)

    def iter_steps(self, timeout_seconds: float = DEFAULT_SEARCH_TIMEOUT_SECONDS) -> SearchProgress:
        """Run the search, yielding before each step. The steps are deterministic; `timeout_seconds` is a safeguard.

        It includes the baseline trial and `build_result`, so a step starts only if there should be time for both.
        """
        if not timeout_seconds > 0:
            raise InputError(f"The search timeout (--seconds) is {timeout_seconds:g}; give a number greater than 0.")
        step_start = time.monotonic()
        deadline = step_start + timeout_seconds - self._baseline_seconds
        max_step_seconds = self._baseline_seconds
        for progress in self._iter_all_steps():
            now = time.monotonic()
            max_step_seconds = max(max_step_seconds, now - step_start)
            if now + _RESERVED_STEP_COUNT * max_step_seconds > deadline:
                return
            step_start = now
            yield progress
        self._is_complete = True

    def build_result(self) -> SearchResult:
        """Select the best trial so far if it is significantly better than the baseline, then score the test rows."""
        baseline_trial = self._trial_runner.completed_trials[0]
        ranked_trials = self._trial_runner.rank_trials()
        is_improvement = ranked_trials[0].is_significantly_better(
            baseline_trial, self.metric, _SELECTION_STANDARD_ERRORS
        )
        selected_trial = ranked_trials[0] if is_improvement else baseline_trial
        selected_run = self._study.fork().run(selected_trial.settings, self.edits)
        model = self._baseline_run.model
        return SearchResult(
            metric=self.metric,
            baseline_trial=baseline_trial,
            selected_trial=selected_trial,
            trials=ranked_trials,
            columns=tuple(model.kinds),
            baseline_metrics=self._baseline_run.evaluation,
            selected_metrics=selected_run.evaluation,
            baseline_log_loss=self._baseline_run.log_loss,
            selected_log_loss=selected_run.log_loss,
            positive_class_index=model.positive_class_index,
            positive_label=model.classes[model.positive_class_index],
            is_complete=self._is_complete,
            skipped_count=self._trial_runner.skipped_count,
        )

    def _iter_all_steps(self) -> SearchProgress:
        yield 0.0, SearchStep(SearchStage.ALPHA)
        self._trial_runner.tune_alpha(self.settings.with_changes(calibrate=False))
        # The change with the largest expected gain comes first, so that a timeout does not skip it.
        if self.metric == "balanced_accuracy":
            yield from self._search_priors(0.0)
        elif self.metric == "log_loss":
            yield 0.0, SearchStep(SearchStage.CALIBRATION)
            self._trial_runner.evaluate_settings(self.settings.with_changes(calibrate=True))
        yield from self._search_feature_options()
        yield from self._search_priors(_PRIORS_PROGRESS)
        for fraction, step in search_calibration_options(self._trial_runner, self._baseline_run.model):
            yield _CALIBRATION_PROGRESS + (_ABLATION_PROGRESS - _CALIBRATION_PROGRESS) * fraction, step
        yield from self._run_ablations()

    def _search_feature_options(self) -> SearchProgress:
        model = self._baseline_run.model
        searches = []
        if model.text_likelihood:
            searches.append(search_text_options(self._trial_runner, self._baseline_run))
        if set(model.kinds.values()) != {"text"}:
            searches.append(search_column_options(self._trial_runner))
        for index, search in enumerate(searches):
            for fraction, step in search:
                yield _PRIORS_PROGRESS * (index + fraction) / len(searches), step

    def _search_priors(self, progress: float) -> SearchProgress:
        best_settings = self._trial_runner.best_textbook_trial.settings
        if not self._trial_runner.get_loo_scorer(best_settings).model.has_prior:
            return
        for priors in ("learnt", "uniform"):
            if priors != best_settings.priors:
                yield progress, SearchStep(SearchStage.PRIORS)
                self._trial_runner.tune_alpha(best_settings.with_changes(priors=priors))

    def _run_ablations(self) -> SearchProgress:
        best_settings = self._trial_runner.rank_trials()[0].settings
        changed_names = [name for name in list_tuned_settings(self.settings, best_settings) if name != "alpha"]
        for index, name in enumerate(changed_names):
            fraction = _ABLATION_PROGRESS + (1 - _ABLATION_PROGRESS) * index / len(changed_names)
            yield fraction, SearchStep(SearchStage.ABLATION)
            # An ablation that exceeds the model size limit is not measured.
            with suppress(InputError):
                self._trial_runner.tune_alpha(revert_setting(best_settings, self.settings, name))
