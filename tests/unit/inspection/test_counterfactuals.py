"""Prior, alpha and column counterfactuals, checked against recomputed predictions."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.special import expit

from nbcore import NaiveBayes, Settings, Study
from nbcore.data.example import Example
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.inspection.column_counterfactuals import find_column_counterfactuals
from nbcore.inspection.column_ranges import compute_column_ranges
from nbcore.inspection.counterfactuals import (
    COUNTERFACTUAL_ALPHAS,
    compute_alpha_sensitivity,
    find_counterfactual_prior_log_odds,
    find_terms_to_add,
)
from nbcore.inspection.explanation import explain_example
from nbcore.model.classifier import Model
from tests.support.strategies import (
    KINDS,
    build_run,
    explain_random_example,
    generate_columns,
    generate_example,
    seeds,
    thresholds,
)

EPSILON = 1e-6


@given(seeds, st.integers(2, 4), thresholds)
def test_counterfactual_prior_is_on_the_decision_boundary(seed, class_count, threshold):
    explanation = explain_random_example(seed, class_count, threshold=threshold)
    model = explanation.model
    boundary = find_counterfactual_prior_log_odds(explanation)

    def compute_top_classes(prior_log_odds):
        priors = model.rescale_priors(explanation.top_classes[0], float(expit(prior_log_odds)))
        shifted_model = Model(model.counts, model.settings.with_changes(priors=priors))
        return explanation.recompute_with_model(shifted_model).top_classes

    assert compute_top_classes(boundary + EPSILON) == explanation.top_classes
    assert compute_top_classes(boundary - EPSILON) != explanation.top_classes


def test_alpha_sensitivity_matches_the_closed_form():
    estimator = NaiveBayes().fit(["lunch"] * 3 + ["prize"], ["ham"] * 3 + ["spam"])
    posteriors, boundaries = compute_alpha_sensitivity(estimator.explain("prize"))
    # (1 + a) / (1 + 2a) = 3a / (3 + 2a) gives 4a² − 2a − 3 = 0.
    assert boundaries == [pytest.approx((1 + math.sqrt(13)) / 4)]
    assert posteriors[np.isclose(COUNTERFACTUAL_ALPHAS, 1), 1] == pytest.approx(10 / 19)


@settings(max_examples=100)
@given(seeds, st.sampled_from(["bell", "log", "bins"]), thresholds, st.booleans())
def test_column_counterfactuals_are_the_nearest_values_in_range(seed, transform, threshold, is_integer):
    columns = generate_columns(seed, row_count=13)
    example = generate_example(seed)
    if is_integer:
        columns["size"] = [size and float(round(3 * size)) for size in columns["size"]]
        example.values["size"] = float(round(3 * example.values["size"]))
    run = build_run(columns, KINDS, shapes={"size": transform}, threshold=threshold)
    explanation = explain_example(run.model, example)
    assume(len(explanation.top_classes) == 1)
    ranges = compute_column_ranges(run.model, run)
    counterfactuals = {item.contribution.feature: item for item in find_column_counterfactuals(explanation, ranges)}

    def is_prediction_changed(**values):
        changed_example = replace(example, values=example.values | values)
        return explain_example(run.model, changed_example).top_classes != explanation.top_classes

    sizes = [size for size in columns["size"] if size is not None]
    low, high = min(sizes), max(sizes)
    value = example.values["size"]
    boundary = counterfactuals["size"].numeric_value
    radius = math.inf if boundary is None else abs(boundary - value) * (1 - EPSILON)
    candidates = np.arange(low, high + 1) if is_integer else np.linspace(low, high, 60)
    assert not any(is_prediction_changed(size=size) for size in candidates if abs(size - value) < radius)
    if boundary is not None:
        assert low <= boundary <= high
        is_inclusive = counterfactuals["size"].is_inclusive
        assert not is_integer or (boundary.is_integer() and is_inclusive)
        assert is_prediction_changed(size=boundary + (0 if is_inclusive else (boundary - value) * EPSILON))
    if "hue" in counterfactuals:
        hues = run.model.category_likelihoods["hue"].term_counts.vocabulary.ids
        assert set(counterfactuals["hue"].categories) == {hue for hue in hues if is_prediction_changed(hue=hue)}


def test_column_counterfactuals_of_many_columns_each_use_their_own_range():
    rng = np.random.default_rng(0)
    labels = np.arange(60) % 2
    scales = 10.0 ** rng.integers(0, 4, 40)
    values = np.rint((rng.normal(size=(60, 40)) + labels[:, None]) * scales)
    model = NaiveBayes().fit(values, labels).model_
    example = Example(values=dict(zip(model.kinds, np.rint(scales / 2).tolist(), strict=True)))
    explanation = explain_example(model, example)
    found = find_column_counterfactuals(explanation, compute_column_ranges(model, None))
    found = [item for item in found if item.numeric_value is not None]
    assert len(found) > 5
    for item in found:
        column, boundary = item.contribution.feature, item.numeric_value
        for value, is_changed in ((boundary, True), (boundary - np.sign(boundary - example.values[column]), False)):
            top_classes = explain_example(model, Example(values=example.values | {column: value})).top_classes
            assert (top_classes != explanation.top_classes) == is_changed


def test_ranges_estimated_without_rows_keep_counts_whole_and_nonnegative():
    for sizes, is_integer in (([0, 0, 1, 0, 5, 1], True), ([0, 0.25, 1, 0, 5.5, 1], False)):
        model = build_run({"label": list("ababab"), "size": sizes}, ["size"]).model
        column_range = compute_column_ranges(model, None)["size"]
        assert (column_range.low, column_range.is_integer) == (0, is_integer)


@pytest.mark.parametrize("alpha", [0, 1])
@pytest.mark.parametrize("text_model", ["multinomial", "bernoulli"])
def test_block_size_does_not_change_the_terms_to_add(alpha, text_model, monkeypatch):
    model = Study(SAMPLE_DATASETS["inbox"].load_bytes()).get_model(Settings(alpha=alpha, text_model=text_model))
    explanation = explain_example(model, Example("free prize"))
    expected = find_terms_to_add(explanation)
    monkeypatch.setattr("nbcore.inspection.counterfactuals._BLOCK_CELLS", 7)
    assert expected.terms
    assert find_terms_to_add(explanation) == expected
