"""Menus that assign the uploaded file's columns to the features that it names differently."""

from functools import partial

import streamlit as st

from nbcore.data.table import RawTable
from nbcore.model.classifier import Model
from nbcore.model.column_mapping import list_missing_features, match_column_names, match_source_columns
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import get_workspace
from pages._ui.views.score.state import ScorePageState
from pages._ui.widgets.bindings import bind_value
from pages._ui.widgets.markup import escape_markdown_label

_MAX_MENU_COUNT = 24
_MENU_WIDTH = 260


def list_unmatched_names(table: RawTable, model: Model) -> tuple[list[str], list[str]]:
    """Return the features of `model` and the columns of `table` that no name matches."""
    source_columns = match_column_names(table, model)
    matched_columns = set(source_columns.values())
    return (
        list_missing_features(model, source_columns),
        [name for name in table.cells.column_names if name not in matched_columns],
    )


def can_assign_columns(table: RawTable, model: Model) -> bool:
    """Return whether `table` lacks features of `model` and has enough other columns to offer for them in menus."""
    features, columns = list_unmatched_names(table, model)
    return 0 < len(features) <= min(len(columns), _MAX_MENU_COUNT)


def render_column_menus() -> None:
    """Render a menu for each feature that the uploaded file does not name, unless it has only one column."""
    workspace = get_workspace()
    model = workspace.model
    state = get_page_state(ScorePageState)
    if state.table is None or not can_assign_columns(state.table, model):
        return
    features, columns = list_unmatched_names(state.table, model)
    source_columns = match_source_columns(state.table, model, assigned_columns=state.assigned_columns)
    if state.table.cells.num_columns == len(source_columns) == 1:
        return
    with st.container(horizontal=True):
        for feature in features:
            st.selectbox(
                f"Which column holds {escape_markdown_label(model.get_column_name(feature))}?",
                columns,
                index=None,
                placeholder="Choose a column",
                width=_MENU_WIDTH,
                **bind_value(
                    f"score.column.{feature}-{workspace.id}",
                    source_columns.get(feature),
                    partial(_assign_column, state, feature),
                ),
            )


def _assign_column(state: ScorePageState, feature: str, column: str | None) -> None:
    """Assign `column` to `feature` alone. None clears the assignment."""
    others = {name: source for name, source in state.assigned_columns.items() if name != feature and source != column}
    state.assigned_columns = others if column is None else others | {feature: column}
