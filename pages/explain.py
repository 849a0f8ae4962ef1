"""Explain page: the feature contributions to one prediction."""

import streamlit as st

from nbcore.charts.waterfall import plot_waterfall
from nbcore.inspection.explanation import explain_example
from nbcore.inspection.word_attribution import group_terms_by_word
from nbcore.presentation.summaries import summarize_ignored_features, summarize_prediction
from pages._ui.session.current_example import get_current_example
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import get_workspace
from pages._ui.views.explain.counterfactuals import render_counterfactuals
from pages._ui.views.explain.edits import render_edit_controls, render_edit_history
from pages._ui.views.explain.example_form import render_example_form, render_example_form_popover
from pages._ui.views.explain.example_input import (
    format_example_question,
    render_back_button,
    render_contrast_class_menu,
    render_example_buttons,
    render_message_input,
)
from pages._ui.views.explain.score_breakdown import render_score_steps
from pages._ui.views.explain.state import ExplainPageState, get_masked_words, toggle_word_mask
from pages._ui.views.explain.training_rows import TRAINING_ROWS_VIEW, open_word, render_training_rows_view
from pages._ui.widgets.bindings import render_view_selector
from pages._ui.widgets.calibration import render_calibration_offer
from pages._ui.widgets.explanation import render_highlighted_message
from pages._ui.widgets.markup import render_caption, render_headline
from pages._ui.widgets.plotly_chart import render_chart
from pages._ui.widgets.review_notice import render_referral_notice
from pages._ui.widgets.threshold_preview import render_threshold_preview_notice

workspace = get_workspace()
model, run = workspace.model, workspace.run
training_run = run if run and run.has_training_rows else None
explanation = explain_example(model, get_current_example(), get_masked_words())
# Grouped once for the whole page, because it tokenizes the message again.
word_explanation = group_terms_by_word(explanation)

with st.container(horizontal=True, vertical_alignment="center", key="explain_headline"):
    # In a container, a long headline wraps instead of pushing the button onto a new line.
    with st.container():
        render_headline(format_example_question(), summarize_prediction(word_explanation))
    render_back_button()
calibration_container = st.container()
render_threshold_preview_notice(explanation)
render_referral_notice(explanation)
input_row = st.container(horizontal=True, vertical_alignment="center", key="explain_input")
with input_row:
    if model.text_likelihood:
        render_message_input()
        render_example_form_popover()
    elif run:
        render_example_buttons(run, width="content")
if model.text_likelihood:
    view_column = st.container()
else:
    form_column, view_column = st.columns([1, 2.6])
    with form_column, st.container(height=470, gap="xsmall", key="explain_form"):
        render_example_form()

with view_column:
    # Always present, so that the elements below keep their positions when the first edit appears.
    with st.container():
        if run:
            render_edit_history(run)
    views = ["Waterfall", "Step by step", "Tipping points"]
    if training_run:
        views += [TRAINING_ROWS_VIEW, "Teach"]
    message_container = st.container()
    view_row = st.container(horizontal=True, vertical_alignment="center", key="explain_views")
    with view_row:
        view = render_view_selector(get_page_state(ExplainPageState), views)
    # Beside the form, the row of views has no room for the menu.
    with view_row if model.text_likelihood else input_row:
        contrast_class = render_contrast_class_menu(explanation)
    if model.text_likelihood:
        if view == "Tipping points" or not training_run:
            on_click, hint = toggle_word_mask, "Click a word to strike it out."
        else:
            on_click, hint = open_word, "Click a word for its counts."
        with message_container:
            render_highlighted_message(
                word_explanation, "highlighted_message", contrast_class=contrast_class, on_click=on_click, hint=hint
            )

    if view == "Waterfall":
        # The highlighted message and a calibration's corrections reduce the space for other rows.
        max_contributions, height = (8, 335) if model.text_likelihood else (12, 440)
        max_contributions -= sum(term.kind == "correction" for term in explanation.terms)
        figure = plot_waterfall(word_explanation, contrast_class, max_contributions=max_contributions, height=height)
        render_chart(figure, "waterfall", min_height=figure.layout.meta["minHeight"])
    elif view == "Step by step":
        render_score_steps(explanation, contrast_class)
    elif view == "Tipping points":
        render_counterfactuals(explanation)
    elif training_run and view == TRAINING_ROWS_VIEW:
        render_training_rows_view(training_run, explanation, contrast_class)
    elif training_run:
        render_edit_controls(training_run, explanation)
    if ignored_summary := summarize_ignored_features(word_explanation):
        render_caption(ignored_summary)

# Last, because fitting a calibration must not delay the rest of the page.
with calibration_container:
    render_calibration_offer(explanation)
