"""Chapter 8, part 2: the train-test split, the confusion matrix, and accuracy on imbalanced classes."""

import math
from functools import cache

from markupsafe import Markup

from nbcore.charts.style import NEUTRAL_COLOR, apply_opacity, get_class_color
from nbcore.presentation.bayes_rule_summaries import format_fraction_as_percent
from nbcore.training.run import Run
from nbcore.tutorial.bayes_rule import compute_smoothed_frequency
from nbcore.tutorial.toy_models import HAM, SPAM, build_inbox_runs
from pages._ui.views.learn.lesson import Lesson, LessonComponent
from pages._ui.views.learn.markup import (
    ANSWER_CLASS,
    build_div,
    build_dot_grid_svg,
    build_frame_html,
    build_meter_html,
    build_stacked_bar_html,
    format_html,
)

_NEVER_SPAM_LABEL = "never"
_THRESHOLDS = (0.001, 0.01, 0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
_GRID_COLUMN_COUNT = 21


@cache
def _get_runs_by_threshold() -> dict[str, Run]:
    labels = [*map(format_fraction_as_percent, _THRESHOLDS), _NEVER_SPAM_LABEL]
    return dict(zip(labels, build_inbox_runs([*_THRESHOLDS, 1]), strict=True))


def build_evaluation_lesson() -> Lesson:
    """Build the lesson in which a majority-class baseline has high accuracy and no recall."""
    baseline = _get_runs_by_threshold()[_NEVER_SPAM_LABEL].evaluation
    return Lesson(
        title="Accuracy can flatter",
        introduction=(
            "To give a filter a fair exam, hold back a fifth of the messages and train it on the rest. Then mark its "
            "answers on the ones that it never saw. The table of marks is the [confusion matrix], and the share that "
            "it gets right is its [accuracy]."
        ),
        question=(
            f"A filter gets {format_fraction_as_percent(baseline.accuracy)} of this exam right. How much of the "
            "spam must it have caught?"
        ),
        options=("Most of it", "At least half", "Perhaps none"),
        correct_option_index=2,
        answer_explanation=(
            f"{baseline.support[HAM]} of the {baseline.row_count} messages are ham, so a filter that never says "
            "spam is right that often. Always ask what was caught, too. Drag the slider left to let this filter do "
            "its job."
        ),
        render_demo=_render_demo,
        related_page="evaluate",
        related_page_label="see the model's own exam",
    )


def _render_demo(component: LessonComponent) -> None:
    frames = {label: _build_confusion_frame(run) for label, run in _get_runs_by_threshold().items()}
    component.render_slider("How sure it must be to say spam", frames, initial_stop=_NEVER_SPAM_LABEL)


def _build_confusion_frame(run: Run) -> Markup:
    metrics = run.evaluation

    def build_cell_html(true_class: int, predicted_class: int, label: str) -> Markup:
        count = int(metrics.count_matrix[true_class, predicted_class])
        dots = build_dot_grid_svg(
            [(count, get_class_color(true_class))],
            column_count=_GRID_COLUMN_COUNT,
            row_count=math.ceil(metrics.support[true_class] / _GRID_COLUMN_COUNT),
        )
        template = '<td><div class="{}"><b>{}</b> <small>{}</small>{}</div></td>'
        return format_html(template, ANSWER_CLASS, count, label, dots)

    matrix = format_html(
        '<table class="matrix"><thead><tr><td></td><th scope="col">It said ham</th><th scope="col">It said spam</th>'
        '</tr></thead><tbody><tr><th scope="row">Really ham</th>{}{}</tr><tr><th scope="row">Really spam</th>{}{}</tr>'
        "</tbody></table>",
        build_cell_html(HAM, HAM, "delivered"),
        build_cell_html(HAM, SPAM, "false alarms"),
        build_cell_html(SPAM, HAM, "missed"),
        build_cell_html(SPAM, SPAM, "caught"),
    )
    train_count = len(run.training.train_rows)
    test_count = metrics.row_count
    test_fraction = compute_smoothed_frequency(test_count, train_count + test_count)
    segments = [(1 - test_fraction, apply_opacity(NEUTRAL_COLOR, 0.3)), (test_fraction, "var(--st-primary-color)")]
    split_bar = build_div(
        "meter split",
        format_html(
            "<p><small>{} messages to learn from</small><small>{} for the exam</small></p>", train_count, test_count
        ),
        build_stacked_bar_html(segments),
    )
    accuracy_label = f"Accuracy: {metrics.correct_count} of {test_count}"
    meters = build_div(
        "beside",
        build_meter_html(accuracy_label, metrics.accuracy, color=NEUTRAL_COLOR, is_answer=False),
        build_meter_html("Spam caught", metrics.recall[SPAM]),
    )
    summary = (
        f"It is {format_fraction_as_percent(metrics.accuracy)} accurate, and it catches "
        f"{metrics.true_positives[SPAM]} of the {metrics.support[SPAM]} spam messages."
    )
    return build_frame_html(summary, split_bar, matrix, meters)
