"""The sidebar: dataset menu, shared settings and test accuracy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, get_args

import streamlit as st

from nbcore.datasets import SAMPLE_DATASETS
from nbcore.formatting.numbers import format_exact_percent, format_percent
from nbcore.formatting.strings import get_row_noun
from nbcore.model.classifier import Model
from nbcore.persistence.url_state import USER_FILE_KEY
from nbcore.presentation.glossary import GLOSSARY
from nbcore.presentation.split_summaries import describe_test_rows
from nbcore.settings import ALPHA_STEPS, MAX_ALPHA, MAX_SEED, TextModel, TokenizerName
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import (
    Workspace,
    activate_workspace,
    find_retained_workspace,
    get_user_workspace,
    get_workspace,
    open_sample_dataset,
    update_settings,
)
from pages._ui.widgets.bindings import bind_field, bind_setting, bind_value, render_class_menu
from pages._ui.widgets.calibration import render_calibration_toggle
from pages._ui.widgets.markup import render_caption, render_metric_cards
from pages._ui.widgets.review_notice import render_review_rule_status
from pages._ui.widgets.split_controls import render_split_controls

_VARIANCE_FLOORS = tuple(10.0**power for power in range(-9, 1))
_TEST_SIZES = tuple(step / 20 for step in range(19))
_CUSTOM_PRIORS_OPTION = "typed"


@dataclass
class SidebarState:
    """`prior_class_index` is the class whose prior is edited; None selects the positive class."""

    positive_class_field: ClassVar[str] = "prior_class_index"

    prior_class_index: int | None = None


def render_sidebar(*, has_label: bool, shows_split: bool) -> None:
    """Render the sidebar controls that apply to the current model; without `has_label`, only the dataset menu.

    Without `shows_split`, the test share and the seed are omitted.
    """
    workspace = get_workspace()
    model, run = workspace.model, workspace.run
    can_retrain = run is not None and run.has_training_rows
    with st.sidebar:
        _render_dataset_menu(workspace)
        if not has_label:
            return
        uses_alpha = model.has_discrete_features
        _render_setting_slider(
            "Alpha (smoothing)", "alpha", ALPHA_STEPS, help=GLOSSARY["Alpha"], disabled=not uses_alpha
        )
        if not uses_alpha:
            st.caption("Alpha does nothing to number columns. The variance floor is their safety net.")
            _render_variance_floor_slider()
        test_description = run and describe_test_rows(workspace.settings, run.training.split_diagnostics)
        if can_retrain and test_description:
            render_caption(test_description)
        if can_retrain and shows_split and workspace.settings.uses_test_size:
            _render_setting_slider(
                "Test share", "test_size", _TEST_SIZES, lambda size: f"{100 * size:.3g}%", help=GLOSSARY["Test share"]
            )
        if can_retrain and shows_split and workspace.settings.uses_split_seed:
            st.number_input("Seed", min_value=0, max_value=MAX_SEED, help=GLOSSARY["Seed"], **bind_setting("seed"))
        if run and run.has_test_rows:
            evaluation = run.evaluation
            caption = (
                f"{evaluation.correct_count:,} of {evaluation.row_count:,} test {get_row_noun(model.kinds)}s right"
            )
            render_metric_cards([("Accuracy", format_percent(evaluation.accuracy), caption)])
        render_calibration_toggle()
        if (threshold := model.settings.threshold) is not None:
            positive_class = model.display_names[model.positive_class_index]
            render_caption(f"Threshold: {positive_class} is called from {format_exact_percent(threshold)} up.")
            st.button("Remove the threshold", on_click=lambda: update_settings(threshold=None), type="tertiary")
        render_review_rule_status(model)
        expander = st.expander("More settings", key="more_settings", on_change="rerun")
        if expander.open:
            with expander:
                _render_advanced_settings(model, uses_alpha=uses_alpha, can_retrain=can_retrain)


def hide_sidebar() -> None:
    """Hide the empty sidebar left by the previous page, except on narrow screens, where it holds the navigation."""
    st.html('<style>@media (min-width: 769px) { [data-testid="stSidebar"] { display: none; } }</style>')


def _render_dataset_menu(workspace: Workspace) -> None:
    titles = {key: sample.title for key, sample in SAMPLE_DATASETS.items()}
    user_workspace = get_user_workspace()
    if user_workspace:
        # Saved work can have the title of a sample.
        suffix = " (yours)" if user_workspace.title in titles.values() else ""
        titles = {USER_FILE_KEY: user_workspace.title + suffix} | titles

    def open_dataset(key: str) -> None:
        if retained_workspace := find_retained_workspace(key):
            activate_workspace(retained_workspace)
        else:
            open_sample_dataset(key)

    # The browser sends the option's label, so the widget key must change whenever the labels do.
    widget_key = f"dataset{user_workspace.title if user_workspace else ''}"
    binding = bind_value(widget_key, workspace.sample or USER_FILE_KEY, open_dataset)
    st.selectbox("Dataset", list(titles), format_func=titles.__getitem__, **binding)


def _render_setting_slider(
    label: str,
    setting_name: str,
    steps: Sequence[float],
    format_value: Callable[[float], str] = "{:g}".format,
    **options: Any,
) -> None:
    """Render a slider for `setting_name` over `steps` and the current value, which may have been set elsewhere."""
    current_value = getattr(get_workspace().settings, setting_name)
    values_by_label = {format_value(value): float(value) for value in [*steps, current_value]}
    binding = bind_value(
        f"setting_{setting_name}",
        format_value(current_value),
        lambda option: update_settings(**{setting_name: values_by_label[option]}),
    )
    st.select_slider(label, sorted(values_by_label, key=values_by_label.__getitem__), **binding, **options)


def _render_variance_floor_slider() -> None:
    _render_setting_slider("Variance floor", "variance_floor", _VARIANCE_FLOORS, help=GLOSSARY["Variance floor"])


def _render_advanced_settings(model: Model, *, uses_alpha: bool, can_retrain: bool) -> None:
    workspace = get_workspace()
    if can_retrain and workspace.settings.test_file is None:
        render_split_controls(workspace.study.get_dataset(workspace.settings))
    if model.text_likelihood:
        st.selectbox("Text model", get_args(TextModel), help=GLOSSARY["Text model"], **bind_setting("text_model"))
    if model.has_prior:
        _render_prior_inputs(model)
    if model.text_likelihood and can_retrain and not model.has_fixed_vocabulary:
        st.selectbox("Tokenizer", get_args(TokenizerName), help=GLOSSARY["Tokenizer"], **bind_setting("tokenizer"))
    if uses_alpha:
        alpha_binding = bind_value(
            "exact_alpha", float(model.settings.alpha), lambda alpha: update_settings(alpha=alpha)
        )
        st.number_input("Type an exact alpha", max_value=MAX_ALPHA, step=0.1, format="%g", **alpha_binding)
    if uses_alpha and model.counts.number_columns:
        _render_variance_floor_slider()


def _render_prior_inputs(model: Model) -> None:
    priors = model.settings.priors

    def set_priors(option: str) -> None:
        if option == _CUSTOM_PRIORS_OPTION:
            update_settings(priors=dict(zip(model.classes, model.prior.tolist(), strict=True)))
        else:
            update_settings(priors=option)

    binding = bind_value("setting_priors", priors if isinstance(priors, str) else _CUSTOM_PRIORS_OPTION, set_priors)
    st.selectbox("Priors", ["learnt", "uniform", _CUSTOM_PRIORS_OPTION], help=GLOSSARY["Prior"], **binding)
    if isinstance(priors, dict):
        binding = bind_field(get_page_state(SidebarState), "prior_class_index", default=model.positive_class_index)
        class_index = render_class_menu("Prior of", model, **binding)
        binding = bind_value(
            "prior_percent",
            100 * priors[model.classes[class_index]],
            lambda percent: update_settings(priors=model.rescale_priors(class_index, percent / 100)),
        )
        st.number_input(
            "Percent", min_value=0.0, max_value=100.0, step=1.0, help="The other classes share the rest.", **binding
        )
