"""Training and scoring on one shared local Spark session."""

import json
import os
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nbcore import InputError, NaiveBayes
from nbcore.cli.main import run_command_line
from nbcore.io.writers import serialize_xlsx
from nbcore.persistence.model_file import load_model
from nbcore.settings import Settings
from nbcore.spark import fit, predict
from nbcore.streaming import spark_backend, spark_files
from nbcore.streaming.spark_training import train_on_spark
from nbcore.training.study import Study
from tests.support.assertions import assert_same_model, build_mixed_table, encode_csv, train_in_memory
from tests.support.browser import find_free_port
from tests.support.paths import ROOT

pytestmark = pytest.mark.xdist_group("spark")
ROWS = build_mixed_table()
FEATURES = Study(encode_csv(ROWS)).get_dataset(Settings()).features


@pytest.fixture(scope="module")
def spark():
    """A local session that also serves Spark Connect on loopback."""
    pytest.importorskip("pyspark")
    options = [
        "spark.plugins=org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address=127.0.0.1",
        f"spark.connect.grpc.binding.port={find_free_port()}",
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_SUBMIT_ARGS", "".join(f"--conf {option} " for option in options) + "pyspark-shell")
        with spark_backend.open_spark_session("local[2]") as session:
            yield session


@pytest.fixture
def split_files(monkeypatch):
    """Make Spark split small files as it does large ones."""
    monkeypatch.setattr(spark_files, "_MAX_UNSPLIT_BYTES", 0)


def test_session_binds_to_loopback(spark):
    context = spark.sparkContext
    assert (context.getConf().get("spark.driver.bindAddress"), context.uiWebUrl) == ("127.0.0.1", None)


def test_map_reduce_runs_on_workers_in_order(spark):
    def get_pid_and_first_id(batches):
        return os.getpid(), next(batches).cells["id"][0].as_py()

    rows = spark_backend.SparkRowSource(spark.range(0, 30, numPartitions=3))
    worker_pids, first_ids = zip(*rows.map_reduce(get_pid_and_first_id, list), strict=True)
    assert os.getpid() not in worker_pids
    assert first_ids == (0, 10, 20)


def test_train_on_spark_matches_in_memory_on_parquet_directory(spark, tmp_path):
    (tmp_path / "rows").mkdir()
    for part, rows in enumerate([ROWS[:1], ROWS[1:1], ROWS[1:150], ROWS[150:]]):
        pq.write_table(rows, tmp_path / "rows" / f"{part}.parquet")
    pq.write_table(ROWS, tmp_path / "all.parquet")
    overrides = {"shapes": {"cost": "bins"}, "text_model": "bernoulli"}
    (tmp_path / "settings.json").write_text(json.dumps(overrides))
    arguments = ["train", tmp_path / "rows", "-o", tmp_path / "model", "--settings", tmp_path / "settings.json"]
    assert run_command_line([*map(str, arguments), "--spark", "local[2]"]) == 0
    expected = train_in_memory(tmp_path / "all.parquet", Settings.from_dict(overrides))
    assert_same_model(load_model(tmp_path / "model"), expected, FEATURES)


@pytest.mark.parametrize("class_map", [{"a2": "a10"}, {"spam": None}])
def test_train_on_spark_applies_class_map(spark, tmp_path, split_files, class_map):
    path = tmp_path / "rows.parquet"
    pq.write_table(ROWS, path)
    settings = Settings(class_map=class_map, shapes={"cost": "bins"})
    model = train_on_spark(str(path), "local[2]", settings).model
    assert len(model.classes) == 2
    assert_same_model(model, train_in_memory(path, settings), FEATURES)


def test_train_on_spark_trains_and_updates_from_json_lines(spark, tmp_path, split_files):
    path = tmp_path / "rows [100% new].jsonl"
    rows = [{key: value for key, value in row.items() if value} for row in ROWS.to_pylist()]
    path.write_text("\n".join(map(json.dumps, rows)) + "\n\n")
    model = train_on_spark(str(path), "local[2]", Settings()).model
    assert_same_model(model, train_in_memory(path, Settings()), FEATURES)
    updated_model = train_on_spark(str(path), "local[2]", Settings(), model).model
    assert updated_model.counts.class_counts.tolist() == (2 * model.counts.class_counts).tolist()


@pytest.mark.parametrize(("suffix", "max_unsplit_bytes"), [("parquet", 0), ("jsonl", 0), ("csv", 10**6)])
def test_train_on_spark_reads_subdirectories_and_partitions(spark, tmp_path, monkeypatch, suffix, max_unsplit_bytes):
    monkeypatch.setattr(spark_files, "_MAX_UNSPLIT_BYTES", max_unsplit_bytes)
    root = tmp_path / "ignored=1"
    rows = ROWS.select(["text"])[:20]
    directories = ["", "code=007", "code=7/nested/deeper", "2024/code=a%2Fb c+d", "code=__HIVE_DEFAULT_PARTITION__"]
    for directory in directories:
        path = root / directory / f"part.{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        if suffix == "parquet":
            pq.write_table(rows, path)
        else:
            json_lines = "\n".join(map(json.dumps, rows.to_pylist())).encode()
            path.write_bytes(encode_csv(rows) if suffix == "csv" else json_lines)
    (root / "_SUCCESS").touch()
    model = train_on_spark(str(root), "local[2]", Settings(label="code", kinds={"text": "text"})).model
    assert dict(zip(model.classes, model.counts.class_counts, strict=True)) == {"007": 20, "7": 20, "a/b c+d": 20}
    assert model.kinds == {"text": "text"}


@pytest.mark.parametrize("name", ["_rows.xlsx", "rows.json", "cp1252.jsonl", "nanoseconds.parquet"])
def test_train_on_spark_accepts_what_file_reader_accepts(spark, tmp_path, split_files, name):
    path = tmp_path / name
    if name == "_rows.xlsx":
        path.write_bytes(serialize_xlsx(ROWS))
    elif name == "rows.json":
        path.write_text(json.dumps({"data": ROWS.to_pylist()}))
    elif name == "cp1252.jsonl":
        lines = (json.dumps(row, ensure_ascii=False) for row in ROWS.to_pylist())
        path.write_text("\n".join(lines).replace("猫咪", "café"), "cp1252")
    else:
        pq.write_table(ROWS.append_column("sent", pa.array(range(len(ROWS)), pa.timestamp("ns"))), path)
    model = train_on_spark(str(path), "local[2]", Settings()).model
    assert_same_model(model, train_in_memory(path, Settings()), FEATURES)


CONNECT_SCRIPT = """
import sys
from pyspark.sql import SparkSession
from nbcore import spark
from nbcore.cli.main import run_command_line
url, path, output = sys.argv[1:]
assert run_command_line(["train", path, "-o", output, "--spark", url]) == 0
rows = [(10, "win a prize"), (2, "lunch at noon")]
frame = SparkSession.builder.remote(url).getOrCreate().createDataFrame(rows, "label int, text string")
model = spark.fit(frame, "label", kinds={"text": "text"})
print(model.classes_.tolist(), [row.prediction for row in spark.predict(model, frame).collect()])
"""


def test_training_and_scoring_work_under_spark_connect(spark, tmp_path):
    pq.write_table(ROWS, path := tmp_path / "rows.parquet")
    url = f"sc://127.0.0.1:{spark.sparkContext.getConf().get('spark.connect.grpc.binding.port')}"
    command = [sys.executable, "-c", CONNECT_SCRIPT, url, path, tmp_path / "model"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert result.stdout.endswith("[2, 10] ['10', '2']\n"), result.stderr
    assert_same_model(load_model(tmp_path / "model"), train_in_memory(path, Settings()), FEATURES)


def test_fit_and_predict_match_estimator(spark, monkeypatch):
    monkeypatch.setattr(spark_backend, "_FAN_IN", 2)
    rows = ROWS.rename_columns({"cost": "cost.usd"})
    frame = spark.createDataFrame(rows).repartition(5)
    features = rows.drop_columns("label")
    model = fit(frame, "label", alpha=0.5)
    expected = NaiveBayes(alpha=0.5).fit(features, rows["label"])
    np.testing.assert_allclose(model.predict_proba(features), expected.predict_proba(features), atol=1e-9)
    assert model.classes_.tolist() == expected.classes_.tolist()
    result = predict(model, frame).toArrow()
    assert len(result) == len(rows)
    assert result["prediction"].to_pylist() == expected.predict(result).tolist()
    np.testing.assert_allclose(
        result["P(Spam)"], expected.predict_proba(result)[:, expected.classes_.tolist().index("Spam")], atol=1e-9
    )
    with pytest.raises(InputError, match="lacks the column “text”"):
        predict(model, frame.drop("text"))


def test_predict_follows_the_calibration_but_fit_refuses_calibrate(spark):
    frame = spark.createDataFrame(ROWS)
    model = NaiveBayes(calibrate=True).fit(ROWS.drop_columns("label"), ROWS["label"])
    result = predict(model, frame).toArrow()
    np.testing.assert_allclose(result["probability"], model.predict_proba(result).max(axis=1), atol=1e-9)
    with pytest.raises(InputError, match="calibrate needs the"):
        fit(frame, "label", calibrate=True)


def test_predict_adds_needs_review_but_fit_refuses_max_error(spark):
    frame = spark.createDataFrame(ROWS)
    model = NaiveBayes(max_error=0.3).fit(ROWS.drop_columns("label"), ROWS["label"])
    result = predict(model, frame).toArrow()
    assert result["needs_review"].to_pylist() == model.needs_review(result).tolist()
    with pytest.raises(InputError, match="max_error needs the training rows"):
        fit(frame, "label", max_error=0.3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"label,text\n", "no rows to train on"),
        (b'{"label": "a", "text": "b"}\n' * 2 + b'{"label": \n', "A line is not valid JSON"),
        (b"PAR1\x15 and then nothing", "“rows”: The Parquet file is corrupt"),
    ],
)
def test_train_on_spark_reports_invalid_file_in_one_line(spark, tmp_path, split_files, content, cause):
    (tmp_path / "rows").write_bytes(content)
    with pytest.raises(InputError, match=cause) as error:
        train_on_spark(str(tmp_path / "rows"), "local[2]", Settings())
    assert "\n" not in str(error.value)


def test_train_on_spark_reports_missing_dependencies(monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(InputError, match="Java 17"):
        train_on_spark(".", "local", Settings())
    monkeypatch.setattr(spark_backend, "find_spec", lambda name: name == "pyspark")
    with pytest.raises(InputError, match="Spark Connect client"):
        train_on_spark(".", "sc://127.0.0.1", Settings())
    monkeypatch.setattr(spark_backend, "find_spec", lambda _: None)
    with pytest.raises(InputError, match="pip install pyspark"):
        train_on_spark(".", "local", Settings())
