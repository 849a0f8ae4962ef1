"""Encoding of label cells as class indices. Labels are strings, compared without case and surrounding whitespace."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from nbcore.data.conversion import factorize_column
from nbcore.data.label_sets import find_label_sets, split_label_set

# Sentinel class indices: an empty cell, a label that is not a class, and a row with no predicted class.
NO_LABEL = -1
UNKNOWN_LABEL = -2
NO_PREDICTION = -1
# Besides an empty cell, these mean that a row has no label.
_NO_LABEL_MARKERS = ("?", "[]")


def normalize_label(label: str) -> str:
    """Return the comparison key of `label`, which is equal for all variants of one class."""
    # Turkish pairs İ with i, and I with ı.
    return unicodedata.normalize("NFKC", label).strip().casefold().replace("i\u0307", "i").replace("ı", "i")


def get_natural_sort_key(label: str) -> tuple[float, list[str | tuple[int, str]], str]:
    """Return a key that sorts numbers by value, then other labels alphabetically with `a2` before `a10`."""
    value = float(label) if re.fullmatch(r"[-+]?[0-9]*\.?[0-9]+", label) else float("inf")
    parts = re.split(r"([0-9]+)", label.casefold())
    # The parts at odd indices are digit runs.
    part_keys = [(len(part.lstrip("0")), part) if index % 2 else part for index, part in enumerate(parts)]
    return value, part_keys, label


def group_label_variants(cell_counts: Iterable[tuple[str, int]], reader_version: int = 2) -> dict[str, list[str]]:
    """Map each class name, in natural order, to its variants, most frequent first.

    `cell_counts` holds (distinct cell, row count) pairs. A class is named after its first variant; blanks are skipped.
    With `reader_version` 1, `?` is a class, and each order of a set of labels is a class of its own.
    """
    keys = {cell: normalize_label(cell) for cell, _ in sorted(cell_counts, key=lambda pair: (-pair[1], pair[0]))}
    label_sets = find_label_sets(keys.values()) if reader_version > 1 else {}
    variants_by_key: dict[str | frozenset[str], list[str]] = {}
    for cell, key in keys.items():
        if key and (reader_version == 1 or key not in _NO_LABEL_MARKERS):
            variants_by_key.setdefault(label_sets.get(key, key), []).append(cell)
    variants_by_class = {variants[0].strip(): variants for variants in variants_by_key.values()}
    return {name: variants_by_class[name] for name in sorted(variants_by_class, key=get_natural_sort_key)}


def select_case_variants(variants_by_class: dict[str, list[str]]) -> dict[str, list[str]]:
    """Return the entries of `variants_by_class` in which two variants differ only in case or whitespace."""
    return {
        name: variants
        for name, variants in variants_by_class.items()
        if len(variants) > 1 and len(set(map(normalize_label, variants))) < len(variants)
    }


def encode_labels(column: pa.Array | pa.ChunkedArray, reader_version: int = 2) -> tuple[tuple[str, ...], np.ndarray]:
    """Return the class names in natural order, and each row's class index or NO_LABEL."""
    classes, labels, _ = encode_factorized_labels(*factorize_column(column), reader_version)
    return classes, labels


def encode_factorized_labels(
    values: pa.Array, codes: np.ndarray, reader_version: int = 2
) -> tuple[tuple[str, ...], np.ndarray, dict[str, list[str]]]:
    """Like `encode_labels`, from the result of `factorize_column`; also return the classes with case variants."""
    cells = values.to_pylist()
    counts = np.bincount(codes, minlength=len(cells)).tolist()
    variants_by_class = group_label_variants(zip(cells, counts, strict=True), reader_version)
    classes = tuple(variants_by_class)
    return classes, _find_class_indices(cells, classes)[codes], select_case_variants(variants_by_class)


def match_labels(column: pa.Array | pa.ChunkedArray, classes: Sequence[str]) -> np.ndarray:
    """Return each row's index into `classes`: NO_LABEL for an empty cell or `?`, UNKNOWN_LABEL for other labels."""
    values, codes = factorize_column(column)
    return _find_class_indices(values.to_pylist(), classes)[codes]


def _find_class_indices(cells: list[str], classes: Sequence[str]) -> np.ndarray:
    index_by_key = {normalize_label(name): index for index, name in enumerate(classes)}
    # An integer column with missing values is often saved as 1.0, 2.0.
    index_by_integer_key = {_strip_zero_decimals(key): index for key, index in index_by_key.items()}
    index_by_label_set = {split_label_set(key): index for key, index in index_by_key.items()}
    # A version 1 model may have a marker as a class.
    index_by_key = dict.fromkeys(_NO_LABEL_MARKERS, NO_LABEL) | index_by_key | {"": NO_LABEL}

    def find_class_index(key: str) -> int:
        index = index_by_key.get(key, index_by_integer_key.get(_strip_zero_decimals(key)))
        return index_by_label_set.get(split_label_set(key), UNKNOWN_LABEL) if index is None else index

    # A model fitted in Python may have classes that differ only in case.
    index_by_name = {name: index for index, name in enumerate(classes)}
    indices = [
        index_by_name[cell] if cell in index_by_name else find_class_index(normalize_label(cell)) for cell in cells
    ]
    return np.array(indices, np.int32)


def _strip_zero_decimals(key: str) -> str:
    return re.sub(r"^(-?\d+)\.0+$", r"\1", key)
