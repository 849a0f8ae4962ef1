"""The occurrences of each term in each class."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Self

import numpy as np
import pyarrow as pa

from nbcore.errors import InputError
from nbcore.limits import MAX_COUNT_MATRIX_CELLS
from nbcore.parallel import map_blocks
from nbcore.text.term_lists import TermLists
from nbcore.text.vocabulary import Vocabulary

_ROWS_PER_BLOCK = 8192
_MIN_TERMS_PER_TASK = 250_000


@dataclass(frozen=True, eq=False)
class TermCounts:
    """Occurrences of each term of `vocabulary` in each class. `counts` has shape (classes, terms)."""

    vocabulary: Vocabulary
    counts: np.ndarray
    # The terms that an export must not name, shape (terms,). They are scored like any other.
    private_mask: np.ndarray | None = None

    @classmethod
    def create_zeros(cls, vocabulary: Vocabulary, class_count: int) -> Self:
        """Allocate zero counts. Raise InputError if the matrix would exceed MAX_COUNT_MATRIX_CELLS."""
        if class_count * len(vocabulary) > MAX_COUNT_MATRIX_CELLS:
            raise InputError(
                f"{class_count:,} classes × {len(vocabulary):,} distinct terms is past the limit of "
                f"{MAX_COUNT_MATRIX_CELLS:,} counts; "
                "use fewer classes, or turn off word pairs (pairs) and character n-grams (ngrams)."
            )
        return cls(vocabulary, np.zeros((class_count, len(vocabulary)), np.int64))

    def create_zeros_like(self, vocabulary: Vocabulary, class_count: int) -> Self:
        """Like `create_zeros`, with the dtype of `counts`, which is a float if imported counts are fractional."""
        zeros = self.create_zeros(vocabulary, class_count)
        return replace(zeros, counts=zeros.counts.astype(self.counts.dtype, copy=False))

    @classmethod
    def from_term_lists(cls, term_lists: TermLists, labels: np.ndarray, class_count: int) -> Self:
        """Count the terms of `term_lists` by class. `labels` holds class indices, shape (rows,)."""
        vocabulary = term_lists.vocabulary

        def count_rows(task: slice) -> np.ndarray:
            counts = cls.create_zeros(vocabulary, class_count).counts
            for start in range(task.start, task.stop, _ROWS_PER_BLOCK):
                block = slice(start, min(start + _ROWS_PER_BLOCK, task.stop))
                rows = term_lists.rows.take_rows(block)
                flat_indices = np.repeat(labels[block].astype(np.intp) * len(vocabulary), rows.lengths)
                flat_indices += rows.ids
                np.add.at(counts.reshape(-1), flat_indices, term_lists.get_block_counts(block))
            return counts

        # Each task has its own matrix, so it must count more terms than that has cells.
        max_task_count = len(term_lists.rows.ids) // (class_count * len(vocabulary) + _MIN_TERMS_PER_TASK)
        task_count = min(max(max_task_count, 1), pa.cpu_count())
        return cls(
            vocabulary, reduce(operator.iadd, map_blocks(count_rows, len(labels), len(labels) // task_count + 1))
        )

    def __sub__(self, subset: TermCounts) -> TermCounts:
        """Subtract the counts of a `subset` of the same rows, which must share `vocabulary`."""
        return TermCounts(self.vocabulary, self.counts - subset.counts)

    @cached_property
    def total_counts(self) -> np.ndarray:
        """The counts summed over classes, shape (terms,)."""
        return self.counts.sum(axis=0)

    def compute_vocabulary_mask(self, min_count: int = 1, banned_ids: Sequence[int] = ()) -> np.ndarray:
        """Return a mask of the terms that occur at least `min_count` times and are not in `banned_ids`."""
        mask = self.total_counts >= min_count
        mask[list(banned_ids)] = False
        return mask

    def select_public_ids(self, term_ids: np.ndarray) -> np.ndarray:
        """Return those of `term_ids` that are not in `private_mask`, in the same order."""
        return term_ids if self.private_mask is None else term_ids[~self.private_mask[term_ids]]
