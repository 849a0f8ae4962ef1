"""Inference of the label column, by a heuristic score of each column's name, position and values."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import pyarrow as pa

from nbcore.data.column_names import (
    ANNOTATION_NAMES,
    ENCODED_VALUE_NAMES,
    IDENTIFIER_NAMES,
    LABEL_KEYWORDS,
    LABEL_NAMES,
    LIKELY_LABEL_NAMES,
    TEXT_NAMES,
    TIMESTAMP_NAMES,
    has_name_keyword,
    has_name_suffix,
    is_name_in,
    split_column_name,
)
from nbcore.data.diagnostics.base import Diagnostic
from nbcore.data.diagnostics.schema import LabelAmbiguous, LabelGuessed
from nbcore.data.one_hot import build_one_hot_name, find_common_prefix, read_label_column
from nbcore.data.role_reasons import RoleReason
from nbcore.data.table import RawTable
from nbcore.errors import InputError
from nbcore.formatting.strings import quote_text
from nbcore.limits import MAX_CLASSES
from nbcore.schema.label_structure import (
    are_labels_equivalent,
    find_annotated_flags,
    find_non_flag_end_column,
    find_summary_columns,
    measure_same_type_runs,
)
from nbcore.schema.profiling import MIN_NON_NULL_FRACTION, MIN_SIGNIFICANT_ROWS, ColumnProfile, profile_table
from nbcore.schema.table_sample import TableSample

# A candidate that scores within this margin of the best is reported as an alternative.
_AMBIGUITY_MARGIN = 1.5
_MIN_ROW_COUNTER_LENGTH = 10
_MAX_NUMERIC_CLASS_COUNT = 12
_MAX_PENALIZED_LENGTH = 50
_NON_LABEL_SUFFIXES = TEXT_NAMES | IDENTIFIER_NAMES | TIMESTAMP_NAMES | {"fold"}
_SCORED_KEYWORDS = LABEL_KEYWORDS | _NON_LABEL_SUFFIXES | ANNOTATION_NAMES
# From this many adjacent columns of one type, their names are a vocabulary that may include any label name.
_MIN_VOCABULARY_SIZE = 50
_MIN_SERIES_LENGTH = 3
_SERIES_NAME_WEIGHT = 0.2

# Scores for the column's name.
_LABEL_NAME_SCORE = 8.5
_LABEL_KEYWORD_SCORE = 5
_LIKELY_LABEL_NAME_SCORE = 4
_AMBIGUOUS_NAME_SCORE = 3.2
_LIKELY_LABEL_KEYWORD_SCORE = 3
_NON_LABEL_NAME_SCORE = -2
# Bonuses for its position and values.
_LAST_COLUMN_BONUS = 2.4
_FIRST_COLUMN_BONUS = 1.5
_DECLARED_LABEL_BONUS = 4
_SUMMARY_BONUS = 4
_NON_FLAG_COLUMN_BONUS = 1.7
_COMMON_CLASS_NAMES_BONUS = 2.5
_NON_NUMERIC_BONUS = 0.7
_BINARY_BONUS = 0.5
# Penalties. The first two are multiplied by the fraction of distinct and of empty cells.
_DISTINCT_RATIO_PENALTY = 6
_EMPTY_RATIO_PENALTY = 4
_IMPLAUSIBLE_VALUES_PENALTY = 6
_CONTINUOUS_VALUES_PENALTY = 3
_ENCODED_VALUES_PENALTY = 2
# Less than the penalty for text, so that the error is about a single class and not about a column of messages.
_SINGLE_CLASS_PENALTY = 5


@dataclass(frozen=True)
class _TableContext:
    """The score adjustments that depend on other columns, by column name."""

    first_name: str
    last_names: set[str]
    # The name that is scored for a one-hot label: the common prefix of its columns.
    one_hot_prefixes: dict[str, str]
    name_weights: dict[str, float]
    bonuses: defaultdict[str, float]
    summary_names: set[str]


def infer_label_column(
    table: RawTable, profiles: list[ColumnProfile], feature_names: set[str]
) -> tuple[str, RoleReason, list[Diagnostic]]:
    """Return the most likely label outside `feature_names`, the reason, and a diagnostic if it is uncertain.

    The label is a column of `table`, or the name of a one-hot group of its columns.
    """
    non_empty_profiles = [profile for profile in profiles if not _is_empty(profile)]
    empty_label = next((item.name for item in profiles if _is_empty(item) and _has_label_name(item.name)), None)
    eligible_profiles = [profile for profile in non_empty_profiles if profile.name not in table.declared_exclusions]
    eligible_names = {profile.name for profile in eligible_profiles} - feature_names
    # ARFF has no class flag. Its last attribute is only a default, which a name can outweigh.
    if table.declared_label in eligible_names and table.format != "ARFF":
        return table.declared_label, RoleReason.DECLARED_LABEL, []
    if len(non_empty_profiles) < 2 or not eligible_names:
        raise _build_no_candidate_error(empty_label, len(non_empty_profiles))

    has_text = any(profile.kind == "text" for profile in eligible_profiles)
    sample = TableSample.from_profiles(eligible_profiles, table.cells.num_rows, has_text)
    columns, one_hot_prefixes = _combine_one_hot_groups(sample, feature_names)
    context = _build_table_context(columns, one_hot_prefixes, sample, table.declared_label)
    scores = {item: _score_label_candidate(item, context) for item in columns if item.name not in feature_names}
    best, *others = sorted(scores, key=lambda profile: -scores[profile])
    # A column that holds the same classes takes precedence over its one-hot copy, and is no alternative.
    if best.name in one_hot_prefixes:
        best = next((other for other in others if are_labels_equivalent(best, other, sample)), best)

    diagnostics: list[Diagnostic] = []
    lacks_named_label = empty_label is not None and not _has_label_name(best.name)
    if lacks_named_label and (scores[best] < 0 or best.kind == "text"):
        raise _build_no_candidate_error(empty_label, len(non_empty_profiles))
    if lacks_named_label or (scores[best] < 0 and best.row_count >= MIN_SIGNIFICANT_ROWS):
        if best.class_count > best.labeled_count / 2 and not has_name_keyword(best.name, LABEL_NAMES):
            raise InputError(
                f"The label cannot be inferred: most values of the best candidate, {quote_text(best.name)}, "
                "are distinct; add a column of classes, or set the label column."
            )
        diagnostics.append(LabelGuessed(best.name))
    elif alternatives := tuple(
        other.name
        for other in others
        if other is not best
        and _is_plausible_alternative(best, other, scores, context)
        and not are_labels_equivalent(best, other, sample)
    ):
        diagnostics.append(LabelAmbiguous(best.name, alternatives))
    return best.name, _get_label_reason(best.name, context, table.declared_label), diagnostics


def _build_no_candidate_error(empty_label: str | None, non_empty_count: int) -> InputError:
    if empty_label is not None:
        return build_empty_label_error(empty_label)
    if non_empty_count < 2:
        return InputError(
            "The file has only one column that is not empty, but needs a label column and a feature column; "
            "add the missing column, or set the separator."
        )
    return InputError("Every column is selected as a feature, so the label cannot be inferred; set the label column.")


def build_empty_label_error(label: str) -> InputError:
    """Return the error for a `label` column that has no value."""
    return InputError(f"The label column {quote_text(label)} is empty; fill it in, or choose another label.")


def _combine_one_hot_groups(sample: TableSample, feature_names: set[str]) -> tuple[list[ColumnProfile], dict[str, str]]:
    """Return the profiles with each one-hot group replaced by its decoded column, and each group's name prefix."""
    profiles = {profile.name: profile for profile in sample.profiles}
    prefixes = {}
    for group in sample.one_hot_groups:
        # A label needs a feature beside it.
        if feature_names.isdisjoint(group) and len(group) < len(sample.profiles):
            name = build_one_hot_name(group)
            decoded = pa.table({name: read_label_column(sample.cells, name)})
            [profiles[group[0]]] = profile_table(decoded, {name: "category"})
            for member in group[1:]:
                del profiles[member]
            prefixes[name] = find_common_prefix(group)
    return list(profiles.values()), prefixes


def _build_table_context(
    columns: list[ColumnProfile], one_hot_prefixes: dict[str, str], sample: TableSample, declared_label: str | None
) -> _TableContext:
    # Row numbers and dates are ignored in deciding which columns are first and last.
    data_columns = [profile for profile in columns if not _is_metadata_column(profile, sample.has_text)] or columns
    # An encoder appends the columns of each categorical feature, under its name, after the label.
    dummy_names = {name for name, prefix in one_hot_prefixes.items() if prefix and _score_column_name(prefix) <= 0}
    original_names = [profile.name for profile in data_columns if profile.name not in dummy_names]
    last_names = {data_columns[-1].name, *original_names[-1:]}

    bonuses = defaultdict[str, float](float, dict.fromkeys(dummy_names, -_ENCODED_VALUES_PENALTY))
    summaries = find_summary_columns(sample)
    for name, source_names in summaries.items():
        bonuses[name] += _SUMMARY_BONUS
        last_names -= set(source_names)
    for name in find_annotated_flags(sample):
        bonuses[name] += _SUMMARY_BONUS
    if non_flag_name := find_non_flag_end_column(data_columns, sample):
        bonuses[non_flag_name] += _NON_FLAG_COLUMN_BONUS
    if declared_label is not None:
        bonuses[declared_label] += _DECLARED_LABEL_BONUS

    # A name says little if it is one word of many, or a keyword that a series of columns shares.
    name_weights = {
        name: 0 if run_length >= _MIN_VOCABULARY_SIZE else _SERIES_NAME_WEIGHT
        for name, run_length in measure_same_type_runs(data_columns, sample).items()
        if run_length >= _MIN_VOCABULARY_SIZE or not _has_label_name(name)
    }
    keywords = {item.name: LABEL_KEYWORDS.intersection(split_column_name(item.name)) for item in data_columns}
    keyword_counts = Counter(keywords.values())
    for name, name_keywords in keywords.items():
        is_series = name_keywords and keyword_counts[name_keywords] >= _MIN_SERIES_LENGTH
        if is_series and name.casefold() not in LABEL_KEYWORDS and name not in last_names:
            name_weights.setdefault(name, _SERIES_NAME_WEIGHT)
    return _TableContext(data_columns[0].name, last_names, one_hot_prefixes, name_weights, bonuses, set(summaries))


def _is_plausible_alternative(
    best: ColumnProfile, other: ColumnProfile, scores: dict[ColumnProfile, float], context: _TableContext
) -> bool:
    """Whether `other` scores nearly as well as `best`, or has plausible values and at least as good a name."""
    if scores[other] > scores[best] - _AMBIGUITY_MARGIN:
        return True
    name_score = _score_name_in_context(other.name, context)
    return (
        name_score >= max(_LIKELY_LABEL_NAME_SCORE, _score_name_in_context(best.name, context))
        and _score_values(other) > -_AMBIGUITY_MARGIN
        and not context.bonuses[best.name]
    )


def _get_label_reason(name: str, context: _TableContext, declared_label: str | None) -> RoleReason:
    if name in context.one_hot_prefixes:
        return RoleReason.ONE_HOT_LABEL
    if name == declared_label:
        return RoleReason.DECLARED_LABEL
    if has_name_keyword(name, LABEL_KEYWORDS):
        return RoleReason.LABEL_NAME
    if name in context.summary_names:
        return RoleReason.SUMMARIZES_COLUMNS
    if name in context.last_names:
        return RoleReason.LOW_CARDINALITY_LAST_COLUMN
    if name == context.first_name:
        return RoleReason.LOW_CARDINALITY_FIRST_COLUMN
    return RoleReason.LOW_CARDINALITY


def _has_label_name(name: str) -> bool:
    return is_name_in(name, LABEL_KEYWORDS)


def _is_empty(profile: ColumnProfile) -> bool:
    """Whether the column is blank, or holds one missing-value marker throughout."""
    return not profile.non_null_count and profile.class_count < 2


def _is_metadata_column(profile: ColumnProfile, has_text: bool) -> bool:
    is_row_counter = (
        profile.is_integer and profile.distinct_ratio == 1 and profile.non_null_count >= _MIN_ROW_COUNTER_LENGTH
    )
    is_unnamed_key = has_text and profile.name == "column_1" and profile.kind != "text" and profile.distinct_ratio == 1
    return (
        profile.is_timestamp
        or (is_unnamed_key and profile.non_null_count >= _MIN_ROW_COUNTER_LENGTH)
        or profile.labeled_count < MIN_NON_NULL_FRACTION * profile.row_count
        or is_row_counter
        or is_name_in(profile.name, IDENTIFIER_NAMES)
    )


def _score_label_candidate(profile: ColumnProfile, context: _TableContext) -> float:
    name = profile.name
    score = _score_name_in_context(name, context) + _score_values(profile) + context.bonuses[name]
    if name in context.last_names:
        return score + _LAST_COLUMN_BONUS
    return score + _FIRST_COLUMN_BONUS if name == context.first_name else score


def _score_name_in_context(name: str, context: _TableContext) -> float:
    score = _score_column_name(context.one_hot_prefixes.get(name, name))
    if name.casefold() in ("class", "category") and name != context.first_name and name not in context.last_names:
        # In the middle of a table these are as often features, such as a passenger's class.
        score = _AMBIGUOUS_NAME_SCORE
    return min(score, score * context.name_weights.get(name, 1))


def _score_values(profile: ColumnProfile) -> float:
    is_numeric = profile.numbers is not None
    adjustments = (
        (profile.has_common_class_names, _COMMON_CLASS_NAMES_BONUS),
        (profile.class_count == 2, _BINARY_BONUS),
        (not is_numeric, _NON_NUMERIC_BONUS),
        (profile.kind == "text", -_IMPLAUSIBLE_VALUES_PENALTY),
        (profile.is_timestamp, -_IMPLAUSIBLE_VALUES_PENALTY),
        (profile.class_count > MAX_CLASSES, -_IMPLAUSIBLE_VALUES_PENALTY),
        (profile.class_count < 2, -_SINGLE_CLASS_PENALTY),
        (is_numeric and not profile.is_integer, -_CONTINUOUS_VALUES_PENALTY),
        (is_numeric and profile.class_count > _MAX_NUMERIC_CLASS_COUNT, -_CONTINUOUS_VALUES_PENALTY),
        (is_numeric and has_name_suffix(profile.name, ENCODED_VALUE_NAMES), -_ENCODED_VALUES_PENALTY),
    )
    score: float = sum(adjustment for applies, adjustment in adjustments if applies)
    score -= _DISTINCT_RATIO_PENALTY * profile.class_count / profile.labeled_count
    score -= _EMPTY_RATIO_PENALTY * (1 - profile.labeled_count / profile.row_count)
    return score - min(profile.mean_length, _MAX_PENALIZED_LENGTH) / _MAX_PENALIZED_LENGTH


def _score_column_name(name: str) -> float:
    if _SCORED_KEYWORDS.isdisjoint(split_column_name(name)):
        return 0
    if is_name_in(name, LABEL_NAMES - {"y"}):
        return _LABEL_NAME_SCORE
    if is_name_in(name, LIKELY_LABEL_NAMES | {"y"}):
        return _LIKELY_LABEL_NAME_SCORE
    if has_name_keyword(name, ANNOTATION_NAMES):
        return _NON_LABEL_NAME_SCORE
    if has_name_keyword(name, LABEL_NAMES - {"y", "class"}):
        return _LABEL_KEYWORD_SCORE
    if has_name_keyword(name, LIKELY_LABEL_NAMES | {"class"}):
        return _LIKELY_LABEL_KEYWORD_SCORE
    if has_name_suffix(name, _NON_LABEL_SUFFIXES):
        return _NON_LABEL_NAME_SCORE
    return 0
