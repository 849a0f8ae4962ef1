"""Scoring returns the input rows unchanged, finds the model's columns, and gives one accuracy."""

import io
import json
import math
from datetime import date, datetime, time
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nbcore import InputError, NaiveBayes
from nbcore.cli.main import run_command_line
from nbcore.data.diagnostics.scoring import RequiredColumnsEmpty, TextColumnSubstituted
from nbcore.data.example import Example
from nbcore.inspection.explanation import explain_example
from nbcore.io import source
from nbcore.io.reader import read_table
from nbcore.io.writers import XLSX_MAX_CELL_LENGTH, serialize_csv, serialize_xlsx, truncate_cell_text
from nbcore.persistence.model_file import save_model
from nbcore.presentation.score_breakdown import build_score_breakdown_table
from nbcore.settings import Settings
from nbcore.streaming.file_prediction import predict_file
from nbcore.training.pretrained_study import PretrainedStudy
from nbcore.training.study import Study
from tests.support.diagnostics import get_diagnostic

MESSAGES = b"label,message\nham,see you at lunch\nham,lunch is late today\nspam,win a free prize\nspam,free cash now\n"
TEXT_MODEL = Study(MESSAGES).run(Settings(test_size=0)).model
TABLE = b"size,color,label\n" + b"1.5,red,a\n2.5,red,a\n7.5,blue,b\n9.5,blue,b\n3.5,blue,a\n" * 4
TABLE_MODEL = Study(TABLE).run(Settings(test_size=0)).model
PREDICTION_NAMES = ["prediction", "probability", "P(ham)", "P(spam)", "reasons"]
RECORDS = [
    {"id": 1, "message": "free prize", "user": {"age": 30, "tags": ["a b", "c"]}, "zip": "007", "mixed": 1},
    {"id": 2**60 + 1, "message": "lunch", "user": None, "ok": True, "ratio": 1.0, "mixed": "1", "empty": {}},
    {"id": 3, "message": "late", "user": {"age": 4.5, "tags": []}, "huge": 10**30, "mixed": [1, {"a": None}]},
]


@pytest.fixture
def score(tmp_path):
    """Return a function that scores `content` and returns the output path, the summary and the diagnostics."""

    def score_content(content, input_name="in.csv", output_name="out.jsonl", model=TEXT_MODEL, **options):
        (tmp_path / input_name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / output_name, *predict_file(model, tmp_path / input_name, tmp_path / output_name, **options)

    return score_content


def read_records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def read_sheet(data):
    return list(openpyxl.load_workbook(io.BytesIO(data)).active.values)


def test_workbook_keeps_cell_types(score):
    header = ("message", "amount", "day", "moment", "clock", "flag", "mixed", "code", "share")
    rows = [
        ("free prize", 12.5, datetime(2024, 3, 1), datetime(2024, 3, 1, 9, 30), time(8, 15), True, 5, "007", 0.125),
        ("lunch", 3, datetime(1999, 12, 31), datetime(2024, 3, 2), None, False, "n/a", "12", 0.5),
        ("<r>x</r>", 1e20, None, None, None, None, datetime(2020, 1, 1), "=1", None),
    ]
    workbook = openpyxl.Workbook()
    for row in [header, rows[0], (), header, *rows[1:]]:
        workbook.active.append(row)
    workbook.active["H6"].data_type = "s"
    workbook.active["I2"].number_format = workbook.active["I5"].number_format = "0.0%"
    workbook.save(buffer := io.BytesIO())
    output, _, _ = score(buffer.getvalue(), "in.xlsx", "out.xlsx")
    assert repr([row[: len(header)] for row in read_sheet(output.read_bytes())]) == repr([header, *rows])
    record = read_records(score(buffer.getvalue(), "in.xlsx")[0])[0]
    assert (record["amount"], record["day"], record["mixed"], record["flag"]) == (12.5, "2024-03-01", 5, True)
    table = pq.read_table(score(buffer.getvalue(), "in.xlsx", "out.parquet")[0])
    assert table["moment"].to_pylist() == [row[3] for row in rows]
    assert table["mixed"].to_pylist() == ["5", "n/a", "2020-01-01"]
    assert pd.read_csv(score(buffer.getvalue(), "in.xlsx", "out.csv")[0])["moment"][0] == "2024-03-01 09:30:00"


@pytest.mark.parametrize("input_name", ["in.json", "in.jsonl"])
@pytest.mark.parametrize("batch_bytes", [1, None])
def test_json_keeps_types_and_nesting(score, monkeypatch, input_name, batch_bytes):
    monkeypatch.setattr(source, "CHUNK_BYTES", 64)
    content = json.dumps(RECORDS) if input_name == "in.json" else "\n".join(map(json.dumps, RECORDS))

    def score_to(output_name):
        return score(content, input_name, output_name, batch_bytes=batch_bytes)[0]

    for actual, expected in zip(read_records(score_to("out.jsonl")), RECORDS, strict=True):
        assert list(actual) == [*expected, *PREDICTION_NAMES]
        assert json.dumps({key: actual[key] for key in expected}) == json.dumps(expected)
    table = pq.read_table(score_to("out.parquet"))
    assert table.column_names[-5:] == PREDICTION_NAMES
    for name in ("id", "user", "zip", "ok"):
        assert table[name].to_pylist() == [record.get(name) for record in RECORDS]
    header, first_row, second_row, _ = read_sheet(score_to("out.xlsx").read_bytes())
    cells = dict(zip(header, first_row, strict=True))
    assert (cells["user.age"], cells["user.tags"], cells["zip"]) == (30, '["a b", "c"]', "007")
    assert second_row[0] == str(2**60 + 1)
    assert pd.read_csv(score_to("out.csv"))["user.tags"][0] == '["a b", "c"]'


def test_prediction_does_not_replace_nested_key(score):
    [record] = read_records(score('[{"message": "free prize", "prediction": {"old": 1}}]', "in.json")[0])
    assert (record["prediction"], record["prediction_2"]) == ({"old": 1}, "spam")


def test_parquet_and_csv_values_become_worksheet_types(score):
    table = pa.table({"message": ["lunch"], "day": [date(2024, 3, 1)], "price": [Decimal("1.25")], "tags": [["a"]]})
    pq.write_table(table, buffer := io.BytesIO())
    output, _, _ = score(buffer.getvalue(), "in.parquet", "out.xlsx")
    assert read_sheet(output.read_bytes())[1][:4] == ("lunch", datetime(2024, 3, 1), 1.25, '["a"]')
    output, _, _ = score("message,amount,zip,version\nlunch,1.5,007,1.10\nfree,,12,2\n", output_name="out.xlsx")
    assert [row[1:4] for row in read_sheet(output.read_bytes())[1:]] == [(1.5, "007", "1.10"), (None, "12", "2")]


def test_parquet_keeps_nested_columns(score):
    table = pa.table({"message": ["lunch", "free"], "user": [{"age": 3}, None], "tags": [["b", "a"], []]})
    pq.write_table(table, buffer := io.BytesIO())
    output, _, _ = score(buffer.getvalue(), "in.parquet", "out.parquet")
    assert pq.read_table(output).drop_columns(PREDICTION_NAMES).to_pylist() == table.to_pylist()
    assert read_records(score(buffer.getvalue(), "in.parquet")[0])[0]["user"] == {"age": 3}


def test_short_last_row_is_scored(score):
    output, summary, _ = score("color,size\n" + "red,1.5\nblue,8\n" * 10 + "green\n", model=TABLE_MODEL)
    assert (summary.row_count, read_records(output)[-1]["color"]) == (21, "green")


@pytest.mark.parametrize("labels", [("+", "-"), ("+ve", "-ve"), ("=", "@home")])
def test_formula_like_labels_survive_round_trip(score, labels):
    content = MESSAGES.decode().replace("ham", labels[0]).replace("spam", labels[1])
    model = Study(content.encode()).run(Settings(test_size=0)).model
    output, _, _ = score(content, output_name="out.csv", model=model)
    assert score(output.read_bytes(), model=model)[1].accuracy == 1
    assert ("'" in output.read_text()) == (labels != ("+", "-"))
    table = read_table(content.encode()).cells
    assert read_table(serialize_csv(table)).cells.equals(table)


def test_cell_length_is_counted_in_utf16_units():
    longest = "😀" * (XLSX_MAX_CELL_LENGTH // 2) + "a"
    assert read_sheet(serialize_xlsx(pa.table({"text": [longest]})))[1] == (longest,)
    with pytest.raises(InputError, match="row 2 of column “text”"):
        serialize_xlsx(pa.table({"text": ["a", longest + "a"]}))
    assert truncate_cell_text(longest) == longest
    truncated = truncate_cell_text(longest + "a")
    assert truncated.endswith("[cut to fit a cell]")
    assert len(truncated.encode("utf-16-le")) <= 2 * XLSX_MAX_CELL_LENGTH


def test_downloaded_factors_are_numbers_unless_they_underflow():
    def read_factors(message):
        table = build_score_breakdown_table(explain_example(TEXT_MODEL, Example(message)), [0, 1])
        return [row[2:4] for row in read_sheet(serialize_xlsx(table))[1:]]

    factors, logs = zip(*read_factors("free prize"), strict=True)
    assert factors == pytest.approx([math.exp(value) for value in logs])
    (prior, _), (underflowing_factor, _), *_ = read_factors("free " * 500)
    assert (prior, type(underflowing_factor)) == (0.5, str)


@pytest.mark.parametrize(
    "messages",
    [
        ["Hi, are you free?", "Win, win and win", "Hello, is it lunch"],
        ["Thanks", "free prize, now", "a,b,c,d", "lunch; or | not"],
        ['"Free" they said', 'a 5" screen', '"open quote', 'closing quote"'],
        ["Win 1,000 pounds", "Win 2,000 pounds"],
        ["lunch"],
        ["Sorry, message me later", "ok", "# free prize", "12345", "see you at lunch"],
        ["你好,吃饭了吗", "免费奖品", "好,好,好"],
    ],
)
def test_plain_list_gives_one_row_for_each_line(score, messages):
    output, _, _ = score("\r\n".join(messages) + "\r\n\r\n", "in.txt")
    assert [record["message"] for record in read_records(output)] == messages


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("complaint\nwin a free prize\nlunch, today\n", "complaint"),
        ("Customer comment\nwin a free prize\nlunch, today\n", "Customer comment"),
        ("id,body\n1,prize\n2,lunch\n", "body"),
        ("ticket,city,complaint\n1,Rome,win a free prize now\n2,Oslo,see you at lunch today\n", "complaint"),
        ("spam\twin a free prize now\nham\tsee you at lunch today\n", "column_2"),
        ('"win a\nfree prize"\n"lunch, today"\n', "message"),
    ],
)
def test_only_text_column_is_scored_under_any_name(score, content, column):
    output, _, diagnostics = score(content)
    records = read_records(output)
    assert [record["prediction"] for record in records] == ["spam", "ham"]
    assert "prize" in records[0][column]
    if len(records[0]) > 1 + len(PREDICTION_NAMES):
        assert get_diagnostic(diagnostics, TextColumnSubstituted).source_column == column


@pytest.mark.parametrize("header", ["id,body", "ticket,complaint"])
def test_malformed_table_is_not_read_as_messages(score, header):
    with pytest.raises(InputError, match="Line 3"):
        score(f"{header}\n1,free prize\n2,lunch, today, or later\n")


def test_column_option_assigns_columns(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_model(TEXT_MODEL, "model")
    (tmp_path / "in.csv").write_text("subject,a=b\nsee you at lunch today my friend,win a free prize now my friend\n")
    command = ["predict", "model", "in.csv", "-o", "out.jsonl"]
    for options, cause in [
        ([], "--column"),
        (["--column", "x=subject"], "“message”"),
        (["--column", "message=x"], "“x”"),
    ]:
        assert run_command_line([*command, *options]) == 2
        assert cause in capsys.readouterr().err
    for column, expected in [("subject", "ham"), ("a=b", "spam")]:
        assert run_command_line([*command, "--column", f"message={column}"]) == 0
        assert read_records(tmp_path / "out.jsonl")[0]["prediction"] == expected


@pytest.mark.parametrize(
    ("model", "content", "expected"),
    [
        (TABLE_MODEL, "size,color\n,red\nNA,blue\n", ("size",)),
        (TABLE_MODEL, "size,color\n1,\n2,\n", ("color",)),
        (TEXT_MODEL, "id,message\n1, \n2,\n", ("message",)),
        (TABLE_MODEL, "size,color\n" + "1,\n" * 50 + ",red\n", None),
    ],
)
def test_wholly_empty_column_is_reported(score, monkeypatch, model, content, expected):
    monkeypatch.setattr(source, "CHUNK_BYTES", 32)
    _, _, diagnostics = score(content, model=model, batch_bytes=1)
    assert next((item.columns for item in diagnostics if isinstance(item, RequiredColumnsEmpty)), None) == expected


@pytest.mark.parametrize("label_column", ["label", "truth"])
@pytest.mark.parametrize("priors", ["learnt", {"ham": 0.6, "spam": 0.4}])
def test_accuracy_is_equal_in_every_interface(score, label_column, priors):
    rows = [("ham", "lunch today"), ("SPAM", "free prize"), ("ham", "free cash")] * 7 + [("eggs", "lunch"), ("", "x")]
    content = f"{label_column},message\n" + "".join(f"{label},{text}\n" for label, text in rows) + "Source: survey\n"
    model = Study(MESSAGES).run(Settings(test_size=0, priors=priors)).model
    labels, messages = zip(*rows, strict=True)
    assert score(content, model=model)[1].accuracy == 14 / 22
    assert PretrainedStudy(model, content.encode()).run(model.settings).evaluation.accuracy == 14 / 22
    assert NaiveBayes.from_model(model).score(messages, labels) == 14 / 22


def test_earlier_predictions_are_not_taken_for_labels(score):
    output, _, _ = score("message\nfree prize\nlunch\n", output_name="out.csv")
    assert score(output.read_bytes())[1].accuracy is None
