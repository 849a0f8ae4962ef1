"""Class directories inside directories that name a split."""

import io
from zipfile import ZipFile

import pytest

from nbcore.io.reader import read_table
from nbcore.settings import Settings


@pytest.mark.parametrize(
    ("directories", "reader_version", "expected"),
    [
        (("news-test", "news-train"), 2, ["test", "test", "train", "train"]),
        (("news-test", "news-train"), 1, None),
        (("bus", "train"), 2, None),
        (("train",), 2, None),
    ],
)
def test_read_table_adds_split_column(directories, reader_version, expected):
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for directory in directories:
            archive.writestr(f"{directory}/autos/1", "a new engine")
            archive.writestr(f"{directory}/space/2", "a low orbit")
    table = read_table(buffer.getvalue(), "", Settings(reader_version=reader_version))
    assert table.cells.to_pydict().get("split") == expected
