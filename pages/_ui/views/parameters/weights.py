"""The Weights view: the calibration's weights and offsets, in use or as a preview."""

import numpy as np
import streamlit as st

from nbcore.formatting.numbers import format_exponential
from nbcore.model.calibration import Calibration
from nbcore.model.classifier import Model
from nbcore.presentation.corrections import describe_calibration_fit, describe_retained_calibration, describe_weights
from nbcore.training.calibration import get_calibrated_run
from pages._ui.session.navigation import request_redirect
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import get_workspace
from pages._ui.views.parameters.state import ParametersState
from pages._ui.widgets.calibration import CALIBRATION_HINT
from pages._ui.widgets.markup import (
    build_class_label_html,
    build_tooltip_html,
    render_caption,
    render_paragraph,
    render_table,
)

WEIGHTS_VIEW = "Weights"
_TOKEN_COUNTS = (3, 10, 30, 100)
_TABLE_HEIGHT = 240
_OFFSET_HELP = "A fixed factor for each class, which removes the lean that the weights leave."


def has_weights_view(model: Model) -> bool:
    """Return whether `model` has a calibration, or training rows to fit one on."""
    return model.calibration is not None or get_workspace().study.has_training_rows


def open_weights_view() -> None:
    """Redirect to the Weights view of Parameters."""
    state = get_page_state(ParametersState)
    state.view = state.column_view = WEIGHTS_VIEW
    request_redirect("parameters")


def render_weights(model: Model) -> None:
    """Render the weights of `model`, or those that it would have if it were calibrated."""
    workspace = get_workspace()
    calibration = model.calibration
    if calibration is None:
        calibration = get_calibrated_run(workspace.study.cache, workspace.required_run).model.calibration
        assert calibration is not None
    render_paragraph(describe_weights(model) if model.calibration else f"{describe_weights(model)} {CALIBRATION_HINT}")
    _render_weight_tables(model, calibration)
    if workspace.study.has_training_rows:
        render_caption(describe_calibration_fit(model, calibration))
    else:
        render_caption(describe_retained_calibration(calibration))


def _render_weight_tables(model: Model, calibration: Calibration) -> None:
    tables: list[tuple[list[str], list[list[str]]]] = []
    if model.text_likelihood:
        weights = calibration.compute_text_weights(np.array(_TOKEN_COUNTS))
        rows = [[f"{count}", f"{weight:.0%}"] for count, weight in zip(_TOKEN_COUNTS, weights, strict=True)]
        tables.append((["Known words in a message", "Each counts"], rows))
    if calibration.column_weights:
        ranked_weights = sorted(calibration.column_weights.items(), key=lambda item: -item[1])
        rows = [[model.get_column_name(column), f"{weight:.0%}"] for column, weight in ranked_weights]
        tables.append((["Column", "Counts"], rows))
    if calibration.class_offsets:
        offsets = calibration.get_class_offsets(model.classes)
        rows = [
            [build_class_label_html(model, index), f"× {format_exponential(offsets[index], 3)}"]
            for index in np.argsort(-offsets, kind="stable").tolist()
        ]
        tables.append((["Class", build_tooltip_html("Prior multiplied by", _OFFSET_HELP)], rows))
    # The last table holds class names, which need the most room.
    widths = [1, 1, 1.5] if len(tables) == 3 else [1, 1]
    for container, (header, rows) in zip(st.columns(widths), tables, strict=False):
        with container:
            render_table(header, rows, height=_TABLE_HEIGHT)
