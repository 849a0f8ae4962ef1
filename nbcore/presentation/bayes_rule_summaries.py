"""Exact probabilities as text, and the description of an invalid Bayes update."""

import math
from fractions import Fraction

from nbcore.formatting.numbers import format_exponential, format_odds, format_percent
from nbcore.tutorial.bayes_rule import BayesUpdate


def format_fraction_as_percent(fraction: Fraction | float) -> str:
    """Return `fraction` as a short percentage. It may exceed 100%, which indicates inconsistent inputs."""
    if fraction > 1 or 0 < fraction < Fraction(1, 100):
        return _format_precise_percent(Fraction(fraction), digits=5 if fraction > 1 else 3)
    # After many updates, a fraction below 1 can round to the float 1.0.
    value = min(float(fraction), 1 - 1e-9) if fraction < 1 else 1
    return format_percent(value).replace(".0%", "%")


def format_fraction_as_odds(probability: Fraction) -> str:
    """Return the odds of a `probability` strictly between 0 and 1."""
    return format_odds(_compute_fraction_log(probability / (1 - probability)))


def _format_precise_percent(fraction: Fraction, digits: int = 8) -> str:
    return f"{format_exponential(_compute_fraction_log(100 * fraction), digits)}%"


def _compute_fraction_log(value: Fraction) -> float:
    return math.log(value.numerator) - math.log(value.denominator) if value else -math.inf


def describe_update_problem(update: BayesUpdate) -> str | None:
    """Return the reason that `update` has no valid posterior, or None if it has one."""
    if update.is_consistent:
        if update.evidence == 0:
            return "By these numbers this evidence never turns up, so there is no answer. Use a small number, not 0."
        return None
    minimum, maximum = update.evidence_range
    if update.evidence < minimum:
        cause = "the cases where the hypothesis is true already bring more evidence than there is overall"
    elif update.prior == 1:
        cause = "the hypothesis is certain, so the evidence cannot come about in any other way"
    else:
        likelihood = format_fraction_as_percent(update.likelihood_if_false)
        cause = f"when the hypothesis is false, the evidence would turn up {likelihood} of the time"
    prefix = "These"
    if update.evidence:
        prefix = f"The formula gives {format_fraction_as_percent(update.posterior)}, but these"
    if minimum == maximum:
        constraint = f"be {_format_precise_percent(minimum)}"
    else:
        constraint = f"lie between {_format_precise_percent(minimum)} and {_format_precise_percent(maximum)}"
    return f"{prefix} numbers cannot all hold: {cause}. The evidence's overall chance, P(E), must {constraint}."
