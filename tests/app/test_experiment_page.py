"""The Experiment page's views, search and snapshots."""

import re

import numpy as np
import pyarrow as pa
import pytest

from nbcore.data.edits import Edit
from nbcore.data.table import RawTable
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.settings import Settings
from nbcore.training.study import Study
from pages._ui.session.workspace import Workspace
from tests.support.app_test import create_app, get_page_html
from tests.support.synthetic import generate_edge_case_numbers, generate_messages

INBOX_CSV = SAMPLE_DATASETS["inbox"].load_bytes()
MARKUP_LABEL = "<img src=x> $a$ :red[x] שלום"
# Each case is a table and its setting overrides.
EDGE_CASES = {
    "two rows": (pa.table({"label": ["ham", "spam"], "text": ["lunch", "prize"]}), {}),
    "empty vocabulary": (generate_messages(40), {"min_count": 10_000, "text_model": "bernoulli"}),
    "alpha 0 and complement": (generate_messages(60), {"alpha": 0, "text_model": "complement"}),
    "threshold and zero prior": (generate_messages(60), {"threshold": 0.9, "priors": {"class_0": 1.0, "class_1": 0.0}}),
    "many and untrained classes": (generate_messages(150, 60, 4), {"split": "shuffle", "alpha": 1e6}),
    "markup": (generate_messages(40).set_column(0, "label", [[MARKUP_LABEL, "b"] * 20]), {}),
    "one constant number": (pa.table({"label": ["a", "b"] * 5, "x": np.ones(10)}), {"kinds": {"x": "number"}}),
    "mixed, with no test rows": (generate_edge_case_numbers(60), {"test_size": 0, "shapes": {"humps": "bins"}}),
}


def open_page(data, **overrides):
    """Open the page on `data`, which is CSV bytes or an Arrow table."""
    study = Study(data if isinstance(data, bytes) else RawTable(data), "data.csv")
    app = create_app(Workspace(study, "data.csv", Settings(label="label", **overrides)))
    app.run().switch_page("pages/experiment.py").run()
    assert_page_valid(app)
    return app


def select_view(app, view):
    app.main.segmented_control[0].set_value(view).run()
    assert_page_valid(app)


def click_button(app, label):
    next(button for button in app.main.button if button.label == label).click().run()
    assert_page_valid(app)


def run_search(app):
    select_view(app, "Find the best")
    click_button(app, "Find the best settings")


def save_snapshot(app):
    select_view(app, "Compare")
    click_button(app, "Pin this run")


def assert_page_valid(app):
    assert not app.exception
    html = get_page_html(app.main)
    assert 'class="nb-answer"' in html
    assert not re.search(r"\bnan\b|<img|nb-alert error", html)


@pytest.mark.parametrize("case", EDGE_CASES)
def test_views_render_edge_cases(case):
    table, overrides = EDGE_CASES[case]
    app = open_page(table, **overrides)
    views = app.main.segmented_control[0].options
    assert (views[0], views[-1]) == ("Find the best", "Code and cross-check") and len(views) <= 5
    for view in views:
        for section in ("variance_floor", "priors", "cross_check"):
            app.session_state[f"experiment_section_{section}"] = True
        select_view(app, view)
    assert "Largest difference" in get_page_html(app.main)
    run_search(app)
    assert "starting settings" in get_page_html(app.main)
    save_snapshot(app)
    assert "Pinned" in get_page_html(app.main)


def test_search_result_can_be_applied_compared_and_reverted():
    app = open_page(generate_edge_case_numbers())
    run_search(app)
    workspace = app.session_state["workspace"]
    initial_settings = workspace.settings

    click_button(app, "Apply the best settings")
    click_button(app, "Applied. See what changed")
    assert workspace.settings.shapes["humps"] == "bins"
    assert "a real gain" in get_page_html(app.main)
    assert "Number shapes" in get_page_html(app.main)

    click_button(app, "Restore it")
    assert workspace.settings == initial_settings
    click_button(app, "Unpin it")
    assert "Pin this run, change" in get_page_html(app.main)


def test_search_result_is_hidden_after_the_seed_changes():
    app = open_page(generate_edge_case_numbers())
    run_search(app)
    workspace = app.session_state["workspace"]
    workspace.settings = workspace.settings.with_changes(seed=5)
    app.run()
    assert [button.label for button in app.main.button] == ["Find the best settings"]


def test_edits_appear_in_the_script_and_are_saved_before_a_restore():
    app = open_page(INBOX_CSV)
    save_snapshot(app)
    workspace = app.session_state["workspace"]
    edits = (Edit("drop", int(workspace.run.training.train_rows[0])),)
    workspace.edits = edits

    select_view(app, "Code and cross-check")
    assert "leaves out your 1 edit" in get_page_html(app.main)
    assert "Edit(action='drop'" in app.main.code[0].value

    select_view(app, "Compare")
    click_button(app, "Restore it")
    assert workspace.edits == ()
    assert workspace.snapshots[-1].edits == edits
    assert [snapshot.name for snapshot in workspace.snapshots] == ["Run 1", "Before restoring"]


def test_alpha_view_lists_rows_with_zero_probability():
    app = open_page(INBOX_CSV)
    select_view(app, "Alpha")
    app.session_state["experiment_zero"] = True
    assert re.search(r"impossible for [1-9]\d* of \d+ test messages", get_page_html(app.run().main))
