"""Builders of the slides about the worked example."""

from functools import partial

from nbcore.charts.waterfall import plot_waterfall
from nbcore.data.example import Example
from nbcore.export.content import ReportContent
from nbcore.export.slide_content import Slide
from nbcore.formatting.strings import format_count
from nbcore.inspection.explanation import Explanation
from nbcore.inspection.weighted_evidence import apply_evidence_weights
from nbcore.presentation.evidence_table import build_evidence_table
from nbcore.presentation.example_text import summarize_example
from nbcore.presentation.score_breakdown import build_score_breakdown_rows
from nbcore.presentation.summaries import summarize_prediction

_MAX_TABLE_TERMS = 5
_MAX_BREAKDOWN_TERMS = 12
_MAX_WATERFALL_TERMS = 6


def build_prediction_slide(content: ReportContent) -> Slide:
    """Return the prediction and its waterfall chart."""
    points = [content.worked_example.caption, "Read from the top: each bar pulls toward one answer or the other."]
    if len(content.model.classes) > 2:
        points[-1] += " The overall chance counts the rest too."
    return Slide(
        headline=summarize_prediction(content.explanation),
        chart=partial(plot_waterfall, _select_explanation(content), max_contributions=_MAX_WATERFALL_TERMS),
        points=list(filter(None, points)),
    )


def build_steps_slide(content: ReportContent) -> Slide:
    """Return the arithmetic: every formula for the teaching preset, and a table of whole words for the briefing."""
    explanation = _select_explanation(content)
    evidence_count = sum(term.kind != "correction" for term in explanation.terms)
    terms_phrase = format_count(evidence_count, "piece of evidence", "pieces of evidence")
    if content.briefing.preset == "briefing":
        return Slide(
            headline=f"The verdict weighs {terms_phrase}, by multiplying the odds.",
            table=build_evidence_table(explanation, _MAX_TABLE_TERMS),
            has_verbatim_cells=True,
        )
    subject = f"One {content.row_noun}" if content.chosen_example else "One example"
    prior_phrase = "the prior" if content.model.has_prior else "level scores"
    return Slide(
        headline=f"{subject}: it begins with {prior_phrase}, then weighs {terms_phrase}.",
        table=build_score_breakdown_rows(
            content.masked_explanation, sorted(explanation.ranked_classes[:2]), max_terms=_MAX_BREAKDOWN_TERMS
        ),
        has_verbatim_cells=True,
    )


def summarize_example_values(content: ReportContent, max_values: int) -> str:
    """List the worked example's column values, starting with those that contribute most to the prediction."""
    explanation = apply_evidence_weights(content.explanation)
    values = explanation.example.values
    terms = [explanation.terms[index] for index in explanation.rank_terms(*explanation.ranked_classes[:2])]
    ranked_values = {term.feature: values[term.feature] for term in terms if term.kind in ("number", "category")}
    column_names = content.model.settings.column_names
    return summarize_example(Example(values=ranked_values | values), max_values, column_names=column_names)


def _select_explanation(content: ReportContent) -> Explanation:
    is_briefing = content.briefing.preset == "briefing"
    return apply_evidence_weights(content.explanation) if is_briefing else content.explanation
