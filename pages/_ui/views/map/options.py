"""Controls of the probability map: axis columns, fixed values, normalization and mesh resolution."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import streamlit as st

from nbcore.data.example import Example
from nbcore.inspection.decision_surface import (
    DEFAULT_MESH_STEPS,
    MAX_MESH_STEPS,
    MIN_MESH_STEPS,
    FeaturePair,
    compute_max_mesh_steps,
)
from nbcore.inspection.representative_rows import build_typical_example
from nbcore.inspection.scatter_sample import ScatterSample
from nbcore.model.classifier import Model
from nbcore.model.parameters import select_largest_classes
from nbcore.presentation.glossary import GLOSSARY
from pages._ui.views.map.source import get_map_state, get_map_workspace
from pages._ui.views.map.state import AxisName, ReferenceRowKey
from pages._ui.widgets.bindings import bind_field, bind_value
from pages._ui.widgets.markup import render_caption

_MESH_STEP_OPTIONS = (MIN_MESH_STEPS, 20, 30, 50, 75, 100, DEFAULT_MESH_STEPS, 200, 300, MAX_MESH_STEPS)
_MARGINALIZED_KEY: ReferenceRowKey = ("marginalized", None)
_OTHER_COLUMNS_HELP = (
    "A column that is left out is unknown, and counts for no class. "
    "To hold the columns at any other row, click its point first."
)


class _ReferenceRow(NamedTuple):
    """A menu option that supplies the fixed values of the non-axis columns, or None to marginalize them."""

    label: str
    get_example: Callable[[], Example | None]


def render_axis_menu(label: str, columns: list[str], *, axis: AxisName) -> None:
    """Render the menu of `columns` for `axis`. Selecting the other axis's column swaps the axes."""
    state = get_map_state()
    select_column = partial(state.select_axis_column, axis)
    binding = bind_value(f"map-{axis}-{get_map_workspace().id}", state.axis_columns[axis], select_column)
    st.selectbox(label, columns, format_func=get_map_workspace().model.get_column_name, **binding)


def render_fixed_values_selector(
    feature_pair: FeaturePair, points: ScatterSample | None, selected_row: int | None
) -> Example | None:
    """Return the row that fixes the non-axis columns, or None if they are marginalized.

    `selected_row` is the dataset row of the selected point, if any.
    """
    if len(feature_pair.model.kinds) == 2:
        return None
    state = get_map_state()
    fixed_row = state.reference_row[1] if state.reference_row and state.reference_row[0] == "row" else None
    options = _collect_reference_rows(feature_pair.model, points, {selected_row, fixed_row})
    binding = bind_field(state, "reference_row", default=_MARGINALIZED_KEY, options=options)
    selected_key = st.selectbox(
        "Other columns", list(options), format_func=lambda key: options[key].label, help=_OTHER_COLUMNS_HELP, **binding
    )
    return options[selected_key].get_example()


def _collect_reference_rows(
    model: Model, points: ScatterSample | None, rows: set[int | None]
) -> dict[ReferenceRowKey, _ReferenceRow]:
    """Return the menu's options. They include those of the dataset `rows` that are among `points`."""
    workspace = get_map_workspace()
    options = {_MARGINALIZED_KEY: _ReferenceRow("Left out", lambda: None)}
    if points and (run := workspace.run):
        for row in sorted(row for row in rows if row is not None and row in points.rows):
            options["row", row] = _ReferenceRow(f"Held at row {row + 1:,}", partial(run.training.get_example, row))
    if example := workspace.example:
        options["explained", None] = _ReferenceRow("Held as in Explain", lambda: example)
    for class_index in select_largest_classes(model):
        label = f"A typical {model.display_names[class_index]}"
        options["typical", class_index] = _ReferenceRow(label, partial(build_typical_example, model, class_index))
    return options


def render_normalization_toggle(model: Model) -> bool:
    """Return True to shade by the posterior, or False to shade by the joint score."""
    binding = bind_field(get_map_state(), "is_normalized")
    tooltip = f"{GLOSSARY['Normaliser']} At each spot, every class is divided by the same number."
    if model.settings.threshold is not None:
        tooltip += " The threshold is always applied after that."
    is_normalized = st.toggle("Divide by the normaliser", help=tooltip, **binding)
    quantity = "the posterior" if is_normalized else "prior × likelihood"
    render_caption(f"The shading is {quantity}. The winner is the same either way.")
    return is_normalized


def render_mesh_steps_slider(feature_pair: FeaturePair) -> int:
    """Return the selected number of mesh steps per axis."""
    max_steps = compute_max_mesh_steps(feature_pair.model)
    options = [steps for steps in _MESH_STEP_OPTIONS if steps <= max_steps]
    default_steps = min(DEFAULT_MESH_STEPS, options[-1])
    binding = bind_field(get_map_state(), "mesh_steps", default=default_steps, options=options)
    tooltip = "The model is asked once at every step, across and up. More steps give a finer map."
    return st.select_slider("Mesh steps", options, help=tooltip, **binding)
