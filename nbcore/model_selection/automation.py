"""What a model can handle without review, for an accepted error rate that need not be adopted yet."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nbcore.metrics.coverage import CoverageCurve, CoverageMetrics
from nbcore.model.review import ReviewRule
from nbcore.training.cache import Cache
from nbcore.training.review import get_training_coverage_curve, select_review_rule
from nbcore.training.run import Run

# Previewed while the `max_error` setting is not set.
DEFAULT_MAX_ERROR = 0.05
# A plan that accepts a smaller fraction of the training rows gets an alternative.
MIN_USEFUL_COVERAGE = 0.1
_MAX_ALTERNATIVE_ERROR = 0.5


@dataclass(frozen=True, eq=False)
class AutomationPlan:
    """The `rule` for `max_error`, and its results on `run`. The test rows are scored on first use."""

    max_error: float
    rule: ReviewRule
    run: Run
    # By leave-one-out. None for a model file.
    training_metrics: CoverageMetrics | None = None
    # If this plan is below MIN_USEFUL_COVERAGE, the plan for the lowest whole percentage that reaches it.
    alternative: AutomationPlan | None = None

    @cached_property
    def test_metrics(self) -> CoverageMetrics:
        return self.run.measure_review_rule(self.rule)

    @property
    def accepted_class_counts(self) -> np.ndarray:
        """The accepted test rows by predicted class."""
        predictions = self.run.test_predictions[~self.rule.mask_unconfident_rows(self.run.test_confidences)]
        return np.bincount(predictions, minlength=len(self.run.model.classes))

    @property
    def training_coverage(self) -> float:
        """The accepted fraction of the training rows, or 0 without them."""
        return (self.training_metrics and self.training_metrics.coverage) or 0.0


def plan_automation(cache: Cache, run: Run, max_error: float | None = None) -> AutomationPlan | None:
    """Select a cutoff on the training rows of `run` and measure it on the test rows.

    `max_error` defaults to the setting, or else to DEFAULT_MAX_ERROR. A model file has no training rows, so its plan
    is that of its stored rule, whatever `max_error` is, or None if it has no rule.
    """
    model = run.model
    if not run.has_training_rows:
        if model.review_rule is None or model.settings.max_error is None:
            return None
        return AutomationPlan(model.settings.max_error, model.review_rule, run)
    curve = get_training_coverage_curve(cache, run)
    max_error = max_error or model.settings.max_error or DEFAULT_MAX_ERROR
    plan = _build_plan(run, curve, max_error)
    if plan.training_coverage >= MIN_USEFUL_COVERAGE:
        return plan
    useful_max_error = math.ceil(100 * curve.find_lowest_error_bound(MIN_USEFUL_COVERAGE)) / 100
    if not max_error < useful_max_error <= _MAX_ALTERNATIVE_ERROR:
        return plan
    return replace(plan, alternative=_build_plan(run, curve, useful_max_error))


def _build_plan(run: Run, training_curve: CoverageCurve, max_error: float) -> AutomationPlan:
    rule = select_review_rule(training_curve, max_error)
    return AutomationPlan(max_error, rule, run, training_curve.measure_cutoff(rule.min_log_odds))
