"""Exclusion of high-cardinality categories in a table with text, unless they reduce the leave-one-out log loss."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from nbcore.data.conversion import factorize_column
from nbcore.data.diagnostics.schema import CaseVariantsKept, CategoriesMerged, ColumnsExcluded
from nbcore.data.feature_kinds import FeatureKinds, get_count_columns, get_presence_columns
from nbcore.data.role_reasons import RoleReason
from nbcore.data.table import Dataset
from nbcore.schema.row_sampling import sample_row_indices
from nbcore.settings import Settings

_MIN_CATEGORY_COUNT = 100
# A column helps if it removes this fraction of the class proportions' leave-one-out log loss.
_MIN_LOG_LOSS_REDUCTION = 0.05
_MAX_SCORED_CELLS = 4_000_000


def list_screened_columns(dataset: Dataset, settings: Settings) -> tuple[str, ...]:
    """Return the categories to evaluate: those with many values that `settings` does not select."""
    if dataset.features.messages is None or settings.features is not None or settings.reader_version == 1:
        return ()
    return tuple(
        role.column
        for role in dataset.roles
        if role.kind == "category" and role.category_count >= _MIN_CATEGORY_COUNT and role.column not in settings.kinds
    )


def find_unhelpful_columns(dataset: Dataset, columns: tuple[str, ...], is_test: np.ndarray) -> tuple[str, ...]:
    """Return those of `columns` that do not help on the rows outside the mask `is_test`, of shape (rows,)."""
    is_train = ~is_test
    labels = dataset.labels[is_train]
    return tuple(
        column
        for column in columns
        if compute_log_loss_reduction(dataset.features.categories[column].filter(is_train), labels)
        < _MIN_LOG_LOSS_REDUCTION
    )


def compute_log_loss_reduction(column: pa.ChunkedArray, labels: np.ndarray) -> float:
    """Return the fraction of the leave-one-out log loss that `column` alone removes, with alpha 1. It can be negative.

    Leaving a row out subtracts 1 from its cell of the contingency table and from its class's totals.
    """
    values, codes = factorize_column(column)
    is_present = column.is_valid().to_numpy()
    class_count = int(labels.max()) + 1
    cell_indices = codes[is_present].astype(np.intp) * class_count + labels[is_present]
    contingency = np.bincount(cell_indices, minlength=len(values) * class_count).reshape(-1, class_count)
    value_counts = contingency.sum(axis=1)

    rows = sample_row_indices(len(labels))
    rows = rows[:: len(rows) * class_count // _MAX_SCORED_CELLS + 1]
    is_own_class = labels[rows, None] == np.arange(class_count)
    # The only row of a class would have probability 0 with or without the column.
    priors = np.maximum(np.bincount(labels) - is_own_class, np.finfo(float).eps)
    denominators = contingency.sum(axis=0) - is_own_class + np.count_nonzero(value_counts)
    # A missing value, or one that no other row has, gives no evidence.
    has_evidence = is_present[rows] & (value_counts[codes[rows]] > 1)
    likelihoods = np.ones_like(priors)
    np.divide(contingency[codes[rows]] - is_own_class + 1, denominators, out=likelihoods, where=has_evidence[:, None])

    def compute_log_loss(weights: np.ndarray) -> float:
        return float(-np.log(weights[is_own_class] / weights.sum(axis=1)).mean())

    baseline_loss = compute_log_loss(priors)
    return 1 - compute_log_loss(priors * likelihoods) / baseline_loss if baseline_loss else 0.0


def exclude_unhelpful_columns(dataset: Dataset, columns: tuple[str, ...]) -> Dataset:
    """Return `dataset` without the categorical features `columns`."""
    if not columns:
        return dataset
    reason = RoleReason.UNHELPFUL_CATEGORIES
    features = dataset.features
    kinds = {name: kind for name, kind in features.kinds.items() if name not in columns}
    diagnostics = [
        item
        for item in dataset.notes
        if not (isinstance(item, CategoriesMerged | CaseVariantsKept) and item.column in columns)
    ]
    return replace(
        dataset,
        features=replace(
            features,
            kinds=FeatureKinds(kinds, get_count_columns(features.kinds), get_presence_columns(features.kinds)),
            categories={name: values for name, values in features.categories.items() if name not in columns},
        ),
        roles=tuple(
            replace(role, kind=None, reason=reason) if role.column in columns else role for role in dataset.roles
        ),
        notes=(*diagnostics, ColumnsExcluded(columns, reason)),
    )
