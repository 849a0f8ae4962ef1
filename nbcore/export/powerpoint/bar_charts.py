"""Native bar charts from Plotly bar traces over category ticks. All lengths and font sizes are in points."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pptx.enum.chart import XL_CHART_TYPE, XL_LABEL_POSITION, XL_TICK_LABEL_POSITION

from nbcore.charts.style import ACCENT_COLOR
from nbcore.export.powerpoint.axes import (
    CHART_FONT_SIZE,
    LABEL_HEIGHT,
    PlotlyNode,
    add_chart_frame,
    add_error_bars,
    get_axis_title,
    has_native_ticks,
    list_finite_values,
    list_tick_labels,
    style_category_axis,
    style_value_axis,
    write_label,
)
from nbcore.export.powerpoint.bar_overlays import add_bar_overlays, compute_heading_height, list_row_labels
from nbcore.export.powerpoint.chart_data import LiteralCategoryData
from nbcore.export.powerpoint.colors import set_fill_color
from nbcore.export.powerpoint.text import TEXT_INSET, Box, estimate_text_width, strip_plotly_markup

# The length of the invisible bars that carry the labels of stacked bars, as a fraction of the axis range.
_LABEL_BAR_FRACTION = 0.25
# The largest fraction of the chart's width that the category labels occupy.
_MAX_CATEGORY_FRACTION = 0.42
_MIN_FONT_SIZE = 10
_SHORT_LABEL_WIDTH = 40
_MAX_BAR_SPACING = 130


def add_bar_chart(
    shapes: Any, traces: Sequence[PlotlyNode], lines: Sequence[PlotlyNode], layout: PlotlyNode, box: Box
) -> None:
    """Add one chart of the horizontal bar `traces`, which share their axes, with the reference `lines`."""
    first_trace = traces[0]
    category_axis, value_axis = (layout[f"{key}axis{first_trace.get(f'{key}axis', key)[1:]}"] for key in "yx")
    tick_labels = list_tick_labels(category_axis)
    categories = [tick_labels[index] for index in first_trace["y"]] or [" "]
    row_labels = list_row_labels(layout, first_trace["y"])
    is_floating = "base" in first_trace
    is_stacked = is_floating or layout.get("barmode") == "stack"
    has_legend = len(traces) > 1 and not is_stacked

    left_margin = LABEL_HEIGHT * (1 + bool(get_axis_title(category_axis)))
    unit_width = max(estimate_text_width(label, 1) for label in categories) or 1
    font_size = int(np.clip(_MAX_CATEGORY_FRACTION * box.width / unit_width, _MIN_FONT_SIZE, CHART_FONT_SIZE))
    top_margin = LABEL_HEIGHT * has_legend + compute_heading_height(layout, lines) + TEXT_INSET
    bottom_margin = LABEL_HEIGHT * (has_native_ticks(value_axis) + bool(get_axis_title(value_axis))) + TEXT_INSET
    max_height = _MAX_BAR_SPACING * len(categories) * (1 if is_stacked else len(traces)) + top_margin + bottom_margin
    box = box.apply_margins(0, max(box.height - max_height, 0) / 3, 0, 2 * max(box.height - max_height, 0) / 3)
    right_margin = LABEL_HEIGHT + max((estimate_text_width(label, CHART_FONT_SIZE) for label in row_labels), default=0)
    if is_floating:
        # The axis range leaves room for a short label only.
        widths = (estimate_text_width(strip_plotly_markup(text), CHART_FONT_SIZE) for text in first_trace["text"])
        right_margin += max(max(widths) - _SHORT_LABEL_WIDTH, 0)
    plot_box = box.apply_margins(
        left_margin + min(unit_width * font_size, _MAX_CATEGORY_FRACTION * box.width),
        top_margin,
        right_margin,
        bottom_margin,
    )

    data = LiteralCategoryData()
    data.categories = categories
    native_axis = value_axis
    if is_floating:
        # Stacked bars cannot cross zero, so the axis is shifted to start there. Its ticks are hidden.
        lower, upper = value_axis["range"]
        starts, lengths = np.array(first_trace["base"]) - lower, np.array(first_trace["x"])
        data.add_series("Offset", list_finite_values(np.minimum(starts, starts + lengths)))
        native_axis = value_axis | {"range": [0, upper - lower], "showticklabels": False}
    for trace in traces:
        values = list_finite_values(np.abs(trace["x"]) if is_floating else trace["x"])
        data.add_series(strip_plotly_markup(trace.get("name", "")) or get_axis_title(value_axis), values or [None])
    if is_stacked:
        data.add_series("Label spacing", [_LABEL_BAR_FRACTION * native_axis.get("range", [0, 0])[1]] * len(categories))
    chart_type = XL_CHART_TYPE.BAR_STACKED if is_stacked else XL_CHART_TYPE.BAR_CLUSTERED
    chart = add_chart_frame(shapes, chart_type, data, box, plot_box, has_legend=has_legend)
    _style_bars(chart, traces, is_floating=is_floating, is_stacked=is_stacked)
    style_category_axis(chart.category_axis, category_axis, font_size)
    chart.category_axis.reverse_order = True
    if is_floating:
        chart.category_axis.format.line.fill.background()
    style_value_axis(chart.value_axis, native_axis)
    # The categories are reversed, so the value axis and its title are at the bottom only if they are at the maximum.
    chart.value_axis._element.xpath("c:crosses")[0].set("val", "max")
    if has_native_ticks(native_axis):
        chart.value_axis.tick_label_position = XL_TICK_LABEL_POSITION.NEXT_TO_AXIS
    add_bar_overlays(shapes, layout, lines, row_labels, value_axis, box, plot_box)


def _style_bars(chart: Any, traces: Sequence[PlotlyNode], *, is_floating: bool, is_stacked: bool) -> None:
    chart.plots[0].gap_width = 45
    chart.plots[0].vary_by_categories = False
    all_series = list(chart.series)
    for series in all_series:
        series.invert_if_negative = False
        series.format.fill.background()
    for series, trace in zip(all_series[is_floating:], traces, strict=False):
        colors = trace.get("marker", {}).get("color", ACCENT_COLOR)
        for index, color in enumerate([colors] if isinstance(colors, str) else colors):
            set_fill_color((series.points[index] if index else series).format.fill, color)
        for index, text in enumerate(trace.get("text", ())):
            if text:
                label = (all_series[-1] if is_stacked else series).points[index].data_label
                write_label(label.text_frame, strip_plotly_markup(text))
                label.position = XL_LABEL_POSITION.INSIDE_BASE if is_stacked else XL_LABEL_POSITION.OUTSIDE_END
        if errors := trace.get("error_x"):
            add_error_bars(series, errors, is_bar_series=True)
