"""The result of `compute_score_steps` as text rows, and as a table for download."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nbcore.data.original_cells import build_original_column
from nbcore.formatting.numbers import format_class_probability, format_exponential, format_number
from nbcore.formatting.strings import format_count
from nbcore.inspection.explanation import Explanation
from nbcore.inspection.score_steps import ContributionStep, PriorStep, RemainderStep, ScoreStep, compute_score_steps
from nbcore.model.classifier import Model
from nbcore.presentation.formulas import (
    format_contribution_formula,
    format_prior_formula,
)
from nbcore.presentation.summaries import format_contribution_label
from nbcore.presentation.threshold_summaries import describe_threshold_status

# A spreadsheet's numbers range from about 1e-307 to 1e307.
_MAX_CELL_LOG_MAGNITUDE = 307 * math.log(10)


class _StageLabels(NamedTuple):
    prior: str
    score: str
    posterior: str


def format_step_label(explanation: Explanation, step: ScoreStep) -> str:
    """Return the label of `step`, such as "Prior", "cash ×2" or "12 other words"."""
    match step:
        case ContributionStep(term=term):
            if tokenizer := explanation.model.sklearn_tokenizer:
                term = term._replace(feature=tokenizer.mark_spaces(pa.array([term.feature]))[0].as_py())
            label = format_contribution_label(term)
            return label if term.weight is None else f"{label} (weight {format_number(term.weight, digits=5)})"
        case RemainderStep(term_count=term_count):
            is_text_only = all(term.kind in ("word", "absent", "correction") for term in explanation.terms)
            return format_count(term_count, "other word" if is_text_only else "other term")
    return _get_stage_labels(explanation.model).prior


def build_score_breakdown_rows(
    explanation: Explanation,
    classes: Sequence[int],
    *,
    use_logs: bool = False,
    normalize: bool = True,
    max_terms: int | None = None,
) -> list[list[str]]:
    """Return a header and a row for each step: its label, then (formula, factor, running total) for each of `classes`.

    `use_logs` displays log sums in place of products. `normalize` appends the normalizer and the posterior.
    """
    model = explanation.model
    format_log_value = partial(format_number, digits=6) if use_logs else format_exponential
    headings = ("working", "log", "running sum") if use_logs else ("working", "factor", "running product")
    rows = [["", *(f"{model.display_names[index]}: {heading}" for index in classes for heading in headings)]]
    for step in compute_score_steps(explanation, classes, max_terms):
        if isinstance(step, PriorStep) and not model.has_prior:
            continue
        row = [format_step_label(explanation, step)]
        for class_index in classes:
            row += [
                _format_step_formula(model, step, class_index),
                format_log_value(step.log_factors[class_index]),
                format_log_value(step.log_scores[class_index]),
            ]
        rows.append(row)
    labels = _get_stage_labels(model)
    totals = {labels.score: [format_log_value(explanation.scores[index]) for index in classes]}
    if normalize and explanation.top_classes:
        totals["Normaliser"] = [format_log_value(explanation.log_normalizer)] * len(classes)
        totals[labels.posterior] = [format_class_probability(explanation.scores, index) for index in classes]
        status = describe_threshold_status(model, explanation.scores)
        if status and model.positive_class_index in classes:
            totals["Threshold"] = [status if index == model.positive_class_index else "" for index in classes]
    for label, values in totals.items():
        rows.append([label, *(cell for value in values for cell in ("", "", value))])
    return rows


def build_score_breakdown_table(explanation: Explanation, classes: Sequence[int]) -> pa.Table:
    """Return every step at full precision, with formula, factor and log columns for each of `classes`."""
    model = explanation.model
    steps = compute_score_steps(explanation, classes)
    labels = _get_stage_labels(model)
    scores = explanation.scores
    log_normalizer = np.full(len(scores), explanation.log_normalizer)
    # If every class is impossible, the difference would be NaN.
    log_posterior = scores - log_normalizer if explanation.top_classes else scores
    log_values = np.vstack([*(step.log_factors for step in steps), scores, log_normalizer, log_posterior])
    score_noun = labels.score.lower()
    total_formulas = ["all of the above", f"all classes' {score_noun}s added up", f"{score_noun} / normaliser"]
    step_labels = [format_step_label(explanation, step) for step in steps]
    column_names = ["term"]
    columns = [[*step_labels, labels.score, "Normaliser", labels.posterior]]
    for class_index in classes:
        column_names += [f"{model.display_names[class_index]}: {heading}" for heading in ("working", "factor", "log")]
        columns += [
            [*(_format_step_formula(model, step, class_index) for step in steps), *total_formulas],
            build_original_column(list(map(_compute_factor_cell, log_values[:, class_index].tolist()))),
            log_values[:, class_index].tolist(),
        ]
    return pa.table(columns, column_names)


def _compute_factor_cell(log_value: float) -> float | str:
    """Return exp(`log_value`) as a number, or as text if a spreadsheet would turn it into 0 or an error."""
    if log_value == -math.inf or abs(log_value) < _MAX_CELL_LOG_MAGNITUDE:
        return math.exp(log_value)
    return format_exponential(log_value, digits=12)


def _get_stage_labels(model: Model) -> _StageLabels:
    if model.has_prior:
        return _StageLabels(prior="Prior", score="Joint score", posterior="Posterior")
    return _StageLabels(prior="Level start", score="Score", posterior="Share of the score")


def _format_step_formula(model: Model, step: ScoreStep, class_index: int) -> str:
    match step:
        case ContributionStep(term=term):
            return format_contribution_formula(model, term, class_index)
        case RemainderStep():
            return ""
    return format_prior_formula(model, class_index) if model.has_prior else "none: every class starts level"
