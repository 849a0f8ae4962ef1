"""The table of each class's row count, token count and prior, and the vocabulary size."""

import streamlit as st

from nbcore.formatting.numbers import format_percent, format_quantity
from nbcore.formatting.strings import get_row_noun
from nbcore.model.classifier import Model
from nbcore.presentation.glossary import GLOSSARY
from pages._ui.widgets.markup import build_class_label_html, build_tooltip_html, render_metric_cards, render_table


def render_class_overview(model: Model, *, height: int) -> None:
    """Render one row for each class, scrolling beyond `height` pixels, beside the vocabulary size of a text model."""
    if model.text_likelihood is None:
        _render_class_table(model, height)
        return
    table_column, card_column = st.columns([3, 1], gap="medium")
    with table_column:
        _render_class_table(model, height)
    with card_column:
        title = build_tooltip_html("Vocabulary", GLOSSARY["Vocabulary"])
        render_metric_cards([(title, f"{model.text_likelihood.vocabulary_size:,}", "distinct words")])


def _render_class_table(model: Model, height: int) -> None:
    text_likelihood = model.text_likelihood
    header = ["Class", f"{get_row_noun(model.kinds).title()}s"]
    if text_likelihood:
        header.append("Total weight" if text_likelihood.weighting else "Words")
    if model.has_prior:
        header.append(build_tooltip_html("Prior", GLOSSARY["Prior"]))
    rows = []
    for index in range(len(model.classes)):
        row = [build_class_label_html(model, index), f"{model.counts.class_counts[index]:,}"]
        if text_likelihood:
            row.append(format_quantity(text_likelihood.class_token_counts[index]))
        if model.has_prior:
            row.append(format_percent(model.prior[index]))
        rows.append(row)
    render_table(header, rows, height=height)
