"""Percent formats and hidden ranges in the workbook formats that LibreOffice writes."""

import shutil
import subprocess

import pytest

from nbcore.data.diagnostics.reading import HiddenRowsRead, UncachedFormulas
from nbcore.data.role_reasons import RoleReason
from nbcore.io.reader import read_table, read_table_from_path
from tests.support.diagnostics import get_diagnostic
from tests.support.workbooks import FORMATTED_CSV, build_formatted_workbook


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_read_workbook_applies_formatting(tmp_path, suffix):
    (path := tmp_path / "book.xlsx").write_bytes(build_formatted_workbook(formula="=2+3"))
    profile_option = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile_option, "--headless", "--convert-to", suffix, "--outdir", tmp_path, path]
    subprocess.run(command, check=True, capture_output=True, timeout=300)
    table = read_table_from_path(path.with_suffix(f".{suffix}"))
    assert table.cells.equals(read_table(FORMATTED_CSV.encode()).cells)
    assert table.declared_exclusions == {"helper": RoleReason.HIDDEN}
    assert get_diagnostic(table.notes, HiddenRowsRead).first_row_numbers == (5,)
    assert UncachedFormulas not in map(type, table.notes)
