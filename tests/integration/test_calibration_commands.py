"""A calibrated model through `train`, `predict`, `evaluate` and the generated command."""

import json
import shlex

import numpy as np
import pyarrow.compute as pc
import pyarrow.csv
import pytest

from nbcore import Settings, Study
from nbcore.cli.main import run_command_line
from nbcore.export.reproduction import generate_shell_command
from nbcore.persistence.model_file import load_model
from tests.support.assertions import build_mixed_table, encode_csv
from tests.support.commands import run_json_command


@pytest.fixture
def data_path(tmp_path):
    path = tmp_path / "mixed.csv"
    path.write_bytes(encode_csv(build_mixed_table(150).filter(pc.field("label") != "")))
    return path


@pytest.mark.parametrize("changes", [{}, {"min_count": 25}, {"text_model": "bernoulli", "banned": ("free",)}])
def test_predict_follows_the_calibration(data_path, tmp_path, capsys, changes):
    settings = Settings(calibrate=True, test_size=0, **changes)
    settings_path, model_path, output_path = (tmp_path / name for name in ("s.json", "m.nbmodel", "out.csv"))
    settings_path.write_text(json.dumps(settings.get_overrides()))
    run_json_command(capsys, "train", data_path, "--settings", settings_path, "-o", model_path)
    run_json_command(capsys, "predict", model_path, data_path, "-o", output_path)
    run = Study.of_path(data_path, settings).run(settings)
    scores = np.exp(run.model.compute_log_scores(run.training.encoded))
    actual = pyarrow.csv.read_csv(output_path)[f"P({run.model.classes[0]})"]
    np.testing.assert_allclose(actual, scores[:, 0] / scores.sum(axis=1), rtol=1e-6)


def test_added_rows_keep_the_calibration_with_a_note(data_path, tmp_path, capsys):
    first_path, second_path = tmp_path / "first.nbmodel", tmp_path / "second.nbmodel"
    first = run_json_command(capsys, "train", data_path, "--calibrate", "-o", first_path)
    second = run_json_command(capsys, "train", first_path, data_path, "-o", second_path)
    assert ["stays as it was fitted" in " ".join(result["notes"]) for result in (first, second)] == [False, True]
    assert load_model(second_path).calibration == load_model(first_path).calibration


def test_generated_command_reproduces_the_calibrated_log_loss(data_path, capsys):
    settings = Settings(calibrate=True)
    _, *arguments = shlex.split(generate_shell_command(str(data_path), settings).command)
    assert run_command_line(arguments) == 0
    assert f"Log loss    {Study.of_path(data_path, settings).run(settings).log_loss:.3f}" in capsys.readouterr().out
