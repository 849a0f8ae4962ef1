"""Chapter 5: the bag-of-words model, trained on four editable messages."""

import streamlit as st
from markupsafe import Markup

from nbcore.charts.style import get_class_color
from nbcore.data.example import Example
from nbcore.datasets import FOUR_MESSAGE_ROWS
from nbcore.formatting.numbers import format_class_probability, format_exponential
from nbcore.formatting.strings import format_count, format_list, quote_text
from nbcore.inspection.explanation import Explanation, explain_example
from nbcore.model.classifier import Model
from nbcore.presentation.summaries import summarize_prediction
from nbcore.tutorial.toy_models import (
    HAM,
    SPAM,
    TOY_CLASSES,
    compute_smoothed_fraction,
    get_word_counts,
    train_toy_model,
)
from pages._ui.views.learn.lesson import Lesson, LessonComponent
from pages._ui.views.learn.markup import (
    TermBar,
    build_caption_html,
    build_div,
    build_frame_html,
    build_legend_label_html,
    build_likelihood_products_html,
    build_posterior_bar_html,
    build_term_card_html,
    format_joint_score,
)
from pages._ui.views.learn.state import get_learn_state
from pages._ui.widgets.bindings import bind_value

_MESSAGE = "cash winner free"
_QUIZ_TERM = "free"
_MAX_MESSAGE_LENGTH = 80
_MAX_CARDS = 14
_MESSAGES_PER_CLASS = 2


def _has_edited_messages() -> bool:
    return tuple(get_learn_state().training_messages) != FOUR_MESSAGE_ROWS


def _render_restore_button() -> None:
    if _has_edited_messages():
        st.button("Restore the four letters", on_click=get_learn_state().restore_training_messages, type="tertiary")


def build_term_counts_lesson() -> Lesson:
    """Build the lesson that derives term likelihoods from counts."""
    counts_by_term = get_word_counts(train_toy_model(FOUR_MESSAGE_ROWS))
    quiz_counts = counts_by_term[_QUIZ_TERM]
    token_counts = [sum(class_counts) for class_counts in zip(*counts_by_term.values(), strict=True)]
    return Lesson(
        title="A spam filter is a table of counts",
        introduction=(
            "Here are four letters in two groups, each called a [class]: spam, and ham, which means wanted mail. To "
            "learn, the filter only counts. A word's share of all the words in a class is its [likelihood] there."
        ),
        question=f"“{_QUIZ_TERM.title()}” is in all four letters. Is it any use as a clue?",
        options=("It points to spam", "No use", "It points to ham"),
        correct_option_index=0,
        answer_explanation=(
            f"It makes up {quiz_counts[SPAM]} of spam's {token_counts[SPAM]} words, but only {quiz_counts[HAM]} of "
            f"ham's {token_counts[HAM]}. The likelihoods and the [prior] are all that the filter keeps. Rewrite a "
            "letter, and it learns again."
        ),
        render_demo=_render_term_counts_demo,
        related_page="parameters",
        related_page_label="see every word's likelihood",
    )


def _render_message_input(messages: list[tuple[str, str]], index: int) -> None:
    label, text = messages[index]

    def set_message_text(new_text: str) -> None:
        messages[index] = (label, new_text)

    st.text_input(
        f"{label.title()} letter {index % _MESSAGES_PER_CLASS + 1}",
        max_chars=_MAX_MESSAGE_LENGTH,
        live=True,
        **bind_value(f"letter_{index}", text, set_message_text),
    )


def _render_term_counts_demo(component: LessonComponent) -> None:
    messages = get_learn_state().training_messages
    for column_index, column in enumerate(st.columns(len(TOY_CLASSES))):
        with column, st.container(gap="xxsmall"):
            for row_index in range(_MESSAGES_PER_CLASS):
                _render_message_input(messages, column_index * _MESSAGES_PER_CLASS + row_index)
    component.render_frame(_build_term_counts_frame(train_toy_model(messages)), is_modified=_has_edited_messages())
    _render_restore_button()


def _build_term_counts_frame(model: Model) -> Markup:
    counts_by_term = get_word_counts(model)
    if not counts_by_term or not model.text_likelihood:
        return build_frame_html("The letters hold no words, so there is nothing to count. Type some.")
    terms = sorted(counts_by_term, key=lambda term: -sum(counts_by_term[term]))[:_MAX_CARDS]
    fractions = {
        (term, class_index): compute_smoothed_fraction(model, term, class_index)
        for term in terms
        for class_index in (SPAM, HAM)
    }
    max_likelihood = max(numerator / denominator for numerator, denominator in fractions.values())

    def build_term_card(term: str) -> Markup:
        bars = []
        for class_index in (SPAM, HAM):
            numerator, denominator = fractions[term, class_index]
            relative_likelihood = numerator / denominator / max_likelihood
            bars.append(TermBar(class_index, relative_likelihood, label=f"{numerator:g}/{denominator:g}"))
        return build_term_card_html(term, bars, is_answer=term == _QUIZ_TERM)

    token_counts = model.text_likelihood.denominator_counts
    vocabulary_size = model.text_likelihood.vocabulary_size
    class_counts = model.counts.class_counts
    legend_labels = (
        build_legend_label_html(
            f"{TOY_CLASSES[index]}: prior {class_counts[index]}/{class_counts.sum()}, "
            f"{format_count(token_counts[index], 'word')} in all",
            get_class_color(index),
        )
        for index in (SPAM, HAM)
    )
    summary = f"The filter knows {format_count(vocabulary_size, 'different word')}, each with two likelihoods."
    if vocabulary_size > len(terms):
        summary += f" These are the {len(terms)} commonest."
    return build_frame_html(
        summary,
        build_div("key", *legend_labels),
        build_div("cards", *map(build_term_card, terms)),
        build_caption_html(
            f"Each is (the word's count + 1) / (the class's words + {vocabulary_size}). Chapter 6 says why 1 is added."
        ),
    )


def build_likelihood_product_lesson() -> Lesson:
    """Build the lesson that multiplies likelihoods and normalizes the joint scores."""
    explanation = explain_example(train_toy_model(FOUR_MESSAGE_ROWS), Example(_MESSAGE))
    spam_score = format_joint_score(explanation, SPAM)
    ham_score = format_joint_score(explanation, HAM)
    posterior = format_class_probability(explanation.scores, SPAM)
    return Lesson(
        title="Multiply, then compare",
        introduction=(
            "A new letter arrives. For each class, take the [prior] and multiply by each word's [likelihood]. This "
            "treats the words as unrelated, though “cash” and “winner” travel together. That is the [naive] in Naive "
            "Bayes."
        ),
        question=f"“{_MESSAGE}” scores {spam_score} as spam and {ham_score} as ham. How likely is spam?",
        options=("Very unlikely", "Fifty-fifty", "Very likely"),
        correct_option_index=2,
        answer_explanation=(
            "Both scores are tiny, because any exact wording is rare. But the letter did arrive, and it is one or the "
            f"other. Only the shares count: {spam_score} ÷ ({spam_score} + {ham_score}) = {posterior}."
        ),
        render_demo=_render_product_demo,
        related_page="explain",
        related_page_label="see the whole multiplication",
    )


def _render_product_demo(component: LessonComponent) -> None:
    message = st.text_input(
        "The new letter: type your own",
        value=_MESSAGE,
        max_chars=_MAX_MESSAGE_LENGTH,
        key="new_letter",
        live=True,
        persist_state="session",
    )
    explanation = explain_example(train_toy_model(get_learn_state().training_messages), Example(message))
    unseen_terms = [quote_text(ignored.feature) for ignored in explanation.ignored]
    caption = f"Skipped, as never seen in the four letters: {format_list(unseen_terms)}." if unseen_terms else ""
    frame = build_frame_html(
        _describe_score_ratio(explanation),
        build_likelihood_products_html(explanation),
        build_posterior_bar_html(explanation, (SPAM, HAM)),
        build_caption_html(caption),
    )
    component.render_frame(frame, is_modified=message != _MESSAGE or _has_edited_messages())
    _render_restore_button()


def _describe_score_ratio(explanation: Explanation) -> str:
    if len(explanation.top_classes) > 1:
        return summarize_prediction(explanation)
    predicted_class, runner_up = explanation.ranked_classes
    scores = explanation.scores
    ratio = format_exponential(scores[predicted_class] - scores[runner_up], digits=3)
    return (
        f"The {TOY_CLASSES[predicted_class]} score is {ratio} times the {TOY_CLASSES[runner_up]} score, so the letter "
        f"is {format_class_probability(scores, predicted_class)} likely to be {TOY_CLASSES[predicted_class]}."
    )
