"""Find a model's text column and label column by their cells, in a table that names them differently."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.class_map import match_mapped_labels
from nbcore.data.column_names import LABEL_NAMES, TEXT_NAMES, has_name_keyword
from nbcore.data.conversion import cast_to_strings
from nbcore.data.labels import NO_LABEL, UNKNOWN_LABEL, normalize_label
from nbcore.data.one_hot import read_label_column
from nbcore.model.classifier import Model
from nbcore.schema.profiling import profile_table

# An unnamed label column is recognized from its first rows, over 90% of whose labels must be the model's classes.
_LABEL_SAMPLE_SIZE = 5000
_MIN_KNOWN_TO_UNKNOWN_LABEL_RATIO = 9
_MIN_SHORT_MESSAGE_WORDS = 2
# Any column of flags or ratings may consist of such values.
_GENERIC_CLASS_NAMES = frozenset({"yes", "no", "y", "n", "true", "false", "t", "f"})
_PREDICTION_NAMES = frozenset({"prediction", "predictions", "predicted", "pred", "verdict"})


def find_only_text_column(candidates: pa.Table) -> str | None:
    """Return the name of the one column of `candidates` that holds messages, or None if there are none or several."""
    if not candidates.num_rows:
        names = [item.name for item in candidates.schema if pa.types.is_string(item.type)]
    else:
        profiles = [item for item in profile_table(candidates, {}) if item.numbers is None and not item.is_timestamp]
        # A few short messages are profiled as categories.
        names = (
            [item.name for item in profiles if item.kind == "text" or candidates.num_columns == 1]
            or [item.name for item in profiles if has_name_keyword(item.name, TEXT_NAMES)]
            or [item.name for item in profiles if item.mean_word_count >= _MIN_SHORT_MESSAGE_WORDS]
        )
    return names[0] if len(names) == 1 else None


def find_label_column(candidates: pa.Table, model: Model, *, is_required: bool) -> str | None:
    """Return the column of `candidates` that holds the classes of `model`, preferring a conventional name.

    Earlier predictions are never labels. Unless `is_required`, classes such as 0 and 1 also need a conventional name.
    """
    names = [name for name in candidates.column_names if not has_name_keyword(name, _PREDICTION_NAMES)]
    conventional_names = [name for name in names if has_name_keyword(name, LABEL_NAMES)]
    is_generic = all(
        normalize_label(name) in _GENERIC_CLASS_NAMES or not any(map(str.isalpha, name)) for name in model.classes
    )
    for name in conventional_names if is_generic and not is_required else dict.fromkeys(conventional_names + names):
        labels = match_mapped_labels(
            candidates[name][:_LABEL_SAMPLE_SIZE], model.classes, model.settings.resolved_class_map
        )
        unknown_count = np.count_nonzero(labels == UNKNOWN_LABEL)
        if np.count_nonzero(labels >= 0) > _MIN_KNOWN_TO_UNKNOWN_LABEL_RATIO * unknown_count:
            return name
    return None


def match_row_labels(cells: pa.Table, label_column: str, model: Model) -> np.ndarray:
    """Return each row's class index. A footnote, whose only cell is an unknown label in column 0, gets NO_LABEL."""
    label_cells = read_label_column(cells, label_column)
    labels = match_mapped_labels(label_cells, model.classes, model.settings.resolved_class_map)
    unknown_rows = np.flatnonzero(labels == UNKNOWN_LABEL)
    if not len(unknown_rows) or cells.column_names[0] != label_column:
        return labels
    for column in cells.columns[1:]:
        is_empty = pc.equal(cast_to_strings(column.take(unknown_rows)), "").fill_null(True)
        unknown_rows = unknown_rows[is_empty.to_numpy()]
        if not len(unknown_rows):
            return labels
    labels[unknown_rows] = NO_LABEL
    return labels
