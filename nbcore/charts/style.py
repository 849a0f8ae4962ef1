"""Shared chart styling: class colors, a layout for light and dark themes, and text escaping."""

import colorsys
import html
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

from nbcore.formatting.strings import MAX_NAME_LENGTH, isolate_bidi_text, truncate_name

# Mid-tones based on the Okabe-Ito palette: distinguishable with common color vision deficiencies, on white and black.
PALETTE = ("#2b7fd0", "#e8710a", "#009e73", "#cc79a7", "#56b4e9", "#b8a000", "#8e6fd8", "#96694a")
NEUTRAL_COLOR = "#8a94a0"
# For series that belong to no class, so it is not in `PALETTE`.
ACCENT_COLOR = "#6a5ee6"
GRID_COLOR = "rgba(128,128,128,0.18)"
REFERENCE_LINE = {"color": NEUTRAL_COLOR, "dash": "dash", "width": 2}
PLOTLY_CONFIG = {"displayModeBar": False, "showSendToCloud": False, "responsive": True}
# For a name that cannot wrap: in the title of a vertical axis.
MAX_TITLE_NAME_LENGTH = 40
# The characters in one line of a row's label, in a wide chart and on a phone.
ROW_LINE_LENGTH = 50
NARROW_ROW_LINE_LENGTH = 26
# Ends a line inside a word, so that the lines can be joined again. It starts with a zero-width space.
INTRAWORD_LINE_BREAK = "\u200b<br>"
# Between two compared classes. Colors of `PALETTE` differ in hue, so they need less distance than generated ones.
MIN_PALETTE_COLOR_DISTANCE = 0.25
_MIN_GENERATED_COLOR_DISTANCE = 0.5

# In pixels.
_AXIS_HEIGHT = 90
_NARROW_LINE_HEIGHT = 15
_LEGEND_LINE_HEIGHT = 20
# As a fraction of the hue circle.
_GOLDEN_ANGLE = 0.381966
_VIOLET_HUE = 0.76
_SATURATION = 0.6
# A word's highlight has opacity _MAX_HIGHLIGHT_OPACITY × tanh(|contribution| / _CONTRIBUTION_SCALE).
_MAX_HIGHLIGHT_OPACITY = 0.55
_CONTRIBUTION_SCALE = 3


def get_class_color(class_index: int | np.integer) -> str:
    """Return the hex color of `class_index`: from `PALETTE`, or generated when the palette is exhausted."""
    if class_index < len(PALETTE):
        return PALETTE[class_index]
    class_index = int(class_index)
    # Golden-angle increments keep the hues of consecutive classes far apart.
    hue = class_index * _GOLDEN_ANGLE % 1
    # Violet is perceived as dark and yellow as light. Compensating keeps both visible in either theme.
    lightness = 0.46 + 0.11 * math.cos(math.tau * (hue - _VIOLET_HUE)) + 0.05 * (class_index % 3)
    channels = colorsys.hls_to_rgb(hue, lightness, _SATURATION)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)


def get_class_pair_colors(first_class: int, second_class: int) -> tuple[str, str]:
    """Return the colors of two classes. If they are alike, the second is replaced by blue or orange."""
    first_color, second_color = get_class_color(first_class), get_class_color(second_class)
    are_in_palette = max(first_class, second_class) < len(PALETTE)
    min_distance = MIN_PALETTE_COLOR_DISTANCE if are_in_palette else _MIN_GENERATED_COLOR_DISTANCE
    if compute_color_distance(first_color, second_color) < min_distance:
        second_color = max(PALETTE[:2], key=lambda color: compute_color_distance(first_color, color))
    return first_color, second_color


def compute_color_distance(first_color: str, second_color: str) -> float:
    """Return the distance of two hex colors in luma, blue-yellow and, at a quarter of the weight, red-green."""
    channel_pairs = zip(bytes.fromhex(first_color[1:]), bytes.fromhex(second_color[1:]), strict=True)
    red, green, blue = ((first - second) / 255 for first, second in channel_pairs)
    return math.hypot(0.3 * red + 0.59 * green + 0.11 * blue, blue - (red + green) / 2, (red - green) / 4)


def apply_opacity(hex_color: str, opacity: float) -> str:
    """Return `hex_color` as a CSS `rgba()` color with an `opacity` in [0, 1]."""
    red, green, blue = hex_to_rgb(hex_color)
    return f"rgba({red},{green},{blue},{opacity:.3g})"


def get_highlight_color(contribution: float, pair_colors: Sequence[str]) -> str:
    """Return the background of a word whose `contribution`, in log odds, favors the first color's class if positive."""
    opacity = _MAX_HIGHLIGHT_OPACITY * math.tanh(abs(contribution) / _CONTRIBUTION_SCALE)
    return apply_opacity(pair_colors[1 if contribution < 0 else 0], opacity)


def escape_plotly_text(text: str, max_length: int = MAX_NAME_LENGTH) -> str:
    """Truncate user `text` to `max_length` and escape the HTML, `$…$` and `%{…}` that Plotly would interpret."""
    single_line = truncate_name(" ".join(text.split()), max_length)
    escaped = html.escape(isolate_bidi_text(single_line), quote=False)
    return escaped.replace("$", "&#36;").replace("%", "&#37;")


def wrap_plotly_text(text: str, line_length: int, max_length: int = MAX_NAME_LENGTH) -> str:
    """Like `escape_plotly_text`, in lines of `line_length` that end at a space or an underscore where possible."""
    text = truncate_name(" ".join(text.split()), max_length)
    lines = re.findall(rf".{{1,{line_length}}}(?: |$|(?<=_))|.{{{line_length}}}", text)
    return "".join(
        escape_plotly_text(line, line_length) + ("<br>" if line.endswith((" ", "_")) else INTRAWORD_LINE_BREAK)
        for line in lines[:-1]
    ) + escape_plotly_text("".join(lines[-1:]), line_length)


def list_plotly_forms(name: str) -> list[str]:
    """Return the user's `name` as it appears in the title of a horizontal axis, of a vertical axis, and in a legend."""
    return [
        escape_plotly_text(name),
        escape_plotly_text(name, MAX_TITLE_NAME_LENGTH),
        wrap_plotly_text(name, NARROW_ROW_LINE_LENGTH),
    ]


def build_axis_layout(title: str = "", **options: Any) -> dict[str, Any]:
    """Return the default Plotly axis layout, overridden by `options`."""
    return {
        # Plotly reserves space even for an empty title.
        "title": {"text": title, "standoff": 10, "font": {"size": 14}} if title else {},
        "ticklabelstandoff": 6,
        "tickfont": {"size": 13},
        "automargin": True,
        "gridcolor": GRID_COLOR,
        "ticks": "",
        "tickcolor": NEUTRAL_COLOR,
        "zeroline": False,
    } | options


def convert_to_scene_axis(axis_layout: dict[str, Any]) -> dict[str, Any]:
    """Return the result of `build_axis_layout` without the options that are invalid on a 3-D axis."""
    options = {key: value for key, value in axis_layout.items() if key not in ("automargin", "ticklabelstandoff")}
    return options | {"title": {key: value for key, value in axis_layout["title"].items() if key != "standoff"}}


def build_category_ticks(labels: Sequence[str]) -> dict[str, Any]:
    """Return options that label coordinates 0, 1, 2…, so that Plotly neither parses "007" nor merges equal labels."""
    ticks = {"tickmode": "array", "tickvals": list(range(len(labels))), "ticktext": list(labels)}
    # By default, Plotly hides a label that would cross the edge of the figure.
    return ticks | {"showgrid": False, "ticklabeloverflow": "allow"}


def build_row_axis(names: Sequence[str], line_length: int = ROW_LINE_LENGTH, title: str = "") -> dict[str, Any]:
    """Return a vertical axis with the unescaped `names` from top to bottom, wrapped at `line_length`."""
    labels = [wrap_plotly_text(name, line_length) for name in names]
    return build_axis_layout(title, range=[max(len(names), 1) - 0.5, -0.5], **build_category_ticks(labels))


def count_label_lines(axis_layout: dict[str, Any]) -> int:
    """Return the number of lines of the tallest tick label of `axis_layout`."""
    return max((label.count("<br>") + 1 for label in axis_layout["ticktext"]), default=1)


def compute_wrapped_legend_height(traces: Sequence[dict[str, Any]]) -> int:
    """Return the pixels that the distinct wrapped names of `traces` take in a legend of one column."""
    names = {trace.get("name", "") for trace in traces}
    return sum(_LEGEND_LINE_HEIGHT * (name.count("<br>") + 1) for name in names if "<br>" in name)


def build_narrow_rows(
    names: Sequence[str], min_height: int, line_length: int = NARROW_ROW_LINE_LENGTH, title: str = ""
) -> dict[str, Any]:
    """Return the layout options that give each of the wrapped `names` a tall enough row on a phone."""
    axis = build_row_axis(names, line_length, title)
    line_count = count_label_lines(axis)
    return {"yaxis": axis, "height": max(min_height, _AXIS_HEIGHT + _NARROW_LINE_HEIGHT * line_count * len(names))}


def build_point_trace(name: str, x: float, y: float, color: str) -> dict[str, Any]:
    """Return a ring that marks the point (`x`, `y`) of a curve, with the legend entry `name`."""
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "x": [x],
        "y": [y],
        "marker": {"size": 13, "color": "white", "line": {"color": color, "width": 3}},
        "hoverinfo": "skip",
    }


def build_figure(
    traces: Sequence[dict[str, Any]], height: int = 360, *, top_margin: int = 42, **layout: Any
) -> go.Figure:
    """Build a figure from unvalidated dictionaries, which is several times faster than from trace objects.

    The default `top_margin` fits a legend. `layout` overrides the default layout. For a figure that leaves the
    library, see `build_standalone_figure`.
    """
    default_layout = {
        "template": {"layout": {}},
        "height": height,
        "margin": {"l": 10, "r": 10, "t": top_margin, "b": 10},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "font": {"size": 14},
        "legend": {"orientation": "h", "x": 0, "y": 1.0, "yanchor": "bottom"},
        "dragmode": False,
    }
    return go.Figure({"data": list(traces), "layout": default_layout | layout}, _validate=False)
