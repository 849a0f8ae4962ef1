"""Chapter 3: Bayes' theorem as an area diagram, and the effect of the base rate."""

from fractions import Fraction
from functools import partial

from markupsafe import Markup

from nbcore.charts.style import NEUTRAL_COLOR, apply_opacity
from nbcore.presentation.bayes_rule_summaries import format_fraction_as_percent
from nbcore.tutorial.bayes_rule import BayesUpdate, to_exact_fraction
from nbcore.tutorial.toy_models import scale_to_counts
from pages._ui.views.learn.lesson import Lesson
from pages._ui.views.learn.markup import (
    ANSWER_CLASS,
    NEGATIVE_COLOR,
    POSITIVE_COLOR,
    build_caption_html,
    build_div,
    build_dot_grid_svg,
    build_frame_html,
    build_legend_label_html,
    format_css_percent,
    format_html,
    get_answer_class,
)

_POPULATION_SIZE = 1000
_GRID_COLUMN_COUNT = 50
_GRID_ROW_COUNT = _POPULATION_SIZE // _GRID_COLUMN_COUNT
_RAIN_PERCENTAGES = range(5, 100, 5)
_PREVALENCE_PERCENTAGES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50)
# A block of the area diagram must be wider than this to fit a label.
_MIN_LABELED_WIDTH = Fraction(1, 10)


def _create_weather_update(prior_percent: int) -> BayesUpdate:
    prior = to_exact_fraction(prior_percent, 100)
    return BayesUpdate.from_likelihoods(prior, to_exact_fraction(0.8), to_exact_fraction(0.4))


def _create_diagnosis_update(prior_percent: int) -> BayesUpdate:
    prior = to_exact_fraction(prior_percent, 100)
    return BayesUpdate.from_likelihoods(prior, to_exact_fraction(0.9), to_exact_fraction(0.1))


def build_area_diagram_lesson() -> Lesson:
    """Build the lesson that shows joint probabilities as areas."""
    initial_update = _create_weather_update(prior_percent=30)
    prior = format_fraction_as_percent(initial_update.prior)
    likelihood_if_true = format_fraction_as_percent(initial_update.likelihood_if_true)
    likelihood_if_false = format_fraction_as_percent(initial_update.likelihood_if_false)
    frames = {
        format_fraction_as_percent(update.prior): _build_area_frame(update)
        for update in map(_create_weather_update, _RAIN_PERCENTAGES)
    }
    return Lesson(
        title="Bayes' theorem is a share of an area",
        introduction=(
            f"It rains on {prior} of days. Of the rainy days, {likelihood_if_true} start with a grey sky: "
            "a [conditional probability], which Bayes' theorem calls the [likelihood]. But "
            f"{likelihood_if_false} of the dry days start grey too."
        ),
        question="This morning is grey. How likely is rain?",
        options=("Under half", "About two in three", likelihood_if_true),
        correct_option_index=0,
        answer_explanation=(
            "A grey morning puts you in one of the two solid blocks. Ask what share of them is rainy, and you have "
            "the whole theorem: [posterior] = [prior] × [likelihood] ÷ the [total probability] of the evidence."
        ),
        render_demo=lambda component: component.render_slider("Days with rain", frames, initial_stop=prior),
        related_page="explain",
        related_page_label="see the theorem worked out",
    )


def _build_area_block_html(*, width: Fraction, height: Fraction, color: str) -> Markup:
    return format_html(
        '<div style="width:{width};--tone:{color}"><div style="height:{height}">{label}</div></div>',
        width=format_css_percent(width),
        color=color,
        height=format_css_percent(height),
        label=format_fraction_as_percent(width * height) if width > _MIN_LABELED_WIDTH else "",
    )


def _build_formula_html(label: str, formula: str, result: str, *, is_answer: bool = False) -> Markup:
    template = '<p class="sum"><small>{}</small>{} = <b class="{}">{}</b></p>'
    return format_html(template, label, formula, get_answer_class(is_answer), result)


def _build_area_frame(update: BayesUpdate) -> Markup:
    prior_if_true = format_fraction_as_percent(update.prior)
    prior_if_false = format_fraction_as_percent(1 - update.prior)
    joint_if_true = format_fraction_as_percent(update.joint)
    joint_if_false = format_fraction_as_percent(update.joint_if_false)
    evidence = format_fraction_as_percent(update.evidence)
    posterior = format_fraction_as_percent(update.posterior)
    diagram = build_div(
        "square",
        _build_area_block_html(width=update.prior, height=update.likelihood_if_true, color=NEGATIVE_COLOR),
        _build_area_block_html(width=1 - update.prior, height=update.likelihood_if_false, color=POSITIVE_COLOR),
    )
    legend = build_div(
        "key",
        build_legend_label_html(f"Rainy days: {prior_if_true}", NEGATIVE_COLOR),
        build_legend_label_html(f"Dry days: {prior_if_false}", POSITIVE_COLOR),
    )
    formulas = build_div(
        "stack",
        _build_formula_html(
            build_legend_label_html("Rainy and grey (joint probability)", NEGATIVE_COLOR),
            f"{prior_if_true} × {format_fraction_as_percent(update.likelihood_if_true)}",
            joint_if_true,
        ),
        _build_formula_html(
            build_legend_label_html("Dry and grey", POSITIVE_COLOR),
            f"{prior_if_false} × {format_fraction_as_percent(update.likelihood_if_false)}",
            joint_if_false,
        ),
        _build_formula_html("All grey mornings (total probability)", f"{joint_if_true} + {joint_if_false}", evidence),
        _build_formula_html(
            "Rain, given a grey morning (posterior)", f"{joint_if_true} ÷ {evidence}", posterior, is_answer=True
        ),
    )
    caption = build_caption_html("The box is all days. Solid blocks start grey.")
    return build_frame_html(
        f"A grey morning takes the chance of rain from {prior_if_true} to {posterior}.",
        build_div("beside", build_div("", legend, diagram, caption), formulas),
    )


def build_base_rate_lesson() -> Lesson:
    """Build the lesson in which false positives outnumber the true positives of a rare condition."""
    initial_update = _create_diagnosis_update(prior_percent=1)
    prevalence = format_fraction_as_percent(initial_update.prior)
    sensitivity = format_fraction_as_percent(initial_update.likelihood_if_true)
    false_positive_rate = format_fraction_as_percent(initial_update.likelihood_if_false)
    true_positives, false_positives = scale_to_counts(
        _POPULATION_SIZE, initial_update.joint, initial_update.joint_if_false
    )
    frames = {
        format_fraction_as_percent(update.prior): _build_population_frame(update)
        for update in map(_create_diagnosis_update, _PREVALENCE_PERCENTAGES)
    }
    return Lesson(
        title="What is rare stays unlikely",
        introduction=(
            f"An illness affects {prevalence} of people. A test comes back positive for {sensitivity} "
            f"of those who have it, and by mistake for {false_positive_rate} of those who do not."
        ),
        question="Your test is positive. How likely is it that you are ill?",
        options=("Under one in ten", "Fifty-fifty", sensitivity),
        correct_option_index=0,
        answer_explanation=(
            f"The healthy are so many that their {false_positives} false alarms swamp the {true_positives} true "
            "ones. A small [prior] takes strong evidence to overcome. Make the illness commoner, and the same test "
            "means more."
        ),
        render_demo=lambda component: component.render_slider("People who are ill", frames, initial_stop=prevalence),
        related_page="evaluate",
        related_page_label="count the false alarms",
    )


def _build_population_frame(update: BayesUpdate) -> Markup:
    counts = scale_to_counts(
        _POPULATION_SIZE,
        update.joint,
        update.joint_if_false,
        update.prior - update.joint,
        1 - update.prior - update.joint_if_false,
    )
    true_positives, false_positives, false_negatives, true_negatives = counts
    background_color = apply_opacity(NEUTRAL_COLOR, 0.3)
    colors = (POSITIVE_COLOR, NEGATIVE_COLOR, apply_opacity(POSITIVE_COLOR, 0.35), background_color)
    labels = (
        f"{true_positives} ill, positive",
        f"{false_positives} healthy, positive",
        f"{false_negatives} ill, negative",
        f"{true_negatives} healthy, negative",
    )
    build_grid = partial(build_dot_grid_svg, column_count=_GRID_COLUMN_COUNT, row_count=_GRID_ROW_COUNT)
    background_grid = build_grid([(_POPULATION_SIZE, background_color)])
    outcome_grid = build_grid(list(zip(counts, colors, strict=True)))
    return build_frame_html(
        f"Of {_POPULATION_SIZE:,} people, {true_positives + false_positives} test positive and "
        f"{true_positives} of those are ill: {format_fraction_as_percent(update.posterior)}.",
        build_caption_html(f"{_POPULATION_SIZE:,} people take the test. Each dot is one of them."),
        build_div("crowd", background_grid, build_div(ANSWER_CLASS, outcome_grid)),
        build_div(f"key {ANSWER_CLASS}", *map(build_legend_label_html, labels, colors, strict=True)),
    )
