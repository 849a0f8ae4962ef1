"""Formats the reason for a column's role, and the values of a possible label."""

import numpy as np
import pyarrow as pa

from nbcore.data.conversion import factorize_column
from nbcore.data.role_reasons import EXCLUSION_DESCRIPTIONS, RoleReason
from nbcore.data.table import ColumnRole
from nbcore.formatting.strings import format_count, format_quoted_list

_MAX_LISTED_VALUES = 4
_DESCRIPTIONS = EXCLUSION_DESCRIPTIONS | {
    RoleReason.SELECTED_BY_USER: "chosen by you",
    RoleReason.NOT_SELECTED: "not chosen",
    RoleReason.LABEL_NAME: "named like a label",
    RoleReason.DECLARED_LABEL: "the label by the file format's own convention",
    RoleReason.ONE_HOT_LABEL: "one column for each class, read as one label",
    RoleReason.SUMMARIZES_COLUMNS: "sums up other columns",
    RoleReason.LOW_CARDINALITY: "few different values",
    RoleReason.LOW_CARDINALITY_FIRST_COLUMN: "first column, with few different values",
    RoleReason.LOW_CARDINALITY_LAST_COLUMN: "last column, with few different values",
    RoleReason.FREE_TEXT: "free text",
    RoleReason.INTEGERS: "whole numbers",
    RoleReason.NUMBERS: "numbers",
    RoleReason.MODEL_LABEL: "holds the model's classes",
    RoleReason.MODEL_FEATURE: "used by the model",
    RoleReason.NOT_IN_MODEL: "not used by the model",
}


def format_role_reason(role: ColumnRole) -> str:
    """Return the short phrase that explains why the column has `role`."""
    if role.reason is RoleReason.CATEGORIES:
        return format_count(role.category_count, "different value")
    if role.reason is RoleReason.WORD_COUNTS:
        return f"{format_count(role.category_count, 'column')}, each counting one word"
    return _DESCRIPTIONS[role.reason]


def format_label_values(column: pa.ChunkedArray) -> str:
    """Return the number of distinct non-empty values in `column`, and the most frequent ones."""
    values, codes = factorize_column(column)
    sorted_values = [value for value in values.take(np.argsort(-np.bincount(codes), stable=True)).to_pylist() if value]
    listed_values = format_quoted_list(sorted_values, _MAX_LISTED_VALUES)
    return f"{format_count(len(sorted_values), 'different value')}: {listed_values}"
