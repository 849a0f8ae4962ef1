"""Sentences and the table for a comparison with other kinds of model."""

from nbcore.formatting.numbers import format_exact_percent, format_percent, format_point_change
from nbcore.formatting.strings import format_count, get_row_noun
from nbcore.model_selection.baselines import BaselineComparison, ModelName, ModelResult
from nbcore.training.run import Run

MODEL_LABELS: dict[ModelName, str] = {
    "naive_bayes": "Naive Bayes",
    "calibrated_naive_bayes": "Naive Bayes, corrected",
    "logistic_regression": "Logistic regression",
    "gradient_boosting": "Gradient boosting",
}
_SIGNIFICANCE_LABELS = {1: "better", 0: "could be chance", -1: "worse"}


def summarize_baselines(comparison: BaselineComparison) -> str:
    """State whether the most accurate baseline is significantly better than the current model."""
    best, current = comparison.best_baseline, comparison.current
    name = MODEL_LABELS[best.name].lower()
    accuracy, own_accuracy = format_percent(best.accuracy), format_percent(current.accuracy)
    match best.compare_accuracy(current):
        case 1:
            return f"Yes: {name} gets {accuracy} right against this model’s {own_accuracy}, a gap beyond chance."
        case -1:
            return f"No: this model gets {own_accuracy} right against {accuracy} for {name}, a lead beyond chance."
    if best.accuracy == current.accuracy:
        return f"Not on this evidence: {name} and this model both get {accuracy} right."
    return (
        f"Not on this evidence: {name} gets {accuracy} right and this model {own_accuracy}, a gap that could be chance."
    )


def list_baseline_notes(comparison: BaselineComparison, run: Run) -> list[str]:
    """Return whether calibration closes a significant gap, and what limited the training of each baseline."""
    notes = []
    best, calibrated = comparison.best_baseline, comparison.calibrated
    if (
        calibrated
        and best.compare_accuracy(comparison.current) > 0
        and calibrated.accuracy > comparison.current.accuracy
    ):
        conclusion = {1: "is still behind", 0: "the gap that remains could be chance", -1: "is ahead"}
        notes.append(
            f"With corrected percentages, Naive Bayes gets {format_percent(calibrated.accuracy)} right, "
            f"and {conclusion[best.compare_accuracy(calibrated)]}."
        )
    for fit in comparison.fits:
        name = MODEL_LABELS[fit.name]
        if fit.training_row_count < len(run.training.train_rows):
            rows = format_count(fit.training_row_count, f"training {get_row_noun(run.model.kinds)}")
            notes.append(f"{name} learnt from a sample of {rows}; it might do better with all of them.")
        if not fit.is_complete:
            notes.append(f"{name} ran out of time; it might do better with longer.")
    return notes


def build_baseline_table(comparison: BaselineComparison) -> tuple[list[str], list[list[str]]]:
    """Return the header and one row for each model."""
    automation_header = f"Automated at {format_exact_percent(comparison.max_error)} errors"
    header = ["Model", "Accuracy", "Log loss", automation_header, "Against this model"]
    rows = [
        [
            MODEL_LABELS[result.name],
            f"{format_percent(result.accuracy)} ({result.metrics.correct_count:,})",
            f"{result.log_loss:.3f}",
            _format_automation(result),
            _format_difference(result, comparison.current),
        ]
        for result in comparison.results
    ]
    return header, rows


def _format_automation(result: ModelResult) -> str:
    metrics = result.automation
    if metrics is None:
        return "n/a"
    if not metrics.accepted_count:
        return "none"
    coverage = format_percent(metrics.accepted_count / metrics.row_count, 0)
    return f"{coverage} ({metrics.accepted_count:,}; {metrics.error_count:,} wrong)"


def _format_difference(result: ModelResult, current: ModelResult) -> str:
    if result is current:
        return "this model"
    difference = format_point_change(result.accuracy - current.accuracy)
    return f"{difference}, {_SIGNIFICANCE_LABELS[result.compare_accuracy(current)]}"
