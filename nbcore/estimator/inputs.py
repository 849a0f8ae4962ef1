"""Conversion and validation of the estimator's `X`, `y` and `row` arguments."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from scipy import sparse

from nbcore.data.categories import canonicalize_categories, list_na_value_columns
from nbcore.data.class_map import map_label_values
from nbcore.data.column_names import generate_column_names
from nbcore.data.example import Example
from nbcore.data.feature_kinds import expand_count_block
from nbcore.data.labels import match_labels
from nbcore.data.table import Features
from nbcore.data.typed_labels import match_exact_labels
from nbcore.errors import InputError
from nbcore.formatting.strings import format_list, format_quoted_list
from nbcore.model.classifier import Model
from nbcore.model.column_mapping import get_known_categories
from nbcore.model.encoding import EncodedFeatures, encode_features
from nbcore.schema.array_inputs import (
    build_prediction_features,
    convert_to_column,
    list_column_labels,
    name_positional_columns,
)
from nbcore.settings import Settings

# Fractional labels are measurements if they have more distinct values than this.
_MAX_FRACTIONAL_CLASS_COUNT = 20


class InputColumns(NamedTuple):
    """The width of a training `X`, and its column names; None unless every column has a string name."""

    column_count: int
    names: tuple[str, ...] | None

    @classmethod
    def from_model(cls, model: Model) -> Self:
        """Return the columns that `model` reads."""
        names = list(expand_count_block(model.kinds))
        return cls(len(names), None if set(names) == set(generate_column_names(len(names))) else tuple(names))

    @classmethod
    def from_rows(cls, rows: Any, model: Model) -> Self:
        """Return the columns of `rows`, on which `model` was fitted, including those that `features` omits."""
        if names := list_column_labels(rows):
            return cls(len(names), tuple(names) if all(isinstance(name, str) for name in names) else None)
        shape: tuple[int, ...] = getattr(rows, "shape", ())
        if model.settings.features is not None and isinstance(rows, list) and isinstance(rows[0], list | tuple | dict):
            shape = len(rows), len(rows[0])
        return cls(shape[1] if len(shape) == 2 else cls.from_model(model).column_count, None)


def build_features(rows: Any, model: Model, *, needs_messages: bool = True) -> Features:
    """Parse `rows` with the column kinds and the category spellings of `model`."""
    known_categories = get_known_categories(model)
    settings = model.settings
    if na_value_columns := list_na_value_columns(known_categories):
        settings = settings.with_changes(keep_na=(*settings.keep_na, *na_value_columns))
    features = build_prediction_features(rows, model.kinds, settings, needs_messages=needs_messages)
    return canonicalize_categories(features, known_categories)


def encode_labeled_rows(features: Features, labels: np.ndarray, settings: Settings) -> EncodedFeatures:
    """Encode the rows of `features` whose item of `labels` is a class index."""
    validate_label_count(features.row_count, labels)
    encoded = encode_features(features, settings, {})
    is_labeled = labels >= 0
    return encoded if is_labeled.all() else encoded.take_rows(np.flatnonzero(is_labeled))


def map_original_labels(
    raw_labels: pa.ChunkedArray, class_names: tuple[str, ...], labels: np.ndarray
) -> dict[str, Any]:
    """Map each class name to its value in `raw_labels`, which `labels` encodes."""
    labeled_rows = np.flatnonzero(labels >= 0)
    representative_rows = np.zeros(len(class_names), int)
    representative_rows[labels[labeled_rows]] = labeled_rows
    return dict(zip(class_names, raw_labels.take(representative_rows).to_pylist(), strict=True))


def match_model_labels(raw_labels: pa.ChunkedArray, model: Model) -> np.ndarray:
    """Return indices into `model.classes`, NO_LABEL or UNKNOWN_LABEL, after applying the model's `class_map`."""
    return _match_classes(map_label_values(raw_labels, model.settings.resolved_class_map), model)


def find_class_index(parameter_name: str, label: Any, model: Model) -> int:
    """Return the index of `label` in `model.classes`. The InputError for any other label names `parameter_name`."""
    class_index = int(_match_classes(convert_to_column([label]), model)[0])
    if class_index < 0:
        class_names = format_list(model.classes, max_count=20, conjunction="or")
        raise InputError(f"{parameter_name}={label!r} is not a class of the model; choose {class_names}.")
    return class_index


def _match_classes(column: pa.ChunkedArray, model: Model) -> np.ndarray:
    """Only a model that was fitted on Python strings requires exact matches."""
    return (match_exact_labels if model.counts.label_type == "string" else match_labels)(column, model.classes)


def validate_test_labels(row_count: int, labels: np.ndarray, model: Model) -> None:
    """Raise InputError unless `labels` has `row_count` items, at least one of which is a class of `model`."""
    validate_label_count(row_count, labels)
    if not (labels >= 0).any():
        raise InputError(
            f"y contains none of the model's classes ({format_quoted_list(model.classes)}); pass labels as in fit."
        )


def validate_discrete_labels(values: Collection[Any], labels: np.ndarray) -> None:
    """Raise InputError if the distinct `values` of the encoded `labels` are those of a regression target.

    A few repeated fractions, such as half-star ratings, are classes.
    """
    row_count = np.count_nonzero(labels >= 0)
    has_many_values = len(values) > min(_MAX_FRACTIONAL_CLASS_COUNT, max(2, row_count / 2))
    if has_many_values and any(isinstance(value, float) and not value.is_integer() for value in values):
        raise InputError(
            f"y is continuous: it has {len(values):,} distinct numbers in {row_count:,} rows; "
            "group them into classes, or convert them to strings if each is a class."
        )


def validate_label_count(row_count: int, labels: np.ndarray) -> None:
    """Raise InputError unless `labels` has `row_count` items."""
    if row_count != len(labels):
        raise InputError(f"There are {row_count:,} rows but {len(labels):,} labels; give one label for each row.")


def parse_example(row: Any, model: Model) -> Example:
    """Parse `row`: a message, a table of one row, a mapping of column to value, or a list of values."""
    if isinstance(row, str) and model.text_likelihood:
        return Example(row)
    if (sparse.issparse(row) or isinstance(row, np.ndarray)) and row.ndim == 1 and row.dtype.kind in "fiu":
        row = row.reshape(1, -1)
    if hasattr(row, "columns") or getattr(row, "ndim", None) == 2:
        features = build_features(row, model)
        if features.row_count != 1:
            raise InputError(f"row is a table of {features.row_count:,} rows; pass exactly one row to explain.")
        return Example.from_features(features, 0)
    if isinstance(row, Mapping) or hasattr(row, "to_dict"):
        row = name_positional_columns(row, expand_count_block(model.kinds))
        values = {str(column): value for column, value in row.items()}
        return Example.from_cells(values, model.kinds, model.settings.decimal, get_known_categories(model))
    return Example.from_features(build_features([row], model), 0)
