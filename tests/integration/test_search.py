"""The hyperparameter search and `nbexplain tune`. `python -m benchmarks tuning` covers every real file."""

import json
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nbcore.cli.main import run_command_line
from nbcore.data.table import RawTable
from nbcore.model_selection.search import text_options
from nbcore.model_selection.search.runner import HyperparameterSearch
from nbcore.model_selection.search.trial import SEARCH_METRICS
from nbcore.presentation.search_summaries import (
    describe_best_changes,
    describe_positive_class_change,
    list_search_caveats,
)
from nbcore.settings import Settings
from nbcore.training.study import Study
from tests.support.synthetic import generate_edge_case_numbers, generate_messages

TIMEOUT_SECONDS = 600


def run_search(study, initial_settings, metric="accuracy"):
    """Run a search to completion, checking that its progress is monotonic, and return the result."""
    search = HyperparameterSearch(study, initial_settings, metric=metric)
    fractions = [fraction for fraction, _ in search.iter_steps(TIMEOUT_SECONDS)]
    assert fractions == sorted(fractions)
    assert 0 <= fractions[0] <= fractions[-1] <= 1
    return search.build_result()


def list_trial_accuracies(result):
    return [(trial.settings, trial.accuracy) for trial in result.trials]


@pytest.mark.parametrize(
    "generate_table",
    [lambda seed: generate_messages(90, 3, 5, seed), lambda seed: generate_edge_case_numbers(90, seed)],
    ids=["text", "numbers"],
)
@settings(max_examples=4)
@given(seed=st.integers(0, 1000), metric=st.sampled_from(SEARCH_METRICS))
def test_search_is_independent_of_the_test_labels(generate_table, seed, metric):
    table = generate_table(seed)
    # A shuffled split ignores the labels, so relabeling does not change it.
    initial_settings = Settings(label="label", split="shuffle", seed=seed)
    study = Study(RawTable(table))
    test_rows = study.run(initial_settings).training.test_rows
    labels = np.array(table["label"].to_pylist())
    labels[test_rows] = np.random.default_rng(seed).choice(np.unique(labels), len(test_rows))
    original = run_search(study, initial_settings, metric)
    relabeled = run_search(Study(RawTable(table.set_column(0, "label", [labels]))), initial_settings, metric)
    assert not np.array_equal(original.baseline_metrics.count_matrix, relabeled.baseline_metrics.count_matrix)
    assert original.selected_trial.settings == relabeled.selected_trial.settings
    assert list_trial_accuracies(original) == list_trial_accuracies(relabeled)


def test_search_transforms_and_excludes_columns():
    study = Study(RawTable(generate_edge_case_numbers()))
    result = run_search(study, Settings())
    assert result.selected_trial.settings.shapes["humps"] == "bins"
    assert result.selected_metrics.accuracy > result.baseline_metrics.accuracy + 0.1
    assert "bins for “humps”" in describe_best_changes(result)
    assert "But the test score" not in describe_best_changes(result)
    worse = replace(result, baseline_metrics=result.selected_metrics, selected_metrics=result.baseline_metrics)
    assert describe_best_changes(worse).startswith("What helped on the training rows: ")
    assert "But the test score is lower" in describe_best_changes(worse)
    assert any(trial.settings.features for trial in result.trials)
    assert result.selected_metrics.accuracy == study.run(result.selected_trial.settings).evaluation.accuracy


def build_overlapping_study():
    """Return a study with a rare class, six noisy copies of a weak column, and one independent column."""
    generator = np.random.default_rng(0)
    is_rare = generator.random(1500) < 0.15
    shared = generator.normal(0.7 * is_rare)
    columns = {f"copy{index}": generator.normal(shared, 0.3) for index in range(6)}
    columns |= {"other": generator.normal(is_rare), "label": np.where(is_rare, "rare", "common")}
    return Study(RawTable(pa.table(columns)))


def test_search_for_log_loss_selects_calibration_and_reports_the_class_to_catch():
    study = build_overlapping_study()
    result = run_search(study, Settings(label="label"), "log_loss")
    selected_run = study.run(result.selected_trial.settings)
    assert selected_run.model.calibration
    assert result.selected_log_loss == selected_run.log_loss < 0.8 * result.baseline_log_loss
    assert "calibration" in describe_best_changes(result)
    assert f"“rare”, it catches {selected_run.evaluation.true_positives[1]} " in describe_positive_class_change(result)


def test_search_for_balanced_accuracy_catches_more_of_the_rare_class():
    study = build_overlapping_study()
    accurate, balanced = (run_search(study, Settings(label="label"), metric) for metric in SEARCH_METRICS[:2])
    assert balanced.selected_metrics.recall[1] > accurate.selected_metrics.recall[1] + 0.2
    assert balanced.selected_metrics.balanced_accuracy > accurate.selected_metrics.balanced_accuracy
    trial = balanced.selected_trial
    expected = np.mean([trial.is_correct[trial.labels == index].mean() for index in (0, 1)])
    assert trial.compute_metric("balanced_accuracy") == pytest.approx(expected)


def test_search_scores_a_calibrated_baseline_with_its_calibration():
    study = build_overlapping_study()
    textbook, calibrated = (
        run_search(study, Settings(label="label", calibrate=calibrate), "log_loss") for calibrate in (False, True)
    )
    assert calibrated.baseline_trial.compute_metric("log_loss") < textbook.baseline_trial.compute_metric("log_loss")


def test_search_returns_the_baseline_after_a_timeout():
    search = HyperparameterSearch(Study(RawTable(generate_messages(200))), Settings())
    assert list(search.iter_steps(timeout_seconds=1e-9)) == []
    result = search.build_result()
    assert (result.is_complete, result.is_improvement, result.selected_trial.settings) == (False, False, Settings())
    assert "stopped early" in list_search_caveats(result)[0]


def test_search_skips_options_over_the_token_limit(monkeypatch):
    monkeypatch.setattr(text_options, "_MAX_TOKENS_PER_TRIAL", 10_000)
    result = run_search(Study(RawTable(generate_messages(200))), Settings())
    assert not any(trial.settings.ngrams for trial in result.trials)
    assert "too large" in list_search_caveats(result)[0]


def test_trial_gain_within_one_standard_error_is_not_significant():
    trial = HyperparameterSearch(Study(RawTable(generate_messages(100))), Settings()).build_result().baseline_trial
    baseline, small_gain, large_gain = (
        replace(trial, is_correct=np.arange(len(trial.rows)) < correct_count) for correct_count in (40, 41, 50)
    )
    assert large_gain.is_significantly_better(baseline)
    assert not small_gain.is_significantly_better(baseline)
    assert not baseline.is_significantly_better(large_gain)


@pytest.mark.parametrize(
    ("file_name", "expected_language"),
    [("yelp_labelled.txt", "english"), ("ru_chatbot_intents_train.csv", "russian"), ("waimai_10k.csv", None)],
)
def test_detect_stemmer_language_on_real_files(real_data, file_name, expected_language):
    run = Study.of_path(real_data / file_name, Settings()).run(Settings())
    assert text_options.detect_stemmer_language(run) == expected_language


def test_tune_command_writes_settings_that_reproduce_its_accuracy(real_data, tmp_path, capsys):
    data_path = str(real_data / "sib200_bul_Cyrl_train.tsv")
    settings_path = str(tmp_path / "best.json")
    assert run_command_line(["tune", data_path, "--json", "-o", settings_path, "--seconds", str(TIMEOUT_SECONDS)]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["accuracy"] >= 0.68 > report["default_accuracy"]
    for options, key in [(["--settings", settings_path], "accuracy"), ([], "default_accuracy")]:
        assert run_command_line(["evaluate", data_path, "--json", *options]) == 0
        assert json.loads(capsys.readouterr().out)["accuracy"] == report[key]


def test_tune_command_accepts_two_rows_and_rejects_invalid_options(tmp_path, capsys):
    data_path = tmp_path / "two.csv"
    data_path.write_text("label,text\nham,lunch\nspam,prize\n")
    assert run_command_line(["tune", str(data_path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["accuracy"] is None
    for metric in SEARCH_METRICS:
        assert run_command_line(["tune", str(data_path), "--metric", metric]) == 0
    assert "the starting settings" in capsys.readouterr().out
    for options, expected_message in [(["-o", str(data_path)], "overwrite"), (["--seconds", "0"], "(--seconds) is 0")]:
        assert run_command_line(["tune", str(data_path), *options]) == 2
        assert expected_message in capsys.readouterr().err
    assert data_path.read_text().startswith("label")
