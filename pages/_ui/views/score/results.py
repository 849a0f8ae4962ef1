"""Upload of a file to score, and the table of its least confident predictions."""

from copy import copy
from functools import partial

import streamlit as st

from nbcore.data.diagnostics.base import Severity
from nbcore.data.example import Example
from nbcore.data.original_cells import RECORD_COLUMN
from nbcore.data.table import RawTable
from nbcore.errors import InputError
from nbcore.formatting.numbers import format_percent
from nbcore.formatting.strings import format_count, format_list, format_quoted_list, get_row_noun, quote_text
from nbcore.io.reader import read_table, scale_progress
from nbcore.io.writers import is_within_xlsx_limits
from nbcore.model.column_mapping import build_scoring_settings, list_missing_features, match_source_columns
from nbcore.persistence.project_file import build_file_stem
from nbcore.presentation.diagnostics import format_diagnostic
from nbcore.presentation.prediction_table import PREDICTION_COLUMN_TOOLTIPS, build_prediction_table
from nbcore.settings import Settings
from nbcore.streaming.scored_output import drop_record_column
from nbcore.streaming.scoring import BatchPredictions
from nbcore.streaming.table_scoring import predict_table, sample_test_table, serialize_predictions
from nbcore.training.project import Project
from pages._ui.session.cleanup import release_replaced_file
from pages._ui.session.messages import queue_input_errors, queue_message
from pages._ui.session.navigation import open_in_explain_page
from pages._ui.session.page_state import get_page_state
from pages._ui.session.uploads import consume_upload
from pages._ui.session.workspace import get_workspace
from pages._ui.views.score.column_menus import can_assign_columns
from pages._ui.views.score.state import ScorePageState
from pages._ui.widgets.markup import escape_markdown_label, render_alert, render_caption, render_paragraph
from pages._ui.widgets.progress import render_progress_bar
from pages._ui.widgets.row_table import (
    MAX_DISPLAYED_COLUMNS,
    MAX_DISPLAYED_ROWS,
    render_clickable_table,
    render_download_buttons,
)

_FORMATS_HELP = "CSV, Excel, JSON or Parquet. Other columns come back as they are. If it has labels, they are checked."
_MAX_LISTED_COLUMNS = 4
_MAX_DISPLAYED_WARNINGS = 3
# Writing a larger workbook takes longer than the browser's download timeout.
_MAX_WORKBOOK_CELLS = 2_000_000
# Prediction, probability and reasons; each class adds one more column.
_PREDICTION_COLUMN_COUNT = 3
# The position of the progress bar once the file is read.
_READ_FRACTION = 0.8


def render_scoring_uploader() -> None:
    """Render the uploader for a file to score. A rejected file leaves the previous one in use."""
    column_labels = [escape_markdown_label(column) for column in get_workspace().model.kinds]
    label = f"A file to score, with {format_list(column_labels, _MAX_LISTED_COLUMNS)} among its columns"
    if upload := consume_upload(label, "score_file", help=_FORMATS_HELP):
        with queue_input_errors():
            _load_scoring_file(*upload)
        st.rerun()


def _load_scoring_file(data: bytes, file_name: str) -> None:
    workspace = get_workspace()
    report_progress = render_progress_bar("Reading")
    settings = build_scoring_settings(workspace.model, Settings())
    table = read_table(data, file_name, settings, scale_progress(report_progress, _READ_FRACTION))
    if not can_assign_columns(table, workspace.model):
        report_progress(_READ_FRACTION, "Scoring")
        # Raises InputError for a file that cannot be scored, before the state changes.
        predict_table(table, workspace.model, workspace.study.cache).summary.list_warnings()
    state = get_page_state(ScorePageState)
    state.file_name = file_name
    state.table = table
    state.assigned_columns = {}
    release_replaced_file()
    for diagnostic in table.notes:
        if diagnostic.severity > Severity.INFO:
            queue_message(format_diagnostic(diagnostic), "warning")


def get_current_predictions() -> BatchPredictions | None:
    """Return the predictions for the uploaded file or, without one, for a sample of the test rows, if any.

    Raise InputError if the file's columns are not yet assigned, or an assigned column cannot be read.
    """
    return _predict_rows(get_workspace(), get_page_state(ScorePageState))


def _predict_rows(workspace: Project, state: ScorePageState) -> BatchPredictions | None:
    cache = workspace.study.cache
    table = state.table
    if table is None:
        run = workspace.run
        if run is None or not run.has_test_rows:
            return None
        return predict_table(cache.query(sample_test_table, run.training), workspace.model, cache)
    model = workspace.model
    source_columns = match_source_columns(table, model, assigned_columns=state.assigned_columns)
    if missing_names := list(map(model.get_column_name, list_missing_features(model, source_columns))):
        names = format_quoted_list(missing_names, conjunction="or")
        raise InputError(
            f"{quote_text(state.file_name)} has no column called {names}. "
            "Choose one of its columns below, or upload another file."
        )
    predictions = predict_table(table, model, cache, state.assigned_columns)
    predictions.summary.list_warnings()
    return predictions


def render_predictions(predictions: BatchPredictions) -> None:
    """Render the warnings, the accuracy, the downloads and the least confident rows of `predictions`."""
    file_name = get_page_state(ScorePageState).file_name
    summary = predictions.summary
    row_noun = get_row_noun(predictions.model.kinds)
    if file_name:
        description = f"Scored {quote_text(file_name)}."
        for diagnostic in summary.list_warnings()[:_MAX_DISPLAYED_WARNINGS]:
            render_alert(format_diagnostic(diagnostic), "warning")
    else:
        description = f"Until you upload a file, these are test {row_noun}s."
    if summary.accuracy is not None:
        labeled_count_text = format_count(summary.outcome_counts.total(), f"labelled {row_noun}")
        correct_count = summary.outcome_counts["right"]
        description += f" It got {correct_count:,} of {labeled_count_text} right ({format_percent(summary.accuracy)})."
    with st.container(horizontal=True, vertical_alignment="center"):
        render_paragraph(description)
        _render_downloads(predictions, file_name or "test rows")

    row_indices = predictions.find_least_confident_rows(MAX_DISPLAYED_ROWS)
    features = predictions.batch.features

    def open_row(index: int) -> None:
        open_in_explain_page(Example.from_features(features, int(row_indices[index])), back="score")

    table = build_prediction_table(predictions, row_indices, MAX_DISPLAYED_COLUMNS)
    render_clickable_table(table, "score.rows", open_row, height=340, tooltips=PREDICTION_COLUMN_TOOLTIPS)
    if len(row_indices) < summary.row_count:
        order_note = f"The {len(row_indices):,} least certain {row_noun}s"
    else:
        order_note = "The least certain come first"
    render_caption(f"{order_note}. Click one to explain it. The download has every row, in the file’s own order.")


def _render_downloads(predictions: BatchPredictions, source_name: str) -> None:
    model, batch = predictions.model, predictions.batch
    cell_count = len(batch.cells) * (batch.cells.num_columns + len(model.classes) + _PREDICTION_COLUMN_COUNT)
    table = get_page_state(ScorePageState).table or RawTable(batch.cells)
    original_cells = table.original_cells or table.cells
    if cell_count <= _MAX_WORKBOOK_CELLS and is_within_xlsx_limits(drop_record_column(original_cells)):
        labels = {"xlsx": "Download for Excel", "csv": "CSV"}
    else:
        labels = {"csv": "Download as CSV"}
    if RECORD_COLUMN in original_cells.column_names:
        labels["jsonl"] = "JSON Lines"
    project, state = copy(get_workspace()), copy(get_page_state(ScorePageState))

    def serialize_file(suffix: str) -> bytes:
        # Taken from the cache on click, so that the button does not hold the model.
        current_predictions = _predict_rows(project, state)
        assert current_predictions is not None
        return serialize_predictions(table, current_predictions, f".{suffix}")

    render_download_buttons(
        f"{build_file_stem(source_name)}-scored",
        [(label, suffix, partial(serialize_file, suffix)) for suffix, label in labels.items()],
    )
