"""An explanation in whole words whose terms include their calibration weights."""

from dataclasses import replace

import numpy as np

from nbcore.inspection.explanation import Explanation
from nbcore.inspection.feature_contributions import CLASS_CORRECTION_FEATURE, TEXT_CORRECTION_FEATURE
from nbcore.inspection.word_attribution import WordExplanation, group_terms_by_word


def apply_evidence_weights(explanation: Explanation) -> WordExplanation:
    """Multiply each term by its calibration weight. The class correction takes the remainder, so the sum is unchanged.

    An explanation that is not calibrated, or that has an infinite term, is only grouped by word.
    """
    by_word = group_terms_by_word(explanation)
    calibration = by_word.model.calibration
    if calibration is None or not np.isfinite(by_word.baseline + by_word.log_likelihoods.sum(axis=0)).all():
        return by_word
    corrections = {term.feature: term for term in by_word.terms if term.kind == "correction"}
    terms = [
        term._replace(log_likelihood=term.log_likelihood * weight)
        for term, weight in zip(by_word.terms, by_word.list_calibration_weights(calibration), strict=True)
        if term.kind != "correction"
    ]
    if by_word.empty_log_likelihood is not None:
        text_weight = float(corrections[TEXT_CORRECTION_FEATURE].value or 0)
        by_word = replace(by_word, empty_log_likelihood=text_weight * by_word.empty_log_likelihood)
    remainder = by_word.scores - by_word.baseline - sum(term.log_likelihood for term in terms)
    return replace(by_word, terms=[*terms, corrections[CLASS_CORRECTION_FEATURE]._replace(log_likelihood=remainder)])
