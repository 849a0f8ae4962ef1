"""The words of a message as typed, and the words in which each token starts and ends."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.model.classifier import Model
from nbcore.text.segmentation import UNSPACED_SCRIPTS, SegmentedText, SpanArray, get_code_points
from nbcore.text.tokenizer import Token, extract_tokens

# Thai and Lao vowels and signs that cannot end a word, and those that cannot start one.
LEADING_VOWELS = "เแโใไເແໂໃໄ"
TRAILING_VOWELS = "ะาำๅๆະາຳໆ"


class WordSpan(NamedTuple):
    """One occurrence of a word: its case-folded text, and its character range in the message."""

    text: str
    start: int
    end: int


def has_derived_terms(model: Model) -> bool:
    """Return whether the tokenizer of `model` produces stems, pairs, character n-grams or placeholders."""
    if model.sklearn_tokenizer:
        return not model.sklearn_tokenizer.has_single_word_terms
    tokenizer = model.tokenizer
    return bool(tokenizer.stem or tokenizer.pairs or tokenizer.ngrams or tokenizer.fold)


def has_character_bigrams(model: Model) -> bool:
    """Return whether the tokenizer of `model` splits a script without spaces into characters and their pairs."""
    return model.tokenizer.name == "words" and not (model.has_fixed_vocabulary or model.sklearn_tokenizer)


def match_unspaced_terms(terms: pa.Array, suffix_pattern: str = "") -> np.ndarray:
    """Return a mask of the `terms` that start with a character of a script without spaces and `suffix_pattern`."""
    is_match = pc.invert(pc.string_is_ascii(terms)).to_numpy(zero_copy_only=False, writable=True)
    if is_match.any():
        pattern = f"^[{UNSPACED_SCRIPTS}]{suffix_pattern}"
        is_match[is_match] = pc.match_substring_regex(terms.filter(is_match), pattern).to_numpy(zero_copy_only=False)
    return is_match


def find_word_spans(model: Model, message: str) -> list[WordSpan]:
    """Return the words of `message` in order. `merge_character_spans` defines those of a script without spaces."""
    if model.text_likelihood is None or not message:
        return []
    if model.sklearn_tokenizer:
        return [WordSpan(*token) for token in model.sklearn_tokenizer.find_words(message)]
    tokenizer = model.tokenizer
    if model.has_fixed_vocabulary:
        return [WordSpan(*token) for token in tokenizer.tokenize_message(message)]
    text = SegmentedText(message)
    spans = tokenizer.find_word_spans(text)
    bigram_spans = tokenizer.find_character_bigram_spans(text)
    if bigrams := extract_tokens(text, bigram_spans, tokenizer.normalize_text):
        counts = model.text_likelihood.term_counts
        ids = counts.vocabulary.ids
        bigram_counts = np.array([counts.total_counts[ids[term]] if term in ids else 0 for term, _, _ in bigrams])
        spans = merge_character_spans(text, spans, bigram_spans, bigram_counts)
    return [WordSpan(*token) for token in extract_tokens(text, spans, tokenizer.normalize_text)]


def merge_character_spans(
    text: SegmentedText, words: SpanArray, bigrams: SpanArray, bigram_counts: np.ndarray
) -> SpanArray:
    """Return `words`, with the single characters of each run of an unspaced script merged into spans.

    A run is split inside each of `bigrams` whose training count is below that of the previous bigram of the run and
    not above that of the next, so a span has at least two characters unless the run has one. A bigram that starts
    with one of `LEADING_VOWELS` or ends with one of `TRAILING_VOWELS` has an infinite count.
    """
    code_points = get_code_points(text.text)
    is_inseparable = np.isin(code_points[bigrams.starts], get_code_points(LEADING_VOWELS))
    is_inseparable |= np.isin(code_points[bigrams.ends - 1], get_code_points(TRAILING_VOWELS))
    counts = np.where(is_inseparable, np.inf, bigram_counts)
    overlaps_next = bigrams.starts[1:] < bigrams.ends[:-1]
    is_split = np.zeros(len(counts), bool)
    is_split[1:-1] = overlaps_next[:-1] & overlaps_next[1:]
    is_split[1:-1] &= (counts[1:-1] < counts[:-2]) & (counts[1:-1] <= counts[2:])
    is_last = np.isin(words.starts, bigrams.starts[~is_split], invert=True)
    # The last of `words` is never merged with a next one, so it rolls to the front as true.
    return SpanArray(words.starts[np.roll(is_last, 1)], words.ends[is_last])


def find_end_words(tokens: Sequence[Token], spans: Sequence[WordSpan]) -> list[tuple[str, str]]:
    """Return, for each of `tokens`, the words in or after which its first and its last character fall."""
    if not spans:
        return [(token.term, token.term) for token in tokens]
    offsets = [offset for token in tokens for offset in (token.start, token.end - 1)]
    indices = np.maximum(np.searchsorted([span.start for span in spans], offsets, side="right") - 1, 0)
    return [(spans[first].text, spans[last].text) for first, last in indices.reshape(-1, 2).tolist()]
