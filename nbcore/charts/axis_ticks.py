"""Tick positions and labels for a log-scaled or binned numeric axis."""

import math

import numpy as np

from nbcore.formatting.numbers import format_number
from nbcore.inspection.numeric_axis import NumericAxis

_LOG_TICK_COUNT = 7
_MAX_BIN_TICK_COUNT = 9
# The distance by which a tick may move to reach a round value, as a fraction of the axis range.
_ROUNDING_TOLERANCE = 0.3 / _LOG_TICK_COUNT


def build_axis_ticks(axis: NumericAxis) -> dict[float, str] | None:
    """Return the label for each tick coordinate, or None for a linear axis, where a coordinate is its value."""
    if axis.knots is not None:
        stride = math.ceil(len(axis.knots) / _MAX_BIN_TICK_COUNT)
        return {float(index): format_number(axis.knots[index]) for index in range(1, int(axis.high), stride)}
    if axis.transform is None:
        return None
    mesh = axis.build_mesh(_LOG_TICK_COUNT)
    values = np.unique([axis.round_value(coordinate, _ROUNDING_TOLERANCE) for coordinate in mesh])
    labels = [format_number(value, digits=8) for value in values]
    return dict(zip(axis.to_coordinates(values).tolist(), labels, strict=True))
