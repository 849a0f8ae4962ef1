"""The JSON data of a demo page: counts, parameters, and everything that is precomputed for each alpha step."""

from typing import Any

import numpy as np

from nbcore.charts.confusion import CORRECT_COLOR, ERROR_COLOR
from nbcore.charts.confusion_component import serialize_matrix_cells, serialize_matrix_headers
from nbcore.charts.style import get_class_color, get_class_pair_colors
from nbcore.data.example import Example
from nbcore.diagnostics.axis_selection import list_axis_columns, select_axis_columns
from nbcore.export.demo.tokenizer_tables import export_tokenizer
from nbcore.export.demo.variant import DemoVariant
from nbcore.export.disclosure import MIN_PUBLIC_ROW_COUNT
from nbcore.export.numeric_disclosure import withhold_private_moments
from nbcore.export.synthetic_example import create_synthetic_example
from nbcore.formatting.numbers import format_exact_percent, format_number, format_percent
from nbcore.formatting.strings import format_count, get_row_noun
from nbcore.inspection.column_ranges import compute_column_ranges
from nbcore.inspection.numeric_axis import NumericAxis
from nbcore.metrics.confusion_table import ConfusionTable
from nbcore.model.calibration import MAX_COLUMN_LOG_RATIO
from nbcore.model.classifier import THRESHOLD_TOLERANCE_FACTOR, TIE_ABSOLUTE_TOLERANCE, TIE_RELATIVE_TOLERANCE, Model
from nbcore.model.discrete import DiscreteLikelihood
from nbcore.model.parameters import select_largest_classes
from nbcore.model.review import MAX_CONFIDENCE
from nbcore.model.transforms import LogTransform, QuantileBins
from nbcore.presentation.automation_summaries import describe_cutoff
from nbcore.presentation.formulas import describe_word_formula, format_prior_fraction
from nbcore.presentation.summaries import format_predicted_class, summarize_performance
from nbcore.training.run import Run

_MAX_MATRIX_CLASSES = 10
_MAX_EXAMPLE_CLASSES = 12

type JsonObject = dict[str, Any]


def build_payload(variant: DemoVariant) -> JsonObject:
    """Return the data that the modules in assets/ read. It holds no row, unless `variant.content` has an example."""
    model = variant.model
    threshold = model.settings.threshold
    matrix = ConfusionTable.from_metrics(variant.evaluation, _MAX_MATRIX_CLASSES) if variant.evaluation else None
    axis_columns = list_axis_columns(model)
    return {
        "classes": [_export_class(model, index) for index in range(len(model.classes))],
        "contrastColors": _list_contrast_colors(len(model.classes)),
        "rowNoun": get_row_noun(model.kinds),
        "hasPrior": model.has_prior,
        "positiveClass": model.positive_class_index,
        "threshold": threshold,
        "thresholdText": threshold and format_exact_percent(threshold),
        "constants": {
            "thresholdTolerance": THRESHOLD_TOLERANCE_FACTOR,
            "tieAbsoluteTolerance": TIE_ABSOLUTE_TOLERANCE,
            "tieRelativeTolerance": TIE_RELATIVE_TOLERANCE,
            "maxColumnLogRatio": MAX_COLUMN_LOG_RATIO,
            "maxConfidence": MAX_CONFIDENCE,
        },
        "text": _export_text(model),
        "columns": _export_columns(model),
        "mapColumns": select_axis_columns(model, variant.training) if len(axis_columns) > 1 else None,
        "matrix": matrix and _export_matrix_layout(matrix, model),
        "steps": [_export_step(variant, step_model, matrix) for step_model in variant.iter_alpha_models()],
        "stepIndex": variant.alphas.index(model.settings.alpha),
        "example": _export_example(variant.content.worked_example.example, model),
        "classExamples": _export_class_examples(variant),
    }


def _export_class(model: Model, index: int) -> JsonObject:
    return {
        "label": model.classes[index],
        "name": model.display_names[index],
        "subject": format_predicted_class(model.display_names[index], model.label_name),
        "color": get_class_color(index),
        "rowCount": int(model.counts.class_counts[index]),
        "prior": float(model.prior[index]),
        "priorFraction": format_prior_fraction(model, index) if model.has_prior else ("", ""),
    }


def _list_contrast_colors(class_count: int) -> JsonObject:
    """Return the color of the second class of each pair, as one digit or letter that indexes `colors`.

    The first of `colors` is None, and stands for the class's own color.
    """
    indices: dict[str | None, int] = {None: 0}

    def encode_color(first: int, second: int) -> str:
        color = get_class_pair_colors(first, second)[1]
        return chr(ord("0") + indices.setdefault(None if color == get_class_color(second) else color, len(indices)))

    rows = ["".join(encode_color(first, second) for second in range(class_count)) for first in range(class_count)]
    return {"colors": list(indices), "rows": rows}


def _export_likelihood(likelihood: DiscreteLikelihood) -> JsonObject:
    """Return the scored terms, each with a flat list of (class index, count) for its nonzero counts.

    Terms are in alphabetical order, because id order would disclose the rows' text.
    """
    term_counts = likelihood.term_counts
    term_ids = np.flatnonzero(likelihood.vocabulary_mask)
    term_ids = term_counts.vocabulary.rank_ids(term_ids, np.zeros(len(term_ids)))
    counts = term_counts.counts[:, term_ids].T
    term_indices, class_indices = np.nonzero(counts)
    cells = np.column_stack([class_indices, counts[term_indices, class_indices]]).ravel().tolist()
    offsets = (2 * np.searchsorted(term_indices, np.arange(len(term_ids) + 1))).tolist()
    return {
        "terms": term_counts.vocabulary.terms.take(term_ids).to_pylist(),
        "counts": [cells[offsets[index] : offsets[index + 1]] for index in range(len(term_ids))],
        "denominators": likelihood.denominator_counts.tolist(),
        "outcomeCount": likelihood.outcome_count,
        "isComplement": likelihood.uses_complement_counts,
        "scoresAbsentTerms": likelihood.scores_absent_terms,
    }


def _export_text(model: Model) -> JsonObject | None:
    if model.text_likelihood is None:
        return None
    return {
        "tokenizer": export_tokenizer(model.tokenizer),
        "likelihood": _export_likelihood(model.text_likelihood),
        "isBinary": model.settings.uses_binary_counts,
        "formula": describe_word_formula(model),
    }


def _export_columns(model: Model) -> list[JsonObject]:
    """Return the numeric and categorical columns that can change a score."""
    axis_columns = set(list_axis_columns(model))
    # Estimated from the model, because an observed minimum or maximum is one row's value.
    ranges = compute_column_ranges(model, None)
    columns = []
    for name, kind in model.kinds.items():
        column: JsonObject = {"key": name, "name": model.get_column_name(name), "kind": kind}
        transform = model.counts.transforms.get(name)
        if (likelihood := model.category_likelihoods.get(name)) and likelihood.vocabulary_size:
            column["likelihood"] = _export_likelihood(likelihood)
            if isinstance(transform, QuantileBins):
                column |= {"binEdges": transform.edges, "binLabels": transform.vocabulary.terms.to_pylist()}
            elif origin := model.counts.origin:
                missing_category = origin.category_encodings[name].missing
                is_scored = missing_category in column["likelihood"]["terms"]
                column["missingCategory"] = missing_category if is_scored else None
        elif name in axis_columns:
            index = model.get_number_column_index(name)
            column["means"] = model.gaussians.mean[:, index].tolist()
            column["variances"] = model.gaussians.variance[:, index].tolist()
            column["logUnit"] = transform.unit if isinstance(transform, LogTransform) else None
        else:
            continue
        if name in axis_columns:
            axis = NumericAxis.from_column(model, name)
            low, high = axis.to_values(np.array([axis.low, axis.high])).tolist()
            column["range"] = [max(low, 0) if ranges[name].low >= 0 else low, min(high, np.finfo(float).max)]
        columns.append(column)
    return columns


def _export_matrix_layout(matrix: ConfusionTable, model: Model) -> JsonObject:
    shown_count, class_count = len(matrix.true_classes), len(model.classes)
    return {
        "rows": serialize_matrix_headers(matrix, model.display_names)["rows"],
        "caption": f"The {shown_count} most confused of {class_count} classes" if shown_count < class_count else "",
        "right": CORRECT_COLOR,
        "wrong": ERROR_COLOR,
    }


def _export_step(variant: DemoVariant, model: Model, matrix: ConfusionTable | None) -> JsonObject:
    """Return what depends on the alpha of `model`. The confusion matrix keeps the classes of `matrix`."""
    step: JsonObject = {"alpha": model.settings.alpha, "label": format_number(model.settings.alpha, digits=10)}
    if calibration := model.calibration:
        step["calibration"] = {
            "textScale": calibration.text_scale,
            "lengthExponent": calibration.length_exponent,
            "scalesPrior": calibration.scales_prior,
            "columnWeights": list(calibration.column_weights.items()),
            "classOffsets": calibration.get_class_offsets(model.classes).tolist(),
        }
    if rule := model.review_rule:
        cutoff = rule.min_log_odds
        reason = "no cut-off keeps to the accepted error rate" if cutoff is None else describe_cutoff(cutoff)
        step["review"] = {"minLogOdds": cutoff, "reason": reason}
    if matrix and variant.training:
        step["test"] = _export_test(Run(variant.training, model), matrix.true_classes)
    return step


def _export_test(run: Run, matrix_classes: list[int]) -> JsonObject:
    metrics = run.evaluation
    row_noun = get_row_noun(run.model.kinds)
    matrix = ConfusionTable.from_classes(metrics, matrix_classes)
    summary = summarize_performance(run)
    if run.coverage is not None and run.accepted_error_rate is not None:
        summary += (
            f" With the cut-off it answers {format_percent(run.coverage)} of them itself, "
            f"and gets {format_percent(run.accepted_error_rate)} of those wrong."
        )
    return {
        "accuracy": format_percent(metrics.accuracy),
        "accuracyCounts": f"{metrics.correct_count:,} of {format_count(metrics.row_count, f'test {row_noun}')} right",
        "summary": summary,
        "extraColumns": serialize_matrix_headers(matrix, run.model.display_names)["columns"][len(matrix_classes) :],
        "cells": serialize_matrix_cells(matrix),
    }


def _export_example(example: Example, model: Model) -> JsonObject:
    values = [(name, value) for name, value in example.values.items() if name in model.kinds and value is not None]
    return {"message": example.message, "values": values}


def _export_class_examples(variant: DemoVariant) -> list[JsonObject]:
    """Return an example that discloses no row for each of the largest classes."""
    # Unlike `variant.model`, this model still tells a private or banned word from an unseen one.
    model = withhold_private_moments(variant.content.model)
    examples = []
    for index in select_largest_classes(model, _MAX_EXAMPLE_CLASSES):
        if model.counts.class_counts[index] >= MIN_PUBLIC_ROW_COUNT:
            class_model = model.with_settings(model.settings.with_changes(catch=model.classes[index], threshold=None))
            example = create_synthetic_example(class_model, variant.content.run).example
            examples.append({"classIndex": index} | _export_example(example, model))
    return examples
