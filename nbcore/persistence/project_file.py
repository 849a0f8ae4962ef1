"""The project file ("saved work"): a model file that also holds the data, edits, snapshots and examples."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec import Struct

from nbcore.data.briefing import BriefingEdits
from nbcore.data.edits import Edit
from nbcore.data.example import Example
from nbcore.data.table import Dataset
from nbcore.errors import InputError
from nbcore.io.reader import ProgressCallback
from nbcore.io.signatures import is_model_file
from nbcore.limits import MAX_FILE_BYTES
from nbcore.model.classifier import Model
from nbcore.persistence.archive import (
    MAX_JSON_BYTES,
    ArchiveReader,
    build_archive,
    build_corrupt_file_error,
    check_member_size,
    decode_json_member,
    encode_json_member,
    open_model_archive,
)
from nbcore.persistence.model_file import build_model_members, read_model_from_archive
from nbcore.settings import ColumnKind, Settings
from nbcore.training.cache import cached_query
from nbcore.training.pretrained_study import PretrainedStudy
from nbcore.training.project import Project, check_edits_match_rows
from nbcore.training.project_test_file import attach_test_file_from_path
from nbcore.training.protocol import StudyProtocol
from nbcore.training.snapshot import RunSnapshot
from nbcore.training.study import Study, select_row_edits

_PROJECT_MEMBER = "work.json"
_DATA_MEMBER = "data"
_TEST_DATA_MEMBER = "test-data-{index}"
_TEST_DATA_TOTAL = _TEST_DATA_MEMBER.format(index="*")
_MAX_FILE_STEM_LENGTH = 40


# The field names of these three records are part of the file format.
class _ReaderRecord(Struct):
    """The resolved values of the inferred settings, which a later release may infer differently."""

    separator: str | None
    encoding: str | None
    header: bool
    sheet: str | None
    decimal: Literal[".", ","]
    label: str
    features: tuple[str, ...]
    kinds: dict[str, ColumnKind]


class _RunRecord(Struct):
    name: str
    settings: Settings
    reading: _ReaderRecord | None
    edits: tuple[Edit, ...]


class _ProjectRecord(Struct):
    current: _RunRecord
    pins: list[_RunRecord]
    example: Example | None
    deck_example: Example | None
    data_name: str
    # "test" if the model is pretrained, so that the data, if any, holds only test rows.
    data_use: Literal["train", "test"]
    # A digest of the labels and the test mask.
    rows: str
    # The values of the `test_file` setting. Each one's content is the member `_TEST_DATA_MEMBER` with its index.
    test_files: list[str] = []
    briefing: BriefingEdits = msgspec.field(default_factory=BriefingEdits)


def serialize_project(project: Project) -> bytes:
    """Return the content of the project file for `project`, whose study must hold its source file's bytes."""
    study = project.study
    if not isinstance(study.source, bytes):
        raise InputError("The study's source is a parsed table, which cannot be saved; open the file in the dashboard.")
    check_member_size(_DATA_MEMBER, len(study.source), MAX_FILE_BYTES)

    record = _build_project_record(project, records_inferences=True)
    project_members = {_PROJECT_MEMBER: encode_json_member(_PROJECT_MEMBER, record), _DATA_MEMBER: study.source}
    for index, name in enumerate(record.test_files):
        project_members[_TEST_DATA_MEMBER.format(index=index)] = study.test_files[name]
    check_member_size(_TEST_DATA_TOTAL, sum(len(study.test_files[name]) for name in record.test_files), MAX_FILE_BYTES)
    return build_archive(build_model_members(project.model) | project_members)


def load_project(
    source: bytes | Path, name: str, overrides: Mapping[str, Any], *, enforce_limits: bool = True
) -> Project:
    """Load a project file, or a model file as a project titled `name`. `overrides` replace the stored settings."""
    record = None
    data = b""
    test_files = {}
    with open_model_archive(source) as archive:
        model = read_model_from_archive(archive)
        if _PROJECT_MEMBER in archive:
            record = decode_json_member(archive.read_bounded(_PROJECT_MEMBER, MAX_JSON_BYTES), _ProjectRecord)
            data = archive.read_bounded(_DATA_MEMBER, MAX_FILE_BYTES)
            test_files = _read_test_files(archive, record.test_files)
    if record is None:
        project = Project(PretrainedStudy(model, enforce_limits=enforce_limits), name, model.settings)
    else:
        project = _restore_project(record, model, data, test_files, enforce_limits)
    settings = project.settings.with_overrides(overrides)
    study = project.study
    if study.has_training_rows and "class_map" in overrides:
        project.apply_changes(settings)
        return project
    if study.has_training_rows and project.edits:
        check_edits_match_rows(project.edits, study.get_dataset(project.settings), study.get_dataset(settings))
    return replace(project, settings=settings)


def serialize_project_state(project: Project) -> str:
    """Return the settings, edits, snapshots and examples of `project` as JSON, without its data or its model."""
    return msgspec.json.encode(_build_project_record(project, records_inferences=False)).decode()


def restore_project_state(study: StudyProtocol, state: str) -> Project:
    """Invert `serialize_project_state`. Raise InputError if `state` is invalid or does not match `study`."""
    return _apply_project_record(study, decode_json_member(state.encode(), _ProjectRecord))


def open_project_from_path(
    path: Path, overrides: Mapping[str, Any], progress: ProgressCallback | None = None
) -> Project:
    """Open a labeled data file, a model file or a project file with the settings `overrides` and no size limits."""
    if is_model_file(path):
        overrides = dict(overrides)
        test_path = Settings.from_dict({"test_file": overrides.pop("test_file", None)}).test_file
        project = load_project(path, path.name, overrides, enforce_limits=False)
        if test_path is None:
            return project
        return attach_test_file_from_path(project, Path(test_path), enforce_limits=False)
    settings = Settings.from_dict(overrides)
    return Project(Study.of_path(path, settings, progress), path.name, settings)


def is_project_file(path: Path) -> bool:
    """Return True for a project file and False for a model file; raise InputError for any other file."""
    with open_model_archive(path) as archive:
        return _PROJECT_MEMBER in archive


def build_file_stem(title: str) -> str:
    """Return a file name stem for `title` that needs no quoting in a shell."""
    without_suffix = re.sub(r"(-work)?\.\w{1,8}$", "", title)
    return "-".join(re.findall(r"\w+", without_suffix)).lower()[:_MAX_FILE_STEM_LENGTH] or "model"


def _build_project_record(project: Project, *, records_inferences: bool) -> _ProjectRecord:
    study = project.study

    def build_run_record(name: str, settings: Settings, edits: tuple[Edit, ...]) -> _RunRecord:
        reading = _build_reader_record(study.fork(), settings) if records_inferences else None
        return _RunRecord(name, settings, reading, edits)

    return _ProjectRecord(
        current=build_run_record(project.title, project.settings, project.edits),
        pins=[build_run_record(snapshot.name, snapshot.settings, snapshot.edits) for snapshot in project.snapshots],
        example=project.example,
        deck_example=project.slide_example,
        briefing=project.briefing,
        data_name=study.name,
        data_use="train" if study.has_training_rows else "test",
        rows=_compute_split_digest(project),
        test_files=list(project.used_test_files),
    )


def _read_test_files(archive: ArchiveReader, names: list[str]) -> dict[str, bytes]:
    """Return the content of each test file by name. The size limit applies to their total."""
    test_files = {}
    remaining_bytes = MAX_FILE_BYTES
    for index, name in enumerate(names):
        test_files[name] = archive.read_bounded(_TEST_DATA_MEMBER.format(index=index), remaining_bytes)
        remaining_bytes -= len(test_files[name])
    return test_files


def _restore_project(
    record: _ProjectRecord, model: Model, data: bytes, test_files: dict[str, bytes], enforce_limits: bool
) -> Project:
    if model.settings.reader_version == 1:
        for run_record in (record.current, *record.pins):
            run_record.settings = run_record.settings.with_changes(reader_version=1)
    study: StudyProtocol
    if record.data_use == "test":
        study = PretrainedStudy(model, data, record.data_name, enforce_limits=enforce_limits)
    else:
        study = Study(data, record.data_name, enforce_limits=enforce_limits).with_test_files(test_files)
    return _apply_project_record(study, record)


def _apply_project_record(study: StudyProtocol, record: _ProjectRecord) -> Project:
    project = Project(
        study=study,
        title=record.current.name,
        settings=_restore_settings(study, record.current),
        edits=record.current.edits,
        snapshots=tuple(
            RunSnapshot(snapshot.name, _restore_settings(study.fork(), snapshot), snapshot.edits)
            for snapshot in record.pins
        ),
        example=record.example,
        slide_example=record.deck_example,
        briefing=record.briefing,
    )
    if _compute_split_digest(project) != record.rows:
        raise InputError(
            "This release reads the saved data differently, so its labels or test rows would change; "
            f"open it with the release that saved it, or unzip it and upload its member {_DATA_MEMBER!r}."
        )
    return project


def _build_reader_record(study: StudyProtocol, settings: Settings) -> _ReaderRecord | None:
    """Return None for a pretrained study, and if `settings` cannot read the data."""
    if not study.has_training_rows:
        return None
    try:
        table = study.get_table(settings)
        dataset = study.get_dataset(settings)
    except InputError:
        return None
    return _ReaderRecord(
        separator=table.separator,
        # In a ZIP archive of class directories, each file has its own encoding.
        encoding=settings.encoding if table.format == "folders" else table.encoding,
        header=table.has_header,
        sheet=table.sheet,
        decimal="," if dataset.decimal_separator == "," else ".",
        label=dataset.label_column,
        features=tuple(dataset.features.kinds),
        kinds=dict(dataset.features.kinds),
    )


def _restore_settings(study: StudyProtocol, record: _RunRecord) -> Settings:
    """Return the stored settings, with the recorded inferences made explicit if this release infers others."""
    settings = record.settings
    if record.reading and _build_reader_record(study, settings) != record.reading:
        settings = settings.with_changes(**msgspec.structs.asdict(record.reading))
    if row_edits := select_row_edits(record.edits):
        _validate_stored_edits(row_edits, study.get_dataset(settings))
    return settings


def _validate_stored_edits(row_edits: tuple[Edit, ...], dataset: Dataset) -> None:
    """Raise InputError if an edit from a file refers to a row or a class that does not exist."""
    row_count = dataset.row_count
    for edit in row_edits:
        if edit.action == "teach":
            has_valid_row = edit.example is not None
            row_count += 1
        else:
            has_valid_row = edit.example is None and 0 <= edit.row < row_count
        has_valid_label = edit.action == "drop" or edit.label in dataset.classes
        if not (has_valid_row and has_valid_label):
            raise build_corrupt_file_error(f"a {edit.action!r} edit refers to a row or class that the data lacks")


def _compute_split_digest(project: Project) -> str:
    run = project.run
    if run is None:
        return ""
    edited_split = run.training.edited_split
    digest = project.study.cache.query(_hash_labels, edited_split.labels).copy()
    digest.update(edited_split.is_test.tobytes())
    return digest.hexdigest()


@cached_query
def _hash_labels(labels: np.ndarray) -> hashlib._Hash:
    return hashlib.sha256(labels.astype("<i4").tobytes())
