"""Every view of the Probability map and Parameters pages on edge-case tables."""

import base64
import re

import numpy as np
import pytest

from nbcore.data.example import Example
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.formatting.numbers import format_percent
from nbcore.persistence.url_state import USER_FILE_KEY
from nbcore.settings import Settings
from nbcore.training.pretrained_study import PretrainedStudy
from nbcore.training.study import Study
from pages._ui.session.navigation import NavigationState
from pages._ui.session.workspace import Workspace
from pages._ui.views.map.state import MapState, SelectedPoint
from pages._ui.views.parameters.state import ParametersState
from tests.support.app_test import create_app, get_chart_figures, get_page_html
from tests.support.assertions import KINDS, build_mixed_table, encode_csv
from tests.support.edge_cases import MARKUP_STRINGS

IRIS_CSV = SAMPLE_DATASETS["iris"].load_bytes()
TIPS_CSV = SAMPLE_DATASETS["tips"].load_bytes()
MIXED_CSV = encode_csv(build_mixed_table(200))
XY_SETTINGS = Settings(label="label", features=("x", "y"), kinds={"x": "number", "y": "number"})


def build_csv(rows, header=("x", "y", "label")):
    return "\n".join(",".join(map(str, row)) for row in [header, *rows]).encode()


CONSTANT_Y_CSV = build_csv([(row, 7, "ab"[row % 2]) for row in range(9)])
EDGE_CASES = {
    "two rows": (build_csv([(1, 2, "a"), (3, 5, "b")]), XY_SETTINGS),
    "untrained class": (
        build_csv([(1, 2, "a"), (3, 5, "b"), (4, 1, "c")]),
        XY_SETTINGS.with_changes(split="shuffle", test_size=0.3),
    ),
    "no complete row": (build_csv([(1, "", "a"), ("", 2, "a"), (3, "", "b"), ("", 5, "b")]), XY_SETTINGS),
    "constant": (CONSTANT_Y_CSV, XY_SETTINGS),
    "one bin": (CONSTANT_Y_CSV, XY_SETTINGS.with_changes(shapes={"y": "bins"})),
    "outlier": (build_csv([(row**2, 1e140 if row == 3 else row, "ab"[row % 2]) for row in range(40)]), XY_SETTINGS),
    "no test rows": (IRIS_CSV, Settings(test_size=0)),
    "one feature": (TIPS_CSV, Settings(label="time", features=("tip",))),
    "alpha 0": (TIPS_CSV, Settings(label="day", alpha=0, shapes={"tip": "bins", "size": "bins", "total_bill": "log"})),
    "complement": (MIXED_CSV, Settings(label="label", kinds=KINDS, text_model="complement", threshold=0.2)),
    "markup": (
        build_csv(
            [(2**row, 2**row + row % 5, MARKUP_STRINGS[row % 2], MARKUP_STRINGS[row % 3]) for row in range(60)],
            header=[*MARKUP_STRINGS, "label"],
        ),
        Settings(label="label", features=tuple(MARKUP_STRINGS), kinds=dict.fromkeys(MARKUP_STRINGS[:2], "number")),
    ),
    "500 classes": (build_csv((row % 500 + row % 3, row % 41, f"c{row % 500}") for row in range(2500)), XY_SETTINGS),
}
# These have fewer than two numeric columns that vary.
CASES_WITHOUT_MAP = {"constant", "one bin", "one feature"}
PAGE_SCRIPTS = {MapState: "pages/map.py", ParametersState: "pages/parameters.py"}


def open_page(study, settings, state):
    """Open the page that `state` belongs to. The page mutates `state` in place."""
    workspace = Workspace(study, "data", settings, page_states={type(state): state})
    return create_app(workspace, PAGE_SCRIPTS[type(state)]).run()


def assert_page_valid(app, expected_chart_count):
    assert not re.search(r"\bnan\b|n/a|<b>x</b>", get_page_html(app))
    figures = get_chart_figures(app)
    assert len(figures) == expected_chart_count
    for figure in figures:
        assert figure["data"]
        assert "<b>x" not in str(figure)
        if isinstance(z := figure["data"][0].get("z"), dict):
            assert np.isfinite(np.frombuffer(base64.b64decode(z["bdata"]), z["dtype"])).all()
        ranges = [axis["range"] for axis in figure["layout"].values() if isinstance(axis, dict) and "range" in axis]
        # The rows of a bar chart run downward, so its range is reversed.
        assert all(abs(end - start) > 0 for start, end in ranges)


def assert_map_views_valid(study, settings, *, has_map):
    states = [
        MapState(),
        MapState(view="One class", is_normalized=False, reference_row=("typical", 0), mesh_steps=10),
        MapState(view="3-D", mesh_steps=20),
    ]
    for state in states:
        app = open_page(study, settings, state)
        assert_page_valid(app, expected_chart_count=1)
        assert ("A map needs two number columns" not in get_page_html(app)) == has_map


@pytest.mark.usefixtures("use_app_entry_point")
@pytest.mark.parametrize("is_sample", [True, False])
def test_example_map_is_adopted_without_losing_the_text_dataset(is_sample):
    study = Study(SAMPLE_DATASETS["inbox"].load_bytes())
    settings = Settings(threshold=0.7, banned=("free",))
    app = create_app(None if is_sample else Workspace(study, "data", settings)).run()
    workspace = app.session_state["workspace"]
    workspace.settings, workspace.example = settings, Example("typed by the user")
    app.switch_page("pages/map.py").run()
    next(menu for menu in app.selectbox if menu.label == "Across").set_value("sepal width (cm)").run()
    assert get_chart_figures(app)[0]["layout"]["xaxis"]["title"]["text"] == "sepal width (cm)"
    assert "An example" in get_page_html(app) and app.session_state["workspace"] is workspace

    [adopt_button] = app.main.button
    adopt_button.click().run()
    assert app.session_state["workspace"].sample == "iris" and "An example" not in get_page_html(app)
    assert get_chart_figures(app)[0]["layout"]["xaxis"]["title"]["text"] == "sepal width (cm)"

    app.sidebar.selectbox[0].set_value("inbox" if is_sample else USER_FILE_KEY).run()
    restored = app.session_state["workspace"]
    assert (restored.settings, restored.example) == (settings, Example("typed by the user"))


def assert_parameter_views_valid(study, settings):
    state = ParametersState(view="Other columns")
    app = open_page(study, settings, state)

    def get_column_menu():
        return next(menu for menu in app.selectbox if menu.label.startswith("Column"))

    for column in get_column_menu().options[:4]:
        state.column = column
        assert_page_valid(app.run(), expected_chart_count=1)
        assert get_column_menu().value == column
    has_numbers = "number" in app.session_state["workspace"].model.kinds.values()
    # Without numeric columns, Assumptions is not offered and the page falls back to the chart of one column.
    chart_counts = {"Ranking": 1, "Assumptions": 0 if has_numbers else 1, "Sheet": 0}
    for view, chart_count in chart_counts.items():
        state.column_view = view
        assert_page_valid(app.run(), chart_count)
    assert len(app.dataframe[0].value) >= 2


@pytest.mark.parametrize("case", EDGE_CASES)
def test_views_render_edge_cases(case):
    data, settings = EDGE_CASES[case]
    assert_map_views_valid(Study(data), settings, has_map=case not in CASES_WITHOUT_MAP)
    assert_parameter_views_valid(Study(data), settings)


@pytest.mark.parametrize("case", ["two rows", "alpha 0", "complement", "constant"])
def test_views_render_a_model_file_without_rows(case):
    data, settings = EDGE_CASES[case]
    model = Study(data).run(settings).model
    assert_map_views_valid(PretrainedStudy(model), model.settings, has_map=case not in CASES_WITHOUT_MAP)
    assert_parameter_views_valid(PretrainedStudy(model), model.settings)


@pytest.mark.parametrize(
    ("file_name", "label", "has_map"),
    [
        ("titanic.csv", "Survived", True),
        ("agaricus-lepiota.data", "column_1", False),
        ("weather.numeric.arff", None, True),
    ],
)
def test_views_render_real_files(real_data, file_name, label, has_map):
    data = (real_data / file_name).read_bytes()
    assert_map_views_valid(Study(data), Settings(label=label), has_map=has_map)
    assert_parameter_views_valid(Study(data), Settings(label=label))


def test_map_offers_a_numeric_sample_for_text_data():
    app = open_page(Study(SAMPLE_DATASETS["inbox"].load_bytes()), Settings(), MapState())
    assert "your data has none" in get_page_html(app)
    app.button[0].click().run()
    assert re.search(r"With only “petal .*” and “petal .*; with all 4 columns", get_page_html(app))


def test_map_caption_reports_sampled_points():
    data, settings = EDGE_CASES["500 classes"]
    assert "sample: 700 of 2,500 rows" in get_page_html(open_page(Study(data), settings, MapState()))


def test_axis_menu_swaps_axes_when_the_other_column_is_selected():
    app = open_page(Study(IRIS_CSV), Settings(), MapState())
    x_column, y_column = (menu.value for menu in app.selectbox[:2])
    app.selectbox[0].set_value(y_column).run()
    assert [menu.value for menu in app.selectbox[:2]] == [y_column, x_column]


def test_point_inspector_opens_its_coordinates_and_fixed_values_in_explain():
    state = MapState(axis_columns={"x": "tip", "y": "size"})
    app = open_page(Study(TIPS_CSV), Settings(label="time"), state)
    app.selectbox[2].select_index(1).run()
    app.number_input[0].set_value(40.0).run()
    app.button[0].click().run()
    workspace = app.session_state["workspace"]
    _, reference_row = state.reference_row
    fixed_values = workspace.run.training.get_example(reference_row).values
    assert workspace.example == Example(values=fixed_values | {"tip": 40.0})
    assert app.session_state["redirect"] == "explain"
    assert workspace.page_states[NavigationState].return_page == "map"
    assert get_chart_figures(app)[0]["layout"]["xaxis"]["range"][1] > 40


@pytest.mark.parametrize(
    ("treatment_label", "undo_label"), [("Use a log", "Back to"), ("Use bins", "Back to"), ("Leave it out", "Put")]
)
def test_treatment_button_previews_its_accuracy_and_can_be_undone(real_data, treatment_label, undo_label):
    study = Study((real_data / "titanic.csv").read_bytes())
    app = open_page(study, Settings(label="Survived"), ParametersState(column_view="Assumptions"))
    workspace = app.session_state["workspace"]
    initial_scores = workspace.run.test_scores

    treatment_button = next(button for button in app.button if button.label.startswith(treatment_label))
    treatment_button.click().run()
    assert format_percent(workspace.run.evaluation.accuracy) in treatment_button.label
    assert not np.allclose(workspace.run.test_scores, initial_scores)
    assert workspace.page_states[ParametersState].column_view == "Assumptions"

    next(button for button in app.button if button.label.startswith(undo_label)).click().run()
    np.testing.assert_allclose(workspace.run.test_scores, initial_scores)


def test_one_class_map_shows_the_arithmetic_of_an_unlikely_class():
    data = build_csv((10 * (row % 6) + row % 5, row % 7, f"c{row % 6}") for row in range(90))
    state = MapState(view="One class", axis_columns={"x": "x", "y": "y"}, class_index=5)
    state.selected_points["x", "y"] = SelectedPoint(2, 3)
    probe_html = get_page_html(open_page(Study(data), XY_SETTINGS, state), containing="nb-probe")
    assert re.findall(r"<bdi>(.*?)</bdi>", probe_html) == ["c0", "c1", "c5"]
