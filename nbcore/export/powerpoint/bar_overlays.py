"""Shapes around a bar chart for what a native one cannot hold: headings, a second label column and reference lines."""

from collections.abc import Sequence
from typing import Any

from pptx.enum.dml import MSO_LINE
from pptx.enum.shapes import MSO_CONNECTOR
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.util import Pt

from nbcore.export.powerpoint.axes import CHART_FONT_SIZE, LABEL_HEIGHT, PlotlyNode, list_tick_labels
from nbcore.export.powerpoint.colors import MUTED_COLOR, TEXT_COLOR, set_color
from nbcore.export.powerpoint.text import (
    LINE_HEIGHT,
    Box,
    Paragraph,
    add_text_box,
    estimate_text_width,
    strip_plotly_markup,
)

_MAX_HEADING_LINE_LENGTH = 26


def list_row_labels(layout: PlotlyNode, rows: Sequence[int]) -> list[str]:
    """Return the tick labels of the right-hand axis of `layout` for `rows`, or none if it has no such axis."""
    axis = layout.get("yaxis2", {})
    return [list_tick_labels(axis)[row] for row in rows] if axis.get("overlaying") else []


def compute_heading_height(layout: PlotlyNode, lines: Sequence[PlotlyNode]) -> float:
    """Return the height of the text that `add_bar_overlays` writes above the plot area: none, one line or two."""
    texts = [item["text"] for item in [layout.get("title", {}), *_list_headings(layout)] if item.get("text")]
    if any(len(strip_plotly_markup(text)) > _MAX_HEADING_LINE_LENGTH for text in texts):
        return LABEL_HEIGHT + LINE_HEIGHT * CHART_FONT_SIZE
    return LABEL_HEIGHT if texts or _list_reference_lines(layout, lines) else 0


def add_bar_overlays(
    shapes: Any,
    layout: PlotlyNode,
    lines: Sequence[PlotlyNode],
    row_labels: Sequence[str],
    value_axis: PlotlyNode,
    box: Box,
    plot_box: Box,
) -> None:
    """Add the overlays of the chart in `box`, whose `value_axis` spans the width of `plot_box`."""
    plot_right, box_right = plot_box.left + plot_box.width, box.left + box.width

    def add_heading(paragraph: Paragraph, left: float, right: float) -> None:
        height = compute_heading_height(layout, lines)
        heading_box = Box(left, plot_box.top - height, right - left, height)
        add_text_box(shapes, [paragraph], heading_box, CHART_FONT_SIZE, MSO_ANCHOR.BOTTOM)

    for index, label in enumerate(row_labels):
        row_height = plot_box.height / len(row_labels)
        row_box = Box(plot_right, plot_box.top + index * row_height, box_right - plot_right, row_height)
        add_text_box(shapes, [Paragraph(label, alignment=PP_ALIGN.RIGHT)], row_box, CHART_FONT_SIZE, MSO_ANCHOR.MIDDLE)
    for heading in _list_headings(layout):
        color = heading.get("font", {}).get("color", TEXT_COLOR)
        paragraph = Paragraph(strip_plotly_markup(heading["text"]), is_bold=heading["x"] < 1, color=color)
        x = plot_box.left + heading["x"] * plot_box.width
        if heading["x"] >= 1:
            width = estimate_text_width(paragraph.text, CHART_FONT_SIZE) + LABEL_HEIGHT
            add_heading(paragraph._replace(alignment=PP_ALIGN.RIGHT), box_right - width, box_right)
        elif heading.get("xanchor") == "right":
            add_heading(paragraph._replace(alignment=PP_ALIGN.RIGHT), box.left, x)
        else:
            add_heading(paragraph, x, plot_right)
    if title := layout.get("title", {}).get("text"):
        add_heading(Paragraph(strip_plotly_markup(title), is_bold=True), box.left, plot_box.left + plot_box.width / 3)
    for value, name, line in _list_reference_lines(layout, lines):
        lower, upper = value_axis["range"]
        x = plot_box.left + plot_box.width * (value - lower) / (upper - lower)
        ends = Box(x, plot_box.top, x, plot_box.top + plot_box.height).to_lengths()
        connector = shapes.add_connector(MSO_CONNECTOR.STRAIGHT, *ends)
        # The default style adds the theme's shadow.
        connector.element.remove_all("p:style")
        set_color(connector.line.color, MUTED_COLOR)
        connector.line.width = Pt(1)
        if "dash" in line:
            connector.line.dash_style = MSO_LINE.DASH
        else:
            # A solid line lies behind the chart, so that it does not cross the bars.
            shapes[0].element.addprevious(connector.element)
        if name:
            half_width = (estimate_text_width(name, CHART_FONT_SIZE) + LABEL_HEIGHT) / 2
            add_heading(Paragraph(name, color=MUTED_COLOR, alignment=PP_ALIGN.CENTER), x - half_width, x + half_width)


def _list_headings(layout: PlotlyNode) -> list[PlotlyNode]:
    return [item for item in layout.get("annotations", ()) if item.get("yref") == item.get("xref") == "paper"]


def _list_reference_lines(layout: PlotlyNode, lines: Sequence[PlotlyNode]) -> list[tuple[float, str, PlotlyNode]]:
    """Return (value, name, Plotly line style) for each vertical line among the shapes and the two-point traces."""
    shapes = [item for item in layout.get("shapes", ()) if item["type"] == "line" and item["x0"] == item["x1"]]
    traces = [trace for trace in lines if layout.get("showlegend") and "name" in trace and len(trace["x"]) == 2]
    return [(shape["x0"], "", shape["line"]) for shape in shapes] + [
        (trace["x"][0], strip_plotly_markup(trace["name"]), trace["line"]) for trace in traces
    ]
