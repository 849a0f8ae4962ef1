"""The Percentages view: the reliability of the test probabilities, before and after calibration."""

import streamlit as st

from nbcore.charts.metric_curves import plot_calibration_curve
from nbcore.formatting.numbers import format_percent
from nbcore.metrics.calibration import CalibrationCurve
from nbcore.model_selection.calibration_comparison import CalibrationComparison, compare_calibration
from nbcore.presentation.calibration_summaries import (
    describe_calibration,
    describe_calibration_effect,
    describe_confident_predictions,
    format_confident_errors,
)
from nbcore.training.run import Run
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import get_workspace
from pages._ui.views.decide.state import DecideState
from pages._ui.views.evaluate.curves import render_positive_class_menu
from pages._ui.widgets.bindings import bind_field
from pages._ui.widgets.calibration import CALIBRATION_HINT
from pages._ui.widgets.markup import (
    build_tooltip_html,
    render_caption,
    render_headline,
    render_paragraph,
    render_table,
)
from pages._ui.widgets.plotly_chart import render_chart

_QUESTION = "Can we trust the percentages?"
_VERSION_NAMES = ("Textbook", "Corrected")
LOG_LOSS_HELP = "A penalty that grows with how sure each wrong answer was. Lower is better."
_CALIBRATION_ERROR_HELP = "The calibration error: how far how sure it was lies from how often it was right, on average."


def render_percentages_view(run: Run) -> None:
    """Render the calibration outcome, the metrics with and without calibration, and the reliability diagram."""
    model = run.model
    curve = CalibrationCurve.from_posteriors(run.test_posterior, run.training.test_labels, None)
    if not curve.overall_test.prediction_count:
        render_headline(
            _QUESTION, "Every test row is impossible in every class, so there are no probabilities to check."
        )
        return
    render_headline(_QUESTION, describe_calibration(curve))
    comparison = compare_calibration(get_workspace().study.cache, run)
    if comparison:
        _render_comparison(comparison, is_calibrated=model.calibration is not None)
    else:
        render_paragraph(describe_confident_predictions(curve))
        render_caption("A correction is fitted on the training rows, and a model file holds none.")
    _render_reliability_diagram(run)
    if model.settings.threshold is not None:
        render_caption("This checks the probabilities themselves, so the threshold plays no part.")
    if not (model.has_prior or model.calibration):
        render_caption("The complement model gives scores, which were never meant to be read as probabilities.")


def _render_comparison(comparison: CalibrationComparison, *, is_calibrated: bool) -> None:
    table_column, effect_column = st.columns([1.5, 1], gap="medium")
    header = [
        "",
        "Wrong when 99% sure",
        build_tooltip_html("Average gap", _CALIBRATION_ERROR_HELP),
        build_tooltip_html("Log loss", LOG_LOSS_HELP),
        "Accuracy",
    ]
    rows = [
        [
            name,
            format_confident_errors(curve),
            f"{100 * (run.calibration_error or 0):.1f} points",
            f"{abs(run.log_loss or 0):.3f}",
            format_percent(run.evaluation.accuracy),
        ]
        for name, run, curve in zip(_VERSION_NAMES, comparison.runs, comparison.curves, strict=True)
    ]
    with table_column:
        render_table(header, rows)
    with effect_column:
        render_paragraph(f"{describe_calibration_effect(comparison, is_calibrated=is_calibrated)} {CALIBRATION_HINT}")


def _render_reliability_diagram(run: Run) -> None:
    """Plot one class, or the predicted class across all classes."""
    state = get_page_state(DecideState)
    chart_column, controls_column = st.columns([4.2, 1])
    with controls_column:
        is_multiclass = len(run.model.classes) > 2
        uses_all_classes = is_multiclass and st.toggle("All classes", **bind_field(state, "calibrates_all_classes"))
        class_index = None if uses_all_classes else render_positive_class_menu(run)
    curve = CalibrationCurve.from_posteriors(run.test_posterior, run.training.test_labels, class_index)
    if curve.overall_test.prediction_count:
        with chart_column:
            render_chart(plot_calibration_curve(curve, class_index, run.model.display_names, 300), "decide-calibration")
