"""`nbexplain evaluate FILE`: train on the training rows and report metrics on the test rows."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from nbcore.cli.arguments import add_json_argument, add_settings_arguments, parse_setting_overrides
from nbcore.cli.output import format_aligned_table, format_feature_lines, get_vocabulary_size, print_result
from nbcore.cli.progress import track_job_progress
from nbcore.data.feature_kinds import expand_count_block
from nbcore.diagnostics.data_quality import check_data_quality
from nbcore.errors import InputError
from nbcore.formatting.numbers import format_percent
from nbcore.persistence.project_file import open_project_from_path
from nbcore.presentation.diagnostics import format_diagnostic
from nbcore.presentation.summaries import summarize_performance
from nbcore.training.cache import Cache
from nbcore.training.run import Run

_MAX_CONFUSION_MATRIX_CLASSES = 10


def add_arguments(parser: ArgumentParser) -> None:
    """Add this command's arguments to `parser`."""
    parser.add_argument("file", metavar="FILE", type=Path, help="a labelled file, or saved work")
    add_json_argument(parser)
    parser.add_argument(
        "--slice-by",
        metavar="COLUMN",
        help="accuracy for each value of a column; numbers and dates are binned, and text goes by its length",
    )
    parser.add_argument(
        "--baselines", action="store_true", help="compare with logistic regression and, for tables, gradient boosting"
    )
    add_settings_arguments(parser)


def run(arguments: Namespace) -> None:
    """Print the test metrics and the data-quality diagnostics of `arguments.file`."""
    with track_job_progress() as progress:
        project = open_project_from_path(arguments.file, parse_setting_overrides(arguments), progress)
    project_run = project.run
    if project_run is None:
        raise InputError(
            f"{arguments.file} is a model file with no rows; to test it on a labelled file, use nbexplain predict."
        )
    model = project_run.model
    dataset = project_run.training.dataset
    metrics = project_run.evaluation
    notes = [format_diagnostic(diagnostic) for diagnostic in check_data_quality(project_run)]
    result = {
        "rows": dataset.row_count,
        "label": dataset.label_column,
        "features": expand_count_block(model.kinds),
        "classes": model.classes,
        "train": dataset.row_count - metrics.row_count,
        "test": metrics.row_count,
        "vocabulary": get_vocabulary_size(model),
        "accuracy": metrics.accuracy if metrics.row_count else None,
        "balanced_accuracy": metrics.balanced_accuracy if metrics.row_count else None,
        "log_loss": project_run.log_loss,
        "calibration_error": project_run.calibration_error,
        "threshold": model.settings.threshold,
        "confusion": metrics.confusion.tolist(),
        "notes": notes,
    }
    if model.review_rule:
        result |= {"coverage": project_run.coverage, "accepted_error_rate": project_run.accepted_error_rate}
    extra_lines: list[str] = []
    if arguments.slice_by is not None or arguments.baselines:
        # Imported here, because its libraries would slow the start of every other `evaluate`.
        from nbcore.cli.evaluation_extras import compute_extras

        extra_result, extra_lines = compute_extras(arguments, project_run, project.study.cache)
        result |= extra_result
    print_result(arguments, result, chain(_format_summary(project_run, notes), extra_lines))


def _format_summary(run: Run, notes: list[str]) -> Iterator[str]:
    dataset = run.training.dataset
    test_count = run.evaluation.row_count
    train_count = dataset.row_count - test_count
    yield summarize_performance(run)
    if run.model.review_rule:
        from nbcore.model_selection.automation import plan_automation
        from nbcore.presentation.automation_summaries import describe_automation_plan

        if plan := plan_automation(Cache(), run):
            yield describe_automation_plan(plan, run.model)
    yield ""
    yield f"Rows        {dataset.row_count:,} ({train_count:,} to train on, {test_count:,} to test on)"
    yield f"Label       {dataset.label_column} ({len(run.model.classes):,} classes)"
    yield from format_feature_lines(run.model)
    if test_count:
        yield from _format_metrics(run)
    if notes:
        yield ""
        yield from (f"- {note}" for note in notes)


def _format_metrics(run: Run) -> Iterator[str]:
    metrics = run.evaluation
    class_names = run.model.display_names
    majority_class, baseline_metrics = run.baseline
    lower_bound, upper_bound = map(format_percent, metrics.accuracy_interval)
    yield (
        f"Accuracy    {format_percent(metrics.accuracy, decimals=2)} (95% interval {lower_bound} to {upper_bound}); "
        f"always guessing {class_names[majority_class]} gives {format_percent(baseline_metrics.accuracy)}"
    )
    status = "calibrated" if run.model.calibration else "not calibrated"
    yield f"Log loss    {abs(run.log_loss or 0):.3f} ({status}; lower is better)"
    yield ""
    if len(class_names) <= _MAX_CONFUSION_MATRIX_CLASSES:
        # The matrix has an extra column only if some rows have no prediction.
        predicted_names = [*class_names, "no winner"][: metrics.confusion.shape[1]]
        rows = [
            [name, *(f"{count:,}" for count in counts)]
            for name, counts in zip(class_names, metrics.confusion, strict=True)
        ]
        yield from format_aligned_table([["true \\ predicted", *predicted_names], *rows])
        yield ""
    class_metrics = zip(class_names, metrics.support, metrics.precision, metrics.recall, metrics.f1, strict=True)
    rows = [[name, f"{support:,}", *map(format_percent, scores)] for name, support, *scores in class_metrics]
    yield from format_aligned_table([["class", "test rows", "precision", "recall", "F1"], *rows])
