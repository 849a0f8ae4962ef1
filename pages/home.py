"""Home page: one live explanation and links to three pages. It uses no Plotly chart, to load quickly."""

from pathlib import Path

import streamlit as st

from nbcore.inspection.explanation import explain_example
from nbcore.inspection.word_attribution import group_terms_by_word
from pages._ui.session.current_example import get_current_example
from pages._ui.session.workspace import get_workspace
from pages._ui.views.explain.example_form import render_example_form, render_example_form_popover
from pages._ui.views.home.summary import build_summary_html, describe_training_source, render_live_message_input
from pages._ui.views.learn.lesson import LessonComponent
from pages._ui.widgets.explanation import render_highlighted_message
from pages._ui.widgets.markup import render_caption, render_html

ENTRY_PAGES = {
    "learn": ("Learn how it works", "Eight short chapters. No maths needed."),
    "data": ("Use your data", "Any labelled table of text or numbers."),
    "present": ("Present", "A ready-made deck about this dataset."),
}

st.html(Path(__file__).parent / "_ui" / "views" / "home" / "style.css")
render_html(
    '<h1 class="home-title">See how Naive Bayes decides</h1><p class="home-lead">It sorts messages or rows into '
    "groups by weighing clues, and this app shows you every clue and every sum.</p>"
)

model = get_workspace().model
explanation = group_terms_by_word(explain_example(model, get_current_example()))
input_column, summary_column = st.columns([5, 6], gap="medium")
with input_column, st.container(key="home_inputs", gap="xsmall"):
    if model.text_likelihood:
        render_live_message_input()
        render_highlighted_message(explanation, "home_message", font_size=1.45)
        render_example_form_popover()
    else:
        with st.container(height=336, gap="xsmall", key="home_form"):
            render_example_form()
    render_caption(describe_training_source())
    st.page_link("pages/explain.py", label="See the full working →")
with summary_column, st.container(key="home_answer"):
    LessonComponent("home_stage").render_frame(build_summary_html(explanation))

for column, (page, (title, description)) in zip(st.columns(len(ENTRY_PAGES)), ENTRY_PAGES.items(), strict=True):
    with column, st.container(border=True, key=f"way_{page}", gap=None):
        st.page_link(f"pages/{page}.py", label=f"{title} →")
        render_caption(description)
