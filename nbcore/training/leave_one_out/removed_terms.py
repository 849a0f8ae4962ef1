"""Sparse bookkeeping of the term counts that each leave-one-out fold removes."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from scipy import sparse

from nbcore.model.discrete import DiscreteLikelihood
from nbcore.numerics import expand_row_indices
from nbcore.text.ragged_array import RaggedArray
from nbcore.text.term_lists import TermLists
from nbcore.training.leave_one_out.folds import LeaveOneOutFolds

# Takes a lookup table of k functions of a count, shape (distinct counts, k), and returns the sum of each function
# over the numerator counts of each fold and class, shape (rows, classes, k).
type CountAggregator = Callable[[np.ndarray], np.ndarray]


class RemovedTerms:
    """One *entry* for each vocabulary term that a fold removes, in order of fold.

    A fold leaves most classes unchanged, and one matrix product scores them all. The *affected* (fold, class) pairs
    are then overwritten with their own sums, from one *pair entry* for each such pair and each entry of its fold.
    """

    def __init__(
        self, folds: LeaveOneOutFolds, term_lists: TermLists, likelihood: DiscreteLikelihood, min_count: int
    ) -> None:
        self.folds = folds
        self.likelihood = likelihood
        self.counts = likelihood.term_counts.counts
        fold_count, class_count = folds.removed_class_counts.shape
        group_count = folds.group_ids.max(initial=-1) + 1

        member_counts = term_lists.take_rows(folds.member_rows).to_count_matrix()
        member_counts.data *= likelihood.vocabulary_mask[member_counts.indices]
        member_counts.eliminate_zeros()
        counts_by_cell = _sum_rows(member_counts, folds.member_cell_indices, group_count * class_count)
        counts_by_fold = _sum_rows(member_counts, folds.member_cell_indices // class_count, group_count)[
            folds.group_ids
        ]

        # Arrays of shape (entries,).
        self.fold_indices = expand_row_indices(counts_by_fold.indptr)
        self.term_ids = counts_by_fold.indices.astype(np.intp)
        self.removed_counts = counts_by_fold.data.astype(np.int64)
        self.is_pruned = likelihood.term_counts.total_counts[self.term_ids] - self.removed_counts < min_count
        # The term's count in the held-out row itself, or 0 if the term is pruned.
        member_indices = np.searchsorted(folds.member_rows, folds.rows)[self.fold_indices]
        self.scored_counts = _gather_entries(member_counts, member_indices, self.term_ids) * ~self.is_pruned

        # The tokens that each class loses to pruning, shape (rows, classes).
        pruned_matrix, pruned_ids = self._build_key_matrix(self.is_pruned, self.term_ids)
        self.pruned_counts = pruned_matrix @ self.counts[:, pruned_ids].T
        self.affected_pairs = np.nonzero((folds.removed_class_counts > 0) | (self.pruned_counts > 0))
        affected_folds, affected_classes = self.affected_pairs
        self.pair_count = len(affected_folds)

        # Arrays of shape (pair entries,), with the class's count of the term before and after the removal.
        entry_matrix = sparse.csr_array(
            (np.arange(len(self.term_ids)), self.term_ids, counts_by_fold.indptr),
            shape=(fold_count, self.counts.shape[1]),
        )
        pair_entries = entry_matrix[affected_folds]
        self.pair_indices = expand_row_indices(pair_entries.indptr)
        self.entry_indices = pair_entries.data
        flat_indices = affected_classes[self.pair_indices] * self.counts.shape[1] + pair_entries.indices
        self.counts_before = self.counts.take(flat_indices)
        cell_indices = folds.compute_cell_indices(affected_folds, affected_classes)[self.pair_indices]
        self.counts_after = self.counts_before - _gather_entries(counts_by_cell, cell_indices, pair_entries.indices)

    def sum_by_fold(self, entry_values: np.ndarray) -> np.ndarray:
        """Sum `entry_values` of shape (entries,) within each fold, giving shape (rows, 1)."""
        return np.bincount(self.fold_indices, entry_values, len(self.folds.rows))[:, None]

    def compute_class_token_counts(self) -> np.ndarray:
        """Return the number of vocabulary tokens that each fold trains on, shape (rows, classes)."""
        token_counts = self.likelihood.class_token_counts - self.pruned_counts
        removed_counts = (self.counts_before - self.counts_after) * ~self.is_pruned[self.entry_indices]
        token_counts[self.affected_pairs] -= np.bincount(self.pair_indices, removed_counts, self.pair_count)
        return token_counts

    def build_multinomial_aggregator(self) -> tuple[CountAggregator, np.ndarray]:
        """Return the aggregator of a multinomial or complement model, and the counts that index its lookup table."""
        total_counts = self.likelihood.term_counts.total_counts
        if self.likelihood.uses_complement_counts:
            # The complement of every other class loses the fold too, so the key is (term, removed count).
            key_base = int(self.removed_counts.max(initial=0)) + 1
            matrix, keys = self._build_key_matrix(self.scored_counts, self.term_ids * key_base + self.removed_counts)
            term_ids, removed_counts = np.divmod(keys, key_base)
            numerators = np.maximum(self.likelihood.get_numerator_counts(term_ids) - removed_counts, 0)
            remaining_totals = total_counts[self.term_ids] - self.removed_counts
            affected_numerators = remaining_totals[self.entry_indices] - self.counts_after
        else:
            matrix, term_ids = self._build_key_matrix(self.scored_counts, self.term_ids)
            numerators = self.counts[:, term_ids]
            affected_numerators = self.counts_after
        # A large dataset has large counts but few distinct ones, so the table has rows for only those that occur.
        is_observed = np.zeros(int(total_counts.max(initial=0)) + 1, bool)
        is_observed[numerators] = True
        is_observed[affected_numerators] = True
        table_index_by_count = np.cumsum(is_observed) - 1
        table_indices = np.ascontiguousarray(table_index_by_count[numerators.T])
        affected_histograms = _build_histograms(
            row_indices=self.pair_indices,
            bin_indices=table_index_by_count[affected_numerators],
            weights=self.scored_counts[self.entry_indices],
            shape=(self.pair_count, int(table_index_by_count[-1]) + 1),
        )

        # The closure must not hold `self`, whose arrays are large.
        affected_pairs = self.affected_pairs

        def aggregate_counts(lookup_table: np.ndarray) -> np.ndarray:
            sums = _multiply_sparse_tensor(matrix, lookup_table.take(table_indices, axis=0))
            sums[affected_pairs] = affected_histograms @ lookup_table
            return sums

        return aggregate_counts, np.flatnonzero(is_observed)

    def build_bernoulli_aggregator(self) -> tuple[CountAggregator, np.ndarray]:
        """Return the aggregator of a Bernoulli model, and the counts that index its lookup table.

        It starts from a baseline in which every term is absent, and corrects the terms that the fold removes.
        """
        class_counts = self.folds.class_counts
        class_count = len(class_counts)
        bin_count = int(class_counts.max()) + 1
        matrix, term_ids = self._build_key_matrix(self.scored_counts, self.term_ids)
        present_counts = np.ascontiguousarray(self.counts[:, term_ids].T)
        absent_counts = class_counts - present_counts
        pruned_term_counts = self.sum_by_fold(self.is_pruned)

        # A baseline is keyed by (class row count, class): one for each full class, then one for each affected pair.
        pair_row_counts = self.folds.remaining_class_counts[self.affected_pairs]
        full_keys = class_counts * class_count + np.arange(class_count)
        affected_keys = pair_row_counts * class_count + self.affected_pairs[1]
        baseline_keys, baseline_indices = np.unique(np.concatenate([full_keys, affected_keys]), return_inverse=True)
        baseline_row_counts, baseline_classes = np.divmod(baseline_keys, class_count)
        baseline_histograms = self._build_absence_histograms(baseline_row_counts, baseline_classes, bin_count)

        row_counts = pair_row_counts[self.pair_indices]
        numerators = np.where(self.scored_counts[self.entry_indices], self.counts_after, row_counts - self.counts_after)
        baseline_numerators = np.maximum(row_counts - self.counts_before, 0)
        shape = self.pair_count, bin_count
        corrections = _build_histograms(self.pair_indices, numerators, ~self.is_pruned[self.entry_indices], shape)
        corrections -= _build_histograms(self.pair_indices, baseline_numerators, np.ones(len(row_counts)), shape)

        affected_pairs = self.affected_pairs

        def aggregate_counts(lookup_table: np.ndarray) -> np.ndarray:
            baselines = (baseline_histograms @ lookup_table)[baseline_indices]
            presence_changes = lookup_table.take(present_counts, axis=0) - lookup_table.take(absent_counts, axis=0)
            sums = _multiply_sparse_tensor(matrix, presence_changes)
            sums += baselines[:class_count] - pruned_term_counts[..., None] * lookup_table[class_counts]
            sums[affected_pairs] = baselines[class_count:] + corrections @ lookup_table
            return sums

        return aggregate_counts, np.arange(bin_count)

    def _build_absence_histograms(
        self, row_counts: np.ndarray, class_indices: np.ndarray, bin_count: int
    ) -> sparse.csr_array:
        """For each (row count, class), count the vocabulary terms that are absent from 0, 1, 2, … of its rows."""
        # For each class, the number of vocabulary terms that have each count.
        frequencies = [np.bincount(counts, self.likelihood.vocabulary_mask, minlength=1) for counts in self.counts]
        observed_counts = [np.flatnonzero(frequencies[index]) for index in class_indices]
        weights = [frequencies[index][counts] for index, counts in zip(class_indices, observed_counts, strict=True)]
        row_indices = np.repeat(np.arange(len(class_indices)), [len(counts) for counts in observed_counts])
        return _build_histograms(
            row_indices=row_indices,
            bin_indices=np.maximum(row_counts[row_indices] - np.concatenate(observed_counts), 0),
            weights=np.concatenate(weights),
            shape=(len(class_indices), bin_count),
        )

    def _build_key_matrix(self, entry_values: np.ndarray, keys: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
        """Return the nonzero `entry_values` as a matrix of shape (rows, distinct keys), and those distinct `keys`."""
        nonzero_indices = np.flatnonzero(entry_values)
        encoded_keys = pa.array(keys[nonzero_indices]).dictionary_encode()
        matrix = _build_histograms(
            row_indices=self.fold_indices[nonzero_indices],
            bin_indices=encoded_keys.indices.to_numpy(),
            weights=entry_values[nonzero_indices],
            shape=(len(self.folds.rows), len(encoded_keys.dictionary)),
        )
        return matrix, encoded_keys.dictionary.to_numpy()


def _multiply_sparse_tensor(matrix: sparse.csr_array, tensor: np.ndarray) -> np.ndarray:
    """Multiply `matrix` (rows, terms) by `tensor` (terms, classes, k), giving shape (rows, classes, k)."""
    term_count, class_count, depth = tensor.shape
    return (matrix @ tensor.reshape(term_count, class_count * depth)).reshape(-1, class_count, depth)


def _sum_rows(matrix: sparse.csr_array, target_rows: np.ndarray, row_count: int) -> sparse.csr_array:
    """Return a matrix of `row_count` rows, in which row i of `matrix` is added to row `target_rows[i]`."""
    # RaggedArray uses narrow index types; wider ones would make SciPy copy the indices of `matrix`.
    targets = RaggedArray.from_codes(target_rows)
    shape = row_count, len(target_rows)
    return sparse.csc_array((np.ones(len(target_rows)), targets.ids, targets.offsets), shape).tocsr() @ matrix


def _gather_entries(matrix: sparse.csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    matrix.sum_duplicates()
    return matrix[rows, columns].astype(np.int64) if len(rows) else np.zeros(0, np.int64)


def _build_histograms(
    row_indices: np.ndarray, bin_indices: np.ndarray, weights: np.ndarray, shape: tuple[int, int]
) -> sparse.csr_array:
    """Return one weighted histogram of `bin_indices` in each row. `row_indices` must be in ascending order."""
    bins = RaggedArray.from_lengths(np.bincount(row_indices, minlength=shape[0]), bin_indices)
    return sparse.csr_array((weights.astype(float), bins.ids, bins.offsets), shape)
