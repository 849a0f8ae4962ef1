"""Assignment of a role to each column, from the settings, the inferred kinds and the exclusions."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from nbcore.data.column_names import LABEL_KEYWORDS, TEXT_NAMES, has_name_keyword, is_name_in
from nbcore.data.diagnostics.base import Diagnostic
from nbcore.data.diagnostics.schema import ColumnsExcluded, LeakingColumnUsed
from nbcore.data.one_hot import split_one_hot_name
from nbcore.data.role_reasons import EXCLUSION_DESCRIPTIONS, RoleReason
from nbcore.data.table import ColumnRole
from nbcore.errors import InputError
from nbcore.formatting.strings import format_quoted_list, quote_text
from nbcore.schema.column_exclusion import Exclusion, detect_exclusions, detect_joint_exclusions
from nbcore.schema.profiling import ColumnProfile
from nbcore.schema.record_keys import detect_key_exclusions
from nbcore.settings import ColumnKind, Settings

# The only feature of a table is a category if its cells are shorter and more repetitive than this.
_MIN_SINGLE_FEATURE_TEXT_WORDS = 2
_MAX_SINGLE_FEATURE_CATEGORY_DISTINCT_RATIO = 0.8
_MAX_LISTED_EXCLUSIONS = 3


def assign_column_roles(
    cells: pa.Table,
    profiles: list[ColumnProfile],
    label_role: ColumnRole,
    classes: tuple[str, ...],
    labels: np.ndarray,
    settings: Settings,
    declared_exclusions: Mapping[str, RoleReason],
) -> tuple[tuple[ColumnRole, ...], list[Diagnostic]]:
    """Return a role for each of `profiles`, and diagnostics. `labels` holds the class index of each row of `cells`."""
    label = label_role.column
    known_exclusions = {name: Exclusion(reason) for name, reason in declared_exclusions.items()}
    if len(label_parts := split_one_hot_name(label)) > 1:
        known_exclusions |= dict.fromkeys(label_parts, Exclusion(RoleReason.PART_OF_LABEL, is_leak=True))
    exclusions = detect_exclusions(cells, profiles, label, labels, known_exclusions)
    if settings.reader_version > 1:
        exclusions |= detect_key_exclusions(
            [item for item in profiles if item.name != label and item.name not in exclusions], cells.num_rows
        )
        exclusions |= detect_joint_exclusions(profiles, label, classes, labels, exclusions)
    candidates = [profile for profile in profiles if profile.name != label_role.column]
    usable_profiles = [profile for profile in candidates if profile.name not in exclusions]
    selected_names = {*settings.kinds, *(settings.features or ())}
    if settings.reader_version > 1 and len(classes) == 2:
        selected_names |= {item.name for item in candidates if _is_declared_predictor(item, exclusions.get(item.name))}
    roles = {label_role.column: label_role}
    diagnostics: list[Diagnostic] = []
    excluded_columns: dict[RoleReason, list[str]] = {}
    for profile in candidates:
        name = profile.name
        exclusion = exclusions.get(name)
        inferred_kind = infer_column_kind(profile, is_only_feature=usable_profiles == [profile])
        if settings.features is not None and name not in settings.features:
            reason = exclusion.reason if exclusion else RoleReason.NOT_SELECTED
            roles[name] = ColumnRole(name, kind=None, inferred_kind=inferred_kind, reason=reason)
        elif name in selected_names:
            roles[name] = _build_feature_role(profile, settings.kinds.get(name, inferred_kind), inferred_kind)
            if exclusion and exclusion.is_leak:
                diagnostics.append(LeakingColumnUsed(name, exclusion.reason))
        elif exclusion:
            roles[name] = ColumnRole(name, kind=None, inferred_kind=inferred_kind, reason=exclusion.reason)
            excluded_columns.setdefault(exclusion.reason, []).append(name)
        else:
            roles[name] = _build_feature_role(profile, inferred_kind, inferred_kind)
    if not any(role.kind for role in roles.values()):
        raise _build_no_features_error(label_role.column, excluded_columns)
    # `OneHotLabelDecoded` names these columns.
    excluded_columns.pop(RoleReason.PART_OF_LABEL, None)
    diagnostics += [ColumnsExcluded(tuple(columns), reason) for reason, columns in excluded_columns.items()]
    return tuple(roles[profile.name] for profile in profiles), diagnostics


def _is_declared_predictor(profile: ColumnProfile, exclusion: Exclusion | None) -> bool:
    """Whether the file declares a binary feature, with a name unrelated to the label, that separates two classes.

    ARFF and Orange files list their features deliberately, so such a column is used, with a leak warning.
    """
    return (
        profile.declared_kind == "category"
        and profile.distinct_count == 2
        and exclusion == Exclusion(RoleReason.DUPLICATES_LABEL, is_leak=True, is_soft=True)
        and not has_name_keyword(profile.name, LABEL_KEYWORDS)
    )


def list_deduplication_columns(roles: list[ColumnRole], settings: Settings) -> tuple[str, ...]:
    """Return the columns whose joined text defines duplicates: those of `roles` that are used as text.

    If `settings.features` leaves out every text column, they still define the groups, so that no row changes sides.
    """
    inferred_roles = [role for role in roles if role.inferred_kind == "text"]
    if settings.reader_version == 1:
        return tuple(role.column for role in inferred_roles)
    return tuple(role.column for role in roles if role.kind == "text") or tuple(
        role.column
        for role in inferred_roles
        if role.reason is RoleReason.NOT_SELECTED and settings.kinds.get(role.column, "text") == "text"
    )


def infer_column_kind(profile: ColumnProfile, is_only_feature: bool) -> ColumnKind:
    """Return `profile.kind`, except that the only feature of a table is text even if its messages are short."""
    is_repetitive = 0 < profile.distinct_ratio <= _MAX_SINGLE_FEATURE_CATEGORY_DISTINCT_RATIO
    has_text_values = profile.numbers is None and (
        profile.mean_word_count >= _MIN_SINGLE_FEATURE_TEXT_WORDS or not is_repetitive
    )
    if is_only_feature and (has_text_values or is_name_in(profile.name, TEXT_NAMES)):
        return "text"
    return profile.kind


def _build_feature_role(profile: ColumnProfile, kind: ColumnKind, inferred_kind: ColumnKind) -> ColumnRole:
    category_count = 0
    if kind != inferred_kind:
        reason = RoleReason.SELECTED_BY_USER
    elif kind == "category":
        reason = RoleReason.CATEGORIES
        category_count = profile.distinct_count
    elif kind == "text":
        reason = RoleReason.FREE_TEXT
    else:
        reason = RoleReason.INTEGERS if profile.is_integer else RoleReason.NUMBERS
    return ColumnRole(profile.name, kind, inferred_kind, reason, category_count)


def _build_no_features_error(label_column: str, excluded_columns: dict[RoleReason, list[str]]) -> InputError:
    details = "; ".join(
        f"{format_quoted_list(columns, _MAX_LISTED_EXCLUSIONS)}: {EXCLUSION_DESCRIPTIONS[reason]}"
        for reason, columns in list(excluded_columns.items())[:_MAX_LISTED_EXCLUSIONS]
    )
    suffix = f" ({details})" if details else ""
    return InputError(
        f"There is no usable feature beside the label {quote_text(label_column)}{suffix}; "
        "add or choose a column of text, numbers or categories."
    )
