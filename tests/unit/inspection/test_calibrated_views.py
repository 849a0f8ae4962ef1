"""Each derived view of a calibrated model, against the model's own predictions."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from nbcore import Settings, Study
from nbcore.data.example import Example
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.diagnostics.sklearn_parity import DifferenceCause, check_sklearn_parity
from nbcore.inspection.column_counterfactuals import find_column_counterfactuals
from nbcore.inspection.column_ranges import compute_column_ranges
from nbcore.inspection.counterfactuals import find_counterfactual_prior_log_odds, find_terms_to_add, find_terms_to_mask
from nbcore.inspection.decision_surface import FeaturePair
from nbcore.inspection.explanation import explain_example
from nbcore.inspection.influence import build_model_without_row, compute_loo_log_odds
from nbcore.inspection.score_steps import RemainderStep, compute_score_steps
from nbcore.model.calibration import Calibration
from nbcore.model_selection.learning_curve import compute_learning_curve
from nbcore.model_selection.prior_shift import compute_prior_shift_curve
from nbcore.presentation.summaries import summarize_prediction
from nbcore.training.run import Run
from tests.support.assertions import build_mixed_table, encode_csv

INBOX = Study(SAMPLE_DATASETS["inbox"].load_bytes())
MIXED = Study(encode_csv(build_mixed_table(80)))
IRIS = Study(SAMPLE_DATASETS["iris"].load_bytes())


def build_calibrated_run(study, *, scales_prior=False, **changes):
    """Return a run with fixed weights that are far from 1, so that a view which ignores them fails."""
    run = study.run(Settings(**changes))
    columns = [column for column, kind in run.model.kinds.items() if kind != "text"]
    calibration = Calibration(
        alpha=1,
        row_count=1,
        text_scale=0.9,
        length_exponent=-0.5,
        scales_prior=scales_prior,
        column_weights={column: 0.3 + 0.2 * index for index, column in enumerate(columns)},
        class_offsets={} if scales_prior else {name: 0.7 * index for index, name in enumerate(run.model.classes)},
    )
    settings = run.model.settings.with_changes(calibrate=True)
    return Run(run.training, replace(run.model, settings=settings, calibration=calibration))


def explain_test_rows(run, row_count=4):
    return [explain_example(run.model, run.training.get_example(row)) for row in run.training.test_rows[:row_count]]


def test_corrections_have_their_own_steps_after_the_remainder():
    [explanation] = explain_test_rows(build_calibrated_run(INBOX), 1)
    steps = compute_score_steps(explanation, [0, 1], max_terms=1)
    assert isinstance(steps[-3], RemainderStep)
    assert [step.term.kind for step in steps[-2:]] == ["correction"] * 2
    np.testing.assert_allclose(steps[-1].log_scores, explanation.scores)


def test_headline_names_no_column_whose_weight_is_zero():
    run = build_calibrated_run(IRIS)
    *ignored_columns, used_column = list(run.model.kinds)[::-1]
    weights = dict.fromkeys(ignored_columns, 0.0) | {used_column: 1.0}
    model = replace(run.model, calibration=Calibration(alpha=1, row_count=1, column_weights=weights))
    headline = summarize_prediction(explain_example(model, run.training.get_example(0)))
    assert [column for column in model.kinds if column in headline] == [used_column]


@pytest.mark.parametrize("fixed_row", [None, 3])
def test_map_equals_the_explanation(fixed_row):
    run = build_calibrated_run(IRIS)
    fixed_values = None if fixed_row is None else run.training.get_example(fixed_row)
    pair = FeaturePair.from_columns(run.model, *list(run.model.kinds)[1:3], fixed_values=fixed_values)
    surface = pair.compute_surface(10)
    x, y = pair.x.to_values(surface.x), pair.y.to_values(surface.y)
    expected = explain_example(run.model, pair.build_example(x[2], y[7])).scores
    np.testing.assert_allclose(surface.scores[:, 7, 2], expected)
    np.testing.assert_allclose(pair.compute_log_scores(x[[2]], y[[7]])[0], expected)
    np.testing.assert_allclose(pair.compute_log_factors(x[2], y[7]).sum(axis=0), expected)


@pytest.mark.parametrize("text_model", ["multinomial", "bernoulli", "complement"])
@pytest.mark.parametrize("study", [INBOX, MIXED], ids=["text", "mixed"])
def test_term_counterfactuals_change_the_prediction_and_masking_is_minimal(study, text_model):
    run = build_calibrated_run(study, text_model=text_model)
    for row in run.training.test_rows[:4]:
        example = run.training.get_example(row)
        example = Example(" ".join(example.message.split()[:6]), example.values)
        explanation = explain_example(run.model, example)
        terms = [term.feature for term in explanation.terms if term.kind == "word"]
        changing_sets = [
            set(subset)
            for size in range(1, len(terms) + 1)
            for subset in combinations(terms, size)
            if explain_example(run.model, example, subset).top_classes != explanation.top_classes
        ]
        masked_terms = find_terms_to_mask(explanation).terms
        assert len(masked_terms or ()) == min(map(len, changing_sets), default=0)
        assert masked_terms is None or set(masked_terms) in changing_sets
        if added_terms := find_terms_to_add(explanation).terms:
            extended = Example(" ".join([example.message, *added_terms]), example.values)
            assert explain_example(run.model, extended).top_classes != explanation.top_classes


def test_column_counterfactuals_lie_on_the_decision_boundary():
    run = build_calibrated_run(IRIS)
    ranges = compute_column_ranges(run.model, run)
    checked_count = 0
    for explanation in explain_test_rows(run, 30):
        for item in find_column_counterfactuals(explanation, ranges):
            if item.numeric_value is not None and not item.is_inclusive:
                example = Example(values=explanation.example.values | {item.contribution.feature: item.numeric_value})
                second, first = np.sort(explain_example(run.model, example).scores)[-2:]
                assert first == pytest.approx(second, abs=1e-6)
                checked_count += 1
    assert checked_count > 5


@pytest.mark.parametrize("scales_prior", [False, True])
def test_prior_views_equal_a_change_of_priors(scales_prior):
    run = build_calibrated_run(INBOX, scales_prior=scales_prior)
    model = run.model

    def set_prior(class_index, probability):
        return model.with_settings(model.settings.with_changes(priors=model.rescale_priors(class_index, probability)))

    explanation = explain_example(model, Example("free lunch today"))
    prior = 1 / (1 + np.exp(-find_counterfactual_prior_log_odds(explanation)))
    tied = explanation.recompute_with_model(set_prior(explanation.ranked_classes[0], prior))
    assert tied.posterior == pytest.approx([0.5, 0.5])
    curve = compute_prior_shift_curve(run, 1)
    assert curve.matched_recall[0] == Run(run.training, set_prior(1, curve.prevalences[0])).evaluation.recall[1]


@pytest.mark.parametrize(("study", "scales_prior"), [(MIXED, False), (INBOX, True)], ids=["mixed", "text"])
def test_influence_equals_retraining_with_the_weights_kept(study, scales_prior):
    run = build_calibrated_run(study, scales_prior=scales_prior)
    rows = run.training.train_rows[:25]
    explanation = explain_example(run.model, run.training.get_example(rows[0]))
    predicted_class, competing_class = explanation.ranked_classes[:2]
    models = [build_model_without_row(run.training, run.model, row) for row in rows]
    assert models[0].calibration == run.model.calibration
    scores = np.array([explanation.recompute_with_model(model).scores for model in models])
    np.testing.assert_allclose(
        compute_loo_log_odds(run.training, explanation, competing_class)[: len(rows)],
        scores[:, predicted_class] - scores[:, competing_class],
    )


def test_cross_check_and_learning_curve_use_the_textbook_model():
    run = build_calibrated_run(IRIS)
    parity = check_sklearn_parity(run)
    assert parity.is_equivalent
    assert parity.reasons[0].cause is DifferenceCause.CALIBRATION
    expected = compute_learning_curve(IRIS.run(Settings()))
    np.testing.assert_array_equal(compute_learning_curve(run).train_accuracy, expected.train_accuracy)
