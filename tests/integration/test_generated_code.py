"""The generated script and shell command reproduce the run."""

import json
import os
import shutil
import subprocess

import hypothesis
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import strategies as st
from pyarrow import csv

from nbcore.cli.main import run_command_line
from nbcore.data.edits import Edit
from nbcore.data.example import Example
from nbcore.export.reproduction import SETTINGS_FILE, generate_python_script, generate_shell_command
from nbcore.settings import Settings
from nbcore.training.study import Study
from tests.support.edge_cases import SHELL_STRINGS
from tests.support.synthetic import generate_messages


def write_dataset(path, label_column):
    """Write a CSV file with a text and a numeric column to `path`, and return its study."""
    table = generate_messages(60).rename_columns([label_column, "text"])
    csv.write_csv(table.append_column("size", pa.array(np.arange(60) % 7 / 2)), path)
    return Study(path.read_bytes(), path.name)


@hypothesis.settings(max_examples=25)
@hypothesis.given(
    name=st.sampled_from(SHELL_STRINGS),
    message=st.text(),
    overrides=st.fixed_dictionaries(
        {},
        optional={
            "alpha": st.floats(0, 50),
            "seed": st.integers(0, 99),
            "text_model": st.sampled_from(["bernoulli", "complement"]),
            "ngrams": st.just((3,)),
            "priors": st.just({"class_0": 0.1, "class_1": 0.9}),
            "shapes": st.just({"size": "bins"}),
        },
    ),
)
def test_python_script_reproduces_run(tmp_path_factory, name, message, overrides):
    path = tmp_path_factory.mktemp("script") / f"{name}.csv"
    settings = Settings(label=name, **overrides)
    edits = (
        Edit("teach", label="class_1", example=Example(message, {"size": 1.5})),
        Edit("drop", 0),
        Edit("ban", term=name),
    )
    run = write_dataset(path, label_column=name).run(settings, edits)
    printed_values = []
    namespace = {"print": printed_values.append}
    exec(generate_python_script(str(path), settings, edits), namespace)
    assert printed_values == [run.evaluation.accuracy]
    assert np.array_equal(namespace["run"].test_scores, run.test_scores)
    assert generate_shell_command("data.csv", settings, edits).omitted_edit_count == 2


@pytest.mark.skipif(not shutil.which("sh"), reason="there is no POSIX shell")
@pytest.mark.parametrize("name", SHELL_STRINGS)
def test_shell_command_reproduces_run(tmp_path, monkeypatch, capsys, name):
    settings = Settings(label=name, alpha=0.25, seed=3, pairs=True)
    edits = (Edit("ban", term="ban"),)
    run = write_dataset(tmp_path / f"{name}.csv", label_column=name).run(settings, edits)
    shell_command = generate_shell_command(f"{name}.csv", settings, edits)
    (tmp_path / SETTINGS_FILE).write_text(shell_command.settings_file_content, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    # A real shell parses the command, and a stub function prints the arguments, each terminated by NUL.
    stub = "nbexplain() { printf '%s\\0' \"$@\"; }"
    output = subprocess.check_output(["sh", "-c", f"{stub}; {shell_command.command}"])
    arguments = os.fsdecode(output).split("\0")[:-1]
    assert run_command_line([*arguments, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["confusion"] == run.evaluation.confusion.tolist()
    # An unquoted command substitution in SHELL_STRINGS would create this file.
    assert not (tmp_path / "made").exists()
