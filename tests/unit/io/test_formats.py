"""Readers for non-delimited formats, archives, size limits and batching."""

import gzip
import io
import json
import zipfile
from datetime import date

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import asdict

from nbcore import limits
from nbcore.errors import InputError
from nbcore.io import source
from nbcore.io.batches import read_batches
from nbcore.io.reader import read_table, read_table_from_path
from nbcore.schema.dataset_builder import build_dataset
from nbcore.settings import Settings

FRAME = pd.DataFrame(
    {
        "text": ["see you, at lunch", 'win a "prize" now', "café at noon today", "free cash for you"] * 3,
        "length": [1.5, 2.0, None, 4.25] * 3,
        "label": ["ham", "spam", "ham", "spam"] * 3,
    }
)
CSV = FRAME.to_csv(index=False).encode()


def build_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def build_workbook(**sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, "default_date_format": "yyyy-mm-dd"}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for row_index, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(row_index, 0, row)
    return buffer.getvalue()


ROWS = [list(FRAME), *json.loads(FRAME.to_json(orient="values"))]
ARFF = (
    "% A comment\n@RELATION r\n@attribute text string\n@attribute 'length' real\n@attribute label {ham,spam}\n@data\n"
)
FILES_BY_FORMAT = {
    "gzip": gzip.compress(CSV),
    "zip": build_zip({"d/README.txt": "About " * 999, "d/table": CSV, "__MACOSX/d/._table": "x"}),
    "xlsx": build_workbook(Data=[["A title"], [], *ROWS]),
    "zipped xlsx": build_zip({"a.xlsx": build_workbook(Data=ROWS)}),
    "parquet": FRAME.to_parquet(),
    "categorical parquet": FRAME.astype({"label": "category"}).to_parquet(),
    "gzipped parquet": gzip.compress(FRAME.to_parquet()),
    "json lines": FRAME.to_json(orient="records", lines=True).encode(),
    "json with NaN": json.dumps({"rows": FRAME.to_dict("records")}, indent=1).encode("utf-16"),
    "json lists": json.dumps(FRAME.to_dict("list")).encode(),
    "json rows": json.dumps(ROWS).encode(),
    "arff": (ARFF + "".join(f"{text!r}, {length or '?'},{label}\n" for text, length, label in ROWS[1:])).encode(),
    "pasted": FRAME.to_csv(index=False, sep="\t").strip().encode(),
    **{f"json {orient}": FRAME.to_json(orient=orient).encode() for orient in ("records", "columns", "index", "split")},
}


def summarize_dataset(data):
    dataset = build_dataset(read_table(data), Settings())
    features = dataset.features
    return (
        dataset.classes,
        dataset.labels.tolist(),
        features.kinds,
        features.messages.to_pylist(),
        str(features.numbers),
    )


@pytest.mark.parametrize("format_name", FILES_BY_FORMAT)
def test_read_table_gives_same_dataset_for_every_format(format_name):
    assert summarize_dataset(FILES_BY_FORMAT[format_name]) == summarize_dataset(CSV)


@given(st.sampled_from(list(FILES_BY_FORMAT)), st.floats(0, 1), st.one_of(st.none(), st.binary(min_size=1, max_size=3)))
def test_read_table_handles_corrupt_files(format_name, relative_offset, replacement):
    data = FILES_BY_FORMAT[format_name]
    offset = int(relative_offset * len(data))
    # Without a replacement, the file is truncated.
    tail = replacement + data[offset + len(replacement) :] if replacement else b""
    try:
        dataset = build_dataset(read_table(data[:offset] + tail), Settings())
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert dataset.row_count >= 2


def test_read_table_selects_largest_or_named_sheet():
    data = build_workbook(About=[["Read me"], ["first"]], Data=ROWS, Blank=[])
    table = read_table(data)
    assert (table.sheet, table.sheet_names) == ("Data", ("About", "Data", "Blank"))
    assert read_table(data, settings=Settings(sheet="About")).sheet == "About"
    with pytest.raises(InputError, match="no sheet called “Nope”"):
        read_table(data, settings=Settings(sheet="Nope"))


def test_read_table_preserves_workbook_cell_values():
    cells = read_table(build_workbook(S=[list("abcde"), [1, "01", True, date(2024, 1, 31), 0.25]])).cells
    assert list(cells.to_pylist()[0].values()) == ["1", "01", "true", "2024-01-31", "0.25"]


def test_read_table_rejects_oversized_grid():
    with pytest.raises(InputError, match="remove stray cells"):
        read_table(build_workbook(S={0: ["a", "b"], 1_000_000: [None] * 16_000 + ["x"]}))


def test_read_table_reads_class_directories():
    files = {"mail/ham/1.txt": "lunch", "mail/ham/2.txt": "café".encode("utf-16"), "mail/spam/1": "prize"}
    table = read_table(build_zip({**files, "mail/README": "About", "mail/ham/.DS_Store": b"\0"}))
    assert table.cells.to_pydict() == {"label": ["ham", "ham", "spam"], "text": ["lunch", "café", "prize"]}


def test_read_table_lists_zip_members_as_sheets():
    data = build_zip({"test/a.csv": "label,text\nham,hi\n", "train/a.csv": CSV})
    assert (read_table(data).sheet, read_table(data).sheet_names) == ("train/a.csv", ("test/a.csv", "train/a.csv"))
    assert read_table(data, settings=Settings(sheet="test/a.csv")).cells.num_rows == 1


def test_read_table_flattens_json_lines():
    lines = '{"label": 1, "user": {"name": "x"}, "tokens": ["a", "b"]}\n\n{"label": "01", "late": "\\ud83d"}\n'
    assert read_table(lines.encode()).cells.to_pydict() == {
        "label": ["1", "01"],
        "user.name": ["x", ""],
        "tokens": ["a b", ""],
        "late": ["", "?"],
    }
    with pytest.raises(InputError, match="Line 4 is not valid JSON"):
        read_table(f"{lines}{{oops\n".encode())


def test_read_table_reads_json_lists_by_class():
    table = read_table(b'{"ham": ["lunch", "dinner"], "spam": ["prize"]}')
    assert table.cells.to_pydict() == {"label": ["ham", "ham", "spam"], "text": ["lunch", "dinner", "prize"]}


def test_read_table_reads_fasttext():
    cells = read_table(b"__label__ham see you, later\r\n\r\n__label__spam win\r\n").cells
    assert cells.to_pydict() == {"label": ["ham", "spam"], "text": ["see you, later", "win"]}


def test_read_table_reads_sparse_arff():
    head = "@relation r\n@attribute a numeric\n@attribute b {1,2,3}\n@attribute class {x,y}\n@data\n"
    table = read_table(f"{head}{{0 5, 2 y}}\n{{1 3}}\n7,2,x\n".encode())
    assert table.cells.to_pydict() == {"a": ["5", "0", "7"], "b": ["1", "3", "2"], "class": ["y", "x", "x"]}
    assert build_dataset(table, Settings()).features.kinds == {"a": "number", "b": "category"}
    with pytest.raises(InputError, match="Line 6 has 2 values"):
        read_table(f"{head}1,2\n".encode())


def test_read_table_from_path_rejects_unreadable_paths(tmp_path):
    with pytest.raises(InputError, match="no file called"):
        read_table_from_path(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a directory"):
        read_table_from_path(tmp_path)


@pytest.mark.parametrize(
    ("limit", "value", "cause"), [("MAX_FILE_BYTES", len(CSV), "limit of 0 MB"), ("MAX_ROWS", 12, "limit of 12 rows")]
)
def test_read_table_enforces_optional_limits(monkeypatch, limit, value, cause):
    monkeypatch.setattr(limits, limit, value)
    oversized = CSV + b"one more,1,ham\n"
    assert read_table(CSV).cells.num_rows == 12
    for data in (oversized, gzip.compress(oversized)):
        with pytest.raises(InputError, match=cause):
            read_table(data)
        assert read_table(data, enforce_limits=False).cells.num_rows == 13


def build_parquet_bomb(data):
    buffer = io.BytesIO()
    pq.write_table(pa.table({"text": [data[:5_000].decode()] * 2_000}), buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("compress", [gzip.compress, lambda data: build_zip({"a.csv": data}), build_parquet_bomb])
def test_read_table_always_rejects_decompression_bombs(monkeypatch, compress):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100_000)
    with pytest.raises(InputError, match="times its size"):
        read_table(compress(b"a,b\n" * 1_000_000), enforce_limits=False)


def test_read_table_reports_monotonic_progress(monkeypatch):
    monkeypatch.setattr(source, "CHUNK_BYTES", 512)
    fractions = []
    read_table(CSV + b"hello there,1,ham\n" * 999, progress=lambda fraction, _: fractions.append(fraction))
    assert fractions == sorted(fractions) and fractions[0] < 0.5 and fractions[-1] == 1


LARGE_FRAME = pd.concat([FRAME] * 6_000)
STREAMED_FILE_BUILDERS = {
    "csv": lambda: LARGE_FRAME[:900].to_csv(index=False).encode() + b'"two\nlines",1\n',
    "gzip": lambda: gzip.compress(LARGE_FRAME[:900].to_csv(index=False, sep="\t").encode("utf-16")),
    "json lines": lambda: LARGE_FRAME[:900].to_json(orient="records", lines=True).encode() + b'{"late": 1}',
    "parquet": LARGE_FRAME.to_parquet,
}


@pytest.mark.parametrize("format_name", STREAMED_FILE_BUILDERS)
def test_read_batches_matches_read_table(format_name, tmp_path, monkeypatch):
    path = tmp_path / "data"
    path.write_bytes(STREAMED_FILE_BUILDERS[format_name]())
    expected = read_table_from_path(path)
    monkeypatch.setattr(source, "CHUNK_BYTES", 1024)
    batches = list(read_batches(path, Settings(), batch_bytes=4_000))
    fractions = [batch.progress_fraction for batch in batches]
    assert len(batches) > 1 and fractions == sorted(fractions) and fractions[-1] == 1
    assert pa.concat_tables(batch.table.cells for batch in batches).equals(expected.cells)
    assert [(type(note), asdict(note)) for note in batches[-1].table.notes] == [
        (type(note), asdict(note)) for note in expected.notes
    ]


def test_read_batches_reports_error_line_number(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "CHUNK_BYTES", 1024)
    path = tmp_path / "data.csv"
    path.write_bytes(STREAMED_FILE_BUILDERS["csv"]() + b"a,b,c,d\n")
    with pytest.raises(InputError, match="Line 904 has 4 cells"):
        list(read_batches(path, Settings(), batch_bytes=4_000))


@pytest.mark.parametrize(
    ("start", "row", "end"),
    [
        ("label,text,n\n", "ham,a short row\n\n", ""),
        ("label,text\n", 'ham,"a stray" mark\n', ""),
        ("label,text\n", 'ham,"a \\"mark\\""\n', ""),
        ("@relation r\n@attribute a string\n@data\n", "a\n% a remark\n", ""),
        ("", "__label__ham lunch\n", ""),
        ("", '["ham", 1]\n', ""),
        ("", '{"a": 1}\n', ""),
        ("[", '{"a": [1, 2]},', "]"),
        ('{"data": [', '{"a": 1},', "]}"),
    ],
)
def test_read_table_checks_row_limit_before_parsing(monkeypatch, start, row, end):
    for module in ("limits", "io.decoding"):
        monkeypatch.setattr(f"nbcore.{module}.MAX_ROWS", 50)
    monkeypatch.setattr("nbcore.io.reader.check_row_count", lambda rows: None)
    assert read_table(f"{start}{(row * 50).removesuffix(',')}{end}".encode()).cells.num_rows == 50
    # The first list may be a header, so only the check after parsing can reject 51 of them.
    oversized_count = 52 if row.startswith("[") else 51
    with pytest.raises(InputError, match="limit of 50 rows"):
        read_table(f"{start}{(row * oversized_count).removesuffix(',')}{end}".encode())


def test_read_table_fills_merged_cells():
    frame = pd.DataFrame({"label": list("aaabb"), "k": list("vwxyz"), "x": [1, 2, 3, 4, 5]})
    frame.set_index(["label", "k"]).to_excel(buffer := io.BytesIO(), startrow=2, startcol=1)
    assert read_table(buffer.getvalue()).cells["label"].to_pylist() == list("aaabb")


def test_read_table_reads_fenced_json():
    assert read_table(b'```json\n[{"a": 1}, {"a": 2}]\n```\n').cells.to_pydict() == {"a": ["1", "2"]}


def test_read_table_reads_ods_with_empty_cell():
    format_cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    rows = [
        format_cell("label") + format_cell("text"),
        format_cell("ham") + "<table:table-cell/>",
        format_cell("spam") + format_cell("win cash"),
    ]
    sheet = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="a">{sheet}</table:table>')
    assert read_table(buffer.getvalue()).cells.to_pydict() == {"label": ["ham", "spam"], "text": ["", "win cash"]}
