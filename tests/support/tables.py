"""Build a `Dataset` from columns, by way of a CSV file, and read the rows of a table."""

import numpy as np
import pandas as pd

from nbcore.io.reader import read_table
from nbcore.schema.dataset_builder import build_dataset
from nbcore.settings import Settings


def generate_noise_texts(row_count, seed=0):
    """Return messages of eight random words."""
    words = np.random.default_rng(seed).integers(200, size=(row_count, 8))
    return [" ".join(f"word{word}" for word in row) for row in words]


def serialize_columns(columns, *, has_header=True):
    return pd.DataFrame(columns).to_csv(index=False, header=has_header).encode()


def build_dataset_from_columns(columns, *, has_header=True, **overrides):
    settings = Settings(header=has_header, **overrides)
    return build_dataset(read_table(serialize_columns(columns, has_header=has_header), "", settings), settings)


def encode_one_hot(values, prefix=""):
    """Return a 0/1 column for each distinct value, by `prefix` and the value."""
    return {f"{prefix}{value}": (np.asarray(values) == value) * 1 for value in np.unique(values)}


def get_rows(table):
    """Return the cells of the `RawTable` `table` as a list of rows."""
    return [list(row.values()) for row in table.cells.to_pylist()]
