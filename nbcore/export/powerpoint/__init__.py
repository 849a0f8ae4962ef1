"""The slides as a PowerPoint file, with native text, tables and charts."""

from nbcore.export.content import ReportContent


def render_powerpoint(content: ReportContent) -> bytes:
    """Return the slides of `content` as a .pptx file. python-pptx is slow to import, so only this call imports it."""
    from nbcore.export.powerpoint.builder import build_presentation

    return build_presentation(content)
