"""Classification metrics, the confusion matrix and the rows in its cells."""

import numpy as np
import pytest
from hypothesis import given
from scipy.stats import binomtest
from sklearn.metrics import precision_recall_fscore_support

from nbcore.charts.confusion import plot_confusion_matrix
from nbcore.data.edits import Edit
from nbcore.data.labels import NO_PREDICTION
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.diagnostics.error_analysis import find_confusion_cell_rows, find_suspected_mislabeled_rows
from nbcore.metrics.classification import ClassificationMetrics, compute_wilson_interval
from nbcore.metrics.confusion_table import OTHER_CLASSES, ConfusionTable
from nbcore.numerics import compute_log_odds
from nbcore.settings import Settings
from nbcore.training.leave_one_out.scorer import build_loo_scorer
from nbcore.training.study import Study
from tests.support.metrics import TEXT_SETTINGS, build_text_study, runs


def get_tick_labels(axis):
    return dict(zip(axis.tickvals, axis.ticktext, strict=True))


def find_suspected_rows(run):
    scorer = build_loo_scorer(run)
    return find_suspected_mislabeled_rows(run, scorer.rows, scorer.compute_log_scores())


@given(runs)
def test_metrics_match_sklearn(run):
    metrics = run.evaluation
    precision, recall, f1, support = precision_recall_fscore_support(
        run.training.test_labels,
        run.test_predictions,
        labels=range(len(run.model.classes)),
        average=None,
        zero_division=np.nan,
    )
    np.testing.assert_allclose(
        [metrics.precision, metrics.recall, metrics.f1, metrics.support], [precision, recall, f1, support]
    )
    assert metrics.balanced_accuracy == pytest.approx(np.nanmean(recall))


@pytest.mark.parametrize(("success_count", "trial_count"), [(0, 7), (7, 7), (1, 1), (1091, 1114)])
def test_wilson_interval_matches_scipy(success_count, trial_count):
    expected = binomtest(success_count, trial_count).proportion_ci(method="wilson")
    assert compute_wilson_interval(success_count, trial_count) == pytest.approx(tuple(expected))


def test_confusion_plot_lists_true_classes_top_down():
    metrics = ClassificationMetrics.from_predictions(np.array([1, 1, 1, 0]), np.array([1, 0, 0, 0]), class_count=2)
    figure = plot_confusion_matrix(metrics, ["h", "s"])
    text_trace = figure.data[1]
    # Each text starts with "<b>" and a one-digit count.
    displayed_counts = {
        (true_class, predicted_class): text[len("<b>")]
        for true_class, predicted_class, text in zip(text_trace.y, text_trace.x, text_trace.text, strict=True)
    }
    assert displayed_counts == {(0, 0): "1", (0, 1): "0", (1, 0): "2", (1, 1): "1"}
    assert get_tick_labels(figure.layout.yaxis) == {0: "h", 1: "s"}
    assert figure.layout.yaxis.range[0] > figure.layout.yaxis.range[1]


def test_confusion_plot_orders_and_evenly_spaces_numeric_classes():
    rows = [(label, f"w{label} x{row}") for label in (10, 1, 2) for row in range(5)]
    run = build_text_study(rows).run(TEXT_SETTINGS)
    figure = plot_confusion_matrix(run.evaluation, run.model.display_names)
    assert get_tick_labels(figure.layout.xaxis) == get_tick_labels(figure.layout.yaxis) == {0: "1", 1: "2", 2: "10"}


def test_rows_without_prediction_are_errors_in_separate_column():
    metrics = ClassificationMetrics.from_predictions(np.array([0, 1]), np.array([0, NO_PREDICTION]), class_count=2)
    assert metrics.accuracy == 0.5
    assert list(plot_confusion_matrix(metrics, ["a", "b"]).layout.xaxis.ticktext) == ["a", "b", "(no winner)"]


def test_confusion_plot_escapes_and_separates_class_names():
    class_names = ["<b>x</b> $1$", "long" * 10 + "a", "long" * 10 + "b"]
    metrics = ClassificationMetrics.from_predictions(np.arange(3), np.arange(3), class_count=3)
    tick_labels = get_tick_labels(plot_confusion_matrix(metrics, class_names).layout.yaxis)
    assert tick_labels[0] == "&lt;b&gt;x&lt;/b&gt; &#36;1&#36; #1"
    assert list(tick_labels) == [0, 1, 2]


def test_confusion_table_keeps_all_rows_of_most_confused_classes():
    labels = np.repeat(np.arange(500), 4)
    predictions = labels.copy()
    predictions[labels == 400] = [7, 7, 7, 8]
    predictions[labels == 30] = [31, 31, 30, NO_PREDICTION]
    metrics = ClassificationMetrics.from_predictions(labels, predictions, class_count=500)
    table = ConfusionTable.from_metrics(metrics, max_classes=4)
    assert table.predicted_classes == [7, 30, 31, 400, OTHER_CLASSES, NO_PREDICTION]
    assert table.counts.tolist() == [[4, 0, 0, 0, 0, 0], [0, 1, 2, 0, 0, 1], [0, 0, 4, 0, 0, 0], [3, 0, 0, 0, 1, 0]]


@given(runs)
def test_confusion_cell_rows_match_cell_counts(run):
    table = ConfusionTable.from_metrics(run.evaluation, max_classes=4)
    for (row, column), count in np.ndenumerate(table.counts):
        true_class = table.true_classes[row]
        cell_rows = find_confusion_cell_rows(
            run, run.test_predictions, true_class, table.predicted_classes[column], table.true_classes
        ).rows
        assert run.training.labels[cell_rows].tolist() == [true_class] * count


def test_confusion_cell_rows_sort_by_confidence_when_posteriors_round_to_one():
    rows = [("ham", f"lunch h{row}") for row in range(200)] + [("spam", f"prize s{row}") for row in range(200)]
    rows += [("spam", "lunch " * repeat_count) for repeat_count in range(30, 50)]
    edits = tuple(Edit("drop", row) for row in range(400, 420))
    run = build_text_study(rows).run(TEXT_SETTINGS.with_changes(test_size=0.5), edits)
    cell_rows = find_confusion_cell_rows(run, run.test_predictions, 1, 0, [0, 1]).rows
    assert len(cell_rows) > 3
    assert (run.test_posterior[np.isin(run.training.test_rows, cell_rows), 0] == 1).all()
    assert cell_rows.tolist() == sorted(cell_rows, reverse=True)


def test_suspected_mislabeled_rows_match_retraining():
    study = Study(SAMPLE_DATASETS["iris"].load_bytes())
    settings = Settings(test_size=0)
    mislabeling_edit = Edit("relabel", 3, study.get_dataset(settings).classes[2])
    run = study.run(settings, (mislabeling_edit,))
    expected_log_odds = {}
    for row, label in enumerate(run.training.labels):
        retrained_model = study.run(settings, (mislabeling_edit, Edit("drop", row))).model
        scores = retrained_model.compute_log_scores(run.training.encoded)[row]
        if scores.max() - scores[label] >= np.log(9):
            expected_log_odds[row] = compute_log_odds(scores, scores.argmax())
    suspected = find_suspected_rows(run)
    assert (suspected.rows[0], suspected.predicted[0]) == (3, 0)
    assert suspected.rows.tolist() == sorted(expected_log_odds, key=expected_log_odds.get, reverse=True)
    assert suspected.log_odds == pytest.approx([expected_log_odds[row] for row in suspected.rows])


def test_suspected_mislabeled_rows_exclude_only_message_of_class():
    rows = [(label, f"{label} {label} n{row}") for label in "ab" for row in range(5)] + [("c", "a a a")] * 2
    run = build_text_study(rows).run(TEXT_SETTINGS.with_changes(test_size=0))
    assert find_suspected_rows(run).rows.tolist() == []
