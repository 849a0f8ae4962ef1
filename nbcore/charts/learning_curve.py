"""The learning curve, and the distribution of test accuracy over split seeds."""

from collections import Counter
from typing import Any

import numpy as np
import plotly.graph_objects as go

from nbcore.charts.style import ACCENT_COLOR, NEUTRAL_COLOR, apply_opacity, build_axis_layout, build_figure
from nbcore.model_selection.learning_curve import LearningCurve

_DOT_PLOT_BIN_COUNT = 16


def plot_learning_curve(curve: LearningCurve, height: int = 340) -> go.Figure:
    """Plot training and test accuracy against the training set size."""
    train_sizes = curve.train_sizes.tolist()
    traces = [
        *_build_band_traces("Training rows", train_sizes, curve.train_accuracy, NEUTRAL_COLOR),
        *_build_band_traces("Test rows", train_sizes, curve.test_accuracy, ACCENT_COLOR),
    ]
    tick_labels = [f"{train_size:,}" for train_size in train_sizes]
    return build_figure(
        traces,
        height,
        xaxis=build_axis_layout(
            "Rows trained on", type="log", tickmode="array", tickvals=train_sizes, ticktext=tick_labels
        ),
        yaxis=build_axis_layout("Accuracy", tickformat=".1~%"),
    )


def _build_band_traces(name: str, train_sizes: list[int], accuracies: np.ndarray, color: str) -> list[dict[str, Any]]:
    """Return the min-max band and the mean line of `accuracies`, of shape (repeats, train sizes)."""
    band = {
        "type": "scatter",
        "x": train_sizes + train_sizes[::-1],
        "y": [*accuracies.max(axis=0), *accuracies.min(axis=0)[::-1]],
        "mode": "none",
        "fill": "toself",
        "fillcolor": apply_opacity(color, 0.2),
        "hoverinfo": "skip",
        "showlegend": False,
    }
    mean_line = {
        "type": "scatter",
        "x": train_sizes,
        "y": accuracies.mean(axis=0).tolist(),
        "name": name,
        "mode": "lines+markers",
        "line": {"color": color, "width": 3},
        "hovertemplate": name + ": %{y:.1%}, after learning from %{x:,}<extra></extra>",
    }
    return [band, mean_line]


def plot_accuracy_by_seed(accuracies: dict[int, float], current_seed: int, height: int = 340) -> go.Figure:
    """Plot `accuracies`, keyed by seed, as a stacked dot plot that highlights `current_seed`."""
    bin_width = (max(accuracies.values()) - min(accuracies.values())) / _DOT_PLOT_BIN_COUNT or 1
    other_seeds = [seed for seed in accuracies if seed != current_seed]
    bin_counts: Counter[int] = Counter()
    y_by_seed = {}
    for seed in (current_seed, *other_seeds):
        bin_index = round(accuracies[seed] / bin_width)
        bin_counts[bin_index] += 1
        y_by_seed[seed] = bin_counts[bin_index]

    def build_dot_trace(name: str, seeds: list[int], **marker: Any) -> dict[str, Any]:
        return {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "marker": marker,
            "hovertemplate": "Seed %{customdata}: %{x:.2%}<extra></extra>",
            "x": [accuracies[seed] for seed in seeds],
            "y": [y_by_seed[seed] for seed in seeds],
            "customdata": seeds,
        }

    current_name = f"This split (seed {current_seed})"
    traces = [
        build_dot_trace("Other seeds", other_seeds, color=NEUTRAL_COLOR, size=13),
        build_dot_trace(current_name, [current_seed], color=ACCENT_COLOR, size=18, symbol="diamond"),
    ]
    y_limit = max(*bin_counts.values(), 5)
    return build_figure(
        traces,
        height,
        xaxis=build_axis_layout("Test accuracy", tickformat=".2~%"),
        yaxis=build_axis_layout("Splits", range=[0.3, y_limit + 0.7], dtick=1 + y_limit // 8),
    )
