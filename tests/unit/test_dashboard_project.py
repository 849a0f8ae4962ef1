"""The project that `open_dashboard` serves has the estimator's own model, with `X` and `y` as its test rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.naive_bayes import CategoricalNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

from nbcore import InputError, NaiveBayes
from nbcore.estimator.dashboard_project import serialize_dashboard_project
from nbcore.estimator.inputs import build_features
from nbcore.numerics import compute_posterior
from nbcore.persistence.project_file import load_project

LABELS = pd.Series(["a", "A", "b", "a", "b", "A"] * 2, name="outcome")
TABLE = pd.DataFrame(
    {
        "subject": ["win a prize", "NA", "", "lunch at noon", None, "win lunch"] * 2,
        "label": ["now", "see you", "1,5", "a\nb", "prize", "noon"] * 2,
        "size": [1.5, np.nan, 3, 1e-7, 5, 1234.5] * 2,
        "country": pd.Categorical(["NA", "FR", None, "FR", "007", "NA"] * 2),
    }
)
KINDS = {"subject": "text", "label": "text"}
COUNTS = np.random.default_rng(0).poisson(0.01, (len(LABELS), 6000))


def open_project(model, rows=None, labels=None):
    return load_project(serialize_dashboard_project(model.model_, rows, labels), "", {})


@pytest.mark.parametrize(
    ("rows", "labels", "settings"),
    [
        (TABLE, LABELS.tolist(), {"kinds": KINDS, "keep_na": ["country"], "calibrate": True}),
        (TABLE.to_dict("records"), LABELS, {"kinds": KINDS, "pairs": True, "banned": ["win"]}),
        (TABLE["subject"].tolist(), np.arange(12) % 2 == 0, {"threshold": 0.2}),
        (TABLE[["size"]].to_numpy(), np.arange(12) % 4, {"class_map": {3: 2}, "shapes": {"column_1": "log"}}),
        (sparse.csr_array(COUNTS), np.arange(12) % 3 / 2, {}),
    ],
)
def test_project_scores_as_the_estimator_does(rows, labels, settings, tmp_path):
    fitted = NaiveBayes(**settings).fit(rows[:9], labels[:9])
    fitted.save(tmp_path / "model")
    for model in (fitted, NaiveBayes.load(tmp_path / "model")):
        run = open_project(model, rows, labels).run
        assert run.model.counts.class_counts.sum() == 9
        assert run.evaluation.row_count == 12
        assert run.evaluation.accuracy == model.score(rows, labels)
        expected = model.model_.compute_log_scores(model.model_.encode_features(build_features(rows, model.model_)))
        np.testing.assert_allclose(run.model.compute_log_scores(run.training.test_encoded), expected)


@pytest.mark.parametrize(
    ("steps", "rows"),
    [
        ([TfidfVectorizer(analyzer="char", ngram_range=(1, 2)), MultinomialNB()], TABLE["label"] + "  "),
        ([OrdinalEncoder(), CategoricalNB()], TABLE[["label"]]),
        ([GaussianNB()], TABLE[["size"]].fillna(0).to_numpy()),
        ([MultinomialNB()], sparse.csr_array(COUNTS)),
    ],
)
def test_project_of_imported_model_has_original_posteriors(steps, rows):
    labels = np.array([10, 2, 2, 10, 1, 1] * 2)
    pipeline = make_pipeline(*steps).fit(rows[:9], labels[:9])
    names = [f"word{index}" for index in range(rows.shape[1])] if sparse.issparse(rows) else None
    run = open_project(NaiveBayes.from_sklearn(pipeline, names), rows, labels).run
    posteriors = compute_posterior(run.model.compute_log_scores(run.training.test_encoded))
    np.testing.assert_allclose(posteriors, pipeline.predict_proba(rows), atol=1e-9)


def test_open_dashboard_rejects_custom_callable_by_name():
    pipeline = make_pipeline(CountVectorizer(analyzer=str.split), MultinomialNB()).fit(TABLE["label"], LABELS)
    with pytest.raises(InputError, match="analyzer"):
        NaiveBayes.from_sklearn(pipeline).open_dashboard()


def test_project_keeps_label_name_and_unused_columns():
    model = NaiveBayes().fit(TABLE[["size"]], LABELS)
    dataset = open_project(model, TABLE.assign(outcome=LABELS), LABELS).run.training.dataset
    assert dataset.label_column == "outcome"
    assert dataset.cells.column_names == ["size", "outcome", "subject", "label", "country"]
    assert open_project(model).run is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": TABLE}, "requires y"),
        ({"y": LABELS}, "a list or a table"),
        ({"X": TABLE, "y": LABELS[1:]}, "12 rows but 11 labels"),
        ({"X": TABLE, "y": range(12)}, "none of the model's classes"),
        ({"X": TABLE[["label"]], "y": LABELS}, "no column called “size”"),
        ({"port": "80"}, "port cannot be '80'"),
    ],
)
def test_open_dashboard_rejects_invalid_input(arguments, message):
    with pytest.raises(InputError, match=message):
        NaiveBayes().fit(TABLE[["size"]], LABELS).open_dashboard(**arguments)
