"""The question that replaces every page with a score while the inferred label is a close call."""

import streamlit as st

from nbcore.data.conversion import cast_to_strings
from nbcore.data.diagnostics.schema import LabelAmbiguous, LabelGuessed
from nbcore.data.one_hot import read_label_column
from nbcore.formatting.strings import quote_text, truncate_text
from nbcore.presentation.roles import format_label_values
from pages._ui.session.workspace import get_workspace, update_settings
from pages._ui.widgets.bindings import bind_value
from pages._ui.widgets.markup import escape_markdown_label, render_caption, render_headline, render_table

_MAX_CANDIDATE_COUNT = 4
_PREVIEW_ROW_COUNT = 4
_MAX_PREVIEW_COLUMN_COUNT = 40
_MAX_PREVIEW_LENGTH = 40


def list_label_candidates() -> tuple[str, ...]:
    """Return the columns to ask about, best first, or () if the label is chosen or clear."""
    workspace = get_workspace()
    settings = workspace.settings
    # Edits, snapshots and version 1 files all come from work that was done with the inferred label.
    is_settled = settings.label is not None or workspace.edits or workspace.snapshots or settings.reader_version == 1
    if is_settled or workspace.sample or not workspace.study.has_training_rows:
        return ()
    for item in workspace.study.get_dataset(settings).notes:
        if isinstance(item, LabelAmbiguous):
            return (item.column, *item.alternatives)[:_MAX_CANDIDATE_COUNT]
        if isinstance(item, LabelGuessed):
            return (item.column,)
    return ()


def render_label_question(candidates: tuple[str, ...]) -> None:
    """Render a button for each of `candidates`, a menu of the other columns, and the first rows of the file."""
    workspace = get_workspace()
    cells = workspace.study.get_table(workspace.settings).cells

    def set_label(column: str) -> None:
        kinds = {name: kind for name, kind in workspace.settings.kinds.items() if name != column}
        update_settings(label=column, kinds=kinds)

    finding = "Several columns of {} could be" if len(candidates) > 1 else "No column of {} is clearly"
    render_headline(
        "Which column should the model predict?",
        f"{finding.format(quote_text(workspace.title))} the answer. Choose one to see the score.",
    )
    for index, name in enumerate(candidates):
        with st.container(horizontal=True, vertical_alignment="center"):
            label = f"Predict {escape_markdown_label(name)}"
            st.button(label, key=f"label_candidate_{index}", on_click=set_label, args=(name,))
            render_caption(format_label_values(read_label_column(cells, name)))
    other_names = [name for name in cells.column_names if name not in candidates]
    binding = bind_value(f"other_label-{workspace.id}", None, set_label)
    st.selectbox("Or another column", other_names, index=None, placeholder="Choose a column", width=320, **binding)

    names = cells.column_names[:_MAX_PREVIEW_COLUMN_COUNT]
    columns = [cast_to_strings(cells[name][:_PREVIEW_ROW_COUNT]).to_pylist() for name in names]
    rows = [[truncate_text(cell or "", _MAX_PREVIEW_LENGTH) for cell in row] for row in zip(*columns, strict=True)]
    render_caption("The file begins:")
    render_table(names, rows, align_left=True)
