"""Leave-one-out evaluation of candidate settings, and the record of completed trials."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from nbcore.data.edits import Edit
from nbcore.model_selection.search.trial import SearchMetric, Trial
from nbcore.settings import Settings, TextModel
from nbcore.training.cache import cached_query
from nbcore.training.leave_one_out.scorer import LeaveOneOutScorer, build_loo_scorer
from nbcore.training.protocol import StudyProtocol
from nbcore.training.run import Run


class SearchStage(Enum):
    """The hyperparameter that a search step varies."""

    ALPHA = auto()
    TEXT_MODEL = auto()
    TEXT_MODEL_WITH_ALL_TERMS = auto()
    NGRAMS = auto()
    WORD_PAIRS = auto()
    STEMMING = auto()
    FOLDING = auto()
    COLUMN_TRANSFORMS = auto()
    COLUMN_SELECTION = auto()
    PRIORS = auto()
    CALIBRATION = auto()
    ABLATION = auto()


@dataclass(frozen=True)
class SearchStep:
    """The next step of a search. `text_model` is set only in the two `TEXT_MODEL` stages."""

    stage: SearchStage
    text_model: TextModel | None = None


# Yields the completed fraction and the next step.
type SearchProgress = Iterator[tuple[float, SearchStep]]

ALPHA_GRID = (0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)


# `max_rows` only falls to the row count of the latest scorer, so its change does not invalidate that scorer.
@cached_query(depends_on=lambda run, max_rows: (run,))
def _build_trial_scorer(run: Run, max_rows: int) -> LeaveOneOutScorer:
    return build_loo_scorer(run, max_rows)


@dataclass
class TrialRunner:
    """Evaluates settings on the same sample of up to `max_rows` rows. The first completed trial is the baseline."""

    study: StudyProtocol
    edits: tuple[Edit, ...]
    max_rows: int
    metric: SearchMetric = "accuracy"
    completed_trials: list[Trial] = field(default_factory=list)
    # The number of options skipped because the dataset is too large for them.
    skipped_count: int = 0

    @property
    def textbook_metric(self) -> SearchMetric:
        """The metric that guides the uncalibrated trials.

        Their log loss mostly measures overconfidence, which calibration removes, so accuracy replaces it.
        """
        return "accuracy" if self.metric == "log_loss" else self.metric

    @property
    def best_textbook_trial(self) -> Trial:
        return self.rank_textbook_trials()[0]

    def rank_textbook_trials(self) -> list[Trial]:
        """Return the uncalibrated trials, best first by `textbook_metric`."""
        trials = (trial for trial in self.completed_trials if not trial.settings.calibrate)
        return sorted(trials, key=lambda trial: -trial.compute_utility(self.textbook_metric))

    def rank_trials(self) -> list[Trial]:
        """Return all trials, best first by `metric`."""
        return sorted(self.completed_trials, key=lambda trial: -trial.compute_utility(self.metric))

    def get_loo_scorer(self, settings: Settings) -> LeaveOneOutScorer:
        """Return the cached scorer for `settings`, and lower `max_rows` if it had to sample fewer rows."""
        run = self.study.run(settings.with_changes(max_error=None), self.edits)
        scorer = self.study.cache.query(_build_trial_scorer, run, self.max_rows)
        if scorer.is_sample:
            self.max_rows = min(self.max_rows, len(scorer.rows))
        return scorer

    def evaluate_settings(self, settings: Settings) -> Trial:
        """Return the trial of `settings`, which is run and recorded unless it has been already."""
        if trial := self._find_trial(settings):
            return trial
        scorer = self.get_loo_scorer(settings)
        scores = scorer.compute_calibrated_scores(scorer.model.calibration)
        return self._record_trial(settings, scorer, scores)

    def tune_alpha(self, settings: Settings) -> Trial:
        """Record and return the best trial of a line search on `ALPHA_GRID` that starts at `settings.alpha`.

        Each direction ends when the metric is significantly below the best so far. Calibrated settings keep their
        alpha, because each value would need a new fit.
        """
        scorer = self.get_loo_scorer(settings)
        if settings.calibrate or not (scorer.text_scorer or scorer.category_scorers):
            return self.evaluate_settings(settings)
        gaussian_scores = scorer.compute_gaussian_scores()
        metric = self.textbook_metric

        def evaluate_alpha(alpha: float) -> tuple[Trial, np.ndarray]:
            scores = scorer.compute_discrete_scores(alpha) + gaussian_scores
            return Trial.from_scores(settings.with_changes(alpha=alpha), scorer, scores), scores

        start_index = min(int(np.searchsorted(ALPHA_GRID, settings.alpha)), len(ALPHA_GRID) - 1)
        initial_trial, best_scores = evaluate_alpha(ALPHA_GRID[start_index])
        best_trial = initial_trial
        for alphas in (reversed(ALPHA_GRID[:start_index]), ALPHA_GRID[start_index + 1 :]):
            # After a significant gain from smaller alphas, larger ones are not tried.
            if best_trial.is_significantly_better(initial_trial, metric):
                break
            for trial, scores in map(evaluate_alpha, alphas):
                if best_trial.is_significantly_better(trial, metric):
                    break
                if trial.compute_utility(metric) > best_trial.compute_utility(metric):
                    best_trial, best_scores = trial, scores
        return self._find_trial(best_trial.settings) or self._record_trial(best_trial.settings, scorer, best_scores)

    def _find_trial(self, settings: Settings) -> Trial | None:
        return next((trial for trial in self.completed_trials if trial.settings == settings), None)

    def _record_trial(self, settings: Settings, scorer: LeaveOneOutScorer, scores: np.ndarray) -> Trial:
        trial = Trial.from_scores(settings, scorer, scores, has_log_losses=self.metric == "log_loss")
        self.completed_trials.append(trial)
        return trial
