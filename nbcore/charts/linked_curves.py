"""Specifications of charts whose panels share one x axis and one cursor.

Every label is formatted here, so that dragging the cursor needs no computation in the browser and no server request.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from nbcore.charts.panel_specs import ChartSpec, build_line_spec, build_panel_spec
from nbcore.charts.style import ACCENT_COLOR, NEUTRAL_COLOR, get_class_color, get_class_pair_colors
from nbcore.formatting.numbers import format_number, format_percent
from nbcore.formatting.strings import (
    format_count,
    isolate_bidi_text,
    quote_text,
    truncate_name,
)
from nbcore.inspection.smoothing_paths import AlphaPath, VarianceFloorPath
from nbcore.model.classifier import Model
from nbcore.model_selection.prior_shift import PriorShiftCurve
from nbcore.model_selection.validation_curve import ValidationCurve
from nbcore.presentation.glossary import GLOSSARY

_MAX_X_TICK_COUNT = 6
# Scores below this quantile are clipped, or they would flatten the peak.
_MIN_VISIBLE_QUANTILE = 0.12
_MAX_RARE_OCCURRENCE_COUNT = 20
_MAX_RECIPROCAL_PROBABILITY = 0.11
_PREVALENCE_TICKS = (0.001, 0.01, 0.1, 0.5, 0.9, 0.99)


def build_validation_curve_spec(
    curve: ValidationCurve, current_value: float, parameter_panels: list[ChartSpec]
) -> ChartSpec:
    """Return a chart with the scores of `curve` in its first column and `parameter_panels` in its second."""
    values = np.array(curve.values)
    min_positive_value = values[values > 0].min()
    # Zero has no logarithm, so it is drawn to the left of the smallest positive value.
    coordinates = np.log10(np.where(values > 0, values, min_positive_value / 3))
    exponents = np.arange(np.ceil(np.log10(min_positive_value)), coordinates.max() + 0.01)
    stride = math.ceil(len(exponents) / _MAX_X_TICK_COUNT)
    ticks = [(exponent, _format_power_of_ten(exponent)) for exponent in exponents[::stride]]
    if curve.values[0] == 0:
        ticks.insert(0, (coordinates[0], "0"))
    axis_title, short_name = ("Alpha", "alpha") if curve.hyperparameter == "alpha" else ("Variance floor", "floor")
    current_index = curve.values.index(current_value)
    return {
        "axis": axis_title,
        "coordinates": coordinates.tolist(),
        "labels": [f"{value:g}" for value in curve.values],
        "buttons": [None if value == current_value else f"Use {short_name} {value:g}" for value in curve.values],
        "ticks": ticks,
        "start": current_index,
        "marks": {"now": current_index, "best": curve.find_best_index(current_value)},
        "columns": [panels for panels in (_build_score_panels(curve), parameter_panels) if panels],
    }


def _build_score_panels(curve: ValidationCurve) -> list[ChartSpec]:
    format_accuracy = partial(format_percent, decimals=2)
    accuracy_lines = [
        build_line_spec("Accuracy", curve.accuracy, ACCENT_COLOR, format_accuracy),
        build_line_spec("Balanced accuracy", curve.balanced_accuracy, NEUTRAL_COLOR, format_accuracy, dashed=True),
    ]
    loss_line = build_line_spec("Log loss", curve.log_loss, ACCENT_COLOR, partial(format_number, digits=3))
    accuracy_range = np.quantile([curve.accuracy, curve.balanced_accuracy], [_MIN_VISIBLE_QUANTILE, 1]).tolist()
    return [
        build_panel_spec(
            "Left-out rows judged right",
            accuracy_lines,
            _format_short_percent,
            value_range=accuracy_range,
            tooltip=GLOSSARY["Leave-one-out"],
            relative_height=1.5,
        ),
        build_panel_spec(
            "Overconfidence (lower is better)", [loss_line], format_number, log_scale=True, tooltip=GLOSSARY["Log loss"]
        ),
    ]


def build_alpha_path_panels(model: Model, paths: dict[str, AlphaPath]) -> list[ChartSpec]:
    """Return a panel of smoothed probability against alpha for each of `paths`, which are keyed by term frequency."""
    noun = "word" if model.text_likelihood and model.text_likelihood.vocabulary_size else "value"
    preposition = "in" if model.has_prior else "outside"
    tooltip = f"The model's probability for this {noun}. Alpha pulls it towards the level at which all are alike."
    panels = []
    for frequency, path in paths.items():
        colors = get_class_pair_colors(*path.classes)
        lines = [
            build_line_spec(f"{preposition} {_format_class_name(model, index)}", values, color, _format_reciprocal)
            for index, values, color in zip(path.classes, path.probabilities, colors, strict=True)
        ]
        uniform_values = np.full(path.probabilities.shape[1], path.uniform_probability)
        lines.append(build_line_spec("all alike", uniform_values, NEUTRAL_COLOR, format_value=None, dashed=True))
        if frequency == "common":
            adjective = "common"
        else:
            adjective = "less common" if path.occurrence_count > _MAX_RARE_OCCURRENCE_COUNT else "rare"
        term_label = path.term if path.column is None else f"{model.get_column_name(path.column)} = {path.term}"
        title = f"A {adjective} {noun}, {quote_text(term_label)}, seen {format_count(path.occurrence_count, 'time')}"
        panels.append(build_panel_spec(title, lines, _format_reciprocal, log_scale=True, tooltip=tooltip))
    return panels


def build_variance_floor_panels(model: Model, path: VarianceFloorPath | None) -> list[ChartSpec]:
    """Return panels of the standard deviations and the number of floored Gaussians against the variance floor."""
    if path is None:
        return []
    colors = get_class_pair_colors(*path.classes)
    std_lines = [
        build_line_spec(_format_class_name(model, index), stds, color, lambda std: f"± {format_number(std, digits=3)}")
        for index, stds, color in zip(path.classes, path.standard_deviations, colors, strict=True)
    ]
    column_name = quote_text(model.get_column_name(path.column))
    count_line = build_line_spec(
        "Widened", path.floored_counts, ACCENT_COLOR, lambda count: f"{count:,.0f} of {path.gaussian_count:,}"
    )
    return [
        build_panel_spec(f"The narrowest and widest bell of {column_name}", std_lines, format_number, log_scale=True),
        build_panel_spec(
            "Bells that the floor widens",
            [count_line],
            format_number,
            tooltip=GLOSSARY["Variance floor"],
            integer_ticks=True,
        ),
    ]


def build_prior_shift_spec(model: Model, curve: PriorShiftCurve) -> ChartSpec:
    """Return a chart of precision and recall against the class's prevalence, on a logit axis."""

    def build_metric_panel(
        metric: str, description: str, values: np.ndarray, matched_values: np.ndarray | None
    ) -> ChartSpec:
        line_name = "Priors as they are" if model.has_prior else metric
        lines = [build_line_spec(line_name, values, NEUTRAL_COLOR, format_percent, dashed=True)]
        if matched_values is not None:
            color = get_class_color(curve.class_index)
            lines.append(build_line_spec("Prior matched to it", matched_values, color, format_percent))
        return build_panel_spec(
            f"{metric}: {description}", lines, _format_short_percent, tooltip=GLOSSARY[metric], value_range=(0, 1)
        )

    class_name = _format_class_name(model, curve.class_index)
    observed_index = curve.prevalences.index(curve.observed_prevalence)
    labels = [_format_short_percent(prevalence) for prevalence in curve.prevalences]
    precision_panel = build_metric_panel(
        "Precision", f"how often “{class_name}” is right", curve.precision, curve.matched_precision
    )
    recall_panel = build_metric_panel(
        "Recall", f"how much of “{class_name}” is caught", curve.recall, curve.matched_recall
    )
    return {
        "axis": f"Real share of {class_name}",
        "coordinates": _compute_logit(curve.prevalences),
        "labels": labels,
        "buttons": [f"Use {label} as the prior" if model.has_prior else None for label in labels],
        "ticks": [(_compute_logit(prevalence), _format_short_percent(prevalence)) for prevalence in _PREVALENCE_TICKS],
        "start": observed_index,
        "marks": {"in the file": observed_index},
        "columns": [[precision_panel], [recall_panel]],
    }


def _compute_logit(probabilities: Any) -> Any:
    """Return log(p / (1 − p)): a float for a scalar, and a list for a sequence."""
    return np.log(np.divide(probabilities, np.subtract(1, probabilities))).tolist()


def _format_class_name(model: Model, class_index: int) -> str:
    return isolate_bidi_text(truncate_name(model.display_names[class_index]))


def _format_power_of_ten(exponent: float) -> str:
    return f"{10**exponent:g}" if abs(exponent) > 6 else format_number(10**exponent)


def _format_short_percent(fraction: float) -> str:
    return f"{100 * fraction:.3g}%"


def _format_reciprocal(probability: float) -> str:
    if probability == 0:
        return "never"
    if probability > _MAX_RECIPROCAL_PROBABILITY:
        return format_percent(probability)
    return f"1 in {format_number(1 / probability, digits=2)}"
