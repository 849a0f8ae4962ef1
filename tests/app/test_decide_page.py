"""The Automate and Percentages views of the Decide page, and the review rule on other pages."""

import pytest

from nbcore.data.example import Example
from nbcore.training.pretrained_study import PretrainedStudy
from nbcore.training.study import Study
from pages._ui.session.workspace import Workspace
from pages._ui.views.decide.automate import GAINS_GOAL, THRESHOLD_GOAL
from pages._ui.views.decide.state import DecideState
from pages._ui.views.evaluate.state import EvaluateState
from tests.support.app_test import create_app, get_chart_figures, get_page_html, get_page_text
from tests.support.result_views import EDGE_CASES, TEXT_SETTINGS, assert_view_valid, get_component_data
from tests.support.synthetic import build_message_csv, build_noisy_message_csv

NOISY_CSV = build_noisy_message_csv()


def open_page(data, settings, *, study=None, **state_fields):
    page_states = {
        DecideState: DecideState(**state_fields),
        EvaluateState: EvaluateState(positive_class=1, selected_cells={"threshold": (1, 0)}),
    }
    workspace = Workspace(study or Study(data), "data", settings, page_states=page_states)
    return create_app(workspace, "pages/decide.py").run()


def click_button(app, label_prefix):
    return next(button for button in app.button if button.label.startswith(label_prefix)).click().run()


def get_answer(app):
    return get_page_html(app, containing="nb-answer")


@pytest.mark.parametrize("case", EDGE_CASES)
def test_views_render_edge_cases(case):
    app = open_page(*EDGE_CASES[case])
    if case in ("two rows", "no test rows"):
        assert not app.segmented_control
        assert_view_valid(app, expected_chart_count=0)
        return
    goals = app.radio[0].options
    assert (GAINS_GOAL in goals) == (len(app.session_state["workspace"].model.classes) == 2)
    for goal in goals:
        app.radio[0].set_value(goal).run()
        has_chart = goal != THRESHOLD_GOAL and (case, goal) != ("one test row", GAINS_GOAL)
        assert_view_valid(app, expected_chart_count=int(has_chart))
    assert_view_valid(app.segmented_control[0].set_value("Percentages").run(), expected_chart_count=1)


def test_error_rate_is_previewed_until_adopted():
    app = open_page(NOISY_CSV, TEXT_SETTINGS)
    workspace = app.session_state["workspace"]
    app.number_input[0].set_value(0).run()
    assert "No cut-off can be relied on to keep to 1 mistake in 10,000" in get_answer(app)
    assert "Use this cut-off" not in [button.label for button in app.button]
    assert "the rest go to a person" in get_answer(click_button(app, "Try "))
    answer = get_answer(app.number_input[0].set_value(7).run())
    assert workspace.settings.max_error is None
    assert get_answer(click_button(app, "Use this cut-off")) == answer
    workspace = app.session_state["workspace"]
    assert workspace.settings.max_error == 0.07
    assert f"It can handle {workspace.run.coverage:.0%} of messages" in answer


def test_calibration_is_compared_and_the_chart_follows_the_setting():
    app = open_page(NOISY_CSV, TEXT_SETTINGS, view="Percentages")
    assert "It is overconfident" in get_answer(app)
    comparison_table = get_page_html(app, containing="<table")
    textbook_figures = get_chart_figures(app)
    assert not app.main.button
    app.session_state["workspace"].settings = TEXT_SETTINGS.with_changes(calibrate=True)
    assert "no overconfidence" in get_answer(app.run())
    assert get_page_html(app, containing="<table") == comparison_table
    assert get_chart_figures(app) != textbook_figures
    assert f"{app.session_state['workspace'].run.log_loss:.3f}" in comparison_table


@pytest.mark.parametrize(("max_error", "expected_answer"), [(None, "it handled the surest"), (0.07, "It can handle")])
def test_model_file_gets_the_views_that_need_no_training_rows(max_error, expected_answer):
    model = Study(NOISY_CSV).get_model(TEXT_SETTINGS.with_changes(max_error=max_error))
    app = open_page(None, model.settings, study=PretrainedStudy(model, build_noisy_message_csv(seed=1)))
    assert expected_answer in get_answer(app)
    assert not app.number_input
    assert "of its ranking holds" in get_answer(app.radio[0].set_value(GAINS_GOAL).run())
    assert "It catches" in get_answer(app.radio[0].set_value(THRESHOLD_GOAL).run())
    assert_view_valid(app.segmented_control[0].set_value("Percentages").run(), expected_chart_count=1)


@pytest.mark.parametrize(("message", "is_referred"), [("a1 b1", True), ("a1 a2 a3 a4 a5 a6 " * 9, False)])
def test_explain_page_reports_a_referral(message, is_referred):
    workspace = Workspace(
        Study(NOISY_CSV), "data", TEXT_SETTINGS.with_changes(max_error=0.07), example=Example(message)
    )
    app = create_app(workspace, "pages/explain.py").run()
    assert ("This message would go to a person" in get_page_text(app)) == is_referred


def test_min_cost_threshold_depends_on_costs_but_not_on_test_labels():
    rows = [("ab"[row % 2], f"w{row % 2 + row % 5} v{row % 2 + row % 7} n{row}") for row in range(200)]
    settings = TEXT_SETTINGS.with_changes(split="shuffle")
    test_rows = set(Study(build_message_csv(rows)).run(settings).training.test_rows)
    opposite_labels = {"a": "b", "b": "a"}
    flipped_rows = [
        (opposite_labels[label] if row in test_rows else label, text) for row, (label, text) in enumerate(rows)
    ]

    def get_min_cost_threshold(rows, false_negative_cost):
        data = build_message_csv(rows)
        app = open_page(data, settings, goal=THRESHOLD_GOAL, false_negative_cost=false_negative_cost)
        return get_component_data(app)["slider"]["cheapest"]

    high_cost_threshold = get_min_cost_threshold(rows, false_negative_cost=5.0)
    low_cost_threshold = get_min_cost_threshold(rows, false_negative_cost=0.2)
    assert high_cost_threshold < low_cost_threshold
    assert get_min_cost_threshold(flipped_rows, false_negative_cost=5.0) == high_cost_threshold
    assert get_min_cost_threshold(flipped_rows, false_negative_cost=0.2) == low_cost_threshold
