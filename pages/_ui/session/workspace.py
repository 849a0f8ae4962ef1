"""The workspace of a browser tab, and its activation and settings."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field, fields
from pathlib import Path
from secrets import token_hex
from typing import Any

from nbcore.data.edits import Edit
from nbcore.data.example import Example
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.environment import START_FILE_ENV_VAR, START_SETTINGS_ENV_VAR
from nbcore.errors import InputError
from nbcore.persistence.url_state import USER_FILE_KEY, filter_dataset_independent_settings
from nbcore.settings import SETTING_SPECS, Settings
from nbcore.training.project import Project
from nbcore.training.study import Study
from pages._ui.session.backups import (
    MISSING_FILES_KEY,
    Backup,
    FileReference,
    MissingFiles,
    create_backup,
    get_backups,
    get_missing_files,
    store_backup,
)
from pages._ui.session.cleanup import release_replaced_file
from pages._ui.session.launch_budget import acquire_run_slot, unmap_freed_arrays
from pages._ui.session.launch_file import fork_launch_project, parse_launch_settings
from pages._ui.session.messages import queue_input_errors, queue_message
from pages._ui.session.tab_state import get_tab_state

# From this class count on, most views allocate and free arrays of many megabytes.
_LARGE_CLASS_COUNT = 100
_WORKSPACE_KEY = "workspace"
# The latest workspace with a user file, retained so that selecting a sample by accident does not discard the file.
_USER_WORKSPACE_KEY = "own_workspace"
# A sample that the user left for an example, retained with all its state.
_SUSPENDED_WORKSPACE_KEY = "suspended_workspace"
_PERSISTENT_SETTINGS = tuple(name for name, spec in SETTING_SPECS.items() if spec.persists_across_datasets)


def generate_workspace_id() -> str:
    """Return a new value for `Workspace.id`."""
    return token_hex(4)


@dataclass
class Workspace(Project):
    """A project with the dashboard state that belongs to it."""

    # The key in SAMPLE_DATASETS, or None for the user's file.
    sample: str | None = None
    # The file that the workspace was opened from; None for a sample.
    file: FileReference | None = None
    # The dataset row index of `example`, if any.
    example_row: int | None = None
    # Page state instances by class; see `get_page_state`.
    page_states: dict[type, Any] = field(default_factory=dict)
    # The query parameters of each page, by its URL path; see `set_page_parameter`.
    page_parameters: dict[str, dict[str, str]] = field(default_factory=dict)
    # Included in the keys of widgets that must be reset when the dataset changes.
    id: str = field(default_factory=generate_workspace_id)

    @property
    def key(self) -> str | None:
        """The key of this dataset's backup."""
        return self.file.digest if self.file else self.sample


def get_workspace() -> Workspace:
    """Return the tab's workspace, creating it on first use."""
    if _WORKSPACE_KEY not in get_tab_state():
        _initialize_workspace()
    return get_tab_state()[_WORKSPACE_KEY]


def get_user_workspace() -> Workspace | None:
    """Return the latest workspace with a user file, even while a sample is active."""
    return get_tab_state().get(_USER_WORKSPACE_KEY)


def suspend_workspace() -> None:
    """Retain the current workspace until its sample is opened again. One with a user file is always retained."""
    if (workspace := get_workspace()).sample:
        get_tab_state()[_SUSPENDED_WORKSPACE_KEY] = workspace


def find_retained_workspace(key: str) -> Workspace | None:
    """Return the user's workspace for `USER_FILE_KEY`, or the suspended workspace of the sample `key`, if any."""
    if key == USER_FILE_KEY:
        return get_user_workspace()
    workspace = get_tab_state().get(_SUSPENDED_WORKSPACE_KEY)
    return workspace if workspace and workspace.sample == key else None


def _initialize_workspace() -> None:
    """Open the file and settings passed to the launcher, falling back to the inbox sample."""
    settings_json = os.environ.get(START_SETTINGS_ENV_VAR, "{}")
    if path := os.environ.get(START_FILE_ENV_VAR):
        with queue_input_errors():
            project, file = fork_launch_project(Path(path), settings_json)
            # The first visitors started their runs before the file, and hence the budget, was known.
            acquire_run_slot()
            activate_workspace(Workspace(**vars(project), file=file))
    if _WORKSPACE_KEY not in get_tab_state():
        open_sample_dataset("inbox")
        if not path:
            update_settings(**parse_launch_settings(settings_json))


def activate_workspace(workspace: Workspace) -> None:
    """Make `workspace` current, after a backup of the previous one. If it yields no model, raise InputError."""
    if len(workspace.model.classes) >= _LARGE_CLASS_COUNT:
        unmap_freed_arrays()
    state = get_tab_state()
    if previous_workspace := state.get(_WORKSPACE_KEY):
        back_up_workspace(previous_workspace)
    state[_WORKSPACE_KEY] = workspace
    if workspace.sample and find_retained_workspace(workspace.sample):
        del state[_SUSPENDED_WORKSPACE_KEY]
    if workspace.sample is None:
        if state.get(_USER_WORKSPACE_KEY, workspace) is not workspace:
            release_replaced_file()
        state[_USER_WORKSPACE_KEY] = workspace


def back_up_workspace(workspace: Workspace) -> None:
    """Store the current state of `workspace` among the tab's backups."""
    if workspace.key:
        store_backup(create_backup(workspace, workspace.key, workspace.file, workspace.example_row))


def resume_backup(missing: MissingFiles) -> bool:
    """Restore the backup of `missing`, or ask for its remaining files. If it is invalid, warn and return False."""
    state = get_tab_state()
    backup = missing.backup
    if missing.remaining_files:
        missing.is_current = True
        state[MISSING_FILES_KEY] = missing
        return True
    if get_missing_files() is missing:
        del state[MISSING_FILES_KEY]
    try:
        workspace = create_workspace(missing.restore_project(), backup)
        workspace.example_row = backup.example_row
        activate_workspace(workspace)
    except InputError as error:
        queue_message(f"Your earlier settings, teaching and pins could not be restored. {error}", "warning")
        return False
    if other_missing := get_missing_files():
        other_missing.is_current = False
    return True


def create_workspace(project: Project, backup: Backup) -> Workspace:
    """Return a workspace with the state of `project`, for the sample or file that `backup` identifies."""
    values = {item.name: getattr(project, item.name) for item in fields(Project)}
    return Workspace(**values, sample=None if backup.file else backup.key, file=backup.file)


def open_sample_dataset(key: str, backup: Backup | None = None) -> None:
    """Open the entry `key` of SAMPLE_DATASETS. An InputError is queued as a message.

    The state comes from `backup`, by default the sample's own if that has edits or snapshots.
    """
    sample = SAMPLE_DATASETS[key]
    with queue_input_errors():
        settings = sample.settings
        if not sample.has_fixed_settings:
            settings = get_persistent_settings().with_changes(**settings.get_overrides())
        example = Example(sample.default_message) if sample.default_message else None
        study = Study(sample.load_bytes(), sample.title)
        workspace = Workspace(study, sample.title, settings, sample=key, example=example)
        if backup := backup or find_edited_backup(key):
            missing = MissingFiles(backup)
            missing.set_base(workspace)
            if resume_backup(missing):
                return
        activate_workspace(workspace)


def find_edited_backup(key: str) -> Backup | None:
    """Return the up-to-date backup with `key`, if it has edits or snapshots."""
    if workspace := get_tab_state().get(_WORKSPACE_KEY):
        back_up_workspace(workspace)
    backup = get_backups().get(key)
    return backup if backup and backup.has_edits_or_snapshots else None


def get_persistent_settings() -> Settings:
    """Return the dataset-independent settings that the user set, excluding those of the sample or model file."""
    workspace: Workspace | None = get_tab_state().get(_WORKSPACE_KEY)
    if workspace is None:
        return Settings()
    default_settings = SAMPLE_DATASETS[workspace.sample].settings if workspace.sample else Settings()
    if pretrained_model := workspace.study.pretrained_model:
        default_settings = pretrained_model.settings
    overrides = {name: getattr(workspace.settings, name) for name in _PERSISTENT_SETTINGS}
    overrides = {name: value for name, value in overrides.items() if value != getattr(default_settings, name)}
    return Settings(**filter_dataset_independent_settings(overrides))


def update_settings(**changes: Any) -> None:
    """Apply `changes` to the settings. An InputError is queued as a message, and the settings stay unchanged."""
    with queue_input_errors():
        apply_settings(get_workspace().settings.with_changes(**changes))


def apply_settings(
    settings: Settings, edits: tuple[Edit, ...] | None = None, *, retained_states: Collection[type] = ()
) -> None:
    """Apply `settings` and `edits` (None keeps the current ones) atomically; an InputError changes nothing.

    If the rows or the feature kinds change, all page state is reset except the classes in `retained_states` and,
    while the rows stay the same, those that set `survives_column_changes`. A new `catch` resets the field that a
    state class names in `positive_class_field`.
    """
    workspace = get_workspace()
    # A widget's callback runs before the page script, which would acquire the slot too late.
    acquire_run_slot()
    previous = workspace.settings
    changes = workspace.apply_changes(settings, edits)
    if workspace.settings.catch != previous.catch:
        for state in workspace.page_states.values():
            if field_name := getattr(state, "positive_class_field", None):
                setattr(state, field_name, None)
    if changes.rows_changed:
        workspace.example_row = None
    if changes.schema_changed:
        workspace.id = generate_workspace_id()
        workspace.page_parameters = {}
        workspace.page_states = {
            state_class: state
            for state_class, state in workspace.page_states.items()
            if state_class in retained_states
            or (not changes.rows_changed and getattr(state_class, "survives_column_changes", False))
        }
        if workspace.example_row is not None and (run := workspace.run):
            # The row's example must gain the columns that were added.
            is_valid_row = workspace.example_row < len(run.training.labels)
            workspace.example = run.training.get_example(workspace.example_row) if is_valid_row else workspace.example


def append_edits(*edits: Edit) -> None:
    """Append `edits` to the workspace and retrain. An InputError is queued as a message."""
    current_edits = get_workspace().edits
    # A repeated click would repeat the last edit, which changes nothing unless it adds an example.
    if current_edits[-len(edits) :] == edits and not any(edit.example for edit in edits):
        return
    with queue_input_errors():
        apply_settings(get_workspace().settings, (*current_edits, *edits))
