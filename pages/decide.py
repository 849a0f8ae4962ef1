"""Decide page: what to automate, how far to trust the probabilities, and what to do next."""

from nbcore.presentation.summaries import summarize_performance
from pages._ui.session.page_state import get_page_state
from pages._ui.views.decide.automate import AUTOMATE_QUESTION
from pages._ui.views.decide.registry import VIEWS, list_view_names
from pages._ui.views.decide.state import DecideState
from pages._ui.widgets.bindings import render_view_selector
from pages._ui.widgets.markup import render_headline
from pages._ui.widgets.page_guards import render_test_rows_prompt, require_run

run = require_run(AUTOMATE_QUESTION)
if run.has_test_rows:
    VIEWS[render_view_selector(get_page_state(DecideState), list_view_names(run))].render(run)
else:
    render_headline(AUTOMATE_QUESTION, summarize_performance(run))
    render_test_rows_prompt(run)
