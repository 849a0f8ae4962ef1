"""One-hot columns as one label, from inference to scoring."""

import numpy as np
import pytest

from nbcore.data.diagnostics.schema import LabelAmbiguous, OneHotLabelDecoded, UnlabeledRowsDropped
from nbcore.data.edits import Edit
from nbcore.export.edited_dataset import build_edited_table
from nbcore.persistence.project_file import load_project, serialize_project
from nbcore.settings import Settings
from nbcore.streaming.file_prediction import predict_file
from nbcore.streaming.training import train_from_file, update_model_from_file
from nbcore.training.pretrained_study import PretrainedStudy
from nbcore.training.project import Project
from nbcore.training.study import Study
from tests.support.diagnostics import get_diagnostic
from tests.support.tables import build_dataset_from_columns, encode_one_hot, generate_noise_texts, serialize_columns

ROW_COUNT = 300
RNG = np.random.default_rng(0)
CLASSES = ("billing", "delivery", "login")
LABEL = "billing | delivery | login"
TEAMS = RNG.choice(CLASSES, ROW_COUNT)
TEXTS = [f"{text} {team} {team}" for text, team in zip(generate_noise_texts(ROW_COUNT), TEAMS, strict=True)]
FLAGS = encode_one_hot(TEAMS)
CONTENT = serialize_columns({"text": TEXTS, **FLAGS})
SIZES = RNG.normal(size=ROW_COUNT).round(3)


@pytest.mark.parametrize(
    ("columns", "features"),
    [
        ({"text": TEXTS, **FLAGS}, ["text"]),
        ({**FLAGS, "text": TEXTS}, ["text"]),
        ({"text": TEXTS, **encode_one_hot(TEAMS, "team_")}, ["text"]),
        ({"text": TEXTS, **{name: np.where(flags, "x", "") for name, flags in FLAGS.items()}}, ["text"]),
        ({"size": SIZES, **{name: flags.astype(bool) for name, flags in FLAGS.items()}}, ["size"]),
        ({"size": SIZES, "urgent": RNG.integers(2, size=ROW_COUNT), **FLAGS}, ["size", "urgent"]),
        (
            {"size": SIZES, **encode_one_hot(RNG.choice(["a", "b"], ROW_COUNT), "steel_"), **FLAGS},
            ["size", "steel_a", "steel_b"],
        ),
    ],
)
def test_one_hot_columns_are_one_label(columns, features):
    dataset = build_dataset_from_columns(columns)
    assert (dataset.classes, list(dataset.features.kinds)) == (CLASSES, features)
    assert np.array(CLASSES)[dataset.labels].tolist() == TEAMS.tolist()
    assert len(get_diagnostic(dataset.notes, OneHotLabelDecoded).columns) == 3
    assert not any(isinstance(item, LabelAmbiguous) for item in dataset.notes)


def test_rows_with_several_flags_or_none_have_no_label():
    flags = np.eye(8, dtype=int)[RNG.integers(8, size=ROW_COUNT)]
    flags[:40] |= np.roll(flags[:40], 1, axis=1)
    flags[40:50] = 0
    names = ["anger", "fear", "joy", "love", "pride", "relief", "grief", "neutral"]
    dataset = build_dataset_from_columns({"text": TEXTS, **dict(zip(names, flags.T, strict=True))})
    assert (set(dataset.classes), list(dataset.features.kinds)) == (set(names), ["text"])
    assert get_diagnostic(dataset.notes, UnlabeledRowsDropped).row_count == 50


def test_label_changes_to_one_flag_and_back():
    project = Project(Study(CONTENT), "tickets", Settings())
    project.apply_changes(Settings(label="login"))
    assert (project.model.classes, list(project.model.kinds)) == (("0", "1"), ["text"])
    project.apply_changes(Settings(label="billing|delivery|login"))
    assert (project.model.classes, list(project.model.kinds)) == (CLASSES, ["text"])
    assert project.study.get_table(project.settings) is project.study.get_table(project.settings)


def test_one_hot_label_survives_saved_work():
    project = Project(Study(CONTENT, "tickets.csv"), "tickets", Settings())
    restored = load_project(serialize_project(project), "", {})
    assert restored.model.settings.label == LABEL
    assert restored.run.evaluation.confusion.tolist() == project.run.evaluation.confusion.tolist()


@pytest.mark.parametrize("options", [{}, {"batch_bytes": 4000, "max_buffer_bytes": 1}])
def test_one_hot_label_survives_training_and_scoring(tmp_path, options):
    path = tmp_path / "tickets.csv"
    path.write_bytes(CONTENT)
    model = train_from_file(path, Settings(), **options).model
    class_counts = [int(flags.sum()) for flags in FLAGS.values()]
    assert (model.classes, model.counts.class_counts.tolist()) == (CLASSES, class_counts)

    path.write_bytes(serialize_columns({name.upper(): FLAGS[name] for name in reversed(CLASSES)} | {"text": TEXTS}))
    assert predict_file(model, path, tmp_path / "scored.csv")[0].accuracy == 1
    assert PretrainedStudy(model, path.read_bytes(), "").run(model.settings).evaluation.accuracy == 1
    assert update_model_from_file(model, path, Settings()).model.counts.class_counts.sum() == 2 * ROW_COUNT

    path.write_bytes(serialize_columns({"text": TEXTS}))
    summary, _ = predict_file(model, path, tmp_path / "scored.csv")
    assert (summary.row_count, summary.accuracy) == (ROW_COUNT, None)


def test_one_hot_label_is_decoded_in_a_test_file(tmp_path):
    path = tmp_path / "tickets.csv"
    path.write_bytes(CONTENT)
    settings = Settings(test_file=str(path))
    assert Study.of_path(path, settings).run(settings).evaluation.correct_count == ROW_COUNT


def test_relabeling_updates_the_exported_flags():
    row = int(np.argmax(TEAMS == "billing"))
    table = build_edited_table(Study(CONTENT).get_dataset(Settings()), (Edit("relabel", row=row, label="login"),))
    assert [table[name][row].as_py() for name in (*CLASSES, LABEL)] == ["0", "0", "1", "login"]
    assert build_dataset_from_columns(table.to_pydict()).labels[row] == CLASSES.index("login")
