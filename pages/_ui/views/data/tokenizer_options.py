"""Tokenizer settings, with a preview of the current message's terms."""

import streamlit as st
from markupsafe import Markup
from streamlit.delta_generator import DeltaGenerator

from nbcore.formatting.strings import format_count, truncate_text
from nbcore.inspection.explanation import explain_example
from nbcore.text.tokenizer import STEM_LANGUAGES, list_stop_word_languages
from nbcore.training.run import Run
from pages._ui.session.current_example import get_current_example
from pages._ui.session.workspace import get_workspace, update_settings
from pages._ui.widgets.bindings import bind_setting, bind_value
from pages._ui.widgets.markup import render_html

_MAX_DISPLAYED_TERMS = 60
_MAX_PREVIEW_LENGTH = 240
_NGRAM_SIZES = range(2, 7)
_DISABLED_OPTION = "off"
# The label and the caption of each setting.
_TOGGLES = {
    "pairs": ("Word pairs", "Adds neighbours, like *not good*, as one term."),
    "once": ("Once per message", "A repeated word counts only once."),
    "fold": ("Fold numbers and links", "All numbers become one word, and all links another."),
}


def render_tokenizer_options(run: Run) -> None:
    """Render the term preview above a grid of the tokenizer settings."""
    _render_token_preview(run)
    if run.model.has_fixed_vocabulary:
        min_count_cell, once_cell, _ = (cell.container(gap="xxsmall") for cell in st.columns(3))
        _render_min_count_input(min_count_cell)
        _render_toggle(once_cell, "once")
        return
    stem_cell, stop_words_cell, ngrams_cell, min_count_cell, *toggle_cells = [
        cell.container(gap="xxsmall") for _ in range(2) for cell in st.columns(4)
    ]
    with stem_cell:
        _render_language_menu("Stemming", "stem", list(STEM_LANGUAGES))
        st.caption("Counts *wins* and *winning* as *win*.")
    with stop_words_cell:
        other_languages = [code for code in list_stop_word_languages() if code != "en"]
        _render_language_menu("Stop words", "stop_words", ["en", *other_languages])
        st.caption("Drops a language's filler words, like *the*.")
    with ngrams_cell:
        ngram_sizes = list(get_workspace().settings.ngrams)
        binding = bind_value("setting_ngrams", ngram_sizes, lambda sizes: update_settings(ngrams=tuple(sorted(sizes))))
        st.multiselect("Character n-grams", _NGRAM_SIZES, placeholder=_DISABLED_OPTION, **binding)
        st.caption("Adds runs of so many letters, which survive typos.")
    _render_min_count_input(min_count_cell)
    for cell, setting_name in zip(toggle_cells, _TOGGLES, strict=False):
        _render_toggle(cell, setting_name)


def _render_min_count_input(cell: DeltaGenerator) -> None:
    cell.number_input("Minimum count", min_value=1, **bind_setting("min_count"))
    cell.caption("Skips words seen fewer times than this.")


def _render_toggle(cell: DeltaGenerator, setting_name: str) -> None:
    label, caption = _TOGGLES[setting_name]
    cell.toggle(label, **bind_setting(setting_name))
    cell.caption(caption)


def _render_language_menu(label: str, setting_name: str, languages: list[str]) -> None:
    def set_language(option: str) -> None:
        update_settings(**{setting_name: None if option == _DISABLED_OPTION else option})

    selected_option = getattr(get_workspace().settings, setting_name) or _DISABLED_OPTION
    binding = bind_value(f"setting_{setting_name}", selected_option, set_language)
    st.selectbox(label, [_DISABLED_OPTION, *languages], **binding)


def _render_token_preview(run: Run) -> None:
    explanation = explain_example(run.model, get_current_example())
    term_counts = {term.feature: term.times for term in explanation.terms if term.kind == "word"}
    distinct_terms = list(dict.fromkeys(token.term for token in explanation.tokens))
    chips = [_build_term_chip_html(term, term_counts.get(term, 0)) for term in distinct_terms[:_MAX_DISPLAYED_TERMS]]
    omitted_count = len(distinct_terms) - len(chips)
    vocabulary_size = run.model.text_likelihood.vocabulary_size if run.model.text_likelihood else 0
    render_html(
        '<div dir="auto"><p class="nb-text">{}</p><p class="nb-text nb-chips">{}{}</p></div>'
        '<p class="nb-caption">{}</p>',
        truncate_text(explanation.example.message, _MAX_PREVIEW_LENGTH),
        Markup().join(chips),
        f"and {omitted_count:,} more" if omitted_count else "",
        f"The message from Explain gives {format_count(len(distinct_terms), 'distinct term')}; "
        f"dashed ones are unknown to the model. The vocabulary has {vocabulary_size:,}.",
    )


def _build_term_chip_html(term: str, count: int) -> Markup:
    """`count` is 0 for a term that the model ignores."""
    suffix = f" ×{count}" if count > 1 else ""
    return Markup('<bdi class="nb-chip {}">{}</bdi> ').format("" if count else "skipped", truncate_text(term) + suffix)
