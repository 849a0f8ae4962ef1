"""Parsing of cells into `Features`, shared by training rows, typed rows, DataFrames and scored files."""

from collections.abc import Container, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.conversion import cast_to_strings, parse_categories, parse_category_columns
from nbcore.data.count_block import CountBlock
from nbcore.data.feature_kinds import (
    ABSENT_CATEGORY,
    COUNT_BLOCK_NAME,
    FeatureKinds,
    accepts_fractional_counts,
    get_binary_count_columns,
    get_count_columns,
    get_exact_columns,
    get_presence_columns,
)
from nbcore.data.number_parsing import parse_number_columns
from nbcore.data.table import Features
from nbcore.errors import InputError
from nbcore.formatting.strings import format_quoted_list, quote_text
from nbcore.parallel import map_blocks
from nbcore.settings import ColumnKind

_CELLS_PER_TASK = 500_000
_BOOLEAN_CATEGORIES = pa.array(["false", "true"])


def parse_features(
    cells: pa.Table, kinds: Mapping[str, ColumnKind], decimal_separator: str | None = None, keep_na: Container[str] = ()
) -> Features:
    """Parse the columns named in `kinds`. `decimal_separator` resolves ambiguous cells such as `1,234`.

    `keep_na` names the category columns in which `NA` is a value.
    """
    return parse_features_with_invalid_rows(cells, kinds, decimal_separator, keep_na)[0]


def parse_features_with_invalid_rows(
    cells: pa.Table,
    kinds: Mapping[str, ColumnKind],
    decimal_separator: str | None,
    keep_na: Container[str] = (),
    *,
    is_batch: bool = False,
) -> tuple[Features, dict[str, np.ndarray]]:
    """Like `parse_features`; also return, by number column, the rows whose non-numeric cells became NaN.

    A number column with non-numeric cells and no number raises InputError, unless `cells` `is_batch` of a larger table.
    """
    count_columns, presence_columns = get_count_columns(kinds), get_presence_columns(kinds)
    accepts_fractions = accepts_fractional_counts(kinds)
    count_block = None
    # A column named like the block holds messages that stand for the counts.
    if count_columns and COUNT_BLOCK_NAME not in cells.column_names:
        count_block = CountBlock.from_cells(
            cells, count_columns, decimal_separator, accepts_fractions=accepts_fractions
        )
        count_block.require_binary_counts(get_binary_count_columns(kinds))
        cells = cells.append_column(COUNT_BLOCK_NAME, count_block.format_messages())
    require_columns(cells, list(kinds))
    number_columns = [name for name, kind in kinds.items() if kind == "number"]
    numbers = np.empty((len(number_columns), cells.num_rows))
    invalid_rows = {}

    def parse_number_block(block: slice) -> None:
        names = number_columns[block]
        results = parse_number_columns([cells[name] for name in names], decimal_separator)
        for name, values, result in zip(names, numbers[block], results, strict=True):
            values[:], is_invalid = result
            if is_invalid.any() and np.isnan(values).all():
                # A boolean column, such as one from `pandas.get_dummies`, is written to a file as True and False.
                indices = pc.index_in(parse_categories(cells[name]), _BOOLEAN_CATEGORIES)
                values[:] = indices.cast(pa.float64()).to_numpy()
                is_invalid = is_invalid & np.isnan(values)
            if is_invalid.any():
                invalid_rows[name] = np.flatnonzero(is_invalid)

    map_blocks(parse_number_block, len(number_columns), block_size=_CELLS_PER_TASK // max(cells.num_rows, 1) + 1)
    for name, values in zip(number_columns, numbers, strict=True):
        if not is_batch and name in invalid_rows and np.isnan(values).all():
            example = cast_to_strings(cells[name])[int(invalid_rows[name][0])].as_py()
            raise InputError(
                f"Column {quote_text(name)} should hold numbers but holds {quote_text(example)}; "
                "give a number, or set the column's kind to category or text."
            )
    messages = join_text_columns(cells, [name for name, kind in kinds.items() if kind == "text"])
    categories = _parse_category_features(cells, kinds, keep_na)
    categories |= {name: parse_presence_column(cells[name]) for name in presence_columns}
    kinds = FeatureKinds(kinds, count_columns, presence_columns, accepts_fractions=accepts_fractions)
    return Features(cells.num_rows, kinds, messages, numbers, categories, count_block), invalid_rows


def _parse_category_features(
    cells: pa.Table, kinds: Mapping[str, ColumnKind], keep_na: Container[str]
) -> dict[str, pa.ChunkedArray]:
    names = [name for name, kind in kinds.items() if kind == "category"]
    columns = {name: cast_to_strings(cells[name]) for name in set(get_exact_columns(kinds)).intersection(names)}
    for keeps_markers in (False, True):
        group = [name for name in names if name not in columns and (name in keep_na) == keeps_markers]
        columns |= zip(group, parse_category_columns([cells[name] for name in group], keeps_markers), strict=True)
    return {name: columns[name] for name in names}


def parse_presence_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Convert a present-or-absent `column` to categories, with `ABSENT_CATEGORY` for each missing cell."""
    return parse_categories(column).fill_null(ABSENT_CATEGORY)


def require_columns(cells: pa.Table, names: Sequence[str]) -> None:
    """Raise InputError if one of `names` is not a column of `cells`."""
    available_names = set(cells.column_names)
    for name in names:
        if name not in available_names:
            columns = format_quoted_list(cells.column_names, 20) or "none"
            raise InputError(f"There is no column called {quote_text(name)}; the columns are {columns}.")


def join_text_columns(cells: pa.Table, names: Sequence[str]) -> pa.ChunkedArray | None:
    """Join each row's cells in the columns `names` with line breaks. A row of empty cells gives an empty string."""
    if not names:
        return None
    columns = [cast_to_strings(cells[name]) for name in names]
    columns = [column.fill_null("") if column.null_count else column for column in columns]
    if len(columns) == 1:
        return columns[0]
    joined = pc.binary_join_element_wise(*columns, "\n")
    is_empty = pc.equal(pc.binary_length(joined), len(columns) - 1)
    return pc.if_else(is_empty, "", joined) if pc.any(is_empty).as_py() else joined
