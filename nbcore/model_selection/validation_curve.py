"""Leave-one-out metrics over a grid of values of alpha or of the variance floor."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from nbcore.model.classifier import Model
from nbcore.numerics import compute_log_normalizer
from nbcore.parallel import map_blocks
from nbcore.training.cache import Dependencies, cached_query
from nbcore.training.leave_one_out.scorer import MAX_LOO_ROWS, LeaveOneOutScorer, build_loo_scorer
from nbcore.training.run import Run

type Hyperparameter = Literal["alpha", "variance_floor"]


def _build_log_grid(mantissas: Sequence[float], *, min_exponent: int, max_exponent: int) -> tuple[float, ...]:
    """Return `mantissas` in each decade from 10 ** `min_exponent`, ending with 10 ** `max_exponent`."""
    exponents = range(min_exponent, max_exponent)
    return (*(float(f"{mantissa}e{exponent}") for exponent in exponents for mantissa in mantissas), 10.0**max_exponent)


HYPERPARAMETER_GRIDS: dict[Hyperparameter, tuple[float, ...]] = {
    "alpha": (0.0, *_build_log_grid((1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 7, 8.5), min_exponent=-3, max_exponent=2)),
    "variance_floor": _build_log_grid((1, 2, 3, 5), min_exponent=-6, max_exponent=1),
}
# One row with zero probability would make the mean log loss infinite, so probabilities are clipped at 1e-15.
_MAX_LOG_LOSS = -np.log(1e-15)
# A block of this many scores fits in the CPU cache.
_BLOCK_CELLS = 120_000
# The limit on rows × classes for each hyperparameter value.
_MAX_SCORE_CELLS = 800_000
_LARGE_DATASET_ROWS = 200_000


@dataclass(frozen=True, eq=False)
class ValidationCurve:
    """Leave-one-out metrics on `row_count` training rows, each of shape (values,)."""

    hyperparameter: Hyperparameter
    values: tuple[float, ...]
    accuracy: np.ndarray
    balanced_accuracy: np.ndarray
    log_loss: np.ndarray
    row_count: int
    is_sample: bool

    def find_best_index(self, current_value: float) -> int:
        """Return the index of the highest accuracy. Ties prefer `current_value`, then nonzero, then lower log loss."""
        # The last key of `np.lexsort` is the primary one.
        sort_keys = self.log_loss, np.equal(self.values, 0), np.not_equal(self.values, current_value), -self.accuracy
        return int(np.lexsort(sort_keys)[0])


def _get_curve_dependencies(run: Run, hyperparameter: Hyperparameter, values: tuple[float, ...]) -> Dependencies:
    # `values` replace the current value of `hyperparameter`.
    return run.training, run.model.settings.with_changes(**{hyperparameter: 1.0}), values


@cached_query(depends_on=_get_curve_dependencies, partition_by=lambda run, hyperparameter, values: hyperparameter)
def evaluate_hyperparameter(run: Run, hyperparameter: Hyperparameter, values: tuple[float, ...]) -> ValidationCurve:
    """Return the validation curve of `run`, on fewer rows for many classes or a large dataset, to stay interactive."""
    max_rows = MAX_LOO_ROWS if len(run.training.labels) <= _LARGE_DATASET_ROWS else MAX_LOO_ROWS // 2
    scorer = build_loo_scorer(run, min(max_rows, _MAX_SCORE_CELLS // len(run.model.classes)))
    return compute_validation_curve(scorer, hyperparameter, values)


def compute_validation_curve(
    scorer: LeaveOneOutScorer, hyperparameter: Hyperparameter, values: Sequence[float]
) -> ValidationCurve:
    """Evaluate each of `values` for `hyperparameter`, with the other settings of `scorer.model` fixed."""
    fixed_scores = scorer.compute_gaussian_scores() if hyperparameter == "alpha" else scorer.compute_discrete_scores()
    row_count, class_count = scorer.log_prior.shape
    memory_order = "F" if scorer.log_prior.flags.fnc else "C"

    def evaluate_block(block: slice) -> np.ndarray:
        if hyperparameter == "alpha":
            varying_scores = scorer.compute_discrete_scores_for_alphas(values[block])
        else:
            varying_scores = [scorer.compute_gaussian_scores(floor) for floor in values[block]]
        if len(varying_scores) == 1:
            # A scalar `fixed_scores` is 0, and adding it would only copy the array.
            scores = varying_scores[0] + fixed_scores if np.ndim(fixed_scores) else varying_scores[0]
        else:
            scores = np.empty((len(varying_scores) * row_count, class_count), order=memory_order)
            for value_scores, output in zip(varying_scores, np.split(scores, len(varying_scores)), strict=True):
                np.add(value_scores, fixed_scores, out=output)
        return _compute_metrics(scorer.model, scores, scorer.labels)

    scorer.precompute_scorers()
    values_per_block = max(_BLOCK_CELLS // (row_count * class_count), 1)
    accuracy, balanced_accuracy, log_loss = np.hstack(map_blocks(evaluate_block, len(values), values_per_block))
    return ValidationCurve(
        hyperparameter=hyperparameter,
        values=tuple(values),
        accuracy=accuracy,
        balanced_accuracy=balanced_accuracy,
        log_loss=log_loss,
        row_count=row_count,
        is_sample=scorer.is_sample,
    )


def _compute_metrics(model: Model, scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return accuracy, balanced accuracy and log loss, shape (3, values), from `scores` (values × rows, classes)."""
    tiled_labels = np.tile(labels, len(scores) // len(labels))
    support = np.bincount(labels)
    predictions = []
    log_normalizers = []
    for chunk in np.array_split(scores, math.ceil(scores.size / _BLOCK_CELLS)):
        predictions.append(model.predict_classes(chunk))
        log_normalizers.append(compute_log_normalizer(chunk))
    is_correct = (np.concatenate(predictions) == tiled_labels).reshape(-1, len(labels))
    true_class_scores = scores[np.arange(len(scores)), tiled_labels]
    with np.errstate(invalid="ignore"):
        losses = np.fmin(np.concatenate(log_normalizers) - true_class_scores, _MAX_LOG_LOSS)
    balanced_accuracy = (is_correct / support[labels]).sum(axis=1) / np.count_nonzero(support)
    return np.array([is_correct.mean(axis=1), balanced_accuracy, losses.reshape(is_correct.shape).mean(axis=1)])
