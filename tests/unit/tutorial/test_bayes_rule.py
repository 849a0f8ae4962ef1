"""Bayes' theorem in exact fractions, and the Learn page's toy models."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcore.data.example import Example
from nbcore.errors import InputError
from nbcore.inspection.explanation import explain_example
from nbcore.presentation.bayes_rule_summaries import (
    describe_update_problem,
    format_fraction_as_odds,
    format_fraction_as_percent,
)
from nbcore.tutorial.bayes_rule import BayesUpdate, chain_bayes_updates, compute_smoothed_frequency, to_exact_fraction
from nbcore.tutorial.toy_models import SPAM, count_spam_votes, train_toy_model

PROBABILITIES = st.fractions(0, 1, max_denominator=50)


def test_from_likelihoods_derives_evidence_and_posterior():
    update = BayesUpdate.from_likelihoods(
        compute_smoothed_frequency(6, 10), compute_smoothed_frequency(5, 6), compute_smoothed_frequency(1, 4)
    )
    assert (update.evidence, update.posterior) == (Fraction(3, 5), Fraction(5, 6))


def test_chain_continues_after_inconsistent_update():
    observations = [(to_exact_fraction(0.3), to_exact_fraction(0.6)), (to_exact_fraction(0.3), to_exact_fraction(0.2))]
    first, second = chain_bayes_updates(to_exact_fraction(0.8), observations, BayesUpdate)
    assert (first.posterior, first.likelihood_if_false) == (Fraction(2, 5), Fraction(9, 5))
    assert first.evidence_range == (Fraction(24, 100), Fraction(44, 100))
    assert not first.is_consistent
    assert (second.posterior, second.likelihood_if_false) == (Fraction(3, 5), Fraction(2, 15))
    assert second.is_consistent


@pytest.mark.parametrize(("evidence", "is_valid"), [(0.2399, False), (0.24, True), (0.44, True), (0.4401, False)])
def test_evidence_range_has_exact_bounds(evidence, is_valid):
    update = BayesUpdate(to_exact_fraction(0.8), to_exact_fraction(0.3), to_exact_fraction(evidence))
    assert (describe_update_problem(update) is None) == is_valid


@given(PROBABILITIES, PROBABILITIES, PROBABILITIES)
def test_update_is_valid_only_for_nonnegative_contingency_table(prior, likelihood_if_true, evidence):
    joint = prior * likelihood_if_true
    cells = joint, prior - joint, evidence - joint, 1 - prior - evidence + joint
    update = BayesUpdate(prior, likelihood_if_true, evidence)
    assert update.is_valid == (describe_update_problem(update) is None) == (min(cells) >= 0 and evidence > 0)


@given(PROBABILITIES, st.lists(st.tuples(PROBABILITIES, PROBABILITIES), min_size=1, max_size=5))
def test_chain_equals_product_of_likelihoods(prior, observations):
    joint_if_true = prior
    joint_if_false = 1 - prior
    for likelihood_if_true, likelihood_if_false in observations:
        joint_if_true *= likelihood_if_true
        joint_if_false *= likelihood_if_false
    evidence = joint_if_true + joint_if_false
    last_update = chain_bayes_updates(prior, observations)[-1]
    assert last_update.has_posterior == (evidence > 0)
    if last_update.has_posterior:
        assert last_update.posterior == joint_if_true / evidence


def test_extreme_posterior_is_not_formatted_as_certainty():
    posterior = chain_bayes_updates(Fraction(1, 2), [(Fraction(1), Fraction(1, 10**100))] * 4)[-1].posterior
    assert format_fraction_as_percent(posterior) == ">99.99%"
    assert format_fraction_as_percent(1 - posterior) == "1.00 × 10⁻³⁹⁸%"
    assert format_fraction_as_odds(posterior) == "1.00 × 10⁴⁰⁰ to 1"


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (compute_smoothed_frequency, (7, 6), "7 of 6 cases"),
        (compute_smoothed_frequency, (0, 0), "both 0"),
        (BayesUpdate, (Fraction("1.1"), Fraction(1), Fraction(1)), "cannot be 1.1"),
        (BayesUpdate.from_likelihoods, (Fraction("0.9"), Fraction("0.5"), Fraction("-0.1")), "cannot be -0.1"),
    ],
)
def test_invalid_probability_is_rejected(function, arguments, message):
    with pytest.raises(InputError, match=message):
        function(*arguments)


def test_count_spam_votes_differs_from_posterior():
    advertisement = "enlarge pencils cheap phone"
    notice = "parents pack pencils tomorrow"
    model = train_toy_model([("spam", advertisement)] * 9 + [("ham", advertisement)] + [("ham", notice)] * 10)
    explanation = explain_example(model, Example("pencils and markers cheap phone"))
    assert count_spam_votes(explanation) == (2, 3)
    assert explanation.posterior[SPAM] == pytest.approx(0.966031, abs=5e-7)
