"""Application of the presenter's edits to generated slides."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import plotly.graph_objects as go

from nbcore.charts.style import escape_plotly_text, list_plotly_forms
from nbcore.data.briefing import BriefingEdits, SlideEdits
from nbcore.export.content import ReportContent
from nbcore.export.slide_content import Slide
from nbcore.formatting.strings import truncate_name
from nbcore.presentation.nouns import filter_names_with_nouns, replace_nouns


def order_topics(topics: Sequence[str], edits: BriefingEdits) -> list[str]:
    """Return `topics` in `edits.order`. One that it lacks follows its predecessor in `topics`."""
    ordered = [topic for topic in dict.fromkeys(edits.order) if topic in topics]
    for index, topic in enumerate(topics):
        if topic not in ordered:
            ordered.insert(ordered.index(topics[index - 1]) + 1 if index else 0, topic)
    return ordered


def build_edited_slide(content: ReportContent, topic: str, build_slide: Callable[[], Slide]) -> Slide:
    """Return the result of `build_slide` with the nouns, headline and notes of `content.briefing`."""
    slide = build_slide()
    figures = [slide.headline, *(value for _, value, _ in slide.cards)]
    digest = hashlib.sha256(ascii(figures).encode()).hexdigest()[:16]
    slide = _apply_nouns(content, slide)
    edits = content.briefing.slides.get(topic, SlideEdits())
    is_stale = bool(edits.headline) and edits.figures_digest != digest
    warnings = [f"Check the headline: it was written for other figures. The current ones: {slide.headline}"]
    return replace(
        slide,
        headline=edits.headline or slide.headline,
        points=[*warnings, *slide.points] if is_stale else slide.points,
        notes=edits.notes or slide.notes,
        generated_headline=slide.headline,
        figures_digest=digest,
        is_headline_stale=is_stale,
    )


def _apply_nouns(content: ReportContent, slide: Slide) -> Slide:
    if slide.is_verbatim:
        return slide
    model = content.model
    nouns = {"message": content.deck_row_noun, "row": content.deck_row_noun, "class": content.deck_class_noun}
    escaped_nouns = {old: escape_plotly_text(new) for old, new in nouns.items()}
    names = [*model.display_names, *map(model.get_column_name, model.kinds)]
    names += [value for value in content.worked_example.example.values.values() if isinstance(value, str)]
    names = filter_names_with_nouns(names, nouns)
    names = [form for name in names for form in (name, f"{name} =", truncate_name(name), *list_plotly_forms(name))]
    verbatim_texts = {*names, content.description}

    def replace_text(text: str, replacements: Mapping[str, str] = nouns) -> str:
        return text if text in verbatim_texts else replace_nouns(text, replacements, names)

    def plot_chart(**options: Any) -> go.Figure:
        assert slide.chart is not None
        figure = slide.chart(**options)
        for axis in (figure.layout.xaxis, figure.layout.yaxis):
            if axis.title.text:
                axis.title.text = replace_text(axis.title.text, escaped_nouns)
        for trace in figure.data:
            if trace.name:
                trace.name = replace_text(trace.name, escaped_nouns)
        return figure

    table = [list(map(replace_text, row)) for row in slide.table]
    if slide.has_verbatim_cells:
        for row, original_row in zip(table[1:], slide.table[1:], strict=True):
            row[0] = original_row[0]
    return replace(
        slide,
        headline=replace_text(slide.headline),
        chart=plot_chart if slide.chart else None,
        cards=[(replace_text(name), value, replace_text(caption)) for name, value, caption in slide.cards],
        points=list(map(replace_text, slide.points)),
        table=table,
        notes=replace_text(slide.notes),
    )
