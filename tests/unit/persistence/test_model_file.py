"""Model files and project files: round trips, privacy and validation."""

import io
import json
import struct
import zipfile
from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcore import InputError, NaiveBayes
from nbcore.cli.main import run_command_line
from nbcore.data.diagnostics.splitting import ClassesOnlyInTestFile
from nbcore.data.edits import Edit
from nbcore.data.example import Example
from nbcore.data.role_reasons import RoleReason
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.diagnostics.data_quality import check_data_quality
from nbcore.inspection.explanation import explain_example
from nbcore.io.atomic_write import open_atomic_writer
from nbcore.io.signatures import MODEL_HEADER_MEMBER
from nbcore.model.merge import reconfigure_model
from nbcore.persistence.archive import build_archive
from nbcore.persistence.model_file import build_model_members, load_model, serialize_model
from nbcore.persistence.model_header import MODEL_FORMAT_VERSION
from nbcore.persistence.project_file import load_project, serialize_project
from nbcore.schema import dataset_builder
from nbcore.settings import Settings
from nbcore.training.pretrained_study import PretrainedStudy
from nbcore.training.project import Project
from nbcore.training.snapshot import RunSnapshot
from nbcore.training.study import Study
from tests.support.assertions import KINDS, assert_same_model, build_mixed_table, encode_csv
from tests.support.diagnostics import get_diagnostic
from tests.support.paths import FIXTURES

DATA = encode_csv(build_mixed_table())
BASE_SETTINGS = Settings(label="label", kinds=KINDS)
RUN = Study(DATA).run(BASE_SETTINGS.with_changes(shapes={"cost": "bins"}))
MEMBERS = build_model_members(RUN.model)


def read_members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def build_archive_with_header(**changes):
    return build_archive(
        MEMBERS | {MODEL_HEADER_MEMBER: json.dumps(json.loads(MEMBERS[MODEL_HEADER_MEMBER]) | changes).encode()}
    )


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"text_model": "bernoulli", "alpha": 0.0, "shapes": {"cost": "log", "size": "bins"}},
        {"text_model": "complement", "pairs": True, "ngrams": (3,), "stem": "english", "min_count": 3},
        {"features": ("size",), "priors": "uniform", "threshold": 0.3},
        {"features": ("colour",), "class_names": {"Spam": "<b>junk"}},
        {"features": ("text",), "once": True},
    ],
)
def test_model_file_round_trips_posteriors(changes):
    run = Study(DATA).run(BASE_SETTINGS.with_changes(**changes))
    loaded = load_model(serialize_model(run.model))
    assert_same_model(loaded, run.model, run.training.dataset.features)
    assert loaded.counts.moments.m2.tobytes() == run.model.counts.moments.m2.tobytes()
    assert loaded.display_names == run.model.display_names
    assert serialize_model(loaded) == serialize_model(run.model)


@given(st.lists(st.text(max_size=8), min_size=2, max_size=6), st.floats(allow_nan=False))
def test_model_file_round_trips_arbitrary_text_and_numbers(texts, number):
    rows = {"text": texts, "tag": texts, "x": [number] + [1.0] * (len(texts) - 1)}
    fitted = NaiveBayes(kinds={"text": "text", "tag": "category"}).fit(rows, ["a"] + ["b"] * (len(texts) - 1))
    loaded = NaiveBayes.from_model(load_model(serialize_model(fitted.model_)))
    np.testing.assert_array_equal(loaded.predict_proba(rows), fitted.predict_proba(rows))


def test_model_file_omits_test_terms_and_term_order():
    rows = "".join(f"{'ab'[row % 2]},zulu yankee only{row:02}x,tag{row:02}x\n" for row in range(40))
    run = Study(f"label,text,tag\n{rows}".encode()).run(Settings(label="label", kinds={"tag": "category"}))
    content = b"".join(read_members(serialize_model(run.model)).values())
    for row in range(40):
        is_train = row in run.training.train_rows
        assert (b"only%02dx" % row in content, b"tag%02dx" % row in content) == (is_train, is_train)
    assert b"yankeezulu" in content


def test_model_file_follows_documented_layout():
    members = read_members(serialize_model(NaiveBayes().fit(["é b b", "b"], ["x", "y"]).model_))
    assert json.loads(members[MODEL_HEADER_MEMBER])["words"] == 2
    assert (members["terms.utf8"].decode(), struct.unpack("<2I", members["lengths.u32"])) == ("bé", (1, 2))
    assert struct.unpack("<4q", members["counts.i64"]) == (2, 1, 1, 0)


@pytest.mark.parametrize("version", range(1, MODEL_FORMAT_VERSION + 1))
def test_load_model_reads_every_format_version(version):
    expected = json.loads((FIXTURES / f"version-{version}.json").read_text(encoding="utf-8"))
    model = load_model(FIXTURES / f"version-{version}.nbmodel")
    project = load_project(FIXTURES / f"version-{version}-work.nbmodel", "", {})
    for loaded in (model, project.model):
        posterior = explain_example(loaded, Example(**expected["row"])).as_dict()["posterior"]
        assert posterior == pytest.approx(expected["posterior"], abs=1e-12)
    assert project.run.training.test_rows.tolist() == expected["test_rows"]
    assert model.settings.reader_version == project.snapshots[0].settings.reader_version == version
    assert [edit.action for edit in project.edits] == ["teach", "relabel", "drop", "ban"]
    assert (project.snapshots[0].settings.alpha, project.slide_example) == (2, Example(**expected["row"]))


def test_load_reads_an_imported_model_of_format_version_2():
    """The expected posterior is that of the original TF-IDF pipeline."""
    expected = json.loads((FIXTURES / "version-2-imported.json").read_text(encoding="utf-8"))
    model = NaiveBayes.load(FIXTURES / "version-2-imported.nbmodel")
    assert model.classes_.tolist() == expected["classes"]
    assert model.predict_proba([expected["message"]])[0] == pytest.approx(expected["posterior"], abs=1e-12)


def test_format_version_fixture_has_every_setting():
    """A new setting needs a new format version: an older release would ignore it and predict differently."""
    header = json.loads(
        read_members((FIXTURES / f"version-{MODEL_FORMAT_VERSION}.nbmodel").read_bytes())[MODEL_HEADER_MEMBER]
    )
    assert set(header["settings"]) == {setting.name for setting in fields(Settings)}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a model file"),
        (DATA, "not a model file"),
        (build_archive({"other.json": b"{}"}), "not a model file"),
        (build_archive(MEMBERS)[:-30], "truncated"),
        (build_archive(MEMBERS)[:60], "truncated"),
        (build_archive_with_header(version=MODEL_FORMAT_VERSION + 1, columns="of another form"), "newer .* upgrade"),
        (build_archive_with_header(format="other"), "format is not 'nbexplain model'"),
        (build_archive_with_header(words=10**9), "over the limit"),
        (build_archive_with_header(words=3), r"lengths.u32 has \d+ bytes, expected \d+"),
        (build_archive_with_header(class_rows=[0, 0, 0]), "class_rows sums to 0"),
        (build_archive_with_header(settings={"alpha": -1}), "negative"),
        (build_archive(MEMBERS | {MODEL_HEADER_MEMBER: b" " * 20_000_000}), "over the limit of 16 MB"),
        (build_archive(MEMBERS | {MODEL_HEADER_MEMBER: b"[" * 100_000}), "corrupt"),
        (build_archive(MEMBERS | {"lengths.u32": b"\xff" * len(MEMBERS["lengths.u32"])}), "over the limit"),
        (build_archive(MEMBERS | {"terms.utf8": b"\xff" * len(MEMBERS["terms.utf8"])}), "corrupt"),
        (build_archive(MEMBERS | {"terms.utf8": b"a" * len(MEMBERS["terms.utf8"])}), "unsorted or duplicate terms"),
        (build_archive(MEMBERS | {"counts.i64": b"\xff" * len(MEMBERS["counts.i64"])}), "negative count -1"),
        (
            build_archive(MEMBERS | {"numbers.f64": b"\xff" * len(MEMBERS["numbers.f64"])}),
            "numbers.f64 contains an invalid",
        ),
        (build_archive({MODEL_HEADER_MEMBER: MEMBERS[MODEL_HEADER_MEMBER]}), "lengths.u32 is missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_load_model_rejects_invalid_file(content, message):
    with pytest.raises(InputError, match=message):
        load_model(content)


def test_load_model_rejects_or_ignores_corrupted_byte():
    content = build_archive(MEMBERS)
    for index in range(0, len(content), 3):
        corrupted = bytearray(content)
        corrupted[index] ^= 0x55
        try:
            loaded = load_model(bytes(corrupted))
        except InputError:
            continue
        assert build_model_members(loaded) == MEMBERS


def test_atomic_writer_preserves_content_on_failure_and_mode_on_success(tmp_path):
    path = tmp_path / "model"
    path.write_bytes(b"old")
    path.chmod(0o600)
    with pytest.raises(KeyboardInterrupt), open_atomic_writer(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert ([*tmp_path.iterdir()], path.read_bytes()) == ([path], b"old")
    with open_atomic_writer(path) as file:
        file.write(b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)


def build_project():
    relabeled_row, dropped_row = RUN.training.train_rows[:2].tolist()
    example = Example("free lunch <b>", {"size": 1e6 + 0.1, "colour": "red", "cost": None})
    edits = (
        Edit("teach", label="a2", example=example),
        Edit("relabel", relabeled_row, "Spam"),
        Edit("drop", dropped_row),
        Edit("ban", term="win"),
    )
    return Project(
        study=Study(DATA, "rows.csv"),
        title="Talk",
        settings=Settings(alpha=0.5, shapes={"cost": "bins", "size": "log"}),
        edits=edits,
        snapshots=(RunSnapshot("before", Settings(alpha=2, features=("text",)), edits[:1]),),
        example=example,
        slide_example=example,
    )


def test_project_file_round_trips_every_field():
    project = build_project()
    content = serialize_project(project)
    restored = load_project(content, "other name", {})
    assert vars(restored) | {"study": None} == vars(project) | {"study": None}
    assert restored.study.source == DATA
    assert_same_model(load_model(content), project.model, RUN.training.dataset.features)
    assert load_project(content, "", {"alpha": 3}).model.settings.alpha == 3


def test_evaluate_command_applies_project_edits_and_rejects_model_file(tmp_path, capsys):
    project = build_project()
    path = tmp_path / "talk"
    path.write_bytes(serialize_project(project))
    assert run_command_line(["evaluate", str(path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["confusion"] == project.run.evaluation.confusion.tolist()
    path.write_bytes(serialize_model(project.model))
    assert run_command_line(["evaluate", str(path)]) == 2
    assert "nbexplain predict" in capsys.readouterr().err


def test_load_project_restores_label_after_inference_changes(monkeypatch):
    project = build_project()
    content = serialize_project(project)
    monkeypatch.setattr(dataset_builder, "infer_label_column", lambda *_: ("colour", RoleReason.LOW_CARDINALITY, []))
    restored = load_project(content, "", {})
    assert restored.settings.label == restored.snapshots[0].settings.label == "label"
    assert restored.run.training.test_rows.tolist() == project.run.training.test_rows.tolist()
    assert_same_model(restored.model, project.model, RUN.training.dataset.features)


def test_load_project_rejects_edits_or_split_that_mismatch_data():
    members = read_members(serialize_project(build_project()))
    record = json.loads(members["work.json"])
    record["current"]["edits"][1]["row"] = 10**6
    with pytest.raises(InputError, match="'relabel' edit refers to a row"):
        load_project(build_archive(members | {"work.json": json.dumps(record).encode()}), "", {})
    with pytest.raises(InputError, match="test rows would change"):
        load_project(build_archive(members | {"data": encode_csv(build_mixed_table(seed=1))}), "", {})


@pytest.mark.parametrize(
    "changes",
    [
        {"tokenizer": "classic"},
        {"pairs": True},
        {"ngrams": (3,)},
        {"stem": "english"},
        {"stop_words": "en"},
        {"fold": True},
        {"once": True},
        {"text_model": "bernoulli"},
        {"shapes": {}},
        {"features": ("text",)},
        {"kinds": {"size": "category"}},
        {"test_size": 0.5},
        {"seed": 1},
    ],
)
def test_reconfigure_model_rejects_settings_that_need_training_rows(changes):
    model = load_model(build_archive(MEMBERS))
    with pytest.raises(InputError, match="needs the training rows"):
        reconfigure_model(model, model.settings.with_changes(**changes))


def test_pretrained_study_applies_settings_that_need_no_training_rows():
    changes = {"alpha": 0.1, "text_model": "complement", "min_count": 40, "variance_floor": 2, "threshold": 0.4}
    project = load_project(build_archive(MEMBERS), "", changes)
    edits = (Edit("ban", term="win"),)
    retrained = Study(DATA).get_model(RUN.model.settings.with_changes(**changes), edits)
    assert project.run is None
    assert_same_model(project.study.get_model(project.settings, edits), retrained, RUN.training.dataset.features)
    with pytest.raises(InputError, match="Teaching"):
        project.study.get_model(project.settings, (Edit("drop", 0),))


def test_pretrained_study_reproduces_metrics_on_test_file():
    model = load_model(build_archive(MEMBERS))
    test_table = RUN.training.dataset.cells.take(RUN.training.test_rows)
    unknown_label_row = b"new words,1,1,pink,other\n"
    test_file = encode_csv(test_table.rename_columns({"label": "truth", "text": "TEXT"})) + unknown_label_row
    project = Project(PretrainedStudy(model, test_file, "test.csv"), "model", model.settings)
    for run in (project.run, load_project(serialize_project(project), "", {}).run):
        assert not run.has_training_rows
        np.testing.assert_allclose(run.test_posterior[:-1, :-1], RUN.test_posterior, atol=1e-12)
        assert run.evaluation.confusion[:-1, :-1].tolist() == RUN.evaluation.confusion.tolist()
        assert run.evaluation.accuracy == RUN.evaluation.correct_count / (RUN.evaluation.row_count + 1)
    assert get_diagnostic(check_data_quality(project.run), ClassesOnlyInTestFile).row_count == 1
    with pytest.raises(InputError, match="lacks the columns “text”"):
        PretrainedStudy(model, SAMPLE_DATASETS["iris"].load_bytes()).run(model.settings)


def test_partial_fit_merge_and_load_equal_single_fit(tmp_path):
    texts = ["a b", "b c", "c d", "d a", "e"]
    labels = [10, 10, 2, 2, 1]
    reference = NaiveBayes().fit(texts, labels)
    incremental = NaiveBayes().partial_fit(texts[:2], labels[:2], classes=[2, 10]).partial_fit(texts[2:], labels[2:])
    merged = NaiveBayes().fit(texts[1:3], labels[1:3]).merge(NaiveBayes().fit(["a b", "d a", "e"], [10, 2, 1]))
    reference.save(tmp_path / "model")
    for model in (incremental, merged, NaiveBayes.load(tmp_path / "model")):
        np.testing.assert_allclose(model.predict_proba(texts), reference.predict_proba(texts), atol=1e-15)
    assert incremental.classes_.tolist() == merged.classes_.tolist() == [1, 2, 10]
    assert reference.partial_fit(["e"], ["1.0"]).model_.counts.class_counts.tolist() == [2, 2, 2]
    with pytest.raises(InputError, match="differ in word pairs"):
        reference.merge(NaiveBayes(pairs=True).fit(texts, labels))
