"""The clickable confusion matrix component, and the table of the rows in its selected cell."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from nbcore.charts.confusion import CORRECT_COLOR, ERROR_COLOR
from nbcore.data.labels import NO_PREDICTION
from nbcore.diagnostics.error_analysis import RowPredictions, find_confusion_cell_rows
from nbcore.formatting.numbers import format_log_odds_as_percent
from nbcore.formatting.strings import format_count, get_row_noun, quote_text
from nbcore.metrics.confusion_table import OTHER_CLASSES
from nbcore.model.classifier import Model
from nbcore.presentation.confusion_labels import get_confusion_label
from nbcore.training.run import Run
from pages._ui.component_loader import load_component
from pages._ui.session.page_parameters import get_current_page
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import get_workspace
from pages._ui.views.evaluate.state import EvaluateState, MatrixWidgetName
from pages._ui.widgets.markup import render_caption, render_heading
from pages._ui.widgets.row_table import MAX_DISPLAYED_ROWS, render_dataset_rows


def render_matrix_widget(name: MatrixWidgetName, data: dict[str, Any], **handlers: Callable[[Any], object]) -> None:
    """Render `data` as a confusion matrix or a list of class pairs. `handlers` maps event names to callbacks.

    The selected cell is stored in the page state under `name`, so that it survives navigation to Explain and back.
    """
    key = f"evaluate-{name}-{get_workspace().id}"
    selected_cells = get_page_state(EvaluateState).selected_cells

    def select_cell(cell: list[int]) -> None:
        # The component sends an empty list to clear the selection.
        if cell:
            true_class, predicted_class = cell
            selected_cells[name] = true_class, predicted_class
        else:
            selected_cells.pop(name, None)

    def dispatch_event(event: str) -> None:
        value = st.session_state[key].get(event)
        if value is not None:
            handlers[event](value)

    handlers["cell"] = select_cell
    callbacks = {f"on_{event}_change": partial(dispatch_event, event) for event in handlers}
    common_data = {"selected": selected_cells.get(name), "right": CORRECT_COLOR, "wrong": ERROR_COLOR}
    load_component("confusion")(key=key, data=data | common_data, **callbacks)


def render_selected_cell_rows(
    run: Run,
    name: MatrixWidgetName,
    displayed_classes: Sequence[int],
    get_predictions: Callable[[], np.ndarray],
    on_open: Callable[[], object] | None = None,
) -> None:
    """List the test rows in the selected cell of the widget `name`.

    OTHER_CLASSES stands for every class outside `displayed_classes`. `get_predictions` returns class indices of shape
    (n_test_rows,), and is called only if a cell is selected. `on_open` is passed to `render_dataset_rows`.
    """
    cell = get_page_state(EvaluateState).selected_cells.get(name)
    valid_indices = {*displayed_classes, OTHER_CLASSES, NO_PREDICTION}
    if cell is None or (OTHER_CLASSES in cell and not valid_indices.issuperset(cell)):
        row_noun = get_row_noun(run.model.kinds)
        render_caption(f"Click a number to list its {row_noun}s, then a {row_noun} to see why it was judged so.")
        return
    true_class, predicted_class = cell
    predictions = find_confusion_cell_rows(run, get_predictions(), true_class, predicted_class, displayed_classes)
    title = _describe_cell(run.model, true_class, predicted_class, len(predictions.rows))
    prediction_header = "Called" if predicted_class == OTHER_CLASSES else None
    render_row_predictions(
        run,
        predictions,
        title,
        prediction_header=prediction_header,
        shows_labels=true_class == OTHER_CLASSES,
        on_open=on_open,
    )


def _describe_cell(model: Model, true_class: int, predicted_class: int, row_count: int) -> str:
    row_noun = get_row_noun(model.kinds)
    if true_class == OTHER_CLASSES:
        subject = f"{format_count(row_count, row_noun)} of other classes"
    else:
        subject = format_count(row_count, f"{quote_text(model.display_names[true_class])} {row_noun}")
    if predicted_class == NO_PREDICTION:
        return f"{subject} that no class could explain"
    if predicted_class == OTHER_CLASSES:
        title = f"{subject} called another class"
    else:
        title = f"{subject} called {quote_text(model.display_names[predicted_class])}"
    if row_count > 1:
        is_correct = true_class == predicted_class != OTHER_CLASSES
        title += ", closest call first" if is_correct else ", most confidently wrong first"
    return title


def render_row_predictions(
    run: Run,
    predictions: RowPredictions,
    title: str,
    *,
    prediction_header: str | None,
    shows_labels: bool,
    on_open: Callable[[], object] | None = None,
) -> None:
    """List rows with their confidence and, unless `prediction_header` is None, their predicted class."""
    displayed = predictions.take_rows(np.arange(min(len(predictions.rows), MAX_DISPLAYED_ROWS)))
    extra_columns = {}
    if prediction_header:
        class_names = run.model.display_names
        extra_columns[prediction_header] = [get_confusion_label(index, class_names) for index in displayed.predicted]
    if (displayed.predicted != NO_PREDICTION).any():
        extra_columns["How sure"] = [
            "n/a" if predicted_class == NO_PREDICTION else format_log_odds_as_percent(log_odds)
            for predicted_class, log_odds in zip(displayed.predicted, displayed.log_odds.tolist(), strict=True)
        ]
    with st.container(key="evaluate-list", gap="xsmall"):
        render_heading(title)
        if len(predictions.rows):
            render_dataset_rows(
                run,
                predictions.rows,
                "evaluate-rows",
                extra_columns=extra_columns,
                return_page=get_current_page(),
                on_open=on_open,
                shows_labels=shows_labels,
            )
