"""The workspace's ranking of its numeric and categorical columns."""

from nbcore.diagnostics.column_ranking import rank_feature_columns
from pages._ui.session.workspace import get_workspace


def get_column_ranking() -> list[tuple[str, float]]:
    """Return the cached result of `rank_feature_columns` for the current model."""
    workspace = get_workspace()
    return rank_feature_columns(workspace.study.cache, workspace.model, workspace.run)
