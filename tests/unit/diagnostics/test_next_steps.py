"""The ranking of next steps, and its independence of the test labels."""

import numpy as np
import pytest

from nbcore import Settings, Study, compare_baselines, find_weak_slices, rank_next_steps
from nbcore.diagnostics.error_analysis import select_rows_to_review
from nbcore.diagnostics.next_steps import StepKind
from nbcore.model_selection.column_scores import score_columns
from nbcore.presentation.next_step_summaries import describe_step, summarize_next_steps
from nbcore.training.leave_one_out.training_scores import score_training_rows
from nbcore.training.project import Project
from tests.support.decision_tables import build_confused_class_csv, build_sparse_message_csv, generate_region_columns
from tests.support.tables import serialize_columns

SETTINGS = Settings(label="label")


def compute_loo_accuracy(project):
    scores = score_training_rows(project.study.cache, project.run)
    return np.mean(project.model.predict_classes(scores.log_scores) == scores.labels)


@pytest.mark.parametrize(
    "changes", [{}, {"calibrate": True}, {"catch": "a", "threshold": 0.6, "class_names": {"a": "A", "c": "C"}}]
)
def test_each_step_gains_what_it_reports(changes):
    settings = SETTINGS.with_changes(**changes)
    study = Study(build_confused_class_csv())
    steps = rank_next_steps(study, settings).steps
    gains = [step.gain for step in steps if step.is_significant]
    assert 0 < len(steps) <= 5
    assert gains == sorted(gains, reverse=True)
    assert (StepKind.CALIBRATE in {step.kind for step in steps}) != settings.calibrate
    for step in (step for step in steps if step.settings):
        project = Project(study.fork(), "", settings)
        assert compute_loo_accuracy(project) == pytest.approx(step.accuracy_before)
        project.apply_changes(step.settings)
        assert compute_loo_accuracy(project) == pytest.approx(step.accuracy_after)


def test_merge_names_the_confused_classes_and_the_easier_task():
    study = Study(build_confused_class_csv())
    next_steps = rank_next_steps(study, SETTINGS)
    step, model = next_steps.steps[0], study.get_model(SETTINGS)
    assert step.settings.class_map == {"a": "a or b", "b": "a or b"}
    assert "on an easier task" in summarize_next_steps(next_steps, model)
    assert "easier, not the model better" in describe_step(step, model).evidence


def test_harmful_column_is_proposed_for_removal():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 800)
    # Rare outliers in one class widen its Gaussian, so that the column votes for the other class everywhere else.
    spikes = rng.normal(size=800) + 1e4 * ((labels == 1) & (rng.random(800) < 0.02))
    data = serialize_columns({"label": labels, "signal": 2 * labels + rng.normal(size=800), "spike": spikes})
    steps = {step.kind: step for step in rank_next_steps(Study(data), SETTINGS).steps}
    assert steps[StepKind.DROP_COLUMN].settings.features == ("signal",)
    assert steps[StepKind.DROP_COLUMN].gain > 0.1


def test_more_rows_are_proposed_for_a_sparse_vocabulary():
    data = build_sparse_message_csv()
    assert StepKind.COLLECT_ROWS in {step.kind for step in rank_next_steps(Study(data), SETTINGS).steps}


def test_separable_classes_need_no_step():
    study = Study(serialize_columns({"label": ["a", "b"] * 100, "size": np.arange(200) % 2 * 50 + np.arange(200) % 7}))
    settings = SETTINGS.with_changes(features=("size",))
    assert rank_next_steps(study, settings).steps == ()


@pytest.mark.parametrize(("suspected_count", "expected_listed_count"), [(40, 40), (41, 25)])
def test_only_the_surest_labels_are_listed_above_a_tenth(suspected_count, expected_listed_count):
    run = Study(serialize_columns(generate_region_columns(400))).run(SETTINGS.with_changes(test_size=0))
    rows = run.training.train_rows
    scores = np.zeros((400, 2))
    scores[rows, 1 - run.training.labels] = np.where(rows < suspected_count, 10 - rows / 100, -1)
    review = select_rows_to_review(run, rows, scores)
    assert review.listed.rows.tolist() == list(range(expected_listed_count))
    assert (review.suspected_count, review.has_class_overlap) == (suspected_count, suspected_count > 40)


@pytest.mark.parametrize("seed", range(3))
def test_test_labels_change_no_ranking(seed):
    columns = generate_region_columns(600, seed)
    is_test = np.arange(600) >= 480
    columns["part"] = np.where(is_test, "test", "train")
    settings = SETTINGS.with_changes(split="column", split_column="part", features=("score", "region", "team"))

    def compute_rankings(labels):
        study = Study(serialize_columns(columns | {"label": labels}))
        run = study.run(settings)
        weak = [(item.column, item.value, item.counts) for item in find_weak_slices(run).slices]
        posteriors = [fit.test_posterior.tolist() for fit in compare_baselines(run).fits]
        return rank_next_steps(study, settings), score_columns(run), weak, posteriors

    labels = columns["label"]
    expected = compute_rankings(labels)
    assert expected[0].steps and expected[2]
    assert compute_rankings(np.where(is_test, np.random.default_rng(seed).permutation(labels), labels)) == expected
