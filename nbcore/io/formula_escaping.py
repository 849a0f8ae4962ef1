"""The leading apostrophe that keeps a spreadsheet from running a CSV cell as a formula."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.conversion import cast_to_strings, get_utf8_buffers, is_numeric_column, split_cell_blocks
from nbcore.data.number_parsing import try_cast_to_float

_FORMULA_PATTERN = r"^[\t\r]*[-=+@]"
# A signed number, or signs with no operand, such as the labels `+` and `-`.
_NON_FORMULA_PATTERN = r"^([-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?|[-+]+)$"
_SUSPECT_BYTES = b"\t\r-=+@'"
_IS_SUSPECT_BYTE = np.isin(np.arange(256), list(_SUSPECT_BYTES))


def escape_table_formulas(table: pa.Table) -> pa.Table:
    """Cast the non-numeric columns of `table` to strings, and prefix `'` to formula-like cells and column names."""
    return _map_text_columns(table, _escape_column)


def unescape_table_formulas(table: pa.Table) -> pa.Table:
    """Remove the prefixes that `escape_table_formulas` adds."""
    unescaped = _map_text_columns(table, _unescape_column)
    has_unique_names = len(set(unescaped.column_names)) == table.num_columns
    return unescaped if has_unique_names else unescaped.rename_columns(table.column_names)


def _map_text_columns(table: pa.Table, function: Callable[[pa.ChunkedArray], pa.ChunkedArray]) -> pa.Table:
    names = function(pa.chunked_array([table.column_names], pa.string())).to_pylist()
    columns = table.columns
    string_indices = [index for index, column_type in enumerate(table.schema.types) if column_type == pa.string()]
    plain_indices = {string_indices[index] for index in _find_plain_columns(table.select(string_indices))}
    for index, column in enumerate(columns):
        if index not in plain_indices and not is_numeric_column(column):
            columns[index] = function(cast_to_strings(column))
    return pa.table(columns, names)


def _find_plain_columns(table: pa.Table) -> list[int]:
    """Return the indices of the string columns of `table` in which only numbers start like a formula, escaped or not.

    This takes a few calls for all the columns, where a pattern is compiled once for each.
    """
    is_plain = np.ones(table.num_columns, bool)
    for block in split_cell_blocks(table):
        cells = block.concatenate_cells()
        offsets, utf8_bytes = get_utf8_buffers(cells)
        content = utf8_bytes.tobytes()
        if not any(code in content for code in _SUSPECT_BYTES):
            continue
        is_suspect = _IS_SUSPECT_BYTE.take(utf8_bytes.take(offsets[:-1], mode="clip")) & (offsets[1:] > offsets[:-1])
        numbers = try_cast_to_float(cells.take(np.flatnonzero(is_suspect)))
        if numbers is None or not np.isfinite(numbers).all():
            column_slice = slice(block.first_column, block.first_column + len(block.columns))
            is_plain[column_slice] &= ~is_suspect.reshape(len(block.columns), -1).any(axis=1)
    return np.flatnonzero(is_plain).tolist()


def _escape_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    formula_mask = pc.match_substring_regex(column, _FORMULA_PATTERN)
    if not pc.any(formula_mask).as_py():
        return column
    formula_mask = pc.and_not(formula_mask, pc.match_substring_regex(column, _NON_FORMULA_PATTERN))
    return pc.if_else(formula_mask, pc.utf8_replace_slice(column, 0, 0, "'"), column)


def _unescape_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pc.any(pc.starts_with(column, "'")).as_py():
        return column
    unescaped = pc.replace_substring_regex(column, r"^'([\t\r]*[-=+@])", r"\1", max_replacements=1)
    return pc.if_else(pc.equal(_escape_column(unescaped), column), unescaped, column)
