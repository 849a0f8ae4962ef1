"""The Experiment page's views, in order: the most useful first and the expert's last."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from nbcore.training.run import Run
from pages._ui.views.experiment.comparison import render_comparison_view
from pages._ui.views.experiment.controls import HeadlineRenderer
from pages._ui.views.experiment.prior_shift import render_prior_shift_view
from pages._ui.views.experiment.reproduction import render_reproduction_view
from pages._ui.views.experiment.search import render_search_view
from pages._ui.views.experiment.sklearn_parity import render_sklearn_parity_view
from pages._ui.views.experiment.split_variance import render_split_variance_view
from pages._ui.views.experiment.validation_curves import render_alpha_view, render_variance_floor_view
from pages._ui.widgets.markup import render_heading

type ViewRenderer = Callable[[Run, HeadlineRenderer], None]


def list_views(run: Run) -> dict[str, list[ViewRenderer]]:
    """Return the parts of each view that applies to `run`, by name. A part after the first is a collapsed section."""
    if not run.has_training_rows:
        return {"Compare": [render_comparison_view], "Priors": [render_prior_shift_view]}
    model = run.model
    views: dict[str, list[ViewRenderer]] = {"Find the best": [render_search_view], "Compare": [render_comparison_view]}
    if model.has_discrete_features:
        views["Alpha"] = [render_alpha_view]
        if model.counts.number_columns:
            title = "Variance floor: how narrow may a bell be?"
            views["Alpha"].append(partial(_render_section, "variance_floor", title, render_variance_floor_view))
    elif model.counts.number_columns:
        views["Variance floor"] = [render_variance_floor_view]
    views["Split and priors"] = [render_split_variance_view]
    if run.has_test_rows:
        title = "Priors: what if a class is rarer or commoner in real life?"
        views["Split and priors"].append(partial(_render_section, "priors", title, render_prior_shift_view))
    cross_check = partial(_render_section, "cross_check", "Cross-check with scikit-learn", render_sklearn_parity_view)
    return views | {"Code and cross-check": [render_reproduction_view, cross_check]}


def _render_section(name: str, title: str, render_view: ViewRenderer, run: Run, _: HeadlineRenderer) -> None:
    """Render an expander that calls `render_view` only while it is open, with the view's answer as its heading."""
    expander = st.expander(title, key=f"experiment_section_{name}", on_change="rerun")
    if expander.open:
        with expander:
            placeholder = st.empty()

            def set_heading(_question: str, answer: str) -> None:
                with placeholder:
                    render_heading(answer)

            render_view(run, set_heading)
