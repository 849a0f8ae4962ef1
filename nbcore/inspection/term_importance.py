"""Ranking and search of vocabulary terms by log likelihood ratio and frequency."""

from dataclasses import replace
from enum import Enum, auto

import numpy as np
import pyarrow.compute as pc

from nbcore.model.discrete import DiscreteLikelihood
from nbcore.numerics import compute_log, compute_log_ratio
from nbcore.parallel import map_blocks
from nbcore.training.cache import Dependencies, cached_query

# Terms are selected with at least this much smoothing, so that a single occurrence cannot rank first.
_MIN_SELECTION_ALPHA = 1.0
# Terms × classes in one block, which bounds the temporary arrays.
_BLOCK_CELLS = 500_000


class WordSortOrder(Enum):
    """The orders that `sort_terms` supports."""

    FREQUENCY = auto()
    # By log ratio, favoring the first or the second of the two classes compared.
    FIRST_CLASS = auto()
    SECOND_CLASS = auto()
    ALPHABETICAL = auto()


def compute_term_log_ratios(
    likelihood: DiscreteLikelihood, term_ids: np.ndarray, class_index: int, contrast_class: int | None = None
) -> np.ndarray:
    """Return the log ratio of each term's weight in `class_index` to its weight in `contrast_class`, shape (terms,).

    If `contrast_class` is None, the denominator is the mean weight in the other trained classes.
    """
    class_count = len(likelihood.class_counts)
    if contrast_class is None and class_count == 2:
        contrast_class = 1 - class_index
    is_other_class = (np.arange(class_count) != class_index) & (likelihood.class_counts > 0)

    def compute_block(block: slice) -> np.ndarray:
        log_weights = likelihood.compute_log_weights(term_ids[block])
        if contrast_class is not None:
            return compute_log_ratio(log_weights[class_index], log_weights[contrast_class])
        mean_weights = np.exp(log_weights[is_other_class]).sum(axis=0) / max(is_other_class.sum(), 1)
        return compute_log_ratio(log_weights[class_index], compute_log(mean_weights))

    return np.concatenate(map_blocks(compute_block, len(term_ids), _BLOCK_CELLS // class_count + 1))


def find_discriminative_terms(
    likelihood: DiscreteLikelihood, class_index: int, contrast_class: int | None = None, max_count: int = 10
) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids and log ratios of up to `max_count` terms that most favor `class_index`, in descending order."""
    term_ids = np.flatnonzero(likelihood.vocabulary_mask & (likelihood.term_counts.counts[class_index] > 0))
    term_ids = likelihood.term_counts.select_public_ids(term_ids)
    smoothed_likelihood = replace(likelihood, alpha=max(likelihood.alpha, _MIN_SELECTION_ALPHA))
    smoothed_ratios = compute_term_log_ratios(smoothed_likelihood, term_ids, class_index, contrast_class)
    term_ids, smoothed_ratios = _select_top_candidates(term_ids, smoothed_ratios, max_count)
    term_ids = likelihood.term_counts.vocabulary.rank_ids(term_ids, smoothed_ratios)[:max_count]
    log_ratios = compute_term_log_ratios(likelihood, term_ids, class_index, contrast_class)
    order = np.argsort(-log_ratios, kind="stable")
    order = order[log_ratios[order] > 0]
    return term_ids[order], log_ratios[order]


def _get_search_dependencies(likelihood: DiscreteLikelihood, query: str = "") -> Dependencies:
    # Every model has its own mask array, so the mask is compared by value.
    return likelihood.term_counts, likelihood.vocabulary_mask.tobytes(), query


@cached_query(depends_on=_get_search_dependencies)
def search_terms(likelihood: DiscreteLikelihood, query: str = "") -> np.ndarray:
    """Return the ids of the vocabulary terms that contain `query`: an exact match first, then by frequency."""
    terms = likelihood.term_counts.vocabulary.terms
    is_match = likelihood.vocabulary_mask
    priorities = likelihood.term_counts.total_counts
    if query := query.strip().replace("’", "'"):
        is_match = is_match & pc.match_substring(terms, query, ignore_case=True).to_numpy(zero_copy_only=False)
        is_exact_match = pc.equal(terms, query.casefold()).to_numpy(zero_copy_only=False)
        priorities = np.where(is_exact_match, priorities.sum() + 1, priorities)
    term_ids = np.flatnonzero(is_match)
    return term_ids[np.argsort(-priorities[term_ids], kind="stable")]


def sort_terms(
    likelihood: DiscreteLikelihood,
    term_ids: np.ndarray,
    sort_order: WordSortOrder,
    class_pair: tuple[int, int],
    max_count: int,
) -> np.ndarray:
    """Return the first `max_count` of `term_ids` in `sort_order`. `term_ids` must be in descending frequency."""
    if sort_order is WordSortOrder.FREQUENCY:
        return term_ids[:max_count]
    if sort_order is WordSortOrder.ALPHABETICAL:
        terms = likelihood.term_counts.vocabulary.terms.take(term_ids)
        return term_ids[pc.sort_indices(terms)[:max_count].to_numpy()]
    log_ratios = compute_term_log_ratios(likelihood, term_ids, *class_pair)
    if sort_order is WordSortOrder.SECOND_CLASS:
        log_ratios = -log_ratios
    term_ids, log_ratios = _select_top_candidates(term_ids, log_ratios, max_count)
    return term_ids[np.argsort(-log_ratios, kind="stable")[:max_count]]


def _select_top_candidates(term_ids: np.ndarray, values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids and values of the `count` largest `values` and their ties, so that only those need sorting."""
    cutoff = np.partition(values, -count)[-count] if len(values) > count else -np.inf
    is_selected = values >= cutoff
    return term_ids[is_selected], values[is_selected]
