"""State of the Score page."""

from dataclasses import dataclass, field

from nbcore.data.table import RawTable


@dataclass
class ScorePageState:
    """The uploaded file; `table` is None before the first upload."""

    file_name: str = ""
    table: RawTable | None = None
    # The file's column for each feature that was assigned in a menu.
    assigned_columns: dict[str, str] = field(default_factory=dict)
