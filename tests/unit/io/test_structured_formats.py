"""Annotation exports, named splits, Hugging Face Parquet and zip archives."""

import io
import json
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nbcore.data.diagnostics.reading import AnnotatorsDisagreed, ArchiveFilesSkipped, MemberNamesGuessed
from nbcore.data.role_reasons import RoleReason
from nbcore.errors import InputError
from nbcore.io.reader import read_table
from nbcore.settings import Settings
from tests.support.diagnostics import get_diagnostic
from tests.unit.io.test_formats import FILES_BY_FORMAT, build_zip

VERSION_1 = Settings(reader_version=1)


def read_document(document):
    return read_table(json.dumps(document).encode())


def encode_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def build_annotation(*choices, question="topic", **fields):
    return {"result": [{"from_name": question, "type": "choices", "value": {"choices": choices}}], **fields}


def test_read_label_studio_resolves_annotations():
    annotations = [
        [build_annotation("a"), build_annotation("b"), build_annotation("b")],
        [build_annotation("a", was_cancelled=True), build_annotation("b", "a")],
        [build_annotation("a"), build_annotation("c", ground_truth=True)],
        [build_annotation("a"), build_annotation("yes", question="urgent")],
        [],
    ]
    table = read_document(
        [
            {"id": index, "data": {"text": "hi"}, "annotations": items, "predictions": [build_annotation("z")]}
            for index, items in enumerate(annotations)
        ]
    )
    assert table.cells.column_names == ["id", "text", "topic", "urgent"]
    assert table.cells["topic"].to_pylist() == ["b", "a + b", "c", "a", ""]
    assert (table.declared_label, list(table.declared_exclusions)) == ("topic", ["id", "urgent"])
    assert get_diagnostic(table.notes, AnnotatorsDisagreed).row_count == 1


def test_read_label_studio_handles_flat_exports():
    metadata = {"annotator": 1, "annotation_id": 2, "lead_time": 1.5}
    table = read_document(
        [{"text": "hi", "id": 1, "mood": mood, **metadata} for mood in ("a", {"choices": ["b", "a"]})]
    )
    assert (table.declared_label, table.cells["mood"].to_pylist()) == ("mood", ["a", "a + b"])
    table = read_table(b"annotation_id,annotator,id,lead_time,mood,text\n1,1,1,2.5,a,hi\n2,2,2,1.5,b,bye\n")
    assert set(table.declared_exclusions) == {"id", *metadata}


def test_read_doccano_resolves_annotations():
    annotations = [[(2, 1), (1, 1)], [(1, 1), (3, 2), (3, 3)], [(None, 1)]]
    records = [
        {"id": 1, "text": "hi", "meta": {}, "annotations": [{"label": label, "user": user} for label, user in items]}
        for items in annotations
    ]
    table = read_table(encode_lines(records))
    assert (table.declared_label, table.cells["label"].to_pylist()) == ("label", ["1 + 2", "3", ""])


def test_read_json_sorts_label_sets_but_not_sequences():
    records = [
        {"label": ["b", "a"], "tokens": ["to", "be"], "target": [0, 1]},
        {"label": ["a", "b"], "tokens": ["be", "to"], "target": [1, 0]},
    ]
    assert read_table(encode_lines(records)).cells.to_pydict() == {
        "label": ["a + b", "a + b"],
        "tokens": ["to be", "be to"],
        "target": ["0 1", "1 0"],
    }
    assert read_table(encode_lines(records), settings=VERSION_1).cells["label"].to_pylist() == ["b a", "a b"]


@pytest.mark.parametrize(
    "build_split",
    [
        lambda rows: rows,
        lambda rows: [{"text": text, "label": label} for text, label in rows],
        lambda rows: {"text": [text for text, _ in rows], "label": [label for _, label in rows]},
    ],
)
def test_read_json_merges_named_splits(build_split):
    rows = [["see you at lunch", "ham"], ["win a prize now", "spam"]]
    table = read_document(
        {"name": "x", "train": build_split(rows * 3), "val": build_split(rows), "oos_test": build_split(rows[:1])}
    )
    assert [column.to_pylist() for column in table.cells.columns[1:]] == [
        ["ham", "spam"] * 4 + ["ham"],
        ["train"] * 6 + ["val"] * 2 + ["test"],
    ]
    assert table.declared_exclusions == {"split": RoleReason.SPLIT_NAMES}


def test_read_json_keeps_classes_named_like_splits():
    table = read_document({"train": ["one ticket", "a late train"], "test": ["an exam"]})
    assert table.cells["label"].to_pylist() == ["train", "train", "test"]


def build_parquet(columns, features=None):
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(pa.table(columns, metadata=metadata), buffer := io.BytesIO())
    return buffer.getvalue()


def test_read_parquet_uses_class_names():
    class_label = {"_type": "ClassLabel", "names": ["neg", "pos"]}
    data = build_parquet({"mood": [1, -1, 0, None]}, {"mood": class_label})
    table = read_table(data)
    assert (table.declared_label, table.cells["mood"].to_pylist()) == ("mood", ["pos", None, "neg", None])
    assert read_table(data, settings=VERSION_1).cells["mood"].to_pylist() == [1, -1, 0, None]
    data = build_parquet({"labels": [[1, 0], [0], []]}, {"labels": {"_type": "List", "feature": class_label}})
    assert read_table(data).cells["labels"].to_pylist() == ["neg + pos", "neg", ""]


def test_read_parquet_flattens_structs_like_json():
    users = [{"name": "x", "address": {"city": "Oslo"}}, {"name": "y", "address": {"city": "Rome"}}]
    expected = read_document([{"user": user} for user in users]).cells
    assert read_table(build_parquet({"user": users})).cells.equals(expected)


@pytest.mark.parametrize(
    ("encoding", "classes"),
    [
        ("utf-8", ["café", "好评"]),
        ("cp866", ["доставка", "оплата"]),
        ("gbk", ["体育", "财经"]),
        ("cp932", ["請求", "配送"]),
    ],
)
def test_read_zip_decodes_names_without_flag(encoding, classes):
    placeholders = [letter * len(name.encode(encoding)) for letter, name in zip("QZ", classes, strict=True)]
    data = build_zip({f"{placeholder}/1.txt": "hello" for placeholder in placeholders})
    for placeholder, name in zip(placeholders, classes, strict=True):
        data = data.replace(f"{placeholder}/".encode(), f"{name}/".encode(encoding))
    table = read_table(data)
    assert sorted(table.cells["label"].to_pylist()) == sorted(classes)
    assert (MemberNamesGuessed in map(type, table.notes)) == (encoding != "utf-8")


def test_read_zip_reads_or_counts_every_file():
    messages = {"a/1.txt": "x", "a/driving license.txt": "x", "b/1.txt": "x", "b/index": "x", "b/2.txt": ""}
    data = build_zip({**messages, "LICENSE": "x", "a/README.md": "x", "a/scan.pdf": "x", "b/.draft": "x", "b/._1": "x"})
    table = read_table(data)
    assert (table.cells.num_rows, get_diagnostic(table.notes, ArchiveFilesSkipped).file_count) == (5, 4)
    assert read_table(data, settings=VERSION_1).cells.num_rows == 3


@pytest.mark.parametrize(
    "compression",
    [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA, zipfile.ZIP_ZSTANDARD],
)
def test_read_zip_names_damaged_member(compression):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as archive:
        archive.writestr("a/1.txt", "see you at lunch, or else at dinner")
        archive.writestr("b/1.txt", "win a prize")
    data = buffer.getvalue()
    offset = data.index(b"a/1.txt") + len("a/1.txt") + 4
    with pytest.raises(InputError, match=r"member “a/1\.txt” is corrupt"):
        read_table(data[:offset] + b"\xff" * 8 + data[offset + 8 :])


@pytest.mark.parametrize(
    "data",
    [
        *(FILES_BY_FORMAT[name] for name in ("xlsx", "zipped xlsx", "json records")),
        build_zip({f"{index % 2}/{index}.txt": "hello" for index in range(300)}),
    ],
    ids=["xlsx", "zipped xlsx", "json", "class directories"],
)
def test_read_table_reports_progress_for_single_chunk_formats(data):
    fractions = []
    read_table(data, progress=lambda fraction, _: fractions.append(fraction))
    assert fractions == sorted(fractions) and any(0 < fraction < 1 for fraction in fractions) and fractions[-1] == 1
