"""The form that edits the numeric and categorical values of the current example."""

import math
from dataclasses import replace
from functools import partial

import streamlit as st

from nbcore.formatting.strings import get_row_noun
from nbcore.inspection.representative_rows import compute_slider_range
from pages._ui.session.current_example import get_current_example, get_current_row_index, set_current_example
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import get_workspace
from pages._ui.views.explain.state import ExplainPageState, FormHistory
from pages._ui.widgets.bindings import bind_field, bind_value
from pages._ui.widgets.column_ranking import get_column_ranking
from pages._ui.widgets.example_fields import (
    MAX_FORM_FIELDS,
    NUMBER_FORMAT,
    FeatureValue,
    is_integer_column,
    render_feature_field,
)
from pages._ui.widgets.markup import escape_markdown_label

_MIN_SLIDER_STEPS = 50


def render_example_form_popover() -> None:
    """Render the form in a popover, if the model has columns beside its text."""
    if get_row_noun(get_workspace().model.kinds) == "row":
        with st.popover("Columns"), st.container(width=300, gap="xsmall"):
            render_example_form()


def render_example_form() -> None:
    """Render one field per non-text feature. Each change updates the current example."""
    workspace = get_workspace()
    state = get_page_state(ExplainPageState)
    model = workspace.model
    example = get_current_example()
    columns = [column for column, kind in model.kinds.items() if kind != "text"]
    numeric_columns = [column for column in columns if model.kinds[column] == "number"]
    missing_columns = [column for column in numeric_columns if math.isnan(example.get_number(column))]

    def set_missing_columns(selected_columns: list[str]) -> None:
        values: dict[str, FeatureValue] = dict.fromkeys(selected_columns)
        known_values = _get_form_history().known_values
        for column in missing_columns:
            if column not in selected_columns:
                _, median, _ = _get_slider_range(column)
                values[column] = known_values.get(column, median)
        _update_example_values(values)

    # The fields come first on the page, but depend on the options below them.
    fields_container = st.container(gap="xsmall")
    if len(columns) > MAX_FORM_FIELDS:
        top_columns = [column for column, _ in get_column_ranking() if column in columns][:MAX_FORM_FIELDS]
        other_columns = [column for column in columns if column not in top_columns]
        binding = bind_field(state, "extra_columns")
        columns = top_columns + st.multiselect(
            "Show more columns", other_columns, format_func=model.get_column_name, **binding
        )
    uses_sliders = bool(numeric_columns) and not st.toggle(
        "Type the numbers", **bind_field(state, "uses_number_inputs")
    )
    if uses_sliders:
        binding = bind_value(f"missing-{workspace.id}", missing_columns, set_missing_columns)
        st.multiselect(
            "Unknown numbers", numeric_columns, format_func=model.get_column_name, placeholder="None", **binding
        )
    with fields_container:
        for column in columns:
            key = f"field-{workspace.id}-{column}"
            if model.kinds[column] == "category" or not uses_sliders:
                render_feature_field(model, example, column, key, on_change=partial(_update_example_value, column))
            elif column not in missing_columns:
                _render_slider(column, example.get_number(column), key)


def _render_slider(column: str, value: float, key: str) -> None:
    column_min, _, column_max = _get_slider_range(column)
    low, high = min(column_min, value), max(column_max, value)
    # Dividing before subtracting avoids overflow near the largest float.
    step = 10.0 ** math.floor(math.log10(high / _MIN_SLIDER_STEPS - low / _MIN_SLIDER_STEPS))
    if is_integer_column(get_workspace(), column):
        step = max(step, 1.0)
    decimals = -round(math.log10(step))
    # Both roundings remove binary error: 0.7 / 0.1 is below 7, and 131 * 0.1 is above 13.1.
    low = round(math.floor(round(low / step, 6)) * step, decimals)
    high = round(math.ceil(round(high / step, 6)) * step, decimals)
    binding = bind_value(f"{key}-{low}-{high}", float(value), partial(_update_example_value, column))
    st.slider(
        escape_markdown_label(get_workspace().model.get_column_name(column)),
        min(low, value),
        max(high, value),
        step=step,
        format=NUMBER_FORMAT,
        **binding,
    )


def _get_slider_range(column: str) -> tuple[float, float, float]:
    """Return the minimum, median and maximum of `column`."""
    workspace = get_workspace()
    return workspace.study.cache.query(compute_slider_range, workspace.model, workspace.run, column)


def _update_example_value(column: str, value: FeatureValue) -> None:
    _update_example_values({column: value})


def _get_form_history() -> FormHistory:
    """Return the history of the current example, which is new unless the form produced that example."""
    example = get_current_example()
    history = get_page_state(ExplainPageState).form_history
    row_index = get_current_row_index()
    if history and row_index is None and history.current_values == example.values:
        return history
    return FormHistory(example, row_index, known_values={}, current_values=example.values)


def _update_example_values(values: dict[str, FeatureValue]) -> None:
    """Change `values` in the current example. Restoring all its original values makes it its dataset row again."""
    history = _get_form_history()
    previous = get_current_example()
    example = replace(previous, values=previous.values | values)
    known_values = {column: value for column, value in previous.values.items() if value is not None}
    get_page_state(ExplainPageState).form_history = replace(
        history, known_values=history.known_values | known_values, current_values=example.values
    )
    set_current_example(example, history.original_row_index if example == history.original else None)
