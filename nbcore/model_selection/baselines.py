"""Comparison of a run with other kinds of model on the same test rows."""

import time
from dataclasses import dataclass
from typing import Literal

import numpy as np

from nbcore.errors import InputError
from nbcore.metrics.classification import ClassificationMetrics
from nbcore.metrics.coverage import CoverageCurve, CoverageMetrics
from nbcore.metrics.probability_scores import compute_log_loss
from nbcore.model_selection.automation import DEFAULT_MAX_ERROR
from nbcore.model_selection.baseline_models import BaselineFit, BaselineName, fit_baseline, list_baseline_names
from nbcore.model_selection.comparison import SIGNIFICANCE_LEVEL, compute_mcnemar_p_value
from nbcore.numerics import compute_log, compute_posterior
from nbcore.training.cache import Cache, Dependencies, cached_query
from nbcore.training.calibration import get_calibrated_run
from nbcore.training.review import build_coverage_curve, get_training_coverage_curve, select_review_rule
from nbcore.training.run import Run

type ModelName = BaselineName | Literal["naive_bayes", "calibrated_naive_bayes"]

DEFAULT_BASELINE_TIMEOUT_SECONDS = 60.0


@dataclass(frozen=True, eq=False)
class ModelResult:
    """One model's results on the test rows, under the run's threshold."""

    name: ModelName
    metrics: ClassificationMetrics
    log_loss: float
    # With a cutoff selected on the model's own held-out training rows. None if there are none.
    automation: CoverageMetrics | None
    is_correct: np.ndarray

    @property
    def accuracy(self) -> float:
        return self.metrics.accuracy

    def compute_p_value(self, other: ModelResult) -> float:
        """Return the two-sided p-value of McNemar's exact test against `other`."""
        return compute_mcnemar_p_value(self.is_correct, other.is_correct)

    def compare_accuracy(self, other: ModelResult) -> int:
        """Return 1 or -1 if this model is significantly more or less accurate than `other`, and otherwise 0."""
        return int(np.sign(self.accuracy - other.accuracy)) if self.compute_p_value(other) < SIGNIFICANCE_LEVEL else 0


@dataclass(frozen=True, eq=False)
class BaselineComparison:
    """The run's model, its calibrated form if it is not calibrated, and the baselines with their `fits`."""

    current: ModelResult
    calibrated: ModelResult | None
    baselines: tuple[ModelResult, ...]
    fits: tuple[BaselineFit, ...]
    # The error rate that `ModelResult.automation` aims at.
    max_error: float

    @property
    def results(self) -> list[ModelResult]:
        return [self.current, *filter(None, [self.calibrated]), *self.baselines]

    @property
    def best_baseline(self) -> ModelResult:
        return max(self.baselines, key=lambda result: result.accuracy)

    def as_dict(self) -> dict[str, dict[str, object]]:
        """Return `baselines` of `evaluate --json`."""
        return {
            result.name: {
                "accuracy": result.accuracy,
                "log_loss": result.log_loss,
                "coverage": result.automation and result.automation.coverage,
                "p_value": result.compute_p_value(self.current),
                "complete": fit.is_complete,
            }
            for result, fit in zip(self.baselines, self.fits, strict=True)
        }


def get_baseline_dependencies(run: Run) -> Dependencies:
    """Return the values that determine the baselines of `run`; alpha, priors and calibration are not among them."""
    settings = run.model.settings
    return run.training, settings.min_count, settings.banned, settings.seed


@cached_query(
    depends_on=lambda run, timeout_seconds, cross_validates: (*get_baseline_dependencies(run), timeout_seconds),
    partition_by=lambda run, timeout_seconds, cross_validates: cross_validates,
)
def _fit_baselines(run: Run, timeout_seconds: float, cross_validates: bool) -> tuple[BaselineFit, ...]:
    deadline = time.monotonic() + timeout_seconds
    names = list_baseline_names(run)
    return tuple(
        fit_baseline(run, name, (deadline - time.monotonic()) / (len(names) - index), cross_validates=cross_validates)
        for index, name in enumerate(names)
    )


def compare_baselines(
    run: Run,
    cache: Cache | None = None,
    *,
    max_error: float | None = None,
    timeout_seconds: float = DEFAULT_BASELINE_TIMEOUT_SECONDS,
    cross_validates: bool = True,
) -> BaselineComparison:
    """Train the baselines for about `timeout_seconds` at most, memoized in `cache`, and score the test rows.

    `max_error` defaults to the setting, or else to DEFAULT_MAX_ERROR. Unless `cross_validates`, the baselines'
    cutoffs are selected on one fold, which is faster and gives the same accuracy.
    """
    if np.count_nonzero(np.bincount(run.training.labels[run.training.train_rows])) < 2:
        raise InputError("Other models need training rows of at least two classes; open a dataset that has them.")
    if not run.has_test_rows:
        raise InputError("Models are compared on test rows, and there are none; set test_size (--test-size) above 0.")
    cache = cache or Cache()
    max_error = max_error or run.model.settings.max_error or DEFAULT_MAX_ERROR
    labels = run.training.test_labels

    def build_result(name: ModelName, scores: np.ndarray, training_curve: CoverageCurve | None) -> ModelResult:
        predictions = run.model.predict_classes(scores)
        automation = None
        if training_curve:
            cutoff = select_review_rule(training_curve, max_error).min_log_odds
            automation = build_coverage_curve(scores, predictions, labels).measure_cutoff(cutoff)
        metrics = ClassificationMetrics.from_predictions(labels, predictions, len(run.model.classes))
        log_loss = compute_log_loss(compute_posterior(scores), labels)
        return ModelResult(name, metrics, log_loss, automation, predictions == labels)

    def evaluate_run(own_run: Run) -> ModelResult:
        name: ModelName = "calibrated_naive_bayes" if own_run.model.calibration else "naive_bayes"
        return build_result(name, own_run.test_scores, get_training_coverage_curve(cache, own_run))

    def evaluate_fit(fit: BaselineFit) -> ModelResult:
        curve = None
        if len(fit.validation_labels):
            scores = compute_log(fit.validation_posterior)
            curve = build_coverage_curve(scores, run.model.predict_classes(scores), fit.validation_labels)
        return build_result(fit.name, compute_log(fit.test_posterior), curve)

    fits = cache.query(_fit_baselines, run, timeout_seconds, cross_validates)
    calibrated = None if run.model.calibration else evaluate_run(get_calibrated_run(cache, run))
    return BaselineComparison(evaluate_run(run), calibrated, tuple(map(evaluate_fit, fits)), fits, max_error)
