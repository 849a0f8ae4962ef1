"""Cumulative gains: the fraction of a class's rows that lies among the highest-ranked rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nbcore.metrics.ranking import ThresholdCurve


@dataclass(frozen=True, eq=False)
class GainsCurve:
    """Cumulative `row_counts` and `positive_counts` from 0, in descending order of the class's log odds."""

    row_counts: np.ndarray
    positive_counts: np.ndarray

    @classmethod
    def from_scores(cls, scores: np.ndarray, labels: np.ndarray, positive_class: int) -> Self:
        """`scores` has shape (rows, classes), and `labels` (rows,) must contain `positive_class`."""
        curve = ThresholdCurve.from_scores(scores, labels, positive_class)
        return cls(np.append(0, curve.true_positives + curve.false_positives), np.append(0, curve.true_positives))

    @property
    def row_count(self) -> int:
        return int(self.row_counts[-1])

    @property
    def positive_count(self) -> int:
        return int(self.positive_counts[-1])

    def count_positives(self, top_row_counts: np.ndarray | float) -> np.ndarray:
        """Return the expected number of positives in the first `top_row_counts` rows, with ties in random order."""
        return np.asarray(np.interp(top_row_counts, self.row_counts, self.positive_counts))
