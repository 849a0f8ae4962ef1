"""The effect of class priors on test metrics, and precision and recall under a shift in class prevalence."""

import math
from dataclasses import dataclass, replace

import numpy as np

from nbcore.metrics.classification import ClassificationMetrics, divide_or_nan
from nbcore.model.classifier import Model
from nbcore.numerics import compute_log, optimize_memory_layout
from nbcore.training.cache import cached_query
from nbcore.training.run import Run

_BASE_PREVALENCES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)
_MIRRORED_PREVALENCES = tuple(round(1 - prevalence, 3) for prevalence in _BASE_PREVALENCES if prevalence >= 0.01)
PREVALENCE_GRID = tuple(sorted({*_BASE_PREVALENCES, *_MIRRORED_PREVALENCES}))
# The limit on rows × classes, applied to the positive and to the negative rows.
_MAX_CELLS = 400_000


@dataclass(frozen=True, eq=False)
class PriorShiftCurve:
    """One class's precision and recall at each of `prevalences`, with the model's priors and with matched priors."""

    class_index: int
    prevalences: tuple[float, ...]
    observed_prevalence: float
    precision: np.ndarray
    recall: np.ndarray
    # With the class's prior set to each prevalence; None for a model that has no prior.
    matched_precision: np.ndarray | None
    matched_recall: np.ndarray | None


@cached_query
def evaluate_prior_options(run: Run) -> dict[str, tuple[Model, ClassificationMetrics]]:
    """Return the model and its test metrics with "learnt", "uniform" and, if specified, custom ("typed") priors."""
    settings = run.model.settings
    prior_options: dict[str, object] = {"learnt": "learnt", "uniform": "uniform"}
    if isinstance(settings.priors, dict):
        prior_options["typed"] = settings.priors
    results = {}
    for name, priors in prior_options.items():
        model = run.model.with_settings(settings.with_changes(priors=priors))
        results[name] = model, Run(run.training, model).evaluation
    return results


def find_evaluable_classes(run: Run) -> list[int]:
    """Return the classes that have both positive and negative test rows."""
    support = run.evaluation.support
    return np.flatnonzero((support > 0) & (support < support.sum())).tolist()


def select_prior_shift_class(run: Run, classes: list[int]) -> int:
    """Return the positive class if it is in `classes` and ever predicted, or else that with most false positives."""
    metrics = run.evaluation
    positive_class = run.model.positive_class_index
    if positive_class in classes and metrics.predicted_counts[positive_class]:
        return positive_class
    false_positives = metrics.predicted_counts - metrics.true_positives
    return classes[int(false_positives[classes].argmax())]


@cached_query
def compute_prior_shift_curve(run: Run, class_index: int) -> PriorShiftCurve:
    """Reweight the test rows so that `class_index` has each prevalence in `PREVALENCE_GRID`."""
    is_positive = run.training.test_labels == class_index
    observed_prevalence = float(is_positive.mean())
    prevalences = tuple(sorted({*PREVALENCE_GRID, observed_prevalence}))
    precision, recall = _compute_weighted_precision_recall(
        run.test_predictions == class_index, is_positive, np.array(prevalences)
    )
    curve = PriorShiftCurve(
        class_index=class_index,
        prevalences=prevalences,
        observed_prevalence=observed_prevalence,
        precision=precision,
        recall=recall,
        matched_precision=None,
        matched_recall=None,
    )
    if not run.model.has_prior:
        return curve
    matched_precision, matched_recall = _evaluate_matched_priors(run, class_index, is_positive, prevalences)
    return replace(curve, matched_precision=matched_precision, matched_recall=matched_recall)


def _evaluate_matched_priors(
    run: Run, class_index: int, is_positive: np.ndarray, prevalences: tuple[float, ...]
) -> np.ndarray:
    """Return precision and recall, shape (2, prevalences), on an evenly spaced sample of the test rows."""
    model = run.model
    max_rows = _MAX_CELLS // len(model.classes)
    strata = np.flatnonzero(is_positive), np.flatnonzero(~is_positive)
    indices = np.concatenate([stratum[:: math.ceil(len(stratum) / max_rows)] for stratum in strata])
    uniform_model = model.with_settings(model.settings.with_changes(priors="uniform"))
    encoded = run.training.test_encoded.take_rows(indices)
    scores = optimize_memory_layout(uniform_model.compute_log_scores(encoded))
    prior_weights = np.ones(1)
    if model.calibration and model.text_likelihood and encoded.term_lists:
        token_counts = model.text_likelihood.count_known_tokens(encoded.term_lists)
        prior_weights = model.calibration.compute_prior_weights(token_counts)[:, None]
    results = []
    for prevalence in prevalences:
        log_prior = compute_log(np.array(list(model.rescale_priors(class_index, prevalence).values())))
        is_predicted = model.predict_classes(scores + prior_weights * log_prior) == class_index
        results.append(_compute_weighted_precision_recall(is_predicted, is_positive[indices], np.array(prevalence)))
    return np.array(results).T


def _compute_weighted_precision_recall(
    is_predicted: np.ndarray, is_positive: np.ndarray, prevalence: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return precision and recall, in the shape of `prevalence`, from the true and false positive rates."""
    recall = is_predicted[is_positive].mean()
    false_positive_rate = is_predicted[~is_positive].mean()
    precision = divide_or_nan(prevalence * recall, prevalence * recall + (1 - prevalence) * false_positive_rate)
    return precision, np.full(prevalence.shape, recall)
