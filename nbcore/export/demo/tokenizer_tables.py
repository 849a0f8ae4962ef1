"""The tables and patterns that drive assets/tokenizer.js.

Character properties are exported as code point ranges, because a browser's Unicode version differs from Python's.
"""

import re
import sys
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import regex

from nbcore.inspection.word_spans import LEADING_VOWELS, TRAILING_VOWELS
from nbcore.text import segmentation
from nbcore.text.count_tokenizer import CountTokenizer
from nbcore.text.tokenizer import (
    CHARACTER_REPLACEMENTS,
    LINE_SEPARATOR,
    LINK_PLACEHOLDER,
    NGRAM_DELIMITERS,
    NUMBER_PATTERN,
    NUMBER_PLACEHOLDER,
    PUNCTUATION_PATTERN,
    Tokenizer,
)

# The page writes one of these symbols for each cluster of a message, and matches the span patterns against them.
_CLASS_SYMBOLS = {
    segmentation.SPACE: " ",
    segmentation.COMBINING_MARK: "m",
    segmentation.UNSPACED_LETTER: "u",
    segmentation.DIGIT: "d",
    segmentation.LETTER: "l",
    segmentation.APOSTROPHE: "a",
    segmentation.NUMBER_SEPARATOR: "n",
    segmentation.CURRENCY: "c",
    segmentation.EMOJI: "e",
    segmentation.REGIONAL_INDICATOR: "r",
    segmentation.OTHER: "o",
}
_SPACED_WORD_PATTERN = "[dl](?:[dl]|a(?=[dl])|(?<=d)n(?=d))*"
# `j` is an emoji that follows a zero-width joiner.
_WORD_PATTERN = f"{_SPACED_WORD_PATTERN}|[uc]|[ej]j*|rr?"
_RUN_PATTERN = f"{_SPACED_WORD_PATTERN}|u+"
_CLASSIC_PATTERN = "[^ ]+"
# `LINK_PATTERN` without its inline flag, which older browsers reject. Ignoring case, `s` also matches the long s.
_LINK_PREFIX_PATTERN = r"(?<![A-Za-z0-9])(?:[Hh][Tt][Tt][Pp][Ssſ]?://|[Ww]{3}\.)"


def export_tokenizer(tokenizer: Tokenizer) -> dict[str, Any]:
    """Return the JSON description of `tokenizer`, which has no `stem` option."""
    is_classic = tokenizer.name == "classic"
    tables: dict[str, Any] = {
        "characterClasses": _list_class_ranges(),
        "isClassic": is_classic,
        "wordPattern": _CLASSIC_PATTERN if is_classic else _WORD_PATTERN,
        "runPattern": _CLASSIC_PATTERN if is_classic else _RUN_PATTERN,
        "hasPairs": tokenizer.pairs,
        "ngramSizes": tokenizer.ngrams,
        "ngramDelimiters": NGRAM_DELIMITERS,
        "stopWords": sorted(tokenizer.stop_word_set) if tokenizer.stop_words else [],
        "leadingVowels": LEADING_VOWELS,
        "trailingVowels": TRAILING_VOWELS,
    }
    if is_classic:
        tables["punctuationPattern"] = f"[{_list_matching_characters(PUNCTUATION_PATTERN.pattern)}]"
        tables["finalSigmaPattern"] = _build_final_sigma_pattern()
    else:
        tables |= _export_normalization_tables()
    if tokenizer.fold:
        digits, spaces = _list_matching_characters(r"\d"), _list_matching_characters(r"\s")
        tables["fold"] = {
            "linkPattern": f"{_LINK_PREFIX_PATTERN}[^{spaces}]+",
            "linkPlaceholder": LINK_PLACEHOLDER,
            "numberPattern": NUMBER_PATTERN.pattern.replace(r"[\d", f"[{digits}").replace(r"\d", f"[{digits}]"),
            "numberPlaceholder": NUMBER_PLACEHOLDER,
        }
    if isinstance(tokenizer, CountTokenizer):
        tables["countColumns"] = {
            "names": sorted(tokenizer.columns),
            "separator": tokenizer.separator,
            "namesByWords": sorted(
                (LINE_SEPARATOR.join(words), name) for words, name in tokenizer.name_by_words.items()
            ),
            "maxWordCount": max(map(len, tokenizer.name_by_words), default=0),
        }
    return tables


@cache
def _build_all_characters() -> str:
    return np.arange(sys.maxunicode + 1, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")


@cache
def _list_class_ranges() -> dict[str, Any]:
    """Return the first code point and the symbol of each run of characters of one class."""
    classes = np.zeros(sys.maxunicode + 1, np.uint8)
    # In reverse, because the first matching pattern takes precedence.
    for class_id, pattern in reversed(list(enumerate(segmentation.CHARACTER_CLASS_PATTERNS, start=1))):
        for match in regex.finditer(f"(?:{pattern})+", _build_all_characters()):
            classes[match.start() : match.end()] = class_id
    starts = np.flatnonzero(np.diff(classes, prepend=0))
    return {"starts": starts.tolist(), "symbols": "".join(_CLASS_SYMBOLS[item] for item in classes[starts].tolist())}


@cache
def _list_matching_characters(pattern: str) -> str:
    """Return the body of a JavaScript character class that matches what the one-character `re` `pattern` does."""
    return _format_ranges([match.span() for match in re.finditer(f"{pattern}+", _build_all_characters())])


def _list_selected_characters(predicate: Callable[[str], bool]) -> str:
    """Return the body of a JavaScript character class of the characters that satisfy `predicate`."""
    mask = np.fromiter(map(predicate, _build_all_characters()), bool)
    return _format_ranges(np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist())


@cache
def _build_final_sigma_pattern() -> str:
    """Return a pattern for a Σ that `str.lower` makes ς: after a cased letter and before none, skipping modifiers."""

    def is_sigma_final(prefix: str) -> bool:
        return prefix.isalnum() and f"{prefix}Σ".lower().endswith("ς")

    cased = _list_selected_characters(is_sigma_final)
    skipped = _list_selected_characters(lambda letter: is_sigma_final(f"a{letter}") and not is_sigma_final(letter))
    return f"(?<=[{cased}][{skipped}]*)Σ(?![{skipped}]*[{cased}])"


def _format_ranges(spans: list[tuple[int, int]]) -> str:
    return "".join(rf"\u{{{start:x}}}" + (rf"-\u{{{end - 1:x}}}" if end > start + 1 else "") for start, end in spans)


@cache
def _export_normalization_tables() -> dict[str, Any]:
    characters = _build_all_characters()
    assigned = _list_selected_characters(lambda character: unicodedata.category(character) != "Cn")
    return {
        # Unicode guarantees that later versions normalize these characters in the same way.
        "assignedPattern": f"[{assigned}]+",
        "caseFolds": {character: folded for character in characters if (folded := character.casefold()) != character},
        "replacements": list(CHARACTER_REPLACEMENTS.items()),
    }
