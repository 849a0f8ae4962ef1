"""Percent formats, hidden ranges and uncalculated formulas in xlsx."""

import io

import xlsxwriter

from nbcore.data.diagnostics.reading import HiddenRowsRead, UncachedFormulas
from nbcore.io.reader import read_table
from nbcore.model.column_mapping import build_reader_settings
from nbcore.schema.dataset_builder import build_dataset
from nbcore.settings import Settings
from nbcore.training.study import Study
from tests.support.diagnostics import get_diagnostic
from tests.support.workbooks import FORMATTED_CSV, build_formatted_workbook


def test_read_workbook_gives_same_percentages_as_csv():
    assert read_table(build_formatted_workbook()).cells.equals(read_table(FORMATTED_CSV.encode()).cells)


def test_version_1_model_keeps_percentages_as_fractions():
    data = build_formatted_workbook()
    study = Study(data)
    for reader_version, expected in ((1, "0.125"), (2, "12.5%")):
        settings = Settings(reader_version=reader_version, test_size=0)
        scored_table = read_table(data, settings=build_reader_settings(study.get_model(settings), Settings()))
        assert study.get_table(settings).cells["discount"][0].as_py() == expected
        assert scored_table.cells["discount"][0].as_py() == expected


def test_read_workbook_reports_hidden_rows_and_excludes_hidden_columns():
    table = read_table(build_formatted_workbook())
    assert get_diagnostic(table.notes, HiddenRowsRead).first_row_numbers == (5,)
    assert list(build_dataset(table, Settings()).features.kinds) == ["discount"]
    assert list(build_dataset(table, Settings(features=("helper",))).features.kinds) == ["helper"]


def test_read_workbook_reports_uncached_formulas():
    diagnostic = get_diagnostic(read_table(build_formatted_workbook(formula="=2+3")).notes, UncachedFormulas)
    assert (diagnostic.cell_count, diagnostic.first_row_number, diagnostic.columns) == (1, 6, ("literal",))


def test_read_workbook_accepts_cached_formulas():
    with xlsxwriter.Workbook(buffer := io.BytesIO(), {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["label", "size"])
        sheet.write_formula(1, 0, '="a"', value="a")
        sheet.write_formula(1, 1, "=2+3", value=5)
    table = read_table(buffer.getvalue())
    assert (table.cells.to_pylist(), table.notes) == ([{"label": "a", "size": "5"}], ())
