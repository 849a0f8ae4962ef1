"""Probability map page: the decision surface over two numeric columns."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import streamlit as st

from nbcore.charts.probability_map import plot_decision_surface_2d, plot_decision_surface_3d
from nbcore.diagnostics.axis_selection import list_axis_columns, select_axis_columns
from nbcore.inspection.decision_surface import FeaturePair
from nbcore.inspection.scatter_sample import sample_scatter_points
from pages._ui.views.map import point_inspector
from pages._ui.views.map.axis_parameters import sync_axis_parameters
from pages._ui.views.map.captions import describe_map_legend, summarize_map_accuracy
from pages._ui.views.map.options import (
    render_axis_menu,
    render_fixed_values_selector,
    render_mesh_steps_slider,
    render_normalization_toggle,
)
from pages._ui.views.map.source import get_map_state, is_example_map, render_example_headline, select_map_workspace
from pages._ui.widgets.bindings import bind_field, render_class_menu, render_view_selector
from pages._ui.widgets.markup import render_caption, render_headline
from pages._ui.widgets.plotly_chart import render_chart

QUESTION = "Where does the model draw its borders?"
# In pixels. The chart shrinks to keep the controls below it in the window.
CHART_HEIGHT = 440
MIN_CHART_HEIGHT = 320

workspace = select_map_workspace()
model = workspace.model
run = workspace.run
training = run.training if run else None
columns = list_axis_columns(model)

# The default axes are stored, so that they do not change with the settings.
state = get_map_state()
if not state.axis_columns or not set(state.axis_columns.values()) <= set(columns):
    state.axis_columns["x"], state.axis_columns["y"] = select_axis_columns(model, training)
if not is_example_map():
    sync_axis_parameters(columns)
x_column = state.axis_columns["x"]
y_column = state.axis_columns["y"]
points = workspace.study.cache.query(sample_scatter_points, training, x_column, y_column) if training else None
feature_pair = FeaturePair.from_columns(model, x_column, y_column, points)

if is_example_map():
    render_example_headline(QUESTION)
else:
    render_headline(QUESTION, summarize_map_accuracy(feature_pair, run))
st.html(Path(point_inspector.__file__).with_name("style.css"))
with st.container(horizontal=True, vertical_alignment="bottom"):
    view = render_view_selector(state, ["All classes", "One class", "3-D"])
    class_index = None
    if view != "All classes":
        class_options = range(len(model.classes))
        binding = bind_field(state, "class_index", default=model.positive_class_index, options=class_options)
        class_index = render_class_menu("Class", model, **binding)
    render_axis_menu("Across", columns, axis="x")
    render_axis_menu("Up", columns, axis="y")
is_3d = view == "3-D"

map_container, inspector_container = st.columns([7, 3], gap="medium")
with map_container, st.container(gap=None, key="map-figure"):
    chart_container = st.container()
    fixed_values_container, normalization_container, mesh_container = st.columns([8, 11, 6])
    legend_container = st.container()
selected_point = point_inspector.get_selected_point(feature_pair, points)
with fixed_values_container:
    fixed_values = render_fixed_values_selector(feature_pair, points, selected_point.row)
feature_pair = replace(
    feature_pair,
    x=feature_pair.x.extend_to_value(selected_point.x),
    y=feature_pair.y.extend_to_value(selected_point.y),
    fixed_values=fixed_values,
)
with normalization_container:
    is_normalized = render_normalization_toggle(model)
with mesh_container:
    surface = feature_pair.compute_surface(render_mesh_steps_slider(feature_pair))
with chart_container:
    if is_3d:
        figure = plot_decision_surface_3d(surface, points, class_index, is_normalized, CHART_HEIGHT)
        render_chart(figure, "probability-relief", min_height=MIN_CHART_HEIGHT)
    else:
        marker = selected_point.x, selected_point.y
        figure = plot_decision_surface_2d(surface, points, class_index, is_normalized, CHART_HEIGHT, marker)
        on_click = partial(point_inspector.select_clicked_point, feature_pair, points)
        render_chart(figure, "probability-map", on_click, min_height=MIN_CHART_HEIGHT)
with legend_container:
    render_caption(describe_map_legend(feature_pair, points, class_index, is_3d=is_3d))
with inspector_container, st.container(key="map-probe"):
    point_inspector.render_point_inspector(feature_pair, points, selected_point, class_index, is_clickable=not is_3d)
