"""The confusion matrix heatmap, with true classes as rows and predicted classes as columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from nbcore.charts.style import (
    ACCENT_COLOR,
    NEUTRAL_COLOR,
    apply_opacity,
    build_axis_layout,
    build_category_ticks,
    build_figure,
    build_narrow_rows,
    escape_plotly_text,
)
from nbcore.formatting.numbers import format_percent
from nbcore.metrics.classification import ClassificationMetrics
from nbcore.metrics.confusion_table import ConfusionTable
from nbcore.presentation.confusion_labels import compute_cell_shading, get_confusion_label

# Neither is a class color. Up to `MAX_CELL_OPACITY`, the theme's text color is legible on both.
CORRECT_COLOR = ACCENT_COLOR
ERROR_COLOR = "#e0364f"
MAX_CELL_OPACITY = 0.5
_COLOR_SCALE = [
    [0, apply_opacity(ERROR_COLOR, MAX_CELL_OPACITY)],
    [0.499, apply_opacity(ERROR_COLOR, 0.1)],
    [0.5, apply_opacity(NEUTRAL_COLOR, 0.07)],
    [0.501, apply_opacity(CORRECT_COLOR, 0.1)],
    [1, apply_opacity(CORRECT_COLOR, MAX_CELL_OPACITY)],
]
_ROW_TITLE = "It really was"
_AXIS_HEIGHT = 130
_MIN_ROW_HEIGHT = 22
# With more columns, their labels overlap on a slide.
_MAX_CLASS_COUNT = 10
# Up to this many classes, a cell fits both its count and its percentage.
_DETAILED_CLASS_COUNT = 4
# The number of characters that fit side by side above the columns.
_HEADER_LENGTH = 54
# The same on a phone, and the characters in one line of a row's label there.
_NARROW_HEADER_LENGTH = 36
_NARROW_LINE_LENGTH = 14


def plot_confusion_matrix(
    evaluation: ClassificationMetrics, class_names: Sequence[str], *, height: int = 360
) -> go.Figure:
    """Plot the matrix. If `height` does not fit all classes, the most confused are shown and the title says so."""
    max_classes = min(max(_DETAILED_CLASS_COUNT, (height - _AXIS_HEIGHT) // _MIN_ROW_HEIGHT), _MAX_CLASS_COUNT)
    matrix = ConfusionTable.from_metrics(evaluation, max_classes)
    class_count = len(matrix.true_classes)
    column_names = [get_confusion_label(column, class_names) for column in matrix.predicted_classes]
    row_names, tick_labels = _format_tick_labels(column_names, class_count, _HEADER_LENGTH)
    heatmap = {
        "type": "heatmap",
        "z": compute_cell_shading(matrix).tolist(),
        "hoverinfo": "skip",
        "zmin": -1,
        "zmax": 1,
        "colorscale": _COLOR_SCALE,
        "showscale": False,
        "xgap": 3,
        "ygap": 3,
    }
    subset_note = f"(the {class_count} most confused of {len(class_names):,} classes)"
    x_titles = ["The model said", *[subset_note] * (class_count < len(class_names))]
    tick_font = {"size": 14 if class_count <= 6 else 12}

    def build_column_axis(title: str, labels: list[str]) -> dict[str, Any]:
        options = {"side": "top", "tickangle": 0, "range": [-0.5, len(labels) - 0.5], "tickfont": tick_font}
        return build_axis_layout(title, **options, **build_category_ticks(labels))

    narrow_names, narrow_labels = _format_tick_labels(column_names, class_count, _NARROW_HEADER_LENGTH, prefix="")
    narrow_layout = build_narrow_rows(narrow_names, height, _NARROW_LINE_LENGTH, _ROW_TITLE)
    narrow_layout["xaxis"] = build_column_axis("<br>".join(x_titles), narrow_labels)
    return build_figure(
        [heatmap, _build_cell_label_trace(matrix, column_names)],
        height,
        xaxis=build_column_axis(" ".join(x_titles), tick_labels),
        yaxis=build_axis_layout(
            _ROW_TITLE,
            range=[class_count - 0.5, -0.5],
            tickfont=tick_font,
            **build_category_ticks(list(map(escape_plotly_text, row_names))),
        ),
        meta={"narrow": narrow_layout},
    )


def _format_tick_labels(
    column_names: list[str], class_count: int, header_length: int, prefix: str = "#"
) -> tuple[list[str], list[str]]:
    """Return unescaped row labels and escaped column labels. Names that exceed `header_length` are numbered."""
    labels = list(map(escape_plotly_text, column_names))
    if max(map(len, column_names)) * len(column_names) <= header_length:
        return column_names[:class_count], labels
    numbers = [f"{prefix}{index + 1}" for index in range(class_count)]
    row_names = [f"{name} #{index + 1}" for index, name in enumerate(column_names[:class_count])]
    return row_names, numbers + [label.replace(" ", "<br>") for label in labels[class_count:]]


def _build_cell_label_trace(matrix: ConfusionTable, column_names: list[str]) -> dict[str, Any]:
    """Return a text trace. A heatmap's own labels ignore opacity, so they would be invisible in one theme."""
    class_count = len(matrix.true_classes)
    is_detailed = class_count <= _DETAILED_CLASS_COUNT
    counts = [f"{count:,}" for count in matrix.counts.flat]
    percentages = [
        escape_plotly_text(format_percent(fraction, decimals=1 if is_detailed else 0))
        for fraction in matrix.row_fractions.flat
    ]
    if is_detailed:
        labels = [
            f"<b>{count}</b><br><sub>{percentage}</sub>" for count, percentage in zip(counts, percentages, strict=True)
        ]
    else:
        labels = [label if count else "" for label, count in zip(counts, matrix.counts.flat, strict=True)]
    cells = list(np.ndindex(matrix.counts.shape))
    tooltip_names = [escape_plotly_text(name) for name in column_names]
    tooltips = [
        f"Really {tooltip_names[row]}<br>Called {tooltip_names[column]}<br>{count} ({percentage})"
        for (row, column), count, percentage in zip(cells, counts, percentages, strict=True)
    ]
    return {
        "type": "scatter",
        "mode": "text",
        "text": labels,
        "hovertext": tooltips,
        "hoverinfo": "text",
        "x": [column for _, column in cells],
        "y": [row for row, _ in cells],
        "textfont": {"size": 24 if class_count <= 3 else 16 if class_count <= 6 else 12},
        "showlegend": False,
    }
