"""CSV and xlsx serialization that keeps each cell's type and prevents formula injection."""

import io
import math
import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from nbcore.data.conversion import build_string_array, cast_to_strings, format_json_text, is_numeric_column
from nbcore.errors import InputError
from nbcore.formatting.strings import quote_text
from nbcore.io.formula_escaping import escape_table_formulas

XLSX_MAX_ROWS = 1_048_575
XLSX_MAX_COLUMNS = 16_384
# In UTF-16 code units, so an emoji counts twice.
XLSX_MAX_CELL_LENGTH = 32_767
XLSX_OPTIONS = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
# Excel keeps this many significant digits, so longer integers and decimals are written as text.
XLSX_MAX_DIGITS = 15
# Excel has no earlier dates, apart from two months that spreadsheet programs number differently.
_XLSX_MIN_DATE = date(1900, 3, 1)
_TEMPORAL_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}
_PERCENTAGE_PATTERN = re.compile(r"-?\d+(\.\d+)?(e[-+]\d+)?%", re.ASCII)
_TRUNCATION_MARKER = "… [cut to fit a cell]"
_MIN_COLUMN_WIDTH = 12
_TIMESTAMP_COLUMN_WIDTH = 20
_MAX_COLUMN_WIDTH = 40
_COLUMN_PADDING = 2
# Excel decodes a CSV file as UTF-8 only if it starts with a byte-order mark.
BYTE_ORDER_MARK = "\ufeff".encode()


def serialize_csv(table: pa.Table) -> bytes:
    """Encode `table` as UTF-8 CSV with a byte-order mark and escaped formulas."""
    file = io.BytesIO()
    file.write(BYTE_ORDER_MARK)
    csv.write_csv(escape_table_formulas(format_nested_columns(table)), file)
    return file.getvalue()


def format_nested_columns(table: pa.Table) -> pa.Table:
    """Replace each column of lists, structs or maps with JSON text."""
    for index, item in enumerate(table.schema):
        if pa.types.is_nested(item.type) and not pa.types.is_union(item.type):
            texts = (None if value is None else format_json_text(value) for value in table[index].to_pylist())
            table = table.set_column(index, item.name, build_string_array(texts))
    return table


def truncate_cell_text(text: str) -> str:
    """Return `text` if it fits a worksheet cell, or else its start followed by a visible marker."""
    if _count_utf16_units(text) <= XLSX_MAX_CELL_LENGTH:
        return text
    byte_count = 2 * (XLSX_MAX_CELL_LENGTH - len(_TRUNCATION_MARKER))
    return text.encode("utf-16-le", "replace")[:byte_count].decode("utf-16-le", "ignore") + _TRUNCATION_MARKER


def is_within_xlsx_limits(table: pa.Table) -> bool:
    """Return whether `table` fits the row, column and cell length limits of a worksheet."""
    return _describe_exceeded_limit(format_nested_columns(table)) is None


def serialize_xlsx(table: pa.Table, *, parse_percentages: bool = False) -> bytes:
    """Encode `table` as a workbook with one sheet. Strings are never written as formulas, and never truncated.

    `parse_percentages` reverses the workbook reader, which gives 0.125 in a percent format as `12.5%`.
    """
    import xlsxwriter

    table = format_nested_columns(table)
    if problem := _describe_exceeded_limit(table):
        raise InputError(f"The table exceeds the xlsx limit of {problem}; choose CSV.")
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, XLSX_OPTIONS) as workbook:
        sheet = workbook.add_worksheet()
        header_format = workbook.add_format({"bold": True})
        formats = {kind: workbook.add_format({"num_format": code}) for kind, code in _TEMPORAL_FORMATS.items()}
        integer_percent, decimal_percent = (workbook.add_format({"num_format": code}) for code in ("0%", "0.0#%"))
        sheet.freeze_panes(1, 0)
        for column_index, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
            sheet.write_string(0, column_index, name, header_format)
            values = _list_cell_values(column)
            min_width = _TIMESTAMP_COLUMN_WIDTH if datetime in set(map(type, values)) else _MIN_COLUMN_WIDTH
            width = min(max(len(name) + _COLUMN_PADDING, min_width), _MAX_COLUMN_WIDTH)
            sheet.set_column(column_index, column_index, width)
            for row_index, value in enumerate(values, 1):
                if parse_percentages and type(value) is str and _PERCENTAGE_PATTERN.fullmatch(value):
                    percent_format = decimal_percent if "." in value else integer_percent
                    sheet.write_number(row_index, column_index, float(Decimal(value[:-1]) / 100), percent_format)
                elif value is not None and value == value:  # NaN is unequal to itself.
                    _write_cell(sheet, row_index, column_index, value, formats)
    return file.getvalue()


def _list_cell_values(column: pa.ChunkedArray) -> list[Any]:
    """Return the Python values of `column`, or its strings if a worksheet has no such type or range."""
    column_type = column.type
    has_time_zone = pa.types.is_timestamp(column_type) and column_type.tz
    if has_time_zone or pa.types.is_binary(column_type) or pa.types.is_large_binary(column_type):
        return cast_to_strings(column).to_pylist()
    try:
        return (column.cast(pa.timestamp("us")) if pa.types.is_timestamp(column_type) else column).to_pylist()
    except OverflowError, ValueError:
        return cast_to_strings(column).to_pylist()


def _write_cell(sheet: Any, row_index: int, column_index: int, value: Any, formats: dict[type, Any]) -> None:
    value_type = type(value)
    if (
        (value_type is float and math.isfinite(value))
        or (value_type is int and abs(value) < 10**XLSX_MAX_DIGITS)
        or (value_type is Decimal and Decimal(f"{value:.{XLSX_MAX_DIGITS}g}") == value)
    ):
        sheet.write_number(row_index, column_index, value)
    elif value_type is bool:
        sheet.write_boolean(row_index, column_index, value)
    elif value_type in formats and not (isinstance(value, date) and value.toordinal() < _XLSX_MIN_DATE.toordinal()):
        sheet.write_datetime(row_index, column_index, value, formats[value_type])
    elif value_type is str and value.startswith("<r>") and value.endswith("</r>"):
        # XlsxWriter would write such a string as unescaped XML.
        sheet.write_rich_string(row_index, column_index, value[0], value[1], value[2:])
    else:
        sheet.write_string(row_index, column_index, str(value))


def _describe_exceeded_limit(table: pa.Table) -> str | None:
    """Return a noun phrase for the first worksheet limit that `table` exceeds, or None."""
    if len(table) > XLSX_MAX_ROWS:
        return f"{XLSX_MAX_ROWS:,} rows"
    if table.num_columns > XLSX_MAX_COLUMNS:
        return f"{XLSX_MAX_COLUMNS:,} columns"
    cell_limit = f"{XLSX_MAX_CELL_LENGTH:,} characters in a cell (an emoji counts as two)"
    for name, column in zip(table.column_names, table.columns, strict=True):
        if _count_utf16_units(name) > XLSX_MAX_CELL_LENGTH:
            return f"{cell_limit}, in the header"
        # Text has at least as many UTF-8 bytes as UTF-16 code units.
        if not is_numeric_column(column) and column.get_total_buffer_size() > XLSX_MAX_CELL_LENGTH:
            texts = cast_to_strings(column).combine_chunks()
            for index in pc.indices_nonzero(pc.greater(pc.binary_length(texts), XLSX_MAX_CELL_LENGTH)).to_pylist():
                if _count_utf16_units(texts[index].as_py()) > XLSX_MAX_CELL_LENGTH:
                    return f"{cell_limit}, in row {index + 1:,} of column {quote_text(name)}"
    return None


def _count_utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
