"""Parsing of numeric cells with localized separators, currency symbols and units."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.conversion import (
    MISSING_VALUE_MARKERS,
    cast_to_strings,
    factorize_column,
    get_utf8_buffers,
    is_numeric_column,
    match_pattern,
    nullify_missing_values,
)

# Missing-value markers in numeric columns only; in categorical columns they may be valid values.
_MISSING_NUMBER_PATTERN = (
    r"(?i)^(|[-–—.?]+|n\.?/?a\.?|none|null|nil|nan|missing|unknown|<na>|\\n|#[a-z/0]+[!?]?|[-+]?inf(inity)?)$"
)
_CURRENCY_OR_PERCENT_PATTERN = r"^\p{Sc}\s*|\s*[\p{Sc}%]$"
UNIT_PATTERN = (
    r"[mk]?g|lbs?|[cmk]?m|ft|m2|m?l|cc|km/h|mph|kWh?|b?hp|°[CF]?|[MG]B|ms|sec|min|hours|days|months|years"
    r"|EUR|USD|GBP|CHF|kr|zł|Kč|TL|руб|円|元"
)
_SPACE_GROUPED_NUMBER_PATTERN = r"^[-+]?\d{1,3}([ '’]\d{3})+([.,]\d+)?$"
_NUMBER_PATTERN_BY_DECIMAL_SEPARATOR = {
    ".": r"^[-+]?((\d+|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?|\.\d+)([eE][-+]?\d+)?$",
    ",": r"^[-+]?((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?|,\d+)([eE][-+]?\d+)?$",
}
_NUMBER_LIKE_PATTERN = re.compile(r"[-+−($€£]*[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?[%)$€£]?")
_PROBE_CELL_COUNT = 50
_CELLS_PER_PROBED_CELL = 100
_CELLS_PER_GROUP = 250_000
_MIN_UNIT_FRACTION = 0.9
_MAX_AMBIGUOUS_EXAMPLES = 3
_MAX_DECISIVE_CELLS = 10_000


def is_number_like(cell: str) -> bool:
    """Whether `cell` resembles a number: a fast approximation for detecting headers and footers."""
    return bool(_NUMBER_LIKE_PATTERN.fullmatch(cell))


def parse_number_column(column: pa.ChunkedArray, decimal_separator: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Return floats (NaN if missing) and a mask of cells that are neither numbers nor missing-value markers.

    `decimal_separator` applies only to ambiguous cells, such as `1,234`.
    """
    is_invalid = np.zeros(len(column), bool)
    numbers: np.ndarray | None = None
    if is_numeric_column(column) or pa.types.is_boolean(column.type):
        numbers = column.cast(pa.float64(), safe=False).to_numpy()
    elif decimal_separator != ",":
        numbers = parse_plain_numbers(cast_to_strings(column))
    elif not pc.any(pc.match_substring(text := cast_to_strings(column), ".")).as_py():
        numbers = parse_plain_numbers(pc.replace_substring(text, ",", "."))
    if numbers is None:
        values, codes = factorize_column(column)
        values = _strip_number_formatting(values)
        numbers = _parse_localized_numbers(values, decimal_separator or ".")
        is_invalid = (np.isnan(numbers) & ~match_pattern(values, _MISSING_NUMBER_PATTERN))[codes]
        numbers = numbers[codes]
    return _replace_infinities(numbers), is_invalid


def parse_number_columns(
    columns: Sequence[pa.ChunkedArray], decimal_separator: str | None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield `parse_number_column` for each of `columns`, which have one length."""
    for group in group_short_columns(columns):
        joined = None if decimal_separator == "," else parse_joined_columns(group)
        if joined is None:
            yield from (parse_number_column(column, decimal_separator) for column in group)
        else:
            numbers = joined[1]
            yield from zip(_replace_infinities(numbers), np.zeros(numbers.shape, bool), strict=True)


def _replace_infinities(numbers: np.ndarray) -> np.ndarray:
    is_infinite = np.isinf(numbers)
    return np.where(is_infinite, np.nan, numbers) if is_infinite.any() else numbers


def group_short_columns(columns: Sequence[pa.ChunkedArray]) -> Iterator[Sequence[pa.ChunkedArray]]:
    """Split `columns`, which have one length, into groups whose cells outweigh the fixed cost of an Arrow call."""
    step = _CELLS_PER_GROUP // (len(columns[0]) + 1) + 1 if columns else 1
    return (columns[start : start + step] for start in range(0, len(columns), step))


def parse_joined_columns(columns: Sequence[pa.ChunkedArray]) -> tuple[pa.Array, np.ndarray] | None:
    """Return the cells of several string `columns` end to end, and their plain numbers of shape (columns, rows).

    Return None if there is only one column, or any that `parse_plain_numbers` would reject.
    """
    if len(columns) == 1 or not len(columns[0]) or any(column.type != pa.string() for column in columns):
        return None
    cells = pa.concat_arrays([chunk for column in columns for chunk in column.chunks])
    # The prefix that `try_cast_to_float` probes would cover only the first column.
    if parse_plain_numbers(pa.chunked_array([cells.take(np.arange(0, len(cells), len(columns[0])))])) is None:
        return None
    numbers = parse_plain_numbers(pa.chunked_array([cells]))
    return None if numbers is None else (cells, numbers.reshape(len(columns), -1))


def parse_plain_numbers(text: pa.ChunkedArray) -> np.ndarray | None:
    """Fast path for unformatted numbers and missing values. Return None if `text` has any other cell."""
    if len(text) and _is_word(text[0].as_py() or ""):
        return None
    for prepare_cells in (lambda cells: cells, _mask_missing_markers, nullify_missing_values):
        if (numbers := try_cast_to_float(text, prepare_cells)) is not None:
            return numbers
    return None


def _is_word(cell: str) -> bool:
    """A cheap sufficient condition for `cell` to be neither a plain number nor missing."""
    return cell[:1].isalpha() and cell.strip() not in MISSING_VALUE_MARKERS and cell[:3].lower() not in ("inf", "nan")


def try_cast_to_float(
    text: pa.Array | pa.ChunkedArray, prepare_cells: Callable[[Any], Any] = lambda cells: cells
) -> np.ndarray | None:
    """Return `prepare_cells(text)` as floats, with NaN for null, or None if Arrow rejects a cell."""
    try:
        # A failing cast is slow, so a prefix is probed first.
        prepare_cells(text[: _PROBE_CELL_COUNT + len(text) // _CELLS_PER_PROBED_CELL]).cast(pa.float64())
        return prepare_cells(text).cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def _mask_missing_markers(text: pa.ChunkedArray) -> pa.Array:
    """Make the exact `MISSING_VALUE_MARKERS` null by replacing the validity bitmap, which copies no cell."""
    cells = pa.concat_arrays((text.fill_null("") if text.null_count else text).chunks or [pa.array([], pa.string())])
    offsets, utf8_bytes = get_utf8_buffers(cells)
    # No marker ends in a digit, which leaves few cells to look up.
    is_valid = offsets[1:] > offsets[:-1]
    if len(utf8_bytes):
        last_bytes = utf8_bytes.take(offsets[1:] - 1, mode="clip")
        if len(indices := np.flatnonzero(is_valid & ((last_bytes < ord("0")) | (last_bytes > ord("9"))))):
            is_valid[indices] = ~np.asarray(pc.is_in(cells.take(indices), pa.array(MISSING_VALUE_MARKERS)))
    validity_bitmap = pa.py_buffer(np.packbits(is_valid, bitorder="little"))
    return pa.Array.from_buffers(pa.string(), len(cells), [validity_bitmap, *cells.buffers()[1:]])


def _strip_number_formatting(values: pa.Array) -> pa.Array:
    """Remove units, currency and percent signs and thousands spaces, and normalize the forms of negation."""
    values = _strip_unit(pc.utf8_trim_whitespace(values))
    if match_pattern(values, r"^[-+.,\w?]*$").all():
        return values
    values = pc.replace_substring(pc.utf8_normalize(values, "NFKC"), "−", "-")
    values = pc.replace_substring_regex(values, r"^\((.*\d.*)\)$", r"-\1")
    values = pc.replace_substring_regex(values, r"^([-+])\p{Sc}", r"\1")
    without_symbols = pc.replace_substring_regex(values, _CURRENCY_OR_PERCENT_PATTERN, "")
    values = pc.if_else(match_pattern(values, r"\d"), without_symbols, values)
    without_grouping = pc.replace_substring_regex(values, r"[^-\d.,]", "")
    return pc.if_else(match_pattern(values, _SPACE_GROUPED_NUMBER_PATTERN), without_grouping, values)


def _strip_unit(values: pa.Array) -> pa.Array:
    """Remove a unit only if nearly all numeric cells share it, because `5 kg` is not comparable with `300 g`."""
    pattern = rf"(\d)\pZ?({UNIT_PATTERN})$"
    has_unit = match_pattern(values, pattern)
    if not has_unit.any() or has_unit.sum() < _MIN_UNIT_FRACTION * match_pattern(values, r"\d").sum():
        return values
    units = pc.extract_regex(values.filter(has_unit), rf"\d\pZ?(?P<unit>{UNIT_PATTERN})$").field("unit")
    return pc.replace_substring_regex(values, pattern, r"\1") if len(units.unique()) == 1 else values


def _parse_localized_numbers(values: pa.Array, preferred_separator: str) -> np.ndarray:
    """Parse `values` with `preferred_separator` as the decimal separator, and the remainder with the other one."""
    numbers = np.full(len(values), np.nan)
    for separator in (",", ".") if preferred_separator == "," else (".", ","):
        is_match = np.isnan(numbers) & match_pattern(values, _NUMBER_PATTERN_BY_DECIMAL_SEPARATOR[separator])
        thousands_separator = "," if separator == "." else "."
        ungrouped = pc.replace_substring(values.filter(is_match), thousands_separator, "")
        numbers[is_match] = pc.replace_substring(ungrouped, ",", ".").cast(pa.float64()).to_numpy()
        if is_match.all():
            break
    return numbers


class DecimalSeparatorCounts(NamedTuple):
    """The distinct cells that need a decimal point and a decimal comma, and a few cells that allow both."""

    point_count: int
    comma_count: int
    ambiguous_cells: list[str]

    @property
    def majority_separator(self) -> str | None:
        """The separator that more cells need, or None for a tie."""
        if self.point_count == self.comma_count:
            return None
        return "," if self.comma_count > self.point_count else "."


def count_decimal_separators(table: pa.Table) -> DecimalSeparatorCounts:
    """Count the decimal separators in all columns of `table` that do not have a numeric type.

    If no cell can need a comma, counting stops as soon as some need a point.
    """
    string_columns = [cast_to_strings(column) for column in table.columns if not is_numeric_column(column)]
    chunks = [chunk for column in string_columns for chunk in column.chunks]
    if not any(map(_may_contain_separator, chunks)):
        return DecimalSeparatorCounts(point_count=0, comma_count=0, ambiguous_cells=[])
    cells = pa.chunked_array(chunks, pa.string())
    first_counts = _count_separators(cells[:_MAX_DECISIVE_CELLS])
    if len(cells) <= _MAX_DECISIVE_CELLS or (first_counts.point_count and parse_plain_numbers(cells) is not None):
        return first_counts
    return _count_separators(cells)


def _may_contain_separator(text: pa.Array) -> bool:
    """Whether the buffer of `text` has a point, a comma or a non-ASCII character, which may normalize to one."""
    content = bytes(text.buffers()[2] or b"")
    return b"." in content or b"," in content or not content.isascii()


def _count_separators(cells: pa.ChunkedArray) -> DecimalSeparatorCounts:
    values = _strip_number_formatting(factorize_column(cells)[0])
    allows_point = match_pattern(values, _NUMBER_PATTERN_BY_DECIMAL_SEPARATOR["."])
    allows_comma = match_pattern(values, _NUMBER_PATTERN_BY_DECIMAL_SEPARATOR[","])
    ambiguous_cells = values.filter(allows_point & allows_comma & match_pattern(values, "[.,]"))
    return DecimalSeparatorCounts(
        point_count=int((allows_point & ~allows_comma).sum()),
        comma_count=int((allows_comma & ~allows_point).sum()),
        ambiguous_cells=ambiguous_cells[:_MAX_AMBIGUOUS_EXAMPLES].to_pylist(),
    )
