"""Labels that are Python values. Unlike label cells of a file, they keep their type and are compared exactly."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from nbcore.data.conversion import factorize_column
from nbcore.data.labels import NO_LABEL, UNKNOWN_LABEL, get_natural_sort_key

LabelType = Literal["string", "integer", "float", "boolean"]

_PARSER_BY_LABEL_TYPE: dict[LabelType | None, Callable[[str], Any]] = {
    "integer": int,
    "float": float,
    "boolean": {"true": True, "false": False}.__getitem__,
}


def get_label_type(arrow_type: pa.DataType) -> LabelType:
    """Return the label type of a column of `arrow_type`. Any type without a parser is saved as strings."""
    if pa.types.is_dictionary(arrow_type):
        arrow_type = arrow_type.value_type
    if pa.types.is_integer(arrow_type):
        return "integer"
    if pa.types.is_floating(arrow_type):
        return "float"
    return "boolean" if pa.types.is_boolean(arrow_type) else "string"


def parse_class_names(classes: Sequence[str], label_type: LabelType | None) -> list[Any]:
    """Return `classes` as values of `label_type`, or as strings unless each parses to a distinct value."""
    with suppress(KeyError, ValueError):
        values = list(map(_PARSER_BY_LABEL_TYPE[label_type], classes))
        if len(set(values)) == len(values):
            return values
    return list(classes)


def encode_exact_labels(column: pa.Array | pa.ChunkedArray) -> tuple[tuple[str, ...], np.ndarray]:
    """Return each distinct non-blank value as a class, in natural order, and each row's class index or NO_LABEL."""
    values, codes = factorize_column(column)
    classes = tuple(sorted(filter(str.strip, values.to_pylist()), key=get_natural_sort_key))
    return classes, match_exact_labels(values, classes)[codes]


def match_exact_labels(column: pa.Array | pa.ChunkedArray, classes: Sequence[str]) -> np.ndarray:
    """Return each row's index into `classes`: NO_LABEL for a blank value, UNKNOWN_LABEL for any other."""
    values, codes = factorize_column(column)
    index_by_class = {name: index for index, name in enumerate(classes)}
    indices = [index_by_class.get(value, UNKNOWN_LABEL) if value.strip() else NO_LABEL for value in values.to_pylist()]
    return np.array(indices, np.int32)[codes]
