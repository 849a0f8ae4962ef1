"""Merge and reconfigure fitted models without their training rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from nbcore.data.labels import match_labels
from nbcore.data.typed_labels import encode_exact_labels
from nbcore.errors import InputError
from nbcore.model.classifier import Model
from nbcore.model.counts import SufficientStatistics, require_extensible_counts
from nbcore.setting_specs import Scope, Stage
from nbcore.settings import SETTING_SPECS, Settings, get_setting_names
from nbcore.text.tokenizer import Tokenizer

MISSING_TRAINING_ROWS_MESSAGE = (
    "needs the training rows, and a model file holds none; open the labelled file to do that."
)
# These options depend on two settings each, so no setting's label describes them.
_COMBINED_OPTION_DESCRIPTIONS = {
    "features": "the columns (the features and kinds settings)",
    "once": "whether a word counts once in a message (once=True or text_model='bernoulli')",
}


def reconfigure_model(model: Model, settings: Settings) -> Model:
    """Return `model` with new `settings`; raise InputError if they would require recounting."""
    old_options = _get_counting_options(model.settings, model.counts) | model.settings.get_stage_values(Stage.SPLIT)
    new_options = _get_counting_options(settings, model.counts) | settings.get_stage_values(Stage.SPLIT)
    if difference := _describe_first_difference(old_options, new_options):
        raise InputError(f"Changing {difference} {MISSING_TRAINING_ROWS_MESSAGE}")
    if settings.calibrate and model.calibration is None:
        raise InputError(f"Turning on calibrate {MISSING_TRAINING_ROWS_MESSAGE}")
    if setting_name := find_review_rule_conflict(model, settings):
        if setting_name == "max_error":
            raise InputError(f"Choosing the cut-off for max_error={settings.max_error} {MISSING_TRAINING_ROWS_MESSAGE}")
        raise InputError(
            f"The cut-off for max_error={settings.max_error} does not hold if {setting_name} changes; "
            "remove max_error first, or train again on the labelled file."
        )
    return model.with_settings(settings)


def find_review_rule_conflict(model: Model, settings: Settings) -> str | None:
    """Return the name of a setting in `settings` for which the review rule of `model` must be selected again."""
    if settings.max_error is None:
        return None
    if model.review_rule is None or settings.max_error != model.settings.max_error:
        return "max_error"
    # Without a threshold, the class to catch affects no prediction.
    names = [name for name in get_setting_names(Stage.MODEL, Stage.DECISION) if name != "catch" or settings.threshold]
    return next((name for name in names if getattr(settings, name) != getattr(model.settings, name)), None)


def merge_models(model: Model, other: Model) -> Model:
    """Return a model with the summed statistics of `model` and `other`, and the settings of `model`."""
    require_extensible_counts(model.counts, other.counts)
    options = _get_counting_options(model.settings, model.counts)
    other_options = _get_counting_options(other.settings, other.counts)
    if difference := _describe_first_difference(options, other_options):
        raise InputError(
            f"The models differ in {difference}, so they cannot be merged; train them with the same settings."
        )
    if model.counts.transforms != other.counts.transforms:
        raise InputError(
            "The models have different bin edges or log units (fitted for the shapes setting), so they cannot be "
            "merged; add the second model's training rows to the first model instead."
        )
    return add_statistics(model, other.counts)


def add_statistics(model: Model, statistics: SufficientStatistics) -> Model:
    """Add `statistics` to `model`. Labels that match its classes take their names; other labels become new classes.

    If `statistics` counts Python strings, its classes stay distinct; if `model` does too, they match only exactly.
    """
    class_indices = match_labels(pa.array(statistics.classes), model.classes)
    is_ambiguous = len(set(class_indices[class_indices >= 0])) < np.count_nonzero(class_indices >= 0)
    if statistics.label_type == "string" and (model.counts.label_type == "string" or is_ambiguous):
        return replace(model, counts=model.counts + statistics)
    names = [
        model.classes[class_index] if class_index >= 0 else name
        for name, class_index in zip(statistics.classes, class_indices, strict=True)
    ]
    classes, target_indices = encode_exact_labels(pa.array(names))
    return replace(model, counts=model.counts + statistics.remap_classes(classes, target_indices))


def _get_counting_options(settings: Settings, counts: SufficientStatistics) -> dict[str, Any]:
    """Return the effective value of each setting that affects `counts`, by setting name."""
    columns = counts.kinds if settings.features is None else settings.features
    options: dict[str, Any] = {
        "features": {name: settings.kinds.get(name, counts.kinds.get(name)) for name in columns},
        "shapes": {name: settings.shapes.get(name, "bell") for name, kind in counts.kinds.items() if kind == "number"},
    }
    options["class_map"] = settings.resolved_class_map
    if counts.term_counts:
        options |= settings.get_stage_values(Stage.TOKENIZER)
        # The tokenizer sorts and deduplicates the n-gram sizes.
        options["ngrams"] = Tokenizer.from_settings(settings).ngrams
        options["once"] = settings.uses_binary_counts
    return options


def _describe_first_difference(first: dict[str, Any], second: dict[str, Any]) -> str | None:
    """Return a noun phrase for the first option of `first` that differs in `second`, or None if none does."""
    name = next((name for name in first if first[name] != second.get(name)), None)
    if name is None:
        return None
    if name in _COMBINED_OPTION_DESCRIPTIONS:
        return _COMBINED_OPTION_DESCRIPTIONS[name]
    spec = SETTING_SPECS[name]
    if spec.scope is not Scope.GENERAL:
        return f"{spec.label.lower()} (the {name} setting)"
    return f"{spec.label.lower()} ({name}={first[name]!r} vs. {second.get(name)!r})"
