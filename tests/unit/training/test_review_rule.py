"""The `max_error` setting: selection of the cutoff, its measurement, and its use in scoring."""

import csv
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import beta

from nbcore import InputError, NaiveBayes, Settings, Study
from nbcore.metrics.coverage import CoverageCurve
from nbcore.metrics.gains import GainsCurve
from nbcore.model.merge import reconfigure_model
from nbcore.model.review import ReviewRule
from nbcore.model_selection.automation import plan_automation
from nbcore.persistence.model_file import load_model, serialize_model
from nbcore.presentation.automation_summaries import describe_automation_evidence, describe_cutoff, summarize_automation
from nbcore.streaming.table_scoring import predict_table
from tests.support.commands import run_json_command
from tests.support.synthetic import build_message_csv, build_noisy_message_csv

SETTINGS = Settings(label="label", kinds={"text": "text"}, split="shuffle", max_error=0.1)
NOISY_CSV = build_noisy_message_csv(600)
ROWS = [(row["label"], row["text"]) for row in csv.DictReader(NOISY_CSV.decode().splitlines())]
LABELS, MESSAGES = map(list, zip(*ROWS, strict=True))


@given(st.lists(st.tuples(st.integers(0, 8), st.booleans()), min_size=1, max_size=60), st.floats(0.05, 0.95))
def test_cutoff_is_the_lowest_that_meets_the_clopper_pearson_bound(rows, max_error):
    def meets_bound(cutoff):
        errors = [is_error for confidence, is_error in rows if confidence >= cutoff]
        return not all(errors) and beta.ppf(0.9, sum(errors) + 1, len(errors) - sum(errors)) <= max_error

    confidences, is_error = map(np.array, zip(*rows, strict=True))
    curve = CoverageCurve.from_confidences(confidences.astype(float), is_error)
    cutoff = curve.select_cutoff(max_error)
    # A bound that equals `max_error` may round either way.
    if cutoff == curve.select_cutoff(max_error + 1e-9) == curve.select_cutoff(max_error - 1e-9):
        assert cutoff == min(filter(meets_bound, confidences), default=None)


@settings(max_examples=8, deadline=None)
@given(st.integers(0, 1000), st.booleans(), st.sampled_from([None, 0.3]))
def test_test_labels_change_no_cutoff_or_weight(seed, calibrate, threshold):
    run_settings = SETTINGS.with_changes(seed=seed, calibrate=calibrate, threshold=threshold, catch="a")
    run = Study(NOISY_CSV).run(run_settings)
    rng = np.random.default_rng(seed)
    test_rows = set(run.training.test_rows)
    rows = [(rng.choice(["a", "b"]) if row in test_rows else label, text) for row, (label, text) in enumerate(ROWS)]
    relabeled_run = Study(build_message_csv(rows)).run(run_settings)
    assert relabeled_run.model.review_rule == run.model.review_rule
    assert relabeled_run.model.calibration == run.model.calibration
    assert relabeled_run.coverage == run.coverage > 0
    assert relabeled_run.accepted_error_rate > run.accepted_error_rate


@pytest.mark.parametrize("calibrate", [False, True])
def test_error_rate_holds_on_new_rows(calibrate):
    model = NaiveBayes(max_error=0.1, calibrate=calibrate).fit(MESSAGES, LABELS)
    new_rows = list(csv.DictReader(build_noisy_message_csv(4000, seed=1).decode().splitlines()))
    messages = [row["text"] for row in new_rows]
    is_error = model.predict(messages) != [row["label"] for row in new_rows]
    is_accepted = ~model.needs_review(messages)
    assert is_accepted.mean() > 0.2
    assert is_error[is_accepted].mean() < 0.1 < is_error.mean()


def test_cached_rule_follows_the_settings():
    study = Study(NOISY_CSV)
    changes = [{}, {"max_error": 0.15}, {"alpha": 20.0}, {"calibrate": True}, {"catch": "a", "threshold": 0.9999}]
    rules = [study.get_model(SETTINGS.with_changes(**change)).review_rule for change in changes]
    assert rules == [Study(NOISY_CSV).get_model(SETTINGS.with_changes(**change)).review_rule for change in changes]
    assert len(set(rules[:4])) == 4


def test_unreachable_target_refers_every_row_and_has_an_alternative():
    study = Study(NOISY_CSV)
    run = study.run(SETTINGS.with_changes(max_error=0.001))
    assert (run.coverage, run.accepted_error_rate) == (0, None)
    plan = plan_automation(study.cache, run)
    assert "No cut-off can be relied on to keep to 1 mistake in 1,000" in summarize_automation(plan, run.model)
    assert plan.alternative.training_coverage >= 0.1


def test_evidence_names_the_only_accepted_class():
    rows = [("a", f"plain n{row}") for row in range(300)] + [("abb"[row % 3], f"mixed m{row}") for row in range(300)]
    study = Study(build_message_csv(rows))
    run = study.run(SETTINGS.with_changes(max_error=0.02))
    assert "It called all of them “a”." in describe_automation_evidence(plan_automation(study.cache, run), run.model)


def test_easy_target_accepts_every_prediction_but_no_impossible_row():
    rule = Study(NOISY_CSV).get_model(SETTINGS.with_changes(max_error=0.9)).review_rule
    scores = np.array([[0.0, 0.0], [0.0, -np.inf], [-np.inf, -np.inf]])
    assert rule.compute_review_mask(scores, np.array([0, 0, -1])).tolist() == [False, False, True]


def test_confidence_is_that_of_the_predicted_class():
    scores = np.log([[0.9, 0.1], [0.9, 0.1]])
    assert ReviewRule(1.0, row_count=9).compute_review_mask(scores, np.array([0, 1])).tolist() == [False, True]


def test_model_file_keeps_the_rule_and_refuses_settings_that_invalidate_it():
    trained = Study(NOISY_CSV).get_model(SETTINGS.with_changes(calibrate=True))
    model = load_model(serialize_model(trained))
    assert model.review_rule == trained.review_rule
    assert reconfigure_model(model, model.settings.with_changes(catch="a")).review_rule == model.review_rule
    assert reconfigure_model(model, model.settings.with_changes(max_error=None, alpha=2)).review_rule is None
    for name, value in {"max_error": 0.2, "alpha": 2, "calibrate": False, "threshold": 0.2}.items():
        with pytest.raises(InputError, match=name):
            reconfigure_model(model, model.settings.with_changes(**{name: value}))


def test_estimator_needs_a_new_fit_for_another_cutoff():
    with pytest.raises(InputError, match="requires the max_error"):
        NaiveBayes().fit(MESSAGES, LABELS).needs_review(MESSAGES)
    for changes in ({"max_error": 0.2}, {"alpha": 2}):
        with pytest.raises(InputError, match="not fitted"):
            NaiveBayes(max_error=0.1).fit(MESSAGES, LABELS).set_params(**changes).needs_review(MESSAGES)


def test_commands_agree_with_python(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.csv").write_bytes(NOISY_CSV)
    study = Study(NOISY_CSV)
    run = study.run(Settings(max_error=0.1))
    result = run_json_command(capsys, "evaluate", "data.csv", "--max-error", "0.1")
    assert (result["coverage"], result["accepted_error_rate"]) == (run.coverage, run.accepted_error_rate)
    assert "coverage" not in run_json_command(capsys, "evaluate", "data.csv")

    run_json_command(capsys, "train", "data.csv", "--max-error", "0.1", "-o", "m.nbmodel")
    expected = NaiveBayes(max_error=0.1).fit(MESSAGES, LABELS).needs_review(MESSAGES)
    assert 0 < expected.sum() < len(expected)
    assert (
        run_json_command(capsys, "predict", "m.nbmodel", "data.csv", "-o", "out.jsonl")["needs_review"]
        == expected.sum()
    )
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert [json.loads(line)["needs_review"] for line in lines] == expected.tolist()
    for row in (expected.argmin(), expected.argmax()):
        assert (
            run_json_command(capsys, "explain", "m.nbmodel", "--text", MESSAGES[row])["needs_review"] == expected[row]
        )
    model = load_model(tmp_path / "m.nbmodel")
    assert predict_table(study.get_table(Settings()), model, study.cache).summary.review_count == expected.sum()

    notes = run_json_command(capsys, "train", "m.nbmodel", "data.csv", "-o", "larger.nbmodel")["notes"]
    assert any("cut-off" in note for note in notes)
    assert load_model(tmp_path / "larger.nbmodel").review_rule == model.review_rule


def test_gains_share_tied_rows_equally():
    probabilities = np.array([0.9, 0.6, 0.6, 0.1])
    curve = GainsCurve.from_scores(np.log([1 - probabilities, probabilities]).T, np.array([1, 1, 0, 0]), 1)
    assert curve.count_positives(np.arange(5)).tolist() == [0, 1, 1.5, 2, 2]


def test_cutoff_near_certainty_is_described_without_odds():
    assert describe_cutoff(np.log(9)) == "the model is less than 90.0% sure"
    assert describe_cutoff(np.log(110_965)).endswith("(the cut-off lies above 99.99%)")
