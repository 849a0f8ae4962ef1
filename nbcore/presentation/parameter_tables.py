"""The display table of the parameters of numeric and categorical columns."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from nbcore.model.classifier import Model
from nbcore.model.parameters import get_gaussian_parameters, get_most_frequent_value_ids, is_column_used
from nbcore.model.transforms import LogTransform

_COLUMN_TABLE_SCHEMA = pa.schema(
    {
        "column": pa.string(),
        "class": pa.string(),
        "value": pa.string(),
        "training rows": pa.int64(),
        "P(value | class)": pa.float64(),
        "mean": pa.float64(),
        "standard deviation": pa.float64(),
        "note": pa.string(),
    }
)


def count_column_parameter_rows(model: Model) -> int:
    """Return the row count of `build_column_parameter_table` for all columns."""
    value_count = sum(likelihood.vocabulary_size for likelihood in model.category_likelihoods.values())
    return len(model.classes) * (len(model.counts.number_columns) + value_count)


def build_column_parameter_table(model: Model, columns: list[str], max_rows: int | None = None) -> pa.Table:
    """Return up to `max_rows` rows: one per class of a numeric column, one per value and class of a categorical one.

    Table columns that are entirely null are omitted.
    """
    column_tables = _iter_column_tables(model, columns, max_rows or count_column_parameter_rows(model))
    table = pa.concat_tables([_build_column_table_schema(model).empty_table(), *column_tables])[:max_rows]
    return table.select([name for name in table.column_names if table[name].null_count < len(table)])


def describe_log_transform(model: Model, column: str) -> str | None:
    """Return the formula of the log transform of `column`, or None if it has none."""
    transform = model.counts.transforms.get(column)
    return f"of ln(1 + value / {transform.unit:g})" if isinstance(transform, LogTransform) else None


def _build_column_table_schema(model: Model) -> pa.Schema:
    """The row counts of an imported model are fractional if it was fitted with sample weights."""
    if all(likelihood.term_counts.counts.dtype.kind == "i" for likelihood in model.category_likelihoods.values()):
        return _COLUMN_TABLE_SCHEMA
    return _COLUMN_TABLE_SCHEMA.set(
        _COLUMN_TABLE_SCHEMA.get_field_index("training rows"), pa.field("training rows", pa.float64())
    )


def _iter_column_tables(model: Model, columns: list[str], max_rows: int) -> Iterator[pa.Table]:
    class_count = len(model.classes)
    remaining_rows = max_rows
    for column in columns:
        if remaining_rows <= 0:
            return
        if column in model.category_likelihoods:
            arrays = _build_category_columns(model, column, max_values=math.ceil(remaining_rows / class_count))
        else:
            arrays = _build_gaussian_columns(model, column)
        row_count = len(arrays["training rows"])
        arrays["column"] = pa.repeat(model.get_column_name(column), row_count)
        arrays["class"] = pa.array(model.display_names).take(np.arange(row_count) % class_count)
        table = pa.table({name: arrays.get(name, pa.nulls(row_count)) for name in _COLUMN_TABLE_SCHEMA.names})
        yield table.cast(_build_column_table_schema(model))
        remaining_rows -= row_count


def _build_category_columns(model: Model, column: str, max_values: int) -> dict[str, Any]:
    likelihood = model.category_likelihoods[column]
    value_ids = get_most_frequent_value_ids(model, column, max_values)
    return {
        "value": likelihood.term_counts.vocabulary.terms.take(np.repeat(value_ids, len(model.classes))),
        "training rows": likelihood.get_numerator_counts(value_ids).T.ravel(),
        "P(value | class)": likelihood.compute_probabilities(value_ids).T.ravel(),
    }


def _build_gaussian_columns(model: Model, column: str) -> dict[str, Any]:
    column_index = model.get_number_column_index(column)
    means, stds = get_gaussian_parameters(model, column)
    row_counts = model.counts.moments.n[:, column_index]
    is_used = is_column_used(model, column)
    notes = np.select(
        [np.full(len(row_counts), not is_used), row_counts == 0, model.gaussians.is_floored[:, column_index]],
        ["constant, so ignored", "no values, so the bell of all classes", "widened to the variance floor"],
        default="",
    )
    transform_note = describe_log_transform(model, column)
    return {
        "training rows": row_counts,
        "mean": means,
        "standard deviation": stds if is_used else np.zeros_like(stds),
        "note": ["; ".join(filter(None, [transform_note, note])) or None for note in notes.tolist()],
    }
