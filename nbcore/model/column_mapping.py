"""Map the columns of an input table to the features of a fitted model."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.categories import (
    CaseSensitiveCategories,
    KnownCategories,
    canonicalize_categories,
    list_na_value_columns,
)
from nbcore.data.column_names import TEXT_NAMES, is_name_in
from nbcore.data.conversion import NA_MARKERS, cast_to_strings
from nbcore.data.count_block import find_invalid_columns, parse_count_matrix
from nbcore.data.diagnostics.base import Diagnostic
from nbcore.data.diagnostics.schema import NonNumericCells
from nbcore.data.diagnostics.scoring import TextColumnSubstituted
from nbcore.data.feature_kinds import COUNT_BLOCK_NAME, expand_count_block, get_count_columns, get_exact_columns
from nbcore.data.features import parse_features_with_invalid_rows
from nbcore.data.labels import encode_labels
from nbcore.data.number_parsing import count_decimal_separators
from nbcore.data.table import Features, RawTable
from nbcore.data.typed_labels import encode_exact_labels
from nbcore.errors import InputError
from nbcore.formatting.strings import format_quoted_list, quote_text
from nbcore.model.classifier import Model
from nbcore.model.column_inference import find_label_column, find_only_text_column
from nbcore.model.column_matcher import ColumnMatcher
from nbcore.setting_specs import Stage
from nbcore.settings import ColumnKind, ScoringSettings, Settings

_DECIMAL_SAMPLE_ROWS = 5000
# The values of `RawTable.format` that tell a missing cell from a string.
_FORMATS_WITH_NULLS = ("table", "Parquet", "JSON", "JSON Lines")
# A table is a count matrix if this fraction of its columns, or of the model's, match. The others count as 0.
_MIN_MATCHED_COUNT_FRACTION = 0.25


@dataclass(frozen=True)
class ColumnMapping:
    """Which columns of an input table hold the features and the label, and how to parse them."""

    kinds: dict[str, ColumnKind]
    # The table's column name for each feature, and for each count column that it has.
    source_columns: dict[str, str]
    # The table's label column, if it has one.
    label_column: str | None
    decimal_separator: str | None
    # None while a new model is counted, because its categories are canonicalized after the last batch.
    known_categories: KnownCategories | None = None
    # The category features in which `NA` is a value.
    keep_na: tuple[str, ...] = ()
    reader_version: int = 2
    diagnostics: tuple[Diagnostic, ...] = ()
    # Whether the labels are Python strings, whose case variants are distinct classes.
    has_exact_labels: bool = False
    # By feature, the value that a cell stands for. See `_build_cell_aliases`.
    cell_aliases: dict[str, dict[str, str | None]] = field(default_factory=dict)

    @classmethod
    def from_kinds(cls, kinds: dict[str, ColumnKind], label_column: str | None, decimal_separator: str | None) -> Self:
        """Return the identity mapping, for a table whose columns are named as in `kinds`."""
        return cls(
            kinds=kinds,
            source_columns={name: name for name in expand_count_block(kinds)},
            label_column=label_column,
            decimal_separator=decimal_separator,
        )

    @classmethod
    def from_table(
        cls,
        table: RawTable,
        model: Model,
        label: str | None = None,
        decimal_separator: str | None = None,
        assigned_columns: Mapping[str, str] | None = None,
    ) -> Self:
        """Apply `match_source_columns`. `label` and `decimal_separator` override the model settings."""
        kinds = model.kinds
        column_names = table.cells.column_names
        matcher = ColumnMatcher(column_names, expand_count_block(kinds))
        if label is not None and not matcher.find_label(label):
            raise InputError(
                f"The label setting is invalid: there is no column called {quote_text(label)}; "
                f"use one of {format_quoted_list(column_names, 20)}."
            )
        source_columns = match_source_columns(table, model, label, assigned_columns)
        if missing_columns := list_missing_features(model, source_columns):
            noun, pronoun = ("columns", "them") if len(missing_columns) > 1 else ("column", "it")
            raise InputError(
                f"The file lacks the {noun} {format_quoted_list(missing_columns)}, which the model needs; "
                f"add {pronoun}, or assign another column in the Score page's menu or with predict --column. "
                f"Its columns are {format_quoted_list(column_names, 12)}."
            )
        named_columns = match_column_names(table, model) | dict(assigned_columns or {})
        diagnostics = tuple(
            TextColumnSubstituted(name, source)
            for name, source in source_columns.items()
            if name not in named_columns and len(column_names) > 1
        )
        label = label or model.settings.label
        if (count_columns := get_count_columns(kinds)) and COUNT_BLOCK_NAME not in source_columns:
            source_columns |= match_count_columns(table.cells, count_columns, matcher, label)
        numeric_table = table.cells.select([source_columns[name] for name, kind in kinds.items() if kind == "number"])
        if decimal_separator is None:
            decimal_separator = detect_decimal_separator(numeric_table)
        known_categories = get_known_categories(model)
        label_column = matcher.find_label(label) if label else None
        return cls(
            kinds=kinds,
            source_columns=source_columns,
            label_column=None if label_column in source_columns.values() else label_column,
            decimal_separator=decimal_separator or model.settings.decimal,
            known_categories=known_categories,
            keep_na=(*model.settings.keep_na, *list_na_value_columns(known_categories)),
            reader_version=model.settings.reader_version,
            diagnostics=diagnostics,
            cell_aliases={
                name: _build_cell_aliases(known_categories[name].to_pylist())
                for name in get_exact_columns(kinds)
                if table.format not in _FORMATS_WITH_NULLS
            },
        )

    def infer_label_column(self, cells: pa.Table, model: Model, *, is_required: bool = False) -> Self:
        """If no label column matched by name, look for one in `cells` by its values. See `find_label_column`."""
        if self.label_column is not None:
            return self
        candidates = _exclude_columns(cells, set(self.source_columns.values()))
        return replace(self, label_column=find_label_column(candidates, model, is_required=is_required))

    def encode_label_cells(self, column: pa.Array | pa.ChunkedArray) -> tuple[tuple[str, ...], np.ndarray]:
        """Return the classes of `column` in natural order, and each row's class index or NO_LABEL."""
        return encode_exact_labels(column) if self.has_exact_labels else encode_labels(column, self.reader_version)

    def find_empty_columns(self, cells: pa.Table, features: Features) -> list[str]:
        """Return the source columns that have no value in `cells`, from which `features` was extracted."""
        text_columns = [name for name in features.get_columns("text") if name in self.source_columns]
        has_numbers = np.isfinite(features.numbers).any(axis=1)
        has_values = dict(zip(features.get_columns("number"), has_numbers, strict=True))
        has_values |= {name: column.null_count < len(column) for name, column in features.categories.items()}
        has_values |= {name: _has_text(cells[self.source_columns[name]]) for name in text_columns}
        return [self.source_columns[name] for name, is_filled in has_values.items() if not is_filled]

    def resolve_cell_aliases(self, table: pa.Table) -> pa.Table:
        """Return `table` with `cell_aliases` applied to the source columns."""
        for feature, aliases in self.cell_aliases.items():
            name = self.source_columns[feature]
            cells = cast_to_strings(table[name])
            indices = pc.index_in(cells, pa.array(list(aliases), pa.string()))
            resolved = pc.if_else(indices.is_valid(), pa.array(aliases.values(), pa.string()).take(indices), cells)
            table = table.set_column(table.schema.get_field_index(name), name, resolved)
        return table

    def extract_features(self, table: pa.Table) -> tuple[Features, dict[str, int]]:
        """Return the features of `table` and the non-numeric cell count of each numeric column.

        Non-numeric cells raise no error here, because they may fill one batch without filling the column.
        """
        names = [name for name in self.source_columns if name in self.kinds or COUNT_BLOCK_NAME in self.kinds]
        table = self.resolve_cell_aliases(table)
        cells = table.select([self.source_columns[name] for name in names]).rename_columns(names)
        features, invalid_rows = parse_features_with_invalid_rows(
            cells, self.kinds, self.decimal_separator, self.keep_na, is_batch=True
        )
        invalid_counts = {name: len(invalid_rows.get(name, ())) for name in features.get_columns("number")}
        if self.known_categories:
            features = canonicalize_categories(features, self.known_categories)
        return features, invalid_counts


def match_column_names(table: RawTable, model: Model) -> dict[str, str]:
    """Return the column of `table` for each feature that has a namesake there, ignoring case and spacing."""
    matcher = ColumnMatcher(table.cells.column_names, model.kinds)
    return {name: source for name in model.kinds if (source := matcher.find_column(name))}


def match_source_columns(
    table: RawTable, model: Model, label: str | None = None, assigned_columns: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Return the column of `table` for each feature that has one: from `assigned_columns`, or else by name.

    The only text column of a model also matches the only text column of `table`, other than `label`.
    """
    matcher = ColumnMatcher(table.cells.column_names, model.kinds)
    columns = match_column_names(table, model)
    for feature, column in (assigned_columns or {}).items():
        for name, names, owner in ((feature, list(model.kinds), "model"), (column, table.cells.column_names, "file")):
            if name not in names:
                raise InputError(
                    f"Cannot assign {quote_text(column)} to {quote_text(feature)}: the {owner} has no column called "
                    f"{quote_text(name)}; use {format_quoted_list(names, 20, 'or')}."
                )
        columns[feature] = column
    may_be_counts = COUNT_BLOCK_NAME in model.kinds and table.cells.num_columns > 1
    if list(model.kinds.values()) == ["text"] and not columns and not may_be_counts:
        label = label or model.settings.label
        # Generated names such as `column_1` do not identify the label of a one-column file.
        excluded_names = {matcher.find_column(label) if label and table.cells.num_columns > 1 else None}
        if column_name := find_only_text_column(_exclude_columns(table.cells, excluded_names)):
            columns = dict.fromkeys(model.kinds, column_name)
    return {name: columns[name] for name in model.kinds if name in columns}


def list_missing_features(model: Model, source_columns: Collection[str]) -> list[str]:
    """Return the features of `model` that need a column of their own and are not in `source_columns`."""
    return [name for name in model.kinds if name not in source_columns and name != COUNT_BLOCK_NAME]


def detect_decimal_separator(number_cells: pa.Table) -> str | None:
    """Return the decimal separator of the first rows of `number_cells`, or None if they do not determine it."""
    return count_decimal_separators(number_cells[:_DECIMAL_SAMPLE_ROWS]).majority_separator


def build_reader_settings(model: Model, overrides: Settings) -> Settings:
    """Return the reader settings of `overrides` with the reader version of `model`.

    Its column names identify the header row, and its class names identify a label at the start or end of a line.
    """
    reader_options = overrides.get_stage_values(Stage.READER)
    reader_options["reader_version"] = model.settings.reader_version
    reader_options["class_names"] = {name: name for name in model.classes}
    return Settings(label=overrides.label or model.settings.label, features=tuple(model.kinds), **reader_options)


def build_scoring_settings(
    model: Model, overrides: Settings, assigned_columns: Mapping[str, str] | None = None
) -> Settings:
    """Like `build_reader_settings`, for a file whose rows are scored. `assigned_columns` renames features."""
    names = {COUNT_BLOCK_NAME: "text", **(assigned_columns or {})}
    kinds = {names.get(name, name): kind for name, kind in model.kinds.items()}
    settings = build_reader_settings(model, overrides).with_changes(features=tuple(kinds), kinds=kinds)
    return ScoringSettings(**vars(settings))


def get_known_categories(model: Model) -> KnownCategories:
    """Return the values that `model` has counted in each categorical column."""
    categories = {column: term_counts.vocabulary.terms for column, term_counts in model.counts.category_counts.items()}
    if model.counts.origin is None:
        return categories
    for column, encoding in model.counts.origin.category_encodings.items():
        categories[column] = pa.concat_arrays([categories[column], pa.array(list(encoding.aliases), pa.string())])
    return CaseSensitiveCategories(categories)


def _build_cell_aliases(categories: list[str]) -> dict[str, str | None]:
    """Return the values that cells of a delimited file or a workbook stand for, unless they are in `categories`.

    An empty cell or a marker such as `NA` is missing, as in `pandas.read_csv`. The reader drops the space after a
    separator, which pandas keeps as the start of a category.
    """
    aliases: dict[str, str | None] = dict.fromkeys(("", *NA_MARKERS))
    aliases |= {category.lstrip(" "): category for category in categories if category.strip()}
    known_values = set(categories)
    return {cell: value for cell, value in aliases.items() if cell not in known_values}


def diagnose_invalid_cells(column: str, invalid_count: int, valid_count: int) -> NonNumericCells:
    """Return the diagnostic for `invalid_count` non-numeric cells in `column`; raise InputError if none is valid."""
    if not valid_count:
        raise InputError(
            f"Column {quote_text(column)} should hold numbers, but none of its cells is numeric; "
            "check the column name and the decimal setting."
        )
    return NonNumericCells(column, invalid_count)


def diagnose_number_columns(features: Features, invalid_counts: Mapping[str, int]) -> list[Diagnostic]:
    """Apply `diagnose_invalid_cells` to the results of `ColumnMapping.extract_features`."""
    return [
        diagnose_invalid_cells(column, invalid_count, int(np.isfinite(values).sum()))
        for (column, invalid_count), values in zip(invalid_counts.items(), features.numbers, strict=True)
        if invalid_count
    ]


def match_count_columns(
    cells: pa.Table, count_columns: tuple[str, ...], matcher: ColumnMatcher, label: str | None
) -> dict[str, str]:
    """Return the table's name for each of `count_columns` that it has, or else its column of messages."""
    column_names = cells.column_names
    label_column = label and matcher.find_column(label)
    sources = {
        name: source for name in count_columns if (source := matcher.find_column(name)) and source != label_column
    }
    # Words such as "text" and "id" are also the names of ordinary columns, so a few matches prove nothing.
    if len(sources) < _MIN_MATCHED_COUNT_FRACTION * len(count_columns):
        for name in column_names:
            if is_name_in(name, TEXT_NAMES) and not _holds_counts(cells, name):
                return {COUNT_BLOCK_NAME: name}
    if len(sources) < _MIN_MATCHED_COUNT_FRACTION * min(len(count_columns), len(column_names)):
        raise InputError(
            f"The file has only {len(sources):,} of the model's {len(count_columns):,} count columns, such as "
            f"{format_quoted_list(count_columns, 3)}; add them, or give the messages in a column called “text”."
        )
    return sources


def _holds_counts(cells: pa.Table, column: str) -> bool:
    return not len(find_invalid_columns(parse_count_matrix(cells[:_DECIMAL_SAMPLE_ROWS], [column])))


def _exclude_columns(cells: pa.Table, names: Collection[str | None]) -> pa.Table:
    return cells.select([index for index, name in enumerate(cells.column_names) if name not in names])


def _has_text(column: pa.ChunkedArray) -> bool:
    # The first rows nearly always decide, which saves a pass over the column.
    return any(
        pc.any(pc.match_substring_regex(cast_to_strings(part), r"\S")).as_py() for part in (column[:100], column)
    )
