"""The decision threshold slider. Every frame is precomputed, so dragging it needs no server round trip."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from nbcore.charts.confusion_component import serialize_matrix_cells, serialize_matrix_headers
from nbcore.formatting.numbers import format_exact_percent, format_number
from nbcore.formatting.strings import format_count, get_row_noun, quote_text
from nbcore.metrics.confusion_table import ConfusionTable
from nbcore.model_selection.threshold import (
    THRESHOLD_GRID,
    MisclassificationCosts,
    ThresholdCostCurve,
    compute_confusion_tables,
    count_class_errors,
    predict_at_threshold,
    select_min_cost_threshold,
)
from nbcore.presentation.automation_summaries import summarize_threshold_errors
from nbcore.presentation.glossary import GLOSSARY
from nbcore.training.leave_one_out.training_scores import score_training_rows
from nbcore.training.run import Run
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import get_workspace, update_settings
from pages._ui.views.decide.state import DecideState
from pages._ui.views.evaluate.curves import render_positive_class_menu
from pages._ui.views.evaluate.label_errors import describe_scored_rows
from pages._ui.views.evaluate.matrix_widget import (
    render_matrix_widget,
    render_selected_cell_rows,
)
from pages._ui.widgets.bindings import bind_field
from pages._ui.widgets.markup import render_caption
from pages._ui.widgets.threshold_preview import record_threshold_preview

_MAX_COST = 1e9
_DEFAULT_THRESHOLD = 0.5


def render_threshold_goal(run: Run) -> str:
    """Render the cost inputs, the slider and the confusion matrix at the previewed threshold, and return the answer."""
    model = run.model
    positive_class, costs = _render_cost_inputs(run)
    active_threshold = model.settings.threshold if positive_class == model.positive_class_index else None
    # A preview applies to one positive class, and is invalidated when the active threshold changes.
    preview_key = f"{positive_class} {active_threshold}"
    state = get_page_state(DecideState)
    preview_thresholds = state.preview_thresholds
    min_cost_threshold, selection_caption = _get_threshold_recommendation(run, positive_class, costs)
    if state.is_min_cost_requested:
        if min_cost_threshold is not None:
            preview_thresholds[preview_key] = min_cost_threshold
        state.preview_revision += 1
        state.is_min_cost_requested = False
    preview_threshold = preview_thresholds.get(preview_key, active_threshold or _DEFAULT_THRESHOLD)
    extra_thresholds = filter(None, [active_threshold, preview_threshold, min_cost_threshold])
    thresholds = np.unique([*THRESHOLD_GRID, *extra_thresholds])

    matrices = compute_confusion_tables(run, positive_class, thresholds)
    test_cost_curve = ThresholdCostCurve.from_posteriors(run.test_posterior, run.training.test_labels, positive_class)
    data = serialize_matrix_headers(matrices[0], model.display_names) | {
        "frames": _serialize_frames(thresholds, matrices, test_cost_curve, costs),
        "slider": {
            "about": f"{preview_key} {state.preview_revision}",
            "label": f"Call it {quote_text(model.display_names[positive_class])} from",
            "help": GLOSSARY["Threshold"],
            "value": preview_threshold,
            "inUse": active_threshold,
            "cheapest": min_cost_threshold,
            "now": _describe_error_costs(costs, *count_class_errors(run.evaluation, positive_class)),
        },
    }

    def store_preview(threshold: float) -> None:
        preview_thresholds[preview_key] = threshold

    def apply_threshold(threshold: float) -> None:
        preview_thresholds.clear()
        update_settings(catch=model.classes[positive_class], threshold=threshold)

    def request_min_cost(_: object) -> None:
        state.is_min_cost_requested = True

    render_matrix_widget("threshold", data, preview=store_preview, use=apply_threshold, cheapest=request_min_cost)
    render_caption(selection_caption)
    render_selected_cell_rows(
        run,
        "threshold",
        matrices[0].true_classes,
        lambda: predict_at_threshold(run, positive_class, preview_threshold),
        on_open=partial(record_threshold_preview, model.classes[positive_class], preview_threshold),
    )
    return summarize_threshold_errors(run, positive_class)


def _render_cost_inputs(run: Run) -> tuple[int, MisclassificationCosts]:
    """Return the selected positive class and the entered costs."""
    row_noun = get_row_noun(run.model.kinds)
    with st.container(horizontal=True):
        positive_class = render_positive_class_menu(run)
        false_negative_cost = _render_cost_input(
            "Cost of a miss", "false_negative_cost", f"A {row_noun} of this class that is not caught. Any unit will do."
        )
        false_positive_cost = _render_cost_input(
            "Cost of a false alarm", "false_positive_cost", f"A {row_noun} of another class that is given this one."
        )
    costs = MisclassificationCosts(false_negative=false_negative_cost, false_positive=false_positive_cost)
    return positive_class, costs


def _render_cost_input(label: str, field_name: str, help_text: str) -> float:
    binding = bind_field(get_page_state(DecideState), field_name)
    return st.number_input(label, min_value=0.0, max_value=_MAX_COST, step=1.0, format="%g", help=help_text, **binding)


def _get_threshold_recommendation(
    run: Run, positive_class: int, costs: MisclassificationCosts
) -> tuple[float | None, str]:
    """Return the minimum-cost threshold, or None if there is none, and a caption on how it was selected."""
    if not run.has_training_rows:
        return None, "The cheapest threshold is chosen on the training rows, and a model file holds none."
    loo_scores = score_training_rows(get_workspace().study.cache, run)
    threshold = select_min_cost_threshold(loo_scores, positive_class, costs)
    if threshold is None:
        return None, "There are too few training rows, in this class or outside it, to choose the cheapest threshold."
    return threshold, (
        f"The cheapest threshold, {format_exact_percent(threshold)}, is chosen on "
        f"{describe_scored_rows(run, len(loo_scores.rows))}, each judged by a model trained on the others. "
        "The test rows have no say, so on them it may not be the lowest point."
    )


def _serialize_frames(
    thresholds: np.ndarray,
    matrices: list[ConfusionTable],
    cost_curve: ThresholdCostCurve,
    costs: MisclassificationCosts,
) -> list[dict[str, Any]]:
    """Return the component data of each slider position."""
    positions = zip(
        thresholds.tolist(),
        matrices,
        cost_curve.count_false_negatives(thresholds).tolist(),
        cost_curve.count_false_positives(thresholds).tolist(),
        strict=True,
    )
    return [
        {
            "value": threshold,
            "name": format_exact_percent(threshold),
            "cells": serialize_matrix_cells(matrix),
            "cost": costs.compute_total(false_negatives, false_positives),
            "outcome": _describe_error_costs(costs, false_negatives, false_positives),
        }
        for threshold, matrix, false_negatives, false_positives in positions
    ]


def _describe_error_costs(costs: MisclassificationCosts, false_negatives: int, false_positives: int) -> str:
    errors = f"{format_count(false_negatives, 'miss', 'misses')}, {format_count(false_positives, 'false alarm')}"
    return f"{errors}: cost {format_number(costs.compute_total(false_negatives, false_positives))}"
