"""Row influence, checked against retraining without each row."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from nbcore.inspection.explanation import explain_example
from nbcore.inspection.influence import compute_loo_log_odds, find_influential_rows
from tests.support.strategies import KINDS, alphas, build_run, generate_columns, generate_example, seeds, text_models

ROW_COUNT = 12
TOP_ROW_COUNT = 3


def drop_row(columns, row):
    return {name: values[:row] + values[row + 1 :] for name, values in columns.items()}


@settings(max_examples=40)
@given(seed=seeds, alpha=alphas, text_model=text_models, class_count=st.integers(2, 3), min_count=st.integers(1, 3))
def test_influence_equals_retraining(seed, class_count, **overrides):
    columns = generate_columns(seed, ROW_COUNT, class_count)
    run = build_run(columns, KINDS, **overrides)
    example = generate_example(seed)
    explanation = explain_example(run.model, example)
    predicted_class, competing_class = explanation.ranked_classes[:2]
    retrained_models = [build_run(drop_row(columns, row), KINDS, **overrides).model for row in range(ROW_COUNT)]
    expected_scores = np.array([explain_example(model, example).scores for model in retrained_models])
    expected_log_odds = expected_scores[:, predicted_class] - expected_scores[:, competing_class]

    actual_log_odds = compute_loo_log_odds(run.training, explanation, competing_class)
    np.testing.assert_allclose(actual_log_odds, expected_log_odds, rtol=1e-7, atol=1e-9)

    influences = find_influential_rows(run.training, explanation, competing_class, TOP_ROW_COUNT)
    shifts = np.abs(expected_log_odds - (explanation.scores[predicted_class] - explanation.scores[competing_class]))
    largest_shifts = np.sort(shifts)[::-1][:TOP_ROW_COUNT]
    np.testing.assert_allclose([shifts[item.row] for item in influences], largest_shifts, rtol=1e-7, atol=1e-9)
    for influence in influences:
        np.testing.assert_allclose(influence.scores, expected_scores[influence.row], rtol=1e-9)
