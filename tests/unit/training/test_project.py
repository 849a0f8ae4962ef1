"""`Project.apply_changes` as a transaction."""

from dataclasses import replace

import pytest

from nbcore import InputError, Settings, Study
from nbcore.data.edits import Edit
from nbcore.data.example import Example
from nbcore.persistence.project_file import (
    load_project,
    restore_project_state,
    serialize_project,
    serialize_project_state,
)
from nbcore.training.pretrained_study import PretrainedStudy
from nbcore.training.project import Project
from nbcore.training.snapshot import RunSnapshot

DATA = b"ill,old,x\n0,1,1.5\n0,0,2.5\n1,1,3.5\n1,0,4.5\n"
SETTINGS = Settings(label="ill", features=("x",), test_size=0, catch="1", threshold=0.7)
EXAMPLE = Example("", {"x": 2.0})
ROW_EDITS = (Edit("relabel", 1, "1"),)


def build_project(edits=()):
    return Project(Study(DATA, "rows.csv"), "Talk", SETTINGS, edits, example=EXAMPLE, slide_example=EXAMPLE)


def test_apply_changes_retains_edits_and_examples_for_same_schema():
    project = build_project(ROW_EDITS)
    changes = project.apply_changes(SETTINGS.with_changes(alpha=2))
    assert not changes.rows_changed and not changes.schema_changed
    assert (project.model.settings.alpha, project.edits, project.example) == (2, ROW_EDITS, EXAMPLE)
    assert project.model.counts.class_counts.tolist() == [1, 3]


@pytest.mark.parametrize("edits", [(), (Edit("ban", term="free"),)])
def test_apply_changes_resets_unchanged_class_settings_and_examples_for_new_label(edits):
    project = build_project(edits)
    changes = project.apply_changes(SETTINGS.with_changes(label="old", threshold=0.9))
    assert changes.rows_changed and changes.schema_changed
    assert project.settings == SETTINGS.with_changes(label="old", threshold=0.9, catch=None)
    assert (project.edits, project.example, project.slide_example) == (edits, None, None)


def test_apply_changes_retains_examples_when_column_is_excluded():
    example = Example("", {"x": 2.0, "old": "1"})
    settings = SETTINGS.with_changes(features=("old", "x"))
    project = Project(Study(DATA, "rows.csv"), "Talk", settings, example=example, slide_example=example)
    changes = project.apply_changes(SETTINGS)
    assert changes.schema_changed and not changes.rows_changed
    assert (project.example, project.slide_example) == (example, EXAMPLE)


def test_apply_changes_accepts_new_label_together_with_new_edits():
    project = build_project(ROW_EDITS)
    project.apply_changes(SETTINGS.with_changes(label="old"), (Edit("drop", 0),))
    assert project.model.counts.class_counts.tolist() == [2, 1]


@pytest.mark.parametrize(
    ("changes", "message"), [({"label": "old"}, "teaching refers to"), ({"catch": "absent"}, "absent")]
)
def test_apply_changes_leaves_project_unchanged_on_error(changes, message):
    project = build_project(ROW_EDITS)
    expected = replace(project)
    run = project.run
    with pytest.raises(InputError, match=message):
        project.apply_changes(SETTINGS.with_changes(**changes))
    assert project == expected
    assert project.run is run


@pytest.mark.parametrize("test_file", [b"", DATA])
def test_apply_changes_on_pretrained_study_accepts_only_changes_without_recounting(test_file):
    model = build_project().model
    project = Project(PretrainedStudy(model, test_file), "model", model.settings)
    assert not project.apply_changes(model.settings.with_changes(alpha=2)).rows_changed
    with pytest.raises(InputError, match="training rows"):
        project.apply_changes(model.settings, ROW_EDITS)
    assert (project.model.settings.alpha, project.edits) == (2, ())


def test_load_project_rejects_label_override_that_invalidates_edits():
    content = serialize_project(build_project(ROW_EDITS))
    with pytest.raises(InputError, match="teaching refers to"):
        load_project(content, "", {"label": "old"})


def test_project_state_restores_only_onto_same_rows():
    project = replace(build_project(ROW_EDITS), snapshots=(RunSnapshot("Run 1", SETTINGS.with_changes(alpha=2)),))
    state = serialize_project_state(project)
    assert restore_project_state(project.study, state) == project
    with pytest.raises(InputError, match="labels or test rows"):
        restore_project_state(Study(DATA + b"1,0,5.5\n"), state)
    with pytest.raises(InputError):
        restore_project_state(project.study, "{}")
