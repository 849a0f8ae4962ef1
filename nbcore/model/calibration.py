"""A correction of the log scores for evidence that naive Bayes counts more than once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

# Before it is weighted, a column's log likelihood is raised to at most this far below that of the row's best class.
MAX_COLUMN_LOG_RATIO = 50.0


class Corrections(NamedTuple):
    """What calibration adds to the textbook log scores. Each array broadcasts to shape (classes, rows)."""

    text: np.ndarray | float
    columns: np.ndarray | float
    classes: np.ndarray

    @property
    def total(self) -> np.ndarray:
        return self.text + self.columns + self.classes


@dataclass(frozen=True)
class Calibration:
    """Weights and offsets fitted on leave-one-out terms. The field names are part of the model file format.

    Log score = log prior + text weight × text terms + Σ column weight × column term + class offset, where the text
    weight is `text_scale` × (known tokens) ** `length_exponent`. A class that is impossible stays impossible.
    """

    # The alpha and the number of training rows that it was fitted with.
    alpha: float
    row_count: int
    text_scale: float = 1.0
    length_exponent: float = 0.0
    # Whether the text weight also applies to the log prior, so that no prediction changes.
    scales_prior: bool = False
    column_weights: dict[str, float] = field(default_factory=dict)
    # By class name. A class that was added later has the offset 0.
    class_offsets: dict[str, float] = field(default_factory=dict)

    def get_class_offsets(self, classes: Sequence[str]) -> np.ndarray:
        """Return the offset of each of `classes`."""
        return np.array([self.class_offsets.get(name, 0.0) for name in classes])

    def compute_text_weights(self, token_counts: np.ndarray | int) -> np.ndarray:
        """Return the weight of the words of messages with `token_counts` known tokens."""
        return self.text_scale * np.maximum(token_counts, 1.0) ** self.length_exponent

    def compute_prior_weights(self, token_counts: np.ndarray) -> np.ndarray:
        """Return the weight of the log prior of messages with `token_counts` known tokens."""
        return self.compute_text_weights(token_counts) if self.scales_prior else np.ones(np.shape(token_counts))

    def compute_column_correction(self, column: str, log_likelihood: np.ndarray) -> np.ndarray:
        """Return what is added to the `log_likelihood` of `column`, whose first axis is the class."""
        finite = _zero_infinite(log_likelihood)
        floored = np.where(np.isfinite(log_likelihood), floor_column_terms(log_likelihood), 0)
        return self.column_weights.get(column, 1.0) * floored - finite

    def compute_corrections(
        self,
        classes: Sequence[str],
        log_prior: np.ndarray,
        text_terms: np.ndarray | None,
        token_counts: np.ndarray | None,
        column_terms: Iterable[tuple[str, np.ndarray]],
    ) -> Corrections:
        """Return the corrections for log terms of shape (classes, rows) and `token_counts` of shape (rows,)."""
        class_correction = self.get_class_offsets(classes)[:, None]
        text_correction: np.ndarray | float = 0.0
        if text_terms is not None and token_counts is not None:
            excess_weights = self.compute_text_weights(token_counts) - 1
            text_correction = excess_weights * _zero_infinite(text_terms)
            if self.scales_prior:
                class_correction = class_correction + excess_weights * _zero_infinite(log_prior)
        column_correction = sum((self.compute_column_correction(*item) for item in column_terms), 0.0)
        return Corrections(text_correction, column_correction, class_correction)


def floor_column_terms(log_likelihood: np.ndarray) -> np.ndarray:
    """Raise `log_likelihood`, whose first axis is the class, to within MAX_COLUMN_LOG_RATIO of its maximum."""
    return np.maximum(log_likelihood, log_likelihood.max(axis=0) - MAX_COLUMN_LOG_RATIO)


def _zero_infinite(log_values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(log_values), log_values, 0)
