"""Validation curves, learning curves, prior shift, run comparison and scikit-learn parity."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from nbcore.data.edits import Edit
from nbcore.data.table import RawTable
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.diagnostics.sklearn_parity import check_sklearn_parity
from nbcore.inspection.smoothing_paths import compute_alpha_paths, find_zero_probability_rows
from nbcore.model_selection.comparison import RunComparison
from nbcore.model_selection.learning_curve import compute_learning_curve
from nbcore.model_selection.prior_shift import compute_prior_shift_curve
from nbcore.model_selection.repeated_splits import compute_accuracy_by_seed
from nbcore.model_selection.validation_curve import compute_validation_curve
from nbcore.numerics import compute_posterior
from nbcore.presentation.comparison_summaries import describe_comparison
from nbcore.presentation.experiment_summaries import summarize_split_variance
from nbcore.presentation.parity_summaries import describe_parity, describe_parity_difference
from nbcore.presentation.snapshot_tables import build_snapshot_table, list_snapshot_differences
from nbcore.settings import Settings
from nbcore.training.leave_one_out.scorer import build_loo_scorer
from nbcore.training.snapshot import RunSnapshot
from nbcore.training.study import Study
from tests.support.synthetic import generate_messages


def load_sample_study(name):
    return Study(SAMPLE_DATASETS[name].load_bytes())


@pytest.fixture(scope="module")
def inbox_study():
    return load_sample_study("inbox")


@pytest.mark.parametrize(
    ("sample_name", "hyperparameter"),
    [("inbox", "alpha"), ("tips", "alpha"), ("tips", "variance_floor"), ("iris", "variance_floor")],
)
def test_validation_curve_matches_sklearn_metrics(sample_name, hyperparameter):
    scorer = build_loo_scorer(load_sample_study(sample_name).run(SAMPLE_DATASETS[sample_name].settings))
    curve = compute_validation_curve(scorer, hyperparameter, [0.1, 0.5, 2])
    for index, value in enumerate(curve.values):
        probabilities = compute_posterior(scorer.compute_log_scores(**{hyperparameter: value}))
        predictions = probabilities.argmax(axis=1)
        expected_balanced_accuracy = metrics.balanced_accuracy_score(scorer.labels, predictions)
        assert curve.accuracy[index] == metrics.accuracy_score(scorer.labels, predictions)
        assert curve.balanced_accuracy[index] == pytest.approx(expected_balanced_accuracy)
        assert curve.log_loss[index] == pytest.approx(metrics.log_loss(scorer.labels, probabilities), rel=1e-3)
    assert curve.accuracy[curve.find_best_index(0.5)] == curve.accuracy.max()
    tied_curve = replace(curve, values=(0, 1), accuracy=np.ones(2), log_loss=np.arange(2))
    assert tied_curve.find_best_index(current_value=0.5) == 1
    assert tied_curve.find_best_index(current_value=0) == 0


@pytest.mark.parametrize("text_model", ["multinomial", "bernoulli", "complement"])
def test_alpha_paths_converge_to_the_uniform_probability(inbox_study, text_model):
    model = inbox_study.run(Settings(text_model=text_model)).model
    likelihood = model.text_likelihood
    paths = compute_alpha_paths(model, [0, 1, 1e12])
    assert paths["rare"].occurrence_count < paths["common"].occurrence_count
    assert paths["rare"].probabilities[1, 0] == 0
    for path in paths.values():
        expected = likelihood.compute_probabilities([likelihood.term_counts.vocabulary.ids[path.term]])
        np.testing.assert_allclose(path.probabilities[:, 1], expected[list(path.classes), 0])
        np.testing.assert_allclose(path.probabilities[:, 2], path.uniform_probability, rtol=1e-6)


def test_zero_probability_rows_are_misclassified_at_alpha_zero(inbox_study):
    rows, has_no_prediction = find_zero_probability_rows(inbox_study.run(Settings()))
    unsmoothed_run = inbox_study.run(Settings(alpha=0))
    no_prediction_count = unsmoothed_run.evaluation.count_matrix[:, -1].sum()
    assert 0 < has_no_prediction.sum() == no_prediction_count < len(rows)
    is_misclassified = unsmoothed_run.test_predictions != unsmoothed_run.training.test_labels
    assert np.isin(rows, unsmoothed_run.training.test_rows[is_misclassified]).all()


def test_learning_curve_ends_at_the_full_run(inbox_study):
    run = inbox_study.run(Settings())
    curve = compute_learning_curve(run)
    assert curve.train_sizes[-1] == len(run.training.train_rows)
    assert set(curve.test_accuracy[:, -1]) == {run.evaluation.accuracy}
    assert curve.test_accuracy[:, 0].mean() < run.evaluation.accuracy < curve.train_accuracy.mean()


def test_learning_curve_keeps_the_positive_class_of_a_threshold():
    study = load_sample_study("iris")
    settings = Settings(threshold=1e-6)
    run = study.run(settings)
    explicit_run = study.run(settings.with_changes(catch=run.model.classes[run.model.positive_class_index]))
    expected = compute_learning_curve(explicit_run).test_accuracy
    assert compute_learning_curve(run).test_accuracy.tolist() == expected.tolist()


def test_accuracy_by_seed_equals_separate_runs(inbox_study):
    accuracies = compute_accuracy_by_seed(inbox_study, Settings(), ())
    assert accuracies[7] == inbox_study.run(Settings(seed=7)).evaluation.accuracy
    assert summarize_split_variance(accuracies, max(accuracies, key=accuracies.get)).startswith("A lucky")
    assert summarize_split_variance(accuracies, min(accuracies, key=accuracies.get)).startswith("An unlucky")


def test_prior_shift_curve_equals_sample_weighted_metrics(inbox_study):
    run = inbox_study.run(Settings())
    matched_run = inbox_study.run(Settings(priors={"ham": 0.95, "spam": 0.05}))
    curve = compute_prior_shift_curve(run, 1)
    index = curve.prevalences.index(0.05)
    is_spam = run.training.test_labels == 1
    weights = np.where(is_spam, 0.05 / is_spam.sum(), 0.95 / (~is_spam).sum())
    for reference_run, actual in [
        (run, (curve.precision[index], curve.recall[index])),
        (matched_run, (curve.matched_precision[index], curve.matched_recall[index])),
    ]:
        expected = metrics.precision_recall_fscore_support(
            is_spam, reference_run.test_predictions == 1, average="binary", sample_weight=weights
        )
        assert actual == pytest.approx(expected[:2])


def test_run_comparison_pairs_only_identical_test_rows(inbox_study):
    before = inbox_study.run(Settings())
    after = inbox_study.run(Settings(alpha=0))
    comparison = RunComparison(before, after)
    corrected_count = len(comparison.corrected_indices)
    regressed_count = len(comparison.regressed_indices)
    assert corrected_count - regressed_count == after.evaluation.correct_count - before.evaluation.correct_count
    assert comparison.p_value == pytest.approx(binomtest(corrected_count, corrected_count + regressed_count).pvalue)
    assert describe_comparison(comparison).endswith("a real loss.")
    unpaired_comparison = RunComparison(before, inbox_study.run(Settings(seed=1)))
    assert "different test messages" in describe_comparison(unpaired_comparison)


def test_snapshot_tables_list_differences_and_accuracy(inbox_study):
    snapshots = RunSnapshot("A", Settings()), RunSnapshot("B", Settings(alpha=0), (Edit("ban", term="free"),))
    expected_accuracy = inbox_study.run(Settings()).evaluation.accuracy
    assert list_snapshot_differences(*snapshots) == [("Alpha", "1", "0"), ("Teaching", "0 edits", "1 edit")]
    assert build_snapshot_table(inbox_study, snapshots).to_pylist()[0]["Accuracy"] == expected_accuracy


@pytest.mark.parametrize(
    ("file_name", "overrides"),
    [
        ("yelp_labelled.txt", {"min_count": 2, "banned": ("good",), "priors": {"0": 0.3, "1": 0.7}}),
        ("yelp_labelled.txt", {"text_model": "bernoulli", "alpha": 0.1, "priors": "uniform"}),
        ("sib200_bul_Cyrl_train.tsv", {"text_model": "complement", "pairs": True}),
        ("Iris.csv", {"test_size": 0}),
        ("penguins.csv", {}),
        ("titanic.csv", {"label": "Survived", "shapes": {"Fare": "log", "Age": "bins"}}),
    ],
)
def test_sklearn_parity_holds_on_real_files(real_data, file_name, overrides):
    settings = Settings(**overrides)
    result = check_sklearn_parity(Study.of_path(real_data / file_name, settings).run(settings))
    assert result.max_difference < 1e-9
    assert describe_parity(result).startswith("scikit-learn agrees")


@pytest.mark.parametrize(
    ("sample_name", "overrides", "expected_reason"),
    [
        ("iris", {"variance_floor": 0.5}, "variance floor"),
        ("inbox", {"alpha": 0}, "NaN"),
        ("inbox", {"threshold": 0.001}, "threshold"),
    ],
)
def test_sklearn_parity_reports_the_cause_of_a_difference(sample_name, overrides, expected_reason):
    result = check_sklearn_parity(load_sample_study(sample_name).run(Settings(**overrides)))
    assert "agrees" not in describe_parity(result)
    assert expected_reason in " ".join(map(describe_parity_difference, result.reasons))


@pytest.mark.parametrize("text_model", ["multinomial", "bernoulli", "complement"])
def test_sklearn_parity_holds_for_groups_of_classes(text_model, monkeypatch):
    monkeypatch.setattr("nbcore.diagnostics.sklearn_parity._MAX_BLOCK_CELLS", 1000)
    study = Study(RawTable(generate_messages(500, class_count=33)))
    assert check_sklearn_parity(study.run(Settings(text_model=text_model))).max_difference < 1e-9
