"""Sentences of the notebook displays, as plain text that the caller must escape."""

import math

from nbcore.formatting.numbers import format_class_probability, format_exponential, format_number
from nbcore.formatting.strings import format_count, format_list, get_row_noun, quote_text
from nbcore.inspection.explanation import Explanation
from nbcore.model.classifier import Model
from nbcore.presentation.automation_summaries import describe_review_rule
from nbcore.presentation.threshold_summaries import describe_active_threshold

_MAX_OTHER_CLASS_COUNT = 3


def summarize_model(model: Model) -> str:
    """Return a heading such as: Naive Bayes with 2 classes, learnt from 600 messages."""
    rows_text = format_count(round(model.counts.class_counts.sum()), get_row_noun(model.kinds))
    return f"Naive Bayes with {len(model.classes):,} classes, learnt from {rows_text}"


def describe_model_settings(model: Model) -> str:
    """State the features and the smoothing of `model`, and any import, calibration, threshold or review rule."""
    parts = []
    if likelihood := model.text_likelihood:
        terms_text = format_count(likelihood.vocabulary_size, "term")
        parts.append(f"{model.settings.text_model.capitalize()} model of {terms_text}")
    kinds = list(model.kinds.values())
    parts += [format_count(kinds.count(kind), f"{kind} column") for kind in ("number", "category") if kind in kinds]
    description = format_list(parts)
    if model.has_discrete_features:
        description += f", with alpha {format_number(model.settings.alpha)}"
    sentences = [
        f"{description}.",
        f"Imported from scikit-learn: {format_list(origin.steps)}." if (origin := model.counts.origin) else "",
        "The probabilities are calibrated." if model.calibration else "",
        describe_active_threshold(model),
        describe_review_rule(model.review_rule, model) if model.review_rule else "",
    ]
    return " ".join(filter(None, sentences))


def describe_term_ratio(model: Model, log_ratio: float) -> str:
    """Describe a term's `log_ratio` in one class against the others."""
    if math.isinf(log_ratio):
        return "Seen in this class alone"
    comparison = "as likely here as" if model.has_likelihood_weights else "the weight here as"
    return f"{format_exponential(log_ratio, digits=2)} times {comparison} elsewhere"


def describe_other_classes(explanation: Explanation) -> str:
    """List the probabilities of the classes that rank next after the prediction; "" for a binary model."""
    model = explanation.model
    if len(model.classes) == 2 or len(explanation.top_classes) != 1:
        return ""
    items = [
        f"{quote_text(model.display_names[index])} {format_class_probability(explanation.scores, index)}"
        for index in explanation.ranked_classes[1 : 1 + _MAX_OTHER_CLASS_COUNT]
    ]
    return f"Next: {format_list(items)}."
