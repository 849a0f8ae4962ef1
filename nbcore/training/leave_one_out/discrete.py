"""Leave-one-out log likelihoods for text and categorical columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa

from nbcore.model.discrete import DiscreteLikelihood
from nbcore.numerics import compute_log, optimize_memory_layout
from nbcore.text.term_lists import TermLists
from nbcore.training.leave_one_out.folds import LeaveOneOutFolds

if TYPE_CHECKING:
    from nbcore.training.leave_one_out.removed_terms import CountAggregator


@dataclass(frozen=True, eq=False)
class DiscreteLooScorer:
    """Each fold's likelihood is a product of fractions (count + alpha) / (denominator + alpha × outcome count).

    The counts are integers, so a new alpha needs only a lookup table of log(count + alpha).
    """

    aggregator: CountAggregator
    # The numerator counts that index the aggregator's lookup table.
    distinct_counts: np.ndarray
    # The number of fractions in each fold's product, shape (rows, 1).
    factor_counts: np.ndarray
    # Shape (rows, classes).
    denominator_counts: np.ndarray
    # Shape (rows, 1), or a scalar.
    outcome_counts: np.ndarray
    is_complement: bool

    @classmethod
    def from_folds(
        cls, folds: LeaveOneOutFolds, term_lists: TermLists, likelihood: DiscreteLikelihood, min_count: int = 1
    ) -> Self:
        """Subtract each fold's rows of `term_lists` from `likelihood`, pruning terms that fall below `min_count`."""
        # Imported here, because `evaluate` loads SciPy only if it needs it.
        from nbcore.training.leave_one_out.removed_terms import RemovedTerms

        removed = RemovedTerms(folds, term_lists, likelihood, min_count)
        vocabulary_sizes = (likelihood.vocabulary_size - removed.sum_by_fold(removed.is_pruned)).astype(float)
        if likelihood.scores_absent_terms:
            aggregator, distinct_counts = removed.build_bernoulli_aggregator()
            return cls(
                aggregator=aggregator,
                distinct_counts=distinct_counts,
                factor_counts=vocabulary_sizes,
                denominator_counts=optimize_memory_layout(folds.remaining_class_counts.astype(float)),
                outcome_counts=np.array(likelihood.outcome_count, float),
                is_complement=False,
            )
        token_counts = optimize_memory_layout(removed.compute_class_token_counts())
        if likelihood.uses_complement_counts:
            token_counts = token_counts.sum(axis=1, keepdims=True) - token_counts
        aggregator, distinct_counts = removed.build_multinomial_aggregator()
        return cls(
            aggregator=aggregator,
            distinct_counts=distinct_counts,
            factor_counts=removed.sum_by_fold(removed.scored_counts),
            denominator_counts=token_counts,
            outcome_counts=np.maximum(vocabulary_sizes, 1),
            is_complement=likelihood.uses_complement_counts,
        )

    def compute_log_likelihood(self, alpha: float) -> np.ndarray:
        """Return the log likelihood of each held-out row, shape (rows, classes)."""
        return next(self.iter_log_likelihoods([alpha]))

    def iter_log_likelihoods(self, alphas: Sequence[float]) -> Iterator[np.ndarray]:
        """Yield `compute_log_likelihood` for each of `alphas`, from one sparse product."""
        sign = -1 if self.is_complement else 1
        # Alpha 0 is computed separately; 1 is a placeholder that keeps its column finite.
        lookup_table = sign * np.log(self.distinct_counts[:, None] + [alpha or 1 for alpha in alphas])
        log_numerators = self.aggregator(lookup_table)
        for index, alpha in enumerate(alphas):
            if alpha == 0:
                yield self._compute_unsmoothed_log_likelihood()
                continue
            denominator_counts, outcome_counts, indices = self._distinct_denominators
            scores = np.empty_like(indices, float)
            np.log(denominator_counts + alpha * outcome_counts).take(
                indices.ravel("K"), out=scores.ravel("K"), mode="clip"
            )
            scores *= -sign * self.factor_counts
            scores += log_numerators[..., index]
            yield scores

    @cached_property
    def _distinct_denominators(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The distinct pairs of denominator and outcome count, and the pair of each (row, class).

        Most folds leave most classes unchanged, so each alpha needs few logarithms.
        """
        key_base = int(self.outcome_counts.max(initial=0)) + 1
        keys = self.denominator_counts.astype(np.int64)
        keys *= key_base
        keys += self.outcome_counts.astype(np.int64)
        encoded = pa.array(keys.ravel("K")).dictionary_encode()
        indices = np.empty_like(keys, np.int32)
        indices.ravel("K")[:] = encoded.indices.to_numpy()
        denominator_counts, outcome_counts = np.divmod(encoded.dictionary.to_numpy(), key_base)
        return denominator_counts, outcome_counts, indices

    def _compute_unsmoothed_log_likelihood(self) -> np.ndarray:
        """Handle alpha = 0. Zero factors are counted separately, as -inf cannot be subtracted; 0/0 is uniform."""
        counts = self.distinct_counts
        has_observations = self.denominator_counts > 0
        sums = self.aggregator(np.column_stack([counts == 0, compute_log(np.maximum(counts, 1))]))
        zero_factor_counts = sums[..., 0] * has_observations
        divisors = np.where(has_observations, self.denominator_counts, self.outcome_counts)
        scores = sums[..., 1] - (self.factor_counts - zero_factor_counts) * compute_log(divisors)
        if self.is_complement:
            # A zero complement count is an infinite weight for its class, which excludes every other class.
            is_excluded = zero_factor_counts < zero_factor_counts.sum(axis=1, keepdims=True)
            return np.where(is_excluded, -np.inf, -scores)
        return np.where(zero_factor_counts > 0, -np.inf, scores)
