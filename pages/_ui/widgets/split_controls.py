"""The sidebar's menus for the split method, the split column and the order of day and month."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from nbcore.data.date_parsing import AmbiguousDatesError
from nbcore.data.role_reasons import RoleReason
from nbcore.data.table import Dataset
from nbcore.presentation.glossary import GLOSSARY
from nbcore.schema.split_columns import find_split_name_column
from nbcore.settings import COLUMN_SPLIT_METHODS, SplitMethod
from pages._ui.session.messages import queue_input_errors
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import apply_settings, get_workspace
from pages._ui.widgets.bindings import bind_value

_METHOD_LABELS: dict[SplitMethod, str] = {
    "stratified": "stratified",
    "shuffle": "shuffle",
    "time": "by time",
    "group": "by group",
    "column": "the file’s own splits",
}
_COLUMN_MENU_LABELS = {"time": "Date column", "group": "Group column", "column": "Split column"}
_DATE_ORDER_LABELS = {True: "day first (31/12)", False: "month first (12/31)"}


@dataclass
class PendingSplit:
    """A selection that cannot be applied yet: a `method` without a column, or a `column` of ambiguous dates."""

    method: SplitMethod | None = None
    column: str | None = None


def render_split_controls(dataset: Dataset) -> None:
    """Render the menu of split methods, and the menus that the selected method needs."""
    settings = get_workspace().settings
    pending = get_page_state(PendingSplit)
    method = pending.method or settings.split
    column = pending.column if pending.method else settings.split_column
    default_columns = _find_default_columns(dataset)
    st.selectbox(
        "Split method",
        [option for option in _METHOD_LABELS if option != "column" or option == method or default_columns["column"]],
        format_func=_METHOD_LABELS.__getitem__,
        help=GLOSSARY["Split"],
        **bind_value("setting_split", method, lambda option: apply_split(option, default_columns.get(option))),
    )
    if method not in COLUMN_SPLIT_METHODS:
        return
    st.selectbox(
        _COLUMN_MENU_LABELS[method],
        [name for name in dataset.cells.column_names if name != dataset.label_column],
        index=None,
        format_func=settings.get_column_name,
        placeholder="Choose a column",
        **bind_value("setting_split_column", column, lambda name: apply_split(method, name)),
    )
    if method == "time" and (pending.column or settings.day_first is not None):
        day_first = None if pending.column else settings.day_first
        st.radio(
            "These dates are written",
            list(_DATE_ORDER_LABELS),
            index=None,
            format_func=_DATE_ORDER_LABELS.__getitem__,
            **bind_value("setting_day_first", day_first, lambda value: apply_split(method, column, value)),
        )


def _find_default_columns(dataset: Dataset) -> dict[str, str | None]:
    """Return the column that each split method uses without asking, if there is exactly one candidate."""
    date_columns = [role.column for role in dataset.roles if role.reason is RoleReason.TIMESTAMP]
    return {
        "time": date_columns[0] if len(date_columns) == 1 else None,
        "column": find_split_name_column(dataset.cells, dataset.label_column),
    }


def apply_split(method: SplitMethod, column: str | None, day_first: bool | None = None) -> None:
    """Split by `method` and `column`, or store them as pending if another choice is needed. Errors are queued."""
    workspace = get_workspace()
    pending = get_page_state(PendingSplit)
    pending.method, pending.column = method, None
    if method in COLUMN_SPLIT_METHODS and column is None:
        return
    changes: dict[str, Any] = {"split": method, "split_column": column, "day_first": day_first}
    with queue_input_errors():
        try:
            apply_settings(workspace.settings.with_changes(**changes))
        except AmbiguousDatesError:
            pending.column = column
        else:
            pending.method = None
