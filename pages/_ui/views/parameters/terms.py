"""Parameters of the text model: the term table, one term's smoothed fraction and the most discriminative terms."""

from itertools import permutations

import numpy as np
import streamlit as st
from markupsafe import Markup

from nbcore.charts.term_importance import plot_term_importance
from nbcore.formatting.numbers import format_number
from nbcore.formatting.strings import format_list, isolate_bidi_text, quote_text
from nbcore.inspection.term_importance import WordSortOrder, find_discriminative_terms, search_terms, sort_terms
from nbcore.inspection.typed_words import build_whole_word_model
from nbcore.io.writers import XLSX_MAX_COLUMNS
from nbcore.model.classifier import Model
from nbcore.model.parameters import rank_classes_by_size
from nbcore.presentation.formulas import describe_word_formula, format_smoothed_fraction
from nbcore.presentation.glossary import GLOSSARY
from nbcore.presentation.word_table import build_sort_order_labels, build_term_parameter_table
from nbcore.text.tokenizer import NGRAM_DELIMITERS
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import get_workspace
from pages._ui.views.parameters.state import ParametersState
from pages._ui.widgets.bindings import bind_field, render_class_menu, render_index_menu
from pages._ui.widgets.markup import build_class_pair_html, render_caption, render_html, render_paragraph
from pages._ui.widgets.plotly_chart import render_chart
from pages._ui.widgets.row_table import render_clickable_table, render_table_downloads

_MAX_DISPLAYED_TERMS = 100
_HEADLINE_TERMS_PER_CLASS = 2
# Vocabulary size × class count above which the download is offered only as CSV.
_MAX_XLSX_PARAMETERS = 500_000
# A count and a probability.
_COLUMNS_PER_CLASS = 2


def get_compared_classes(model: Model) -> tuple[int, int]:
    """Return the indices of the selected class and of its contrast class, which differ; by default the largest."""
    if len(model.classes) == 2:
        return model.positive_class_index, 1 - model.positive_class_index
    state = get_page_state(ParametersState)
    largest_classes = rank_classes_by_size(model)[:2]
    class_index = largest_classes[0] if state.class_index is None else state.class_index
    candidates = [state.contrast_class, *largest_classes]
    return class_index, next(index for index in candidates if index is not None and index != class_index)


def render_compared_class_menus(model: Model) -> None:
    """Render the menus of the selected class and its contrast class."""
    state = get_page_state(ParametersState)
    class_index, contrast_class = get_compared_classes(model)
    other_classes = [index for index in range(len(model.classes)) if index != class_index]
    class_column, contrast_column = st.columns(2)
    with class_column:
        render_class_menu("Class", model, **bind_field(state, "class_index", default=class_index))
    with contrast_column:
        binding = bind_field(state, "contrast_class", default=contrast_class, options=other_classes)
        render_class_menu("Against", model, other_classes, **binding)


def summarize_term_parameters(model: Model) -> str:
    """Return the headline that names the most discriminative terms of each compared class."""
    likelihood = _get_whole_word_model(model).required_text_likelihood
    clauses = []
    for class_index, contrast_class in permutations(get_compared_classes(model)):
        term_ids, _ = find_discriminative_terms(likelihood, class_index, contrast_class, _HEADLINE_TERMS_PER_CLASS)
        terms = [quote_text(likelihood.term_counts.vocabulary[term_id]) for term_id in term_ids]
        if terms:
            verb = "points" if len(terms) == 1 else "point"
            clauses.append(f"{format_list(terms)} {verb} to {isolate_bidi_text(model.display_names[class_index])}")
    return "; ".join(clauses) + "." if clauses else "No word tells these classes apart."


def render_term_importance(model: Model) -> None:
    """Render the chart of the terms that best discriminate between the compared classes."""
    figure = plot_term_importance(_get_whole_word_model(model), *get_compared_classes(model), height=380)
    render_chart(figure, "term-importance")


def _get_whole_word_model(model: Model) -> Model:
    workspace = get_workspace()
    return workspace.study.cache.query(build_whole_word_model, model, workspace.run)


def render_term_parameter_downloads(model: Model) -> None:
    """Render download buttons for the parameters of every term and class."""
    class_pair = get_compared_classes(model)
    class_count = len(model.classes)
    parameter_count = model.required_text_likelihood.vocabulary_size * class_count
    fits_xlsx = parameter_count <= _MAX_XLSX_PARAMETERS and _COLUMNS_PER_CLASS * class_count < XLSX_MAX_COLUMNS
    render_table_downloads(
        "parameters", lambda: build_term_parameter_table(model, class_pair=class_pair), include_xlsx=fits_xlsx
    )


def render_term_parameter_table(model: Model) -> None:
    """Render the searchable term table, below the formulas of its selected term."""
    likelihood = model.required_text_likelihood
    class_pair = get_compared_classes(model)
    query, sort_order = _render_table_controls(model, class_pair)
    matching_ids = get_workspace().study.cache.query(search_terms, likelihood, query)
    term_ids = sort_terms(likelihood, matching_ids, sort_order, class_pair, _MAX_DISPLAYED_TERMS)
    # An exact match comes first in every sort order.
    if len(matching_ids) and likelihood.term_counts.vocabulary[matching_ids[0]] == query.strip().casefold():
        term_ids = np.append(matching_ids[0], term_ids[term_ids != matching_ids[0]])
    if not len(term_ids):
        render_paragraph(f"The model knows no word with {quote_text(query)} in it.")
        return

    table = build_term_parameter_table(model, term_ids, class_pair, class_pair=class_pair)
    terms = table[0].to_pylist()
    state = get_page_state(ParametersState)
    selected_index = 0
    if state.selection_query == query and state.selected_term in terms:
        selected_index = terms.index(state.selected_term)
    _render_term_formulas(model, int(term_ids[selected_index]), class_pair)

    def select_term(index: int) -> None:
        state.selected_term = terms[index]
        state.selection_query = query

    # The last column's name holds both class names, which the other headings already give.
    tooltips = {"log ratio": f"The {table.column_names[-1]}. {GLOSSARY['Log ratio']}"}
    table = table.rename_columns([*table.column_names[:-1], "log ratio"])
    render_clickable_table(
        table, "sheet", select_term, 235, selected_index=selected_index, tooltips=tooltips, pins_first_column=True
    )
    caption = "Click a word to see its fraction. The download holds every word and class."
    if any(term.startswith(NGRAM_DELIMITERS[0]) for term in terms):
        caption += f" {'…'.join(NGRAM_DELIMITERS)} is a piece of a word."
    if len(matching_ids) > len(term_ids):
        caption = f"The first {len(term_ids):,} of {len(matching_ids):,} words. {caption}"
    render_caption(caption)


def _render_table_controls(model: Model, class_pair: tuple[int, int]) -> tuple[str, WordSortOrder]:
    """Return the search query and the sort order."""
    state = get_page_state(ParametersState)
    labels_by_order = build_sort_order_labels(*(model.display_names[index] for index in class_pair))
    labels = list(labels_by_order.values())
    search_column, sort_column = st.columns(2)
    with search_column:
        binding = bind_field(state, "query")
        query = st.text_input("Search", placeholder="Find a word", label_visibility="collapsed", live=True, **binding)
    with sort_column:
        binding = bind_field(state, "sort_index")
        sort_index = render_index_menu("Sort", dict(enumerate(labels)), label_visibility="collapsed", **binding)
    return query, list(labels_by_order)[sort_index]


def _render_term_formulas(model: Model, term_id: int, class_pair: tuple[int, int]) -> None:
    likelihood = model.required_text_likelihood
    term_ids = np.array([term_id])
    if likelihood.uses_complement_counts:
        left_side = "weight of {} for {} = {}ln"
        values = likelihood.compute_log_weights(term_ids)
    else:
        left_side = "P({} | {}) ={}"
        values = likelihood.compute_probabilities(term_ids)
    template = Markup(
        f'<div title="{{}}"><p>{left_side}</p>'
        '<p class="nb-fraction"><span>{}</span><span>{}</span></p><p>= <strong>{}</strong></p></div>'
    )
    cards = [
        template.format(
            describe_word_formula(model),
            quote_text(likelihood.term_counts.vocabulary[term_id]),
            class_label,
            "" if (scale := likelihood.class_exponents[class_index]) == 1 else f"{format_number(scale)} × ",
            *format_smoothed_fraction(likelihood, term_id, class_index),
            format_number(values[class_index, 0]),
        )
        for class_index, class_label in zip(class_pair, build_class_pair_html(model, class_pair), strict=True)
    ]
    render_html('<div class="nb-figures nb-working">{}</div>', Markup().join(cards))
