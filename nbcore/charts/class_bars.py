"""Stacked bars with two segments per class, such as training and test rows."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from nbcore.charts.style import (
    apply_opacity,
    build_axis_layout,
    build_figure,
    build_narrow_rows,
    build_row_axis,
    escape_plotly_text,
    get_class_color,
)
from nbcore.formatting.numbers import format_percent
from nbcore.formatting.strings import get_row_noun
from nbcore.training.run import Run

_SEGMENT_OPACITIES = (1, 0.35)
# The x range relative to the longest bar, which leaves space for the bar labels.
_X_RANGE_FACTOR = 1.75
_MAX_BALANCE_CLASSES = 12


def plot_class_bars(
    class_names: Sequence[str],
    classes: Sequence[int],
    segments: Mapping[str, np.ndarray],
    title: str,
    *,
    height: int = 360,
    bar_labels: Sequence[str] = (),
) -> go.Figure:
    """Plot one stacked bar for each index in `classes`.

    `segments` maps the text that follows a count to counts of shape (all classes,). The first segment is opaque and
    the second translucent. `bar_labels` defaults to the counts.
    """
    classes = list(classes)
    totals = np.sum(list(segments.values()), axis=0)[classes]
    bar_labels = bar_labels or [
        " + ".join(f"{counts[index]:,} {suffix}" for suffix, counts in segments.items() if counts[index])
        for index in classes
    ]
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "x": counts[classes].tolist(),
            "y": list(range(len(classes))),
            "marker": {"color": [apply_opacity(get_class_color(index), opacity) for index in classes]},
            "hovertext": [f"{escape_plotly_text(class_names[index])}: {counts[index]:,} {suffix}" for index in classes],
            "hoverinfo": "text",
            "textposition": "outside",
            "cliponaxis": False,
        }
        for (suffix, counts), opacity in zip(segments.items(), _SEGMENT_OPACITIES, strict=False)
    ]
    traces[-1]["text"] = bar_labels
    x_limit = _X_RANGE_FACTOR * max(int(totals.max()), 1)
    names = [class_names[index] for index in classes]
    height = min(height, height * (len(classes) + 3) // 5)
    return build_figure(
        traces,
        height,
        top_margin=5,
        barmode="stack",
        bargap=0.3,
        showlegend=False,
        xaxis=build_axis_layout(title, range=[0, x_limit], showgrid=False, showticklabels=False),
        yaxis=build_row_axis(names),
        meta={"narrow": build_narrow_rows(names, height)},
    )


def plot_class_balance(run: Run) -> go.Figure:
    """Plot each class's training and test row counts. Of many classes, only the largest and smallest are shown."""
    segments = {"for training": run.model.counts.class_counts, "for testing": run.evaluation.support}
    row_counts = np.sum(list(segments.values()), axis=0)
    title = f"{get_row_noun(run.model.kinds).title()}s (faint: for testing)"
    classes = list(range(len(row_counts)))
    if len(classes) > _MAX_BALANCE_CLASSES:
        largest_first = np.argsort(-row_counts, kind="stable").tolist()
        classes = largest_first[: _MAX_BALANCE_CLASSES // 2] + largest_first[-_MAX_BALANCE_CLASSES // 2 :]
        title += "<br>largest and smallest classes"
    bar_labels = [
        escape_plotly_text(f"{row_counts[index]:,} ({format_percent(row_counts[index] / row_counts.sum())})")
        for index in classes
    ]
    height = min(120 + 50 * len(classes), 380)
    return plot_class_bars(run.model.display_names, classes, segments, title, height=height, bar_labels=bar_labels)
