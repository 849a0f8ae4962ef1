"""Detection of columns to exclude: unusable ones, row metadata, label leaks and high-cardinality strings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from nbcore.data.categories import canonicalize_category_column
from nbcore.data.column_names import (
    ANNOTATION_NAMES,
    IDENTIFIER_NAMES,
    LABEL_NAMES,
    LIKELY_LABEL_NAMES,
    PERSON_NAMES,
    TIMESTAMP_NAMES,
    has_name_keyword,
    has_name_suffix,
    is_name_in,
    is_serial_number_name,
    split_column_name,
)
from nbcore.data.conversion import factorize_column, match_pattern, normalize_categories
from nbcore.data.role_reasons import RoleReason
from nbcore.schema.association import MAX_LEAK_P_VALUE, count_predictable_rows
from nbcore.schema.joint_leaks import (
    MIN_NOISY_PURITY,
    MIN_ROWS_PER_VALUE,
    JointLeakDetector,
)
from nbcore.schema.profiling import (
    HIGH_DISTINCT_RATIO,
    MIN_NON_NULL_FRACTION,
    MIN_PHRASE_WORDS,
    MIN_SENTENCE_WORDS,
    MIN_SIGNIFICANT_ROWS,
    ColumnProfile,
)
from nbcore.schema.row_sampling import sample_row_indices
from nbcore.schema.table_sample import TableSample
from nbcore.schema.value_traits import PLACEHOLDER_PATTERN

# The names that pandas and R give to an unnamed index.
_INDEX_NAME_PATTERN = re.compile(r"Unnamed: 0(\.\d+)*|__index_level_\d+__|level_0|\.\.\.1")
_PERSON_NAME_WORDS = PERSON_NAMES | {"first", "last", "full", "screen", "customer"}

_NEARLY_UNIQUE_RATIO = 0.9
_MIN_INDEX_DISTINCT_COUNT = 10
# In a short table, a sequence must be this long to be a row counter; less if the column is unnamed.
_MIN_NAMED_COUNTER_LENGTH = 8
_MIN_UNNAMED_COUNTER_LENGTH = 4
# From this length, an unnamed first column of unique integers is a row counter in any order.
_MIN_UNORDERED_COUNTER_LENGTH = 200
_MIN_NUMERIC_IDENTIFIER = 1e8
# 1900-01-01 as YYYYMMDD. Unix timestamps are larger still.
_MIN_NUMERIC_DATE = 19_000_101

_MIN_LEAKED_CLASS_FRACTION = 0.25
_MIN_NOISY_CLASS_COUNT = 10
_MIN_DUPLICATE_ROWS = 10


@dataclass(frozen=True)
class Exclusion:
    """The reason to exclude a column. An `is_soft` exclusion is ignored if no other feature remains."""

    reason: RoleReason
    is_leak: bool = False
    is_soft: bool = False


_PARTIAL_LEAK_REASONS = (
    RoleReason.NEARLY_EMPTY,
    RoleReason.CONSTANT_WHERE_PRESENT,
    RoleReason.PRESENT_IN_ONE_CLASS,
    RoleReason.DUPLICATES_LABEL,
)
_SINGLE_CLASS_EXCLUSION = Exclusion(RoleReason.PRESENT_IN_ONE_CLASS, is_leak=True, is_soft=True)


def detect_exclusions(
    cells: pa.Table,
    profiles: list[ColumnProfile],
    label_column: str,
    labels: np.ndarray,
    known_exclusions: Mapping[str, Exclusion],
) -> dict[str, Exclusion]:
    """Return the exclusions by column name. `labels`, of shape (rows,), holds the class index of each row."""
    candidates = [
        profile for profile in profiles if profile.name != label_column and profile.name not in known_exclusions
    ]
    has_text = any(profile.kind == "text" for profile in candidates)
    sampled_labels = labels[sample_row_indices(len(labels))]
    exclusions: dict[str, Exclusion] = {}
    for profile in candidates:
        exclusion = _detect_unusable_column(profile, profiles, has_text) or _detect_metadata_column(profile, has_text)
        # A leak in the sample is confirmed on all rows.
        if not exclusion and _detect_label_leak(profile, profile.sampled_cells, sampled_labels, label_column):
            exclusion = _detect_label_leak(profile, cells[profile.name], labels, label_column)
        if exclusion := exclusion or _detect_high_cardinality(profile):
            exclusions[profile.name] = exclusion
    if len(exclusions) == len(candidates):
        exclusions = {name: exclusion for name, exclusion in exclusions.items() if not exclusion.is_soft}
    return {**known_exclusions, **exclusions}


def detect_joint_exclusions(
    profiles: list[ColumnProfile],
    label_column: str,
    classes: tuple[str, ...],
    labels: np.ndarray,
    exclusions: Mapping[str, Exclusion],
) -> dict[str, Exclusion]:
    """Return the columns outside `exclusions` that leak the label together, unless no feature would remain."""
    usable_profiles = [
        profile for profile in profiles if profile.name != label_column and profile.name not in exclusions
    ]
    sample = TableSample.from_profiles(
        profiles, len(labels), any(profile.kind == "text" for profile in usable_profiles)
    )
    # A part of a leak may be excluded already, such as a rare flag with empty cells for false.
    candidates = [
        profile
        for profile in profiles
        if profile.name != label_column
        and (profile.name not in exclusions or exclusions[profile.name].reason in _PARTIAL_LEAK_REASONS)
    ]
    leaks = JointLeakDetector(sample, candidates, label_column, classes, labels[sample.rows]).detect_leaks()
    new_leaks = [profile.name for profile in usable_profiles if profile.name in leaks]
    if len(new_leaks) == len(usable_profiles):
        return {}
    return {name: Exclusion(leaks[name], is_leak=True) for name in new_leaks}


def _detect_unusable_column(profile: ColumnProfile, profiles: list[ColumnProfile], has_text: bool) -> Exclusion | None:
    if not profile.non_null_count:
        return Exclusion(RoleReason.EMPTY, is_soft=profile.labeled_count > 0)
    if profile.non_null_count < MIN_NON_NULL_FRACTION * profile.row_count:
        return Exclusion(RoleReason.NEARLY_EMPTY)
    if profile.distinct_count == 1:
        reason = RoleReason.CONSTANT_WHERE_PRESENT if profile.has_missing_values else RoleReason.CONSTANT
        is_soft = profile.kind == "text" or (profile.numbers is None and profile.class_count > 1)
        return Exclusion(reason, is_soft=is_soft)
    is_first_column = profile is profiles[0]
    if _is_dataframe_index(profile, profiles) or _is_row_counter(profile, is_first_column, has_text):
        return Exclusion(RoleReason.ROW_NUMBER, is_leak=True, is_soft=not _has_identifier_name(profile))
    return None


def _has_identifier_name(profile: ColumnProfile) -> bool:
    return has_name_suffix(profile.name, IDENTIFIER_NAMES) or profile.name.casefold() in ("#", "no", "no.", "nr", "row")


def _is_dataframe_index(profile: ColumnProfile, profiles: list[ColumnProfile]) -> bool:
    """Detect an index by its name, because sampling leaves gaps in it and concatenation repeats values."""
    is_unnamed = profile.name == "column_1" and not all(other.name.startswith("column_") for other in profiles)
    has_index_name = is_unnamed or bool(_INDEX_NAME_PATTERN.fullmatch(profile.name))
    return has_index_name and profile.is_integer and profile.distinct_count >= _MIN_INDEX_DISTINCT_COUNT


def _is_row_counter(profile: ColumnProfile, is_first_column: bool, has_text: bool) -> bool:
    """Detect unique integers. A measurement can also be unique and sorted, but it spans a wider range."""
    numbers = profile.numbers
    if numbers is None or not profile.is_integer or profile.distinct_ratio < 1 or profile.has_missing_values:
        return False
    is_unnamed = is_first_column and profile.name == "column_1"
    steps = np.diff(numbers)
    if len(numbers) < MIN_SIGNIFICANT_ROWS:
        min_length = _MIN_UNNAMED_COUNTER_LENGTH if is_unnamed else _MIN_NAMED_COUNTER_LENGTH
        return is_first_column and len(numbers) >= min_length and numbers[0] in (0, 1) and bool((steps == 1).all())
    if is_unnamed and (has_text or len(numbers) >= _MIN_UNORDERED_COUNTER_LENGTH):
        return True
    span = np.ptp(numbers) + 1
    return bool(span == len(numbers) or ((steps > 0).all() and (has_text or span < 2 * len(numbers))))


def _detect_metadata_column(profile: ColumnProfile, has_text: bool) -> Exclusion | None:
    name = profile.name
    if profile.is_timestamp or (has_name_keyword(name, TIMESTAMP_NAMES) and _has_minimum(profile, _MIN_NUMERIC_DATE)):
        return Exclusion(RoleReason.TIMESTAMP, is_leak=True)
    if exclusion := _detect_identifier(profile, has_text):
        return exclusion
    if has_text and has_name_keyword(name, ANNOTATION_NAMES) and profile.kind != "text":
        return Exclusion(RoleReason.ANNOTATION_METADATA, is_leak=True, is_soft=True)
    return None


def _detect_identifier(profile: ColumnProfile, has_text: bool) -> Exclusion | None:
    if profile.mean_word_count >= MIN_PHRASE_WORDS or (profile.numbers is not None and not profile.is_integer):
        return None
    # An "index" may be a measurement, such as a heat index.
    min_distinct_ratio = _NEARLY_UNIQUE_RATIO if profile.name.casefold().endswith("index") else HIGH_DISTINCT_RATIO
    if _has_identifier_name(profile) and profile.distinct_ratio > min_distinct_ratio:
        return Exclusion(RoleReason.IDENTIFIER, is_leak=True)
    if profile.non_null_count < MIN_SIGNIFICANT_ROWS:
        return None
    if profile.distinct_ratio == 1 and is_serial_number_name(profile.name):
        return Exclusion(RoleReason.IDENTIFIER, is_leak=True, is_soft=True)
    has_identifier_values = profile.is_code or (has_text and _has_minimum(profile, _MIN_NUMERIC_IDENTIFIER))
    if profile.distinct_ratio > _NEARLY_UNIQUE_RATIO and has_identifier_values:
        return Exclusion(RoleReason.IDENTIFIER, is_leak=True, is_soft=profile.numbers is None)
    return None


def _has_minimum(profile: ColumnProfile, lower_bound: float) -> bool:
    """Whether the column is numeric, with no value below `lower_bound`."""
    return profile.numbers is not None and bool(profile.numbers.min() >= lower_bound)


def _detect_high_cardinality(profile: ColumnProfile) -> Exclusion | None:
    if (
        profile.numbers is not None
        or profile.non_null_count < MIN_SIGNIFICANT_ROWS
        or profile.distinct_ratio <= HIGH_DISTINCT_RATIO
    ):
        return None
    if profile.kind == "category":
        return Exclusion(RoleReason.HIGH_CARDINALITY, is_soft=True)
    name_words = set(split_column_name(profile.name))
    if name_words and name_words <= _PERSON_NAME_WORDS and profile.mean_word_count < MIN_SENTENCE_WORDS:
        return Exclusion(RoleReason.PERSON_NAMES, is_soft=True)
    return None


def _detect_label_leak(
    profile: ColumnProfile, column: pa.ChunkedArray, labels: np.ndarray, label_column: str
) -> Exclusion | None:
    """Detect a `column` that encodes the label. A column that is merely predictive is not a leak."""
    class_counts = np.bincount(labels)
    class_count = int(np.count_nonzero(class_counts))
    label_words = LABEL_NAMES | frozenset(split_column_name(label_column))
    has_related_name = has_name_keyword(profile.name, label_words) and not label_column.startswith("column_")
    has_label_like_name = has_related_name or is_name_in(profile.name, LIKELY_LABEL_NAMES)
    is_text = profile.kind == "text"
    is_continuous = is_text or (profile.numbers is not None and not has_label_like_name)
    if is_continuous and not profile.has_missing_values and profile.distinct_count > len(class_counts):
        return None
    if not has_label_like_name and _has_too_many_label_mismatches(profile, labels):
        return None

    values, codes = _factorize_categories(column, profile.keep_na)
    is_present = codes != values.index("").as_py()
    present_count = int(is_present.sum())
    if not present_count:
        return None
    present_classes = np.flatnonzero(np.bincount(labels[is_present]))
    if len(present_classes) == 1 and class_count > 1:
        class_row_count = class_counts[present_classes[0]]
        # The probability that all the non-null cells fall in this class by chance.
        p_value = (class_row_count / len(labels)) ** present_count
        is_leak = p_value < MAX_LEAK_P_VALUE and present_count >= _MIN_LEAKED_CLASS_FRACTION * class_row_count
        return _SINGLE_CLASS_EXCLUSION if is_leak else None

    # The fraction of rows whose class follows from the value, and whose value follows from the class.
    value_purity = count_predictable_rows(labels[is_present], codes[is_present]) / present_count
    class_purity = count_predictable_rows(codes[is_present], labels[is_present]) / present_count
    # With many classes or a related name, a few mismatches do not turn an encoded label into a feature.
    min_purity = MIN_NOISY_PURITY if has_related_name or class_count >= _MIN_NOISY_CLASS_COUNT else 1
    is_significant = present_count >= max(_MIN_DUPLICATE_ROWS, 2 * class_count) and not is_text
    if min(value_purity, class_purity) >= min_purity and (has_related_name or is_significant):
        return Exclusion(RoleReason.DUPLICATES_LABEL, is_leak=True, is_soft=not has_related_name)
    if is_text or present_count < max(MIN_SIGNIFICANT_ROWS, MIN_ROWS_PER_VALUE * max(len(values), class_count)):
        return None
    # A finer or coarser form of the label, such as the star rating behind a sentiment, or a one-hot indicator.
    if (has_label_like_name and value_purity == 1) or (has_related_name and class_purity == 1):
        return Exclusion(RoleReason.DUPLICATES_LABEL, is_leak=True, is_soft=True)
    is_informative = is_present & ~match_pattern(values, PLACEHOLDER_PATTERN)[codes]
    if is_informative.any() and np.array_equal(is_informative, labels == labels[is_informative][0]):
        return _SINGLE_CLASS_EXCLUSION
    return None


def _has_too_many_label_mismatches(profile: ColumnProfile, labels: np.ndarray) -> bool:
    """Whether the profiled values span several classes and contradict `labels` too often to encode them.

    This check needs no normalization of the cells, which is slow in a wide table and could only add mismatches.
    """
    if profile.row_count != len(labels):
        return False
    max_error_count = len(labels) - MIN_NOISY_PURITY * len(labels)
    if profile.value_traits and profile.value_codes is not None:
        is_informative = profile.value_traits.is_informative.take(profile.value_codes)
        value_labels, codes = labels[is_informative], profile.value_codes[is_informative]
    else:
        value_labels = labels[profile.number_mask] if profile.has_missing_values else labels
        # Each number beyond one for each class is at least one error.
        if profile.distinct_count - int(labels.max()) - 1 > max_error_count:
            return bool(value_labels.min() < value_labels.max())
        codes = np.unique(profile.numbers, return_inverse=True)[1]
    return bool(len(codes)) and len(codes) - count_predictable_rows(value_labels, codes) > max_error_count


def _factorize_categories(column: pa.ChunkedArray, keep_na: bool = False) -> tuple[pa.Array, np.ndarray]:
    """Like `factorize_column`, on canonical categories. Missing values become the empty string."""
    raw_values, raw_codes = factorize_column(column)
    canonical_values = canonicalize_category_column(pa.chunked_array([normalize_categories(raw_values, keep_na)]))
    values, codes = factorize_column(canonical_values)
    return values, codes[raw_codes]
