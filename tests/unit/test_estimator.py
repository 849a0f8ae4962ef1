"""The scikit-learn estimator interface of `NaiveBayes`."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nbcore import InputError, NaiveBayes

X, Y = load_iris(return_X_y=True)
MESSAGES = pd.DataFrame({"message": ["lunch at noon", "win a prize"] * 5, "label": ["ham", "spam"] * 5})


def test_estimator_works_in_pipeline_and_grid_search():
    scores = cross_val_score(make_pipeline(StandardScaler(), NaiveBayes()), X, Y)
    np.testing.assert_allclose(scores, cross_val_score(GaussianNB(var_smoothing=0), X, Y))
    search = GridSearchCV(NaiveBayes(priors=None), {"min_count": np.arange(1, 3)}, scoring="roc_auc")
    assert search.fit(MESSAGES["message"], MESSAGES["label"]).best_score_ == 1


@pytest.mark.parametrize("labels", [Y[:, None], pd.DataFrame({"target": Y})])
def test_fit_accepts_single_column_labels(labels):
    assert NaiveBayes(catch=1).fit(X, labels).classes_.tolist() == [0, 1, 2]


def test_fit_treats_numeric_1d_array_as_one_column():
    vector = X[:, 2]
    matrix = X[:, 2:3]
    expected = NaiveBayes().fit(matrix, Y).predict_proba(matrix + 0.01)
    np.testing.assert_allclose(NaiveBayes().fit(vector, Y).predict_proba(vector + 0.01), expected)


def test_fit_uses_series_name_as_column_name():
    model = NaiveBayes().fit(MESSAGES["message"], MESSAGES["label"])
    assert model.score(MESSAGES, MESSAGES["label"]) == 1
    assert model.explain(MESSAGES.iloc[[1]]).prediction == "spam"


def test_predict_matches_categories_case_insensitively():
    model = NaiveBayes().fit({"city": pd.Categorical(["Rome", "Rome", "Oslo", "Oslo"])}, list("aabb"))
    assert model.predict({"city": ["OSLO"]})[0] == model.explain({"city": "oslo"}).prediction == "b"


@pytest.mark.parametrize(
    ("rows", "message"),
    [(np.c_[Y, X], "5 features, but .* 4 features"), (sparse.csr_array(X), "sparse"), (None, "a list or a table")],
)
def test_predict_rejects_invalid_shape(rows, message):
    with pytest.raises(InputError, match=message):
        NaiveBayes().fit(X, Y).predict(rows)


@pytest.mark.parametrize("changes", [{"alpha": 3}, {"banned": ["prize"]}, {"catch": "spam", "threshold": 0.999}])
def test_set_params_applies_post_counting_setting_without_refitting(changes):
    messages, labels = MESSAGES["message"], MESSAGES["label"]
    model = NaiveBayes().fit(messages, labels).set_params(**changes)
    expected = NaiveBayes(**changes).fit(messages, labels)
    np.testing.assert_array_equal(model.predict_proba(messages), expected.predict_proba(messages))
    assert model.predict(messages).tolist() == expected.predict(messages).tolist()


def test_set_params_requires_refitting_after_tokenizer_change():
    model = NaiveBayes().fit(MESSAGES["message"], MESSAGES["label"]).set_params(pairs=True)
    with pytest.raises(InputError, match="call fit first"):
        model.predict(MESSAGES["message"])


@pytest.mark.parametrize("names", [("ham", "Spam"), ("c2", "c10"), ("2", "10"), ("a", "A"), (10, 2), (True, False)])
def test_class_axis_follows_numpy_unique(names):
    rows = X[50:140]
    labels = np.array(names)[Y[50:140] - 1]
    model = NaiveBayes(priors=[0.9, 0.1]).fit(rows, labels)
    expected = GaussianNB(priors=[0.9, 0.1], var_smoothing=0).fit(rows, labels)
    assert model.classes_.tolist() == np.unique(labels).tolist()
    np.testing.assert_allclose(model.predict_proba(rows), expected.predict_proba(rows), atol=1e-9)
    np.testing.assert_allclose(model.explain(rows[0]).posterior, expected.predict_proba(rows)[0], atol=1e-9)
    assert model.predict(rows).tolist() == expected.predict(rows).tolist()
    assert model.score(rows, labels) == expected.score(rows, labels)
    np.testing.assert_allclose(model.set_params(priors=[0.3, 0.7]).predict_proba([[np.nan] * 4]), [[0.3, 0.7]])
    np.testing.assert_allclose(
        cross_val_score(NaiveBayes(), rows, labels, scoring="roc_auc"),
        cross_val_score(GaussianNB(var_smoothing=0), rows, labels, scoring="roc_auc"),
    )


@pytest.mark.parametrize("names", [(10, 2, -1), (1.5, 2.0, 10.0), (True, False, False), ("10", "2", "01"), "aAb"])
def test_labels_keep_type_and_case_through_save_and_load(tmp_path, names):
    labels = np.array(list(names))[Y]
    model = NaiveBayes().fit(X, labels)
    model.save(tmp_path / "model")
    loaded = NaiveBayes.load(tmp_path / "model")
    assert repr(loaded.classes_.tolist()) == repr(np.unique(labels).tolist())
    assert loaded.predict(X).tolist() == model.predict(X).tolist()


def test_partial_fit_and_merge_keep_case_variants_distinct():
    labels = np.array(["b", "a", "A"])[Y]
    expected = NaiveBayes().fit(X, labels).predict_proba(X)
    updated = NaiveBayes().partial_fit(X[:75], labels[:75]).partial_fit(X[75:], labels[75:])
    merged = NaiveBayes().fit(X[:75], labels[:75]).merge(NaiveBayes().fit(X[75:], labels[75:]))
    for model in (updated, merged):
        assert model.classes_.tolist() == ["A", "a", "b"]
        np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-9)
