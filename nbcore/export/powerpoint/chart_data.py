"""Chart data whose embedded workbook stores labels as text. python-pptx's own would store "=1+1" as a formula."""

import io
from collections.abc import Iterable, Sequence
from typing import Any

from pptx.chart.data import CategoryChartData, XyChartData
from xlsxwriter import Workbook


class LiteralCategoryData(CategoryChartData):
    """Categories in the first column, and one column for each series."""

    @property
    def xlsx_blob(self) -> bytes:
        columns = [(1, 0, [category.label for category in self.categories])]
        columns += [(0, series.index + 1, [series.name, *series.values]) for series in self]
        return _write_workbook(columns)


class LiteralXyData(XyChartData):
    """One block of x and y columns for each series, with an empty row between blocks."""

    @property
    def xlsx_blob(self) -> bytes:
        columns = []
        for series in self:
            row_index = 2 * series.index + series.data_point_offset
            columns += [(row_index + 1, 0, series.x_values), (row_index, 1, [series.name, *series.y_values])]
        return _write_workbook(columns)


def _write_workbook(columns: Iterable[tuple[int, int, Sequence[Any]]]) -> bytes:
    """Return a workbook of `columns`, each of which is (first row index, column index, values)."""
    buffer = io.BytesIO()
    with Workbook(buffer, {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.add_write_handler(str, type(sheet).write_string)
        for column in columns:
            sheet.write_column(*column)
    return buffer.getvalue()
