"""Clickable row tables and table download buttons."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import streamlit as st

from nbcore.data.conversion import is_numeric_column
from nbcore.formatting.numbers import format_number
from nbcore.formatting.strings import truncate_text
from nbcore.io.writers import serialize_csv, serialize_xlsx
from nbcore.training.run import Run
from pages._ui.component_loader import load_component
from pages._ui.session.navigation import open_in_explain_page
from pages._ui.session.workspace import get_workspace
from pages._ui.widgets.markup import render_caption

MAX_DISPLAYED_ROWS = 200
MAX_DISPLAYED_COLUMNS = 30
# Lengths in characters. Text is sliced to _MAX_RAW_CELL_LENGTH first, to bound the cost of normalizing whitespace.
_MAX_RAW_CELL_LENGTH = 600
_MAX_CELL_LENGTH = 300
_MAX_UNWRAPPED_LENGTH = 24
_MAX_NON_PROSE_LENGTH = 40


def render_dataset_rows(
    run: Run,
    row_indices: np.ndarray,
    key: str,
    *,
    extra_columns: Mapping[str, Sequence[Any] | np.ndarray] | None = None,
    return_page: str | None = None,
    on_open: Callable[[], object] | None = None,
    height: int = 280,
    shows_labels: bool = True,
) -> None:
    """Render the dataset rows `row_indices`; a click opens the row in Explain, which links back to `return_page`.

    Only the first MAX_DISPLAYED_ROWS values of each of `extra_columns` are read. `on_open` is called after a
    clicked row has become the current example.
    """
    training = run.training
    displayed_rows = row_indices[:MAX_DISPLAYED_ROWS].tolist()
    examples = [training.get_example(row) for row in displayed_rows]
    columns: list[tuple[str, Any]] = []
    if shows_labels:
        columns.append(("Label", [run.model.display_names[training.labels[row]] for row in displayed_rows]))
    columns += [(name, list(values[:MAX_DISPLAYED_ROWS])) for name, values in (extra_columns or {}).items()]
    if run.model.text_likelihood:
        columns.append(("Message", [example.message[:_MAX_RAW_CELL_LENGTH] for example in examples]))
    feature_columns = [column for column, kind in run.model.kinds.items() if kind != "text"][:MAX_DISPLAYED_COLUMNS]
    used_names = {name for name, _ in columns}
    for column in feature_columns:
        name = run.model.get_column_name(column)
        columns.append(
            (f"{name} " if name in used_names else name, [example.values.get(column) for example in examples])
        )

    def open_row(index: int) -> None:
        open_in_explain_page(examples[index], displayed_rows[index], back=return_page)
        if on_open:
            on_open()

    selected_row = get_workspace().example_row
    render_clickable_table(
        pa.table(dict(columns)),
        key,
        open_row,
        height,
        selected_index=displayed_rows.index(selected_row) if selected_row in displayed_rows else None,
    )
    is_truncated = len(row_indices) > MAX_DISPLAYED_ROWS
    truncation_note = f"Showing {MAX_DISPLAYED_ROWS} of {len(row_indices):,}. " if is_truncated else ""
    render_caption(f"{truncation_note}Click a row to explain it.")


def render_clickable_table(
    table: pa.Table,
    key: str,
    on_click: Callable[[int], object],
    height: int = 280,
    *,
    selected_index: int | None = None,
    tooltips: Mapping[str, str] | None = None,
    pins_first_column: bool = False,
) -> None:
    """Render `table`. `on_click` gets the row index; row `selected_index` is highlighted and scrolled into view."""
    formatted_columns = [[_format_cell(value) for value in column.to_pylist()] for column in table.columns]
    max_lengths = [max(map(len, cells), default=0) for cells in formatted_columns]
    prose_lengths = [max(map(_measure_prose_length, cells), default=0) for cells in formatted_columns]
    columns = []
    for name, column, cells, length, prose_length in zip(
        table.column_names, table.columns, formatted_columns, max_lengths, prose_lengths, strict=True
    ):
        if is_numeric_column(column):
            css_class = "number"
        elif prose_length == max(prose_lengths) and prose_length > _MAX_NON_PROSE_LENGTH:
            css_class = "prose"  # The column with the longest text gets the remaining width.
        elif length > _MAX_UNWRAPPED_LENGTH:
            css_class = "long"  # Wraps, to leave width for the prose column.
        else:
            css_class = ""
        columns.append({"name": name, "cells": cells, "kind": css_class, "help": (tooltips or {}).get(name, "")})

    def handle_click() -> None:
        if click := st.session_state[key].clicked:
            on_click(click["position"])

    data = {"columns": columns, "height": height, "marked": selected_index, "pinsFirstColumn": pins_first_column}
    load_component("rows")(key=key, data=data, on_clicked_change=handle_click)


def _measure_prose_length(cell: str) -> int:
    """Return the length of `cell`, or 0 if it is a name whose words are joined by underscores."""
    return 0 if "_" in cell and " " not in cell else len(cell)


def _format_cell(value: object) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{value:,}" if isinstance(value, int) else format_number(value, 5)
    return "" if value is None else truncate_text(" ".join(str(value)[:_MAX_RAW_CELL_LENGTH].split()), _MAX_CELL_LENGTH)


def render_table_downloads(name: str, build_table: Callable[[], pa.Table], *, include_xlsx: bool = True) -> None:
    """Render XLSX and CSV download buttons. `build_table` runs on click, without access to session state."""

    def build_file(serialize: Callable[[pa.Table], bytes]) -> bytes:
        return serialize(build_table())

    if include_xlsx:
        formats = [("Download for Excel", "xlsx", serialize_xlsx), ("CSV", "csv", serialize_csv)]
    else:
        formats = [("Download as CSV", "csv", serialize_csv)]
    render_download_buttons(name, [(label, suffix, partial(build_file, write)) for label, suffix, write in formats])


def render_download_buttons(name: str, formats: Sequence[tuple[str, str, Callable[[], bytes]]]) -> None:
    """Render a button for each (label, file suffix, function that builds the file on click) of `formats`."""
    with st.container(horizontal=True, width="content"):
        for label, suffix, build_file in formats:
            st.download_button(
                label,
                build_file,
                file_name=f"{name}.{suffix}",
                key=f"download-{name}-{suffix}",
                on_click="ignore",
            )
