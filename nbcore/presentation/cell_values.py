"""Cell values in the messages of diagnostics, where they may be redacted."""

from nbcore.data.diagnostics.base import CellValue, Redacted
from nbcore.formatting.strings import format_list, quote_text


def quote_cell(value: CellValue) -> str:
    return "[not shown]" if value is Redacted.VALUE else quote_text(value)


def format_alternatives(values: tuple[CellValue, ...]) -> str:
    return format_list([quote_cell(value) for value in values], max_count=5, conjunction="or")
