"""Precondition checks that stop a page when the dataset does not support it."""

import streamlit as st

from nbcore.training.run import Run
from pages._ui.session.workspace import get_workspace, open_sample_dataset, update_settings
from pages._ui.widgets.markup import render_headline, render_paragraph


def require_run(question: str) -> Run:
    """Return the current run. If a pretrained model has no test file, render `question` and stop the script."""
    run = get_workspace().run
    if run is None:
        render_headline(question, "This page needs labelled rows, and a model file holds none.")
        st.page_link("pages/data.py", label="Add a labelled file on the Data page")
        st.stop()
    return run


def render_test_rows_prompt(run: Run) -> None:
    """Render a button that leads from `run`, which has no test rows, to a run that has some."""
    if run.model.settings.test_size == 0:
        st.button("Hold back 20% for testing", type="primary", on_click=lambda: update_settings(test_size=0.2))
    else:
        render_paragraph("There are too few rows for this test share. Raise it in the sidebar, or try more data.")
        st.button("Open the sample “Inbox”", type="primary", on_click=open_sample_dataset, args=("inbox",))
