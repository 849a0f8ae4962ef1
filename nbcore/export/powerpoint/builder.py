"""Layout of the slides in a 16:9 presentation. All lengths and font sizes are in points."""

import io
import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import batched
from typing import Any, NamedTuple

from pptx.util import Pt

from nbcore.charts.style import ACCENT_COLOR
from nbcore.export.content import ReportContent
from nbcore.export.example_slides import summarize_example_values
from nbcore.export.powerpoint.charts import add_figure
from nbcore.export.powerpoint.colors import MUTED_COLOR, PANEL_COLOR, set_fill_color
from nbcore.export.powerpoint.tables import add_table, is_table_legible
from nbcore.export.powerpoint.template import (
    BODY_BOX,
    TITLE_BOX,
    TITLE_FONT_SIZE,
    add_page,
    create_presentation,
    move_shape,
)
from nbcore.export.powerpoint.text import (
    TEXT_INSET,
    Box,
    Paragraph,
    add_text_box,
    estimate_text_height,
    fit_font_size,
    sanitize_text,
    write_paragraphs,
)
from nbcore.export.slide_content import Slide
from nbcore.export.slides import PREDICTION_TOPIC, STEPS_TOPIC, create_slide_builders
from nbcore.formatting.strings import truncate_text

_TOPIC_BOX = Box(40, 18, 880, 28)
_SIDEBAR_WIDTH = 240
_GAP = 14
_CARD_MARGIN = 6
_MAX_CARD_HEIGHT = 220
_MAX_CAPTION_HEIGHT = 110
_CAPTION_FONT_SIZE = 16
_MAX_POINT_SPACING = 26
# In pixels. It limits the number of classes in a confusion matrix.
_CHART_HEIGHT = 270
_MAX_POINTS = 7
_MAX_MESSAGE_LENGTH = 600
_MAX_VALUE_COUNT = 4
_MAX_VALUES_LENGTH = 200
_MAX_TITLE_LENGTH = 80


class _BodyLayout(NamedTuple):
    """The rectangle of each part of a slide's body. That of an absent part is not used."""

    chart: Box
    table: Box
    cards: Box
    text: Box


def build_presentation(content: ReportContent) -> bytes:
    """Return the slides of `content` as a .pptx file."""
    presentation = create_presentation(content.deck_title)
    title = truncate_text(content.deck_title, _MAX_TITLE_LENGTH)
    footer = " · ".join(filter(None, [title, content.threshold_description]))
    for topic, build_slide in create_slide_builders(content).items():
        slide = build_slide()
        example = _format_example(content) if topic in (STEPS_TOPIC, PREDICTION_TOPIC) else []
        parts = _paginate_slide(slide, example)
        for number, part in enumerate(parts, start=1):
            heading = slide.topic_label if len(presentation.slides) else f"{title} · {slide.topic_label}"
            if len(parts) > 1:
                heading += f" ({number} of {len(parts)})"
            paragraphs = _list_paragraphs(part, example)
            page = add_page(presentation, footer, has_text=bool(paragraphs))
            _add_headings(page.shapes, heading, slide.headline)
            _add_body(page, part, paragraphs, is_paginated=len(parts) > 1)
            page.notes_slide.notes_text_frame.text = sanitize_text(slide.notes or slide.headline)
    buffer = io.BytesIO()
    presentation.save(buffer)
    return buffer.getvalue()


def _paginate_slide(slide: Slide, example: Sequence[Paragraph]) -> list[Slide]:
    """Split a long list, or a table that would be illegible, over several slides."""
    if len(slide.table) > 1:
        header, *rows = slide.table
        box = _compute_body_layout(slide, _list_paragraphs(slide, example)).table
        for page_count in range(1, len(rows) + 1):
            tables = [[header, *batch] for batch in _split_evenly(rows, page_count)]
            if all(is_table_legible(table, box) for table in tables):
                return [replace(slide, table=table) for table in tables]
    if len(slide.points) > _MAX_POINTS:
        page_count = math.ceil(len(slide.points) / _MAX_POINTS)
        return [replace(slide, points=batch) for batch in _split_evenly(slide.points, page_count)]
    return [slide]


def _split_evenly[T](items: Sequence[T], batch_count: int) -> list[tuple[T, ...]]:
    return list(batched(items, math.ceil(len(items) / batch_count), strict=False))


def _format_example(content: ReportContent) -> list[Paragraph]:
    example = content.explanation.example
    texts = [f"“{truncate_text(example.message, _MAX_MESSAGE_LENGTH)}”"] if example.message else []
    if example.values:
        summary = summarize_example_values(content, _MAX_VALUE_COUNT)
        texts.append(truncate_text(summary, _MAX_VALUES_LENGTH))
    return [Paragraph(text, is_bold=not index) for index, text in enumerate(texts)]


def _list_paragraphs(slide: Slide, example: Sequence[Paragraph]) -> list[Paragraph]:
    return [*example, *(Paragraph(point, has_bullet=len(slide.points) > 1) for point in slide.points)]


def _add_headings(shapes: Any, topic: str, headline: str) -> None:
    paragraphs = [Paragraph(headline, is_bold=True)]
    write_paragraphs(shapes.title.text_frame, paragraphs, fit_font_size(paragraphs, TITLE_BOX, TITLE_FONT_SIZE))
    add_text_box(shapes, [Paragraph(topic, is_bold=True, color=ACCENT_COLOR)], _TOPIC_BOX, 15)


def _compute_body_layout(slide: Slide, paragraphs: Sequence[Paragraph]) -> _BodyLayout:
    """Put the text above a table and beside a chart, and the cards above the text."""
    has_figure = bool(slide.chart or slide.table)
    text_box = figure_box = BODY_BOX
    if slide.table and paragraphs and not (slide.chart or slide.cards):
        height = min(estimate_text_height(paragraphs, BODY_BOX.width, _CAPTION_FONT_SIZE) + 1, _MAX_CAPTION_HEIGHT)
        text_box, figure_box = BODY_BOX._replace(height=height), BODY_BOX.apply_margins(0, height + TEXT_INSET, 0, 0)
    elif has_figure and (paragraphs or slide.cards):
        figure_box, text_box = _split_box(BODY_BOX, [BODY_BOX.width - _SIDEBAR_WIDTH, _SIDEBAR_WIDTH], is_row=True)
    chart_box = table_box = figure_box
    if slide.chart and slide.table:
        chart_box, table_box = _split_box(figure_box, [3, 2], is_row=False)
    cards_box = text_box
    if slide.cards and paragraphs:
        card_weight = len(slide.cards) * 1.5 if has_figure else 3
        cards_box, text_box = _split_box(text_box, [card_weight, min(len(paragraphs) + 0.5, 3)], is_row=False)
    # Text starts inside the margin of its box, and a fill starts at the edge.
    table_box, cards_box = (box.apply_margins(TEXT_INSET, 0, 0, 0) for box in (table_box, cards_box))
    return _BodyLayout(chart_box, table_box, cards_box, text_box)


def _add_body(page: Any, slide: Slide, paragraphs: Sequence[Paragraph], *, is_paginated: bool) -> None:
    layout = _compute_body_layout(slide, paragraphs)
    has_figure = bool(slide.chart or slide.table)
    if slide.chart:
        add_figure(page.shapes, slide.chart(height=_CHART_HEIGHT), layout.chart)
    if slide.table:
        add_table(page.shapes, slide.table, layout.table, is_paginated=is_paginated)
    for shape in page.shapes:
        if shape.has_chart or shape.has_table:
            alternative_text = f"{'Chart' if shape.has_chart else 'Table'}: {slide.headline}"
            shape.element.xpath(".//p:cNvPr")[0].set("descr", sanitize_text(alternative_text))
    if slide.cards:
        _add_cards(page.shapes, slide.cards, layout.cards, is_row=not has_figure)
    if paragraphs:
        placeholder = page.placeholders[1]
        move_shape(placeholder, layout.text)
        font_size = fit_font_size(paragraphs, layout.text, 17 if has_figure else 20 if slide.cards else 24)
        spare_height = layout.text.height - estimate_text_height(paragraphs, layout.text.width, font_size)
        spacing = min(max(spare_height, 0) / len(paragraphs), TEXT_INSET if has_figure else _MAX_POINT_SPACING)
        write_paragraphs(placeholder.text_frame, paragraphs, font_size, spacing)


def _add_cards(shapes: Any, cards: Sequence[tuple[str, str, str]], box: Box, *, is_row: bool) -> None:
    if not is_row:
        box = box._replace(height=min(box.height, _MAX_CARD_HEIGHT * len(cards)))
    boxes = _split_box(box, [1] * len(cards), is_row=is_row)
    contents = [
        [Paragraph(name, color=MUTED_COLOR), Paragraph(value, 1.9, True, ACCENT_COLOR), Paragraph(caption)]
        for name, value, caption in cards
    ]
    inner_box = boxes[0].apply_margins(*[_CARD_MARGIN] * 4)
    font_size = min(fit_font_size(paragraphs, inner_box, 22 if is_row else 17) for paragraphs in contents)
    text_height = max(estimate_text_height(paragraphs, inner_box.width, font_size) for paragraphs in contents)
    for paragraphs, card_box in zip(contents, boxes, strict=True):
        shape = add_text_box(shapes, paragraphs, card_box, font_size)
        frame = shape.text_frame
        frame.margin_left = frame.margin_right = Pt(TEXT_INSET + _CARD_MARGIN)
        # Equal top margins align the values of adjacent cards.
        frame.margin_top = Pt(max(card_box.height - text_height + TEXT_INSET, 0) / 2)
        set_fill_color(shape.fill, PANEL_COLOR)


def _split_box(box: Box, weights: Sequence[float], *, is_row: bool) -> list[Box]:
    """Divide `box` in proportion to `weights`, from left to right if `is_row` and otherwise from top to bottom."""
    start, length = (box.left, box.width) if is_row else (box.top, box.height)
    unit = (length - _GAP * (len(weights) - 1)) / sum(weights)
    boxes = []
    for weight in weights:
        size = unit * weight
        boxes.append(box._replace(left=start, width=size) if is_row else box._replace(top=start, height=size))
        start += size + _GAP
    return boxes
