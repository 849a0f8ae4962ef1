"""The hyperparameter search view: start button, progress bar and leaderboard."""

from typing import Literal

import streamlit as st

from nbcore.data.edits import Edit
from nbcore.formatting.strings import format_count, get_row_noun
from nbcore.model.classifier import Model
from nbcore.model_selection.search.result import SearchResult
from nbcore.model_selection.search.runner import DEFAULT_SEARCH_TIMEOUT_SECONDS, HyperparameterSearch
from nbcore.model_selection.search.trial import SEARCH_METRICS
from nbcore.presentation.search_summaries import (
    METRIC_LABELS,
    build_leaderboard,
    describe_best_changes,
    describe_positive_class_change,
    describe_search_result,
    describe_search_step,
    format_metric_value,
    list_search_caveats,
)
from nbcore.training.run import Run
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import get_workspace
from pages._ui.views.experiment.controls import HeadlineRenderer
from pages._ui.views.experiment.snapshots import (
    apply_experiment_settings,
    save_current_snapshot,
)
from pages._ui.views.experiment.state import ExperimentState
from pages._ui.widgets.bindings import bind_field
from pages._ui.widgets.markup import render_alert, render_caption, render_paragraph, render_table
from pages._ui.widgets.progress import render_progress_bar

_QUESTION = "Which settings work best?"
_LEADERBOARD_SIZE = 6
_METRIC_HELP = (
    "Accuracy counts right answers. Balanced accuracy makes a rare class matter as much as a common one. "
    "Log loss rewards honest percentages, and lower is better."
)
_NO_BREAK_SPACE = "\u00a0"


def render_search_view(run: Run, set_headline: HeadlineRenderer) -> None:
    """Run a requested search, then render its result, or the search space if no result applies."""
    state = get_page_state(ExperimentState)
    # Any click interrupts the script run and the search with it, so the Stop button needs no callback.
    if state.is_search_requested:
        state.is_search_requested = False
        set_headline(_QUESTION, "Searching, on the training rows alone…")
        _run_search()
    if search := state.pending_search:
        state.pending_search = None
        state.search_result = search.build_result()
        state.search_edits = search.edits
    result = state.search_result
    if result and result.metric == state.search_metric and _is_result_applicable(result, state.search_edits):
        set_headline(_QUESTION, describe_search_result(result))
        _render_search_result(run, result)
        return
    set_headline(_QUESTION, "One click tries many combinations, usually in a few seconds.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _render_metric_menu()
        _render_start_button("Find the best settings", "primary")
    render_table(["It tries", ""], _describe_search_space(run.model), align_left=True)
    render_caption(
        "It judges each combination on training rows that are left out in turn, and only then scores the winner on "
        f"the test rows. It stops after {DEFAULT_SEARCH_TIMEOUT_SECONDS:g} seconds at the latest. "
        "Nothing changes until you apply the result."
    )


def _is_result_applicable(result: SearchResult, search_edits: tuple[Edit, ...]) -> bool:
    """Return whether the workspace still has the search's edits, and its baseline or selected settings.

    With a different split, rows that selected the settings would leak into the test set.
    """
    workspace = get_workspace()
    valid_settings = result.baseline_trial.settings, result.selected_trial.settings
    return workspace.edits == search_edits and workspace.settings in valid_settings


def _describe_search_space(model: Model) -> list[tuple[str, str]]:
    rows = []
    if model.text_likelihood:
        rows.append(("Text models", "multinomial, Bernoulli and complement; counting a word once or every time"))
        rows.append(("Terms", "stemming, word pairs, pieces of words, and folding numbers and links"))
    if set(model.kinds.values()) != {"text"}:
        rows.append(("Columns", "a bell, a log scale or bins for each number column; leaving columns out"))
    return [*rows, ("Alpha", "from 0.0001 to 30"), ("Priors", "learnt and uniform"), ("Calibration", "on and off")]


def _render_metric_menu() -> None:
    binding = bind_field(get_page_state(ExperimentState), "search_metric")
    st.selectbox(
        "Aim at", SEARCH_METRICS, format_func=METRIC_LABELS.__getitem__, help=_METRIC_HELP, width=200, **binding
    )


def _render_start_button(label: str, button_type: Literal["primary", "secondary"]) -> None:
    st.button(label, type=button_type, on_click=_request_search)


def _request_search() -> None:
    get_page_state(ExperimentState).is_search_requested = True


def _run_search() -> None:
    workspace = get_workspace()
    st.button("Stop and keep the best so far")
    report_progress = render_progress_bar("Starting")
    state = get_page_state(ExperimentState)
    search = HyperparameterSearch(workspace.study, workspace.settings, workspace.edits, state.search_metric)
    state.pending_search = search
    for fraction, step in search.iter_steps():
        best_value = format_metric_value(search.metric, search.best_metric_value)
        status = f"{describe_search_step(step)} · best so far {best_value}"
        report_progress(fraction, status)
    st.rerun()


def _render_search_result(run: Run, result: SearchResult) -> None:
    if summary := f"{describe_best_changes(result)} {describe_positive_class_change(result)}".strip():
        render_paragraph(summary)
    for caveat in list_search_caveats(result):
        render_alert(caveat)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _render_metric_menu()
        if get_workspace().settings != result.selected_trial.settings:
            st.button("Apply the best settings", type="primary", on_click=_apply_best_settings, args=(result,))
        elif result.is_improvement:
            st.button("Applied. See what changed", on_click=_open_comparison_view)
        if not result.is_complete:
            _render_start_button("Search again", "secondary")

    rows = []
    for rank, trial, changes in build_leaderboard(result, _LEADERBOARD_SIZE):
        value = format_metric_value(result.metric, trial.compute_metric(result.metric))
        if result.metric == "accuracy":
            value += f" ({int(trial.is_correct.sum()):,})"
        rows.append((str(rank), value.replace(" ", _NO_BREAK_SPACE), changes))
    render_table(["Place", f"Left-out {METRIC_LABELS[result.metric].lower()}", "Changes"], rows, align_left=True)
    scored_rows = format_count(len(result.baseline_trial.rows), f"training {get_row_noun(run.model.kinds)}")
    render_caption(
        f"Each combination judged the same {scored_rows}, left out in turn. "
        "The leader's figure flatters it, since it was picked for that figure; the test rows had no say."
    )


def _apply_best_settings(result: SearchResult) -> None:
    save_current_snapshot("Before the search")
    apply_experiment_settings(result.selected_trial.settings)


def _open_comparison_view() -> None:
    get_page_state(ExperimentState).view = "Compare"
