"""Batch tokenization that keeps the character range of each token."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.text.ragged_array import RaggedArray
from nbcore.text.segmentation import SegmentedText, SpanArray
from nbcore.text.term_lists import TermLists
from nbcore.text.tokenizer import LINE_SEPARATOR, TermNormalizer, Tokenizer
from nbcore.text.vectorizer import build_bigrams, extract_ngrams, extract_normalized_spans, join_lines
from nbcore.text.vocabulary import Vocabulary


class TokenArray(NamedTuple):
    """Tokens as ids into `vocabulary` and half-open character ranges. Each array has shape (tokens,)."""

    vocabulary: Vocabulary
    ids: np.ndarray
    starts: np.ndarray
    ends: np.ndarray


class JoinedMessages:
    """`messages` as one text. Message i starts at the character `row_offsets[i]`."""

    def __init__(self, messages: pa.Array) -> None:
        self.text = SegmentedText(join_lines(messages))
        self.row_offsets = np.append(0, np.cumsum(pc.utf8_length(messages).to_numpy() + len(LINE_SEPARATOR)))

    def find_rows(self, offsets: np.ndarray) -> np.ndarray:
        """Return the index of the message that contains each of the character `offsets`."""
        return np.searchsorted(self.row_offsets, offsets, side="right") - 1

    def extract_tokens(self, spans: SpanArray, normalize: TermNormalizer) -> TokenArray:
        """Return a token for each of `spans` that `normalize` does not drop."""
        terms = extract_normalized_spans(self.text.text, spans, np.arange(len(spans.starts) + 1), normalize)
        is_kept = terms.rows.lengths > 0
        return TokenArray(terms.vocabulary, terms.rows.ids, spans.starts[is_kept], spans.ends[is_kept])

    def tokenize_messages(self, tokenizer: Tokenizer) -> list[TokenArray]:
        """Return the tokens that `tokenizer.tokenize_message` gives for every message, one array for each kind."""
        words = self.extract_tokens(tokenizer.find_word_spans(self.text), tokenizer.normalize_words)
        bigrams = self.extract_tokens(tokenizer.find_character_bigram_spans(self.text), tokenizer.normalize_text)
        runs = self.extract_tokens(tokenizer.find_run_spans(self.text), tokenizer.normalize_text)
        tokens = [words, bigrams]
        if tokenizer.pairs:
            tokens.append(self._build_pairs(words))
        if len(runs.ids):
            tokens.append(_build_ngrams(runs, tokenizer))
        return tokens

    def _build_pairs(self, words: TokenArray) -> TokenArray:
        word_rows = RaggedArray(np.searchsorted(words.starts, self.row_offsets), words.ids)
        pairs = build_bigrams(TermLists(words.vocabulary, word_rows))
        left_indices = np.flatnonzero(np.diff(self.find_rows(words.starts)) == 0)
        return TokenArray(pairs.vocabulary, pairs.rows.ids, words.starts[left_indices], words.ends[left_indices + 1])


def _build_ngrams(runs: TokenArray, tokenizer: Tokenizer) -> TokenArray:
    terms = extract_ngrams(runs.vocabulary.terms, tokenizer)
    ngrams = tokenizer.extract_ngrams(runs.vocabulary.terms.to_pylist())
    indices = RaggedArray(terms.rows.offsets, np.arange(len(terms.rows.ids))).take_rows(runs.ids)
    run_starts, run_ends = np.repeat(runs.starts, indices.lengths), np.repeat(runs.ends, indices.lengths)
    starts = run_starts + ngrams.run_offsets[indices.ids]
    ends = starts + (ngrams.spans.ends - ngrams.spans.starts)[indices.ids]
    return TokenArray(
        terms.vocabulary, terms.rows.ids[indices.ids], starts.clip(run_starts, run_ends - 1), np.minimum(ends, run_ends)
    )
