"""The uploader of a separate test file, and the offer of the file's own splits."""

import streamlit as st

from nbcore.formatting.strings import quote_text
from nbcore.presentation.split_summaries import describe_test_rows
from nbcore.schema.split_columns import find_split_name_column
from pages._ui.session.messages import queue_input_errors
from pages._ui.session.uploads import consume_upload
from pages._ui.session.workspace import get_workspace
from pages._ui.session.workspace_files import add_test_file, remove_test_file
from pages._ui.widgets.markup import render_caption, render_paragraph
from pages._ui.widgets.split_controls import apply_split


def render_test_file_uploader(label: str) -> None:
    """Render the uploader of a test file."""
    if upload := consume_upload(label, "test_file"):
        with queue_input_errors(), st.spinner("Reading and testing", show_time=True):
            add_test_file(*upload)
        st.rerun()


def render_test_file_popover() -> None:
    """Render the controls that set or remove the test file, if the model is trained on the user's file."""
    workspace = get_workspace()
    if workspace.sample or not workspace.study.has_training_rows:
        return
    # A new key closes the popover after a change.
    with st.popover("Test file", key=f"test_file_popover_{workspace.id}"):
        if workspace.settings.test_file is not None:
            render_paragraph(describe_test_rows(workspace.settings) or "")
            st.button("Remove the test file", on_click=remove_test_file)
        render_test_file_uploader("Test on a second labelled file, with the same columns")
        render_caption("To test on the latest rows or on unseen customers, see Split method under More settings.")


def render_named_splits_offer() -> None:
    """Render a button that adopts the file's own splits, if it has them and they are pooled."""
    workspace = get_workspace()
    settings = workspace.settings
    if not workspace.study.has_training_rows or settings.test_file is not None or settings.split_column is not None:
        return
    dataset = workspace.study.get_dataset(settings)
    if column := find_split_name_column(dataset.cells, dataset.label_column):
        with st.container(horizontal=True, vertical_alignment="center"):
            render_paragraph(f"The column {quote_text(column)} says which rows are meant for testing.")
            st.button("Use the file’s own splits", type="primary", on_click=apply_split, args=("column", column))
