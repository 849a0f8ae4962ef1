"""Selection of the example to explain: the message input, the representative row buttons and the Back button."""

from dataclasses import replace
from typing import Literal

import numpy as np
import streamlit as st

from nbcore.formatting.strings import get_row_noun, quote_text
from nbcore.inspection.explanation import Explanation
from nbcore.inspection.representative_rows import ExampleKind, select_representative_rows
from nbcore.presentation.example_labels import EXAMPLE_LABELS
from nbcore.training.run import Run
from pages._ui.session.current_example import get_current_example, get_current_row_index, set_current_example
from pages._ui.session.messages import queue_message
from pages._ui.session.navigation import NavigationState, request_redirect
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import get_workspace
from pages._ui.views.explain.state import ExplainPageState, restore_history_entry
from pages._ui.widgets.bindings import bind_field_item, bind_value, render_class_menu

MAX_MESSAGE_LENGTH = 2_000_000
_BUTTON_WIDTH = 116
_RETURN_PAGE_LABELS = {"map": "the map", "score": "the scored file"}


def format_example_question() -> str:
    """Return the page's headline question, which names the split and the label of a dataset row."""
    workspace = get_workspace()
    row_index = get_current_row_index()
    row_noun = get_row_noun(workspace.model.kinds)
    if workspace.run is None or row_index is None:
        return f"What does the model make of this {row_noun}, and why?"
    training = workspace.run.training
    if training.edited_split.is_test[row_index]:
        split_name = "test"
    elif training.edited_split.is_train[row_index]:
        split_name = "training"
    else:
        split_name = "dropped"
    class_name = quote_text(workspace.model.display_names[training.labels[row_index]])
    return f"What does the model make of this {split_name} {row_noun}, which is labelled {class_name}?"


def render_example_buttons(run: Run, width: int | Literal["content"]) -> None:
    """Render one button per kind of representative row, and one for a random row."""
    has_perfect_accuracy = 0 < run.evaluation.row_count == run.evaluation.correct_count
    with st.container(horizontal=True, gap="xxsmall", width=width, key="explain_examples"):
        for kind, label in EXAMPLE_LABELS.items():
            is_disabled = has_perfect_accuracy and kind is ExampleKind.LARGEST_ERROR
            st.button(label, on_click=_load_representative_row, args=(kind,), disabled=is_disabled, width=_BUTTON_WIDTH)
        st.button("At random", on_click=_load_random_row, width=_BUTTON_WIDTH)


def _load_representative_row(kind: ExampleKind) -> None:
    run = get_workspace().required_run
    if (row_index := select_representative_rows(run).get(kind)) is not None:
        set_current_example(run.training.get_example(row_index), row_index)
    else:
        queue_message("There is no such case: every row was judged the other way.")


def _load_random_row() -> None:
    run = get_workspace().required_run
    row_indices = run.training.test_rows if run.has_test_rows else run.training.train_rows
    row_index = int(np.random.default_rng().choice(row_indices))
    set_current_example(run.training.get_example(row_index), row_index)


def render_back_button() -> None:
    """Render a button to the previous example or, without one, to the page that opened the example."""
    if entry := get_page_state(ExplainPageState).previous:
        st.button("← Back", on_click=restore_history_entry, args=(entry,))
    elif return_page := get_page_state(NavigationState).return_page:
        page_label = _RETURN_PAGE_LABELS.get(return_page, return_page.title())
        st.button(f"← Back to {page_label}", on_click=request_redirect, args=(return_page,))


def render_message_input() -> None:
    """Render the text area for the current example's message and the example buttons, in a horizontal container."""
    binding = bind_value("explain_message", get_current_example().message, _update_example_message)
    st.text_area("Message", height=68, placeholder="Paste a message", label_visibility="collapsed", **binding)
    # The text area submits on blur, so this button needs no callback.
    st.button("Explain", type="primary")
    if run := get_workspace().run:
        render_example_buttons(run, width=240)


def _update_example_message(message: str) -> None:
    if len(message) > MAX_MESSAGE_LENGTH:
        queue_message(
            f"The message has {len(message):,} characters, past the limit of {MAX_MESSAGE_LENGTH:,}; paste a part.",
            "error",
        )
    else:
        set_current_example(replace(get_current_example(), message=message))


def render_contrast_class_menu(explanation: Explanation) -> int:
    """Return the index of the selected contrast class: by default a mistake's true class, or else the runner-up."""
    predicted_class, *other_classes = explanation.ranked_classes
    if len(other_classes) == 1:
        return other_classes[0]
    run = get_workspace().run
    row_index = get_current_row_index()
    true_class = int(run.training.labels[row_index]) if run and row_index is not None else None
    binding = bind_field_item(
        get_page_state(ExplainPageState),
        "contrast_classes",
        (predicted_class, row_index),
        default=true_class if true_class in other_classes else other_classes[0],
        options=other_classes,
    )
    with st.container(key="contrast_class"):
        return render_class_menu("Set against", explanation.model, sorted(other_classes), **binding)
