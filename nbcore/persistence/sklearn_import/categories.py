"""Conversion of the categories of `CategoricalNB` and of its `OrdinalEncoder`."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from nbcore.data.column_names import find_duplicate_names
from nbcore.data.conversion import parse_categories
from nbcore.model.sklearn_origin import CategoryEncoding
from nbcore.persistence.sklearn_import.steps import Step
from nbcore.schema.array_inputs import convert_to_column

_MISSING_CATEGORY = "(missing)"
_EMPTY_CATEGORY = "(empty)"
_UNKNOWN_CATEGORY = "(unknown)"
_INFREQUENT_CATEGORY = "(infrequent)"


def iter_category_encodings(
    encoder_step: Step | None, classifier: Any, columns: list[str]
) -> Iterator[tuple[list[str], CategoryEncoding]]:
    """Yield, for each of `columns`, the name of each code that `classifier` counts, and the column's encoding."""
    for index, (column, size) in enumerate(zip(columns, classifier.n_categories_.tolist(), strict=True)):
        if encoder_step is None:
            yield [str(code) for code in range(size)], CategoryEncoding(size)
        else:
            yield _convert_column(encoder_step, index, column, size)


def _convert_column(step: Step, index: int, column: str, size: int) -> tuple[list[str], CategoryEncoding]:
    encoder = step.estimator
    categories = encoder.categories_[index].tolist()
    cells = convert_to_column(categories)
    is_exact = pa.types.is_string(cells.type)
    values = (cells if is_exact else parse_categories(cells)).to_pylist()
    codes_by_value: dict[str | None, int] = {}
    for category, value, code in zip(categories, values, _encode_categories(encoder, index), strict=True):
        # scikit-learn rejects a row with any other code.
        if 0 <= code < size and codes_by_value.setdefault(value, int(code)) != code:
            raise step.build_error(
                f"the categories {categories[values.index(value)]!r} and {category!r} of column {column!r} "
                "are read as the same value; merge or rename them, and fit again"
            )
    # `min_categories` adds codes without a value, which count in the smoothing.
    names = [f"(unused {code})" for code in range(size)]
    has_unknown_code = encoder.handle_unknown == "use_encoded_value" and 0 <= encoder.unknown_value < size
    if has_unknown_code:
        names[encoder.unknown_value] = _UNKNOWN_CATEGORY
    value_counts = Counter(codes_by_value.values())
    for value, code in codes_by_value.items():
        name = _MISSING_CATEGORY if value is None else value or _EMPTY_CATEGORY
        names[code] = _INFREQUENT_CATEGORY if value_counts[code] > 1 else name
    if duplicates := find_duplicate_names(names):
        raise step.build_error(f"the category {duplicates[0]!r} of column {column!r} is a reserved name; rename it")
    unknown = names[encoder.unknown_value] if has_unknown_code else None
    return names, CategoryEncoding(
        size=size,
        aliases={value: names[code] for value, code in codes_by_value.items() if value not in (None, names[code])},
        missing=names[codes_by_value[None]] if None in codes_by_value else unknown,
        unknown=unknown,
        is_exact=is_exact,
    )


def _encode_categories(encoder: Any, index: int) -> list[float]:
    """Return the code of each category of the column at `index`, by the encoder's own transform."""
    row_count = len(encoder.categories_[index])
    names = getattr(encoder, "feature_names_in_", range(encoder.n_features_in_))
    rows = pd.DataFrame(
        {
            name: pd.Series(np.resize(categories, row_count), dtype=categories.dtype)
            for name, categories in zip(names, encoder.categories_, strict=True)
        }
    )
    return np.asarray(encoder.transform(rows), float)[:, index].tolist()
