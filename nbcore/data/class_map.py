"""The `class_map` setting on class names and label cells. It is applied once: a target is never mapped again."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from nbcore.data.labels import NO_LABEL, get_natural_sort_key, match_labels, normalize_label
from nbcore.data.typed_labels import encode_exact_labels
from nbcore.errors import InputError
from nbcore.formatting.strings import format_quoted_list, quote_text

# The new name of each class, or None to exclude its rows.
type ClassMap = Mapping[str, str | None]

_MAX_LISTED_CLASSES = 20


def map_class_names(classes: Sequence[str], class_map: ClassMap) -> list[str | None]:
    """Return the new name of each of `classes`, or None if it is excluded. Case variants of a target are one name."""
    if not class_map:
        return list(classes)
    class_indices = match_labels(pa.array(list(class_map)), classes).tolist()
    targets = {
        index: target and target.strip() for index, target in zip(class_indices, class_map.values(), strict=True)
    }
    names = [targets.get(index, name) for index, name in enumerate(classes)]
    # Classes that differ only in case, which Python labels may do, stay distinct.
    exact_names = {name for index, name in enumerate(classes) if index not in targets}
    new_names = {normalize_label(name): name for name in targets.values() if name and name not in exact_names}
    return [name and new_names.get(normalize_label(name), name) for name in names]


def map_classes(classes: Sequence[str], class_map: ClassMap) -> tuple[tuple[str, ...], np.ndarray]:
    """Return the new classes in natural order, and the new index of each of `classes`, or NO_LABEL if excluded."""
    names = map_class_names(classes, class_map)
    new_classes = tuple(sorted({name for name in names if name}, key=get_natural_sort_key))
    index_by_name = {name: index for index, name in enumerate(new_classes)}
    return new_classes, np.array([index_by_name[name] if name else NO_LABEL for name in names], np.int32)


def validate_class_map(class_map: ClassMap, classes: Sequence[str]) -> None:
    """Raise InputError if a key of `class_map` is not among `classes`, or if fewer than two classes remain."""
    if not class_map:
        return
    for name, class_index in zip(class_map, match_labels(pa.array(list(class_map)), classes), strict=True):
        if class_index < 0:
            raise InputError(
                f"The class_map setting is invalid: there is no class called {quote_text(name)}; "
                f"use one of {format_quoted_list(classes, _MAX_LISTED_CLASSES, 'or')}."
            )
    new_classes, _ = map_classes(classes, class_map)
    if len(new_classes) < 2:
        remainder = f"only one class, {quote_text(new_classes[0])}" if new_classes else "no class"
        raise InputError(f"Merging and excluding (class_map) would leave {remainder}; keep at least two classes.")


def match_mapped_labels(column: pa.Array | pa.ChunkedArray, classes: Sequence[str], class_map: ClassMap) -> np.ndarray:
    """Like `match_labels`, for `classes` that `class_map` produced. A row of an excluded class gets NO_LABEL."""
    labels = match_labels(column, classes)
    if not class_map:
        return labels
    target_labels = match_labels(pa.array([target or "" for target in class_map.values()]), classes)
    entry_indices = match_labels(column, list(class_map))
    return np.where(entry_indices >= 0, target_labels[np.maximum(entry_indices, 0)], labels)


def list_excluded_classes(class_map: ClassMap) -> tuple[str, ...]:
    """Return the keys of `class_map` whose rows are excluded."""
    return tuple(name for name, target in class_map.items() if target is None)


def find_excluded_rows(column: pa.Array | pa.ChunkedArray, class_map: ClassMap) -> np.ndarray:
    """Return a mask of the label cells whose class `class_map` excludes, of shape (rows,)."""
    excluded_entries = [index for index, target in enumerate(class_map.values()) if target is None]
    if not excluded_entries:
        return np.zeros(len(column), bool)
    return np.isin(match_labels(column, list(class_map)), excluded_entries)


def map_label_values(column: pa.ChunkedArray, class_map: ClassMap) -> pa.ChunkedArray:
    """Apply `class_map` to Python labels; excluded ones become null. Integers stay so if every target is one."""
    if not class_map:
        return column
    classes, labels = encode_exact_labels(column)
    mapped = pa.array(map_class_names(classes, class_map), pa.string()).take(pa.array(labels, mask=labels < 0))
    has_integer_targets = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in class_map.values() if name)
    return pa.chunked_array(
        [mapped.cast(pa.int64()) if pa.types.is_integer(column.type) and has_integer_targets else mapped]
    )
