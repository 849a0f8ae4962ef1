"""Tokenization rules, shared by counting, explanation and highlighting.

>>> [token.term for token in Tokenizer().tokenize_message("Won’t you WIN £5?")]
["won't", 'you', 'win', '£', '5']
"""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import Stemmer

from nbcore.errors import InputError
from nbcore.setting_specs import Stage
from nbcore.settings import Settings, TokenizerName
from nbcore.text.segmentation import EMPTY_SPANS, LINK_PATTERN, SegmentedText, SpanArray, get_code_points

# No term contains a line break, so many tokens can be normalized in one call, one on each line.
LINE_SEPARATOR = "\n"
NUMBER_PLACEHOLDER = "[number]"
LINK_PLACEHOLDER = "[link]"
NGRAM_DELIMITERS = "‹", "›"
STEM_LANGUAGES = tuple(sorted(set(Stemmer.algorithms()) - {"porter", "dutch_porter"}))

NUMBER_PATTERN = re.compile(r"\d[\d.,]*")
PUNCTUATION_PATTERN = re.compile(r"[^\w\s]")
# Invisible characters, the curly apostrophe, and the dot that lower-casing İ leaves on the i.
CHARACTER_REPLACEMENTS = {"\u00ad": "", "\u200c": "", "\ufe0e": "", "\ufe0f": "", "’": "'", "i\u0307": "i"}

# Maps raw tokens, one on each line, to terms. An empty output line is a dropped token.
type TermNormalizer = Callable[[str], str]


class Token(NamedTuple):
    """A term and its half-open character range in the message."""

    term: str
    start: int
    end: int


class CharacterNgrams(NamedTuple):
    """Character n-grams, as spans of `padded_text`. Each starts at `run_offsets` in the run at `run_indices`."""

    padded_text: str
    spans: SpanArray
    run_indices: np.ndarray
    run_offsets: np.ndarray


@dataclass(frozen=True)
class Tokenizer:
    """Splits messages into terms. `name` is `Settings.tokenizer`; the other fields match the settings' names."""

    name: TokenizerName = "words"
    pairs: bool = False
    ngrams: tuple[int, ...] = ()
    stem: str | None = None
    stop_words: str | None = None
    fold: bool = False

    def __post_init__(self) -> None:
        if self.stem is not None and self.stem not in STEM_LANGUAGES:
            raise InputError(f"stem cannot be {self.stem!r}; choose one of {', '.join(STEM_LANGUAGES)}.")

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        """Build the tokenizer that `settings` specify."""
        options = settings.get_stage_values(Stage.TOKENIZER)
        options["ngrams"] = tuple(sorted(set(settings.ngrams)))
        return cls(name=options.pop("tokenizer"), **options)

    def tokenize_message(self, message: str) -> list[Token]:
        """Return the words of `message` in order, then its character bigrams, word pairs and character n-grams."""
        text = SegmentedText(message)
        words = self.extract_words(text)
        tokens = words + extract_tokens(text, self.find_character_bigram_spans(text), self.normalize_text)
        if self.pairs:
            tokens += [Token(f"{left.term} {right.term}", left.start, right.end) for left, right in pairwise(words)]
        if runs := extract_tokens(text, self.find_run_spans(text), self.normalize_text):
            ngrams = self.extract_ngrams([run.term for run in runs])
            ngram_rows = np.transpose([*ngrams.spans, ngrams.run_indices, ngrams.run_offsets]).tolist()
            for start, end, run_index, run_offset in ngram_rows:
                run = runs[run_index]
                term = ngrams.padded_text[start:end].join(NGRAM_DELIMITERS)
                # Padding and normalization can move an n-gram outside its run, so its range is clipped.
                token_start = min(run.start + max(run_offset, 0), run.end - 1)
                token_end = min(run.start + run_offset + end - start, run.end)
                tokens.append(Token(term, token_start, token_end))
        return tokens

    def extract_words(self, text: SegmentedText) -> list[Token]:
        """Return the normalized words of `text`."""
        return extract_tokens(text, self.find_word_spans(text), self.normalize_words)

    def find_word_spans(self, text: SegmentedText) -> SpanArray:
        """Return the spans of the words of `text`."""
        return text.split_at_whitespace() if self.name == "classic" else text.find_word_spans(include_links=self.fold)

    def find_run_spans(self, text: SegmentedText) -> SpanArray:
        """Return the spans from which character n-grams are extracted; none if `ngrams` is empty."""
        if not self.ngrams:
            return EMPTY_SPANS
        return text.split_at_whitespace() if self.name == "classic" else text.find_run_spans()

    def find_character_bigram_spans(self, text: SegmentedText) -> SpanArray:
        """Return the spans of character pairs in unspaced scripts; none for the classic tokenizer."""
        return EMPTY_SPANS if self.name == "classic" or text.text.isascii() else text.find_character_bigram_spans()

    def extract_ngrams(self, runs: list[str]) -> CharacterNgrams:
        """Return the character n-grams of each of `runs`, padded with `_` at both ends."""
        padded_text = "_" + f"_{LINE_SEPARATOR}_".join(runs) + f"_{LINE_SEPARATOR}" if runs else ""
        is_separator = get_code_points(padded_text) == ord(LINE_SEPARATOR)
        run_index_by_offset = np.cumsum(is_separator) - is_separator
        run_ends = np.flatnonzero(is_separator)
        remaining_lengths = run_ends[run_index_by_offset] - np.arange(len(padded_text))
        starts, size_indices = np.nonzero(remaining_lengths[:, None] >= self.ngrams)
        run_indices = run_index_by_offset[starts]
        # A run's first character is 2 after the previous run's end: past the separator and the padding.
        run_offsets = starts - np.append(-1, run_ends)[run_indices] - 2
        spans = SpanArray(starts, starts + np.take(self.ngrams, size_indices))
        return CharacterNgrams(padded_text, spans, run_indices, run_offsets)

    def normalize_text(self, lines: str) -> str:
        """Case-fold and Unicode-normalize `lines`; the classic tokenizer lowercases and removes punctuation."""
        if self.name == "classic":
            return PUNCTUATION_PATTERN.sub("", lines).lower()
        if lines.isascii():
            return lines.lower()
        lines = unicodedata.normalize("NFKC", lines).casefold()
        for old, new in CHARACTER_REPLACEMENTS.items():
            lines = lines.replace(old, new)
        return unicodedata.normalize("NFC", lines)

    def normalize_words(self, lines: str) -> str:
        """Apply `normalize_text` to `lines`, then the `stop_words`, `stem` and `fold` options."""
        if not (self.stop_words or self.stem or self.fold):
            return self.normalize_text(lines)
        words = self.normalize_text(lines).split(LINE_SEPARATOR)
        if self.stop_words:
            words = ["" if word in self.stop_word_set else word for word in words]
        if self.stem:
            # A stemmer is not thread-safe, and is cheap to construct.
            words = Stemmer.Stemmer(self.stem, maxCacheSize=0).stemWords(words)
        if self.fold:
            raw_words = lines.split(LINE_SEPARATOR)
            words = [_fold_word(raw_word, word) for raw_word, word in zip(raw_words, words, strict=True)]
        return LINE_SEPARATOR.join(words)

    @cached_property
    def stop_word_set(self) -> frozenset[str]:
        """The normalized words of the language `stop_words`, which must be set."""
        lines = LINE_SEPARATOR.join(_load_stop_words(self.stop_words))
        return frozenset(self.normalize_text(lines).split(LINE_SEPARATOR))


def _fold_word(raw_word: str, word: str) -> str:
    if LINK_PATTERN.match(raw_word):
        return LINK_PLACEHOLDER
    return NUMBER_PLACEHOLDER if NUMBER_PATTERN.fullmatch(word) else word


def extract_tokens(text: SegmentedText, spans: SpanArray, normalize: TermNormalizer) -> list[Token]:
    """Return a token for each of the `spans` of `text` that `normalize` does not drop."""
    if not len(spans.starts):
        return []
    starts, ends = spans.starts.tolist(), spans.ends.tolist()
    lines = LINE_SEPARATOR.join([text.text[start:end] for start, end in zip(starts, ends, strict=True)])
    terms = normalize(lines).split(LINE_SEPARATOR)
    return [Token(term, start, end) for term, start, end in zip(terms, starts, ends, strict=True) if term]


def list_stop_word_languages() -> list[str]:
    """Return the ISO 639-1 codes that `Settings.stop_words` accepts."""
    import stopwordsiso

    return sorted(stopwordsiso.langs())


def _load_stop_words(language: str | None) -> list[str]:
    if language == "en":
        # The ISO collection's English list includes discriminative words such as "free" and "click".
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return list(ENGLISH_STOP_WORDS)
    if language not in list_stop_word_languages():
        raise InputError(f"stop_words cannot be {language!r}; use a supported two-letter language code, such as en.")
    import stopwordsiso

    return list(stopwordsiso.stopwords(language))
