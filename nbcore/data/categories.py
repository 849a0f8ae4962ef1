"""Canonicalization of categories that differ only in letter case, such as `male` and `Male`."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.conversion import (
    LETTER_CLASS,
    build_category_column,
    contains_na_marker,
    encode_categories,
    match_letter_pattern,
)
from nbcore.data.table import Features

# The categories of a trained model, by column name.
type KnownCategories = Mapping[str, pa.Array]


class CaseSensitiveCategories(dict[str, pa.Array]):
    """`KnownCategories` of a model to which a case variant is another value, as it is to scikit-learn."""


def list_na_value_columns(known_categories: KnownCategories | None) -> tuple[str, ...]:
    """Return the columns in which a trained model has counted a marker such as `NA` as a value."""
    return tuple(name for name, values in (known_categories or {}).items() if contains_na_marker(values))


def are_canonical(values: pa.Array, known_categories: pa.Array | None = None) -> bool:
    """A cheap sufficient condition for `find_canonical_forms` to return the distinct `values` unchanged."""
    if known_categories is None:
        return len(_fold_case(values).unique()) == len(values)
    return not pc.is_in(values, known_categories.cast(values.type)).false_count


def find_canonical_forms(values: pa.Array, counts: np.ndarray, known_categories: pa.Array | None = None) -> pa.Array:
    """Map each of the distinct `values` to its variant in `known_categories`, or else to its most frequent variant.

    `counts` holds the number of occurrences of each value.
    """
    known_categories = values[:0] if known_categories is None else known_categories.cast(values.type)
    ranked = pa.table([counts, values], ["count", "value"]).sort_by([("count", "descending"), ("value", "ascending")])
    candidates = pa.concat_arrays([known_categories, *ranked["value"].chunks])
    canonical_forms = candidates.take(pc.index_in(_compute_casefold_keys(values), _compute_casefold_keys(candidates)))
    return pc.if_else(pc.is_in(values, known_categories), values, canonical_forms)


def _fold_case(values: pa.Array) -> pa.Array:
    return pc.utf8_lower(pc.utf8_upper(values))


def _compute_casefold_keys(values: pa.Array) -> pa.Array:
    """Case-fold words only: in codes such as `a`, `Aa` and `x7B`, the case may be significant."""
    lowercase = _fold_case(values)
    is_word = match_letter_pattern(lowercase, rf"^{LETTER_CLASS}{{2}}\D*( \d+)?$")
    has_doubled_initial = pc.equal(pc.utf8_slice_codeunits(lowercase, 0, 1), pc.utf8_slice_codeunits(lowercase, 1, 2))
    return pc.if_else(pc.and_not(is_word, has_doubled_initial), lowercase, values)


def canonicalize_category_column(column: pa.ChunkedArray, known_categories: pa.Array | None = None) -> pa.ChunkedArray:
    """Replace each value with its canonical form. Return `column` itself if nothing changes."""
    values, codes = encode_categories(column)
    if are_canonical(values, known_categories):
        return column
    counts = np.bincount(codes.drop_null().to_numpy(), minlength=len(values))
    canonical_forms = find_canonical_forms(values, counts, known_categories)
    return column if canonical_forms.equals(values) else build_category_column(canonical_forms, codes)


def canonicalize_categories(features: Features, known_categories: KnownCategories | None = None) -> Features:
    """Return `features` with every category column canonicalized."""
    if isinstance(known_categories, CaseSensitiveCategories):
        return features
    categories = {
        name: canonicalize_category_column(column, (known_categories or {}).get(name))
        for name, column in features.categories.items()
    }
    return replace(features, categories=categories)
