"""Save page: model file and project file downloads."""

from copy import copy

import streamlit as st

from nbcore.formatting.strings import format_count, get_row_noun
from nbcore.persistence.project_file import build_file_stem
from pages._ui.session.workspace import get_workspace
from pages._ui.views.keep.panels import render_model_panel, render_project_panel, render_usage_snippets
from pages._ui.widgets.markup import render_headline

workspace = get_workspace()
model = workspace.model
file_stem = build_file_stem(workspace.title)
train_count_text = format_count(int(model.counts.class_counts.sum()), get_row_noun(model.kinds))
render_headline(
    "Can I keep this model?",
    f"Yes. All that it learnt from {train_count_text} fits in one file, "
    "which gives the same answers wherever it is opened.",
)

# Download callbacks run concurrently with the script, so they get a copy that later reruns do not mutate.
workspace_copy = copy(workspace)
model_column, project_column = st.columns(2, gap="medium", border=True)
with model_column:
    render_model_panel(workspace_copy, file_stem)
with project_column:
    render_project_panel(workspace_copy, file_stem)
render_usage_snippets(model, file_stem)
