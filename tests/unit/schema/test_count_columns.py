"""Document-term matrices and present-or-absent columns, from detection to scoring."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB

from nbcore import InputError, NaiveBayes
from nbcore.data.diagnostics.schema import LabelAmbiguous
from nbcore.data.edits import Edit
from nbcore.data.example import Example
from nbcore.data.feature_kinds import COUNT_BLOCK_NAME, expand_count_block, get_count_columns
from nbcore.export.edited_dataset import build_edited_table
from nbcore.inspection.explanation import explain_example
from nbcore.numerics import compute_posterior
from nbcore.persistence.model_file import load_model, serialize_model
from nbcore.persistence.project_file import load_project, serialize_project
from nbcore.settings import Settings
from nbcore.streaming.file_prediction import predict_file
from nbcore.streaming.training import train_from_file
from nbcore.training.cache import Cache
from nbcore.training.leave_one_out.training_scores import score_training_rows
from nbcore.training.project import Project
from nbcore.training.study import Study
from tests.support.count_tables import generate_count_table

PEERS = {"multinomial": MultinomialNB, "bernoulli": BernoulliNB, "complement": ComplementNB}


def create_study(frame):
    return Study(frame.to_csv(index=False).encode(), "counts.csv")


def infer_kinds(frame, **options):
    dataset = create_study(frame).get_dataset(Settings(**options))
    return dataset.label_column, expand_count_block(dataset.features.kinds)


@pytest.mark.parametrize("text_model", PEERS)
def test_posteriors_match_sklearn_with_columns_that_are_zero_in_training(text_model):
    frame, labels = generate_count_table()
    run = create_study(frame.assign(Prediction=labels)).run(Settings(text_model=text_model))
    train_rows, test_rows = run.training.train_rows, run.training.test_rows
    assert (frame.iloc[train_rows].sum() == 0).any()
    expected = PEERS[text_model]().fit(frame.iloc[train_rows], labels[train_rows]).predict_proba(frame.iloc[test_rows])
    posteriors = compute_posterior(run.model.compute_log_scores(run.training.test_encoded))
    np.testing.assert_allclose(posteriors, expected, atol=1e-9)
    loaded = NaiveBayes.from_model(load_model(serialize_model(run.model)))
    np.testing.assert_allclose(loaded.predict_proba(frame.iloc[test_rows, ::-1]), expected, atol=1e-9)
    for row, posterior in zip(test_rows[:5], expected, strict=False):
        explanation = explain_example(run.model, run.training.get_example(int(row)))
        np.testing.assert_allclose(explanation.posterior, posterior, atol=1e-9)


@settings(max_examples=25)
@given(
    st.lists(st.lists(st.sampled_from(["win", "cash", "lunch", "id", "label"]), min_size=1, max_size=6), min_size=4),
    st.sampled_from(list(PEERS)),
    st.booleans(),
)
def test_count_table_gives_the_model_of_the_text_that_it_counts(documents, text_model, once):
    labels = [index % 2 for index in range(len(documents))]
    messages = [" ".join(words) for words in documents]
    frame = pd.DataFrame(map(Counter, documents)).fillna(0).astype(int)
    options = {"text_model": text_model, "once": once}
    expected = NaiveBayes(**options).fit(messages, labels).predict_proba(messages)
    estimator = NaiveBayes(kinds=dict.fromkeys(frame.columns, "count"), **options).fit(frame, labels)
    np.testing.assert_allclose(estimator.predict_proba(frame), expected, atol=1e-9)
    np.testing.assert_allclose(estimator.predict_proba(messages), expected, atol=1e-9)


@pytest.mark.parametrize("label_name", ["Prediction", "v"])
@pytest.mark.parametrize("position", [0, -1])
@pytest.mark.parametrize("classes", [(0, 1), (1, 2), ("ham", "spam")])
def test_word_column_is_never_the_label(label_name, position, classes):
    frame, labels = generate_count_table()
    words = ["id", *frame.columns[1:50], "label", "class", *frame.columns[52:-1], "target"]
    frame.columns = words
    frame.insert(0 if position == 0 else len(words), label_name, np.take(classes, labels))
    frame.insert(0, "serial", np.arange(len(frame)))
    assert infer_kinds(frame) == (label_name, dict.fromkeys(words, "count"))


@pytest.mark.parametrize(
    "generate_values",
    [
        lambda rng, shape: rng.integers(1, 256, shape) * (rng.random(shape) < 0.2),
        lambda rng, shape: rng.integers(0, 5, shape),
        lambda rng, shape: rng.binomial(2, 0.25, shape),
        lambda rng, shape: rng.random(shape).round(2) * (rng.random(shape) < 0.1),
        lambda rng, shape: np.eye(10, dtype=int)[rng.integers(0, 10, (shape[0], 11))].reshape(shape),
    ],
    ids=["pixels", "ratings", "genotypes", "frequencies", "one-hot"],
)
def test_other_wide_tables_keep_their_kinds(generate_values):
    frame = pd.DataFrame(generate_values(np.random.default_rng(0), (60, 110))).add_prefix("c")
    assert "count" not in infer_kinds(frame.assign(label=["a", "b"] * 30))[1].values()


def test_settings_override_the_detection():
    frame, labels = generate_count_table()
    frame = frame.assign(price=np.linspace(0.5, 9, len(frame)) ** 2 % 7, Prediction=labels)
    assert infer_kinds(frame, kinds={"w0": "number"})[1].items() >= {"w0": "number", "w1": "count"}.items()
    assert set(infer_kinds(frame, kinds={COUNT_BLOCK_NAME: "number"})[1].values()) == {"number"}
    assert infer_kinds(frame, features=("price",)) == ("Prediction", {"price": "number"})
    assert infer_kinds(frame, features=("w0", "w1"), kinds={"w0": "count", "w1": "count"})[1].keys() == {"w0", "w1"}
    assert "count" not in infer_kinds(frame, reader_version=1)[1].values()
    with pytest.raises(InputError, match="“price” should hold counts"):
        infer_kinds(frame, kinds={"price": "count"})


def test_unlabeled_rows_are_dropped_from_the_block():
    frame, labels = generate_count_table()
    names = np.where(np.arange(len(labels)) % 7 == 0, "", np.take(["ham", "spam"], labels))
    dataset = create_study(frame.assign(label=names)).get_dataset(Settings())
    np.testing.assert_array_equal(dataset.features.count_block.matrix.toarray(), frame[names != ""])
    assert dataset.cells.shape == (dataset.row_count, frame.shape[1] + 1)


def test_files_are_trained_in_batches_and_scored_by_column_name(tmp_path):
    frame, labels = generate_count_table()
    peer = MultinomialNB().fit(frame, labels)
    frame.assign(Prediction=labels).to_csv(tmp_path / "train.csv", index=False)

    def score_table(model, table):
        table.to_csv(tmp_path / "new.csv", index=False)
        predict_file(model, tmp_path / "new.csv", tmp_path / "scored.csv")
        return pd.read_csv(tmp_path / "scored.csv")[["P(0)", "P(1)"]]

    for max_buffer_bytes in (1, 10**9):
        model = train_from_file(tmp_path / "train.csv", Settings(), max_buffer_bytes=max_buffer_bytes).model
        reordered = frame.iloc[:, ::-1].drop(columns="w3").copy().assign(unknown=1)
        np.testing.assert_allclose(score_table(model, reordered), peer.predict_proba(frame.assign(w3=0)), atol=1e-9)
    row = (frame[:1] * 0).assign(w1=2, w7=1)
    messages = pd.DataFrame({"id": [1], "text": ["W1, w7 and w1!"]})
    np.testing.assert_allclose(score_table(model, messages), peer.predict_proba(row), atol=1e-9)
    with pytest.raises(InputError, match="“w2” should hold counts but holds “-1”"):
        score_table(model, frame.assign(w2=-1))
    with pytest.raises(InputError, match="only 0 of the model's 120 count columns"):
        score_table(model, pd.DataFrame({"age": [1, 2], "price": [3, 4]}))


@pytest.mark.parametrize("names", [["Free", "free", "a.b", "1"], ["new", "york", "new york", "has(x)"]])
def test_column_names_are_terms_verbatim(names):
    frame = pd.DataFrame([[1, 2, 0, 1], [0, 1, 3, 0], [2, 0, 1, 1], [1, 1, 1, 0]], columns=names)
    estimator = NaiveBayes(kinds={COUNT_BLOCK_NAME: "count"}).fit(frame, [0, 1, 0, 1])
    for _, row in frame.iterrows():
        assert {term.feature: term.times for term in estimator.explain(row).terms} == row[row > 0].to_dict()
    with pytest.raises(InputError, match="no column called “zzz”"):
        estimator.explain({"zzz": 1})


def test_banned_column_is_left_out_of_the_model_file():
    frame, labels = generate_count_table()
    model = load_model(serialize_model(NaiveBayes(banned=["w1"]).fit(frame, labels).model_))
    kept = frame.drop(columns="w1")
    assert get_count_columns(model.kinds) == tuple(kept.columns)
    expected = MultinomialNB().fit(kept, labels).predict_proba(kept)
    np.testing.assert_allclose(NaiveBayes.from_model(model).predict_proba(frame), expected, atol=1e-9)


def test_added_message_is_counted_in_the_model_and_in_the_corrected_table():
    frame, labels = generate_count_table()
    study = create_study(frame.assign(Prediction=labels))
    edits = (Edit("add", example=Example("w5 w5 unknown"), label="1"),)
    run = study.run(Settings(test_size=0), edits)
    table = build_edited_table(run.training.dataset, edits).to_pandas().astype(int)
    assert table.iloc[-1][lambda row: row > 0].to_dict() == {"w5": 2, "Prediction": 1}
    expected = MultinomialNB().fit(table[frame.columns], table.Prediction).predict_proba(frame)
    np.testing.assert_allclose(NaiveBayes.from_model(run.model).predict_proba(frame), expected, atol=1e-9)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_matrix, sparse.coo_array, lambda frame: frame])
def test_matrices_match_sklearn(convert):
    frame, labels = generate_count_table()
    expected = MultinomialNB().fit(frame, labels).predict_proba(frame)
    np.testing.assert_allclose(
        NaiveBayes().fit(convert(frame), labels).predict_proba(convert(frame)), expected, atol=1e-9
    )


def test_sparse_matrix_of_weights_is_refused():
    with pytest.raises(InputError, match=r"holds 0\.5"):
        NaiveBayes().fit(sparse.csr_array([[0.5, 0], [0, 1]]), [0, 1])


@pytest.mark.parametrize(
    "convert", [str.split, lambda text: dict.fromkeys(text.split(), True), lambda text: Counter(text.split())]
)
def test_token_lists_and_records_match_their_text(convert):
    messages, labels = ["win cash now", "lunch now", "cash prize", "see you at lunch"], ["spam", "ham"] * 2
    new_messages = ["cash unknown", "at lunch"]
    rows, new_rows = list(map(convert, messages)), list(map(convert, new_messages))
    expected = NaiveBayes().fit(messages, labels).predict_proba(new_messages)
    for estimator in (
        NaiveBayes().fit(rows, labels),
        NaiveBayes().partial_fit(rows[:2], labels[:2]).partial_fit(rows[2:], labels[2:]),
    ):
        loaded = NaiveBayes.from_model(load_model(serialize_model(estimator.model_)))
        np.testing.assert_allclose(loaded.predict_proba(new_rows), expected)
        np.testing.assert_allclose(loaded.predict_proba(new_messages), expected)
        np.testing.assert_allclose(loaded.explain(new_rows[0]).posterior, expected[0])


def test_absence_is_evidence_in_present_or_absent_columns(tmp_path):
    rng = np.random.default_rng(0)
    labels = np.arange(100) % 2
    is_present = rng.random((100, 3)) < 0.3 + 0.4 * labels[:, None]
    frame = pd.DataFrame(np.where(is_present, "x", ""), columns=["bread", "milk", "tea"])
    frame = frame.assign(refunded=np.where((labels == 1) & (rng.random(100) < 0.7), "x", ""), label=labels)
    frame.to_csv(tmp_path / "baskets.csv", index=False)
    model = load_model(serialize_model(train_from_file(tmp_path / "baskets.csv", Settings()).model))
    assert list(model.kinds) == ["bread", "milk", "tea"]
    expected = BernoulliNB().fit(is_present, labels).predict_proba(is_present)
    np.testing.assert_allclose(NaiveBayes.from_model(model).predict_proba(frame), expected)
    np.testing.assert_allclose(NaiveBayes().fit(frame.iloc[:, :3], labels).predict_proba(frame), expected)


def test_test_file_and_excluded_class_keep_the_block_aligned(tmp_path):
    frame, labels = generate_count_table()
    labels[::10] = 2
    table = frame.assign(Prediction=labels)
    table[:60].to_csv(tmp_path / "train.csv", index=False)
    table[60:].drop(columns="w3").to_csv(tmp_path / "test.csv", index=False)
    options = Settings(test_file=str(tmp_path / "test.csv"), class_map={"2": None})
    run = Study.of_path(tmp_path / "train.csv", options).run(options)
    train, test = (part[part.Prediction < 2] for part in (table[:60], table[60:].assign(w3=0)))
    expected = MultinomialNB().fit(train[frame.columns], train.Prediction).predict_proba(test[frame.columns])
    posteriors = compute_posterior(run.model.compute_log_scores(run.training.test_encoded))
    np.testing.assert_allclose(posteriors, expected, atol=1e-9)


@pytest.mark.parametrize("text_model", PEERS)
def test_leave_one_out_matches_retraining_sklearn(text_model):
    frame, labels = generate_count_table()
    frame = frame[frame.sum(axis=1) > 0].drop_duplicates()
    labels = labels[frame.index]
    run = create_study(frame.assign(Prediction=labels)).run(Settings(text_model=text_model, test_size=0))
    counts = frame.to_numpy()
    expected = [
        PEERS[text_model]().fit(np.delete(counts, row, 0), np.delete(labels, row)).predict_proba(counts[[row]])[0]
        for row in range(10)
    ]
    np.testing.assert_allclose(
        compute_posterior(score_training_rows(Cache(), run).log_scores)[:10], expected, atol=1e-9
    )


def test_saved_work_keeps_the_block():
    frame, labels = generate_count_table()
    project = Project(create_study(frame.assign(Prediction=labels)), "counts.csv", Settings(alpha=0.5))
    loaded = load_project(serialize_project(project), "counts.nbwork", {})
    assert get_count_columns(loaded.model.kinds) == tuple(frame.columns)
    np.testing.assert_array_equal(loaded.model.counts.term_counts.counts, project.model.counts.term_counts.counts)


@pytest.mark.parametrize("dtype", [np.int64, np.uint8, np.float16, np.float64])
@pytest.mark.parametrize("order", ["C", "F"])
def test_dense_counts_of_any_layout_score_as_in_sklearn(dtype, order, monkeypatch):
    monkeypatch.setattr("nbcore.schema.count_inputs._CELLS_PER_BLOCK", 1000)
    monkeypatch.setattr("nbcore.model.term_counts._ROWS_PER_BLOCK", 7)
    frame, labels = generate_count_table()
    rows = np.array(frame, dtype, order=order)
    expected = MultinomialNB().fit(frame, labels).predict_proba(frame)
    np.testing.assert_allclose(NaiveBayes().fit(rows, labels).predict_proba(rows), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("counts", "column_indices"),
    [([2, 1, 3, 1], [0, 1, 0, 2]), ([2, 0, 3, 1], [0, 1, 0, 2]), ([2, 1, 3, 1], [1, 1, 2, 0])],
)
def test_sparse_input_with_stored_zeros_or_duplicates_is_not_modified(counts, column_indices):
    matrix = sparse.csr_array((counts, column_indices, [0, 2, 4]), shape=(2, 3))
    expected = BernoulliNB().fit(matrix.toarray(), [0, 1]).predict_proba(matrix.toarray())
    np.testing.assert_allclose(NaiveBayes(text_model="bernoulli").fit(matrix, [0, 1]).predict_proba(matrix), expected)
    assert (matrix.data.tolist(), matrix.indices.tolist()) == (counts, column_indices)


@pytest.mark.parametrize(("last_name", "expected_label"), [("source", "Prediction"), ("topic", "topic")])
def test_class_numbers_before_a_category_column_are_the_label(last_name, expected_label):
    frame, labels = generate_count_table(300, 150)
    frame = frame.assign(Prediction=pd.factorize(labels)[0], **{last_name: ["web", "app", "mail"] * 100})
    dataset = Study(frame.to_csv(index=False).encode(), "rows.csv").get_dataset(Settings())
    alternatives = [note.alternatives for note in dataset.notes if isinstance(note, LabelAmbiguous)]
    assert (dataset.label_column, alternatives) == (expected_label, [("source",)] * (last_name == "source"))
