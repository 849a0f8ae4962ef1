import io
import json
import zipfile

import numpy as np
import pytest

from nbcore import InputError, Settings, Study
from nbcore.data.diagnostics.base import redact_cell_values
from nbcore.data.edits import Edit
from nbcore.data.example import Example
from nbcore.diagnostics.data_quality import check_data_quality
from nbcore.export.edited_dataset import build_edited_table
from nbcore.persistence.model_file import load_model, serialize_model
from nbcore.persistence.project_file import load_project, serialize_project
from nbcore.presentation.diagnostics import format_diagnostic
from nbcore.training.project import Project
from nbcore.training.project_test_file import attach_test_file, detach_test_file, train_on_all_rows
from nbcore.training.snapshot import RunSnapshot, reproduce_run
from tests.support.tickets import build_tickets_csv

TRAIN = build_tickets_csv()
TEST = build_tickets_csv(30, seed=1)
SETTINGS = Settings(features=("text", "amount"))


def create_project(test_data=TEST, settings=SETTINGS, edits=()):
    return attach_test_file(Project(Study(TRAIN), "train.csv", settings, edits), test_data, "test.csv")


def test_test_file_does_not_affect_the_roles_or_the_model():
    run = create_project(build_tickets_csv(900, seed=1, teams=("login",)), Settings()).run
    expected = Study(TRAIN).run(Settings(test_size=0))
    assert run.training.dataset.roles == expected.training.dataset.roles
    assert run.training.test_rows.tolist() == list(range(120, 1020))
    features = run.training.dataset.features
    scores, expected_scores = (m.compute_log_scores(m.encode_features(features)) for m in (run.model, expected.model))
    assert scores == pytest.approx(expected_scores)


def test_columns_match_by_name_and_unknown_classes_count_as_errors():
    training_text = TRAIN.splitlines()[1].split(b",")[1]
    rows = b"Amount;extra;TEXT;Label\n9,5;1;%s;BILLING\n9,5;2;locked reset;login\n8,5;3;refund;abuse\n9,5;4;hi;\n"
    run = create_project(rows % training_text).run
    assert run.model.classes == ("abuse", "billing", "login")
    assert run.training.dataset.features.numbers[0, 120:].tolist() == [9.5, 9.5, 8.5]
    assert (run.evaluation.correct_count, run.evaluation.row_count) == (2, 3)
    audit = " ".join(map(format_diagnostic, check_data_quality(run)))
    assert "Only the test file has the label “abuse”" in audit
    assert "the very text of 1 test row" in audit
    assert "1 row with no label" in audit


def test_notes_about_the_test_file_are_marked_and_redacted():
    [note] = create_project(b"Secret title\n\n" + TEST).run.training.dataset.notes[-1:]
    assert format_diagnostic(note).startswith("In the test file: Skipped 1 line above the table: “Secret")
    assert "Secret" not in format_diagnostic(redact_cell_values(note))


@pytest.mark.parametrize(
    ("data", "expected_message"),
    [
        (b"label,text\nlogin,reset it\n", "no column called “amount”"),
        (b"label,text,amount\n0,reset it,1\n1,refund it,2\n", "holds “0” and “1”"),
        (b"label,text,amount\n,reset it,1\n", "is empty"),
        (b"", "The test file cannot be read"),
    ],
)
def test_unusable_test_file_is_an_input_error(data, expected_message):
    with pytest.raises(InputError, match=expected_message):
        _ = create_project(data).run


def test_only_a_study_of_a_path_reads_the_test_path(tmp_path):
    (tmp_path / "train.csv").write_bytes(TRAIN)
    (tmp_path / "test.csv").write_bytes(TEST)
    settings = Settings(test_file=tmp_path / "test.csv")
    run = Study.of_path(tmp_path / "train.csv", settings).run(settings)
    assert run.evaluation.row_count == 30
    assert load_model(serialize_model(run.model)).settings.test_file is None
    with pytest.raises(InputError, match="has not been opened"):
        Study(TRAIN).run(settings)

    edited_file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(serialize_project(create_project()))) as source,
        zipfile.ZipFile(edited_file, "w") as target,
    ):
        for name in source.namelist():
            content = source.read(name)
            if name == "work.json":
                content = json.loads(content)
                content["current"]["settings"]["test_file"] = settings.test_file
                content = json.dumps(content)
            target.writestr(name, content)
    with pytest.raises(InputError, match="has not been opened"):
        load_project(edited_file.getvalue(), "work", {})


def test_saved_work_holds_the_test_file_of_each_snapshot():
    project = create_project()
    project.snapshots = (RunSnapshot("first", project.settings),)
    project = attach_test_file(project, build_tickets_csv(40, seed=2), "test.csv")
    restored = load_project(serialize_project(project), "work", {})
    assert np.array_equal(restored.run.test_scores, project.run.test_scores)
    assert restored.run.evaluation.row_count == 40
    assert reproduce_run(restored.study, restored.snapshots[0]).evaluation.row_count == 30


def test_edits_follow_their_rows_when_the_test_file_changes():
    example = Example("zebra", {"amount": 9.0})
    edits = (Edit("teach", label="login", example=example), Edit("relabel", 120, "billing"), Edit("drop", 0))
    project = create_project(edits=edits)
    assert project.edits[1].row == 150
    assert project.model.counts.class_counts.tolist() == [60, 60]
    assert build_edited_table(project.run.training.dataset, project.edits).num_rows == 120
    assert detach_test_file(project).edits == edits


def test_training_on_all_rows_includes_the_test_rows():
    assert train_on_all_rows(create_project()).counts.class_counts.sum() == 150
    project = Project(Study(TRAIN), "train.csv", Settings(split="column", split_column="split"))
    model = train_on_all_rows(project)
    assert (model.counts.class_counts.sum(), model.kinds) == (120, project.model.kinds)


def test_count_columns_that_the_test_file_lacks_count_zero():
    settings = Settings(label="label", kinds=dict.fromkeys(["free", "prize", "lunch"], "count"))
    study = Study(b"label,free,prize,lunch\nspam,2,1,0\nspam,1,1,0\nham,0,0,3\nham,0,0,1\n")
    test_data = b"lunch,free,other,label\n0,2,5,spam\n1,0,0,ham\n"
    project = attach_test_file(Project(study, "counts.csv", settings), test_data, "test.csv")
    assert project.run.training.dataset.features.count_block.matrix[4:].toarray().tolist() == [[2, 0, 0], [0, 0, 1]]
    assert project.run.evaluation.accuracy == 1
    assert train_on_all_rows(project).counts.term_counts.counts.sum() == 12
