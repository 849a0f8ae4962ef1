"""Parsing of label cells that hold several labels, such as `a + b`, `a#b` or `['a', 'b']`."""

import re
from collections.abc import Iterable

# Readers join the labels of one row with this separator.
LABEL_SET_SEPARATOR = " + "
# A JSON or Python list, alone or as Label Studio writes it in a CSV cell.
_LIST_PATTERN = re.compile(r'(?:\{"choices": ?)?\[([^\[\]]*)\]\}?')
_LIST_ITEM_PATTERN = re.compile(r"""'([^']*)'|"([^"]*)"|([^,\s][^,]*)""")
_SEPARATOR_PATTERN = re.compile(r" \+ |[,;|#]")


def join_label_set(labels: Iterable[str]) -> str:
    """Return one cell for `labels`, independent of their order and of repetitions."""
    return LABEL_SET_SEPARATOR.join(sorted(set(labels)))


def split_label_set(cell: str) -> frozenset[str]:
    """Return the labels that `cell` holds if it is read as a set."""
    if match := _LIST_PATTERN.fullmatch(cell):
        return frozenset("".join(groups).strip() for groups in _LIST_ITEM_PATTERN.findall(match[1]))
    # An empty part, as in `C#`, means that the character is not a separator.
    parts = [part.strip() for part in _SEPARATOR_PATTERN.split(cell)]
    return frozenset(parts if all(parts) else [cell])


def find_label_sets(cells: Iterable[str]) -> dict[str, frozenset[str]]:
    """Map each of the distinct `cells` that holds several labels to those labels.

    Punctuation alone is not evidence of a set, so one of the labels must also occur by itself.
    """
    labels_by_cell = {cell: split_label_set(cell) for cell in cells}
    single_labels = {label for labels in labels_by_cell.values() if len(labels) == 1 for label in labels}
    return {
        cell: labels
        for cell, labels in labels_by_cell.items()
        if len(labels) > 1
        and (LABEL_SET_SEPARATOR in cell or _LIST_PATTERN.fullmatch(cell) or not single_labels.isdisjoint(labels))
    }
