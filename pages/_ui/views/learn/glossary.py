"""The glossary, whose entries are also the dashboard's tooltips."""

import streamlit as st
from markupsafe import Markup

from nbcore.presentation.glossary import GLOSSARY
from pages._ui.widgets.markup import render_html, render_paragraph


def render_glossary() -> None:
    """Render the entries that match the search box, with matches in the term itself first."""
    with st.container(horizontal=True, vertical_alignment="center"):
        render_html('<h1 class="learn-title">The words, in plain language</h1>')
        search_text = st.text_input(
            "Find a word", placeholder="Find a word", live=True, label_visibility="collapsed", width=300
        )
    query = search_text.strip().casefold()
    matches = [term for term, definition in GLOSSARY.items() if query in f"{term} {definition}".casefold()]
    matches.sort(key=lambda term: (query not in term.casefold(), term.casefold()))
    if not matches:
        render_paragraph("No entry mentions that. Try a shorter word.")
        return
    entry_template = Markup("<div><dt>{}</dt><dd>{}</dd></div>")
    render_html(
        '<dl class="learn-list learn-glossary">{}</dl>',
        Markup().join(entry_template.format(term, GLOSSARY[term]) for term in matches),
    )
