"""Chapter 6: the zero-frequency problem and Laplace smoothing."""

from markupsafe import Markup

from nbcore.data.example import Example
from nbcore.datasets import FOUR_MESSAGE_ROWS
from nbcore.formatting.numbers import format_class_probability
from nbcore.inspection.explanation import explain_example
from nbcore.tutorial.toy_models import HAM, SPAM, train_toy_model
from pages._ui.views.learn.lesson import Lesson, LessonComponent
from pages._ui.views.learn.markup import (
    build_frame_html,
    build_likelihood_products_html,
    build_posterior_bar_html,
    format_html,
)

_MESSAGE = "Free cash! Free lunch! Free cash!"
_ALPHAS = (0, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2, 3, 5, 10, 20, 50, 100)


def build_smoothing_lesson() -> Lesson:
    """Build the lesson in which one zero count makes a class impossible."""
    return Lesson(
        title="One zero erases everything",
        introduction=f"“{_MESSAGE}” looks like spam. But neither of our two spam letters happened to say “lunch”, "
        "so plain counting gives that word a [likelihood] of 0 in spam.",
        question="What chance of spam does the filter give this letter?",
        options=("Very likely", "Fifty-fifty", "None at all"),
        correct_option_index=2,
        answer_explanation="Anything times 0 is 0, whatever the other words say. It is the dinosaur again, and the "
        "mathematician Laplace gave the remedy: add a pretend count, [alpha], to every word. Drag it up from 0; "
        "1 is usual.",
        render_demo=_render_demo,
        related_page="experiment",
        related_page_label="find the best alpha",
    )


def _render_demo(component: LessonComponent) -> None:
    frames = {f"{alpha:g}": _build_smoothing_frame(alpha) for alpha in _ALPHAS}
    component.render_slider("Alpha, the pretend count", frames, initial_stop="0")


def _build_smoothing_frame(alpha: float) -> Markup:
    explanation = explain_example(train_toy_model(FOUR_MESSAGE_ROWS, alpha), Example(_MESSAGE))
    if alpha == 0:
        effect = "The zero for “lunch” wipes out every other word."
    elif explanation.ranked_classes[0] == HAM:
        effect = "The zero is gone, but “lunch” still outweighs all the other words."
    elif alpha <= 3:
        effect = "Now “lunch” is one clue among several."
    else:
        effect = "So many pretend counts begin to drown the real ones."
    return build_frame_html(
        f"With alpha {alpha:g}, the chance of spam is {format_class_probability(explanation.scores, SPAM)}. {effect}",
        format_html("<p>The new letter: <b>{}</b></p>", _MESSAGE),
        build_likelihood_products_html(explanation, is_answer=True),
        build_posterior_bar_html(explanation, (SPAM, HAM)),
    )
