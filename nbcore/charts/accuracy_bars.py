"""Accuracy with its confidence interval, for slices of the test rows or for several models."""

from collections.abc import Sequence

import plotly.graph_objects as go

from nbcore.charts.style import (
    ACCENT_COLOR,
    NEUTRAL_COLOR,
    REFERENCE_LINE,
    apply_opacity,
    build_axis_layout,
    build_category_ticks,
    build_figure,
    build_narrow_rows,
    build_row_axis,
    escape_plotly_text,
)
from nbcore.diagnostics.slices import AccuracyCounts, ColumnSlices, Slice
from nbcore.formatting.numbers import format_percent
from nbcore.formatting.strings import get_row_noun
from nbcore.model_selection.baselines import BaselineComparison
from nbcore.presentation.baseline_summaries import MODEL_LABELS
from nbcore.presentation.slice_summaries import format_accuracy_counts, format_slice_axis
from nbcore.training.run import Run

MAX_PLOTTED_SLICES = 16
# On a phone, the counts on the right take width too.
_NARROW_LINE_LENGTH = 16
# In pixels.
_AXIS_HEIGHT = 90
_MIN_BAR_HEIGHT = 22
_MAX_BAR_HEIGHT = 40
_PREFERRED_PLOT_HEIGHT = 240


def plot_slices(slices: ColumnSlices, plotted: Sequence[Slice], run: Run, highlighted_value: str | None) -> go.Figure:
    """Plot one bar for each of `plotted`, from top to bottom, against the accuracy on all test rows."""
    return _plot_accuracy_bars(
        [item.value for item in plotted],
        [item.counts for item in plotted],
        [item.value == highlighted_value for item in plotted],
        run,
        escape_plotly_text(format_slice_axis(slices, run.model)),
    )


def plot_baselines(comparison: BaselineComparison, run: Run) -> go.Figure:
    """Plot one bar for each model, with the current one highlighted."""
    results = comparison.results
    return _plot_accuracy_bars(
        [MODEL_LABELS[result.name] for result in results],
        [AccuracyCounts(result.metrics.correct_count, result.metrics.row_count) for result in results],
        [result is comparison.current for result in results],
        run,
        title="",
    )


def _plot_accuracy_bars(
    names: Sequence[str], bar_counts: Sequence[AccuracyCounts], is_highlighted: Sequence[bool], run: Run, title: str
) -> go.Figure:
    texts = [escape_plotly_text(format_accuracy_counts(counts)) for counts in bar_counts]
    trace = {
        "type": "bar",
        "orientation": "h",
        "showlegend": False,
        "x": [counts.accuracy for counts in bar_counts],
        "y": list(range(len(bar_counts))),
        "marker": {"color": [apply_opacity(ACCENT_COLOR, 0.9 if flag else 0.35) for flag in is_highlighted]},
        "error_x": {
            "array": [float(counts.interval[1]) - counts.accuracy for counts in bar_counts],
            "arrayminus": [counts.accuracy - float(counts.interval[0]) for counts in bar_counts],
            "color": NEUTRAL_COLOR,
        },
        "hovertext": [f"{escape_plotly_text(name)}: {text}" for name, text in zip(names, texts, strict=True)],
        "hoverinfo": "text",
    }
    bar_height = min(max(_PREFERRED_PLOT_HEIGHT // len(bar_counts), _MIN_BAR_HEIGHT), _MAX_BAR_HEIGHT)
    x_title = f"Test {get_row_noun(run.model.kinds)}s it gets right, with the 95% interval"
    x_axis = build_axis_layout(x_title, tickformat=".0%", range=[0, 1.01], dtick=0.2)
    y_range = [len(bar_counts) - 0.5, -0.5]
    reference_trace = {
        "type": "scatter",
        "mode": "lines",
        "name": escape_plotly_text(f"Overall: {format_percent(run.evaluation.accuracy, 0)}"),
        "x": [run.evaluation.accuracy] * 2,
        "y": y_range,
        # Plotly draws an axis only if a trace uses it.
        "yaxis": "y2",
        "line": REFERENCE_LINE,
        "hoverinfo": "skip",
    }
    # The counts are the tick labels of a second axis, where they cannot collide with the intervals.
    count_axis = build_axis_layout(range=y_range, overlaying="y", side="right", **build_category_ticks(texts))
    height = _AXIS_HEIGHT + bar_height * len(bar_counts)
    return build_figure(
        [trace, reference_trace],
        height,
        top_margin=30 if title else 5,
        bargap=0.3,
        showlegend=bool(title),
        legend={"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"},
        title={"text": title, "x": 0, "y": 1, "yanchor": "top", "pad": {"t": 6, "l": 4}, "font": {"size": 14}},
        xaxis=x_axis,
        meta={"narrow": {"xaxis": x_axis | {"dtick": 0.5}} | build_narrow_rows(names, height, _NARROW_LINE_LENGTH)},
        yaxis=build_row_axis(names),
        yaxis2=count_axis,
    )
