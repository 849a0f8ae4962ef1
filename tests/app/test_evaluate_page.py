"""Every view of the Evaluate page on edge-case data."""

import numpy as np
import pytest

from nbcore.data.edits import Edit
from nbcore.settings import Settings
from nbcore.training.study import Study
from pages._ui.session.workspace import Workspace
from pages._ui.views.evaluate.state import EvaluateState
from tests.support.app_test import create_app, get_page_html
from tests.support.result_views import (
    EDGE_CASES,
    INBOX_CSV,
    IRIS_CSV,
    TEXT_SETTINGS,
    assert_view_valid,
    get_component_data,
)
from tests.support.synthetic import build_message_csv

# These have a single view, and therefore no view selector.
CASES_WITHOUT_TEST_ROWS = {"two rows", "no test rows"}
CHART_COUNTS = {"Curves": 2}
# ROC and precision-recall curves need both a positive and a negative test row.
CHART_COUNT_OVERRIDES = {("one test row", "Curves"): 0}


def open_page(data, settings, edits=(), **state_fields):
    page_states = {EvaluateState: EvaluateState(**state_fields)}
    workspace = Workspace(Study(data), "data", settings, edits=edits, page_states=page_states)
    return create_app(workspace, "pages/evaluate.py").run()


@pytest.mark.parametrize("case", EDGE_CASES)
def test_views_render_edge_cases(case):
    app = open_page(*EDGE_CASES[case], selected_cells=dict.fromkeys(("matrix", "pairs"), (1, 0)))
    if case in CASES_WITHOUT_TEST_ROWS:
        assert not app.segmented_control
        assert_view_valid(app, expected_chart_count=0)
        return
    views = app.segmented_control[0].options
    assert CHART_COUNTS.keys() <= set(views)
    for view in views:
        app.segmented_control[0].set_value(view).run()
        assert_view_valid(app, CHART_COUNT_OVERRIDES.get((case, view), CHART_COUNTS.get(view, 0)))


def test_class_metrics_are_undefined_without_test_rows():
    data = build_message_csv((label, f"{label} w{row}") for row, label in enumerate("aaaabbbbc"))
    html = get_page_html(open_page(data, TEXT_SETTINGS.with_changes(test_size=0.3), view="Each class"))
    assert "<bdi>c</bdi></span></bdi></th><td>n/a</td><td>n/a</td><td>n/a</td>" in html


def test_confused_pairs_are_the_default_view_for_many_classes(real_data):
    app = open_page((real_data / "banking77_train.csv").read_bytes(), Settings())
    confusion = app.session_state["workspace"].run.evaluation.confusion
    error_counts = sorted(confusion[~np.eye(77, dtype=bool)], reverse=True)
    assert [pair["size"] for pair in get_component_data(app)["pairs"]] == error_counts[:8]


def test_test_rows_button_creates_a_test_set():
    app = open_page(INBOX_CSV, Settings(test_size=0))
    assert "it caught" in get_page_html(app.button[0].click().run())


def test_label_errors_list_a_mislabeled_row_first():
    settings = Settings(test_size=0)
    dataset = Study(IRIS_CSV).get_dataset(settings)
    app = open_page(IRIS_CSV, settings, edits=(Edit("relabel", 120, dataset.classes[0]),))
    first_row = [column["cells"][0] for column in get_component_data(app)["columns"]]
    assert first_row[:2] == ["setosa", "virginica"]
    assert [float(cell) for cell in first_row[-4:]] == [6.9, 3.2, 5.7, 2.3]


def test_false_negatives_omit_the_label_that_the_heading_gives():
    app = open_page(INBOX_CSV, Settings(), view="Each class")
    assert [column["name"] for column in get_component_data(app)["columns"]] == ["Called", "How sure", "Message"]
