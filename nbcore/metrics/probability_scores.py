"""Scalar scores of predicted probabilities."""

import numpy as np


def compute_log_loss(posteriors: np.ndarray, labels: np.ndarray) -> float:
    """Return the mean of `compute_row_log_losses`."""
    return float(compute_row_log_losses(posteriors, labels).mean())


def compute_row_log_losses(posteriors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the negative log posterior of each of `labels`, for `posteriors` of shape (rows, classes).

    As in scikit-learn, a probability is at least machine epsilon, so the result is finite.
    """
    probabilities = posteriors[np.arange(len(labels)), labels]
    return -np.log(np.maximum(probabilities, np.finfo(float).eps))


def compute_calibration_error(posteriors: np.ndarray, labels: np.ndarray) -> float:
    """Return the expected calibration error of each row's top class, over ten bins of equal width."""
    probabilities = posteriors.max(axis=1)
    is_correct = (posteriors.argmax(axis=1) == labels) & (probabilities > 0)
    bin_indices = np.minimum(10 * probabilities, 9).astype(int)
    return float(np.abs(np.bincount(bin_indices, weights=is_correct - probabilities)).sum() / len(labels))
