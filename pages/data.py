"""Data page: dataset upload, overview and reader options."""

import streamlit as st

from nbcore.datasets import SAMPLE_DATASETS
from nbcore.formatting.strings import quote_text
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import get_workspace
from pages._ui.views.data.classes import render_class_editor
from pages._ui.views.data.column_roles import render_column_table
from pages._ui.views.data.holdout import render_test_file_uploader
from pages._ui.views.data.overview import render_data_overview, render_data_preview, summarize_dataset
from pages._ui.views.data.state import DataPageState
from pages._ui.views.data.tokenizer_options import render_tokenizer_options
from pages._ui.views.data.upload import render_dataset_uploader, render_reader_options
from pages._ui.widgets.bindings import render_view_selector
from pages._ui.widgets.markup import render_caption, render_headline

workspace = get_workspace()
model, run = workspace.model, workspace.run
render_headline(f"What is in {quote_text(workspace.title)}?", summarize_dataset(workspace))
if workspace.sample:
    render_caption(SAMPLE_DATASETS[workspace.sample].description)
render_dataset_uploader()
if not run or not run.has_training_rows:
    render_test_file_uploader("Test on another file instead" if run else "Add a labelled file to test this model on")
    if run:
        render_data_preview(run)
    st.stop()

views = ["Overview", "Rows", "Columns", "Classes", "Words"]
if not model.text_likelihood:
    views.remove("Words")
view = render_view_selector(get_page_state(DataPageState), views)
if view == "Overview":
    render_data_overview(run)
elif view == "Rows":
    render_reader_options()
    render_data_preview(run)
elif view == "Columns":
    render_column_table(run)
elif view == "Classes":
    render_class_editor(run)
else:
    render_tokenizer_options(run)
