"""Chart frames, axes and data labels, styled from a Plotly layout. All lengths and font sizes are in points."""

from typing import Any

import numpy as np
from pptx.enum.chart import XL_LEGEND_POSITION, XL_TICK_LABEL_POSITION, XL_TICK_MARK
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

from nbcore.charts.style import GRID_COLOR, NEUTRAL_COLOR
from nbcore.export.powerpoint.colors import TEXT_COLOR, set_color
from nbcore.export.powerpoint.text import Box, Paragraph, strip_plotly_markup, write_paragraphs
from nbcore.numerics import round_up_step

type PlotlyNode = dict[str, Any]

CHART_FONT_SIZE = 14
# The height of one line of tick labels, a title or a legend, with its padding.
LABEL_HEIGHT = 26
_MAX_TICK_COUNT = 7


def list_finite_values(values: Any) -> list[float | None]:
    """Return `values` as floats, with None for each missing or infinite one."""
    return [float(value) if np.isfinite(value) else None for value in np.asarray(values, dtype=float)]


def get_axis_title(axis: PlotlyNode) -> str:
    """Return the plain title of the Plotly `axis`."""
    return strip_plotly_markup(axis.get("title", {}).get("text", ""))


def list_tick_labels(axis: PlotlyNode, line_separator: str = " ") -> list[str]:
    """Return the plain custom tick labels of the Plotly `axis`."""
    return [strip_plotly_markup(label, line_separator) for label in axis.get("ticktext", ())]


def has_native_ticks(axis: PlotlyNode) -> bool:
    """Return whether the Plotly value `axis` has tick labels that a native axis can show, which custom ones are not."""
    return "tickvals" not in axis and axis.get("showticklabels", True)


def compute_tick_step(lower: float, upper: float) -> float:
    """Return the smallest round step that divides the range into at most `_MAX_TICK_COUNT` intervals."""
    return round_up_step((upper - lower) / _MAX_TICK_COUNT)


def build_chart_element(tag: str, content: str) -> Any:
    """Return the chart element `tag` with the XML `content`, for the features that python-pptx has no API for."""
    return parse_xml(f"<c:{tag} {nsdecls('c', 'a', 'r')}>{content}</c:{tag}>")


def add_chart_frame(shapes: Any, chart_type: Any, data: Any, box: Box, plot_box: Box, *, has_legend: bool) -> Any:
    """Add and return a chart of `data` in `box`. Its axes enclose exactly `plot_box`, in every renderer."""
    chart = shapes.add_chart(chart_type, *box.to_lengths(), data).chart
    chart.font.size = Pt(CHART_FONT_SIZE)
    set_color(chart.font.color, TEXT_COLOR)
    chart.has_title = False
    chart.has_legend = has_legend
    if has_legend:
        chart.legend.position = XL_LEGEND_POSITION.TOP
        chart.legend.include_in_layout = False
    options = {
        "layoutTarget": "inner",
        "xMode": "edge",
        "yMode": "edge",
        "x": (plot_box.left - box.left) / box.width,
        "y": (plot_box.top - box.top) / box.height,
        "w": plot_box.width / box.width,
        "h": plot_box.height / box.height,
    }
    content = "".join(f'<c:{name} val="{value}"/>' for name, value in options.items())
    plot_area = chart.element.chart.plotArea
    plot_area.remove_all("c:layout")
    plot_area.insert(0, build_chart_element("layout", f"<c:manualLayout>{content}</c:manualLayout>"))
    # The schema requires unsigned axis ids, and python-pptx's are negative.
    for element in plot_area.xpath(".//c:axId | .//c:crossAx"):
        element.set("val", element.get("val").lstrip("-"))
    return chart


def write_label(text_frame: Any, text: str) -> None:
    """Write `text` on one line into the empty text frame of a title or a data label."""
    write_paragraphs(text_frame, [Paragraph(text)], CHART_FONT_SIZE)
    text_frame.word_wrap = False


def add_error_bars(series: Any, errors: PlotlyNode, *, is_bar_series: bool) -> None:
    """Add the Plotly error bars `errors` along the value axis of `series`."""
    options = "" if is_bar_series else '<c:errDir val="y"/>'
    options += '<c:errBarType val="both"/><c:errValType val="cust"/><c:noEndCap val="0"/>'
    for tag, key in (("plus", "array"), ("minus", "arrayminus")):
        values = list_finite_values(errors[key])
        points = "".join(f'<c:pt idx="{index}"><c:v>{value or 0}</c:v></c:pt>' for index, value in enumerate(values))
        options += f'<c:{tag}><c:numLit><c:ptCount val="{len(values)}"/>{points}</c:numLit></c:{tag}>'
    [successor] = series._element.xpath("c:cat | c:xVal")
    successor.addprevious(build_chart_element("errBars", options))


def style_axis(target: Any, axis: PlotlyNode) -> None:
    """Give the native axis `target` the title of the Plotly `axis`."""
    target.has_major_gridlines = False
    target.major_tick_mark = XL_TICK_MARK.NONE
    target.tick_label_position = XL_TICK_LABEL_POSITION.LOW
    set_color(target.format.line.color, NEUTRAL_COLOR)
    if title := get_axis_title(axis):
        write_label(target.axis_title.text_frame, title)


def style_category_axis(target: Any, axis: PlotlyNode, font_size: int) -> None:
    """Also show every category label horizontally, which a renderer otherwise skips or slants to fit."""
    style_axis(target, axis)
    target.tick_labels.font.size = Pt(font_size)
    target._element.xpath("c:txPr/a:bodyPr")[0].attrib.update({"rot": "0", "vert": "horz"})
    interval = build_chart_element("tickLblSkip", "")
    interval.set("val", "1")
    target._element.insert_element_before(interval, "c:noMultiLvlLbl")


def style_value_axis(target: Any, axis: PlotlyNode) -> None:
    """Also apply the range and number format of `axis`."""
    style_axis(target, axis)
    target.format.line.fill.background()
    is_percentage = axis.get("tickformat", "").endswith("%")
    if "range" in axis:
        lower, upper = sorted(map(float, axis["range"]))
        # Native ticks start at the minimum, so the padding below 0% would shift all of them.
        target.minimum_scale, target.maximum_scale = max(lower, 0) if is_percentage else lower, upper
    if not has_native_ticks(axis):
        target.tick_label_position = XL_TICK_LABEL_POSITION.NONE
        return
    if is_percentage:
        target.tick_labels.number_format = "0.0%" if (target.maximum_scale or 1) < 0.1 else "0%"
        target.major_unit = axis.get("dtick")
    target.has_major_gridlines = True
    set_color(target.major_gridlines.format.line.color, GRID_COLOR)
