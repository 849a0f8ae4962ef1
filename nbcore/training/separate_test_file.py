"""Appending the rows of a test file to a dataset whose label and roles come from the training file alone."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from nbcore.data.categories import list_na_value_columns
from nbcore.data.conversion import cast_to_strings, encode_categories
from nbcore.data.diagnostics.base import Diagnostic
from nbcore.data.diagnostics.splitting import InTestFile, SeparateTestFile
from nbcore.data.feature_kinds import COUNT_BLOCK_NAME, get_count_columns
from nbcore.data.labels import NO_LABEL, UNKNOWN_LABEL, encode_labels, get_natural_sort_key, match_labels
from nbcore.data.one_hot import append_one_hot_label
from nbcore.data.table import NOT_IN_SOURCE, Dataset, Features, RawTable, SourceRows
from nbcore.errors import InputError
from nbcore.formatting.strings import format_quoted_list, quote_text
from nbcore.limits import MAX_CLASSES
from nbcore.model.column_mapping import (
    ColumnMapping,
    detect_decimal_separator,
    diagnose_number_columns,
    match_count_columns,
)
from nbcore.model.column_matcher import ColumnMatcher


def append_test_rows(dataset: Dataset, test_table: RawTable, keep_na: tuple[str, ...] = ()) -> Dataset:
    """Return `dataset` followed by the labeled rows of `test_table`, whose columns are matched by name."""
    cells = _match_columns(test_table.cells, dataset)
    classes, labels = _encode_test_labels(cells[dataset.label_column], dataset)
    is_labeled = labels != NO_LABEL
    cells, labels = cells.filter(is_labeled), labels[is_labeled]
    features, cell_diagnostics = _parse_test_features(cells, dataset, keep_na)
    features = _concatenate_features(dataset.features, features)

    diagnostics: list[Diagnostic] = [SeparateTestFile(unlabeled_count=len(is_labeled) - len(labels))]
    diagnostics += map(InTestFile, (*test_table.notes, *cell_diagnostics))
    source = dataset.source or SourceRows(dataset.cells, np.arange(dataset.row_count))
    sorted_classes = tuple(sorted(classes, key=get_natural_sort_key))
    sorted_indices = np.array([sorted_classes.index(name) for name in classes], dataset.labels.dtype)
    return replace(
        dataset,
        cells=_concatenate_cells(dataset.cells, cells),
        classes=sorted_classes,
        labels=sorted_indices[np.concatenate([dataset.labels, labels])],
        features=features,
        deduplication_text=features.messages,
        notes=(*dataset.notes, *diagnostics),
        test_file_row_count=len(labels),
        source=replace(source, row_indices=np.append(source.row_indices, np.full(len(labels), NOT_IN_SOURCE))),
    )


def _match_columns(cells: pa.Table, dataset: Dataset) -> pa.Table:
    """Return the columns of `cells` that `dataset` has, under its names. The label and the features are required."""
    names = dataset.cells.column_names
    matcher = ColumnMatcher(cells.column_names, names)
    columns = {name: cells[source] for name in names if (source := matcher.find_column(name))}
    if count_columns := get_count_columns(dataset.features.kinds):
        sources = match_count_columns(cells, count_columns, matcher, dataset.label_column)
        columns |= {name: cells[source] for name, source in sources.items()}
    matched = append_one_hot_label(pa.table(columns), dataset.label_column)
    matched_names = {*matched.column_names, COUNT_BLOCK_NAME}
    if missing_names := [name for name in (dataset.label_column, *dataset.features.kinds) if name not in matched_names]:
        raise InputError(
            f"The test file has no column called {format_quoted_list(missing_names, conjunction='or')}; name its "
            f"columns as in the training file. Its columns are {format_quoted_list(cells.column_names, 12)}."
        )
    return matched


def _encode_test_labels(column: pa.ChunkedArray, dataset: Dataset) -> tuple[tuple[str, ...], np.ndarray]:
    """Return the classes of `dataset` followed by those that only `column` has, and each row's index or NO_LABEL."""
    labels = match_labels(column, dataset.classes)
    is_unknown = labels == UNKNOWN_LABEL
    new_classes, new_labels = encode_labels(column.filter(is_unknown))
    if not (labels >= 0).any() or len(new_classes) > MAX_CLASSES:
        found = f"holds {format_quoted_list(new_classes, 3)}" if new_classes else "is empty"
        raise InputError(
            f"The test file's label column {quote_text(dataset.label_column)} {found}; "
            f"label its rows with the training file's classes ({format_quoted_list(dataset.classes)})."
        )
    labels[is_unknown] = len(dataset.classes) + new_labels
    return (*dataset.classes, *new_classes), labels


def _parse_test_features(
    cells: pa.Table, dataset: Dataset, keep_na: tuple[str, ...]
) -> tuple[Features, list[Diagnostic]]:
    kinds = dataset.features.kinds
    number_cells = cells.select(dataset.features.get_columns("number"))
    known_categories = {name: encode_categories(values)[0] for name, values in dataset.features.categories.items()}
    mapping = replace(
        ColumnMapping.from_kinds(kinds, None, detect_decimal_separator(number_cells) or dataset.decimal_separator),
        source_columns={name: name for name in cells.column_names},
        known_categories=known_categories,
        keep_na=(*keep_na, *list_na_value_columns(known_categories)),
    )
    features, invalid_counts = mapping.extract_features(cells)
    return features, diagnose_number_columns(features, invalid_counts)


def _concatenate_columns(first: pa.ChunkedArray, second: pa.ChunkedArray) -> pa.ChunkedArray:
    if first.type != second.type:
        first, second = cast_to_strings(first), cast_to_strings(second)
    return pa.chunked_array([*first.chunks, *second.chunks], first.type)


def _concatenate_cells(first: pa.Table, second: pa.Table) -> pa.Table:
    """Append the rows of `second`, with nulls in the columns that it lacks."""
    second_columns = dict(zip(second.column_names, second.columns, strict=True))
    return pa.table(
        {
            name: _concatenate_columns(
                column, second_columns.get(name) or pa.chunked_array([pa.nulls(second.num_rows, column.type)])
            )
            for name, column in zip(first.column_names, first.columns, strict=True)
        }
    )


def _concatenate_features(first: Features, second: Features) -> Features:
    return replace(
        first,
        row_count=first.row_count + second.row_count,
        messages=first.messages and _concatenate_columns(first.messages, second.messages),
        count_block=first.count_block and second.count_block and first.count_block.concatenate_rows(second.count_block),
        numbers=np.concatenate([first.numbers, second.numbers], axis=1),
        categories={
            name: _concatenate_columns(values, second.categories[name]) for name, values in first.categories.items()
        },
    )
