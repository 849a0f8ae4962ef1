"""The positive class menu, and the table that renames, merges and excludes classes."""

from collections import Counter

import numpy as np
import streamlit as st

from nbcore.data.class_map import map_class_names
from nbcore.data.table import Dataset
from nbcore.formatting.strings import format_count, get_row_noun
from nbcore.settings import Settings
from nbcore.training.run import Run
from pages._ui.session.workspace import get_workspace
from pages._ui.views.data.state import update_data_settings
from pages._ui.widgets.bindings import bind_value, render_class_menu
from pages._ui.widgets.markup import render_caption
from pages._ui.widgets.table_editor import Control, Header, Row, render_table_editor

_USE_HEADER = "Use"


def render_class_editor(run: Run) -> None:
    """Render one editable row for each class in the file, beside the positive class menu."""
    workspace = get_workspace()
    model = run.model
    dataset = run.training.dataset.unmapped or run.training.dataset
    names = _get_current_names(dataset, workspace.settings)
    row_counts = np.bincount(dataset.labels, minlength=len(names)).tolist()
    member_counts = Counter(names.values())
    headers: tuple[Header, ...] = (
        Header("In the file"),
        Header(f"{get_row_noun(model.kinds).title()}s", kind="number"),
        Header(_USE_HEADER, "Clear the box to set the class aside, for training and for testing."),
        Header("Counts as", "Type a name to rename the class. Classes with the same name are merged."),
    )
    has_notes = None in member_counts or len(member_counts) < len(names)
    if has_notes:
        headers += (Header("Note"),)

    def build_row(file_class: str, row_count: int) -> Row:
        name = names[file_class]
        merge_text = (
            f"{format_count(member_counts[name], 'class', 'classes')} merged" if member_counts[name] > 1 else ""
        )
        field = Control(
            value="" if name in (None, file_class) else str(name),
            placeholder="itself",
            suggests=True,
            isDisabled=name is None,
        )
        cells: list[str | Control] = [file_class, f"{row_count:,}", Control(value=bool(name)), field]
        if has_notes:
            cells.append(merge_text if name else "set aside")
        return Row(id=file_class, cells=cells, isMuted=name is None)

    def set_positive_class(index: int) -> None:
        update_data_settings(catch=get_workspace().model.classes[index], threshold=None)

    table_container, menu_container = st.columns([3, 1], gap="medium")
    with table_container:
        rows = [*map(build_row, dataset.classes, row_counts, strict=True)]
        render_table_editor("Classes", headers, rows, _apply_edit, key="class_table", suggestions=model.display_names)
    with menu_container:
        binding = bind_value(f"catch-{workspace.id}", model.positive_class_index, set_positive_class)
        render_class_menu("The class to catch", model, help="Scores are told from its side.", **binding)
        render_caption(
            "To merge classes, give them the same name under “Counts as”. "
            "Fewer classes make an easier question, so compare the accuracy with its new baseline."
        )


def _get_current_names(dataset: Dataset, settings: Settings) -> dict[str, str | None]:
    """Return the display name of each class of the unmapped `dataset`, or None if it is excluded."""
    names = map_class_names(dataset.classes, settings.resolved_class_map)
    return {
        file_class: name and settings.class_names.get(name, name)
        for file_class, name in zip(dataset.classes, names, strict=True)
    }


def _apply_edit(file_class: str, header: str, value: str | bool) -> None:
    if header == _USE_HEADER:
        set_class_name(file_class, file_class if value else None)
    else:
        set_class_name(file_class, str(value).strip() or file_class)


def set_class_name(file_class: str, name: str | None) -> None:
    """Count the rows labeled `file_class` as `name`, or exclude them if it is None."""
    workspace = get_workspace()
    dataset = workspace.study.get_dataset(workspace.settings)
    names = _get_current_names(dataset.unmapped or dataset, workspace.settings) | {file_class: name}
    update_data_settings(class_map={source: name for source, name in names.items() if source != name}, class_names={})
