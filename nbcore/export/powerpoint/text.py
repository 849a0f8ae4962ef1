"""Text measurement and text frames. All lengths and font sizes are in points."""

import html
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.oxml.xmlchemy import OxmlElement
from pptx.util import Length, Pt

from nbcore.charts.style import INTRAWORD_LINE_BREAK
from nbcore.export.powerpoint.colors import TEXT_COLOR, set_color

TEXT_INSET = 7
LINE_HEIGHT = 1.2
# As fractions of the font size. The widths are upper bounds for groups of Arial's characters.
_PARAGRAPH_SPACING = 0.4
_CHARACTER_WIDTHS = (
    dict.fromkeys(" .,:;!'|/ijltfI·", 0.29) | dict.fromkeys("r()-[]“”’", 0.34) | dict.fromkeys("mMW%@…—→", 0.95)
) | {"w": 0.73}
_CAPITAL_WIDTH = 0.72
_DEFAULT_CHARACTER_WIDTH = 0.56
_BOLD_WIDTH_FACTOR = 1.08
_MIN_UNBROKEN_RATIO = 0.65
_INVALID_XML_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
# Office's fonts have no glyphs for bidirectional isolates. Left-to-right marks delimit a phrase equally well.
_ISOLATE_REPLACEMENTS = str.maketrans("\u2068\u2069", "\u200e\u200e")


class Box(NamedTuple):
    """A rectangle on a slide."""

    left: float
    top: float
    width: float
    height: float

    def to_lengths(self) -> list[Length]:
        """Return the four fields in python-pptx's unit."""
        return [Pt(value) for value in self]

    def apply_margins(self, left: float, top: float, right: float, bottom: float) -> Box:
        """Return the rectangle inside the given margins."""
        return Box(self.left + left, self.top + top, self.width - left - right, self.height - top - bottom)


class Paragraph(NamedTuple):
    """Plain text and its style. `scale` multiplies the font size of the text frame."""

    text: str
    scale: float = 1
    is_bold: bool = False
    color: str = TEXT_COLOR
    has_bullet: bool = False
    # None aligns with the start of the writing direction.
    alignment: PP_ALIGN | None = None


def sanitize_text(text: str) -> str:
    """Replace the characters that XML cannot store or PowerPoint cannot display."""
    return _INVALID_XML_CHARACTERS.sub(" ", text).translate(_ISOLATE_REPLACEMENTS)


def strip_plotly_markup(text: str, line_separator: str = " ") -> str:
    """Return the plain text of a Plotly label, in which user text is escaped."""
    # A line that was wrapped at an underscore or inside a word had no space there.
    text = text.replace(INTRAWORD_LINE_BREAK, "").replace("_<br>", "_").replace("<br>", line_separator)
    return sanitize_text(html.unescape(re.sub("<[^>]*>", "", text)))


def estimate_text_width(text: str, font_size: float, *, is_bold: bool = False) -> float:
    """Return the approximate width of `text` on one line."""
    return sum(map(_get_character_width, text)) * font_size * (_BOLD_WIDTH_FACTOR if is_bold else 1)


def _get_character_width(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 1
    return _CHARACTER_WIDTHS.get(character, _CAPITAL_WIDTH if character.isupper() else _DEFAULT_CHARACTER_WIDTH)


def _count_lines(paragraph: Paragraph, width: float, font_size: float) -> int:
    line_count, line_width = 1, 0.0
    for word in paragraph.text.split():
        word_width = estimate_text_width(word, font_size, is_bold=paragraph.is_bold)
        if line_width and line_width + word_width > width:
            line_count, line_width = line_count + 1, 0
        # A word that is wider than a line is broken.
        extra_line_count, line_width = divmod(line_width + word_width, width)
        line_count += int(extra_line_count)
        line_width += estimate_text_width(" ", font_size)
    return line_count


def estimate_text_height(paragraphs: Sequence[Paragraph], width: float, font_size: float) -> float:
    """Return the approximate height of `paragraphs` in a text frame of `width`, including its insets."""
    height = TEXT_INSET + _PARAGRAPH_SPACING * font_size * (len(paragraphs) - 1)
    for paragraph in paragraphs:
        size = font_size * paragraph.scale
        line_width = max(width - 2 * TEXT_INSET - paragraph.has_bullet * size, size)
        height += _count_lines(paragraph, line_width, size) * size * LINE_HEIGHT
    return height


def fit_font_size(paragraphs: Sequence[Paragraph], box: Box, max_size: int) -> int:
    """Return the largest font size up to `max_size` at which `paragraphs` fit in `box`, preferring whole words."""
    word_widths = (
        estimate_text_width(word, paragraph.scale, is_bold=paragraph.is_bold) + paragraph.has_bullet
        for paragraph in paragraphs
        for word in paragraph.text.split()
    )
    unbroken_size = int((box.width - 2 * TEXT_INSET) / max(word_widths, default=1))
    # Breaking a word is better than a much smaller font.
    sizes = range(min(max_size, unbroken_size) if unbroken_size >= _MIN_UNBROKEN_RATIO * max_size else max_size, 1, -1)
    return next((size for size in sizes if estimate_text_height(paragraphs, box.width, size) <= box.height), 1)


def write_paragraphs(
    text_frame: Any, paragraphs: Sequence[Paragraph], font_size: float, extra_spacing: float = 0
) -> None:
    """Write `paragraphs` into the empty `text_frame`, with `extra_spacing` between them."""
    text_frame.word_wrap = True
    text_frame.auto_size = MSO_AUTO_SIZE.NONE
    for index, paragraph in enumerate(paragraphs):
        target = text_frame.add_paragraph() if index else text_frame.paragraphs[0]
        target.space_before = Pt(_PARAGRAPH_SPACING * font_size + extra_spacing if index else 0)
        target.alignment = paragraph.alignment
        # python-pptx has no API for bullets or direction. A bullet must precede the default run properties.
        properties = target._pPr
        indent = Pt(font_size * paragraph.has_bullet)
        properties.attrib.update({"marL": str(indent), "indent": str(-indent)})
        bullet = OxmlElement("a:buChar" if paragraph.has_bullet else "a:buNone")
        properties.insert_element_before(bullet, "a:defRPr")
        if paragraph.has_bullet:
            bullet.set("char", "•")
        run = target.add_run()
        run.text = " ".join(sanitize_text(paragraph.text).split())
        if _is_right_to_left(run.text):
            properties.set("rtl", "1")
            target.alignment = paragraph.alignment or PP_ALIGN.RIGHT
        for font in (target.font, run.font):
            font.size = Pt(max(round(font_size * paragraph.scale), 1))
        run.font.bold = paragraph.is_bold
        set_color(run.font.color, paragraph.color)


def _is_right_to_left(text: str) -> bool:
    """Return whether the first character of `text` that has a direction is right-to-left."""
    return next((kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL")), "L") != "L"


def add_text_box(
    shapes: Any, paragraphs: Sequence[Paragraph], box: Box, max_size: int, anchor: MSO_ANCHOR = MSO_ANCHOR.TOP
) -> Any:
    """Add and return a text box in which `paragraphs` fit."""
    shape = shapes.add_textbox(*box.to_lengths())
    write_paragraphs(shape.text_frame, paragraphs, fit_font_size(paragraphs, box, max_size))
    shape.text_frame.vertical_anchor = anchor
    return shape
