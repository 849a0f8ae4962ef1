"""Input types that the Python API accepts and rejects."""

import numpy as np
import pandas as pd
import pytest

from nbcore import InputError, NaiveBayes


def test_estimator_accepts_frames_records_and_arrays():
    frame = pd.DataFrame(
        {
            "id": [1, 2, 3, 4],
            "hue": ["red", "red", None, "blue"],
            "note": ["win a big prize"] * 2 + ["see you at lunch"] * 2,
        }
    )
    model = NaiveBayes().fit(frame, pd.Series([10, 10, 2, 2], index=[9, 8, 7, 6]))
    assert model.model_.kinds == {"id": "number", "hue": "category", "note": "text"}
    assert model.classes_.tolist() == [2, 10]
    for rows in (frame, frame[["note", "hue", "id"]], frame.to_dict("records"), frame.to_numpy()):
        assert model.predict(rows).tolist() == [10, 10, 2, 2]
    assert model.score(frame, [10, 10, 2, 10]) == 0.75
    assert model.explain(frame.iloc[2]).posterior == pytest.approx(model.predict_proba(frame)[2])
    np.testing.assert_allclose(np.exp(model.predict_log_proba(frame)), model.predict_proba(frame))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: NaiveBayes(alpha=-1), "negative"),
        (lambda: NaiveBayes(alhpa=1), "no setting called 'alhpa'"),
        (lambda: NaiveBayes().predict(["x"]), "call fit first"),
        (lambda: NaiveBayes().fit(["x", "y"], ["a", "a"]), "two classes"),
        (lambda: NaiveBayes().partial_fit(["x", "y"], ["a", "a"]), "at least two in `classes`"),
        (lambda: NaiveBayes().partial_fit(["x"], [None], classes=["a", "b"]), "no labels"),
        (lambda: NaiveBayes(priors=[1.0]).fit(["x", "y"], ["a", "b"]), "1 values for 2 classes"),
        (lambda: NaiveBayes().fit(["x", "y", "z"], ["a", "b"]), "3 rows but 2 labels"),
        (lambda: NaiveBayes().fit(["x", "y"], ["a", "b"]).predict("x"), "not a single string"),
        (lambda: NaiveBayes(priors={"a": 0.5, "c": 0.5}).fit(["x", "y"], ["a", "b"]), "no class called 'c'"),
        (lambda: NaiveBayes().fit({"size": [1, 2]}, ["a", "b"]).explain({"Size": 1}), "no column called “Size”"),
    ],
)
def test_estimator_rejects_invalid_input(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("missing_value", ["?", pd.NA, pd.NaT, np.nan, np.float32("nan"), None])
def test_numpy_floats_among_missing_markers_are_numbers(missing_value):
    numbers = np.arange(18) + 0.5
    frame = pd.DataFrame({"size": pd.Series([*numbers, "?", missing_value], dtype=object)})
    numeric_frame = pd.DataFrame({"size": [*numbers, np.nan, np.nan]})
    labels = ["small"] * 10 + ["large"] * 10
    model = NaiveBayes().fit(frame, labels)
    assert model.model_.kinds == {"size": "number"}
    expected = NaiveBayes().fit(numeric_frame, labels).predict_proba(numeric_frame)
    np.testing.assert_allclose(model.predict_proba(frame), expected)
