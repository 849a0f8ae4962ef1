"""Sample row indices and read their untransformed values."""

import numpy as np

from nbcore.training.run import TrainTestData


def sample_rows(rows: np.ndarray, max_count: int, seed: int = 0) -> np.ndarray:
    """Return a deterministic sample of at most `max_count` of `rows`, in their original order."""
    if len(rows) <= max_count:
        return rows
    return rows[np.sort(np.random.default_rng(seed).choice(len(rows), max_count, replace=False))]


def get_raw_column_values(training: TrainTestData, column: str, rows: np.ndarray) -> np.ndarray:
    """Return the numeric `column` at `rows`, which may include added examples, before any transform."""
    features = training.dataset.features
    values = features.numbers[features.get_columns("number").index(column)].take(rows, mode="clip")
    is_added = rows >= features.row_count
    values[is_added] = [training.get_example(row).get_number(column) for row in rows[is_added]]
    return values
