"""Edits to the training rows, compared with retraining."""

from dataclasses import replace

import hypothesis
import numpy as np
import pytest
from hypothesis import given

from nbcore import InputError, NaiveBayes
from nbcore.data.edits import Edit
from nbcore.data.example import Example
from nbcore.export.edited_dataset import build_edited_table
from nbcore.io.writers import serialize_csv
from tests.support.strategies import KINDS, build_study, generate_columns, generate_example, seeds, text_models


@hypothesis.settings(max_examples=30)
@given(seeds, text_models)
def test_edits_equal_retraining_and_are_reversible(seed, text_model):
    study, settings = build_study(generate_columns(seed, 24), KINDS, test_size=0.25, text_model=text_model)
    original_run = study.run(settings)
    example = generate_example(seed)
    relabeled_row, dropped_row = original_run.training.train_rows[:2].tolist()
    edits = (
        Edit("teach", label="c1", example=example),
        Edit("relabel", relabeled_row, "c2"),
        Edit("drop", dropped_row),
        Edit("ban", term="aa"),
    )

    edited_run = study.run(settings, edits)

    assert edited_run.training.test_rows.tolist() == original_run.training.test_rows.tolist()
    edited_table = build_edited_table(edited_run.training.dataset, edits)
    assert len(edited_table) == 24
    assert edited_table["text"][-1].as_py() == example.message
    split = edited_run.training.edited_split
    retained_rows = np.flatnonzero(split.is_train | split.is_test)
    train_table = edited_table.filter(split.is_train[retained_rows])
    test_table = edited_table.filter(split.is_test[retained_rows])
    retrained = NaiveBayes(text_model=text_model, kinds=KINDS, banned=["aa"])
    retrained.fit(train_table.select(list(KINDS)), train_table["label"])
    np.testing.assert_allclose(edited_run.test_scores, retrained.predict_joint_log_proba(test_table), atol=1e-9)
    assert study.run(settings).test_scores.tolist() == original_run.test_scores.tolist()


@pytest.mark.parametrize("features", [("text",), ("size", "hue")])
def test_edits_of_test_rows_are_blocked(features):
    study, settings = build_study(generate_columns(1, 24), features, test_size=0.25)
    original_run = study.run(settings)
    row = int(original_run.training.test_rows[0])
    example = original_run.training.get_example(row)
    reformatted_example = replace(example, message=f"  {example.message.upper()}\n" if example.message else "")
    edits = Edit("teach", label="c0", example=reformatted_example), Edit("relabel", row, "c2"), Edit("drop", row)

    edited_run = study.run(settings, edits)

    assert edited_run.training.edited_split.blocked_edits == edits
    assert edited_run.evaluation.count_matrix.tolist() == original_run.evaluation.count_matrix.tolist()
    assert edited_run.model.counts.class_counts.tolist() == original_run.model.counts.class_counts.tolist()


def test_edited_table_has_blocked_edits_and_unlabeled_rows():
    labels = ["a", None, "b", "a", None, "b", "a", "b"]
    study, settings = build_study({"label": labels, "text": list("stuvwxyz")}, ("text",), test_size=0.5)
    edits = (
        *(Edit("relabel", row, "b") for row in (0, 2, 4)),
        *(Edit("relabel", row, "a") for row in (1, 3)),
        Edit("drop", 5),
        Edit("teach", label="a", example=Example("added")),
        Edit("relabel", 6, "b"),
    )
    training = study.run(settings, edits).training
    assert training.edited_split.blocked_edits
    assert build_edited_table(training.dataset, edits).to_pydict() == {
        "label": ["b", None, "a", "b", None, "a", "b", "b"],
        "text": [*"stuvwxy", "added"],
    }


def test_edits_that_drop_every_training_row_are_rejected():
    study, settings = build_study({"label": ["a", "b"], "text": ["x", "y"]})
    with pytest.raises(InputError, match="0 training rows"):
        study.run(settings, (Edit("drop", 0), Edit("drop", 1)))


def test_edited_table_serializes_list_and_binary_columns_as_safe_csv():
    columns = {"label": list("aab"), "text": ["x", "y", "z"], "tags": [[1]] * 3, "raw": [b"=1+1"] * 3}
    study, settings = build_study(columns)
    content = serialize_csv(build_edited_table(study.get_dataset(settings), (Edit("drop", 0),)))
    assert content.splitlines()[1:] == [b'"a","y","[1]","\'=1+1"', b'"b","z","[1]","\'=1+1"']


def test_dropped_outlier_leaves_no_cancellation_error_in_variance():
    study, settings = build_study({"label": list("aaaabb"), "size": [0.1, 0.5, 0.9, 999999999, 1, 2]}, ("size",))
    model = study.get_model(settings, (Edit("drop", 3),))
    assert round(model.gaussians.variance[0, 0], 6) == 0.106667
