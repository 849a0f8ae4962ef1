"""scikit-learn's estimator contract: its own checks, the fitted attributes and the parameters."""

import inspect
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import check_estimator

from nbcore import InputError, NaiveBayes
from tests.support.paths import ROOT

X, Y = load_iris(return_X_y=True, as_frame=True)
EXPECTED_FAILED_CHECKS = {
    "check_do_not_raise_errors_in_init_or_set_params": "A misspelt or invalid parameter is an error at once.",
    "check_fit1d": "A one-dimensional X is valid: it is a list of messages, or one column.",
    "check_supervised_y_2d": "A y of one column is valid, so it causes no DataConversionWarning.",
}


@pytest.mark.filterwarnings("ignore:Estimator NaiveBayes does not inherit")
def test_check_estimator_fails_only_declared_checks():
    results = check_estimator(NaiveBayes(), expected_failed_checks=EXPECTED_FAILED_CHECKS, on_skip=None)
    assert {result["check_name"] for result in results if result["status"] == "xfail"} == set(EXPECTED_FAILED_CHECKS)
    assert sum(result["status"] == "passed" for result in results) >= 50


@pytest.mark.parametrize(
    ("rows", "settings", "column_count", "names"),
    [
        (X, {}, 4, list(X)),
        (X, {"features": ["petal width (cm)"]}, 4, list(X)),
        (pa.table(X), {}, 4, list(X)),
        (X.to_dict("list"), {}, 4, list(X)),
        (X.to_numpy(), {}, 4, None),
        (X.to_numpy().tolist(), {"features": ["column_2"]}, 4, None),
        (pd.DataFrame(X.to_numpy()), {}, 4, None),
        (["a short message"] * len(Y), {}, 1, None),
    ],
)
def test_fit_records_input_columns(rows, settings, column_count, names):
    model = NaiveBayes(**settings).fit(rows, Y)
    assert model.n_features_in_ == column_count
    assert (model.feature_names_in_.tolist() if hasattr(model, "feature_names_in_") else None) == names


def test_loaded_model_has_input_columns(tmp_path):
    for rows, names in ((X, list(X)), (X.to_numpy(), [])):
        NaiveBayes().fit(rows, Y).save(tmp_path / "model")
        model = NaiveBayes.load(tmp_path / "model")
        assert (model.n_features_in_, list(getattr(model, "feature_names_in_", []))) == (4, names)


def test_parameters_are_attributes():
    model = NaiveBayes(alpha=0.5, pairs=True)
    assert (model.alpha, model.pairs, model.text_model) == (0.5, True, "multinomial")
    model.kinds["text"] = "number"
    assert NaiveBayes().kinds == {}
    model.alpha = 2
    assert clone(model).get_params() == pickle.loads(pickle.dumps(model)).get_params() == {"alpha": 2, "pairs": True}
    assert model.fit(["win", "lunch"], ["spam", "ham"]).model_.settings.alpha == 2


@pytest.mark.parametrize(("changes", "message"), [({"alhpa": 2}, "'alhpa'"), ({"tokenizer": "bytes"}, "tokenizer")])
def test_invalid_set_params_keeps_fitted_model(changes, message):
    model = NaiveBayes().fit(X, Y)
    with pytest.raises(InputError, match=message):
        model.set_params(**changes)
    assert model.get_params() == {"alpha": 1.0}
    assert model.score(X, Y) == 0.96


def test_set_params_rejects_misspelt_name_before_fit():
    with pytest.raises(InputError, match="no setting called 'alhpa'"):
        NaiveBayes().set_params(alhpa=2)


def test_unfitted_model_raises_not_fitted_error():
    for model in (NaiveBayes(), NaiveBayes().fit(X, Y).set_params(pairs=True)):
        with pytest.raises(NotFittedError) as caught:
            model.explain("hello")
        assert isinstance(caught.value, InputError)
        assert not any(hasattr(model, name) for name in ("classes_", "n_features_in_", "feature_names_in_", "model_"))


@pytest.mark.parametrize("target", [X["petal width (cm)"], [0.1, 0.2, 0.3, 0.4]])
def test_continuous_target_is_rejected(target):
    rows = X[: len(target)]
    for fit in (NaiveBayes().fit, NaiveBayes().partial_fit, NaiveBayes().fit(X, Y).partial_fit):
        with pytest.raises(InputError, match="y is continuous"):
            fit(rows, target)


def test_repeated_fractions_are_classes():
    ratings = np.arange(len(X)) % 10 / 2 + 0.5
    assert NaiveBayes().fit(X, ratings).partial_fit(X[:5], ratings[:5]).classes_.tolist() == ratings[:10].tolist()


def test_repr_is_one_short_line():
    assert repr(NaiveBayes(alpha=0.5, pairs=True)) == "NaiveBayes(alpha=0.5, pairs=True)"
    text = repr(NaiveBayes(features=list(X), kinds=dict.fromkeys(X, "number"), priors=np.full(300, 1 / 300), seed=1))
    assert len(text) <= 81
    assert text.endswith("seed=1, ...)")


def test_fit_and_explain_do_not_import_sklearn_or_plotly():
    script = (
        "import sys; from nbcore import NaiveBayes; "
        "repr(NaiveBayes().fit(['win', 'lunch'], ['spam', 'ham']).explain('win')); "
        "assert not {'sklearn', 'plotly', 'streamlit'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


def test_public_methods_have_inspectable_signatures():
    explanation = NaiveBayes().fit(X, Y).explain(X.iloc[0])
    signatures = {
        name: str(inspect.signature(method))
        for owner in (NaiveBayes, type(explanation))
        for name, method in inspect.getmembers(owner, inspect.isfunction)
        if not name.startswith("_")
    }
    assert "port" in signatures["open_dashboard"]
    assert "against" in signatures["plot_waterfall"]
