"""Leave-one-out column scores, the check for a decisive column, and the screening of high-cardinality categories."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from nbcore import NaiveBayes, Settings, Study
from nbcore.data.role_reasons import RoleReason
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.diagnostics.column_ranking import check_decisive_columns, rank_feature_columns
from nbcore.export.content import ReportContent
from nbcore.model_selection.column_scores import score_columns
from nbcore.schema.category_screening import compute_log_loss_reduction, find_unhelpful_columns
from nbcore.streaming.training import train_from_file
from tests.support.assertions import encode_csv

KINDS = {"text": "text", "size": "number", "shop": "category"}


def generate_table(row_count, city_count=150):
    random = np.random.default_rng(0)
    labels = (random.random(row_count) < 0.35).astype(int)
    noisy_labels = np.where(random.random((3, row_count)) < 0.2, 1 - labels, labels)
    return pa.table(
        {
            "text": [
                f"this is a {['fine', 'late'][label]} delivery, number n{row}"
                for row, label in enumerate(noisy_labels[0])
            ],
            "size": (labels + random.normal(size=row_count)).round(3),
            "shop": [f"shop {2 * random.integers(city_count // 2) + label}" for label in noisy_labels[1]],
            "city": [f"city {index}" if index else None for index in random.integers(city_count, size=row_count)],
            "label": np.array(["no", "yes"])[labels],
        }
    )


def predict_by_retraining(table, columns, **settings):
    """Return the posterior of each row under a model of `columns` that is trained on the other rows."""
    features, labels = table.select(columns), np.array(table["label"].to_pylist())
    kinds = {column: KINDS.get(column, "category") for column in columns}
    return np.concatenate(
        [
            NaiveBayes(kinds=kinds, **settings)
            .fit(features.filter(mask), labels[mask])
            .predict_proba(features.filter(~mask))
            for mask in ~np.eye(len(table), dtype=bool)
        ]
    )


@pytest.mark.parametrize("alpha", [0, 0.5])
def test_column_scores_equal_retraining(alpha):
    table = generate_table(31, city_count=4)
    labels = (np.array(table["label"].to_pylist()) == "yes").astype(int)
    settings = Settings(label="label", features=tuple(KINDS), kinds=KINDS, test_size=0, alpha=alpha)
    scores = score_columns(Study(encode_csv(table)).run(settings))
    truth = np.eye(2)[labels]
    baseline_error = np.square((truth.sum(axis=0) - truth) / (len(labels) - 1) - truth).sum()
    assert len(scores.columns) == 3
    for score in scores.columns:
        column = score.column or "text"
        alone = predict_by_retraining(table, [column], alpha=alpha)
        without = predict_by_retraining(table, [name for name in KINDS if name != column], alpha=alpha)
        assert score.accuracy_alone == pytest.approx(np.mean(alone.argmax(axis=1) == labels))
        assert score.accuracy_without == pytest.approx(np.mean(without.argmax(axis=1) == labels))
        assert score.importance == pytest.approx(max(1 - np.square(alone - truth).sum() / baseline_error, 0), abs=1e-8)


def test_log_loss_reduction_equals_retraining():
    table = generate_table(40, city_count=16)
    labels = (np.array(table["label"].to_pylist()) == "yes").astype(int)
    loss = -np.log(predict_by_retraining(table, ["city"])[np.arange(40), labels]).mean()
    baseline_loss = -np.log((np.bincount(labels)[labels] - 1) / 39).mean()
    assert compute_log_loss_reduction(table["city"], labels) == pytest.approx(1 - loss / baseline_loss)


def test_unhelpful_category_is_left_out_beside_text_only(tmp_path):
    table = generate_table(2000)
    path = tmp_path / "rows.csv"
    path.write_bytes(encode_csv(table))
    settings = Settings(label="label")
    study = Study.of_path(path, settings)
    reasons = {role.column: role.reason for role in study.get_dataset(settings).roles}
    assert reasons["city"] is RoleReason.UNHELPFUL_CATEGORIES
    assert study.run(settings).model.kinds == train_from_file(path, settings).model.kinds == KINDS
    assert "city" in study.run(settings.with_changes(kinds={"city": "category"})).model.kinds
    assert "city" in Study(encode_csv(table.drop_columns("text"))).run(settings).model.kinds


def test_test_labels_affect_neither_screening_nor_ranking():
    study = Study(encode_csv(generate_table(2000)))
    run = study.run(Settings(label="label", kinds={"city": "category"}))
    dataset, split = run.training.dataset, run.training.edited_split
    # Half of the rows are test rows whose label follows from the city.
    is_test = np.arange(2000) % 2 == 0
    city_labels = [len(city or "") % 2 for city in dataset.cells["city"].to_pylist()]
    leaked = replace(dataset, labels=np.where(is_test, city_labels, dataset.labels))
    assert find_unhelpful_columns(leaked, ("city",), is_test) == ("city",)
    assert find_unhelpful_columns(leaked, ("city",), ~is_test) == ()
    flipped_split = replace(split, labels=np.where(split.is_test, 1 - split.labels, split.labels))
    assert score_columns(replace(run, training=replace(run.training, edited_split=flipped_split))) == score_columns(run)

    ranking = rank_feature_columns(study.cache, run.model, run)
    assert ranking[-1] == ("city", 0)
    assert ReportContent("", run.model, run).column_ranking == ranking


def test_only_a_column_that_nearly_decides_the_label_is_questioned():
    table = generate_table(400, city_count=4)
    outcomes = [label if row % 40 else "pending" for row, label in enumerate(table["label"].to_pylist())]
    run = Study(encode_csv(table.append_column("refund", pa.array(outcomes)))).run(Settings(label="label"))
    assert [item.column for item in check_decisive_columns(run)] == ["refund"]
    assert not list(check_decisive_columns(Study(encode_csv(table)).run(Settings(label="label"))))
    iris = SAMPLE_DATASETS["iris"]
    assert not list(check_decisive_columns(Study(iris.load_bytes()).run(iris.settings)))
