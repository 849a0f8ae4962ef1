"""A synthetic mixed-type table and assertions on model equality."""

import io

import numpy as np
import pyarrow as pa
from pyarrow import csv

from nbcore.numerics import compute_posterior
from nbcore.training.study import Study

KINDS = {"text": "text", "size": "number", "cost": "number", "colour": "category"}


def build_mixed_table(row_count=600, seed=0):
    """Return rows sorted by label, with missing values, label variants, and terms that occur in the last rows only."""
    rng = np.random.default_rng(seed)
    labels = np.sort(rng.integers(0, 3, row_count))
    words = np.array(["win", "Cash!", "lunch", "today", "won’t", "猫咪", "meeting", "=sum", "zebra", "free", "£5"])
    colors = ["red", "blue", "", "green"]
    label_variants = [["A10", "a10", "a10 "], ["a2", "a2", "A2"], ["Spam", "Spam", ""]]
    return pa.table(
        {
            "text": [" ".join(rng.choice(words[: 5 + 3 * label], rng.integers(0, 9))) for label in labels],
            "size": pa.array(1e6 + rng.normal(labels, 1).round(3), mask=rng.random(row_count) < 0.1),
            "cost": rng.lognormal(labels, 1).round(2),
            "colour": [str(rng.choice(colors[: 2 + label])) for label in labels],
            "label": [label_variants[label][rng.integers(3)] for label in labels],
        }
    )


def encode_csv(table):
    buffer = io.BytesIO()
    csv.write_csv(table, buffer)
    return buffer.getvalue()


def train_in_memory(path, settings):
    """Return the model trained on every row of the file at `path`, without streaming."""
    return Study.of_path(path, settings).run(settings.with_changes(test_size=0)).model


def get_counts_by_term(term_counts):
    """Return the per-class counts of each term that occurs, independent of term ids."""
    pairs = zip(term_counts.vocabulary.terms.to_pylist(), term_counts.counts.T.tolist(), strict=True)
    return {term: counts for term, counts in pairs if any(counts)}


def assert_same_model(first, second, features):
    """Assert that the models have identical counts, and posteriors for `features` within 1e-9."""
    assert first.classes == second.classes
    assert first.kinds == second.kinds
    assert first.counts.transforms == second.counts.transforms
    assert first.counts.class_counts.tolist() == second.counts.class_counts.tolist()
    assert first.counts.moments.n.tolist() == second.counts.moments.n.tolist()
    assert bool(first.text_likelihood) == bool(second.text_likelihood)
    if first.text_likelihood:
        assert get_counts_by_term(first.counts.term_counts) == get_counts_by_term(second.counts.term_counts)
    for column, term_counts in first.counts.category_counts.items():
        assert get_counts_by_term(term_counts) == get_counts_by_term(second.counts.category_counts[column])
    first_posterior, second_posterior = (
        compute_posterior(model.compute_log_scores(model.encode_features(features))) for model in (first, second)
    )
    np.testing.assert_allclose(first_posterior, second_posterior, rtol=0, atol=1e-9)
