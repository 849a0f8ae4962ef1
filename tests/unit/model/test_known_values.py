"""Model outputs against hand-computed and published values."""

import math

import numpy as np
import pytest

from nbcore import InputError, NaiveBayes, Settings, Study
from nbcore.data.diagnostics.quality import EmptyMessages, LeakedTestRows
from nbcore.data.example import Example
from nbcore.datasets import FOUR_MESSAGE_ROWS
from nbcore.diagnostics.data_quality import check_data_quality
from nbcore.formatting.numbers import format_class_probability, format_percent
from nbcore.inspection.explanation import explain_example
from nbcore.metrics.classification import ClassificationMetrics
from nbcore.numerics import compute_log_odds
from nbcore.presentation.score_breakdown import build_score_breakdown_rows, build_score_breakdown_table
from nbcore.presentation.summaries import format_contribution_label, summarize_prediction
from nbcore.presentation.word_table import build_term_parameter_table
from tests.support.strategies import build_run

TEXTBOOK_SETTINGS = Settings(tokenizer="classic", split="shuffle", seed=1)


def fit_two_messages(**settings):
    return NaiveBayes(**settings).fit(["lunch", "prize"], ["ham", "spam"])


@pytest.fixture(scope="module")
def sms_study(real_data):
    return Study.of_path(real_data / "sms_5572.csv", TEXTBOOK_SETTINGS)


def test_explanation_matches_four_message_example():
    labels, messages = zip(*FOUR_MESSAGE_ROWS, strict=True)
    explanation = NaiveBayes(tokenizer="classic").fit(messages, labels).explain("cash winner free")
    likelihood = explanation.model.text_likelihood
    assert likelihood.vocabulary_size == 13
    assert likelihood.class_token_counts.tolist() == [14, 12]
    assert np.exp(explanation.scores) == pytest.approx([2 * 1 * 3 / 27**3 / 2, 3 * 2 * 5 / 25**3 / 2], rel=1e-9)
    assert round(explanation.posterior[1], 6) == 0.862987
    assert build_score_breakdown_rows(explanation, [1])[2] == ["cash", "(2 + 1) / (12 + 1 × 13)", "0.12", "0.06"]
    assert summarize_prediction(explanation) == "Spam, 86.3%, mostly because of “winner” and “free”."


def test_explanation_matches_noisy_label_example():
    messages = ["enlarge pencils cheap phone"] * 10 + ["parents pack pencils tomorrow"] * 10
    explanation = NaiveBayes().fit(messages, ["spam"] * 9 + ["ham"] * 11).explain("pencils and markers cheap phone")
    assert [item.feature for item in explanation.ignored] == ["and", "markers"]
    assert round(explanation.posterior[1], 6) == 0.966031


def test_sms_parameters_match_textbook(sms_study):
    run = sms_study.run(TEXTBOOK_SETTINGS)
    model = run.model
    assert model.counts.class_counts.tolist() == [3858, 600]
    assert run.evaluation.row_count == 1114
    assert model.prior.tolist() == [0.8654104979811574, 0.13458950201884254]
    assert model.text_likelihood.vocabulary_size == 8448
    assert model.text_likelihood.class_token_counts.tolist() == [54532, 14081]
    # The count and the probability in ham, and then in spam.
    parameters = {row["word"]: list(row.values())[1:5] for row in build_term_parameter_table(model).to_pylist()}
    assert len(parameters) == 8448
    assert parameters["free"] == pytest.approx([47, 0.00076215, 169, 0.00754583], abs=5e-9)
    assert parameters["claim"] == pytest.approx([0, 0.0000158781, 90, 0.00403924], abs=5e-9)
    assert round(parameters["claim"][1], 10) == 0.0000158781
    assert round(run.evaluation.accuracy, 4) == 0.9794
    [leak] = [diagnostic for diagnostic in check_data_quality(run) if isinstance(diagnostic, LeakedTestRows)]
    assert len(leak.row_indices) == 114


@pytest.mark.parametrize(
    ("text_model", "default_confusion", "low_alpha_confusion", "spam_probability", "decimals", "tie_count"),
    [
        ("multinomial", [[961, 6], [17, 130]], [[960, 7], [13, 134]], 0.99873862, 8, 0),
        ("bernoulli", [[967, 0], [29, 118]], [[965, 2], [14, 133]], 0.00000386329, 11, 0),
        ("complement", [[945, 22], [13, 134]], [[954, 13], [10, 137]], 0.99980362, 8, 4),
    ],
)
def test_sms_results_match_textbook(
    sms_study, text_model, default_confusion, low_alpha_confusion, spam_probability, decimals, tie_count
):
    settings = TEXTBOOK_SETTINGS.with_changes(text_model=text_model)
    run = sms_study.run(settings)
    assert run.evaluation.confusion.tolist() == default_confusion
    assert round(explain_example(run.model, Example("cash winner free")).posterior[1], decimals) == spam_probability
    assert run.model.compute_top_class_mask(run.test_scores).all(axis=1).sum() == tie_count
    assert sms_study.run(settings.with_changes(alpha=0.1)).evaluation.confusion.tolist() == low_alpha_confusion


def test_iris_results_match_known_values(real_data):
    study = Study.of_path(real_data / "Iris.csv", Settings())
    confusion = study.run(Settings(split="shuffle", seed=1)).evaluation.confusion
    assert confusion.tolist() == [[10, 0, 0], [0, 13, 0], [0, 2, 5]]
    model = study.run(Settings(test_size=0)).model
    assert model.gaussians.mean[:, 2] == pytest.approx([1.464, 4.26, 5.552], abs=1e-9)
    assert model.gaussians.variance[:, 2] == pytest.approx([0.029504, 0.2164, 0.298496], abs=1e-9)
    example = Example(values=dict(zip(model.kinds, (6.0, 3.0, 4.8, 1.8), strict=True)))
    assert round(explain_example(model, example).posterior[2], 6) == 0.806816
    petal_model = study.run(Settings(test_size=0, features=("PetalLengthCm", "PetalWidthCm"))).model
    assert round(explain_example(petal_model, example).posterior[2], 6) == 0.860927


@pytest.mark.parametrize("text_model", ["multinomial", "bernoulli", "complement"])
def test_zero_alpha_gives_certainty_or_no_prediction(text_model):
    estimator = fit_two_messages(alpha=0, text_model=text_model)
    assert estimator.predict_proba(["prize", "lunch prize"]).tolist() == [[0, 1], [0, 0]]
    assert estimator.predict(["prize", "lunch prize"]).tolist() == ["spam", None]
    assert summarize_prediction(estimator.explain("prize")).startswith("Spam, 100%")
    explanation = estimator.explain("lunch prize")
    assert explanation.prediction is None
    assert "every class is impossible" in summarize_prediction(explanation)
    assert explanation.as_dict()["terms"][0]["log_likelihood"]["spam"] is None


def test_posterior_of_long_message_does_not_underflow():
    message = "lunch " * 1000 + "prize " * 1001
    estimator = fit_two_messages()
    explanation = estimator.explain(message)
    assert explanation.posterior[1] == pytest.approx(2 / 3, abs=1e-9)
    assert estimator.predict_proba([message])[0, 1] == pytest.approx(2 / 3, abs=1e-9)
    # 1/2 × (1/3)^1000 × (2/3)^1001 = 2^1000 / 3^2001
    assert round(2**1000 * 10**657 / 3**2001) == 2043
    assert build_score_breakdown_rows(explanation, [1])[-3] == ["Joint score", "", "", "2.043 × 10⁻⁶⁵⁴"]


def test_summary_does_not_round_probability_to_certainty():
    explanation = fit_two_messages().explain("prize " * 60)
    assert compute_log_odds(explanation.scores, 1) == pytest.approx(60 * math.log(2))
    assert summarize_prediction(explanation).startswith("Spam, >99.99% (odds of over a trillion to 1)")
    assert format_class_probability(explanation.scores, 0) == "<0.01%"


def test_message_without_vocabulary_terms_is_tie():
    estimator = fit_two_messages()
    explanation = estimator.explain("zebra")
    assert explanation.prediction is None
    assert summarize_prediction(explanation) == "A tie between ham and spam: there are no known words."
    assert estimator.predict(["zebra", "prize lunch"]).tolist() == ["ham", "ham"]


def test_bernoulli_scores_absent_terms():
    messages = ["lunch"] * 3 + ["prize"]
    labels = ["ham"] * 3 + ["spam"]
    assert NaiveBayes().fit(messages, labels).explain("prize").posterior[1] == pytest.approx(10 / 19, abs=1e-9)
    explanation = NaiveBayes(text_model="bernoulli").fit(messages, labels).explain("prize")
    assert explanation.posterior[1] == pytest.approx(100 / 127, abs=1e-9)
    assert [format_contribution_label(term) for term in explanation.terms] == ["prize", "1 absent word"]


def test_complement_shows_weights_and_no_prior():
    explanation = fit_two_messages(text_model="complement").explain("prize")
    assert "weight for spam" in build_term_parameter_table(explanation.model).column_names
    assert "Prior" not in [row[0] for row in build_score_breakdown_rows(explanation, [0, 1])]
    assert not {"Prior", "Posterior"} & set(build_score_breakdown_table(explanation, [0, 1])["term"].to_pylist())


def test_explicit_priors_are_used_and_validated():
    estimator = NaiveBayes(priors=[0.7, 0.2, 0.1]).fit(["x", "y", "z"], ["a", "b", "c"])
    assert estimator.predict_proba(["unknown"])[0] == pytest.approx([0.7, 0.2, 0.1])
    with pytest.raises(InputError, match="negative"):
        fit_two_messages(priors=[-1, 2])


@pytest.mark.parametrize(
    ("settings", "expected_message"),
    [
        ({"catch": "junk"}, "catch setting .* 'junk'; use one of ham, spam"),
        ({"priors": {"ham": 1.0}}, "priors setting omits class 'spam'"),
    ],
)
def test_model_error_names_setting_and_class(settings, expected_message):
    with pytest.raises(InputError, match=expected_message):
        fit_two_messages(**settings)


def test_merge_error_names_setting_and_both_values():
    with pytest.raises(InputError, match=r"ngrams=\(2, 3\) vs\. \(\)"):
        fit_two_messages(ngrams=(3, 2)).merge(fit_two_messages())


@pytest.mark.parametrize("seed", range(20))
def test_split_keeps_single_row_class_in_training(seed):
    columns = {"label": list("aaaabbbbc"), "text": [f"word{row} here" for row in range(9)]}
    run = build_run(columns, test_size=0.3, seed=seed)
    assert run.model.counts.class_counts.tolist() == [3, 3, 1]
    assert format_percent(run.evaluation.recall[2]) == "n/a"


@pytest.mark.parametrize(
    ("labels", "predictions", "expected"),
    [([1, 1, 1, 0], [1, 0, 0, 0], [[1, 0], [2, 1]]), ([0, 1], [0, -1], [[1, 0, 0], [0, 0, 1]])],
)
def test_confusion_rows_are_true_classes(labels, predictions, expected):
    metrics = ClassificationMetrics.from_predictions(np.array(labels), np.array(predictions), class_count=2)
    assert metrics.confusion.tolist() == expected


def test_empty_text_cell_is_empty_message():
    run = Study(b"label,text\nham,lunch at noon today\nspam,\nspam,win a free prize\n").run(Settings(test_size=0))
    assert run.model.counts.class_counts.tolist() == [1, 2]
    assert "nan" not in run.model.text_likelihood.term_counts.vocabulary.ids
    [diagnostic] = [item for item in check_data_quality(run) if isinstance(item, EmptyMessages) and item.is_blank]
    assert diagnostic.row_indices.tolist() == [1]
