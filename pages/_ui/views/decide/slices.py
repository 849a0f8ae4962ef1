"""The For whom view: the weakest slices, accuracy by any column, and the test rows of one slice."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import streamlit as st

from nbcore.charts.accuracy_bars import MAX_PLOTTED_SLICES, plot_slices
from nbcore.diagnostics.slices import (
    ColumnSlices,
    Slice,
    WeakSlices,
    find_weak_slices,
    list_slice_columns,
    measure_slices,
)
from nbcore.formatting.strings import format_count, get_row_noun
from nbcore.presentation.confusion_labels import get_confusion_label
from nbcore.presentation.slice_summaries import (
    build_weak_slice_table,
    describe_slice_search,
    describe_stability,
    format_slice_condition,
    summarize_column_slices,
    summarize_weak_slices,
)
from nbcore.training.run import Run
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import get_workspace
from pages._ui.widgets.bindings import bind_field, bind_field_item
from pages._ui.widgets.markup import render_caption, render_heading, render_headline, render_paragraph
from pages._ui.widgets.plotly_chart import render_chart
from pages._ui.widgets.row_table import MAX_DISPLAYED_ROWS, render_clickable_table, render_dataset_rows

_QUESTION = "Does it work for everyone, and over time?"
_MAX_MENU_SLICES = 500


@dataclass
class SliceState:
    """The selected column, where None stands for that of the weakest slice, and each column's selected value."""

    column: str | None = None
    values: dict[str, str] = field(default_factory=dict)


def render_slices_view(run: Run) -> None:
    """Render the headline, the chart of the selected column, the other weak slices and the selected slice's rows."""
    model = run.model
    cache = get_workspace().study.cache
    state = get_page_state(SliceState)
    with st.spinner("Looking for weak groups"):
        weak_slices = find_weak_slices(run, cache)
    render_headline(_QUESTION, summarize_weak_slices(weak_slices, model))
    if stability := describe_stability(weak_slices, model):
        render_paragraph(stability)

    columns = list_slice_columns(run)
    preferred_columns = [*(item.column for item in weak_slices.slices), *weak_slices.date_columns, *weak_slices.columns]
    chart_column, menu_column = st.columns([3.2, 1], gap="medium")
    with menu_column:
        default_column = [*preferred_columns, *columns][0]
        binding = bind_field(state, "column", default=default_column, options=columns)
        column = st.selectbox("Group by", columns, format_func=model.settings.get_column_name, **binding)
        slices = cache.query(measure_slices, run, column)
        selected = _render_slice_menu(slices, weak_slices)
        # For the default column, the caption is shown only if the test rows disagree with the headline.
        if column != default_column or any(item.is_weak for item in slices.slices) != bool(weak_slices.slices):
            render_caption(summarize_column_slices(slices, model))
    with chart_column:
        _render_slice_chart(run, slices, selected)
    if weak_slices.slices:
        _render_weak_slices(run, weak_slices)
        render_caption(describe_slice_search(weak_slices))
    _render_slice_rows(run, slices, selected)


def _render_slice_menu(slices: ColumnSlices, weak_slices: WeakSlices) -> Slice:
    """Return the selected slice: by default the column's weak one, or else that with the lowest upper bound."""
    by_value = {item.value: item for item in slices.select_largest(_MAX_MENU_SLICES)}
    weak_values = [item.value for item in weak_slices.slices if item.column == slices.column and item.value in by_value]
    default = weak_values[0] if weak_values else min(by_value, key=lambda value: by_value[value].counts.interval[1])
    binding = bind_field_item(get_page_state(SliceState), "values", slices.column, default=default, options=by_value)
    return by_value[st.selectbox("List the rows of", list(by_value), **binding)]


def _render_slice_chart(run: Run, slices: ColumnSlices, selected: Slice) -> None:
    largest = slices.select_largest(MAX_PLOTTED_SLICES)
    plotted = largest if selected in largest else [*largest[:-1], selected]

    def select_slice(point: dict[str, Any]) -> None:
        # The bar's index is its y coordinate.
        if point["y"] in range(len(plotted)):
            get_page_state(SliceState).values[slices.column] = plotted[int(point["y"])].value

    render_chart(plot_slices(slices, plotted, run, selected.value), "decide-slices", select_slice)
    if len(plotted) < len(slices.slices):
        render_caption(f"Showing {len(plotted)} of {len(slices.slices):,} groups: the weak ones and the largest.")


def _render_weak_slices(run: Run, weak_slices: WeakSlices) -> None:
    def select_slice(index: int) -> None:
        item = weak_slices.slices[index]
        state = get_page_state(SliceState)
        state.column = item.column
        state.values[item.column] = item.value

    header, rows = build_weak_slice_table(weak_slices, run.model)
    render_heading("The weakest groups")
    table = pa.table(dict(zip(header, map(list, zip(*rows, strict=True)), strict=True)))
    render_clickable_table(table, "decide-weak-slices", select_slice)


def _render_slice_rows(run: Run, slices: ColumnSlices, selected: Slice) -> None:
    model = run.model
    is_correct = (run.test_predictions == run.training.test_labels)[selected.test_indices]
    indices = selected.test_indices[np.argsort(is_correct, kind="stable")]
    rows = format_count(selected.rows, f"test {get_row_noun(model.kinds)}")
    condition = format_slice_condition(slices.column, slices.grouping, selected.value, model)
    render_heading(f"{rows} where {condition}, mistakes first")
    predictions = run.test_predictions[indices[:MAX_DISPLAYED_ROWS]]
    render_dataset_rows(
        run,
        run.training.test_rows[indices],
        "decide-slice-rows",
        extra_columns={"Verdict": [get_confusion_label(index, model.display_names) for index in predictions]},
        return_page="decide",
    )
