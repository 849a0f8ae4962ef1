"""Random runs for the tests of metrics."""

import numpy as np
from hypothesis import strategies as st

from nbcore.settings import Settings
from nbcore.training.study import Study
from tests.support.synthetic import build_message_csv

TEXT_SETTINGS = Settings(label="label", kinds={"text": "text"})


def build_text_study(rows):
    """Return a study of (label, text) `rows`."""
    return Study(build_message_csv(rows))


def build_random_run(seed, class_count, **overrides):
    """Return a run whose small vocabulary causes errors, ties and, at alpha 0, rows impossible in every class."""
    rng = np.random.default_rng(seed)
    labels = np.arange(60) % class_count
    rows = [(f"c{label}", " ".join(f"w{word_id}" for word_id in label + rng.integers(14, size=3))) for label in labels]
    return build_text_study(rows).run(TEXT_SETTINGS.with_changes(test_size=0.5, **overrides))


runs = st.builds(
    build_random_run,
    seed=st.integers(0, 999),
    class_count=st.sampled_from([2, 3, 7]),
    alpha=st.sampled_from([0, 0.1, 1]),
)
