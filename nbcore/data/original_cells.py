"""Cells in their file's own types, which scoring writes back. The model reads the same cells as strings."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from nbcore.data.conversion import build_string_array, format_json_text

# The column with each whole row, unflattened: JSON as bytes, or a Parquet row as a struct. No other name is empty.
RECORD_COLUMN = ""
# Integers up to this value are exact in float64.
_MAX_EXACT_INTEGER = 2**53
_MAX_WORKBOOK_INTEGER = 10**15
_ARROW_TYPES = {
    str: pa.string(),
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    date: pa.date32(),
    datetime: pa.timestamp("us"),
    time: pa.time64("us"),
    timedelta: pa.duration("us"),
}
_TYPE_CODES = {value_type: code for code, value_type in enumerate(_ARROW_TYPES)}


def convert_workbook_value(value: Any) -> Any:
    """Return None for an empty cell and an int for a whole number, which Calamine gives as `""` and as a float."""
    if type(value) is float and value.is_integer() and abs(value) < _MAX_WORKBOOK_INTEGER:
        return int(value)
    return None if value == "" else value


def build_record_column(records: Iterable[dict[str, Any]]) -> pa.Array:
    """Return `records` as the values of `RECORD_COLUMN`."""
    return pa.array(map(_encode_record, records), pa.large_binary())


def _encode_record(record: dict[str, Any]) -> bytes:
    try:
        return msgspec.json.encode(record)
    except UnicodeEncodeError:
        # JSON can hold a lone surrogate, which UTF-8 cannot encode.
        return format_json_text(record).encode(errors="replace")


def build_original_column(values: Sequence[Any]) -> pa.Array:
    """Return `values` as a column of one type or, if they need several, as a union. Nested values become JSON text."""
    value_types = set(map(type, values)) - {type(None)}
    if value_types <= {str}:
        return build_string_array(values)
    if value_types <= {int, float} and all(type(item) is not int or abs(item) <= _MAX_EXACT_INTEGER for item in values):
        return pa.array(values, pa.float64() if float in value_types else pa.int64())
    if value_types in ({bool}, {date}):
        return pa.array(values)
    if value_types <= {str, list, dict}:
        return build_string_array(map(_convert_to_scalar, values))
    return _build_union_column(values)


def _convert_to_scalar(value: Any) -> Any:
    is_supported = value is None or (type(value) in _ARROW_TYPES and (type(value) is not int or abs(value) < 2**63))
    return value if is_supported else format_json_text(value)


def _build_union_column(values: Sequence[Any]) -> pa.Array:
    members: list[list[Any]] = [[] for _ in _ARROW_TYPES]
    codes = np.empty(len(values), np.int8)
    offsets = np.empty(len(values), np.int32)
    for index, value in enumerate(map(_convert_to_scalar, values)):
        codes[index] = code = _TYPE_CODES.get(type(value), _TYPE_CODES[str])
        offsets[index] = len(members[code])
        members[code].append(value)
    children = [
        build_string_array(member) if value_type is str else pa.array(member, arrow_type)
        for member, (value_type, arrow_type) in zip(members, _ARROW_TYPES.items(), strict=True)
    ]
    return pa.UnionArray.from_dense(pa.array(codes), pa.array(offsets), children)


def concatenate_original_cells(tables: Sequence[pa.Table]) -> pa.Table:
    """Concatenate `tables`, which may differ in their columns and types. A missing column is null."""
    if all(table.schema == tables[0].schema for table in tables):
        return pa.concat_tables(tables)
    parts_by_table = [dict(zip(table.column_names, table.columns, strict=True)) for table in tables]
    columns = {}
    for name in dict.fromkeys(name for parts in parts_by_table for name in parts):
        parts = [
            table_parts.get(name) or pa.chunked_array([pa.nulls(len(table))])
            for table, table_parts in zip(tables, parts_by_table, strict=True)
        ]
        if len({part.type for part in parts}) == 1:
            columns[name] = pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)
        else:
            columns[name] = build_original_column([value for part in parts for value in part.to_pylist()])
    return pa.table(columns)
