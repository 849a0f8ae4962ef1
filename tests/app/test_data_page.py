"""The Data page's column and class tables, and display names on the other pages and in hand-outs."""

import html
import io
import json
import zipfile

import numpy as np
import pyarrow as pa
import pytest

from nbcore import Settings, Study
from nbcore.cli.main import run_command_line
from pages._ui.session.workspace import Workspace
from tests.support.app_test import create_app, get_page_text
from tests.support.assertions import encode_csv
from tests.support.result_views import get_component_data

RANDOM = np.random.default_rng(0)
CLASS_INDICES = RANDOM.integers(3, size=240)
DATA = encode_csv(
    pa.table(
        {
            "origage": (3 * CLASS_INDICES + RANDOM.normal(size=240) * 2).round(2),
            "origbill": [None, *RANDOM.lognormal(CLASS_INDICES[1:], 1.5).round(2)],
            "origcode": np.array(["p", "q", "r", "s"])[np.where(np.arange(240) % 60, CLASS_INDICES, 3)],
            "origtier": np.array(["1", "2", "3"])[CLASS_INDICES],
        }
    )
)
COLUMN_NAMES = {"origage": "Shown age", "origbill": "Shown bill", "origcode": "Shown code", "origtier": "Shown tier"}
SETTINGS = Settings(label="origtier", column_names=COLUMN_NAMES)


def open_page(page, settings=SETTINGS, data=DATA):
    return create_app(Workspace(Study(data, "rows.csv"), "rows.csv", settings)).run().switch_page(page).run()


def get_view_selector(app):
    return next((group for group in app.get("button_group") if group.label == "View"), None)


def get_table_rows(app):
    payloads = (json.loads(component.proto.json) for component in app.get("bidi_component"))
    return {row["id"]: row["cells"] for payload in payloads if "headers" in payload for row in payload["rows"]}


def get_visible_text(app):
    widgets = [*app.selectbox, *app.multiselect, *app.slider, *app.number_input, *app.button]
    widget_texts = [f"{widget.label} {getattr(widget, 'options', '')}" for widget in widgets]
    component_texts = [component.proto.json for component in app.main.get("bidi_component")]
    return " ".join(
        [get_page_text(app), *widget_texts, *(text for text in component_texts if "column_names" not in text)]
    )


def test_decisive_column_is_left_out_in_one_click_and_the_table_shows_it():
    app = open_page("pages/data.py")
    assert "“Shown code” alone gets" in get_page_text(app)
    next(button for button in app.button if button.label == "Leave it out").click().run()
    assert list(app.session_state["workspace"].model.kinds) == ["origage", "origbill"]
    assert "alone gets" not in get_page_text(app)
    get_view_selector(app).set_value("Columns").run()
    rows = get_table_rows(app)
    assert [cells[1]["value"] for cells in rows.values()] == ["number", "number", "left out", "label"]
    assert [cells[3].endswith("%") for cells in rows.values()] == [True, True, False, False]
    next(button for button in app.button if button.label == "Automatic roles").click().run()
    assert get_table_rows(app)["origcode"][1]["value"] == "category"


def test_count_block_is_one_row():
    counts = RANDOM.poisson(0.05, (300, 240)) + np.eye(300, 240, dtype=int)
    table = pa.table({f"w{index}": values for index, values in enumerate(counts)} | {"label": CLASS_INDICES})
    app = open_page("pages/data.py", Settings(label="label", class_map={"0": None}), encode_csv(table))
    get_view_selector(app).set_value("Columns").run()
    assert [cells[1]["value"] for cells in get_table_rows(app).values()] == ["count", "label"]


def test_class_menus_follow_a_new_positive_class():
    app = open_page("pages/map.py")
    get_view_selector(app).set_value(get_view_selector(app).options[1]).run()
    positive_class = app.session_state["workspace"].model.positive_class_index
    next(menu for menu in app.selectbox if menu.label == "Class").set_value((positive_class + 1) % 3).run()
    get_view_selector(app.switch_page("pages/data.py").run()).set_value("Classes").run()
    next(menu for menu in app.selectbox if menu.label == "The class to catch").set_value((positive_class + 2) % 3).run()
    app.switch_page("pages/map.py").run()
    assert next(menu for menu in app.selectbox if menu.label == "Class").value == (positive_class + 2) % 3


@pytest.mark.parametrize("page", ["home", "data", "parameters", "explain", "evaluate", "map", "experiment", "present"])
def test_every_view_shows_display_names_only(page):
    app = open_page(f"pages/{page}.py")
    selector = get_view_selector(app)
    # The table that sets the display names also shows the file's own.
    for view in [None] if selector is None else [view for view in selector.options if view != "Columns"]:
        if view:
            get_view_selector(app).set_value(view).run()
        text = get_visible_text(app)
        assert [column for column in COLUMN_NAMES if column in text] == [], view


@pytest.mark.parametrize("suffix", ["html", "xlsx"])
def test_handouts_show_display_names(suffix, tmp_path):
    data_path, output_path = tmp_path / "rows.csv", tmp_path / f"report.{suffix}"
    data_path.write_bytes(DATA)
    options = [f"--column-name={column}={name}" for column, name in COLUMN_NAMES.items()]
    assert run_command_line(["report", str(data_path), "--label", "origtier", "-o", str(output_path), *options]) == 0
    content = output_path.read_bytes()
    if suffix == "xlsx":
        archive = zipfile.ZipFile(io.BytesIO(content))
        content = b"".join(map(archive.read, archive.namelist()))
    text = html.unescape(content.decode())
    # The file's own names occur only in the list of settings, under `column_names` and `label`.
    assert [text.count(column) for column in COLUMN_NAMES] == [1, 1, 1, 2]
    assert text.count("Shown age") > 1


def test_overview_names_excluded_columns_once_and_preview_starts_with_label_and_text():
    rows = [f"{row},same,{'ab'[row % 2]} word number {row} here,{'ab'[row % 2]}" for row in range(40)]
    app = open_page("pages/data.py", Settings(), "\n".join(["id,source,text,label", *rows]).encode())
    text = get_page_text(app)
    assert "It predicts “label” from “text”. It leaves out “id” and “source”; see Columns for why." in text
    assert text.count("“source”") == 1
    get_view_selector(app).set_value("Rows").run()
    assert [column["name"] for column in get_component_data(app)["columns"]] == ["label", "text", "id", "source"]
