"""Conversion of a Plotly figure to native charts or, for a labeled heatmap, to a table."""

from itertools import groupby
from typing import Any

import numpy as np
import plotly.graph_objects as go
from pptx.enum.text import PP_ALIGN

from nbcore.export.powerpoint.axes import PlotlyNode, get_axis_title, list_tick_labels
from nbcore.export.powerpoint.bar_charts import add_bar_chart
from nbcore.export.powerpoint.colors import compute_heatmap_pixels, set_fill_color
from nbcore.export.powerpoint.scatter_charts import add_scatter_chart
from nbcore.export.powerpoint.tables import add_table
from nbcore.export.powerpoint.text import Box, strip_plotly_markup


def add_figure(shapes: Any, figure: go.Figure, box: Box) -> None:
    """Add `figure` in `box`."""
    # Unlike `to_dict`, the traces' own method does not encode arrays as base64.
    traces = [trace.to_plotly_json() for trace in figure.data]
    layout = figure.layout.to_plotly_json()
    # Only the bars of a histogram have a width.
    bars = [trace for trace in traces if trace["type"] == "bar" and "width" not in trace]
    if bars:
        lines = [trace for trace in traces if trace.get("mode") == "lines"]
        panels = [list(group) for _, group in groupby(bars, lambda trace: trace.get("xaxis"))]
        width = box.width / len(panels)
        for index, panel in enumerate(panels):
            add_bar_chart(shapes, panel, lines, layout, box._replace(left=box.left + index * width, width=width))
    elif traces[0]["type"] == "heatmap" and traces[-1].get("mode") == "text":
        _add_heatmap_table(shapes, traces[0], traces[-1], layout, box)
    else:
        add_scatter_chart(shapes, traces, layout, box)


def _add_heatmap_table(shapes: Any, heatmap: PlotlyNode, labels: PlotlyNode, layout: PlotlyNode, box: Box) -> None:
    """Add a table with two header rows: the title of the columns, and their labels."""
    x_axis, y_axis = layout["xaxis"], layout["yaxis"]
    column_labels = list_tick_labels(x_axis)
    rows = [[name, *[""] * len(column_labels)] for name in list_tick_labels(y_axis)]
    for x, y, text in zip(labels["x"], labels["y"], labels["text"], strict=True):
        rows[y][x + 1] = strip_plotly_markup(text, " · ")
    header = [get_axis_title(y_axis), *column_labels]
    table = add_table(shapes, [header, *rows], box, column_title=get_axis_title(x_axis))
    pixels = compute_heatmap_pixels(heatmap)
    for y, x in np.ndindex(pixels.shape[:2]):
        set_fill_color(table.cell(y + 2, x + 1).fill, f"#{pixels[y, x].tobytes().hex()}")
    for row in table.rows:
        for cell in list(row.cells)[1:]:
            cell.text_frame.paragraphs[0].alignment = PP_ALIGN.CENTER
