"""The train/test split and the cached stages of a `Study`."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcore import InputError, NaiveBayes, Settings, Study
from nbcore.presentation.word_table import build_term_parameter_table
from nbcore.training.duplicates import find_duplicate_groups
from tests.support.strategies import KINDS, TEXT_MODELS, build_run, build_study, generate_columns, seeds


@given(seeds, st.sampled_from(TEXT_MODELS), st.sampled_from(["stratified", "shuffle"]))
def test_model_depends_on_training_rows_only(seed, text_model, split):
    columns = generate_columns(seed, 30)
    columns["text"] = [f"{text} only{row}" for row, text in enumerate(columns["text"])]
    run = build_run(columns, KINDS, test_size=0.3, seed=seed, text_model=text_model, split=split)
    frame = pd.DataFrame(columns)
    train = frame.iloc[run.training.train_rows]
    test = frame.iloc[run.training.test_rows]
    reference = NaiveBayes(text_model=text_model, kinds=KINDS).fit(train[list(KINDS)], train["label"])
    np.testing.assert_allclose(run.test_posterior, reference.predict_proba(test), atol=1e-9)
    assert set(build_term_parameter_table(run.model)["word"].to_pylist()) == set(" ".join(train["text"]).split())


@given(seeds, st.sampled_from([0.1, 0.2, 0.5, 0.9]))
def test_split_keeps_duplicates_together_and_trains_every_class(seed, test_size):
    columns = generate_columns(seed, 60)
    columns["text"] = [f"message number {number} of many" for number in np.random.default_rng(seed).integers(0, 45, 60)]
    run = build_run(columns, test_size=test_size, seed=seed)
    texts = np.array(columns["text"])
    is_test = run.training.edited_split.is_test
    assert not set(texts[is_test]) & set(texts[~is_test])
    assert run.model.counts.class_counts.all()
    assert abs(is_test.mean() - test_size) < 0.13


def test_split_trains_class_that_has_only_duplicates_of_another():
    texts = [f"message number {row} here" for row in range(10)]
    columns = {"label": ["a"] * 10 + ["b"] * 2, "text": [*texts, texts[0], texts[0]]}
    for seed in range(20):
        assert build_run(columns, test_size=0.5, seed=seed).model.counts.class_counts.all()


def test_split_depends_on_seed_but_not_on_features_or_tokenizer():
    study, settings = build_study(generate_columns(0, 60), KINDS, test_size=0.3)

    def get_test_rows(**changes):
        return study.run(settings.with_changes(**changes)).training.test_rows.tolist()

    expected = get_test_rows()
    assert get_test_rows(features=("size",), kinds={}) == expected
    assert get_test_rows(tokenizer="classic", pairs=True) == expected
    assert get_test_rows(seed=1) != expected


def test_study_tokenizes_again_only_when_tokenizer_changes():
    study, settings = build_study(generate_columns(0))

    def get_vocabulary(**changes):
        return study.get_train_test_data(settings.with_changes(**changes)).encoded.term_lists.vocabulary

    # Each tokenization creates a new Vocabulary object.
    vocabulary = get_vocabulary()
    for changes in ({"alpha": 3}, {"test_size": 0.4}, {"seed": 2}, {"split": "shuffle"}, {"text_model": "bernoulli"}):
        assert get_vocabulary(**changes) is vocabulary
    assert get_vocabulary(pairs=True) is not vocabulary


def test_study_reads_table_again_only_when_reader_settings_change():
    study = Study(b"label,text\nham,lunch at noon\nspam,win a prize\n")
    table = study.get_table(Settings())
    assert study.get_table(Settings(label="label", alpha=2)) is table
    assert study.get_table(Settings(header=False)).cells.num_rows == 3


def test_fork_shares_results_without_evicting_them():
    study, settings = build_study(generate_columns(0), test_size=0.3)
    run = study.run(settings)
    fork = study.fork()
    assert fork.run(settings) is run
    assert fork.run(settings.with_changes(seed=1)) is not run
    assert study.run(settings) is run


@pytest.mark.parametrize(("test_size", "has_test_rows"), [(0, False), (0.3, True)])
def test_run_reports_which_rows_it_has(test_size, has_test_rows):
    run = build_run(generate_columns(0), test_size=test_size)
    assert (run.has_training_rows, run.has_test_rows) == (True, has_test_rows)


def test_fit_rejects_count_matrix_over_limit():
    messages = [" ".join(f"w{row}x{word}" for word in range(110)) for row in range(1000)]
    with pytest.raises(InputError, match="limit of 50,000,000 counts"):
        NaiveBayes().fit(messages, np.arange(1000) % 500)


# The two long texts have the same fingerprint.
@given(
    st.lists(st.sampled_from(["", "a", "é", "x" * 40, "x" * 10 + "y" + "x" * 29, None]), min_size=1), st.integers(0, 9)
)
def test_find_duplicate_groups_groups_equal_nonempty_texts(texts, chunk_size):
    array = pa.array(texts, pa.string())
    chunks = pa.chunked_array([array[:chunk_size], array[chunk_size:]])
    dataset = SimpleNamespace(row_count=len(texts), deduplication_text=chunks)
    expected = [texts.index(text) if text else row for row, text in enumerate(texts)]
    assert find_duplicate_groups(dataset).tolist() == expected
