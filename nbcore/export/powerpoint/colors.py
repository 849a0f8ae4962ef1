"""Conversion of CSS colors to DrawingML colors. Those of the theme are written as references to it."""

import re
from typing import Any

import numpy as np
from plotly.colors import hex_to_rgb
from pptx.dml.color import RGBColor
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls

from nbcore.charts.style import ACCENT_COLOR

TEXT_COLOR = "#1f2733"
MUTED_COLOR = "#566070"
PANEL_COLOR = "#f1f2f8"
BACKGROUND_COLOR = "#ffffff"
_THEME_COLORS = {
    TEXT_COLOR: MSO_THEME_COLOR.TEXT_1,
    MUTED_COLOR: MSO_THEME_COLOR.TEXT_2,
    BACKGROUND_COLOR: MSO_THEME_COLOR.BACKGROUND_1,
    PANEL_COLOR: MSO_THEME_COLOR.BACKGROUND_2,
    ACCENT_COLOR: MSO_THEME_COLOR.ACCENT_1,
}
# DrawingML's unit for a fraction is a thousandth of a percent.
_OPAQUE_ALPHA = 100_000


def _parse_rgba(color: str) -> list[float]:
    """Return the red, green and blue in [0, 255] and the opacity in [0, 1] of a hex or `rgba()` color."""
    channels = hex_to_rgb(color) if color.startswith("#") else map(float, re.findall(r"[\d.]+(?:e-\d+)?", color))
    return [*channels, 1.0][:4]


def _composite_over_white(color: str) -> list[int]:
    *channels, opacity = _parse_rgba(color)
    return [round(255 + (channel - 255) * opacity) for channel in channels]


def set_color(color_format: Any, color: str) -> None:
    """Assign `color`, composited over white, to the python-pptx `color_format`."""
    if color in _THEME_COLORS:
        color_format.theme_color = _THEME_COLORS[color]
    else:
        color_format.rgb = RGBColor(*_composite_over_white(color))


def set_fill_color(fill: Any, color: str) -> None:
    """Make the python-pptx `fill` solid and opaque."""
    fill.solid()
    set_color(fill.fore_color, color)


def build_translucent_fill(color: str) -> Any:
    """Return an `a:solidFill` element that keeps the opacity of `color`. python-pptx has no API for opacity."""
    *channels, opacity = _parse_rgba(color)
    alpha = f'<a:alpha val="{round(opacity * _OPAQUE_ALPHA)}"/>'
    rgb = RGBColor(*map(round, channels))
    return parse_xml(f'<a:solidFill {nsdecls("a")}><a:srgbClr val="{rgb}">{alpha}</a:srgbClr></a:solidFill>')


def compute_heatmap_pixels(heatmap: dict[str, Any]) -> np.ndarray:
    """Return the RGB colors of the Plotly trace `heatmap` over white, as bytes of shape (y, x, 3)."""
    stops, colors = zip(*heatmap["colorscale"], strict=True)
    fractions = (np.asarray(heatmap["z"], float) - heatmap["zmin"]) / (heatmap["zmax"] - heatmap["zmin"])
    channels = np.transpose(list(map(_composite_over_white, colors)))
    return np.dstack([np.interp(np.nan_to_num(fractions), stops, channel) for channel in channels]).round().astype("u1")
