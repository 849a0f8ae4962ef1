"""The additive statistics of a batch of rows: computing them, summing them, and finalizing the sum."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.categories import KnownCategories, are_canonical, find_canonical_forms
from nbcore.data.class_map import ClassMap, find_excluded_rows, list_excluded_classes, map_classes
from nbcore.data.conversion import factorize_column
from nbcore.data.diagnostics.base import Diagnostic
from nbcore.data.diagnostics.schema import (
    CategoriesMerged,
    ExcludedClassRowsDropped,
    LabelsMerged,
    UnlabeledRowsDropped,
)
from nbcore.data.labels import NO_LABEL, group_label_variants, match_labels, select_case_variants
from nbcore.data.one_hot import read_label_column
from nbcore.data.table import Features
from nbcore.model.column_mapping import ColumnMapping, diagnose_invalid_cells
from nbcore.model.counts import SufficientStatistics, sum_statistics
from nbcore.model.encoding import encode_features
from nbcore.model.term_counts import TermCounts
from nbcore.model.transforms import ColumnTransform
from nbcore.schema.label_inference import build_empty_label_error
from nbcore.settings import Settings
from nbcore.text.vocabulary import Vocabulary


@dataclass
class BatchStatistics:
    """Additive statistics of one or more batches. `counts` is None if no row has a label."""

    counts: SufficientStatistics | None = None
    # Rows by raw label cell.
    label_counts: Counter[str] = field(default_factory=Counter)
    # Non-numeric cells by numeric column.
    invalid_cell_counts: Counter[str] = field(default_factory=Counter)


def compute_batch_statistics(
    cells: pa.Table,
    column_mapping: ColumnMapping,
    settings: Settings,
    transforms: dict[str, ColumnTransform],
    parsed_features: Features | None = None,
) -> BatchStatistics:
    """Compute the sufficient statistics of the labeled rows in `cells`, reusing their `parsed_features` if given."""
    values, codes = factorize_column(read_label_column(cells, str(column_mapping.label_column)))
    label_counts = Counter(dict(zip(values.to_pylist(), np.bincount(codes).tolist(), strict=True)))
    classes, value_labels = column_mapping.encode_label_cells(values)
    labels = value_labels[codes]
    has_label = (labels != NO_LABEL) & ~find_excluded_rows(values, settings.resolved_class_map)[codes]
    if not has_label.any():
        return BatchStatistics(label_counts=label_counts)
    if not has_label.all():
        cells = cells.filter(has_label)
        labels = labels[has_label]
        parsed_features = None
    features, invalid_cell_counts = (parsed_features, {}) if parsed_features else column_mapping.extract_features(cells)
    return BatchStatistics(
        counts=SufficientStatistics.from_encoded(encode_features(features, settings, transforms), labels, classes),
        label_counts=label_counts,
        invalid_cell_counts=Counter(invalid_cell_counts),
    )


def sum_batch_statistics(parts: Iterable[BatchStatistics]) -> BatchStatistics:
    """Sum `parts` in one pass."""
    result = BatchStatistics()

    def iter_counts() -> Iterator[SufficientStatistics]:
        for part in parts:
            result.label_counts += part.label_counts
            result.invalid_cell_counts += part.invalid_cell_counts
            if part.counts:
                yield part.counts

    remaining_counts = iter_counts()
    if first_counts := next(remaining_counts, None):
        result.counts = sum_statistics(chain([first_counts], remaining_counts))
    return result


def finalize_batch_statistics(
    statistics: BatchStatistics, column_mapping: ColumnMapping, class_map: ClassMap
) -> tuple[SufficientStatistics, list[Diagnostic]]:
    """Return the counts with canonical labels and categories and `class_map` applied, and diagnostics."""
    counts = statistics.counts
    label = column_mapping.label_column or ""
    if counts is None:
        raise build_empty_label_error(label)
    variants_by_class = group_label_variants(statistics.label_counts.items(), column_mapping.reader_version)
    classes = counts.classes if column_mapping.has_exact_labels else tuple(variants_by_class)
    diagnostics: list[Diagnostic] = []
    is_excluded = find_excluded_rows(pa.array(list(statistics.label_counts)), class_map)
    if excluded_count := sum(compress(statistics.label_counts.values(), is_excluded)):
        diagnostics.append(ExcludedClassRowsDropped(list_excluded_classes(class_map), excluded_count))
    if unlabeled_count := statistics.label_counts.total() - int(counts.class_counts.sum()) - excluded_count:
        diagnostics.append(UnlabeledRowsDropped(label, unlabeled_count))
    if merged_classes := select_case_variants(variants_by_class):
        diagnostics.append(LabelsMerged(tuple(merged_classes)))
    non_null_counts = dict(zip(counts.number_columns, counts.moments.n.sum(axis=0), strict=True))
    non_null_counts |= {name: term_counts.counts.sum() for name, term_counts in counts.category_counts.items()}
    diagnostics += [
        diagnose_invalid_cells(name, invalid_count, non_null_counts[name])
        for name, invalid_count in statistics.invalid_cell_counts.items()
    ]
    counts, category_diagnostics = _merge_category_variants(counts, column_mapping.known_categories or {})
    mapped_classes, mapped_indices = map_classes(classes, class_map)
    # An excluded class has no counts, so any target will do.
    class_indices = np.maximum(mapped_indices[match_labels(pa.array(counts.classes), classes)], 0)
    return counts.remap_classes(mapped_classes, class_indices), diagnostics + category_diagnostics


def _merge_category_variants(
    counts: SufficientStatistics, known_categories: KnownCategories
) -> tuple[SufficientStatistics, list[Diagnostic]]:
    """Merge the case variants of each category. The most frequent variant is known only after the last batch."""
    categories = dict(counts.category_counts)
    diagnostics: list[Diagnostic] = []
    for name, term_counts in counts.category_counts.items():
        values = term_counts.vocabulary.terms
        if are_canonical(values, known_categories.get(name)):
            continue
        canonical_forms = find_canonical_forms(values, term_counts.total_counts, known_categories.get(name))
        variant_index = pc.index(pc.equal(canonical_forms, values), False).as_py()
        if variant_index >= 0:
            variant = values[variant_index].as_py()
            diagnostics.append(CategoriesMerged(name, variant, canonical_forms[variant_index].as_py()))
            merged = canonical_forms.dictionary_encode()
            categories[name] = TermCounts.create_zeros(Vocabulary(merged.dictionary), len(counts.classes))
            np.add.at(categories[name].counts.T, merged.indices.to_numpy(), term_counts.counts.T)
    return replace(counts, category_counts=categories), diagnostics
