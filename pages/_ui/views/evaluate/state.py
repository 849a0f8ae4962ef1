"""State of the Evaluate page."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

type MatrixWidgetName = Literal["matrix", "pairs", "threshold"]


@dataclass
class EvaluateState:
    """The user's selections. None stands for a default that depends on the model."""

    survives_column_changes: ClassVar[bool] = True
    positive_class_field: ClassVar[str] = "positive_class"

    view: str | None = None
    shows_proportions: bool = False
    is_matrix_expanded: bool = False
    # (true class, predicted class) of each widget's selected cell.
    selected_cells: dict[MatrixWidgetName, tuple[int, int]] = field(default_factory=dict)
    # The class whose false negatives are listed.
    false_negative_class: int | None = None
    positive_class: int | None = None
