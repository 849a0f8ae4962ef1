"""Matching of column names that may differ in case, spacing or underscores."""

import re
from collections.abc import Collection, Iterable

from nbcore.data.labels import normalize_label
from nbcore.data.one_hot import build_one_hot_name, split_one_hot_name


class ColumnMatcher:
    """Finds a table's column by its exact name, or else by an unambiguous normalized name."""

    def __init__(self, column_names: Iterable[str], expected_names: Collection[str]) -> None:
        self._column_names = set(column_names)
        self._unmatched_columns = _group_by_normalized_name(self._column_names.difference(expected_names))
        self._unmatched_features = _group_by_normalized_name(set(expected_names) - self._column_names)

    def find_column(self, name: str) -> str | None:
        if name in self._column_names:
            return name
        normalized_name = _normalize_column_name(name)
        candidates = self._unmatched_columns.get(normalized_name, [])
        competing_features = self._unmatched_features.get(normalized_name, [])
        return candidates[0] if len(candidates) == 1 and len(competing_features) <= 1 else None

    def find_label(self, name: str) -> str | None:
        """Like `find_column`, but `name` may be a one-hot label, whose columns must all be present."""
        parts = split_one_hot_name(name)
        columns = [column for part in parts if (column := self.find_column(part))]
        return self.find_column(name) or (build_one_hot_name(columns) if len(columns) == len(parts) else None)


def _normalize_column_name(name: str) -> str:
    return re.sub(r"[\s_]+", "", normalize_label(name))


def _group_by_normalized_name(names: Iterable[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(_normalize_column_name(name), []).append(name)
    return groups
