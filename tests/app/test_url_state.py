"""Opening the dashboard with query parameters."""

from dataclasses import replace

import pytest

from nbcore.datasets import SAMPLE_DATASETS
from nbcore.environment import START_FILE_ENV_VAR, START_SETTINGS_ENV_VAR
from nbcore.settings import Settings
from pages._ui.session.url_sync import PENDING_URL_STATE_KEY
from tests.support.app_test import create_app, get_page_html


def open_url(**parameters):
    app = create_app()
    app.query_params.update(parameters)
    assert not app.run().exception
    return app


def click_button(app, label):
    next(button for button in app.button if button.label == label).click().run()


@pytest.mark.parametrize(
    "parameters",
    [
        {"alpha": "-1"},
        {"alpha": "NaN"},
        {"alpha": "lots", "seed": "3"},
        {"sample": "retired"},
        {"text_model": "gaussian"},
        {"label": "<b>gone</b>"},
        {"priors": '{"eggs":1}'},
        {"stem": "klingon"},
        {"encoding": "morse"},
        {"example": '{"message":'},
        {"sample": "own", "seed": "1.5"},
    ],
    ids=str,
)
def test_url_with_invalid_value_opens_defaults_with_warning(parameters):
    app = open_url(**parameters)
    workspace = app.session_state["workspace"]
    assert (workspace.sample, workspace.settings) == ("inbox", Settings())
    assert "default settings are in use" in get_page_html(app, containing='class="nb-alert')
    assert "<b>gone" not in get_page_html(app, containing='class="nb-alert')


def test_url_reports_unknown_setting_but_not_tracking_parameters():
    app = open_url(sample="tips", smoothing="3", seed="4", utm_source="mail", chapter="2")
    assert app.session_state["workspace"].settings == Settings(label="time", seed=4)
    assert "no setting called “smoothing”," in get_page_html(app, containing='class="nb-alert')


def test_url_sample_download_requires_confirmation(monkeypatch):
    download_calls = []
    stub = replace(
        SAMPLE_DATASETS["sms"], load_bytes=lambda: download_calls.append(True) or SAMPLE_DATASETS["inbox"].load_bytes()
    )
    monkeypatch.setitem(SAMPLE_DATASETS, "sms", stub)
    app = open_url(sample="sms", alpha="0.25")
    assert (download_calls, app.session_state["workspace"].sample) == ([], "inbox")
    click_button(app, "Download and open it")
    workspace = app.session_state["workspace"]
    assert (download_calls, workspace.sample, workspace.settings.alpha) == ([True], "sms", 0.25)
    assert PENDING_URL_STATE_KEY not in app.session_state


def test_reload_keeps_launch_file_and_private_settings(monkeypatch, tmp_path):
    (path := tmp_path / "bills.csv").write_bytes(SAMPLE_DATASETS["tips"].load_bytes())
    monkeypatch.setenv(START_FILE_ENV_VAR, str(path))
    monkeypatch.setenv(START_SETTINGS_ENV_VAR, '{"label": "day", "alpha": 3, "catch": "Sun", "threshold": 0.2}')
    workspace = open_url(sample="own", seed="7").session_state["workspace"]
    assert workspace.title == "bills.csv"
    assert workspace.settings == Settings(label="day", seed=7, catch="Sun", threshold=0.2)
