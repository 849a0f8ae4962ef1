"""Term pairs that co-occur in training rows more often than conditional independence predicts."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from nbcore.inspection.explanation import Explanation
from nbcore.inspection.feature_contributions import FeatureContribution
from nbcore.inspection.word_attribution import WordExplanation, group_terms_by_word
from nbcore.training.run import TrainTestData

_MAX_COMPARED_TERMS = 20
_MIN_OBSERVED_COUNT = 3
# The minimum ratio of the observed count to the expected count.
_MIN_LIFT = 1.5


@dataclass(frozen=True)
class TermCooccurrence:
    """Of a class's `row_count` training rows, `observed_count` contain both terms.

    `expected_count` is the count that independence of the two terms implies.
    """

    first_term: str
    second_term: str
    class_index: int
    row_count: int
    observed_count: int
    expected_count: float


def find_rows_containing_terms(training: TrainTestData, term_ids: list[int]) -> list[np.ndarray]:
    """Return, for each of `term_ids`, the sorted indices of the training rows that contain the term."""
    term_lists = training.encoded.term_lists
    if term_lists is None:
        raise ValueError("training has no text column, so it has no terms; pass the data of a text model.")
    is_selected = np.zeros(len(term_lists.vocabulary), bool)
    is_selected[term_ids] = True
    token_indices = np.flatnonzero(is_selected[term_lists.rows.ids])
    token_rows = np.searchsorted(term_lists.rows.offsets, token_indices, side="right") - 1
    token_ids = term_lists.rows.ids[token_indices]
    is_train = training.edited_split.is_train[token_rows]
    return [np.unique(token_rows[is_train & (token_ids == term_id)]) for term_id in term_ids]


def find_cooccurring_pairs(
    training: TrainTestData, explanation: Explanation, competing_class: int, max_count: int = 5
) -> list[TermCooccurrence]:
    """Return up to `max_count` pairs of the example's words that favor one class and are correlated within it.

    The classes considered are the predicted class and `competing_class`. The strongest association comes first.
    """
    explanation = group_terms_by_word(explanation)
    term_ids = _find_word_term_ids(explanation)
    predicted_class = explanation.ranked_classes[0]
    contributions = explanation.compute_contributions(predicted_class, competing_class)
    by_magnitude = np.argsort(-np.abs(contributions), kind="stable")
    entries = [entry._replace(feature_index=term_ids.get(entry.feature, -1)) for entry in explanation.terms]
    word_indices = [
        index for index in by_magnitude if entries[index].kind == "word" and entries[index].feature in term_ids
    ]
    pairs = []
    for class_index, sign in ((predicted_class, 1), (competing_class, -1)):
        supporting_indices = [index for index in word_indices if sign * contributions[index] > 0]
        terms = [entries[index] for index in sorted(supporting_indices[:_MAX_COMPARED_TERMS])]
        row_count = int(explanation.model.counts.class_counts[class_index])
        pairs += _find_class_pairs(training, terms, class_index, row_count)
    pairs.sort(key=lambda pair: -pair.observed_count * np.log(pair.observed_count / pair.expected_count))
    return pairs[:max_count]


def _find_word_term_ids(explanation: WordExplanation) -> dict[str, int]:
    """Return the id of each word's own term, stem or placeholder. Of words with the same term, the first is kept."""
    # A word's own token precedes the n-grams that have the same range.
    terms_by_range = {(start, end): term for term, start, end in reversed(explanation.tokens)}
    words_by_id: dict[int, str] = {}
    for word, start, end in explanation.spans:
        term = explanation.text_terms.get(terms_by_range.get((start, end), ""))
        if term and word not in explanation.masked_words:
            words_by_id.setdefault(term.feature_index, word)
    return {word: term_id for term_id, word in words_by_id.items()}


def _find_class_pairs(
    training: TrainTestData, terms: list[FeatureContribution], class_index: int, row_count: int
) -> list[TermCooccurrence]:
    """Return the pairs of `terms` that are correlated among the class's `row_count` training rows."""
    rows_by_term = find_rows_containing_terms(training, [term.feature_index for term in terms])
    class_rows_by_term = [rows[training.labels[rows] == class_index] for rows in rows_by_term]
    pairs = []
    for (first, first_rows), (second, second_rows) in combinations(zip(terms, class_rows_by_term, strict=True), 2):
        observed_count = int(np.isin(first_rows, second_rows, assume_unique=True).sum())
        if observed_count < _MIN_OBSERVED_COUNT:
            continue
        expected_count = len(first_rows) * len(second_rows) / row_count
        if observed_count >= _MIN_LIFT * expected_count:
            pairs.append(
                TermCooccurrence(
                    first_term=first.feature,
                    second_term=second.feature,
                    class_index=class_index,
                    row_count=row_count,
                    observed_count=observed_count,
                    expected_count=expected_count,
                )
            )
    return pairs
