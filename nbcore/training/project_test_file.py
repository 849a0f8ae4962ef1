"""Setting and removing the test file of a project, and training on its test rows."""

from dataclasses import replace
from itertools import count
from pathlib import Path, PurePath

from nbcore.data.edits import Edit
from nbcore.data.table import Dataset
from nbcore.errors import InputError
from nbcore.limits import check_file_size
from nbcore.model.classifier import Model
from nbcore.setting_specs import Stage
from nbcore.settings import get_default_values
from nbcore.training.pretrained_study import PretrainedStudy
from nbcore.training.project import Project
from nbcore.training.study import Study, select_row_edits


def attach_test_file[P: Project](project: P, data: bytes, name: str, *, enforce_limits: bool = True) -> P:
    """Return a copy of `project` that is tested on the labeled file `data`, in place of its split or test file."""
    if pretrained_model := project.study.pretrained_model:
        settings = project.settings.with_changes(
            label=pretrained_model.settings.label,
            decimal=pretrained_model.settings.decimal,
            **get_default_values(Stage.READER),
        )
        study = PretrainedStudy(pretrained_model, data, name, enforce_limits=enforce_limits)
        return replace(project, study=study, settings=settings)
    test_files = _select_snapshot_test_files(project)
    # A snapshot retains its own file, even if the new one has the same name.
    path = PurePath(name)
    candidates = (name if number == 1 else f"{path.stem}-{number}{path.suffix}" for number in count(1))
    name = next(candidate for candidate in candidates if test_files.get(candidate, data) == data)
    return _replace_test_file(project, name, test_files | {name: data})


def attach_test_file_from_path[P: Project](project: P, path: Path, *, enforce_limits: bool = True) -> P:
    """Like `attach_test_file`. `path` must come from the command line, never from a link or an uploaded file."""
    try:
        if enforce_limits:
            check_file_size(path.stat().st_size)
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot open the test file {str(path)!r} ({error.strerror}); check the path.") from None
    return attach_test_file(project, data, path.name, enforce_limits=enforce_limits)


def detach_test_file[P: Project](project: P) -> P:
    """Return a copy of `project` that is tested on a random split."""
    return _replace_test_file(project, None, _select_snapshot_test_files(project))


def train_on_all_rows(project: Project) -> Model:
    """Return the model of `project` retrained on its training rows and its test rows."""
    settings = project.settings
    study = project.study.fork()
    if settings.uses_test_size:
        return study.get_model(settings.with_changes(test_size=0.0), project.edits)
    # No setting empties a test set that a file determines, so the rows are pooled in a table of their own.
    dataset = study.get_dataset(settings)
    pooled_settings = settings.with_changes(
        **get_default_values(Stage.SPLIT) | {"test_size": 0.0},
        split_column=None,
        label=dataset.label_column,
        features=tuple(dataset.features.kinds),
        kinds=dataset.features.kinds,
        decimal=dataset.decimal_separator,
    )
    pooled_table = replace(study.get_table(settings), cells=(dataset.unmapped or dataset).cells)
    return Study(pooled_table, enforce_limits=False).get_model(pooled_settings, project.edits)


def _select_snapshot_test_files(project: Project) -> dict[str, bytes]:
    names = {snapshot.settings.test_file for snapshot in project.snapshots}
    return {name: data for name, data in project.study.test_files.items() if name in names}


def _replace_test_file[P: Project](project: P, name: str | None, test_files: dict[str, bytes]) -> P:
    study = project.study.with_test_files(test_files)
    settings = project.settings.with_changes(test_file=name)
    if settings.split_column is not None:
        settings = settings.with_changes(split="stratified", split_column=None)
    edits = project.edits
    if select_row_edits(edits):
        edits = _reindex_edits(edits, project.study.get_dataset(project.settings), study.get_dataset(settings))
    return replace(project, study=study, settings=settings, edits=edits)


def _reindex_edits(edits: tuple[Edit, ...], old_dataset: Dataset, new_dataset: Dataset) -> tuple[Edit, ...]:
    """Follow the added rows, which are indexed after the test file's rows, and omit edits of the old test file."""
    old_test_rows = range(old_dataset.row_count - old_dataset.test_file_row_count, old_dataset.row_count)
    offset = new_dataset.row_count - old_dataset.row_count
    reindexed = tuple(
        replace(edit, row=edit.row + offset) if edit.row >= old_dataset.row_count else edit
        for edit in edits
        if edit.row not in old_test_rows
    )
    if lost_label := next((edit.label for edit in reindexed if edit.label not in ("", *new_dataset.classes)), None):
        raise InputError(f"Your teaching uses the class {lost_label!r}, which only the test file has; undo that first.")
    return reindexed
