"""Backups: the settings, edits and snapshots of each dataset, without its data. The browser tab keeps a copy."""

import hashlib
from dataclasses import dataclass, field, fields
from typing import Annotated, Self

from msgspec import Meta, Struct

from nbcore.data.briefing import BriefingEdits
from nbcore.persistence.project_file import restore_project_state, serialize_project_state
from nbcore.training.cache import cached_query
from nbcore.training.pretrained_study import PretrainedStudy
from nbcore.training.project import Project
from pages._ui.session.tab_state import get_tab_state

MISSING_FILES_KEY = "missing_files"
_BACKUPS_KEY = "backups"
_MAX_BACKUP_COUNT = 20


class FileReference(Struct, frozen=True):
    """Identifies an uploaded file by its SHA-256 digest."""

    name: str
    digest: str

    @classmethod
    def from_bytes(cls, data: bytes, name: str) -> Self:
        """Return the reference to the file `name` with the content `data`."""
        return cls(name, hashlib.sha256(data).hexdigest())


class Backup(Struct, frozen=True):
    """Everything but the data that is needed to rebuild a workspace."""

    # A sample's key, or the digest of `file`.
    key: str
    # The dataset, model or project file; None for a sample.
    file: FileReference | None
    test_files: tuple[FileReference, ...]
    # From `serialize_project_state`.
    project_state: str
    example_row: Annotated[int, Meta(ge=0)] | None
    has_edits_or_snapshots: bool


@dataclass
class MissingFiles:
    """A backup, and those of its files that the server holds so far."""

    backup: Backup
    # Whether the user is viewing this dataset, so that no other one may be displayed instead.
    is_current: bool = True
    # The sample or `backup.file` in its initial state, once it is available.
    base: Project | None = None
    # By digest.
    test_data: dict[str, bytes] = field(default_factory=dict)

    @property
    def remaining_files(self) -> list[FileReference]:
        files = [file for file in self.backup.test_files if file.digest not in self.test_data]
        return [self.backup.file, *files] if self.backup.file and self.base is None else files

    def set_base(self, base: Project) -> None:
        """Store `base`, with the test files that it contains."""
        self.base = base
        self.test_data |= {_reference_file(base, name).digest: data for name, data in _list_test_files(base).items()}

    def restore_project(self) -> Project:
        """Return the project that `backup` describes, or raise InputError. No file may remain."""
        assert self.base is not None
        study = self.base.study
        test_files = {file.name: self.test_data[file.digest] for file in self.backup.test_files}
        if study.pretrained_model:
            for name, data in test_files.items():
                study = PretrainedStudy(study.pretrained_model, data, name)
        elif test_files != study.test_files:
            study = study.with_test_files(test_files)
        return restore_project_state(study, self.backup.project_state)


def create_backup(project: Project, key: str, file: FileReference | None, example_row: int | None) -> Backup:
    """Return the backup of `project`. The other parameters are fields of `Backup`."""
    return Backup(
        key=key,
        file=file,
        test_files=tuple(_reference_file(project, name) for name in _list_test_files(project)),
        project_state=project.study.cache.query(_serialize_state, project),
        example_row=example_row,
        has_edits_or_snapshots=bool(project.edits or project.snapshots) or project.briefing != BriefingEdits(),
    )


def get_backups() -> dict[str, Backup]:
    """Return the tab's backups by key, least recently used first."""
    return get_tab_state().setdefault(_BACKUPS_KEY, {})


def store_backup(backup: Backup) -> None:
    """Store `backup`. Over the limit, discard the oldest one, preferring those without edits or snapshots."""
    backups = get_backups()
    backups.pop(backup.key, None)
    if len(backups) >= _MAX_BACKUP_COUNT:
        del backups[min(backups, key=lambda key: backups[key].has_edits_or_snapshots)]
    backups[backup.key] = backup


def get_missing_files() -> MissingFiles | None:
    """Return the backup that cannot be restored until files are uploaded again, if any."""
    return get_tab_state().get(MISSING_FILES_KEY)


def _list_test_files(project: Project) -> dict[str, bytes]:
    """Return the content of each test file that the settings or the snapshots of `project` use, by name."""
    study = project.study
    if study.pretrained_model:
        return {study.name: study.source} if study.has_test_rows and isinstance(study.source, bytes) else {}
    return project.used_test_files


def _reference_file(project: Project, name: str) -> FileReference:
    return project.study.cache.query(_hash_file, _list_test_files(project)[name], name)


@cached_query(partition_by=lambda _, name: name)
def _hash_file(data: bytes, name: str) -> FileReference:
    return FileReference.from_bytes(data, name)


@cached_query(
    depends_on=lambda project: tuple(getattr(project, item.name) for item in fields(Project) if item.name != "study")
)
def _serialize_state(project: Project) -> str:
    return serialize_project_state(project)
