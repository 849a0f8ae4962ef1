"""Training data behind a prediction: rows that contain a term, influential rows and co-occurring terms."""

import math

import numpy as np
import streamlit as st

from nbcore.data.edits import Edit
from nbcore.formatting.numbers import (
    format_class_probability,
    format_exponential,
    format_number,
    format_odds,
    format_percent,
)
from nbcore.formatting.strings import format_count, format_list, quote_text
from nbcore.inspection.cooccurrence import find_cooccurring_pairs, find_rows_containing_terms
from nbcore.inspection.explanation import Explanation
from nbcore.inspection.influence import find_influential_rows
from nbcore.inspection.word_attribution import WordExplanation, group_terms_by_word
from nbcore.numerics import compute_log_ratio
from nbcore.presentation.glossary import GLOSSARY
from nbcore.training.run import Run
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import append_edits, get_workspace
from pages._ui.views.explain.edits import render_training_row
from pages._ui.views.explain.state import ExplainPageState, toggle_word_mask
from pages._ui.views.parameters.weights import open_weights_view
from pages._ui.widgets.bindings import bind_field, bind_field_item
from pages._ui.widgets.markup import build_class_pair_html, render_paragraph, render_table

TRAINING_ROWS_VIEW = "Training rows"
_WORD_TOPIC = "Behind a word"
_PAGE_SIZE = 5
_MAX_MENU_TERMS = 2000
_MAX_LISTED_CLASSES = 4


def open_word(word: str) -> None:
    """Switch to the view that lists the terms of `word` and the training rows that contain them."""
    state = get_page_state(ExplainPageState)
    state.view = TRAINING_ROWS_VIEW
    state.training_rows_topic = _WORD_TOPIC
    state.selected_word = word


def render_training_rows_view(run: Run, explanation: Explanation, contrast_class: int) -> None:
    """Render the rows behind a word, the influential rows or the co-occurring words, as the user chooses."""
    renderers = {
        _WORD_TOPIC: render_term_rows,
        "Swaying rows": render_influential_rows,
        "Why “naive”": render_cooccurring_pairs,
    }
    topic = "Swaying rows"
    if run.model.text_likelihood:
        binding = bind_field(get_page_state(ExplainPageState), "training_rows_topic", default=_WORD_TOPIC)
        topic = st.radio("Show", list(renderers), horizontal=True, label_visibility="collapsed", **binding)
    renderers[topic](run, explanation, contrast_class)


def render_term_rows(run: Run, explanation: Explanation, contrast_class: int) -> None:
    """Render a menu of the message's words and their terms, and the training rows that contain the selected term."""
    model = run.model
    by_word = group_terms_by_word(explanation)
    ranked_entries = [by_word.terms[index] for index in by_word.rank_terms(by_word.ranked_classes[0], contrast_class)]
    words = [*(entry.feature for entry in ranked_entries if entry.kind == "word"), *by_word.terms_by_word]
    if not words or not model.text_likelihood:
        render_paragraph("This message has no words to look up.")
        return
    term = _render_term_controls(by_word, words, (by_word.ranked_classes[0], contrast_class))
    term_id = model.text_likelihood.term_counts.vocabulary.ids.get(term)
    row_indices = np.empty(0, int) if term_id is None else find_rows_containing_terms(run.training, [term_id])[0]
    if not len(row_indices):
        render_paragraph(f"No training message holds {quote_text(term)}, so the model skips it.")
        return
    class_counts = np.bincount(run.training.labels[row_indices], minlength=len(model.classes))
    class_count_texts = [
        f"{class_counts[class_index]:,} {quote_text(model.display_names[class_index])}"
        for class_index in np.argsort(-class_counts, kind="stable")
        if class_counts[class_index]
    ]
    render_paragraph(
        f"{quote_text(term)} stands in {format_count(len(row_indices), 'training message')}: "
        f"{format_list(class_count_texts, _MAX_LISTED_CLASSES)}."
    )
    list_container = st.container()
    page_count = math.ceil(len(row_indices) / _PAGE_SIZE)
    page_number = 1
    if page_count > 1:
        state = get_page_state(ExplainPageState)
        binding = bind_field_item(state, "term_page_numbers", term_id, default=1, options=range(1, page_count + 1))
        page_number = st.number_input(f"Page (of {page_count:,})", 1, page_count, width=160, **binding)
    with list_container:
        # Rows are in file order, so relabeling one does not move it in the list.
        for row_index in row_indices[(page_number - 1) * _PAGE_SIZE : page_number * _PAGE_SIZE].tolist():
            render_training_row(run, row_index)


def _render_term_controls(by_word: WordExplanation, words: list[str], class_pair: tuple[int, int]) -> str:
    """Render the menus of `words` and of the selected word's terms, with their buttons; return the selected term."""
    state = get_page_state(ExplainPageState)

    def format_term(term: str) -> str:
        if term not in by_word.text_terms:
            return f"{term} (skipped)"
        log_ratio = by_word.text_terms[term].compute_log_ratio_per_occurrence(*class_pair)
        return f"{term} ({'×' if log_ratio >= 0 else '÷'} {format_exponential(abs(log_ratio), 2)})"

    with st.container(horizontal=True, vertical_alignment="center"):
        binding = bind_field(state, "selected_word", default=words[0], options=words)
        options = sorted({*words[:_MAX_MENU_TERMS], st.session_state[binding["key"]]})
        word = st.selectbox("Word", options, label_visibility="collapsed", **binding)
        terms = by_word.terms_by_word.get(word, [word])
        term = terms[0]
        if len(terms) > 1:
            binding = bind_field(state, "selected_term", default=term, options=terms)
            term = st.selectbox("Term", terms, format_func=format_term, label_visibility="collapsed", **binding)
        mask_label = "Put it back" if word in by_word.masked_words else "Strike it out"
        st.button(mask_label, on_click=toggle_word_mask, args=(word,))
        is_banned = term in by_word.model.settings.banned
        st.button("Ban it from the model", on_click=append_edits, args=(Edit("ban", term=term),), disabled=is_banned)
    return term


def render_influential_rows(run: Run, explanation: Explanation, contrast_class: int) -> None:
    """Render the training rows whose removal most changes the log odds against `contrast_class`."""
    predicted_class = explanation.ranked_classes[0]
    influences = get_workspace().study.cache.query(find_influential_rows, run.training, explanation, contrast_class)
    predicted_name = quote_text(run.model.display_names[predicted_class])
    contrast_name = quote_text(run.model.display_names[contrast_class])

    def format_posterior(scores: np.ndarray) -> str:
        odds = format_odds(float(compute_log_ratio(scores[predicted_class], scores[contrast_class])))
        return f"{format_class_probability(scores, predicted_class)} ({odds} over {contrast_name})"

    render_paragraph(
        "The training rows that move this verdict most. "
        f"With them all, {predicted_name} has {format_posterior(explanation.scores)}."
        + (" The calibration's weights are kept as they are now." if run.model.calibration else "")
    )
    for influence in influences:
        render_training_row(run, influence.row, caption=f"Without it: {format_posterior(influence.scores)}")


def render_cooccurring_pairs(run: Run, explanation: Explanation, contrast_class: int) -> None:
    """Render the message's term pairs that co-occur more often than conditional independence predicts."""
    pairs = find_cooccurring_pairs(run.training, explanation, contrast_class)
    if not pairs:
        render_paragraph(f"{GLOSSARY['Naive']} Here it does little harm: no two of these words often travel together.")
        _render_weights_link()
        return
    top_pair = pairs[0]
    lift = format_number(top_pair.observed_count / top_pair.expected_count, 2)
    render_paragraph(
        f"The model counts every word as fresh evidence. But {quote_text(top_pair.first_term)} and "
        f"{quote_text(top_pair.second_term)} travel together, {lift} times as often "
        "as it assumes, so much the same clue counts twice. That is why Naive Bayes is often too sure of itself."
    )
    class_pair = (explanation.ranked_classes[0], contrast_class)
    class_labels = dict(zip(class_pair, build_class_pair_html(run.model, class_pair), strict=True))
    rows = [
        [
            # A left-to-right mark keeps the quotation marks of right-to-left words in order.
            f"\u200e{quote_text(pair.first_term)} + {quote_text(pair.second_term)}",
            class_labels[pair.class_index],
            f"{pair.observed_count:,} of {pair.row_count:,} messages "
            f"({format_percent(pair.observed_count / pair.row_count)})",
            f"{format_number(pair.expected_count, 2)} ({format_percent(pair.expected_count / pair.row_count)})",
        ]
        for pair in pairs
    ]
    render_table(["Words", "Class", "Seen together", "Assumed together"], rows, align_left=True)
    _render_weights_link()


def _render_weights_link() -> None:
    st.button("See how much each word should count", on_click=open_weights_view)
