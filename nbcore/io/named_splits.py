"""JSON documents that hold one table for each named split, such as `train` and `test`."""

import json
from dataclasses import replace
from itertools import chain
from typing import Any

import pyarrow as pa

from nbcore.data.column_names import deduplicate_column_names, split_column_name
from nbcore.data.original_cells import RECORD_COLUMN, build_record_column
from nbcore.data.role_reasons import RoleReason
from nbcore.data.table import RawTable
from nbcore.io.chunks import concatenate_table_chunks

_SPLIT_NAMES = frozenset(
    ("train", "training", "test", "testing", "val", "valid", "validation", "dev", "eval", "evaluation", "holdout")
)


def find_split_name(key: str) -> str | None:
    """Return the word of `key` that names a split: `train` for `train` and for `oos_train`."""
    return next((word for word in split_column_name(key) if word in _SPLIT_NAMES), None)


def _is_table(value: Any) -> bool:
    if isinstance(value, dict):
        return all(isinstance(item, list | dict) for item in value.values())
    return all(isinstance(item, list | dict) for item in value)


def find_named_splits(document: dict[str, Any]) -> list[tuple[str, Any]]:
    """Return the name and the rows of each non-empty split, or an empty list if `document` does not hold splits."""
    containers = {key: value for key, value in document.items() if value and isinstance(value, list | dict)}
    splits = [(name, value) for key, value in containers.items() if (name := find_split_name(key))]
    if not splits:
        wrapped = document.get("data") or document.get("splits")
        return find_named_splits(wrapped) if isinstance(wrapped, dict) else []
    # One such key among others is a class, as in `train`, `bus` and `taxi`.
    has_enough_splits = len(splits) > 1 or len(containers) == 1
    return splits if has_enough_splits and all(_is_table(value) for _, value in splits) else []


def concatenate_splits(splits: list[tuple[str, RawTable]]) -> RawTable:
    """Concatenate the tables of `splits`, and add a `split` column with each row's split name."""
    tables = [table for _, table in splits]
    columns = list(dict.fromkeys(chain.from_iterable(table.cells.column_names for table in tables)))
    merged = concatenate_table_chunks(tables, columns)
    split_column = deduplicate_column_names([*columns, "split"])[-1]
    split_names = pa.chunked_array([pa.repeat(name, len(table.cells)) for name, table in splits])
    original_cells = merged.original_cells
    if original_cells is not None and RECORD_COLUMN in original_cells.column_names:
        records = zip(original_cells[RECORD_COLUMN].to_pylist(), split_names.to_pylist(), strict=True)
        record_column = build_record_column(json.loads(record) | {split_column: name} for record, name in records)
        original_cells = original_cells.drop_columns(RECORD_COLUMN).append_column(RECORD_COLUMN, record_column)
    return replace(
        merged,
        original_cells=original_cells,
        cells=merged.cells.append_column(split_column, split_names),
        notes=tuple(chain.from_iterable(table.notes for table in tables)),
        declared_exclusions=merged.declared_exclusions | {split_column: RoleReason.SPLIT_NAMES},
    )
