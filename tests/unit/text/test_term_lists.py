"""Sums over the terms of each row."""

import numpy as np
import pyarrow as pa
import pytest

from nbcore.text import term_lists
from nbcore.text.ragged_array import RaggedArray
from nbcore.text.vocabulary import Vocabulary


@pytest.mark.parametrize("min_parallel_term_count", [1, 100])
@pytest.mark.parametrize("class_count", [2, 5])
@pytest.mark.parametrize("rows", [[[], [0, 2, 0], [], [1], []], [[2], [], [0]], [[1], [0]], [[], []]])
def test_sum_weights_adds_each_occurrence(monkeypatch, rows, class_count, min_parallel_term_count):
    monkeypatch.setattr(term_lists, "_MIN_PARALLEL_TERM_COUNT", min_parallel_term_count)
    ids = RaggedArray.from_lengths(np.array(list(map(len, rows))), np.array([item for row in rows for item in row]))
    weights = np.arange(class_count * 3.0).reshape(class_count, 3)
    weights[0, 1] = -np.inf
    sums = term_lists.TermLists(Vocabulary(pa.array(["a", "b", "c"])), ids).sum_weights(weights)
    assert sums.tolist() == [[sum(class_weights[row]) for row in rows] for class_weights in weights]
