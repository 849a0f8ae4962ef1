"""The empty presentation: its size, theme, master and layouts. All lengths and font sizes are in points."""

import re
from copy import deepcopy
from datetime import UTC, datetime
from typing import Any

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

from nbcore.charts.style import ACCENT_COLOR, PALETTE
from nbcore.export.content import GENERATOR_CREDIT
from nbcore.export.powerpoint.colors import MUTED_COLOR, PANEL_COLOR, TEXT_COLOR
from nbcore.export.powerpoint.text import Box, Paragraph, fit_font_size, sanitize_text, write_paragraphs
from nbcore.formatting.strings import truncate_text

TITLE_BOX = Box(40, 44, 880, 76)
BODY_BOX = Box(40, 128, 880, 376)
TITLE_FONT_SIZE = 26
_FOOTER_FONT_SIZE = 11
_SLIDE_WIDTH = 960
_SLIDE_HEIGHT = 540
_FONT_NAME = "Arial"
_TEXT_LAYOUT = "Title and Content"
_FIGURE_LAYOUT = "Title Only"
_MASTER_BOXES = {
    PP_PLACEHOLDER.TITLE: TITLE_BOX,
    PP_PLACEHOLDER.BODY: BODY_BOX,
    PP_PLACEHOLDER.FOOTER: Box(40, 510, 740, 22),
    PP_PLACEHOLDER.DATE: Box(780, 510, 90, 22),
    PP_PLACEHOLDER.SLIDE_NUMBER: Box(870, 510, 50, 22),
}
_THEME_COLORS = {"dk1": TEXT_COLOR, "dk2": MUTED_COLOR, "lt2": PANEL_COLOR} | {
    f"accent{number}": color for number, color in enumerate([ACCENT_COLOR, *PALETTE[:5]], start=1)
}
# python-pptx rejects a longer document property.
_MAX_PROPERTY_LENGTH = 255


def create_presentation(title: str) -> Any:
    """Return python-pptx's 4:3 template, restyled as an empty 16:9 deck with the document title `title`."""
    presentation: Any = Presentation()
    presentation.slide_width, presentation.slide_height = Pt(_SLIDE_WIDTH), Pt(_SLIDE_HEIGHT)
    del presentation.element.sldSz.attrib["type"]
    # Only these two layouts inherit all their positions from the master.
    for layout in list(presentation.slide_layouts):
        if layout.name not in (_TEXT_LAYOUT, _FIGURE_LAYOUT):
            presentation.slide_layouts.remove(layout)
    _style_master(presentation.slide_master)
    _register_notes_master(presentation)
    # These parts describe the template instead of the deck.
    package = presentation.part.package
    for relationship in list(package._rels.values()):
        if relationship.reltype in (RELATIONSHIP_TYPE.THUMBNAIL, RELATIONSHIP_TYPE.EXTENDED_PROPERTIES):
            package.drop_rel(relationship.rId)
    properties = presentation.core_properties
    properties.title = truncate_text(sanitize_text(title), _MAX_PROPERTY_LENGTH)
    properties.comments = GENERATOR_CREDIT
    properties.author = properties.last_modified_by = ""
    properties.created = properties.modified = datetime.now(UTC)
    return presentation


def add_page(presentation: Any, footer: str, *, has_text: bool) -> Any:
    """Add and return a slide with a title placeholder, `footer`, its number and, if `has_text`, a body placeholder."""
    layout = presentation.slide_layouts.get_by_name(_TEXT_LAYOUT if has_text else _FIGURE_LAYOUT)
    page = presentation.slides.add_slide(layout)
    # python-pptx copies neither of these placeholders from the layout.
    placeholders = {shape.placeholder_format.type: shape for shape in layout.placeholders}
    for placeholder_type in (PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.SLIDE_NUMBER):
        element = deepcopy(placeholders[placeholder_type].element)
        element.nvSpPr.cNvPr.id = max(shape.shape_id for shape in page.shapes) + 1
        page.shapes.element.append(element)
    *_, footer_shape, number_shape = page.shapes
    # LibreOffice ignores the master's style for a footer that has no position of its own.
    footer_box = _MASTER_BOXES[PP_PLACEHOLDER.FOOTER]
    move_shape(footer_shape, footer_box)
    paragraphs = [Paragraph(footer, color=MUTED_COLOR, alignment=PP_ALIGN.LEFT)]
    write_paragraphs(footer_shape.text_frame, paragraphs, fit_font_size(paragraphs, footer_box, _FOOTER_FONT_SIZE))
    number_shape.element.xpath(".//a:fld/a:t")[0].text = str(len(presentation.slides))
    return page


def move_shape(shape: Any, box: Box) -> None:
    """Set the position and size of `shape` to `box`."""
    shape.left, shape.top, shape.width, shape.height = box.to_lengths()


def _style_master(master: Any) -> None:
    for shape in master.placeholders:
        placeholder_type = shape.placeholder_format.type
        move_shape(shape, _MASTER_BOXES[placeholder_type])
        if placeholder_type == PP_PLACEHOLDER.TITLE:
            shape.text_frame.vertical_anchor = MSO_ANCHOR.TOP
        elif placeholder_type == PP_PLACEHOLDER.FOOTER:
            shape.element.xpath(".//a:lvl1pPr")[0].set("algn", "l")
    [title_style] = master.element.xpath(".//p:titleStyle/a:lvl1pPr")
    title_style.set("algn", "l")
    title_style[-1].attrib.update({"sz": str(Pt(TITLE_FONT_SIZE).centipoints), "b": "1"})
    # python-pptx loads the theme as bytes, and has no API for it.
    theme_part = master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    theme = theme_part.blob.decode().replace('"Calibri"', f'"{_FONT_NAME}"')
    for name, color in _THEME_COLORS.items():
        theme = re.sub(f"<a:{name}>.*?</a:{name}>", f'<a:{name}><a:srgbClr val="{color[1:]}"/></a:{name}>', theme)
    theme_part.blob = theme.encode()


def _register_notes_master(presentation: Any) -> None:
    """List the notes master in presentation.xml, as PowerPoint does. python-pptx only relates the two parts."""
    relationship_id = presentation.part.relate_to(presentation.notes_master.part, RELATIONSHIP_TYPE.NOTES_MASTER)
    master_id = f'<p:notesMasterId r:id="{relationship_id}"/>'
    master_list = parse_xml(f"<p:notesMasterIdLst {nsdecls('p', 'r')}>{master_id}</p:notesMasterIdLst>")
    presentation.element.sldMasterIdLst.addnext(master_list)
