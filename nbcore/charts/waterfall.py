"""The waterfall chart from prior to posterior."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from nbcore.charts.odds_scale import OddsScale
from nbcore.charts.style import (
    NEUTRAL_COLOR,
    ROW_LINE_LENGTH,
    apply_opacity,
    build_axis_layout,
    build_category_ticks,
    build_figure,
    compute_color_distance,
    count_label_lines,
    escape_plotly_text,
    get_class_pair_colors,
    wrap_plotly_text,
)
from nbcore.formatting.numbers import format_class_probability, format_odds
from nbcore.inspection.explanation import Explanation
from nbcore.inspection.odds_path import OddsPath, compute_odds_path
from nbcore.inspection.score_steps import compute_score_steps
from nbcore.inspection.word_attribution import group_terms_by_word
from nbcore.presentation.score_breakdown import format_step_label
from nbcore.presentation.threshold_summaries import describe_threshold_outcome

# The share of the axis on each side of the boundary, before it is widened: at least, and per character of a heading.
_MIN_SIDE_FRACTION = 0.35
_SIDE_FRACTION_PER_CHARACTER = 0.02
_HEADING_LINE_LENGTH = 28
# Row labels that are longer than this leave the bars little width, so the headings wrap sooner.
_MAX_SHORT_ROW_LABEL_LENGTH = 36
_SHORT_HEADING_LINE_LENGTH = 16
_BLACK_AND_WHITE = ("#000000", "#ffffff")
# In pixels.
_HEADING_LINE_HEIGHT = 18
_MIN_ROW_HEIGHT = 16
_NARROW_LINE_HEIGHT = 14.5
_MARGIN_HEIGHT = 90


class _LayoutLimits(NamedTuple):
    """Line lengths are in characters. `label_padding` is the room for a bar's label, relative to the bars' span."""

    row_line_length: int
    title_line_length: int
    tick_count: int
    label_padding: float


_WIDE_LIMITS = _LayoutLimits(ROW_LINE_LENGTH, title_line_length=76, tick_count=5, label_padding=0.26)
_NARROW_LIMITS = _LayoutLimits(row_line_length=22, title_line_length=44, tick_count=2, label_padding=0.6)


@dataclass(frozen=True, eq=False)
class _Waterfall:
    """The rows of a waterfall. The first is the baseline and the last is the total; both start at the boundary."""

    explanation: Explanation
    path: OddsPath
    scale: OddsScale
    # Unescaped. The predicted class's side comes first.
    side_names: list[str]
    side_colors: tuple[str, str]
    row_labels: list[str]
    # The baseline row is hidden if it is 0 by construction.
    first_row: int
    # After each row, clipped to the chart if infinite.
    bar_ends: np.ndarray

    def build_axes(self, limits: _LayoutLimits, min_side_fraction: float = 0) -> dict[str, Any]:
        """Return the x axis and the axis of row labels."""
        boundary = self.path.boundary
        low, high = min(self.bar_ends.min(), boundary), max(self.bar_ends.max(), boundary)
        padding = limits.label_padding * max(high - low, self.scale.min_span)
        x_min, x_max = low - 0.7 * padding, high + padding
        side_width = min_side_fraction * (x_max - x_min)
        x_range = [min(x_min, boundary - side_width), max(x_max, boundary + side_width)]
        labels = [wrap_plotly_text(label, limits.row_line_length) for label in self.row_labels]
        labels[-1] = f"<b>{labels[-1]}</b>"
        ticks = self.scale.build_ticks(x_range[0], x_range[1], limits.tick_count)
        return {
            "xaxis": build_axis_layout(self._format_axis_title(limits.title_line_length), range=x_range, **ticks),
            "yaxis": build_axis_layout(range=[len(labels) - 0.4, self.first_row - 0.6], **build_category_ticks(labels)),
        }

    def _format_axis_title(self, line_length: int) -> str:
        if self.scale.uses_points:
            titles = ["Points for {}; each doubles the odds", "Points; each doubles the odds"]
        elif self.scale.has_percentages:
            titles = ["Chance of {}", "Chance of the verdict"]
        else:
            titles = ["Odds of {} against {}", "Odds of the verdict against its rival"]
        title = titles[0].format(*self.side_names)
        lines = [escape_plotly_text(title if len(title) <= line_length else titles[1], line_length)]
        if outcome := describe_threshold_outcome(self.explanation.model, self.explanation.scores):
            lines.append(wrap_plotly_text(outcome, line_length, max_length=2 * line_length + 40))
        return "<br>".join(lines)


def plot_waterfall(
    explanation: Explanation, contrast_class: int | None = None, *, max_contributions: int = 9, height: int = 360
) -> go.Figure:
    """Plot the `OddsPath` of the predicted class against `contrast_class`, by default the runner-up.

    The right-hand column is the model's probability of the predicted class, among all classes. The words and columns
    beyond the largest `max_contributions` share one bar. `layout.meta` holds the options of components/chart.js.
    """
    explanation = group_terms_by_word(explanation)
    model = explanation.model
    start_label = "Prior" if model.has_prior else "Start"
    if explanation.empty_log_likelihood is not None:
        start_label = "Empty message"
    predicted_class, runner_up = explanation.ranked_classes[:2]
    class_pair = [predicted_class, runner_up if contrast_class is None else contrast_class]
    steps = compute_score_steps(explanation, class_pair, max_contributions)
    path = compute_odds_path(model, steps, *class_pair)
    log_odds = np.append(path.log_odds, path.log_odds[-1])
    finite_log_odds = np.append(log_odds[np.isfinite(log_odds)], [path.boundary - 0.5, path.boundary + 0.5])
    overflow = 0.24 * np.ptp(finite_log_odds)
    labeled_values = np.concatenate([log_odds, path.contributions, [path.boundary]])
    is_one_vs_rest = path.has_threshold and len(model.classes) > 2
    # Odds convert to the model's probability of the predicted class only if they are against all other classes.
    is_probability = len(model.classes) == 2 or (is_one_vs_rest and predicted_class == model.positive_class_index)
    waterfall = _Waterfall(
        explanation=explanation,
        path=path,
        scale=OddsScale.from_values(labeled_values, is_probability=is_probability),
        side_names=[
            "all others" if is_one_vs_rest and index != model.positive_class_index else model.display_names[index]
            for index in class_pair
        ],
        side_colors=get_class_pair_colors(*class_pair),
        row_labels=[
            start_label,
            *(format_step_label(explanation, step) for step in steps[1:]),
            "Posterior" if model.has_prior else "Result",
        ],
        first_row=0 if model.has_prior else 1,
        bar_ends=np.clip(log_odds, finite_log_odds.min() - overflow, finite_log_odds.max() + overflow),
    )
    probability_labels = [
        "neither" if np.isneginf(scores.max()) else escape_plotly_text(format_class_probability(scores, class_pair[0]))
        for scores in [*(step.log_scores for step in steps), explanation.scores]
    ]
    # Plotly draws the right-hand axis only if a trace uses it.
    right_axis_trace = {"type": "scatter", "x": [None], "y": [None], "yaxis": "y2", "hoverinfo": "skip"}
    layout = _build_layout(waterfall, height)
    layout["yaxis2"] = build_axis_layout(
        range=layout["yaxis"]["range"], overlaying="y", side="right", **build_category_ticks(probability_labels)
    )
    traces = [_build_bar_trace(waterfall, log_odds), _build_connector_trace(waterfall), right_axis_trace]
    return build_figure(traces, showlegend=False, bargap=0.25, **layout)


def _build_bar_trace(waterfall: _Waterfall, log_odds: np.ndarray) -> dict[str, Any]:
    path, scale, bar_ends = waterfall.path, waterfall.scale, waterfall.bar_ends
    contributions = np.append(path.contributions, log_odds[-1])
    contributions[[0, -1]] -= path.boundary
    bar_starts = np.concatenate([[path.boundary], bar_ends[:-2], [path.boundary]])
    predicted_color, contrast_color = waterfall.side_colors
    colors = [
        predicted_color if contribution > 0 else contrast_color if contribution < 0 else NEUTRAL_COLOR
        for contribution in contributions
    ]
    fill_colors = [apply_opacity(colors[0], 0.45), *colors[1:]]
    bar_labels = [
        scale.format_total(log_odds[0]),
        *map(scale.format_step, contributions[1:-1]),
        scale.format_total(log_odds[-1]),
    ]
    sides = " against ".join(escape_plotly_text(name) for name in waterfall.side_names)
    format_tooltip_odds = scale.format_total if scale.is_magnified else format_odds
    tooltips = [
        f"<b>{escape_plotly_text(label)}</b><br>{sides}: {format_tooltip_odds(value)}"
        for label, value in zip(waterfall.row_labels, log_odds, strict=True)
    ]
    rows = slice(waterfall.first_row, None)
    return {
        "type": "bar",
        "orientation": "h",
        "y": list(range(len(bar_ends))[rows]),
        "base": bar_starts[rows].tolist(),
        "x": (bar_ends - bar_starts)[rows].tolist(),
        "marker": {"color": fill_colors[rows], "line": {"color": colors[rows], "width": 1}},
        "text": bar_labels[rows],
        # The total's label is the longest, so it goes inside its bar if it fits.
        "textposition": [*["outside"] * (len(bar_labels[rows]) - 1), "auto"],
        "textangle": 0,
        "constraintext": "none",
        "textfont": {"size": 13},
        "insidetextfont": {"color": max(_BLACK_AND_WHITE, key=lambda color: compute_color_distance(color, colors[-1]))},
        "cliponaxis": False,
        "hovertext": tooltips[rows],
        "hoverinfo": "text",
    }


def _build_connector_trace(waterfall: _Waterfall) -> dict[str, Any]:
    """Return a vertical segment from the end of each bar to the next row. None separates the segments."""
    bar_ends, first_row = waterfall.bar_ends, waterfall.first_row
    return {
        "type": "scatter",
        "mode": "lines",
        "x": [x for bar_end in bar_ends[first_row:-1].tolist() for x in (bar_end, bar_end, None)],
        "y": [y for row in range(first_row, len(bar_ends) - 1) for y in (row + 0.37, row + 0.63, None)],
        "line": {"color": NEUTRAL_COLOR, "width": 1},
        "hoverinfo": "skip",
    }


def _build_layout(waterfall: _Waterfall, max_height: int) -> dict[str, Any]:
    """Return the arguments of `build_figure`, except for the right-hand axis."""
    path = waterfall.path
    row_count = len(waterfall.row_labels)
    predicted_color, contrast_color = waterfall.side_colors
    has_long_labels = max(map(len, waterfall.row_labels)) > _MAX_SHORT_ROW_LABEL_LENGTH
    line_length = _SHORT_HEADING_LINE_LENGTH if has_long_labels else _HEADING_LINE_LENGTH
    predicted_name, contrast_name = (wrap_plotly_text(name, line_length) for name in waterfall.side_names)
    heading_length = min(max(map(len, waterfall.side_names)), _HEADING_LINE_LENGTH)
    axes = waterfall.build_axes(_WIDE_LIMITS, max(_MIN_SIDE_FRACTION, _SIDE_FRACTION_PER_CHARACTER * heading_length))
    x_min, x_max = axes["xaxis"]["range"]
    boundary_x = (path.boundary - x_min) / (x_max - x_min)
    side_headings = [
        _build_heading(f"<b>◀ {contrast_name}</b>", boundary_x, "right", xshift=-4, font={"color": contrast_color}),
        _build_heading(f"<b>{predicted_name} ▶</b>", boundary_x, "left", xshift=4, font={"color": predicted_color}),
    ]
    annotations = [
        _build_heading("Chance so far", 1, "center", xshift=12)
        if len(waterfall.explanation.model.classes) == 2
        else _build_heading("Overall<br>chance", 1, "left")
    ]
    if path.has_threshold:
        # The last bar extends to the right of the boundary, so its row is empty on the left.
        position = {"x": path.boundary, "y": row_count - 1, "xanchor": "right"}
        annotations.append(position | {"text": "threshold", "showarrow": False})
    boundary_line = {"color": NEUTRAL_COLOR} | ({"width": 2, "dash": "dash"} if path.has_threshold else {"width": 1})
    boundary_shape = {"type": "line", "x0": path.boundary, "x1": path.boundary, "yref": "paper", "y0": 0, "y1": 1}
    extra_height = _HEADING_LINE_HEIGHT * max(item["text"].count("<br>") for item in side_headings + annotations)
    min_height = _MARGIN_HEIGHT + extra_height + _MIN_ROW_HEIGHT * count_label_lines(axes["yaxis"]) * row_count
    return axes | {
        "height": min(max_height, 150 + extra_height + 44 * row_count),
        "top_margin": 26 + extra_height,
        "shapes": [boundary_shape | {"line": boundary_line, "layer": "above" if path.has_threshold else "below"}],
        "annotations": side_headings + annotations,
        "meta": {"minHeight": min_height, "narrow": _build_narrow_layout(waterfall, annotations)},
    }


def _build_narrow_layout(waterfall: _Waterfall, annotations: list[dict[str, Any]]) -> dict[str, Any]:
    """Return the layout options for a phone, where each side's heading needs a whole line."""
    predicted_name, contrast_name = (wrap_plotly_text(name, line_length=52) for name in waterfall.side_names)
    template = '<span style="color:{1}"><b>◀ {2}</b></span><br><span style="color:{0}"><b>{3} ▶</b></span>'
    title = template.format(*waterfall.side_colors, contrast_name, predicted_name)
    heading_line_count = annotations[0]["text"].count("<br>") + 1
    top_margin = _HEADING_LINE_HEIGHT * (title.count("<br>") + 1 + heading_line_count) + 6
    axes = waterfall.build_axes(_NARROW_LIMITS)
    row_height = round(_NARROW_LINE_HEIGHT * max(count_label_lines(axes["yaxis"]), 2))
    return axes | {
        "height": _MARGIN_HEIGHT + top_margin + row_height * len(waterfall.row_labels),
        "annotations": annotations,
        "margin": {"l": 10, "r": 10, "t": top_margin, "b": 10},
        "title": {"text": title, "x": 0.5, "y": 1, "yanchor": "top", "pad": {"t": 16}, "font": {"size": 15}},
    }


def _build_heading(text: str, x: float, xanchor: str, **options: Any) -> dict[str, Any]:
    position = {"xref": "paper", "yref": "paper", "x": x, "y": 1, "xanchor": xanchor, "yanchor": "bottom"}
    return position | {"showarrow": False, "text": text, "align": xanchor} | options
