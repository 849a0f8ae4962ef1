"""Training-set edits, stored as a list so that each can be undone."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.example import Example
from nbcore.data.table import Dataset


@dataclass(frozen=True)
class Edit:
    """Add `example` with `label`, relabel `row` as `label`, drop `row`, or ban `term`.

    Added rows are indexed after the dataset's rows, in insertion order.
    """

    action: Literal["teach", "relabel", "drop", "ban"]
    row: int = -1
    label: str = ""
    example: Example | None = None
    term: str = ""
    # The class in the file that `label` stood for before `class_map` merged or renamed it.
    file_label: str = ""


@dataclass(frozen=True, eq=False)
class EditedSplit:
    """The dataset's rows followed by the added rows. A row in neither `is_train` nor `is_test` was dropped."""

    labels: np.ndarray
    is_train: np.ndarray
    is_test: np.ndarray
    added_examples: tuple[Example, ...] = ()
    # Edits that have no effect with this split, because they would modify or leak a test row.
    blocked_edits: tuple[Edit, ...] = ()


def apply_edits(dataset: Dataset, is_test: np.ndarray, edits: tuple[Edit, ...]) -> EditedSplit:
    """Apply row `edits` in order to the split given by the mask `is_test`, of shape (rows,)."""
    if not edits:
        return EditedSplit(dataset.labels, ~is_test, is_test)
    added_examples = tuple(edit.example for edit in edits if edit.example)
    is_test = np.pad(is_test, (0, len(added_examples)))
    labels = np.pad(dataset.labels, (0, len(added_examples)))
    edited = EditedSplit(labels=labels, is_train=~is_test, is_test=is_test, added_examples=added_examples)
    blocked_edits = []
    next_row = dataset.row_count
    for edit in edits:
        row = edit.row
        if edit.example:
            row = next_row
            next_row += 1
            edited.is_train[row] = not _matches_test_row(dataset, is_test, edit.example)
        if not edited.is_train[row]:
            blocked_edits.append(edit)
        elif edit.action == "drop":
            edited.is_train[row] = False
        else:
            edited.labels[row] = dataset.classes.index(edit.label)
    return replace(edited, blocked_edits=tuple(blocked_edits))


def _matches_test_row(dataset: Dataset, is_test: np.ndarray, example: Example) -> bool:
    """Whether a test row has the message of `example`, ignoring case and spacing, or its values if it has none."""
    features = dataset.features
    rows = np.flatnonzero(is_test)
    if features.messages is not None and example.message.strip():
        messages = pa.chunked_array([[example.message], *features.messages.take(rows).cast(pa.string()).chunks])
        words = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(pc.utf8_lower(messages)))
        normalized = pc.binary_join(words, " ")
        return bool(pc.any(pc.equal(normalized[1:], normalized[0])).as_py())
    for column, values in zip(features.get_columns("number"), features.numbers, strict=True):
        rows = rows[np.isclose(values[rows], example.get_number(column), rtol=1e-9, atol=0, equal_nan=True)]
    for column, cells in features.categories.items():
        expected = pa.array([example.get_category(column)], pa.string())
        rows = rows[pc.is_in(cells.take(rows).cast(pa.string()), expected).to_numpy()]
    return any(Example.from_features(features, row).message.strip() == "" for row in rows.tolist())
