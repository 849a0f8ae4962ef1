"""Application of the `class_map` setting to a `Dataset`."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from nbcore.data.class_map import ClassMap, map_classes, validate_class_map
from nbcore.data.diagnostics.base import Diagnostic
from nbcore.data.diagnostics.schema import ExcludedClassRowsDropped
from nbcore.data.labels import NO_LABEL
from nbcore.data.table import Dataset, SourceRows


def apply_class_map(dataset: Dataset, class_map: ClassMap) -> Dataset:
    """Return `dataset` with its classes merged and renamed, and without the rows of the excluded classes."""
    if not class_map:
        return dataset
    validate_class_map(class_map, dataset.classes)
    classes, class_indices = map_classes(dataset.classes, class_map)
    labels = class_indices[dataset.labels]
    is_retained = labels != NO_LABEL
    mapped = replace(dataset, classes=classes, labels=labels[is_retained], unmapped=dataset)
    if is_retained.all():
        return mapped
    cells = dataset.cells.filter(is_retained)
    source = dataset.source or SourceRows(dataset.cells, np.arange(dataset.row_count))
    text = dataset.deduplication_text
    exclusion = ExcludedClassRowsDropped(
        tuple(name for name, index in zip(dataset.classes, class_indices, strict=True) if index == NO_LABEL),
        row_count=dataset.row_count - cells.num_rows,
    )
    return replace(
        mapped,
        cells=cells,
        features=dataset.features.filter_rows(is_retained),
        deduplication_text=None if text is None else text.filter(is_retained),
        notes=(*reindex_diagnostics(dataset.notes, is_retained), exclusion),
        test_file_row_count=int(is_retained[dataset.row_count - dataset.test_file_row_count :].sum()),
        source=replace(source, row_indices=source.row_indices[is_retained]),
        unmapped_rows=np.flatnonzero(is_retained),
    )


def reindex_diagnostics(diagnostics: tuple[Diagnostic, ...], is_retained: np.ndarray) -> list[Diagnostic]:
    """Convert `row_indices` to indices among the retained rows, omitting diagnostics that concern none of them."""
    new_indices = np.cumsum(is_retained) - 1
    reindexed = []
    for diagnostic in diagnostics:
        rows = diagnostic.row_indices
        if rows is None:
            reindexed.append(diagnostic)
        elif is_retained[rows].any():
            reindexed.append(structs.replace(diagnostic, row_indices=new_indices[rows[is_retained[rows]]]))
    return reindexed
