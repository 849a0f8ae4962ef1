"""Input fields for the numeric and categorical values of an example."""

import math
from collections.abc import Callable
from typing import Any

import streamlit as st

from nbcore.data.example import Example
from nbcore.inspection.column_ranges import compute_column_ranges
from nbcore.model.classifier import Model
from nbcore.model.parameters import get_most_frequent_value_ids
from nbcore.training.project import Project
from pages._ui.session.workspace import get_workspace
from pages._ui.widgets.bindings import bind_value
from pages._ui.widgets.markup import escape_markdown_label

# Forms with more non-text features than this show the most important ones.
MAX_FORM_FIELDS = 12
# Twelve significant digits hide the rounding error of binary fractions, as in 13.100000000000001.
NUMBER_FORMAT = "%.12g"
_MAX_CATEGORY_OPTIONS = 1000
_MISSING_OPTION = ""

type FeatureValue = float | str | None


def is_integer_column(project: Project, column: str) -> bool:
    """Return whether the numeric `column` of `project` holds only integers."""
    return project.study.cache.query(compute_column_ranges, project.model, project.run)[column].is_integer


def render_feature_field(
    model: Model,
    example: Example,
    column: str,
    key: str,
    *,
    on_change: Callable[[FeatureValue], object] | None = None,
    step: float | None = None,
) -> FeatureValue:
    """Render a number input with `step`, or a category menu, for `column`, and return its value (None if missing).

    With `on_change`, the field tracks `example`. Without it, as `st.form` requires, `example` only initializes it.
    """
    label = escape_markdown_label(model.get_column_name(column))
    arguments: dict[str, Any]
    if model.kinds[column] == "number":
        number = example.get_number(column)
        value = None if math.isnan(number) else float(number)
        arguments = {"value": None, **bind_value(key, value, on_change)} if on_change else {"value": value, "key": key}
        if step is None and is_integer_column(get_workspace(), column):
            step = 1.0
        return st.number_input(label, step=step, format=NUMBER_FORMAT, placeholder="unknown", **arguments)

    category = example.get_category(column) or _MISSING_OPTION
    vocabulary = model.category_likelihoods[column].term_counts.vocabulary
    frequent_categories = vocabulary.terms.take(get_most_frequent_value_ids(model, column, _MAX_CATEGORY_OPTIONS))
    options = sorted({_MISSING_OPTION, category, *frequent_categories.to_pylist()})
    if on_change:
        arguments = bind_value(key, category, lambda option: on_change(option or None))
    else:
        arguments = {"index": options.index(category), "key": key}
    return st.selectbox(label, options, format_func=lambda option: option or "(unknown)", **arguments) or None
