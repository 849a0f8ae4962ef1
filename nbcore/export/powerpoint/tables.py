"""Native tables. All lengths and font sizes are in points."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pptx.enum.text import MSO_ANCHOR
from pptx.util import Pt

from nbcore.export.powerpoint.colors import BACKGROUND_COLOR, PANEL_COLOR, set_fill_color
from nbcore.export.powerpoint.text import (
    TEXT_INSET,
    Box,
    Paragraph,
    estimate_text_height,
    estimate_text_width,
    write_paragraphs,
)

type Rows = Sequence[Sequence[str]]

_HEADER_COLOR = "#dedcf8"
_MAX_FONT_SIZE = 19
_MAX_NARROW_COLUMN_COUNT = 5
_MAX_WIDE_TABLE_FONT_SIZE = 15
# Below this size, another slide or a broken word is better than a smaller font.
_MIN_LEGIBLE_FONT_SIZE = 12
_MIN_UNBROKEN_FONT_SIZE = 10
_MAX_ROW_PADDING = 110
_HEADER_PADDING = 6
_TITLE_ROW_HEIGHT = 32
# In multiples of the font size. A longer word, such as a URL or a sentence without spaces, may be broken.
_MAX_WORD_WIDTH = 26
# In multiples of the font size. A longer header wraps instead of widening its column.
_MAX_HEADER_WIDTH = 7


def add_table(shapes: Any, rows: Rows, box: Box, column_title: str = "", *, is_paginated: bool = False) -> Any:
    """Add and return a table that fits in `box`. The first of `rows` is the header.

    A `column_title` gets a row of its own, above all columns but the first. Those columns are then equally wide.
    The parts of a table that `is_paginated` share one font size.
    """
    rows = _split_header_words(rows)
    max_font_size = _MAX_WIDE_TABLE_FONT_SIZE if len(rows[0]) > _MAX_NARROW_COLUMN_COUNT else _MAX_FONT_SIZE
    body_height = box.height - _TITLE_ROW_HEIGHT * bool(column_title)
    for font_size in range(_MIN_LEGIBLE_FONT_SIZE if is_paginated else max_font_size, 0, -1):
        widths, has_broken_words = _compute_column_widths(rows, box.width, font_size, is_matrix=bool(column_title))
        heights = _estimate_row_heights(rows, widths, font_size)
        if sum(heights) <= body_height and (font_size <= _MIN_UNBROKEN_FONT_SIZE or not has_broken_words):
            break
    padding = min((body_height - sum(heights)) / max(len(rows) - 1, 1), _MAX_ROW_PADDING)
    heights[1:] = [height + padding for height in heights[1:]]
    table = shapes.add_table(len(rows) + bool(column_title), len(widths), *box.to_lengths()).table
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Pt(width)
    table_rows = list(table.rows)
    if column_title:
        table.cell(0, 1).merge(table.cell(0, len(widths) - 1))
        texts = ["", column_title, *[""] * (len(widths) - 2)]
        _write_row(table_rows.pop(0), texts, _TITLE_ROW_HEIGHT, min(font_size, 14), BACKGROUND_COLOR)
    for index, (row, cell_texts, height) in enumerate(zip(table_rows, rows, heights, strict=True)):
        color = (BACKGROUND_COLOR if index % 2 else PANEL_COLOR) if index else _HEADER_COLOR
        _write_row(row, cell_texts, height, font_size, color)
    return table


def is_table_legible(rows: Rows, box: Box) -> bool:
    """Return whether `rows` fit the height of `box` at `_MIN_LEGIBLE_FONT_SIZE`."""
    rows = _split_header_words(rows)
    widths, _ = _compute_column_widths(rows, box.width, _MIN_LEGIBLE_FONT_SIZE)
    return sum(_estimate_row_heights(rows, widths, _MIN_LEGIBLE_FONT_SIZE)) <= box.height


def _split_header_words(rows: Rows) -> Rows:
    """Let the headers of a wide table wrap after underscores, so that a long name does not widen its columns."""
    header, *body = rows
    return [[text.replace("_", "_ ") for text in header], *body] if len(header) > _MAX_NARROW_COLUMN_COUNT else rows


def _write_row(row: Any, texts: Sequence[str], height: float, font_size: int, color: str) -> None:
    row.height = Pt(height)
    for cell, text in zip(row.cells, texts, strict=True):
        cell.vertical_anchor = MSO_ANCHOR.MIDDLE
        set_fill_color(cell.fill, color)
        # An empty cell would have the default font size, and the height of that.
        write_paragraphs(cell.text_frame, [Paragraph(text or "\u00a0", is_bold=color == _HEADER_COLOR)], font_size)
        cell.text_frame.paragraphs[0]._p.get_or_add_endParaRPr().sz = Pt(font_size).centipoints


def _compute_column_widths(
    rows: Rows, table_width: float, font_size: int, *, is_matrix: bool = False
) -> tuple[list[float], bool]:
    """Return the column widths, and whether they break words. Each column gets its longest word, then its text."""
    word_widths, text_widths = [], []
    for header, *texts in zip(*rows, strict=True):
        words = [word for text in (header, *texts) for word in text.split()]
        word_width = max((estimate_text_width(word, 1, is_bold=True) for word in words), default=1)
        word_widths.append(min(word_width, _MAX_WORD_WIDTH))
        header_width = 0 if is_matrix else min(estimate_text_width(header, 1, is_bold=True), _MAX_HEADER_WIDTH)
        text_widths.append(max([word_widths[-1], header_width, *(estimate_text_width(text, 1) for text in texts)]))
    min_widths, full_widths = np.array([word_widths, text_widths]) * font_size + 2 * TEXT_INSET + 2
    if is_matrix:
        min_widths[1:], full_widths[1:] = min_widths[1:].max(), full_widths[1:].max()
    shortfalls = full_widths - min_widths
    spare_width = table_width - min_widths.sum()
    # The columns that need the least extra width are completed first, so that few columns wrap.
    caps = np.linspace(0, shortfalls.max(), 200)
    extra_widths = np.minimum(shortfalls, caps[:, None])
    widths = min_widths + extra_widths[max(np.searchsorted(extra_widths.sum(axis=1), spare_width, "right") - 1, 0)]
    return (widths * table_width / widths.sum()).tolist(), bool(spare_width < 0)


def _estimate_row_heights(rows: Rows, widths: Sequence[float], font_size: int) -> list[float]:
    return [
        max(
            estimate_text_height([Paragraph(text, is_bold=not index)], width, font_size)
            for text, width in zip(row, widths, strict=True)
        )
        + _HEADER_PADDING * (not index)
        for index, row in enumerate(rows)
    ]
