"""Dialog in which the presenter edits the current slide and the deck."""

from dataclasses import replace

import streamlit as st

from nbcore.data.briefing import BriefingEdits, Preset, SlideEdits
from nbcore.export.content import ReportContent
from nbcore.export.slides import create_slide_builders, list_slide_topics
from pages._ui.session.page_parameters import pop_link_parameter
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import get_workspace
from pages._ui.views.present.content import get_report_content
from pages._ui.views.present.state import PresentPageState
from pages._ui.widgets.markup import render_alert, render_heading

_PRESET_LABELS: dict[Preset, str] = {"briefing": "Briefing", "how-it-works": "How it works"}
_MAX_NOUN_LENGTH = 30
_MAX_HEADLINE_LENGTH = 200
_MAX_NOTES_LENGTH = 2_000


def render_editor_button(topic: str) -> None:
    """Render the button that opens the editor on the slide `topic`."""
    if st.button("Edit the deck", type="tertiary", icon=":material/edit:", key="deck_editor"):
        _open_editor_dialog(topic)


def apply_linked_preset() -> None:
    """Switch to the preset that the link which opened the tab names, if any."""
    workspace = get_workspace()
    linked_preset = pop_link_parameter("preset", _PRESET_LABELS)
    for preset in _PRESET_LABELS:
        if preset == linked_preset != workspace.briefing.preset:
            workspace.briefing = replace(workspace.briefing, preset=preset, order=())


@st.dialog("Edit the deck", width="large")
def _open_editor_dialog(topic: str) -> None:
    content = get_report_content()
    edits = content.briefing
    builders = create_slide_builders(content)
    if topic not in builders:
        st.rerun()
    slide = builders[topic]()
    topics = list_slide_topics(content)
    visible_topics = list(builders)
    slide_edits = edits.slides.get(topic, SlideEdits())
    with st.form("deck_editor_form", border=False):
        slide_column, deck_column = st.columns(2, gap="large")
        with slide_column:
            render_heading(f"This slide: {topic}")
            headline = _normalize_line(
                st.text_area(
                    "Headline",
                    slide_edits.headline,
                    max_chars=_MAX_HEADLINE_LENGTH,
                    placeholder=slide.generated_headline,
                    help="Leave it empty to use the headline that follows the figures.",
                )
            )
            is_confirmed = not slide.is_headline_stale or st.checkbox(
                "The figures changed, and my headline still holds"
            )
            notes = st.text_area(
                "Speaker notes", slide_edits.notes, max_chars=_MAX_NOTES_LENGTH, placeholder=slide.notes
            )
            position = st.number_input("Position in the deck", 1, len(visible_topics), visible_topics.index(topic) + 1)
        with deck_column:
            render_heading("The whole deck")
            new_edits = _render_deck_fields(content, topics)
        if not st.form_submit_button("Apply", type="primary"):
            return
    if set(topics) <= set(new_edits.hidden):
        render_alert("Keep at least one slide.", "warning")
        return
    is_current = is_confirmed or headline != slide_edits.headline
    digest = slide.figures_digest if is_current else slide_edits.figures_digest
    slides = edits.slides | {topic: SlideEdits(headline, digest if headline else "", notes.strip())}
    order = edits.order
    if new_edits.preset != edits.preset:
        order = ()
    elif (displaced_topic := visible_topics[position - 1]) != topic:
        index = topics.index(displaced_topic)
        topics.remove(topic)
        order = (*topics[:index], topic, *topics[index:])
    slides = {name: item for name, item in slides.items() if item != SlideEdits()}
    get_workspace().briefing = replace(new_edits, order=order, slides=slides)
    state = get_page_state(PresentPageState)
    new_topics = list(create_slide_builders(get_report_content()))
    if new_edits.preset != edits.preset:
        state.slide_index = 0
    elif topic in new_topics:
        state.slide_index = new_topics.index(topic)
    st.rerun()


def _render_deck_fields(content: ReportContent, topics: list[str]) -> BriefingEdits:
    """Render the fields that apply to every slide, and return `content.briefing` with their values."""
    edits = content.briefing
    presets = list(_PRESET_LABELS)
    preset = st.radio(
        "Kind of deck",
        presets,
        presets.index(edits.preset),
        format_func=_PRESET_LABELS.__getitem__,
        horizontal=True,
        label_visibility="collapsed",
    )
    title = st.text_input("Title", edits.title, max_chars=_MAX_HEADLINE_LENGTH, placeholder=content.deck_title)
    row_column, class_column = st.columns(2)
    new_row_noun = row_column.text_input(
        f"Your word for a {content.row_noun}",
        edits.row_noun,
        max_chars=_MAX_NOUN_LENGTH,
        placeholder=content.deck_row_noun,
    )
    class_noun = class_column.text_input(
        "Your word for a class", edits.class_noun, max_chars=_MAX_NOUN_LENGTH, placeholder=content.deck_class_noun
    )
    recommendation = st.text_area(
        "Recommendation",
        edits.recommendation,
        max_chars=_MAX_NOTES_LENGTH,
        placeholder="It gets a slide of its own. The first line is its headline.",
    )
    hidden = st.multiselect("Hidden slides", topics, [topic for topic in topics if topic in edits.hidden])
    return replace(
        edits,
        preset=preset,
        title=_normalize_line(title),
        row_noun=_normalize_line(new_row_noun),
        class_noun=_normalize_line(class_noun),
        recommendation=recommendation.strip(),
        hidden=(*hidden, *(topic for topic in edits.hidden if topic not in topics)),
    )


def _normalize_line(text: str) -> str:
    return " ".join(text.split())
