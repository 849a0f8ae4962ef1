"""The numeric steps of a prediction, and the agreement of their renderers."""

import numpy as np
import pytest

from nbcore.data.example import Example
from nbcore.datasets import FOUR_MESSAGE_ROWS
from nbcore.inspection.explanation import explain_example
from nbcore.inspection.score_steps import ContributionStep, PriorStep, RemainderStep, compute_score_steps
from nbcore.presentation.score_breakdown import build_score_breakdown_rows, build_score_breakdown_table
from nbcore.presentation.stepper import build_breakdown_steps
from nbcore.tutorial.toy_models import HAM, SPAM, train_toy_model

# Likelihood ratios, spam to ham: free 1.8, cash 1.62, winner 2.16, claim 3.24.
MESSAGE = "free cash winner claim"


@pytest.fixture
def explanation():
    return explain_example(train_toy_model(FOUR_MESSAGE_ROWS), Example(MESSAGE))


@pytest.mark.parametrize(
    ("max_terms", "expected_terms", "expected_remainders"),
    [(None, MESSAGE.split(), []), (3, MESSAGE.split(), []), (2, ["winner", "claim"], [2]), (0, [], [4])],
)
def test_score_steps_keep_largest_terms_and_add_up(explanation, max_terms, expected_terms, expected_remainders):
    steps = compute_score_steps(explanation, [HAM, SPAM], max_terms)
    assert isinstance(steps[0], PriorStep)
    assert [step.term.feature for step in steps if isinstance(step, ContributionStep)] == expected_terms
    assert [step.term_count for step in steps if isinstance(step, RemainderStep)] == expected_remainders
    running_sums = np.cumsum([step.log_factors for step in steps], axis=0)
    np.testing.assert_allclose([step.log_scores for step in steps], running_sums)
    np.testing.assert_allclose(steps[-1].log_scores, explanation.scores)


def test_renderers_display_the_same_factors(explanation):
    expected_factors = [2 / 4, 5 / 25, 3 / 25, 2 / 25, 3 / 25]
    step_count = len(expected_factors)
    _, *rows = build_score_breakdown_rows(explanation, [SPAM])
    row_factors = [factor for _, _, factor, _ in rows]
    table_factors = build_score_breakdown_table(explanation, [SPAM])["spam: factor"].to_pylist()
    stepper_factors = [step.lines[0].result for step in build_breakdown_steps(explanation, [SPAM])]
    for factors in (row_factors, table_factors, stepper_factors):
        assert [float(factor) for factor in factors[:step_count]] == pytest.approx(expected_factors)
