"""Class-conditional distributions of one column, and the feature importance chart."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from nbcore.charts.axis_ticks import build_axis_ticks
from nbcore.charts.style import (
    MAX_TITLE_NAME_LENGTH,
    NARROW_ROW_LINE_LENGTH,
    NEUTRAL_COLOR,
    apply_opacity,
    build_axis_layout,
    build_figure,
    build_narrow_rows,
    build_row_axis,
    compute_wrapped_legend_height,
    escape_plotly_text,
    get_class_color,
    wrap_plotly_text,
)
from nbcore.formatting.numbers import format_percent, format_quantity
from nbcore.inspection.numeric_axis import NumericAxis
from nbcore.model.classifier import Model
from nbcore.model.parameters import get_most_frequent_value_ids, is_column_used, select_largest_classes
from nbcore.model.transforms import LogTransform
from nbcore.training.cache import Dependencies, cached_query
from nbcore.training.rows import get_raw_column_values, sample_rows
from nbcore.training.run import TrainTestData

MAX_CATEGORY_CLASSES = 4
MAX_HISTOGRAM_ROWS = 50_000
_MAX_SLIDE_CLASSES = 3
_MAX_BARS = 20
_MAX_SLIDE_BARS = 18
# In pixels: a bar with its label, and the legend and the axis together.
_BAR_HEIGHT = 17
_MARGIN_HEIGHT = 110
_MIN_BIN_COUNT = 10
_MAX_BIN_COUNT = 48


def _get_distribution_dependencies(
    model: Model, column: str, training: TrainTestData | None = None, **options: Any
) -> Dependencies:
    smoothing = model.settings.alpha if column in model.category_likelihoods else model.settings.variance_floor
    return training, model.counts, column, model.get_column_name(column), model.display_names, smoothing, options


@cached_query(depends_on=_get_distribution_dependencies)
def plot_column_distribution(
    model: Model, column: str, training: TrainTestData | None = None, *, height: int = 340, is_slide: bool = False
) -> go.Figure:
    """Plot the distribution of `column` in the largest classes.

    A numeric column gets its Gaussian densities, over histograms of `training` if that is given. A categorical or
    binned column gets one labeled bar per value and class, and grows beyond `height` to fit them, unless `is_slide`.
    """
    if column in model.category_likelihoods:
        return _plot_category_probabilities(model, column, height, is_slide)
    rows = sample_rows(training.train_rows, MAX_HISTOGRAM_ROWS) if training else np.empty(0, int)
    values = get_raw_column_values(training, column, rows) if training else np.empty(0)
    axis = NumericAxis.from_column(model, column, values)
    classes = select_largest_classes(model)
    is_present = ~np.isnan(values)
    traces = []
    if training and is_present.any():
        traces = _build_histogram_traces(axis, values[is_present], training.labels[rows[is_present]], classes)
    y_limit = max((trace["y"].max() for trace in traces), default=0)
    if is_column_used(model, column):
        traces += [build_density_trace(axis, class_index) | {"showlegend": True} for class_index in classes]
        y_limit = max(compute_density_limit(axis, classes), y_limit)
    placeholder = {
        "type": "scatter",
        "mode": "text",
        "text": ["No spread, so no bell"],
        "hoverinfo": "skip",
        "x": [(axis.low + axis.high) / 2],
        "y": [0.5],
    }
    return build_figure(
        traces or [placeholder],
        height if is_slide else height + compute_wrapped_legend_height(traces),
        xaxis=build_numeric_axis_layout(axis),
        yaxis=build_axis_layout("Density", range=[0, 1.06 * y_limit or 1], exponentformat="power"),
        barmode="overlay",
        bargap=0.04,
    )


def build_numeric_axis_layout(axis: NumericAxis) -> dict[str, Any]:
    """Return the Plotly layout of `axis`, with ticks in the column's original units."""
    title = escape_plotly_text(axis.name)
    if axis.transform is not None:
        title += " (log scale)" if isinstance(axis.transform, LogTransform) else " (bins)"
    layout = build_axis_layout(title, range=[axis.low, axis.high], showgrid=False, ticks="outside")
    if (ticks := build_axis_ticks(axis)) is None:
        return layout
    return layout | {"tickmode": "array", "tickvals": list(ticks), "ticktext": list(ticks.values())}


def build_density_trace(axis: NumericAxis, class_index: int) -> dict[str, Any]:
    """Return the line trace of one class's density along `axis`."""
    coordinates, densities = axis.compute_density_curve(class_index)
    return {
        "type": "scatter",
        "mode": "lines",
        "x": coordinates,
        "y": densities,
        "line": {"color": get_class_color(class_index), "width": 2.5},
        "name": wrap_plotly_text(axis.model.display_names[class_index], NARROW_ROW_LINE_LENGTH),
        "legendgroup": str(class_index),
        "showlegend": False,
        "hoverinfo": "skip",
    }


def compute_density_limit(axis: NumericAxis, classes: list[int]) -> float:
    """Return the highest density among `classes`. Spikes at the variance floor are excluded, unless all are floored."""
    model = axis.model
    peaks = np.array([axis.compute_density_curve(class_index)[1].max() for class_index in classes])
    if axis.knots is not None:
        return float(peaks.max())
    is_floored = model.gaussians.is_floored[classes, model.get_number_column_index(axis.column)]
    return float(peaks.max() if is_floored.all() else peaks[~is_floored].max())


def _build_histogram_traces(
    axis: NumericAxis, values: np.ndarray, labels: np.ndarray, classes: list[int]
) -> list[dict[str, Any]]:
    coordinates = axis.to_coordinates(values)
    bin_width = (axis.high - axis.low) / np.clip(2.5 * np.sqrt(len(coordinates)), _MIN_BIN_COUNT, _MAX_BIN_COUNT)
    # The width is a multiple of the measurement resolution, so that each bin spans equally many possible values.
    spacings = np.diff(np.unique(coordinates))
    resolution = max(spacings.min(), bin_width / 1e6) if len(spacings) else bin_width
    bin_width = max(round(bin_width / resolution), 1) * resolution
    first_edge = coordinates.min() - resolution / 2
    bin_indices = ((coordinates - first_edge) / bin_width).astype(int)
    traces = []
    for class_index in classes:
        occupied_bins, row_counts = np.unique(bin_indices[labels == class_index], return_counts=True)
        if len(row_counts):
            class_name = escape_plotly_text(axis.model.display_names[class_index])
            traces.append(
                {
                    "type": "bar",
                    "x": first_edge + (occupied_bins + 0.5) * bin_width,
                    "y": row_counts / (row_counts.sum() * bin_width),
                    "width": 0.96 * bin_width,
                    "customdata": row_counts,
                    "marker": {"color": apply_opacity(get_class_color(class_index), 0.33), "line": {"width": 0}},
                    "legendgroup": str(class_index),
                    "showlegend": False,
                    "hovertemplate": f"{class_name}: %{{customdata:,}} of {row_counts.sum():,} rows<extra></extra>",
                }
            )
    return traces


def _plot_category_probabilities(model: Model, column: str, height: int, is_slide: bool) -> go.Figure:
    likelihood = model.category_likelihoods[column]
    classes = select_largest_classes(model, _MAX_SLIDE_CLASSES if is_slide else MAX_CATEGORY_CLASSES)
    value_ids = get_most_frequent_value_ids(model, column, (_MAX_SLIDE_BARS if is_slide else _MAX_BARS) // len(classes))
    values = [likelihood.term_counts.vocabulary[value_id] for value_id in value_ids]
    probabilities = likelihood.compute_probabilities(value_ids)
    counts = likelihood.get_numerator_counts(value_ids)
    traces = []
    for class_index in classes:
        class_name = model.display_names[class_index]
        row_count = format_quantity(likelihood.denominator_counts[class_index])
        class_total = f"{row_count} {escape_plotly_text(class_name)} rows"
        tooltips = [
            f"{escape_plotly_text(value)}: {format_quantity(count)} of {class_total}"
            f"<br>{escape_plotly_text(format_percent(probability))} after smoothing"
            for value, count, probability in zip(values, counts[class_index], probabilities[class_index], strict=True)
        ]
        labels = [escape_plotly_text(format_percent(value, decimals=0)) for value in probabilities[class_index]]
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "y": list(range(len(value_ids))),
                "x": probabilities[class_index],
                "name": wrap_plotly_text(class_name, NARROW_ROW_LINE_LENGTH),
                "marker": {"color": get_class_color(class_index)},
                "text": labels,
                "textposition": "outside",
                "cliponaxis": False,
                "hovertext": tooltips,
                "hoverinfo": "text",
            }
        )
    y_title = escape_plotly_text(model.get_column_name(column), MAX_TITLE_NAME_LENGTH)
    if len(value_ids) < likelihood.vocabulary_size:
        y_title += f" ({len(value_ids)} commonest of {likelihood.vocabulary_size:,})"
    x_title = "Chance within the class"
    if is_slide and len(classes) < len(model.classes):
        x_title += f" (the {len(classes)} largest of {len(model.classes):,})"
    full_height = max(height, _MARGIN_HEIGHT + _BAR_HEIGHT * len(classes) * len(value_ids))
    full_height += compute_wrapped_legend_height(traces)
    x_limit = 1.2 * float(probabilities[classes].max(initial=0)) or 1
    return build_figure(
        traces,
        height if is_slide else full_height,
        barmode="group",
        xaxis=build_axis_layout(x_title, range=[0, x_limit], showticklabels=False, showgrid=False),
        yaxis=build_row_axis(values, NARROW_ROW_LINE_LENGTH, y_title),
        # On a phone, each class of the legend takes a line.
        meta={"narrow": {"height": full_height + _BAR_HEIGHT * len(classes)}},
    )


def plot_feature_importance(ranking: list[tuple[str, float]]) -> go.Figure:
    """Plot `ranking`: (column name, fraction of the label's uncertainty that it removes), in descending order."""
    columns, importances = zip(*ranking, strict=True)
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": importances,
        "y": list(range(len(columns))),
        "text": [escape_plotly_text(format_percent(importance)) for importance in importances],
        "textposition": "outside",
        "cliponaxis": False,
        "marker": {"color": NEUTRAL_COLOR},
        "hoverinfo": "skip",
    }
    x_limit = 1.25 * importances[0] or 1
    height = 90 + 28 * len(columns)
    return build_figure(
        [trace],
        height,
        xaxis=build_axis_layout("Share of the doubt that it removes", tickformat=".3~%", range=[0, x_limit]),
        yaxis=build_row_axis(columns),
        meta={"narrow": build_narrow_rows(columns, height)},
        top_margin=5,
    )
