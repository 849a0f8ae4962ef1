"""Dataset upload, retry of a rejected upload, and the reader settings."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from nbcore.data.conversion import cast_to_strings, contains_na_marker
from nbcore.data.table import Dataset, RawTable
from nbcore.errors import InputError
from nbcore.formatting.strings import quote_text
from nbcore.io.reader import read_table
from nbcore.limits import MAX_CLASSES, MAX_ROWS
from nbcore.setting_specs import Scope
from nbcore.settings import Settings, get_default_values
from pages._ui.session.messages import queue_message
from pages._ui.session.tab_state import get_tab_state
from pages._ui.session.uploads import consume_upload
from pages._ui.session.workspace import get_workspace, update_settings
from pages._ui.session.workspace_files import open_workspace_file
from pages._ui.views.data.holdout import render_named_splits_offer, render_test_file_popover
from pages._ui.views.data.state import update_data_settings
from pages._ui.widgets.bindings import bind_value
from pages._ui.widgets.data_retention import render_forget_control
from pages._ui.widgets.markup import render_paragraph
from pages._ui.widgets.progress import render_progress_bar

# In the tab state, not the page state: a rejected upload outlives the current dataset.
_PENDING_UPLOAD_KEY = "pending_upload"
_SEPARATOR_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
_ENCODINGS = "utf-8 utf-16 cp1252 cp1250 cp1251 cp1253 cp1254 cp1255 cp1256 cp874 mac-roman gb18030 big5 cp932 cp949"
_FORMATS_HELP = (
    "CSV, TSV, Excel, JSON, JSON Lines, Parquet, ARFF, Orange, LIBSVM, gzip or zip; "
    "or a model or work saved from here. "
    f"Up to {MAX_ROWS:,} rows and {MAX_CLASSES} classes. It stays in memory, and only you see it."
)


@dataclass
class PendingUpload:
    """An upload that is retained after an InputError, so that the user can retry it with setting `overrides`."""

    data: bytes
    name: str
    overrides: dict[str, Any] = field(default_factory=dict)


def render_dataset_uploader() -> None:
    """Render the file uploader, the paste form and, after a rejected upload, the retry panel."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        upload = consume_upload("Use your own labelled file", "dataset_file", help=_FORMATS_HELP)
        with st.popover("Paste cells"), st.form("pasted_cells", clear_on_submit=True, border=False):
            pasted_text = st.text_area("Cells copied from a spreadsheet", width=420)
            if st.form_submit_button("Use these cells"):
                upload = pasted_text.encode(errors="replace"), "pasted cells"
        render_test_file_popover()
        render_forget_control()
    if upload:
        _open_upload(PendingUpload(*upload))
    if pending_upload := get_tab_state().get(_PENDING_UPLOAD_KEY):
        _render_retry_panel(pending_upload)
    render_named_splits_offer()


def render_reader_options() -> None:
    """Render the detected file format and the menus that override it, in a collapsed panel."""
    workspace = get_workspace()
    table = workspace.study.get_table(workspace.settings)
    properties = [
        f"encoding {table.encoding}" if table.encoding else "",
        f"separated by {_SEPARATOR_NAMES.get(table.separator, repr(table.separator))}s" if table.separator else "",
        f"sheet {quote_text(table.sheet)}" if table.sheet else "",
        "the first row names the columns" if table.has_header else "no header row",
    ]
    properties_text = ", ".join(filter(None, properties))
    with st.expander("Read the file differently"):
        render_paragraph(f"Read as {table.format}: {properties_text}.")
        _render_reader_menus(workspace.settings, table, "reader", _update_reader_setting)
        if workspace.study.has_training_rows:
            _render_keep_na_menu(table, workspace.study.get_dataset(workspace.settings), workspace.settings)


def _render_keep_na_menu(table: RawTable, dataset: Dataset, settings: Settings) -> None:
    """Render the menu for `keep_na` if a category column has a marker such as `NA`."""
    category_columns = (role.column for role in dataset.roles if "category" in (role.kind, role.inferred_kind))
    candidates = set(category_columns) - {dataset.label_column, *table.declared_keep_na}
    options = [
        name
        for name, column in zip(table.cells.column_names, table.cells.columns, strict=True)
        if name in settings.keep_na or (name in candidates and contains_na_marker(cast_to_strings(column)))
    ]
    if options:
        st.multiselect(
            "Columns where “NA” is a real value",
            options,
            format_func=settings.get_column_name,
            placeholder="none: “NA” means missing",
            help="For example North America or Namibia. In these columns only an empty cell and ? are missing.",
            **bind_value("keep_na", list(settings.keep_na), lambda names: update_settings(keep_na=tuple(names))),
        )


def _update_reader_setting(name: str, value: Any) -> None:
    # Any reader setting but `decimal` can change the column names, so the settings that name columns are reset.
    resets = {} if name == "decimal" else get_default_values(Scope.COLUMNS)
    if resets and get_workspace().study.has_training_rows and get_workspace().settings.split_column is not None:
        resets["split"] = "stratified"
    update_data_settings(**{name: value}, **resets)


def _open_upload(upload: PendingUpload) -> None:
    report_progress = render_progress_bar("Reading")
    get_tab_state().pop(_PENDING_UPLOAD_KEY, None)
    try:
        open_workspace_file(upload.data, upload.name, report_progress, **upload.overrides)
    except InputError as error:
        queue_message(str(error), "error")
        get_tab_state()[_PENDING_UPLOAD_KEY] = upload
    st.rerun()


def _render_retry_panel(upload: PendingUpload) -> None:
    panel = st.expander("Say how to read that file", key="retry_panel", on_change="rerun")
    if not panel.open:
        return
    with panel:
        settings = Settings(**upload.overrides)
        try:
            table = read_table(upload.data, upload.name, settings.with_changes(label=None))
        except InputError:
            table = None
        _render_reader_menus(settings, table, "retry", upload.overrides.__setitem__)
        if table is not None:
            column_names = table.cells.column_names
            label_column = settings.label if settings.label in column_names else None
            binding = bind_value("retry_label", label_column, lambda column: upload.overrides.update(label=column))
            st.selectbox("Label column", column_names, index=None, placeholder="automatic", **binding)
            st.dataframe(table.cells.slice(0, 5), hide_index=True)
        with st.container(horizontal=True):
            should_retry = st.button("Try again", type="primary")
            st.button("Discard it", on_click=lambda: get_tab_state().pop(_PENDING_UPLOAD_KEY))
    if should_retry:
        _open_upload(upload)


def _render_reader_menus(
    settings: Settings, table: RawTable | None, key_prefix: str, on_change: Callable[[str, Any], object]
) -> None:
    """Render the menus that apply to `table` (None if unreadable). `on_change` gets a setting's name and value."""

    def render_menu(label: str, setting_name: str, option_labels: dict[Any, str]) -> None:
        current_value = getattr(settings, setting_name)
        option_labels = {None: "automatic", **option_labels}
        option_labels.setdefault(current_value, str(current_value))
        values = list(option_labels)
        binding = bind_value(
            f"{key_prefix}_{setting_name}",
            values.index(current_value),
            lambda index: on_change(setting_name, values[index]),
        )
        st.selectbox(label, range(len(values)), format_func=lambda index: option_labels[values[index]], **binding)

    with st.container(horizontal=True):
        if table and len(table.sheet_names) > 1:
            render_menu("Sheet", "sheet", {sheet: sheet for sheet in table.sheet_names})
        if table is None or table.separator:
            render_menu("Separator", "separator", _SEPARATOR_NAMES)
        if table is None or table.encoding:
            render_menu("Encoding", "encoding", {name: name for name in _ENCODINGS.split()})
        render_menu("First row", "header", {True: "column names", False: "data"})
        render_menu("Decimal mark", "decimal", {".": "point (1.5)", ",": "comma (1,5)"})
