"""Row-wise worksheet writers and cell references. Only a `Formula` is written as a formula; strings stay text.

Row numbers are 1-based, as in a cell reference. Column indices are 0-based.
"""

import math
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name

from nbcore.io.writers import truncate_cell_text

# Stands for a log score of -inf, which a spreadsheet cannot represent.
IMPOSSIBLE_TEXT = "impossible"
_TITLE_ROW = 1
_CAPTION_ROW = 2
HEADER_ROW = 4
FIRST_DATA_ROW = 5

type StyleName = Literal[
    "title", "caption", "header", "number_header", "input", "text_input", "bold", "percent", "posterior"
]

_HEADER_STYLE = {"bold": True, "bg_color": "#e9e7fb", "text_wrap": True, "valign": "vcenter"}
_INPUT_STYLE = {"bg_color": "#fff3bf", "border": 1}
_STYLES: dict[StyleName, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 14},
    "caption": {"font_color": "#555b6e", "indent": 1},
    "header": _HEADER_STYLE,
    "number_header": _HEADER_STYLE | {"align": "right"},
    "input": _INPUT_STYLE,
    "text_input": _INPUT_STYLE | {"num_format": "@"},
    "bold": {"bold": True},
    "percent": {"num_format": '[=1]0%;[>0.9999]">99.99%";0.00%', "align": "right"},
    # A posterior may round to 0 or 1 without being either.
    "posterior": {"num_format": '[>0.9999]">99.99%";[<0.0001]"<0.01%";0.0000%', "bold": True},
}


class Formula(NamedTuple):
    """A formula's `text` and its cached `value`, for viewers that do not recalculate."""

    text: str
    value: Any
    style: StyleName | None = None


class StyledCell(NamedTuple):
    """A constant `value` with a `style`."""

    value: str | float
    style: StyleName


type Cell = Formula | StyledCell | str | float | None


class WorkbookWriter:
    """Registers the cell styles in `workbook` and adds its sheets."""

    def __init__(self, workbook: Workbook) -> None:
        self.workbook = workbook
        self.styles = {name: workbook.add_format(style) for name, style in _STYLES.items()}

    def add_sheet(self, name: str, title: str, caption: str) -> SheetWriter:
        """Add a sheet called `name`, with `title` and `caption` in its first two rows."""
        sheet = SheetWriter(self, name)
        sheet.write_row(_TITLE_ROW, [StyledCell(title, "title")])
        sheet.write_row(_CAPTION_ROW, [caption])
        return sheet


class SheetWriter:
    """Writes rows of cells to a new worksheet called `name`."""

    def __init__(self, workbook_writer: WorkbookWriter, name: str) -> None:
        self.styles = workbook_writer.styles
        self.worksheet = workbook_writer.workbook.add_worksheet(name)
        self.worksheet.set_column(0, 0, width=30)
        self.worksheet.set_column(1, self.worksheet.xls_colmax - 1, width=21)
        self.worksheet.set_landscape()
        # One page wide, and as many pages long as needed.
        self.worksheet.fit_to_pages(width=1, height=0)

    def write_header(self, names: Iterable[str], row: int = HEADER_ROW, *, text_column_count: int = 1) -> None:
        """Write `names` as a header. Those after the first `text_column_count` are right-aligned, like numbers."""
        self.worksheet.set_row(row - 1, height=32)
        cells = [
            StyledCell(name, "header" if column < text_column_count else "number_header")
            for column, name in enumerate(names)
        ]
        self.write_row(row, cells)

    def write_row(self, row: int, cells: Iterable[Cell]) -> None:
        """Write `cells` from the first column of `row`. None leaves a cell empty."""
        row_index = row - 1
        for column, cell in enumerate(cells):
            if isinstance(cell, Formula):
                cached_value = IMPOSSIBLE_TEXT if cell.value == -math.inf else cell.value
                style = self.styles[cell.style] if cell.style else None
                self.worksheet.write_formula(row_index, column, cell.text, style, cached_value)
            elif isinstance(cell, StyledCell):
                self._write_constant(row_index, column, cell.value, self.styles[cell.style])
            elif cell is not None:
                self._write_constant(row_index, column, cell, style=None)

    def _write_constant(self, row_index: int, column: int, value: str | float, style: object) -> None:
        if isinstance(value, str):
            self.worksheet.write_string(row_index, column, truncate_cell_text(value), style)
        else:
            self.worksheet.write_number(row_index, column, value, style)


def pair_formulas(texts: Iterable[str], values: Iterable[Any]) -> list[Formula]:
    """Pair each of the formula `texts` with its cached value in `values`."""
    return [Formula(text, value) for text, value in zip(texts, values, strict=True)]


def format_cell_reference(column: int, row: int, sheet_name: str = "") -> str:
    """Return an absolute reference such as `Words!$B$5`."""
    return f"{_format_sheet_prefix(sheet_name)}${xl_col_to_name(column)}${row}"


def format_column_range(column: int, first_row: int, row_count: int, sheet_name: str = "") -> str:
    """Return the absolute range of `row_count` cells in `column`; if that is 0, of the empty cell at `first_row`."""
    last_row = first_row + max(row_count, 1) - 1
    return f"{format_cell_reference(column, first_row, sheet_name)}:{format_cell_reference(column, last_row)}"


def format_row_range(first_column: int, column_count: int, row: int, sheet_name: str = "") -> str:
    """Return the absolute range of `column_count` cells in `row`."""
    last_column = first_column + column_count - 1
    return f"{format_cell_reference(first_column, row, sheet_name)}:{format_cell_reference(last_column, row)}"


def _format_sheet_prefix(sheet_name: str) -> str:
    if not sheet_name:
        return ""
    return f"'{sheet_name}'!" if " " in sheet_name else f"{sheet_name}!"
