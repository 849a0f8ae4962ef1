"""Feature matrices for the baseline models, from the same columns and terms as the naive Bayes model.

Each function encodes `rows`, and fits its statistics on the first `train_count` of them only.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from nbcore.training.rows import get_raw_column_values
from nbcore.training.run import Run

# The limit on terms × classes.
_MAX_WEIGHT_COUNT = 1_000_000
# Gradient boosting accepts at most 255 values of a categorical feature.
_MAX_TREE_CATEGORY_COUNT = 250
_TEXT_COMPONENT_COUNT = 50
# In standard deviations, so that one extreme value cannot dominate a linear score.
_MAX_STANDARD_SCORE = 10


def build_linear_features(run: Run, rows: np.ndarray, train_count: int) -> sparse.csr_array | np.ndarray:
    """Return TF-IDF terms, one-hot categories, and standardized numbers with indicators of missing values."""
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    max_count = _MAX_WEIGHT_COUNT // len(run.model.classes)
    blocks = [*_iter_tfidf(run, rows, train_count, max_count), *_iter_one_hot(run, rows, train_count, max_count)]
    if numbers := _get_numbers(run, rows):
        values = np.column_stack(numbers)
        scaler = make_pipeline(SimpleImputer(add_indicator=True, keep_empty_features=True), StandardScaler())
        standard_scores = scaler.fit(values[:train_count]).transform(values)
        blocks.append(sparse.csr_array(standard_scores.clip(-_MAX_STANDARD_SCORE, _MAX_STANDARD_SCORE)))
    # The constant column keeps the matrix from having no columns.
    return sparse.hstack([*blocks, sparse.csr_array((len(rows), 1))], format="csr")


def build_tree_features(run: Run, rows: np.ndarray, train_count: int) -> np.ndarray:
    """Return category codes, then numbers, then the leading components of the TF-IDF terms. NaN is missing."""
    from sklearn.utils.extmath import randomized_svd

    # Code 0 stands for a missing or rare category.
    columns = [
        matrix @ np.arange(1.0, matrix.shape[1] + 1)
        for matrix in _iter_one_hot(run, rows, train_count, _MAX_TREE_CATEGORY_COUNT)
    ]
    columns += _get_numbers(run, rows)
    for matrix in _iter_tfidf(run, rows, train_count, _MAX_WEIGHT_COUNT // len(run.model.classes)):
        _, _, components = randomized_svd(matrix[:train_count], _TEXT_COMPONENT_COUNT, random_state=0)
        columns.append(matrix @ components.T)
    return np.column_stack(columns)


def _get_numbers(run: Run, rows: np.ndarray) -> list[np.ndarray]:
    columns = run.training.dataset.features.get_columns("number")
    return [get_raw_column_values(run.training, column, rows) for column in columns]


def _iter_tfidf(run: Run, rows: np.ndarray, train_count: int, max_count: int) -> Iterator[sparse.csr_array]:
    """Yield one matrix, or none if the model has no terms."""
    from sklearn.feature_extraction.text import TfidfTransformer

    term_lists, likelihood = run.training.encoded.term_lists, run.model.text_likelihood
    if not (term_lists and likelihood):
        return
    counts = term_lists.take_rows(rows).to_count_matrix()[:, np.flatnonzero(likelihood.vocabulary_mask)]
    counts = _select_frequent_columns(counts, train_count, max_count)
    if counts.shape[1]:
        yield sparse.csr_array(TfidfTransformer(sublinear_tf=True).fit(counts[:train_count]).transform(counts))


def _iter_one_hot(run: Run, rows: np.ndarray, train_count: int, max_count: int) -> Iterator[sparse.csr_array]:
    for column in run.training.dataset.features.categories:
        matrix = run.training.encoded.categories[column].take_rows(rows).to_count_matrix()
        yield _select_frequent_columns(matrix, train_count, max_count)


def _select_frequent_columns(matrix: sparse.csr_array, train_count: int, max_count: int) -> sparse.csr_array:
    """Keep the `max_count` columns that are nonzero in the most training rows, and none that is so in no row."""
    row_counts = np.bincount(matrix[:train_count].indices, minlength=matrix.shape[1])
    return matrix[:, np.argsort(-row_counts, kind="stable")[: min(max_count, np.count_nonzero(row_counts))]]
