"""Conversion of lists, DataFrames, Arrow tables and 2-D arrays to `Features`."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from nbcore.data.categories import canonicalize_categories
from nbcore.data.column_names import find_duplicate_names, generate_column_names
from nbcore.data.conversion import build_string_array, is_numeric_column
from nbcore.data.feature_kinds import (
    COUNT_BLOCK_NAME,
    FeatureKinds,
    accepts_fractional_counts,
    expand_count_block,
    get_binary_count_columns,
    get_count_columns,
)
from nbcore.data.features import join_text_columns, parse_features, require_columns
from nbcore.data.table import Features
from nbcore.errors import InputError
from nbcore.formatting.strings import quote_text
from nbcore.parallel import map_blocks
from nbcore.schema.count_detection import (
    detect_count_columns,
    find_presence_columns,
    may_be_count_matrix,
    unpack_block_settings,
)
from nbcore.schema.count_inputs import (
    build_count_features,
    convert_bags_to_block,
    convert_matrix_to_block,
    detect_word_matrix,
)
from nbcore.schema.profiling import profile_table
from nbcore.schema.roles import infer_column_kind
from nbcore.settings import ColumnKind, Settings

DEFAULT_TEXT_COLUMN = "text"
_CELLS_PER_BLOCK = 120_000
_MIN_BLOCK_ROWS = 256


def convert_to_column(values: Any) -> pa.ChunkedArray:
    """Convert a one-dimensional sequence to an Arrow column. Values of mixed types become strings."""
    if getattr(getattr(values, "dtype", None), "kind", None) == "c":
        raise InputError(f"Complex data not supported (dtype {values.dtype}); pass real numbers.")
    # Without an explicit type, Arrow iterates over a list twice.
    arrow_type = pa.string() if isinstance(values, list) and values and isinstance(values[0], str) else None
    try:
        column = values if isinstance(values, pa.ChunkedArray) else pa.array(values, arrow_type, from_pandas=True)
    except pa.ArrowException, OverflowError, UnicodeError:
        import pandas as pd

        # For a list, `isna` returns an array.
        column = build_string_array(None if pd.isna(value) is True else value for value in values)
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])


def convert_to_label_column(labels: Any) -> pa.ChunkedArray:
    """Convert `labels` of shape (rows,) or, as scikit-learn allows, (rows, 1)."""
    if labels is None:
        raise InputError("NaiveBayes requires y to be passed, but the target y is None; pass a label for each row.")
    rows = _convert_to_tabular(labels)
    if isinstance(rows, pa.ChunkedArray):
        return rows
    if (table := _build_named_table(rows)).num_columns != 1:
        raise InputError(f"y has {table.num_columns:,} columns; pass one label for each row.")
    return table[0]


def build_training_features(rows: Any, settings: Settings, *, needs_messages: bool = True) -> Features:
    """Parse all the columns of `rows`, or `settings.features`. Kinds are inferred from dtypes and values.

    For `needs_messages`, see `build_count_features`.
    """
    series_name = getattr(rows, "name", None)
    if getattr(rows, "shape", ())[1:] == (0,):
        raise InputError(f"X has 0 feature(s) (shape={rows.shape}) while a minimum of 1 is required; add a column.")
    if sparse.issparse(rows):
        return build_count_features(
            convert_matrix_to_block(rows, generate_column_names(rows.shape[-1])), needs_messages
        )
    rows = list(rows) if isinstance(rows, Iterator) else rows
    if block := convert_bags_to_block(rows, expects_bags=settings.kinds.get(COUNT_BLOCK_NAME) in ("count", "text")):
        return build_count_features(block, needs_messages)
    matrix = _convert_to_matrix(rows)
    is_inferred = not settings.kinds and settings.features is None
    if matrix is not None and is_inferred and settings.reader_version > 1 and may_be_count_matrix(matrix):
        names = _list_column_names(rows) if hasattr(rows, "columns") else generate_column_names(matrix.shape[1])
        if {COUNT_BLOCK_NAME, settings.label}.isdisjoint(names) and (block := detect_word_matrix(matrix, names)):
            return build_count_features(block, needs_messages)
    rows = _convert_to_tabular(rows, matrix)
    if isinstance(rows, pa.ChunkedArray):
        kind: ColumnKind = "number" if is_numeric_column(rows) else "text"
        default_name = "column_1" if kind == "number" else DEFAULT_TEXT_COLUMN
        name = series_name if isinstance(series_name, str) else default_name
        kinds = {name: settings.kinds.get(name, kind)}
        return canonicalize_categories(
            parse_features(pa.table({name: rows}), kinds, settings.decimal, settings.keep_na)
        )
    if isinstance(rows, np.ndarray) and is_inferred and not may_be_count_matrix(rows):
        return _build_numeric_features(rows, dict.fromkeys(generate_column_names(rows.shape[1]), "number"))
    cells = _build_named_table(rows)
    counts = detect_count_columns(cells, settings, declared_kinds={})
    if counts and (block_kind := settings.kinds.get(COUNT_BLOCK_NAME)) in ("number", "category"):
        settings, counts = unpack_block_settings(settings, counts.names, block_kind), None
    count_names = set(counts.names if counts else ())
    named_columns = [*settings.kinds, *(settings.features or ())]
    require_columns(cells, [name for name in named_columns if not (counts and name == COUNT_BLOCK_NAME)])
    columns = dict.fromkeys(
        COUNT_BLOCK_NAME if name in count_names else name for name in settings.features or cells.column_names
    )
    if not columns:
        raise InputError("X has no columns; pass at least one column of text, numbers or categories.")
    is_only_feature = len(columns) == 1
    if counts and list(columns) == [COUNT_BLOCK_NAME]:
        return build_count_features(counts.build_block(), needs_messages)
    other_columns = [name for name in columns if name != COUNT_BLOCK_NAME]
    presence_columns = find_presence_columns(cells.select(other_columns), settings)
    known_kinds: dict[str, ColumnKind] = {**settings.kinds, **dict.fromkeys(presence_columns, "category")}
    known_kinds[COUNT_BLOCK_NAME] = "text"
    if matrix is not None and list(columns) == cells.column_names and known_kinds.keys().isdisjoint(columns):
        return _build_numeric_features(matrix, dict.fromkeys(columns, "number"))
    kinds = FeatureKinds(
        {name: known_kinds.get(name) or _infer_kind(cells.select([name]), is_only_feature) for name in columns},
        counts.names if counts else (),
        presence_columns,
    )
    return canonicalize_categories(parse_features(cells, kinds, settings.decimal, settings.keep_na))


def build_prediction_features(
    rows: Any, kinds: dict[str, ColumnKind], settings: Settings, *, needs_messages: bool = True
) -> Features:
    """Parse `rows` for a model with the columns `kinds`. Named columns match by name, unnamed ones by position."""
    count_columns = get_count_columns(kinds)
    input_kinds = expand_count_block(kinds)
    rows = name_positional_columns(rows, input_kinds) if hasattr(rows, "columns") else rows
    is_uniform = set(input_kinds.values()) in ({"number"}, {"count"})
    if is_uniform and hasattr(rows, "dtypes") and list(map(str, list_column_labels(rows))) == list(input_kinds):
        rows = rows if (matrix := _convert_to_matrix(rows)) is None else matrix
    if count_columns and len(kinds) == 1:
        rows = list(rows) if isinstance(rows, Iterator) else rows
        if block := (
            convert_matrix_to_block(rows, count_columns, accepts_fractions=accepts_fractional_counts(kinds))
            if sparse.issparse(rows) or _is_numeric_matrix(rows)
            else convert_bags_to_block(rows, expects_bags=True)
        ):
            block.require_binary_counts(get_binary_count_columns(kinds))
            return build_count_features(block, needs_messages, count_columns)
    rows = _convert_to_tabular(rows)
    if isinstance(rows, pa.ChunkedArray) and len(kinds) == 1 and not count_columns:
        rows = [rows]
    if isinstance(rows, pa.ChunkedArray):
        if set(kinds.values()) != {"text"}:
            raise InputError(
                f"X is one-dimensional, but the model needs the columns {', '.join(kinds)}. "
                "Reshape your data: pass a table, or wrap a single row in a list."
            )
        messages = join_text_columns(pa.table({DEFAULT_TEXT_COLUMN: rows}), [DEFAULT_TEXT_COLUMN])
        return Features(len(rows), kinds, messages, numbers=np.empty((0, len(rows))))
    if isinstance(rows, np.ndarray) and set(kinds.values()) == {"number"} and rows.shape[1] == len(kinds):
        return _build_numeric_features(rows, kinds)
    # Unnamed columns that were split into counts and others keep their generated names, and so their positions.
    has_generated_names = count_columns and input_kinds.keys() == set(generate_column_names(len(input_kinds)))
    cells = _build_named_table(rows, None if has_generated_names else input_kinds)
    if cells is not rows and cells.num_columns != len(input_kinds) and (settings.features is None or count_columns):
        raise InputError(
            f"X has {cells.num_columns} features, but NaiveBayes is expecting {len(input_kinds)} features as input; "
            "pass the columns used in fit."
        )
    if count_columns and {COUNT_BLOCK_NAME, *count_columns}.isdisjoint(cells.column_names):
        require_columns(cells, count_columns)
    return parse_features(cells, kinds, settings.decimal, settings.keep_na)


def name_positional_columns(rows: Any, names: Collection[str]) -> Any:
    """Assign `names` to a DataFrame's columns, or a row's index, if they are integers, as from `header=None`.

    scikit-learn reads such columns by position. Any other `rows` is returned unchanged.
    """
    labels = rows.axes[-1] if hasattr(rows, "set_axis") else None
    if labels is None or labels.dtype.kind != "i" or len(labels) != len(names):
        return rows
    return rows.set_axis(list(names), axis=rows.ndim - 1) if set(map(str, labels)).isdisjoint(names) else rows


def list_column_labels(rows: Any) -> list[Any]:
    """Return the keys of a mapping, or the column labels of a DataFrame or an Arrow table; none for other `rows`."""
    # An instance of DataFrame also has an attribute for each column.
    attribute = "column_names" if hasattr(type(rows), "column_names") else "columns"
    labels: Any = rows if isinstance(rows, Mapping) else getattr(rows, attribute, ())
    # Iterating over a pandas index of strings is many times slower.
    return labels.tolist() if hasattr(labels, "tolist") else list(labels)


def _list_column_names(rows: Any) -> list[str]:
    names = list(map(str, list_column_labels(rows)))
    if duplicate_names := find_duplicate_names(names):
        raise InputError(f"Several columns are named {quote_text(duplicate_names[0])}; give each a unique name.")
    return names


def _convert_to_tabular(
    rows: Any, matrix: np.ndarray | None = None
) -> pa.Table | pa.ChunkedArray | np.ndarray | list[pa.ChunkedArray]:
    """Convert `rows` to a table, a single column, a numeric array of shape (rows, columns), or unnamed columns.

    `matrix`, from `_convert_to_matrix`, avoids converting each column of a wide DataFrame.
    """
    if isinstance(rows, pa.Table | pa.ChunkedArray):
        return rows
    if isinstance(rows, str | bytes):
        raise InputError("X and y need an item for each row, not a single string; pass a list, such as [message].")
    if sparse.issparse(rows):
        raise InputError(
            "A sparse matrix is supported only as the X of a model of counts; pass a dense array or a table."
        )
    if not hasattr(rows, "__iter__") and not hasattr(rows, "columns"):
        array = np.asarray(rows)
        if not array.ndim:
            raise InputError(
                f"X and y cannot be of type {type(rows).__name__}; pass a list or a table with an item for each row."
            )
        rows = array
    if hasattr(rows, "columns") or isinstance(rows, Mapping):
        names = _list_column_names(rows)
        if matrix is not None:
            return pa.table(_split_matrix_columns(matrix), names)
        return pa.table({str(label): convert_to_column(rows[label]) for label in list_column_labels(rows)})
    if _is_numeric_matrix(rows):
        return rows
    rows = rows if hasattr(rows, "__len__") else list(rows)
    first_row = next(iter(rows), None)
    if isinstance(first_row, Mapping):
        keys = dict.fromkeys(key for row in rows for key in row)
        return _convert_to_tabular({key: [row.get(key) for row in rows] for key in keys})
    if not isinstance(first_row, list | tuple | np.ndarray):
        return convert_to_column(rows)
    for index, row in enumerate(rows):
        if len(row) != len(first_row):
            raise InputError(
                f"Row {index} has length {len(row):,}, but row 0 has length {len(first_row):,}; "
                "give every row the same columns."
            )
    return [convert_to_column(column) for column in zip(*rows, strict=True)]


def _is_numeric_matrix(rows: Any) -> bool:
    return isinstance(rows, np.ndarray) and rows.ndim == 2 and rows.dtype.kind in "fiu"


def _convert_to_matrix(rows: Any) -> np.ndarray | None:
    """Return `rows` as an array if it is a numeric matrix, or a DataFrame whose columns share one numeric dtype."""
    if hasattr(rows, "columns") and len(dtypes := set(getattr(rows, "dtypes", ()))) == 1:
        [dtype] = dtypes
        rows = rows.to_numpy() if isinstance(dtype, np.dtype) and dtype.kind in "fiu" else None
    return rows if _is_numeric_matrix(rows) else None


def _split_matrix_columns(matrix: np.ndarray) -> list[np.ndarray]:
    """Return the columns of `matrix` as contiguous arrays. Transposing by blocks of rows stays in the CPU cache."""
    if matrix.flags.f_contiguous:
        return list(matrix.T)
    columns = np.empty(matrix.shape[::-1], matrix.dtype)
    block_size = max(_CELLS_PER_BLOCK // len(columns), _MIN_BLOCK_ROWS)
    map_blocks(lambda block: np.copyto(columns[:, block], matrix[block].T), len(matrix), block_size)
    return list(columns)


def _build_named_table(
    rows: pa.Table | np.ndarray | list[pa.ChunkedArray], kinds: Mapping[str, ColumnKind] | None = None
) -> pa.Table:
    if isinstance(rows, pa.Table):
        return rows
    columns = _split_matrix_columns(rows) if isinstance(rows, np.ndarray) else rows
    if kinds is not None and len(kinds) == len(columns):
        return pa.table(columns, list(kinds))
    return pa.table(columns, generate_column_names(len(columns)))


def _build_numeric_features(rows: np.ndarray, kinds: dict[str, ColumnKind]) -> Features:
    values = rows.astype(float, copy=False)
    if rows.dtype.kind == "f" and (is_infinite := np.isinf(values)).any():
        values = np.where(is_infinite, np.nan, values)
    return Features(len(rows), kinds, messages=None, numbers=values.T)


def _infer_kind(single_column_table: pa.Table, is_only_feature: bool) -> ColumnKind:
    column = single_column_table[0]
    if is_numeric_column(column):
        return "number"
    if pa.types.is_dictionary(column.type) or pa.types.is_boolean(column.type):
        return "category"
    [profile] = profile_table(single_column_table, declared_kinds={})
    return infer_column_kind(profile, is_only_feature)
