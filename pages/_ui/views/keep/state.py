"""State of the Save page."""

from dataclasses import dataclass


@dataclass
class SavePageState:
    """The model export option and the selected usage snippet."""

    trains_on_test_rows: bool = False
    view: str | None = None
