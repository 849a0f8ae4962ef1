"""Small models for the Learn page, trained by the engine on fixed data."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache

import numpy as np

from nbcore.data.example import Example, convert_examples_to_features
from nbcore.data.table import RawTable
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.inspection.explanation import Explanation
from nbcore.model.classifier import Model
from nbcore.model.counts import SufficientStatistics
from nbcore.model.encoding import encode_features
from nbcore.settings import Settings
from nbcore.training.run import Run
from nbcore.training.study import Study

TOY_CLASSES = ("ham", "spam")
HAM, SPAM = range(len(TOY_CLASSES))
# As in the SMS Spam Collection.
_SPAM_FRACTION = 0.13
_SIMULATION_SEED = 3


def train_toy_model(rows: Sequence[tuple[str, str]], alpha: float = 1.0) -> Model:
    """Train on all `rows` of (label, message). The labels are in `TOY_CLASSES`, and a class may have no rows."""
    settings = Settings(tokenizer="classic", alpha=alpha)
    features = convert_examples_to_features([Example(message) for _, message in rows], {"message": "text"})
    labels = np.array([TOY_CLASSES.index(label) for label, _ in rows], np.int32)
    counts = SufficientStatistics.from_encoded(encode_features(features, settings, {}), labels, TOY_CLASSES)
    return Model(counts, settings)


def get_word_counts(model: Model) -> dict[str, list[int]]:
    """Return each word's count in each class, in order of first occurrence."""
    term_counts = model.counts.term_counts
    if term_counts is None:
        return {}
    return {word: term_counts.counts[:, term_id].tolist() for word, term_id in term_counts.vocabulary.ids.items()}


def compute_smoothed_fraction(model: Model, word: str, class_index: int) -> tuple[float, float]:
    """Return the numerator and denominator of P(`word` | class), for a word in the vocabulary."""
    likelihood = model.required_text_likelihood
    term_counts = likelihood.term_counts
    numerator = term_counts.counts[class_index, term_counts.vocabulary.ids[word]] + likelihood.alpha
    denominator = likelihood.denominator_counts[class_index] + likelihood.alpha * likelihood.outcome_count
    return float(numerator), float(denominator)


def count_spam_votes(explanation: Explanation) -> tuple[int, int]:
    """Return how many known words are more frequent in spam, and of how many: a heuristic, not Bayes' rule."""
    counts = get_word_counts(explanation.model)
    votes = [counts[term.feature][SPAM] > counts[term.feature][HAM] for term in explanation.terms]
    return sum(votes), len(votes)


def simulate_observations(probability: float, trial_count: int) -> list[bool]:
    """Return seeded Bernoulli trials with success `probability`. A larger `trial_count` extends the same sequence."""
    return (np.random.RandomState(_SIMULATION_SEED).random(trial_count) < probability).tolist()


def scale_to_counts(population_size: int, *fractions: Fraction) -> list[int]:
    """Return each of `fractions` as a rounded count out of `population_size`."""
    return [round(population_size * fraction) for fraction in fractions]


@cache
def build_iris_run(column: str) -> Run:
    """Train on every row of the iris sample, with `column` as the only feature."""
    return Study(SAMPLE_DATASETS["iris"].load_bytes()).run(Settings(label="species", features=(column,), test_size=0))


def build_inbox_runs(thresholds: Sequence[float]) -> list[Run]:
    """Return a run for each spam threshold, on the inbox sample with spam downsampled to `_SPAM_FRACTION`."""
    inbox = Study(SAMPLE_DATASETS["inbox"].load_bytes()).get_dataset(Settings())
    ham_rows = np.flatnonzero(inbox.labels == HAM)
    spam_rows = np.flatnonzero(inbox.labels == SPAM)
    spam_count = round(len(ham_rows) * _SPAM_FRACTION / (1 - _SPAM_FRACTION))
    study = Study(RawTable(inbox.cells.take(np.append(ham_rows, spam_rows[-spam_count:]))))
    # `Settings` rejects a threshold of 1. A spam prior of 0 has the same effect.
    always_ham = Settings(priors={"ham": 1.0, "spam": 0.0})
    return [
        study.run(always_ham if threshold == 1 else Settings(catch="spam", threshold=threshold))
        for threshold in thresholds
    ]
