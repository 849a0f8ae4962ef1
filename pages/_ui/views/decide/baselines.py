"""The Other models view: a comparison with logistic regression and gradient boosting, on request."""

from dataclasses import dataclass

import streamlit as st

from nbcore.charts.accuracy_bars import plot_baselines
from nbcore.errors import InputError
from nbcore.formatting.strings import format_count, format_list, get_row_noun
from nbcore.model_selection.baseline_models import list_baseline_names
from nbcore.model_selection.baselines import (
    DEFAULT_BASELINE_TIMEOUT_SECONDS,
    BaselineComparison,
    compare_baselines,
    get_baseline_dependencies,
)
from nbcore.presentation.baseline_summaries import (
    MODEL_LABELS,
    build_baseline_table,
    list_baseline_notes,
    summarize_baselines,
)
from nbcore.training.cache import Dependencies
from nbcore.training.run import Run
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import get_workspace
from pages._ui.views.decide.percentages import LOG_LOSS_HELP
from pages._ui.views.decide.state import DecideState
from pages._ui.widgets.markup import (
    build_tooltip_html,
    render_caption,
    render_headline,
    render_paragraph,
    render_table,
)
from pages._ui.widgets.plotly_chart import render_chart

_QUESTION = "Would another model do better?"
# For each column of `build_baseline_table`.
_HEADER_TOOLTIPS = (
    "",
    "",
    LOG_LOSS_HELP,
    "The share it could handle without a person. Each model’s cut-off comes from training rows that it had not seen.",
    "The difference in accuracy. It counts as better or worse only if it is beyond chance, by McNemar’s test.",
)


@dataclass
class BaselineState:
    """The `get_baseline_dependencies` of the run for which the user asked for the comparison."""

    requested_dependencies: Dependencies | None = None


def render_baselines_view(run: Run) -> None:
    """Render the start button, or the comparison if it was requested for these rows."""
    state = get_page_state(BaselineState)
    dependencies = get_baseline_dependencies(run)
    if state.requested_dependencies != dependencies:
        state.requested_dependencies = None
        names = format_list([MODEL_LABELS[name].lower() for name in list_baseline_names(run)])
        render_headline(_QUESTION, f"One click trains {names} on the same rows, and compares.")
        st.button("Train the other models", type="primary", on_click=_store_comparison_request)
        render_caption(f"It is usually quick, and stops after about {DEFAULT_BASELINE_TIMEOUT_SECONDS:g} seconds.")
        return
    max_error = get_page_state(DecideState).preview_max_error
    try:
        with st.spinner("Training the other models", show_time=True):
            comparison = compare_baselines(run, get_workspace().study.cache, max_error=max_error)
    except InputError as error:
        render_headline(_QUESTION, str(error))
        return
    render_headline(_QUESTION, summarize_baselines(comparison))
    if notes := list_baseline_notes(comparison, run):
        render_paragraph(" ".join(notes))
    render_chart(plot_baselines(comparison, run), "decide-baselines")
    with st.expander("More measures"):
        _render_comparison_table(comparison, run)


def _render_comparison_table(comparison: BaselineComparison, run: Run) -> None:
    header, rows = build_baseline_table(comparison)
    cells = zip(header, _HEADER_TOOLTIPS, strict=True)
    render_table([build_tooltip_html(name, tooltip) if tooltip else name for name, tooltip in cells], rows)
    test_rows = format_count(run.evaluation.row_count, f"test {get_row_noun(run.model.kinds)}")
    render_caption(
        f"All face the same {test_rows}. The others come from scikit-learn, with weighted words, scaled numbers and "
        "a strength chosen on the training rows."
    )


def _store_comparison_request() -> None:
    run = get_workspace().required_run
    get_page_state(BaselineState).requested_dependencies = get_baseline_dependencies(run)
