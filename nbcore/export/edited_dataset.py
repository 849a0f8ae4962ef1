"""Export of the dataset with edits applied."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.conversion import build_string_array, cast_to_strings
from nbcore.data.edits import Edit
from nbcore.data.example import Example
from nbcore.data.feature_kinds import COUNT_BLOCK_NAME, get_count_columns, get_fixed_vocabulary
from nbcore.data.one_hot import find_common_prefix, split_one_hot_name
from nbcore.data.table import NOT_IN_SOURCE, Dataset
from nbcore.text.count_tokenizer import CountTokenizer


def build_edited_table(dataset: Dataset, edits: tuple[Edit, ...]) -> pa.Table:
    """Return the file's rows and columns, relabeled, without dropped rows, and followed by added rows.

    The result is independent of the split, and includes the rows that `dataset` omits, such as unlabeled ones.
    """
    cells = dataset.cells if dataset.source is None else dataset.source.cells
    added_examples = [edit.example for edit in edits if edit.example]
    row_count = len(cells) + len(added_examples)
    source_rows = np.arange(len(cells)) if dataset.source is None else dataset.source.row_indices
    # The output row of each row index that an edit can hold.
    output_rows = np.concatenate([source_rows, np.arange(len(cells), row_count)])
    new_labels = np.full(row_count, None, object)
    new_labels[len(cells) :] = [edit.file_label or edit.label for edit in edits if edit.example]
    is_retained = np.ones(row_count, bool)
    for edit in edits:
        if edit.action in ("relabel", "drop") and output_rows[edit.row] == NOT_IN_SOURCE:
            continue
        if edit.action == "relabel":
            new_labels[output_rows[edit.row]] = edit.file_label or edit.label
        elif edit.action == "drop":
            is_retained[output_rows[edit.row]] = False

    label_parts = split_one_hot_name(dataset.label_column)
    count_tokenizer = CountTokenizer(columns=get_count_columns(dataset.features.kinds))
    count_columns = set(count_tokenizer.columns)
    # An added message is counted, unless there is a text column to hold it.
    word_counts = [
        Counter(token.term for token in count_tokenizer.tokenize_message(example.message))
        if get_fixed_vocabulary(dataset.features.kinds)
        else Counter()
        for example in added_examples
    ]
    columns = []
    for name, column in zip(cells.column_names, cells.columns, strict=True):
        if added_examples:
            added_cells = build_string_array(
                counts[name] if name in count_columns else _get_added_cell(example, name, dataset)
                for example, counts in zip(added_examples, word_counts, strict=True)
            )
            column = pa.chunked_array([*cast_to_strings(column).chunks, added_cells])
        if name == dataset.label_column:
            column = cast_to_strings(column)
            column = pc.coalesce(pa.array(new_labels, column.type), column)
        elif name in label_parts:
            is_class = pc.equal(pa.array(new_labels, pa.string()), name.removeprefix(find_common_prefix(label_parts)))
            column = pc.coalesce(pc.if_else(is_class, "1", "0"), cast_to_strings(column))
        columns.append(column)
    return pa.table(columns, cells.column_names).take(np.flatnonzero(is_retained))


def _get_added_cell(example: Example, column: str, dataset: Dataset) -> float | str | None:
    # An added example has one message, which goes in the first text column.
    if column == next((name for name in dataset.features.get_columns("text") if name != COUNT_BLOCK_NAME), None):
        return example.message
    value = example.values.get(column)
    return repr(value).replace(".", ",") if isinstance(value, float) and dataset.decimal_separator == "," else value
