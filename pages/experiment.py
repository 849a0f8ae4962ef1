"""Experiment page: the search, model comparison and validation curves."""

import streamlit as st

from pages._ui.session.page_state import get_page_state
from pages._ui.views.experiment.controls import create_headline_renderer
from pages._ui.views.experiment.registry import list_views
from pages._ui.views.experiment.state import ExperimentState
from pages._ui.widgets.bindings import render_view_selector
from pages._ui.widgets.page_guards import require_run

run = require_run("What does each setting do?")
views = list_views(run)
set_headline = create_headline_renderer(st.empty())
for render_part in views[render_view_selector(get_page_state(ExperimentState), list(views))]:
    render_part(run, set_headline)
