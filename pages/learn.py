"""The Learn page: a tutorial on toy data, a Bayes calculator and a glossary."""

from pathlib import Path

import streamlit as st

from pages._ui.views.learn.calculator import render_bayes_calculator
from pages._ui.views.learn.glossary import render_glossary
from pages._ui.views.learn.registry import CHAPTER_TITLES, LESSON_BUILDERS, VIEW_TITLES
from pages._ui.views.learn.renderer import render_lesson
from pages._ui.views.learn.state import FIRST_LESSON_ID, get_learn_state
from pages._ui.widgets.bindings import bind_value
from pages._ui.widgets.markup import render_alert


def navigate_to(lesson_id: str) -> None:
    """Select `lesson_id` through the URL, so that links and the browser history work."""
    st.query_params["chapter"] = lesson_id


st.html(Path(__file__).parent / "_ui" / "views" / "learn" / "style.css")
state = get_learn_state()
# The view selector has no state on arrival from another page. The last lesson resumes, unless the URL names one.
is_page_entry = "learn_section" not in st.session_state and "chapter" not in st.query_params
if is_page_entry and state.lesson_id != FIRST_LESSON_ID:
    navigate_to(state.lesson_id)
requested_id = st.query_params.get("chapter", FIRST_LESSON_ID)
is_valid_id = requested_id in LESSON_BUILDERS or requested_id in VIEW_TITLES
lesson_id = requested_id if is_valid_id else FIRST_LESSON_ID
state.lesson_id = lesson_id

chapter_id = lesson_id.partition(".")[0]
with st.container(key="learn_menus", horizontal=True, vertical_alignment="center"):
    view_id = lesson_id if lesson_id in VIEW_TITLES else FIRST_LESSON_ID
    st.segmented_control(
        "View",
        list(VIEW_TITLES),
        format_func=VIEW_TITLES.__getitem__,
        required=True,
        label_visibility="collapsed",
        **bind_value("learn_section", view_id, navigate_to),
    )
    if chapter_id in CHAPTER_TITLES:
        st.selectbox(
            "Chapter",
            list(CHAPTER_TITLES),
            format_func=CHAPTER_TITLES.__getitem__,
            label_visibility="collapsed",
            width=220,
            **bind_value("learn_chapter", chapter_id, navigate_to),
        )
with st.container(key="learn_note"):
    if not is_valid_id:
        render_alert("That link names a chapter that does not exist, so the tour starts at the beginning.")
if lesson_id == "calculator":
    render_bayes_calculator()
elif lesson_id == "glossary":
    render_glossary()
else:
    render_lesson(lesson_id, navigate_to)
