"""Violated assumptions and the column transforms that correct them."""

import numpy as np
import pandas as pd
import pytest

from nbcore.diagnostics.assumptions import (
    FindingKind,
    apply_column_treatment,
    evaluate_column_replacement,
    find_distribution_violations,
    refit_column,
)
from nbcore.settings import Settings
from nbcore.training.study import Study
from tests.support.assertions import KINDS, build_mixed_table, encode_csv


def find_violations(columns, **settings):
    """Return the violations by (kind, *columns), for rows that alternate between two classes."""
    frame = pd.DataFrame(columns)
    frame["label"] = np.array(["a", "b"])[frame.index % 2]
    run = Study(frame.to_csv(index=False).encode()).run(Settings(label="label", features=tuple(columns), **settings))
    violations = find_distribution_violations(run.model, run.training)
    return {(violation.kind, *violation.columns): violation for violation in violations}


@pytest.mark.parametrize("row_count", [20, 100, 3000])
def test_find_distribution_violations_accepts_normal_and_uniform_columns(row_count):
    rng = np.random.default_rng(row_count)
    # Both normal columns depend on the class, so they are correlated overall but not within a class.
    means = 50 * (np.arange(row_count) % 2)
    columns = {"first_normal": rng.normal(means), "second_normal": rng.normal(means), "uniform": rng.random(row_count)}
    assert find_violations(columns) == {}


def test_find_distribution_violations_detects_each_kind():
    rng = np.random.default_rng(0)
    height = rng.normal(size=1000)
    class_indices = np.arange(1000) % 2
    columns = {
        "income": rng.lognormal(3, 1, 1000),
        "mixture": rng.normal(6 * class_indices * rng.integers(0, 2, 1000)),
        "height": height,
        "depth": np.where(rng.random(1000) < 0.5, np.nan, rng.normal(-height, 0.3)),
    }
    skewed = FindingKind.SKEWED, "income"
    bimodal = FindingKind.BIMODAL, "mixture"
    correlated = FindingKind.CORRELATED, "height", "depth"

    violations = find_violations(columns)

    assert set(violations) == {skewed, bimodal, correlated}
    assert violations[bimodal].class_indices == (1,)
    assert violations[correlated].statistic == pytest.approx(-0.96, abs=0.005)
    assert violations[skewed].treatments == ("log", "bins", "out")
    assert set(find_violations(columns, shapes={"income": "log", "mixture": "bins"})) == {correlated}


@pytest.mark.parametrize("treatment", ["bell", "log", "bins", "out"])
@pytest.mark.parametrize(
    "changes", [{}, {"shapes": {"cost": "bins"}, "alpha": 0}, {"shapes": {"cost": "log"}, "threshold": 0.2}]
)
def test_evaluate_column_replacement_equals_retraining(changes, treatment):
    study = Study(encode_csv(build_mixed_table(300)))
    settings = Settings(label="label", kinds=KINDS, test_size=0.6, **changes)
    run = study.run(settings)
    replacement = None if treatment == "out" else refit_column(run.training, "cost", treatment)

    metrics = evaluate_column_replacement(run, "cost", replacement)

    retrained_run = study.run(apply_column_treatment(run.model, settings, "cost", treatment))
    assert ("cost" in retrained_run.model.kinds) == (treatment != "out")
    assert metrics.count_matrix.tolist() == retrained_run.evaluation.count_matrix.tolist()


def test_evaluate_column_replacement_recovers_row_with_extreme_value():
    frame = pd.DataFrame(
        [(row % 2 * 9 + row % 5, float(row % 7), "ab"[row % 2]) for row in range(40)],
        columns=["signal", "noise", "label"],
    )
    settings = Settings(label="label", features=("signal", "noise"), kinds={"signal": "number", "noise": "number"})
    test_row = Study(frame.to_csv(index=False).encode()).run(settings).training.test_rows[-1]
    frame.loc[test_row, "noise"] = 1e200
    run = Study(frame.to_csv(index=False).encode()).run(settings)
    assert run.evaluation.correct_count == 7
    assert evaluate_column_replacement(run, "noise", None).correct_count == 8
