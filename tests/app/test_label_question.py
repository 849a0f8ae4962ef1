"""The dashboard asks for the label before it shows a score, if the inference is a close call."""

import numpy as np
import pytest

from nbcore.settings import Settings
from nbcore.training.study import Study
from pages._ui.session.workspace import Workspace
from pages._ui.views.data.state import DataPageState
from tests.support.app_test import create_app, get_page_text
from tests.support.tables import encode_one_hot, generate_noise_texts, serialize_columns

pytestmark = pytest.mark.usefixtures("use_app_entry_point")

QUESTION = "Which column should the model predict?"
RNG = np.random.default_rng(0)
CONTENT = serialize_columns(
    {
        "plan": RNG.choice(["free", "paid"], 100),
        "size": RNG.normal(size=100),
        "channel": RNG.choice(["web", "shop", "phone"], 100),
        "region": RNG.choice(["north", "south"], 100),
    }
)


def run_app(settings):
    return create_app(Workspace(Study(CONTENT, "accounts.csv"), "accounts.csv", settings)).run()


def test_close_call_hides_the_score_on_every_page_until_it_is_answered():
    app = run_app(Settings())
    for page in ("home", "present", "data", "evaluate"):
        text = get_page_text(app.switch_page(f"pages/{page}.py").run())
        assert QUESTION in text
        assert "Accuracy" not in text
    assert "2 different values" in text
    text = get_page_text(app.button(key="label_candidate_1").click().run())
    assert QUESTION not in text
    assert "Accuracy" in text
    assert app.session_state["workspace"].model.classes == ("free", "paid")


def test_another_column_can_be_chosen():
    app = run_app(Settings())
    app.main.selectbox[0].select("channel").run()
    assert app.session_state["workspace"].settings.label == "channel"
    assert QUESTION not in get_page_text(app)


def test_chosen_label_is_not_questioned():
    assert QUESTION not in get_page_text(run_app(Settings(label="region")))


def test_automatic_label_restores_a_one_hot_label():
    content = serialize_columns({"text": generate_noise_texts(90), **encode_one_hot(["red", "green", "blue"] * 30)})
    workspace = Workspace(Study(content, "colors.csv"), "colors.csv", Settings(label="red"))
    workspace.page_states[DataPageState] = DataPageState(view="Columns")
    app = create_app(workspace).run().switch_page("pages/data.py").run()
    next(button for button in app.button if button.label == "Automatic label").click().run()
    assert app.session_state["workspace"].model.classes == ("blue", "green", "red")
