"""HTML fragments that several chapters share, styled by components/stage.css."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import count, islice
from math import log
from typing import NamedTuple

from markupsafe import Markup

from nbcore.charts.style import get_class_color
from nbcore.formatting.numbers import format_class_probability, format_exponential
from nbcore.formatting.strings import truncate_name
from nbcore.inspection.explanation import Explanation
from nbcore.presentation.bayes_rule_summaries import format_fraction_as_percent
from nbcore.tutorial.bayes_rule import BayesUpdate
from nbcore.tutorial.toy_models import HAM, SPAM, TOY_CLASSES, compute_smoothed_fraction
from pages._ui.widgets.markup import add_word_breaks

POSITIVE_COLOR = get_class_color(SPAM)
NEGATIVE_COLOR = get_class_color(HAM)
VALID_COLOR = "#009e73"
INVALID_COLOR = "#d1344b"
# Elements with this CSS class are hidden until the user answers the quiz or changes the demo.
ANSWER_CLASS = "secret"

# In SVG units.
_DOT_SPACING = 10


class TermBar(NamedTuple):
    """One class's bar on a term card. `fraction` is its length relative to the card's width."""

    class_index: int
    fraction: float
    label: str


def format_html(template: str, *values: object, **named_values: object) -> Markup:
    """Fill `template`, escaping every value that is not already Markup."""
    return Markup(template).format(*values, **named_values)


def join_html(parts: Iterable[Markup], separator: str = "") -> Markup:
    """Concatenate `parts` with the unescaped `separator`."""
    return Markup(separator).join(parts)


def get_answer_class(is_answer: bool) -> str:
    """Return the CSS class that hides an element if `is_answer` is true, otherwise ""."""
    return ANSWER_CLASS if is_answer else ""


def build_div(css_class: str, *children: Markup) -> Markup:
    """Wrap `children` in a div."""
    return format_html('<div class="{}">{}</div>', css_class, join_html(children))


def build_frame_html(summary: str, *children: Markup) -> Markup:
    """Return a demo frame: the `summary` sentence, or a prompt while that is hidden, above `children`."""
    prompt = format_html('<span class="waiting">Make your guess, or change something here, to see the answer.</span>')
    template = '<p class="says" aria-live="polite"><span class="result">{}</span>{}</p>'
    heading = format_html(template, add_word_breaks(summary), prompt)
    return heading + build_div("picture", *children)


def format_css_percent(fraction: Fraction | float) -> str:
    """Return `fraction` as a CSS percentage length."""
    return f"{float(fraction):.2%}"


def build_caption_html(text: str) -> Markup:
    """Return `text` as a paragraph in small type."""
    return format_html("<p><small>{}</small></p>", text)


def build_note_html(text: str, color: str) -> Markup:
    """Return `text` as a note in `color`, hidden along with the answer."""
    return format_html('<p class="note {}" style="--tone:{}">{}</p>', ANSWER_CLASS, color, text)


def build_legend_label_html(label: str, color: str) -> Markup:
    """Return `label` after a dot of `color`."""
    return format_html(
        '<span class="dot" style="--tone:{}"><bdi>{}</bdi></span>', color, add_word_breaks(truncate_name(label))
    )


def build_meter_html(
    label: str,
    fraction: Fraction | float,
    value_label: str = "",
    color: str = POSITIVE_COLOR,
    *,
    is_answer: bool = True,
) -> Markup:
    """Return a labeled bar of length `fraction`. `value_label` defaults to its percentage."""
    return format_html(
        '<div class="meter" style="--tone:{color}"><p><span>{label}</span><b class="{css_class}">{value}</b></p>'
        '<div class="track"><i class="{css_class}" style="width:{width}"></i></div></div>',
        color=color,
        label=label,
        css_class=get_answer_class(is_answer),
        value=value_label or format_fraction_as_percent(fraction),
        width=format_css_percent(fraction),
    )


def build_stacked_bar_html(segments: Iterable[tuple[Fraction | float, str]], css_class: str = "") -> Markup:
    """Return one bar that is divided into (fraction, color) `segments`."""
    elements = (
        format_html('<i class="{}" style="width:{};--tone:{}"></i>', css_class, format_css_percent(fraction), color)
        for fraction, color in segments
    )
    return build_div("track tall", *elements)


def build_posterior_bar_html(
    explanation: Explanation, classes: Sequence[int], get_color: Callable[[int], str] = get_class_color
) -> Markup:
    """Return the posteriors of `classes`, in that order, as one stacked bar with a legend."""
    labels = (
        format_html(
            '<span>{}: <b class="{}">{}</b></span>',
            build_legend_label_html(explanation.model.display_names[index], get_color(index)),
            ANSWER_CLASS,
            format_class_probability(explanation.scores, index),
        )
        for index in classes
    )
    segments = [(explanation.posterior[index], get_color(index)) for index in classes]
    legend = format_html("<p>{}</p>", join_html(labels))
    return build_div("meter", legend, build_stacked_bar_html(segments, ANSWER_CLASS))


def build_dot_grid_svg(groups: Sequence[tuple[int, str]], *, column_count: int, row_count: int) -> Markup:
    """Return a grid that is filled in column-major order with (dot count, color) `groups`."""

    def format_dot_command(index: int) -> str:
        x, y = (_DOT_SPACING * cell + _DOT_SPACING // 2 for cell in divmod(index, row_count))
        return f"M{x} {y}h0"

    commands = map(format_dot_command, count())
    paths = (
        format_html('<path stroke="{}" d="{}"/>', color, "".join(islice(commands, dot_count)))
        for dot_count, color in groups
    )
    return format_html(
        '<svg class="dots" aria-hidden="true" viewBox="0 0 {width} {height}">{paths}</svg>',
        width=_DOT_SPACING * column_count,
        height=_DOT_SPACING * row_count,
        paths=join_html(paths),
    )


def format_bayes_formula(
    update: BayesUpdate, format_value: Callable[[Fraction], str] = format_fraction_as_percent
) -> str:
    """Return "prior × likelihood ÷ evidence = posterior" with the values of `update`."""
    numerator = f"{format_value(update.prior)} × {format_value(update.likelihood_if_true)}"
    posterior = format_value(update.posterior) if update.evidence else "no answer"
    return f"{numerator} ÷ {format_value(update.evidence)} = {posterior}"


def build_update_chain_html(updates: Sequence[BayesUpdate], evidence_labels: Sequence[tuple[str, str]]) -> Markup:
    """Return a bar for the prior and each posterior, separated by the (name, description) `evidence_labels`."""

    def build_probability_html(probability: Fraction, caption: str, *, is_answer: bool = False) -> Markup:
        return format_html(
            '<div class="belief" style="--tone:{color}"><b class="{css_class}">{value}</b>'
            '<div><i class="{css_class}" style="height:{height}"></i></div><small>{caption}</small></div>',
            color=POSITIVE_COLOR,
            css_class=get_answer_class(is_answer),
            value=format_fraction_as_percent(probability),
            height=format_css_percent(probability),
            caption=caption,
        )

    children = [build_probability_html(updates[0].prior, "prior")]
    for update, (name, description) in zip(updates, evidence_labels, strict=False):
        if update.has_posterior:
            is_last = update is updates[-1]
            children += [
                format_html('<div class="news"><b><bdi>{}</bdi></b><small>{}</small></div>', name, description),
                build_probability_html(update.posterior, "posterior" if is_last else "next prior", is_answer=is_last),
            ]
    return format_html('<div class="beliefs" tabindex="0">{}</div>', join_html(children))


def build_term_card_html(
    term: str, bars: Iterable[TermBar], *, is_answer: bool = False, is_highlighted: bool = False
) -> Markup:
    """Return a card with `term` above its `bars`."""
    bar_elements = (
        format_html(
            '<p class="{css_class}" style="--tone:{color};--fill:{width}">{label}</p>',
            css_class=get_answer_class(is_answer),
            color=get_class_color(bar.class_index),
            width=format_css_percent(bar.fraction),
            label=bar.label,
        )
        for bar in bars
    )
    heading = format_html('<b title="{term}"><bdi>{term}</bdi></b>', term=term)
    return build_div("asked" if is_highlighted else "", heading, *bar_elements)


def format_joint_score(explanation: Explanation, class_index: int) -> str:
    """Return the joint score of `class_index` as a percentage, without underflow."""
    return format_exponential(explanation.scores[class_index] + log(100), digits=3) + "%"


def build_likelihood_products_html(explanation: Explanation, *, is_answer: bool = False) -> Markup:
    """Return "prior × term likelihoods = joint score" for spam and for ham."""
    class_counts = explanation.model.counts.class_counts

    def build_factor_html(label: str, value: str, css_class: str = "") -> Markup:
        template = '<span class="factor {}"><small><bdi>{}</bdi></small><b>{}</b></span>'
        return format_html(template, css_class, label, value)

    def build_product_html(class_index: int) -> Markup:
        factors = [build_factor_html("prior", f"{class_counts[class_index]}/{class_counts.sum()}")]
        for term in explanation.terms:
            numerator, denominator = compute_smoothed_fraction(explanation.model, term.feature, class_index)
            label = term.feature
            fraction = format_html("{:g}/{:g}", numerator, denominator)
            if term.times != 1:
                label += f", {term.times} times"
                fraction = format_html("({})<sup>{}</sup>", fraction, term.times)
            factors.append(build_factor_html(label, fraction, css_class="zero" if numerator == 0 else ""))
        color = get_class_color(class_index)
        return format_html(
            '<div class="product" style="--tone:{color}">{legend}{factors}=<span class="factor total">'
            '<small>score</small><b class="{css_class}">{score}</b></span></div>',
            color=color,
            legend=build_legend_label_html(TOY_CLASSES[class_index], color),
            factors=join_html(factors, separator="×"),
            css_class=get_answer_class(is_answer),
            score=format_joint_score(explanation, class_index),
        )

    return build_div("stack", build_product_html(SPAM), build_product_html(HAM))
