"""Lesson layout: introduction, quiz, demo and navigation."""

import re
from collections.abc import Callable

import streamlit as st
from markupsafe import Markup

from nbcore.presentation.glossary import GLOSSARY
from pages._ui.views.learn.lesson import Lesson, LessonComponent
from pages._ui.views.learn.registry import CHAPTERS, LESSON_BUILDERS
from pages._ui.views.learn.state import get_learn_state
from pages._ui.widgets.markup import build_tooltip_html, render_html

_SKIPPED_ANSWER = -1


def render_lesson(lesson_id: str, navigate: Callable[[str], None]) -> None:
    """Render the lesson `lesson_id`. The Back and Next buttons call `navigate` with the adjacent id."""
    lesson = LESSON_BUILDERS[lesson_id]()
    quiz_answers = get_learn_state().quiz_answers
    chapter_number, _, part_number = lesson_id.partition(".")
    part_count = len(list(CHAPTERS.values())[int(chapter_number) - 1])
    progress_label = f"Chapter {chapter_number} of {len(CHAPTERS)}"
    if part_count > 1:
        progress_label += f", part {part_number or 1} of {part_count}"
    with st.container(key="lesson"):
        text_column, demo_column = st.columns([5, 8], gap="large")
    with text_column:
        render_html(
            '<p class="nb-question">{}</p><h1 class="learn-title">{}</h1><p class="learn-story">{}</p>',
            progress_label,
            lesson.title,
            _add_glossary_tooltips(lesson.introduction),
        )
        _render_quiz(lesson, lesson_id, quiz_answers)
    with demo_column, st.container(key="stage", gap="xsmall"):
        component_key = f"stage_{chapter_number}_{part_number}"
        lesson.render_demo(LessonComponent(component_key, is_answer_hidden=lesson_id not in quiz_answers))
    _render_navigation(lesson, lesson_id, navigate)


def _render_navigation(lesson: Lesson, lesson_id: str, navigate: Callable[[str], None]) -> None:
    lesson_ids = [*LESSON_BUILDERS, "calculator"]
    index = lesson_ids.index(lesson_id)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.page_link(f"pages/{lesson.related_page}.py", label=f"On your data: {lesson.related_page_label} →")
        st.space("stretch")
        button_row = st.container(horizontal=True, width="content")
        button_row.button("Back", on_click=navigate, args=(lesson_ids[index - 1],), disabled=index == 0, width=100)
        button_row.button("Next", on_click=navigate, args=(lesson_ids[index + 1],), type="primary", width=100)


def _render_quiz(lesson: Lesson, lesson_id: str, quiz_answers: dict[str, int]) -> None:
    """Render the question. The option buttons remain after an answer, which preserves the keyboard focus."""
    render_html('<p class="learn-ask">{}</p>', lesson.question)
    selected_index = quiz_answers.get(lesson_id)
    is_answered = selected_index is not None
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        for index, option in enumerate(lesson.options):
            st.button(
                option,
                key=f"guess-{lesson_id}-{index}",
                on_click=quiz_answers.update,
                args=({lesson_id: index},),
                type="primary" if is_answered and index == lesson.correct_option_index else "secondary",
            )
        if not is_answered:
            st.button(
                "Just show me", on_click=quiz_answers.update, args=({lesson_id: _SKIPPED_ANSWER},), type="tertiary"
            )
    if selected_index is not None:
        _render_feedback(lesson, selected_index)


def _render_feedback(lesson: Lesson, selected_index: int) -> None:
    is_correct = selected_index == lesson.correct_option_index
    if is_correct:
        feedback = "Right."
    else:
        correct_option = lesson.options[lesson.correct_option_index]
        prefix = "" if selected_index == _SKIPPED_ANSWER else "Not quite. "
        feedback = f"{prefix}The answer: {correct_option[0].lower()}{correct_option[1:]}."
    render_html(
        '<div class="nb-alert {}" role="status"><b>{}</b> {}</div>',
        "success" if is_correct else "info",
        feedback,
        _add_glossary_tooltips(lesson.answer_explanation),
    )


def _add_glossary_tooltips(text: str) -> Markup:
    """Replace each [term] in `text` with the term and its glossary tooltip."""
    # The segments at odd indices are the captured terms.
    segments = re.split(r"\[(.+?)\]", text)
    return Markup().join(
        build_tooltip_html(segment, GLOSSARY[segment.capitalize()]) if index % 2 else segment
        for index, segment in enumerate(segments)
    )
