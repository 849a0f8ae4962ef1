"""Groups of rows with identical text."""

import numpy as np
import pyarrow.compute as pc

from nbcore.data.string_matching import find_first_occurrences
from nbcore.data.table import Dataset


def find_duplicate_groups(dataset: Dataset) -> np.ndarray:
    """Return each row's group id: the index of the first row with the same text. Empty texts are never grouped."""
    row_indices = np.arange(dataset.row_count, dtype=np.int32)
    if (texts := dataset.deduplication_text) is None:
        return row_indices
    has_text = np.asarray(pc.binary_length(texts).fill_null(0)) > 0
    return np.where(has_text, find_first_occurrences(texts), row_indices)
