"""Influence of training rows on one prediction: the change in log odds when each row is removed."""

from dataclasses import dataclass, replace

import numpy as np

from nbcore.inspection.explanation import Explanation
from nbcore.model.classifier import Model
from nbcore.model.counts import SufficientStatistics
from nbcore.model.discrete import DiscreteLikelihood
from nbcore.model.gaussian import GaussianLikelihood, Moments
from nbcore.numerics import compute_log, compute_log_ratio
from nbcore.parallel import map_blocks
from nbcore.text.term_lists import TermLists
from nbcore.training.cache import Dependencies, cached_query
from nbcore.training.run import TrainTestData

# Replaces alpha = 0 during ranking, because infinite log likelihoods cannot be subtracted from each other.
_MIN_ALPHA = 1e-100
_M2_RELATIVE_TOLERANCE = 1e-12
_ROWS_PER_BLOCK = 100_000


@dataclass(frozen=True, eq=False)
class RowInfluence:
    """The explained example's joint log `scores`, shape (classes,), under the model trained without `row`."""

    row: int
    scores: np.ndarray


def _get_influence_dependencies(
    training: TrainTestData, explanation: Explanation, *args: int, **kwargs: int
) -> Dependencies:
    # An Explanation is compared by identity and rebuilt on every rerun, so its inputs are compared instead.
    return training, explanation.model, explanation.example, explanation.masked_words, args, kwargs


@cached_query(depends_on=_get_influence_dependencies)
def find_influential_rows(
    training: TrainTestData, explanation: Explanation, competing_class: int, max_count: int = 6
) -> list[RowInfluence]:
    """Return the `max_count` training rows whose removal most changes the log odds against `competing_class`."""
    if len(training.train_rows) < 2:
        return []
    predicted_class = explanation.ranked_classes[0]
    log_odds = float(compute_log_ratio(explanation.scores[predicted_class], explanation.scores[competing_class]))
    loo_log_odds = compute_loo_log_odds(training, explanation, competing_class)
    reference = log_odds if np.isfinite(log_odds) else np.median(loo_log_odds)
    shifts = np.abs(compute_log_ratio(loo_log_odds, np.array(reference)))
    top_rows = training.train_rows[np.argsort(-shifts, kind="stable")[:max_count]]
    influences = []
    for row in top_rows.tolist():
        loo_model = build_model_without_row(training, explanation.model, row)
        influences.append(RowInfluence(row, explanation.recompute_with_model(loo_model).scores))
    return influences


def build_model_without_row(training: TrainTestData, model: Model, row: int) -> Model:
    """Return `model` with training row `row` subtracted from its statistics. A calibration is kept."""
    encoded = training.encoded
    labels = training.labels
    remaining_rows = training.train_rows[training.train_rows != row]
    moments = Moments.from_values(encoded.numbers[:, remaining_rows], labels[remaining_rows], len(model.classes))
    row_counts = SufficientStatistics.from_encoded(encoded.take_rows(np.array([row])), labels[[row]], model.classes)
    return replace(model, counts=model.counts.subtract_rows(row_counts, moments))


def compute_loo_log_odds(training: TrainTestData, explanation: Explanation, competing_class: int) -> np.ndarray:
    """Return the predicted class's log odds against `competing_class` without each training row, shape (rows,)."""
    model = explanation.model
    class_pair = [explanation.ranked_classes[0], competing_class]
    # Row k holds the class counts after the removal of one row of class k.
    loo_class_counts = model.counts.class_counts - np.eye(len(model.classes), dtype=int)
    log_priors = compute_log(model.compute_prior(loo_class_counts))[:, class_pair]
    word_counts = {term.feature_index: term.times for term in explanation.terms if term.kind == "word"}

    def score_block(block: slice) -> np.ndarray:
        rows = training.train_rows[block]
        encoded = training.encoded.take_rows(rows)
        labels = training.labels[rows]
        log_prior = log_priors[labels].T
        scores = log_prior.copy()
        text_terms = token_counts = None
        if model.text_likelihood and encoded.term_lists:
            text_terms = _compute_discrete_loo_scores(
                model.text_likelihood, encoded.term_lists, labels, class_pair, word_counts, model.min_term_count
            )
            scores += text_terms
            if model.calibration:
                token_counts = _count_retained_tokens(model, encoded.term_lists, word_counts)
        for term in explanation.terms:
            if term.kind == "category":
                likelihood = model.category_likelihoods[term.feature]
                column_terms = _compute_discrete_loo_scores(
                    likelihood, encoded.categories[term.feature], labels, class_pair, {term.feature_index: 1}
                )
            elif term.kind == "number":
                example_value = model.transform_values(term.feature, np.array([term.value], float))
                column_terms = _compute_gaussian_loo_scores(
                    model, term.feature_index, encoded.numbers[term.feature_index], labels, class_pair, example_value
                )
            else:
                continue
            scores += model.apply_column_weight(term.feature, column_terms)
        if model.calibration:
            class_names = [model.classes[class_index] for class_index in class_pair]
            scores += model.calibration.compute_corrections(class_names, log_prior, text_terms, token_counts, ()).total
        return compute_log_ratio(*scores)

    return np.concatenate(map_blocks(score_block, len(training.train_rows), _ROWS_PER_BLOCK))


def _count_retained_tokens(model: Model, term_lists: TermLists, example_counts_by_id: dict[int, int]) -> np.ndarray:
    """Return the number of the example's tokens that stay in the vocabulary without each row, shape (rows,)."""
    term_ids = np.array(list(example_counts_by_id), np.intp)
    example_counts = np.array(list(example_counts_by_id.values()))
    count_matrix = term_lists.to_count_matrix()
    entries = count_matrix[:, term_ids].tocoo()
    remaining_counts = model.required_text_likelihood.term_counts.total_counts[term_ids[entries.col]] - entries.data
    pruned_counts = example_counts[entries.col] * (remaining_counts < model.min_term_count)
    return example_counts.sum() - np.bincount(entries.row, pruned_counts, count_matrix.shape[0])


def _compute_discrete_loo_scores(
    likelihood: DiscreteLikelihood,
    term_lists: TermLists,
    labels: np.ndarray,
    class_pair: list[int],
    example_counts_by_id: dict[int, int],
    min_count: int = 1,
) -> np.ndarray:
    """Return the example's log likelihood in `class_pair` without each row of `term_lists`, shape (2, rows)."""
    alpha = max(likelihood.alpha, _MIN_ALPHA)
    entries = term_lists.to_count_matrix().tocoo()
    in_vocabulary = likelihood.vocabulary_mask[entries.col]
    entry_rows = entries.row[in_vocabulary]
    entry_ids = entries.col[in_vocabulary]
    entry_counts = entries.data[in_vocabulary]
    example_counts = np.zeros(len(likelihood.vocabulary_mask))
    example_counts[list(example_counts_by_id)] = list(example_counts_by_id.values())
    # A term that falls below `min_count` is pruned from the vocabulary of every class.
    is_retained = likelihood.term_counts.total_counts[entry_ids] - entry_counts >= min_count

    def sum_by_row(entry_values: np.ndarray) -> np.ndarray:
        return np.bincount(entry_rows, entry_values, len(labels))

    def compute_bernoulli_log_numerators(counts: np.ndarray, ids: np.ndarray, row_counts: np.ndarray) -> np.ndarray:
        matching_counts = np.where(example_counts[ids] > 0, counts, row_counts - counts)
        return np.log(np.maximum(matching_counts, 0) + alpha)

    vocabulary_sizes = likelihood.vocabulary_size - sum_by_row(~is_retained)
    pair_numerators = likelihood.get_numerator_counts(slice(None))[class_pair]
    scores = []
    for class_index, numerators in zip(class_pair, pair_numerators, strict=True):
        denominator = likelihood.denominator_counts[class_index]
        # Whether each row is counted in this class's numerators.
        is_counted = (labels == class_index) != likelihood.uses_complement_counts
        counts_before = numerators[entry_ids]
        counts_after = np.where(is_retained, counts_before - entry_counts * is_counted[entry_rows], 0)
        if likelihood.scores_absent_terms:
            row_counts = denominator - is_counted
            vocabulary_ids = np.flatnonzero(likelihood.vocabulary_mask)
            # The sum over the whole vocabulary when the class loses no row, and when it loses one.
            base_sums = np.array(
                [
                    compute_bernoulli_log_numerators(numerators[vocabulary_ids], vocabulary_ids, row_count).sum()
                    for row_count in (denominator, denominator - 1)
                ]
            )
            entry_row_counts = row_counts[entry_rows]
            corrections = sum_by_row(
                is_retained * compute_bernoulli_log_numerators(counts_after, entry_ids, entry_row_counts)
                - compute_bernoulli_log_numerators(counts_before, entry_ids, entry_row_counts)
            )
            log_denominators = np.log(np.maximum(row_counts, 0) + 2 * alpha)
            scores.append(base_sums[is_counted.astype(int)] + corrections - vocabulary_sizes * log_denominators)
        else:
            log_changes = is_retained * np.log(counts_after + alpha) - np.log(counts_before + alpha)
            corrections = sum_by_row(example_counts[entry_ids] * log_changes)
            token_counts = denominator - sum_by_row(counts_before - counts_after)
            log_denominators = np.log(token_counts + alpha * np.maximum(vocabulary_sizes, 1))
            factor_counts = example_counts.sum() - sum_by_row(example_counts[entry_ids] * ~is_retained)
            log_products = example_counts @ np.log(numerators + alpha) + corrections - factor_counts * log_denominators
            scores.append(-log_products if likelihood.uses_complement_counts else log_products)
    return np.array(scores)


def _compute_gaussian_loo_scores(
    model: Model,
    column_index: int,
    values: np.ndarray,
    labels: np.ndarray,
    class_pair: list[int],
    example_value: np.ndarray,
) -> np.ndarray:
    """Return the log density of `example_value` in `class_pair` without each of `values`, shape (2, rows).

    Each removed row is treated as a separate column, so that one `GaussianLikelihood` scores them all.
    """
    moments = model.counts.moments[:, column_index]
    groups = [moments[class_index] for class_index in class_pair]
    # The other classes affect only the pooled variance, so they form one group.
    other_classes = np.setdiff1d(np.arange(len(moments.n)), class_pair)
    if len(other_classes):
        groups.append(moments[other_classes].pooled)
    n, mean, m2 = (np.array([getattr(group, name) for group in groups])[:, None] for name in ("n", "mean", "m2"))
    group_indices = np.select([labels == class_pair[0], labels == class_pair[1]], [0, 1], default=2)
    is_removed = (group_indices == np.arange(len(groups))[:, None]) & ~np.isnan(values)
    removed = Moments(n=is_removed, mean=np.where(is_removed, values, 0), m2=np.zeros(()))
    remaining = Moments(n, mean, m2).subtract(removed)
    # If one row accounts for all the variance, the remainder is rounding error.
    remaining.m2[remaining.m2 < _M2_RELATIVE_TOLERANCE * m2] = 0
    gaussians = GaussianLikelihood.from_moments(remaining, model.settings.variance_floor)
    return gaussians.compute_log_densities(np.broadcast_to(example_value, (len(values), 1)))[:2, :, 0]
