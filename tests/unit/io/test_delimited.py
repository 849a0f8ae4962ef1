"""The delimited text reader: encodings, dialects, headers and malformed rows."""

import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcore.data.diagnostics.reading import (
    EncodingGuessed,
    FooterLinesSkipped,
    RepeatedHeadersSkipped,
    ShortRowsPadded,
    SubheaderSkipped,
    SuspiciousMultilineCell,
)
from nbcore.errors import InputError
from nbcore.io import source
from nbcore.io.reader import read_table
from nbcore.schema.dataset_builder import build_dataset
from nbcore.settings import Settings
from tests.support.diagnostics import get_diagnostic
from tests.support.tables import get_rows

BODY = [["ham", "see you at lunch"], ["spam", "win a prize now"], ["ham", "call me later"], ["spam", "free cash here"]]


def read_text(text, **settings):
    return read_table(text.encode() if isinstance(text, str) else text, "", Settings(**settings))


def format_csv(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


@pytest.fixture
def small_chunks(monkeypatch):
    """Reduce the chunk size, so that a small file spans many blocks."""
    monkeypatch.setattr(source, "CHUNK_BYTES", 512)


@given(
    texts=st.lists(st.text(" ,;\t|\"'\n\\abcé£", max_size=25), min_size=1, max_size=30),
    delimiter=st.sampled_from(",;\t|"),
    lineterminator=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    is_compressed=st.booleans(),
)
def test_read_table_round_trips_any_dialect(texts, encoding, is_compressed, **dialect):
    rows = [[*BODY[index % 4], index] for index in range(4)] + [["ham", text, 7] for text in texts]
    if any("'" in text for text in texts):
        # Without a double-quoted cell, a cell such as '' is equally valid as a single-quoted one.
        rows += [["spam", f"one{dialect['delimiter']} two", 8]] * len(texts)
    data = format_csv([["label", "text", "n"], *rows], **dialect).encode(encoding)
    data = gzip.compress(data) if is_compressed else data
    try:
        table = read_text(data)
    except InputError as error:
        # CleverCSV has no answer if dialects tie, which takes a possible escape character here.
        assert "set separator" in str(error) and "\\" in "".join(texts)
        table = read_text(data, separator=dialect["delimiter"])
    assert table.cells.column_names == ["label", "text", "n"]
    assert get_rows(table) == [list(map(str, row)) for row in rows]


@given(texts=st.lists(st.text(' ,"\n\rab', max_size=700), max_size=12), end=st.sampled_from(["\n", "\r\n", "\r"]))
def test_read_table_preserves_rows_across_blocks(texts, end):
    rows = BODY * 10 + [["ham", text] for text in texts]
    text = "label,text" + end + "".join(format_csv([row]).removesuffix("\r\n") + end for row in rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "CHUNK_BYTES", 512)
        assert get_rows(read_text(text, separator=",")) == rows


@given(st.one_of(st.binary(max_size=300), st.text(',;\t"\n\r ab1.{}[]:', max_size=80).map(str.encode)))
def test_read_table_handles_random_bytes(data):
    try:
        dataset = build_dataset(read_text(data), Settings())
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert len(dataset.classes) >= 2


@pytest.mark.parametrize(
    ("encoding", "message"),
    [
        ("cp1252", "it’s £5 or €6"),
        ("cp1251", "Привет, как у тебя дела сегодня вечером"),
        ("gb18030", "这家餐厅的菜很好吃，送餐也很快"),
        ("cp932", "今日はとても良い天気ですね"),
        ("utf-16-le", "it’s £5 or €6"),
    ],
)
def test_read_table_decodes_legacy_encodings(encoding, message):
    rows = [*BODY, ["ham", message]]
    assert get_rows(read_text(format_csv([["label", "text"], *rows]).encode(encoding))) == rows


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_read_table_detects_late_non_ascii_text(encoding, small_chunks):
    rows = [*BODY * 200, ["ham", "it’s £5 or €6"]]
    assert get_rows(read_text(format_csv(rows).encode(encoding))) == rows


def test_read_table_reports_guessed_encoding():
    guess = get_diagnostic(read_text(format_csv([*BODY, ["ham", "only £5"]]).encode("cp1252")).notes, EncodingGuessed)
    assert (guess.encoding, guess.example) == ("cp1252", "£5")


def test_read_table_uses_explicit_encoding():
    data = "label,text\nham,é\nspam,b\n".encode("mac-roman")
    assert get_rows(read_text(data, encoding="mac-roman"))[0] == ["ham", "é"]
    with pytest.raises(InputError, match="Line 2 is not valid utf-8"):
        read_text(data, encoding="utf8")
    with pytest.raises(InputError, match="no encoding called “klingon”"):
        read_text(data, encoding="klingon")


@pytest.mark.parametrize(
    "text",
    [
        "My inbox\nlabel,text\n{}",
        "My inbox,\n,\nlabel,text\n{}",
        "Inbox, January 2024\n\nlabel,text\n{}",
        "Inbox\nExported by me, on Monday, at noon\n\nlabel,text\n{}",
        "# one\n# two, three, four\nlabel,text\n{}",
        "\n\nlabel,text\n\n{}\n,\n  \n",
        "sep=,\nlabel,text\n{}",
        " label , text \n{}",
    ],
)
def test_read_table_skips_titles_comments_and_blank_rows(text):
    table = read_text(text.format(format_csv(BODY)))
    assert (table.cells.column_names, get_rows(table)) == (["label", "text"], BODY)


@pytest.mark.parametrize(
    ("text", "has_header"),
    [
        ("ham,lunch\nspam,prize\n", False),
        ("label,text\nham,lunch\nspam,prize\n", True),
        ("v1,v2\n" + format_csv(BODY), True),
        ("Art,Nachricht\n" + format_csv(BODY), True),
        (format_csv(BODY), False),
        ("ham,Ok\n" + format_csv(BODY), False),
        ("ham,\n" + format_csv(BODY), False),
        ("rare,this one is a class of its own\n" + format_csv(BODY * 20), False),
        ("x,y,k\n1,2,a\n3,4,b\n", True),
        ("1,2,a\n3,4,b\n", False),
        ("?,2,a\n3,4,b\n1,2,a\n", False),
        (",text\n0,hello there\n1,good day to you\n", True),
        ("country,2019,2020,2021\n" + "Peru,1.5,2.5,3.5\nChad,2.5,1.5,0.5\n" * 3, True),
        ("0,1,2\n" + "5.1,3.5,a\n4.9,3.0,b\n" * 6, True),
        ("0,1,2\n" + "1,0,1\n0,1,2\n" * 6, False),
        (
            "What did you think of it?,Would you come again?\n"
            + "".join(f"it was {n} times as good,{n % 2 == 0}\n" for n in range(20)),
            True,
        ),
        ("Are you free for lunch?,ham\n" + "see you there at noon,ham\nwin a big prize now,spam\n" * 10, False),
        ("outlook,windy,go\n" + "sunny,yes,no\nrainy,no,yes\n" * 2, True),
        ("好评,很快，好吃，味道足\n差评,太慢了，等了两个小时\n好评,味道不错，下次再来\n", False),
    ],
)
def test_read_table_detects_header(text, has_header):
    table = read_text(text)
    assert table.has_header == has_header
    assert table.cells.num_rows == len(text.splitlines()) - int(has_header)


def test_read_table_detects_header_from_settings():
    assert read_text("a,b\nx,p\ny,q\n", label="a").cells.column_names == ["a", "b"]
    assert read_text("label,text\nx,p\n", header=False).cells.column_names == ["column_1", "column_2"]


def test_read_table_deduplicates_column_names():
    assert read_text("a,a,,a_2\n1,2,3,4\n").cells.column_names == ["a", "a_3", "column_3", "a_2"]


@pytest.mark.parametrize(
    ("text", "line_number"),
    [
        ("label,text\nham,hi, there\nspam,a, b\n", 2),
        ('label,text\nham,"two\nlines"\n\nspam,a,b\n', 5),
        ("label,text\r\n" + format_csv(BODY * 300) + "spam,a,b\r\n", 1202),
        ("ham,hi, there\n" + format_csv(BODY), 1),
    ],
)
def test_read_table_rejects_extra_cells_with_line_number(text, line_number, small_chunks):
    with pytest.raises(InputError, match=f"Line {line_number:,} has 3 cells"):
        read_text(text)


def test_read_table_pads_short_rows():
    table = read_text("label,text,n\nham,a b,1,,\nspam,c d\nham,e f,3\n")
    assert get_rows(table) == [["ham", "a b", "1"], ["spam", "c d", ""], ["ham", "e f", "3"]]
    assert get_diagnostic(table.notes, ShortRowsPadded).first_line_number == 3


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize(
    "unpaired_texts",
    [['"never closed', "plain", 'he said "hi" twice'], ['"Hello" she said', "plain"], ['5" nails', "plain"]],
)
def test_read_table_keeps_unpaired_quotes(separator, unpaired_texts, small_chunks):
    rows = BODY * 100 + [["ham", text] for text in unpaired_texts]
    assert get_rows(read_text("".join(separator.join(row) + "\n" for row in rows))) == rows


def test_read_table_reports_spurious_quote_pairs():
    rows = [*BODY, ["ham", '"opens here'], ["spam", "between"], ["ham", 'closes here"']]
    assert get_rows(read_text("".join("\t".join(row) + "\n" for row in rows))) == rows
    table = read_text("".join(",".join(row) + "\n" for row in rows))
    assert get_diagnostic(table.notes, SuspiciousMultilineCell).line_number == 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('label,text\nham,"say \\"hi\\", then go"\nspam,"a \\"b\\" c"\n', 'say "hi", then go'),
        ('label, text\nham, "one, two"\nspam, "three"\n', "one, two"),
        ("'label','text'\n'ham','one, two'\n'spam','three'\n", "one, two"),
        ("label,text\nham,'tis the season\nspam,the dogs'\n", "'tis the season"),
        ('label,text\nham,"one, two"\nspam,"stray\nham,"three, four"\n', "one, two"),
        ('label,text\nham,"C:\\dir\\"\nspam,"a, b"\n', "C:\\dir\\"),
        ('label text\nham "one two"\nspam three\nham "four five"\n', "one two"),
    ],
)
def test_read_table_detects_quoting_styles(text, message):
    table = read_text(text)
    assert (table.cells.num_rows, get_rows(table)[0]) == (len(text.splitlines()) - 1, ["ham", message])


def test_read_table_splits_space_aligned_columns():
    assert get_rows(read_text("  1.5   20  a\n 12.5    3  b\n")) == [["1.5", "20", "a"], ["12.5", "3", "b"]]


@pytest.mark.parametrize("first_message", ["hello there, you", "hello there you", "call 555 0100 today"])
@pytest.mark.parametrize("header", ["text\n", '"Message"\n', ""])
def test_read_table_reads_single_column(header, first_message):
    messages = [first_message, "win a prize", "see you soon", "free cash now"]
    assert get_rows(read_text(header + "\n".join(messages))) == [[message] for message in messages]


def test_read_table_reads_cell_longer_than_block(small_chunks):
    rows = [*BODY, ["ham", "long, long\n" * 5_000], *BODY]
    assert get_rows(read_text(format_csv([["label", "text"], *rows]))) == rows


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b" \n\n", "empty"),
        (b"\xef\xbb\xbf", "empty"),
        (b"label,text", "header but no rows"),
        (b"label,text\n,\n", "header but no rows"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR" + bytes(range(256)), "picture"),
        (b"<table><tr><td>1</td></tr></table>", "web page"),
        (b"<!DOCTYPE html><html></html>", "web page"),
        (gzip.compress(b"label,text\n" * 99, mtime=0)[:-9], "truncated"),
    ],
)
def test_read_table_rejects_invalid_files(data, cause):
    with pytest.raises(InputError, match=cause):
        read_text(data)


@pytest.mark.parametrize("name", ["BMI", "ID3", "MZ", "PAR1", "GIF89a", "[tag]", "{x}"])
def test_read_table_ignores_signature_like_column_names(name):
    assert read_text(f"{name},label\n1,a\n2,b\n").cells.column_names == [name, "label"]


def test_read_table_handles_mixed_quoting():
    text = 'label,text\nham,"one, two"\nham,"Hi" you\nspam,"opens\nham,between\nspam,closes"\n'
    assert [row[1] for row in get_rows(read_text(text))] == ["one, two", '"Hi" you', '"opens', "between", 'closes"']


def test_read_table_keeps_non_escaping_backslashes():
    rows = [*BODY, ["ham", "it\\'s :\\"], ["spam", "a\\b"]]
    assert get_rows(read_text("".join("\t".join(row) + "\n" for row in rows))) == rows
    assert get_rows(read_text(format_csv(BODY * 99) + 'ham,"late \\"one\\", two"\n'))[-1] == ["ham", 'late "one", two']


@pytest.mark.parametrize(
    ("text", "diagnostic_type"),
    [
        ("k,x,z\n{0}Total,30,60\n", FooterLinesSkipped),
        ("k,x,z\n{0}\nSource: the survey\n", FooterLinesSkipped),
        ("```csv\nk,x,z\n{0}```\n", FooterLinesSkipped),
        ("k,x,z\n-,cm,kg\n{0}", SubheaderSkipped),
        ('k,x,z\nWhich?,How many?,\n"{{""id"": 1}}","{{""id"": 2}}",\n{0}', SubheaderSkipped),
        ("\ufeffk,x,z\n{0}\ufeffk,x,z\n{0}", RepeatedHeadersSkipped),
        ("k,x,z\n---,---,---\n{0}", SubheaderSkipped),
        ("k,x,z\n{0}k,x,z\n{0}", RepeatedHeadersSkipped),
    ],
)
def test_read_table_drops_non_data_rows(text, diagnostic_type):
    rows = [["a", "1", "2"], ["b", "2", "4"]] * 10
    table = read_text(text.format(format_csv(rows)))
    assert get_rows(table) == rows * text.count("{0}") and diagnostic_type in map(type, table.notes)


def test_read_table_keeps_incomplete_last_row():
    assert get_rows(read_text(format_csv([*BODY * 5, ["ham", ""]])))[-1] == ["ham", ""]
    assert get_rows(read_text(format_csv([*BODY * 5, ["total", "a message"]])))[-1] == ["total", "a message"]


def test_read_table_rejects_invalid_utf8_byte(small_chunks):
    data = format_csv([["ham", "très déçu à l’hôtel"], *BODY * 10]).encode() + b"ham,it\x92s late\n"
    with pytest.raises(InputError, match="Line 42 is not valid utf-8 text at “ham,it\ufffd”"):
        read_text(data)


def test_read_table_rejects_low_confidence_encoding():
    data = format_csv([["好评", "这家餐厅的菜很好吃，送餐也很快"]] * 50).encode() + b"\x92\n"
    with pytest.raises(InputError, match="encoding could not be detected; set encoding"):
        read_text(data)
    with pytest.raises(InputError, match="Line 51 is not valid utf-8"):
        read_text(data, encoding="utf-8")


def test_read_table_detects_separator_after_punctuation_in_quoted_cells():
    rows = [["太慢了,等了很久……", "0"], ["很好，,再来", "1"], ["一般", "0"]] * 5
    assert get_rows(read_text(format_csv([["text", "label"], *rows]))) == rows


def test_read_table_rejects_ambiguous_separator():
    text = "red,round\nblue;square\n"
    with pytest.raises(InputError, match="separator could not be detected; set separator"):
        read_text(text)
    assert get_rows(read_text(text, separator=",", header=False)) == [["red", "round"], ["blue;square", ""]]
    assert get_rows(read_text("text\n" + text)) == [["red,round"], ["blue;square"]]


def test_read_table_reads_single_quotes_beside_literal_double_quotes():
    rows = [["ham", "lunch; then tea"], ["spam", '"free cash" for you'], ["ham", "call me"]] * 10
    assert get_rows(read_text(format_csv(rows, delimiter=";", quotechar="'"))) == rows


@pytest.mark.parametrize("cell", ["\n\t\t", "\t\n\t", "\t\t\n", "one\ntwo\tthree\tfour"])
@pytest.mark.parametrize("preceding_row_count", [4, 400])
def test_read_table_reads_quoted_tsv_cell_with_tabs_and_line_break(cell, preceding_row_count):
    rows = [["ham", "see you at lunch", "1"]] * preceding_row_count + [["spam", cell, "7"]]
    assert get_rows(read_text(format_csv([["label", "text", "n"], *rows], delimiter="\t"))) == rows


def test_read_table_keeps_unlabeled_rows():
    assert read_text("text,label\n" + "hello there,\nwin cash,\n" * 10 + "a new one,\n").cells.num_rows == 21
    assert get_rows(read_text('text\nhello\n""\n\nwin cash\n')) == [["hello"], [""], ["win cash"]]
    assert get_rows(read_text("Win a free prize now")) == [["Win a free prize now"]]
