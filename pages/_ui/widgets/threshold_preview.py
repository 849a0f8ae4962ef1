"""The notice on Explain for a row that was opened from a threshold that is previewed but not applied."""

from dataclasses import dataclass

import streamlit as st

from nbcore.data.example import Example
from nbcore.formatting.numbers import format_exact_percent
from nbcore.formatting.strings import quote_text
from nbcore.inspection.explanation import Explanation
from nbcore.presentation.confusion_labels import get_confusion_label
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import get_workspace, update_settings
from pages._ui.widgets.markup import render_alert


@dataclass
class ThresholdPreviewState:
    """The preview from which `example` was opened. It applies only while that object is the workspace's example."""

    example: Example | None = None
    positive_label: str = ""
    threshold: float = 0.5


def record_threshold_preview(positive_label: str, threshold: float) -> None:
    """Record that the current example was opened from a preview of `threshold` for the class `positive_label`."""
    state = get_page_state(ThresholdPreviewState)
    state.example, state.positive_label, state.threshold = get_workspace().example, positive_label, threshold


def render_threshold_preview_notice(explanation: Explanation) -> None:
    """Render the prediction at the previewed threshold, with a button to apply it, unless the model uses it."""
    state = get_page_state(ThresholdPreviewState)
    model = explanation.model
    if state.example is not get_workspace().example or state.positive_label not in model.classes:
        return
    positive_class = model.classes.index(state.positive_label)
    if model.settings.threshold is None:
        is_in_use = len(model.classes) == 2 and state.threshold == 0.5
    else:
        is_in_use = (model.positive_class_index, model.settings.threshold) == (positive_class, state.threshold)
    if is_in_use:
        return
    preview_model = model.with_settings(
        model.settings.with_changes(catch=state.positive_label, threshold=state.threshold)
    )
    prediction = get_confusion_label(int(preview_model.predict_classes(explanation.scores)), model.display_names)
    with st.container(horizontal=True, vertical_alignment="center"):
        render_alert(
            f"You opened this from a previewed threshold: with {quote_text(model.display_names[positive_class])} "
            f"called from {format_exact_percent(state.threshold)} up, it is {quote_text(prediction)}. "
            "This page shows the model as it stands."
        )
        st.button(
            "Use this threshold",
            on_click=update_settings,
            kwargs={"catch": state.positive_label, "threshold": state.threshold},
        )
