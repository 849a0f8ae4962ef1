"""Dataset summary, class balance chart, data quality diagnostics and row preview."""

from collections.abc import Iterable

import numpy as np
import streamlit as st

from nbcore.charts.class_bars import plot_class_balance
from nbcore.data.diagnostics.base import Severity, apply_column_names
from nbcore.data.diagnostics.quality import DecisiveColumn
from nbcore.data.diagnostics.schema import ColumnsExcluded
from nbcore.diagnostics.data_quality import check_data_quality
from nbcore.formatting.strings import format_count, format_list, get_row_noun, quote_text
from nbcore.presentation.diagnostics import format_diagnostic
from nbcore.training.run import Run
from pages._ui.session.messages import AlertLevel
from pages._ui.session.navigation import has_pending_redirect, open_in_explain_page
from pages._ui.session.workspace import Workspace, get_workspace
from pages._ui.views.data.column_roles import EXCLUDED_ROLE, set_column_role
from pages._ui.widgets.markup import render_alert, render_caption, render_paragraph
from pages._ui.widgets.plotly_chart import render_chart
from pages._ui.widgets.row_table import MAX_DISPLAYED_ROWS, render_clickable_table, render_dataset_rows

_ALERT_LEVEL_BY_SEVERITY: dict[Severity, AlertLevel] = {Severity.ERROR: "error", Severity.WARNING: "warning"}
_MAX_PREVIEW_CELLS = 5_000
_MAX_LISTED_COLUMNS = 4
_TABLE_HEIGHT = 380


def summarize_dataset(workspace: Workspace) -> str:
    """Return the page's headline answer: the row and class counts and the sizes of the split."""
    model, run = workspace.model, workspace.run
    row_noun = get_row_noun(model.kinds)
    class_count_text = format_count(len(model.classes), "class", "classes")
    if run and run.has_training_rows:
        row_count_text = format_count(run.training.dataset.row_count, row_noun)
        edits_text = "with your teaching, " if workspace.edits else ""
        split_text = f"{len(run.training.train_rows):,} to learn from and {len(run.training.test_rows):,} to test on"
        return f"{row_count_text} in {class_count_text}: {edits_text}{split_text}."
    train_count_text = format_count(int(model.counts.class_counts.sum()), row_noun)
    test_text = f", tested on {format_count(run.evaluation.row_count, row_noun)}" if run else ""
    return f"A saved model of {class_count_text}, learnt from {train_count_text}{test_text}."


def render_data_overview(run: Run) -> None:
    """Render the class balance chart beside the data quality diagnostics of `run`."""
    model = run.model
    diagnostics = get_workspace().study.cache.query(check_data_quality, run)
    excluded_columns = [column for item in diagnostics if isinstance(item, ColumnsExcluded) for column in item.columns]
    diagnostics = [item for item in diagnostics if not isinstance(item, ColumnsExcluded)]
    render_paragraph(_describe_column_roles(run, excluded_columns))
    chart_column, diagnostics_column = st.columns([6, 5], gap="medium")
    with chart_column:
        render_chart(plot_class_balance(run), "balance")
    with diagnostics_column:
        if not diagnostics:
            render_alert("The audit found nothing to worry about.", "success")
        for index, diagnostic in enumerate(diagnostics):
            message = format_diagnostic(apply_column_names(diagnostic, model.settings.column_names))
            row_indices = diagnostic.row_indices
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                render_alert(message, _ALERT_LEVEL_BY_SEVERITY.get(diagnostic.severity, "info"))
                if isinstance(diagnostic, DecisiveColumn):
                    arguments = (diagnostic.column, EXCLUDED_ROLE)
                    st.button("Leave it out", key=f"exclude_{index}", on_click=set_column_role, args=arguments)
                if row_indices is not None and len(row_indices) and st.button("See rows", key=f"diagnostic_{index}"):
                    _open_diagnostic_rows_dialog(run, message, row_indices)


def _describe_column_roles(run: Run, excluded_columns: list[str]) -> str:
    def format_columns(columns: Iterable[str]) -> str:
        return format_list([quote_text(run.model.get_column_name(column)) for column in columns], _MAX_LISTED_COLUMNS)

    text = f"It predicts {format_columns([run.training.dataset.label_column])} from {format_columns(run.model.kinds)}."
    if excluded_columns:
        return f"{text} It leaves out {format_columns(excluded_columns)}; see Columns for why."
    return f"{text} See Columns to change that."


@st.dialog("The rows behind this finding", width="large")
def _open_diagnostic_rows_dialog(run: Run, message: str, row_indices: np.ndarray) -> None:
    # A row click reruns only this dialog, but its redirect is followed only by a full app rerun.
    if has_pending_redirect():
        st.rerun()
    render_paragraph(message)
    render_dataset_rows(run, row_indices, "audit_rows", return_page="data", height=_TABLE_HEIGHT)


def render_data_preview(run: Run) -> None:
    """Render the first rows of the dataset, with the label and the text first; a click opens the row in Explain."""
    dataset = run.training.dataset
    preview = dataset.cells.slice(0, min(MAX_DISPLAYED_ROWS, _MAX_PREVIEW_CELLS // dataset.cells.num_columns + 1))
    ranks = {column: 1 if kind == "text" else 2 for column, kind in run.model.kinds.items()} | {dataset.label_column: 0}
    preview = preview.select(sorted(preview.column_names, key=lambda column: ranks.get(column, 3)))
    preview = preview.rename_columns([*map(run.model.get_column_name, preview.column_names)])

    def open_row(row_index: int) -> None:
        run = get_workspace().required_run
        open_in_explain_page(run.training.get_example(row_index), row_index, back="data")

    render_clickable_table(preview, "preview", open_row, height=_TABLE_HEIGHT)
    is_truncated = len(preview) < dataset.row_count
    truncation_note = f"The first {len(preview):,} of {dataset.row_count:,} rows. " if is_truncated else ""
    render_caption(f"{truncation_note}Click a row to explain it.")
