"""The choice between text and category, and the columns that define duplicates."""

import numpy as np
import pytest

from nbcore.io.reader import read_table_from_path
from nbcore.schema.dataset_builder import build_dataset
from nbcore.settings import Settings
from tests.support.tables import build_dataset_from_columns, generate_noise_texts

ROW_COUNT = 400
RNG = np.random.default_rng(0)
TEXTS = generate_noise_texts(ROW_COUNT)
OTHER_TEXTS = generate_noise_texts(ROW_COUNT, seed=1)
ANSWERS = RNG.choice(OTHER_TEXTS[:4], ROW_COUNT)
LABELS = {"label": RNG.choice(["no", "yes"], ROW_COUNT)}
AGES = {"age": RNG.integers(18, 80, ROW_COUNT)}


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("history", ANSWERS, "category"),
        ("What did you think of our last email?", ANSWERS, "category"),
        ("with other", np.where(np.arange(ROW_COUNT) % 7, ANSWERS, TEXTS), "category"),
        ("zone", RNG.choice([f"time zone of region {index}" for index in range(60)], ROW_COUNT), "category"),
        ("remarks", np.where(np.arange(ROW_COUNT) % 5, "I have nothing more to say", TEXTS), "text"),
        ("rated twice", TEXTS[:200] * 2, "text"),
        ("rated four times", TEXTS[:100] * 4, "text"),
        ("message", ANSWERS, "text"),
    ],
)
def test_kind_depends_on_repetition(name, cells, kind):
    dataset = build_dataset_from_columns({name: cells, **AGES, **LABELS})
    assert dataset.features.kinds[name] == kind
    assert (dataset.deduplication_text is None) == (kind == "category")


def test_short_survey_has_categories():
    columns = {"history": OTHER_TEXTS[:3] * 4, "age": AGES["age"][:12], "label": ["no", "yes"] * 6}
    assert build_dataset_from_columns(columns).features.kinds["history"] == "category"


def test_airline_tweets_have_one_text_column(real_data):
    dataset = build_dataset(read_table_from_path(real_data / "airline_tweets.csv"), Settings())
    assert dataset.features.get_columns("text") == ("text",)
    assert next(role for role in dataset.roles if role.column == "user_timezone").inferred_kind == "category"


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({}, f"{TEXTS[0]}\n{OTHER_TEXTS[0]}"),
        ({"features": ("body",)}, OTHER_TEXTS[0]),
        ({"kinds": {"title": "category"}}, OTHER_TEXTS[0]),
        ({"features": ("age",)}, f"{TEXTS[0]}\n{OTHER_TEXTS[0]}"),
        ({"features": ("body",), "reader_version": 1}, f"Ann Lee0\n{TEXTS[0]}\n{OTHER_TEXTS[0]}"),
    ],
)
def test_columns_used_as_text_define_duplicates(overrides, expected):
    names = [f"Ann Lee{'abcdefghijklmnopqrst'[index // 20] * (index % 20 + 1)}" for index in range(ROW_COUNT)]
    columns = {"name": ["Ann Lee0", *names[1:]], "title": TEXTS, "body": OTHER_TEXTS, **AGES, **LABELS}
    assert build_dataset_from_columns(columns, **overrides).deduplication_text[0].as_py() == expected


def test_reader_version_1_reads_long_categories_as_text():
    dataset = build_dataset_from_columns({"history": ANSWERS, **AGES, **LABELS}, reader_version=1)
    assert dataset.features.kinds["history"] == "text"
    assert dataset.deduplication_text.to_pylist() == ANSWERS.tolist()
