"""The table of every column with its role, the reason for it, its leave-one-out value and its display name."""

from collections.abc import Sequence

import streamlit as st

from nbcore.data.table import ColumnRole
from nbcore.formatting.numbers import format_percent
from nbcore.formatting.strings import format_count, get_row_noun, quote_text
from nbcore.model_selection.column_scores import ColumnScore, score_columns
from nbcore.presentation.roles import format_role_reason
from nbcore.training.run import Run
from pages._ui.session.messages import queue_message
from pages._ui.session.workspace import get_workspace
from pages._ui.views.data.state import update_data_settings
from pages._ui.widgets.markup import render_caption
from pages._ui.widgets.table_editor import Control, Header, Row, render_table_editor

LABEL_ROLE = "label"
EXCLUDED_ROLE = "left out"
_ROLES = (LABEL_ROLE, "text", "number", "category", EXCLUDED_ROLE)
_COUNT_BLOCK_ROLES = ("count", "number", "category", EXCLUDED_ROLE)
_ROLE_HEADER = "Role"
_HEADERS = (
    Header("Column"),
    Header(_ROLE_HEADER, "The label is the column to predict."),
    Header("Why"),
    Header("Tells", "The share of the doubt about the class that this column removes on its own.", "number"),
    Header("Alone", "The accuracy with this column and no other.", "number"),
    Header(
        "Without it", "The change in accuracy, in points, if it is left out. A plus means that it does harm.", "number"
    ),
    Header("Shown as", "The name on every page and hand-out. Files keep their own names."),
)


def render_column_table(run: Run) -> None:
    """Render one editable row for each column, in file order."""
    workspace = get_workspace()
    dataset = run.training.dataset
    scores = workspace.study.cache.query(score_columns, run, cache=workspace.study.cache)
    scores_by_column = {score.column: score for score in scores.columns}
    text_roles = [role for role in dataset.roles if role.kind in ("text", "count")]

    def build_row(role: ColumnRole) -> Row:
        is_label = role.column == dataset.label_column
        options: Sequence[str] = _COUNT_BLOCK_ROLES if role.inferred_kind == "count" else _ROLES
        value = LABEL_ROLE if is_label else role.kind or EXCLUDED_ROLE
        score = scores_by_column.get(None if role in text_roles else role.column) if role.kind else None
        return Row(
            id=role.column,
            cells=[
                role.column,
                Control(value=value, options=list(dict.fromkeys([*options, value])), isDisabled=is_label),
                format_role_reason(role),
                *_format_score(score, scores.accuracy, is_only_score=len(scores.columns) == 1),
                Control(value=workspace.settings.column_names.get(role.column, "")),
            ],
            isMuted=value == EXCLUDED_ROLE,
        )

    rows_text = format_count(scores.row_count, f"training {get_row_noun(run.model.kinds)}")
    caption = (
        f"Measured on {rows_text}, each left out in turn. The columns in use get {format_percent(scores.accuracy)} "
        f"right; the baseline is {format_percent(scores.baseline_accuracy)}."
    )
    if run.model.calibration:
        caption += " These figures are the textbook model's, before calibration."
    if len(text_roles) > 1:
        caption += " Text columns are read as one message, so they share their figures."
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        render_caption(caption)
        if workspace.settings.features is not None:
            st.button("Automatic roles", on_click=lambda: update_data_settings(features=None, kinds={}))
        # A one-hot label has no row of its own while another column is the label.
        elif workspace.settings.label is not None and workspace.sample is None:
            st.button("Automatic label", on_click=lambda: update_data_settings(label=None, features=None, kinds={}))
    render_table_editor("Columns", _HEADERS, [*map(build_row, dataset.roles)], _apply_edit, key="column_table")


def _format_score(score: ColumnScore | None, full_accuracy: float, *, is_only_score: bool) -> tuple[str, str, str]:
    if score is None:
        return "", "", ""
    change = round(100 * (score.accuracy_without - full_accuracy), 1)
    change_text = f"{change:+.1f}".replace("-", "−") if change else "0.0"
    return f"{100 * score.importance:.0f}%", format_percent(score.accuracy_alone), "" if is_only_score else change_text


def _apply_edit(column: str, header: str, value: str) -> None:
    if header == _ROLE_HEADER:
        set_column_role(column, value)
    else:
        set_column_name(column, value)


def set_column_role(column: str, role: str) -> None:
    """Make `column` the label, exclude it, or give it the kind `role`. A new label resets the features."""
    workspace = get_workspace()
    dataset = workspace.study.get_dataset(workspace.settings)
    kinds: dict[str, str] = {name: kind for name, kind in workspace.settings.kinds.items() if name != column}
    if role == LABEL_ROLE:
        update_data_settings(label=column, features=None, kinds=kinds)
        return
    feature_columns = set(dataset.features.kinds) - {column}
    if role != EXCLUDED_ROLE:
        feature_columns.add(column)
        kinds[column] = role
    features = tuple(item.column for item in dataset.roles if item.column in feature_columns)
    update_data_settings(label=dataset.label_column, features=features, kinds=kinds)


def set_column_name(column: str, name: str) -> None:
    """Display `column` as `name`, or under its own name if `name` is blank."""
    workspace = get_workspace()
    settings = workspace.settings
    name = name.strip() or column
    other_columns = (role.column for role in workspace.study.get_dataset(settings).roles if role.column != column)
    if name in map(settings.get_column_name, other_columns):
        queue_message(f"Another column is already shown as {quote_text(name)}; choose a different name.", "error")
        return
    column_names = settings.column_names | {column: name}
    update_data_settings(column_names={column: name for column, name in column_names.items() if column != name})
