"""Progress labels and result summaries for the hyperparameter search."""

from nbcore.formatting.numbers import format_percent
from nbcore.formatting.strings import format_count, format_quoted_list, quote_text
from nbcore.model_selection.search.result import SearchResult, list_tuned_settings
from nbcore.model_selection.search.trial import SearchMetric, Trial
from nbcore.model_selection.search.trials import SearchStage, SearchStep
from nbcore.model_selection.threshold import count_class_errors
from nbcore.presentation.setting_labels import format_setting_value, get_setting_label
from nbcore.settings import Settings

METRIC_LABELS: dict[SearchMetric, str] = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "log_loss": "Log loss",
}
_STAGE_LABELS = {
    SearchStage.ALPHA: "Alpha",
    SearchStage.TEXT_MODEL: "The {text_model} model",
    SearchStage.TEXT_MODEL_WITH_ALL_TERMS: "The {text_model} model with more kinds of term",
    SearchStage.NGRAMS: "Character n-grams",
    SearchStage.WORD_PAIRS: "Word pairs",
    SearchStage.STEMMING: "Stemming",
    SearchStage.FOLDING: "Folding numbers and links",
    SearchStage.COLUMN_TRANSFORMS: "Bells, log scales and bins",
    SearchStage.COLUMN_SELECTION: "Which columns to keep",
    SearchStage.PRIORS: "The priors",
    SearchStage.CALIBRATION: "Calibration",
    SearchStage.ABLATION: "What each change is worth",
}
_TRANSFORM_LABELS = {"bins": "bins", "log": "a log scale"}
# Replaces the description of a change that is too long to repeat.
_SHORT_CHANGE_LABELS = {"shapes": "the new shapes", "features": "the choice of columns"}
# A smaller loss would be displayed as 0.
_MIN_DISPLAYED_LOSS = 0.0005


def describe_search_step(step: SearchStep) -> str:
    """Return the progress label of `step`."""
    return _STAGE_LABELS[step.stage].format(text_model=step.text_model)


def format_metric_value(metric: SearchMetric, value: float, decimals: int = 1) -> str:
    """Return a log loss as a number, and another `metric` as a percentage with `decimals`."""
    return f"{value:.3f}" if metric == "log_loss" else format_percent(value, decimals)


def describe_search_result(result: SearchResult) -> str:
    """Compare the selected trial with the baseline: on the test rows if there are any, otherwise by leave-one-out."""
    trials_text = format_count(len(result.trials), "combination")
    if not result.is_improvement:
        return f"After {trials_text}, nothing clearly beats the starting settings."
    has_test_rows = result.selected_metrics.row_count > 0
    trials = result.baseline_trial, result.selected_trial
    values = _get_test_values(result) if has_test_rows else [trial.compute_metric(result.metric) for trial in trials]
    baseline, selected = (format_metric_value(result.metric, value) for value in values)
    if result.metric != "accuracy":
        selected = f"a {METRIC_LABELS[result.metric].lower()} of {selected}"
    rows_text = "the test rows" if has_test_rows else "left-out training rows"
    hint = " Lower is better." if result.metric == "log_loss" else ""
    return f"The best of {trials_text} scores {selected} on {rows_text}, against {baseline}.{hint}"


def describe_positive_class_change(result: SearchResult) -> str:
    """Return what the selected settings do to the positive class on the test rows; "" if there is no change."""
    index = result.positive_class_index
    if not (result.is_improvement and result.selected_metrics.support[index]):
        return ""
    metrics = result.baseline_metrics, result.selected_metrics
    baseline_true_positives, true_positives = (int(item.true_positives[index]) for item in metrics)
    baseline_false_positives, false_positives = (count_class_errors(item, index)[1] for item in metrics)
    row_count = int(result.selected_metrics.support[index])
    class_name = result.selected_trial.settings.class_names.get(result.positive_label, result.positive_label)
    return (
        f"Of {format_count(row_count, 'test row')} of {quote_text(class_name)}, it catches {true_positives:,} "
        f"({format_percent(true_positives / row_count)}) with {format_count(false_positives, 'false alarm')}; "
        f"the starting settings catch {baseline_true_positives:,} "
        f"({format_percent(baseline_true_positives / row_count)}) with {baseline_false_positives:,}."
    )


def _get_test_values(result: SearchResult) -> list[float]:
    """Return the search's metric on the test rows, for the baseline and for the selected trial."""
    if result.metric == "log_loss":
        return [result.baseline_log_loss or 0.0, result.selected_log_loss or 0.0]
    return [getattr(metrics, result.metric) for metrics in (result.baseline_metrics, result.selected_metrics)]


def describe_best_changes(result: SearchResult) -> str:
    """Return the selected trial's changes, and the one with the largest ablation loss."""
    changes = _describe_changes(result, result.selected_trial)
    if not changes:
        if result.trials[0] is result.baseline_trial or (result.metric == "accuracy" and result.leader_margin <= 0):
            return ""
        margin = format_count(result.leader_margin, "row") if result.metric == "accuracy" else "a little"
        return f"The leader is only {margin} ahead, which could be chance among so many tries."
    losses = result.compute_ablation_losses()
    test_gain = result.selected_metrics.correct_count - result.baseline_metrics.correct_count
    is_unconfirmed = False
    if result.selected_metrics.row_count:
        baseline_value, value = _get_test_values(result)
        is_unconfirmed = value >= baseline_value if result.metric == "log_loss" else value <= baseline_value
    sentence = f"What helped{' on the training rows' if is_unconfirmed else ''}: {'; '.join(changes.values())}."
    top_setting = max(losses, key=losses.__getitem__, default=None)
    if top_setting and len(changes) > 1 and losses[top_setting] >= _MIN_DISPLAYED_LOSS:
        change = _SHORT_CHANGE_LABELS.get(top_setting, changes[top_setting])
        loss = losses[top_setting]
        effect = f"add {loss:.3f} to the log loss" if result.metric == "log_loss" else f"lose {100 * loss:.1f} points"
        sentence += f" Without {change}, it would {effect}."
    if is_unconfirmed:
        outcome = "no better"
        if result.metric == "accuracy" and test_gain:
            outcome = f"lower, with {format_count(-test_gain, 'more mistake')}"
        sentence += f" But the test score is {outcome}, so the gain may not hold on new rows."
    return sentence


def list_search_caveats(result: SearchResult) -> list[str]:
    """Return a sentence for each way in which the search was incomplete."""
    caveats = []
    if not result.is_complete:
        caveats.append("The search stopped early, so this is the best that it had found.")
    if result.skipped_count:
        skipped_text = format_count(result.skipped_count, "combination")
        caveats.append(f"The file is too large for {skipped_text}, which the search passed over.")
    return caveats


def build_leaderboard(result: SearchResult, max_rank: int) -> list[tuple[int, Trial, str]]:
    """Return (rank, trial, changes) for the trials up to `max_rank` and for the baseline."""
    return [
        (rank, trial, "; ".join(_describe_changes(result, trial).values()) or "the starting settings")
        for rank, trial in enumerate(result.trials, start=1)
        if rank <= max_rank or trial is result.baseline_trial
    ]


def _describe_changes(result: SearchResult, trial: Trial) -> dict[str, str]:
    setting_names = list_tuned_settings(result.baseline_trial.settings, trial.settings)
    return {name: _describe_change(result, name, trial.settings) for name in setting_names}


def _describe_change(result: SearchResult, setting_name: str, settings: Settings) -> str:
    if setting_name == "features":
        excluded_columns = [
            settings.get_column_name(column) for column in result.columns if column not in (settings.features or ())
        ]
        return f"leaving out {format_quoted_list(excluded_columns, max_count=3)}"
    if setting_name == "shapes":
        return _describe_transforms(settings)
    if not getattr(settings, setting_name) and setting_name != "alpha":
        return "counting every repeat" if setting_name == "once" else f"no {get_setting_label(setting_name).lower()}"
    value = format_setting_value(settings, setting_name)
    return {
        "text_model": f"the {'Bernoulli' if settings.text_model == 'bernoulli' else value} model",
        "alpha": f"alpha {value}",
        "priors": f"{value} priors",
        "stem": f"{value.capitalize()} stemming",
        "calibrate": "calibration",
        "pairs": "word pairs",
        "ngrams": f"pieces of {value} characters",
        "once": "counting a word once",
        "fold": "folding numbers and links",
    }[setting_name]


def _describe_transforms(settings: Settings) -> str:
    descriptions = []
    for transform_name, label in _TRANSFORM_LABELS.items():
        columns = [
            settings.get_column_name(column)
            for column, transform in settings.shapes.items()
            if transform == transform_name
        ]
        if columns:
            descriptions.append(f"{label} for {format_quoted_list(columns, max_count=2)}")
    return ", ".join(descriptions) or "plain bells"
