"""`nbexplain report FILE -o OUT.pptx`, read with python-pptx and rendered with LibreOffice."""

import io
import json
import re
import shutil
import subprocess
import zipfile

import numpy as np
import openpyxl
import pytest
from openxml_audit import OpenXmlValidator
from PIL import Image
from pptx import Presentation

from nbcore.charts.style import PALETTE
from nbcore.cli.main import run_command_line
from nbcore.data.briefing import BriefingEdits
from nbcore.data.example import Example
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.export.powerpoint import render_powerpoint
from nbcore.formatting.numbers import format_percent
from tests.integration.test_report import EDGE_CASES, private_file  # noqa: F401
from tests.support.report import build_project_content, build_report_content, get_slide_headlines

SPECIAL_NAMES = ["=1+1", "{=2+2}", "<b>R&D</b> $5 %{x}", "A class with a very long name " * 4 + "end", "日本語" * 12]
SPECIAL_CSV = "label,text\n" + "".join(
    f"{SPECIAL_NAMES[row % 5]},word{'abcde'[row % 5 if row % 7 else 0]} \x0b {'padding ' * 40} {row}\n"
    for row in range(150)
)
CASES = EDGE_CASES | {
    "special names": (SPECIAL_CSV.encode(), {"label": "label", "kinds": {"text": "text"}}),
    "iris": (SAMPLE_DATASETS["iris"].load_bytes(), {}),
}


def list_shapes(pptx_bytes):
    return [shape for slide in Presentation(io.BytesIO(pptx_bytes)).slides for shape in slide.shapes]


def convert_to_pdf(paths, output_directory):
    if not (shutil.which("soffice") and shutil.which("pdftotext")):
        pytest.skip("LibreOffice or Poppler is not installed")
    profile_option = f"-env:UserInstallation={(output_directory / 'profile').as_uri()}"
    command = ["soffice", profile_option, "--headless", "--convert-to", "pdf", "--outdir", output_directory, *paths]
    subprocess.run(command, check=True, capture_output=True, timeout=600)


def extract_pdf_text(path, *options):
    return subprocess.run(["pdftotext", *options, path, "-"], check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize("case_name", CASES)
def test_every_headline_is_a_title_placeholder_with_notes(case_name):
    content = build_report_content(*CASES[case_name], includes_rows=True)
    slides = Presentation(io.BytesIO(render_powerpoint(content))).slides
    expected_titles = {" ".join(headline.split()) for headline in get_slide_headlines(content).values()}
    assert {slide.shapes.title.text for slide in slides} == expected_titles
    assert all(slide.notes_slide.notes_text_frame.text for slide in slides)


@pytest.mark.parametrize(("case_name", "preset"), [("special names", BriefingEdits().preset), ("iris", "how-it-works")])
def test_file_conforms_to_the_open_xml_schema(case_name, preset, tmp_path):
    content = build_project_content(*CASES[case_name], BriefingEdits(preset=preset), includes_rows=True)
    (path := tmp_path / "slides.pptx").write_bytes(render_powerpoint(content))
    assert [(error.part_uri, error.description) for error in OpenXmlValidator().validate(path).errors] == []
    figures = [shape for shape in list_shapes(path.read_bytes()) if shape.has_chart or shape.has_table]
    assert figures and all(shape.element.xpath(".//p:cNvPr/@descr") for shape in figures)


def test_map_has_shading_and_colored_points_and_curves_have_histograms():
    content = build_project_content(*CASES["iris"], BriefingEdits(preset="how-it-works"), includes_rows=True)
    charts = [shape.chart for shape in list_shapes(render_powerpoint(content)) if shape.has_chart]
    curves, surface = (chart for chart in charts if chart.element.xpath(".//c:scatterChart"))
    assert len(curves.element.xpath(".//c:ser//a:ln//a:alpha")) == 3
    [image_id] = surface.element.xpath(".//c:plotArea/c:spPr//a:blip/@r:embed")
    pixels = np.asarray(Image.open(io.BytesIO(surface.part.related_part(image_id).blob)))
    # Setosa (blue) has the smallest petals, and virginica (green) the largest.
    assert (pixels[-1, 0].argmax(), pixels[0, -1].argmax()) == (2, 1)
    marker_colors = set(surface.element.xpath(".//c:marker/c:spPr/a:solidFill/a:srgbClr/@val"))
    assert marker_colors >= {color[1:].upper() for color in PALETTE[:3]}


def test_right_to_left_message_has_its_direction_and_no_isolates():
    data = "label,text\n" + "".join(f"جيد,صباح الخير {row}\nسيء,يوم حزين {row}\n" for row in range(40))
    content = build_report_content(data.encode(), {"label": "label"}, example=Example("صباح الخير"))
    frames = [shape.text_frame for shape in list_shapes(render_powerpoint(content)) if shape.has_text_frame]
    right_to_left_texts = {text for frame in frames for text in frame._txBody.xpath("a:p[a:pPr/@rtl=1]/a:r/a:t/text()")}
    assert right_to_left_texts == {"“صباح الخير”"}
    assert not any(re.search("[\u2068\u2069]", frame.text) for frame in frames)


def test_chart_workbooks_store_class_names_as_text():
    shapes = list_shapes(render_powerpoint(build_report_content(*CASES["special names"])))
    workbooks = [shape.chart.part.chart_workbook.xlsx_part.blob for shape in shapes if shape.has_chart]
    cells = [cell for blob in workbooks for row in openpyxl.load_workbook(io.BytesIO(blob)).active for cell in row]
    assert set(SPECIAL_NAMES[:3]) <= {cell.value for cell in cells}
    assert "f" not in {cell.data_type for cell in cells}


def test_default_export_omits_private_values(private_file, tmp_path):  # noqa: F811
    def read_export(*options):
        run_command_line(["report", str(private_file), "--label", "label", "-o", str(tmp_path / "a.pptx"), *options])
        with zipfile.ZipFile(tmp_path / "a.pptx") as archive:
            return b"".join(archive.read(name) for name in archive.namelist() if name.endswith(".xml")).lower()

    assert not re.search(rb"secret|client\d", read_export())
    assert re.search(rb"client\d", read_export("--examples"))


def test_rendered_text_stays_on_slide_and_figures_equal_evaluate(tmp_path, capsys):
    (data_path := tmp_path / "inbox.csv").write_bytes(SAMPLE_DATASETS["inbox"].load_bytes())
    run_command_line(["evaluate", str(data_path), "--json"])
    evaluation = json.loads(capsys.readouterr().out)
    run_command_line(["report", str(data_path), "-o", str(tmp_path / "inbox.pptx")])
    for case_name in ("special names", "table", "500 classes"):
        content = build_report_content(*CASES[case_name], includes_rows=True)
        (tmp_path / f"{case_name}.pptx").write_bytes(render_powerpoint(content))
    paths = list(tmp_path.glob("*.pptx"))
    convert_to_pdf(paths, tmp_path)

    for path in paths:
        # pdftotext omits words outside the page, so a missing word also counts as overflow.
        pages = extract_pdf_text(path.with_suffix(".pdf"), "-bbox").split("<page ")[1:]
        for page, slide in zip(pages, Presentation(path).slides, strict=True):
            boxes = re.findall(r'xMin="(.+?)" yMin="(.+?)" xMax="(.+?)" yMax="(.+?)"', page)
            left, top, right, bottom = (list(map(float, values)) for values in zip(*boxes, strict=True))
            assert min(left) >= 30 and max(right) <= 930 and min(top) >= 10 and max(bottom) <= 535
            texts = [shape.text_frame.text for shape in slide.shapes if shape.has_text_frame]
            assert all(word in page for text in texts for word in re.findall(r"\b[a-z]{4,12}\b", text))

    assert format_percent(evaluation["accuracy"]) in extract_pdf_text(tmp_path / "inbox.pdf")
    tables = [shape.table for shape in list_shapes((tmp_path / "inbox.pptx").read_bytes()) if shape.has_table]
    [matrix] = [table for table in tables if table.cell(1, 0).text == "It really was"]
    counts = [[int(cell.text.split()[0]) for cell in list(row.cells)[1:]] for row in list(matrix.rows)[2:]]
    assert counts == evaluation["confusion"]


def test_wrapped_class_names_are_whole_in_legends_and_headings():
    names = ["EconomyPassengersOnShortHaulFlights", "Passengers on long flights at night", "日本語" * 12]
    data = "label,seat\n" + "".join(f"{names[row % 3]},s{row % 3}\n" for row in range(90))
    content = build_report_content(data.encode(), {"label": "label", "features": ["seat"]})
    shapes = list_shapes(render_powerpoint(content))
    assert set(names) <= {series.name for shape in shapes if shape.has_chart for series in shape.chart.series}
    headings = [shape.text for shape in shapes if shape.has_text_frame and re.search("[◀▶]", shape.text)]
    assert [heading.strip("◀▶ ") in names for heading in headings] == [True, True]
