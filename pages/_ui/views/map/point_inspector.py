"""The selected point of the probability map, and its prior, likelihoods and posterior."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st
from markupsafe import Markup

from nbcore.charts.style import get_class_color
from nbcore.formatting.numbers import format_class_probability, format_exact_percent, format_exponential
from nbcore.formatting.strings import quote_text
from nbcore.inspection.decision_surface import FeaturePair
from nbcore.inspection.numeric_axis import NumericAxis
from nbcore.inspection.point_explanation import PointExplanation, explain_point
from nbcore.inspection.scatter_sample import ScatterSample
from nbcore.model.classifier import Model
from nbcore.presentation.glossary import GLOSSARY
from pages._ui.session.navigation import open_in_explain_page
from pages._ui.views.map.source import get_map_state, get_map_workspace, is_example_map
from pages._ui.views.map.state import AxisName, SelectedPoint
from pages._ui.widgets.bindings import bind_value
from pages._ui.widgets.example_fields import NUMBER_FORMAT, is_integer_column
from pages._ui.widgets.markup import build_class_label_html, build_tooltip_html, render_html

_MAX_DISPLAYED_CLASSES = 3
_MAX_COORDINATE = 1e100
# The precision of a clicked coordinate, as a fraction of the axis range.
_CLICK_RESOLUTION = 0.003
_CLASS_TEMPLATE = Markup(
    '<div><p class="outcome" style="--class:{color};--share:{posterior:.1%}">{label}<b>{probability}</b></p>'
    "<small>{factors} = {score}</small></div>"
)


def get_selected_point(feature_pair: FeaturePair, points: ScatterSample | None) -> SelectedPoint:
    """Return the selected point. It defaults to the least confident of `points`, or else to the map's center."""
    selected_point = get_map_state().selected_points.get((feature_pair.x.column, feature_pair.y.column))
    if selected_point is None:
        if points and len(points.rows):
            selected_point = _create_point_from_row(points, feature_pair.find_least_confident_point(points))
        else:
            x, y = ((axis.low + axis.high) / 2 for axis in (feature_pair.x, feature_pair.y))
            selected_point = _create_point_from_coordinates(feature_pair, x, y)
        _store_selected_point(feature_pair, selected_point)
    return selected_point if points and selected_point.row in points.rows else selected_point._replace(row=None)


def select_clicked_point(feature_pair: FeaturePair, points: ScatterSample | None, click: dict[str, Any]) -> None:
    """Select the dataset row `click["row"]` if it is among `points`, or else the clicked coordinates."""
    indices = np.flatnonzero(points.rows == click.get("row")).tolist() if points else []
    if points and indices:
        selected_point = _create_point_from_row(points, indices[0])
    else:
        selected_point = _create_point_from_coordinates(feature_pair, click["x"], click["y"])
    _store_selected_point(feature_pair, selected_point)


def render_point_inspector(
    feature_pair: FeaturePair,
    points: ScatterSample | None,
    selected_point: SelectedPoint,
    class_index: int | None,
    *,
    is_clickable: bool,
) -> None:
    """Render the coordinate inputs, score breakdown and Explain buttons. `is_clickable` adds a hint to click.

    The breakdown includes `class_index`, the class of a one-class map, whatever its rank.
    """
    with st.container(horizontal=True, key="map-probe-at"):
        _render_coordinate_input(feature_pair, selected_point, "x", "Probe across")
        _render_coordinate_input(feature_pair, selected_point, "y", "Probe up")
    _render_point_breakdown(feature_pair, points, selected_point, class_index, is_clickable=is_clickable)
    if is_example_map():
        return
    run = get_map_workspace().run
    open_example = partial(open_in_explain_page, back="map")
    with st.container(horizontal=True):
        example = feature_pair.build_example(selected_point.x, selected_point.y)
        st.button("Open in Explain", on_click=open_example, args=(example,))
        if run and selected_point.row is not None and len(feature_pair.model.kinds) > 2:
            st.button(
                "Whole row",
                help="Explain this row with all its own columns.",
                type="tertiary",
                on_click=open_example,
                args=(run.training.get_example(selected_point.row), selected_point.row),
            )


def _store_selected_point(feature_pair: FeaturePair, selected_point: SelectedPoint) -> None:
    get_map_state().selected_points[feature_pair.x.column, feature_pair.y.column] = selected_point


def _create_point_from_row(points: ScatterSample, index: int) -> SelectedPoint:
    return SelectedPoint(x=float(points.x[index]), y=float(points.y[index]), row=int(points.rows[index]))


def _create_point_from_coordinates(feature_pair: FeaturePair, x: float, y: float) -> SelectedPoint:
    return SelectedPoint(x=_round_coordinate(feature_pair.x, x), y=_round_coordinate(feature_pair.y, y))


def _round_coordinate(axis: NumericAxis, coordinate: float) -> float:
    value = axis.round_value(coordinate, _CLICK_RESOLUTION)
    # Rounding to an integer could move a binned value into the adjacent bin.
    return float(round(value)) if axis.knots is None and _is_integer_axis(axis) else value


def _is_integer_axis(axis: NumericAxis) -> bool:
    return is_integer_column(get_map_workspace(), axis.column)


def _render_coordinate_input(
    feature_pair: FeaturePair, selected_point: SelectedPoint, axis: AxisName, label: str
) -> None:
    def set_coordinate(value: float) -> None:
        value = float(np.clip(value, -_MAX_COORDINATE, _MAX_COORDINATE))
        x, y = (value, selected_point.y) if axis == "x" else (selected_point.x, value)
        _store_selected_point(feature_pair, SelectedPoint(x, y))

    binding = bind_value(f"map-probe-{axis}", getattr(selected_point, axis), set_coordinate)
    numeric_axis = getattr(feature_pair, axis)
    step = max(numeric_axis.input_step, 1.0) if _is_integer_axis(numeric_axis) else numeric_axis.input_step
    st.number_input(label, step=step, format=NUMBER_FORMAT, **binding)


def _render_point_breakdown(
    feature_pair: FeaturePair,
    points: ScatterSample | None,
    selected_point: SelectedPoint,
    class_index: int | None,
    *,
    is_clickable: bool,
) -> None:
    model = feature_pair.model
    explanation = explain_point(feature_pair, selected_point.x, selected_point.y)
    displayed_classes = explanation.ranked_classes[:_MAX_DISPLAYED_CLASSES].tolist()
    if class_index is not None and class_index not in displayed_classes:
        displayed_classes[-1] = class_index
    class_blocks = [
        _CLASS_TEMPLATE.format(
            color=get_class_color(index),
            posterior=explanation.posterior[index],
            label=build_class_label_html(model, index),
            probability=format_class_probability(explanation.log_scores, index),
            factors=" × ".join(map(_format_compact_factor, explanation.log_factors[:, index])),
            score=_format_compact_factor(explanation.log_scores[index]),
        )
        for index in displayed_classes
    ]
    render_html(
        '<div class="nb-probe" aria-live="polite"><small>{}</small><p>{} = {}</p>{}<small>{}</small></div>',
        _describe_selection(model, points, selected_point, is_clickable=is_clickable),
        " × ".join(_list_factor_names(feature_pair)),
        build_tooltip_html("joint score", GLOSSARY["Joint score"]),
        Markup().join(class_blocks),
        _describe_normalization(model, explanation),
    )


def _list_factor_names(feature_pair: FeaturePair) -> list[str]:
    names = ["prior" if feature_pair.model.has_prior else "1"]
    names += ["bell" if axis.knots is None else "bin" for axis in (feature_pair.x, feature_pair.y)]
    if feature_pair.fixed_values is not None:
        names.append("others")
    if feature_pair.model.calibration:
        names.append("correction")
    return names


def _describe_selection(
    model: Model, points: ScatterSample | None, selected_point: SelectedPoint, *, is_clickable: bool
) -> str:
    hint = "Click the map to move the cross." if is_clickable else ""
    if not points or selected_point.row is None:
        return hint
    index = np.flatnonzero(points.rows == selected_point.row)[0]
    split_name = "test" if points.is_test[index] else "training"
    return f"A {split_name} row, really {quote_text(model.display_names[points.labels[index]])}. {hint}"


def _describe_normalization(model: Model, explanation: PointExplanation) -> str:
    if explanation.predicted_class is None:
        return "Every class is impossible here, so none wins. Raise alpha above 0, or come closer to the data."
    class_count = len(model.classes)
    scope = f" over all {class_count:,} classes" if class_count > _MAX_DISPLAYED_CLASSES else ""
    normalizer = _format_compact_factor(explanation.log_normalizer)
    description = f"Each is divided by their sum{scope}, {normalizer}."
    if (threshold := model.settings.threshold) is not None:
        predicted_name = quote_text(model.display_names[explanation.predicted_class])
        description += f" With the threshold at {format_exact_percent(threshold)}, the verdict is {predicted_name}."
    return description


def _format_compact_factor(log_value: float) -> str:
    """Format exp(`log_value`) without spaces, so that 2×10⁻⁹ reads as one factor and does not wrap."""
    return format_exponential(log_value, 3).replace(" ", "")
