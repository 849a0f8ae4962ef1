"""Numeric and categorical columns: known values and invariances."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from nbcore import InputError, NaiveBayes
from nbcore.data.edits import Edit
from nbcore.diagnostics.assumptions import FindingKind, find_variance_violations
from nbcore.model.gaussian import Moments
from nbcore.model.transforms import LogTransform, fit_column_transform
from nbcore.presentation.assumption_findings import describe_finding
from nbcore.settings import Settings
from nbcore.training.study import Study


def fit_two_classes(rows_a, rows_b, **settings):
    return NaiveBayes(**settings).fit([*rows_a, *rows_b], ["a"] * len(rows_a) + ["b"] * len(rows_b))


def compute_checked_posterior(estimator, row):
    """Return the posterior of `row`, asserting that `predict_proba` and `explain` agree."""
    posterior = estimator.predict_proba([row])[0]
    assert estimator.explain(row).posterior == pytest.approx(posterior, abs=1e-12)
    return posterior


def test_gaussian_ignores_and_reports_constant_column():
    estimator = fit_two_classes([(0, 5), (2, 5)], [(4, 5), (6, 5)])
    assert round(compute_checked_posterior(estimator, (5, 50000))[1], 6) == 0.999665
    assert round(compute_checked_posterior(estimator, (5, 1e300))[1], 6) == 0.999665
    [ignored] = estimator.explain((5, 50000)).ignored
    assert ignored.feature == "column_2"
    assert "constant" in ignored.reason
    [violation] = find_variance_violations(estimator.model_)
    assert (violation.kind, violation.columns) == (FindingKind.CONSTANT, ("column_2",))


def test_variance_floor_is_relative_to_each_column():
    estimator = fit_two_classes([(0.01, 1e6), (0.02, 3e6)], [(0.08, 1e6), (0.09, 3e6)])
    assert compute_checked_posterior(estimator, (0.085, 2e6))[1] > 0.999999


def test_gaussian_ignores_missing_value():
    estimator = fit_two_classes([(0, 1), (2, 3)], [(4, 10), (6, 30)])
    assert round(compute_checked_posterior(estimator, (4, np.nan))[1], 6) == 0.982014
    assert [term.feature for term in estimator.explain((4, np.nan)).terms] == ["column_1"]


def test_gaussian_floors_and_reports_zero_variance():
    estimator = fit_two_classes([(1,), (1,)], [(0,), (4,)])
    assert round(compute_checked_posterior(estimator, (1,))[0], 6) == 0.993425
    assert round(compute_checked_posterior(estimator, (1.001,))[0], 6) == 0.993409
    [violation] = find_variance_violations(estimator.model_)
    assert violation.kind is FindingKind.ZERO_VARIANCE
    assert "no spread in “a”" in describe_finding(estimator.model_, violation)


def test_gaussian_uses_pooled_moments_for_class_without_values():
    gaussians = fit_two_classes([(0, np.nan), (2, np.nan)], [(4, 10), (6, 30)]).model_.gaussians
    assert (gaussians.mean[0, 1], gaussians.variance[0, 1]) == (20, 100)


def test_categorical_ignores_and_reports_unseen_value():
    estimator = fit_two_classes([("red",), ("red",), ("blue",)], [("blue",)], kinds={"column_1": "category"})
    assert compute_checked_posterior(estimator, ("green",)) == pytest.approx([0.75, 0.25], abs=1e-9)
    assert "never seen" in estimator.explain(("green",)).ignored[0].reason


def test_drop_edit_of_outlier_matches_retraining():
    study = Study(b"x,label\n0.1,a\n0.5,a\n0.9,a\n999999999,a\n1,b\n2,b\n")
    run = study.run(Settings(label="label", kinds={"x": "number"}, test_size=0), (Edit("drop", 3),))
    assert round(run.model.gaussians.variance[0, 0], 6) == 0.106667


@given(
    seed=st.integers(0, 999),
    scale=st.sampled_from([1e-100, 1e-9, 0.001, -1, 2.54, 1e9, 1e100]),
    offset=st.sampled_from([0, -273.15, 1e6]),
    variance_floor=st.sampled_from([1e-4, 0.5]),
)
def test_posterior_is_invariant_to_affine_transform_of_column(seed, scale, offset, variance_floor):
    rng = np.random.default_rng(seed)
    labels = np.arange(90) % 3
    original = rng.normal(labels[:, None], [1, 2, 3]).round(2)
    original[labels == 0, 0] = 0.5
    original[rng.random(original.shape) < 0.1] = np.nan
    transformed = original.copy()
    transformed[:, seed % 3] = (transformed[:, seed % 3] + offset) * scale
    expected, actual = (
        NaiveBayes(variance_floor=variance_floor).fit(rows[:60], labels[:60]).predict_proba(rows)
        for rows in (original, transformed)
    )
    # The tolerance covers the rounding error that adding `offset` introduces in the values.
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-7 if offset else 1e-11)


def test_moments_keep_precision_across_blocks_with_large_mean():
    rng = np.random.default_rng(0)
    labels = np.sort(rng.integers(0, 3, 40_000))
    rows = 1e9 + rng.normal(labels[:, None], np.arange(1, 11))
    rows[-5000:][rng.random((5000, 10)) < 0.1] = np.nan
    expected_variances = [np.nanvar(rows[labels == label] - 1e9, axis=0) for label in range(3)]
    np.testing.assert_allclose(Moments.from_values(rows.T, labels, 3).variance, expected_variances, rtol=1e-7)
    gaussians = NaiveBayes().fit(rows, labels).model_.gaussians
    log_densities = norm.logpdf(rows[None], gaussians.mean[:, None], np.sqrt(gaussians.variance[:, None]))
    np.testing.assert_allclose(gaussians.compute_log_likelihood(rows.T), np.nansum(log_densities, axis=2), rtol=1e-13)


def test_moments_subtract_matches_remaining_rows():
    values = np.array([[1.0, 2, 4, 9, 3, 5], [7, np.nan, 1, 2, 6, 8]])
    labels = np.array([0, 0, 0, 0, 1, 1])
    subset = Moments.from_values(values[:, :2], labels[:2], 2)
    remaining = Moments.from_values(values, labels, 2).subtract(subset)
    assert remaining.n.tolist() == [[2, 2], [2, 2]]
    np.testing.assert_allclose(remaining.mean, [[6.5, 1.5], [4, 7]])
    np.testing.assert_allclose(remaining.variance, [[6.25, 0.25], [1, 1]])


def test_log_transform_is_monotonic_and_invertible_for_any_sign():
    values = np.array([-500, -1, 0, 0.2, 3, 1e9])
    transform = LogTransform(unit=0.1)
    transformed = transform.transform(values)
    assert (np.diff(transformed) > 0).all()
    assert transform.inverse_transform(transformed) == pytest.approx(values)


def test_quantile_bins_split_values_besides_dominant_one():
    bins = fit_column_transform(np.append(np.zeros(950), np.arange(1.0, 51)), "bins")
    assert bins.edges[0] == 0
    assert len(bins.edges) > 5
    bin_indices = list(range(len(bins.edges) + 1))
    representative_values = np.array([bins.get_representative_value(index) for index in bin_indices])
    assert bins.transform(representative_values).rows.ids.tolist() == bin_indices


def test_quantile_bins_depend_on_training_rows_only():
    def run_with_bins(values):
        lines = "".join(f"{value},{'ab'[row % 2]}\n" for row, value in enumerate(values))
        return Study(f"x,label\n{lines}".encode()).run(Settings(label="label", features=("x",), shapes={"x": "bins"}))

    values = np.random.default_rng(0).random(200)
    original = run_with_bins(values)
    values[original.training.test_rows] += 100
    assert run_with_bins(values).model.counts.transforms == original.model.counts.transforms
    values[original.training.train_rows] += 100
    assert run_with_bins(values).model.counts.transforms != original.model.counts.transforms


def test_settings_reject_unknown_transform_name():
    with pytest.raises(InputError, match=r"'logs'.*'bell'.*'log'.*'bins'"):
        Settings(shapes={"size": "logs"})


@pytest.mark.parametrize("order", ["C", "F"])
def test_moments_of_selected_rows_match_numpy_across_blocks(order):
    generator = np.random.default_rng(0)
    values = np.asarray(generator.normal(1e6, 1, (130, 12_000)), order=order)
    values[generator.random(values.shape) < 0.01] = np.nan
    values[0] = 0.1
    # Class 1 has no rows, and class 3 is absent from the last block.
    labels = np.r_[generator.choice([0, 2, 3], 4000), generator.choice([0, 2], 8000)]
    rows = np.flatnonzero(generator.random(12_000) < 0.8)
    moments = Moments.from_values(values, labels, 4, rows)
    assert not moments.n[1].any() and moments.pooled.m2[0] == 0
    expected_rows = [(moments[index], rows[labels[rows] == index]) for index in (0, 2, 3)]
    for actual, selected in [*expected_rows, (moments.pooled, rows)]:
        np.testing.assert_array_equal(actual.n, np.isfinite(values[:, selected]).sum(axis=1))
        np.testing.assert_allclose(actual.mean, np.nanmean(values[:, selected], axis=1), rtol=1e-12)
        np.testing.assert_allclose(actual.variance, np.nanvar(values[:, selected], axis=1), rtol=1e-9, atol=1e-20)
