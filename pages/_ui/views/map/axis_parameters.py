"""The map's axis columns as the query parameters `x` and `y`."""

from pages._ui.session.page_parameters import pop_link_parameter, set_page_parameter
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import get_workspace
from pages._ui.views.map.state import MapState


def sync_axis_parameters(columns: list[str]) -> None:
    """Apply the axes that the link selects among `columns`, and write the current axes to the page's parameters.

    A link must not reveal the column names of the user's file, so it holds their one-based indices in `columns`.
    """
    is_sample = get_workspace().sample is not None
    values_by_column = {column: column if is_sample else str(index) for index, column in enumerate(columns, start=1)}
    columns_by_value = {value: column for column, value in values_by_column.items()}
    state = get_page_state(MapState)
    for axis in state.axis_columns:
        if value := pop_link_parameter(axis, columns_by_value):
            state.select_axis_column(axis, columns_by_value[value])
    for axis, column in state.axis_columns.items():
        set_page_parameter(axis, values_by_column[column])
