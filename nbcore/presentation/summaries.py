"""One-sentence summaries of predictions and test results, as plain text that the caller must escape."""

import math
import re

import numpy as np

from nbcore.formatting.numbers import (
    NEAR_CERTAIN_LOG_ODDS,
    format_class_probability,
    format_exact_percent,
    format_number,
    format_odds,
    format_percent,
)
from nbcore.formatting.strings import (
    format_count,
    format_list,
    get_row_noun,
    isolate_bidi_text,
    quote_text,
    truncate_name,
)
from nbcore.inspection.explanation import Explanation
from nbcore.inspection.feature_contributions import FeatureContribution, IgnoredFeature, IgnoreReason
from nbcore.inspection.word_attribution import WordExplanation, group_terms_by_word
from nbcore.numerics import compute_log_normalizer, compute_log_odds, compute_log_ratio
from nbcore.presentation.corrections import format_correction_label
from nbcore.presentation.ignored_features import describe_ignore_reason
from nbcore.training.run import Run

_MAX_NAMED_CONTRIBUTIONS = 2
# A contribution is named only if it is at least this fraction of the largest.
_MIN_CONTRIBUTION_FRACTION = 0.25


def format_contribution_label(term: FeatureContribution) -> str:
    """Return the label of `term`, such as "cash ×2", "12 absent words" or "age = 30"."""
    if term.kind == "word":
        return term.feature if term.times == 1 else f"{term.feature} ×{term.times:,}"
    if term.kind == "correction":
        return format_correction_label(term)
    if term.kind == "absent":
        return format_count(int(term.value or 0), "absent word")
    value = term.value if isinstance(term.value, str) else format_number(term.value or 0, digits=6)
    return f"{term.display_name} = {value}"


def summarize_prediction(explanation: Explanation) -> str:
    """Return the prediction as one sentence, such as: Spam, 99.9%, mostly because of “claim” and “prize”."""
    explanation = group_terms_by_word(explanation)
    model = explanation.model
    class_names = [isolate_bidi_text(model.display_names[index]) for index in explanation.top_classes]
    if not class_names and model.settings.alpha == 0:
        return "No winner: every class is impossible, because each meets a zero count. Raise alpha above 0."
    if not class_names:
        return "No winner: these values lie too far from every class to be compared."
    no_evidence_text = "no known words" if get_row_noun(model.kinds) == "message" else "no known values"
    has_evidence = any(term.kind not in ("absent", "correction") for term in explanation.terms)
    if len(class_names) > 1:
        sentence = f"A tie between {format_list(class_names, max_count=3)}"
        return f"{sentence}." if has_evidence else f"{sentence}: there are {no_evidence_text}."
    predicted_class = explanation.ranked_classes[0]
    probability = format_class_probability(explanation.scores, predicted_class)
    sentence = f"{format_predicted_class(class_names[0], model.label_name)}, {probability}"
    log_odds = compute_log_odds(explanation.scores, predicted_class)
    if NEAR_CERTAIN_LOG_ODDS < log_odds < math.inf:
        sentence += f" (odds of {format_odds(log_odds, is_rounded=True)})"
    if not (model.has_prior or model.calibration):
        sentence += " of the score"
    if (threshold := model.settings.threshold) is not None:
        positive_name = isolate_bidi_text(model.display_names[model.positive_class_index])
        sentence += f", with {positive_name} called from {format_exact_percent(threshold)} up"
    if has_evidence:
        return f"{sentence}, {_describe_top_contributions(explanation, predicted_class)}."
    is_prior = explanation.empty_log_likelihood is None and all(term.kind != "absent" for term in explanation.terms)
    source = "from the prior alone" if is_prior else "as for an empty message"
    return f"{sentence}, {source}: there are {no_evidence_text}."


def summarize_ignored_features(explanation: Explanation, max_count: int = 8) -> str:
    """List the ignored words and columns by reason, at most `max_count` for each; "" if there are none."""
    by_word = group_terms_by_word(explanation)
    ignored_terms = {item.feature: item for item in explanation.ignored if item.kind == "word"}
    masked_items = {word: IgnoredFeature("word", word, IgnoreReason.EXCLUDED) for word in explanation.masked_words}
    named_items = [
        (word, masked_items.get(word) or ignored_terms[terms[0]])
        for word, terms in by_word.terms_by_word.items()
        if word in masked_items or ignored_terms.keys() >= set(terms)
    ]
    named_items += [(item.display_name, item) for item in explanation.ignored if item.kind != "word"]
    if not named_items:
        return ""
    features_by_reason: dict[str, list[str]] = {}
    for name, item in named_items:
        features_by_reason.setdefault(describe_ignore_reason(item), []).append(quote_text(name))
    groups = [f"{format_list(features, max_count)} ({reason})" for reason, features in features_by_reason.items()]
    return f"Left out: {'; '.join(groups)}."


def summarize_performance(run: Run) -> str:
    """Return the test result of `run` as one sentence: true and false positives if binary, otherwise accuracy."""
    model = run.model
    metrics = run.evaluation
    row_noun = get_row_noun(model.kinds)
    if metrics.row_count == 0:
        return f"No {row_noun}s are held back for testing, so there is no score yet."
    if len(model.classes) > 2:
        rows_text = format_count(metrics.row_count, f"test {row_noun}")
        return f"It got {metrics.correct_count:,} of {rows_text} right ({format_percent(metrics.accuracy)})."
    positive_class = model.positive_class_index
    negative_class = 1 - positive_class
    positive_name = model.display_names[positive_class]
    support = metrics.support.tolist()
    if _is_coded_label(positive_name) and (qualified_name := _qualify_class_name(positive_name, model.label_name)):
        positives = f"{format_count(support[positive_class], row_noun)} with {qualified_name}"
        negatives = format_count(support[negative_class], "other")
    else:
        positives = format_count(support[positive_class], f"{quote_text(positive_name)} {row_noun}")
        negatives = format_count(support[negative_class], f"{quote_text(model.display_names[negative_class])} one")
    true_positives = metrics.true_positives[positive_class]
    false_positives = metrics.count_matrix[negative_class, positive_class]
    return f"Of {positives} it caught {true_positives:,}, and it wrongly flagged {false_positives:,} of {negatives}."


def _is_coded_label(class_name: str) -> bool:
    """Return whether `class_name` is a code, such as 1 or yes, that is meaningless without its column name."""
    return bool(re.fullmatch(r"[-+.\d]+|yes|no|true|false|.", class_name, re.IGNORECASE))


def _qualify_class_name(class_name: str, label_column: str | None) -> str:
    """Return "column = class", or "" if `label_column` is missing or has a generated name."""
    if not label_column or label_column.startswith("column_"):
        return ""
    return f"{isolate_bidi_text(label_column)} = {class_name}"


def format_predicted_class(class_name: str, label_column: str | None) -> str:
    """Format `class_name` for the start of a sentence."""
    if _is_coded_label(class_name):
        return _qualify_class_name(class_name, label_column) or f"Class {class_name}"
    return class_name.capitalize() if class_name.isalpha() and class_name.islower() else class_name


def _describe_top_contributions(explanation: WordExplanation, predicted_class: int) -> str:
    """Name the strongest evidence for `predicted_class` against all other classes."""
    baseline = explanation.baseline
    other_baselines = np.delete(baseline, predicted_class)
    mean_other_baseline = compute_log_normalizer(other_baselines) - math.log(len(other_baselines))
    contributions = np.append(
        explanation.compute_contributions_against_rest(predicted_class),
        compute_log_ratio(baseline[predicted_class], mean_other_baseline),
    )
    is_finite = np.isfinite(contributions[:-1])
    contributions[:-1] *= np.where(is_finite, explanation.compute_evidence_weights(), 1)
    # Corrections and absent words are not evidence that a reader could point to.
    contributions[:-1][[term.kind in ("absent", "correction") for term in explanation.terms]] = -np.inf
    baseline_name = "the prior" if explanation.empty_log_likelihood is None else "its head start"
    suffix = ""
    # The Bernoulli baseline is a sum over the whole vocabulary, so it would outrank the message's words.
    if explanation.empty_log_likelihood is not None and contributions[:-1].max() > 0:
        suffix = ", after a head start" if contributions[-1] > np.maximum(contributions[:-1], 0).sum() else ""
        contributions[-1] = -np.inf
    min_contribution = _MIN_CONTRIBUTION_FRACTION * contributions.max()
    names = [
        baseline_name if index == len(explanation.terms) else _describe_contribution(explanation.terms[index])
        for index in np.argsort(-contributions, kind="stable")[:_MAX_NAMED_CONTRIBUTIONS]
        if contributions[index] >= min_contribution > 0
    ]
    return f"mostly because of {format_list(names)}{suffix}" if names else "though no evidence favours it"


def _describe_contribution(term: FeatureContribution) -> str:
    if term.kind == "word":
        return quote_text(term.feature)
    return isolate_bidi_text(truncate_name(format_contribution_label(term)))
