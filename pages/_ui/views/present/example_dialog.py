"""Dialog that selects the slides' example: a representative row, the Explain page's example or typed values."""

import streamlit as st

from nbcore.data.example import Example
from nbcore.inspection.representative_rows import select_representative_rows
from nbcore.model.classifier import Model
from nbcore.presentation.example_labels import EXAMPLE_LABELS
from pages._ui.session.workspace import get_workspace
from pages._ui.widgets.column_ranking import get_column_ranking
from pages._ui.widgets.example_fields import MAX_FORM_FIELDS, render_feature_field
from pages._ui.widgets.markup import render_caption

_MAX_MESSAGE_LENGTH = 20_000
_GRID_COLUMN_COUNT = 3


def render_example_dialog_button(current_example: Example) -> None:
    """Render the button that opens the dialog, whose form is prefilled from `current_example`."""
    if st.button("Try another example"):
        _open_example_dialog(current_example)


@st.dialog("Which example?", width="medium")
def _open_example_dialog(current_example: Example) -> None:
    workspace = get_workspace()
    examples_by_label = {}
    if run := workspace.run:
        for kind, row_index in select_representative_rows(run).items():
            examples_by_label[EXAMPLE_LABELS[kind]] = run.training.get_example(row_index)
    if workspace.example:
        examples_by_label["The one in Explain"] = workspace.example
    with st.container(horizontal=True):
        clicked_examples = [example for label, example in examples_by_label.items() if st.button(label)]
    submitted_example = _render_form(workspace.model, current_example)
    if selected_example := submitted_example or next(iter(clicked_examples), None):
        workspace.slide_example = selected_example
        st.rerun()


def _render_form(model: Model, current_example: Example) -> Example | None:
    """Return the typed example on the run in which the form is submitted, and otherwise None."""
    with st.form("deck_form", border=False):
        message = ""
        if model.text_likelihood:
            message = st.text_input("Or type a message from the audience", max_chars=_MAX_MESSAGE_LENGTH)
        columns = [column for column, _ in get_column_ranking()]
        grid = st.columns(_GRID_COLUMN_COUNT)
        values = {}
        for index, column in enumerate(columns[:MAX_FORM_FIELDS]):
            with grid[index % _GRID_COLUMN_COUNT]:
                values[column] = render_feature_field(model, current_example, column, f"deck-field-{column}", step=1.0)
        if len(columns) > MAX_FORM_FIELDS:
            render_caption(f"These are the {MAX_FORM_FIELDS} most telling columns. The others will count as unknown.")
        if not st.form_submit_button("Show it", type="primary"):
            return None
        if message.strip():
            return Example(message, values)
        # An empty message keeps the current one, and the whole example if no value was edited either.
        is_edited = any(value != current_example.values.get(column) for column, value in values.items())
        return Example(current_example.message, values) if is_edited else current_example
