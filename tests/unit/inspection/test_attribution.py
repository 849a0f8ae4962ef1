"""Term contributions, their grouping by word and co-occurring terms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcore import NaiveBayes
from nbcore.charts.waterfall import plot_waterfall
from nbcore.data.example import Example
from nbcore.inspection.cooccurrence import TermCooccurrence, find_cooccurring_pairs
from nbcore.inspection.explanation import explain_example
from nbcore.inspection.term_importance import find_discriminative_terms
from nbcore.inspection.typed_words import build_whole_word_model
from nbcore.inspection.word_attribution import group_terms_by_word
from nbcore.presentation.stepper import build_breakdown_steps
from tests.support.strategies import build_run, text_models


def test_cooccurring_pairs_exceed_the_count_expected_under_independence():
    messages = ["gift card now"] * 3 + ["win now"] * 9 + ["lunch"] * 5
    run = build_run({"label": ["spam"] * 12 + ["ham"] * 5, "text": messages})
    explanation = explain_example(run.model, Example("gift card now"))
    expected = TermCooccurrence("gift", "card", class_index=1, row_count=12, observed_count=3, expected_count=0.75)
    assert find_cooccurring_pairs(run.training, explanation, competing_class=0) == [expected]


MESSAGES = [
    "Winning the prizes, otherwise: ca$h 100 at http://a.example/x now!",
    "we're running late for the lunch; 我喜欢猫",
    "The prize is FREE free 👍 我喜欢狗",
    "lunch at 12, otherwise running",
]
TOKENIZER_OPTIONS = st.fixed_dictionaries(
    {
        "tokenizer": st.sampled_from(["words", "classic"]),
        "pairs": st.booleans(),
        "ngrams": st.sampled_from([(), (3,), (2, 4)]),
        "stem": st.sampled_from([None, "english"]),
        "stop_words": st.sampled_from([None, "en"]),
        "fold": st.booleans(),
        "once": st.booleans(),
        "calibrate": st.booleans(),
        "alpha": st.sampled_from([0.0, 0.5]),
    }
)


@given(TOKENIZER_OPTIONS, text_models, st.lists(st.sampled_from(" ".join(MESSAGES).split()), max_size=8))
def test_words_and_baseline_sum_to_the_scores(options, text_model, typed_words):
    message = " ".join(typed_words)
    estimator = NaiveBayes(text_model=text_model, **options).fit(MESSAGES, ["a", "b", "a", "b"])
    explanation = estimator.explain(message)
    by_word = group_terms_by_word(explanation)
    np.testing.assert_allclose(by_word.baseline + by_word.log_likelihoods.sum(axis=0), explanation.scores, atol=1e-9)
    normalized_message = estimator.model_.tokenizer.normalize_text(message)
    assert all(entry.feature in normalized_message for entry in by_word.terms if entry.kind == "word")


def test_pair_is_shared_by_its_two_words_and_a_stem_goes_to_its_word():
    explanation = NaiveBayes(pairs=True, stem="english").fit(MESSAGES, list("abab")).explain("Otherwise running")
    terms = {term.feature: term.log_likelihood for term in explanation.terms}
    first, second = group_terms_by_word(explanation).terms
    assert (first.feature, second.feature) == ("otherwise", "running")
    assert first.log_likelihood == pytest.approx(terms["otherwis"] + terms["otherwis run"] / 2)


def test_bernoulli_starts_from_the_score_of_an_empty_message():
    estimator = NaiveBayes(text_model="bernoulli").fit(MESSAGES, list("abab"))
    result = estimator.explain("lunch").as_dict()
    assert result["baseline"] == pytest.approx(estimator.explain("").as_dict()["log_score"])
    assert [word["text"] for word in result["words"]] == ["lunch"]


@pytest.mark.parametrize(
    ("messages", "expected_words"),
    [
        (["我喜欢猫", "他喜欢狗"], ["我喜欢猫"]),
        (["送餐很慢，差", "送餐", "很慢"], ["送餐", "很慢", "差"]),
        (["送餐很慢ok", "很慢"], ["送餐很慢", "ok"]),
        # By counts alone, the split would follow the leading vowel.
        (["มาไป", "มา", "มาไม่"], ["มา", "ไป"]),
    ],
)
def test_script_without_spaces_is_split_inside_its_rarest_character_pairs(messages, expected_words):
    explanation = NaiveBayes().fit(messages, ["a"] + ["b"] * (len(messages) - 1)).explain(messages[0])
    assert [entry.feature for entry in group_terms_by_word(explanation).terms] == expected_words


def test_waterfall_and_breakdown_aggregate_the_minor_terms_of_a_long_message():
    words = [f"w{number}" for number in range(5000)]
    estimator = NaiveBayes().fit([" ".join(words[:3000]), " ".join(words[1000:] * 2)], ["a", "b"])
    explanation = estimator.explain(" ".join(words * 10))
    predicted_class, competing_class = explanation.ranked_classes
    log_odds = explanation.scores[predicted_class] - explanation.scores[competing_class]

    figure = plot_waterfall(explanation, max_contributions=8)
    assert figure.layout.yaxis.ticktext[-2] == "4,992 other words"
    assert sum(figure.data[0].x[:-1]) == pytest.approx(log_odds)

    last_step = build_breakdown_steps(explanation, [0, 1])[-1]
    assert [line.posterior for line in last_step.lines] == pytest.approx(explanation.posterior)


def test_discriminative_terms_are_named_by_their_most_frequent_word():
    messages = ["delays otherwise", "delays", "delayed", "luggage", "luggage lost"]
    run = build_run(
        {"label": list("aaabb"), "text": messages}, stem="english", ngrams=(3,), pairs=True, banned=("lost",)
    )
    likelihood = build_whole_word_model(run.model, run).text_likelihood

    def list_terms(class_index):
        term_ids, _ = find_discriminative_terms(likelihood, class_index)
        return [likelihood.term_counts.vocabulary[term_id] for term_id in term_ids]

    assert list_terms(0) == ["delays", "otherwise"]
    assert list_terms(1) == ["luggage"]


@pytest.mark.parametrize(("message_count", "expected_terms"), [(5, {"ยาก"}), (4, {"ยา", "าก"})])
def test_character_bigrams_are_named_once_by_a_span_of_enough_messages(message_count, expected_terms):
    messages = [f"ยาก {'!' * index}" for index in range(message_count)] + ["ok"] * 3
    run = build_run({"label": ["a"] * message_count + ["b"] * 3, "text": messages})
    likelihood = build_whole_word_model(run.model, run).text_likelihood
    term_ids, _ = find_discriminative_terms(likelihood, 0)
    assert sorted(likelihood.term_counts.vocabulary[term_id] for term_id in term_ids) == sorted(expected_terms)
