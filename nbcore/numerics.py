"""Log-space arithmetic and array layout helpers that depend only on NumPy."""

import math

import numpy as np

# With fewer classes, reductions over the class axis are faster in column-major order.
_MIN_ROW_MAJOR_CLASS_COUNT = 16


def compute_log(values: np.ndarray) -> np.ndarray:
    """Return the natural logarithm of `values`; 0 gives -inf without a warning."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def compute_log_ratio(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return `first - second` for log values, or 0 where both are -inf."""
    with np.errstate(invalid="ignore"):
        return np.where(first == second, 0.0, first - second)


def compute_log_normalizer(scores: np.ndarray) -> np.ndarray:
    """Return the log-sum-exp of log `scores` over the last axis."""
    max_scores, exponentials = _exponentiate_shifted_scores(scores)
    return max_scores[..., 0] + compute_log(exponentials.sum(axis=-1))


def compute_posterior(scores: np.ndarray) -> np.ndarray:
    """Return the softmax of log `scores` over the last axis, or all zeros where every score is -inf."""
    _, exponentials = _exponentiate_shifted_scores(scores)
    exponentials /= np.maximum(exponentials.sum(axis=-1, keepdims=True), 1)
    return exponentials


def _exponentiate_shifted_scores(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    max_scores = np.maximum(scores.max(axis=-1, keepdims=True), np.finfo(float).min)
    exponentials = scores - max_scores
    return max_scores, np.exp(exponentials, out=exponentials)


def compute_log_odds(scores: np.ndarray, index: int) -> float:
    """Return the log odds of class `index` against the rest, from log `scores` of shape (classes,)."""
    return float(compute_log_ratio(scores[index], compute_log_normalizer(np.delete(scores, index))))


def compute_class_log_odds(scores: np.ndarray, class_indices: np.ndarray | int) -> np.ndarray:
    """Return each row's log odds of its class in `class_indices`, from log `scores` of shape (rows, classes).

    Unlike probabilities, log odds do not saturate near 0 and 1.
    """
    if scores.shape[1] == 2:
        is_first_class = np.equal(class_indices, 0)
        class_scores = np.where(is_first_class, *scores.T)
        rest_scores = np.where(~is_first_class, *scores.T)
    else:
        selection = np.arange(len(scores)), class_indices
        class_scores = scores[selection]
        other_scores = scores.copy(order="K")
        other_scores[selection] = -np.inf
        rest_scores = compute_log_normalizer(other_scores)
    return np.where(class_scores == -np.inf, -np.inf, compute_log_ratio(class_scores, rest_scores))


def optimize_memory_layout(values: np.ndarray) -> np.ndarray:
    """Return `values`, of shape (rows, classes), in the memory order that is fastest for its class count."""
    return np.asfortranarray(values) if values.shape[1] < _MIN_ROW_MAJOR_CLASS_COUNT else np.ascontiguousarray(values)


def expand_row_indices(offsets: np.ndarray) -> np.ndarray:
    """Return the row index of each entry, for the row `offsets` of a CSR layout.

    >>> expand_row_indices(np.array([0, 2, 2, 3]))
    array([0, 0, 2])
    """
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def round_up_step(min_step: float, mantissas: tuple[float, ...] = (1, 2, 5, 10)) -> float:
    """Return the smallest of the ascending `mantissas`, which end with 10, times a power of 10 that is >= `min_step`.

    >>> round_up_step(130)
    200.0
    """
    magnitude = 10.0 ** math.floor(math.log10(min_step))
    return next(magnitude * mantissa for mantissa in mantissas if magnitude * mantissa >= min_step)
