"""The example that the session currently explains, shared by several pages."""

from nbcore.data.example import Example
from nbcore.inspection.representative_rows import select_default_example
from pages._ui.session.workspace import get_workspace


def get_current_example() -> Example:
    """Return the current example, selecting the default one on first use."""
    workspace = get_workspace()
    if workspace.example is None:
        workspace.example, workspace.example_row = select_default_example(workspace.model, workspace.run)
    return workspace.example.select_columns(workspace.model.kinds) or workspace.example


def get_current_row_index() -> int | None:
    """Return the current example's row index; None if it is not a dataset row, or was added by an undone edit."""
    workspace = get_workspace()
    row_index = workspace.example_row
    run = workspace.run
    return row_index if run and row_index is not None and row_index < len(run.training.labels) else None


def set_current_example(example: Example, row_index: int | None = None) -> None:
    """Set the current example. `row_index` is its index in the dataset, if it came from there."""
    workspace = get_workspace()
    workspace.example = example
    workspace.example_row = row_index
