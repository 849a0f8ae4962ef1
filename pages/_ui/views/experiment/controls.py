"""Headline, linked curves and test-row prompt shared by the Experiment views."""

from collections.abc import Callable
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages._ui.component_loader import load_component
from pages._ui.session.workspace import get_workspace, update_settings
from pages._ui.widgets.markup import render_headline

# Called with the question and the answer.
type HeadlineRenderer = Callable[[str, str], None]

_DEFAULT_TEST_SIZE = 0.2
_LARGE_TEST_SIZE = 0.5


def create_headline_renderer(container: DeltaGenerator) -> HeadlineRenderer:
    """Return a function that renders the headline into `container`, which precedes the view selector."""

    def set_headline(question: str, answer: str) -> None:
        with container:
            render_headline(question, answer)

    return set_headline


def render_linked_curves(key: str, chart_spec: dict[str, Any], on_select: Callable[[int], object]) -> None:
    """Render curves that share a cursor. `on_select` receives the index of the x value that the user applies."""

    def handle_selection() -> None:
        index = st.session_state[key]["selected"]
        if index in range(len(chart_spec["coordinates"])):
            on_select(index)

    load_component("scrubber")(key=key, data=chart_spec, on_selected_change=handle_selection)


def render_test_rows_prompt(set_headline: HeadlineRenderer, question: str) -> None:
    """Answer `question` for an empty test set, with a button that raises `test_size`."""
    set_headline(question, "No rows are held back for testing, so there is nothing to measure yet.")
    current_test_size = get_workspace().settings.test_size
    if current_test_size < _LARGE_TEST_SIZE:
        test_size = _LARGE_TEST_SIZE if current_test_size else _DEFAULT_TEST_SIZE
        st.button(
            f"Hold back {test_size:.0%} of the rows",
            type="primary",
            on_click=lambda: update_settings(test_size=test_size),
        )
