"""A calculator that applies Bayes' theorem to the user's own probabilities or counts."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import streamlit as st
from markupsafe import Markup

from nbcore.errors import InputError
from nbcore.formatting.strings import quote_text
from nbcore.presentation.bayes_rule_summaries import (
    describe_update_problem,
    format_fraction_as_odds,
    format_fraction_as_percent,
)
from nbcore.presentation.glossary import GLOSSARY
from nbcore.tutorial.bayes_rule import BayesUpdate, chain_bayes_updates, compute_smoothed_frequency, to_exact_fraction
from pages._ui.views.learn.lesson import LessonComponent
from pages._ui.views.learn.markup import build_update_chain_html, format_bayes_formula
from pages._ui.views.learn.state import get_learn_state
from pages._ui.widgets.markup import render_alert, render_caption, render_html

_MAX_EVIDENCE_COUNT = 8
_COLUMN_WIDTHS = (5, 4, 4)
_MAX_CASE_COUNT = 10**12
_MAX_NAME_LENGTH = 60
# A fraction with a denominator this large is displayed as a percentage.
_DENOMINATOR_LIMIT = 10**5
_INDEPENDENCE_CAPTION = (
    "The pieces of evidence are taken to be unrelated, as in Naive Bayes, so do not enter the same news twice."
)
_CONDITIONAL_CAPTION = "Give each piece's numbers as they stand once the evidence before it is known."
_HELP_BY_LABEL = {
    "Seen if true, %": "P(E | H): how often this evidence turns up when the hypothesis is true.",
    "Seen if false, %": "P(E | not H): how often this evidence turns up when the hypothesis is false.",
    "Seen overall, %": "P(E): how often this evidence turns up, whether the hypothesis is true or not.",
    "Seen when true": "In how many of the cases where the hypothesis was true did this evidence turn up?",
    "Seen when false": "In how many of the cases where the hypothesis was false did this evidence turn up?",
}
_PERCENT_INPUT_OPTIONS: dict[str, Any] = {"min_value": 0.0, "max_value": 100.0, "step": 1.0, "format": "%g"}
_COUNT_INPUT_OPTIONS: dict[str, Any] = {"min_value": 0, "max_value": _MAX_CASE_COUNT}


class EvidenceInput(NamedTuple):
    """One row of inputs. The `value_labels` of the mode say what the two `values` are."""

    name: str
    values: tuple[Any, Any]


@dataclass(frozen=True)
class CalculatorMode:
    """An input format and its default values.

    `key` is "derived" if P(E) is computed from two likelihoods, "given" if the user enters P(E), and "counts" if
    the user enters frequencies.
    """

    key: Literal["derived", "given", "counts"]
    value_labels: tuple[str, str]
    default_hypothesis: str
    default_prior: tuple[float, ...]
    # The calculator opens with the first; "Add evidence" reveals the others.
    default_evidence: tuple[EvidenceInput, ...]


_EMPTY_EVIDENCE = EvidenceInput("", (None, None))
_MODES = {
    "Percentages": CalculatorMode(
        key="derived",
        value_labels=("Seen if true, %", "Seen if false, %"),
        default_hypothesis="I have the illness",
        default_prior=(1.0,),
        default_evidence=(
            EvidenceInput("A positive test", (90.0, 9.0)),
            EvidenceInput("A different test agrees", (80.0, 5.0)),
        ),
    ),
    "Percentages, with the overall chance": CalculatorMode(
        key="given",
        value_labels=("Seen if true, %", "Seen overall, %"),
        default_hypothesis="My team wins",
        default_prior=(80.0,),
        default_evidence=(
            EvidenceInput("The rivals score first", (15.0, 30.0)),
            EvidenceInput("A rival is sent off", (30.0, 20.0)),
        ),
    ),
    "Counts": CalculatorMode(
        key="counts",
        value_labels=("Seen when true", "Seen when false"),
        default_hypothesis="A top rating",
        default_prior=(6, 4),
        default_evidence=(EvidenceInput("An award", (5, 1)),),
    ),
}


def render_bayes_calculator() -> None:
    """Render the inputs beside the chain of updates that they produce."""
    input_column, result_column = st.columns([6, 7], gap="large")
    with input_column:
        render_html('<h1 class="learn-title">Try the theorem on your own question</h1>')
        mode_label = st.segmented_control(
            "My numbers are",
            list(_MODES),
            default=next(iter(_MODES)),
            required=True,
            wrap=True,
            help="The evidence's overall chance, P(E), is worked out for you unless you choose to give it.",
            **_build_persistence_arguments("form"),
        )
        mode = _MODES[mode_label]
        hypothesis, prior_inputs = _render_hypothesis_inputs(mode)
        evidence_inputs = _render_evidence_inputs(mode)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _render_evidence_count_buttons(mode)
            alpha = _render_alpha_input() if mode.key == "counts" else 0
        if len(evidence_inputs) < _get_evidence_count(mode):
            render_caption("A piece of evidence counts once both of its numbers are filled in.")
        elif len(evidence_inputs) > 1:
            render_caption(_CONDITIONAL_CAPTION if mode.key == "given" else _INDEPENDENCE_CAPTION)
    with result_column:
        try:
            prior, probability_pairs = _convert_to_fractions(mode, prior_inputs, evidence_inputs, alpha)
        except InputError as error:
            render_alert(str(error), "error")
            return
        create_update = BayesUpdate if mode.key == "given" else BayesUpdate.from_likelihoods
        updates = chain_bayes_updates(prior, probability_pairs, create_update)
        _render_result(hypothesis, updates, [evidence.name for evidence in evidence_inputs], mode)


def _build_persistence_arguments(*key_parts: object) -> dict[str, Any]:
    return {"key": "-".join(map(str, ("calculator", *key_parts))), "persist_state": "session"}


def _render_hypothesis_inputs(mode: CalculatorMode) -> tuple[str, list[Any]]:
    """Return the hypothesis and its prior: one percentage, or the counts of true and false cases."""
    name_column, first_column, second_column = st.columns(_COLUMN_WIDTHS)
    hypothesis = name_column.text_input(
        "Hypothesis",
        value=mode.default_hypothesis,
        max_chars=_MAX_NAME_LENGTH,
        help=GLOSSARY["Hypothesis"],
        **_build_persistence_arguments(mode.key),
    )
    if mode.key != "counts":
        options = _PERCENT_INPUT_OPTIONS | _build_persistence_arguments(mode.key, "prior")
        prior = first_column.number_input("Prior, %", value=mode.default_prior[0], help=GLOSSARY["Prior"], **options)
        return hypothesis, [prior]
    true_count = first_column.number_input(
        "Cases where true", value=mode.default_prior[0], **_COUNT_INPUT_OPTIONS, **_build_persistence_arguments("true")
    )
    false_count = second_column.number_input(
        "Cases where false",
        value=mode.default_prior[1],
        **_COUNT_INPUT_OPTIONS,
        **_build_persistence_arguments("false"),
    )
    return hypothesis, [true_count, false_count]


def _render_evidence_inputs(mode: CalculatorMode) -> list[EvidenceInput]:
    """Render every evidence row, and return those that have both values."""
    options = _COUNT_INPUT_OPTIONS if mode.key == "counts" else _PERCENT_INPUT_OPTIONS
    evidence_inputs = []
    for row_index in range(_get_evidence_count(mode)):
        default = mode.default_evidence[row_index] if row_index < len(mode.default_evidence) else _EMPTY_EVIDENCE
        row_label = f"Evidence {row_index + 1}"
        name_column, *value_columns = st.columns(_COLUMN_WIDTHS)
        name = name_column.text_input(
            row_label,
            value=default.name,
            max_chars=_MAX_NAME_LENGTH,
            placeholder="What did you see?",
            **_build_persistence_arguments(mode.key, row_index),
        )
        first_value, second_value = (
            value_columns[value_index].number_input(
                label,
                value=default.values[value_index],
                help=_HELP_BY_LABEL[label],
                **options,
                **_build_persistence_arguments(mode.key, row_index, value_index),
            )
            for value_index, label in enumerate(mode.value_labels)
        )
        if first_value is not None and second_value is not None:
            evidence_inputs.append(EvidenceInput(name.strip() or row_label, (first_value, second_value)))
    return evidence_inputs


def _get_evidence_count(mode: CalculatorMode) -> int:
    return get_learn_state().evidence_counts.get(mode.key, 1)


def _render_evidence_count_buttons(mode: CalculatorMode) -> None:
    evidence_count = _get_evidence_count(mode)

    def set_evidence_count(count: int) -> None:
        get_learn_state().evidence_counts[mode.key] = count

    st.button(
        "Add evidence",
        on_click=set_evidence_count,
        args=(evidence_count + 1,),
        disabled=evidence_count == _MAX_EVIDENCE_COUNT,
    )
    st.button("Remove the last", on_click=set_evidence_count, args=(evidence_count - 1,), disabled=evidence_count == 1)


def _render_alpha_input() -> float:
    return st.number_input(
        "Alpha",
        min_value=0.0,
        max_value=1e6,
        value=0.0,
        step=1.0,
        format="%g",
        help="Pretend cases, added both with and without each piece of evidence, so that 0 does not mean impossible.",
        width=150,
        **_build_persistence_arguments("alpha"),
    )


def _convert_to_fractions(
    mode: CalculatorMode, prior_inputs: list[Any], evidence_inputs: list[EvidenceInput], alpha: float
) -> tuple[Fraction, list[tuple[Fraction, Fraction]]]:
    """Return the exact prior, and two exact probabilities for each of `evidence_inputs`."""
    value_pairs = [evidence.values for evidence in evidence_inputs]
    if mode.key != "counts":
        pairs = [(to_exact_fraction(first, 100), to_exact_fraction(second, 100)) for first, second in value_pairs]
        return to_exact_fraction(prior_inputs[0], 100), pairs
    true_count, false_count = prior_inputs
    if not (true_count and false_count):
        raise InputError(
            f"“Cases where true” is {true_count:,} and “Cases where false” is {false_count:,}; "
            "enter at least one case for each."
        )
    pairs = [
        (
            compute_smoothed_frequency(count_if_true, true_count, alpha),
            compute_smoothed_frequency(count_if_false, false_count, alpha),
        )
        for count_if_true, count_if_false in value_pairs
    ]
    return compute_smoothed_frequency(true_count, true_count + false_count), pairs


def _render_result(
    hypothesis: str, updates: list[BayesUpdate], evidence_names: list[str], mode: CalculatorMode
) -> None:
    # `updates` is shorter than `evidence_names` if the chain ends at an update with no posterior.
    named_updates = list(zip(evidence_names, updates, strict=False))
    problems = [
        f"{quote_text(name)}: {problem}"
        for name, update in named_updates
        if (problem := describe_update_problem(update))
    ]
    summary = _summarize_updates(hypothesis.strip(), updates, has_problems=bool(problems))
    render_html('<p class="nb-answer" aria-live="polite">{}</p>', summary)
    for problem in problems:
        render_alert(problem, "warning")
    if updates[0].has_posterior:
        frame = build_update_chain_html(updates, [(name, "") for name in evidence_names])
        LessonComponent("calculator_stage").render_frame(frame)
    format_value = _format_count_ratio if mode.key == "counts" else format_fraction_as_percent
    template = Markup("<div><dt><bdi>{}</bdi></dt><dd>{}<br>Prior × seen if true ÷ seen overall: <b>{}</b></dd></div>")
    entries = (
        template.format(
            name, _describe_derived_probability(update, format_value, mode), format_bayes_formula(update, format_value)
        )
        for name, update in named_updates
    )
    render_html('<dl class="learn-list">{}</dl>', Markup().join(entries))


def _summarize_updates(hypothesis: str, updates: list[BayesUpdate], *, has_problems: bool) -> str:
    if not updates[-1].has_posterior:
        return "These numbers give no answer."
    posterior = updates[-1].posterior
    if has_problems:
        return f"The formula gives {format_fraction_as_percent(posterior)}, but these numbers cannot all hold."
    subject = quote_text(hypothesis) if hypothesis else "the hypothesis"
    odds = f" (odds of {format_fraction_as_odds(posterior)})" if 0 < posterior < 1 else ""
    return (
        f"The chance of {subject} goes from {format_fraction_as_percent(updates[0].prior)} to "
        f"{format_fraction_as_percent(posterior)}{odds}."
    )


def _format_count_ratio(fraction: Fraction) -> str:
    if 1 < fraction.denominator < _DENOMINATOR_LIMIT:
        return f"{fraction.numerator:,}/{fraction.denominator:,}"
    return format_fraction_as_percent(fraction)


def _describe_derived_probability(
    update: BayesUpdate, format_value: Callable[[Fraction], str], mode: CalculatorMode
) -> str:
    """Describe whichever of P(E) and P(E | not H) the user did not enter."""
    if update.prior == 1:
        return "The hypothesis is already certain."
    if mode.key == "given":
        implied = format_value(update.likelihood_if_false) if update.joint_if_false >= 0 else "less than 0%"
        return f"Seen if false, as these numbers imply: {implied}"
    true_term = f"{format_value(update.prior)} × {format_value(update.likelihood_if_true)}"
    false_term = f"{format_value(1 - update.prior)} × {format_value(update.likelihood_if_false)}"
    return f"Seen overall: {true_term} + {false_term} = {format_value(update.evidence)}"
