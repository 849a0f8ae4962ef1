"""Chapter 8, part 1: Gaussian likelihoods for a numeric feature."""

from functools import cache

import numpy as np
from markupsafe import Markup

from nbcore.charts.style import apply_opacity, get_class_color
from nbcore.data.example import Example
from nbcore.formatting.numbers import format_class_probability
from nbcore.inspection.explanation import Explanation, explain_example
from nbcore.tutorial.toy_models import build_iris_run
from pages._ui.views.learn.lesson import Lesson, LessonComponent
from pages._ui.views.learn.markup import build_frame_html, build_posterior_bar_html, format_html, join_html

_COLUMN = "petal length (cm)"
_INITIAL_PETAL_LENGTH = 4.8
_PETAL_LENGTHS = tuple(tenths / 10 for tenths in range(10, 71))
# In standard deviations from the mean.
_CURVE_Z_SCORES = np.linspace(-3.5, 3.5, 57)
# The petal length at the left edge, in centimeters.
_X_ORIGIN = 0.3
# In SVG units: one centimeter, a density of 1, and the position of the x axis.
_X_SCALE = 95
_Y_SCALE = 76
_AXIS_Y = 190


def _explain_petal_length(length: float) -> Explanation:
    return explain_example(build_iris_run(_COLUMN).model, Example(values={_COLUMN: length}))


def build_gaussian_lesson() -> Lesson:
    """Build the lesson that compares the class densities at one petal length."""
    explanation = _explain_petal_length(_INITIAL_PETAL_LENGTH)
    model = explanation.model
    predicted_name, runner_up_name = (model.display_names[index] for index in explanation.ranked_classes[:2])
    return Lesson(
        title="Measurements get a bell",
        introduction=(
            "A length can be any number, so it cannot be counted like a word. Instead the model takes the petals of "
            f"{model.counts.class_counts.sum()} iris flowers of three species, and draws a [bell curve] for each: "
            "high at common lengths, low at rare ones."
        ),
        question=f"Your iris has {_INITIAL_PETAL_LENGTH} cm petals. Which species is it?",
        options=(f"Surely {predicted_name}", f"Probably {predicted_name}", f"Surely {runner_up_name}"),
        correct_option_index=1,
        answer_explanation=(
            "The height of each bell at that length takes the place of a word's [likelihood]. The rest is as before: "
            "multiply by the [prior], and compare. Where two bells overlap, the model is rightly unsure."
        ),
        render_demo=_render_demo,
        related_page="map",
        related_page_label="see where each class wins",
    )


def _render_demo(component: LessonComponent) -> None:
    component.render_slider("Petal length", _build_frames(), initial_stop=f"{_INITIAL_PETAL_LENGTH} cm")


@cache
def _build_frames() -> dict[str, Markup]:
    density_svg = _build_density_svg()
    return {f"{length} cm": _build_prediction_frame(length, density_svg) for length in _PETAL_LENGTHS}


def _build_density_svg() -> Markup:
    model = build_iris_run(_COLUMN).model
    gaussians = model.gaussians
    elements = [format_html('<path d="M0 {}h700" stroke="currentColor" opacity=".4"/>', _AXIS_Y)]
    elements += [
        format_html('<text x="{}" y="{}">{} cm</text>', _scale_x(length), _AXIS_Y + 20, length)
        for length in range(1, 8)
    ]
    for class_index, class_name in enumerate(model.display_names):
        lengths = gaussians.mean[class_index, 0] + np.sqrt(gaussians.variance[class_index, 0]) * _CURVE_Z_SCORES
        y_values = _scale_y(gaussians.compute_log_densities(lengths[None])[class_index, 0])
        color = get_class_color(class_index)
        elements.append(
            format_html(
                '<polyline points="{points}" fill="{fill}" stroke="{stroke}" stroke-width="2.5"/>'
                '<text x="{label_x:.0f}" y="{label_y:.0f}">{label}</text>',
                points=" ".join(f"{_scale_x(length):.1f},{y:.1f}" for length, y in zip(lengths, y_values, strict=True)),
                fill=apply_opacity(color, 0.25),
                stroke=color,
                label_x=_scale_x(lengths.mean()),
                label_y=y_values.min() - 8,
                label=class_name,
            )
        )
    return join_html(elements)


def _scale_x(length: float) -> float:
    return _X_SCALE * (length - _X_ORIGIN)


def _scale_y(log_densities: np.ndarray) -> np.ndarray:
    return _AXIS_Y - _Y_SCALE * np.exp(log_densities)


def _build_prediction_frame(length: float, density_svg: Markup) -> Markup:
    explanation = _explain_petal_length(length)
    predicted_class = explanation.ranked_classes[0]
    class_name = explanation.model.display_names[predicted_class]
    x = f"{_scale_x(length):.1f}"
    cursor = format_html(
        '<path d="M{} 0V{}" stroke="currentColor" stroke-width="2" stroke-dasharray="5 4"/>', x, _AXIS_Y
    )
    markers = join_html(
        format_html('<circle cx="{}" cy="{:.1f}" r="6" fill="{}"/>', x, y, get_class_color(class_index))
        for class_index, y in enumerate(_scale_y(explanation.terms[0].log_likelihood))
    )
    return build_frame_html(
        f"At {length} cm the {class_name} bell is the highest, so the flower is "
        f"{format_class_probability(explanation.scores, predicted_class)} likely to be {class_name}.",
        format_html(
            '<svg role="img" aria-label="A bell for each species" viewBox="0 -12 700 228">{}</svg>',
            density_svg + cursor + markers,
        ),
        build_posterior_bar_html(explanation, range(len(explanation.scores))),
    )
