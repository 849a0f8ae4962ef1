"""State of the Data page."""

from dataclasses import dataclass
from typing import Any

from pages._ui.session.messages import queue_input_errors
from pages._ui.session.workspace import apply_settings, get_workspace


@dataclass
class DataPageState:
    """The selected view."""

    view: str | None = None


def update_data_settings(**changes: Any) -> None:
    """Like `update_settings`, but the Data page stays on its view when the columns or the classes change."""
    with queue_input_errors():
        apply_settings(get_workspace().settings.with_changes(**changes), retained_states=[DataPageState])
