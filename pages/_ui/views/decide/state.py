"""State of the Decide page."""

from dataclasses import dataclass, field
from typing import ClassVar


@dataclass
class DecideState:
    """The user's selections. None stands for a default that depends on the model."""

    survives_column_changes: ClassVar[bool] = True

    view: str | None = None
    # The selected one of the Automate view's goals.
    goal: str | None = None
    # An accepted error rate that is not adopted as the `max_error` setting yet.
    preview_max_error: float | None = None
    calibrates_all_classes: bool = True
    false_negative_cost: float = 1.0
    false_positive_cost: float = 1.0
    # Slider positions that are not applied yet, by positive class and active threshold.
    preview_thresholds: dict[str, float] = field(default_factory=dict)
    # Set by "Try the cheapest", and resolved by the next run, which has the costs that were typed last.
    is_min_cost_requested: bool = False
    # Incremented whenever the server moves the slider.
    preview_revision: int = 0
