"""Accuracy by slice, and the search for weak slices."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from nbcore import InputError, Settings, Study, find_weak_slices, measure_slices
from nbcore.cli.main import run_command_line
from nbcore.data.edits import Edit
from nbcore.data.example import Example
from nbcore.diagnostics.row_groups import Grouping, group_rows
from nbcore.presentation.slice_summaries import describe_stability, summarize_weak_slices
from nbcore.training.pretrained_study import PretrainedStudy
from tests.support.decision_tables import build_region_csv, generate_region_columns
from tests.support.tables import generate_noise_texts, serialize_columns

SETTINGS = Settings(label="label", features=("score",))


def build_run(columns, settings=SETTINGS):
    return Study(serialize_columns(columns)).run(settings)


def list_weak_slices(run):
    return [(item.column, item.value) for item in find_weak_slices(run).slices]


def test_slices_equal_a_group_by_of_the_test_rows():
    columns = generate_region_columns()
    run = build_run(columns)
    frame = pd.DataFrame(columns).iloc[run.training.test_rows]
    is_correct = frame["label"] == np.array(run.model.classes)[run.test_predictions]
    expected = is_correct.groupby(frame["region"]).agg(["size", "mean", "sum"])
    slices = measure_slices(run, "region").slices
    assert [(item.value, item.rows, item.accuracy) for item in slices] == list(expected[["size", "mean"]].itertuples())
    assert [item.value for item in slices if item.is_weak] == ["north"]
    for item, correct_count in zip(slices, expected["sum"], strict=True):
        assert set(frame["region"].iloc[item.test_indices]) == {item.value}
        assert item.counts.interval == pytest.approx(binomtest(correct_count, item.rows).proportion_ci(method="wilson"))


@pytest.mark.parametrize(
    ("cells", "expected_grouping", "expected_counts"),
    [
        ([2, 10, None, 2] * 25, Grouping.VALUE, {"2": 50, "10": 25, "(missing)": 25}),
        (["Red", "Red", "red ", "blue"] * 25, Grouping.VALUE, {"blue": 25, "Red": 75}),
        (
            [index % 50 + 0.5 for index in range(100)],
            Grouping.RANGE,
            {f"{start}.5 to {start + 9}.5": 20 for start in range(0, 50, 10)},
        ),
        (["2025-03-01", "2025-03-02"] * 50, Grouping.DAY, {"2025-03-01": 50, "2025-03-02": 50}),
        (
            ["2025-03-01 09:10", "2025-03-01 10:59"] * 50,
            Grouping.HOUR,
            {"2025-03-01 09:00": 50, "2025-03-01 10:00": 50},
        ),
        (
            [f"{index % 20 + 6}/01/2025" for index in range(100)],
            Grouping.WEEK,
            {"2025-01-06": 35, "2025-01-13": 35, "2025-01-20": 30},
        ),
        (
            [f"{2024 + index % 20 // 12}-{index % 20 % 12 + 1:02}-15" for index in range(100)],
            Grouping.QUARTER,
            {f"{2024 + index // 4} Q{index % 4 + 1}": 15 for index in range(6)} | {"2025 Q3": 10},
        ),
        # The order of day and month is unknown, so the cells are not parsed.
        (["01/02/2025", "03/02/2025"] * 50, Grouping.VALUE, {"01/02/2025": 50, "03/02/2025": 50}),
    ],
)
def test_group_rows_bins_each_kind_of_column(cells, expected_grouping, expected_counts):
    dataset = build_run(generate_region_columns(100) | {"extra": cells}).training.dataset
    groups = group_rows(dataset, "extra", SETTINGS)
    counts = zip(groups.values, np.bincount(groups.group_indices, minlength=len(groups.values)), strict=True)
    assert groups.grouping is expected_grouping
    assert [(value, count) for value, count in counts if count] == list(expected_counts.items())


def test_text_column_is_sliced_by_length():
    texts = generate_noise_texts(200)
    run = build_run({"text": texts, "label": ["a", "b"] * 100}, Settings(label="label"))
    slices = measure_slices(run, "text")
    assert slices.grouping is Grouping.LENGTH
    for item in slices.slices:
        bounds = [int(bound) for bound in item.value.split(" to ")]
        assert all(bounds[0] <= len(texts[row]) <= bounds[-1] for row in run.training.test_rows[item.test_indices])


def test_invalid_requests_raise_input_error():
    columns = generate_region_columns(100)
    with pytest.raises(InputError, match="no column called “area”"):
        measure_slices(build_run(columns), "area")
    with pytest.raises(InputError, match="test_size"):
        measure_slices(build_run(columns, SETTINGS.with_changes(test_size=0)), "region")


def test_search_finds_a_weak_slice_in_an_unused_column():
    study = Study(build_region_csv())
    run = study.run(SETTINGS, (Edit("teach", label="stay", example=Example("", {"score": 0.0})),))
    weak_slices = find_weak_slices(run)
    assert (weak_slices.slices[0].column, weak_slices.slices[0].value) == ("region", "north")
    assert "falls behind where “region” is “north”" in summarize_weak_slices(weak_slices, run.model)
    assert "no period of “day”" in describe_stability(weak_slices, run.model)


def test_search_uses_test_rows_for_a_model_file():
    model = Study(build_region_csv()).get_model(SETTINGS)
    run = PretrainedStudy(model, build_region_csv(seed=1)).run(model.settings)
    weakest = find_weak_slices(run).slices[0]
    assert (weakest.column, weakest.value, weakest.is_found_on_test_rows) == ("region", "north", True)


def test_search_finds_drift_after_a_split_by_time():
    columns = generate_region_columns()
    is_late = np.array(columns["day"]) >= "2025-06"
    columns["score"] = np.where(is_late, 4 - columns["score"], columns["score"])
    run = build_run(columns, SETTINGS.with_changes(split="time", split_column="day"))
    assert list_weak_slices(run)[0] == ("day", "2025-06")
    assert "“day” is in 2025-06" in describe_stability(find_weak_slices(run), run.model)


def test_shuffled_groups_seldom_yield_a_weak_slice():
    rng = np.random.default_rng(0)
    false_alarm_count = 0
    for seed in range(40):
        labels = rng.integers(0, 2, 600)
        columns = {"label": labels, "score": np.round(labels + rng.normal(size=600), 3)}
        columns |= {f"group{index}": rng.choice(list("abcdef"), 600) for index in range(8)}
        weak_slices = find_weak_slices(build_run(columns, SETTINGS.with_changes(seed=seed)))
        assert weak_slices.examined_count >= 48
        false_alarm_count += any(item.column != "score" for item in weak_slices.slices)
    assert false_alarm_count <= 3


def test_minor_slice_is_ranked_last_and_mentioned():
    columns = generate_region_columns(3000)
    is_pilot = np.arange(3000) < 45
    columns["score"] = np.where(is_pilot, 4 * (columns["label"] == "stay"), columns["score"])
    run = build_run(columns | {"program": np.where(is_pilot, "pilot", "regular")})
    weak_slices = [item for item in list_weak_slices(run) if item[0] != "score"]
    assert weak_slices == [("region", "north"), ("program", "pilot")]
    assert summarize_weak_slices(find_weak_slices(run), run.model).endswith("It does worse in 1 very small group.")


def test_duplicates_of_one_error_are_not_a_weak_slice():
    texts = [f"{word} {text}" for word, text in zip(["good", "bad"] * 200, generate_noise_texts(400), strict=True)]
    columns = {
        "text": [*texts, *["good good good good"] * 40],
        "source": ["web", "web", "app", "app"] * 100 + ["bot"] * 40,
        "label": ["pos", "neg"] * 200 + ["neg"] * 40,
    }
    assert ("source", "bot") not in list_weak_slices(build_run(columns, Settings(label="label", features=("text",))))


def test_evaluate_prints_slices(tmp_path, capsys):
    path = tmp_path / "regions.csv"
    path.write_bytes(build_region_csv())
    arguments = ["evaluate", str(path), "--label", "label", "--slice-by", "day"]
    run_command_line([*arguments, "--json"])
    result = json.loads(capsys.readouterr().out)
    slices = result["slices"]
    assert [item["value"] for item in slices] == [f"2025-0{month}" for month in range(1, 7)]
    assert sum(item["rows"] for item in slices) == result["test"]
    assert sum(item["rows"] * item["accuracy"] for item in slices) == pytest.approx(result["accuracy"] * result["test"])
    assert result["weak_slices"][0]["value"] == "north"
    run_command_line(arguments)
    assert "day, by month" in capsys.readouterr().out
