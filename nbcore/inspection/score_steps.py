"""The calculation of a prediction as a list of numeric steps, which every breakdown and chart displays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nbcore.inspection.explanation import Explanation
from nbcore.inspection.feature_contributions import FeatureContribution

# Replaces -inf, so that the range over two impossible classes is 0 and not NaN.
_MIN_LOG_LIKELIHOOD = -1e300


@dataclass(frozen=True, eq=False)
class ScoreStep:
    """One addition to the log scores. `log_scores` is the running sum after `log_factors`; both are (classes,)."""

    log_factors: np.ndarray
    log_scores: np.ndarray


@dataclass(frozen=True, eq=False)
class PriorStep(ScoreStep):
    """The explanation's baseline: the log prior, or the log scores of an empty message."""


@dataclass(frozen=True, eq=False)
class ContributionStep(ScoreStep):
    """The log likelihood of one feature."""

    term: FeatureContribution


@dataclass(frozen=True, eq=False)
class RemainderStep(ScoreStep):
    """The summed log likelihoods of the `term_count` features that have no step of their own."""

    term_count: int


def compute_score_steps(
    explanation: Explanation, classes: Sequence[int], max_terms: int | None = None
) -> list[ScoreStep]:
    """Return the prior and then each term, in the order of `explanation.terms`. The steps add up to its scores.

    Only the `max_terms` terms that differ most among `classes` get a step. The others share a `RemainderStep`,
    unless that would replace a single term. Each correction has a step of its own, after all of those.
    """
    corrections = [term for term in explanation.terms if term.kind == "correction"]
    # The corrections are the last terms.
    log_likelihoods = explanation.log_likelihoods[: len(explanation.terms) - len(corrections)]
    term_indices = np.arange(len(log_likelihoods))
    if max_terms is not None and len(term_indices) > max_terms + 1:
        ranges = np.ptp(np.maximum(log_likelihoods[:, classes], _MIN_LOG_LIKELIHOOD), axis=1)
        term_indices = np.sort(np.argsort(-ranges, kind="stable")[:max_terms])
    steps: list[ScoreStep] = [PriorStep(log_factors=explanation.baseline, log_scores=explanation.baseline)]

    def append_term_step(term: FeatureContribution) -> None:
        log_scores = steps[-1].log_scores + term.log_likelihood
        steps.append(ContributionStep(log_factors=term.log_likelihood, log_scores=log_scores, term=term))

    for term_index in term_indices:
        append_term_step(explanation.terms[term_index])
    if remainder_count := len(log_likelihoods) - len(term_indices):
        log_factors = np.delete(log_likelihoods, term_indices, axis=0).sum(axis=0)
        log_scores = steps[-1].log_scores + log_factors
        steps.append(RemainderStep(log_factors=log_factors, log_scores=log_scores, term_count=remainder_count))
    for term in corrections:
        append_term_step(term)
    return steps
