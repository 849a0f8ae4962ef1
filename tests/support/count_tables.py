"""Synthetic document-term matrices."""

import numpy as np
import pandas as pd


def generate_count_table(row_count=80, column_count=120):
    """Return Zipf-distributed word counts under the names w0, w1 and so on, and each row's class, 0 or 1."""
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, row_count)
    rates = column_count / 100 / np.arange(1, column_count + 1) * rng.lognormal(0, 0.6, (2, column_count))
    counts = rng.poisson(rates[labels] * rng.lognormal(0.3, 0.6, (row_count, 1)))
    return pd.DataFrame(counts).add_prefix("w"), labels
