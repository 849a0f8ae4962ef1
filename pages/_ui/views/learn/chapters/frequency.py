"""Chapter 1: relative frequency as probability, and why an unseen event is not impossible."""

from markupsafe import Markup

from nbcore.formatting.strings import format_count
from nbcore.presentation.bayes_rule_summaries import format_fraction_as_percent
from nbcore.tutorial.bayes_rule import compute_smoothed_frequency
from nbcore.tutorial.toy_models import simulate_observations
from pages._ui.views.learn.lesson import Lesson, LessonComponent
from pages._ui.views.learn.markup import (
    NEGATIVE_COLOR,
    build_caption_html,
    build_div,
    build_frame_html,
    build_meter_html,
    format_html,
    join_html,
)

_GRID_COLUMNS_BY_SAMPLE_SIZE = {1: 1, 2: 2, 5: 5, 10: 5, 20: 10, 30: 10, 50: 13, 100: 17, 200: 25, 500: 39, 1000: 53}
_INITIAL_SAMPLE_SIZE = 50
_EVENT_PROBABILITY = 0.7


def build_frequency_lesson() -> Lesson:
    """Build the lesson that estimates probabilities from samples of increasing size."""
    smoothed_probability = compute_smoothed_frequency(0, _INITIAL_SAMPLE_SIZE, alpha=1)
    return Lesson(
        title="A probability is a count",
        introduction=(
            "You keep a diary of your daily walk. On most walks you meet a cat. Divide the walks with a cat by all the "
            "walks, and you have the [probability] of meeting one tomorrow. Naive Bayes is built from such counts."
        ),
        question=(
            f"In {_INITIAL_SAMPLE_SIZE} walks you have never met a dinosaur. What chance should you give it tomorrow?"
        ),
        options=("Exactly 0", "Small, but not 0", "Fifty-fifty"),
        correct_option_index=1,
        answer_explanation=(
            "Never seen is not impossible: a diary is only so long. So pretend that you took two more walks, one with "
            f"a dinosaur and one without. That is 1 in {smoothed_probability.denominator}, and each real walk "
            "shrinks it."
        ),
        render_demo=_render_demo,
        related_page="parameters",
        related_page_label="see what the model has counted",
    )


def _render_demo(component: LessonComponent) -> None:
    frames = {f"{sample_size:,}": _build_frequency_frame(sample_size) for sample_size in _GRID_COLUMNS_BY_SAMPLE_SIZE}
    component.render_slider("Walks in the diary", frames, initial_stop=str(_INITIAL_SAMPLE_SIZE))


def _build_frequency_frame(sample_size: int) -> Markup:
    observations = simulate_observations(_EVENT_PROBABILITY, sample_size)
    event_count = sum(observations)
    event_frequency = compute_smoothed_frequency(event_count, sample_size)
    unseen_frequency = compute_smoothed_frequency(0, sample_size)
    smoothed_probability = compute_smoothed_frequency(0, sample_size, alpha=1)
    count_label = f"{event_count:,} of {format_count(sample_size, 'walk')}"
    smoothed_label = f"1 in {smoothed_probability.denominator:,}"
    cells = join_html(format_html("<i>{}</i>", "🐈" if has_event else "") for has_event in observations)
    return build_frame_html(
        f"A cat on {count_label} is {format_fraction_as_percent(event_frequency)}. A dinosaur on none counts "
        f"as {format_fraction_as_percent(unseen_frequency)}, but a careful guess is {smoothed_label}.",
        build_caption_html("Your diary. A dot is a walk on which you met nothing."),
        format_html(
            '<div class="diary" aria-hidden="true" style="--columns:{}">{}</div>',
            _GRID_COLUMNS_BY_SAMPLE_SIZE[sample_size],
            cells,
        ),
        build_div(
            "beside",
            build_meter_html(f"🐈 A cat: {count_label}", event_frequency, is_answer=False),
            build_meter_html("🦕 A dinosaur: a careful guess", smoothed_probability, smoothed_label, NEGATIVE_COLOR),
        ),
    )
