"""Precision and recall under prior shift, and test metrics for each choice of priors."""

import streamlit as st

from nbcore.charts.linked_curves import build_prior_shift_spec
from nbcore.formatting.numbers import format_percent
from nbcore.formatting.strings import quote_text
from nbcore.model_selection.prior_shift import (
    compute_prior_shift_curve,
    evaluate_prior_options,
    find_evaluable_classes,
    select_prior_shift_class,
)
from nbcore.presentation.experiment_summaries import summarize_prior_shift
from nbcore.training.run import Run
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import get_workspace, update_settings
from pages._ui.views.experiment.controls import HeadlineRenderer, render_linked_curves, render_test_rows_prompt
from pages._ui.views.experiment.state import ExperimentState
from pages._ui.widgets.bindings import bind_field, render_class_menu
from pages._ui.widgets.markup import render_alert, render_caption, render_heading, render_table

_QUESTION = "What if a class is rarer or commoner in real use than in the file?"


def render_prior_shift_view(run: Run, set_headline: HeadlineRenderer) -> None:
    """Render the selected class's precision and recall as functions of its prevalence."""
    model = run.model
    if not run.has_test_rows:
        render_test_rows_prompt(set_headline, _QUESTION)
        return
    class_options = find_evaluable_classes(run)
    if not class_options:
        set_headline(_QUESTION, "All the test rows are of one class; hold back more rows to find out.")
        return
    default_class = select_prior_shift_class(run, class_options)
    state = get_page_state(ExperimentState)
    binding = bind_field(state, "prior_shift_class", default=default_class, options=class_options)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text("Class")
        class_index = render_class_menu(
            "Class", model, class_options, width=320, label_visibility="collapsed", **binding
        )
    curve = get_workspace().study.cache.query(compute_prior_shift_curve, run, class_index)
    set_headline(_QUESTION, summarize_prior_shift(model, curve))

    def apply_prevalence(index: int) -> None:
        update_settings(priors=get_workspace().model.rescale_priors(class_index, curve.prevalences[index]))

    render_linked_curves("experiment_priors", build_prior_shift_spec(model, curve), apply_prevalence)
    render_caption("The test rows are weighted so that the class makes up each share. Few rows make a rough curve.")
    if model.has_prior:
        _render_prior_options(run, class_index)
    else:
        render_alert("The complement model has no prior, so it cannot be told that a class is rarer.")


def _render_prior_options(run: Run, class_index: int) -> None:
    render_heading("Learnt, uniform or typed priors, on the test rows as they are")
    options = get_workspace().study.cache.query(evaluate_prior_options, run)
    rows = []
    for name, (model, metrics) in options.items():
        is_active = model.settings.priors == run.model.settings.priors
        rows.append(
            [
                f"{name.capitalize()} (in use)" if is_active else name.capitalize(),
                format_percent(model.prior[class_index]),
                format_percent(metrics.precision[class_index]),
                format_percent(metrics.recall[class_index]),
                f"{format_percent(metrics.accuracy)} ({metrics.correct_count:,} of {metrics.row_count:,})",
            ]
        )
    class_name = quote_text(run.model.display_names[class_index])
    render_table(["Priors", "Its prior", "Its precision", "Its recall", "Accuracy"], rows)
    render_caption(f"The middle columns are those of {class_name}. Set priors in the sidebar, under More settings.")
