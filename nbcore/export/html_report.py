"""Self-contained HTML report with interactive charts."""

import json
from importlib import resources
from typing import Any

from jinja2 import Environment, StrictUndefined
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from nbcore.charts.style import PLOTLY_CONFIG, get_class_pair_colors, get_highlight_color
from nbcore.export.content import GENERATOR_CREDIT, REDACTED_SETTINGS, ReportContent, describe_disclosed_data
from nbcore.export.example_slides import summarize_example_values
from nbcore.export.slides import PREDICTION_TOPIC, STEPS_TOPIC, create_slide_builders
from nbcore.inspection.explanation import Explanation
from nbcore.presentation.message_highlighting import segment_message
from nbcore.presentation.setting_labels import format_setting_value, get_setting_label
from nbcore.settings import SETTING_SPECS

_CHART_HEIGHT = 280
_MAX_DISPLAYED_CHARACTERS = 1500
_MAX_DISPLAYED_VALUES = 8


def render_html_report(content: ReportContent) -> bytes:
    """Return the report of `content` as UTF-8 HTML, with one section per slide and Plotly's script inlined."""
    sections = {topic: build_slide() for topic, build_slide in create_slide_builders(content).items()}
    charts: dict[str, Any] = {
        f"chart-{index}": json.loads(to_json_plotly(slide.chart(height=_CHART_HEIGHT)))
        for index, slide in enumerate(sections.values())
        if slide.chart
    }
    template_source = (resources.files("nbcore.export") / "report.html").read_text(encoding="utf-8")
    template = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True).from_string(template_source)
    return template.render(
        content=content,
        sections=sections,
        example_topic=next((topic for topic in sections if topic in (STEPS_TOPIC, PREDICTION_TOPIC)), None),
        settings=_list_labeled_settings(content),
        message_segments=_build_highlighted_segments(content.explanation),
        example_values=summarize_example_values(content, _MAX_DISPLAYED_VALUES),
        charts=charts,
        plotly_config=PLOTLY_CONFIG,
        disclosure=describe_disclosed_data(content),
        generator_credit=GENERATOR_CREDIT,
        plotly_script=get_plotlyjs(),
    ).encode(errors="replace")


def _list_labeled_settings(content: ReportContent) -> list[tuple[str, str]]:
    """Return `content.setting_rows` with display labels and values."""
    settings = content.model.settings
    return [
        (
            get_setting_label(name) if name in SETTING_SPECS else name.capitalize(),
            format_setting_value(settings, name) if name in SETTING_SPECS and name not in REDACTED_SETTINGS else value,
        )
        for name, value in content.setting_rows
    ]


def _build_highlighted_segments(explanation: Explanation) -> list[tuple[str, str]]:
    """Split the message into (text, background color) pairs. A word has the color of the class that it favors."""
    predicted_class, contrast_class = explanation.ranked_classes[:2]
    pair_colors = get_class_pair_colors(predicted_class, contrast_class)
    segments = []
    for segment in segment_message(explanation, (predicted_class, contrast_class), _MAX_DISPLAYED_CHARACTERS):
        if isinstance(segment, str):
            segments.append((segment, ""))
        else:
            segments.append((segment.text, get_highlight_color(segment.contribution, pair_colors)))
    if len(explanation.example.message) > _MAX_DISPLAYED_CHARACTERS:
        segments.append(("…", ""))
    return [(text, background) for text, background in segments if text]
