"""Term counterfactuals, checked against a brute-force search of term subsets."""

from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from nbcore.data.example import Example
from nbcore.inspection.counterfactuals import find_terms_to_add, find_terms_to_mask
from nbcore.inspection.explanation import explain_example
from tests.support.strategies import explain_random_example, seeds, text_models, thresholds


def find_min_subset_size(terms, predicate):
    """Return the size of the smallest nonempty subset of `terms` that satisfies `predicate`, or None."""
    return next((size for size in range(1, len(terms) + 1) if any(map(predicate, combinations(terms, size)))), None)


@settings(max_examples=200)
@given(seeds, st.sampled_from([0, 0.1, 1]), text_models, st.integers(2, 4), thresholds)
def test_term_counterfactuals_are_minimal(seed, alpha, text_model, class_count, threshold):
    explanation = explain_random_example(seed, class_count, alpha=alpha, text_model=text_model, threshold=threshold)
    words = explanation.example.message.split()
    vocabulary = list(explanation.model.text_likelihood.term_counts.vocabulary.ids)

    def is_prediction_changed(new_words):
        return explain_example(explanation.model, Example(" ".join(new_words))).top_classes != explanation.top_classes

    def is_changed_by_masking(terms):
        return is_prediction_changed([word for word in words if word not in terms])

    def is_changed_by_adding(terms):
        return is_prediction_changed([*words, *terms])

    cases = [
        (find_terms_to_mask(explanation), sorted(set(words)), is_changed_by_masking),
        (find_terms_to_add(explanation), vocabulary, is_changed_by_adding),
    ]
    for counterfactual, candidate_terms, is_changed_by in cases:
        expected_size = find_min_subset_size(candidate_terms, is_changed_by)
        assert counterfactual.is_minimal
        if expected_size is None:
            assert counterfactual.terms is None
        else:
            assert len(counterfactual.terms) == expected_size
            assert is_changed_by(counterfactual.terms)
