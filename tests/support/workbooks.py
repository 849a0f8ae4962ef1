"""A workbook with percent formats, hidden ranges and formulas, for reader tests."""

import io

import openpyxl

FORMATTED_CSV = "label,discount,helper,literal\n" + "low,12.5%,a,5\nhigh,7%,b,5\n" * 3


def build_formatted_workbook(*, formula=None):
    """Return the rows of `FORMATTED_CSV` at B3 of a second sheet, with the column `helper` and row 5 hidden."""
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet("Data")
    rows = [["label", "discount", "helper", "literal"], *[["low", 0.125, "a", 5], ["high", 0.07, "b", 5]] * 3]
    for row_number, row in enumerate(rows, 3):
        for column_number, value in enumerate(row, 2):
            sheet.cell(row_number, column_number, value)
        sheet.cell(row_number, 3).number_format = "0.0%" if row_number % 2 else "0%"
        sheet.cell(row_number, 5).number_format = '0"%"'
    sheet.column_dimensions["D"].hidden = True
    sheet.row_dimensions[5].hidden = True
    if formula:
        sheet["E6"] = formula
    workbook.save(buffer := io.BytesIO())
    return buffer.getvalue()
