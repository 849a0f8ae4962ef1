"""Test accuracy across split seeds, and the learning curve."""

import streamlit as st

from nbcore.charts.learning_curve import plot_accuracy_by_seed, plot_learning_curve
from nbcore.formatting.numbers import format_percent
from nbcore.model_selection.learning_curve import MAX_SCORED_ROWS, LearningCurve, compute_learning_curve
from nbcore.model_selection.repeated_splits import compute_accuracy_by_seed
from nbcore.presentation.experiment_summaries import summarize_split_variance
from nbcore.presentation.split_summaries import summarize_fixed_split
from nbcore.training.run import Run
from pages._ui.session.workspace import get_workspace
from pages._ui.views.experiment.controls import HeadlineRenderer, render_test_rows_prompt
from pages._ui.widgets.markup import render_caption, render_heading
from pages._ui.widgets.plotly_chart import render_chart
from pages._ui.widgets.progress import track_progress

_QUESTION = "Was this split just lucky?"


def render_split_variance_view(run: Run, set_headline: HeadlineRenderer) -> None:
    """Render the test accuracy of repeated splits beside the learning curve."""
    if not run.has_test_rows:
        render_test_rows_prompt(set_headline, _QUESTION)
        return
    workspace = get_workspace()
    study = workspace.study
    settings = workspace.settings
    if not settings.uses_split_seed:
        set_headline(_QUESTION, summarize_fixed_split(run.evaluation))
        _render_learning_curve(run)
        return
    first_answer = f"This split gives {format_percent(run.evaluation.accuracy)}."
    with track_progress(on_start=lambda: set_headline(_QUESTION, first_answer)) as progress:
        accuracy_by_seed = study.cache.query(compute_accuracy_by_seed, study, settings, workspace.edits, progress)
    # A new dict, because the cached one must not be mutated.
    accuracy_by_seed = accuracy_by_seed | {settings.seed: run.evaluation.accuracy}
    set_headline(_QUESTION, summarize_split_variance(accuracy_by_seed, settings.seed))
    seed_column, curve_column = st.columns(2, gap="medium")
    with seed_column:
        render_heading(f"The same settings on {len(accuracy_by_seed)} splits")
        render_chart(plot_accuracy_by_seed(accuracy_by_seed, settings.seed), "experiment_seeds")
        render_caption("Each dot holds back different rows. A gain smaller than this spread may be luck too.")
    with curve_column:
        _render_learning_curve(run)


def _render_learning_curve(run: Run) -> None:
    with st.spinner("Training on fewer rows"):
        curve = get_workspace().study.cache.query(compute_learning_curve, run)
    render_heading("Would more rows help?")
    render_chart(plot_learning_curve(curve), "experiment_learning")
    render_caption(_describe_learning_curve(run, curve))


def _describe_learning_curve(run: Run, curve: LearningCurve) -> str:
    verb = "raised" if curve.last_gain >= 0 else "lowered"
    caption = (
        f"The last doubling of the rows {verb} the test accuracy by {100 * abs(curve.last_gain):.1f} points. "
        f"A band spans {len(curve.test_accuracy)} random choices of rows."
    )
    if max(len(run.training.train_rows), run.evaluation.row_count) > MAX_SCORED_ROWS:
        caption += f" At most {MAX_SCORED_ROWS:,} rows of each side are scored."
    if run.model.calibration:
        caption += " This curve is that of the textbook model, before calibration."
    return caption
