"""The curve of coverage against error rate, and the cumulative gains chart."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from nbcore.charts.style import (
    ACCENT_COLOR,
    MAX_TITLE_NAME_LENGTH,
    REFERENCE_LINE,
    build_axis_layout,
    build_figure,
    build_point_trace,
    escape_plotly_text,
    get_class_color,
)
from nbcore.formatting.numbers import format_exact_percent
from nbcore.formatting.strings import get_row_noun
from nbcore.metrics.coverage import CoverageCurve, CoverageMetrics
from nbcore.metrics.gains import GainsCurve
from nbcore.model.classifier import Model
from nbcore.model_selection.automation import AutomationPlan
from nbcore.presentation.automation_summaries import TOP_FRACTION

_POINT_COUNT = 100
# The error rate of fewer rows is too noisy to plot, unless they are a large part of all the rows.
_MIN_ACCEPTED_COUNT = 20
_MIN_ERROR_AXIS_MAXIMUM = 0.01
_FRACTION_AXIS = {"tickformat": ".0%", "range": [0, 1.02], "dtick": 0.2}
_REFERENCE_TRACE = {
    "type": "scatter",
    "mode": "lines",
    "x": [0, 1],
    "line": REFERENCE_LINE,
    "hoverinfo": "skip",
}


def plot_coverage_curve(
    curve: CoverageCurve, plan: AutomationPlan | None, model: Model, height: int = 340
) -> go.Figure:
    """Plot the error rate of the accepted rows against coverage, with the target and the test result of `plan`."""
    row_noun = get_row_noun(model.kinds)
    points = curve.downsample_points(_POINT_COUNT)
    is_plotted = points.accepted_counts >= min(_MIN_ACCEPTED_COUNT, points.accepted_counts.max(initial=0) / 5)
    accepted_counts = points.accepted_counts[is_plotted]
    error_counts = points.error_counts[is_plotted]
    error_rates = error_counts / accepted_counts
    traces = [
        {
            "type": "scatter",
            "mode": "lines" if len(error_rates) > 1 else "markers",
            "name": f"Test {row_noun}s",
            "x": (accepted_counts / curve.row_count).tolist(),
            "y": error_rates.tolist(),
            "hovertext": [
                f"{accepted_count:,} of {curve.row_count:,} handled<br>{error_count:,} of them wrong"
                for accepted_count, error_count in zip(accepted_counts, error_counts, strict=True)
            ],
            "hoverinfo": "text",
            "line": {"color": ACCENT_COLOR, "width": 3},
        }
    ]
    max_rate = error_rates.max(initial=_MIN_ERROR_AXIS_MAXIMUM)
    if plan:
        name = escape_plotly_text(f"Target: {format_exact_percent(plan.max_error)}")
        traces.append(_REFERENCE_TRACE | {"name": name, "y": [plan.max_error] * 2})
        max_rate = max(max_rate, plan.max_error)
        if plan.test_metrics.accepted_count:
            traces.append(_build_cutoff_trace(plan.test_metrics))
            max_rate = max(max_rate, plan.test_metrics.error_rate_interval[1])
    return build_figure(
        traces,
        height,
        xaxis=build_axis_layout(f"Share of {row_noun}s handled automatically, surest first", **_FRACTION_AXIS),
        yaxis=build_axis_layout("Mistakes among them", tickformat=".1~%", range=[-0.03 * max_rate, 1.1 * max_rate]),
    )


def _build_cutoff_trace(metrics: CoverageMetrics) -> dict[str, Any]:
    error_rate = metrics.error_count / metrics.accepted_count
    lower_bound, upper_bound = metrics.error_rate_interval
    error_bar = {"array": [upper_bound - error_rate], "arrayminus": [error_rate - lower_bound], "color": ACCENT_COLOR}
    coverage = metrics.accepted_count / metrics.row_count
    trace = build_point_trace("The cut-off, with its 95% interval", coverage, error_rate, ACCENT_COLOR)
    return trace | {"error_y": error_bar}


def plot_gains_curve(curve: GainsCurve, model: Model, positive_class: int, height: int = 340) -> go.Figure:
    """Plot the fraction of the rows of `positive_class` against the fraction of all rows, in ranked order."""
    row_noun = get_row_noun(model.kinds)
    color = get_class_color(positive_class)
    fractions = np.linspace(0, 1, _POINT_COUNT + 1)
    found_counts = curve.count_positives(fractions * curve.row_count)
    top_gain = float(curve.count_positives(TOP_FRACTION * curve.row_count)) / curve.positive_count
    traces = [
        {
            "type": "scatter",
            "mode": "lines",
            "name": "In the model’s order",
            "x": fractions.tolist(),
            "y": (found_counts / curve.positive_count).tolist(),
            "hovertext": [
                escape_plotly_text(f"The top {fraction:.0%} holds {count:,.0f} of {curve.positive_count:,}", 80)
                for fraction, count in zip(fractions, found_counts, strict=True)
            ],
            "hoverinfo": "text",
            "line": {"color": color, "width": 3},
        },
        _REFERENCE_TRACE | {"name": "At random", "y": [0, 1]},
        build_point_trace(f"The top {TOP_FRACTION:.0%}", TOP_FRACTION, top_gain, color),
    ]
    class_name = escape_plotly_text(model.display_names[positive_class], MAX_TITLE_NAME_LENGTH)
    return build_figure(
        traces,
        height,
        xaxis=build_axis_layout(f"Share of test {row_noun}s looked at, likeliest first", **_FRACTION_AXIS),
        yaxis=build_axis_layout(f"Share of “{class_name}” found", **_FRACTION_AXIS),
    )
