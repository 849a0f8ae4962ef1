"""Counterfactuals: the smallest changes to the terms, the prior or alpha that change the prediction."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations, pairwise

import numpy as np

from nbcore.inspection.explanation import Explanation
from nbcore.model.discrete import DiscreteLikelihood
from nbcore.parallel import map_blocks

COUNTERFACTUAL_ALPHAS = np.geomspace(0.001, 100, 61)
# The limit on subsets × subset size × classes in the exhaustive search.
_MAX_SEARCH_CELLS = 3_000_000
# Terms × classes in one block, which bounds the temporary arrays.
_BLOCK_CELLS = 200_000

# Maps score changes of shape (candidates, classes) to a mask of the candidates that change the prediction.
type _ChangePredicate = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class TermCounterfactual:
    """A set of terms or typed words that changes the prediction; `terms` is None if none was found.

    `is_minimal` is False only if greedy search is not optimal and there were too many smaller sets to enumerate.
    """

    terms: list[str] | None
    is_minimal: bool = True


def find_terms_to_mask(explanation: Explanation) -> TermCounterfactual:
    """Return the smallest set of the example's terms whose removal changes the prediction."""
    terms = [term for term in explanation.terms if term.kind == "word"]
    term_ids = np.array([term.feature_index for term in terms], np.intp)
    return _find_minimal_term_set(explanation, term_ids, -np.array([term.times for term in terms]))


def find_terms_to_add(explanation: Explanation) -> TermCounterfactual:
    """Return the smallest set of vocabulary terms that changes the prediction when each is added once.

    A term that the example already contains is a candidate unless the model uses binary counts.
    """
    model = explanation.model
    likelihood = model.required_text_likelihood
    excluded_terms = list(explanation.masked_words)
    if model.settings.uses_binary_counts:
        excluded_terms += [token.term for token in explanation.tokens]
    ids_by_term = likelihood.term_counts.vocabulary.ids
    excluded_ids = [ids_by_term[term] for term in excluded_terms if term in ids_by_term]
    is_allowed = likelihood.term_counts.compute_vocabulary_mask(0, excluded_ids)
    term_ids = np.flatnonzero(likelihood.vocabulary_mask & is_allowed)
    return _find_minimal_term_set(explanation, term_ids, np.ones(len(term_ids), int))


def find_counterfactual_prior_log_odds(explanation: Explanation) -> float | None:
    """Return the predicted class's prior, as log odds, at which the prediction changes; None if there is none.

    The priors of the other classes keep their proportions.
    """
    model = explanation.model
    predicted_class = explanation.ranked_classes[0]
    is_predicted = np.arange(len(model.classes)) == predicted_class
    finite_scores = explanation.scores[np.isfinite(explanation.scores)]
    # This shift puts the predicted class far below every class with a finite score.
    min_shift = -(np.ptp(finite_scores) * 2 + 1000)

    def is_changed_by_shift(shift: float) -> bool:
        return bool(compute_changed_mask(explanation, explanation.scores + shift * is_predicted))

    if not model.has_prior or not is_changed_by_shift(min_shift):
        return None
    prior_log_odds = math.log(model.prior[predicted_class] / model.prior[~is_predicted].sum())
    score_shift = _bisect_boundary(0, min_shift, is_changed_by_shift, iteration_count=100)
    if model.calibration:
        score_shift /= float(model.calibration.compute_prior_weights(np.array(_count_known_tokens(explanation))))
    return prior_log_odds + score_shift


def compute_alpha_sensitivity(explanation: Explanation) -> tuple[np.ndarray, list[float]]:
    """Return posteriors at `COUNTERFACTUAL_ALPHAS` (alphas, classes) and each alpha where the prediction changes."""
    model = explanation.model

    def explain_with_alpha(alpha: float) -> Explanation:
        return explanation.recompute_with_model(model.with_settings(model.settings.with_changes(alpha=float(alpha))))

    def is_changed_from(top_classes: list[int], alpha: float) -> bool:
        return explain_with_alpha(alpha).top_classes != top_classes

    # The explanations are not retained, because each references a whole model.
    predictions = []
    posteriors = []
    for recomputed in map(explain_with_alpha, COUNTERFACTUAL_ALPHAS):
        predictions.append(recomputed.top_classes)
        posteriors.append(recomputed.posterior)
    boundaries = [
        _bisect_boundary(low, high, partial(is_changed_from, before), iteration_count=30)
        for (low, before), (high, after) in pairwise(zip(COUNTERFACTUAL_ALPHAS, predictions, strict=True))
        if before != after
    ]
    return np.array(posteriors), boundaries


def compute_changed_mask(explanation: Explanation, scores: np.ndarray) -> np.ndarray:
    """Return whether each row of `scores` (classes on the last axis) has other top classes than `explanation`."""
    model = explanation.model
    return (model.compute_top_class_mask(scores) != model.compute_top_class_mask(explanation.scores)).any(axis=-1)


def _count_known_tokens(explanation: Explanation) -> int:
    return sum(term.times for term in explanation.terms if term.kind == "word")


def _bisect_boundary(
    unchanged: float, changed: float, is_changed: Callable[[float], bool], *, iteration_count: int
) -> float:
    """Return the point between `unchanged` and `changed` at which `is_changed` becomes true."""
    for _ in range(iteration_count):
        midpoint = (unchanged + changed) / 2
        if is_changed(midpoint):
            changed = midpoint
        else:
            unchanged = midpoint
    return float(changed)


def _encode_zero_factors(log_values: np.ndarray) -> np.ndarray:
    """Replace -inf with 1j. In a sum, the imaginary part counts zero factors, which can then be subtracted."""
    is_zero = np.isneginf(log_values)
    return np.where(is_zero, 1j, log_values) if is_zero.any() else log_values


def _compute_score_changes(
    likelihood: DiscreteLikelihood, term_ids: np.ndarray, count_changes: np.ndarray
) -> np.ndarray:
    """Return shape (terms, classes + 1). The last column is `count_changes`, on which a calibration depends."""
    class_count = len(likelihood.class_counts)
    changes = np.empty((class_count + 1, len(term_ids)))
    changes[-1] = count_changes
    block_size = _BLOCK_CELLS // class_count + 1
    for start in range(0, len(term_ids), block_size):
        block = slice(start, start + block_size)
        log_weights = _encode_zero_factors(likelihood.compute_log_weights(term_ids[block]))
        if likelihood.scores_absent_terms:
            log_weights = log_weights - _encode_zero_factors(likelihood.compute_absent_log_weights(term_ids[block]))
        # The array is complex, and twice as large, only if there is a zero factor.
        changes = changes.astype(np.result_type(changes, log_weights), copy=False)
        changes[:-1, block] = log_weights * count_changes[block]
    return changes.T


def build_change_detector(
    explanation: Explanation, term_ids: np.ndarray, count_changes: np.ndarray
) -> tuple[np.ndarray, _ChangePredicate]:
    """Return the score changes for `count_changes`, shape (terms, classes + 1), and their predicate."""
    model = explanation.model
    likelihood = model.required_text_likelihood
    text_scores = np.zeros(len(model.classes), complex)
    other_scores = model.log_prior
    for term in explanation.terms:
        if term.kind == "word":
            text_scores += _encode_zero_factors(term.log_likelihood / term.times) * term.times
        elif term.kind in ("number", "category"):
            other_scores = other_scores + model.apply_column_weight(term.feature, term.log_likelihood)
    if likelihood.scores_absent_terms:
        is_absent = likelihood.vocabulary_mask.copy()
        is_absent[[term.feature_index for term in explanation.terms if term.kind == "word"]] = False
        absent_log_weights = likelihood.compute_absent_log_weights(np.flatnonzero(is_absent))
        text_scores += _encode_zero_factors(absent_log_weights).sum(axis=1)
    token_count = _count_known_tokens(explanation)

    def detect_block_changes(changes: np.ndarray) -> np.ndarray:
        encoded_scores = text_scores + changes[:, :-1]
        new_text_scores = np.where(encoded_scores.imag > 0, -np.inf, encoded_scores.real)
        scores = other_scores + new_text_scores
        if model.calibration:
            scores += model.calibration.compute_corrections(
                model.classes, model.log_prior[:, None], new_text_scores.T, token_count + changes[:, -1].real, ()
            ).total.T
        return compute_changed_mask(explanation, scores)

    def detect_changes(changes: np.ndarray) -> np.ndarray:
        block_size = _BLOCK_CELLS // len(model.classes) + 1
        return np.concatenate(map_blocks(lambda block: detect_block_changes(changes[block]), len(changes), block_size))

    return _compute_score_changes(likelihood, term_ids, count_changes), detect_changes


def _find_minimal_term_set(
    explanation: Explanation, term_ids: np.ndarray, count_changes: np.ndarray
) -> TermCounterfactual:
    """Return the smallest subset of `term_ids` whose `count_changes` change the prediction."""
    model = explanation.model
    likelihood = model.required_text_likelihood
    score_changes, detect_changes = build_change_detector(explanation, term_ids, count_changes)
    best_set = _search_greedy_sets(score_changes, detect_changes, explanation.ranked_classes)
    is_minimal = True
    if model.calibration or (model.settings.threshold is not None and len(model.classes) > 2):
        best_set, is_minimal = _search_smaller_sets(score_changes, detect_changes, best_set)
    terms = None if best_set is None else likelihood.term_counts.vocabulary.terms.take(term_ids[best_set]).to_pylist()
    return TermCounterfactual(terms, is_minimal)


def compute_greedy_gains(score_changes: np.ndarray, predicted_class: int, competing_class: int) -> np.ndarray:
    """Return what each row of `score_changes` adds to the log odds of `competing_class` against `predicted_class`."""
    competing_changes, predicted_changes = score_changes[:, competing_class], score_changes[:, predicted_class]
    gains = competing_changes.real - predicted_changes.real
    gains[competing_changes.imag > 0] = -np.inf
    gains[(competing_changes.imag < 0) | (predicted_changes.imag > 0)] = np.inf
    return gains


def _search_greedy_sets(
    score_changes: np.ndarray, detect_changes: _ChangePredicate, ranked_classes: list[int]
) -> np.ndarray | None:
    """Return the smallest greedy set of rows of `score_changes` (terms, classes) that changes the prediction.

    Log odds against a single class are additive, so taking the largest gains first is optimal for that class.
    """
    predicted_class, *competing_classes = ranked_classes
    predicted_zeros = score_changes[:, predicted_class].imag
    best_set: np.ndarray | None = None
    for competing_class in competing_classes:
        gains = compute_greedy_gains(score_changes, predicted_class, competing_class)
        candidates = np.flatnonzero(gains > 0)
        if best_set is not None and len(candidates) >= len(best_set):
            max_size = len(best_set) - 1
            candidates = candidates[np.argpartition(-gains[candidates], max_size)[:max_size]]
        order = candidates[np.lexsort((-predicted_zeros[candidates], -gains[candidates]))]
        ordered_changes = score_changes[order]
        is_changed = detect_changes(np.cumsum(ordered_changes, axis=0, out=ordered_changes))
        if is_changed.any():
            best_set = order[: is_changed.argmax() + 1]
    if best_set is None or len(best_set) > 1:
        is_changed = detect_changes(score_changes)
        if is_changed.any():
            best_set = np.array([is_changed.argmax()])
    return best_set


def _search_smaller_sets(
    score_changes: np.ndarray, detect_changes: _ChangePredicate, best_set: np.ndarray | None
) -> tuple[np.ndarray | None, bool]:
    """Enumerate the sets smaller than `best_set`. Return the smallest set found, and whether it is proven minimal.

    No greedy order is optimal if a threshold compares one class with the sum of all the others, or if a calibration
    weights the terms by their count.
    """
    term_count, class_count = score_changes.shape
    max_size = term_count if best_set is None else len(best_set) - 1
    for set_size in range(2, max_size + 1):
        if math.comb(term_count, set_size) * set_size * class_count > _MAX_SEARCH_CELLS:
            return best_set, False
        subsets = np.array(list(combinations(range(term_count), set_size)))
        is_changed = detect_changes(score_changes[subsets].sum(axis=1))
        if is_changed.any():
            return subsets[is_changed.argmax()], True
    return best_set, True
