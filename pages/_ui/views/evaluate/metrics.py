"""Test metrics: the confusion matrix, the most confused class pairs and the per-class scores."""

import numpy as np
import pyarrow as pa
import streamlit as st

from nbcore.charts.confusion_component import serialize_class, serialize_matrix_cells, serialize_matrix_headers
from nbcore.data.labels import NO_PREDICTION
from nbcore.diagnostics.error_analysis import find_false_negatives
from nbcore.formatting.numbers import format_percent
from nbcore.formatting.strings import format_count, get_row_noun, quote_text
from nbcore.metrics.classification import ClassificationMetrics
from nbcore.metrics.confusion_table import ConfusionTable
from nbcore.presentation.confusion_labels import get_confusion_label
from nbcore.presentation.glossary import GLOSSARY
from nbcore.training.run import Run
from pages._ui.session.page_state import get_page_state
from pages._ui.views.evaluate.matrix_widget import (
    render_matrix_widget,
    render_row_predictions,
    render_selected_cell_rows,
)
from pages._ui.views.evaluate.state import EvaluateState
from pages._ui.widgets.bindings import bind_field, render_class_menu
from pages._ui.widgets.markup import (
    build_class_label_html,
    build_tooltip_html,
    render_caption,
    render_heading,
    render_metric_cards,
    render_table,
)
from pages._ui.widgets.row_table import render_table_downloads

# Up to this many classes, the summary metrics fit beside the matrix.
_MAX_SIDE_BY_SIDE_CLASSES = 4
# Above these limits, the default and the expanded matrix show only the most confused classes.
_MAX_DEFAULT_CLASSES = 12
_MAX_EXPANDED_CLASSES = 100
_MAX_CONFUSED_PAIRS = 8
# In pixels: ten rows, and half of the next to show that the table scrolls.
_CLASS_TABLE_HEIGHT = 430
_INTERVAL_HELP = "With this many test rows, the accuracy on new rows like them very probably lies in this range."


def should_show_pairs_first(run: Run) -> bool:
    """Return whether the default matrix is truncated and at least one pair of classes is confused."""
    return len(run.model.classes) > _MAX_DEFAULT_CLASSES and bool(run.evaluation.find_top_confusions(1))


def render_confusion_matrix(run: Run) -> None:
    """Render the summary metrics, the confusion matrix and the rows of its selected cell."""
    class_count = len(run.model.classes)
    is_side_by_side = class_count <= _MAX_SIDE_BY_SIDE_CLASSES
    if is_side_by_side:
        matrix_column, metrics_column = st.columns([2.1, 1], gap="medium")
        with metrics_column:
            _render_summary_metrics(run)
    else:
        matrix_column = st.container()
        if not should_show_pairs_first(run):
            with matrix_column:
                _render_summary_metrics(run)

    with matrix_column, st.container(gap="xsmall"):
        shows_proportions, max_class_count = _render_matrix_controls(run)
        matrix = ConfusionTable.from_metrics(run.evaluation, max_class_count)
        is_truncated = class_count > max_class_count
        data = serialize_matrix_headers(matrix, run.model.display_names) | {
            "frames": [{"cells": serialize_matrix_cells(matrix, decimals=1 if is_side_by_side else 0)}],
            "shares": shows_proportions,
            "caption": f"The {max_class_count} most confused of {class_count} classes" if is_truncated else "",
        }
        render_matrix_widget("matrix", data)
    render_selected_cell_rows(run, "matrix", matrix.true_classes, lambda: run.test_predictions)


def _render_matrix_controls(run: Run) -> tuple[bool, int]:
    """Return whether to show row proportions, and the maximum number of classes to display."""
    class_count = len(run.model.classes)
    state = get_page_state(EvaluateState)
    is_expanded = False
    with st.container(horizontal=True, vertical_alignment="center"):
        binding = bind_field(state, "shows_proportions")
        shows_proportions = st.toggle("Show shares", help="Of each row's total.", **binding)
        if class_count > _MAX_DEFAULT_CLASSES:
            quantity = f"all {class_count}" if class_count <= _MAX_EXPANDED_CLASSES else _MAX_EXPANDED_CLASSES
            is_expanded = st.toggle(f"Show {quantity} classes", **bind_field(state, "is_matrix_expanded"))
            render_table_downloads("confusion-matrix", lambda: _build_full_confusion_table(run))
    return shows_proportions, _MAX_EXPANDED_CLASSES if is_expanded else _MAX_DEFAULT_CLASSES


def render_confused_pairs(run: Run) -> None:
    """Render the largest off-diagonal cells of the confusion matrix, and the rows of the selected one."""
    _render_summary_metrics(run)
    pairs = []
    for true_class, predicted_class, error_count in run.evaluation.find_top_confusions(_MAX_CONFUSED_PAIRS):
        cell = [true_class, predicted_class]
        support = run.evaluation.support[true_class]
        pairs.append(
            {
                "cell": cell,
                "classes": [serialize_class(index, run.model.display_names) for index in cell],
                "size": error_count,
                "count": f"{error_count:,} of {support:,} ({format_percent(error_count / support, 0)})",
            }
        )
    render_matrix_widget("pairs", {"pairs": pairs})
    render_selected_cell_rows(run, "pairs", displayed_classes=[], get_predictions=lambda: run.test_predictions)


def _render_summary_metrics(run: Run) -> None:
    metrics = run.evaluation
    majority_class, baseline_metrics = run.baseline
    lower_bound, upper_bound = map(format_percent, metrics.accuracy_interval)
    accuracy_card = (
        _format_glossary_term("Accuracy") + f": {metrics.correct_count:,} of {metrics.row_count:,}",
        format_percent(metrics.accuracy),
        build_tooltip_html("95% interval", _INTERVAL_HELP) + f" {lower_bound} to {upper_bound}",
    )
    majority_name = quote_text(run.model.display_names[majority_class])
    baseline_card = (
        "Always guess the commonest class",
        format_percent(baseline_metrics.accuracy),
        f"{majority_name}: {baseline_metrics.correct_count:,} of {baseline_metrics.row_count:,}",
    )
    balanced_accuracy_card = (
        _format_glossary_term("Balanced accuracy"),
        format_percent(metrics.balanced_accuracy),
        f"guessing gets {format_percent(1 / np.count_nonzero(metrics.support))}",
    )
    render_metric_cards([accuracy_card, baseline_card, balanced_accuracy_card])


def _format_glossary_term(term: str) -> str:
    return build_tooltip_html(term, GLOSSARY[term])


def render_class_metrics(run: Run) -> None:
    """Render each class's precision, recall and F1 score, and the false negatives of the selected class."""
    metrics = run.evaluation
    model = run.model
    row_noun = get_row_noun(model.kinds)
    class_order = list(range(len(model.classes)))
    if len(model.classes) > _MAX_DEFAULT_CLASSES:
        class_order = np.argsort(metrics.f1, kind="stable").tolist()
    min_recall_class = int(np.nanargmin(metrics.recall))
    with st.container(horizontal=True, vertical_alignment="center"):
        if metrics.correct_count < metrics.row_count:
            support = format_count(int(metrics.support[min_recall_class]), row_noun)
            render_heading(
                f"It is weakest on {quote_text(model.display_names[min_recall_class])}: "
                f"it caught {metrics.true_positives[min_recall_class]:,} of {support}."
            )
        render_table_downloads("class-scores", lambda: _build_class_metrics_table(metrics, model.display_names))
    _render_class_metrics_table(run, class_order)

    has_false_negatives = metrics.true_positives < metrics.support
    class_options = [index for index in class_order if has_false_negatives[index]]
    if class_options:
        state = get_page_state(EvaluateState)
        binding = bind_field(state, "false_negative_class", default=min_recall_class, options=class_options)
        class_index = render_class_menu("List the misses of", model, class_options, **binding)
        false_negatives = find_false_negatives(run, class_index)
        subject = format_count(len(false_negatives.rows), f"{quote_text(model.display_names[class_index])} {row_noun}")
        render_row_predictions(
            run, false_negatives, f"{subject} that it missed", prediction_header="Called", shows_labels=False
        )


def _render_class_metrics_table(run: Run, class_order: list[int]) -> None:
    # Each property is read once, because it may reduce the whole confusion matrix.
    true_positives = run.evaluation.true_positives
    support = run.evaluation.support
    predicted_counts = run.evaluation.predicted_counts
    f1_scores = run.evaluation.f1
    header = [
        "Class",
        _format_glossary_term("Precision") + ": right when called",
        _format_glossary_term("Recall") + ": caught",
        _format_glossary_term("F1"),
    ]
    rows = [
        [
            build_class_label_html(run.model, index),
            _format_proportion(true_positives[index], predicted_counts[index]),
            _format_proportion(true_positives[index], support[index]),
            format_percent(f1_scores[index]),
        ]
        for index in class_order
    ]
    render_table(header, rows, height=_CLASS_TABLE_HEIGHT)
    if not (support.all() and predicted_counts.all()):
        row_noun = get_row_noun(run.model.kinds)
        render_caption(
            f"n/a: there is nothing to divide by, as the class has no test {row_noun}s or was never the answer."
        )


def _format_proportion(count: int, total: int) -> str:
    return f"{format_percent(count / total)} ({count:,}\N{NBSP}of\N{NBSP}{total:,})" if total else "n/a"


def _build_class_metrics_table(metrics: ClassificationMetrics, class_names: tuple[str, ...]) -> pa.Table:
    counts = {
        "class": class_names,
        "test rows": metrics.support,
        "called": metrics.predicted_counts,
        "caught": metrics.true_positives,
    }
    scores = {"precision": metrics.precision, "recall": metrics.recall, "F1": metrics.f1}
    # from_pandas converts NaN to null.
    return pa.table(counts | {name: pa.array(values, from_pandas=True) for name, values in scores.items()})


def _build_full_confusion_table(run: Run) -> pa.Table:
    class_names = run.model.display_names
    counts = run.evaluation.confusion
    headers = [f"called {name}" for name in class_names] + [get_confusion_label(NO_PREDICTION, class_names)]
    return pa.table([pa.array(class_names), *counts.T], names=["really", *headers[: counts.shape[1]]])
