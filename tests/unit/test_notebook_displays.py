"""The HTML displays, DataFrames and Plotly figures of the Python interface."""

import copy
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from sklearn.datasets import load_iris
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import confusion_matrix
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from nbcore import InputError, NaiveBayes
from nbcore.text.tokenizer import NGRAM_DELIMITERS

MESSAGES = ["win a prize now", "winning prizes", "lunch at noon", "lunch now", "see you at noon"]
LABELS = ["Spam", "Spam", "ham", "ham", "ham"]
X, Y = load_iris(return_X_y=True, as_frame=True)
MARKUP = '<img src=x onerror="alert(1)">$a$'


class ParsedHtml(HTMLParser):
    """The `elements` of a fragment, as (tag, attributes), and its visible `text`."""

    def __init__(self, source):
        super().__init__()
        self.elements = []
        self.text = ""
        self.feed(re.sub(r"<style>.*?</style>", "", source, count=1, flags=re.DOTALL))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def list_styles(self, class_name):
        return [item.get("style") for _, item in self.elements if class_name in item.get("class", "").split()]


def test_explanation_html_has_verdict_whole_words_and_waterfall():
    explanation = NaiveBayes(stem="english").fit(MESSAGES, LABELS).explain("Winning prizes, lunch zebra")
    html = ParsedHtml(explanation._repr_html_())
    assert html.text.startswith(f"Spam, {explanation.posterior[0]:.1%}, mostly because of “winning” and “prizes”.")
    assert "Winning prizes, lunch zebra" in html.text
    assert "Left out: “zebra”" in html.text
    tints = [re.search(r"rgba\((\d+)", style)[1] for style in html.list_styles("nbx-word")[:3]]
    assert tints[0] == tints[1] != tints[2]
    # One bar for the prior, each known word and the posterior, with a width proportional to its log odds.
    widths = np.array([float(re.search(r"width: ([\d.]+)", style)[1]) for style in html.list_styles("nbx-bar")])
    contributions = explanation.to_frame()["contribution"]
    expected = np.abs([*contributions, contributions.sum()])
    np.testing.assert_allclose(widths / widths.sum(), expected / expected.sum(), atol=1e-3)
    assert repr(explanation) == f"<Explanation: 'Spam', {explanation.posterior[0]:.1%}, 3 terms>"


def test_model_html_has_classes_priors_and_discriminative_terms():
    model = NaiveBayes().fit(MESSAGES, LABELS)
    assert re.search(r"Spam 2 40\.0% [a-z ]*prize.* ham 3 60\.0% [a-z ]*lunch", ParsedHtml(model._repr_html_()).text)
    assert "Spam 2 50.0%" in ParsedHtml(model.set_params(priors="uniform")._repr_html_()).text
    assert re.search("Most telling columns.* removes petal", ParsedHtml(NaiveBayes().fit(X, Y)._repr_html_()).text)
    assert "And 18 more classes." in NaiveBayes().fit(X, np.arange(len(X)) % 30)._repr_html_()
    assert NaiveBayes()._repr_html_() is None


def test_model_html_lists_no_character_ngrams():
    text = ParsedHtml(NaiveBayes(ngrams=[3]).fit(MESSAGES, LABELS)._repr_html_()).text
    assert "lunch" in text
    assert NGRAM_DELIMITERS[0] not in text


def test_html_keeps_user_text_as_text_and_loads_nothing():
    rows = pd.DataFrame({"text": MESSAGES, MARKUP: [MARKUP, MARKUP, "b", "b", "b"]})
    labels = [MARKUP, MARKUP, "ham", "ham", "</div><script>"]
    model = NaiveBayes(kinds={"text": "text", MARKUP: "category"}, catch=MARKUP, threshold=0.2).fit(rows, labels)
    for display in (model, model.explain({"text": f"win {MARKUP} {{{{ 7 * 7 }}}}", MARKUP: MARKUP})):
        source = display._repr_html_()
        html = ParsedHtml(source)
        assert {tag for tag, _ in html.elements} <= {"div", "span", "i", "b", "br", "bdi"}
        assert not {"src", "href", "onerror"} & {name for _, item in html.elements for name in item}
        assert not re.search(r"url\(|@import", source)
        assert "mathjax_ignore" in html.elements[0][1]["class"]
        assert MARKUP in html.text
    assert "{{ 7 * 7 }}" in html.text


@pytest.mark.parametrize(
    ("settings", "message", "expected_text"),
    [
        ({"alpha": 0}, "prize lunch", "No winner"),
        ({"alpha": 0}, "prize", "Spam, 100%"),
        ({"priors": "uniform"}, "", "A tie between"),
        ({"text_model": "complement"}, "prize", "of the score"),
        ({"text_model": "bernoulli", "pairs": True, "ngrams": [3]}, "win a prize", "Empty message"),
        ({"calibrate": True}, "lunch " * 600, "600 more characters"),
    ],
)
def test_frames_sum_to_scores_and_displays_render(settings, message, expected_text):
    model = NaiveBayes(**settings).fit(MESSAGES * 3, LABELS * 3)
    explanation = model.explain(message)
    for by in ("word", "term"):
        log_scores = explanation.to_frame(by)[["log_score_Spam", "log_score_ham"]]
        np.testing.assert_allclose(log_scores.sum(), model.predict_joint_log_proba([message])[0])
    assert explanation.to_frame("term")["feature"].tolist()[1:] == [term.feature for term in explanation.terms]
    assert expected_text in ParsedHtml(explanation._repr_html_()).text
    assert not re.search(r"\b(nan|inf)\b", explanation._repr_html_() + model._repr_html_())
    assert re.fullmatch(r"<Explanation: .{1,60}>", repr(explanation))


def test_imported_model_frames_have_tfidf_weights_and_original_parameters():
    vectorizer, classifier = TfidfVectorizer(), MultinomialNB()
    model = NaiveBayes.from_sklearn(make_pipeline(vectorizer, classifier).fit(MESSAGES, LABELS))
    frame = model.explain("prize lunch lunch").to_frame("term").set_index("feature")
    expected = vectorizer.transform(["prize lunch lunch"]).toarray()[0]
    assert frame["weight"].dropna().to_dict() == pytest.approx(
        {term: expected[vectorizer.vocabulary_[term]] for term in ("prize", "lunch")}
    )
    sheet = model.get_parameter_sheet().set_index("word").loc[vectorizer.get_feature_names_out()]
    np.testing.assert_allclose(sheet[["P(word | Spam)", "P(word | ham)"]].T, np.exp(classifier.feature_log_prob_))
    assert "Imported from scikit-learn: TfidfVectorizer and MultinomialNB." in model._repr_html_()


def test_parameter_sheet_lists_terms_and_columns():
    sheet = NaiveBayes().fit(MESSAGES, LABELS).get_parameter_sheet().set_index("word")
    assert sheet.loc["noon", ["count in ham", "P(word | ham)"]].tolist() == [2, pytest.approx(3 / (9 + len(sheet)))]
    sheet = NaiveBayes().fit(X, Y).get_parameter_sheet()
    np.testing.assert_allclose(sheet["mean"], X.groupby(Y).mean().T.to_numpy().ravel())
    mixed = NaiveBayes(kinds={"text": "text"}).fit({"text": MESSAGES, "size": [1, 2, 3, 4, 5]}, LABELS)
    assert mixed.get_parameter_sheet()[["word", "mean"]].count().tolist() == [11, 2]


def test_confusion_matrix_counts_in_class_order():
    model = NaiveBayes().fit(MESSAGES, LABELS)
    rows = [*MESSAGES, "prize", "noon", "lunch", "win"]
    labels = [*LABELS, "ham", "ham", "other", None]
    figure = model.plot_confusion_matrix(rows, labels)
    expected = confusion_matrix(labels[:-1], model.predict(rows[:-1]))
    assert [int(re.search(r"\d+", text)[0]) for text in figure.data[1].text] == expected.ravel().tolist()
    assert figure.layout.yaxis.ticktext == ("Spam", "ham", "(not a class)")


def test_figures_are_valid_copyable_and_take_a_title():
    model = NaiveBayes(shapes={"petal width (cm)": "bins"}).fit(X, Y)
    map_options = {"rows": X, "labels": Y, "steps": 10}
    waterfall = model.explain(X.iloc[60]).plot_waterfall(against=0)
    assert "1 against 0:" in waterfall.data[0].hovertext[-1]
    for figure in (
        waterfall,
        model.plot_confusion_matrix(X, Y),
        model.probability_map(**map_options),
        model.probability_map(target=1, three_d=True, **map_options),
    ):
        assert type(figure) is go.Figure
        assert go.Figure(figure).to_json() == copy.deepcopy(figure).to_json()
        assert figure.update_layout(title="Mine").to_dict()["layout"]["title"] == {"text": "Mine"}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.explain("win").to_frame("stem"), "by cannot be 'stem'"),
        (lambda model: model.explain("win").plot_waterfall("eggs"), "against='eggs' is not a class"),
        (lambda model: model.explain("win").plot_waterfall("Spam"), "is the predicted class"),
        (lambda model: model.explain("win").plot_waterfall(max_bars=0), "max_bars cannot be 0"),
        (lambda model: model.plot_confusion_matrix(MESSAGES, LABELS[1:]), "5 rows but 4 labels"),
        (lambda model: model.plot_confusion_matrix(["win"], [1]), "none of the model's classes"),
    ],
)
def test_invalid_argument_is_rejected(call, message):
    with pytest.raises(InputError, match=message):
        call(NaiveBayes().fit(MESSAGES, LABELS))
