"""Maps a decision surface to heatmap values and a color scale."""

from typing import Any, NamedTuple

import numpy as np

from nbcore.charts.style import (
    NEUTRAL_COLOR,
    apply_opacity,
    escape_plotly_text,
    get_class_color,
)
from nbcore.data.labels import NO_PREDICTION
from nbcore.formatting.numbers import format_exponential
from nbcore.inspection.decision_surface import DecisionSurface

# The fractions of the plot area that the heatmap occupies. The marginal densities occupy the remainder.
HEATMAP_WIDTH_FRACTION = 0.91
HEATMAP_HEIGHT_FRACTION = 0.87
# The used fraction of each class's band of the color scale, so that rounding cannot reach the adjacent band.
_COLOR_BAND_FRACTION = 0.9
_MIN_OPACITY = 0.02
_MIN_SINGLE_CLASS_OPACITY = 0.6


class SurfaceShading(NamedTuple):
    """`normalized_values` lie in [0, 1], and `color_options` maps `z` to colors. Both arrays have shape (y, x)."""

    normalized_values: np.ndarray
    z: np.ndarray
    color_options: dict[str, Any]
    title: str
    ticks: dict[str, Any]


def compute_surface_shading(
    surface: DecisionSurface, target_class: int | None, *, normalize: bool, max_opacity: float
) -> SurfaceShading:
    """Shade `target_class`, or the predicted class at each point if that is None.

    The shading shows posteriors if `normalize` is true, and joint scores otherwise.
    """
    model = surface.feature_pair.model
    class_values = surface.posterior if normalize else surface.scores
    if target_class is None:
        values = np.take_along_axis(class_values, surface.predicted_classes[None], axis=0)[0]
        class_name = "winner"
    else:
        values = class_values[target_class]
        class_name = escape_plotly_text(model.display_names[target_class], max_length=24)
    if normalize:
        title = f"P({class_name})"
        tick_labels = ["0%", "50%", "100%"]
    else:
        # Joint scores can underflow, so they are drawn relative to their maximum.
        max_log_score = float(values.max())
        values = np.exp(values - max_log_score) if max_log_score > -np.inf else np.zeros_like(values)
        title = "Prior × likelihood"
        half_label = format_exponential(max_log_score - np.log(2), digits=2)
        tick_labels = ["0", half_label, format_exponential(max_log_score, digits=2)]
    ticks = {"tickvals": [0, 0.5, 1], "ticktext": tick_labels}
    if target_class is None:
        # The posterior of the predicted class is rarely below this, so the opacity starts to rise there.
        min_value = 1 / min(len(model.classes), 3) if normalize else 0
        intensities = np.clip((values - min_value) / (1 - min_value), 0, 1)
        z, color_options = _build_class_bands(surface.predicted_classes, intensities, max_opacity)
    else:
        z = values
        color_options = _build_single_class_options(get_class_color(target_class), max_opacity, title, ticks)
    return SurfaceShading(
        normalized_values=values, z=z.astype(np.float32), color_options=color_options, title=title, ticks=ticks
    )


def _build_single_class_options(color: str, max_opacity: float, title: str, ticks: dict[str, Any]) -> dict[str, Any]:
    color_scale = [
        [0, apply_opacity(color, _MIN_OPACITY)],
        [1, apply_opacity(color, max(max_opacity, _MIN_SINGLE_CLASS_OPACITY))],
    ]
    color_bar = {
        "thickness": 12,
        "len": HEATMAP_HEIGHT_FRACTION,
        "y": 0,
        "yanchor": "bottom",
        "xpad": 2,
        "tickfont": {"size": 12},
        "title": {"text": title, "side": "right", "font": {"size": 14}},
        **ticks,
        "outlinewidth": 0,
    }
    return {"colorscale": color_scale, "zmax": 1, "colorbar": color_bar}


def _build_class_bands(
    predicted_classes: np.ndarray, intensities: np.ndarray, max_opacity: float
) -> tuple[np.ndarray, dict[str, Any]]:
    """Return `z` and color options for one heatmap of all classes, each in its own band of the color scale."""
    classes = np.flatnonzero(np.bincount(predicted_classes.ravel() - NO_PREDICTION)) + NO_PREDICTION
    band_indices = np.searchsorted(classes, predicted_classes)
    z = band_indices + (1 - _COLOR_BAND_FRACTION) / 2 + _COLOR_BAND_FRACTION * intensities
    color_scale = []
    for band_index, class_index in enumerate(classes):
        color = NEUTRAL_COLOR if class_index == NO_PREDICTION else get_class_color(class_index)
        color_scale.append([band_index / len(classes), apply_opacity(color, _MIN_OPACITY)])
        color_scale.append([(band_index + 1) / len(classes), apply_opacity(color, max_opacity)])
    return z, {"colorscale": color_scale, "zmax": len(classes), "showscale": False}
