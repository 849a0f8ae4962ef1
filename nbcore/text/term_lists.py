"""Rows as lists of term ids. A category cell is a list of one term, or of none if it is missing."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa

from nbcore.data.conversion import encode_categories
from nbcore.parallel import map_blocks
from nbcore.text.ragged_array import RaggedArray
from nbcore.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from scipy import sparse

_TAKE_BLOCK_ROWS = 100_000
_DEDUPLICATION_BLOCK_ROWS = 50_000
# Up to this many classes, one matrix-vector product for each is faster than one matrix-matrix product.
_MAX_VECTOR_PRODUCT_CLASSES = 4
_MIN_PARALLEL_TERM_COUNT = 500_000


@dataclass(frozen=True, eq=False)
class TermLists:
    """Each row's terms, including repeats, as ids into `vocabulary`."""

    vocabulary: Vocabulary
    rows: RaggedArray
    # The positive count of each of `rows.ids`; None if each counts once. Only rows that are scored have fractions.
    counts: np.ndarray | None = None

    @classmethod
    def from_categories(cls, cells: pa.ChunkedArray) -> Self:
        """Encode each category in `cells` as one term, and null as an empty row."""
        values, codes = encode_categories(cells)
        return cls(
            Vocabulary(values), RaggedArray.from_codes((codes.fill_null(-1) if codes.null_count else codes).to_numpy())
        )

    def get_block_counts(self, block: slice) -> np.ndarray | int:
        """Return the whole `counts` of the rows in `block` as int64, or 1 if each term counts once."""
        if self.counts is None:
            return 1
        return RaggedArray(self.rows.offsets, self.counts).take_rows(block).ids.astype(np.int64, copy=False)

    def count_tokens(self) -> int:
        """Return the number of occurrences of all terms. A fractional count is one occurrence."""
        return int(self._list_token_counts().sum(dtype=np.int64))

    def count_term_tokens(self) -> np.ndarray:
        """Like `count_tokens`, for each term, shape (terms,)."""
        weights = None if self.counts is None else self._list_token_counts()
        return np.bincount(self.rows.ids, weights, len(self.vocabulary))

    def _list_token_counts(self) -> np.ndarray:
        if self.counts is None or self.counts.dtype.kind == "f":
            return np.broadcast_to(1, len(self.rows.ids))
        return self.counts

    def take_rows(self, rows: np.ndarray) -> TermLists:
        """Select the rows at the indices `rows`, keeping the vocabulary."""
        parts = map_blocks(lambda block: self.rows.take_rows(rows[block]), len(rows), _TAKE_BLOCK_ROWS)
        counts = self.counts
        if counts is not None:
            counts = RaggedArray(self.rows.offsets, counts).take_rows(rows).ids
        return TermLists(self.vocabulary, RaggedArray.from_parts(parts), counts)

    def concatenate_rows(self, other: TermLists) -> TermLists:
        """Append the rows of `other`, merging the vocabularies. Neither may have fractional counts."""
        vocabulary, merged_ids = self.vocabulary.merge_terms(other.vocabulary)
        other_rows = RaggedArray(other.rows.offsets, merged_ids[other.rows.ids])
        counts = None
        if self.counts is not None or other.counts is not None:
            counts = np.concatenate([self._list_token_counts(), other._list_token_counts()])
        return TermLists(vocabulary, RaggedArray.from_parts([self.rows, other_rows]), counts)

    def mask_used_terms(self) -> np.ndarray:
        """Return a mask of the terms that occur in any row, shape (terms,)."""
        is_used = np.zeros(len(self.vocabulary), bool)
        is_used[self.rows.ids] = True
        return is_used

    def filter_terms(self, is_retained: np.ndarray) -> TermLists:
        """Restrict the rows and the vocabulary to the terms in the mask `is_retained`, shape (terms,)."""
        if is_retained.all():
            return self
        new_ids = np.where(is_retained, np.cumsum(is_retained) - 1, -1)
        return self.map_terms(Vocabulary(self.vocabulary.terms.filter(is_retained)), new_ids)

    def map_terms(self, vocabulary: Vocabulary, new_ids: np.ndarray) -> TermLists:
        """Return the rows in `vocabulary`. `new_ids` has shape (terms,), and -1 drops a term."""
        counts = None if self.counts is None else self.counts[new_ids[self.rows.ids] >= 0]
        return TermLists(vocabulary, self.rows.expand_ids(RaggedArray.from_codes(new_ids)), counts)

    def to_count_matrix(self) -> sparse.csr_array:
        """Return the term counts as a sparse matrix of shape (rows, terms)."""
        matrix = self._build_occurrence_matrix(RaggedArray(self.rows.offsets.copy(), self.rows.ids.copy()))
        matrix.sum_duplicates()
        return matrix

    def deduplicate_terms(self) -> TermLists:
        """Return the same rows with each term at most once in a row."""

        def deduplicate_block(block: slice) -> RaggedArray:
            matrix = TermLists(self.vocabulary, self.rows.take_rows(block)).to_count_matrix()
            return RaggedArray(matrix.indptr, matrix.indices)

        parts = map_blocks(deduplicate_block, len(self.rows), _DEDUPLICATION_BLOCK_ROWS)
        return TermLists(self.vocabulary, RaggedArray.from_parts(parts))

    def sum_weights(self, weights: np.ndarray) -> np.ndarray:
        """Sum `weights`, of shape (classes, terms), over each row's terms; the result has shape (classes, rows)."""
        if len(weights) > _MAX_VECTOR_PRODUCT_CLASSES:
            return (self._occurrence_matrix @ weights.T).T
        is_large = len(self.rows.ids) >= _MIN_PARALLEL_TERM_COUNT
        if is_large or self.counts is not None:
            matrix = self._occurrence_matrix
            block_size = 1 if is_large else len(weights)
            parts = map_blocks(lambda block: [matrix @ row for row in weights[block]], len(weights), block_size)
            return np.array([row for part in parts for row in part])
        # For few terms, gathering the weights is faster than building a matrix, and needs no SciPy.
        sums = np.zeros((len(weights), len(self.rows)))
        entries = weights.take(self.rows.ids, axis=1).astype(float, copy=False)
        has_terms = self.rows.lengths > 0
        if np.count_nonzero(has_terms) < len(self.rows.ids):
            entries = np.add.reduceat(entries, self.rows.offsets[:-1][has_terms], axis=1)
        sums[:, slice(None) if has_terms.all() else has_terms] = entries
        return sums

    @cached_property
    def _occurrence_matrix(self) -> sparse.csr_array:
        return self._build_occurrence_matrix(self.rows)

    def _build_occurrence_matrix(self, rows: RaggedArray) -> sparse.csr_array:
        from scipy import sparse

        shape = len(rows), len(self.vocabulary)
        counts = np.ones(len(rows.ids)) if self.counts is None else self.counts.astype(float)
        return sparse.csr_array((counts, rows.ids, rows.offsets), shape=shape)
