"""Writers that return scored rows with the types and nesting of their input file."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime, time
from itertools import chain
from typing import IO, Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from nbcore.data.conversion import build_string_array, format_json_text
from nbcore.data.original_cells import RECORD_COLUMN, concatenate_original_cells
from nbcore.data.table import RawTable
from nbcore.io.formula_escaping import escape_table_formulas
from nbcore.io.writers import BYTE_ORDER_MARK, XLSX_MAX_DIGITS, XLSX_MAX_ROWS, format_nested_columns, serialize_xlsx

OUTPUT_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".parquet")
_WRITE_BATCH_ROWS = 8192
_CONVERSION_ERRORS = (pa.ArrowException, OverflowError)


def restore_original_cells(scored: pa.Table, input_column_count: int, original_cells: pa.Table | None) -> pa.Table:
    """Replace the first `input_column_count` columns of `scored` with their namesakes in `original_cells`.

    Unflattened records, if any, are inserted as `RECORD_COLUMN` between those columns and the predictions.
    """
    if original_cells is None:
        return scored
    originals = dict(zip(original_cells.column_names, original_cells.columns, strict=True))
    columns = list(zip(scored.column_names, scored.columns, strict=True))
    restored = {name: originals.get(name, column) for name, column in columns[:input_column_count]}
    reserved_names = set(restored)
    if RECORD_COLUMN in originals:
        # The key of a nested object is not a column name, but a prediction column must not replace it.
        reserved_names |= {name.partition(".")[0] for name in restored}
        restored[RECORD_COLUMN] = originals[RECORD_COLUMN]
    for name, column in columns[input_column_count:]:
        restored[f"{name}_2" if name in reserved_names else name] = column
    return pa.table(restored)


def write_scored_tables(tables: Iterator[pa.Table], file: IO[bytes], suffix: str, source: RawTable) -> None:
    """Write `tables`, from `restore_original_cells`, in the format of `suffix`. `source` is any batch of the input."""
    match suffix:
        case ".xlsx":
            _write_workbook(tables, file, source)
        case ".jsonl":
            _write_json_lines(tables, file)
        case ".parquet":
            _write_parquet(tables, file)
        case _:
            _write_delimited(tables, file, "\t" if suffix == ".tsv" else ",")


def drop_record_column(table: pa.Table) -> pa.Table:
    """Return `table` for a format without nesting, in which a nested key is a column such as `user.name`."""
    return table.drop_columns(RECORD_COLUMN) if RECORD_COLUMN in table.column_names else table


def _parse_lossless_numbers(table: pa.Table, input_column_count: int) -> pa.Table:
    """Parse each input column of delimited text whose cells a worksheet shows unchanged as numbers, unlike `007`."""
    columns = table.columns
    for index, column in enumerate(columns[:input_column_count]):
        with suppress(pa.ArrowInvalid):
            texts = pc.if_else(pc.equal(column, ""), None, column)
            numbers = texts.cast(pa.float64())
            is_lossless = pc.and_(pc.equal(numbers.cast(pa.string()), texts), pc.is_finite(numbers))
            if pc.all(pc.and_(is_lossless, pc.less_equal(pc.binary_length(texts), XLSX_MAX_DIGITS))).as_py():
                columns[index] = numbers
    return pa.table(columns, table.column_names)


def _write_delimited(tables: Iterator[pa.Table], file: IO[bytes], separator: str) -> None:
    file.write(BYTE_ORDER_MARK)
    for index, table in enumerate(tables):
        options = csv.WriteOptions(include_header=index == 0, delimiter=separator, batch_size=_WRITE_BATCH_ROWS)
        csv.write_csv(escape_table_formulas(format_nested_columns(drop_record_column(table))), file, options)


def _write_json_lines(tables: Iterator[pa.Table], file: IO[bytes]) -> None:
    encoder = msgspec.json.Encoder(enc_hook=str, decimal_format="number")
    for table in tables:
        for start in range(0, len(table), _WRITE_BATCH_ROWS):
            file.write(encoder.encode_lines(_list_records(table[start : start + _WRITE_BATCH_ROWS])))


def _write_workbook(tables: Iterator[pa.Table], file: IO[bytes], source: RawTable) -> None:
    buffered = []
    for table in tables:
        buffered.append(drop_record_column(table))
        if sum(map(len, buffered)) > XLSX_MAX_ROWS:
            break
    table = concatenate_original_cells(buffered)
    if source.separator:
        table = _parse_lossless_numbers(table, source.cells.num_columns)
    file.write(serialize_xlsx(table, parse_percentages=source.format == "workbook"))


def _write_parquet(tables: Iterator[pa.Table], file: IO[bytes]) -> None:
    """Write Parquet. A column whose values have no common type is written as text."""
    import pyarrow.parquet as pq

    tables = map(_expand_struct_records, tables)
    first_table = next(tables)
    tables = chain([first_table], tables)
    if RECORD_COLUMN in first_table.column_names or any(pa.types.is_union(item.type) for item in first_table.schema):
        tables = _unify_column_types(tables)
    first_table = next(tables)
    with pq.ParquetWriter(file, first_table.schema) as writer:
        for table in chain([first_table], tables):
            writer.write_table(table)


def _select_predictions(table: pa.Table) -> pa.Table:
    return table.select(range(table.column_names.index(RECORD_COLUMN) + 1, table.num_columns))


def _expand_struct_records(table: pa.Table) -> pa.Table:
    """Replace the flattened input columns of `table` with the fields of its records, if those are structs."""
    if RECORD_COLUMN not in table.column_names or not pa.types.is_struct(table[RECORD_COLUMN].type):
        return table
    records = pa.Table.from_struct_array(table[RECORD_COLUMN])
    predictions = _select_predictions(table)
    return pa.table([*records.columns, *predictions.columns], [*records.column_names, *predictions.column_names])


def _list_records(table: pa.Table) -> list[dict[str, Any]]:
    table = _expand_struct_records(table)
    if RECORD_COLUMN not in table.column_names:
        return table.to_pylist()
    predictions = _select_predictions(table).to_pylist()
    records = map(msgspec.json.decode, table[RECORD_COLUMN].to_pylist())
    return [record | prediction for record, prediction in zip(records, predictions, strict=True)]


def _unify_column_types(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Yield `tables` under one schema. It depends on every row, so the rows are spooled to an unnamed file."""
    column_types: dict[str, pa.DataType | None] = {}
    with tempfile.TemporaryFile() as spool:
        batch_count = 0
        for table in tables:
            records = _list_records(table)
            for name in dict.fromkeys(chain.from_iterable(records)):
                column_types[name] = _promote_type(column_types.get(name, pa.null()), _list_values(records, name))
            pickle.dump(records, spool)
            batch_count += 1

        def iter_batches() -> Iterator[list[dict[str, Any]]]:
            spool.seek(0)
            return (pickle.load(spool) for _ in range(batch_count))

        # A promoted type may not hold an earlier batch: float64 cannot hold every int64.
        for records in iter_batches():
            for name, column_type in column_types.items():
                try:
                    _build_column(_list_values(records, name), column_type)
                except _CONVERSION_ERRORS:
                    column_types[name] = None
        # The prediction columns stay last, even if a later record introduces a key.
        last_names = _select_predictions(table).column_names if RECORD_COLUMN in table.column_names else []
        names = [*(name for name in column_types if name not in last_names), *last_names]
        for records in iter_batches():
            yield pa.table({name: _build_column(_list_values(records, name), column_types[name]) for name in names})


def _list_values(records: list[dict[str, Any]], name: str) -> list[Any]:
    values = [record.get(name) for record in records]
    # A workbook gives a timestamp at midnight as a date.
    if datetime in set(map(type, values)):
        return [datetime.combine(value, time()) if type(value) is date else value for value in values]
    return values


def _promote_type(column_type: pa.DataType | None, values: list[Any]) -> pa.DataType | None:
    """Return a type that covers `column_type` and `values`, or None if there is none."""
    value_types = set(map(type, values)) - {type(None)}
    if column_type is None or (len(value_types) > 1 and value_types != {int, float}):
        return None
    try:
        schemas = [pa.schema({"value": item}) for item in (column_type, pa.array(values).type)]
        return pa.unify_schemas(schemas, promote_options="permissive")[0].type
    except _CONVERSION_ERRORS:
        return None


def _build_column(values: list[Any], column_type: pa.DataType | None) -> pa.Array:
    if column_type is None or _contains_empty_struct(column_type):
        return build_string_array(format_json_text(item) if isinstance(item, list | dict) else item for item in values)
    return pa.array(values, column_type)


def _contains_empty_struct(column_type: pa.DataType) -> bool:
    """Parquet cannot store a struct with no fields."""
    children = [column_type.field(index).type for index in range(column_type.num_fields)]
    return (pa.types.is_struct(column_type) and not children) or any(map(_contains_empty_struct, children))
