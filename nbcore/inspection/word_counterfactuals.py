"""Counterfactuals in typed words, for messages whose terms are stems, pairs, n-grams or placeholders.

Words that share terms are not additive, so each result is verified with `explain_example`.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from nbcore.inspection.counterfactuals import (
    TermCounterfactual,
    build_change_detector,
    compute_greedy_gains,
    find_terms_to_add,
    find_terms_to_mask,
)
from nbcore.inspection.explanation import Explanation, explain_example
from nbcore.inspection.word_spans import find_end_words, find_word_spans, has_character_bigrams, has_derived_terms
from nbcore.model.classifier import Model
from nbcore.text.segmentation import SegmentedText
from nbcore.text.tokenizer import LINK_PLACEHOLDER, NGRAM_DELIMITERS, NUMBER_PLACEHOLDER
from nbcore.text.vectorizer import tokenize_messages

# The limit on subsets × removed tokens × classes in the exhaustive search of one subset size.
_MAX_SEARCH_CELLS = 30_000_000
_MAX_SUBSETS = 100_000
_MAX_COMPETING_CLASSES = 5
_MAX_CANDIDATE_WORDS = 20_000
_MAX_ADDED_WORDS = 500
# The limit on tokens × explanations in the search for words to add.
_MAX_VERIFIED_TOKENS = 300_000
# A greedy search tries every set size up to this one, and geometrically spaced sizes above it.
_MAX_CONSECUTIVE_SIZE = 24


def has_word_counterfactuals(model: Model) -> bool:
    """Return whether the searches of this module are exact for `model`.

    They are not with TF-IDF, where each word changes the other words' weights, nor with an imported analyzer whose
    terms are characters, more than two words, or the result of the user's code.
    """
    if model.text_likelihood is None or model.text_likelihood.weighting:
        return False
    tokenizer = model.sklearn_tokenizer
    return tokenizer is None or (tokenizer.has_word_terms and tokenizer.options.ngram_range[1] <= 2)


def find_words_to_mask(explanation: Explanation) -> TermCounterfactual:
    """Return the smallest set found of the message's words whose masking changes the prediction."""
    model = explanation.model
    tokens = explanation.unmasked_tokens
    end_words = find_end_words(tokens, find_word_spans(model, explanation.example.message))
    if all(token.term == first == last for token, (first, last) in zip(tokens, end_words, strict=True)):
        return find_terms_to_mask(explanation)
    search = _MaskSearch(explanation, end_words)
    best_set = search.search_greedy_sets()
    word_count = len(search.words)
    for set_size in range(1, word_count + 1 if best_set is None else len(best_set)):
        subset_count = math.comb(word_count, set_size)
        cell_count = subset_count * set_size * search.tokens_per_word * len(model.classes)
        if set_size > 1 and (subset_count > _MAX_SUBSETS or cell_count > _MAX_SEARCH_CELLS):
            return TermCounterfactual(best_set, is_minimal=False)
        if words := search.find_first_changing_set(list(combinations(range(word_count), set_size))):
            return TermCounterfactual(words)
    return TermCounterfactual(best_set)


class _MaskSearch:
    """Scores sets of masked words in bulk. `end_words` belongs to the unmasked tokens of `explanation`."""

    def __init__(self, explanation: Explanation, end_words: list[tuple[str, str]]) -> None:
        self._explanation = explanation
        terms = [term for term in explanation.terms if term.kind == "word"]
        term_indices = {term.feature: index for index, term in enumerate(terms)}
        # Tokens with the same term and the same end words are always masked together.
        groups = Counter(
            (first, last, term_indices[token.term])
            for token, (first, last) in zip(explanation.unmasked_tokens, end_words, strict=True)
            if token.term in term_indices
        )
        self.words = list(dict.fromkeys(word for group in groups for word in group[:2]))
        word_indices = {word: index for index, word in enumerate(self.words)}
        self._groups_by_word = _build_incidence_matrix(
            [(word_indices[first], word_indices[last]) for first, last, _ in groups], len(self.words)
        ).T.tocsr()
        group_counts = np.array(list(groups.values()), int)[:, None]
        self._terms_by_group = (
            _build_incidence_matrix([group[2:] for group in groups], len(terms)) * group_counts
        ).tocsr()
        self._term_counts = self._terms_by_group.sum(axis=0)
        self.tokens_per_word = self._groups_by_word.nnz / max(len(self.words), 1)
        term_ids = np.array([term.feature_index for term in terms], np.intp)
        self._term_changes, self._detect_changes = build_change_detector(explanation, term_ids, -np.ones_like(term_ids))

    def search_greedy_sets(self) -> list[str] | None:
        """Return the smallest prefix that changes the prediction, of the words ordered by their gain alone."""
        if not self.words:
            return None
        word_changes = self._compute_score_changes([(index,) for index in range(len(self.words))])
        predicted_class, *competing_classes = self._explanation.ranked_classes
        orders = [
            np.argsort(-compute_greedy_gains(word_changes, predicted_class, competing_class), kind="stable").tolist()
            for competing_class in competing_classes[:_MAX_COMPETING_CLASSES]
        ]
        return self.find_first_changing_set(
            [order[:size] for size in _iter_set_sizes(len(self.words)) for order in orders]
        )

    def find_first_changing_set(self, word_sets: Sequence[Sequence[int]]) -> list[str] | None:
        """Return the words of the first of `word_sets`, indices into `words`, that changes the prediction."""
        source = self._explanation
        for index in np.flatnonzero(self._detect_changes(self._compute_score_changes(word_sets))):
            words = [self.words[word_index] for word_index in word_sets[index]]
            masked = explain_example(source.model, source.example, source.masked_words.union(words))
            if masked.top_classes != source.top_classes:
                return words
        return None

    def _compute_score_changes(self, word_sets: Sequence[Sequence[int]]) -> np.ndarray:
        masked_groups = (_build_incidence_matrix(word_sets, len(self.words)) @ self._groups_by_word).sign()
        removed_counts = masked_groups @ self._terms_by_group
        if self._explanation.model.settings.uses_binary_counts:
            removed_counts.data = (removed_counts.data == self._term_counts[removed_counts.indices]).astype(int)
        return removed_counts @ self._term_changes


def find_words_to_add(explanation: Explanation, named_model: Model) -> TermCounterfactual:
    """Return the shortest list found of words that change the prediction when appended to the message in order.

    The candidates are the most frequent words of `named_model`, a result of `build_whole_word_model`.
    """
    model = explanation.model
    # Typing a character bigram also adds its two characters.
    has_bigrams = has_character_bigrams(model) and bool(
        len(SegmentedText(explanation.example.message).find_character_bigram_spans().starts)
    )
    if not (has_derived_terms(model) or has_bigrams):
        return find_terms_to_add(explanation)
    words = _list_candidate_words(named_model, explanation.masked_words)
    word_changes = _estimate_addition_changes(explanation, words)
    predicted_class, *competing_classes = explanation.ranked_classes
    estimates = []
    for competing_class in competing_classes:
        gains = compute_greedy_gains(word_changes, predicted_class, competing_class)
        order = np.argsort(-gains, kind="stable")[: min(np.count_nonzero(gains > 0), _MAX_ADDED_WORDS)]
        deficit = explanation.scores[predicted_class] - explanation.scores[competing_class]
        estimates.append((np.searchsorted(np.cumsum(gains[order]), deficit), words.take(order).to_pylist()))
    estimates.sort(key=lambda estimate: estimate[0] if estimate[0] < len(estimate[1]) else math.inf)
    orders = [order for _, order in estimates[:_MAX_COMPETING_CLASSES]]
    word_lists = [order[:size] for size in _iter_set_sizes(max(map(len, orders))) for order in orders]
    step = math.ceil((len(word_lists) * len(explanation.tokens) + 1) / _MAX_VERIFIED_TOKENS)
    for added_words in word_lists[::step]:
        example = replace(explanation.example, message=" ".join([explanation.example.message, *added_words]))
        if explain_example(model, example, explanation.masked_words).top_classes != explanation.top_classes:
            return TermCounterfactual(added_words, is_minimal=len(added_words) == 1)
    return TermCounterfactual(None, is_minimal=False)


def _list_candidate_words(named_model: Model, excluded_words: frozenset[str]) -> pa.Array:
    likelihood = named_model.required_text_likelihood
    terms = likelihood.term_counts.vocabulary.terms.take(likelihood.ids_by_frequency)
    is_excluded = pc.or_(
        pc.match_substring_regex(terms, f"[ {NGRAM_DELIMITERS[0]}]"),
        pc.is_in(terms, pa.array([NUMBER_PLACEHOLDER, LINK_PLACEHOLDER, *excluded_words])),
    )
    return terms.filter(pc.invert(is_excluded))[:_MAX_CANDIDATE_WORDS]


def _estimate_addition_changes(explanation: Explanation, words: pa.Array) -> np.ndarray:
    """Return the score changes of adding each of `words` alone, ignoring the pair with the preceding word."""
    model = explanation.model
    likelihood = model.required_text_likelihood
    messages = pa.chunked_array([words])
    if model.sklearn_tokenizer:
        term_lists = model.sklearn_tokenizer.encode_messages(messages, likelihood.term_counts.vocabulary)
    else:
        term_lists = tokenize_messages(messages, model.tokenizer)
    term_ids = likelihood.term_counts.vocabulary.lookup_ids(term_lists.vocabulary)
    is_counted = likelihood.mask_scored_ids(term_ids)
    if model.settings.uses_binary_counts:
        term_lists = term_lists.deduplicate_terms()
        is_counted &= ~np.isin(term_ids, [term.feature_index for term in explanation.terms if term.kind == "word"])
    columns = np.flatnonzero(is_counted)
    term_changes, _ = build_change_detector(explanation, term_ids[columns], np.ones_like(columns))
    return term_lists.to_count_matrix()[:, columns] @ term_changes


def _iter_set_sizes(max_size: int) -> Iterator[int]:
    size = 0
    while size < max_size:
        size = min(size + 1 if size < _MAX_CONSECUTIVE_SIZE else size * 3 // 2, max_size)
        yield size


def _build_incidence_matrix(rows: Sequence[Sequence[int]], column_count: int) -> sparse.csr_array:
    """Return a matrix with a 1 for each column index in each of `rows`."""
    columns = np.array([column for row in rows for column in row], np.intp)
    offsets = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((np.ones_like(columns), columns, offsets), shape=(len(rows), column_count))
