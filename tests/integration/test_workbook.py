"""The workbook's cached values, and its formulas as recalculated by LibreOffice, against the model."""

import io
import shutil
import subprocess
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import openpyxl
import pytest

from nbcore.data.example import Example
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.errors import InputError
from nbcore.export.content import ReportContent
from nbcore.export.workbook import builder, layout
from nbcore.export.workbook.builder import build_workbook
from nbcore.inspection.explanation import explain_example
from nbcore.presentation.word_table import build_term_parameter_table
from nbcore.settings import Settings
from nbcore.training.study import Study
from tests.support.edge_cases import FORMULA_STRINGS

INBOX_CSV = SAMPLE_DATASETS["inbox"].load_bytes()
TIPS_CSV = SAMPLE_DATASETS["tips"].load_bytes()
TWO_ROW_CSV = b"label,text\nham,lunch\nspam,prize\n"
THREE_CLASS_CSV = b"label,text\na,red red fox\nb,blue fox\nc,green hen\nc,green fox\n"
FORMULA_CSV = "=label,=kind,text\n" + "".join(f"{name},{name},lunch prize {name}\n" for name in FORMULA_STRINGS)
MESSAGE = Example("Urgent! Claim your free free prize before lunch, zebra")
BILL = Example(values={"total_bill": 14.5, "tip": 2.0, "size": 2.0, "sex": "Male", "smoker": "No", "day": "Fri"})
ALL_ROWS = {"test_size": 0, "label": "label", "kinds": {"text": "text"}}
BERNOULLI = {"text_model": "bernoulli"}
CALIBRATED = {"calibrate": True}
COMPLEMENT = {"text_model": "complement"}


class Case(NamedTuple):
    data: bytes
    settings: dict
    example: Example | None
    # New values for the workbook's input cells, by setting name.
    changes: dict
    # Whether to list so few terms that the "Rare words" sheet is needed.
    has_rare_terms: bool = False
    # A term to type over the first one of the worked example.
    replacement_term: str | None = None
    # Whether the disclosure policy applies, which leaves some terms and category values unnamed.
    hides_private_terms: bool = False


CASES = {
    "multinomial": Case(INBOX_CSV, {}, MESSAGE, {"alpha": 0.05}),
    "bernoulli": Case(INBOX_CSV, BERNOULLI, MESSAGE, {"alpha": 0.3}),
    "complement": Case(INBOX_CSV, COMPLEMENT, MESSAGE, {"alpha": 7}),
    "masked": Case(
        INBOX_CSV,
        {"min_count": 3, "banned": ("free",), "priors": "uniform", "once": True},
        MESSAGE,
        {"alpha": 2},
        replacement_term="Tomorrow ",
    ),
    "threshold": Case(INBOX_CSV, {"threshold": 0.2}, Example("lunch prize"), {"alpha": 3, "threshold": 0.999}),
    "rare": Case(INBOX_CSV, {}, MESSAGE, {"alpha": 0.2}, has_rare_terms=True),
    "rare_bernoulli": Case(INBOX_CSV, BERNOULLI, MESSAGE, {"alpha": 0.2}, has_rare_terms=True),
    "rare_complement": Case(INBOX_CSV, COMPLEMENT, MESSAGE, {"alpha": 0.2}, has_rare_terms=True),
    "table": Case(TIPS_CSV, {"label": "time"}, BILL, {"alpha": 0.1, "variance_floor": 0.9}),
    "transformed": Case(TIPS_CSV, {"label": "day", "shapes": {"tip": "log", "total_bill": "bins"}}, None, {"alpha": 4}),
    "calibrated": Case(INBOX_CSV, CALIBRATED, MESSAGE, {"alpha": 0.2}, replacement_term="zebra"),
    "calibrated_bernoulli": Case(INBOX_CSV, CALIBRATED | BERNOULLI, MESSAGE, {"alpha": 0.2}),
    "calibrated_table": Case(TIPS_CSV, CALIBRATED | {"label": "day"}, BILL, {"alpha": 0, "variance_floor": 0.9}),
    "calibrated_outlier": Case(
        TIPS_CSV, CALIBRATED | {"label": "time"}, Example(values={"tip": 900.0}), {"variance_floor": 1.5}
    ),
    "calibrated_zero_alpha": Case(THREE_CLASS_CSV, CALIBRATED | ALL_ROWS, Example("fox"), {"alpha": 0}),
    "zero_alpha": Case(TWO_ROW_CSV, ALL_ROWS, Example("prize"), {"alpha": 0}),
    "no_prediction": Case(TWO_ROW_CSV, ALL_ROWS, Example("lunch prize"), {"alpha": 0}),
    "from_zero_alpha": Case(TWO_ROW_CSV, ALL_ROWS | {"alpha": 0}, Example("lunch prize prize"), {"alpha": 1}),
    "tie": Case(TWO_ROW_CSV, ALL_ROWS, Example("zebra"), {"alpha": 2}),
    "long_message": Case(TWO_ROW_CSV, ALL_ROWS, Example("lunch " * 1000 + "prize " * 1001), {"alpha": 0.5}),
    "zero_alpha_bernoulli": Case(THREE_CLASS_CSV, ALL_ROWS | BERNOULLI, Example("green"), {"alpha": 0}),
    "zero_alpha_complement": Case(THREE_CLASS_CSV, ALL_ROWS | COMPLEMENT, Example("fox hen"), {"alpha": 0}),
    "class_without_terms": Case(b"label,text\na,!\nb,hi hi yo\n", ALL_ROWS, Example("hi"), {"alpha": 0}),
    "private_bernoulli": Case(
        INBOX_CSV, BERNOULLI, MESSAGE, {"alpha": 0.2}, has_rare_terms=True, hides_private_terms=True
    ),
    "only_private_terms": Case(
        THREE_CLASS_CSV, ALL_ROWS, Example("zebra"), {"alpha": 2}, has_rare_terms=True, hides_private_terms=True
    ),
    "private_categories": Case(
        TIPS_CSV,
        {"label": "time", "kinds": {"tip": "category"}},
        Example(values=BILL.values | {"tip": "2.0"}),
        {"alpha": 0.1},
        hides_private_terms=True,
    ),
    "formula_strings": Case(
        FORMULA_CSV.encode(),
        {"test_size": 0, "label": "=label", "kinds": {"=kind": "category", "text": "text"}},
        Example("=1+1 prize", {"=kind": "<r>x</r>"}),
        {"alpha": 0.5},
    ),
}


def build_case_content(case_name):
    case = CASES[case_name]
    run = Study(case.data, "data.csv").run(Settings(**case.settings))
    return ReportContent("=title", run.model, run, case.example, includes_all_terms=not case.hides_private_terms)


def load_workbook(content, *, has_rare_terms=False, **openpyxl_options):
    with pytest.MonkeyPatch.context() as monkeypatch:
        if has_rare_terms:
            monkeypatch.setattr(layout, "MAX_LISTED_TERM_CELLS", 100)
        return openpyxl.load_workbook(io.BytesIO(build_workbook(content)), **openpyxl_options)


@pytest.fixture(scope="module")
def load_recalculated_workbook(tmp_path_factory):
    """Apply each case's changes and recalculate. openpyxl saves no cached values, so LibreOffice must use formulas."""
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    input_directory = tmp_path_factory.mktemp("workbooks")
    output_directory = input_directory / "out"
    for case_name, case in CASES.items():
        workbook = load_workbook(build_case_content(case_name), has_rare_terms=case.has_rare_terms)
        for setting_name, value in case.changes.items():
            [(sheet_name, cell_reference)] = workbook.defined_names[setting_name].destinations
            workbook[sheet_name][cell_reference] = value
        if case.replacement_term:
            workbook["Worked example"]["A14"] = case.replacement_term
        workbook.save(input_directory / f"{case_name}.xlsx")
    profile_option = f"-env:UserInstallation={(input_directory / 'profile').as_uri()}"
    command = ["soffice", profile_option, "--headless", "--convert-to", "xlsx", "--outdir", output_directory]
    subprocess.run([*command, *input_directory.glob("*.xlsx")], check=True, capture_output=True, timeout=300)
    return lambda case_name: openpyxl.load_workbook(output_directory / f"{case_name}.xlsx", data_only=True)


def read_rows(sheet, first_row=5):
    return list(sheet.iter_rows(min_row=first_row, values_only=True))


def list_cells(workbook):
    return [cell for sheet in workbook for row in sheet.iter_rows() for cell in row]


def assert_workbook_matches(workbook, explanation):
    """Assert that no cell is an error, and that the worked example and the parameters match `explanation`."""
    model = explanation.model
    class_count = len(model.classes)
    assert [cell.value for cell in list_cells(workbook) if cell.data_type == "e"] == []

    example_rows = {row[0]: row for row in read_rows(workbook["Worked example"], first_row=4)}
    class_columns = slice(3, 3 + class_count)
    posterior = example_rows["Posterior" if model.has_prior else "Share of the score"][class_columns]
    assert posterior == pytest.approx(explanation.posterior, rel=1e-9, abs=1e-300)
    score_cells = example_rows["Log score (the lines below, added up)"][class_columns]
    scores = [-np.inf if score == "impossible" else score for score in score_cells]
    assert scores == pytest.approx(explanation.scores, rel=1e-9)
    expected_prediction = explanation.prediction or ("a tie" if explanation.top_classes else "no winner")
    assert example_rows["Verdict"][1] == expected_prediction

    if likelihood := model.text_likelihood:
        term_rows = read_rows(workbook["Words"])
        term_ids = np.array([likelihood.term_counts.vocabulary.ids[row[0]] for row in term_rows], int)
        assert likelihood.vocabulary_mask[term_ids].all()
        assert "Rare words" in workbook or len(term_ids) == likelihood.vocabulary_size
        probabilities = np.reshape([row[1 + class_count :] for row in term_rows], (-1, class_count))
        np.testing.assert_allclose(probabilities, likelihood.compute_probabilities(term_ids).T, rtol=1e-9)
    if model.category_likelihoods:
        for column, value, *cells in read_rows(workbook["Categories"]):
            if value.endswith("not named)"):
                continue
            likelihood = model.category_likelihoods[column]
            expected = likelihood.compute_probabilities(np.array([likelihood.term_counts.vocabulary.ids[value]]))[:, 0]
            assert cells[class_count:] == pytest.approx(expected, rel=1e-9)
    if model.counts.number_columns:
        floored_variances = [row[2 + 2 * class_count :] for row in read_rows(workbook["Numbers"])]
        np.testing.assert_allclose(floored_variances, model.gaussians.variance.T, rtol=1e-9)


@pytest.mark.parametrize("case_name", CASES)
def test_recalculated_workbook_matches_changed_model(load_recalculated_workbook, case_name):
    case = CASES[case_name]
    original = build_case_content(case_name).explanation
    example = original.example
    if case.replacement_term:
        example = Example(example.message.lower().replace(original.terms[0].feature, case.replacement_term))
    changed_model = original.model.with_settings(original.model.settings.with_changes(**case.changes))
    expected = explain_example(changed_model, example)
    assert case_name in ("tie", "only_private_terms") or not np.allclose(original.scores, expected.scores)
    workbook = load_recalculated_workbook(case_name)
    assert ("Rare words" in workbook) == case.has_rare_terms
    assert_workbook_matches(workbook, expected)


@pytest.mark.parametrize("case_name", CASES)
def test_cached_values_match_model(case_name):
    content = build_case_content(case_name)
    assert_workbook_matches(load_workbook(content, data_only=True), content.explanation)


def test_confusion_sheet_applies_and_states_threshold(load_recalculated_workbook):
    sheet = load_recalculated_workbook("threshold")["Confusion matrix"]
    metrics = build_case_content("threshold").run.evaluation
    ham_row, spam_row, _, accuracy_row = read_rows(sheet)
    assert [list(ham_row[1:3]), list(spam_row[1:3])] == metrics.confusion.tolist()
    assert spam_row[-2:] == pytest.approx((metrics.recall[1], metrics.precision[1]))
    assert accuracy_row[1] == pytest.approx(metrics.accuracy)
    assert "spam is called from 20% up" in sheet["A2"].value


def test_workbook_writes_user_text_as_strings():
    cells = list_cells(load_workbook(build_case_content("formula_strings")))
    assert {*FORMULA_STRINGS, "=kind"} <= {cell.value for cell in cells if cell.data_type == "s"}
    formulas = [cell.value for cell in cells if cell.data_type == "f"]
    assert not [formula for formula in formulas for text in (*FORMULA_STRINGS, "=kind", "=title") if text in formula]
    assert not any(cell.hyperlink for cell in cells)


def test_workbook_omits_banned_and_test_only_terms():
    lines = "".join(f"{'ab'[row % 2]},common secret{row}x {'ab'[row % 2]}\n" for row in range(40))
    run = Study(f"label,text\n{lines}".encode(), "data.csv").run(Settings(banned=("common",), kinds={"text": "text"}))
    workbook = load_workbook(ReportContent("data", run.model, run, includes_all_terms=True))
    workbook_text = " ".join(str(cell.value) for cell in list_cells(workbook))
    assert [row for row in range(40) if f"secret{row}x" in workbook_text] == run.training.train_rows.tolist()
    assert "common" not in workbook_text


def test_exported_term_order_does_not_disclose_row_order():
    lines = ["a,zoe owes bob money,Zoe,x1", "b,yan lost his job,Yan,x3", "b,ann quit,Ann,x2", "c,cy left,Cy,x0"]
    settings = Settings(**ALL_ROWS | {"kinds": {"text": "text", "name": "category", "ticket": "category"}}, catch="b")

    def export_parameters(ordered_lines):
        run = Study("\n".join(["label,text,name,ticket", *ordered_lines]).encode()).run(settings)
        workbook = load_workbook(ReportContent("data", run.model, run, includes_all_terms=True))
        return [list(sheet.values) for sheet in workbook], build_term_parameter_table(run.model).to_pylist()

    assert export_parameters(lines) == export_parameters(lines[::-1])


def test_workbook_without_run_has_no_confusion_sheet():
    sheet_names = load_workbook(replace(build_case_content("table"), run=None)).sheetnames
    assert sheet_names == ["Constants", "Worked example", "Numbers", "Categories", "Settings"]


def test_workbook_rejects_too_many_parameters(monkeypatch):
    monkeypatch.setattr(builder, "MAX_WORKBOOK_PARAMETERS", 10)
    with pytest.raises(InputError, match="choose the HTML report"):
        build_workbook(build_case_content("table"))
