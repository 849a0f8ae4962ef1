"""Tokenization by scikit-learn's own analyzer, which returns the terms. This module adds their character ranges.

>>> SklearnTokenizer(options=AnalyzerOptions(ngram_range=(2, 2), stop_words=("the",))).tokenize_message("Win the CUP")
[Token(term='win cup', start=0, end=11)]
"""

import re
import warnings
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.text.ragged_array import RaggedArray
from nbcore.text.segmentation import SegmentedText
from nbcore.text.term_lists import TermLists
from nbcore.text.tokenizer import Token, Tokenizer
from nbcore.text.vocabulary import Vocabulary

DEFAULT_TOKEN_PATTERN = r"(?u)\b\w\w+\b"

_WORD_PATTERN = re.compile(r"\w+")
_RUN_PATTERN = re.compile(r"\S+")
# The `char` analyzer reads several whitespace characters as one.
_CHARACTER_PATTERN = re.compile(r"\s\s+|.", re.DOTALL)

_MAX_PREFIX_LENGTH = 20

type _Span = tuple[int, int]


@dataclass(frozen=True)
class AnalyzerOptions:
    """The parameters of `CountVectorizer` that determine its terms. The field names are part of the model file."""

    analyzer: Literal["word", "char", "char_wb"] = "word"
    lowercase: bool = True
    strip_accents: Literal["ascii", "unicode"] | None = None
    token_pattern: str = DEFAULT_TOKEN_PATTERN
    stop_words: tuple[str, ...] = ()
    ngram_range: tuple[int, int] = (1, 1)


@dataclass(frozen=True)
class SklearnTokenizer(Tokenizer):
    """Gives the terms of `CountVectorizer` with `options`, or of `custom_vectorizer` if there is one."""

    options: AnalyzerOptions = AnalyzerOptions()
    # A vectorizer that calls the user's code, and a description of that code, such as `tokenizer=split_words`.
    custom_vectorizer: Any = None
    custom_code: str = field(default="", compare=False)

    @property
    def has_word_terms(self) -> bool:
        """Whether each term is a sequence of the words that `find_words` returns."""
        return self.options.analyzer == "word" and self.custom_vectorizer is None

    @property
    def has_single_word_terms(self) -> bool:
        """Whether the terms are exactly the words that `find_words` returns, less the stop words."""
        return self.has_word_terms and self.options.ngram_range == (1, 1)

    def mark_spaces(self, terms: pa.Array) -> pa.Array:
        """Return `terms` for display. Character n-grams may differ only in their spaces, which become `␣`."""
        return terms if self.options.analyzer == "word" else pc.replace_substring(terms, " ", "␣")

    def tokenize_message(self, message: str) -> list[Token]:
        """Return the terms of `message`, in the order of scikit-learn's analyzer."""
        terms = list(self._analyzer(message))
        spans = self._find_term_spans(message)
        if len(spans) != len(terms):
            spans = _search_spans(message, terms)
        return [Token(term, start, end) for term, (start, end) in zip(terms, spans, strict=True)]

    def find_words(self, message: str) -> list[Token]:
        """Return the preprocessed matches of `token_pattern` in `message`, stop words included.

        Unless `has_word_terms`, they are the default tokenizer's words, or the whole of a message that has none.
        """
        if not self.has_word_terms:
            return self.extract_words(SegmentedText(message)) or [Token(message, 0, len(message))]
        text = self._preprocessor(message)
        matches = list(self._token_pattern.finditer(text))
        group = self._token_pattern.groups
        spans = self._map_spans(message, [match.span(group if match[group] else 0) for match in matches])
        return [Token(match[group] or "", *span) for match, span in zip(matches, spans, strict=True)]

    def encode_messages(self, messages: pa.ChunkedArray, vocabulary: Vocabulary) -> TermLists:
        """Return the terms of each of `messages`. Of those outside `vocabulary`, only single words are kept."""
        known_ids = vocabulary.ids
        keeps_words = self.options.analyzer == "word"
        term_ids: dict[str, int] = {}
        flat_ids: list[int] = []
        offsets = [0]
        for message in messages.to_pylist():
            flat_ids += [
                term_ids.setdefault(term, len(term_ids))
                for term in self._analyzer(message)
                if term in known_ids or (keeps_words and " " not in term)
            ]
            offsets.append(len(flat_ids))
        rows = RaggedArray(np.array(offsets, np.int32), np.array(flat_ids, np.int32))
        return TermLists(Vocabulary(pa.array(list(term_ids), pa.string())), rows)

    @cached_property
    def _vectorizer(self) -> Any:
        if self.custom_vectorizer is not None:
            return self.custom_vectorizer
        from sklearn.feature_extraction.text import CountVectorizer

        return CountVectorizer(**asdict(self.options) | {"stop_words": list(self.options.stop_words) or None})

    @cached_property
    def _analyzer(self) -> Callable[[str], list[str]]:
        with warnings.catch_warnings():
            # scikit-learn has already reported this when the pipeline was fitted.
            warnings.filterwarnings("ignore", "Your stop_words may be inconsistent")
            return self._vectorizer.build_analyzer()

    @cached_property
    def _preprocessor(self) -> Callable[[str], str]:
        return self._vectorizer.build_preprocessor()

    @cached_property
    def _token_pattern(self) -> re.Pattern[str]:
        return re.compile(self.options.token_pattern)

    @cached_property
    def _stop_word_set(self) -> frozenset[str]:
        return frozenset(self.options.stop_words)

    def _find_term_spans(self, message: str) -> list[_Span]:
        """Return the range in `message` of each term; none if the user's code may have moved the text."""
        sizes = range(self.options.ngram_range[0], self.options.ngram_range[1] + 1)
        if self.custom_vectorizer is not None:
            return []
        if self.options.analyzer == "word":
            words = [word for word in self.find_words(message) if word.term not in self._stop_word_set]
            return _join_spans([(word.start, word.end) for word in words], sizes)
        text = self._preprocessor(message)
        if self.options.analyzer == "char":
            spans = _join_spans([match.span() for match in _CHARACTER_PATTERN.finditer(text)], sizes)
        else:
            spans = [span for run in _RUN_PATTERN.finditer(text) for span in _iter_padded_spans(*run.span(), sizes)]
        return self._map_spans(message, spans)

    def _map_spans(self, message: str, spans: list[_Span]) -> list[_Span]:
        """Map `spans` of the preprocessed text to `message`. Case and accent folding may change its length."""
        if message.isascii() or not spans:
            return spans
        lengths = {character: len(self._preprocessor(character)) for character in set(message)}
        end_offsets = np.cumsum([lengths[character] for character in message])
        starts, ends = np.array(spans).T
        # A removed accent belongs to the character before it.
        mapped_starts = np.minimum(np.searchsorted(end_offsets, starts, side="right"), len(message) - 1)
        mapped_ends = np.maximum(np.searchsorted(end_offsets, ends, side="right"), mapped_starts + 1)
        return list(zip(mapped_starts.tolist(), mapped_ends.tolist(), strict=True))


def _join_spans(spans: list[_Span], sizes: range) -> list[_Span]:
    """Return the range of each sequence of adjacent `spans`, for each of `sizes` in turn."""
    return [
        (first[0], last[1])
        for size in sizes[: len(spans)]
        for first, last in zip(spans, spans[size - 1 :], strict=False)
    ]


def _iter_padded_spans(start: int, end: int, sizes: range) -> Iterator[_Span]:
    """Yield the range of each n-gram of the run from `start` to `end` and its padding, clipped to the run."""
    padded_length = end - start + 2
    for size in sizes:
        for offset in range(start - 1, start + max(padded_length - size, 0)):
            yield min(max(offset, start), end - 1), min(max(offset + size, start + 1), end)
        if size >= padded_length:
            return


def _search_spans(message: str, terms: Sequence[str]) -> list[_Span]:
    """Estimate the ranges of the `terms` of a custom analyzer, whose parts may be stems or lemmas.

    Each part goes to the next word that shares its longest prefix. No score depends on the ranges.
    """
    words = [(match[0].casefold(), match.span()) for match in _WORD_PATTERN.finditer(message)]
    if not words:
        return [(0, max(len(message), 1))] * len(terms)
    indices_by_prefix: dict[str, list[int]] = {}
    for index, (word, _) in enumerate(words):
        for length in range(1, min(len(word), _MAX_PREFIX_LENGTH) + 1):
            indices_by_prefix.setdefault(word[:length], []).append(index)

    def find_word_index(part: str, previous_index: int) -> int:
        for length in range(min(len(part), _MAX_PREFIX_LENGTH), 0, -1):
            if indices := indices_by_prefix.get(part[:length]):
                return indices[bisect_right(indices, previous_index) % len(indices)]
        return min(previous_index + 1, len(words) - 1)

    spans = []
    first_index = -1
    for term in terms:
        parts = _WORD_PATTERN.findall(term.casefold())
        if not parts:
            # Punctuation belongs to the word before it.
            spans.append(words[max(first_index, 0)][1])
            continue
        first_index = last_index = find_word_index(parts[0], first_index)
        for part in parts[1:]:
            last_index = max(last_index, find_word_index(part, last_index))
        spans.append((words[first_index][1][0], words[last_index][1][1]))
    return spans
