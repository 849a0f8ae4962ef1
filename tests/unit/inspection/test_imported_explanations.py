"""The steps, reasons, tipping points and hand-outs of an imported model, checked against the original."""

import csv
import json
import math
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from sklearn.pipeline import make_pipeline

from nbcore import NaiveBayes
from nbcore.cli.main import run_command_line
from nbcore.data.example import Example
from nbcore.inspection.explanation import explain_example
from nbcore.inspection.typed_words import build_whole_word_model
from nbcore.inspection.word_attribution import group_terms_by_word
from nbcore.inspection.word_counterfactuals import find_words_to_add, find_words_to_mask, has_word_counterfactuals
from nbcore.persistence.model_file import load_model, serialize_model
from nbcore.presentation.score_breakdown import build_score_breakdown_table
from nbcore.presentation.stepper import build_breakdown_steps
from nbcore.presentation.word_table import build_term_parameter_table
from nbcore.text.sklearn_tokenizer import AnalyzerOptions, SklearnTokenizer
from nbcore.training.pretrained_study import PretrainedStudy
from tests.support.sklearn_models import draw_messages, fit_tfidf_pipeline

MESSAGE = "Free free cash, the late flight"


@pytest.mark.parametrize(
    ("options", "message", "expected_ranges"),
    [
        ({"strip_accents": "unicode"}, "ﬁne İİ cafe\u0301 ok", ["ﬁne", "İİ", "cafe\u0301", "ok"]),
        ({"token_pattern": r"#(\w+)"}, "a #Tag", ["Tag"]),
        ({"analyzer": "char", "ngram_range": (2, 2)}, "A  b", ["A  ", "  b"]),
        ({"analyzer": "char_wb", "ngram_range": (3, 5)}, "x  Yz", ["x", "Yz", "Yz", "Yz"]),
    ],
)
def test_tokens_have_the_ranges_of_the_typed_text(options, message, expected_ranges):
    tokens = SklearnTokenizer(options=AnalyzerOptions(**options)).tokenize_message(message)
    assert [message[start:end] for _, start, end in tokens] == expected_ranges


def test_waterfall_of_normalized_complement_weights_is_magnified():
    pipeline, _, _ = fit_tfidf_pipeline(ComplementNB(norm=True), ngram_range=(1, 2))
    figure = NaiveBayes.from_sklearn(pipeline).explain(MESSAGE).plot_waterfall()
    bars = figure.data[0]
    assert max(map(abs, bars.x)) > 0.2 * np.ptp(figure.layout.xaxis.range)
    for label, width in zip(bars.text[:-1], bars.x, strict=False):
        assert np.log(float(label[2:])) == pytest.approx(abs(width), rel=0.06)


@pytest.mark.parametrize("classifier", [MultinomialNB(alpha=0.3), ComplementNB(norm=True)])
def test_each_step_shows_its_weight_and_evaluates_to_its_factor(classifier):
    pipeline, _, _ = fit_tfidf_pipeline(classifier, sublinear_tf=True)
    explanation = NaiveBayes.from_sklearn(pipeline).explain(MESSAGE)
    weights = pipeline[0].transform([MESSAGE]).toarray()[0]
    expected_weights = {term: weights[index] for term, index in pipeline[0].vocabulary_.items() if weights[index]}
    assert {term["feature"]: term["weight"] for term in explanation.as_dict()["terms"]} == pytest.approx(
        expected_weights
    )
    labels, formulas, _, logs = build_score_breakdown_table(explanation, [0])[:-3].to_pydict().values()
    assert sum(logs) == pytest.approx(pipeline[-1].predict_joint_log_proba([weights])[0, 0])
    steps = build_breakdown_steps(explanation, [0])
    for label, formula, log_factor, step in list(zip(labels, formulas, logs, steps, strict=False))[1:]:
        term, weight = re.fullmatch(r"(\w+).* \(weight (.*)\)", label).groups()
        assert float(weight) == pytest.approx(expected_weights[term], rel=1e-4)
        factor = eval(formula.replace("×", "*").replace("^", "**").replace(",", ""))
        assert math.log(factor) == pytest.approx(log_factor, rel=1e-3)
        assert formula.endswith(f"^{step.lines[0].power}")


def test_alpha_and_the_parameter_sheet_follow_the_original():
    pipeline, messages, labels = fit_tfidf_pipeline(ngram_range=(1, 2), max_features=40)
    imported = NaiveBayes.from_sklearn(pipeline).set_params(alpha=4)
    classifier = pipeline[-1]
    # An empty batch recomputes the parameters from the same counts.
    classifier.set_params(alpha=4).partial_fit(np.zeros((1, 40)), labels[:1], sample_weight=[1e-300])
    np.testing.assert_allclose(imported.predict_proba(messages), pipeline.predict_proba(messages), atol=1e-9)
    sheet = build_term_parameter_table(imported.model_).to_pandas().set_index("word")
    sheet = sheet.loc[pipeline[0].get_feature_names_out()]
    np.testing.assert_allclose(sheet["IDF"], pipeline[0].idf_)
    np.testing.assert_allclose(sheet["TF-IDF in delay"], classifier.feature_count_[1])
    np.testing.assert_allclose(sheet["P(word | delay)"], np.exp(classifier.feature_log_prob_[1]))


def test_character_ngrams_display_their_spaces():
    imported = NaiveBayes.from_sklearn(fit_tfidf_pipeline(analyzer="char_wb", ngram_range=(4, 4))[0])
    labels = build_score_breakdown_table(imported.explain("cash"), [0])["term"].to_pylist()
    assert [label.split()[0] for label in labels[1:4]] == ["␣cas", "cash", "ash␣"]
    assert {"␣cas", "ash␣"} <= set(build_term_parameter_table(imported.model_)["word"].to_pylist())
    assert "␣cas" in build_whole_word_model(imported.model_, None).counts.term_counts.vocabulary.ids


def test_masking_a_word_renormalizes_the_other_weights():
    pipeline, _, _ = fit_tfidf_pipeline()
    model = NaiveBayes.from_sklearn(pipeline).model_
    masked = explain_example(model, Example(MESSAGE), ["free"])
    np.testing.assert_allclose(masked.posterior, pipeline.predict_proba(["cash, the late flight"])[0])
    assert not has_word_counterfactuals(model)


def test_masking_a_word_removes_the_ngrams_around_it():
    model = NaiveBayes.from_sklearn(fit_tfidf_pipeline(ngram_range=(1, 3))[0]).model_
    masked = explain_example(model, Example("late flight crew"), ["flight"])
    assert [token.term for token in masked.unmasked_tokens] == ["late", "crew"]


def test_banned_terms_and_test_rows_leave_the_saved_scores_unchanged():
    pipeline, messages, labels = fit_tfidf_pipeline(ngram_range=(1, 2), min_df=2)
    model = NaiveBayes.from_sklearn(pipeline).model_
    test_file = pd.DataFrame({"text": messages, "label": ["new", *labels[1:]]}).to_csv(index=False).encode()
    run = PretrainedStudy(model, test_file).run(model.settings.with_changes(banned=("cash",)))
    loaded = load_model(serialize_model(run.model))
    assert [term for term in loaded.counts.term_counts.vocabulary.ids if "cash" in term.split()] == []
    scores = loaded.compute_log_scores(loaded.encode_features(run.training.dataset.features))
    np.testing.assert_allclose(scores, run.test_scores)


@pytest.mark.parametrize("classifier", [MultinomialNB(), BernoulliNB()])
@pytest.mark.parametrize("ngram_range", [(1, 1), (1, 2)])
def test_tipping_points_of_a_count_pipeline_change_the_original(classifier, ngram_range):
    messages, labels = draw_messages(np.random.default_rng(0), 200)
    pipeline = make_pipeline(CountVectorizer(ngram_range=ngram_range), clone(classifier)).fit(messages, labels)
    model = NaiveBayes.from_sklearn(pipeline).model_
    assert has_word_counterfactuals(model)
    words = ["free", "cash", "late", "crew", "report"]
    message = " ".join(words)
    explanation = explain_example(model, Example(message))
    [original_class] = pipeline.predict([message])
    assert pipeline.predict([" ".join([message, *find_words_to_add(explanation, model).terms])]) != original_class
    # An unknown word in the gap stops its neighbors from forming a pair.
    changing_sets = [
        set(subset)
        for size in range(1, 6)
        for subset in combinations(words, size)
        if pipeline.predict([" ".join("zz" if word in subset else word for word in words)]) != original_class
    ]
    masked_words = set(find_words_to_mask(explanation).terms)
    assert masked_words in changing_sets
    assert len(masked_words) == len(changing_sets[0])


@pytest.mark.parametrize("options", [{}, {"analyzer": "char_wb", "ngram_range": (2, 3)}])
def test_commands_open_an_imported_model(options, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pipeline, messages, labels = fit_tfidf_pipeline(**options)
    imported = NaiveBayes.from_sklearn(pipeline)
    imported.save("model.nbmodel")
    pd.DataFrame({"review": messages, "topic": labels}).to_csv("test.csv", index=False)

    assert run_command_line(["explain", "model.nbmodel", "--text", MESSAGE, "--json"]) == 0
    posterior = json.loads(capsys.readouterr().out)["posterior"]
    np.testing.assert_allclose(list(posterior.values()), pipeline.predict_proba([MESSAGE])[0], atol=1e-9)

    assert run_command_line(["predict", "model.nbmodel", "test.csv", "-o", "scored.csv"]) == 0
    with open("scored.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    np.testing.assert_allclose([float(row["P(bags)"]) for row in rows], pipeline.predict_proba(messages)[:, 0])
    for message, row in zip(messages, rows, strict=True):
        by_word = group_terms_by_word(imported.explain(message))
        contributions = by_word.compute_contributions(*by_word.ranked_classes[:2])
        if (
            contributions.max(initial=0) > 1e-6
            and np.count_nonzero(np.isclose(contributions, contributions.max())) == 1
        ):
            assert row["reasons"].lstrip("'").startswith(by_word.terms[contributions.argmax()].feature)

    assert run_command_line(["report", "model.nbmodel", "--test-file", "test.csv", "-o", "report.html"]) == 0
    assert "TfidfVectorizer, MultinomialNB" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert run_command_line(["report", "model.nbmodel", "-o", "workbook.xlsx"]) == 2
    assert run_command_line(["train", "model.nbmodel", "test.csv", "-o", "larger.nbmodel"]) == 2
    errors = capsys.readouterr().err
    assert "plain counts" in errors
    assert "imported from scikit-learn" in errors
