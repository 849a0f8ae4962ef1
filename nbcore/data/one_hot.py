"""Boolean flag columns, and labels that are stored as one flag column for each class.

Such a label is named after its columns, as in `billing | delivery | login`. The `label` setting is therefore all that
a link, a model file or a batch needs to decode it.
"""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.conversion import factorize_column, normalize_categories

ONE_HOT_SEPARATOR = "|"
_TRUE_VALUES = pa.array(["1", "true", "t", "yes", "y", "x"])
_FALSE_VALUES = pa.array(["0", "false", "f", "no", "n"])


def parse_flags(column: pa.ChunkedArray) -> tuple[np.ndarray, bool]:
    """Return a mask of the true cells of `column`, and whether every other cell is false or missing."""
    values, codes = factorize_column(column)
    normalized = pc.ascii_lower(normalize_categories(values))
    is_true = pc.is_in(normalized, _TRUE_VALUES)
    is_valid = pc.or_(pc.or_(is_true, pc.is_in(normalized, _FALSE_VALUES)), normalized.is_null())
    return is_true.to_numpy(zero_copy_only=False)[codes], pc.all(is_valid, min_count=0).as_py()


def build_one_hot_name(columns: Sequence[str]) -> str:
    """Return the name of the label that the flag `columns` encode."""
    return f" {ONE_HOT_SEPARATOR} ".join(columns)


def split_one_hot_name(label: str) -> tuple[str, ...]:
    """Return the column names in `label`, which is the inverse of `build_one_hot_name`."""
    return tuple(dict.fromkeys(part.strip() for part in label.split(ONE_HOT_SEPARATOR)))


def get_one_hot_columns(label: str | None, column_names: Collection[str]) -> tuple[str, ...]:
    """Return the flag columns that `label` names, or () unless it names several of `column_names`."""
    if label is None or label in column_names:
        return ()
    columns = split_one_hot_name(label)
    return columns if len(columns) > 1 and set(columns) <= set(column_names) else ()


def get_label_sources(label: str, column_names: Collection[str]) -> tuple[str, ...]:
    """Return the columns from which `label` is read: its flag columns, or else `label` itself."""
    return get_one_hot_columns(label, column_names) or (label,)


def find_common_prefix(columns: Sequence[str]) -> str:
    """Return the variable name and delimiter that all `columns` start with, such as `color_`, or ""."""
    prefixes = [columns[0][: match.end()] for match in re.finditer(r"[_:=.]\s*", columns[0])]
    for prefix in reversed(prefixes):
        if prefix != "column_" and all(name.startswith(prefix) and name != prefix for name in columns):
            return prefix
    return ""


def read_label_column(cells: pa.Table, label: str) -> pa.ChunkedArray:
    """Return the label cells. A one-hot label is null in a row unless exactly one of its flags is true."""
    columns = get_one_hot_columns(label, cells.column_names)
    if not columns:
        return cells[label]
    true_counts = np.zeros(cells.num_rows, np.int32)
    class_indices = np.zeros(cells.num_rows, np.int32)
    for class_index, name in enumerate(columns):
        is_true, _ = parse_flags(cells[name])
        true_counts += is_true
        class_indices[is_true] = class_index
    prefix = find_common_prefix(columns)
    classes = pa.array([name.removeprefix(prefix) for name in columns])
    return pa.chunked_array([classes.take(pa.array(class_indices, mask=true_counts != 1))])


def append_one_hot_label(cells: pa.Table, label: str) -> pa.Table:
    """Return `cells` with the decoded column `label` appended, or unchanged unless `label` is a one-hot label."""
    is_one_hot = bool(get_one_hot_columns(label, cells.column_names))
    return cells.append_column(label, read_label_column(cells, label)) if is_one_hot else cells
