"""Chapter 7: online learning from votes, and a majority of terms compared with Bayes' rule."""

from collections import Counter
from itertools import product, starmap
from typing import NamedTuple

from markupsafe import Markup

from nbcore.charts.style import NEUTRAL_COLOR, get_class_color
from nbcore.data.example import Example
from nbcore.formatting.numbers import format_class_probability
from nbcore.formatting.strings import format_count
from nbcore.inspection.explanation import Explanation, explain_example
from nbcore.presentation.bayes_rule_summaries import format_fraction_as_percent
from nbcore.tutorial.bayes_rule import compute_smoothed_frequency
from nbcore.tutorial.toy_models import HAM, SPAM, TOY_CLASSES, count_spam_votes, get_word_counts, train_toy_model
from pages._ui.views.learn.lesson import Lesson, LessonComponent
from pages._ui.views.learn.markup import (
    TermBar,
    build_caption_html,
    build_div,
    build_frame_html,
    build_legend_label_html,
    build_meter_html,
    build_term_card_html,
    format_html,
    join_html,
)

_SPAM_MESSAGE = "enlarge pencils cheap phone"
_HAM_MESSAGE = "parents pack pencils tomorrow"
_TRAINING_MESSAGES = (_SPAM_MESSAGE, _HAM_MESSAGE)
_NEW_MESSAGE = "pencils and markers cheap phone"
_BUTTON_LABELS = {SPAM: "Spam", HAM: "Not spam"}


class Vote(NamedTuple):
    """One training row."""

    label: str
    message: str

    @property
    def button_id(self) -> str:
        """The opaque id of the button that casts this vote."""
        return f"{self.label}: {self.message}"


_VOTES_BY_BUTTON_ID = {vote.button_id: vote for vote in starmap(Vote, product(TOY_CLASSES, _TRAINING_MESSAGES))}
_INITIAL_VOTES = Counter({Vote("spam", _SPAM_MESSAGE): 9, Vote("ham", _SPAM_MESSAGE): 1, Vote("ham", _HAM_MESSAGE): 10})


def _explain_new_message(votes: Counter[Vote]) -> Explanation:
    # Sorting by message keeps the order of the vocabulary, and so of the term cards, stable.
    training_rows = sorted(votes.elements(), key=lambda vote: vote.message)
    return explain_example(train_toy_model(training_rows), Example(_NEW_MESSAGE))


def build_online_learning_lesson() -> Lesson:
    """Build the lesson in which each vote adds a training row."""
    spam_term_count, term_count = count_spam_votes(_explain_new_message(_INITIAL_VOTES))
    return Lesson(
        title="A filter learns from votes",
        introduction=(
            "Whenever someone presses “Spam” or “Not spam”, the mail server adds that message's words to its table. "
            f"Now a new message arrives. The server knows {term_count} of its words, and {spam_term_count} of those "
            "have mostly spam votes."
        ),
        question="How likely is it that the new message is spam?",
        options=("Fifty-fifty", f"{spam_term_count} in {term_count}", "Over 9 in 10"),
        correct_option_index=2,
        answer_explanation=(
            f"{spam_term_count} in {term_count} is a popular shortcut, but it is not Bayes' theorem. It gives every "
            "word one equal say. The theorem weighs them: “cheap” and “phone” lean hard to spam, while “pencils” "
            "hardly leans at all."
        ),
        render_demo=_render_demo,
        related_page="explain",
        related_page_label="teach the model yourself",
    )


def _apply_click(votes: Counter[Vote], button_id: str) -> Counter[Vote]:
    if button_id == "reset":
        return _INITIAL_VOTES
    if button_id == "clear":
        return Counter()
    return votes + Counter([_VOTES_BY_BUTTON_ID[button_id]])


def _render_demo(component: LessonComponent) -> None:
    votes = component.reduce_clicks(_INITIAL_VOTES, _apply_click)
    is_modified = votes != _INITIAL_VOTES
    vote_controls = build_div(
        "labelled",
        build_caption_html("Vote on these two messages:"),
        build_div("beside", *(_build_vote_buttons_html(votes, message) for message in _TRAINING_MESSAGES)),
    )
    button_id, button_label = ("reset", "Start again") if is_modified else ("clear", "Clear the votes")
    message_row = build_div(
        "beside",
        format_html("<p>New message: <b>{}</b></p>", _NEW_MESSAGE),
        format_html('<button class="reset" data-press="{}">{}</button>', button_id, button_label),
    )
    if not votes:
        frame = build_frame_html("With no votes, the server knows nothing. Press a button.", vote_controls, message_row)
        component.render_frame(frame, is_modified=is_modified)
        return
    explanation = _explain_new_message(votes)
    spam_term_count, term_count = count_spam_votes(explanation)
    spam_term_fraction = compute_smoothed_frequency(spam_term_count, term_count)
    posterior = format_class_probability(explanation.scores, SPAM)
    fraction_label = f"Shortcut: {spam_term_count} of {format_count(term_count, 'word')}"
    comparison = build_div(
        "beside",
        build_meter_html(fraction_label, spam_term_fraction, color=NEUTRAL_COLOR),
        build_meter_html("Bayes' theorem", explanation.posterior[SPAM], value_label=posterior),
    )
    summary = (
        f"After {format_count(votes.total(), 'vote')}, the chance of spam is {posterior}. "
        f"The shortcut says {format_fraction_as_percent(spam_term_fraction)}."
    )
    frame = build_frame_html(summary, vote_controls, _build_term_counts_html(explanation), message_row, comparison)
    component.render_frame(frame, is_modified=is_modified)


def _build_vote_buttons_html(votes: Counter[Vote], message: str) -> Markup:
    buttons = []
    for class_index, label in _BUTTON_LABELS.items():
        vote = Vote(TOY_CLASSES[class_index], message)
        buttons.append(
            format_html(
                '<button data-press="{button_id}">{label} <b>{count}</b></button>',
                button_id=vote.button_id,
                label=build_legend_label_html(label, get_class_color(class_index)),
                count=votes[vote],
            )
        )
    return format_html(
        '<div class="ballot" role="group" aria-label="{message}"><p>✉ {message}</p>{buttons}</div>',
        message=message,
        buttons=join_html(buttons, separator=" "),
    )


def _build_term_counts_html(explanation: Explanation) -> Markup:
    counts_by_term = get_word_counts(explanation.model)
    max_count = max(map(max, counts_by_term.values()))
    message_terms = {term.feature for term in explanation.terms}
    cards = []
    for term, counts in counts_by_term.items():
        bars = [
            TermBar(index, counts[index] / max_count, label=f"{counts[index]} {TOY_CLASSES[index]}")
            for index in (SPAM, HAM)
        ]
        cards.append(build_term_card_html(term, bars, is_highlighted=term in message_terms))
    return build_div(
        "labelled",
        build_caption_html("The server's table. Ringed words are in the new message."),
        build_div("cards", *cards),
    )
