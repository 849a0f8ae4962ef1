"""The result of a hyperparameter search, and the ablation of its changes."""

from dataclasses import dataclass

from nbcore.metrics.classification import ClassificationMetrics
from nbcore.model_selection.search.trial import SearchMetric, Trial
from nbcore.settings import Settings, find_differing_settings

# The search changes these only together with `features`.
_FEATURE_DEPENDENT_SETTINGS = ("label", "kinds")


@dataclass(frozen=True, eq=False)
class SearchResult:
    """The trials of a search. `selected_trial` is `baseline_trial` unless another is significantly better."""

    metric: SearchMetric
    baseline_trial: Trial
    selected_trial: Trial
    # Best first, by `metric`.
    trials: list[Trial]
    # The feature columns of the baseline.
    columns: tuple[str, ...]
    # Measured on the test rows.
    baseline_metrics: ClassificationMetrics
    selected_metrics: ClassificationMetrics
    # None without test rows.
    baseline_log_loss: float | None
    selected_log_loss: float | None
    # The class to catch: its index in the metrics, and its label.
    positive_class_index: int
    positive_label: str
    is_complete: bool
    skipped_count: int

    @property
    def is_improvement(self) -> bool:
        return self.selected_trial is not self.baseline_trial

    @property
    def leader_margin(self) -> int:
        """The number of rows that the best trial predicts correctly, minus that of the baseline."""
        return int(self.trials[0].is_correct.sum() - self.baseline_trial.is_correct.sum())

    def compute_ablation_losses(self) -> dict[str, float]:
        """Return the loss in `metric` from reverting each changed setting except alpha, where a trial measured it."""
        baseline = self.baseline_trial.settings
        selected = self.selected_trial.settings
        ablations = {
            name: revert_setting(selected, baseline, name)
            for name in list_tuned_settings(baseline, selected)
            if name != "alpha"
        }
        # Trials that differ only in alpha match the same ablation; in reverse order, the best is kept.
        return {
            name: self.selected_trial.compute_utility(self.metric) - trial.compute_utility(self.metric)
            for trial in reversed(self.trials)
            for name, ablated_settings in ablations.items()
            if trial.settings.with_changes(alpha=selected.alpha) == ablated_settings
        }


def list_tuned_settings(baseline: Settings, settings: Settings) -> list[str]:
    """Return the names of the `settings` that differ from `baseline`, except those that only follow `features`."""
    return [name for name in find_differing_settings(baseline, settings) if name not in _FEATURE_DEPENDENT_SETTINGS]


def revert_setting(settings: Settings, baseline: Settings, name: str) -> Settings:
    """Return `settings` with setting `name`, and any that follow it, restored from `baseline`."""
    names = ("features", *_FEATURE_DEPENDENT_SETTINGS) if name == "features" else (name,)
    return settings.with_changes(**{name: getattr(baseline, name) for name in names})
