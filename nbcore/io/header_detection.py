"""Detection of title rows, the header row and subheader rows in a grid of cells."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any

import pyarrow as pa

from nbcore.data.column_names import COMMON_COLUMN_NAMES, TEXT_NAMES, deduplicate_column_names
from nbcore.data.conversion import MISSING_VALUE_MARKERS, build_string_array
from nbcore.data.diagnostics.base import Diagnostic
from nbcore.data.diagnostics.reading import HeaderGuessed, SubheaderSkipped, TitleLinesSkipped
from nbcore.data.number_parsing import is_number_like
from nbcore.data.original_cells import build_original_column, convert_workbook_value
from nbcore.data.role_reasons import RoleReason
from nbcore.data.table import RawTable
from nbcore.errors import InputError
from nbcore.io.header_evidence import (
    COLUMN_NAME_PATTERN,
    Row,
    compute_header_log_odds,
    get_column_values,
    get_configured_columns,
    is_closed_set,
)
from nbcore.io.orange import OrangeColumn, apply_orange_columns, parse_declaration_rows, parse_prefixed_names
from nbcore.io.row_filters import drop_non_data_rows, find_retained_rows
from nbcore.limits import check_column_count
from nbcore.settings import Settings

HEADER_SAMPLE_ROWS = 500
# A wide table is sampled by cells, so that the cost of detection does not grow with the column count.
_MAX_SAMPLE_CELLS = 100_000
_MAX_TITLE_ROWS = 50
_MAX_SUBHEADER_ROWS = 2
_MIN_SUBHEADER_CONTEXT_ROWS = 4
# The search for title rows ends at the first full row that is this far into the grid.
_MAX_FULL_ROW_OFFSET = 5
_HEADER_LOG_ODDS_THRESHOLD = 1.5
# Between these log odds, the decision is reported as a guess.
_CERTAIN_DATA_LOG_ODDS = 0.5
_CERTAIN_HEADER_LOG_ODDS = 2.5
_MIN_NAMED_ROWS = 5


@dataclass(frozen=True)
class HeaderLayout:
    """The column names of a grid and the offset of its first data row."""

    columns: list[str]
    # The unstripped header row, if there is one.
    header_row: Row | None
    # The number of grid rows before the first data row.
    skipped_row_count: int
    diagnostics: tuple[Diagnostic, ...]
    orange_columns: Sequence[OrangeColumn] = ()
    # Whether the first column holds R's row names, for which the header has no cell.
    has_row_names: bool = False

    @property
    def has_header(self) -> bool:
        return self.header_row is not None

    def declare_columns(self, table: RawTable) -> RawTable:
        """Return `table` with the column roles that the header declares."""
        if self.has_row_names:
            return replace(table, declared_exclusions={self.columns[0]: RoleReason.ROW_NUMBER})
        return apply_orange_columns(table, self.orange_columns) if self.orange_columns else table


def take_header_sample(rows: Iterable[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    """Return the first of `rows`, each with its line number, up to `HEADER_SAMPLE_ROWS` or `_MAX_SAMPLE_CELLS`."""
    sample = []
    cell_count = 0
    for line_number, row in islice(rows, HEADER_SAMPLE_ROWS):
        sample.append((line_number, row))
        cell_count += len(row)
        if cell_count >= _MAX_SAMPLE_CELLS:
            break
    return sample


def detect_header_layout(head: Sequence[Row], settings: Settings) -> HeaderLayout:
    """Detect the layout from `head`, the first rows of the grid, including blank ones."""
    rows = [[cell.strip() for cell in row] for row in head]
    if not any(map(any, rows)):
        raise InputError("The file is empty; choose one that holds labelled rows.")
    check_column_count(max(map(len, rows)))
    start = _find_table_start(rows, settings)
    if settings.reader_version > 1 and settings.header is not False:
        # A header that is shorter or sparser than the rows below it may have been mistaken for a title.
        for index in range(start + 1):
            if any(rows[index]) and (layout := _detect_tool_header(rows, index, settings)):
                return layout
    first_row = rows[start]
    body = [row for row in rows[start + 1 :] if any(row)]
    diagnostics = list(_diagnose_title_rows(rows[:start]))
    has_header = settings.header
    if has_header is None:
        log_odds = compute_header_log_odds(first_row, body, settings)
        is_header_only = not body and all(map(COLUMN_NAME_PATTERN.fullmatch, filter(None, first_row)))
        has_header = log_odds > _HEADER_LOG_ODDS_THRESHOLD or is_header_only
        if _CERTAIN_DATA_LOG_ODDS < log_odds < _CERTAIN_HEADER_LOG_ODDS and body:
            diagnostics.append(HeaderGuessed(", ".join(first_row), is_header=has_header))
    if not has_header:
        [(most_frequent_length, _)] = Counter(map(len, [first_row, *body])).most_common(1)
        return HeaderLayout(
            columns=deduplicate_column_names([""] * min(len(first_row), most_frequent_length)),
            header_row=None,
            skipped_row_count=start,
            diagnostics=tuple(diagnostics),
        )
    skipped_row_count = start + 1
    for row in body[:_MAX_SUBHEADER_ROWS]:
        if row is not rows[skipped_row_count] or not _is_subheader(row, body[_MAX_SUBHEADER_ROWS:]):
            break
        diagnostics.append(SubheaderSkipped(" ".join(row)))
        skipped_row_count += 1
    return HeaderLayout(
        columns=deduplicate_column_names(first_row),
        header_row=head[start],
        skipped_row_count=skipped_row_count,
        diagnostics=tuple(diagnostics),
    )


def _detect_tool_header(rows: list[list[str]], start: int, settings: Settings) -> HeaderLayout | None:
    """Return the layout if the row at index `start` of `rows` is a header in Orange's or R's convention."""
    header_row = rows[start]
    diagnostics = _diagnose_title_rows(rows[:start])
    body_indices = [index for index in range(start + 1, len(rows)) if any(rows[index])]
    # Orange's row of flags may be blank, but a blank row may also precede it.
    for indices in (body_indices[:2], [start + 1, start + 2]):
        if columns := parse_declaration_rows([header_row, *(rows[index] for index in indices if index < len(rows))]):
            return HeaderLayout(deduplicate_column_names(header_row), header_row, indices[1] + 1, diagnostics, columns)
    if columns := parse_prefixed_names(header_row):
        names = deduplicate_column_names([column.name for column in columns])
        return HeaderLayout(names, header_row, start + 1, diagnostics, columns)
    if not _has_row_names(header_row, [rows[index] for index in body_indices], settings):
        return None
    padded_row = ["", *header_row]
    return HeaderLayout(deduplicate_column_names(padded_row), padded_row, start + 1, diagnostics, has_row_names=True)


def _diagnose_title_rows(rows: Sequence[Row]) -> tuple[Diagnostic, ...]:
    title_rows = [row for row in rows if any(row)]
    return (TitleLinesSkipped(len(title_rows), " ".join(title_rows[0])),) if title_rows else ()


def _has_row_names(header_row: Row, body: Sequence[Row], settings: Settings) -> bool:
    """Return whether each row of `body` starts with a unique name for which `header_row` has no cell."""
    if len(header_row) < 2 or not all(header_row) or {len(row) for row in body} != {len(header_row) + 1}:
        return False
    row_names = {row[0] for row in body}
    # An empty last cell comes from a trailing separator, and a second header means that the first row is a title.
    return (
        len(row_names) == len(body)
        and (len(body) >= _MIN_NAMED_ROWS or all(map(str.isdigit, row_names)))
        and any(row[-1] for row in body)
        and compute_header_log_odds(["", *header_row], body, settings) > _HEADER_LOG_ODDS_THRESHOLD
        and compute_header_log_odds(["", *body[0][1:]], body[1:], settings) < _CERTAIN_HEADER_LOG_ODDS
    )


def has_single_column_header(head: str, settings: Settings) -> bool:
    """Return whether the first line of `head` is, as a whole, a text column's name or a column in `settings`."""
    name = re.split(r"[\r\n]", head.lstrip(), maxsplit=1)[0].strip(' "')
    return name.casefold() in TEXT_NAMES or name in get_configured_columns(settings)


def is_prose(head: Sequence[Row]) -> bool:
    """Return whether `head`, the first lines split at spaces, holds the words of sentences and not a table.

    A table has rows of equal length, and either a header or a number or quoted phrase in every row.
    """
    first_row, *body = [row for row in head if any(row)]
    if not body or any(len(row) != len(first_row) for row in body):
        return True
    has_header = COMMON_COLUMN_NAMES.issuperset(map(str.casefold, first_row))
    return not (has_header or all(any(is_number_like(cell) or " " in cell for cell in row) for row in body))


def _is_subheader(row: Row, body: Sequence[Row]) -> bool:
    """Return whether `row` is a horizontal rule, or holds units or questions: text above numeric columns of `body`."""
    if all(re.fullmatch(r"[-=:]{3,}|", cell) for cell in row):
        return True
    if len(body) < _MIN_SUBHEADER_CONTEXT_ROWS or any(map(is_number_like, row)):
        return False
    unit_count = unseen_count = 0
    for index, cell in enumerate(row):
        if cell not in MISSING_VALUE_MARKERS:
            column_values = get_column_values(body, index)
            # A value that recurs is data, except in a checkbox column, whose only value is its caption.
            if cell in column_values and len(set(column_values)) > 1:
                return False
            unit_count += bool(column_values) and all(map(is_number_like, column_values))
            unseen_count += cell not in column_values and is_closed_set(Counter(column_values))
    return unit_count >= 2 or (unit_count == 1 and unseen_count >= 1)


def build_table_from_rows(rows: Sequence[Sequence[Any]], format_name: str, settings: Settings) -> RawTable:
    """Convert `rows` of Python values to a table of strings, detecting its header and dropping non-data rows."""
    column_count = max(map(len, rows), default=0)
    if ragged_index := next((index for index, row in enumerate(rows) if len(row) != len(rows[0])), None):
        raise InputError(
            f"Row {ragged_index + 1:,} has {len(rows[ragged_index]):,} cells "
            f"but the first has {len(rows[0]):,}; correct it."
        )
    check_column_count(column_count)
    columns = [build_string_array([row[index] for row in rows]).fill_null("") for index in range(column_count)]
    head_columns = [column[:HEADER_SAMPLE_ROWS].to_pylist() for column in columns]
    layout = detect_header_layout(list(zip(*head_columns, strict=True)), settings)
    table = RawTable(
        pa.table(columns, layout.columns)[layout.skipped_row_count :],
        format=format_name,
        has_header=layout.has_header,
        notes=layout.diagnostics,
    )
    chunks = drop_non_data_rows([layout.declare_columns(table)], layout.header_row, keep_footnotes=settings.is_scoring)
    filtered = next(chunks)
    if not settings.is_scoring:
        return filtered
    body = rows[layout.skipped_row_count :]
    retained_rows = [body[index] for index in find_retained_rows(table.cells, filtered.cells)]
    convert = convert_workbook_value if format_name == "workbook" else lambda value: value
    originals = [build_original_column([convert(row[index]) for row in retained_rows]) for index in range(column_count)]
    return replace(filtered, original_cells=pa.table(originals, layout.columns))


def _count_non_empty(row: Row) -> int:
    return sum(map(bool, row))


def _find_table_start(rows: list[list[str]], settings: Settings) -> int:
    """Return the index of the first row after titles and comments, never skipping possible data or a short header."""
    non_empty_indices = [index for index, row in enumerate(rows) if any(row)]
    cell_counts = sorted(_count_non_empty(rows[index]) for index in non_empty_indices)
    # The upper quartile.
    typical_cell_count = cell_counts[len(cell_counts) * 3 // 4]
    configured_columns = get_configured_columns(settings)
    start = non_empty_indices[0]
    for position, (index, next_index) in enumerate(pairwise(non_empty_indices[: _MAX_TITLE_ROWS + 1])):
        row = rows[index]
        cell_count = _count_non_empty(row)
        if not configured_columns.isdisjoint(row) and cell_count >= min(2, typical_cell_count):
            break
        later_rows = [rows[later_index] for later_index in non_empty_indices[position + 1 :]]
        next_row, *body = later_rows
        if index == start + 1 and _count_non_empty(rows[start]) >= typical_cell_count and _is_subheader(row, body):
            break
        is_comment = row[0].startswith(("#", "//", "sep=")) and len(row) != len(later_rows[-1])
        first_cell_recurs = bool(row[0]) and any(row[0] == later_row[0] for later_row in later_rows)
        is_title_like = cell_count == 1 and typical_cell_count > 1 and not first_cell_recurs
        if is_comment or (is_title_like and len(row) == 1):
            if start == index:
                start = next_index
            continue
        is_sparse = cell_count < typical_cell_count
        precedes_blank_row = next_index > index + 1
        if is_sparse or precedes_blank_row:
            next_cell_count = _count_non_empty(next_row)
            next_log_odds = 0.0
            if next_cell_count >= typical_cell_count - 1:
                next_log_odds = compute_header_log_odds(next_row, body, settings)
            next_is_header = next_log_odds > _CERTAIN_HEADER_LOG_ODDS and (
                is_sparse or next_log_odds > compute_header_log_odds(row, body, settings)
            )
            if (next_is_header and body) or (is_title_like and precedes_blank_row):
                start = next_index
                if next_is_header and next_cell_count >= typical_cell_count:
                    break
        elif position >= _MAX_FULL_ROW_OFFSET or index > start + _MAX_FULL_ROW_OFFSET:
            break
    return start
