"""Masking, counterfactuals, batch contributions and co-occurrence in typed words."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nbcore import NaiveBayes
from nbcore.data.example import Example
from nbcore.inspection import word_contributions, word_counterfactuals
from nbcore.inspection.cooccurrence import find_cooccurring_pairs
from nbcore.inspection.explanation import explain_example
from nbcore.inspection.top_contributions import list_top_contributions
from nbcore.inspection.typed_words import build_whole_word_model
from nbcore.inspection.word_attribution import group_terms_by_word
from nbcore.inspection.word_counterfactuals import find_words_to_add, find_words_to_mask
from nbcore.presentation.summaries import summarize_ignored_features, summarize_prediction
from nbcore.schema.array_inputs import build_training_features
from tests.support.strategies import build_run, text_models
from tests.unit.inspection.test_attribution import MESSAGES, TOKENIZER_OPTIONS

WORDS = [*" ".join(MESSAGES).split(), "unseen", "...", "ﬁn", "www.a.example/喜欢"]
messages = st.lists(st.sampled_from(WORDS), max_size=4).map(" ".join)


def fit_model(**options):
    return NaiveBayes(**options).fit(MESSAGES, ["a", "b", "a", "b"]).model_


@pytest.mark.parametrize("text_model", ["multinomial", "bernoulli"])
def test_masking_a_word_keeps_the_terms_that_other_words_share(text_model):
    model = fit_model(stem="english", ngrams=(3,), pairs=True, text_model=text_model)
    masked = explain_example(model, Example("the prize running Prizes"), ["prizes"])
    np.testing.assert_allclose(masked.scores, explain_example(model, Example("the prize running")).scores)
    by_word = group_terms_by_word(masked)
    assert [entry.feature for entry in by_word.terms] == ["the", "prize", "running"]
    np.testing.assert_allclose(by_word.baseline + by_word.log_likelihoods.sum(axis=0), masked.scores)
    assert summarize_ignored_features(masked) == ("Left out: “prizes” (struck out).")


@settings(max_examples=60)
@given(TOKENIZER_OPTIONS, text_models, messages)
def test_word_counterfactuals_match_brute_force(options, text_model, message):
    model = fit_model(text_model=text_model, **options)
    example = Example(message)
    explanation = explain_example(model, example)
    words = sorted({span.text for span in group_terms_by_word(explanation).spans})
    if len(explanation.top_classes) != 1 or len(words) > 7:
        return
    changing_sets = [
        set(subset)
        for size in range(1, len(words) + 1)
        for subset in combinations(words, size)
        if explain_example(model, example, subset).top_classes != explanation.top_classes
    ]
    masking = find_words_to_mask(explanation)
    assert masking.is_minimal
    assert len(masking.terms or ()) == min(map(len, changing_sets), default=0)
    assert masking.terms is None or set(masking.terms) in changing_sets
    if added_words := find_words_to_add(explanation, build_whole_word_model(model, None)).terms:
        extended = replace(example, message=" ".join([message, *added_words]))
        assert explain_example(model, extended).top_classes != explanation.top_classes


def test_counterfactuals_name_typed_words_and_report_an_incomplete_search(monkeypatch):
    texts = ["winning prizes daily"] * 3 + ["meeting families tomorrow evening outside libraries"] * 4
    run = build_run({"label": ["spam"] * 3 + ["ham"] * 4, "text": texts}, stem="english", ngrams=(3,), pairs=True)
    explanation = explain_example(run.model, Example(texts[0]))
    short_explanation = explain_example(run.model, Example("winning prizes"))
    addition = find_words_to_add(short_explanation, build_whole_word_model(run.model, run))
    assert set(addition.terms) <= set(texts[-1].split())
    assert not addition.is_minimal
    assert find_words_to_mask(explanation).is_minimal
    monkeypatch.setattr(word_counterfactuals, "_MAX_SUBSETS", 1)
    masking = find_words_to_mask(explanation)
    assert (set(masking.terms), masking.is_minimal) == (set(texts[0].split()), False)


@settings(max_examples=60)
@given(TOKENIZER_OPTIONS, text_models, st.lists(messages, min_size=1, max_size=4), st.sampled_from([30, 10_000]))
def test_batch_contributions_equal_those_of_group_terms_by_word(options, text_model, texts, block_bytes):
    model = fit_model(text_model=text_model, **options)
    explanations = [group_terms_by_word(explain_example(model, Example(text))) for text in texts]
    class_pairs = np.array([explanation.ranked_classes for explanation in explanations]).T
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(word_contributions, "_BLOCK_BYTES", block_bytes)
        entries = word_contributions.compute_word_contributions(model, pa.chunked_array([texts]), class_pairs)
    for row, explanation in enumerate(explanations):
        if not explanation.top_classes:
            continue
        in_row = entries.rows == row
        names = entries.names.take(entries.name_ids[in_row]).to_pylist()
        actual = dict(zip(names, entries.contributions[in_row], strict=True))
        contributions = explanation.compute_contributions(*class_pairs[:, row])
        expected = {span.text: 0 for span in explanation.spans} | {
            entry.feature: value
            for entry, value in zip(explanation.terms, contributions, strict=True)
            if entry.kind == "word"
        }
        assert actual == pytest.approx(expected, abs=1e-9)


def list_reasons(model, texts):
    features = build_training_features(texts, model.settings)
    encoded = model.encode_features(features)
    ranked_classes = np.argsort(-model.compute_log_scores(encoded)).T
    return list_top_contributions(model, encoded, features.messages, {}, *ranked_classes).to_pylist()


def test_reasons_name_spans_of_a_script_without_spaces_beside_other_rows():
    texts = ["送餐很慢", "送餐", "很慢", "late", "味道很好", "味道", "很好", "tasty"]
    model = build_run({"label": list("aaaabbbb"), "text": texts}).model
    reasons = list_reasons(model, ["late", "送餐很慢", "tasty", "味道 tasty"])
    assert reasons == ["late", "送餐, 很慢", "tasty", "味道, tasty"]


def test_words_precede_a_larger_bernoulli_baseline_in_reasons_and_headline():
    texts = ["ok"] * 3 + ["a very long complaint about the delayed luggage"] * 3
    model = build_run({"label": ["short"] * 3 + ["long"] * 3, "text": texts}, text_model="bernoulli").model
    assert list_reasons(model, ["ok", "unseen"]) == ["ok, (the baseline)", "(the baseline)"]
    assert summarize_prediction(explain_example(model, Example("ok"))).endswith("because of “ok”, after a head start.")
    assert summarize_prediction(explain_example(model, Example("long"))).endswith("mostly because of its head start.")


def test_cooccurring_pairs_are_typed_words():
    texts = ["gifts cards now"] * 3 + ["win now"] * 9 + ["lunch"] * 5
    run = build_run({"label": ["spam"] * 12 + ["ham"] * 5, "text": texts}, stem="english", ngrams=(3,), pairs=True)
    explanation = explain_example(run.model, Example("Gifts gift cards now"))
    pairs = find_cooccurring_pairs(run.training, explanation, competing_class=0)
    assert [(pair.first_term, pair.second_term, pair.observed_count) for pair in pairs] == [("gifts", "cards", 3)]
