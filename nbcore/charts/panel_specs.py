"""JSON specifications of the line charts that the linked-curves component draws."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from nbcore.numerics import round_up_step

type ChartSpec = dict[str, Any]
type ValueFormatter = Callable[[float], str]

_TARGET_TICK_COUNT = 4
_TOLERANCE = 1e-9
# Below this many decades, a log axis has too few round values and gets linear ticks.
_MIN_LOG_TICK_DECADES = 0.8


def build_line_spec(
    name: str, values: np.ndarray, color: str, format_value: ValueFormatter | None, *, dashed: bool = False
) -> ChartSpec:
    """Return a line through `values`, of shape (cursor positions,). Without `format_value` it has no labels."""
    labels = [format_value(value) for value in values.tolist()] if format_value else None
    return {"name": name, "values": values, "labels": labels, "color": color, "dashed": dashed}


def build_panel_spec(
    title: str,
    lines: list[ChartSpec],
    format_tick: ValueFormatter,
    *,
    log_scale: bool = False,
    integer_ticks: bool = False,
    value_range: Sequence[float] | None = None,
    tooltip: str = "",
    relative_height: float = 1,
) -> ChartSpec:
    """Return a panel of `lines`, with values normalized to 0 at the bottom and 1 at the top.

    A value with no finite coordinate, such as NaN, becomes None. `value_range` defaults to the range of the data.
    """

    def apply_scale(values: Any) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log10(values) if log_scale else np.asarray(values, float)

    coordinates = apply_scale(np.concatenate([line["values"] for line in lines]))
    finite_coordinates = coordinates[np.isfinite(coordinates)]
    data_range = (finite_coordinates.min(), finite_coordinates.max()) if len(finite_coordinates) else (0, 1)
    low, high = value_range or data_range
    # Constant lines need a range of non-zero height.
    if high - low < _TOLERANCE:
        if log_scale:
            low -= 0.1
            high += 0.1
        elif integer_ticks or low < 0.1:
            high = low + 1
        else:
            low -= 0.1

    def normalize_values(values: Any) -> list[float | None]:
        fractions = (apply_scale(values) - low) / (high - low)
        return [round(fraction, 4) if np.isfinite(fraction) else None for fraction in fractions.tolist()]

    ticks = _compute_log_ticks(low, high) if log_scale else _compute_linear_ticks(low, high, integer_ticks)
    return {
        "title": title,
        "tip": tooltip,
        "weight": relative_height,
        "ticks": list(zip(normalize_values(ticks), map(format_tick, ticks), strict=True)),
        "lines": [line | {"values": normalize_values(line["values"])} for line in lines],
    }


def _compute_linear_ticks(low: float, high: float, integer_ticks: bool = False) -> Sequence[float]:
    step = round_up_step((high - low) / _TARGET_TICK_COUNT, (1, 2, 2.5, 5, 10))
    if integer_ticks:
        step = np.ceil(step)
    multiples = np.arange(np.ceil(low / step - _TOLERANCE), high / step + _TOLERANCE)
    # Adding 0.0 turns -0.0 into 0.0.
    return (step * multiples + 0.0).tolist()


def _compute_log_ticks(low_exponent: float, high_exponent: float) -> Sequence[float]:
    decades = high_exponent - low_exponent
    if decades < _MIN_LOG_TICK_DECADES:
        return _compute_linear_ticks(10**low_exponent, 10**high_exponent)
    mantissas = (1, 2, 5) if decades < 2 else (1,)
    exponents = range(math.floor(low_exponent), int(high_exponent) + 1)
    candidates = [mantissa * 10.0**exponent for exponent in exponents for mantissa in mantissas]
    ticks = [tick for tick in candidates if low_exponent <= np.log10(tick) <= high_exponent]
    stride = math.ceil(len(ticks) / _TARGET_TICK_COUNT)
    return ticks[::stride]
