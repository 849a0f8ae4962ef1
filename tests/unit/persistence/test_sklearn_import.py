"""An imported model scores as the scikit-learn original does, before and after `save` and `load`."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OrdinalEncoder

from nbcore import NaiveBayes
from nbcore.errors import InputError
from nbcore.estimator.dashboard_project import serialize_dashboard_project
from nbcore.inspection.word_attribution import group_terms_by_word
from nbcore.persistence.project_file import load_project
from nbcore.streaming.table_scoring import predict_table, sample_test_table
from nbcore.training.cache import Cache
from nbcore.training.pretrained_study import PretrainedStudy
from nbcore.training.project import Project
from tests.support.sklearn_models import draw_category_table, draw_messages

LABEL_SETS = [["b", "a10", "a9"], [10, -1, 2], [True, False], [1.0, 3.0], ["Spam", "spam", "NA"], ["10", "9"]]
EDGE_MESSAGES = ["", " ", "!!!", "unseen zzz", "free free free FREE", "\u0301 ﬁne  İİ\n\nthe the"]

pytestmark = pytest.mark.filterwarnings("ignore:.*(will not be used|inconsistent|Upper case|alpha too small)")


def choose_option(rng, *options):
    return options[rng.integers(len(options))]


def draw_sample_weights(rng, row_count):
    return choose_option(rng, None, None, rng.uniform(0.1, 3, row_count), rng.dirichlet(np.ones(row_count)))


def draw_classifier_options(rng, class_count):
    smoothing = choose_option(rng, {}, {"alpha": 0.01}, {"alpha": 7.5}, {"alpha": 0, "force_alpha": False})
    return smoothing | choose_option(rng, {}, {"fit_prior": False}, {"class_prior": rng.uniform(0.1, 1, class_count)})


def draw_text_pipeline(rng, class_count):
    options = {
        "analyzer": choose_option(rng, "word", "word", "word", "char", "char_wb"),
        "lowercase": choose_option(rng, True, True, False),
        "strip_accents": choose_option(rng, None, "ascii", "unicode"),
        "token_pattern": choose_option(rng, r"(?u)\b\w\w+\b", r"\S+", r"\b(\w)\w*", r"[a-z']+|\d+", r"\w+(?: \w+)?"),
        "stop_words": choose_option(rng, None, "english", ["free", "the", "好吃"]),
        "ngram_range": choose_option(rng, (1, 1), (1, 1), (1, 2), (2, 2), (1, 3), (3, 5)),
        "binary": choose_option(rng, False, False, True),
        "dtype": choose_option(rng, np.float64, np.float64, np.float32),
    }
    vocabulary = {"vocabulary": ["prize", "cash", "never", "e", "free cash", "re", "bag"]}
    options |= choose_option(rng, {}, {}, {"max_features": 12}, {"max_df": 0.4}, {"min_df": 2}, vocabulary)
    if "min_df" in options:
        options["ngram_range"] = (1, 2)
    weighting = {
        "norm": choose_option(rng, "l2", "l1", None),
        "use_idf": choose_option(rng, True, True, False),
        "smooth_idf": "vocabulary" in options or choose_option(rng, True, False),
        "sublinear_tf": choose_option(rng, False, True),
    }
    transformers = choose_option(
        rng,
        [CountVectorizer(**options)],
        [TfidfVectorizer(**options, **weighting)],
        [CountVectorizer(**options), TfidfTransformer(**weighting)],
    )
    classifier_options = draw_classifier_options(rng, class_count)
    # At alpha 1e-10, scikit-learn's own subtractions lose more precision than the tolerance.
    smoothed_options = classifier_options | {"alpha": classifier_options.get("alpha") or 1}
    classifier = choose_option(
        rng,
        MultinomialNB(**classifier_options),
        MultinomialNB(**classifier_options),
        BernoulliNB(**smoothed_options),
        ComplementNB(**smoothed_options, norm=choose_option(rng, False, True)),
    )
    return Pipeline([*((f"step{index}", step) for index, step in enumerate(transformers)), ("nb", classifier)])


def assert_same_results(original, imported, rows):
    expected = original.predict_proba(rows)
    np.testing.assert_allclose(imported.predict_proba(rows), expected, rtol=0, atol=1e-9)
    assert [(type(label), label) for label in imported.classes_.tolist()] == [
        (type(label), label) for label in original.classes_.tolist()
    ]
    # In a tie up to rounding error, the original's prediction depends on the order of summation.
    gaps = np.diff(np.sort(expected)[:, -2:])[:, 0]
    is_decided = (gaps == 0) | (gaps > 1e-12)
    assert imported.predict(rows)[is_decided].tolist() == original.predict(rows)[is_decided].tolist()
    for index in range(8):
        explanation = imported.explain(rows[index : index + 1] if hasattr(rows, "columns") else rows[index])
        np.testing.assert_allclose(explanation.posterior, expected[index], rtol=0, atol=1e-9)
        by_word = group_terms_by_word(explanation)
        np.testing.assert_allclose(by_word.baseline + by_word.log_likelihoods.sum(axis=0), explanation.scores)


def assert_round_trip(original, rows, tmp_path, **options):
    imported = NaiveBayes.from_sklearn(original, **options)
    assert_same_results(original, imported, rows)
    imported.save(tmp_path / "model.nbmodel")
    assert_same_results(original, NaiveBayes.load(tmp_path / "model.nbmodel"), rows)
    return imported


@pytest.mark.parametrize("seed", range(60))
def test_text_pipeline_has_the_same_posteriors(seed, tmp_path):
    rng = np.random.default_rng(seed)
    classes = np.array(choose_option(rng, *LABEL_SETS))
    messages, labels = draw_messages(rng, 80, len(classes))
    pipeline = draw_text_pipeline(rng, len(classes))
    pipeline.fit(messages[:60], classes[labels[:60]], nb__sample_weight=draw_sample_weights(rng, 60))
    assert_round_trip(pipeline, EDGE_MESSAGES + messages[55:], tmp_path)


@pytest.mark.parametrize("seed", range(10))
def test_gaussian_model_has_the_same_posteriors(seed, tmp_path):
    rng = np.random.default_rng(seed)
    labels = np.arange(60) % 3
    rows = (rng.normal(size=(60, 4)) + labels[:, None]) * [1, 1e3, 1e-3, 0]
    rows[labels == 0, 2] = 0.001
    rows = choose_option(rng, rows, pd.DataFrame(rows, columns=list("wxyz")))
    original = GaussianNB(
        var_smoothing=choose_option(rng, 1e-9, 1e-11, 0.1), priors=choose_option(rng, None, [0.2, 0.3, 0.5])
    )
    assert_round_trip(original.fit(rows, labels, draw_sample_weights(rng, 60)), rows, tmp_path)


def test_gaussian_model_scores_a_file_with_boolean_columns():
    table, labels = draw_category_table(np.random.default_rng(0), 80)
    table = pd.get_dummies(table)
    original = GaussianNB(var_smoothing=0.1).fit(table, labels)
    model = NaiveBayes.from_sklearn(original).model_
    run = PretrainedStudy(model, table.assign(label=labels).to_csv(index=False).encode()).run(model.settings)
    np.testing.assert_allclose(run.test_posterior, original.predict_proba(table), rtol=0, atol=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_categorical_pipeline_has_the_same_posteriors(seed, tmp_path):
    rng = np.random.default_rng(seed)
    table, labels = draw_category_table(rng, 80)
    encoder_options = choose_option(rng, {}, {"min_frequency": 10}, {"max_categories": 2})
    classifier_options = draw_classifier_options(rng, 2) | {"min_categories": choose_option(rng, None, 6)}
    rows = table.copy()
    if seed % 2:
        encoder_options |= {"handle_unknown": "use_encoded_value", "unknown_value": 7, "encoded_missing_value": 6}
        classifier_options["min_categories"] = 8
        table.loc[:9, "plan"] = np.nan
        rows.loc[:2, "plan"] = np.nan
        rows.loc[2:4, "region"] = "Venus"
        rows.loc[5:7, "region"] = rows.loc[5:7, "region"].str.swapcase()
    pipeline = Pipeline([("encoder", OrdinalEncoder(**encoder_options)), ("nb", CategoricalNB(**classifier_options))])
    pipeline.fit(table, labels, nb__sample_weight=draw_sample_weights(rng, 80))
    assert_round_trip(pipeline, rows, tmp_path)


@pytest.mark.parametrize("feature_names", [None, ["width", "height"]])
@pytest.mark.parametrize("original", [GaussianNB(), make_pipeline(OrdinalEncoder(), CategoricalNB())])
def test_table_with_integer_column_labels_is_read_by_position(original, feature_names, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).integers(4, size=(30, 2)), columns=[3, 1])
    original.fit(table, np.arange(30) % 2)
    imported = assert_round_trip(original, table, tmp_path, feature_names=feature_names)
    np.testing.assert_allclose(imported.explain(table.iloc[0]).posterior, original.predict_proba(table)[0], atol=1e-9)


def fit_category_pipeline(categories):
    """Return a pipeline in which each of `categories`, and any other value, has its own posterior."""
    values = np.repeat(np.array(categories, object), np.arange(len(categories)) + 2)
    labels = np.append(0, values[1:] == values[:-1])
    missing_code = len(categories) + 1
    encoder = OrdinalEncoder(
        handle_unknown="use_encoded_value", unknown_value=len(categories), encoded_missing_value=missing_code
    )
    pipeline = make_pipeline(encoder, CategoricalNB(min_categories=missing_code + 1))
    return pipeline.fit(pd.DataFrame({"plan": values}), labels)


@pytest.mark.parametrize("categories", [["red", "é", "1", "true", np.nan], ["red", "red ", " blue", "?", "", "NA"]])
def test_string_category_must_match_exactly(categories, tmp_path):
    original = fit_category_pipeline(categories)
    variants = [" red", "red ", "blue", "e\u0301", "1.0", "TRUE", "NA", "null", "?", "", " ", np.nan]
    rows = pd.DataFrame({"plan": [*categories, *variants]})
    expected = original.predict_proba(rows)
    imported = assert_round_trip(original, rows, tmp_path)
    posteriors = [imported.explain({"plan": value}).posterior for value in rows["plan"]]
    np.testing.assert_allclose(posteriors, expected, rtol=0, atol=1e-9)
    project = load_project(serialize_dashboard_project(imported.model_, rows, np.arange(len(rows)) % 2), "model", {})
    np.testing.assert_allclose(project.run.test_posterior, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("categories", "content"),
    [
        (["red", "blue", np.nan], "label,plan\n0,red\n1,red \n0,NA\n1,\n0,?\n1,blue\n"),
        ([" red", " ?", np.nan], "label, plan\n0, red\n1, ?\n0, green\n1, red\n"),
    ],
)
def test_categories_of_a_delimited_file_are_read_as_pandas_reads_them(categories, content):
    original = fit_category_pipeline(categories)
    expected = original.predict_proba(pd.read_csv(io.StringIO(content), header=0, names=["label", "plan"])[["plan"]])
    model = NaiveBayes.from_sklearn(original).model_
    run = PretrainedStudy(model, content.encode()).run(model.settings)
    np.testing.assert_allclose(run.test_posterior, expected, rtol=0, atol=1e-9)
    scored = predict_table(sample_test_table(run.training), model, Cache())
    np.testing.assert_allclose(model.compute_log_scores(scored.batch.encoded), run.test_scores)


def test_unknown_category_without_a_code_is_left_out():
    table, labels = draw_category_table(np.random.default_rng(0), 80)
    imported = NaiveBayes.from_sklearn(make_pipeline(OrdinalEncoder(), CategoricalNB()).fit(table, labels))
    other_columns = table.drop(columns="plan")
    expected = make_pipeline(OrdinalEncoder(), CategoricalNB()).fit(other_columns, labels).predict_proba(other_columns)
    np.testing.assert_allclose(imported.predict_proba(table.assign(plan="weekly")), expected, atol=1e-12)


@pytest.mark.parametrize(
    "original",
    [
        MultinomialNB(),
        BernoulliNB(),
        ComplementNB(),
        CategoricalNB(),
        make_pipeline(TfidfTransformer(), ComplementNB()),
    ],
)
def test_model_of_counts_takes_names_from_the_argument_or_the_table(original, tmp_path):
    rng = np.random.default_rng(0)
    counts, labels = rng.poisson([1, 2, 0.5, 0], (40, 4)), np.arange(40) % 2
    names = ["win", "New York", "cash", "absent"]
    imported = assert_round_trip(original.fit(counts, labels), counts, tmp_path, feature_names=names)
    assert imported.feature_names_in_.tolist() == names
    table = pd.DataFrame(counts, columns=names)
    assert_round_trip(original.fit(table, labels), table, tmp_path)


@pytest.mark.parametrize(
    "original",
    [
        MultinomialNB(),
        BernoulliNB(),
        ComplementNB(norm=True),
        make_pipeline(TfidfTransformer(), MultinomialNB()),
    ],
)
def test_model_of_counts_scores_fractional_counts(original, tmp_path):
    rng = np.random.default_rng(0)
    names = ["win", "New York", "cash", "好吃"]
    weights, labels = rng.poisson(1, (40, 4)) * rng.choice([1, 0.3, 1e-8, 2 / 3], (40, 4)), np.arange(40) % 2
    imported = assert_round_trip(original.fit(weights, labels), weights, tmp_path, feature_names=names)
    expected = original.predict_proba(weights)
    matrix = sparse.csr_array(weights)
    np.testing.assert_allclose(imported.predict_proba(matrix), expected, rtol=0, atol=1e-9)
    np.testing.assert_allclose(imported.explain(matrix[0]).posterior, expected[0], rtol=0, atol=1e-9)
    np.testing.assert_allclose(
        imported.explain("cash×0.25 · win · win").posterior, original.predict_proba([[2, 0, 0.25, 0]])[0], atol=1e-9
    )
    assert ">cash×0.33<" in imported.explain({"cash": 1 / 3})._repr_html_()
    table_file = pd.DataFrame(weights, columns=names).assign(label=labels).to_csv(index=False).encode()
    for project in (
        Project(PretrainedStudy(imported.model_, table_file), "model", imported.model_.settings),
        load_project(serialize_dashboard_project(imported.model_, matrix, labels), "model", {}),
    ):
        np.testing.assert_allclose(project.run.test_posterior, expected, rtol=0, atol=1e-9)
    with pytest.raises(InputError, match="0 or more"):
        imported.predict(-weights)


def test_fractional_count_is_refused_if_it_may_be_below_binarize():
    original = BernoulliNB(binarize=0.5).fit([[1, 0], [0, 1]], [0, 1])
    with pytest.raises(InputError, match="whole numbers"):
        NaiveBayes.from_sklearn(original, feature_names=["a", "b"]).predict(np.array([[0.3, 0]]))


def test_count_above_one_is_refused_without_binarize(tmp_path):
    rows = pd.DataFrame({"a": [1, 0, 1] * 5, "b": [0, 1, 1] * 5})
    assert_round_trip(BernoulliNB(binarize=None).fit(rows, [0, 1, 1] * 5), rows, tmp_path)
    imported = NaiveBayes.load(tmp_path / "model.nbmodel")
    for counts in (rows * [1, 2], sparse.csr_array([[1, 2]]), [[1, 2]], [{"b": 2}]):
        with pytest.raises(InputError, match=r"“b” holds 2.*binarize=None"):
            imported.predict(counts)
    with pytest.raises(InputError, match="binarize=None"):
        imported.explain({"a": 3})
    with pytest.raises(InputError, match="binarize=None"):
        PretrainedStudy(imported.model_, b"a,b,label\n2,0,1\n0,1,0\n").run(imported.model_.settings)


def test_search_imports_its_best_estimator(tmp_path):
    messages, labels = draw_messages(np.random.default_rng(0), 60)
    pipeline = Pipeline([("text", make_pipeline(TfidfVectorizer())), ("skip", "passthrough"), ("nb", MultinomialNB())])
    search = GridSearchCV(pipeline, {"nb__alpha": [0.2, 50]}, cv=2).fit(messages, labels)
    assert assert_round_trip(search, messages, tmp_path).alpha == search.best_params_["nb__alpha"]


def truncate_words(text):
    return [word[:4] for word in text.lower().split()]


class TruncatingVectorizer(CountVectorizer):
    def build_analyzer(self):
        return truncate_words


@pytest.mark.parametrize(
    ("vectorizer", "expected_name"),
    [
        (TfidfVectorizer(tokenizer=truncate_words, ngram_range=(1, 2)), "tokenizer=truncate_words"),
        (CountVectorizer(analyzer=truncate_words), "analyzer=truncate_words"),
        (CountVectorizer(preprocessor=lambda text: text[::-1]), "preprocessor=<lambda>"),
        (TruncatingVectorizer(), "TruncatingVectorizer.build_analyzer"),
    ],
)
def test_custom_code_runs_in_process_and_save_names_it(vectorizer, expected_name, tmp_path):
    messages, labels = draw_messages(np.random.default_rng(0), 60)
    pipeline = make_pipeline(vectorizer, MultinomialNB()).fit(messages, labels)
    imported = NaiveBayes.from_sklearn(pipeline)
    assert_same_results(pipeline, imported, EDGE_MESSAGES + messages)
    with pytest.raises(InputError, match=expected_name):
        imported.save(tmp_path / "model.nbmodel")
    assert not list(tmp_path.iterdir())
