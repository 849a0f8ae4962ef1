"""The slides, the HTML report and `nbexplain report`."""

import io
import json
import re

import openpyxl
import pytest

from nbcore.cli.main import run_command_line
from nbcore.data.briefing import BriefingEdits
from nbcore.data.edits import Edit
from nbcore.data.example import Example
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.export.content import ReportContent
from nbcore.export.html_report import render_html_report
from nbcore.export.slides import PREDICTION_TOPIC, create_slide_builders
from nbcore.export.workbook.builder import build_workbook
from nbcore.persistence.model_file import save_model
from nbcore.settings import Settings
from nbcore.training.study import Study
from tests.support.report import build_project_content, build_report_content, get_slide_headlines
from tests.support.strategies import build_run

INBOX_CSV = SAMPLE_DATASETS["inbox"].load_bytes()
TIPS_CSV = SAMPLE_DATASETS["tips"].load_bytes()
ACCURACY_TOPIC = "How often it is right"
TEXT_SETTINGS = {"label": "label", "kinds": {"text": "text"}}
# (CSV bytes, settings) by name.
EDGE_CASES = {
    "two rows": (b"label,text\nham,lunch\nspam,prize\n", TEXT_SETTINGS),
    "no test rows": (INBOX_CSV, {"test_size": 0}),
    "alpha 0": (INBOX_CSV, {"alpha": 0}),
    "complement": (INBOX_CSV, {"text_model": "complement", "alpha": 0}),
    "bernoulli": (INBOX_CSV, {"text_model": "bernoulli", "priors": "uniform", "ngrams": (3,)}),
    "no known words": (INBOX_CSV, {"min_count": 10**6}),
    "one column": (TIPS_CSV, {"label": "time", "features": ("tip",), "shapes": {"tip": "bins"}}),
    "table": (TIPS_CSV, {"label": "day", "threshold": 0.1, "shapes": {"tip": "log"}}),
    "constant": (
        b"label,x,y\na,1,5\na,2,5\nb,3,5\nb,4,5\n",
        {"label": "label", "kinds": dict.fromkeys("xy", "number")},
    ),
    "500 classes": (
        b"label,text\n" + b"".join(b"c%d,w%d v%d\n" % (row % 500, row % 500, row) for row in range(2500)),
        TEXT_SETTINGS,
    ),
}


@pytest.fixture
def private_file(tmp_path):
    """A CSV file whose footer, one non-numeric cell and messages must not appear in a default export."""
    lines = ["label,age,dose,text"]
    for row in range(100):
        age = "Ann O’Secret" if row == 3 else row
        word = "xy"[row % 2 if row % 5 else 0]
        lines.append(f"{'ab'[row % 2]},{age},{row % 7},Dear {word} Client{row}!")
    lines += ["", "Exported for “Mr” O'Secret's eyes", ""]
    path = tmp_path / "private.csv"
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def run_report_command(input_path, output_path, *arguments):
    """Run `nbexplain report`, and return the text of its output without Plotly's own script."""
    options = ["--label", "label", "--kind", "text=text", "--kind", "age=number", "--kind", "dose=number"]
    assert run_command_line(["report", str(input_path), "-o", str(output_path), *options, *arguments]) == 0
    if output_path.suffix == ".xlsx":
        return str([list(sheet.values) for sheet in openpyxl.load_workbook(output_path)])
    body, _, scripts = output_path.read_text(encoding="utf-8").partition("<script>")
    return body + scripts[scripts.rindex("<script>") :]


def test_slide_headlines_match_textbook_run(real_data):
    data = (real_data / "sms_5572.csv").read_bytes()
    settings = {"tokenizer": "classic", "split": "shuffle", "seed": 1}
    headlines = get_slide_headlines(build_report_content(data, settings, example=Example("cash winner free")))
    assert headlines["The data"] == "It learnt from 4,458 labelled messages, and was tested on 1,114 more."
    assert "99.9%" in headlines[PREDICTION_TOPIC]
    assert "Of 147 “spam” messages it caught 130, and it wrongly flagged 6 of 967" in headlines[ACCURACY_TOPIC]
    assert headlines["Where it fails"] == "It made 23 mistakes. In 17 of them, it took “spam” for “ham”."


@pytest.mark.parametrize("row_access", ["included", "redacted", "absent"])
@pytest.mark.parametrize("case_name", EDGE_CASES)
def test_slides_and_workbook_render_for_edge_cases(case_name, row_access):
    briefing = BriefingEdits(row_noun="case", hidden=("Would another model do better?",))
    if row_access == "included":
        briefing = BriefingEdits(preset="how-it-works")
    content = build_project_content(*EDGE_CASES[case_name], briefing, includes_rows=row_access == "included")
    if row_access == "absent":
        content = ReportContent("model", content.model, run=None)
    for build_slide in create_slide_builders(content).values():
        slide = build_slide()
        slide_text = str([slide.headline, slide.cards, slide.points, slide.table])
        assert not re.search(r"\b(nan|inf|None(?! of the))\b", slide_text)
        assert slide.chart is None or slide.chart(height=300).data
    workbook = openpyxl.load_workbook(io.BytesIO(build_workbook(content)), read_only=True)
    assert workbook["Constants"]["A1"].value == f"Naive Bayes on {content.title}"
    assert ("Confusion matrix" in workbook) == (content.evaluated_run is not None)


@pytest.mark.parametrize(
    ("text_model", "expected_phrase"), [("multinomial", "times likelier"), ("complement", "times as much")]
)
def test_terms_slide_distinguishes_likelihood_ratio_from_weight(text_model, expected_phrase):
    data = b"label,text\na,red apple\nb,blue berry\nc,green pear\n"
    content = build_report_content(
        data, TEXT_SETTINGS | {"text_model": text_model, "test_size": 0}, includes_all_terms=True
    )
    assert sum(expected_phrase in headline for headline in get_slide_headlines(content).values()) == 1


def test_report_applies_and_states_threshold():
    example = Example("Urgent! Claim your free prize before lunch tomorrow")
    default_headlines = get_slide_headlines(build_report_content(INBOX_CSV, {}, example=example))
    strict_content = build_report_content(INBOX_CSV, {"threshold": 0.9999}, example=example)
    strict_headlines = get_slide_headlines(strict_content)
    assert default_headlines[PREDICTION_TOPIC].lower().startswith("spam")
    assert strict_headlines[PREDICTION_TOPIC].lower().startswith("ham")
    assert default_headlines[ACCURACY_TOPIC] != strict_headlines[ACCURACY_TOPIC]
    assert b"Threshold: spam is called from 99.99% up." in render_html_report(strict_content)


def test_setting_rows_list_all_edits():
    study = Study(INBOX_CSV)
    settings = Settings(test_size=0)
    dataset = study.get_dataset(settings)
    other_class = dataset.classes[1 - dataset.labels[0]]
    run = study.run(settings, (Edit("relabel", 0, other_class), Edit("drop", 1), Edit("drop", 2)))
    setting_rows = dict(ReportContent("data", run.model, run).setting_rows)
    assert setting_rows["taught"] == "1 relabelled message and 2 dropped messages"
    assert "taught" not in dict(build_report_content(INBOX_CSV, {}).setting_rows)


@pytest.mark.parametrize(("settings", "expected"), [({}, None), ({"reader_version": 1}, "1")])
def test_setting_rows_list_reader_version_only_if_not_default(settings, expected):
    assert dict(build_report_content(INBOX_CSV, settings).setting_rows).get("reader_version") == expected


def test_report_command_includes_rows_only_with_examples_option(private_file, tmp_path, capsys):
    redacted_html = run_report_command(private_file, tmp_path / "out.html")
    full_html = run_report_command(private_file, tmp_path / "out.html", "--examples")
    assert "Client" in full_html
    assert "Client" not in redacted_html
    # The footer line and the non-numeric cell concern data cleaning, which no report lists.
    assert "Secret" not in redacted_html + full_html
    assert "It does list words and averages from the data" in redacted_html
    assert "It does list words" in capsys.readouterr().out
    assert "Client" not in run_report_command(private_file, tmp_path / "out.xlsx")
    assert "Client" in run_report_command(private_file, tmp_path / "out.xlsx", "--examples")


@pytest.mark.parametrize("includes_rows", [False, True])
def test_map_slide_plots_rows_only_if_included(includes_rows):
    briefing = BriefingEdits(preset="how-it-works")
    content = build_project_content(TIPS_CSV, {"label": "time"}, briefing, includes_rows=includes_rows)
    figure = create_slide_builders(content)["Two columns at once"]().chart(height=300)
    assert ("(test row)" in figure.to_json()) == includes_rows


def test_synthetic_example_omits_test_row_values_and_fills_binned_columns():
    columns = {"label": list("aaaaaabbbb"), "hue": ["secret", *["red"] * 5, *[None] * 4], "size": list(range(10))}
    runs = (
        build_run(columns, ("hue", "size"), test_size=0.3, seed=seed, shapes={"size": "bins"}) for seed in range(50)
    )
    run = next(run for run in runs if 0 in run.training.test_rows)
    explanation = ReportContent("data", run.model, run).explanation
    assert list(explanation.example.values) == [term.feature for term in explanation.terms] == ["size"]


def test_report_command_accepts_model_file_and_message(tmp_path, capsys):
    model_path = tmp_path / "model"
    output_path = tmp_path / "out.XLSX"
    save_model(build_report_content(INBOX_CSV, {}).model, model_path)
    assert run_command_line(["report", str(model_path), "-o", str(output_path), "--text", "free lunch", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["examples"] is False
    assert openpyxl.load_workbook(output_path)["Worked example"]["A1"].value == "One decision: free lunch"


@pytest.mark.parametrize(
    ("output_name", "expected_message"),
    [("out.pdf", ".html, .pptx or .xlsx"), ("none/out.html", "does not exist"), ("data.html", "overwrite")],
)
def test_report_command_rejects_invalid_output_without_writing(tmp_path, capsys, output_name, expected_message):
    input_path = tmp_path / "data.html"
    input_path.write_bytes(INBOX_CSV)
    assert run_command_line(["report", str(input_path), "-o", str(tmp_path / output_name)]) == 2
    [error_line] = capsys.readouterr().err.splitlines()
    assert expected_message in error_line
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [INBOX_CSV]
