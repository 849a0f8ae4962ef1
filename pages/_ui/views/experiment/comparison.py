"""Side-by-side comparison of the current run with a saved snapshot."""

from collections.abc import Sequence

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from nbcore.charts.confusion import plot_confusion_matrix
from nbcore.export.reproduction import SETTINGS_FILE, format_settings_json
from nbcore.formatting.numbers import format_percent
from nbcore.model_selection.comparison import RunComparison
from nbcore.presentation.comparison_summaries import describe_comparison, describe_significance_test
from nbcore.presentation.snapshot_tables import build_snapshot_table, list_snapshot_differences
from nbcore.training.run import Run
from nbcore.training.snapshot import RunSnapshot, reproduce_run
from nbcore.training.study import apply_term_bans
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import get_workspace
from pages._ui.views.experiment.controls import HeadlineRenderer
from pages._ui.views.experiment.snapshots import (
    apply_experiment_settings,
    find_current_snapshot,
    save_current_snapshot,
)
from pages._ui.views.experiment.state import ExperimentState
from pages._ui.widgets.bindings import bind_field
from pages._ui.widgets.markup import escape_markdown_label, render_caption, render_heading, render_table
from pages._ui.widgets.plotly_chart import render_chart
from pages._ui.widgets.row_table import MAX_DISPLAYED_ROWS, render_dataset_rows, render_table_downloads

_QUESTION = "Did my change help?"
# Above these class counts, a confusion matrix needs the full width and the greater height.
_MAX_SIDE_BY_SIDE_CLASSES = 6
_MAX_COMPACT_CLASSES = 4


def render_comparison_view(run: Run, set_headline: HeadlineRenderer) -> None:
    """Render the settings, confusion matrices and test rows that differ between `run` and the selected snapshot."""
    workspace = get_workspace()
    if not workspace.snapshots:
        set_headline(_QUESTION, "Pin this run, change any setting, and see the two side by side.")
        st.button("Pin this run", type="primary", on_click=save_current_snapshot)
        with _create_result_containers(run)[0]:
            _render_run_result("Now", run, key="now")
        return

    snapshot = _render_snapshot_controls()
    snapshot_run = workspace.study.cache.query(reproduce_run, workspace.study, snapshot)
    comparison = RunComparison(snapshot_run, run)
    changes = list_snapshot_differences(snapshot, RunSnapshot("Now", workspace.settings, workspace.edits))
    if changes:
        set_headline(_QUESTION, describe_comparison(comparison))
        render_table(["What differs", snapshot.name, "Now"], changes, align_left=True, height=230)
    else:
        set_headline(_QUESTION, "Pinned. Now change a setting, here or on any page.")
    snapshot_container, current_container = _create_result_containers(run)
    with snapshot_container:
        _render_run_result(snapshot.name, snapshot_run, key="pinned")
    with current_container:
        _render_run_result("Now", run, key="now")
    if changes and run.has_test_rows:
        render_caption(describe_significance_test(comparison))
    if comparison.is_paired:
        _render_changed_rows(run, "Fixed", comparison.corrected_indices, "Called before", snapshot_run.test_predictions)
        _render_changed_rows(run, "Broken", comparison.regressed_indices, "Called now", run.test_predictions)
    _render_downloads(snapshot)


def _render_snapshot_controls() -> RunSnapshot:
    """Render the snapshot menu and its buttons, and return the selected snapshot."""
    snapshots = {snapshot.name: snapshot for snapshot in get_workspace().snapshots}
    names = list(snapshots)
    current_snapshot = find_current_snapshot()
    with st.container(horizontal=True, vertical_alignment="center"):
        binding = bind_field(get_page_state(ExperimentState), "snapshot_name", default=names[-1], options=names)
        snapshot = snapshots[st.selectbox("Pinned run", names, label_visibility="collapsed", width=220, **binding)]
        st.button("Restore it", on_click=_restore_snapshot, args=(snapshot,), disabled=snapshot is current_snapshot)
        st.button("Unpin it", key="edit-unpin", on_click=_delete_snapshot, args=(snapshot,))
        st.button("Pin this run too", on_click=save_current_snapshot, disabled=current_snapshot is not None)
    return snapshot


def _restore_snapshot(snapshot: RunSnapshot) -> None:
    # Restoring replaces the user's edits, so they are saved in a snapshot first.
    if get_workspace().edits != snapshot.edits:
        save_current_snapshot("Before restoring")
    apply_experiment_settings(snapshot.settings, snapshot.edits)


def _delete_snapshot(snapshot: RunSnapshot) -> None:
    workspace = get_workspace()
    workspace.snapshots = tuple(other for other in workspace.snapshots if other is not snapshot)


def _create_result_containers(run: Run) -> Sequence[DeltaGenerator]:
    """Return two containers, side by side or stacked according to the class count."""
    if len(run.model.classes) <= _MAX_SIDE_BY_SIDE_CLASSES:
        return st.columns(2, gap="medium")
    return [st.container(), st.container()]


def _render_run_result(name: str, run: Run, *, key: str) -> None:
    metrics = run.evaluation
    if not metrics.row_count:
        render_heading(f"{name}: no test rows")
        return
    render_heading(f"{name}: {format_percent(metrics.accuracy)}, {metrics.correct_count:,} of {metrics.row_count:,}")
    height = 260 if len(run.model.classes) <= _MAX_COMPACT_CLASSES else 380
    render_chart(plot_confusion_matrix(metrics, run.model.display_names, height=height), f"experiment_matrix_{key}")


def _render_changed_rows(
    run: Run, title: str, test_indices: np.ndarray, prediction_header: str, test_predictions: np.ndarray
) -> None:
    """List the test rows at `test_indices` with their `test_predictions`, which has shape (n_test_rows,)."""
    if not len(test_indices):
        return
    render_heading(f"{title}: {len(test_indices):,}")
    # NO_PREDICTION is -1, which indexes the last name.
    class_names = (*run.model.display_names, "no winner")
    predicted_names = [class_names[index] for index in test_predictions[test_indices[:MAX_DISPLAYED_ROWS]]]
    render_dataset_rows(
        run,
        run.training.test_rows[test_indices],
        f"experiment_{title}",
        extra_columns={prediction_header: predicted_names},
        return_page="experiment",
        height=220,
    )


def _render_downloads(snapshot: RunSnapshot) -> None:
    # The download callback runs without session state, so it captures these values.
    study = get_workspace().study
    snapshots = get_workspace().snapshots
    render_heading("Keep the pinned runs")
    with st.container(horizontal=True):
        render_table_downloads("pinned-runs", lambda: build_snapshot_table(study, snapshots))
        settings_json = format_settings_json(apply_term_bans(snapshot.settings, snapshot.edits).get_overrides())
        label = f"Settings of {escape_markdown_label(snapshot.name)}"
        st.download_button(label, settings_json, file_name=SETTINGS_FILE, on_click="ignore")
    render_caption("The table lists every pinned run. A settings file is for the command line, and holds no edits.")
