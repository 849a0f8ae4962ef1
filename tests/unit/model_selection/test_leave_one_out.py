"""Leave-one-out scores by subtraction, checked against retraining without each row."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nbcore.data.edits import Edit
from nbcore.data.example import Example
from nbcore.data.table import RawTable
from nbcore.inspection.explanation import explain_example
from nbcore.model.classifier import Model
from nbcore.model.counts import SufficientStatistics
from nbcore.settings import Settings
from nbcore.training.leave_one_out.scorer import build_loo_scorer
from nbcore.training.study import Study

KINDS = {"text": "text", "size": "number", "colour": "category"}
ROWS = st.lists(
    st.fixed_dictionaries(
        {
            "label": st.sampled_from("abc"),
            "text": st.lists(st.sampled_from(["win", "cash", "lunch", "now", "mum", "ok"]), max_size=4).map(" ".join),
            "size": st.sampled_from([None, 0.1, 0.5, 0.9, 2.0, 7.0, 999999999.0]),
            "colour": st.sampled_from([None, "red", "green", "blue"]),
        }
    ),
    max_size=9,
)
# These rows guarantee three classes, and a duplicate group that spans two of them.
BASE_ROWS = [
    {"label": label, "text": text, "size": size, "colour": "red"}
    for label, text, size in [("a", "win cash", 1.0), ("b", "lunch", 2.0), ("c", "win cash", 4.0)]
]
EDITS = (
    Edit("teach", label="b", example=Example("cash zebra", {"size": 3.0, "colour": "pink"})),
    Edit("relabel", row=0, label="b"),
    Edit("drop", row=1),
    Edit("ban", term="now"),
)


def score_by_retraining(run, row, **overrides):
    """Return the log scores of `row` under a model trained without its duplicate group."""
    training = run.training
    added_rows = np.arange(training.dataset.row_count, training.encoded.row_count)
    group_ids = np.concatenate([training.duplicate_group_ids, added_rows])
    remaining_rows = training.train_rows[group_ids[training.train_rows] != group_ids[row]]
    counts = SufficientStatistics.from_encoded(
        training.encoded.take_rows(remaining_rows), training.labels[remaining_rows], run.model.classes
    )
    model = Model(counts, run.model.settings.with_changes(**overrides))
    return model.compute_log_scores(training.encoded.take_rows(np.array([row])))[0]


@pytest.mark.parametrize("text_model", ["multinomial", "bernoulli", "complement"])
@settings(max_examples=120)
@given(
    rows=ROWS,
    features=st.sampled_from([("text",), ("text",), ("size",), ("colour",), tuple(KINDS)]),
    alpha=st.sampled_from([0, 0.01, 1, 30]),
    variance_floor=st.sampled_from([1e-4, 0.5]),
    min_count=st.integers(1, 3),
    priors=st.sampled_from(["learnt", "uniform", {"a": 0.7, "b": 0.3, "c": 0.0}]),
    transform=st.sampled_from(["bell", "log", "bins"]),
    edits=st.sampled_from([(), EDITS]),
    test_size=st.sampled_from([0, 0.3]),
    max_rows=st.sampled_from([3, 100]),
    once=st.booleans(),
)
def test_loo_scores_equal_retraining(
    text_model, rows, features, alpha, variance_floor, transform, edits, max_rows, **overrides
):
    run_settings = Settings(
        label="label",
        features=features,
        kinds={column: KINDS[column] for column in features},
        text_model=text_model,
        shapes={"size": transform},
        **overrides,
    )
    run = Study(RawTable(pa.Table.from_pylist(BASE_ROWS + rows))).run(run_settings, edits)
    scorer = build_loo_scorer(run, max_rows)
    expected = [score_by_retraining(run, row, alpha=alpha, variance_floor=variance_floor) for row in scorer.rows]
    np.testing.assert_allclose(scorer.compute_log_scores(alpha, variance_floor), expected, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize(("message", "reference_edits"), [("zebra cash", ()), ("lunch", (Edit("drop", 1),))])
def test_loo_fold_removes_an_added_example_with_its_duplicates(message, reference_edits):
    study = Study(RawTable(pa.Table.from_pylist(BASE_ROWS)))
    run_settings = Settings(label="label", features=("text",), kinds={"text": "text"}, test_size=0)
    add_edit = Edit("teach", label="a", example=Example(message))
    expected = explain_example(study.run(run_settings, reference_edits).model, add_edit.example).scores
    scores = build_loo_scorer(study.run(run_settings, (add_edit, add_edit))).compute_log_scores()
    np.testing.assert_allclose(scores[-2:], [expected, expected])


def test_loo_scorer_samples_a_large_dataset_deterministically(real_data):
    run = Study.of_path(real_data / "sms_5572.csv", Settings()).run(Settings())
    sample_scorer = build_loo_scorer(run, 200)
    full_scorer = build_loo_scorer(run)
    assert (sample_scorer.is_sample, full_scorer.is_sample, len(sample_scorer.rows)) == (True, False, 200)
    assert np.array_equal(sample_scorer.rows, build_loo_scorer(run, 200).rows)
    scores = sample_scorer.compute_log_scores()
    sample_indices = np.searchsorted(full_scorer.rows, sample_scorer.rows)
    np.testing.assert_allclose(scores, full_scorer.compute_log_scores()[sample_indices])
    np.testing.assert_allclose(scores[:10], [score_by_retraining(run, row) for row in sample_scorer.rows[:10]])
