"""Native line and scatter charts, with histograms or a shaded surface behind them. Lengths are in points."""

import io
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from PIL import Image
from pptx.enum.chart import XL_CHART_TYPE, XL_LABEL_POSITION, XL_MARKER_STYLE, XL_TICK_LABEL_POSITION
from pptx.enum.dml import MSO_LINE
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.util import Pt

from nbcore.charts.style import ACCENT_COLOR
from nbcore.export.powerpoint.axes import (
    CHART_FONT_SIZE,
    LABEL_HEIGHT,
    PlotlyNode,
    add_chart_frame,
    add_error_bars,
    build_chart_element,
    compute_tick_step,
    list_finite_values,
    list_tick_labels,
    style_category_axis,
    style_value_axis,
    write_label,
)
from nbcore.export.powerpoint.chart_data import LiteralCategoryData, LiteralXyData
from nbcore.export.powerpoint.colors import build_translucent_fill, compute_heatmap_pixels, set_color, set_fill_color
from nbcore.export.powerpoint.text import TEXT_INSET, Box, estimate_text_width, strip_plotly_markup
from nbcore.formatting.numbers import format_number

_MAX_MARKER_SIZE = 10
# Plotly's marker sizes are in pixels.
_POINTS_PER_PIXEL = 0.75
_LEGEND_KEY_WIDTH = 60
_NATIVE_TICK_LABEL = "100.0%"
_MAX_CATEGORY_FONT_SIZE = 13


def add_scatter_chart(shapes: Any, traces: Sequence[PlotlyNode], layout: PlotlyNode, box: Box) -> None:
    """Add one chart of the scatter, histogram and heatmap `traces`. Marginal plots keep only their legend entries."""
    heatmap = next((trace for trace in traces if trace["type"] == "heatmap"), None)
    traces = [part for trace in traces if trace is not heatmap for part in _split_trace(trace)]
    if not traces:
        return
    x_axis, y_axis = layout["xaxis"], layout["yaxis"]
    categories = list_tick_labels(x_axis, "\n")
    is_categorical = all(list(trace["x"]) == list(range(len(categories))) for trace in traces)
    data: Any = LiteralCategoryData() if is_categorical else LiteralXyData()
    if is_categorical:
        data.categories = categories
    else:
        x_axis, y_axis = _add_round_ticks(x_axis), _add_round_ticks(y_axis)
        traces += _build_tick_traces(x_axis, y_axis)
    for trace in traces:
        name, values = strip_plotly_markup(trace.get("name", "")), list_finite_values(trace["y"])
        if is_categorical:
            data.add_series(name, values)
        else:
            series = data.add_series(name)
            for point in zip(list_finite_values(trace["x"]), values, strict=True):
                series.add_data_point(*point)
    if not is_categorical:
        # LibreOffice discards the series that precede a longer one, so the first is padded with empty points.
        for _ in range(max(map(len, data)) - len(data[0])):
            data[0].add_data_point(None, None)

    legend_names = [strip_plotly_markup(trace["name"]) for trace in traces if _is_in_legend(trace)]
    legend_width = len(legend_names) * (_LEGEND_KEY_WIDTH + _estimate_max_width(legend_names))
    tick_line_count = max((label.count("\n") for label in categories), default=0) + 1
    plot_box = box.apply_margins(
        2 * LABEL_HEIGHT + _estimate_max_width(list_tick_labels(y_axis) or [_NATIVE_TICK_LABEL]),
        LABEL_HEIGHT * math.ceil(legend_width / box.width) + 2 * TEXT_INSET,
        LABEL_HEIGHT,
        LABEL_HEIGHT * (1 + tick_line_count) + TEXT_INSET,
    )
    chart_type = XL_CHART_TYPE.LINE_MARKERS if is_categorical else XL_CHART_TYPE.XY_SCATTER_LINES
    chart = add_chart_frame(shapes, chart_type, data, box, plot_box, has_legend=bool(legend_names))
    for index, (series, trace) in enumerate(zip(chart.series, traces, strict=True)):
        if trace["type"] == "bar":
            _style_histogram_series(series, trace, plot_box.width * trace["width"] / np.ptp(x_axis["range"]))
        else:
            _style_series(series, trace)
        if errors := trace.get("error_y"):
            add_error_bars(series, errors, is_bar_series=False)
        if legend_names and not _is_in_legend(trace):
            # The schema requires legend entries directly after the legend's position.
            entry = build_chart_element("legendEntry", f'<c:idx val="{index}"/><c:delete val="1"/>')
            chart.legend._element.insert(1, entry)
    if is_categorical:
        style_category_axis(chart.category_axis, x_axis, _MAX_CATEGORY_FONT_SIZE)
    else:
        _style_numeric_axis(chart.category_axis, x_axis)
    _style_numeric_axis(chart.value_axis, y_axis)
    if heatmap:
        _fill_plot_area(chart, heatmap)


def _estimate_max_width(labels: Sequence[str]) -> float:
    return max((estimate_text_width(label, CHART_FONT_SIZE) for label in labels), default=0)


def _style_numeric_axis(target: Any, axis: PlotlyNode) -> None:
    """Apply `style_value_axis`. Under custom ticks, blank native labels keep the title at a distance."""
    style_value_axis(target, axis)
    if "tickvals" in axis:
        space_count = _estimate_max_width(list_tick_labels(axis)) / _estimate_max_width([" "])
        blank_label = '"' + "\u00a0" * (math.ceil(space_count) + 1) + '"'
        target.tick_label_position = XL_TICK_LABEL_POSITION.LOW
        target.tick_labels.number_format = f"{blank_label};{blank_label}"


def _is_in_legend(trace: PlotlyNode) -> bool:
    return bool(trace.get("name") and trace.get("showlegend", True))


def _split_trace(trace: PlotlyNode) -> Iterator[PlotlyNode]:
    """Yield the traces that represent `trace` as native series, each of which has one color."""
    colors = trace.get("marker", {}).get("color", "")
    if (trace.get("xaxis", "x"), trace.get("yaxis", "y")) != ("x", "y"):
        if _is_in_legend(trace):
            yield trace | {"x": [None], "y": [None]}
    elif trace["type"] == "bar":
        # A scatter chart has no bars, so each becomes a vertical segment, followed by a gap.
        yield trace | {
            "x": np.outer(trace["x"], [1, 1, np.nan]).ravel(),
            "y": np.outer(trace["y"], [0, 1, np.nan]).ravel(),
        }
    elif not isinstance(colors, str):
        for color in dict.fromkeys(colors):
            mask = np.array(colors) == color
            coordinates = {key: np.asarray(trace[key])[mask] for key in "xy"}
            yield trace | coordinates | {"marker": trace["marker"] | {"color": color}}
    elif len(trace["x"]):
        yield trace


def _add_round_ticks(axis: PlotlyNode) -> PlotlyNode:
    """Return `axis` with custom ticks at round values, if native ticks, which start at its minimum, would not be."""
    lower, upper = axis.get("range", (0, 1))
    if not lower or "tickvals" in axis or "tickformat" in axis:
        return axis
    step = compute_tick_step(lower, upper)
    values = [step * index for index in range(math.ceil(lower / step), math.floor(upper / step) + 1)]
    return axis | {"tickvals": values, "ticktext": [format_number(value, digits=12) for value in values]}


def _build_tick_traces(x_axis: PlotlyNode, y_axis: PlotlyNode) -> Iterator[PlotlyNode]:
    """Yield a text trace along each axis that has custom ticks, which a native axis cannot show."""
    for (key, other_key), axis, other_axis, position in (
        ("xy", x_axis, y_axis, XL_LABEL_POSITION.BELOW),
        ("yx", y_axis, x_axis, XL_LABEL_POSITION.LEFT),
    ):
        if len(values := axis.get("tickvals", ())):
            coordinates = {key: values, other_key: [other_axis.get("range", [0])[0]] * len(values)}
            yield coordinates | {"type": "scatter", "mode": "text", "text": axis["ticktext"], "position": position}


def _style_series(series: Any, trace: PlotlyNode) -> None:
    mode = trace.get("mode", "lines")
    line, marker = trace.get("line", {}), trace.get("marker", {})
    candidates = (marker.get("color"), marker.get("line", {}).get("color"), line.get("color"), ACCENT_COLOR)
    color = next(item for item in candidates if item and item.startswith(("#", "rgb")))
    if "lines" in mode:
        set_color(series.format.line.color, color)
        series.format.line.width = Pt(line.get("width", 2))
        series.format.line.dash_style = MSO_LINE.DASH if line.get("dash", "solid") != "solid" else MSO_LINE.SOLID
    else:
        series.format.line.fill.background()
    symbol = XL_MARKER_STYLE.DIAMOND if "diamond" in str(marker.get("symbol")) else XL_MARKER_STYLE.CIRCLE
    series.marker.style = symbol if "markers" in mode else XL_MARKER_STYLE.NONE
    if "markers" in mode:
        size = _POINTS_PER_PIXEL * np.max(marker.get("size", 6))
        series.marker.size = round(np.clip(size, 2, _MAX_MARKER_SIZE))
        set_color(series.marker.format.line.color, color)
        if "open" in str(marker.get("symbol")):
            series.marker.format.fill.background()
        else:
            set_fill_color(series.marker.format.fill, color)
    for index, text in enumerate(trace["text"] if "text" in mode else ()):
        label = series.points[index].data_label
        write_label(label.text_frame, strip_plotly_markup(text))
        label.position = trace.get("position", XL_LABEL_POSITION.ABOVE)


def _style_histogram_series(series: Any, trace: PlotlyNode, bar_width: float) -> None:
    """Draw each vertical segment of `series` as a translucent line of `bar_width`."""
    series.marker.style = XL_MARKER_STYLE.NONE
    line = series.format.line
    line.width = Pt(bar_width)
    line._ln.set("cap", "flat")
    line._ln.append(build_translucent_fill(trace["marker"]["color"]))


def _fill_plot_area(chart: Any, heatmap: PlotlyNode) -> None:
    """Set the background of the plot area to a picture of `heatmap`, whose mesh spans both axes."""
    buffer = io.BytesIO()
    image = Image.fromarray(compute_heatmap_pixels(heatmap)[::-1])
    image.save(buffer, "PNG")
    relationship_id = chart.part.relate_to(chart.part.package.get_or_add_image_part(buffer), RELATIONSHIP_TYPE.IMAGE)
    fill = f'<a:blipFill><a:blip r:embed="{relationship_id}"/><a:stretch><a:fillRect/></a:stretch></a:blipFill>'
    chart.element.chart.plotArea.append(build_chart_element("spPr", fill))
