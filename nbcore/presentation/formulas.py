"""The formula of each factor of a score, with the model's numbers substituted."""

import math

import numpy as np

from nbcore.formatting.numbers import format_number, format_quantity
from nbcore.inspection.feature_contributions import FeatureContribution
from nbcore.model.classifier import Model
from nbcore.model.discrete import DiscreteLikelihood
from nbcore.presentation.corrections import format_correction_formula
from nbcore.presentation.summaries import format_contribution_label


def get_discrete_likelihood(model: Model, term: FeatureContribution) -> DiscreteLikelihood | None:
    """Return the likelihood of a word or category `term`, or None for any other kind."""
    if term.kind == "word":
        return model.text_likelihood
    return model.category_likelihoods[term.feature] if term.kind == "category" else None


def get_gaussian_operands(model: Model, term: FeatureContribution, class_index: int) -> tuple[float, float, float]:
    """Return the transformed value of a numeric `term`, and the mean and standard deviation of `class_index`."""
    value = float(model.transform_values(term.feature, np.array(term.value, float)))
    mean = model.gaussians.mean[class_index, term.feature_index]
    variance = model.gaussians.variance[class_index, term.feature_index]
    return value, mean, math.sqrt(variance)


def format_prior_fraction(model: Model, class_index: int) -> tuple[str, str]:
    """Return the numerator and denominator of a class's prior. A custom prior has an empty denominator."""
    class_counts = model.counts.class_counts
    if model.settings.priors == "learnt" or class_counts[class_index] == 0:
        return f"{class_counts[class_index]:,}", f"{class_counts.sum():,}"
    if model.settings.priors == "uniform":
        return "1", str(np.count_nonzero(class_counts))
    return "as typed", ""


def format_smoothed_fraction(likelihood: DiscreteLikelihood, term_id: int, class_index: int) -> tuple[str, str]:
    """Return the numerator and denominator of a smoothed parameter. A complement weight is its reciprocal."""
    count = likelihood.get_numerator_counts(np.array([term_id]))[class_index, 0]
    total = likelihood.denominator_counts[class_index]
    if total == 0 and likelihood.alpha == 0:
        # The limit of 0 / 0 as alpha approaches 0.
        numerator = "1"
        denominator = f"{likelihood.outcome_count:,}"
    else:
        alpha = format_number(likelihood.alpha, digits=10)
        numerator = f"{format_quantity(count)} + {alpha}"
        denominator = f"{format_quantity(total)} + {alpha} × {likelihood.outcome_count:,}"
    return (denominator, numerator) if likelihood.uses_complement_counts else (numerator, denominator)


def format_density_fraction(model: Model, term: FeatureContribution, class_index: int) -> tuple[str, str]:
    """Return the numerator and denominator of a numeric `term`'s Gaussian density in `class_index`."""
    value, mean, std = (format_number(operand, digits=6) for operand in get_gaussian_operands(model, term, class_index))
    return f"exp(−({value} − {mean})² / (2 × {std}²))", f"{std} × √(2π)"


def format_prior_formula(model: Model, class_index: int) -> str:
    """Return the prior of `class_index` as a one-line formula."""
    numerator, denominator = format_prior_fraction(model, class_index)
    return f"{numerator} / {denominator}" if denominator else numerator


def format_contribution_formula(model: Model, term: FeatureContribution, class_index: int) -> str:
    """Return the factor of `term` in `class_index` as a one-line formula."""
    if likelihood := get_discrete_likelihood(model, term):
        if has_infinite_weight(likelihood, term):
            return "seen in this class alone" if term.log_likelihood[class_index] == 0 else "seen only in another class"
        numerator, denominator = format_smoothed_fraction(likelihood, term.feature_index, class_index)
        fraction = f"({numerator}) / ({denominator})"
        exponent = get_term_exponent(likelihood, term, class_index)
        return fraction if exponent == 1 else f"({fraction})^{exponent}"
    if term.kind == "correction":
        return format_correction_formula(model, term)
    if term.kind == "absent":
        return f"product of (1 − P) over {format_contribution_label(term)}"
    numerator, denominator = format_density_fraction(model, term, class_index)
    return f"{numerator} / ({denominator})"


def get_term_exponent(likelihood: DiscreteLikelihood, term: FeatureContribution, class_index: int) -> float:
    """Return the power of the fraction of `term`: its count, or else its weight to five significant digits."""
    class_exponent = likelihood.class_exponents[class_index]
    if term.weight is None and class_exponent == 1:
        return term.times
    return float(f"{(term.weight or term.times) * class_exponent:.5g}")


def has_infinite_weight(likelihood: DiscreteLikelihood, term: FeatureContribution) -> bool:
    """Return whether the complement weight of `term` divides by zero, so that no fraction can display it."""
    return likelihood.uses_complement_counts and likelihood.alpha == 0 and bool(np.isinf(term.log_likelihood).any())


def describe_word_formula(model: Model) -> str:
    """Return the general formula of a word's factor in `model`, without numbers."""
    likelihood = model.required_text_likelihood
    if likelihood.weighting and likelihood.uses_complement_counts:
        return "(all weights in the other classes + alpha × vocabulary) ÷ (its weights in the other classes + alpha)."
    if likelihood.weighting:
        return "(its weights in the class + alpha) ÷ (all weights in the class + alpha × vocabulary)."
    if likelihood.uses_complement_counts:
        return "(words in the other classes + alpha × vocabulary) ÷ (its count in the other classes + alpha)."
    if likelihood.scores_absent_terms:
        return "(messages of the class that hold it + alpha) ÷ (messages in the class + alpha × 2)."
    return "(its count in the class + alpha) ÷ (all words in the class + alpha × vocabulary)."
