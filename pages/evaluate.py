"""Evaluate page: test metrics, curves and label errors."""

from nbcore.presentation.summaries import summarize_performance
from nbcore.presentation.threshold_summaries import describe_active_threshold
from pages._ui.session.page_state import get_page_state
from pages._ui.views.evaluate.curves import render_ranking_curves
from pages._ui.views.evaluate.label_errors import render_label_errors
from pages._ui.views.evaluate.metrics import (
    render_class_metrics,
    render_confused_pairs,
    render_confusion_matrix,
    should_show_pairs_first,
)
from pages._ui.views.evaluate.state import EvaluateState
from pages._ui.widgets.bindings import render_view_selector
from pages._ui.widgets.markup import render_headline
from pages._ui.widgets.page_guards import render_test_rows_prompt, require_run

QUESTION = "How often is it right?"

run = require_run(QUESTION)
model = run.model
summary = summarize_performance(run)
if run.has_test_rows and model.settings.threshold is not None:
    summary += f" {describe_active_threshold(model)}"
render_headline(QUESTION, summary)

views = {}
if run.has_test_rows:
    if should_show_pairs_first(run):
        views["Confused pairs"] = render_confused_pairs
    views |= {
        "Matrix": render_confusion_matrix,
        "Each class": render_class_metrics,
        "Curves": render_ranking_curves,
    }
else:
    render_test_rows_prompt(run)
if run.has_training_rows:
    views["Doubtful labels"] = render_label_errors

if views:
    view_names = list(views)
    selected_view = render_view_selector(get_page_state(EvaluateState), view_names) if len(views) > 1 else view_names[0]
    views[selected_view](run)
