"""Parameters page: the fitted priors and likelihoods."""

import streamlit as st

from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import get_workspace
from pages._ui.views.parameters.classes import render_class_overview
from pages._ui.views.parameters.columns import render_column_parameters, summarize_column_parameters
from pages._ui.views.parameters.state import ParametersState
from pages._ui.views.parameters.terms import (
    render_compared_class_menus,
    render_term_importance,
    render_term_parameter_downloads,
    render_term_parameter_table,
    summarize_term_parameters,
)
from pages._ui.views.parameters.weights import WEIGHTS_VIEW, has_weights_view, render_weights
from pages._ui.widgets.bindings import render_view_selector
from pages._ui.widgets.markup import render_caption, render_headline

model = get_workspace().model
text_likelihood = model.text_likelihood

summary = summarize_term_parameters(model) if text_likelihood else summarize_column_parameters(model)
render_headline("What has the model learnt?", summary)

# A text model compares two classes at a time, so with more it has menus for them, and its classes in a view.
has_class_menus = bool(text_likelihood) and len(model.classes) > 2
if not has_class_menus:
    render_class_overview(model, height=160)

view = "Other columns"
if text_likelihood:
    views = ["Telling words", "Word sheet"]
    if set(model.kinds.values()) != {"text"}:
        views.append("Other columns")
    if has_class_menus:
        views.append("All classes")
    if has_weights_view(model):
        views.append(WEIGHTS_VIEW)
    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="bottom"):
        view = render_view_selector(get_page_state(ParametersState), views)
        if view == "Word sheet":
            render_term_parameter_downloads(model)
if has_class_menus and view in ("Telling words", "Word sheet"):
    render_compared_class_menus(model)
if view == "Word sheet":
    render_term_parameter_table(model)
elif view == "Telling words":
    render_term_importance(model)
elif view == WEIGHTS_VIEW:
    render_weights(model)
elif view == "All classes":
    render_class_overview(model, height=420)
else:
    render_column_parameters(model)
if model.calibration and view in ("Word sheet", "Telling words"):
    render_caption(f"These figures are before the correction. “{WEIGHTS_VIEW}” shows how much of each counts.")
