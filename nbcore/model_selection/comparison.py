"""Paired comparison of two runs by McNemar's exact test."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from nbcore.training.run import Run

SIGNIFICANCE_LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class RunComparison:
    """Two runs compared row by row. The other members are meaningful only if `is_paired`."""

    before: Run
    after: Run

    @cached_property
    def is_paired(self) -> bool:
        """Whether both runs have the same test rows and labels."""
        before, after = self.before.training, self.after.training
        return (
            before.has_test_rows
            and before.dataset.row_count == after.dataset.row_count
            and before.dataset.classes == after.dataset.classes
            and np.array_equal(before.test_rows, after.test_rows)
            and np.array_equal(before.test_labels, after.test_labels)
        )

    @cached_property
    def corrected_indices(self) -> np.ndarray:
        """The indices into the test rows that only `after` predicts correctly."""
        return np.flatnonzero(self.after.test_correct_mask & ~self.before.test_correct_mask)

    @cached_property
    def regressed_indices(self) -> np.ndarray:
        """The indices into the test rows that only `before` predicts correctly."""
        return np.flatnonzero(self.before.test_correct_mask & ~self.after.test_correct_mask)

    @property
    def p_value(self) -> float:
        """The two-sided p-value of the hypothesis that corrections and regressions are equally likely."""
        return compute_mcnemar_p_value(self.before.test_correct_mask, self.after.test_correct_mask)

    @property
    def is_significant(self) -> bool:
        return self.p_value < SIGNIFICANCE_LEVEL


def compute_mcnemar_p_value(first_correct_mask: np.ndarray, second_correct_mask: np.ndarray) -> float:
    """Return the two-sided p-value of McNemar's exact test, from masks of the rows that each model gets right."""
    first_only_count = np.count_nonzero(first_correct_mask & ~second_correct_mask)
    second_only_count = np.count_nonzero(second_correct_mask & ~first_correct_mask)
    tail = scipy.special.bdtr(min(first_only_count, second_only_count), first_only_count + second_only_count, 0.5)
    return min(2 * float(tail), 1.0)
