"""Merging, renaming and excluding classes with `class_map`, through each interface."""

import numpy as np
import pyarrow as pa
import pytest

from nbcore import InputError, NaiveBayes, Settings, Study
from nbcore.data.diagnostics.schema import ExcludedClassRowsDropped, UnlabeledRowsDropped
from nbcore.data.edits import Edit
from nbcore.data.example import Example
from nbcore.data.table import RawTable
from nbcore.export.edited_dataset import build_edited_table
from nbcore.model_selection.comparison import RunComparison
from nbcore.persistence.model_file import load_model, serialize_model
from nbcore.persistence.project_file import load_project, serialize_project
from nbcore.persistence.url_state import UrlState
from nbcore.streaming.table_scoring import predict_table
from nbcore.streaming.training import train_from_file, update_model_from_file
from nbcore.training.cache import Cache
from nbcore.training.pretrained_study import PretrainedStudy
from nbcore.training.project import Project
from nbcore.training.snapshot import RunSnapshot, reproduce_run
from tests.support.assertions import encode_csv
from tests.unit.test_settings import parse_options

RANDOM = np.random.default_rng(0)
LABELS = [str(label) for label in RANDOM.choice(["bill", "fee", "login", "other", "ship"], 300)]
TABLE = pa.table(
    {
        "text": [f"please help with {label} case {RANDOM.integers(40)}" for label in LABELS],
        "cost": [round(RANDOM.random() * (90 if label == "other" else 9), 3) for label in LABELS],
        "label": LABELS,
    }
)
DATA = encode_csv(TABLE)
SETTINGS = Settings(label="label", kinds={"text": "text", "cost": "number"})
CLASS_MAP = {"bill": "money", "fee": "money", "other": None}
MAPPED_SETTINGS = SETTINGS.with_changes(class_map=CLASS_MAP)
IS_RETAINED = np.array(LABELS) != "other"
MAPPED_LABELS = [CLASS_MAP.get(label, label) for label in LABELS]


def assert_counts_equal(first, second):
    assert first.classes == second.classes
    np.testing.assert_array_equal(first.counts.class_counts, second.counts.class_counts)
    assert first.counts.transforms == second.counts.transforms
    features = Study(DATA).get_dataset(SETTINGS).features
    np.testing.assert_allclose(
        *(model.compute_log_scores(model.encode_features(features)) for model in (first, second))
    )


def test_class_map_equals_editing_the_file_in_every_trainer(tmp_path):
    settings = MAPPED_SETTINGS.with_changes(test_size=0, shapes={"cost": "bins"})
    edited_table = TABLE.set_column(2, "label", pa.array(MAPPED_LABELS)).filter(IS_RETAINED)
    expected = Study(encode_csv(edited_table)).run(settings.with_changes(class_map={})).model
    assert expected.classes == ("login", "money", "ship")
    assert_counts_equal(Study(DATA).run(settings).model, expected)
    estimator = NaiveBayes(class_map=CLASS_MAP, kinds=settings.kinds, shapes=settings.shapes)
    assert_counts_equal(estimator.fit(TABLE.drop_columns("label"), LABELS).model_, expected)

    path = tmp_path / "rows.csv"
    path.write_bytes(DATA + b"no label here at all,1.5,\n")
    result = train_from_file(path, settings, batch_bytes=500)
    assert_counts_equal(result.model, expected)
    row_counts = {type(item): item.row_count for item in result.notes if hasattr(item, "row_count")}
    assert row_counts == {ExcludedClassRowsDropped: LABELS.count("other"), UnlabeledRowsDropped: 1}
    updated = update_model_from_file(result.model, path, Settings()).model
    np.testing.assert_array_equal(updated.counts.class_counts, 2 * expected.counts.class_counts)


@pytest.mark.parametrize("split", ["stratified", "shuffle"])
def test_class_map_moves_no_row_across_the_split(split):
    before = Study(DATA).run(SETTINGS.with_changes(split=split)).training
    after = Study(DATA).run(MAPPED_SETTINGS.with_changes(split=split)).training
    np.testing.assert_array_equal(after.edited_split.is_test, before.edited_split.is_test[IS_RETAINED])
    texts = after.dataset.cells["text"].to_pylist()
    assert after.duplicate_group_ids.tolist() == [texts.index(text) for text in texts]


@pytest.mark.parametrize(
    ("changes", "expected_classes"),
    [
        ({"class_map": {"FEE": "bill"}}, ("bill", "login", "other", "ship")),
        ({"class_map": {"fee": " Bill "}}, ("Bill", "login", "other", "ship")),
        ({"class_map": {"fee": "bill", "bill": "login"}}, ("bill", "login", "other", "ship")),
        ({"class_names": {"fee": "money", "bill": "money"}}, ("login", "money", "other", "ship")),
        ({"class_names": {"fee": "x", "bill": "x"}, "reader_version": 1}, ("bill", "fee", "login", "other", "ship")),
    ],
)
def test_classes_with_the_same_new_name_are_one_class(changes, expected_classes):
    assert Study(DATA).run(SETTINGS.with_changes(**changes)).model.classes == expected_classes


@pytest.mark.parametrize(
    ("class_map", "expected_message"),
    [
        ({"fees": "bill"}, "no class called “fees”"),
        (dict.fromkeys(LABELS, "all"), "only one class, “all”"),
        (dict.fromkeys(LABELS), "no class"),
        ({"fee": " "}, "give a class name"),
    ],
)
def test_invalid_class_map_is_an_input_error(class_map, expected_message, tmp_path):
    path = tmp_path / "rows.csv"
    path.write_bytes(DATA)
    with pytest.raises(InputError, match=expected_message):
        Study(DATA).run(SETTINGS.with_changes(class_map=class_map))
    with pytest.raises(InputError, match=expected_message):
        train_from_file(path, SETTINGS.with_changes(class_map=class_map))
    with pytest.raises(InputError, match=expected_message):
        NaiveBayes(class_map=class_map).fit(TABLE["text"].to_pylist(), LABELS)


def test_saved_model_maps_the_labels_of_a_scored_file():
    model = load_model(serialize_model(Study(DATA).run(MAPPED_SETTINGS).model))
    summary = predict_table(RawTable(TABLE), model, Cache()).summary
    assert (summary.outcome_counts.total(), summary.outcome_counts["unknown"]) == (IS_RETAINED.sum(), 0)
    study = PretrainedStudy(model, DATA, "rows.csv")
    run = study.run(model.settings)
    assert [type(item) for item in run.training.dataset.notes] == [ExcludedClassRowsDropped]
    score = NaiveBayes.from_model(model).score(TABLE.drop_columns("label"), LABELS)
    assert run.evaluation.accuracy == summary.accuracy == score > 0.9
    with pytest.raises(InputError, match="needs the training rows"):
        study.run(model.settings.with_changes(class_map={}))


def test_estimator_keeps_integer_labels_and_case_variants():
    messages = ["one", "two", "three", "four"]
    assert NaiveBayes(class_map={2: 1, 3: None}).fit(messages, [0, 1, 2, 3]).classes_.tolist() == [0, 1]
    assert NaiveBayes(class_map={"a": "b"}).fit(messages, ["a", "A", "b", "c"]).classes_.tolist() == ["A", "b", "c"]


def test_class_map_option_and_link_parameter():
    assert parse_options("--class-map <=50K=low --class-map other=") == {"class_map": {"<=50K": "low", "other": None}}
    parameters = UrlState.from_settings(None, MAPPED_SETTINGS, include_names=True).query_parameters
    assert UrlState.from_query_parameters(parameters).resolve_settings(Settings()) == MAPPED_SETTINGS
    assert "class_map" not in UrlState.from_settings(None, MAPPED_SETTINGS).query_parameters


def build_project():
    study = Study(DATA, "rows.csv")
    training = study.get_train_test_data(SETTINGS)
    row = next(int(row) for row in training.train_rows[::-1] if LABELS[row] == "ship")
    edits = (
        Edit("teach", label="fee", example=Example("a surprising charge")),
        Edit("relabel", row=row, label="bill"),
        Edit("teach", label="ship", example=Example("a lost parcel")),
        Edit("drop", row=len(LABELS) + 1),
    )
    priors = {"bill": 0.1, "fee": 0.2, "login": 0.3, "other": 0.2, "ship": 0.2}
    settings = SETTINGS.with_changes(priors=priors, catch="fee", threshold=0.3)
    snapshots = (RunSnapshot("Smoother", settings.with_changes(alpha=9), edits[:1]),)
    return Project(study, "rows.csv", settings, edits, snapshots, example=Example("hello"))


def test_teaching_priors_catch_and_snapshots_follow_a_merge():
    project = build_project()
    original_edits = project.edits
    corrected_table = build_edited_table(project.run.training.dataset, project.edits)
    project.apply_changes(project.settings.with_changes(class_map=CLASS_MAP))
    assert project.settings.priors == pytest.approx({"login": 3 / 8, "money": 3 / 8, "ship": 2 / 8})
    assert (project.settings.catch, project.settings.threshold, project.example) == ("money", 0.3, Example("hello"))
    assert [edit.label for edit in project.edits] == ["money", "money", "ship", ""]
    assert build_edited_table(project.run.training.dataset, project.edits) == corrected_table
    assert RunComparison(reproduce_run(project.study, project.snapshots[0]), project.run).is_paired

    restored = load_project(serialize_project(project), "work", {})
    assert (restored.settings, restored.edits, restored.snapshots) == (
        project.settings,
        project.edits,
        project.snapshots,
    )
    assert load_project(serialize_project(project), "work", {"class_map": {}}).edits == original_edits
    project.apply_changes(project.settings.with_changes(class_map={}))
    assert project.edits == original_edits


def test_class_map_that_would_lose_teaching_is_refused():
    project = build_project()
    for excluded_class in ("fee", "ship"):
        with pytest.raises(InputError, match=f"teaching refers to the class “{excluded_class}”"):
            project.apply_changes(project.settings.with_changes(class_map={excluded_class: None}))
    project.apply_changes(project.settings.with_changes(class_map=CLASS_MAP))
    project.apply_changes(project.settings, (Edit("teach", label="money", example=Example("a refund")),))
    with pytest.raises(InputError, match="merged class “money”"):
        project.apply_changes(project.settings.with_changes(class_map={}))
    assert project.settings.class_map == CLASS_MAP


def test_class_map_is_reset_by_a_new_label_only():
    project = Project(Study(encode_csv(TABLE.append_column("team", pa.array(["a", "b"] * 150)))), "", MAPPED_SETTINGS)
    project.apply_changes(project.settings.with_changes(features=("text",), seed=4))
    assert project.settings.class_map == CLASS_MAP
    project.apply_changes(project.settings.with_changes(label="team"))
    assert (project.settings.class_map, project.model.classes) == ({}, ("a", "b"))
