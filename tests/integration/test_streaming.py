"""Batched training and scoring match the in-memory results."""

import json
import os
import signal
import subprocess
import sys
import time
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcore import InputError
from nbcore.cli.main import run_command_line
from nbcore.data.diagnostics.quality import UnseenValues
from nbcore.data.diagnostics.schema import UnlabeledRowsDropped
from nbcore.data.example import Example
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.inspection.explanation import explain_example
from nbcore.inspection.top_contributions import BASELINE_CONTRIBUTION_NAME, PRIOR_CONTRIBUTION_NAME
from nbcore.inspection.word_attribution import group_terms_by_word
from nbcore.io import source
from nbcore.io.reader import read_table
from nbcore.model.column_mapping import ColumnMapping
from nbcore.numerics import compute_log_ratio
from nbcore.persistence.model_file import load_model, save_model
from nbcore.persistence.project_file import serialize_project
from nbcore.settings import Settings
from nbcore.streaming import schema_sampling
from nbcore.streaming.batch_statistics import compute_batch_statistics, sum_batch_statistics
from nbcore.streaming.file_prediction import predict_file
from nbcore.streaming.schema_sampling import TrainingSchema
from nbcore.streaming.scoring import IMPOSSIBLE_MARKER, TIE_MARKER, BatchPredictions, ScoringBatch, build_scored_table
from nbcore.streaming.training import build_training_result, train_from_file
from nbcore.training.project import Project
from nbcore.training.study import Study
from tests.support.assertions import KINDS, assert_same_model, build_mixed_table, encode_csv, train_in_memory
from tests.support.diagnostics import get_diagnostic
from tests.support.process import restore_default_signals

ROWS = build_mixed_table()
STUDY = Study(encode_csv(ROWS))
FULL_RUN = STUDY.run(Settings(test_size=0))
FEATURES = FULL_RUN.training.dataset.features
TRANSFORM_SETTINGS = Settings(text_model="bernoulli", pairs=True, shapes={"cost": "bins", "size": "log"})


@pytest.fixture
def small_batches(monkeypatch):
    """Return `train_from_file` options that force the out-of-core code path on a small file."""
    monkeypatch.setattr(source, "CHUNK_BYTES", 2_000)
    monkeypatch.setattr("nbcore.io.parquet._MAX_BATCH_ROWS", 50)
    return {"batch_bytes": 1, "max_buffer_bytes": 3_000}


def write_table(table, path):
    if path.suffix == ".parquet":
        pq.write_table(table, path)
    else:
        lines = "".join(json.dumps(row) + "\n" for row in table.to_pylist()).encode()
        path.write_bytes(encode_csv(table) if path.suffix == ".csv" else lines)
    return path


def build_scoring_batch(model, data):
    table = read_table(data)
    return ScoringBatch.from_cells(table.cells, ColumnMapping.from_table(table, model), model)


def run_command(capsys, *arguments):
    exit_code = run_command_line([*map(str, arguments), "--json"])
    stdout, stderr = capsys.readouterr()
    return json.loads(stdout) if exit_code == 0 else stderr


@given(st.lists(st.integers(0, len(ROWS)), max_size=6), st.randoms())
def test_batch_statistics_are_partition_and_order_invariant(split_indices, random):
    bounds = [0, *sorted(split_indices), len(ROWS)]
    column_mapping = ColumnMapping.from_kinds(KINDS, "label", ".")
    batches = [ROWS[start:end] for start, end in pairwise(bounds)]
    random.shuffle(batches)
    statistics = sum_batch_statistics(
        compute_batch_statistics(cells, column_mapping, Settings(), {}) for cells in batches
    )
    assert_same_model(
        build_training_result(statistics, TrainingSchema(column_mapping), Settings()).model, FULL_RUN.model, FEATURES
    )


@pytest.mark.parametrize("settings", [Settings(), TRANSFORM_SETTINGS], ids=["default", "transformed"])
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_train_from_file_matches_in_memory_on_sorted_labels(tmp_path, small_batches, suffix, settings):
    path = write_table(ROWS, tmp_path / f"rows.{suffix}")
    stages = []
    trained = train_from_file(path, settings, lambda _, stage: stages.append(stage), **small_batches)
    assert stages.count("Counting") > 5
    assert_same_model(trained.model, train_in_memory(path, settings), FEATURES)
    assert get_diagnostic(trained.notes, UnlabeledRowsDropped).row_count == len(ROWS) - FEATURES.row_count


def test_train_from_file_samples_rare_late_rows(tmp_path, small_batches, monkeypatch):
    monkeypatch.setattr(schema_sampling, "SCHEMA_SAMPLE_ROWS", 150)
    index = np.arange(6000)
    label = np.where(index == 5990, "fraud", "fine")
    amount = np.where(index < 100, "pending", np.char.add((index % 997).astype(str), np.where(index < 3000, "", ",5")))
    columns = {"id": index, "amount": amount, "flag": np.where(index == 5000, "y", "n"), "label": label}
    path = write_table(pa.table(columns), tmp_path / "rows.csv")
    model = train_from_file(path, Settings(), **small_batches).model
    run = Study.of_path(path, Settings()).run(Settings(test_size=0))
    assert (model.kinds, model.settings.decimal) == ({"amount": "number", "flag": "category"}, ",")
    assert_same_model(model, run.model, run.training.dataset.features)


def test_train_from_file_keeps_column_with_one_leak_counterexample(tmp_path, small_batches, monkeypatch):
    monkeypatch.setattr(schema_sampling, "SCHEMA_SAMPLE_ROWS", 150)
    index = np.arange(3000)
    hint = np.where((index % 2 == 0) ^ (index == 2222), "p", "q")
    table = pa.table({"hint": hint, "x": index % 7, "label": np.where(index % 2, "a", "b")})
    path = write_table(table, tmp_path / "rows.csv")
    assert "hint" in train_from_file(path, Settings(), **small_batches).model.kinds
    assert "hint" in train_in_memory(path, Settings()).kinds


@pytest.mark.parametrize("name", ["SMSSpamCollection", "spam.csv", "adult.data", "penguins.csv", "AJGT.xlsx"])
def test_train_from_file_matches_in_memory_on_real_files(real_data, monkeypatch, name):
    monkeypatch.setattr(source, "CHUNK_BYTES", 100_000)
    monkeypatch.setattr(schema_sampling, "SCHEMA_SAMPLE_ROWS", 2_000)
    run = Study.of_path(real_data / name, Settings()).run(Settings(test_size=0))
    streamed = train_from_file(real_data / name, Settings(), batch_bytes=1, max_buffer_bytes=0).model
    assert_same_model(streamed, run.model, run.training.dataset.features)


@pytest.mark.parametrize(
    "settings",
    [
        Settings(),
        TRANSFORM_SETTINGS.with_changes(pairs=False),
        Settings(text_model="complement", min_count=60, banned=("win",)),
        Settings(alpha=0, features=("text", "colour")),
        Settings(threshold=0.05),
        Settings(text_model="bernoulli"),
        Settings(stem="english", ngrams=(3,), fold=True),
    ],
)
def test_scored_table_matches_explanations(settings):
    model = STUDY.run(settings).model
    batch = build_scoring_batch(model, encode_csv(build_mixed_table(120, seed=1)))
    for row_index, result in enumerate(build_scored_table(model, batch).to_pylist()):
        explanation = group_terms_by_word(explain_example(model, Example.from_features(batch.features, row_index)))
        assert [result[f"P({name})"] for name in model.display_names] == pytest.approx(explanation.posterior, abs=1e-9)
        assert result["prediction"] == explanation.prediction
        predicted_class, runner_up = explanation.ranked_classes[:2]
        contributions = dict(
            zip(
                (term.feature for term in explanation.terms),
                explanation.compute_contributions(predicted_class, runner_up),
                strict=True,
            )
        )
        baseline_name = BASELINE_CONTRIBUTION_NAME if settings.text_model == "bernoulli" else PRIOR_CONTRIBUTION_NAME
        contributions[baseline_name] = float(compute_log_ratio(*explanation.baseline[[predicted_class, runner_up]]))
        if baseline_name == BASELINE_CONTRIBUTION_NAME:
            contributions[baseline_name] = min(contributions[baseline_name], 2e-9)
        reported = [contributions[reason.partition(" = ")[0]] for reason in result["reasons"].split(", ") if reason]
        positive_contributions = [contribution for contribution in contributions.values() if contribution > 1e-9]
        assert reported == pytest.approx(sorted(positive_contributions, reverse=True)[:3])


def test_scoring_handles_ties_and_impossible_rows():
    model = Study(b"label,text\nham,lunch\nspam,prize\n").run(Settings(test_size=0, alpha=0)).model
    batch = build_scoring_batch(model, b"text,Prediction\nprize,1\nzebra,2\nlunch prize,3\n")
    result = build_scored_table(model, batch).to_pydict()
    assert result["prediction_2"] == ["spam", "ham", None]
    assert result["reasons"] == ["prize", TIE_MARKER, IMPOSSIBLE_MARKER]
    assert BatchPredictions(model, batch).find_least_confident_rows(2).tolist() == [2, 1]
    unseen = get_diagnostic(BatchPredictions(model, batch).summary.list_warnings(), UnseenValues)
    assert (unseen.column, unseen.unseen_count, unseen.total_count) == (None, 1, 4)


def test_least_confident_rows_use_threshold_margin():
    data = b"label,text\nham,lunch lunch lunch\nspam,prize prize prize\n"
    model = Study(data).run(Settings(test_size=0, catch="spam", threshold=0.95)).model
    batch = build_scoring_batch(model, b"text\n" + b"prize " * 9 + b"\nprize\n")
    assert BatchPredictions(model, batch).find_least_confident_rows(2).tolist() == [1, 0]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl", "parquet"])
def test_predict_file_preserves_row_order(tmp_path, small_batches, suffix):
    table = ROWS.select(["label", "colour", "cost", "size", "text"]).append_column("n", [np.arange(len(ROWS))])
    output = tmp_path / f"out.{suffix}"
    summary, _ = predict_file(FULL_RUN.model, write_table(table, tmp_path / "in.parquet"), output, batch_bytes=1)
    result = {
        "csv": pd.read_csv,
        "tsv": pd.read_table,
        "xlsx": partial(pd.read_excel, engine="calamine"),
        "jsonl": partial(pd.read_json, lines=True),
        "parquet": pd.read_parquet,
    }[suffix](output)
    assert (list(result)[:6], result["n"].tolist()) == (table.column_names, list(range(len(ROWS))))
    labeled = result[np.array(ROWS["label"]) != ""]
    predicted = FULL_RUN.model.predict_classes(FULL_RUN.model.compute_log_scores(FULL_RUN.training.encoded))
    assert labeled["prediction"].tolist() == [FULL_RUN.model.display_names[index] for index in predicted]
    assert summary.accuracy == np.mean(predicted == FULL_RUN.training.labels)
    assert result["text"].fillna("").str.startswith("=").any() == (suffix not in ("csv", "tsv"))


def test_predict_file_accepts_format_variants(tmp_path):
    def predict_probabilities(model, content):
        (tmp_path / "in").write_text(content)
        predict_file(model, tmp_path / "in", tmp_path / "out.csv")
        return pd.read_csv(tmp_path / "out.csv")["probability"].tolist()

    numbers = Study(b"x,label\n1.1,a\n1.4,a\n2.2,b\n2.9,b\n").run(Settings(test_size=0)).model
    assert predict_probabilities(numbers, "id;X\n1;1,625\n2;1,5\n") == predict_probabilities(numbers, "x\n1.625\n1.5\n")
    with pytest.raises(InputError, match="lacks the column “x”"):
        predict_probabilities(numbers, "X,x_\n1,2\n")
    assert predict_probabilities(numbers, "id,X_\n1,2\n") == predict_probabilities(numbers, "x\n2\n")
    with pytest.raises(InputError, match="should hold numbers"):
        predict_probabilities(numbers, "x\nred\nblue\n")
    inbox = Study(SAMPLE_DATASETS["inbox"].load_bytes()).run(Settings()).model
    lines = "Claim your free prize!\nSee you at lunch?\n"
    assert predict_probabilities(inbox, lines) == predict_probabilities(inbox, f"{next(iter(inbox.kinds))}\n{lines}")


def test_cli_trains_updates_merges_explains_and_predicts(tmp_path, capsys):
    full_path = write_table(ROWS, tmp_path / "full.csv")
    head_path = write_table(ROWS[:500], tmp_path / "head.csv")
    tail_path = write_table(ROWS[500:], tmp_path / "tail.csv")
    model = tmp_path / "model"
    second_model = tmp_path / "second_model"
    run_command(capsys, "train", head_path, "-o", model)
    assert run_command(capsys, "train", model, tail_path, "-o", model)["rows"] == FEATURES.row_count
    assert_same_model(load_model(model), FULL_RUN.model, FEATURES)
    assert run_command(capsys, "train", model, model, "-o", second_model)["rows"] == 2 * FEATURES.row_count
    holdout_result = run_command(capsys, "train", full_path, "-o", second_model, "--test-size", 0.2)
    assert holdout_result["accuracy"] == run_command(capsys, "evaluate", full_path)["accuracy"]
    assert (holdout_result["rows"], load_model(second_model).counts.class_counts.sum()) == (
        FEATURES.row_count,
        holdout_result["train"],
    )
    arguments = "--text", "win cash", "--alpha", 0.1
    from_rows = run_command(capsys, "explain", full_path, *arguments, "--test-size", 0)["posterior"]
    assert run_command(capsys, "explain", model, *arguments)["posterior"] == pytest.approx(from_rows, abs=1e-12)
    assert "needs the training rows" in run_command(capsys, "explain", model, *arguments, "--tokenizer", "classic")
    assert run_command(capsys, "predict", model, full_path, "-o", tmp_path / "out.csv")["rows"] == len(ROWS)


def test_cli_error_changes_no_file(tmp_path, capsys, small_batches, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(ROWS, tmp_path / "rows.csv")
    write_table(ROWS.drop_columns("cost"), tmp_path / "no_cost.csv")
    (tmp_path / "bad.csv").write_bytes(encode_csv(ROWS) + b"a,1,2,red,a2,extra\n" + encode_csv(ROWS[:9])[38:])
    (tmp_path / "out.csv").write_text("yesterday")
    (tmp_path / "work").write_bytes(serialize_project(Project(STUDY, "work", Settings())))
    os.symlink("rows.csv", "link.csv")
    save_model(FULL_RUN.model, "model")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for command, cause in {
        "predict model rows.csv -o link.csv": "overwrite the input",
        "predict model rows.csv -o model": "overwrite the input",
        "train rows.csv -o ./rows.csv": "overwrite the input",
        "train work rows.csv -o work": "overwrite the input",
        "predict model no_cost.csv -o out.csv": "lacks the column “cost”",
        "predict model bad.csv -o out.csv": "Line 602",
        "train bad.csv -o model": "Line 602",
        "predict rows.csv model -o out.csv": "not a model file",
        "predict model work -o out.csv": "not a table",
        "predict model rows.csv -o out.pdf": "end it in .csv",
        "train rows.csv -o nowhere/model": "output directory 'nowhere' does not exist",
        "train rows.csv -o .": "directory or a device",
        "train model rows.csv -o model --text-model bernoulli": "needs the training rows",
        "train rows.csv no_cost.csv -o model": "add the other",
    }.items():
        assert cause in run_command(capsys, *command.split()), command
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGHUP"])
def test_cli_stop_signal_removes_temporary_file(tmp_path, signal_name):
    path = write_table(pa.concat_tables([ROWS] * 600), tmp_path / "rows.csv")
    save_model(FULL_RUN.model, tmp_path / "model")
    command = [sys.executable, "-m", "nbcore", "predict", tmp_path / "model", path, "-o", tmp_path / "out.jsonl"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=restore_default_signals) as process:
        while process.poll() is None and not list(tmp_path.glob(".*.part")):
            time.sleep(0.002)
        process.send_signal(getattr(signal, signal_name))
        assert (process.communicate()[1], process.returncode) == (b"", 130)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["model", "rows.csv"]


def test_train_from_file_normalizes_categories_across_batches(tmp_path, small_batches):
    path, scoring_path, output_path = (tmp_path / name for name in ("rows.csv", "new.csv", "out.csv"))
    path.write_text("sex,label\n" + "MALE,a\nfemale,b\n" * 300 + "male,a\nFemale,a\nmale,b\nfemale,b\n" * 300)
    model = train_from_file(path, Settings(), **small_batches).model
    run = Study.of_path(path, Settings()).run(Settings(test_size=0))
    assert_same_model(model, run.model, run.training.dataset.features)
    assert sorted(model.counts.category_counts["sex"].vocabulary.ids) == ["female", "male"]
    scoring_path.write_text("sex\nmale\nMale\nMale\n")
    _, diagnostics = predict_file(model, scoring_path, output_path)
    assert diagnostics == []
    assert pd.read_csv(output_path)["probability"].nunique() == 1


def test_predict_file_maps_single_text_column(tmp_path):
    model = Study(b"label,message\nham,see you at lunch\nspam,win a prize\n").run(Settings(test_size=0)).model
    (path := tmp_path / "new.csv").write_text("text\nlunch\nprize\n")
    assert predict_file(model, path, tmp_path / "out.csv")[0].row_count == 2
    path.write_text("Hi, are you free?\nWin, win and win\nHello, is it lunch\n")
    assert predict_file(model, path, tmp_path / "out.csv")[0].row_count == 3


def test_schema_of_a_sample_holds_no_rows():
    """Spark sends this schema from a worker to the driver."""
    table = read_table(b"size,label\n" + b"1.5,a\n2.5,b\n3.5,b\n" * 10)
    assert TrainingSchema.from_table(table, Settings()).parsed_features is None
    assert TrainingSchema.from_table(table, Settings(), is_whole_file=True).parsed_features.row_count == 30
