"""Unsupported estimators, pickles and corrupt imported model files get an error that names the cause."""

import io
import json
import pickle
import zipfile

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder, StandardScaler

from nbcore import NaiveBayes, Settings
from nbcore.environment import PUBLIC_ENV_VAR
from nbcore.errors import InputError
from nbcore.io.reader import read_table
from nbcore.persistence.archive import build_archive
from nbcore.persistence.model_file import load_model, serialize_model
from pages._ui.session.upload_policy import check_uploaded_model
from tests.support.sklearn_models import fit_tfidf_pipeline

MESSAGES = ["win cash now", "cash cash prize", "lunch at noon", "see you at lunch"]
LABELS = [1, 1, 0, 0]
COUNTS = np.array([[1, 0], [2, 0], [0, 1], [0, 3]])


def fit_steps(*steps, rows=MESSAGES):
    return make_pipeline(*steps).fit(rows, LABELS)


@pytest.mark.parametrize(
    ("build_estimator", "expected_error"),
    [
        (lambda: "model.pkl", "str: it is not a naive Bayes classifier"),
        (lambda: fit_steps(CountVectorizer(), LogisticRegression()), r"'logisticregression' \(Logistic.*not a naive"),
        (lambda: make_pipeline(CountVectorizer(), MultinomialNB()), "'multinomialnb'.*not fitted"),
        (lambda: GridSearchCV(MultinomialNB(), {}), "GridSearchCV: it has no best_estimator_"),
        (lambda: fit_steps(CountVectorizer(), SelectKBest(chi2, k=2), MultinomialNB()), "'selectkbest'.*traced"),
        (lambda: fit_steps(HashingVectorizer(n_features=8), BernoulliNB()), "'hashingvectorizer'.*traced"),
        (lambda: fit_steps(TfidfVectorizer(), TfidfTransformer(), MultinomialNB()), "'tfidftransformer'"),
        (lambda: fit_steps(StandardScaler(), GaussianNB(), rows=COUNTS), "'standardscaler'.*no step before it"),
        (lambda: fit_steps(TfidfVectorizer(), BernoulliNB(binarize=0.5)), "binarize=0.5"),
        (lambda: fit_steps(CountVectorizer(), BernoulliNB(binarize=None)), "binarize=None"),
        (lambda: fit_steps(CountVectorizer(max_features=2), MultinomialNB(alpha=[1, 2])), "alpha differs"),
        (lambda: fit_steps(CountVectorizer(), MultinomialNB()).set_params(multinomialnb__alpha=5), "fit it again"),
        (lambda: MultinomialNB().fit(COUNTS, LABELS), "pass feature_names"),
        (lambda: GaussianNB(var_smoothing=0).fit(COUNTS, LABELS), "column 'column_1'.*var_smoothing"),
        (lambda: GaussianNB().fit(COUNTS, [1] * 4), "one class"),
        (
            lambda: fit_steps(OrdinalEncoder(), CategoricalNB(), rows=pd.DataFrame({"size": ["", "(empty)"] * 2})),
            r"'\(empty\)' of column 'size' is a reserved name",
        ),
    ],
)
def test_unsupported_estimator_is_refused_with_the_step_and_the_reason(build_estimator, expected_error):
    with pytest.raises(InputError, match=expected_error):
        NaiveBayes.from_sklearn(build_estimator())


def test_imported_model_takes_no_more_rows():
    imported = NaiveBayes.from_sklearn(fit_steps(CountVectorizer(), MultinomialNB()))
    expected = imported.predict_proba(MESSAGES)
    for extend in (
        lambda: imported.partial_fit(MESSAGES, LABELS),
        lambda: imported.merge(imported),
        lambda: NaiveBayes().fit(MESSAGES, LABELS).merge(imported),
    ):
        with pytest.raises(InputError, match="imported from scikit-learn"):
            extend()
    assert (imported.predict_proba(MESSAGES) == expected).all()


def test_pickle_is_refused_with_code_that_converts_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pipeline = fit_steps(TfidfVectorizer(), MultinomialNB())
    contents = [pickle.dumps(pipeline, protocol) for protocol in (0, 2, 3, 4, 5)] + [pickle.dumps({"nb": pipeline}, 3)]
    for compression in (0, 3, "gzip"):
        joblib.dump(pipeline, "model.pkl", compression)
        contents.append((tmp_path / "model.pkl").read_bytes())
    for content in contents:
        with pytest.raises(InputError, match="is a pickle"):
            read_table(content, "model.pkl", Settings())
        with pytest.raises(InputError, match="is a pickle") as error:
            load_model(content)
    _, *code_lines = str(error.value).splitlines()
    assert len(code_lines) == 2
    exec(" ".join(code_lines), {})
    assert NaiveBayes.load("model.nbmodel").predict(MESSAGES).tolist() == LABELS


@pytest.mark.parametrize(
    "change",
    [
        {"analyzer": {"analyzer": "os.system"}},
        {"analyzer": {"strip_accents": "builtins.eval"}},
        {"analyzer": {"token_pattern": "("}},
        {"analyzer": {"token_pattern": "(a)(b)"}},
        {"analyzer": {"ngram_range": [1, 10**6]}},
        {"weighting": {"use_idf": True, "sublinear_tf": False, "norm": "l2", "dtype": "object"}},
        {"class_weights": {"0": 99.5}},
        {"category_encodings": {"text": {"size": 1}}},
        "idf.f64",
        "counts.f64",
    ],
)
def test_corrupt_imported_model_file_is_refused(change):
    content = serialize_model(NaiveBayes.from_sklearn(fit_steps(TfidfVectorizer(), MultinomialNB())).model_)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    if isinstance(change, str):
        members[change] = np.float64("nan").tobytes() + members[change][8:]
    else:
        header = json.loads(members["nbexplain.json"])
        header["sklearn"] |= change
        members["nbexplain.json"] = json.dumps(header).encode()
    with pytest.raises(InputError, match="corrupt"):
        load_model(build_archive(members))


def test_public_server_refuses_an_uploaded_token_pattern(monkeypatch):
    default_file, custom_file = (
        serialize_model(NaiveBayes.from_sklearn(fit_tfidf_pipeline(**options)[0]).model_)
        for options in ({}, {"token_pattern": r"\S+"})
    )
    monkeypatch.delenv(PUBLIC_ENV_VAR, raising=False)
    check_uploaded_model(custom_file)
    monkeypatch.setenv(PUBLIC_ENV_VAR, "1")
    check_uploaded_model(default_file)
    with pytest.raises(InputError, match="token_pattern"):
        check_uploaded_model(custom_file)
