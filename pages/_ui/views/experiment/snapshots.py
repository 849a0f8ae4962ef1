"""Save run snapshots, and apply the settings of a snapshot or of a search result."""

from itertools import count

from nbcore.data.edits import Edit
from nbcore.settings import Settings
from nbcore.training.snapshot import RunSnapshot
from pages._ui.session.messages import queue_input_errors
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import apply_settings, get_workspace
from pages._ui.views.experiment.state import ExperimentState


def apply_experiment_settings(settings: Settings, edits: tuple[Edit, ...] | None = None) -> None:
    """Apply `settings` and `edits`, retaining this page's state, which a change of features would reset."""
    with queue_input_errors():
        apply_settings(settings, edits, retained_states=[ExperimentState])


def save_current_snapshot(name: str = "") -> None:
    """Save the current run under `name`, unless it already has a snapshot, and select it for comparison."""
    workspace = get_workspace()
    snapshot = find_current_snapshot()
    if snapshot is None:
        snapshot = RunSnapshot(_choose_unused_name(name), workspace.settings, workspace.edits)
        workspace.snapshots = (*workspace.snapshots, snapshot)
    get_page_state(ExperimentState).snapshot_name = snapshot.name


def _choose_unused_name(name: str) -> str:
    """Return the first unused of "`name`", "`name` 2", …, or of "Run 1", "Run 2", … if `name` is empty."""
    used_names = {snapshot.name for snapshot in get_workspace().snapshots}
    candidates = (name if name and number == 1 else f"{name or 'Run'} {number}" for number in count(1))
    return next(candidate for candidate in candidates if candidate not in used_names)


def find_current_snapshot() -> RunSnapshot | None:
    """Return the snapshot whose settings and edits equal the workspace's, if any."""
    workspace = get_workspace()
    for snapshot in workspace.snapshots:
        if snapshot.settings == workspace.settings and snapshot.edits == workspace.edits:
            return snapshot
    return None
