"""Traits of the distinct values of a column, each computed on first use because it compiles a pattern."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.column_names import COMMON_CLASS_NAMES
from nbcore.data.conversion import (
    LETTER_CLASS,
    factorize_column,
    is_ascii,
    match_letter_pattern,
    match_pattern,
    normalize_categories,
)
from nbcore.data.number_parsing import UNIT_PATTERN, parse_number_column

PLACEHOLDER_PATTERN = r"(?i)^(none|-+|n\.?/?a\.?|not applicable)$"
_NUMBER_LIKE_PATTERN = rf"^\D{{0,4}}\d[^a-df-z]*({UNIT_PATTERN})?$"
_ZERO_PADDED_PATTERN = r"^0+[1-9]\d*$"
_CODE_PATTERN = r"^(\S+ )?\S*[\d@/]\S*$"
_MONTH_PATTERN = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE_PATTERN = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})"
    r"|\d{4} ?[年년] ?\d\d? ?[月월] ?\d\d? ?[日일]"
    rf"|\d\d?(\.|st|nd|rd|th)? (de )?{LETTER_CLASS}{{3,12}}\.?,? (de )?(19|20)\d\d"
    rf"|(19|20)\d\d[-/](0\d|1[0-2])|{_MONTH_PATTERN}[- ](19|20)\d\d"
    rf"|([a-z]{{3,9}},? )?(\d\d?[- ]{_MONTH_PATTERN}[- ,]+\d{{2,4}}|{_MONTH_PATTERN} +\d\d?(st|nd|rd|th)?(,? \d{{4}})?)"
)
_TIME_ZONE_PATTERN = r" ?([a-z]{1,4})? ?([-+]\d\d?:?(\d\d)?)?( \([a-z]+\))?"
_TIME_PATTERN = rf"\d\d?:\d\d(:\d\d([.,]\d+)?)?\pZ?([ap]\.?m\.?)?{_TIME_ZONE_PATTERN}( \d{{4}})?"
_TIMESTAMP_PATTERN = rf"(?i)^(({_DATE_PATTERN})([t ,]+({LETTER_CLASS}{{1,2}} )?{_TIME_PATTERN})?|{_TIME_PATTERN})$"
_UNSPACED_SCRIPT_PATTERN = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
# A prefix of this length is enough to distinguish a sentence from a name.
_PREFIX_LENGTH = 80
_MAX_PROFILED_BYTES = 400
_CHARACTERS_PER_UNSPACED_WORD = 2
# Only the first values are compared with common class names. Up to this count, `TraitCache` may therefore sort them.
_MAX_CLASS_NAME_CANDIDATES = 20


@dataclass(frozen=True, eq=False)
class ValueTraits:
    """Each array has shape (values,). `values` are trimmed. If `keeps_words`, no word stands for a missing value."""

    values: pa.Array
    keep_na: bool
    keeps_words: bool

    @cached_property
    def is_non_empty(self) -> np.ndarray:
        return pc.binary_length(self.values).to_numpy() > 0

    @cached_property
    def class_count(self) -> int:
        """The number of non-empty values, ignoring case."""
        return len(pc.unique(pc.utf8_lower(self.values.filter(self.is_non_empty))))

    @cached_property
    def is_present(self) -> np.ndarray:
        return self._categories.is_valid().to_numpy(zero_copy_only=False)

    @cached_property
    def category_count(self) -> int:
        return pc.count_distinct(self._categories).as_py()

    @cached_property
    def is_informative(self) -> np.ndarray:
        """Whether each value is neither missing, under any name of its column, nor a placeholder such as `none`."""
        categories = normalize_categories(self.values) if self.keeps_words else self._categories
        return categories.is_valid().to_numpy(zero_copy_only=False) & ~match_pattern(categories, PLACEHOLDER_PATTERN)

    @cached_property
    def has_digits(self) -> np.ndarray:
        return match_pattern(self._prefixes, r"\d")

    @cached_property
    def is_number_like(self) -> np.ndarray:
        return match_pattern(self._prefixes, _NUMBER_LIKE_PATTERN)

    @cached_property
    def parsed_numbers(self) -> tuple[np.ndarray, np.ndarray]:
        """The result of `parse_number_column`."""
        return parse_number_column(pa.chunked_array([self._prefixes]), decimal_separator=None)

    @cached_property
    def is_zero_padded(self) -> np.ndarray:
        return match_pattern(self._prefixes, _ZERO_PADDED_PATTERN)

    @cached_property
    def is_timestamp(self) -> np.ndarray:
        return match_letter_pattern(self._prefixes, _TIMESTAMP_PATTERN)

    @cached_property
    def is_code(self) -> np.ndarray:
        return match_pattern(self._prefixes, _CODE_PATTERN)

    @cached_property
    def lengths(self) -> np.ndarray:
        """The number of characters, up to `_PREFIX_LENGTH`."""
        return pc.utf8_length(self._prefixes).to_numpy()

    @cached_property
    def word_counts(self) -> np.ndarray:
        """The whitespace-separated words, or an estimate from `lengths` in a script without spaces."""
        word_counts = pc.list_value_length(pc.utf8_split_whitespace(self._prefixes)).to_numpy()
        if is_ascii(self._prefixes):
            return word_counts
        estimates = np.maximum(word_counts, self.lengths / _CHARACTERS_PER_UNSPACED_WORD)
        return np.where(match_pattern(self._prefixes, _UNSPACED_SCRIPT_PATTERN), estimates, word_counts)

    @cached_property
    def has_common_class_names(self) -> bool:
        return not COMMON_CLASS_NAMES.isdisjoint(
            pc.ascii_lower(self._prefixes[:_MAX_CLASS_NAME_CANDIDATES]).to_pylist()
        )

    @cached_property
    def _prefixes(self) -> pa.Array:
        return pc.utf8_slice_codeunits(self.values, 0, _PREFIX_LENGTH)

    @cached_property
    def _categories(self) -> pa.Array:
        if self.keeps_words:
            return pc.if_else(self.is_non_empty, self.values, None)
        return normalize_categories(self.values, self.keep_na)


@dataclass
class TraitCache:
    """Shares traits between columns with the same few values, such as a survey's answers."""

    traits_by_key: dict[tuple[object, ...], ValueTraits] = field(default_factory=dict)

    def factorize_cells(
        self, column: pa.ChunkedArray, keep_na: bool, keeps_words: bool
    ) -> tuple[ValueTraits, np.ndarray]:
        """Return the traits of the distinct values of `column`, and each row's index into them."""
        values, codes = factorize_column(column)

        def build_traits(values: pa.Array) -> ValueTraits:
            return ValueTraits(_abbreviate_long_values(pc.utf8_trim_whitespace(values)), keep_na, keeps_words)

        if len(values) > _MAX_CLASS_NAME_CANDIDATES:
            return build_traits(values), codes
        strings = values.to_pylist()
        ordered = sorted(strings)
        if (key := (keep_na, keeps_words, *ordered)) not in self.traits_by_key:
            self.traits_by_key[key] = build_traits(pa.array(ordered, pa.string()))
        return self.traits_by_key[key], np.array([ordered.index(string) for string in strings], np.int32).take(codes)


def _abbreviate_long_values(values: pa.Array) -> pa.Array:
    """Replace the tail of each long value with its index, which keeps it distinct and makes later steps faster."""
    is_long = pc.greater(pc.binary_length(values), _MAX_PROFILED_BYTES)
    if not is_long.true_count:
        return values
    indices = pa.array(np.arange(len(values))).cast(pa.string())
    abbreviations = pc.binary_join_element_wise(pc.utf8_slice_codeunits(values, 0, _PREFIX_LENGTH), indices, " ")
    return pc.if_else(is_long, abbreviations, values)
