"""Column labels and cell shading for a confusion matrix."""

from collections.abc import Sequence

import numpy as np

from nbcore.metrics.confusion_table import OTHER_CLASSES, ConfusionTable


def get_confusion_label(predicted_class: int, class_names: Sequence[str]) -> str:
    """Return the column label of `predicted_class`: a class index, `OTHER_CLASSES` or `NO_PREDICTION`."""
    if predicted_class >= 0:
        return class_names[predicted_class]
    return "(any other)" if predicted_class == OTHER_CLASSES else "(no winner)"


def compute_cell_shading(matrix: ConfusionTable) -> np.ndarray:
    """Return up to 1 for correct cells and down to −1 for errors. The square root keeps rare errors visible."""
    signs = 2 * np.eye(*matrix.counts.shape) - 1
    return np.sqrt(np.nan_to_num(matrix.row_fractions)) * signs
