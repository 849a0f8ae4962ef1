"""The arithmetic of one prediction as a short table of whole words, for readers who are not specialists."""

import math
from copy import replace

import numpy as np

from nbcore.formatting.numbers import format_class_probability, format_number, format_odds
from nbcore.formatting.strings import quote_text, truncate_name
from nbcore.inspection.explanation import Explanation
from nbcore.inspection.feature_contributions import CLASS_CORRECTION_FEATURE
from nbcore.inspection.score_steps import ContributionStep, PriorStep, ScoreStep, compute_score_steps
from nbcore.inspection.word_attribution import group_terms_by_word
from nbcore.numerics import compute_log_ratio
from nbcore.presentation.score_breakdown import format_step_label

_MAX_DISPLAYED_FACTOR = 1_000_000
# A smaller factor is displayed as 1.
_MIN_LOG_FACTOR = math.log(1.005)


def build_evidence_table(explanation: Explanation, max_terms: int) -> list[list[str]]:
    """Return a header and a row for each step: the class that it favors, its odds factor and the result so far.

    The factors compare the predicted class with the runner-up. With more than two classes the result is their odds,
    because a probability also moves with the other classes. Terms beyond `max_terms` share one row.
    """
    explanation = group_terms_by_word(explanation)
    class_pair = explanation.ranked_classes[:2]
    names = [quote_text(explanation.model.display_names[index]) for index in class_pair]
    is_binary = len(explanation.model.classes) == 2
    if is_binary:
        rows = [["Evidence", "Favours", "Odds multiplied by", f"Chance of {names[0]}"]]
    else:
        rows = [["Evidence", "Of the top two, favours", "Odds multiplied by", "Odds of the verdict"]]
    for step in compute_score_steps(explanation, class_pair, max_terms):
        log_factor = float(compute_log_ratio(*step.log_factors[class_pair]))
        if not np.isfinite(step.log_scores[class_pair]).any():
            result = "no answer"
        elif is_binary:
            result = format_class_probability(step.log_scores, class_pair[0])
        else:
            result = format_odds(float(compute_log_ratio(*step.log_scores[class_pair])), is_rounded=True)
        rows.append(
            [
                _format_evidence_label(explanation, step),
                "neither" if abs(log_factor) < _MIN_LOG_FACTOR else names[log_factor < 0],
                format_capped_factor(abs(log_factor)),
                result,
            ]
        )
    return rows


def format_capped_factor(log_factor: float) -> str:
    """Format exp(`log_factor`), which is at least 1, without scientific notation."""
    if log_factor > math.log(_MAX_DISPLAYED_FACTOR):
        return "over a million"
    return format_number(math.exp(log_factor), digits=2 if log_factor > 0.1 else 3)


def _format_evidence_label(explanation: Explanation, step: ScoreStep) -> str:
    if isinstance(step, PriorStep):
        return "Before any evidence"
    term = step.term if isinstance(step, ContributionStep) else None
    if term and (term.kind, term.feature) == ("correction", CLASS_CORRECTION_FEATURE):
        return "Correction to the starting odds"
    if isinstance(step, ContributionStep) and step.term.kind == "word":
        quoted_term = step.term._replace(feature=quote_text(step.term.feature))
        return format_step_label(explanation, replace(step, term=quoted_term))
    return truncate_name(format_step_label(explanation, step))
