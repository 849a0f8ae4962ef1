"""The Next steps view: the steps with the largest measured gain, each with a button that takes it."""

import streamlit as st

from nbcore.diagnostics.next_steps import NextStep, StepKind, rank_next_steps
from nbcore.presentation.next_step_summaries import describe_step, describe_step_measurement, summarize_next_steps
from nbcore.training.run import Run
from pages._ui.session.messages import queue_input_errors, queue_message
from pages._ui.session.navigation import request_redirect
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import apply_settings, get_workspace
from pages._ui.views.decide.state import DecideState
from pages._ui.views.evaluate.state import EvaluateState
from pages._ui.views.experiment.state import ExperimentState
from pages._ui.widgets.markup import render_caption, render_headline, render_html

_QUESTION = "What should we do next?"
_BUTTON_WIDTH = 140
_BUTTON_LABELS = {
    StepKind.CALIBRATE: "Correct them",
    StepKind.TUNE: "Start the search",
    StepKind.DROP_COLUMN: "Leave it out",
    StepKind.MERGE_CLASSES: "Merge them",
    StepKind.COLLECT_ROWS: "See the curve",
    StepKind.REVIEW_LABELS: "List them",
}
_CONFIRMATIONS = {
    StepKind.CALIBRATE: "The percentages are corrected. You can undo this in the sidebar.",
    StepKind.DROP_COLUMN: "The column is left out. You can bring it back on the Data page.",
    StepKind.MERGE_CLASSES: "The classes are merged. You can rename or separate them on the Data page.",
}


def render_next_steps_view(run: Run) -> None:
    """Render one line for each step, by descending gain."""
    workspace = get_workspace()
    study = workspace.study
    with st.spinner("Measuring each step"):
        next_steps = study.cache.query(rank_next_steps, study, workspace.settings, workspace.edits)
    render_headline(_QUESTION, summarize_next_steps(next_steps, run.model))
    for rank, step in enumerate(next_steps.steps, 1):
        text = describe_step(step, run.model)
        text_column, action_column = st.columns([5, 2.3], vertical_alignment="center")
        with text_column:
            render_html(
                '<p class="nb-text"><b>{}. {}</b></p><p class="nb-caption">{}</p>', rank, text.title, text.evidence
            )
        with action_column, st.container(horizontal=True, vertical_alignment="center", wrap=False):
            render_html('<p class="nb-text"><b>{}</b></p>', text.gain)
            st.button(_BUTTON_LABELS[step.kind], width=_BUTTON_WIDTH, on_click=_take_step, args=(step,))
    render_caption(describe_step_measurement(next_steps, run.model))


def _take_step(step: NextStep) -> None:
    if step.kind is StepKind.REVIEW_LABELS:
        get_page_state(EvaluateState).view = "Doubtful labels"
        request_redirect("evaluate")
    elif step.kind is StepKind.COLLECT_ROWS:
        get_page_state(ExperimentState).view = "Split and priors"
        request_redirect("experiment")
    elif step.kind is StepKind.TUNE:
        state = get_page_state(ExperimentState)
        state.view = "Find the best"
        state.is_search_requested = True
        request_redirect("experiment")
    elif step.settings:
        with queue_input_errors():
            apply_settings(step.settings, retained_states=[DecideState])
            queue_message(_CONFIRMATIONS[step.kind], "success")
