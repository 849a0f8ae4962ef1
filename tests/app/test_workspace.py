"""What a workspace retains when its dataset or columns change, and its recovery from backups."""

import pytest
import streamlit as st

from nbcore import Settings
from nbcore.data.edits import Edit
from nbcore.data.example import Example
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.environment import START_FILE_ENV_VAR
from nbcore.persistence.model_file import serialize_model
from nbcore.persistence.project_file import serialize_project
from nbcore.training.project_test_file import attach_test_file
from nbcore.training.snapshot import RunSnapshot
from pages._ui.session.backups import get_missing_files
from pages._ui.session.current_example import get_current_example, set_current_example
from pages._ui.session.messages import pop_messages
from pages._ui.session.page_state import get_page_state
from pages._ui.session.recovery import discard_missing_files, forget_user_data, restore_backups, serialize_backups
from pages._ui.session.url_sync import PENDING_URL_STATE_KEY, apply_link
from pages._ui.session.workspace import (
    activate_workspace,
    append_edits,
    get_workspace,
    open_sample_dataset,
    update_settings,
)
from pages._ui.session.workspace_files import open_workspace_file
from pages._ui.views.decide.state import DecideState
from tests.support.app_test import create_app, get_page_text
from tests.support.paths import PAGES

INBOX = SAMPLE_DATASETS["inbox"].load_bytes()
TEST_ROWS = b"".join(INBOX.splitlines(keepends=True)[:40])
TIPS = SAMPLE_DATASETS["tips"].load_bytes()
EDIT = Edit("teach", label="spam", example=Example("a brand new offer"))


@pytest.fixture(autouse=True)
def state():
    """The session state outside a script run. Clearing it simulates a restart."""
    st.session_state.clear()
    yield st.session_state
    st.session_state.clear()


def restart_server(state):
    backups = serialize_backups()
    state.clear()
    assert restore_backups(backups)


def edit_workspace():
    update_settings(alpha=0.3, text_model="complement", seed=4)
    append_edits(EDIT)
    get_workspace().snapshots = (RunSnapshot("Run 1", Settings()),)
    return get_work()


def get_work():
    workspace = get_workspace()
    return workspace.title, workspace.settings, workspace.edits, workspace.snapshots


def test_sample_keeps_edits_across_switch_and_restart(state):
    expected = edit_workspace()
    open_sample_dataset("iris")
    update_settings(alpha=7)
    restart_server(state)
    assert (get_workspace().sample, get_workspace().settings.alpha, get_workspace().edits) == ("iris", 7, ())
    open_sample_dataset("inbox")
    assert get_work() == expected


def test_new_upload_has_default_model_and_replaced_file_gets_work_back():
    open_workspace_file(INBOX, "mail.csv")
    expected = edit_workspace()
    open_workspace_file(TIPS, "bills.csv")
    assert get_work() == ("bills.csv", Settings(seed=4), (), ())
    assert "“mail.csv” come back" in pop_messages()[-1][0]
    open_workspace_file(INBOX, "mail.csv")
    assert get_work() == expected


def test_uploading_open_project_file_reverts_to_saved_state():
    open_workspace_file(INBOX, "mail.csv")
    expected = edit_workspace()
    content = serialize_project(get_workspace())
    open_workspace_file(content, "work.nbmodel")
    append_edits(Edit("ban", term="free"))
    open_workspace_file(content, "work.nbmodel")
    assert get_work() == expected


def test_changed_file_does_not_get_edits_of_missing_file(state):
    open_workspace_file(INBOX, "mail.csv")
    expected = edit_workspace()
    restart_server(state)
    restart_server(state)
    assert get_missing_files().is_current
    open_workspace_file(INBOX.replace(b"free", b"gratis"), "mail.csv")
    assert (get_workspace().edits, get_missing_files()) == ((), None)
    assert "differs" in pop_messages()[-1][0]
    open_workspace_file(INBOX, "renamed.csv")
    assert get_work() == expected


@pytest.mark.parametrize("source", ["sample", "dataset", "model"])
def test_recovery_asks_for_test_file_too(state, source):
    content = serialize_model(get_workspace().model) if source == "model" else INBOX
    if source != "sample":
        open_workspace_file(content, "first")
    activate_workspace(attach_test_file(get_workspace(), TEST_ROWS, "test.csv"))
    update_settings(alpha=3)
    expected = get_work()
    restart_server(state)
    restart_server(state)
    if source != "sample":
        open_workspace_file(content, "first")
    assert [file.name for file in get_missing_files().remaining_files] == ["test.csv"]
    open_workspace_file(TEST_ROWS, "test.csv")
    assert (get_work(), get_workspace().run.evaluation.row_count, get_missing_files()) == (expected, 39, None)


def test_project_file_supplies_its_own_test_file(state):
    content = serialize_project(attach_test_file(get_workspace(), TEST_ROWS, "test.csv"))
    open_workspace_file(content, "work.nbmodel")
    expected = edit_workspace()
    restart_server(state)
    open_workspace_file(content, "work.nbmodel")
    assert (get_work(), get_missing_files()) == (expected, None)


def test_discarding_missing_test_file_opens_dataset_without_it(state):
    open_workspace_file(INBOX, "mail.csv")
    activate_workspace(attach_test_file(get_workspace(), TEST_ROWS, "test.csv"))
    restart_server(state)
    open_workspace_file(INBOX, "mail.csv")
    discard_missing_files()
    assert (get_work(), get_missing_files()) == (("mail.csv", Settings(), (), ()), None)


def test_launch_file_is_shared_and_needs_no_upload_after_restart(state, monkeypatch, tmp_path):
    (path := tmp_path / "mail.csv").write_bytes(INBOX)
    monkeypatch.setenv(START_FILE_ENV_VAR, str(path))
    initial_run = get_workspace().run
    expected = edit_workspace()
    restart_server(state)
    assert (get_work(), get_missing_files()) == (expected, None)
    forget_user_data()
    assert get_workspace().run is initial_run


@pytest.mark.parametrize("serialized", ["", "{}", '{"backups": 3}'])
def test_invalid_backups_are_ignored(serialized):
    assert not restore_backups(serialized)


@pytest.mark.usefixtures("use_app_entry_point")
def test_every_page_names_missing_file_instead_of_showing_sample(state):
    open_workspace_file(TIPS, "bills.csv")
    restart_server(state)
    app = create_app()
    app.session_state["missing_files"] = get_missing_files()
    app.run()
    for name in PAGES:
        text = get_page_text(app.switch_page(f"pages/{name}.py").run())
        assert "no longer has “bills.csv”" in text
        assert "Accuracy" not in text and "Inbox" not in text
    next(button for button in app.button if button.label == "Go on without it").click().run()
    assert "bills.csv" not in get_page_text(app)


def test_link_in_resumed_tab_asks_before_changing_user_file(state):
    open_workspace_file(INBOX, "mail.csv")
    expected = edit_workspace()
    apply_link({"sample": "own", "alpha": "9"}, is_resumed=True)
    assert (get_work(), state[PENDING_URL_STATE_KEY].overrides) == (expected, {"alpha": 9})


def test_excluding_column_keeps_typed_example_and_costs():
    open_sample_dataset("tips")
    columns = tuple(get_workspace().model.kinds)
    example = Example("", {"total_bill": 12.5, "tip": 3.25})
    set_current_example(example)
    get_page_state(DecideState).false_negative_cost = 20
    update_settings(features=tuple(column for column in columns if column != "tip"))
    assert get_current_example() == Example("", {"total_bill": 12.5})
    update_settings(features=columns)
    assert (get_current_example(), get_page_state(DecideState).false_negative_cost) == (example, 20)


def test_repeated_edit_is_appended_once():
    edit = Edit("drop", row=int(get_workspace().run.training.train_rows[0]))
    append_edits(edit)
    append_edits(edit)
    assert get_workspace().edits == (edit,)


@pytest.mark.usefixtures("use_app_entry_point")
def test_map_parameters_omit_column_names_of_user_file():
    open_workspace_file(TIPS, "bills.csv", label="time")
    app = create_app(get_workspace())
    app.query_params.update(x="2", y="1", view="3-D")
    app.switch_page("pages/map.py").run()
    assert [menu.value for menu in app.main.selectbox[-3:-1]] == ["tip", "total_bill"]
    assert get_workspace().page_parameters == {"map": {"x": "2", "y": "1", "view": "3-D"}}
