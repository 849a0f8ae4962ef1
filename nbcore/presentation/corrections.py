"""Labels, formulas and notes for a calibration and for the terms that it adds to an explanation."""

from nbcore.formatting.numbers import format_class_probability
from nbcore.formatting.strings import format_count, quote_text
from nbcore.inspection.explanation import Explanation
from nbcore.inspection.feature_contributions import (
    COLUMN_CORRECTION_FEATURE,
    TEXT_CORRECTION_FEATURE,
    FeatureContribution,
)
from nbcore.model.calibration import Calibration
from nbcore.model.classifier import Model

CLASS_CORRECTION_LABEL = "Correction to the prior"
# A probability is overconfident if calibration lowers it by this much, and by this fraction of its chance of error.
_MIN_PROBABILITY_GAP = 0.01
_MIN_RELATIVE_ERROR_GAP = 0.25


def format_correction_label(term: FeatureContribution) -> str:
    """Return the label of the correction `term`, such as "Words count 40%"."""
    if term.feature == TEXT_CORRECTION_FEATURE:
        return f"Words count {term.value:.0%}"
    if term.feature == COLUMN_CORRECTION_FEATURE:
        return f"Columns count about {term.value:.0%}"
    return CLASS_CORRECTION_LABEL


def format_correction_formula(model: Model, term: FeatureContribution) -> str:
    """Return the factor of the correction `term` as a one-line formula."""
    if term.feature == TEXT_CORRECTION_FEATURE:
        return f"(the words' factors)^({term.value:.4g} − 1)"
    if term.feature == COLUMN_CORRECTION_FEATURE:
        return "each column's factor^(its weight − 1)"
    return "prior^(the words' weight − 1)" if model.calibration and model.calibration.scales_prior else "exp(offset)"


def describe_correction(model: Model, term: FeatureContribution) -> str:
    """Return the sentences that explain the correction `term`."""
    overlaps = isinstance(term.value, float) and term.value < 1
    if term.feature == TEXT_CORRECTION_FEATURE:
        reason = "Words overlap in what they say" if overlaps else "Smoothing understates these words"
        return f"{reason}, so in a message of this length each counts {term.value:.0%}."
    if term.feature == COLUMN_CORRECTION_FEATURE:
        reason = "These columns overlap" if overlaps else "The textbook understates these columns"
        return f"{reason}, so each counts {term.value:.0%} on average. Parameters lists each column's weight."
    if model.calibration and model.calibration.scales_prior:
        return "The prior gets the same weight as the words, so the verdict stays and only the percentage changes."
    return "A fixed amount for each class, fitted on the training rows, removes the lean that is left."


def describe_calibrated_alternative(textbook: Explanation, calibrated: Explanation) -> str:
    """Return the calibrated probability of the `textbook` prediction; "" unless that prediction is overconfident."""
    if len(textbook.top_classes) != 1:
        return ""
    [class_index] = textbook.top_classes
    probability, calibrated_probability = (float(item.posterior[class_index]) for item in (textbook, calibrated))
    gap = probability - calibrated_probability
    if gap < max(_MIN_PROBABILITY_GAP, _MIN_RELATIVE_ERROR_GAP * (1 - probability)):
        return ""
    sentence = (
        f"{format_class_probability(textbook.scores, class_index)} is too sure. Corrected for evidence that is "
        f"counted twice, it is {format_class_probability(calibrated.scores, class_index)}"
    )
    if len(calibrated.top_classes) == 1 and calibrated.top_classes != textbook.top_classes:
        sentence += f", and the verdict is {quote_text(calibrated.model.display_names[calibrated.top_classes[0]])}"
    return f"{sentence}."


def describe_weights(model: Model) -> str:
    """Return what calibration weights mean, and whether `model` uses them."""
    status = "These weights are in use." if model.calibration else "These weights are not in use yet."
    return (
        "Naive Bayes counts every clue in full, even one that repeats another. A weight under 100% takes the "
        f"repetition out: at 50%, two clues count as one. {status}"
    )


def describe_calibration_fit(model: Model, calibration: Calibration) -> str:
    """Return the rows that `calibration` was fitted on, for a `model` that has training rows."""
    training_row_count = int(model.counts.class_counts.sum())
    rows_text = format_count(training_row_count, "training row")
    if calibration.row_count < training_row_count:
        rows_text = f"{calibration.row_count:,} of the {rows_text}"
    sentence = f"Fitted on {rows_text}, each left out in turn, and again whenever alpha or the rows change."
    if calibration.scales_prior:
        sentence += " The prior gets the words' weight too, so the likeliest class stays the same."
    return sentence


def describe_retained_calibration(calibration: Calibration) -> str:
    """Return the note for a `calibration` that is kept because the rows to refit it are missing."""
    return (
        f"The calibration stays as it was fitted, at alpha {calibration.alpha:g} on "
        f"{format_count(calibration.row_count, 'row')}, because a model file holds no rows. After a change of alpha "
        "or many new rows, train from the labelled rows to fit it again."
    )
