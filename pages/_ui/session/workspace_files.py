"""Opening an uploaded file as the workspace, or as its test file."""

from dataclasses import replace
from typing import Any

from nbcore.formatting.strings import quote_text
from nbcore.io.reader import ProgressCallback, scale_progress
from nbcore.io.signatures import is_model_file
from nbcore.limits import PEAK_MEMORY_FACTOR
from nbcore.persistence.project_file import load_project
from nbcore.settings import Settings
from nbcore.training.project import Project
from nbcore.training.project_test_file import attach_test_file, detach_test_file
from nbcore.training.study import Study
from pages._ui.session.backups import (
    MISSING_FILES_KEY,
    FileReference,
    MissingFiles,
    get_missing_files,
)
from pages._ui.session.messages import queue_input_errors, queue_message
from pages._ui.session.tab_state import get_tab_state, reserve_memory
from pages._ui.session.upload_policy import check_uploaded_model
from pages._ui.session.workspace import (
    Workspace,
    activate_workspace,
    find_edited_backup,
    generate_workspace_id,
    get_persistent_settings,
    get_user_workspace,
    get_workspace,
    resume_backup,
)

# The share of the progress bar that reading a file takes.
_READ_FRACTION = 0.8


def open_workspace_file(data: bytes, name: str, progress: ProgressCallback | None = None, **overrides: Any) -> None:
    """Open a dataset, model file or project file with setting `overrides`. An InputError changes nothing.

    A file that is missing, or whose backup has edits or snapshots, gets its state back.
    """
    check_uploaded_model(data)
    file = FileReference.from_bytes(data, name)
    replaced_workspace = get_user_workspace()
    if overrides or not _restore_file(file, data):
        if is_model_file(data):
            project = load_project(data, name, overrides)
        else:
            project = Project(Study(data, name), name, get_persistent_settings().with_changes(**overrides))
            # A compressed file needs more memory than its size suggests.
            table = project.study.get_table(project.settings, progress and scale_progress(progress, _READ_FRACTION))
            reserve_memory(PEAK_MEMORY_FACTOR * max(len(data), table.cells.nbytes))
            if progress:
                progress(_READ_FRACTION, "Counting")
        activate_workspace(Workspace(**vars(project), file=file))
        missing: MissingFiles | None = get_tab_state().pop(MISSING_FILES_KEY, None)
        if missing and missing.backup.key != file.digest:
            queue_message(
                f"This file’s content differs from that of {quote_text(missing.remaining_files[0].name)}, so it starts "
                "without your earlier settings, teaching and pins."
            )
    if (
        replaced_workspace
        and replaced_workspace.key != get_workspace().key
        and (replaced_workspace.edits or replaced_workspace.snapshots)
    ):
        queue_message(
            f"Your teaching and pins for {quote_text(replaced_workspace.title)} come back if you upload it again."
        )


def _restore_file(file: FileReference, data: bytes) -> bool:
    """Restore the backup that `file` belongs to, or ask for its other files. Return False if there is none."""
    missing = get_missing_files()
    if not (missing and file.digest in (other.digest for other in missing.remaining_files)):
        backup = find_edited_backup(file.digest)
        # Uploading the open project file again reverts to its saved state.
        if backup is None or (is_model_file(data) and file.digest == get_workspace().key):
            return False
        missing = MissingFiles(backup)
    if file.digest == missing.backup.key:
        is_dataset = not is_model_file(data)
        name = file.name
        missing.set_base(Project(Study(data, name), name, Settings()) if is_dataset else load_project(data, name, {}))
    missing.test_data[file.digest] = data
    is_resumed = resume_backup(missing)
    if is_resumed and not missing.remaining_files:
        queue_message("Your settings, teaching and pins for this file are back.", "success")
    return is_resumed


def add_test_file(data: bytes, name: str) -> None:
    """Evaluate the model on the labeled file `data`. An InputError changes nothing."""
    _activate_with_new_rows(attach_test_file(get_workspace(), data, name))


def remove_test_file() -> None:
    """Return to a random split of the training file. An InputError is queued as a message."""
    with queue_input_errors():
        _activate_with_new_rows(detach_test_file(get_workspace()))


def _activate_with_new_rows(workspace: Workspace) -> None:
    activate_workspace(replace(workspace, example_row=None, page_states={}, id=generate_workspace_id()))
