"""Full-window rendering of one slide, and the slide navigation bar."""

import math
from bisect import bisect
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import accumulate
from typing import Any

import plotly.graph_objects as go
import streamlit as st
from markupsafe import Markup

from nbcore.export.content import ReportContent
from nbcore.export.example_slides import summarize_example_values
from nbcore.export.slide_content import Slide
from nbcore.export.slides import PREDICTION_TOPIC, STEPS_TOPIC
from nbcore.formatting.strings import truncate_text
from pages._ui.component_loader import load_component
from pages._ui.session.page_parameters import pop_link_parameter
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import get_workspace
from pages._ui.views.present.example_dialog import render_example_dialog_button
from pages._ui.views.present.state import PresentPageState
from pages._ui.widgets.calibration import render_calibration_offer
from pages._ui.widgets.explanation import render_highlighted_message, render_stepper, select_stepper_classes
from pages._ui.widgets.markup import add_word_breaks, render_caption, render_html, render_metric_cards, render_table
from pages._ui.widgets.plotly_chart import render_chart

_NAVIGATION_BAR_KEY = "deck_bar"
# The viewport scale is 1 at 1280 × 720; the chart height and font scale are multiplied by it.
_MIN_VIEWPORT_SCALE = 0.6
_MAX_VIEWPORT_SCALE = 4
_CHART_HEIGHT = 440
_CHART_FONT_SCALE = 1.35
_PIXELS_PER_REM = 16
# In pixels: the part of the offer's height that does not fit below a full-height chart.
_CALIBRATION_OFFER_HEIGHT = 24
# In rem: the height that a chart gains in a window taller than 16:9.
_MAX_EXTRA_HEIGHT = 15
# In rem. Between these bounds, the font size makes the prediction slide's message fill a constant area.
_MIN_MESSAGE_FONT_SIZE = 0.8
_MAX_MESSAGE_FONT_SIZE = 1.4
# In characters at a font size of 1 rem, for a side column of width 3 in 10.
_MESSAGE_CAPACITY = 280
# In rem, indexed by the number of other elements that compete for vertical space.
_STEPPER_FONT_SIZES = (1.45, 1.2, 1.1, 0.9)
# Lengths in characters. A longer headline gets a smaller font; a longer class name wraps.
_LONG_HEADLINE_LENGTH = 125
_MAX_TITLE_LENGTH = 80
_MAX_DISPLAYED_VALUES = 4
_MAX_SHORT_NAME_LENGTH = 18
_MESSAGE_LINE_LENGTH = 80
_DENSE_LINE_LENGTH = 110
# Heights of the bullet list, in lines of the dense style. A list taller than _MAX_REGULAR_LINES uses that style.
_MAX_DENSE_LINES = 15
_MAX_REGULAR_LINES = 0.55 * _MAX_DENSE_LINES
_MAX_BULLET_LINES = 3
_BULLET_SPACING_LINES = 0.55


def render_slide_controls(content: ReportContent, topics: Sequence[str]) -> tuple[str, float]:
    """Render the navigation bar, and return the current one of `topics` and the viewport scale."""
    state = get_page_state(PresentPageState)
    if slide_number := pop_link_parameter("slide", [str(index + 1) for index in range(len(topics))]):
        state.slide_index = int(slide_number) - 1
    slide_index = min(state.slide_index, len(topics) - 1)

    def handle_navigation() -> None:
        state.slide_index = max(int(st.session_state[_NAVIGATION_BAR_KEY].turn["index"]), 0)

    caption = " · ".join(
        filter(None, [content.threshold_description, truncate_text(content.deck_title, _MAX_TITLE_LENGTH)])
    )
    navigation_bar = load_component("deck")(
        key=_NAVIGATION_BAR_KEY,
        data={"topics": topics, "index": slide_index, "caption": caption, "dataset": get_workspace().id},
        default={"scale": 1, "extra_height": 0},
        on_turn_change=handle_navigation,
        on_scale_change=lambda: None,
        on_extra_height_change=lambda: None,
    )
    extra_height = min(max(int(navigation_bar.extra_height), 0), _MAX_EXTRA_HEIGHT)
    state.chart_height = _CHART_HEIGHT + _PIXELS_PER_REM * extra_height
    return topics[slide_index], min(max(float(navigation_bar.scale), _MIN_VIEWPORT_SCALE), _MAX_VIEWPORT_SCALE)


def render_slide(content: ReportContent, topic: str, slide: Slide, viewport_scale: float) -> None:
    """Render `slide` under the title `topic`, sized for `viewport_scale`."""
    with st.container(key="slide"):
        headline_class = "long" if len(slide.headline) > _LONG_HEADLINE_LENGTH else ""
        template = '<h1 class="nb-question">{}</h1><p class="nb-answer {}" aria-live="polite">{}</p>'
        render_html(template, slide.topic_label, headline_class, add_word_breaks(slide.headline))
        if topic == STEPS_TOPIC:
            _render_steps_slide(content, slide, viewport_scale)
            return
        has_two_columns = slide.chart and (slide.cards or slide.points)
        chart_height = get_page_state(PresentPageState).chart_height
        if topic == PREDICTION_TOPIC:
            chart_height -= _CALIBRATION_OFFER_HEIGHT
        message_length = len(content.explanation.example.message) if topic == PREDICTION_TOPIC else 0
        text_width = 4.5 if message_length > _MESSAGE_CAPACITY else 3
        figure_column, text_column = (
            st.columns([10 - text_width, text_width], gap="medium")
            if has_two_columns
            else (nullcontext(), nullcontext())
        )
        with figure_column:
            if slide.chart:
                render_chart(_scale_figure(slide.chart(height=chart_height), viewport_scale), f"deck {topic}")
            if slide.table:
                _render_slide_table(slide, viewport_scale)
        with text_column:
            if topic == PREDICTION_TOPIC:
                font_size = math.sqrt(_MESSAGE_CAPACITY * text_width / 3 / max(message_length, 1))
                _render_example(content, min(max(font_size, _MIN_MESSAGE_FONT_SIZE), _MAX_MESSAGE_FONT_SIZE))
                render_example_dialog_button(content.explanation.example)
            if slide.cards:
                render_metric_cards(slide.cards)
            if slide.points:
                _render_bullet_points(slide.points)
        if topic == PREDICTION_TOPIC:
            # Last, because fitting a calibration must not delay the slide.
            with figure_column:
                render_calibration_offer(content.explanation)


def _render_steps_slide(content: ReportContent, slide: Slide, viewport_scale: float) -> None:
    example = content.explanation.example
    is_briefing = content.briefing.preset == "briefing"
    with st.container(horizontal=True, vertical_alignment="top", key="slide_example"):
        with st.container():
            if is_briefing or content.model.counts.number_columns:
                # The table, or the stepper's Gaussian plots, leave space for one line only.
                _render_example_text(example.message or summarize_example_values(content, 3), max_length=105)
            else:
                _render_example(content)
        render_example_dialog_button(example)
    if is_briefing:
        _render_slide_table(slide, viewport_scale)
        return
    font_size = _compute_stepper_font_size(content) if viewport_scale > _MIN_VIEWPORT_SCALE else 1
    render_stepper(content.explanation, "deck_stepper", font_size=font_size)


def _compute_stepper_font_size(content: ReportContent) -> float:
    """Return the largest font size, in rem, at which the stepper fits on the slide."""
    model = content.model
    has_third_class = len(select_stepper_classes(content.explanation)) == 3
    has_gaussians = bool(model.counts.number_columns)
    has_long_message = not has_gaussians and len(content.explanation.example.message) > _MESSAGE_LINE_LENGTH
    has_long_names = any(len(name) > _MAX_SHORT_NAME_LENGTH for name in model.display_names)
    return _STEPPER_FONT_SIZES[sum([has_third_class, has_gaussians, has_long_message, has_long_names])]


def _render_example(content: ReportContent, font_size: float = _MAX_MESSAGE_FONT_SIZE) -> None:
    render_highlighted_message(content.explanation, "deck_message", font_size=font_size)
    if values_text := summarize_example_values(content, _MAX_DISPLAYED_VALUES):
        _render_example_text(values_text, max_length=200)


def _render_example_text(text: str, max_length: int) -> None:
    render_html('<p class="nb-values" dir="auto">{}</p>', truncate_text(text, max_length))


def _render_slide_table(slide: Slide, viewport_scale: float) -> None:
    header, *rows = slide.table
    height = get_page_state(PresentPageState).chart_height * max(viewport_scale, 1)
    render_table(header, rows, align_left=True, height=round(height))


def _render_bullet_points(points: Sequence[str]) -> None:
    truncated_points = [truncate_text(point, _MAX_BULLET_LINES * _DENSE_LINE_LENGTH) for point in points]
    heights = [math.ceil(len(point) / _DENSE_LINE_LENGTH) + _BULLET_SPACING_LINES for point in truncated_points]
    cumulative_heights = list(accumulate(heights))
    visible_points = truncated_points[: bisect(cumulative_heights, _MAX_DENSE_LINES)]
    items_html = Markup().join(Markup("<li>{}</li>").format(add_word_breaks(point)) for point in visible_points)
    list_class = "dense" if cumulative_heights[-1] > _MAX_REGULAR_LINES else ""
    render_html('<ul class="nb-points {}">{}</ul>', list_class, items_html)
    if omitted_count := len(points) - len(visible_points):
        render_caption(f"The report lists {omitted_count} more.")


def _scale_figure(figure: go.Figure, viewport_scale: float) -> go.Figure:
    """Return `figure` with its fonts, top margin and height enlarged for projection."""
    if viewport_scale <= _MIN_VIEWPORT_SCALE:
        return figure
    font_scale = _CHART_FONT_SCALE * viewport_scale
    figure_json = _scale_fonts(figure.to_plotly_json(), font_scale)
    layout = figure_json["layout"]
    layout["margin"]["t"] *= font_scale
    layout["height"] = round(layout["height"] * viewport_scale)
    return go.Figure(figure_json, _validate=False)


def _scale_fonts(node: Any, factor: float, parent_key: str = "") -> Any:
    """Return a copy of the Plotly JSON `node` with every font size multiplied by `factor`."""
    if parent_key == "data":
        return [_scale_fonts(trace, factor) for trace in node]
    if not isinstance(node, dict):
        return node
    if parent_key.endswith("font") and "size" in node:
        return node | {"size": round(node["size"] * factor)}
    return {key: _scale_fonts(child, factor, key) for key, child in node.items()}
