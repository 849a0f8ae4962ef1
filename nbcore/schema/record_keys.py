"""Detection of keys that `column_exclusion` misses, and that `reader_version` 1 uses as features."""

import numpy as np

from nbcore.data.column_names import VOTER_NAMES, has_name_keyword, has_name_suffix
from nbcore.data.role_reasons import RoleReason
from nbcore.schema.column_exclusion import Exclusion
from nbcore.schema.profiling import MIN_SIGNIFICANT_ROWS, ColumnProfile

# A subject that is measured twice repeats its identifier.
_MIN_IDENTIFIER_DISTINCT_RATIO = 0.85
_MIN_IDENTIFIER_VALUE = 10_000
_MIN_IDENTIFIER_MAGNITUDE_RATIO = 100
_SUBJECT_KEY_NAMES = frozenset({"id", "uuid", "guid"})
_MIN_SUBJECT_COUNT = 50
_MAX_ROWS_PER_SUBJECT = 25


def detect_key_exclusions(profiles: list[ColumnProfile], row_count: int) -> dict[str, Exclusion]:
    """Return the exclusions for the row numbers, identifiers and annotator keys among `profiles`."""
    has_text = any(profile.kind == "text" for profile in profiles)
    exclusions = {}
    for profile in profiles:
        if _is_sampled_row_counter(profile, row_count):
            exclusions[profile.name] = Exclusion(RoleReason.ROW_NUMBER, is_leak=True)
        elif _is_unnamed_identifier(profile, profiles) or _is_repeated_identifier(profile):
            exclusions[profile.name] = Exclusion(RoleReason.IDENTIFIER, is_leak=True)
        elif has_text and _has_annotator_key_name(profile.name):
            exclusions[profile.name] = Exclusion(RoleReason.ANNOTATION_METADATA, is_leak=True)
    return exclusions if len(exclusions) < len(profiles) else {}


def _is_sampled_row_counter(profile: ColumnProfile, row_count: int) -> bool:
    """Whether the sampled values are unique integers whose range is within `row_count`, the size of the whole table."""
    numbers = profile.numbers
    if numbers is None or not profile.is_integer or profile.distinct_ratio < 1 or profile.has_missing_values:
        return False
    return len(numbers) >= MIN_SIGNIFICANT_ROWS and bool(np.ptp(numbers) < row_count)


def _is_unnamed_identifier(profile: ColumnProfile, profiles: list[ColumnProfile]) -> bool:
    """Whether a first column without a header holds nearly unique integers, far larger than the later `profiles`'."""
    if profile.name != "column_1" or profile.numbers is None or not profile.is_integer:
        return False
    magnitudes = [np.median(np.abs(other.numbers)) for other in profiles[1:] if other.numbers is not None]
    return bool(
        profile.non_null_count >= MIN_SIGNIFICANT_ROWS
        and profile.distinct_ratio >= _MIN_IDENTIFIER_DISTINCT_RATIO
        and profile.numbers.min() >= _MIN_IDENTIFIER_VALUE
        and np.median(profile.numbers) >= _MIN_IDENTIFIER_MAGNITUDE_RATIO * max(magnitudes, default=0)
    )


def _is_repeated_identifier(profile: ColumnProfile) -> bool:
    """Whether the column names many subjects with a few rows each, whose labels a model would only memorize."""
    return (
        profile.kind == "category"
        and profile.distinct_count >= max(_MIN_SUBJECT_COUNT, profile.non_null_count / _MAX_ROWS_PER_SUBJECT)
        and has_name_suffix(profile.name, _SUBJECT_KEY_NAMES)
    )


def _has_annotator_key_name(name: str) -> bool:
    return has_name_suffix(name, frozenset({"id"})) and has_name_keyword(name, VOTER_NAMES - {"reviewer"})
