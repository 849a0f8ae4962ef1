"""Output, error handling and startup imports of the `evaluate` and `explain` commands."""

import json
import math
import subprocess
import sys

import pytest
from clevercsv.escape import UNICODE_PO_CHARS

from nbcore.cli.main import run_command_line

MESSAGES_CSV = "label,text\nham,lunch at noon\nham,lunch is ready now\nspam,win a prize\nspam,claim your prize now\n"


@pytest.fixture
def messages_path(tmp_path):
    path = tmp_path / "messages.csv"
    path.write_text(MESSAGES_CSV)
    return path


def run_and_capture(capsys, *arguments):
    assert run_command_line(list(map(str, arguments))) == 0
    output = capsys.readouterr().out
    return json.loads(output) if "--json" in arguments else output


def test_evaluate_reproduces_reference_result(capsys, real_data):
    arguments = "evaluate", real_data / "sms_5572.csv", "--tokenizer", "classic", "--split", "shuffle", "--seed", 1
    result = run_and_capture(capsys, *arguments, "--json")
    expected = {"rows": 5572, "label": "label", "features": {"text": "text"}, "classes": ["ham", "spam"], "train": 4458}
    expected |= {"test": 1114, "vocabulary": 8448, "accuracy": 1091 / 1114, "confusion": [[961, 6], [17, 130]]}
    assert {key: result[key] for key in expected} == expected
    assert any("403 duplicate" in note for note in result["notes"])
    summary = run_and_capture(capsys, *arguments)
    assert summary.startswith("Of 147 “spam” messages it caught 130, and it wrongly flagged 6 of 967")


def test_evaluate_reports_null_accuracy_without_test_rows(capsys, messages_path):
    assert run_and_capture(capsys, "evaluate", messages_path, "--test-size", 0, "--json")["accuracy"] is None


def test_explain_prefers_options_to_settings_file(capsys, messages_path, tmp_path):
    settings_path = tmp_path / "settings.json"
    settings_path.write_text('{"alpha": 9, "test_size": 0, "priors": {"ham": 0.75, "spam": 0.25}}')
    arguments = "explain", messages_path, "--settings", settings_path, "--alpha", 0, "--text", "prize zebra now"
    result = run_and_capture(capsys, *arguments, "--json")
    assert (result["prediction"], result["posterior"], result["ignored"]) == ("spam", {"ham": 0, "spam": 1}, ["zebra"])
    assert result["log_prior"]["spam"] == math.log(0.25)
    assert result["terms"][0]["log_likelihood"] == {"ham": None, "spam": pytest.approx(math.log(2 / 7))}
    assert "(2 + 0) / (7 + 0 × 11)" in run_and_capture(capsys, *arguments)


def test_explain_parses_json_row(capsys, real_data):
    row = '{"PetalLengthCm": 4.8, "PetalWidthCm": "1.8", "SepalWidthCm": null, "Id": 7}'
    result = run_and_capture(capsys, "explain", real_data / "Iris.csv", "--test-size", 0, "--row", row, "--json")
    assert round(result["posterior"]["Iris-virginica"], 6) == 0.860927
    assert result["ignored"] == ["SepalLengthCm", "SepalWidthCm"]


@pytest.mark.parametrize(
    ("content", "options", "expected_message"),
    [
        (b"", [], "empty"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR" + bytes(range(256)), [], "is a picture"),
        (b"label,text\n", [], "no rows"),
        (b"label,text\nham,one two three\nham,four five six\n", [], "one class"),
        (b"label,same\nham,x\nspam,x\nham,x\nspam,x\n", ["--label", "label"], "no usable feature"),
        (MESSAGES_CSV.encode(), ["--label", "kind"], "no column called"),
        (
            MESSAGES_CSV.encode(),
            ["--test-size", "1"],
            "test_size cannot be 1; use a number that is at least 0 and below 1",
        ),
        (MESSAGES_CSV.encode(), ["--test-size", "0.99", "--split", "shuffle"], "none of the 4 rows"),
        (MESSAGES_CSV.encode(), ["--alpha", "-1"], "negative"),
        (MESSAGES_CSV.encode(), ["--alpha", "nan"], "alpha cannot be nan"),
        (MESSAGES_CSV.encode(), ["--alpha", "some"], "--alpha"),
        (MESSAGES_CSV.encode(), ["--kind", "text"], "COLUMN=text"),
        (MESSAGES_CSV.encode(), ["--settings", "nowhere.json"], "Cannot read"),
    ],
)
def test_evaluate_reports_invalid_input_in_one_line_with_status_2(capsys, tmp_path, content, options, expected_message):
    path = tmp_path / "input"
    path.write_bytes(content)
    assert run_command_line(["evaluate", str(path), *options]) == 2
    output = capsys.readouterr()
    assert (output.out, output.err.count("\n")) == ("", 1)
    assert expected_message in output.err


def test_summary_omits_terminal_escape_sequences(capsys, tmp_path):
    path = tmp_path / "escapes.csv"
    path.write_text(MESSAGES_CSV.replace("spam", "sp\x1b[2Jam"))
    summary = run_and_capture(capsys, "evaluate", path, "--test-size", 0.5)
    assert "sp [2Jam" in summary
    assert "\x1b" not in summary


def test_evaluate_does_not_import_slow_libraries(messages_path):
    command = [sys.executable, "-X", "importtime", "-m", "nbcore", "evaluate", str(messages_path)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    modules = {line.rpartition("|")[2].strip() for line in lines}
    assert "pyarrow" in modules
    assert not modules & {"sklearn", "plotly", "streamlit", "pandas.core", "scipy"}


def test_narrowed_scan_finds_all_of_clevercsv_punctuation():
    script = (
        "from nbcore.cli.import_tuning import narrow_clevercsv_scan; narrow_clevercsv_scan();"
        "from clevercsv.escape import UNICODE_PO_CHARS; print(sorted(map(ord, UNICODE_PO_CHARS)))"
    )
    assert json.loads(subprocess.check_output([sys.executable, "-c", script])) == sorted(map(ord, UNICODE_PO_CHARS))
