"""A file at exactly a stated limit opens, and one step over it does not. The large limits are scaled down."""

import gzip
import io
import json
import tomllib
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nbcore import NaiveBayes, limits
from nbcore.errors import InputError
from nbcore.io.reader import read_table
from nbcore.io.writers import serialize_csv, serialize_xlsx
from nbcore.persistence.project_file import load_project, serialize_project
from nbcore.schema.dataset_builder import build_dataset
from nbcore.settings import Settings
from nbcore.training.project import Project
from nbcore.training.study import Study


def build_table(row_count, column_count):
    columns = {
        f"x{index}": [row * index % 7 + row / 2 + 0.25 for row in range(row_count)] for index in range(1, column_count)
    }
    return pa.table({"label": ["ab"[row % 2] for row in range(row_count)], **columns})


def list_rows(table):
    return [list(row.values()) for row in table.to_pylist()]


def serialize_parquet(table):
    pq.write_table(table, buffer := io.BytesIO())
    return buffer.getvalue()


def serialize_arff(table):
    attributes = ["@attribute label {a,b}", *(f"@attribute {name} numeric" for name in table.column_names[1:])]
    rows = (",".join(map(str, row)) for row in list_rows(table))
    return "\n".join(["@relation r", *attributes, "@data", *rows]).encode()


def serialize_libsvm(table):
    rows = (
        [str(int(label == "a")), *(f"{index}:{value}" for index, value in enumerate(values, 1))]
        for label, *values in list_rows(table)
    )
    return "\n".join(map(" ".join, rows)).encode()


def build_zip_archive(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("rows.csv", data)
    return buffer.getvalue()


SERIALIZERS = {
    "csv": serialize_csv,
    "xlsx": serialize_xlsx,
    "parquet": serialize_parquet,
    "arff": serialize_arff,
    "libsvm": serialize_libsvm,
    "json records": lambda table: json.dumps(table.to_pylist()).encode(),
    "json columns": lambda table: json.dumps(table.to_pydict()).encode(),
    "json rows": lambda table: json.dumps([table.column_names, *list_rows(table)]).encode(),
    "jsonl records": lambda table: "\n".join(map(json.dumps, table.to_pylist())).encode(),
    "jsonl rows": lambda table: "\n".join(map(json.dumps, [table.column_names, *list_rows(table)])).encode(),
}


def set_limit(monkeypatch, name, value, *modules):
    for module in ("limits", *modules):
        monkeypatch.setattr(f"nbcore.{module}.{name}", value)


@pytest.mark.parametrize("format_name", SERIALIZERS)
def test_row_limit_is_inclusive(monkeypatch, format_name):
    set_limit(monkeypatch, "MAX_ROWS", 40, "io.decoding")
    serialize = SERIALIZERS[format_name]
    assert read_table(serialize(build_table(40, 3))).cells.shape == (40, 3)
    with pytest.raises(InputError, match="limit of 40 rows"):
        read_table(serialize(build_table(41, 3)))


@pytest.mark.parametrize("format_name", SERIALIZERS)
def test_column_limit_is_inclusive(monkeypatch, format_name):
    set_limit(monkeypatch, "MAX_COLUMNS", 30, "io.libsvm")
    serialize = SERIALIZERS[format_name]
    assert read_table(serialize(build_table(12, 30))).cells.shape == (12, 30)
    with pytest.raises(InputError, match="limit of 30"):
        read_table(serialize(build_table(12, 31)))


@pytest.mark.parametrize("format_name", ["xlsx", "arff", "libsvm", "json records"])
def test_cell_limit_is_inclusive(monkeypatch, format_name):
    set_limit(monkeypatch, "MAX_GRID_CELLS", 600, "io.libsvm")
    serialize = SERIALIZERS[format_name]
    assert read_table(serialize(build_table(20, 30))).cells.shape == (20, 30)
    with pytest.raises(InputError, match="600 cells"):
        read_table(serialize(build_table(21, 30)))


@pytest.mark.parametrize("compress", [bytes, gzip.compress, build_zip_archive])
def test_size_limit_is_inclusive(monkeypatch, compress):
    data = serialize_csv(build_table(200, 3))
    set_limit(monkeypatch, "MAX_FILE_BYTES", len(data))
    assert len(read_table(compress(data)).cells) == 200
    with pytest.raises(InputError, match="limit of 0 MB"):
        read_table(compress(data + b"\n"))


def test_compression_ratio_limit_is_inclusive(monkeypatch):
    set_limit(monkeypatch, "MAX_FILE_BYTES", 0)
    limits.check_decompressed_size(10 * limits.MAX_COMPRESSION_RATIO, 10, enforce_limits=False)
    with pytest.raises(InputError, match="times its size"):
        limits.check_decompressed_size(10 * limits.MAX_COMPRESSION_RATIO + 1, 10, enforce_limits=False)


def test_uploader_admits_a_file_at_the_size_limit():
    config = tomllib.loads((Path(__file__).parents[3] / ".streamlit" / "config.toml").read_text())
    # The browser counts decimal megabytes, and the server counts the multipart framing.
    assert config["server"]["maxUploadSize"] * 10**6 > limits.MAX_FILE_BYTES + 10_000


def test_saved_work_holds_a_file_at_the_size_limit(monkeypatch):
    data = serialize_csv(build_table(200, 3))
    set_limit(monkeypatch, "MAX_FILE_BYTES", len(data), "persistence.project_file")
    saved = serialize_project(Project(Study(data, "rows.csv"), "rows", Settings()))
    assert load_project(saved, "rows.nbwork", {}).study.source == data


@pytest.mark.parametrize(("class_count", "enforce_limits"), [(limits.MAX_CLASSES, True), (10_000, False)])
def test_class_limit_is_inclusive_and_ignores_blank_labels(class_count, enforce_limits):
    def build_classes(count):
        labels = [f"class {index}" for index in range(count)] * 3 + [""]
        data = serialize_csv(pa.table({"label": labels, "x": [index % 7 + 0.5 for index in range(len(labels))]}))
        return build_dataset(read_table(data), Settings(label="label"), enforce_limits=enforce_limits).classes

    assert len(build_classes(class_count)) == class_count
    with pytest.raises(InputError, match=f"limit of {class_count:,} classes"):
        build_classes(class_count + 1)


def test_count_matrix_limit_is_inclusive(monkeypatch, tmp_path):
    set_limit(monkeypatch, "MAX_COUNT_MATRIX_CELLS", 8, "model.term_counts", "persistence.model_header")
    NaiveBayes().fit(["free prize", "lunch today"], ["spam", "ham"]).save(path := tmp_path / "m.nbmodel")
    assert NaiveBayes.load(path).predict(["prize"]).tolist() == ["spam"]
    with pytest.raises(InputError, match="limit of 8 counts"):
        NaiveBayes().fit(["free prize", "lunch here today"], ["spam", "ham"])


def test_total_count_limit_is_inclusive(monkeypatch):
    monkeypatch.setattr("nbcore.data.count_block.MAX_TOTAL_COUNT", 5)
    settings = Settings(label="label", kinds={"free": "count", "lunch": "count"})
    dataset = Study(b"free,lunch,label\n2,0,spam\n1,2,ham\n", "counts.csv").get_dataset(settings)
    assert dataset.features.messages.to_pylist() == ["free free", "free lunch lunch"]
    with pytest.raises(InputError, match="limit of 5"):
        Study(b"free,lunch,label\n3,0,spam\n1,2,ham\n", "counts.csv").get_dataset(settings)


def test_model_of_a_table_at_the_column_limit_round_trips(tmp_path):
    table = build_table(6, limits.MAX_COLUMNS)
    study = Study(serialize_csv(table), "wide.csv")
    model = study.run(Settings(label="label", test_size=0)).model
    NaiveBayes.from_model(model).save(path := tmp_path / "m.nbmodel")
    assert len(study.get_dataset(model.settings).roles) == limits.MAX_COLUMNS
    assert NaiveBayes.load(path).model_.kinds == model.kinds
