"""Sufficient statistics of a naive Bayes model, additive over disjoint sets of rows."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np
import pyarrow as pa

from nbcore.data.feature_kinds import merge_feature_kinds
from nbcore.data.labels import get_natural_sort_key
from nbcore.data.typed_labels import LabelType
from nbcore.errors import InputError
from nbcore.model.encoding import EncodedFeatures
from nbcore.model.gaussian import Moments
from nbcore.model.sklearn_origin import SklearnOrigin
from nbcore.model.term_counts import TermCounts
from nbcore.model.transforms import ColumnTransform
from nbcore.settings import ColumnKind
from nbcore.text.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class SufficientStatistics:
    """Everything that training computes from the rows. Adding two instances merges their classes and vocabularies."""

    classes: tuple[str, ...]
    kinds: dict[str, ColumnKind]
    transforms: dict[str, ColumnTransform]
    # Training rows per class, shape (classes,).
    class_counts: np.ndarray
    # None if there is no text column.
    term_counts: TermCounts | None
    # The names on the column axis of `moments`. Binned columns are in `category_counts` instead.
    number_columns: tuple[str, ...]
    moments: Moments
    category_counts: dict[str, TermCounts]
    # The type of the labels, if they were Python values; None if they were cells of a file.
    label_type: LabelType | None = None
    # None unless the counts were imported from scikit-learn.
    origin: SklearnOrigin | None = None

    @classmethod
    def from_encoded(cls, encoded: EncodedFeatures, labels: np.ndarray, classes: tuple[str, ...]) -> Self:
        """Count the rows of `encoded`. `labels` holds indices into `classes`, shape (rows,)."""
        class_count = len(classes)
        text_counts = (
            TermCounts.from_term_lists(encoded.term_lists, labels, class_count) if encoded.term_lists else None
        )
        return cls(
            classes=classes,
            kinds=encoded.kinds,
            transforms=encoded.transforms,
            class_counts=np.bincount(labels, minlength=class_count),
            term_counts=text_counts,
            number_columns=encoded.number_columns,
            moments=Moments.from_values(encoded.numbers, labels, class_count),
            category_counts={
                column: TermCounts.from_term_lists(term_lists, labels, class_count)
                for column, term_lists in encoded.categories.items()
            },
        )

    @property
    def all_term_counts(self) -> list[TermCounts]:
        """The text term counts, if any, followed by those of each categorical column."""
        text_counts = [self.term_counts] if self.term_counts else []
        return [*text_counts, *self.category_counts.values()]

    def __add__(self, other: SufficientStatistics) -> SufficientStatistics:
        return _merge_statistics([self, other])

    def subtract_rows(self, subset: SufficientStatistics, remaining_moments: Moments) -> SufficientStatistics:
        """Subtract the statistics of a `subset` of the rows.

        The caller recomputes `remaining_moments`, because subtracting an outlier causes catastrophic cancellation.
        """
        return replace(
            self,
            class_counts=self.class_counts - subset.class_counts,
            term_counts=self.term_counts and subset.term_counts and self.term_counts - subset.term_counts,
            moments=remaining_moments,
            category_counts={
                column: term_counts - subset.category_counts[column]
                for column, term_counts in self.category_counts.items()
            },
        )

    def remap_classes(
        self, classes: tuple[str, ...], target_indices: Sequence[int] | np.ndarray
    ) -> SufficientStatistics:
        """Return statistics over `classes`, adding current class `i` to class `target_indices[i]`."""
        if list(target_indices) == list(range(len(classes))):
            return replace(self, classes=classes)
        class_counts = np.zeros(len(classes), np.int64)
        np.add.at(class_counts, target_indices, self.class_counts)

        shape = (len(classes), len(self.number_columns))
        moments = Moments(n=np.zeros(shape, np.int64), mean=np.zeros(shape), m2=np.zeros(shape))
        if self.number_columns:
            for source_index, target_index in enumerate(target_indices):
                combined = moments[target_index] + self.moments[source_index]
                moments.n[target_index] = combined.n
                moments.mean[target_index] = combined.mean
                moments.m2[target_index] = combined.m2

        def remap_term_counts(term_counts: TermCounts) -> TermCounts:
            remapped = term_counts.create_zeros_like(term_counts.vocabulary, len(classes))
            for source_counts, target_index in zip(term_counts.counts, target_indices, strict=True):
                remapped.counts[target_index] += source_counts
            return remapped

        return replace(
            self,
            classes=classes,
            class_counts=class_counts,
            term_counts=self.term_counts and remap_term_counts(self.term_counts),
            moments=moments,
            category_counts={column: remap_term_counts(counts) for column, counts in self.category_counts.items()},
        )


def sum_statistics(parts: Iterable[SufficientStatistics]) -> SufficientStatistics:
    """Sum one or more `parts`. A merge visits every term, so parts are buffered until they match the total in size."""
    buffered: list[SufficientStatistics] = []
    cell_counts: list[int] = []
    for part in parts:
        buffered.append(part)
        cell_counts.append(_count_cells(part))
        if len(buffered) > 1 and sum(cell_counts[1:]) >= cell_counts[0]:
            buffered = [_merge_statistics(buffered)]
            cell_counts = [_count_cells(buffered[0])]
    return _merge_statistics(buffered) if len(buffered) > 1 else buffered[0]


def _count_cells(statistics: SufficientStatistics) -> int:
    return sum(term_counts.counts.size for term_counts in statistics.all_term_counts)


def require_extensible_counts(*parts: SufficientStatistics) -> None:
    """Raise InputError if one of `parts` was imported, because its vocabularies and weights are fixed."""
    if any(part.origin for part in parts):
        raise InputError(
            "A model that was imported from scikit-learn cannot be merged or take more rows; "
            "fit the original again, and import it again."
        )


def _merge_statistics(parts: Sequence[SufficientStatistics]) -> SufficientStatistics:
    require_extensible_counts(*parts)
    if any(part.kinds != parts[0].kinds or part.transforms != parts[0].transforms for part in parts):
        raise InputError(
            "Counts with different columns, column kinds or bin edges cannot be added; "
            "use the same features, kinds and shapes settings for both."
        )
    parts = _align_classes(parts)
    first = parts[0]
    aligned_moments = (
        part.moments[:, [part.number_columns.index(column) for column in first.number_columns]] for part in parts
    )
    return replace(
        first,
        kinds=merge_feature_kinds(part.kinds for part in parts),
        class_counts=np.sum([part.class_counts for part in parts], axis=0),
        term_counts=first.term_counts and _merge_term_counts([part.term_counts for part in parts if part.term_counts]),
        moments=reduce(operator.add, aligned_moments),
        category_counts={
            column: _merge_term_counts([part.category_counts[column] for part in parts])
            for column in first.category_counts
        },
    )


def _align_classes(parts: Sequence[SufficientStatistics]) -> Sequence[SufficientStatistics]:
    """Remap `parts` to the union of their classes, in natural order."""
    if all(part.classes == parts[0].classes for part in parts):
        return parts
    classes = tuple(sorted({name for part in parts for name in part.classes}, key=get_natural_sort_key))
    class_indices = {name: index for index, name in enumerate(classes)}
    return [part.remap_classes(classes, [class_indices[name] for name in part.classes]) for part in parts]


def _merge_term_counts(parts: Sequence[TermCounts]) -> TermCounts:
    """Sum `parts`, which share their classes, over the union of their vocabularies."""
    encoded_terms = pa.concat_arrays([part.vocabulary.terms for part in parts]).dictionary_encode()
    merged = TermCounts.create_zeros(Vocabulary(encoded_terms.dictionary), class_count=len(parts[0].counts))
    end_offsets = np.cumsum([len(part.vocabulary) for part in parts])
    ids_by_part = np.split(encoded_terms.indices.to_numpy(), end_offsets[:-1])
    for part, merged_ids in zip(parts, ids_by_part, strict=True):
        for merged_row, part_row in zip(merged.counts, part.counts, strict=True):
            merged_row[merged_ids] += part_row
    return merged
