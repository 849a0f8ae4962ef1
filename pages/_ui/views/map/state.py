"""State of the Probability map page."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple

type AxisName = Literal["x", "y"]
# ("marginalized", None), ("explained", None), ("typical", class index) or ("row", dataset row).
type ReferenceRowKey = tuple[str, int | None]


class SelectedPoint(NamedTuple):
    """A point of the map, in the units of the axis columns."""

    x: float
    y: float
    # The dataset row at this point, if one was clicked.
    row: int | None = None


@dataclass
class MapState:
    """The user's selections. None stands for the widget's default."""

    positive_class_field: ClassVar[str] = "class_index"

    view: str | None = None
    axis_columns: dict[AxisName, str] = field(default_factory=dict)
    class_index: int | None = None
    # The row that fixes the non-axis columns.
    reference_row: ReferenceRowKey | None = None
    is_normalized: bool = True
    mesh_steps: int | None = None
    # The selected point of each (x column, y column).
    selected_points: dict[tuple[str, str], SelectedPoint] = field(default_factory=dict)

    def select_axis_column(self, axis: AxisName, column: str) -> None:
        """Put `column` on `axis`. If the other axis has it, swap the axes."""
        other_axis: AxisName = "y" if axis == "x" else "x"
        if column == self.axis_columns[other_axis]:
            self.axis_columns[other_axis] = self.axis_columns[axis]
        self.axis_columns[axis] = column
