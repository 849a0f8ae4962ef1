"""Regrouping of an explanation's terms (stems, pairs and n-grams) under the words of its message."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nbcore.inspection.explanation import Explanation
from nbcore.inspection.feature_contributions import FeatureContribution
from nbcore.inspection.word_spans import WordSpan, find_end_words, find_word_spans
from nbcore.model.discrete import DiscreteLikelihood


@dataclass(frozen=True, eq=False)
class WordExplanation(Explanation):
    """The explanation `source`, with one "word" item in `terms` for each distinct word that has a scored term."""

    source: Explanation
    # The log likelihood of an empty message, shape (classes,); None unless the model scores absent terms.
    empty_log_likelihood: np.ndarray | None
    # Every word occurrence in order, scored or not.
    spans: list[WordSpan]
    # The distinct terms, scored or not, that each word is part of.
    terms_by_word: dict[str, list[str]]
    # The scored terms. In the Bernoulli model, each is the log ratio of its presence to its absence.
    text_terms: dict[str, FeatureContribution]

    @property
    def baseline(self) -> np.ndarray:
        """The log scores of an empty message."""
        if self.empty_log_likelihood is None:
            return self.model.log_prior
        return self.model.log_prior + self.empty_log_likelihood

    @cached_property
    def scores(self) -> np.ndarray:
        return self.source.scores


def group_terms_by_word(explanation: Explanation) -> WordExplanation:
    """Give each term to the word that it came from. A term that spans two words is shared equally by them."""
    if isinstance(explanation, WordExplanation):
        return explanation
    spans = find_word_spans(explanation.model, explanation.example.message)
    empty_log_likelihood, text_terms, other_terms = _split_terms(explanation)
    share_counts: Counter[tuple[str, str]] = Counter()
    for token, end_words in zip(explanation.tokens, find_end_words(explanation.tokens, spans), strict=True):
        for word in end_words:
            share_counts[word, token.term] += token not in explanation.masked_tokens
    token_counts = Counter(token.term for token in explanation.unmasked_tokens)
    terms_by_word: dict[str, list[str]] = {}
    log_likelihoods: dict[str, np.ndarray] = {}
    for (word, term), end_count in share_counts.items():
        terms_by_word.setdefault(word, []).append(term)
        if end_count and term in text_terms:
            fraction = end_count / (2 * token_counts[term])
            log_likelihoods[word] = log_likelihoods.get(word, 0) + fraction * text_terms[term].log_likelihood
    occurrence_counts = Counter(span.text for span in spans)
    is_binary = explanation.model.settings.uses_binary_counts
    entries = [
        FeatureContribution("word", word, log_likelihoods[word], times=1 if is_binary else count)
        for word, count in occurrence_counts.items()
        if word in log_likelihoods
    ]
    return WordExplanation(
        model=explanation.model,
        example=explanation.example,
        tokens=explanation.tokens,
        terms=entries + other_terms,
        ignored=explanation.ignored,
        masked_words=explanation.masked_words,
        masked_tokens=explanation.masked_tokens,
        source=explanation,
        empty_log_likelihood=empty_log_likelihood,
        spans=spans,
        terms_by_word=terms_by_word,
        text_terms=text_terms,
    )


def _split_terms(
    explanation: Explanation,
) -> tuple[np.ndarray | None, dict[str, FeatureContribution], list[FeatureContribution]]:
    """Return the log likelihood of an empty message (None if it is 0), the word terms relative to it, and the rest."""
    text_terms = {term.feature: term for term in explanation.terms if term.kind == "word"}
    other_terms = [term for term in explanation.terms if term.kind != "word"]
    likelihood = explanation.model.text_likelihood
    empty_log_likelihood = compute_empty_log_likelihood(likelihood) if likelihood else None
    if likelihood is None or empty_log_likelihood is None:
        return None, text_terms, other_terms
    term_ids = np.array([term.feature_index for term in text_terms.values()], np.intp)
    absent_weights = likelihood.compute_absent_log_weights(term_ids).T
    relative_terms = {
        name: term._replace(log_likelihood=term.log_likelihood - weights)
        for (name, term), weights in zip(text_terms.items(), absent_weights, strict=True)
    }
    return empty_log_likelihood, relative_terms, [term for term in other_terms if term.kind != "absent"]


def compute_empty_log_likelihood(likelihood: DiscreteLikelihood) -> np.ndarray | None:
    """Return the log likelihood of an empty message, shape (classes,); None if it is 0 or not finite."""
    log_likelihood = likelihood.compute_absent_log_likelihood(np.empty(0, np.intp))
    # At alpha 0 an empty message may be impossible, and no finite step leads away from -inf.
    return log_likelihood if log_likelihood is not None and np.isfinite(log_likelihood).all() else None
