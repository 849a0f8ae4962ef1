"""The split controls, and every page under each way of choosing the test rows."""

import json
import re

import pytest

from nbcore.environment import START_FILE_ENV_VAR, START_SETTINGS_ENV_VAR
from nbcore.settings import Settings
from nbcore.training.project_test_file import attach_test_file
from nbcore.training.study import Study
from pages._ui.session.workspace import Workspace
from tests.support.app_test import create_app, get_page_text
from tests.support.tickets import build_tickets_csv

pytestmark = pytest.mark.usefixtures("use_app_entry_point")
TICKETS = build_tickets_csv()
TEST_DATA = build_tickets_csv(30, seed=1, teams=("billing", "login", "post"))


def create_workspace(data=TICKETS, **values):
    return Workspace(Study(data, "tickets.csv"), "tickets.csv", Settings(label="label", **values))


def select_in_sidebar(app, key, value):
    app.session_state["more_settings"] = True
    app.run()
    next(widget for widget in (*app.selectbox, *app.radio) if widget.key == key).set_value(value)
    app.session_state["more_settings"] = True
    return get_page_text(app.run())


@pytest.mark.parametrize(
    "values", [{}, {"split": "time", "split_column": "sent"}, {"split": "group", "split_column": "customer"}]
)
def test_every_view_renders(values):
    workspace = create_workspace(**values)
    app = create_app(workspace if values else attach_test_file(workspace, TEST_DATA, "test.csv")).run()
    pages = ["data", "evaluate", "decide", "experiment", "explain", "parameters", "present", "handouts", "keep"]
    for page in pages if not values else ["experiment"]:
        assert get_page_text(app.switch_page(f"pages/{page}.py").run())
        for view in app.segmented_control[0].options if app.segmented_control else ():
            assert get_page_text(app.segmented_control[0].set_value(view).run())


def test_sidebar_asks_for_the_column_and_the_date_order():
    data = re.sub(rb"2025-0(\d)-\d(\d)", rb"1\1/0\1/2025", TICKETS).replace(b",13/", b",05/").replace(b",14/", b",06/")
    workspace = create_workspace(data)
    app = create_app(workspace)
    select_in_sidebar(app, "setting_split", "group")
    assert workspace.settings.split == "stratified"
    assert "No “customer” is both learnt from" in select_in_sidebar(app, "setting_split_column", "customer")
    select_in_sidebar(app, "setting_split", "time")
    assert workspace.settings.split == "group"
    assert "latest rows by “sent”, whose dates cover" in select_in_sidebar(app, "setting_day_first", True)
    assert not [widget for widget in app.number_input if widget.label == "Seed"]
    app.sidebar.selectbox[0].set_value("iris").run()
    assert app.session_state["workspace"].settings.split == "stratified"
    assert app.session_state["workspace"].sample == "iris"


def test_one_click_adopts_the_named_splits():
    app = create_app(create_workspace()).run().switch_page("pages/data.py").run()
    next(button for button in app.button if button.label == "Use the file’s own splits").click().run()
    assert "The test is the 24 rows that “split” marks as test" in get_page_text(app)


def test_launcher_opens_a_test_path_and_a_link_does_not(tmp_path, monkeypatch):
    (tmp_path / "train.csv").write_bytes(TICKETS)
    (tmp_path / "test.csv").write_bytes(TEST_DATA)
    monkeypatch.setenv(START_FILE_ENV_VAR, str(tmp_path / "train.csv"))
    app = create_app()
    app.query_params["test_file"] = str(tmp_path / "test.csv")
    assert "This link is damaged" in get_page_text(app.run())
    assert app.session_state["workspace"].settings.test_file is None

    monkeypatch.setenv(START_SETTINGS_ENV_VAR, json.dumps({"test_file": str(tmp_path / "test.csv")}))
    app = create_app()
    app.query_params["alpha"] = "2"
    app.run().switch_page("pages/data.py").run()
    assert "120 to learn from and 30 to test on" in get_page_text(app)
    next(button for button in app.button if button.label == "Remove the test file").click().run()
    assert "96 to learn from and 24 to test on" in get_page_text(app)
