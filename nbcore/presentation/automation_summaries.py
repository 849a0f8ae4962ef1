"""Sentences about the rows that a model handles without review, and about cumulative gains."""

import math

import numpy as np

from nbcore.formatting.numbers import (
    NEAR_CERTAIN_LOG_ODDS,
    format_exact_percent,
    format_log_odds_as_percent,
    format_number,
    format_percent,
)
from nbcore.formatting.strings import format_count, get_row_noun, quote_text
from nbcore.metrics.coverage import CoverageCurve, CoverageMetrics
from nbcore.metrics.gains import GainsCurve
from nbcore.model.classifier import Model
from nbcore.model.review import MAX_CONFIDENCE, ReviewRule
from nbcore.model_selection.automation import AutomationPlan
from nbcore.model_selection.threshold import count_class_errors
from nbcore.presentation.threshold_summaries import describe_active_threshold
from nbcore.training.run import Run

# The fraction of the rows that `summarize_gains` and the gains chart single out.
TOP_FRACTION = 0.1
# A class that is predicted for at least this fraction of the accepted rows is named.
_DOMINANT_CLASS_FRACTION = 0.95


def summarize_automation(plan: AutomationPlan, model: Model) -> str:
    """State the test coverage and error rate of `plan`, or that no cutoff meets its `max_error`."""
    row_noun = get_row_noun(model.kinds)
    if plan.rule.min_log_odds is None:
        return (
            f"No cut-off can be relied on to keep to {_format_error_rate(plan.max_error, digits=6)}, "
            f"so every {row_noun} would go to a person."
        )
    metrics = plan.test_metrics
    if not metrics.row_count:
        return describe_review_rule(plan.rule, model)
    if not metrics.accepted_count:
        return f"No test {row_noun} is sure enough to be handled automatically, so all would go to a person."
    if metrics.accepted_count == metrics.row_count:
        return f"It can handle every {row_noun}, with {_format_accepted_errors(metrics)}."
    return f"It can handle {_format_coverage(metrics, row_noun)}; the rest go to a person."


def describe_automation_plan(plan: AutomationPlan, model: Model) -> str:
    """Return `summarize_automation`, followed by its evidence and any alternative."""
    sentences = [
        summarize_automation(plan, model),
        describe_automation_evidence(plan, model),
        describe_alternative_plan(plan),
    ]
    return " ".join(filter(None, sentences))


def describe_automation_evidence(plan: AutomationPlan, model: Model) -> str:
    """Give the test counts and the interval behind `summarize_automation`, or "" if no test row is accepted."""
    metrics = plan.test_metrics
    if not metrics.accepted_count:
        return ""
    lower_bound, upper_bound = metrics.error_rate_interval
    test_rows = format_count(metrics.row_count, f"test {get_row_noun(model.kinds)}")
    text = (
        f"It handled {metrics.accepted_count:,} of {test_rows} and got {metrics.error_count:,} wrong "
        f"(95% interval {format_percent(lower_bound)} to {format_percent(upper_bound)})."
    )
    top_class = int(plan.accepted_class_counts.argmax())
    top_count = int(plan.accepted_class_counts[top_class])
    if metrics.accepted_count < metrics.row_count and top_count >= _DOMINANT_CLASS_FRACTION * metrics.accepted_count:
        quantity = "all" if top_count == metrics.accepted_count else f"{top_count:,}"
        text += f" It called {quantity} of them {quote_text(model.display_names[top_class])}."
    limit = format_exact_percent(plan.max_error)
    if lower_bound > plan.max_error:
        return f"{text} The error rate is above {limit} by more than luck, so do not rely on this cut-off."
    if metrics.error_count > plan.max_error * metrics.accepted_count:
        return f"{text} The error rate is above {limit}, but within luck."
    return text


def describe_alternative_plan(plan: AutomationPlan) -> str:
    """State the test result of `plan.alternative`, or return "" if it has none."""
    alternative = plan.alternative
    if alternative is None or not alternative.test_metrics.accepted_count:
        return ""
    coverage = format_percent(alternative.test_metrics.coverage or 0, 0)
    return f"If you accept {_format_error_rate(alternative.max_error)}, it can handle {coverage}."


def describe_calibrated_plan(plan: AutomationPlan, model: Model) -> str:
    """State the test coverage of `plan`, which is that of the calibrated counterpart of `model`."""
    coverage = format_percent(plan.test_metrics.coverage or 0, 0)
    return (
        f"With corrected percentages, accepting {_format_error_rate(plan.max_error, digits=6)}, "
        f"it can handle {coverage} of {get_row_noun(model.kinds)}s."
    )


def summarize_coverage_curve(curve: CoverageCurve, model: Model) -> str:
    """State the error rate of the most confident half of the rows of `curve`."""
    row_noun = get_row_noun(model.kinds)
    if not len(curve.cutoffs):
        return f"Every test {row_noun} is impossible in every class, so none can be handled automatically."
    index = min(int(np.searchsorted(curve.accepted_counts, curve.row_count / 2)), len(curve.cutoffs) - 1)
    return (
        f"In this test, it handled the surest {_format_coverage(curve.measure_cutoff(curve.cutoffs[index]), row_noun)}."
    )


def describe_review_rule(rule: ReviewRule, model: Model) -> str:
    """State which rows `rule` refers to a person."""
    row_noun = get_row_noun(model.kinds)
    if rule.min_log_odds is None:
        return f"No cut-off keeps to the accepted error rate, so every {row_noun} goes to a person."
    if rule.accepts_all_predictions:
        return "The model keeps to the accepted error rate on its own, so it needs no cut-off."
    return f"A {row_noun} goes to a person when {describe_cutoff(rule.min_log_odds)}."


def list_review_rule_notes(rule: ReviewRule, model: Model, *, is_retained: bool) -> list[str]:
    """Describe the `rule` of a trained `model`. `is_retained` means that it came from an earlier model file."""
    notes = [describe_review_rule(rule, model)]
    if is_retained:
        notes.append("The cut-off is kept from the model file; to choose it again, train on all the rows at once.")
    return notes


def describe_referral(model: Model, log_scores: np.ndarray) -> str:
    """State that a row with `log_scores` (classes,) needs review, or return "" if it does not."""
    rule = model.review_rule
    if rule is None or not model.needs_review(log_scores):
        return ""
    subject = f"This {get_row_noun(model.kinds)} would go to a person"
    if rule.min_log_odds is None:
        return f"{subject}, as all do: no cut-off keeps to the accepted error rate."
    if np.isneginf(log_scores).all():
        return f"{subject}: the model has no answer."
    return f"{subject}: {describe_cutoff(rule.min_log_odds)}."


def summarize_gains(curve: GainsCurve, model: Model, positive_class: int) -> str:
    """State the fraction of the rows of `positive_class` that lies in the top TOP_FRACTION of the ranking."""
    row_noun = get_row_noun(model.kinds)
    class_name = quote_text(model.display_names[positive_class])
    found_count = float(curve.count_positives(TOP_FRACTION * curve.row_count))
    return (
        f"The top {TOP_FRACTION:.0%} of its ranking holds {format_percent(found_count / curve.positive_count, 0)} "
        f"of the {class_name} {row_noun}s ({found_count:,.0f} of {curve.positive_count:,}). "
        f"Picking at random finds {TOP_FRACTION:.0%}."
    )


def summarize_threshold_errors(run: Run, positive_class: int) -> str:
    """State the true and false positives of `positive_class` on the test rows, and the threshold in use."""
    model = run.model
    metrics = run.evaluation
    class_name = quote_text(model.display_names[positive_class])
    positives = format_count(int(metrics.support[positive_class]), f"{class_name} {get_row_noun(model.kinds)}")
    false_positives = format_count(count_class_errors(metrics, positive_class)[1], "false alarm")
    summary = f"It catches {metrics.true_positives[positive_class]:,} of {positives}, with {false_positives}."
    return f"{summary} {describe_active_threshold(model)}".strip()


def describe_cutoff(log_odds: float) -> str:
    """Return a clause for being below `log_odds`, which gives the percentage unless that would show no digits."""
    if log_odds >= MAX_CONFIDENCE:
        return "another class is possible"
    if log_odds > NEAR_CERTAIN_LOG_ODDS:
        return "the answer is not among the model’s very surest (the cut-off lies above 99.99%)"
    return f"the model is less than {format_log_odds_as_percent(log_odds)} sure"


def _format_coverage(metrics: CoverageMetrics, row_noun: str) -> str:
    coverage = format_percent(metrics.accepted_count / metrics.row_count, 0)
    return f"{coverage} of {row_noun}s with {_format_accepted_errors(metrics)}"


def _format_accepted_errors(metrics: CoverageMetrics) -> str:
    if not metrics.error_count:
        return f"no mistakes in {metrics.accepted_count:,} tested"
    return _format_error_rate(metrics.error_count / metrics.accepted_count)


def _format_error_rate(rate: float, digits: int = 2) -> str:
    """Format a positive `rate` as a count in 100, or in a higher power of ten if that count would be below 1."""
    denominator = 10 ** max(2, math.ceil(-math.log10(rate)))
    count = format_number(rate * denominator, digits)
    return f"{count} {'mistake' if count == '1' else 'mistakes'} in {denominator:,}"
