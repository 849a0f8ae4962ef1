"""Export of the backups to the browser tab, and recovery from them after a restart or an eviction."""

import msgspec
from msgspec import Struct

from nbcore.datasets import SAMPLE_DATASETS
from pages._ui.session.backups import (
    MISSING_FILES_KEY,
    Backup,
    MissingFiles,
    get_backups,
    get_missing_files,
    store_backup,
)
from pages._ui.session.messages import queue_input_errors, queue_message
from pages._ui.session.tab_state import get_tab_state, reset_tab
from pages._ui.session.workspace import (
    activate_workspace,
    back_up_workspace,
    create_workspace,
    get_user_workspace,
    get_workspace,
    open_sample_dataset,
    resume_backup,
)


class _TabRecord(Struct):
    backups: list[Backup]
    # The keys of the displayed dataset and of the user's file.
    current_key: str | None
    user_key: str | None


def serialize_backups() -> str:
    """Return the JSON that the browser tab keeps."""
    workspace, user_workspace = get_workspace(), get_user_workspace()
    back_up_workspace(workspace)
    record = _TabRecord([], workspace.key, user_workspace.key if user_workspace else None)
    if missing := get_missing_files():
        store_backup(missing.backup)
        if missing.backup.file:
            record.user_key = missing.backup.key
        if missing.is_current:
            record.current_key = missing.backup.key
    record.backups = list(get_backups().values())
    return msgspec.json.encode(record).decode()


def restore_backups(serialized: str) -> bool:
    """Restore a new tab from the output of `serialize_backups`. Return False if `serialized` is empty or invalid."""
    try:
        record = msgspec.json.decode(serialized, type=_TabRecord)
    except msgspec.DecodeError:
        return False
    backups = {backup.key: backup for backup in record.backups}
    initial_workspace = get_workspace()
    if backup := backups.get(initial_workspace.key or ""):
        initial_files = MissingFiles(backup)
        initial_files.set_base(initial_workspace)
        resume_backup(initial_files)
        initial_files.is_current = record.current_key == backup.key
    user_backup = backups.get(record.user_key or "")
    if user_backup and user_backup.file and user_backup.key != initial_workspace.key:
        is_current = record.current_key == record.user_key
        get_tab_state()[MISSING_FILES_KEY] = MissingFiles(user_backup, is_current=is_current)
    if record.current_key in SAMPLE_DATASETS and record.current_key != initial_workspace.key:
        open_sample_dataset(record.current_key, backups.get(record.current_key))
    for backup in record.backups:
        store_backup(backup)
    return True


def discard_missing_files() -> None:
    """Stop asking for the missing files. If only test files are missing, open the dataset in its initial state."""
    missing: MissingFiles | None = get_tab_state().pop(MISSING_FILES_KEY, None)
    if missing and missing.base and missing.is_current:
        with queue_input_errors():
            activate_workspace(create_workspace(missing.base, missing.backup))


def forget_user_data() -> None:
    """Free the tab's files, backups and prepared downloads, and start again."""
    reset_tab()
    queue_message("Your files, teaching and pins are gone from the server and from this tab.", "success")
