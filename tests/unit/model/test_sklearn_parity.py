"""Agreement of the model with scikit-learn, and between its own code paths."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB

from nbcore import NaiveBayes
from nbcore.data.example import convert_examples_to_features
from nbcore.inspection.explanation import explain_example
from nbcore.model.counts import SufficientStatistics
from tests.support.strategies import KINDS, alphas, build_run, generate_columns, generate_example, seeds, text_models

SKLEARN_CLASSES = {"multinomial": MultinomialNB, "bernoulli": BernoulliNB, "complement": ComplementNB}
TRANSFORM_NAMES = ["bell", "log", "bins"]


@given(
    seed=seeds,
    alpha=alphas,
    text_model=text_models,
    class_count=st.integers(2, 6),
    uses_pairs=st.booleans(),
    priors=st.sampled_from(["learnt", "uniform"]),
)
def test_text_models_match_sklearn(seed, alpha, text_model, class_count, uses_pairs, priors):
    columns = generate_columns(seed, row_count=19, class_count=class_count)
    test_messages = [*generate_columns(seed + 1)["text"], "", "zz aa"]
    vectorizer = CountVectorizer(ngram_range=(1, 2 if uses_pairs else 1))
    reference = SKLEARN_CLASSES[text_model](alpha=alpha, fit_prior=priors == "learnt")
    reference.fit(vectorizer.fit_transform(columns["text"]), columns["label"])
    estimator = NaiveBayes(alpha, text_model=text_model, pairs=uses_pairs, priors=priors)
    estimator.fit(columns["text"], columns["label"])
    test_counts = vectorizer.transform(test_messages)
    np.testing.assert_allclose(estimator.predict_proba(test_messages), reference.predict_proba(test_counts), atol=1e-9)
    np.testing.assert_allclose(
        estimator.predict_joint_log_proba(test_messages), reference.predict_joint_log_proba(test_counts), atol=1e-9
    )


@given(seed=seeds, alpha=alphas)
def test_numeric_categorical_and_mixed_models_match_sklearn(seed, alpha):
    rng = np.random.default_rng(seed)
    labels = np.arange(40) % 3
    numbers = rng.normal(labels[:, None], 2, (40, 3))
    codes = rng.permuted(np.tile(np.arange(40) % 4, (2, 1)), axis=1).T
    gaussian_nb = GaussianNB(var_smoothing=0).fit(numbers, labels)
    categorical_nb = CategoricalNB(alpha=alpha).fit(codes, labels)
    categories = pd.DataFrame(codes, columns=["p", "q"]).astype("category")
    mixed_columns = categories.assign(x=numbers[:, 0], y=numbers[:, 1], z=numbers[:, 2])
    mixed_scores = (
        gaussian_nb.predict_joint_log_proba(numbers)
        + categorical_nb.predict_joint_log_proba(codes)
        - categorical_nb.class_log_prior_
    )
    for rows, expected in [
        (numbers, gaussian_nb.predict_proba(numbers)),
        (categories, categorical_nb.predict_proba(codes)),
        (mixed_columns, softmax(mixed_scores, axis=1)),
    ]:
        np.testing.assert_allclose(NaiveBayes(alpha).fit(rows, labels).predict_proba(rows), expected, atol=1e-9)


@given(
    seed=seeds,
    alpha=st.sampled_from([0, 0.3, 1]),
    text_model=text_models,
    transform_name=st.sampled_from(TRANSFORM_NAMES),
    uses_text_options=st.booleans(),
)
def test_contributions_sum_to_log_scores(seed, alpha, text_model, transform_name, uses_text_options):
    overrides = {"alpha": alpha, "text_model": text_model, "shapes": {"size": transform_name}}
    if uses_text_options:
        overrides |= {"pairs": True, "ngrams": (3,), "min_count": 2, "banned": ("bb",), "once": seed % 2 == 0}
    model = build_run(generate_columns(seed), KINDS, **overrides).model
    example = generate_example(seed)
    explanation = explain_example(model, example)
    total = model.log_prior + sum(term.log_likelihood for term in explanation.terms)
    [expected] = model.compute_log_scores(model.encode_features(convert_examples_to_features([example], model.kinds)))
    np.testing.assert_allclose(total, expected, atol=1e-9)
    assert not np.isnan(explanation.posterior).any()


@pytest.mark.parametrize("transform_name", TRANSFORM_NAMES)
def test_column_log_likelihoods_sum_to_log_scores(transform_name):
    columns = generate_columns(seed=0)
    run = build_run(columns, ("size", "hue"), shapes={"size": transform_name})
    model = run.model
    encoded = run.training.encoded
    sizes = model.encode_number_column("size", np.array(columns["size"], float))
    size_scores = model.compute_column_log_likelihood("size", sizes)
    hue_scores = model.compute_column_log_likelihood("hue", encoded.get_column_values("hue"))
    np.testing.assert_allclose(model.log_prior + (size_scores + hue_scores).T, model.compute_log_scores(encoded))


@given(seed=seeds, split_index=st.integers(1, 17))
def test_merged_statistics_equal_single_pass_statistics(seed, split_index):
    run = build_run(generate_columns(seed), KINDS)
    model = run.model
    labels = run.training.labels
    examples = [run.training.get_example(row) for row in range(len(labels))]

    def count_rows(rows):
        encoded = model.encode_features(convert_examples_to_features(examples[rows], model.kinds))
        return SufficientStatistics.from_encoded(encoded, labels[rows], model.classes)

    def get_term_count_map(term_counts):
        return dict(zip(term_counts.vocabulary.ids, term_counts.counts.T.tolist(), strict=True))

    merged = count_rows(slice(split_index)) + count_rows(slice(split_index, None))
    expected = model.counts
    assert merged.class_counts.tolist() == expected.class_counts.tolist()
    assert get_term_count_map(merged.term_counts) == get_term_count_map(expected.term_counts)
    assert get_term_count_map(merged.category_counts["hue"]) == get_term_count_map(expected.category_counts["hue"])
    for field in ("n", "mean", "m2"):
        np.testing.assert_allclose(getattr(merged.moments, field), getattr(expected.moments, field), atol=1e-9)
