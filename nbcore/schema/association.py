"""Measures of how closely one column follows another, on arrays."""

import numpy as np

MAX_LEAK_P_VALUE = 1e-3
_MIN_ERROR_REDUCTION = 0.95
# Sub-labels that are annotated independently of the label imply it less strictly.
_MIN_NESTED_FRACTION = 0.85


def count_predictable_rows(target_codes: np.ndarray, source_codes: np.ndarray) -> int:
    """Return the number of rows whose target code is the most frequent one for their source code."""
    target_count = int(target_codes.max()) + 1
    pair_codes = source_codes.astype(np.int64) * target_count + target_codes
    if (cell_count := (int(source_codes.max()) + 1) * target_count) <= len(pair_codes):
        return int(np.bincount(pair_codes, minlength=cell_count).reshape(-1, target_count).max(axis=1).sum())
    pairs, pair_counts = np.unique(pair_codes, return_counts=True)
    source_starts = np.flatnonzero(np.diff(pairs // target_count, prepend=-1))
    return int(np.maximum.reduceat(pair_counts, source_starts).sum())


def is_determined_by(target_codes: np.ndarray, source_codes: np.ndarray) -> bool:
    """Whether knowing a row's source code removes nearly all errors in guessing its target code."""
    baseline_error_count = len(target_codes) - np.bincount(target_codes).max()
    error_count = len(target_codes) - count_predictable_rows(target_codes, source_codes)
    return bool(error_count < (1 - _MIN_ERROR_REDUCTION) * baseline_error_count)


def mask_nested_flags(inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """Return whether `inner` implies `outer`, nearly always and not by chance. The last axis of both is rows."""
    shared_counts = (inner & outer).sum(axis=-1)
    inner_counts = inner.sum(axis=-1)
    outer_fractions = outer.mean(axis=-1)
    # The fraction of exceptions, relative to the fraction that independent flags would have.
    has_few_exceptions = inner_counts - shared_counts <= (1 - _MIN_NESTED_FRACTION) * inner_counts * (
        1 - outer_fractions
    )
    return has_few_exceptions & (outer_fractions**shared_counts < MAX_LEAK_P_VALUE)


def standardize_rows(values: np.ndarray) -> np.ndarray:
    """Center and scale each row, so that the product of two is their correlation. A constant or infinite row is 0."""
    with np.errstate(all="ignore"):
        centered = values - values.mean(axis=1, keepdims=True)
        norms = np.sqrt(np.vecdot(centered, centered))
        centered *= 1 / norms[:, np.newaxis]
    centered[~np.isfinite(norms) | (norms == 0)] = 0
    return centered
