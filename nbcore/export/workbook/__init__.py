"""The Excel workbook with live formulas."""
