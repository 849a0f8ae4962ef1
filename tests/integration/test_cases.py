"""Every file in `../shared/cases` and `../shared/data` gives the expected result with default settings."""

import csv

import numpy as np
import pytest

from nbcore.data.diagnostics.schema import LabelAmbiguous, LabelGuessed
from nbcore.settings import Settings
from nbcore.training.study import Study
from tests.support.paths import REAL_DATA

CASES_DIRECTORY = REAL_DATA.parent / "cases"
BASELINE_TOLERANCE = 0.02


def load_expected_cases():
    path = CASES_DIRECTORY / "expected.tsv"
    if not path.is_file():
        return [pytest.param(None, marks=pytest.mark.skip("the case files are not in ../shared/cases"))]
    rows = csv.DictReader(path.read_text(encoding="utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    return [pytest.param(row, id=row["file"]) for row in rows]


def compute_mean_accuracy(study, settings):
    return np.mean([study.run(settings.with_changes(seed=seed)).evaluation.accuracy for seed in range(5)])


def has_label_warning(dataset):
    return any(isinstance(item, LabelAmbiguous | LabelGuessed) for item in dataset.notes)


@pytest.mark.parametrize("case", load_expected_cases())
def test_case_file_gives_expected_rows_classes_and_accuracy(case):
    settings = Settings()
    study = Study.of_path(CASES_DIRECTORY / case["file"], settings)
    dataset = study.get_dataset(settings)
    assert dataset.row_count == int(case["rows"])
    if case["classes"]:
        assert dataset.classes == tuple(case["classes"].split(","))
    assert not has_label_warning(dataset)
    assert float(case["min_accuracy"]) <= compute_mean_accuracy(study, settings) <= float(case["max_accuracy"])


# `kinds` holds the initial of each feature's kind.
@pytest.mark.parametrize(
    ("file_name", "row_count", "label", "kinds", "baseline_accuracy"),
    [
        ("SMSSpamCollection", 5574, "column_1", "t", 0.985),
        ("sms_5572.csv", 5572, "label", "t", None),
        ("spam.csv", 5572, "v1", "t", 0.983),
        ("yelp_labelled.txt", 1000, "column_2", "t", 0.772),
        ("banking77_train.csv", 10003, "category", "t", 0.791),
        ("ru_chatbot_intents_train.csv", 5563, "intent", "t", 0.438),
        ("sib200_bul_Cyrl_train.tsv", 701, "category", "t", 0.485),
        ("sib200_bul_Cyrl_test.tsv", 204, "category", "t", None),
        ("waimai_10k.csv", 11987, "label", "t", 0.881),
        ("wisesight_test.jsonl", 2671, "category", "t", None),
        ("AJGT.xlsx", 1800, "Sentiment", "t", 0.845),
        ("Iris.csv", 150, "Species", "nnnn", 0.960),
        ("iris.data", 150, "column_5", "nnnn", 0.960),
        ("penguins.csv", 344, "species", "cnnnncn", 0.975),
        ("wine.data", 178, "column_1", "n" * 13, 0.975),
        ("winequality-red.csv", 1599, "quality", "n" * 11, 0.536),
        ("titanic.csv", 891, "Survived", "ncnnnnc", 0.786),
        ("adult.data", 32561, "column_15", "ncncncccccnnnc", 0.833),
        ("agaricus-lepiota.data", 8124, "column_1", "c" * 21, 0.959),
        ("weather.numeric.arff", 14, "play", "cnnc", None),
        ("airline_tweets.csv", 14640, "airline_sentiment", "cntc", 0.772),
        ("Telco-Customer-Churn.csv", 7043, "Churn", "ccccn" + "c" * 12 + "nn", 0.730),
        ("spambase.data", 4601, "column_58", "n" * 57, 0.815),
    ],
)
def test_real_file_keeps_rows_label_features_and_baseline(
    real_data, file_name, row_count, label, kinds, baseline_accuracy
):
    # The mushroom file has no header, and any of its columns could be the label.
    settings = Settings(label=label if file_name.startswith("agaricus") else None)
    study = Study.of_path(real_data / file_name, settings)
    dataset = study.get_dataset(settings)
    assert (dataset.row_count, dataset.label_column) == (row_count, label)
    assert "".join(kind[0] for kind in dataset.features.kinds.values()) == kinds
    assert not has_label_warning(dataset)
    if baseline_accuracy is not None:
        assert compute_mean_accuracy(study, settings) >= baseline_accuracy - BASELINE_TOLERANCE
