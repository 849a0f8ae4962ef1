"""The For whom, Other models and Next steps views of the Decide page."""

import pytest

from nbcore.settings import Settings
from nbcore.training.pretrained_study import PretrainedStudy
from nbcore.training.study import Study
from pages._ui.session.workspace import Workspace
from pages._ui.views.decide.state import DecideState
from tests.support.app_test import create_app, get_chart_figures, get_page_text
from tests.support.decision_tables import build_confused_class_csv, build_region_csv, build_sparse_message_csv
from tests.support.result_views import EDGE_CASES, assert_view_valid

SETTINGS = Settings(label="label")


def open_view(view, study, settings=SETTINGS):
    workspace = Workspace(study, "data", settings, page_states={DecideState: DecideState(view=view)})
    return create_app(workspace).switch_page("pages/decide.py").run()


def click_button(app, label):
    return next(button for button in app.button if button.label == label).click().run()


@pytest.mark.parametrize("case", sorted(EDGE_CASES.keys() - {"two rows", "no test rows"}))
def test_views_render_edge_cases(case):
    data, settings = EDGE_CASES[case]
    app = open_view("For whom", Study(data), settings)
    assert_view_valid(app, expected_chart_count=1)
    assert_view_valid(app.segmented_control[0].set_value("Next steps").run(), expected_chart_count=0)
    app.segmented_control[0].set_value("Other models").run()
    click_button(app, "Train the other models")
    has_one_training_class = case == "one test row"
    assert ("at least two classes" in get_page_text(app)) == has_one_training_class
    assert_view_valid(app, expected_chart_count=int(not has_one_training_class))


def test_slice_view_opens_on_the_weakest_slice_and_lists_the_selected_one():
    app = open_view("For whom", Study(build_region_csv()))
    assert "rows where “region” is “north”, mistakes first" in get_page_text(app)
    app.main.selectbox[0].set_value("day").run()
    app.main.selectbox[1].set_value("2025-03").run()
    assert "rows where “day” is in 2025-03" in get_page_text(app)
    assert len(get_chart_figures(app)[0]["data"][0]["x"]) == 6


def test_model_file_gets_the_slice_view_only():
    model = Study(build_region_csv()).get_model(SETTINGS)
    app = open_view("For whom", PretrainedStudy(model, build_region_csv(seed=1)), model.settings)
    assert "falls behind where “region” is “north”" in get_page_text(app)
    assert not {"Other models", "Next steps"} & set(app.segmented_control[0].options)


def test_buttons_take_their_steps():
    app = open_view("Next steps", Study(build_confused_class_csv()))
    workspace = app.session_state["workspace"]
    click_button(app, "Merge them")
    assert workspace.model.classes == ("a or b", "c")
    assert "What should we do next?" in get_page_text(app)
    click_button(app, "Correct them")
    assert workspace.model.calibration
    assert "Correct them" not in [button.label for button in app.button]


@pytest.mark.usefixtures("use_app_entry_point")
@pytest.mark.parametrize(
    ("label", "expected_text"),
    [
        ("List them", "Only the 25 surest are listed"),
        ("Start the search", "Left-out accuracy"),
        ("See the curve", "Would more rows help?"),
    ],
)
def test_buttons_open_other_pages(label, expected_text):
    study = Study(build_sparse_message_csv() if label != "List them" else build_confused_class_csv())
    assert expected_text in get_page_text(click_button(open_view("Next steps", study), label))
