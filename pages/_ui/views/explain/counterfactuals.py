"""The smallest changes to the terms, feature values, prior or alpha that change the prediction."""

import streamlit as st

from nbcore.charts.alpha_sensitivity import plot_posterior_by_alpha
from nbcore.formatting.numbers import format_log_odds_as_percent, format_number, format_odds, format_percent
from nbcore.formatting.strings import format_count, format_list, quote_text
from nbcore.inspection.column_counterfactuals import ColumnCounterfactual, find_column_counterfactuals
from nbcore.inspection.column_ranges import ColumnRange, compute_column_ranges
from nbcore.inspection.counterfactuals import (
    COUNTERFACTUAL_ALPHAS,
    TermCounterfactual,
    compute_alpha_sensitivity,
    find_counterfactual_prior_log_odds,
)
from nbcore.inspection.explanation import Explanation
from nbcore.inspection.typed_words import build_whole_word_model
from nbcore.inspection.word_counterfactuals import find_words_to_add, find_words_to_mask, has_word_counterfactuals
from nbcore.inspection.word_spans import find_word_spans
from nbcore.presentation.summaries import format_contribution_label
from pages._ui.session.workspace import get_workspace
from pages._ui.views.explain.state import get_masked_words, set_masked_words
from pages._ui.widgets.bindings import bind_value
from pages._ui.widgets.markup import render_caption, render_heading, render_paragraph, render_table
from pages._ui.widgets.plotly_chart import render_chart

_MAX_MENU_WORDS = 2000
_MAX_LISTED_TERMS = 12
_MAX_LISTED_CATEGORIES = 6
# More columns than this that cannot change the prediction share one row.
_MAX_INFEASIBLE_ROWS = 2
# Below this log odds a percentage has too few digits, so the odds are appended.
_MIN_READABLE_LOG_ODDS = -9


def render_counterfactuals(explanation: Explanation) -> None:
    """Render the masked words menu, the counterfactual table and the posterior as a function of alpha."""
    model = explanation.model
    if model.text_likelihood:
        spans = find_word_spans(model, explanation.example.message)
        words = sorted({span.text for span in spans[:_MAX_MENU_WORDS]} | explanation.masked_words)
        binding = bind_value("explain_masked_words", get_masked_words(), set_masked_words)
        st.multiselect("Struck out", words, placeholder="Strike out words", label_visibility="collapsed", **binding)
    if len(explanation.top_classes) == 1:
        _render_counterfactual_table(explanation)
    else:
        render_paragraph("There is no single winner here, so there is nothing to tip.")
    if model.has_discrete_features:
        posteriors, crossings = compute_alpha_sensitivity(explanation)
        if crossings:
            crossings_text = format_list([format_number(alpha, 3) for alpha in crossings])
            render_heading(f"The verdict changes at alpha {crossings_text}")
        else:
            render_heading("No alpha from 0.001 to 100 changes it")
        render_chart(plot_posterior_by_alpha(explanation, COUNTERFACTUAL_ALPHAS, posteriors, crossings), "alpha_curve")
        if model.calibration:
            render_caption("This curve keeps the calibration's weights as they are now.")


def _render_counterfactual_table(explanation: Explanation) -> None:
    workspace = get_workspace()
    rows = []
    words_to_mask = None
    has_word_rows = has_word_counterfactuals(explanation.model) and not explanation.has_term_weights
    if has_word_rows:
        masking = find_words_to_mask(explanation)
        words_to_mask = masking.terms
        masking_text = _describe_term_counterfactual(masking, "No set of its words, struck out, changes the verdict.")
        named_model = workspace.study.cache.query(build_whole_word_model, explanation.model, workspace.run)
        addition = find_words_to_add(explanation, named_model)
        addition_text = _describe_term_counterfactual(addition, "No set of known words changes it.")
        rows += [["Striking words out", masking_text], ["Adding words", addition_text]]
    ranges = workspace.study.cache.query(compute_column_ranges, explanation.model, workspace.run)
    counterfactuals = find_column_counterfactuals(explanation, ranges)
    feasible = [item for item in counterfactuals if item.categories or item.numeric_value is not None]
    infeasible_count = len(counterfactuals) - len(feasible)
    is_merged = infeasible_count > _MAX_INFEASIBLE_ROWS
    for counterfactual in feasible if is_merged else counterfactuals:
        column_range = ranges.get(counterfactual.contribution.feature)
        description = _describe_column_counterfactual(explanation, counterfactual, column_range)
        rows.append([format_contribution_label(counterfactual.contribution), description])
    if is_merged:
        label = f"Any of {format_count(infeasible_count, 'other column' if feasible else 'column')}"
        rows.append([label, "No value of one column alone, within its usual range, changes it."])
    if explanation.model.has_prior:
        rows.append(["The prior", _describe_prior_counterfactual(explanation)])
    if rows:
        render_table(["Change", "The least that tips the verdict"], rows, align_left=True)
    if explanation.model.text_likelihood and not has_word_rows:
        render_caption("No exact set of words can be given for this model. Strike words out to see what tips it.")
    if ranges and workspace.run is None:
        render_caption("A model file holds no rows, so each column's range is estimated from its mean and spread.")
    if words_to_mask:
        st.button("Strike them out", on_click=set_masked_words, args=([*get_masked_words(), *words_to_mask],))


def _describe_term_counterfactual(counterfactual: TermCounterfactual, infeasible_text: str) -> str:
    if counterfactual.terms is None:
        if counterfactual.is_minimal:
            return infeasible_text
        return "None was found, though there are too many sets to try them all."
    terms_text = format_list([quote_text(term) for term in counterfactual.terms], _MAX_LISTED_TERMS)
    caveat = "" if counterfactual.is_minimal else " Fewer may do: not every set was tried."
    return f"{format_count(len(counterfactual.terms), 'word')}: {terms_text}.{caveat}"


def _describe_column_counterfactual(
    explanation: Explanation, counterfactual: ColumnCounterfactual, column_range: ColumnRange | None
) -> str:
    if counterfactual.predicted_class is None:
        outcome = "changes"
    else:
        outcome = f"becomes {quote_text(explanation.model.display_names[counterfactual.predicted_class])}"
    if counterfactual.categories:
        categories_text = " or ".join(map(quote_text, counterfactual.categories[:_MAX_LISTED_CATEGORIES]))
        return f"It {outcome} with {categories_text}."
    if counterfactual.numeric_value is None:
        if column_range is None:
            return "No value of this column alone changes it."
        return f"No value from {format_number(column_range.low)} to {format_number(column_range.high)} changes it."
    if counterfactual.is_inclusive:
        return f"It {outcome} at {format_number(counterfactual.numeric_value, 12)}."
    current_value = explanation.example.get_number(counterfactual.contribution.feature)
    direction = "below" if counterfactual.numeric_value < current_value else "above"
    return f"It {outcome} just {direction} {format_number(counterfactual.numeric_value, 5)}."


def _describe_prior_counterfactual(explanation: Explanation) -> str:
    log_odds = find_counterfactual_prior_log_odds(explanation)
    if log_odds is None:
        return "No prior changes it: every other class is impossible."
    predicted_class = explanation.ranked_classes[0]
    class_name = quote_text(explanation.model.display_names[predicted_class])
    current_prior = format_percent(explanation.model.prior[predicted_class])
    counterfactual_prior = format_log_odds_as_percent(log_odds)
    if log_odds < _MIN_READABLE_LOG_ODDS:
        counterfactual_prior += f" (odds of {format_odds(log_odds, is_rounded=True)})"
    return f"It changes if the prior of {class_name} falls from {current_prior} to {counterfactual_prior}."
