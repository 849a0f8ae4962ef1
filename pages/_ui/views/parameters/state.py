"""State of the Parameters page."""

from dataclasses import dataclass


@dataclass
class ParametersState:
    """The user's selections. None stands for a default that depends on the model."""

    view: str | None = None
    # The compared classes of a multiclass text model.
    class_index: int | None = None
    contrast_class: int | None = None
    query: str = ""
    # Index into the options of the Sort menu.
    sort_index: int = 1
    selected_term: str | None = None
    # The query that listed `selected_term`; the selection applies to no other.
    selection_query: str | None = None
    column_view: str | None = None
    column: str | None = None
    # Columns excluded on this page, each of which has a restore button.
    excluded_columns: tuple[str, ...] = ()
