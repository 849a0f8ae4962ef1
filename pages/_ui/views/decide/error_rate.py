"""The accepted error rate, and the rows that the model can handle within it."""

import streamlit as st

from nbcore.charts.automation import plot_coverage_curve
from nbcore.formatting.numbers import format_exact_percent
from nbcore.model_selection.automation import AutomationPlan, plan_automation
from nbcore.presentation.automation_summaries import (
    describe_alternative_plan,
    describe_automation_evidence,
    describe_calibrated_plan,
    describe_review_rule,
    summarize_automation,
    summarize_coverage_curve,
)
from nbcore.training.calibration import get_calibrated_run
from nbcore.training.run import Run
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import get_workspace, update_settings
from pages._ui.views.decide.state import DecideState
from pages._ui.views.evaluate.label_errors import describe_scored_rows
from pages._ui.widgets.bindings import bind_value
from pages._ui.widgets.calibration import CALIBRATION_HINT
from pages._ui.widgets.markup import render_caption, render_paragraph
from pages._ui.widgets.plotly_chart import render_chart

_MIN_ERROR_RATE = 0.0001
_MAX_ERROR_RATE = 0.99
# Calibration is suggested if it accepts at least this additional fraction of the training rows.
_MIN_COVERAGE_GAIN = 0.02
_INPUT_HELP = "Among the answers that no person checks. The lower it is, the more go to a person."


def render_error_rate_goal(run: Run) -> str:
    """Render the coverage curve beside the accepted error rate and its controls, and return the answer."""
    model = run.model
    plan = plan_automation(get_workspace().study.cache, run, get_page_state(DecideState).preview_max_error)
    chart_column, controls_column = st.columns([1.9, 1], gap="medium")
    with chart_column:
        render_chart(plot_coverage_curve(run.coverage_curve, plan, model, height=360), "decide-coverage")
    with controls_column:
        if plan is None:
            render_caption(
                "A cut-off is chosen on the training rows, and a model file holds none. "
                "Open the training file to choose one."
            )
            return summarize_coverage_curve(run.coverage_curve, model)
        if run.has_training_rows:
            _render_plan_controls(plan, run)
        if plan.rule.min_log_odds is not None:
            render_paragraph(f"{describe_review_rule(plan.rule, model)} {describe_automation_evidence(plan, model)}")
        if run.has_training_rows:
            with chart_column:
                render_caption(
                    f"Decided on {describe_scored_rows(run, plan.rule.row_count)}, each judged by a model trained on "
                    "the others, with a margin for luck. The test only measures it."
                )
            _render_calibration_hint(plan.alternative or plan, run)
        else:
            render_caption("The cut-off came with the model file.")
    return f"{summarize_automation(plan, model)} {describe_alternative_plan(plan)}".strip()


def _render_plan_controls(plan: AutomationPlan, run: Run) -> None:
    state = get_page_state(DecideState)

    def preview_percent(percent: float) -> None:
        state.preview_max_error = min(max(round(percent / 100, 12), _MIN_ERROR_RATE), _MAX_ERROR_RATE)

    def adopt_max_error(max_error: float) -> None:
        state.preview_max_error = None
        update_settings(max_error=max_error)

    binding = bind_value("decide_max_error", round(100 * plan.max_error, 10), preview_percent)
    st.number_input("Mistakes that you accept, in 100", 0.0, 100.0, step=1.0, format="%g", help=_INPUT_HELP, **binding)
    with st.container(horizontal=True, vertical_alignment="center"):
        if plan.max_error == run.model.settings.max_error:
            render_caption("In use: scored files get a needs_review column.")
        elif plan.rule.min_log_odds is not None:
            st.button("Use this cut-off", type="primary", on_click=adopt_max_error, args=(plan.max_error,))
        if plan.alternative:
            max_error = plan.alternative.max_error
            st.button(f"Try {format_exact_percent(max_error)}", on_click=preview_percent, args=(100 * max_error,))


def _render_calibration_hint(plan: AutomationPlan, run: Run) -> None:
    """Point to the calibration toggle if calibration accepts more of the training rows within the same error rate."""
    if run.model.calibration:
        return
    cache = get_workspace().study.cache
    calibrated_plan = plan_automation(cache, get_calibrated_run(cache, run), plan.max_error)
    if calibrated_plan is None or calibrated_plan.training_coverage < plan.training_coverage + _MIN_COVERAGE_GAIN:
        return
    render_paragraph(f"{describe_calibrated_plan(calibrated_plan, run.model)} {CALIBRATION_HINT}")
