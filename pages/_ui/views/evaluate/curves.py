"""ROC and precision-recall curves of the test rows."""

import streamlit as st

from nbcore.charts.metric_curves import plot_precision_recall_curve, plot_roc_curve
from nbcore.formatting.numbers import format_percent
from nbcore.formatting.strings import get_row_noun, quote_text
from nbcore.metrics.ranking import ThresholdCurve
from nbcore.training.run import Run
from pages._ui.session.page_state import get_page_state
from pages._ui.views.evaluate.state import EvaluateState
from pages._ui.widgets.bindings import bind_field, render_class_menu
from pages._ui.widgets.markup import build_tooltip_html, render_caption, render_heading, render_paragraph
from pages._ui.widgets.plotly_chart import render_chart

_ROC_HELP = "Each threshold is a point. The nearer the curve comes to the top left corner, the better."
_PRECISION_RECALL_HELP = "What catching more costs in false alarms. The nearer to the top right corner, the better."


def render_ranking_curves(run: Run) -> None:
    """Render the one-vs-rest ROC and precision-recall curves of the selected positive class."""
    metrics = run.evaluation
    row_noun = get_row_noun(run.model.kinds)
    summary_column, menu_column = st.columns([3, 1], vertical_alignment="center")
    with menu_column:
        positive_class = render_positive_class_menu(run)
    class_name = quote_text(run.model.display_names[positive_class])
    if metrics.support[positive_class] in (0, metrics.row_count):
        with summary_column:
            render_heading(f"The curves need test {row_noun}s both in {class_name} and outside it.")
            render_caption("Choose another class, or raise the test share.")
        return

    curve = ThresholdCurve.from_scores(run.test_scores, run.training.test_labels, positive_class)
    roc_auc = format_percent(curve.roc_auc)
    with summary_column:
        render_heading(
            f"Shown one {class_name} {row_noun} and one other, it ranks them the right way round {roc_auc} of the time."
        )
    roc_column, precision_recall_column = st.columns(2, gap="medium")
    with roc_column:
        render_paragraph(build_tooltip_html("ROC curve", _ROC_HELP) + f": area {roc_auc}")
        render_chart(plot_roc_curve(curve, metrics, positive_class), "evaluate-roc")
    with precision_recall_column:
        title = build_tooltip_html("Precision-recall curve", _PRECISION_RECALL_HELP)
        render_paragraph(title + f": average precision {format_percent(curve.average_precision)}")
        render_chart(plot_precision_recall_curve(curve, metrics, positive_class), "evaluate-precision-recall")


def render_positive_class_menu(run: Run) -> int:
    """Render the class menu that the views of Evaluate and Decide share, and return the class index."""
    binding = bind_field(get_page_state(EvaluateState), "positive_class", default=run.model.positive_class_index)
    return render_class_menu("Class to catch", run.model, **binding)
