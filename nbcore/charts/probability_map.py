"""The decision surface over two numeric columns, as a heatmap or in 3-D."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from nbcore.charts.distributions import build_density_trace, build_numeric_axis_layout, compute_density_limit
from nbcore.charts.style import (
    NEUTRAL_COLOR,
    apply_opacity,
    build_axis_layout,
    build_figure,
    compute_wrapped_legend_height,
    convert_to_scene_axis,
    escape_plotly_text,
    get_class_color,
)
from nbcore.charts.surface_shading import (
    HEATMAP_HEIGHT_FRACTION,
    HEATMAP_WIDTH_FRACTION,
    SurfaceShading,
    compute_surface_shading,
)
from nbcore.data.example import Example
from nbcore.data.table import Features
from nbcore.diagnostics.axis_selection import select_axis_columns
from nbcore.formatting.numbers import format_number
from nbcore.inspection.decision_surface import DEFAULT_MESH_STEPS, DecisionSurface, FeaturePair
from nbcore.inspection.scatter_sample import ScatterSample
from nbcore.model.classifier import Model
from nbcore.model.parameters import get_gaussian_parameters, select_largest_classes
from nbcore.training.run import TrainTestData

_ERROR_COLOR = "#d1344b"
_BOUNDARY_COLOR = "#78828f"
_SELECTED_POINT_COLOR = "#7468ee"
_SURFACE_BASE_COLOR = "#dfe3ea"
_MIN_SMOOTHED_MESH_STEPS = 100
_ELLIPSE_POINT_COUNT = 61
# More points than this get smaller markers.
_MAX_SPARSE_POINT_COUNT = 400


def plot_probability_map(
    model: Model,
    x: str | None = None,
    y: str | None = None,
    target: int | None = None,
    *,
    training: TrainTestData | None = None,
    labelled: tuple[Features, np.ndarray] | None = None,
    held: Example | None = None,
    normalised: bool = True,
    steps: int = DEFAULT_MESH_STEPS,
    three_d: bool = False,
    height: int = 460,
) -> go.Figure:
    """Plot the decision surface over columns `x` and `y`, by default the most discriminative pair.

    `target` is a class index, or None for all classes. The scatter points come from `labelled` (features
    and class indices) or else from `training`. `held` fixes the values of the other columns. `normalised` selects
    posteriors over joint scores, and `steps` is the mesh size along each axis.
    """
    x, y = select_axis_columns(model, training, x, y)
    points = None
    if labelled:
        points = ScatterSample.from_features(*labelled, x, y)
    elif training:
        points = ScatterSample.from_train_test_data(training, x, y)
    surface = FeaturePair.from_columns(model, x, y, points, held).compute_surface(steps)
    plot_surface = plot_decision_surface_3d if three_d else plot_decision_surface_2d
    return plot_surface(surface, points, target, normalised, height)


def plot_decision_surface_2d(
    surface: DecisionSurface,
    points: ScatterSample | None,
    target_class: int | None,
    normalize: bool,
    height: int,
    selected_point: tuple[float, float] | None = None,
) -> go.Figure:
    """Plot `surface` as a heatmap with decision boundaries, marginal densities, `points` and `selected_point`."""
    pair = surface.feature_pair
    max_opacity = 0.34 if normalize else 0.85
    shading = compute_surface_shading(surface, target_class, normalize=normalize, max_opacity=max_opacity)
    classes = select_largest_classes(pair.model, required_class=target_class)
    traces = [
        _build_heatmap_trace(surface, shading, normalize),
        _build_line_trace(*surface.compute_boundaries(), color=_BOUNDARY_COLOR, width=1.6) | {"name": "Border"},
    ]
    for class_index in classes:
        traces += _build_class_density_traces(pair, class_index)
    if points:
        traces += _build_scatter_traces(pair, points)
    if selected_point:
        traces.append(_build_selected_point_trace(pair, *selected_point))
    return build_figure(
        traces,
        height,
        xaxis=build_numeric_axis_layout(pair.x) | {"domain": [0, HEATMAP_WIDTH_FRACTION]},
        yaxis=build_numeric_axis_layout(pair.y) | {"domain": [0, HEATMAP_HEIGHT_FRACTION]},
        xaxis2=_build_marginal_axis_layout(HEATMAP_WIDTH_FRACTION + 0.008, compute_density_limit(pair.y, classes)),
        yaxis2=_build_marginal_axis_layout(HEATMAP_HEIGHT_FRACTION + 0.012, compute_density_limit(pair.x, classes)),
        hovermode="closest",
        hoverdistance=6,
        margin={"l": 0, "r": 4, "t": 26, "b": 0},
        # A legend that starts outside the plot area may use the whole width of the figure before it wraps.
        legend={"orientation": "h", "x": -0.08, "y": 1.0, "yanchor": "bottom", "font": {"size": 12}},
        meta={"narrow": {"height": height + compute_wrapped_legend_height(traces)}},
    )


def plot_decision_surface_3d(
    surface: DecisionSurface, points: ScatterSample | None, target_class: int | None, normalize: bool, height: int
) -> go.Figure:
    """Plot `surface` in 3-D, with `points` just above it."""
    pair = surface.feature_pair
    shading = compute_surface_shading(surface, target_class, normalize=normalize, max_opacity=1)
    color_scale = shading.color_options["colorscale"]
    if target_class is not None:
        color_scale = [[0, _SURFACE_BASE_COLOR], [1, get_class_color(target_class)]]
    traces = [
        {
            "type": "surface",
            "x": surface.x,
            "y": surface.y,
            "z": shading.normalized_values.astype(np.float32),
            "colorscale": color_scale,
            "cmin": 0,
            "cmax": shading.color_options["zmax"],
            "surfacecolor": shading.z,
            "showscale": False,
            "hoverinfo": "skip",
        }
    ]
    if points:
        x = pair.x.to_coordinates(points.x)
        y = pair.y.to_coordinates(points.y)
        surface_z = shading.normalized_values[np.searchsorted(surface.y[:-1], y), np.searchsorted(surface.x[:-1], x)]
        colors = [get_class_color(label) for label in points.labels]
        traces.append(
            {
                "type": "scatter3d",
                "mode": "markers",
                "x": x,
                "y": y,
                "z": surface_z + 0.02,
                "marker": {"size": 3, "color": colors, "line": {"color": "white", "width": 1}},
                "hovertext": _format_point_tooltips(pair, points),
                "hoverinfo": "text",
            }
        )
    axis_options = {"showbackground": False, "showgrid": True, "showspikes": False, "tickfont": {"size": 11}}
    nonzero_ticks = {option: values[1:] for option, values in shading.ticks.items()}
    z_axis = build_axis_layout(shading.title, range=[0, 1.05], **nonzero_ticks)
    scene = {
        "xaxis": convert_to_scene_axis(build_numeric_axis_layout(pair.x)) | axis_options,
        "yaxis": convert_to_scene_axis(build_numeric_axis_layout(pair.y)) | axis_options,
        "zaxis": convert_to_scene_axis(z_axis) | axis_options,
        "aspectratio": {"x": 1.15, "y": 1.15, "z": 0.6},
        "camera": {"eye": {"x": -0.9, "y": -1.6, "z": 0.9}, "center": {"x": 0, "y": 0, "z": -0.2}},
        "dragmode": "turntable",
        # A constant value preserves the user's camera position across updates.
        "uirevision": "turned",
    }
    # A phone's scene is smaller and its fonts are not, so the surface shrinks to keep the axis titles inside.
    meta = {"narrow": {"scene": scene | {"aspectratio": {"x": 0.9, "y": 0.9, "z": 0.5}}}}
    return build_figure(traces, height, scene=scene, showlegend=False, margin=dict.fromkeys("lrtb", 0), meta=meta)


def _build_marginal_axis_layout(domain_start: float, max_density: float) -> dict[str, Any]:
    return {"visible": False, "fixedrange": True, "domain": [domain_start, 1], "range": [0, 1.08 * max_density]}


def _build_heatmap_trace(surface: DecisionSurface, shading: SurfaceShading, normalize: bool) -> dict[str, Any]:
    pair = surface.feature_pair
    tooltip_lines = [f"{shading.title}: %{{customdata:.2%}}" + ("" if normalize else " of its peak")]
    tooltip_lines += [
        f"{escape_plotly_text(axis.name)}: %{{{axis_name}:.4~g}}"
        for axis_name, axis in (("x", pair.x), ("y", pair.y))
        if axis.transform is None
    ]
    return shading.color_options | {
        "type": "heatmap",
        "x": surface.x,
        "y": surface.y,
        "z": shading.z,
        "zmin": 0,
        "zsmooth": "fast" if min(len(surface.x), len(surface.y)) >= _MIN_SMOOTHED_MESH_STEPS else False,
        # Clipped, so that a tooltip never rounds a probability to 0% or 100%.
        "customdata": np.clip(shading.normalized_values, 0.0001, 0.9999).astype(np.float32),
        "hovertemplate": "<br>".join(tooltip_lines) + "<extra></extra>",
    }


def _build_line_trace(x: np.ndarray, y: np.ndarray, *, color: str, width: float, dash: str = "solid") -> dict[str, Any]:
    line = {"color": color, "width": width, "dash": dash}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line, "hoverinfo": "skip", "showlegend": False}


def _build_selected_point_trace(pair: FeaturePair, x: float, y: float) -> dict[str, Any]:
    return {
        "type": "scatter",
        "name": "Probe",
        "showlegend": False,
        "marker": {"symbol": "cross-thin", "size": 20, "line": {"color": _SELECTED_POINT_COLOR, "width": 3}},
        "hoverinfo": "skip",
        "mode": "markers",
        "x": pair.x.to_coordinates(np.array([x])),
        "y": pair.y.to_coordinates(np.array([y])),
    }


def _build_class_density_traces(pair: FeaturePair, class_index: int) -> list[dict[str, Any]]:
    """Return the class's marginal density along each axis, and its ellipses at one and two standard deviations."""
    color = get_class_color(class_index)
    style = {"fillcolor": apply_opacity(color, 0.14), "line": {"color": color, "width": 2}}
    x_density = build_density_trace(pair.x, class_index) | style
    y_density = build_density_trace(pair.y, class_index) | style
    traces = [
        x_density | {"yaxis": "y2", "fill": "tozeroy", "showlegend": True},
        y_density | {"x": y_density["y"], "y": y_density["x"], "xaxis": "x2", "fill": "tozerox"},
    ]
    if pair.has_ellipses:
        x_means, x_stds = get_gaussian_parameters(pair.model, pair.x.column)
        y_means, y_stds = get_gaussian_parameters(pair.model, pair.y.column)
        # The trailing NaN breaks the line between the two ellipses.
        angles = 2j * np.pi * np.linspace(0, 1, _ELLIPSE_POINT_COUNT)
        unit_circle = np.append(np.exp(angles), complex(np.nan, np.nan))
        circles = np.concatenate([unit_circle, 2 * unit_circle])
        x = x_means[class_index] + x_stds[class_index] * circles.real
        y = y_means[class_index] + y_stds[class_index] * circles.imag
        ellipses = _build_line_trace(x, y, color=color, width=1.4, dash="dot")
        traces.append(ellipses | {"name": "Ellipses", "legendgroup": str(class_index)})
    return traces


def _build_scatter_traces(pair: FeaturePair, points: ScatterSample) -> list[dict[str, Any]]:
    """Return markers for the training and test rows, and rings around the misclassified ones."""
    x = pair.x.to_coordinates(points.x)
    y = pair.y.to_coordinates(points.y)
    tooltips = np.array(_format_point_tooltips(pair, points), object)
    colors = np.array([get_class_color(label) for label in points.labels], object)
    size_reduction = 2 if len(x) > _MAX_SPARSE_POINT_COUNT else 0
    outline = {"color": "rgba(255,255,255,0.85)", "width": 0.8}
    subsets = (
        ("Training" if points.is_test.any() else "Row", ~points.is_test, "circle", 7),
        ("Test", points.is_test, "diamond", 9),
    )
    traces = []
    for name, mask, symbol, marker_size in subsets:
        if not mask.any():
            continue
        marker = {"line": outline, "symbol": symbol, "size": marker_size - size_reduction}
        base_trace: dict[str, Any] = {"type": "scatter", "mode": "markers", "name": name, "legendgroup": name}
        legend_trace = base_trace | {"x": [None], "y": [None], "marker": marker | {"color": NEUTRAL_COLOR, "size": 9}}
        point_trace = base_trace | {
            "x": x[mask],
            "y": y[mask],
            "marker": marker | {"color": colors[mask].tolist()},
            "customdata": points.rows[mask].tolist(),
            "hovertext": tooltips[mask].tolist(),
            "hoverinfo": "text",
            "showlegend": False,
            # The dashboard's chart component draws these markers itself, which is several times faster.
            "meta": {"hasPlainMarkers": True},
        }
        traces += [legend_trace, point_trace]
    is_error = pair.model.predict_classes(pair.compute_log_scores(points.x, points.y)) != points.labels
    if is_error.any():
        error_marker = {
            "symbol": "circle-open",
            "size": 15 - 2.5 * size_reduction,
            "color": _ERROR_COLOR,
            "line": {"width": 1.6 - size_reduction / 3},
        }
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": "Mistake",
                "marker": error_marker,
                "hoverinfo": "skip",
                "x": x[is_error],
                "y": y[is_error],
            }
        )
    return traces


def _format_point_tooltips(pair: FeaturePair, points: ScatterSample) -> list[str]:
    class_names = [escape_plotly_text(name) for name in pair.model.display_names]
    return [
        f"{class_names[label]}{' (test row)' if is_test else ''}: "
        f"{format_number(x, digits=6)}, {format_number(y, digits=6)}"
        for label, is_test, x, y in zip(
            points.labels, points.is_test.tolist(), points.x.tolist(), points.y.tolist(), strict=True
        )
    ]
