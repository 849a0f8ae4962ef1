"""The labels of a log odds axis: odds and factors, or additive points where those would be too large to read."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nbcore.charts.style import escape_plotly_text
from nbcore.formatting.numbers import (
    MAX_NAMED_LOG_RATIO,
    format_log_odds_as_percent,
    format_number,
    format_odds,
    format_rounded_ratio,
    format_small_ratio,
)
from nbcore.numerics import round_up_step

# One point doubles the odds.
_LOG_ODDS_PER_POINT = math.log(2)
_LOG_ODDS_PER_DECADE = math.log(10)
# An axis of fewer decades gets `_SMALL_ODDS_TICKS` in place of powers of ten.
_MIN_POWER_TICK_DECADES = 2.5
_SMALL_ODDS_TICKS = (1 / 99, 1 / 9, 1 / 3, 1, 3, 9, 99)
# The axis is magnified if the largest log value is in this range, as with `ComplementNB(norm=True)`.
_MAGNIFIED_RANGE = 1e-9, 0.05


@dataclass(frozen=True)
class OddsScale:
    """If `has_percentages`, the odds are those of one class against all others, and ticks give its probability too."""

    uses_points: bool
    has_percentages: bool
    # The least width of the bars' span, in log odds. It is below 1 if the axis is magnified.
    min_span: float = 1

    @classmethod
    def from_values(cls, log_values: np.ndarray, *, is_probability: bool) -> Self:
        """Select the scale for `log_values`, which are all the log odds and log factors to be labeled."""
        magnitude = float(np.abs(log_values).max())
        if _MAGNIFIED_RANGE[0] < magnitude < _MAGNIFIED_RANGE[1]:
            return cls(uses_points=False, has_percentages=False, min_span=magnitude)
        uses_points = bool((np.abs(log_values[np.isfinite(log_values)]) >= MAX_NAMED_LOG_RATIO).any())
        return cls(uses_points, has_percentages=is_probability and not uses_points)

    @property
    def is_magnified(self) -> bool:
        return self.min_span < 1

    def format_step(self, log_factor: float) -> str:
        """Return the label of a change of the log odds by `log_factor`, such as `× 3.2` or `+41`."""
        if math.isinf(log_factor):
            return "× ∞" if log_factor > 0 else "× 0"
        if self.uses_points:
            return _format_points(log_factor)
        digits = 2 if abs(log_factor) > 0.1 else 3
        size = abs(log_factor)
        ratio = format_small_ratio(size) if self.is_magnified else format_rounded_ratio(size, digits)
        return f"{'×' if log_factor >= 0 else '÷'} {ratio}"

    def format_total(self, log_odds: float) -> str:
        """Return the label of `log_odds`, such as `3 to 1` or `+41`."""
        if self.uses_points and math.isfinite(log_odds):
            return _format_points(log_odds)
        if self.is_magnified and (ratio := format_small_ratio(abs(log_odds))) != "1":
            return f"{ratio} to 1" if log_odds > 0 else f"1 to {ratio}"
        return format_odds(log_odds, is_rounded=True)

    def build_ticks(self, min_log_odds: float, max_log_odds: float, tick_count: int) -> dict[str, Any]:
        """Return axis options with up to about `tick_count` ticks at round values."""
        unit = _LOG_ODDS_PER_POINT if self.uses_points else _LOG_ODDS_PER_DECADE
        unit_count = (max_log_odds - min_log_odds) / unit
        if self.is_magnified:
            # The labels are long, so there is one tick on each side of even odds.
            ticks = float(f"{0.7 * self.min_span:.1g}") * np.array([-1, 0, 1])
        elif not self.uses_points and unit_count < _MIN_POWER_TICK_DECADES:
            ticks = np.log(_SMALL_ODDS_TICKS if tick_count > 3 else _SMALL_ODDS_TICKS[1::2])
        else:
            # Points have shorter labels.
            min_step = unit_count / (tick_count + 2 * self.uses_points)
            mantissas = (1, 2, 5, 10) if self.uses_points else (1, 2, 3, 6, 10)
            step = unit * round_up_step(max(min_step, 1), mantissas)
            ticks = step * np.arange(math.ceil(min_log_odds / step), math.floor(max_log_odds / step) + 1)
        if not self.uses_points:
            ticks = ticks[np.abs(ticks) < MAX_NAMED_LOG_RATIO]
        labels = [
            f"{escape_plotly_text(format_log_odds_as_percent(tick))}<br>" * self.has_percentages
            + self.format_total(tick)
            for tick in ticks
        ]
        return {"tickmode": "array", "tickvals": ticks.tolist(), "ticktext": labels, "autotickangles": [0, 90]}


def _format_points(log_odds: float) -> str:
    points = round(log_odds / _LOG_ODDS_PER_POINT, 1)
    return f"{'+' if points > 0 else ''}{format_number(points, digits=2)}"
