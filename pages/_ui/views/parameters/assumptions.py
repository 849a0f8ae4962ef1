"""Assumption violations, with buttons that preview the test accuracy of a column treatment and apply it."""

from itertools import product

import streamlit as st

from nbcore.diagnostics.assumptions import (
    AssumptionViolation,
    ColumnTreatment,
    apply_column_treatment,
    evaluate_column_treatment,
    find_distribution_violations,
    find_variance_violations,
)
from nbcore.formatting.numbers import format_percent
from nbcore.formatting.strings import format_count, quote_text
from nbcore.presentation.assumption_findings import describe_finding
from nbcore.settings import Settings
from nbcore.training.run import Run
from pages._ui.session.messages import queue_input_errors
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import apply_settings, get_workspace
from pages._ui.views.parameters.state import ParametersState
from pages._ui.widgets.markup import escape_markdown_label, render_alert, render_caption

_TREATMENT_LABELS = {
    "bell": "Back to a plain bell",
    "log": "Use a log scale",
    "bins": "Use bins",
    "out": "Leave it out",
}
_MAX_VIOLATIONS = 8
_MAX_VIOLATIONS_PER_COLUMN = 3


def render_assumption_violations(ranked_columns: list[str]) -> None:
    """Render the first violations in the order of `ranked_columns`, and every active transform."""
    ranks = {column: rank for rank, column in enumerate(ranked_columns)}
    violations = sorted(_get_violations(), key=lambda violation: min(ranks[column] for column in violation.columns))
    if _get_run_with_training_rows() is None:
        render_caption("Skew, humps and correlations show only in the training rows, and a model file holds none.")
    elif not violations:
        render_alert("No column is plainly skewed, two-humped or without spread, and no two move in step.", "success")
    for index, violation in enumerate(violations[:_MAX_VIOLATIONS]):
        _render_violation(violation, index)
    if len(violations) > _MAX_VIOLATIONS:
        render_caption(f"{len(violations) - _MAX_VIOLATIONS:,} more stand with their columns, under “One column”.")
    for column in get_workspace().model.counts.transforms:
        _render_active_transform(column)


def render_column_violations(column: str) -> None:
    """Render the violations that involve `column`, and its active transform."""
    violations = [violation for violation in _get_violations() if column in violation.columns]
    for index, violation in enumerate(violations[:_MAX_VIOLATIONS_PER_COLUMN]):
        _render_violation(violation, index)
    if column in get_workspace().model.counts.transforms:
        _render_active_transform(column)


def render_excluded_columns() -> None:
    """Render a restore button for each column that was excluded on this page."""
    for column in get_page_state(ParametersState).excluded_columns:
        label = f"Put {escape_markdown_label(get_workspace().model.get_column_name(column))} back"
        st.button(label, key=f"restore-{column}", on_click=_restore_column, args=(column,))


def _get_run_with_training_rows() -> Run | None:
    run = get_workspace().run
    return run if run and run.has_training_rows else None


def _get_violations() -> list[AssumptionViolation]:
    workspace = get_workspace()
    model = workspace.model
    violations = find_variance_violations(model)
    if run := _get_run_with_training_rows():
        violations += workspace.study.cache.query(find_distribution_violations, model, run.training)
    return violations


def _render_violation(violation: AssumptionViolation, index: int) -> None:
    render_alert(describe_finding(get_workspace().model, violation), "warning" if violation.treatments else "info")
    run = _get_run_with_training_rows()
    if run is None or not violation.treatments:
        return
    with st.container(horizontal=True):
        for column, treatment in product(violation.columns, violation.treatments):
            if treatment == "out" and len(run.model.kinds) == 1:
                continue
            if len(violation.columns) > 1:
                label = f"Leave out {escape_markdown_label(run.model.get_column_name(column))}"
            else:
                label = _TREATMENT_LABELS[treatment]
            _render_treatment_button(run, column, treatment, label, key=f"treatment-{index}-{treatment}-{column}")


def _render_active_transform(column: str) -> None:
    is_binned = column in get_workspace().model.category_likelihoods
    description = "cut into bins, whose edges come from the training rows alone" if is_binned else "on a log scale"
    render_alert(f"{quote_text(get_workspace().model.get_column_name(column))} is {description}.")
    if run := _get_run_with_training_rows():
        _render_treatment_button(run, column, "bell", _TREATMENT_LABELS["bell"], key=f"undo-{column}")


def _render_treatment_button(run: Run, column: str, treatment: ColumnTreatment, label: str, *, key: str) -> None:
    current_metrics = run.evaluation
    help_text = None
    if run.model.calibration:
        help_text = "The calibration is fitted again after this change, so its score shows only once it is applied."
    elif current_metrics.row_count:
        treated_metrics = evaluate_column_treatment(get_workspace().study.cache, run, column, treatment)
        gain = treated_metrics.correct_count - current_metrics.correct_count
        label += f": **{format_percent(treated_metrics.accuracy)}** ({_format_gain(gain)})"
        help_text = (
            f"It would get {treated_metrics.correct_count:,} of {current_metrics.row_count:,} test rows right. "
            f"Now it gets {current_metrics.correct_count:,}."
        )
    st.button(label, key=key, help=help_text, on_click=_apply_treatment, args=(column, treatment))


def _format_gain(gain: int) -> str:
    """Return Markdown for a change of `gain` correctly classified rows."""
    if not gain:
        return "no change"
    magnitude = format_count(abs(gain), "row")
    return f":green[+{magnitude}]" if gain > 0 else f":red[−{magnitude}]"


def _apply_treatment(column: str, treatment: ColumnTreatment) -> None:
    workspace = get_workspace()
    state = get_page_state(ParametersState)
    excluded_columns = state.excluded_columns
    if treatment == "out":
        excluded_columns = (*excluded_columns, column)
    else:
        # The transform may change the ranking and with it the default column, so select this one explicitly.
        state.column = column
    settings = apply_column_treatment(workspace.model, workspace.settings, column, treatment)
    _apply_column_settings(settings, excluded_columns)


def _restore_column(column: str) -> None:
    workspace = get_workspace()
    column_names = [role.column for role in workspace.study.get_dataset(workspace.settings).roles]
    features = tuple(name for name in column_names if name == column or name in workspace.model.kinds)
    excluded_columns = tuple(name for name in get_page_state(ParametersState).excluded_columns if name != column)
    _apply_column_settings(workspace.settings.with_changes(features=features), excluded_columns)


def _apply_column_settings(settings: Settings, excluded_columns: tuple[str, ...]) -> None:
    """Apply `settings`, retaining this page's state, which a change of features would reset."""
    with queue_input_errors():
        apply_settings(settings, retained_states=[ParametersState])
        get_page_state(ParametersState).excluded_columns = excluded_columns
