"""HTML rendering that escapes user text. Most Streamlit elements parse Markdown, so user text must not reach them."""

import re
from collections.abc import Iterable, Sequence

import streamlit as st
from markupsafe import Markup, escape

from nbcore.charts.style import get_class_color, get_class_pair_colors
from nbcore.formatting.strings import MAX_NAME_LENGTH, truncate_name
from nbcore.model.classifier import Model
from pages._ui.session.messages import AlertLevel

_LONG_WORD_PATTERN = re.compile(r"\w{15,}")


def add_word_breaks(text: str) -> Markup:
    """Escape `text`, and let its long words wrap after an underscore. Markup is returned unchanged."""
    if isinstance(text, Markup):
        return text
    return Markup(_LONG_WORD_PATTERN.sub(lambda match: match[0].replace("_", "_<wbr>"), str(escape(text))))


def render_html(template: str, *values: object) -> None:
    """Render the `str.format` `template`, escaping each of `values` that is not already Markup."""
    st.html(str(Markup(template).format(*values)))


def render_headline(question: str, answer: str) -> None:
    """Render the page title `question` and its one-sentence `answer`."""
    template = '<h1 class="nb-question">{}</h1><p class="nb-answer" aria-live="polite">{}</p>'
    render_html(template, add_word_breaks(question), add_word_breaks(answer))


def render_heading(text: str) -> None:
    """Render `text` as a section heading."""
    render_html('<h2 class="nb-heading">{}</h2>', add_word_breaks(text))


def render_paragraph(text: str) -> None:
    """Render `text` as a paragraph."""
    render_html('<p class="nb-text">{}</p>', add_word_breaks(text))


def render_caption(text: str) -> None:
    """Render `text` as a small, muted paragraph."""
    render_html('<p class="nb-caption">{}</p>', add_word_breaks(text))


def render_alert(text: str, level: AlertLevel = "info") -> None:
    """Render `text` in an alert box styled for `level`."""
    role = "alert" if level == "error" else "status"
    render_html('<div class="nb-alert {}" role="{}">{}</div>', level, role, add_word_breaks(text))


def build_class_label_html(model: Model, class_index: int, color: str | None = None) -> Markup:
    """Return the display name of class `class_index`, preceded by a dot in `color`, by default the class color."""
    template = Markup('<span class="nb-class" style="--class:{}"><bdi>{}</bdi></span>')
    name = add_word_breaks(truncate_name(model.display_names[class_index]))
    return template.format(color or get_class_color(class_index), name)


def build_class_pair_html(model: Model, class_pair: tuple[int, int]) -> list[Markup]:
    """Return the labels of two classes that are compared, in distinct colors."""
    colors = get_class_pair_colors(*class_pair)
    return [build_class_label_html(model, index, color) for index, color in zip(class_pair, colors, strict=True)]


def build_tooltip_html(text: str, tooltip: str) -> Markup:
    """Return `text` with `tooltip` displayed on hover."""
    return Markup('<abbr class="nb-term" title="{}">{}</abbr>').format(tooltip, text)


def render_metric_cards(cards: Iterable[tuple[str, str, str]]) -> None:
    """Render a row of cards from (name, value, caption) tuples."""
    template = Markup("<div><span>{}</span><b>{}</b><small>{}</small></div>")
    cards_html = Markup().join(template.format(*map(add_word_breaks, card)) for card in cards)
    render_html('<div class="nb-figures">{}</div>', cards_html)


def render_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], *, align_left: bool = False, height: int | None = 460
) -> None:
    """Render an HTML table that scrolls beyond `height` pixels, if given. `align_left` overrides right alignment."""
    header_html = "".join(f'<th scope="col">{add_word_breaks(cell)}</th>' if cell else "<td></td>" for cell in header)
    body_html = "".join(
        f'<tr><th scope="row">{_build_row_header_html(row_header)}</th>'
        f"<td>{'</td><td>'.join(map(add_word_breaks, cells))}</td></tr>"
        for row_header, *cells in rows
    )
    max_height = f"{height}px" if height else "none"
    alignment_class = "words" if align_left else ""
    st.html(
        f'<div class="nb-scroll" tabindex="0" style="max-height:{max_height}">'
        f'<table class="nb-table {alignment_class}">'
        f"<thead><tr>{header_html}</tr></thead><tbody>{body_html}</tbody></table></div>"
    )


def _build_row_header_html(text: str) -> Markup:
    """Return `text` in its own direction, unless it is a phrase that already isolates its right-to-left parts."""
    return Markup('<bdi dir="{}">{}</bdi>').format("ltr" if "\u2068" in text else "auto", add_word_breaks(text))


def escape_markdown_label(text: str, max_length: int = MAX_NAME_LENGTH) -> str:
    """Truncate `text` and wrap it for a widget label in a code span, the only construct that Markdown keeps literal."""
    normalized_text = truncate_name(" ".join(text.split()), max_length) or " "
    fence = "`" * (normalized_text.count("`") + 1)
    return f"{fence} {normalized_text} {fence}"
