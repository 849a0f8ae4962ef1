"""Vectorized word segmentation, by array operations on character classes."""

import re
from functools import cached_property
from typing import NamedTuple

import numpy as np
import regex

UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰ"
# A character belongs to the first class whose pattern it matches.
CHARACTER_CLASS_PATTERNS = (
    r"[\s\x1c-\x1f]",
    r"[\p{M}\p{Emoji_Modifier}\u00ad\u200c\u200d\uff9e\uff9f\U000e0020-\U000e007f]",
    rf"(?=[{UNSPACED_SCRIPTS}])[\p{{L}}\p{{Nl}}]",
    r"\d",
    r"[\p{L}\p{N}_]",
    r"['’＇]",
    r"[.,]",
    r"\p{Sc}",
    r"\p{Extended_Pictographic}",
    r"\p{Regional_Indicator}",
    r"(?s:.)",
)
(
    SPACE,
    COMBINING_MARK,
    UNSPACED_LETTER,
    DIGIT,
    LETTER,
    APOSTROPHE,
    NUMBER_SEPARATOR,
    CURRENCY,
    EMOJI,
    REGIONAL_INDICATOR,
    OTHER,
) = range(1, len(CHARACTER_CLASS_PATTERNS) + 1)
_CHARACTER_CLASS_REGEX = regex.compile("|".join(f"({pattern})" for pattern in CHARACTER_CLASS_PATTERNS))
# The class of each code point, filled lazily; 0 means not yet classified.
_CHARACTER_CLASS_CACHE = np.zeros(0x110000, np.uint8)
_ZERO_WIDTH_JOINER = 0x200D

LINK_PATTERN = re.compile(r"(?<![A-Za-z0-9])(?i:https?://|www\.)\S+")


class SpanArray(NamedTuple):
    """Half-open character ranges; both arrays have shape (spans,)."""

    starts: np.ndarray
    ends: np.ndarray


EMPTY_SPANS = SpanArray(np.empty(0, int), np.empty(0, int))


def get_code_points(text: str) -> np.ndarray:
    """Return the code points of `text`, of shape (characters,)."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _classify_code_points(code_points: np.ndarray) -> np.ndarray:
    classes = _CHARACTER_CLASS_CACHE.take(code_points)
    if classes.all():
        return classes
    for code_point in np.unique(code_points[classes == 0]).tolist():
        _CHARACTER_CLASS_CACHE[code_point] = next(_CHARACTER_CLASS_REGEX.finditer(chr(code_point))).lastindex or OTHER
    return _CHARACTER_CLASS_CACHE.take(code_points)


class SegmentedText:
    """`text` as clusters, each a base character with its combining marks. Spans are character offsets into `text`."""

    def __init__(self, text: str) -> None:
        self.text = text
        # Padding with a space at each end gives every cluster two neighbors, and shifts all offsets by 1.
        self._code_points = get_code_points(f" {text} ")
        self._character_classes = _classify_code_points(self._code_points)
        self._cluster_offsets = np.flatnonzero(self._character_classes != COMBINING_MARK)
        self._cluster_classes = (
            self._character_classes
            if len(self._cluster_offsets) == len(self._code_points)
            else self._character_classes[self._cluster_offsets]
        )

    def split_at_whitespace(self) -> SpanArray:
        """Return the spans of non-whitespace characters."""
        boundaries = np.flatnonzero(np.diff(self._character_classes == SPACE))
        return SpanArray(boundaries[::2], boundaries[1::2])

    def find_word_spans(self, include_links: bool) -> SpanArray:
        """Return the spans of words, numbers, currency signs, emoji and single characters of unspaced scripts.

        If `include_links` is true, each URL is one span.
        """
        cluster_classes = self._cluster_classes
        in_token = self._word_mask | (cluster_classes == UNSPACED_LETTER) | (cluster_classes == CURRENCY)
        is_continuation = _mark_continuations(self._word_mask)
        if (is_emoji := cluster_classes == EMOJI).any():
            in_token |= is_emoji
            follows_joiner = self._code_points[self._cluster_offsets - 1] == _ZERO_WIDTH_JOINER
            is_continuation |= _mark_continuations(is_emoji) & follows_joiner
        if (is_regional := cluster_classes == REGIONAL_INDICATOR).any():
            # A flag is two regional indicators, so every second one in a run is a continuation.
            cumulative_count = np.cumsum(is_regional)
            count_in_run = cumulative_count - np.maximum.accumulate(cumulative_count * ~is_regional)
            in_token |= is_regional
            is_continuation |= is_regional & (count_in_run % 2 == 0)
        for link in LINK_PATTERN.finditer(self.text) if include_links else ():
            start, end = np.searchsorted(self._cluster_offsets, np.add(link.span(), 1))
            in_token[start:end] = True
            is_continuation[start] = False
            is_continuation[start + 1 : end] = True
        return self._build_spans(in_token, is_continuation)

    def find_run_spans(self) -> SpanArray:
        """Return the spans of words and of maximal runs of an unspaced script."""
        is_unspaced = self._cluster_classes == UNSPACED_LETTER
        is_continuation = _mark_continuations(self._word_mask) | _mark_continuations(is_unspaced)
        return self._build_spans(self._word_mask | is_unspaced, is_continuation)

    def find_character_bigram_spans(self) -> SpanArray:
        """Return the spans of adjacent character pairs, which approximate words in an unspaced script."""
        second_indices = np.flatnonzero(_mark_continuations(self._cluster_classes == UNSPACED_LETTER))
        return SpanArray(self._cluster_offsets[second_indices - 1] - 1, self._cluster_offsets[second_indices + 1] - 1)

    @cached_property
    def _word_mask(self) -> np.ndarray:
        """Mask of letters and digits, apostrophes between two of them, and points or commas between digits."""
        cluster_classes = self._cluster_classes
        is_digit = cluster_classes == DIGIT
        in_word = is_digit | (cluster_classes == LETTER)
        is_inner_apostrophe = (cluster_classes[1:-1] == APOSTROPHE) & in_word[:-2] & in_word[2:]
        is_digit_separator = (cluster_classes[1:-1] == NUMBER_SEPARATOR) & is_digit[:-2] & is_digit[2:]
        in_word[1:-1] |= is_inner_apostrophe | is_digit_separator
        return in_word

    def _build_spans(self, in_token: np.ndarray, is_continuation: np.ndarray) -> SpanArray:
        return SpanArray(
            self._cluster_offsets[in_token & ~is_continuation] - 1,
            self._cluster_offsets[1:][in_token[:-1] & ~is_continuation[1:]] - 1,
        )


def _mark_continuations(mask: np.ndarray) -> np.ndarray:
    """Return a mask of the true elements of `mask` whose predecessor is also true."""
    is_continuation = np.zeros(len(mask), bool)
    np.logical_and(mask[1:], mask[:-1], out=is_continuation[1:])
    return is_continuation
