"""Reader for xlsx, xls and ods workbooks."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any
from zipfile import ZipFile

from nbcore.data.diagnostics.base import Diagnostic
from nbcore.data.diagnostics.reading import HiddenRowsRead, SheetSelected, UncachedFormulas
from nbcore.data.role_reasons import RoleReason
from nbcore.data.table import RawTable
from nbcore.errors import InputError
from nbcore.formatting.strings import format_quoted_list, quote_text
from nbcore.io.header_detection import build_table_from_rows
from nbcore.io.sheet_formatting import CellCoordinate, SheetFormatting, parse_column_reference, read_sheet_formatting
from nbcore.io.source import CHUNK_BYTES, ByteSource
from nbcore.limits import check_grid_size
from nbcore.settings import Settings

_MAX_LISTED_ROWS = 5
# The fractions of the work that are done once the cells are loaded, and once their formatting is.
_LOADED_FRACTION = 0.5
_FORMATTED_FRACTION = 0.8
_CORRUPT_WORKBOOK_MESSAGE = (
    "The file is a corrupt or password-protected workbook, or another kind of document; "
    "save the table as xlsx or CSV, with no password."
)


def is_workbook(archive: ZipFile) -> bool:
    """Return whether `archive` is an Office Open XML or OpenDocument file."""
    return not {"[Content_Types].xml", "content.xml"}.isdisjoint(archive.namelist())


def check_sheet_sizes(archive: ZipFile) -> None:
    """Raise InputError if a worksheet in `archive` spans too many cells.

    Calamine trusts the sizes that a zip declares, and allocates every cell up to the furthest one.
    """
    for member in archive.infolist():
        row_count = 1
        last_column = b"Z"
        with archive.open(member) as stream:
            while chunk := stream.read(CHUNK_BYTES):
                if member.filename.startswith("xl/worksheets/"):
                    if last_row := re.match(rb'<row r="(\d{1,9})"', chunk[chunk.rfind(b'<row r="') :]):
                        row_count = max(row_count, int(last_row[1]))
                    column_references = set(re.findall(rb'<c r="([A-Z]{2,3})\d', chunk))
                    last_column = max({last_column, *column_references}, key=parse_column_reference)
        if last_column != b"Z":
            # The first row may be a header.
            check_grid_size(row_count - 1, parse_column_reference(last_column))


def _fill_merged_cells(
    rows: list[list[Any]], merged_ranges: list[tuple[CellCoordinate, CellCoordinate]], top: int, left: int
) -> None:
    """Copy each vertically merged cell to all its rows. `rows` starts at the sheet coordinate (`top`, `left`)."""
    for (first_row, first_column), (last_row, last_column) in merged_ranges:
        column_index = first_column - left
        if first_column == last_column and first_row >= top and 0 <= column_index < len(rows[0]):
            for row in rows[first_row - top + 1 : last_row - top + 1]:
                row[column_index] = rows[first_row - top][column_index]


def _clip_range(indices: range, start: int, count: int) -> range:
    """Return the part of `indices` that is among the `count` indices from `start`, relative to `start`."""
    return range(max(indices.start - start, 0), min(indices.stop - start, count))


def _format_percentages(rows: list[list[Any]], formatting: SheetFormatting, top: int, left: int) -> None:
    """Replace each number that has a percent format with its text in a CSV file: 0.125 becomes `12.5%`."""
    for row_range, column_range in formatting.percent_cells:
        for row_index in _clip_range(row_range, top, len(rows)):
            row = rows[row_index]
            for column_index in _clip_range(column_range, left, len(row)):
                if type(value := row[column_index]) in (int, float):
                    row[column_index] = f"{value * 100:.15g}%"


def _declare_hidden_cells(
    table: RawTable, formatting: SheetFormatting, row_count: int, top: int, left: int
) -> RawTable:
    """Exclude the hidden columns of `table`, and report its hidden rows and its formulas without a value.

    The table was built from `row_count` rows that start at the sheet coordinate (`top`, `left`).
    """
    names = table.cells.column_names
    diagnostics: list[Diagnostic] = []
    hidden_rows = sorted(top + row + 1 for rows in formatting.hidden_rows for row in _clip_range(rows, top, row_count))
    if hidden_rows:
        diagnostics.append(HiddenRowsRead(len(hidden_rows), tuple(hidden_rows[:_MAX_LISTED_ROWS])))
    if formula_cells := formatting.uncached_formula_cells:
        column_indices = sorted({column - left for _, column in formula_cells})
        columns = tuple(names[index] for index in column_indices if 0 <= index < len(names))
        diagnostics.append(UncachedFormulas(len(formula_cells), formula_cells[0][0] + 1, columns))
    exclusions = {
        names[index]: RoleReason.HIDDEN
        for columns_range in formatting.hidden_columns
        for index in _clip_range(columns_range, left, len(names))
    }
    return replace(
        table, notes=(*table.notes, *diagnostics), declared_exclusions=table.declared_exclusions | exclusions
    )


def read_workbook(source: ByteSource, settings: Settings) -> RawTable:
    """Read `settings.sheet` from `source`, or else the visible sheet with the most cells."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        with source.open_stream() as stream:
            workbook = CalamineWorkbook.from_filelike(stream)
        metadata = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        sheet_names = tuple(sheet.name for sheet in metadata)
        if settings.sheet is not None and settings.sheet not in sheet_names:
            raise InputError(
                f"There is no sheet called {quote_text(settings.sheet)}; "
                f"set sheet to {format_quoted_list(sheet_names, 20, 'or')}."
            )
        visible_names = [sheet.name for sheet in metadata if sheet.visible == SheetVisibleEnum.Visible] or sheet_names
        requested_names = [settings.sheet] if settings.sheet else visible_names
        sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in requested_names]
        non_empty_sheets = [sheet for sheet in sheets if sheet.height]
        selected = max(non_empty_sheets, key=lambda sheet: sheet.height * sheet.width, default=None)
        rows = selected.to_python() if selected else []
        source.report_progress(_LOADED_FRACTION)
        origin = (selected and selected.start) or (0, 0)
        formatting = SheetFormatting()
        if selected and settings.reader_version > 1:
            try:
                formatting = read_sheet_formatting(source, selected.name)
            except ValueError:
                raise InputError(_CORRUPT_WORKBOOK_MESSAGE) from None
            _format_percentages(rows, formatting, *origin)
        # Loading merged ranges takes another pass, so it is skipped if no cell is empty. Calamine has none for ods.
        if selected and any("" in row for row in rows):
            with suppress(CalamineError):
                merged_ranges = workbook.get_sheet_by_name(selected.name, load_merged_cells=True).merged_cell_ranges
                _fill_merged_cells(rows, merged_ranges or [], *origin)
    except CalamineError:
        raise InputError(_CORRUPT_WORKBOOK_MESSAGE) from None
    source.report_progress(_FORMATTED_FRACTION)
    table = replace(
        _declare_hidden_cells(build_table_from_rows(rows, "workbook", settings), formatting, len(rows), *origin),
        sheet=selected.name if selected else None,
        sheet_names=sheet_names,
    )
    if other_names := [sheet.name for sheet in non_empty_sheets if sheet is not selected]:
        diagnostic = SheetSelected(table.sheet or "", tuple(other_names))
        return replace(table, notes=(diagnostic, *table.notes))
    return table
