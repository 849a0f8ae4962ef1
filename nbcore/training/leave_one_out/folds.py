"""Leave-one-out folds, each of which removes one row and its duplicates."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nbcore.training.run import TrainTestData


@dataclass(frozen=True, eq=False)
class LeaveOneOutFolds:
    """One fold for each of `rows`, which removes the row's whole group in `TrainTestData.fold_group_ids`.

    A *cell* is a (group, class) pair, with index group × class count + class.
    """

    rows: np.ndarray
    # The group of each fold, numbered from 0, shape (rows,).
    group_ids: np.ndarray
    # The training rows in any of those groups, in ascending order, and the cell of each.
    member_rows: np.ndarray
    member_cell_indices: np.ndarray
    # The class counts of the whole training set, shape (classes,).
    class_counts: np.ndarray
    # The class counts that each fold removes, shape (rows, classes).
    removed_class_counts: np.ndarray

    @classmethod
    def from_rows(cls, training: TrainTestData, rows: np.ndarray) -> Self:
        """Build the folds for `rows`, a subset of `training.train_rows`."""
        fold_group_ids = training.fold_group_ids
        selected_groups, group_ids = np.unique(fold_group_ids[rows], return_inverse=True)
        is_selected_group = np.zeros(len(fold_group_ids), bool)
        is_selected_group[selected_groups] = True
        member_rows = np.flatnonzero(is_selected_group[fold_group_ids] & training.edited_split.is_train)
        class_count = len(training.counts.class_counts)
        member_group_ids = np.searchsorted(selected_groups, fold_group_ids[member_rows])
        member_cell_indices = member_group_ids * class_count + training.labels[member_rows]
        cell_sizes = np.bincount(member_cell_indices, minlength=len(selected_groups) * class_count).astype(np.int32)
        return cls(
            rows=rows,
            group_ids=group_ids,
            member_rows=member_rows,
            member_cell_indices=member_cell_indices,
            class_counts=training.counts.class_counts,
            removed_class_counts=cell_sizes.reshape(-1, class_count)[group_ids],
        )

    @property
    def remaining_class_counts(self) -> np.ndarray:
        """The class counts that each fold trains on, shape (rows, classes)."""
        return self.class_counts - self.removed_class_counts

    def compute_cell_indices(self, fold_indices: np.ndarray, class_indices: np.ndarray) -> np.ndarray:
        """Return the cell index of each (fold, class) pair."""
        return self.group_ids[fold_indices] * len(self.class_counts) + class_indices
