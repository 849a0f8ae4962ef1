"""The data of the stepper component, components/stepper.js: one step for each factor of the joint score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nbcore.formatting.numbers import format_class_probability, format_exponential, format_number, format_quantity
from nbcore.formatting.strings import format_count, get_row_noun, quote_text
from nbcore.inspection.explanation import Explanation
from nbcore.inspection.feature_contributions import FeatureContribution
from nbcore.inspection.score_steps import ContributionStep, RemainderStep, ScoreStep, compute_score_steps
from nbcore.model.classifier import Model
from nbcore.model.transforms import LogTransform
from nbcore.numerics import compute_posterior
from nbcore.presentation.corrections import describe_correction
from nbcore.presentation.formulas import (
    describe_word_formula,
    format_contribution_formula,
    format_density_fraction,
    format_prior_fraction,
    format_smoothed_fraction,
    get_discrete_likelihood,
    get_gaussian_operands,
    get_term_exponent,
    has_infinite_weight,
)
from nbcore.presentation.score_breakdown import format_step_label
from nbcore.presentation.threshold_summaries import describe_threshold_outcome, describe_threshold_status

_MAX_TERM_STEPS = 60


@dataclass(frozen=True, kw_only=True)
class ClassFactor:
    """One class's row in a step of the stepper. The field names are the JSON keys that components/stepper.js reads."""

    # The training counts behind the factor.
    count: str = ""
    # The formula is `numerator` over the optional `denominator`, raised to `power`.
    numerator: str = ""
    denominator: str = ""
    power: float = 1
    # The factor's value, and the running product that includes it.
    result: str = ""
    product: str = ""
    # The posterior after this step.
    posterior: float = 0.0
    posterior_text: str = ""
    # For the positive class of a model with a threshold: the threshold, and whether `posterior` reaches it.
    threshold: float | None = None
    threshold_text: str = ""
    # For a numeric feature: its value, and the class's mean and standard deviation.
    gaussian: tuple[float, float, float] | None = None


@dataclass(frozen=True)
class BreakdownStep:
    """One step of the stepper, with one item of `lines` for each displayed class."""

    title: str
    note: str
    lines: list[ClassFactor]


def build_breakdown_steps(explanation: Explanation, classes: Sequence[int]) -> list[BreakdownStep]:
    """Return the stepper's steps for `classes`: the prior, up to `_MAX_TERM_STEPS` terms, and normalization."""
    score_steps = compute_score_steps(explanation, classes, _MAX_TERM_STEPS)
    steps = [_build_breakdown_step(explanation, step, classes) for step in score_steps]
    if explanation.top_classes:
        steps.append(_build_normalization_step(explanation, steps[-1], classes))
    return steps


def _build_breakdown_step(explanation: Explanation, step: ScoreStep, classes: Sequence[int]) -> BreakdownStep:
    model = explanation.model
    title = format_step_label(explanation, step)
    match step:
        case ContributionStep(term=term):
            note = _describe_contribution(model, term)
            factors = [_build_contribution_factor(model, term, class_index) for class_index in classes]
        case RemainderStep():
            note = "All the weaker evidence, multiplied together. The receipt's download lists each term."
            factors = [ClassFactor() for _ in classes]
        case _:
            if model.has_prior:
                title = "The prior"
                note = "Before looking at any evidence, each class starts from its prior."
            else:
                title = "A level start"
                note = "The complement model starts every class with the same score."
            factors = [_build_prior_factor(model, class_index) for class_index in classes]
    posterior = compute_posterior(step.log_scores)
    thresholded_class = None if model.settings.threshold is None else model.positive_class_index
    evaluated_factors = [
        replace(
            factor,
            result=format_exponential(step.log_factors[class_index]),
            product=format_exponential(step.log_scores[class_index]),
            posterior=float(posterior[class_index]),
            posterior_text=format_class_probability(step.log_scores, class_index),
            threshold=model.settings.threshold if class_index == thresholded_class else None,
            threshold_text=describe_threshold_status(model, step.log_scores)
            if class_index == thresholded_class
            else "",
        )
        for factor, class_index in zip(factors, classes, strict=True)
    ]
    return BreakdownStep(title, note, evaluated_factors)


def _build_normalization_step(
    explanation: Explanation, previous_step: BreakdownStep, classes: Sequence[int]
) -> BreakdownStep:
    """Return the last step, which keeps the running products and posteriors of `previous_step`."""
    factors = [
        ClassFactor(
            count="joint score ÷ normaliser",
            numerator=format_exponential(explanation.scores[class_index]),
            denominator=format_exponential(explanation.log_normalizer),
            result=format_class_probability(explanation.scores, class_index),
            product=previous.product,
            posterior=previous.posterior,
            posterior_text=previous.posterior_text,
            threshold=previous.threshold,
            threshold_text=previous.threshold_text,
        )
        for previous, class_index in zip(previous_step.lines, classes, strict=True)
    ]
    title = "The posterior" if explanation.model.has_prior else "Each class's share of the score"
    note = "The joint scores are tiny. Divided by their sum over all classes, the normaliser, they add up to 100%."
    if outcome := describe_threshold_outcome(explanation.model, explanation.scores):
        top_names = [explanation.model.display_names[index] for index in explanation.top_classes]
        verdict = quote_text(top_names[0]) if len(top_names) == 1 else "a tie"
        note = f"{outcome} So the verdict is {verdict}."
    return BreakdownStep(title, note, factors)


def _build_prior_factor(model: Model, class_index: int) -> ClassFactor:
    count_text = format_count(model.counts.class_counts[class_index], f"training {get_row_noun(model.kinds)}")
    if not model.has_prior:
        return ClassFactor(count=count_text)
    numerator, denominator = format_prior_fraction(model, class_index)
    return ClassFactor(count=count_text, numerator=numerator, denominator=denominator)


def _build_contribution_factor(model: Model, term: FeatureContribution, class_index: int) -> ClassFactor:
    if term.kind == "number":
        value, mean, std = get_gaussian_operands(model, term, class_index)
        numerator, denominator = format_density_fraction(model, term, class_index)
        parameter_text = f"mean {format_number(mean)}, spread {format_number(std)}"
        return ClassFactor(
            count=parameter_text, numerator=numerator, denominator=denominator, gaussian=(value, mean, std)
        )
    likelihood = get_discrete_likelihood(model, term)
    if likelihood is None:
        return ClassFactor(numerator=format_contribution_formula(model, term, class_index))
    count = likelihood.get_numerator_counts(np.array([term.feature_index]))[class_index, 0].item()
    if likelihood.weighting or isinstance(count, float):
        count_text = f"total weight {format_quantity(count)}"
    elif term.kind == "category":
        count_text = f"in {format_count(count, 'row')}"
    elif model.settings.uses_binary_counts:
        count_text = f"in {format_count(count, 'message')}"
    else:
        count_text = f"seen {format_count(count, 'time')}"
    if likelihood.uses_complement_counts:
        count_text += " in other classes"
    if has_infinite_weight(likelihood, term):
        return ClassFactor(count=count_text, numerator=format_contribution_formula(model, term, class_index))
    numerator, denominator = format_smoothed_fraction(likelihood, term.feature_index, class_index)
    power = get_term_exponent(likelihood, term, class_index)
    return ClassFactor(count=count_text, numerator=numerator, denominator=denominator, power=power)


def _describe_contribution(model: Model, term: FeatureContribution) -> str:
    if term.kind == "correction":
        return describe_correction(model, term)
    if term.kind == "absent":
        return "Bernoulli also multiplies in, for every vocabulary word that is missing here, the chance of lacking it."
    if term.kind == "number":
        is_log_scaled = isinstance(model.counts.transforms.get(term.feature), LogTransform)
        scale_text = ", on the log scale" if is_log_scaled else ""
        return (
            f"The height of each class's bell at this value{scale_text}. "
            "That is a density, not a probability, so it may exceed 1."
        )
    if term.kind == "category":
        return "(Rows of the class with this value + alpha) ÷ (rows of the class with any value + alpha × values)."
    sentences = [f"{quote_text(term.feature)}: {describe_word_formula(model)}"]
    if term.weight is not None:
        weight_name = "TF-IDF weight" if model.required_text_likelihood.weighting else "weight"
        sentences.append(f"The power is its {weight_name} in this message, which stands in for its count.")
    if (model.required_text_likelihood.class_exponents != 1).any():
        sentences.append("Each class's power is scaled, so that the logs of all its fractions add up to 1.")
    return " ".join(sentences)
