"""Small random datasets for property tests."""

import numpy as np
import pyarrow as pa
from hypothesis import assume
from hypothesis import strategies as st

from nbcore import Settings, Study
from nbcore.data.example import Example
from nbcore.data.table import RawTable
from nbcore.inspection.explanation import explain_example

WORDS = ["aa", "bb", "cc", "dd", "ee", "ff", "gg", "hh"]
KINDS = {"text": "text", "size": "number", "hue": "category"}
TEXT_MODELS = ["multinomial", "bernoulli", "complement"]
text_models = st.sampled_from(TEXT_MODELS)
thresholds = st.sampled_from([None, None, 0.2, 0.8])
seeds = st.integers(0, 10**6)
alphas = st.sampled_from([0.01, 0.5, 1.0, 7.0])


def generate_message(rng, max_word_count=6):
    """Return up to `max_word_count` of WORDS, drawn from a Zipf distribution."""
    weights = 1 / np.arange(1, len(WORDS) + 1) ** 1.5
    return " ".join(rng.choice(WORDS, rng.integers(0, max_word_count + 1), p=weights / weights.sum()))


def generate_columns(seed, row_count=18, class_count=3):
    """Return a label column and the columns of KINDS, with missing values, as lists by name."""
    rng = np.random.default_rng(seed)
    labels = np.arange(row_count) % class_count
    hue_probabilities = {"red": 0.4, "green": 0.3, "blue": 0.15, "pink": 0.05, None: 0.1}
    return {
        "label": [f"c{label}" for label in labels],
        "text": [f"{generate_message(rng)} {WORDS[(label + rng.integers(2)) * 2 % len(WORDS)]}" for label in labels],
        "size": [None if rng.random() < 0.1 else float(rng.normal(label, 1 + label)) for label in labels],
        "hue": rng.choice(list(hue_probabilities), row_count, p=list(hue_probabilities.values())).tolist(),
    }


def generate_example(seed):
    """Return an example for the columns of KINDS, with an unseen word and sometimes an unseen category."""
    rng = np.random.default_rng([seed, 1])
    hue = str(rng.choice(["red", "blue", "pink", "mauve"]))
    return Example(generate_message(rng, max_word_count=8) + " zz", {"size": float(rng.normal(1, 2)), "hue": hue})


def build_study(columns, features=("text",), **overrides):
    """Return a study of `columns` and its settings, which train on every row unless `overrides` say otherwise."""
    kinds = {name: KINDS[name] for name in features}
    defaults = {"label": "label", "features": tuple(features), "kinds": kinds, "test_size": 0}
    return Study(RawTable(pa.table(columns))), Settings(**defaults | overrides)


def build_run(columns, features=("text",), **overrides):
    study, settings = build_study(columns, features, **overrides)
    return study.run(settings)


def explain_random_example(seed, class_count=3, features=("text",), **overrides):
    """Explain a random example with a random model. Reject the test case unless there is exactly one top class."""
    run = build_run(generate_columns(seed, row_count=13, class_count=class_count), features, **overrides)
    explanation = explain_example(run.model, generate_example(seed))
    assume(len(explanation.top_classes) == 1)
    return explanation
