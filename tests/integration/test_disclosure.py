"""Default exports and model-only files disclose no rare, identifying or banned text."""

import io
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plotly.offline import get_plotlyjs

from nbcore import Settings, Study
from nbcore.data.briefing import BriefingEdits
from nbcore.data.example import Example
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.export.content import ReportContent
from nbcore.export.disclosure import mark_private_terms
from nbcore.export.html_report import render_html_report
from nbcore.export.workbook.builder import build_workbook
from nbcore.inspection.explanation import explain_example
from nbcore.persistence.model_file import load_model, serialize_model
from tests.support.report import build_project_content, build_report_content
from tests.support.synthetic import build_csv_lines

SETTINGS = {"label": "label", "kinds": {"text": "text", "city": "category"}, "test_size": 0.0}
IDENTIFIERS = ["zqjane.zqdoe@zqcorp.example", "+1 (555) 010-4477", "40.74804263", "ab12cd34ef56", "zq-90817263"]


def build_csv(planted_rows):
    """Return 60 ordinary rows followed by `planted_rows`, which are (text, city) pairs of the rarer class."""
    rows = [f"{'aab'[row % 3]},{('good', 'fine', 'awful')[row % 3]} trip r{row},{'xy'[row % 2]}" for row in range(60)]
    return build_csv_lines("label,text,city", [*rows, *(f"b,{text},{city}" for text, city in planted_rows)])


def read_archive_text(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return " ".join(archive.read(name).decode(errors="replace") for name in archive.namelist())


def render_all_exports(content):
    report = render_html_report(content).decode().replace(get_plotlyjs(), "")
    return report + read_archive_text(build_workbook(content))


@settings(max_examples=8)
@given(
    secret=st.text("abcdefgh", min_size=4, max_size=8).map("zq{}".format),
    row_count=st.integers(1, 4),
    duplicate_count=st.integers(1, 8),
    options=st.fixed_dictionaries(
        {"pairs": st.booleans(), "text_model": st.sampled_from(["multinomial", "bernoulli", "complement"])}
    ),
)
def test_default_exports_omit_rare_tokens(secret, row_count, duplicate_count, options):
    planted_rows = [(f"{secret} " * 30 + f"n{row}", f"{secret}ville") for row in range(row_count)] * duplicate_count
    data = build_csv(planted_rows)
    default_text = render_all_exports(build_report_content(data, SETTINGS | options))
    assert secret not in default_text
    assert "awful" in default_text
    assert secret in render_all_exports(build_report_content(data, SETTINGS | options, includes_all_terms=True))


@pytest.mark.parametrize("tokenizer", ["words", "classic"])
@pytest.mark.parametrize("identifier", IDENTIFIERS)
def test_frequent_identifier_and_its_fragments_are_private(identifier, tokenizer):
    data = build_csv([(f"reach {identifier} n{row}", identifier) for row in range(20)])
    run = Study(data).run(Settings(**SETTINGS, tokenizer=tokenizer))
    counts = mark_private_terms(run.model, run).counts

    def list_public_terms(term_counts):
        return set(term_counts.vocabulary.terms.filter(~term_counts.private_mask).to_pylist())

    assert list_public_terms(counts.term_counts) == {"good", "fine", "awful", "trip", "reach"}
    assert list_public_terms(counts.category_counts["city"]) == {"x", "y"}


def test_income_band_is_not_an_identifier():
    content = build_report_content(build_csv([(f"n{row}", "25000-49999") for row in range(5)]), SETTINGS)
    assert "25000-49999" in read_archive_text(build_workbook(content))


def test_model_file_export_omits_rare_tokens():
    model = Study(build_csv([("zqsecret " * 100, "zqville")])).run(Settings(**SETTINGS)).model
    text = render_all_exports(ReportContent("model", load_model(serialize_model(model)), None))
    assert "zq" not in text
    assert "trip" in text


@pytest.mark.parametrize("shape", ["bell", "bins"])
def test_default_exports_omit_lone_class_mean_and_bin_edges(shape):
    rows = [f"{'ab'[row % 2]},{row * 10}.8642" for row in range(10, 50)]
    data = build_csv_lines("label,dose", [*rows, "c,123.8642"])
    overrides = {"label": "label", "kinds": {"dose": "number"}, "shapes": {"dose": shape}, "test_size": 0.0}
    private_value = "123.8642" if shape == "bell" else "0.864"
    for preset in ("briefing", "how-it-works"):
        edits = BriefingEdits(preset=preset)
        assert private_value not in render_all_exports(build_project_content(data, overrides, edits))
    assert private_value in render_all_exports(build_report_content(data, overrides, includes_all_terms=True))


def test_rounded_bins_keep_the_scores_of_an_example_at_an_edge():
    data = build_csv_lines("label,dose", [f"{'ab'[row > 30]},{row * 10}.1357" for row in range(10, 50)])
    overrides = {"label": "label", "kinds": {"dose": "number"}, "shapes": {"dose": "bins"}, "test_size": 0.0}
    model = build_report_content(data, overrides).source_model
    for edge in model.counts.transforms["dose"].edges:
        example = Example(values={"dose": edge})
        actual = ReportContent("model", model, None, example).explanation.scores
        assert actual.tolist() == explain_example(model, example).scores.tolist()


@pytest.mark.parametrize(
    ("row_count", "banned", "is_quoted"), [(5, (), True), (4, (), False), (5, ("suitcase",), False)]
)
def test_default_example_is_a_phrase_only_if_enough_distinct_rows_share_it(row_count, banned, is_quoted):
    planted_rows = [(f"n{row}! Where is my suitcase? Call 555 010 4477", "x") for row in range(row_count)] * 3
    example, caption = build_report_content(build_csv(planted_rows), SETTINGS | {"banned": banned}).worked_example
    assert (example.message == "Where is my suitcase") == is_quoted
    assert ("made up" in caption) == (row_count < 5)
    assert not any(word in example.message for word in (*banned, "555"))


def test_workbook_sums_private_category_values():
    content = build_report_content(build_csv([("n1", "p"), ("n2", "q"), ("n3", "q")]), SETTINGS)
    sheet = openpyxl.load_workbook(io.BytesIO(build_workbook(content)), data_only=True)["Categories"]
    *listed_rows, private_row = [row for row in sheet.values if row[0] == "city"]
    assert private_row[1:4] == ("(2 values not named)", 0, 3)
    assert [row[5] for row in listed_rows] == pytest.approx([(10 + 1) / (23 + 4)] * 2)


@pytest.mark.parametrize("has_rows", [True, False])
def test_synthetic_example_has_whole_values_in_whole_number_columns(has_rows):
    run = Study(SAMPLE_DATASETS["tips"].load_bytes()).run(Settings(label="time"))
    example = ReportContent("tips", run.model, run if has_rows else None).explanation.example
    assert example.values["size"] == 2


def test_model_file_omits_banned_word_and_its_pairs():
    data = build_csv([("call zqsecret today", "x")] * 3)
    model = Study(data).run(Settings(**SETTINGS, pairs=True, banned=("zqsecret",))).model
    content = serialize_model(model)
    assert "zqsecret" not in read_archive_text(content)
    example = Example("call zqsecret today", {"city": "x"})
    expected = explain_example(model, example)
    assert [term.feature for term in expected.terms] == ["call", "today", "city"]
    np.testing.assert_allclose(explain_example(load_model(content), example).scores, expected.scores, rtol=1e-12)
