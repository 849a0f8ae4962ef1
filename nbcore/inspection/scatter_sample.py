"""The sample of rows that a plot of two numeric columns shows as points."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nbcore.data.table import Features
from nbcore.training.cache import cached_query
from nbcore.training.rows import get_raw_column_values, sample_rows
from nbcore.training.run import TrainTestData

_MAX_TRAIN_POINTS = 450
_MAX_TEST_POINTS = 250
_MAX_POINTS = _MAX_TRAIN_POINTS + _MAX_TEST_POINTS


@dataclass(frozen=True, eq=False)
class ScatterSample:
    """The plotted rows, out of `total_row_count`, as arrays of shape (points,). Rows with NaN are dropped."""

    rows: np.ndarray
    x: np.ndarray
    y: np.ndarray
    labels: np.ndarray
    is_test: np.ndarray
    total_row_count: int
    is_sample: bool

    @classmethod
    def from_train_test_data(cls, training: TrainTestData, x: str, y: str) -> Self:
        """Sample columns `x` and `y` from the training rows and the test rows separately."""
        train_rows = training.train_rows
        test_rows = training.test_rows
        total_row_count = len(train_rows) + len(test_rows)
        is_sample = total_row_count > _MAX_POINTS
        if is_sample:
            train_rows = sample_rows(train_rows, _MAX_TRAIN_POINTS)
            test_rows = sample_rows(test_rows, _MAX_TEST_POINTS)
        rows = np.concatenate([train_rows, test_rows])
        return cls(
            rows=rows,
            x=get_raw_column_values(training, x, rows),
            y=get_raw_column_values(training, y, rows),
            labels=training.labels[rows],
            is_test=training.edited_split.is_test[rows],
            total_row_count=total_row_count,
            is_sample=is_sample,
        )._drop_incomplete_rows()

    @classmethod
    def from_features(cls, features: Features, labels: np.ndarray, x: str, y: str) -> Self:
        """Sample columns `x` and `y` from rows that have no split, skipping those whose label is negative."""
        labeled_rows = np.flatnonzero(labels >= 0)
        rows = sample_rows(labeled_rows, _MAX_POINTS)
        number_columns = features.get_columns("number")
        return cls(
            rows=rows,
            x=features.numbers[number_columns.index(x), rows],
            y=features.numbers[number_columns.index(y), rows],
            labels=labels[rows],
            is_test=np.zeros(len(rows), bool),
            total_row_count=len(labeled_rows),
            is_sample=len(rows) < len(labeled_rows),
        )._drop_incomplete_rows()

    def _drop_incomplete_rows(self) -> Self:
        is_complete = ~np.isnan(self.x) & ~np.isnan(self.y)
        array_fields = "rows", "x", "y", "labels", "is_test"
        return replace(self, **{name: getattr(self, name)[is_complete] for name in array_fields})


sample_scatter_points = cached_query(ScatterSample.from_train_test_data)
