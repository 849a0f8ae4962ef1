"""Leave-one-out validation curves of alpha and the variance floor."""

from collections.abc import Callable

import streamlit as st

from nbcore.charts.linked_curves import (
    ChartSpec,
    build_alpha_path_panels,
    build_validation_curve_spec,
    build_variance_floor_panels,
)
from nbcore.formatting.numbers import format_percent
from nbcore.formatting.strings import format_count, get_row_noun
from nbcore.inspection.smoothing_paths import (
    compute_alpha_paths,
    compute_variance_floor_path,
    find_zero_probability_rows,
)
from nbcore.model_selection.validation_curve import (
    HYPERPARAMETER_GRIDS,
    Hyperparameter,
    ValidationCurve,
    evaluate_hyperparameter,
)
from nbcore.training.run import Run
from pages._ui.session.workspace import get_workspace, update_settings
from pages._ui.views.experiment.controls import HeadlineRenderer, render_linked_curves
from pages._ui.widgets.markup import render_caption, render_paragraph
from pages._ui.widgets.row_table import MAX_DISPLAYED_ROWS, render_dataset_rows

_QUESTIONS = {"alpha": "How much smoothing is best?", "variance_floor": "How narrow may a bell be?"}
_DISPLAY_NAMES = {"alpha": "alpha", "variance_floor": "floor"}


def render_alpha_view(run: Run, set_headline: HeadlineRenderer) -> None:
    """Render alpha's validation curve and smoothing paths, and the test rows that alpha 0 gives zero probability."""

    def build_panels(alphas: tuple[float, ...]) -> list[ChartSpec]:
        paths = get_workspace().study.cache.query(compute_alpha_paths, run.model, alphas)
        return build_alpha_path_panels(run.model, paths)

    _render_validation_curve(run, set_headline, "alpha", build_panels)
    if run.has_test_rows:
        _render_zero_alpha_rows(run)


def render_variance_floor_view(run: Run, set_headline: HeadlineRenderer) -> None:
    """Render the variance floor's validation curve and its effect on the standard deviations."""

    def build_panels(floors: tuple[float, ...]) -> list[ChartSpec]:
        path = get_workspace().study.cache.query(compute_variance_floor_path, run.model, floors)
        return build_variance_floor_panels(run.model, path)

    _render_validation_curve(run, set_headline, "variance_floor", build_panels)


def _render_validation_curve(
    run: Run,
    set_headline: HeadlineRenderer,
    hyperparameter: Hyperparameter,
    build_panels: Callable[[tuple[float, ...]], list[ChartSpec]],
) -> None:
    """Render the curve of `hyperparameter` beside the panels that `build_panels` returns for its grid."""
    current_value = float(getattr(run.model.settings, hyperparameter))
    values = tuple(sorted({*HYPERPARAMETER_GRIDS[hyperparameter], current_value}))
    with st.spinner("Leaving each row out", show_time=True):
        curve = get_workspace().study.cache.query(evaluate_hyperparameter, run, hyperparameter, values)
    summary = _summarize_curve(run, curve, current_value)
    set_headline(_QUESTIONS[hyperparameter], f"Before calibration: {summary}" if run.model.calibration else summary)

    def apply_value(index: int) -> None:
        update_settings(**{hyperparameter: values[index]})

    chart_spec = build_validation_curve_spec(curve, current_value, build_panels(values))
    render_linked_curves(f"experiment_{hyperparameter}", chart_spec, apply_value)
    render_caption(_describe_method(run, curve))


def _summarize_curve(run: Run, curve: ValidationCurve, current_value: float) -> str:
    name = _DISPLAY_NAMES[curve.hyperparameter]
    current_accuracy = curve.accuracy[curve.values.index(current_value)]
    best_accuracy = curve.accuracy.max()
    summary = (
        f"{name.capitalize()} {current_value:g} gets {format_percent(current_accuracy)} "
        f"of left-out {get_row_noun(run.model.kinds)}s right"
    )
    if best_accuracy > current_accuracy:
        best_value = curve.values[curve.find_best_index(current_value)]
        return f"{summary}; {name} {best_value:g} gets {format_percent(best_accuracy)}."
    return f"{summary}, and no other does better."


def _describe_method(run: Run, curve: ValidationCurve) -> str:
    row_noun = get_row_noun(run.model.kinds)
    training_row_count = len(run.training.train_rows)
    if curve.is_sample:
        subject = f"{curve.row_count:,} of the {training_row_count:,} training {row_noun}s, a seeded sample,"
    else:
        subject = format_count(training_row_count, f"training {row_noun}")
    return (
        f"{subject} took turns to be left out, with any copies, and judged by a model of all the others. "
        f"The test {row_noun}s play no part."
        + (" The curves are those of the textbook model, before calibration." if run.model.calibration else "")
    )


def _render_zero_alpha_rows(run: Run) -> None:
    row_noun = get_row_noun(run.model.kinds)
    expander = st.expander(f"The {row_noun}s that alpha 0 makes impossible", key="experiment_zero", on_change="rerun")
    if not expander.open:
        return
    rows, has_no_prediction = get_workspace().study.cache.query(find_zero_probability_rows, run)
    test_set_description = format_count(len(run.training.test_rows), f"test {row_noun}")
    with expander:
        if not len(rows):
            render_paragraph(f"Alpha 0 makes the right answer impossible for none of the {test_set_description}.")
            return
        render_paragraph(
            f"Alpha 0 makes the right answer impossible for {len(rows):,} of {test_set_description}. "
            "Each meets a count of zero, and one zero wipes out the whole product for its class. "
            f"For {int(has_no_prediction.sum()):,} of them that happens in every class, so there is no answer at all."
        )
        outcomes = [
            "every class impossible" if is_unpredicted else "a wrong class wins"
            for is_unpredicted in has_no_prediction[:MAX_DISPLAYED_ROWS]
        ]
        render_dataset_rows(
            run, rows, "experiment_zero_rows", extra_columns={"At alpha 0": outcomes}, return_page="experiment"
        )
