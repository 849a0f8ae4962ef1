"""The Save and Score pages on edge-case data and model files."""

import pytest

from nbcore.datasets import SAMPLE_DATASETS
from nbcore.io.reader import read_table
from nbcore.persistence.model_file import load_model, serialize_model
from nbcore.settings import Settings
from nbcore.training.pretrained_study import PretrainedStudy
from nbcore.training.study import Study
from pages._ui.session.workspace import Workspace
from pages._ui.views.score.state import ScorePageState
from tests.support.app_test import create_app, get_page_html
from tests.support.assertions import build_mixed_table, encode_csv
from tests.support.edge_cases import MARKUP_CSV
from tests.support.paths import PAGES
from tests.support.synthetic import build_message_csv

TEXT_SETTINGS = Settings(label="label", kinds={"text": "text"})
MIXED_CSV = encode_csv(build_mixed_table(90))


EDGE_CASES = {
    "two rows": (build_message_csv([("a", "x"), ("b", "y")]), TEXT_SETTINGS),
    "alpha 0": (SAMPLE_DATASETS["inbox"].load_bytes(), Settings(alpha=0, threshold=0.9)),
    "complement": (MIXED_CSV, Settings(text_model="complement", shapes={"cost": "bins"})),
    "one feature": (MIXED_CSV, Settings(features=("size",))),
    "markup": (MARKUP_CSV, TEXT_SETTINGS),
    "500 classes": (
        build_message_csv((f"c{row % 500}", f"w{row % 499} v{row % 250}") for row in range(2500)),
        TEXT_SETTINGS,
    ),
}


def render_page(page, workspace):
    body = get_page_html(create_app(workspace).switch_page(f"pages/{page}.py").run())
    assert 'class="nb-alert error"' not in body and "<b>x</b>" not in body
    return body


@pytest.mark.parametrize("case", EDGE_CASES)
def test_save_and_score_pages_render_edge_cases(case):
    data, settings = EDGE_CASES[case]
    workspace = Workspace(Study(data), "<b>x</b>.csv", settings)
    assert "It holds your data" in render_page("keep", workspace)
    assert ("the model calls" in render_page("score", workspace)) == (case != "two rows")


@pytest.mark.parametrize("test_file", [b"", MIXED_CSV], ids=["without test rows", "with test rows"])
@pytest.mark.parametrize("page", PAGES)
def test_page_opens_on_model_file(page, test_file):
    model = load_model(serialize_model(Study(MIXED_CSV).run(Settings()).model))
    body = render_page(page, Workspace(PretrainedStudy(model, test_file), "model", model.settings))
    needs_rows = page in ("evaluate", "decide", "experiment") and not test_file
    assert ("needs labelled rows" in body) == needs_rows


def test_score_page_assigns_columns_in_menus():
    workspace = Workspace(Study(MIXED_CSV), "rows.csv", Settings(features=("size", "colour")))
    table = read_table(b"length,shade\n1000000,red\n1000003,green\n")
    workspace.page_states[ScorePageState] = ScorePageState("new.csv", table)
    app = create_app(workspace).switch_page("pages/score.py").run()
    assert "has no column called" in get_page_html(app)
    app.main.selectbox[0].select("shade").run()
    app.main.selectbox[1].select("length").run()
    assert "should hold numbers" in get_page_html(app)
    app.main.selectbox[0].select("length").run()
    assert app.main.selectbox[1].value is None
    app.main.selectbox[1].select("shade").run()
    assert "Of 2 rows" in get_page_html(app)


@pytest.mark.parametrize(
    ("class_count", "expected"),
    [(5, "2 “c0”, 2 “c1”, 2 “c2” and the rest something else."), (8, "2 “c0” and spreads the rest over 7 other")],
)
def test_score_headline_names_one_class_if_predictions_are_spread_out(class_count, expected):
    data = build_message_csv([(f"c{index}", f"word{index}") for index in range(class_count)] * 2)
    workspace = Workspace(Study(data), "rows.csv", TEXT_SETTINGS.with_changes(test_size=0))
    workspace.page_states[ScorePageState] = ScorePageState("new.csv", read_table(data))
    assert expected in render_page("score", workspace)
