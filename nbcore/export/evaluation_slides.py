"""Builders of the slides about test results."""

from functools import partial

import numpy as np
import plotly.graph_objects as go

from nbcore.charts.class_bars import plot_class_bars
from nbcore.charts.confusion import plot_confusion_matrix
from nbcore.data.example import Example
from nbcore.export.content import ReportContent
from nbcore.export.slide_content import MAX_CLASS_BARS, Slide
from nbcore.formatting.numbers import format_class_probability, format_percent
from nbcore.formatting.strings import format_count, quote_text, truncate_name, truncate_text
from nbcore.numerics import compute_log_ratio
from nbcore.presentation.confusion_labels import get_confusion_label
from nbcore.presentation.example_text import summarize_example
from nbcore.presentation.summaries import summarize_performance
from nbcore.training.run import Run

_MAX_LISTED_ERRORS = 4
_MAX_EXAMPLE_LENGTH = 110
_MAX_LISTED_CONFUSIONS = 5
_MAX_LISTED_VALUES = 3
_MAX_MATRIX_CLASSES = 4


def build_no_test_rows_slide(content: ReportContent) -> Slide:
    """Return the slide that replaces the test results when `content` has no test rows."""
    advice = "Raise the test share, or add more rows." if content.run else "Add a labelled file to test this model."
    return Slide(
        headline=f"No {content.row_noun}s were held back for testing, so there is no score yet.",
        points=["A fair score needs cases that the model has never seen.", advice],
    )


def build_accuracy_slide(content: ReportContent, run: Run) -> Slide:
    """Return the accuracy beside the baseline, with the confusion matrix or, for many classes, each one's recall."""
    metrics = run.evaluation
    class_names = content.model.display_names
    majority_class, baseline = run.baseline
    lower, upper = metrics.accuracy_interval
    accuracy_card = (
        "Accuracy",
        format_percent(metrics.accuracy),
        f"{metrics.correct_count:,} of {metrics.row_count:,} right. With more tests, expect "
        f"{format_percent(lower)} to {format_percent(upper)}.",
    )
    baseline_card = (
        f"Always guessing {quote_text(class_names[majority_class])}",
        format_percent(baseline.accuracy),
        f"{baseline.correct_count:,} of {baseline.row_count:,} right: the score to beat.",
    )
    chart = partial(plot_confusion_matrix, metrics, class_names)
    if len(class_names) > _MAX_MATRIX_CLASSES and content.briefing.preset == "briefing":
        chart = partial(_plot_class_recalls, content, run)
    return Slide(summarize_performance(run), chart=chart, cards=[accuracy_card, baseline_card])


def _plot_class_recalls(content: ReportContent, run: Run, height: int = 360) -> go.Figure:
    """Plot the correct and wrong test rows by descending recall. Of many classes, only the extremes are plotted."""
    metrics = run.evaluation
    tested_classes = np.flatnonzero(metrics.support)
    classes = tested_classes[np.lexsort((-metrics.support[tested_classes], -metrics.recall[tested_classes]))].tolist()
    axis_title = f"Test {content.row_noun}s that it got right"
    if len(classes) > MAX_CLASS_BARS:
        half_count = MAX_CLASS_BARS // 2
        axis_title += f"<br>(the {half_count} best and {half_count} worst of {len(classes):,} classes)"
        classes = classes[:half_count] + classes[-half_count:]
    series = {"right": metrics.true_positives, "wrong": metrics.support - metrics.true_positives}
    labels = [f"{metrics.true_positives[index]:,} of {metrics.support[index]:,}" for index in classes]
    return plot_class_bars(content.model.display_names, classes, series, axis_title, height=height, bar_labels=labels)


def build_errors_slide(content: ReportContent, run: Run) -> Slide:
    """Return the most confident errors of `run` if `content` may include rows, or else the error counts."""
    metrics = run.evaluation
    class_names = content.model.display_names
    headline = _summarize_errors(content, run)
    if content.includes_rows and metrics.correct_count < metrics.row_count:
        return Slide(headline, table=_build_confident_errors_table(content, run), has_verbatim_cells=True)
    if len(class_names) > 2 and (confusions := metrics.find_top_confusions(_MAX_LISTED_CONFUSIONS)):
        rows = [
            [
                *(truncate_name(class_names[index]) for index in (true_class, predicted_class)),
                f"{count:,} of {metrics.support[true_class]:,}",
            ]
            for true_class, predicted_class, count in confusions
        ]
        return Slide(headline, table=[["It really was", "It said", f"Test {content.row_noun}s"], *rows])
    false_negatives = metrics.support - metrics.true_positives
    classes_by_errors = np.argsort(-false_negatives, kind="stable")
    plotted_classes = classes_by_errors[metrics.support[classes_by_errors] > 0][:MAX_CLASS_BARS].tolist()
    axis_title = f"Test {content.row_noun}s"
    if len(class_names) > MAX_CLASS_BARS:
        axis_title += f" (the {MAX_CLASS_BARS} classes with most mistakes)"
    series = {"right": metrics.true_positives, "wrong": false_negatives}
    return Slide(headline, chart=partial(plot_class_bars, class_names, plotted_classes, series, axis_title))


def _summarize_errors(content: ReportContent, run: Run) -> str:
    metrics = run.evaluation
    class_names = content.model.display_names
    error_count = metrics.row_count - metrics.correct_count
    if not error_count:
        min_accuracy, _ = metrics.accuracy_interval
        return (
            f"It made no mistake in {format_count(metrics.row_count, 'test')}, "
            f"but a test of this size could miss an error rate of {format_percent(1 - min_accuracy)}."
        )
    if not (confusions := metrics.find_top_confusions(1)):
        return f"It gave no answer for {format_count(error_count, content.row_noun)}, where every class was impossible."
    [(true_class, predicted_class, confusion_count)] = confusions
    if confusion_count < error_count:
        subject = f"In {confusion_count:,} of them, it"
    else:
        subject = "Each time, it" if confusion_count > 1 else "It"
    return (
        f"It made {format_count(error_count, 'mistake')}. "
        f"{subject} took {quote_text(class_names[true_class])} for {quote_text(class_names[predicted_class])}."
    )


def _build_confident_errors_table(content: ReportContent, run: Run) -> list[list[str]]:
    training = run.training
    class_names = content.model.display_names
    error_indices = np.flatnonzero(run.test_predictions != training.test_labels)
    # The rows illustrate the confusion that the headline names.
    for true_class, predicted_class, _ in run.evaluation.find_top_confusions(1):
        error_indices = np.flatnonzero((training.test_labels == true_class) & (run.test_predictions == predicted_class))
    predicted_scores = run.test_scores[error_indices, run.test_predictions[error_indices]]
    true_scores = run.test_scores[error_indices, training.test_labels[error_indices]]
    margins = compute_log_ratio(predicted_scores, true_scores)
    table = [["The surest of these mistakes", "It really was", "It said", "How sure"]]
    surest_indices = error_indices[np.argsort(-margins, kind="stable")[:_MAX_LISTED_ERRORS]]
    for index in surest_indices[np.argsort(-run.test_posterior[surest_indices].max(axis=1), kind="stable")]:
        example = training.get_example(training.test_rows[index])
        predicted_class = int(run.test_predictions[index])
        table.append(
            [
                truncate_text(_summarize_row(content, example), _MAX_EXAMPLE_LENGTH) or "(empty)",
                truncate_name(class_names[training.test_labels[index]]),
                truncate_name(get_confusion_label(predicted_class, class_names)),
                format_class_probability(run.test_scores[index], predicted_class) if predicted_class >= 0 else "n/a",
            ]
        )
    return table


def _summarize_row(content: ReportContent, example: Example) -> str:
    """Return the message of `example` or, if it has none, its values in the most informative columns."""
    columns = [] if example.message.strip() else [column for column, _ in content.column_ranking[:_MAX_LISTED_VALUES]]
    values = {column: example.values.get(column) for column in columns}
    return summarize_example(Example(example.message, values), column_names=content.model.settings.column_names)
