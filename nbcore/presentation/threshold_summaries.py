"""Sentences that compare the positive class's probability with the decision threshold."""

import numpy as np

from nbcore.formatting.numbers import format_class_probability, format_exact_percent
from nbcore.formatting.strings import quote_text
from nbcore.model.classifier import Model


def describe_threshold_status(model: Model, log_scores: np.ndarray) -> str:
    """Return a phrase such as "under the 20% threshold" for `log_scores` (classes,), or "" without a threshold."""
    threshold = model.settings.threshold
    if threshold is None:
        return ""
    is_reached = model.compute_top_class_mask(log_scores)[model.positive_class_index]
    return f"{'reaches' if is_reached else 'under'} the {format_exact_percent(threshold)} threshold"


def describe_threshold_outcome(model: Model, log_scores: np.ndarray) -> str:
    """Return the positive class's probability and its status as a sentence, or "" without a threshold."""
    status = describe_threshold_status(model, log_scores)
    if not status:
        return ""
    class_name = quote_text(model.display_names[model.positive_class_index])
    return f"{class_name} has {format_class_probability(log_scores, model.positive_class_index)}: {status}."


def describe_active_threshold(model: Model) -> str:
    """Return the threshold and its class as a sentence, or "" without a threshold."""
    threshold = model.settings.threshold
    if threshold is None:
        return ""
    class_name = quote_text(model.display_names[model.positive_class_index])
    return f"It calls {class_name} from {format_exact_percent(threshold)} up."
