"""The test file and the splits by a column, on the command line and in generated code."""

import shlex
from pathlib import Path

import pytest

from nbcore import Settings, Study
from nbcore.cli.main import run_command_line
from nbcore.export.reproduction import generate_python_script, generate_shell_command
from tests.support.commands import run_json_command
from tests.support.tickets import build_tickets_csv

TEST_OPTIONS = [
    {"test_file": "test.csv"},
    {"split": "time", "split_column": "sent"},
    {"split": "group", "split_column": "customer"},
    {"split": "column", "split_column": "split"},
]


@pytest.fixture(autouse=True)
def write_input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("train.csv").write_bytes(build_tickets_csv())
    Path("test.csv").write_bytes(build_tickets_csv(30, seed=1, teams=("billing", "login", "post")))


@pytest.mark.parametrize("values", TEST_OPTIONS)
def test_commands_and_generated_code_agree_with_python(values, capsys):
    settings = Settings(**values)
    expected = Study.of_path("train.csv", settings).run(settings).evaluation
    options = shlex.split(generate_shell_command("train.csv", settings).command)[2:]
    for command in (["evaluate"], ["train", "-o", "m.nbmodel"]):
        result = run_json_command(capsys, *command, *options)
        assert (result["test"], result["accuracy"]) == (expected.row_count, expected.accuracy)
        assert settings.split_column not in result["features"]
    assert run_json_command(capsys, "tune", *options, "-o", "best.json")["default_accuracy"] == expected.accuracy
    streamed = run_json_command(capsys, "train", "train.csv", "--settings", "best.json", "-o", "all.nbmodel")
    assert streamed["train"] == 120
    assert settings.split_column not in streamed["features"]
    assert run_json_command(capsys, "explain", *options, "--text", "refund invoice")["prediction"] == "billing"
    assert run_json_command(capsys, "report", *options, "-o", "report.html")["output"] == "report.html"
    exec(generate_python_script("train.csv", settings), {})
    assert float(capsys.readouterr().out) == expected.accuracy


def test_model_file_is_evaluated_on_the_test_file(capsys):
    run_json_command(capsys, "train", "train.csv", "-o", "m.nbmodel")
    assert run_json_command(capsys, "evaluate", "m.nbmodel", "--test-file", "train.csv")["test"] == 120


@pytest.mark.parametrize("command", ["train", "tune"])
def test_output_never_overwrites_the_test_file(command, capsys):
    assert run_command_line([command, "train.csv", "--test-file", "test.csv", "-o", "test.csv"]) != 0
    assert "would overwrite the input" in capsys.readouterr().err
