"""The multinomial, complement and Bernoulli likelihoods."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from nbcore.model.term_counts import TermCounts
from nbcore.model.term_weighting import TermWeighting
from nbcore.numerics import compute_log, expand_row_indices
from nbcore.settings import TextModel
from nbcore.text.term_lists import TermLists

if TYPE_CHECKING:
    from scipy import sparse


# Maps term ids to a new array of their weights, shape (classes, terms).
type WeightGetter = Callable[[np.ndarray | slice], np.ndarray]


def compute_smoothed_probability(
    count: np.ndarray, total: np.ndarray, alpha: float | np.ndarray, outcome_count: int | np.ndarray
) -> np.ndarray:
    """Return (count + alpha) / (total + alpha × outcome_count). 0/0 takes its limit, 1 / `outcome_count`."""
    if not np.all(total):
        alpha = np.where((total == 0) & (alpha == 0), 1.0, alpha)
    probability = count + np.asarray(alpha, float)
    with np.errstate(divide="ignore", invalid="ignore"):
        probability /= total + alpha * outcome_count
    return probability


def normalize_infinite_weights(weights: np.ndarray) -> np.ndarray:
    """Replace +inf in `weights`, shape (classes, ...), with 0 for that class and -inf for the other classes."""
    is_infinite = np.isposinf(weights)
    return np.where(is_infinite.any(axis=0), np.where(is_infinite, 0.0, -np.inf), weights)


@dataclass(frozen=True, eq=False)
class DiscreteLikelihood(ABC):
    """Base class of the likelihoods over terms. Callers read these members and never test the subclass.

    Each parameter is (numerator count + alpha) / (denominator count + alpha × outcome count). Terms outside
    `vocabulary_mask`, shape (terms,), add nothing to a score. `class_counts` holds row counts, shape (classes,).
    """

    # Parameters come from the counts of all other classes, and a weight is the negated log parameter (complement).
    uses_complement_counts: ClassVar[bool] = False
    # Parameters are fractions of rows, not of tokens, and absent vocabulary terms add to the score (Bernoulli).
    scores_absent_terms: ClassVar[bool] = False

    term_counts: TermCounts
    vocabulary_mask: np.ndarray
    class_counts: np.ndarray
    alpha: float
    # Turns a row's term counts into weights. Only an imported model has one.
    weighting: TermWeighting | None = None

    @cached_property
    def vocabulary_size(self) -> int:
        """The number of terms in `vocabulary_mask`."""
        return int(np.count_nonzero(self.vocabulary_mask))

    @cached_property
    def ids_by_frequency(self) -> np.ndarray:
        """The ids of the terms in `vocabulary_mask`, by descending total count."""
        term_ids = np.flatnonzero(self.vocabulary_mask)
        return self.term_counts.vocabulary.rank_ids(term_ids, self.term_counts.total_counts[term_ids])

    @cached_property
    def class_token_counts(self) -> np.ndarray:
        """Occurrences of all terms in `vocabulary_mask`, shape (classes,)."""
        return np.einsum("kv,v->k", self.term_counts.counts, self.vocabulary_mask)

    def mask_scored_ids(self, term_ids: np.ndarray) -> np.ndarray:
        """Return which of `term_ids` are in `vocabulary_mask`. The id -1, of an unknown term, is not."""
        return np.append(self.vocabulary_mask, False)[term_ids]

    def get_numerator_counts(self, term_ids: np.ndarray | slice) -> np.ndarray:
        """Return the unsmoothed numerators of the parameters of `term_ids`, shape (classes, terms)."""
        return self.term_counts.counts[:, term_ids]

    @property
    @abstractmethod
    def denominator_counts(self) -> np.ndarray:
        """The unsmoothed denominator of each class's parameters, shape (classes,)."""

    @property
    def outcome_count(self) -> int:
        """The multiplier of alpha in the denominator."""
        return self.vocabulary_size

    def compute_probabilities(self, term_ids: np.ndarray | slice) -> np.ndarray:
        """Return the smoothed parameters of `term_ids`, shape (classes, terms)."""
        return compute_smoothed_probability(
            self.get_numerator_counts(term_ids), self.denominator_counts[:, None], self.alpha, self.outcome_count
        )

    def compute_log_weights(self, term_ids: np.ndarray | slice) -> np.ndarray:
        """Return the log score of one occurrence of each of `term_ids`, shape (classes, terms)."""
        return compute_log(self.compute_probabilities(term_ids))

    def compute_absent_log_weights(self, term_ids: np.ndarray | slice) -> np.ndarray:
        """Return the log score of each term's absence, shape (classes, terms); 0 unless `scores_absent_terms`."""
        return np.zeros(self.term_counts.counts[:, term_ids].shape)

    def compute_absent_log_likelihood(self, present_ids: np.ndarray) -> np.ndarray | None:
        """Return the log score of all terms but `present_ids`, shape (classes,); None unless `scores_absent_terms`."""
        return None

    def compute_log_likelihood(self, term_lists: TermLists) -> np.ndarray:
        """Return the log likelihood of each row of `term_lists`, in any vocabulary, shape (classes, rows)."""
        if self.weighting:
            matrix = self.compute_weight_matrix(term_lists)
            used_ids = np.flatnonzero(np.bincount(matrix.indices))
            return (matrix[:, used_ids] @ self.compute_log_weights(used_ids).T).T
        return self._sum_weights(term_lists, self.compute_log_weights)

    def compute_weight_matrix(self, term_lists: TermLists) -> sparse.csr_array:
        """Return the count, or its weight under `weighting`, of each term of `vocabulary_mask`, shape (rows, terms)."""
        vocabulary = self.term_counts.vocabulary
        term_ids = vocabulary.lookup_ids(term_lists.vocabulary)
        scored_ids = np.where(self.mask_scored_ids(term_ids), term_ids, -1)
        matrix = term_lists.map_terms(vocabulary, scored_ids).to_count_matrix()
        if self.weighting:
            rows = expand_row_indices(matrix.indptr)
            matrix.data = self.weighting.compute_weights(matrix.indices, matrix.data, rows)
        return matrix

    @property
    def class_exponents(self) -> np.ndarray:
        """The factor in each class's log weights, shape (classes,); 1 except in the normalized complement model."""
        return np.ones(len(self.class_counts))

    def count_known_tokens(self, term_lists: TermLists) -> np.ndarray:
        """Return the number of tokens in `vocabulary_mask` in each row of `term_lists`, shape (rows,)."""
        return self._sum_weights(term_lists, lambda ids: self.vocabulary_mask[None, ids].astype(float))[0]

    def _sum_weights(self, term_lists: TermLists, get_weights: WeightGetter) -> np.ndarray:
        """Sum each row's term weights, giving shape (classes, rows). Terms outside the vocabulary have weight 0.

        Weights are computed only for the terms of `term_lists`, and not stored: with many classes they are large.
        """
        vocabulary = self.term_counts.vocabulary
        term_ids = vocabulary.lookup_ids(term_lists.vocabulary)
        is_scored = self.mask_scored_ids(term_ids)
        if is_scored.any() and len(self.class_counts) * len(term_ids) <= len(term_lists.rows.ids):
            weights = get_weights(slice(None) if term_lists.vocabulary is vocabulary else term_ids)
            weights[:, np.flatnonzero(~is_scored)] = 0
            return term_lists.sum_weights(weights)
        is_scored &= term_lists.mask_used_terms()
        return term_lists.filter_terms(is_scored).sum_weights(get_weights(term_ids[is_scored]))


class MultinomialLikelihood(DiscreteLikelihood):
    """Each occurrence of a term multiplies a class's score by the term's relative frequency in the class.

    A categorical column is the special case with at most one term per row.
    """

    @property
    def denominator_counts(self) -> np.ndarray:
        return self.class_token_counts


class ComplementLikelihood(DiscreteLikelihood):
    """Each occurrence of a term divides a class's score by the term's relative frequency in all other classes."""

    uses_complement_counts = True

    def get_numerator_counts(self, term_ids: np.ndarray | slice) -> np.ndarray:
        return self.term_counts.total_counts[term_ids] - self.term_counts.counts[:, term_ids]

    @property
    def denominator_counts(self) -> np.ndarray:
        return self.class_token_counts.sum() - self.class_token_counts

    def compute_log_weights(self, term_ids: np.ndarray | slice) -> np.ndarray:
        weights = -compute_log(self.compute_probabilities(term_ids))
        return normalize_infinite_weights(weights) if self.alpha == 0 else weights


class NormalizedComplementLikelihood(ComplementLikelihood):
    """The complement model with each class's weights divided by their sum, as in `ComplementNB(norm=True)`."""

    @cached_property
    def class_exponents(self) -> np.ndarray:
        weights = -compute_log(self.compute_probabilities(np.flatnonzero(self.vocabulary_mask)))
        totals = weights.sum(axis=1, where=np.isfinite(weights))
        return 1 / np.where(totals > 0, totals, 1)

    def compute_log_weights(self, term_ids: np.ndarray | slice) -> np.ndarray:
        return super().compute_log_weights(term_ids) * self.class_exponents[:, None]


class BernoulliLikelihood(DiscreteLikelihood):
    """Each vocabulary term is a binary feature, so the terms absent from a row also add to its score."""

    scores_absent_terms = True

    @property
    def denominator_counts(self) -> np.ndarray:
        return self.class_counts

    @property
    def outcome_count(self) -> int:
        return 2

    def compute_absent_log_weights(self, term_ids: np.ndarray | slice) -> np.ndarray:
        row_counts = self.denominator_counts[:, None]
        absent_counts = row_counts - self.get_numerator_counts(term_ids)
        return compute_log(compute_smoothed_probability(absent_counts, row_counts, self.alpha, self.outcome_count))

    def compute_absent_log_likelihood(self, present_ids: np.ndarray) -> np.ndarray:
        finite_weights, is_required = self._absent_log_weights
        finite_totals, required_counts = self._absent_totals
        lacks_required_term = is_required[:, present_ids].sum(axis=1) < required_counts
        return np.where(lacks_required_term, -np.inf, finite_totals - finite_weights[:, present_ids].sum(axis=1))

    def compute_log_likelihood(self, term_lists: TermLists) -> np.ndarray:
        finite_weights, is_required = self._absent_log_weights
        finite_totals, required_counts = self._absent_totals
        scores = self._sum_weights(term_lists, lambda ids: self.compute_log_weights(ids) - finite_weights[:, ids])
        scores += finite_totals[:, None]
        if required_counts.any():
            present_required_counts = self._sum_weights(term_lists, lambda ids: is_required[:, ids].astype(float))
            scores[present_required_counts < required_counts[:, None]] = -np.inf
        return scores

    @cached_property
    def _absent_log_weights(self) -> tuple[np.ndarray, np.ndarray]:
        """The finite absence weights, and a mask of those that are -inf; both of shape (classes, terms).

        At alpha 0, a term in every row of a class is required by it. That -inf cannot be subtracted from a total.
        """
        weights = self.compute_absent_log_weights(slice(None))
        weights[:, np.flatnonzero(~self.vocabulary_mask)] = 0
        is_required = np.isneginf(weights)
        weights[is_required] = 0
        return weights, is_required

    @cached_property
    def _absent_totals(self) -> tuple[np.ndarray, np.ndarray]:
        """Both arrays of `_absent_log_weights` summed over terms, shape (classes,)."""
        finite_weights, is_required = self._absent_log_weights
        return finite_weights.sum(axis=1), is_required.sum(axis=1)


TEXT_LIKELIHOOD_TYPES: dict[TextModel, type[DiscreteLikelihood]] = {
    "multinomial": MultinomialLikelihood,
    "bernoulli": BernoulliLikelihood,
    "complement": ComplementLikelihood,
}
