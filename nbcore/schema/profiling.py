"""Summary statistics and the inferred kind of each column, from a sample spread over the whole table."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain

import numpy as np
import pyarrow as pa

from nbcore.data.column_names import (
    NOMINAL_NUMBER_NAMES,
    TEXT_NAMES,
    has_name_suffix,
    is_name_in,
    split_column_name,
)
from nbcore.data.conversion import cast_to_strings
from nbcore.parallel import map_blocks
from nbcore.schema.plain_numbers import PlainNumbers, parse_plain_columns
from nbcore.schema.row_sampling import sample_row_indices, take_sorted_rows
from nbcore.schema.value_traits import TraitCache, ValueTraits
from nbcore.settings import ColumnKind

# With fewer rows, a pattern in a column may be a coincidence.
MIN_SIGNIFICANT_ROWS = 20
# A column with fewer non-null cells is nearly empty.
MIN_NON_NULL_FRACTION = 0.05
HIGH_DISTINCT_RATIO = 0.5
# Thresholds on the mean number of words in a cell.
MIN_SENTENCE_WORDS = 6
MIN_PHRASE_WORDS = 3
_MIN_SHORT_TEXT_WORDS = 1.8

_MAX_REPETITIVE_DISTINCT_COUNT = 50
_MAX_REPETITIVE_DISTINCT_RATIO = 0.2
# Cells come from a closed set of answers if this fraction of them has a value that occurs at least this often.
_MIN_CLOSED_SET_FRACTION = 0.7
_MIN_CLOSED_SET_OCCURRENCES = 3
# Up to these distinct ratios, names (such as cities) and phrases are categories however many there are.
_MAX_NAME_CATEGORY_DISTINCT_RATIO = 0.7
_MAX_PHRASE_CATEGORY_DISTINCT_RATIO = 0.1
# A longer name is a survey question, whose last word says nothing about the answers.
_MAX_TEXT_NAME_WORDS = 3
_MIN_SAMPLED_NON_NULL_COUNT = 200
_MAX_RARE_VALUE_COUNT = 3
# Thresholds on the fraction of cells that match a pattern.
_MIN_NUMBER_LIKE_FRACTION = 0.25
_MIN_ZERO_PADDED_FRACTION = 0.05
_MIN_TIMESTAMP_FRACTION = 0.9
_MIN_CODE_FRACTION = 0.8
# Numeric columns tolerate a few typos; more of them if there are many distinct numbers; and one custom missing marker.
_MAX_TYPO_FRACTION = 0.02
_MAX_VARIED_TYPO_FRACTION = 0.1
_MIN_DISTINCT_NUMBERS_WITH_TYPOS = 10
_MIN_DISTINCT_NUMBERS_WITH_MARKER = 8

_CELLS_PER_TASK = 500_000


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """Statistics of the sampled cells of one column. `distinct_count` excludes missing values."""

    name: str
    row_count: int
    non_null_count: int
    distinct_count: int
    # The non-null and distinct counts if this were the label, in which markers such as `NA` are not missing values.
    labeled_count: int
    class_count: int
    # The non-null values in row order, if the column is numeric.
    numbers: np.ndarray | None = None
    # The mask of the profiled rows that `numbers` come from.
    number_mask: np.ndarray | None = None
    # The distinct values and each profiled row's index into them, if the column is not numeric.
    value_traits: ValueTraits | None = None
    value_codes: np.ndarray | None = None
    # The cells at `sample_row_indices`, even if the whole column was profiled.
    sampled_cells: pa.ChunkedArray | None = None
    mean_word_count: float = 1.0
    mean_length: float = 0.0
    is_timestamp: bool = False
    is_code: bool = False
    has_common_class_names: bool = False
    # Whether markers such as `NA` are values.
    keep_na: bool = False
    declared_kind: ColumnKind | None = None
    # Whether the cells repeat too much to be free text, however long they are.
    has_recurring_values: bool = False

    @cached_property
    def is_integer(self) -> bool:
        """Whether the column is numeric and every value is an integer."""
        return self.numbers is not None and bool((self.numbers == np.rint(self.numbers)).all())

    @property
    def has_missing_values(self) -> bool:
        """Whether any sampled cell is missing."""
        return self.non_null_count < self.row_count

    @property
    def distinct_ratio(self) -> float:
        """The number of distinct values divided by the number of non-null cells."""
        return self.distinct_count / max(self.non_null_count, 1)

    @cached_property
    def kind(self) -> ColumnKind:
        """The declared kind, or else the kind that the name and the values suggest."""
        if self.declared_kind:
            return self.declared_kind
        if self.numbers is not None:
            is_binary = (
                self.distinct_count <= 2
                and self.is_integer
                and (self.non_null_count >= MIN_SIGNIFICANT_ROWS or set(self.numbers) <= {0, 1})
            )
            is_nominal = is_binary or self.is_code or has_name_suffix(self.name, NOMINAL_NUMBER_NAMES)
            return "category" if is_nominal else "number"
        if self.is_timestamp or not self.non_null_count:
            return "category"
        return "text" if self._is_free_text() else "category"

    def _is_free_text(self) -> bool:
        is_repetitive = (
            self.distinct_count <= _MAX_REPETITIVE_DISTINCT_COUNT
            and self.distinct_ratio <= _MAX_REPETITIVE_DISTINCT_RATIO
        )
        has_phrases = self.mean_word_count >= MIN_PHRASE_WORDS
        has_text_name = has_name_suffix(self.name, TEXT_NAMES)
        if self.has_recurring_values and not (
            has_text_name and len(split_column_name(self.name)) <= _MAX_TEXT_NAME_WORDS
        ):
            return False
        if self.mean_word_count >= MIN_SENTENCE_WORDS or (has_phrases and not is_repetitive):
            return True
        if self.is_code:
            return False
        if has_text_name and (has_phrases or not is_repetitive):
            return True
        return self.mean_word_count >= _MIN_SHORT_TEXT_WORDS and self.distinct_ratio > HIGH_DISTINCT_RATIO


def profile_table(
    cells: pa.Table, declared_kinds: Mapping[str, ColumnKind], keep_na: Container[str] = ()
) -> list[ColumnProfile]:
    """Return a profile of each column of `cells`. `declared_kinds` holds the kinds that the file specifies."""
    sample = take_sorted_rows(cells, sample_row_indices(cells.num_rows))
    names, sampled_columns = sample.column_names, sample.columns
    profiles = _profile_columns(names, sampled_columns, keep_na)
    if sample is not cells:
        indices = [index for index, profile in enumerate(profiles) if _needs_full_profile(profile)]
        sparse_cells = cells.select(indices)
        full_profiles = _profile_columns(sparse_cells.column_names, sparse_cells.columns, keep_na)
        for index, profile in zip(indices, full_profiles, strict=True):
            profiles[index] = profile
    return [
        replace(profile, declared_kind=declared_kinds.get(name), keep_na=name in keep_na, sampled_cells=column)
        for name, column, profile in zip(names, sampled_columns, profiles, strict=True)
    ]


def _needs_full_profile(profile: ColumnProfile) -> bool:
    """Whether the column is so sparse or nearly constant that the sample may have missed its informative cells."""
    if profile.distinct_count < 2 or profile.non_null_count < _MIN_SAMPLED_NON_NULL_COUNT:
        return True
    if profile.numbers is None or profile.distinct_count > 2:
        return False
    # One other number among zeros, as in a pixel near the border, is no evidence that the column is a flag.
    return bool(np.count_nonzero(profile.numbers) <= _MAX_RARE_VALUE_COUNT)


def _profile_columns(names: list[str], columns: list[pa.ChunkedArray], keep_na: Container[str]) -> list[ColumnProfile]:
    """Only the parsing is parallel: the rest is many short calls, for which threads would contend."""
    columns_per_task = _CELLS_PER_TASK // (len(columns[0]) + 1) + 1 if columns else 1
    parts = map_blocks(lambda block: list(parse_plain_columns(columns[block])), len(columns), columns_per_task)
    cache = TraitCache()
    return [
        (plain_numbers and _profile_plain_numbers(name, column, plain_numbers))
        or _profile_distinct_values(name, cast_to_strings(column), name in keep_na, cache)
        for name, column, plain_numbers in zip(names, columns, chain.from_iterable(parts), strict=True)
    ]


def collect_sampled_cells(profiles: Iterable[ColumnProfile]) -> pa.Table:
    """Return the sampled rows of the columns that `profiles`, from `profile_table`, describe."""
    return pa.table({profile.name: profile.sampled_cells for profile in profiles})


def _profile_plain_numbers(name: str, column: pa.ChunkedArray, plain_numbers: PlainNumbers) -> ColumnProfile | None:
    """Profile `column` without compiling any pattern. Return None if only the patterns can decide its kind."""
    numbers, is_number, distinct_count, padded_count, marker_counts = plain_numbers
    is_code = padded_count > _MIN_ZERO_PADDED_FRACTION * len(numbers)
    if (is_code and len(numbers) < len(column)) or distinct_count <= len(marker_counts):
        return None
    return ColumnProfile(
        name=name,
        row_count=len(column),
        non_null_count=len(numbers),
        distinct_count=distinct_count,
        labeled_count=len(numbers) + marker_counts.total(),
        class_count=distinct_count + len(marker_counts),
        numbers=numbers,
        number_mask=is_number,
        is_code=is_code,
    )


def _profile_distinct_values(name: str, column: pa.ChunkedArray, keep_na: bool, cache: TraitCache) -> ColumnProfile:
    # In a message, `null` and `nan` are words and not missing values.
    traits, codes = cache.factorize_cells(column, keep_na, keeps_words=is_name_in(name, TEXT_NAMES))
    counts = np.bincount(codes, minlength=len(traits.values))
    build_profile = partial(
        ColumnProfile,
        name=name,
        row_count=len(codes),
        labeled_count=int(counts @ traits.is_non_empty),
        class_count=traits.class_count,
    )
    # Compiling a pattern takes longer than matching it, so each is tried only if a cheaper test passes.
    if traits.has_digits.any() and traits.is_number_like.mean() >= _MIN_NUMBER_LIKE_FRACTION:
        numbers, is_invalid = traits.parsed_numbers
        is_number = ~np.isnan(numbers)
        if _is_mostly_numeric(counts[is_number], counts[is_invalid]):
            number_count = int(counts @ is_number)
            return build_profile(
                non_null_count=number_count,
                distinct_count=len(np.unique(numbers[is_number])),
                numbers=numbers[codes[is_number[codes]]],
                number_mask=is_number[codes],
                is_code=bool(counts @ traits.is_zero_padded > _MIN_ZERO_PADDED_FRACTION * number_count),
            )
    non_null_count = int(counts @ traits.is_present)
    frequencies = counts * traits.is_present / max(non_null_count, 1)
    is_timestamp = (
        frequencies @ traits.has_digits >= _MIN_TIMESTAMP_FRACTION
        and frequencies @ traits.is_timestamp >= _MIN_TIMESTAMP_FRACTION
    )
    mean_word_count = float(frequencies @ traits.word_counts)
    return build_profile(
        non_null_count=non_null_count,
        distinct_count=traits.category_count,
        mean_word_count=mean_word_count,
        has_recurring_values=_has_recurring_values(counts[traits.is_present], mean_word_count),
        mean_length=float(frequencies @ traits.lengths),
        is_timestamp=bool(is_timestamp),
        is_code=bool(frequencies @ traits.is_code >= _MIN_CODE_FRACTION),
        has_common_class_names=traits.has_common_class_names,
        value_traits=traits,
        value_codes=codes,
    )


def _has_recurring_values(counts: np.ndarray, mean_word_count: float) -> bool:
    """Decide from the row count of each distinct value, allowing for some free answers such as `Other: ...`."""
    # The most frequent value is ignored, because free text often has a default such as `No comment`.
    other_counts = np.sort(counts)[::-1][1:]
    if not len(other_counts):
        return False
    distinct_ratio = len(other_counts) / other_counts.sum()
    if (mean_word_count < MIN_PHRASE_WORDS and distinct_ratio <= _MAX_NAME_CATEGORY_DISTINCT_RATIO) or (
        mean_word_count < MIN_SENTENCE_WORDS and distinct_ratio <= _MAX_PHRASE_CATEGORY_DISTINCT_RATIO
    ):
        return True
    top_counts = other_counts[:_MAX_REPETITIVE_DISTINCT_COUNT]
    repeated_count = top_counts[top_counts >= _MIN_CLOSED_SET_OCCURRENCES].sum()
    return bool(repeated_count >= _MIN_CLOSED_SET_FRACTION * other_counts.sum())


def _is_mostly_numeric(number_counts: np.ndarray, invalid_counts: np.ndarray) -> bool:
    """Decide from the row count of each distinct numeric and invalid value. `0, 1, 2, 3+` are categories."""
    number_total = number_counts.sum()
    invalid_total = invalid_counts.sum()
    if not number_total:
        return False
    if invalid_total <= _MAX_TYPO_FRACTION * number_total:
        return True
    if len(number_counts) >= _MIN_DISTINCT_NUMBERS_WITH_MARKER and len(invalid_counts) == 1:
        return True
    has_few_typos = bool(invalid_total <= _MAX_VARIED_TYPO_FRACTION * number_total)
    return len(number_counts) >= _MIN_DISTINCT_NUMBERS_WITH_TYPOS and has_few_typos
