"""Conversion of list cells that are sets of labels. Other lists, such as tokens, keep their order."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from nbcore.data.column_names import LABEL_KEYWORDS, TEXT_NAMES, has_name_suffix
from nbcore.data.label_sets import join_label_set

_SET_NAMES = LABEL_KEYWORDS | {"tags", "topics", "categories", "cats", "intents", "genres", "accept"}
_SEQUENCE_NAMES = TEXT_NAMES | {"tokens", "words"}
_SAMPLE_ROWS = 500
_MAX_MEAN_SET_SIZE = 3
_MIN_OCCURRENCES_PER_LABEL = 4


@dataclass
class LabelSetConverter:
    """Converts the list columns of one file. The first non-empty lists of a column decide for all its chunks."""

    is_set_by_column: dict[str, bool] = field(default_factory=dict)

    def is_set_column(self, name: str, values: Sequence[Any]) -> bool:
        """Return whether the column `name`, of which `values` is a chunk, holds sets of labels."""
        if name not in self.is_set_by_column:
            if list not in set(map(type, values)):
                return False
            if lists := [value for value in values if type(value) is list and value][:_SAMPLE_ROWS]:
                self.is_set_by_column[name] = _are_label_sets(name, lists)
        return self.is_set_by_column.get(name, False)


def join_label_lists(values: Sequence[Any]) -> list[Any]:
    """Return `values` with each list replaced by one cell that does not depend on its order."""
    return [
        join_label_set(str(item) for item in value if item is not None) if type(value) is list else value
        for value in values
    ]


def _are_label_sets(name: str, lists: Sequence[list[Any]]) -> bool:
    items = [item for value in lists for item in value]
    if not {str, int}.issuperset(map(type, items)) or any(len(set(value)) < len(value) for value in lists):
        return False
    # Numeric lists of one length are vectors, such as the one-hot `[0, 1]` and `[1, 0]`.
    if len(set(map(len, lists))) == 1 and len(lists[0]) > 1 and all(str(item).isdigit() for item in items):
        return False
    if has_name_suffix(name, _SET_NAMES):
        return True
    is_repetitive = len(items) >= _MIN_OCCURRENCES_PER_LABEL * len(set(items))
    return (
        is_repetitive and len(items) <= _MAX_MEAN_SET_SIZE * len(lists) and not has_name_suffix(name, _SEQUENCE_NAMES)
    )
