"""The calibration's offer, adoption and weights on the dashboard."""

import html

import pytest

from nbcore import Settings, Study
from nbcore.data.example import Example
from nbcore.formatting.numbers import format_class_probability
from nbcore.inspection.explanation import explain_example
from nbcore.training.pretrained_study import PretrainedStudy
from pages._ui.session.workspace import Workspace
from pages._ui.views.parameters.state import ParametersState
from tests.support.app_test import create_app, get_page_text
from tests.support.synthetic import build_csv_lines

pytestmark = pytest.mark.usefixtures("use_app_entry_point")

# The words of a message always occur together, and a quarter of the labels contradict them.
MESSAGES = ("red green blue pink", "one two three four")
DATA = build_csv_lines(
    "label,text", [f"{'ab'[(row % 2) ^ (row % 8 < 2)]},{MESSAGES[row % 2]} u{row}" for row in range(200)]
)
SETTINGS = Settings(label="label", kinds={"text": "text"})
EXAMPLE = Example(MESSAGES[0])
ADOPT_LABEL = "Correct the percentages"


def open_page(page, study=None, settings=SETTINGS):
    workspace = Workspace(study or Study(DATA), "data", settings, example=EXAMPLE)
    return create_app(workspace).run().switch_page(f"pages/{page}.py").run(), workspace


def list_buttons(app, label):
    return [button for button in app.button if button.label == label]


def test_explain_offers_the_calibrated_probability_and_one_click_adopts_it():
    calibrated = explain_example(Study(DATA).run(SETTINGS.with_changes(calibrate=True)).model, EXAMPLE)
    assert calibrated.posterior[0] == pytest.approx(0.75, abs=0.05)
    expected = format_class_probability(calibrated.scores, 0)
    app, workspace = open_page("explain")
    assert f"counted twice, it is {expected}." in get_page_text(app)
    list_buttons(app, ADOPT_LABEL)[0].click().run()
    assert workspace.model.calibration
    assert expected in get_page_text(app)
    assert not list_buttons(app, ADOPT_LABEL)
    app.sidebar.toggle(key="setting_calibrate").set_value(False).run()
    assert workspace.model.calibration is None


def test_why_naive_links_to_the_weights():
    app, _ = open_page("explain")
    app.button_group[0].set_value("Training rows").run()
    app.radio[0].set_value("Why “naive”").run()
    list_buttons(app, "See how much each word should count")[0].click().run()
    assert "These weights are not in use yet" in get_page_text(app)
    assert app.button_group[0].key.startswith(ParametersState.__name__)


@pytest.mark.parametrize("calibrate", [False, True])
def test_model_file_keeps_its_calibration_and_is_offered_none(calibrate):
    model = Study(DATA).run(SETTINGS.with_changes(calibrate=calibrate)).model
    app, _ = open_page("explain", PretrainedStudy(model), model.settings.with_changes(alpha=3))
    assert not list_buttons(app, ADOPT_LABEL)
    assert len(app.sidebar.toggle) == calibrate
    assert ("stays as it was fitted, at alpha 1 " in html.unescape(get_page_text(app))) == calibrate
