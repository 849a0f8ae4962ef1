"""The workspace that the map shows: the current one or, if that has no map, an example."""

from dataclasses import dataclass

import streamlit as st

from nbcore.datasets import SAMPLE_DATASETS
from nbcore.diagnostics.axis_selection import list_axis_columns
from nbcore.training.study import Study
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import Workspace, get_workspace, open_sample_dataset, suspend_workspace
from pages._ui.views.map.state import MapState
from pages._ui.widgets.markup import render_headline

_EXAMPLE_SAMPLE = "iris"


@dataclass
class MapSourceState:
    """`example` is None while the current workspace has a map of its own."""

    example: Workspace | None = None


def select_map_workspace() -> Workspace:
    """Create or discard the example to suit the current model, and return `get_map_workspace()`."""
    state = get_page_state(MapSourceState)
    if len(list_axis_columns(get_workspace().model)) >= 2:
        state.example = None
    elif state.example is None:
        sample = SAMPLE_DATASETS[_EXAMPLE_SAMPLE]
        study = Study(sample.load_bytes(), sample.title)
        state.example = Workspace(study, sample.title, sample.settings, sample=_EXAMPLE_SAMPLE)
    return get_map_workspace()


def get_map_workspace() -> Workspace:
    """Return the workspace that `select_map_workspace` selected."""
    return get_page_state(MapSourceState).example or get_workspace()


def is_example_map() -> bool:
    """Return whether the map shows the example."""
    return get_page_state(MapSourceState).example is not None


def get_map_state() -> MapState:
    """Return the selections for the map's workspace."""
    return get_map_workspace().page_states.setdefault(MapState, MapState())


def render_example_headline(question: str) -> None:
    """Render `question`, the reason for the example, and a button that makes it the current dataset."""
    available = "one" if list_axis_columns(get_workspace().model) else "none"
    headline_column, button_column = st.columns([7, 3], gap="medium", vertical_alignment="center")
    with headline_column:
        render_headline(
            question,
            f"An example, on iris flowers. A map needs two number columns that vary; your data has {available}.",
        )
    button_column.button(
        "Use the iris flowers",
        type="primary",
        help="Every page then shows them. The Dataset menu takes you back, with nothing lost.",
        on_click=_adopt_example,
    )


def _adopt_example() -> None:
    # The second event of a double click finds the example already adopted.
    if is_example_map():
        map_state = get_map_state()
        suspend_workspace()
        open_sample_dataset(_EXAMPLE_SAMPLE)
        get_workspace().page_states[MapState] = map_state
