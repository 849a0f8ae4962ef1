"""The Automate view: a choice of goals, each of which renders its controls and returns its answer."""

import streamlit as st

from nbcore.charts.automation import plot_gains_curve
from nbcore.formatting.strings import get_row_noun, quote_text
from nbcore.metrics.gains import GainsCurve
from nbcore.presentation.automation_summaries import summarize_gains
from nbcore.training.run import Run
from pages._ui.session.page_state import get_page_state
from pages._ui.views.decide.error_rate import render_error_rate_goal
from pages._ui.views.decide.state import DecideState
from pages._ui.views.decide.threshold import render_threshold_goal
from pages._ui.views.evaluate.curves import render_positive_class_menu
from pages._ui.widgets.bindings import bind_field
from pages._ui.widgets.markup import render_headline
from pages._ui.widgets.plotly_chart import render_chart

AUTOMATE_QUESTION = "What can we automate?"
ERROR_RATE_GOAL = "Refer the unsure to a person"
GAINS_GOAL = "Start with the likeliest"
THRESHOLD_GOAL = "Set a threshold by cost"


def render_automate_view(run: Run) -> None:
    """Render the answer of the selected goal, the goal selector, and the goal's controls and chart."""
    goals = {
        ERROR_RATE_GOAL: render_error_rate_goal,
        GAINS_GOAL: _render_gains_goal,
        THRESHOLD_GOAL: render_threshold_goal,
    }
    if len(run.model.classes) > 2:
        del goals[GAINS_GOAL]
    headline_container = st.container()
    binding = bind_field(get_page_state(DecideState), "goal", default=ERROR_RATE_GOAL, options=goals)
    goal = st.radio("Goal", list(goals), horizontal=True, label_visibility="collapsed", **binding)
    answer = goals[goal](run)
    with headline_container:
        render_headline(AUTOMATE_QUESTION, answer)


def _render_gains_goal(run: Run) -> str:
    model = run.model
    chart_column, menu_column = st.columns([3, 1], gap="medium")
    with menu_column:
        positive_class = render_positive_class_menu(run)
    if run.evaluation.support[positive_class] in (0, run.evaluation.row_count):
        class_name = quote_text(model.display_names[positive_class])
        return f"A ranking needs test {get_row_noun(model.kinds)}s both in {class_name} and outside it."
    curve = GainsCurve.from_scores(run.test_scores, run.training.test_labels, positive_class)
    with chart_column:
        render_chart(plot_gains_curve(curve, model, positive_class, height=380), "decide-gains")
    return summarize_gains(curve, model, positive_class)
