"""Parsing of a column of dates into sortable values."""

from datetime import MAXYEAR, MINYEAR, UTC, datetime
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.conversion import factorize_column, match_pattern, nullify_missing_values
from nbcore.data.number_parsing import parse_number_column
from nbcore.errors import InputError
from nbcore.formatting.strings import quote_text

# The patterns match lowercase text.
_TIME_PATTERN = (
    r"t?(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?(?: ?(?P<meridiem>[ap])\.?m\b\.?)?"
    r"(?: ?(?P<zone>[a-z]{1,5})\b)?(?: ?(?P<sign>[+-])(?P<offset_hours>\d\d?):?(?P<offset_minutes>\d\d)?\b)?"
)
# The time, weekday names, ordinal suffixes and comments such as `(PDT)` are removed before a date is matched.
_FILLER_PATTERN = r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b\.?|\b(at|of)\b|\(.*\)|,"
# `day` and `month` are exchanged if the month comes first.
_YEAR_LAST_PATTERN = r"^(?P<day>\d\d?)[/.-] ?(?P<month>\d\d?)[/.-] ?(?P<year>\d{4}|\d\d)\.?$"
_UNAMBIGUOUS_PATTERNS = (
    r"^(?P<year>\d{4})[/.年년-] ?(?P<month>\d\d?)(?:[/.月월-] ?(?P<day>\d\d?)[.日일]?)?$",
    r"^(?P<year>\d{4})[ /-]+(?P<month>[a-z]{3})[a-z]*[ /-]+(?P<day>\d\d?)$",
    r"^(?P<day>\d\d?)[ ./-]*(?P<month>[a-z]{3})[a-z]*[ ./-]*(?P<year>\d{4}|\d\d)$",
    r"^(?P<month>[a-z]{3})[a-z]*[ ./-]+(?P<day>\d\d?)[ /-]+(?P<year>\d{4}|\d\d)$",
    r"^(?P<month>\d\d?|[a-z]{3})[a-z]*[ /-]+(?P<day>)(?P<year>\d{4})$",
)
_COMPACT_DATE_PATTERN = r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)(t?\d{6}z?)?$"
_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_COUNT = len(_MONTH_NAMES)
# The zone names of RFC 5322. Any other name is taken as UTC.
_OFFSET_HOURS_BY_ZONE = {"edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8}
# Unix times from 1990 to 2100, in seconds.
_UNIX_TIME_RANGE = (631_152_000, 4_102_444_800)
_UNITS_PER_SECOND = (1, 1e3, 1e6, 1e9)


class AmbiguousDatesError(InputError):
    """The dates can be read with the day first or with the month first, and `day_first` is not set."""


class ParsedDates(NamedTuple):
    """`values` has shape (rows,), with NaN for a cell that is empty or invalid."""

    values: np.ndarray
    # True for seconds since 1970 in UTC; False for plain numbers, such as years or week numbers.
    is_unix_time: bool
    is_invalid: np.ndarray


def parse_dates(column: pa.ChunkedArray, name: str, day_first: bool | None, decimal_separator: str) -> ParsedDates:
    """Parse the `column` called `name`. If `day_first` is None, the cells must determine the day and month order."""
    distinct_cells, codes = factorize_column(column)
    texts = nullify_missing_values(distinct_cells)
    is_present = texts.is_valid().to_numpy(zero_copy_only=False)
    numbers, _ = parse_number_column(pa.chunked_array([texts]), decimal_separator)
    is_number = np.isfinite(numbers) & ~match_pattern(texts, _YEAR_LAST_PATTERN)
    if 2 * is_number.sum() > is_present.sum() and not match_pattern(texts, _COMPACT_DATE_PATTERN)[is_number].all():
        values, is_unix_time = _scale_unix_times(np.where(is_number, numbers, np.nan))
    else:
        values, is_unix_time = _parse_timestamps(texts.fill_null(""), name, day_first), True
    return ParsedDates(values[codes], is_unix_time, (is_present & np.isnan(values))[codes])


def _scale_unix_times(numbers: np.ndarray) -> tuple[np.ndarray, bool]:
    """Return `numbers` in seconds and True if they are Unix times in any unit, or else unchanged and False."""
    for units_per_second in _UNITS_PER_SECOND:
        seconds = numbers / units_per_second
        if _UNIX_TIME_RANGE[0] <= np.nanmin(seconds) and np.nanmax(seconds) < _UNIX_TIME_RANGE[1]:
            return seconds, True
    return numbers, False


def _parse_timestamps(texts: pa.Array, name: str, day_first: bool | None) -> np.ndarray:
    """Return the Unix time of each of `texts`, or NaN. A time without a zone is taken as UTC."""
    texts = pc.replace_substring_regex(pc.utf8_lower(texts), r"[\s\pZ]{2,}|[\xa0\x{202f}]", " ")
    texts = pc.replace_substring_regex(texts, _COMPACT_DATE_PATTERN, r"\1-\2-\3 \4")
    texts = pc.replace_substring_regex(texts, r" t?(\d\d)(\d\d)(\d\d)z?$", r" \1:\2:\3")
    # Many timestamps share a date, so each distinct date is matched once.
    dates, codes = factorize_column(pc.replace_substring_regex(texts, _TIME_PATTERN, " "))
    dates = pc.replace_substring_regex(dates, _FILLER_PATTERN, " ")
    dates = pc.utf8_trim_whitespace(pc.replace_substring_regex(dates, r"(\d)(st|nd|rd|th)\b", r"\1"))
    return _parse_days(dates, name, day_first)[codes] + _parse_times_of_day(texts)


def _get_numbers(matches: pa.StructArray, group: str, default: float) -> np.ndarray:
    """Return the number that each of `matches` captured as `group`, or `default` if it captured nothing."""
    texts = pc.struct_field(matches, group)
    return pc.if_else(pc.equal(texts, ""), None, texts).cast(pa.float64()).fill_null(default).to_numpy()


def _parse_times_of_day(texts: pa.Array) -> np.ndarray:
    """Return the seconds from midnight UTC of each of `texts`: 0 if it has no time, and NaN for an invalid time."""
    matches = pc.extract_regex(texts, _TIME_PATTERN)
    hours, minutes, seconds, offset_hours, offset_minutes = (
        _get_numbers(matches, group, 0) for group in ("hour", "minute", "second", "offset_hours", "offset_minutes")
    )
    is_valid = (hours <= 24) & (minutes < 60) & (seconds < 61)
    meridiem = pc.struct_field(matches, "meridiem")
    hours = np.where(match_pattern(meridiem, "."), hours % 12 + 12 * match_pattern(meridiem, "p"), hours)
    zones, zone_codes = factorize_column(pc.struct_field(matches, "zone"))
    zone_hours = np.array([_OFFSET_HOURS_BY_ZONE.get(zone, 0) for zone in zones.to_pylist()])[zone_codes]
    signs = np.where(match_pattern(pc.struct_field(matches, "sign"), "-"), -1, 1)
    offsets = 60 * zone_hours + signs * (60 * offset_hours + offset_minutes)
    return np.where(is_valid, 60 * (60 * hours + minutes - offsets) + seconds, np.nan)


def _parse_days(dates: pa.Array, name: str, day_first: bool | None) -> np.ndarray:
    """Return the Unix time at the start of each of `dates`, or NaN."""
    seconds = np.full(len(dates), np.nan)
    for pattern in (_YEAR_LAST_PATTERN, *_UNAMBIGUOUS_PATTERNS):
        indices = np.flatnonzero(match_pattern(dates, pattern))
        matches = pc.extract_regex(dates.take(indices), pattern).to_pylist()
        if pattern == _YEAR_LAST_PATTERN:
            if day_first is None:
                day_first = _infer_day_first(dates.take(indices).to_pylist(), matches, name)
            if not day_first:
                matches = [match | {"day": match["month"], "month": match["day"]} for match in matches]
        seconds[indices] = [_compute_unix_time(**match) for match in matches]
    return seconds


def _compute_unix_time(year: str, month: str, day: str) -> float:
    """Return NaN for an impossible date. As in POSIX, two-digit years run from 1969 to 2068."""
    year_number = int(year) if len(year) == 4 else 1969 + (int(year) - 69) % 100
    try:
        month_number = int(month) if month.isdigit() else _MONTH_NAMES.index(month) + 1
        # Years 1 and 9999 are placeholders for a missing date.
        is_placeholder = year_number in (MINYEAR, MAXYEAR)
        return np.nan if is_placeholder else datetime(year_number, month_number, int(day or 1), tzinfo=UTC).timestamp()
    except ValueError:
        return np.nan


def _infer_day_first(dates: list[str], matches: list[dict[str, str]], name: str) -> bool:
    """Return whether `dates`, with their `matches` of `_YEAR_LAST_PATTERN`, start with the day."""
    fields = [(date, int(match["day"]), int(match["month"])) for date, match in zip(dates, matches, strict=True)]
    day_first_date = next((date for date, first, second in fields if first > _MONTH_COUNT >= second), None)
    month_first_date = next((date for date, first, second in fields if second > _MONTH_COUNT >= first), None)
    if day_first_date and month_first_date:
        raise InputError(
            f"Column {quote_text(name)} has dates with the day first ({quote_text(day_first_date)}) and with the "
            f"month first ({quote_text(month_first_date)}); write them all one way, such as 2025-04-03."
        )
    ambiguous_date = next((date for date, first, second in fields if first != second), None)
    if ambiguous_date and not day_first_date and not month_first_date:
        raise AmbiguousDatesError(
            f"The dates in column {quote_text(name)}, such as {quote_text(ambiguous_date)}, could have the day or "
            "the month first; set day_first (--day-first or --no-day-first)."
        )
    return bool(day_first_date)
