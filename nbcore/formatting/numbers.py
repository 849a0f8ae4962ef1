"""Format numbers, percentages and odds as plain text."""

import math

import numpy as np

from nbcore.numerics import compute_log_odds

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LOG_10 = math.log(10)
# Clipping finite log odds to this keeps the probability strictly between 0 and 1.
_MAX_LOG_ODDS = 30
# Above these log odds, a probability exceeds 99.99% and its percentage shows no further digits.
NEAR_CERTAIN_LOG_ODDS = math.log(9999)
# `format_rounded_ratio` gives no digits for a ratio of a trillion or more.
MAX_NAMED_LOG_RATIO = math.log(9.995e11)
# A smaller log ratio is rounding error.
_MIN_LOG_RATIO = 1e-9
_RATIO_UNITS = (("billion", 1e9), ("million", 1e6))


def format_percent(fraction: float, decimals: int = 1) -> str:
    """Format `fraction` as a percentage that reads 0% or 100% only if it is exactly 0 or 1."""
    if math.isnan(fraction):
        return "n/a"
    if fraction in (0, 1):
        return f"{fraction:.0%}"
    if not 0.0001 <= fraction <= 0.9999:
        return "<0.01%" if fraction < 0.5 else ">99.99%"
    if 10**-decimals <= 100 * fraction <= 100 - 10**-decimals:
        return f"{fraction:.{decimals}%}"
    return f"{round(100 * fraction, 2):g}%"


def format_exact_percent(fraction: float) -> str:
    """Format a user-specified `fraction`, such as a threshold of 99.9999%, without rounding it."""
    return f"{np.format_float_positional(100 * fraction, precision=13, fractional=False, trim='-')}%"


def format_point_change(change: float) -> str:
    """Format `change`, a difference of two fractions, in signed percentage points."""
    points = round(100 * change, 1)
    return f"{points:+.1f} points".replace("-", "−") if points else "0.0 points"


def format_class_probability(scores: np.ndarray, index: int) -> str:
    """Format the probability of class `index` from log `scores` of shape (classes,), without rounding to 0 or 1."""
    return "0%" if scores[index] == -np.inf else format_log_odds_as_percent(compute_log_odds(scores, index))


def format_log_odds_as_percent(log_odds: float) -> str:
    """Format the probability of `log_odds`. Only infinite values give 0% or 100%."""
    if math.isinf(log_odds):
        return format_percent(float(log_odds > 0))
    clipped = min(max(log_odds, -_MAX_LOG_ODDS), _MAX_LOG_ODDS)
    return format_percent(1 / (1 + math.exp(-clipped)))


def format_odds(log_odds: float, *, is_rounded: bool = False) -> str:
    """Format `log_odds` as a ratio, such as `3 to 1` or `1 to 20`; with `format_rounded_ratio` if `is_rounded`."""
    if math.isinf(log_odds):
        return "certain" if log_odds > 0 else "impossible"
    format_ratio = format_rounded_ratio if is_rounded else format_exponential
    ratio = format_ratio(abs(log_odds), 3 if abs(log_odds) > math.log(100) else 2)
    if ratio == "1":
        return "even"
    return f"{ratio} to 1" if log_odds > 0 else f"1 to {ratio}"


def format_rounded_ratio(log_ratio: float, digits: int = 2) -> str:
    """Format exp(`log_ratio`) without an exponent, such as `4.5`, `12 million` or `over a trillion`."""
    if math.isinf(log_ratio):
        return format_exponential(log_ratio)
    if log_ratio >= MAX_NAMED_LOG_RATIO:
        return "over a trillion"
    ratio = math.exp(log_ratio)
    for name, unit in _RATIO_UNITS:
        if ratio >= 0.9995 * unit:
            return f"{format_number(ratio / unit, digits)} {name}"
    return format_number(ratio, digits)


def format_small_ratio(log_ratio: float) -> str:
    """Format exp(`log_ratio`), which is near 1, with two significant digits of its difference from 1.

    >>> format_small_ratio(0.0000342), format_small_ratio(0)
    ('1.000034', '1')
    """
    return format_number(math.exp(log_ratio), 2 - math.floor(math.log10(max(log_ratio, _MIN_LOG_RATIO))))


def format_exponential(log_value: float, digits: int = 4) -> str:
    """Format exp(`log_value`) to `digits` significant digits, without overflow or underflow."""
    if math.isinf(log_value):
        return "0" if log_value < 0 else "∞"
    if -5 * _LOG_10 <= log_value < 9 * _LOG_10:
        return format_number(math.exp(log_value), digits)
    exponent, remainder = divmod(log_value / _LOG_10, 1)
    mantissa, _, carry = f"{10**remainder:.{digits - 1}e}".partition("e")
    return f"{mantissa} × 10{str(int(exponent) + int(carry)).translate(_SUPERSCRIPTS)}"


def format_quantity(value: float) -> str:
    """Format a count that may be fractional, such as a sum of TF-IDF weights. A whole number keeps every digit."""
    if value == round(value):
        return f"{value:,.0f}"
    return f"{value:,.1f}" if value >= 1000 else format_number(value, digits=5)


def format_number(value: float, digits: int = 4) -> str:
    """Format `value` to `digits` significant digits, but keep all the digits of its integer part."""
    if math.isnan(value):
        return "n/a"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if value < 0:
        return "−" + format_number(-value, digits)
    if value and not 1e-6 <= value < 1e15:
        return format_exponential(math.log(value), digits)
    if value >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    return np.format_float_positional(abs(value), digits, fractional=False, trim="-")
