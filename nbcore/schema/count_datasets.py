"""Datasets with count columns or present-or-absent columns.

Both are first replaced by ordinary columns, to which the usual inference of the label and the roles applies: all count
columns by one column of messages, and each present-or-absent column by one with two categories.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from nbcore.data.column_names import LABEL_KEYWORDS, has_name_keyword
from nbcore.data.conversion import parse_categories
from nbcore.data.count_block import CountBlock
from nbcore.data.diagnostics.schema import LabelAmbiguous
from nbcore.data.feature_kinds import COUNT_BLOCK_NAME, FeatureKinds, get_presence_columns
from nbcore.data.features import parse_presence_column
from nbcore.data.one_hot import get_one_hot_columns
from nbcore.data.role_reasons import RoleReason
from nbcore.data.table import ColumnRole, Dataset, RawTable
from nbcore.limits import MAX_CLASSES
from nbcore.schema.count_detection import (
    CountColumns,
    detect_count_columns,
    find_presence_columns,
    unpack_block_settings,
)
from nbcore.schema.profiling import HIGH_DISTINCT_RATIO, MIN_SIGNIFICANT_ROWS, profile_table
from nbcore.schema.row_sampling import take_sorted_rows
from nbcore.settings import ColumnKind, Settings

type DatasetBuilder = Callable[[RawTable, Settings], Dataset]

_COUNT_LABEL_KEYWORDS = LABEL_KEYWORDS | {"prediction"}
# The counts of a word are mostly 0, with a tail of values that occur once. Class numbers are spread more evenly.
_MAX_LABEL_MODE_FRACTION = 0.95
_MAX_LABEL_SINGLETON_FRACTION = 0.2
_MIN_EVEN_CLASS_FRACTION = 0.05


def build_dataset_with_counts(table: RawTable, settings: Settings, build: DatasetBuilder) -> Dataset:
    """Return `build(table, settings)`, with any count columns as one feature and any absences as a category."""
    reserved_names = {table.declared_label, settings.split_column, *table.declared_exclusions}
    reserved_names.update(get_one_hot_columns(settings.label, table.cells.column_names))
    counts = detect_count_columns(table.cells, settings, table.declared_kinds, reserved_names)
    if counts and (block_kind := settings.kinds.get(COUNT_BLOCK_NAME)) in ("number", "category"):
        label = settings.label or table.declared_label or _find_label_candidate(table, counts)
        settings = unpack_block_settings(settings, [name for name in counts.names if name != label], block_kind)
        counts = None
    if "count" in table.declared_kinds.values():
        # Declared counts that stay outside the block are numbers.
        declared_kinds: dict[str, ColumnKind] = {
            name: "number" if kind == "count" else kind for name, kind in table.declared_kinds.items()
        }
        table = replace(table, declared_kinds=declared_kinds)
    if counts is None:
        return _build_with_presence_columns(table, settings, build)
    label_candidate = None if settings.label or table.declared_label else _find_label_candidate(table, counts)
    dataset = _build_with_block(table, settings, counts.build_block(label_candidate), build)
    if label_candidate is None or label_candidate == dataset.label_column:
        return dataset
    has_all_evidence = all(_score_label_candidate(counts, counts.names.index(label_candidate)))
    if not has_all_evidence or has_name_keyword(dataset.label_column, _COUNT_LABEL_KEYWORDS):
        return _build_with_block(table, settings, counts.build_block(), build)
    # Class numbers under a label's name take precedence over the other column's position, with a diagnostic.
    diagnostic = LabelAmbiguous(label_candidate, (dataset.label_column,))
    labeled_settings = settings.with_changes(label=label_candidate)
    dataset = _build_with_block(table, labeled_settings, counts.build_block(label_candidate), build)
    roles = (
        replace(role, reason=RoleReason.LABEL_NAME) if role.column == label_candidate else role
        for role in dataset.roles
    )
    return replace(dataset, roles=tuple(roles), notes=(*dataset.notes, diagnostic))


def _find_label_candidate(table: RawTable, counts: CountColumns) -> str | None:
    """Return the first or last count column if it may hold class numbers. No other count column can be the label."""
    count_names = set(counts.names)
    other_cells = table.cells.select([name for name in table.cells.column_names if name not in count_names])
    has_other_candidate = any(
        profile.kind == "category"
        and 2 <= profile.class_count <= min(MAX_CLASSES, HIGH_DISTINCT_RATIO * profile.labeled_count)
        for profile in profile_table(other_cells, table.declared_kinds)
    )
    score_candidate = partial(_score_label_candidate, counts)
    index = max(len(counts.names) - 1, 0, key=score_candidate)
    if len(counts.names) == 1 or (has_other_candidate and not score_candidate(index)[0]):
        return None
    return counts.names[index]


def _score_label_candidate(counts: CountColumns, index: int) -> tuple[bool, ...]:
    """Return the evidence that the column at `index` holds classes, strongest first."""
    frequencies = np.unique(counts.get_values(index), return_counts=True)[1]
    has_class_values = (
        frequencies.max() <= _MAX_LABEL_MODE_FRACTION * frequencies.sum()
        and np.mean(frequencies == 1) <= _MAX_LABEL_SINGLETON_FRACTION
    )
    has_label_name = len(frequencies) > 1 and has_name_keyword(counts.names[index], _COUNT_LABEL_KEYWORDS)
    has_no_tail = has_class_values and frequencies.min() >= _MIN_EVEN_CLASS_FRACTION * frequencies.sum()
    return has_class_values and has_label_name, has_no_tail, has_label_name, has_class_values


def _build_with_block(table: RawTable, settings: Settings, block: CountBlock, build: DatasetBuilder) -> Dataset:
    count_names = set(block.columns)
    all_names = table.cells.column_names
    block_index = all_names.index(block.columns[0])
    cells = table.cells.select([name for name in all_names if name not in count_names])
    cells = cells.add_column(block_index, COUNT_BLOCK_NAME, block.format_messages())
    kinds = {name: kind for name, kind in settings.kinds.items() if name not in count_names}
    features = settings.features and tuple(
        dict.fromkeys(COUNT_BLOCK_NAME if name in count_names else name for name in settings.features)
    )
    if features is None or COUNT_BLOCK_NAME in features:
        kinds[COUNT_BLOCK_NAME] = "text"
    dataset = _build_with_presence_columns(
        replace(table, cells=cells, declared_kinds=table.declared_kinds | {COUNT_BLOCK_NAME: "text"}),
        settings.with_changes(kinds=kinds, features=features),
        build,
    )
    if dataset.source:
        block = block.take_rows(dataset.source.row_indices)
    feature_kinds = dataset.features.kinds
    is_used = COUNT_BLOCK_NAME in feature_kinds
    block_role = ColumnRole(
        COUNT_BLOCK_NAME,
        kind="count" if is_used else None,
        inferred_kind="count",
        reason=RoleReason.WORD_COUNTS if is_used else RoleReason.NOT_SELECTED,
        category_count=len(block.columns),
    )
    presence_columns = get_presence_columns(feature_kinds)
    return replace(
        _restore_cells(dataset, table.cells),
        features=replace(
            dataset.features,
            kinds=FeatureKinds(feature_kinds, block.columns, presence_columns),
            count_block=block if is_used else None,
        ),
        roles=tuple(block_role if role.column == COUNT_BLOCK_NAME else role for role in dataset.roles),
    )


def _build_with_presence_columns(
    table: RawTable, settings: Settings, build: DatasetBuilder, rejected_names: Collection[str] = ()
) -> Dataset:
    """`rejected_names` are left as they are, so that the usual exclusions apply to them."""
    skipped_names = {table.declared_label, *rejected_names}
    names = [name for name in find_presence_columns(table.cells, settings) if name not in skipped_names]
    if not names:
        return build(table, settings)
    columns = dict(zip(table.cells.column_names, table.cells.columns, strict=True))
    columns |= {name: parse_presence_column(columns[name]) for name in names}
    dataset = _restore_cells(build(replace(table, cells=pa.table(columns)), settings), table.cells)
    if leaking_names := [name for name in names if _is_present_in_one_class(dataset.cells[name], dataset.labels)]:
        return _build_with_presence_columns(table, settings, build, {*rejected_names, *leaking_names})
    kinds = FeatureKinds(dataset.features.kinds, presence_columns=names)
    return replace(dataset, features=replace(dataset.features, kinds=kinds))


def _is_present_in_one_class(column: pa.ChunkedArray, labels: np.ndarray) -> bool:
    present_labels = labels[parse_categories(column).is_valid().to_numpy()]
    return len(present_labels) >= MIN_SIGNIFICANT_ROWS and present_labels.min() == present_labels.max()


def _restore_cells(dataset: Dataset, original: pa.Table) -> Dataset:
    """Return `dataset` with the cells of `original`, followed by any derived columns, such as a combined label."""

    def restore_table(cells: pa.Table, built: pa.Table) -> pa.Table:
        known_names = {*cells.column_names, COUNT_BLOCK_NAME}
        for name in built.column_names:
            if name not in known_names:
                cells = cells.append_column(name, built[name])
        return cells

    if (source := dataset.source) is None:
        return replace(dataset, cells=restore_table(original, dataset.cells))
    return replace(
        dataset,
        cells=restore_table(take_sorted_rows(original, source.row_indices), dataset.cells),
        source=replace(source, cells=restore_table(original, source.cells)),
    )
