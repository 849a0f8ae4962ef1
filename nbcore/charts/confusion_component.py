"""The data of the confusion matrix component, components/confusion.js."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nbcore.charts.confusion import MAX_CELL_OPACITY
from nbcore.charts.style import get_class_color
from nbcore.formatting.numbers import format_percent
from nbcore.formatting.strings import truncate_name
from nbcore.metrics.confusion_table import ConfusionTable
from nbcore.presentation.confusion_labels import compute_cell_shading, get_confusion_label


def serialize_class(class_index: int, class_names: Sequence[str]) -> dict[str, Any]:
    """Return a class's name and color as component data. OTHER_CLASSES and NO_PREDICTION have no color."""
    return {
        "name": truncate_name(get_confusion_label(class_index, class_names)),
        "color": get_class_color(class_index) if class_index >= 0 else None,
    }


def serialize_matrix_headers(matrix: ConfusionTable, class_names: Sequence[str]) -> dict[str, Any]:
    """Return the row and column headers of `matrix` as component data."""

    def serialize_headers(class_indices: Sequence[int]) -> list[dict[str, Any]]:
        return [{"index": index} | serialize_class(index, class_names) for index in class_indices]

    return {"rows": serialize_headers(matrix.true_classes), "columns": serialize_headers(matrix.predicted_classes)}


def serialize_matrix_cells(matrix: ConfusionTable, decimals: int = 1) -> list[list[Any]]:
    """Return [row, column, count, percentage of the row to `decimals` places, opacity] for each nonzero cell."""
    rows, columns = np.nonzero(matrix.counts)
    cells = zip(
        rows.tolist(),
        columns.tolist(),
        matrix.counts[rows, columns].tolist(),
        matrix.row_fractions[rows, columns].tolist(),
        compute_cell_shading(matrix)[rows, columns].tolist(),
        strict=True,
    )
    return [
        [row, column, f"{count:,}", format_percent(fraction, decimals), round(shading * MAX_CELL_OPACITY, 3)]
        for row, column, count, fraction, shading in cells
    ]
