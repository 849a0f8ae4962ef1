"""The random split, with its remedies for duplicate groups that are too large for the requested test share."""

import numpy as np

from nbcore.data.diagnostics.splitting import DuplicateGroupsRepacked, DuplicateGroupsSplit
from nbcore.settings import SplitMethod
from nbcore.training.column_splits import Split
from nbcore.training.split import GroupSplitter

# Thresholds on the deviation of the test row counts from their targets, as a fraction of the targets.
_MAX_ACCEPTED_DEVIATION = 0.25
_MAX_DEVIATION_WITH_WHOLE_GROUPS = 0.5
_MAX_IGNORED_ROW_COUNT = 10
# Fewer distinct texts do not represent the dataset, however many rows they fill.
_MIN_TEST_GROUP_COUNT = 5


def draw_random_split(
    splitter: GroupSplitter, method: SplitMethod, test_size: float, seed: int, reader_version: int
) -> Split:
    """Draw a split. If duplicate groups distort it, choose groups that fit, or else split the large ones by row."""
    is_test = splitter.draw_test_mask(method, test_size, seed)
    if method != "stratified" or reader_version == 1:
        return Split(is_test)
    row_counts = np.array([len(rows) for rows in splitter.strata])
    test_counts = np.array([np.count_nonzero(is_test.take(rows)) for rows in splitter.strata])
    target_counts = np.minimum(row_counts * test_size + 0.5, np.maximum(row_counts - 1, 0)).astype(int)
    target_total = target_counts.sum()
    deviation = np.abs(test_counts - target_counts).sum()
    if deviation <= max(_MAX_ACCEPTED_DEVIATION * target_total, _MAX_IGNORED_ROW_COUNT):
        return Split(is_test)

    group_ids = splitter.duplicate_group_ids
    strata = splitter.labels[group_ids]
    group_sizes = np.bincount(group_ids, minlength=len(group_ids))
    is_test_group = _pack_groups(group_sizes, strata, target_counts, seed)
    is_packed_test = is_test_group[group_ids]
    if (
        np.count_nonzero(is_test_group) >= _MIN_TEST_GROUP_COUNT
        and abs(is_packed_test.sum() - target_total) <= _MAX_ACCEPTED_DEVIATION * target_total
        and set(np.unique(splitter.labels[~is_packed_test])) == set(np.unique(splitter.labels))
    ):
        return Split(is_packed_test, (DuplicateGroupsRepacked(int(group_sizes.max()), float(is_packed_test.mean())),))
    if deviation <= _MAX_DEVIATION_WITH_WHOLE_GROUPS * target_total:
        return Split(is_test)

    is_large_group = group_sizes > np.maximum(target_counts[strata] / 2, 1)
    is_in_large_group = is_large_group[group_ids]
    new_group_ids = np.where(is_in_large_group, np.arange(len(group_ids), dtype=group_ids.dtype), group_ids)
    diagnostic = DuplicateGroupsSplit(
        group_count=int(is_large_group.sum()),
        row_count=int(is_in_large_group.sum()),
        row_indices=np.flatnonzero(is_in_large_group),
    )
    is_test = GroupSplitter(splitter.labels, new_group_ids).draw_test_mask(method, test_size, seed)
    return Split(is_test, (diagnostic,), fold_group_ids=new_group_ids)


def _pack_groups(group_sizes: np.ndarray, strata: np.ndarray, target_counts: np.ndarray, seed: int) -> np.ndarray:
    """Return a mask of test groups, chosen in random order among those that fit.

    `group_sizes` and `strata` are indexed by group id, and `target_counts` by stratum.
    """
    groups = np.random.default_rng(seed).permutation(np.flatnonzero(group_sizes))
    entries = list(zip(groups.tolist(), group_sizes[groups].tolist(), strata[groups].tolist(), strict=True))
    # At least half of a stratum's distinct texts remain for training.
    group_quotas = (np.bincount(strata[groups]) // 2).tolist()
    row_quotas = target_counts.tolist()
    is_test_group = np.zeros(len(group_sizes), bool)
    total_quota = sum(row_quotas)
    # The second pass fills the remainder regardless of the strata's own targets.
    for is_stratified in (True, False):
        for group, size, stratum in entries:
            quota = row_quotas[stratum] if is_stratified else total_quota * (row_quotas[stratum] > 0)
            if size <= quota and group_quotas[stratum] and not is_test_group[group]:
                is_test_group[group] = True
                group_quotas[stratum] -= 1
                row_quotas[stratum] -= size
                total_quota -= size
    return is_test_group
