"""Seeded tables with a weak slice, two confused classes or a sparse vocabulary."""

from datetime import date, timedelta

import numpy as np

from tests.support.tables import serialize_columns


def generate_region_columns(row_count=1200, seed=0):
    """`score` predicts `label`, except where `region` is "north"; `team` and `day` are unrelated to both."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, 2, row_count)
    regions = rng.choice(["east", "north", "south", "west"], row_count)
    return {
        "score": np.round(
            np.where(regions == "north", rng.integers(0, 2, row_count), labels) * 4 + rng.normal(size=row_count), 3
        ),
        "region": regions,
        "team": rng.choice(list("abcdef"), row_count),
        "day": [str(date(2025, 1, 1) + timedelta(days=int(day))) for day in rng.integers(0, 180, row_count)],
        "label": np.array(["stay", "leave"])[labels],
    }


def build_region_csv(row_count=1200, seed=0):
    return serialize_columns(generate_region_columns(row_count, seed))


def build_confused_class_csv(row_count=900, seed=0):
    """Classes "a" and "b" are indistinguishable; the `echo` columns repeat one weak signal."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(["a", "b", "c"], row_count)
    weak_signal = (labels == "c") + rng.normal(0, 2, row_count)
    columns = {"label": labels, "signal": np.round(3 * (labels == "c") + rng.normal(size=row_count), 3)}
    columns |= {f"echo{index}": np.round(weak_signal + rng.normal(0, 0.01, row_count), 3) for index in range(12)}
    return serialize_columns(columns)


def build_sparse_message_csv(row_count=600, seed=0):
    """Each word belongs to one class but is rare, so more rows and less smoothing both help."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(["a", "b"], row_count, p=[0.7, 0.3])
    words = rng.integers(600, size=(row_count, 3))
    texts = [" ".join(f"{label}{word}" for word in row) for label, row in zip(labels, words, strict=True)]
    return serialize_columns({"label": labels, "text": [f"the quick note says {text}" for text in texts]})
