"""ROC, precision-recall and calibration plots."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go

from nbcore.charts.style import (
    NEUTRAL_COLOR,
    REFERENCE_LINE,
    build_axis_layout,
    build_category_ticks,
    build_figure,
    build_point_trace,
    escape_plotly_text,
    get_class_color,
)
from nbcore.formatting.numbers import format_log_odds_as_percent, format_percent
from nbcore.metrics.calibration import CALIBRATION_BIN_EDGES, CalibrationCurve
from nbcore.metrics.classification import ClassificationMetrics, compute_wilson_interval
from nbcore.metrics.ranking import ThresholdCurve
from nbcore.model_selection.threshold import count_class_errors

_MAX_POINTS = 300
_PROPORTION_AXIS = {"tickformat": ".0%", "range": [-0.03, 1.05], "dtick": 0.25}
_BASELINE_TRACE = {"type": "scatter", "mode": "lines", "name": "Guessing", "hoverinfo": "skip"}
_CALIBRATION_BIN_LABELS = (
    f"under {CALIBRATION_BIN_EDGES[0]:.0%}",
    *(f"{100 * lower:.0f}–{upper:.0%}" for lower, upper in pairwise(CALIBRATION_BIN_EDGES)),
    f"over {CALIBRATION_BIN_EDGES[-1]:.0%}",
)


def plot_roc_curve(
    curve: ThresholdCurve, metrics: ClassificationMetrics, positive_class: int, height: int = 340
) -> go.Figure:
    """Plot the ROC curve of `positive_class`, and mark the operating point that `metrics` describes."""
    points = curve.downsample_points(_MAX_POINTS)
    color = get_class_color(positive_class)
    _, false_positives = count_class_errors(metrics, positive_class)
    false_positive_rate = false_positives / curve.false_positives[-1]
    traces = [
        _build_curve_trace(
            points, x=points.false_positive_rate, y=points.recall, initial_y=0, color=color, line_shape="linear"
        ),
        _BASELINE_TRACE | {"x": [0, 1], "y": [0, 1], "line": REFERENCE_LINE},
        build_point_trace("Now", false_positive_rate, metrics.recall[positive_class], color),
    ]
    return build_figure(
        traces,
        height,
        xaxis=build_axis_layout("Share of the others wrongly flagged", **_PROPORTION_AXIS),
        yaxis=build_axis_layout("Share caught", **_PROPORTION_AXIS),
    )


def plot_precision_recall_curve(
    curve: ThresholdCurve, metrics: ClassificationMetrics, positive_class: int, height: int = 340
) -> go.Figure:
    """Plot the precision-recall curve of `positive_class`, and mark the operating point that `metrics` describes."""
    points = curve.downsample_points(_MAX_POINTS)
    color = get_class_color(positive_class)
    prevalence = points.precision[-1]
    traces = [
        _build_curve_trace(
            points, x=points.recall, y=points.precision, initial_y=points.precision[0], color=color, line_shape="vh"
        ),
        _BASELINE_TRACE | {"x": [0, 1], "y": [prevalence, prevalence], "line": REFERENCE_LINE},
    ]
    if metrics.predicted_counts[positive_class]:
        traces.append(
            build_point_trace("Now", metrics.recall[positive_class], metrics.precision[positive_class], color)
        )
    return build_figure(
        traces,
        height,
        xaxis=build_axis_layout("Share caught (recall)", **_PROPORTION_AXIS),
        yaxis=build_axis_layout("Share of flags right (precision)", **_PROPORTION_AXIS),
    )


def _build_curve_trace(
    points: ThresholdCurve, *, x: np.ndarray, y: np.ndarray, initial_y: float, color: str, line_shape: str
) -> dict[str, Any]:
    """Return the curve through (`x`, `y`), which starts at (0, `initial_y`), where no row is predicted positive."""
    tooltips = [
        f"From {escape_plotly_text(format_log_odds_as_percent(log_odds))} up:"
        f"<br>{true_positives:,} caught, {false_positives:,} wrongly flagged"
        for log_odds, true_positives, false_positives in zip(
            points.log_odds, points.true_positives, points.false_positives, strict=True
        )
    ]
    return {
        "type": "scatter",
        "mode": "lines",
        "name": "Every threshold",
        "x": [0, *x.tolist()],
        "y": [float(initial_y), *y.tolist()],
        "hovertext": ["Nothing flagged", *tooltips],
        "hoverinfo": "text",
        "line": {"color": color, "width": 3, "shape": line_shape},
    }


def plot_calibration_curve(
    calibration: CalibrationCurve, class_index: int | None, class_names: Sequence[str], height: int = 340
) -> go.Figure:
    """Plot the mean predicted probability and the observed frequency in each non-empty bin.

    `class_index` is None when `calibration` describes each row's most probable class.
    """
    occupied_bins = np.flatnonzero(calibration.row_counts)
    row_counts = calibration.row_counts[occupied_bins]
    positive_counts = calibration.positive_counts[occupied_bins]
    predicted = calibration.mean_probabilities[occupied_bins]
    observed = positive_counts / row_counts
    lower_bounds, upper_bounds = np.transpose(
        list(map(compute_wilson_interval, positive_counts, row_counts, strict=True))
    )
    tick_labels, stacked_labels = [], []
    for bin_index, positive_count, row_count in zip(occupied_bins, positive_counts, row_counts, strict=True):
        bin_label = escape_plotly_text(_CALIBRATION_BIN_LABELS[bin_index])
        tick_labels.append(f"{bin_label}<br>{positive_count:,} of {row_count:,}")
        wrapped_label = bin_label.replace("–", "–<br>").replace(" ", "<br>")
        stacked_labels.append(f"{wrapped_label}<br>{positive_count:,}/<br>{row_count:,}")
    tooltips = [
        f"Claimed {escape_plotly_text(format_percent(probability))} on average"
        f"<br>True in {escape_plotly_text(format_percent(frequency))}"
        for probability, frequency in zip(predicted, observed, strict=True)
    ]
    if class_index is None:
        color = NEUTRAL_COLOR
        subject = "its likeliest class"
    else:
        color = get_class_color(class_index)
        subject = f"“{escape_plotly_text(class_names[class_index])}”"
    base_trace = {"type": "scatter", "x": list(range(len(occupied_bins))), "hovertext": tooltips, "hoverinfo": "text"}
    predicted_trace = base_trace | {
        "name": "What it claimed",
        "mode": "lines+markers",
        "y": predicted.tolist(),
        "line": REFERENCE_LINE,
        "marker": {"symbol": "diamond-open", "size": 12},
    }
    observed_trace = base_trace | {
        "name": "What happened, with its 95% interval",
        "mode": "markers",
        "y": observed.tolist(),
        "marker": {"color": color, "size": 13},
        "error_y": {
            "array": (upper_bounds - observed).tolist(),
            "arrayminus": (observed - lower_bounds).tolist(),
            "color": color,
            "thickness": 1.5,
        },
    }
    x_axis = build_axis_layout(
        f"The probability that it gave {subject}",
        range=[-0.5, len(occupied_bins) - 0.5],
        **build_category_ticks(tick_labels),
    )
    return build_figure(
        [predicted_trace, observed_trace],
        height,
        xaxis=x_axis,
        meta={"narrow": {"xaxis": x_axis | {"ticktext": stacked_labels, "tickangle": 0}}},
        yaxis=build_axis_layout("How often that was true", **_PROPORTION_AXIS),
    )
