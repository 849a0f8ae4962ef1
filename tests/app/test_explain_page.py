"""The Explain page's defaults, form, tipping points and teaching."""

import pytest

from nbcore.data.example import Example
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.settings import Settings
from nbcore.training.study import Study
from pages._ui.session.workspace import Workspace
from pages._ui.views.explain.state import ExplainPageState
from pages._ui.widgets.threshold_preview import ThresholdPreviewState
from tests.support.app_test import create_app, get_page_text

TIPS_CSV = SAMPLE_DATASETS["tips"].load_bytes()


@pytest.fixture
def workspace():
    return Workspace(Study(TIPS_CSV), "data", Settings(label="day", features=("total_bill", "tip")))


def open_row(workspace, row_index, view=None):
    workspace.example, workspace.example_row = workspace.run.training.get_example(row_index), int(row_index)
    workspace.page_states.setdefault(ExplainPageState, ExplainPageState()).view = view
    return create_app(workspace, "pages/explain.py").run()


def find_widget(widgets, label):
    (widget,) = [widget for widget in widgets if widget.label.strip("` ") == label]
    return widget


def test_mistake_is_compared_with_its_true_class(workspace):
    run = workspace.run
    is_unlikely = (run.test_scores.argsort(axis=1)[:, :2] == run.training.test_labels[:, None]).any(axis=1)
    row_index = run.training.test_rows[is_unlikely][0]
    app = open_row(workspace, row_index)
    assert find_widget(app.selectbox, "Set against").value == run.training.labels[row_index]


def test_unknown_number_is_restored_with_its_row(workspace):
    app = open_row(workspace, 0)
    original = workspace.example
    find_widget(app.multiselect, "Unknown numbers").set_value(["tip"]).run()
    assert (workspace.example.values["tip"], workspace.example_row) == (None, None)
    find_widget(app.multiselect, "Unknown numbers").set_value(["tip", "total_bill"]).run()
    find_widget(app.multiselect, "Unknown numbers").set_value([]).run()
    assert (workspace.example, workspace.example_row) == (original, 0)

    find_widget(app.slider, "tip").set_value(7.0).run()
    find_widget(app.multiselect, "Unknown numbers").set_value(["tip"]).run()
    find_widget(app.multiselect, "Unknown numbers").set_value([]).run()
    assert (workspace.example.values["tip"], workspace.example_row) == (7.0, None)


def test_teach_view_declines_a_test_row_beforehand(workspace):
    app = open_row(workspace, workspace.run.training.test_rows[0], "Teach")
    assert "cannot be added" in get_page_text(app)
    assert "Instead, enter a new case" in get_page_text(app)
    assert "Teach it" not in [button.label for button in app.button]
    find_widget(app.slider, "tip").set_value(9.9).run()
    find_widget(app.button, "Teach it").click().run()
    assert len(workspace.edits) == 1


def test_threshold_preview_notice_lasts_until_it_is_applied(workspace):
    app = open_row(workspace, workspace.run.training.test_rows[0])
    assert "previewed threshold" not in get_page_text(app)
    workspace.page_states[ThresholdPreviewState] = ThresholdPreviewState(workspace.example, "Sun", 1e-9)
    assert "up, it is “Sun”" in get_page_text(app.run())
    find_widget(app.button, "Use this threshold").click().run()
    assert "previewed threshold" not in get_page_text(app)
    assert "Sun, " in get_page_text(app)


def test_edit_history_quotes_the_start_of_a_long_message():
    workspace = Workspace(Study(SAMPLE_DATASETS["inbox"].load_bytes()), "data", Settings())
    workspace.example = Example(" ".join(f"word{number}" for number in range(60)))
    workspace.page_states[ExplainPageState] = ExplainPageState(view="Teach")
    app = create_app(workspace, "pages/explain.py").run()
    find_widget(app.button, "Teach it").click().run()
    assert f"Taught “{workspace.example.message[:63]}…” as “spam”" in get_page_text(app)
