"""The HTML display of a model: its classes, priors and most discriminative terms and columns."""

from typing import NamedTuple

from nbcore.charts.style import ACCENT_COLOR, apply_opacity, get_class_color
from nbcore.export.notebook.templates import render_template
from nbcore.formatting.numbers import format_number, format_percent
from nbcore.formatting.strings import format_count, get_row_noun, truncate_name, truncate_text
from nbcore.inspection.feature_importance import rank_columns
from nbcore.inspection.term_importance import find_discriminative_terms
from nbcore.inspection.typed_words import build_whole_word_model
from nbcore.model.classifier import Model
from nbcore.model.parameters import select_largest_classes
from nbcore.presentation.model_summaries import describe_model_settings, describe_term_ratio, summarize_model

_MAX_CLASS_COUNT = 12
_MAX_COLUMN_COUNT = 6
_MAX_TERM_COUNT = 8


class _ClassRow(NamedTuple):
    name: str
    color: str
    row_count: float
    # The prior or, if the model has none, the fraction of the training rows.
    share: float
    # Pairs of a term and its tooltip.
    terms: list[tuple[str, str]]


def render_model_html(model: Model) -> str:
    """Return an HTML fragment with a row for each of the largest classes."""
    class_indices = select_largest_classes(model, _MAX_CLASS_COUNT)
    whole_word_model = build_whole_word_model(model, None)
    omitted_count = len(model.classes) - len(class_indices)
    return render_template(
        "model.html",
        headline=summarize_model(model),
        description=describe_model_settings(model),
        row_noun=get_row_noun(model.kinds),
        prior_heading="Prior" if model.has_prior else "Share",
        has_terms=model.text_likelihood is not None,
        classes=[_build_class_row(whole_word_model, index) for index in class_indices],
        omitted_classes=omitted_count and f"And {format_count(omitted_count, 'more class', 'more classes')}.",
        columns=[
            (truncate_name(model.get_column_name(column)), importance)
            for column, importance in rank_columns(model)[:_MAX_COLUMN_COUNT]
        ],
        accent_color=ACCENT_COLOR,
        apply_opacity=apply_opacity,
        format_number=format_number,
        format_percent=format_percent,
    )


def _build_class_row(model: Model, class_index: int) -> _ClassRow:
    terms = []
    if likelihood := model.text_likelihood:
        term_ids, log_ratios = find_discriminative_terms(likelihood, class_index, max_count=_MAX_TERM_COUNT)
        terms = [
            (truncate_text(likelihood.term_counts.vocabulary[term_id]), describe_term_ratio(model, log_ratio))
            for term_id, log_ratio in zip(term_ids, log_ratios, strict=True)
        ]
    class_counts = model.counts.class_counts
    return _ClassRow(
        name=truncate_name(model.display_names[class_index]),
        color=get_class_color(class_index),
        row_count=float(class_counts[class_index]),
        share=float(model.prior[class_index] if model.has_prior else class_counts[class_index] / class_counts.sum()),
        terms=terms,
    )
