"""Threshold, ranking and calibration curves."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.calibration import calibration_curve
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from nbcore.datasets import SAMPLE_DATASETS
from nbcore.diagnostics.error_analysis import find_confusion_cell_rows
from nbcore.formatting.numbers import format_exact_percent
from nbcore.inspection.representative_rows import ExampleKind, select_representative_rows
from nbcore.metrics import calibration
from nbcore.metrics.calibration import CalibrationCurve, ErrorCountTest
from nbcore.metrics.ranking import ThresholdCurve
from nbcore.model_selection.threshold import (
    THRESHOLD_GRID,
    MisclassificationCosts,
    ThresholdCostCurve,
    compute_confusion_tables,
    predict_at_threshold,
)
from nbcore.numerics import compute_class_log_odds
from nbcore.presentation.calibration_summaries import describe_calibration
from nbcore.settings import Settings
from nbcore.training.study import Study
from tests.support.metrics import runs

probabilities = st.floats(-25, 25).map(lambda log_odds: 1 / (1 + np.exp(round(log_odds, 2))))
probability_lists = st.lists(probabilities, min_size=1, max_size=20)
costs = st.sampled_from([0, 0.1, 1, 7, 1e9])


@pytest.fixture(scope="module")
def inbox_study():
    return Study(SAMPLE_DATASETS["inbox"].load_bytes())


@given(run=runs, positive_class=st.integers(0, 1))
def test_threshold_preview_matches_applied_threshold(run, positive_class):
    # A threshold equal to a row's own probability is the boundary case.
    row_probabilities = [probability for probability in run.test_posterior[:5, positive_class] if 0 < probability < 1]
    thresholds = np.unique([*THRESHOLD_GRID[::6], *row_probabilities])
    labels = run.training.test_labels
    is_positive = labels == positive_class
    cost_curve = ThresholdCostCurve.from_posteriors(run.test_posterior, labels, positive_class)
    for threshold, table in zip(thresholds, compute_confusion_tables(run, positive_class, thresholds), strict=True):
        predictions = predict_at_threshold(run, positive_class, threshold)
        expected_counts = [
            [
                len(find_confusion_cell_rows(run, predictions, true_class, predicted_class, table.true_classes).rows)
                for predicted_class in table.predicted_classes
            ]
            for true_class in table.true_classes
        ]
        assert table.counts.tolist() == expected_counts
        assert table.counts.sum() == len(labels)
        assert cost_curve.count_false_negatives(threshold) == np.sum(is_positive & (predictions != positive_class))
        assert cost_curve.count_false_positives(threshold) == np.sum(~is_positive & (predictions == positive_class))


@given(positives=probability_lists, negatives=probability_lists, false_negative_cost=costs, false_positive_cost=costs)
def test_min_cost_threshold_matches_exhaustive_search(positives, negatives, false_negative_cost, false_positive_cost):
    def compute_cost(threshold):
        false_negatives = sum(probability < threshold for probability in positives)
        false_positives = sum(probability >= threshold for probability in negatives)
        return false_negative_cost * false_negatives + false_positive_cost * false_positives

    cost_curve = ThresholdCostCurve(np.sort(positives), np.sort(negatives))
    threshold = cost_curve.find_min_cost_threshold(MisclassificationCosts(false_negative_cost, false_positive_cost))
    assert THRESHOLD_GRID[0] <= threshold <= THRESHOLD_GRID[-1]
    candidates = np.clip([0, 1, *positives, *negatives], THRESHOLD_GRID[0], THRESHOLD_GRID[-1])
    assert compute_cost(threshold) == pytest.approx(min(map(compute_cost, candidates)))


@pytest.mark.parametrize(
    ("positive_probability", "negative_probability", "misclassification_costs", "expected"),
    [
        (0.999, 0.001, MisclassificationCosts(), 0.5),
        (0.999, 0.001, MisclassificationCosts(false_negative=9), 0.1),
        (0.6234, 0.6171, MisclassificationCosts(), 0.62),
    ],
)
def test_min_cost_threshold_has_minimal_digits(
    positive_probability, negative_probability, misclassification_costs, expected
):
    cost_curve = ThresholdCostCurve(np.array([positive_probability]), np.array([negative_probability]))
    assert cost_curve.find_min_cost_threshold(misclassification_costs) == expected


def test_threshold_grid_labels_are_distinct():
    labels = [format_exact_percent(threshold) for threshold in THRESHOLD_GRID]
    assert (labels[0], labels[len(labels) // 2], labels[-1]) == ("0.0000001%", "50%", "99.9999999%")
    assert len(set(labels)) == len(labels)


@given(runs)
def test_threshold_curve_matches_sklearn(run):
    is_positive = run.training.test_labels == 1
    log_odds = compute_class_log_odds(run.test_scores, 1).clip(-1e3, 1e3).round(9)
    curve = ThresholdCurve.from_scores(run.test_scores, run.training.test_labels, positive_class=1)
    false_positive_rate, recall, _ = roc_curve(is_positive, log_odds, drop_intermediate=False)
    np.testing.assert_allclose([curve.false_positive_rate, curve.recall], [false_positive_rate[1:], recall[1:]])
    assert curve.roc_auc == pytest.approx(roc_auc_score(is_positive, log_odds))
    assert curve.average_precision == pytest.approx(average_precision_score(is_positive, log_odds))


def test_downsampled_curve_keeps_endpoints_and_area():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=50_000)
    curve = ThresholdCurve.from_scores(rng.normal(size=(50_000, 2)) + np.eye(2)[labels], labels, positive_class=1)
    downsampled = curve.downsample_points(300)
    assert len(downsampled.true_positives) <= 300
    assert (downsampled.log_odds[[0, -1]] == curve.log_odds[[0, -1]]).all()
    assert downsampled.roc_auc == pytest.approx(curve.roc_auc, abs=1e-3)


def test_calibration_curve_matches_sklearn(inbox_study, monkeypatch):
    monkeypatch.setattr(calibration, "CALIBRATION_BIN_EDGES", (0.25, 0.5, 0.75))
    run = inbox_study.run(Settings())
    curve = CalibrationCurve.from_posteriors(run.test_posterior, run.training.test_labels, class_index=1)
    expected = calibration_curve(run.training.test_labels, run.test_posterior[:, 1], n_bins=4, strategy="uniform")
    np.testing.assert_allclose([curve.positive_counts / curve.row_counts, curve.mean_probabilities], expected)


def test_calibration_reports_textbook_run_as_overconfident(real_data):
    settings = Settings(tokenizer="classic", split="shuffle", seed=1)
    run = Study.of_path(real_data / "sms_5572.csv", settings).run(settings)
    spam_curve = CalibrationCurve.from_posteriors(run.test_posterior, run.training.test_labels, class_index=1)
    top_class_curve = CalibrationCurve.from_posteriors(run.test_posterior, run.training.test_labels, class_index=None)
    assert spam_curve.overall_test.expected_error_count == pytest.approx(run.test_posterior.min(axis=1).sum())
    description = describe_calibration(spam_curve)
    assert description.startswith("It is overconfident")
    assert "1,114 answers, and it made 23" in description
    assert describe_calibration(top_class_curve) == description


@pytest.mark.parametrize(
    ("error_count", "is_overconfident", "is_underconfident"), [(2, False, True), (12, False, False), (25, True, False)]
)
def test_error_count_test_ignores_insignificant_difference(error_count, is_overconfident, is_underconfident):
    result = ErrorCountTest(prediction_count=1000, expected_error_count=10.0, error_count=error_count)
    assert (result.is_overconfident, result.is_underconfident) == (is_overconfident, is_underconfident)


@pytest.mark.parametrize("threshold", [0.001, 0.999])
def test_smallest_margin_row_is_nearest_to_threshold(inbox_study, threshold):
    run = inbox_study.run(Settings(catch="spam", threshold=threshold))
    log_odds = run.test_scores[:, 1] - run.test_scores[:, 0]
    nearest_index = np.abs(log_odds - np.log(threshold / (1 - threshold))).argmin()
    assert select_representative_rows(run)[ExampleKind.SMALLEST_MARGIN] == run.training.test_rows[nearest_index]
