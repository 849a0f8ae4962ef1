"""The train/test split."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from nbcore.errors import InputError
from nbcore.settings import SplitMethod


@dataclass(frozen=True, eq=False)
class GroupSplitter:
    """Draws splits of one dataset. Both arrays have shape (rows,); the ids come from `find_duplicate_groups`."""

    labels: np.ndarray
    duplicate_group_ids: np.ndarray
    # The latest result of `_draw_keys`, which a new `test_size` reuses.
    _keys_by_seed: dict[int, list[np.ndarray]] = field(default_factory=dict, init=False, repr=False)

    def draw_test_mask(self, method: SplitMethod, test_size: float, seed: int) -> np.ndarray:
        """Return a mask that selects about the fraction `test_size` of the rows."""
        row_count = len(self.labels)
        is_test = np.zeros(row_count, bool)
        if method == "stratified":
            self._fill_stratified_mask(is_test, test_size, seed)
        elif train_count := round(row_count * (1 - test_size)):
            is_test[np.random.RandomState(seed).permutation(row_count)[train_count:]] = True
        else:
            raise InputError(
                f"test_size={test_size:g} leaves none of the {row_count:,} rows to train on; use a smaller test_size."
            )
        return is_test

    def _fill_stratified_mask(self, is_test: np.ndarray, test_size: float, seed: int) -> None:
        """Give each duplicate group one random key, and select the rows with the lowest keys in each class."""
        for rows, keys in zip(self.strata, self._draw_keys(seed), strict=True):
            is_test[rows] = _mask_lowest_keys(keys, test_size)
        # A class that only duplicates other classes' rows can end up with no training row. Split it by row instead.
        for rows in self._classes_with_label_conflicts:
            if is_test[rows].all():
                is_test[rows] = _mask_lowest_keys(self._draw_row_keys(seed)[rows], test_size)

    def _draw_row_keys(self, seed: int) -> np.ndarray:
        return np.random.default_rng(seed).random(len(self.labels))

    def _draw_keys(self, seed: int) -> list[np.ndarray]:
        """Return the key of each row's duplicate group, for each of `strata`."""
        keys = self._keys_by_seed.get(seed)
        if keys is None:
            group_keys = self._draw_row_keys(seed).take(self.duplicate_group_ids)
            keys = [group_keys.take(rows) for rows in self.strata]
            self._keys_by_seed.clear()
            self._keys_by_seed[seed] = keys
        return keys

    @cached_property
    def strata(self) -> list[np.ndarray]:
        """For each class, the rows whose group starts with a row of that class."""
        return _group_rows_by_class(self.labels[self.duplicate_group_ids])

    @cached_property
    def _classes_with_label_conflicts(self) -> list[np.ndarray]:
        """The rows of each class that has a row in a group that starts with another class."""
        class_indices = np.unique(self.labels[self.labels != self.labels[self.duplicate_group_ids]])
        if not len(class_indices):
            return []
        rows_by_class = _group_rows_by_class(self.labels)
        return [rows_by_class[class_index] for class_index in class_indices]


def _group_rows_by_class(labels: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(labels.astype(np.min_scalar_type(labels.max())), kind="stable")
    return np.split(order, np.cumsum(np.bincount(labels))[:-1])


def _mask_lowest_keys(keys: np.ndarray, fraction: float) -> np.ndarray:
    """Return a mask of the lowest `keys`: as close to `fraction` as ties allow, but never all of them."""
    target_count = min(int(len(keys) * fraction + 0.5), len(keys) - 1)
    if target_count <= 0:
        return np.zeros(len(keys), bool)
    cutoff = np.partition(keys, target_count)[target_count]
    exclusive_mask = keys < cutoff
    inclusive_mask = keys <= cutoff
    deficit = target_count - np.count_nonzero(exclusive_mask)
    excess = np.count_nonzero(inclusive_mask) - target_count
    return inclusive_mask if excess < deficit and not inclusive_mask.all() else exclusive_mask
