"""Construction of a `Dataset` from a `RawTable`: the label, classes, column roles and parsed features."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.categories import canonicalize_categories
from nbcore.data.conversion import cast_to_strings, encode_categories, factorize_column, is_numeric_column
from nbcore.data.diagnostics.base import Diagnostic
from nbcore.data.diagnostics.schema import (
    CaseVariantsKept,
    CategoriesMerged,
    DecimalMarkAmbiguous,
    LabelSetsCombined,
    LabelsMerged,
    NonNumericCells,
    OneHotLabelDecoded,
    UnlabeledRowsDropped,
)
from nbcore.data.features import join_text_columns, parse_features_with_invalid_rows, require_columns
from nbcore.data.label_sets import find_label_sets
from nbcore.data.labels import NO_LABEL, encode_factorized_labels
from nbcore.data.number_parsing import count_decimal_separators
from nbcore.data.one_hot import append_one_hot_label, get_label_sources, get_one_hot_columns
from nbcore.data.role_reasons import RoleReason
from nbcore.data.table import ColumnRole, Dataset, Features, RawTable, SourceRows
from nbcore.errors import InputError
from nbcore.formatting.strings import quote_text
from nbcore.limits import MAX_CLASSES
from nbcore.schema.count_datasets import build_dataset_with_counts
from nbcore.schema.label_inference import build_empty_label_error, infer_label_column
from nbcore.schema.profiling import ColumnProfile, collect_sampled_cells, profile_table
from nbcore.schema.roles import assign_column_roles, list_deduplication_columns
from nbcore.schema.split_columns import exclude_split_columns
from nbcore.settings import Settings

# Without `enforce_limits`, more than MAX_CLASSES classes are allowed unless the label is clearly the wrong column.
_MAX_PLAUSIBLE_CLASSES = 20 * MAX_CLASSES
_MAX_LABEL_VALUES = 3 * _MAX_PLAUSIBLE_CLASSES
_MIN_ROWS_PER_CLASS = 3
_DECIMAL_SAMPLE_STRIDE = 10
_MAX_DECIMAL_SAMPLE_COLUMNS = 100


def build_dataset(table: RawTable, settings: Settings, *, enforce_limits: bool = True) -> Dataset:
    """Parse `table` with the schema settings in `settings`, inferring those that are unset.

    `enforce_limits` applies the dashboard's limit on the number of classes.
    """
    return build_dataset_with_counts(table, settings, partial(_build_from_columns, enforce_limits=enforce_limits))


def _build_from_columns(table: RawTable, settings: Settings, *, enforce_limits: bool) -> Dataset:
    table, settings = exclude_split_columns(table, settings)
    cells = table.cells
    label_columns = () if settings.label is None else get_label_sources(settings.label, cells.column_names)
    require_columns(cells, [*label_columns, *(settings.features or ()), *settings.kinds, *settings.keep_na])
    if not cells.num_rows:
        raise InputError("The table has no rows; add some labelled rows.")
    keep_na = (*settings.keep_na, *table.declared_keep_na)

    def profile_columns(columns: pa.Table) -> list[ColumnProfile]:
        profiles = profile_table(columns, table.declared_kinds, keep_na)
        # Version 1 read long values as text however often they repeat, and its duplicate groups depend on that.
        return (
            profiles
            if settings.reader_version > 1
            else [replace(item, has_recurring_values=False) for item in profiles]
        )

    profiles = profile_columns(cells)
    diagnostics: list[Diagnostic] = []
    if settings.label is None:
        label, reason, diagnostics = infer_label_column(table, profiles, set(settings.features or settings.kinds))
    else:
        label, reason = settings.label, RoleReason.SELECTED_BY_USER
    if label in (settings.features or ()):
        raise InputError(
            f"Column {quote_text(label)} cannot be both the label and a feature; remove it from the features."
        )

    if one_hot_columns := get_one_hot_columns(label, cells.column_names):
        cells = append_one_hot_label(cells, label)
        profiles += profile_columns(cells.select([label]))
        diagnostics.append(OneHotLabelDecoded(one_hot_columns))
    source_cells = cells

    classes, labels, label_diagnostics = _parse_labels(cells, label, enforce_limits, settings.reader_version)
    diagnostics += label_diagnostics
    if settings.reader_version > 1 and (label_sets := find_label_sets(classes)):
        diagnostics.append(LabelSetsCombined(next(iter(label_sets))))
    if not (is_labeled := labels != NO_LABEL).all():
        cells, labels = cells.filter(is_labeled), labels[is_labeled]
        profiles = profile_columns(cells)
        diagnostics.append(UnlabeledRowsDropped(label, row_count=len(is_labeled) - len(labels)))
    label_kind = next(profile.kind for profile in profiles if profile.name == label)
    label_role = ColumnRole(label, kind=None, inferred_kind=label_kind, reason=reason)
    roles, role_diagnostics = assign_column_roles(
        cells, profiles, label_role, classes, labels, settings, table.declared_exclusions
    )
    diagnostics += role_diagnostics

    other_roles = [role for role in roles if role.column != label]
    decimal_separator: str | None = settings.decimal
    if not decimal_separator:
        number_columns = {role.column for role in other_roles if "number" in (role.kind, role.inferred_kind)}
        number_profiles = [profile for profile in profiles if profile.name in number_columns]
        decimal_separator, decimal_diagnostics = _detect_decimal_separator(cells, number_profiles, table.separator)
        diagnostics += decimal_diagnostics
    kinds = {role.column: role.kind for role in roles if role.kind}
    raw_features, invalid_rows = parse_features_with_invalid_rows(cells, kinds, decimal_separator, keep_na)
    features = canonicalize_categories(raw_features)
    diagnostics += [_diagnose_invalid_cells(cells, name, rows) for name, rows in sorted(invalid_rows.items())]
    diagnostics += _diagnose_case_variants(raw_features, features)

    text_columns = list_deduplication_columns(other_roles, settings)
    uses_all_text = text_columns == features.get_columns("text")
    return Dataset(
        cells=cells,
        label_column=label,
        classes=classes,
        labels=labels,
        features=features,
        roles=roles,
        deduplication_text=features.messages if uses_all_text else join_text_columns(cells, text_columns),
        notes=(*table.notes, *diagnostics),
        decimal_separator=decimal_separator,
        source=None if is_labeled.all() else SourceRows(source_cells, np.flatnonzero(is_labeled)),
    )


def _parse_labels(
    cells: pa.Table, label: str, enforce_limits: bool, reader_version: int
) -> tuple[tuple[str, ...], np.ndarray, list[Diagnostic]]:
    values, codes = factorize_column(cells[label])
    max_classes = MAX_CLASSES if enforce_limits else _MAX_PLAUSIBLE_CLASSES
    # Blank cells and variant spellings are values but not classes. Grouping far more values would only be slow.
    if len(values) > _MAX_LABEL_VALUES:
        raise _build_class_limit_error(label, len(values), max_classes)
    classes, labels, merged_classes = encode_factorized_labels(values, codes, reader_version)
    if len(classes) > max_classes:
        raise _build_class_limit_error(label, len(classes), max_classes)
    if len(classes) > MAX_CLASSES and len(classes) > len(labels) / _MIN_ROWS_PER_CLASS:
        raise _build_class_limit_error(label, len(classes), MAX_CLASSES)
    if not classes:
        raise build_empty_label_error(label)
    if len(classes) == 1:
        raise InputError(
            f"The label column {quote_text(label)} has only one class, {quote_text(classes[0])}; "
            "add rows of a second class, or choose another label."
        )
    if not merged_classes:
        return classes, labels, []
    replaced_variants = [variant for variants in merged_classes.values() for variant in variants[1:]]
    is_replaced = np.isin(values.to_pylist(), replaced_variants)
    rows = np.flatnonzero(is_replaced[codes[labels != NO_LABEL]])
    return classes, labels, [LabelsMerged(tuple(merged_classes), row_indices=rows)]


def _build_class_limit_error(label: str, class_count: int, max_classes: int) -> InputError:
    return InputError(
        f"The label column {quote_text(label)} has {class_count:,} distinct values, over the limit of "
        f"{max_classes:,} classes, so it is probably the wrong column; choose one with a few repeated values."
    )


def _detect_decimal_separator(
    cells: pa.Table, number_profiles: list[ColumnProfile], field_separator: str | None
) -> tuple[str, list[Diagnostic]]:
    """Return the decimal separator of the unambiguous numbers, and a diagnostic if they do not determine it."""
    string_profiles = [profile for profile in number_profiles if not is_numeric_column(profile.sampled_cells)]
    if not string_profiles:
        return ".", []
    sample = collect_sampled_cells(string_profiles[:: len(string_profiles) // _MAX_DECIMAL_SAMPLE_COLUMNS + 1])
    counts = count_decimal_separators(sample.take(np.arange(0, len(sample), _DECIMAL_SAMPLE_STRIDE)))
    if not counts.point_count and not counts.comma_count:
        counts = count_decimal_separators(cells.select([profile.name for profile in string_profiles]))
    point_count, comma_count, ambiguous_cells = counts
    # Semicolon-separated files usually come from locales with a decimal comma.
    uses_semicolons = field_separator == ";"
    has_ambiguous_comma = any("," in cell for cell in ambiguous_cells)
    if point_count or comma_count:
        separator = counts.majority_separator or "."
    else:
        separator = "," if uses_semicolons and has_ambiguous_comma else "."
    is_unanimous = bool(point_count) != bool(comma_count)
    if not ambiguous_cells or is_unanimous or not (uses_semicolons or has_ambiguous_comma):
        return separator, []
    return separator, [DecimalMarkAmbiguous(ambiguous_cells[0], is_decimal_mark=separator in ambiguous_cells[0])]


def _diagnose_invalid_cells(cells: pa.Table, name: str, rows: np.ndarray) -> NonNumericCells:
    example = cast_to_strings(cells[name])[int(rows[0])].as_py()
    return NonNumericCells(name, cell_count=len(rows), example=example, row_indices=rows)


def _diagnose_case_variants(raw_features: Features, features: Features) -> Iterator[Diagnostic]:
    """Yield diagnostics for the case variants that were merged (words) and those that were kept (codes)."""
    for name, column in features.categories.items():
        if column is not (raw_column := raw_features.categories[name]):
            rows = np.flatnonzero(
                pc.not_equal(cast_to_strings(raw_column), cast_to_strings(column)).fill_null(False).to_numpy()
            )
            first_row = int(rows[0])
            yield CategoriesMerged(
                name, variant=raw_column[first_row].as_py(), canonical=column[first_row].as_py(), row_indices=rows
            )
        variant_by_key: dict[str, str] = {}
        for value in encode_categories(column)[0].to_pylist():
            if (first_variant := variant_by_key.setdefault(value.casefold(), value)) != value:
                yield CaseVariantsKept(name, first_variant, value)
                break
