"""The posterior of one example as a function of alpha."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from nbcore.charts.style import (
    NEUTRAL_COLOR,
    build_axis_layout,
    build_figure,
    escape_plotly_text,
    get_class_color,
    get_class_pair_colors,
)
from nbcore.formatting.numbers import format_number, format_percent
from nbcore.formatting.strings import format_list
from nbcore.inspection.explanation import Explanation

# Keeps a posterior that was rounded to 0 or 1 from being displayed as a certainty.
_MIN_DISPLAYED_PROBABILITY = 1e-9


def plot_posterior_by_alpha(
    explanation: Explanation, alphas: np.ndarray, posteriors: np.ndarray, crossings: list[float], height: int = 280
) -> go.Figure:
    """Plot the top classes of `posteriors`, of shape (alphas, classes). The prediction changes at `crossings`."""
    model = explanation.model
    peak_classes = np.argsort(-posteriors.max(axis=0))[:3].tolist()
    classes = dict.fromkeys([*explanation.ranked_classes[:2], *peak_classes])
    pair_colors = get_class_pair_colors(*explanation.ranked_classes[:2])
    traces = []
    for rank, class_index in enumerate(classes):
        class_name = model.display_names[class_index]
        color = pair_colors[rank] if rank < len(pair_colors) else get_class_color(class_index)
        clipped = np.clip(posteriors[:, class_index], _MIN_DISPLAYED_PROBABILITY, 1 - _MIN_DISPLAYED_PROBABILITY)
        tooltips = [
            f"{escape_plotly_text(class_name)} at alpha {format_number(alpha, digits=3)}: "
            f"{escape_plotly_text(format_percent(probability))}"
            for alpha, probability in zip(alphas, clipped, strict=True)
        ]
        traces.append(
            {
                "type": "scatter",
                "mode": "lines",
                "x": alphas.tolist(),
                "y": posteriors[:, class_index].tolist(),
                "name": escape_plotly_text(class_name),
                "line": {"color": color, "width": 3, "dash": "dash" if rank else "solid"},
                "hovertext": tooltips,
                "hoverinfo": "text",
            }
        )
    # The vertical lines are named in the legend, where no label can cross a curve.
    if crossings:
        values = format_list([format_number(alpha, digits=3) for alpha in crossings])
        traces.append(_build_marker_trace(f"changes at {values}", crossings, dash="dot"))
    if alphas[0] <= model.settings.alpha <= alphas[-1]:
        traces.append(_build_marker_trace("now", [model.settings.alpha], dash="solid"))
    return build_figure(
        traces,
        height,
        xaxis=build_axis_layout("Alpha", type="log", dtick=1, tickformat="~g"),
        yaxis=build_axis_layout("Chance", range=[-0.03, 1.03], tickformat=".0%"),
    )


def _build_marker_trace(name: str, alphas: list[float], dash: str) -> dict[str, Any]:
    """Return a vertical line at each of `alphas`. None separates the lines."""
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "x": [x for alpha in alphas for x in (alpha, alpha, None)],
        "y": [0, 1, None] * len(alphas),
        "line": {"color": NEUTRAL_COLOR, "width": 1.5, "dash": dash},
        "hoverinfo": "skip",
    }
