"""A sample of a table's rows, with its flag columns as one matrix, for tests that involve several columns."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Self

import numpy as np
import pyarrow as pa

from nbcore.data.column_names import LABEL_NAMES, LIKELY_LABEL_NAMES
from nbcore.data.number_parsing import parse_number_column
from nbcore.data.one_hot import parse_flags, split_one_hot_name
from nbcore.schema.profiling import MIN_SIGNIFICANT_ROWS, ColumnProfile, collect_sampled_cells
from nbcore.schema.row_sampling import sample_row_indices

# Thresholds on the fraction of rows in which exactly one flag of a group is true. Independent flags stay below both.
_MIN_ONE_HOT_FRACTION = 0.97
_MIN_MULTI_LABEL_FRACTION = 0.7
_MIN_MULTI_LABEL_COLUMNS = 3
_MIN_MULTI_LABEL_ROWS = 50
# From this size, a group is one-hot even if one of its columns is named like a label.
_MIN_UNAMBIGUOUS_GROUP_SIZE = 5


@dataclass(frozen=True, eq=False)
class TableSample:
    """The sampled `cells` of the columns in `profiles`. `rows` holds their indices in the table."""

    cells: pa.Table
    rows: np.ndarray
    profiles: list[ColumnProfile]
    has_text: bool

    @classmethod
    def from_profiles(cls, profiles: list[ColumnProfile], row_count: int, has_text: bool) -> Self:
        """Reuse the cells that `profile_table` sampled from a table of `row_count` rows."""
        return cls(collect_sampled_cells(profiles), sample_row_indices(row_count), profiles, has_text)

    def get_numbers(self, profile: ColumnProfile) -> np.ndarray:
        """Return the sampled values of a numeric column, of shape (rows,), with NaN for missing values."""
        if profile.numbers is None or profile.row_count != len(self.rows):
            return parse_number_column(self.cells[profile.name], None)[0]
        if not profile.has_missing_values:
            return profile.numbers
        numbers = np.full(len(self.rows), np.nan)
        numbers[profile.number_mask] = profile.numbers
        return numbers

    @cached_property
    def flags(self) -> dict[str, np.ndarray]:
        """The mask of true rows for each column that holds only 0 and 1, yes and no, or the like."""
        flags = {}
        for profile in self.profiles:
            if not 0 < profile.distinct_count <= 2:
                continue
            if profile.numbers is None:
                is_true, is_flag = parse_flags(self.cells[profile.name])
                if is_flag:
                    flags[profile.name] = is_true
            elif ((profile.numbers == 0) | (profile.numbers == 1)).all():
                flags[profile.name] = self.get_numbers(profile) == 1
        return flags

    @cached_property
    def flag_runs(self) -> list[list[str]]:
        """The maximal sequences of two or more adjacent flag columns."""
        names = (profile.name for profile in self.profiles)
        runs = (list(run) for is_flag, run in groupby(names, self.flags.__contains__) if is_flag)
        return [run for run in runs if len(run) > 1]

    def stack_flags(self, names: list[str]) -> np.ndarray:
        """Return the flags of `names` as a boolean array of shape (names, rows)."""
        return np.array([self.flags[name] for name in names], bool).reshape(len(names), len(self.rows))

    @cached_property
    def one_hot_groups(self) -> list[list[str]]:
        """Disjoint groups of adjacent flag columns of which exactly one is true in nearly every row."""
        if len(self.rows) < MIN_SIGNIFICANT_ROWS:
            return []
        groups: list[list[str]] = []
        # The columns of one encoding are spelled alike, so a True/False column beside 0/1 columns is not a member.
        numeric_names = {profile.name for profile in self.profiles if profile.numbers is not None}
        for run in self.flag_runs:
            for (can_encode_class, _), members in groupby(
                run, lambda name: (_can_encode_class(name), name in numeric_names)
            ):
                if can_encode_class:
                    groups += self._find_one_hot_groups(list(members))
        return groups

    def _find_one_hot_groups(self, names: list[str]) -> list[list[str]]:
        flags = self.stack_flags(names)
        groups = [names[window] for window in _find_one_hot_windows(flags)]
        if groups:
            return [group for group in groups if len(group) > 2 or not _has_likely_label_name(group)]
        # Annotations of a text may give some rows several classes, or none.
        is_multi_label = (
            self.has_text
            and len(names) >= _MIN_MULTI_LABEL_COLUMNS
            and len(self.rows) >= _MIN_MULTI_LABEL_ROWS
            and (len(names) >= _MIN_UNAMBIGUOUS_GROUP_SIZE or not _has_likely_label_name(names))
            and flags.mean(axis=1).max() < _MIN_MULTI_LABEL_FRACTION <= (flags.sum(axis=0) == 1).mean()
        )
        return [names] if is_multi_label else []


def _can_encode_class(name: str) -> bool:
    return split_one_hot_name(name) == (name,) and name.casefold() not in LABEL_NAMES - {"y"}


def _has_likely_label_name(names: list[str]) -> bool:
    return any(name.casefold() in LIKELY_LABEL_NAMES for name in names)


def _find_one_hot_windows(flags: np.ndarray) -> list[slice]:
    """Return disjoint one-hot slices of `flags`, of shape (columns, rows). The most exact ones take precedence."""
    column_count, row_count = flags.shape
    row_totals = np.zeros((column_count + 1, row_count), np.int16)
    np.cumsum(flags, axis=0, dtype=np.int16, out=row_totals[1:])
    true_counts = flags.sum(axis=1)
    totals = np.r_[0, np.cumsum(true_counts)]
    # A one-hot window has about `row_count` true cells, which leaves two possible ends for each start.
    last_ends = np.searchsorted(totals, totals[:-1] + row_count, side="right") - 1
    candidates = []
    for start, last_end in enumerate(last_ends.tolist()):
        for end in range(max(last_end, start + 2), min(last_end + 1, column_count) + 1):
            fraction = np.count_nonzero(row_totals[end] - row_totals[start] == 1) / row_count
            if fraction >= _MIN_ONE_HOT_FRACTION > true_counts[start:end].max() / row_count:
                candidates.append((-fraction, start, end))
    is_grouped = np.zeros(column_count, bool)
    windows = []
    for _, start, end in sorted(candidates):
        if not is_grouped[start:end].any():
            is_grouped[start:end] = True
            windows.append(slice(start, end))
    return sorted(windows, key=lambda window: window.start)
