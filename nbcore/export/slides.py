"""The slide sequence of the presentation and the HTML report, and the builders of the slides about the model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from nbcore.charts.distributions import plot_column_distribution
from nbcore.charts.probability_map import plot_probability_map
from nbcore.charts.term_importance import plot_term_importance
from nbcore.diagnostics.axis_selection import list_axis_columns, select_axis_columns
from nbcore.export import decision_slides
from nbcore.export.appendix_slides import build_data_slide, build_settings_slide
from nbcore.export.caveats import iter_caveats
from nbcore.export.content import ReportContent
from nbcore.export.evaluation_slides import build_accuracy_slide, build_errors_slide, build_no_test_rows_slide
from nbcore.export.example_slides import build_prediction_slide, build_steps_slide
from nbcore.export.slide_content import Slide
from nbcore.export.slide_edits import build_edited_slide, order_topics
from nbcore.formatting.numbers import format_percent
from nbcore.formatting.strings import (
    format_count,
    format_list,
    quote_text,
    truncate_name,
)
from nbcore.inspection.term_importance import find_discriminative_terms
from nbcore.inspection.typed_words import build_whole_word_model
from nbcore.model.classifier import Model
from nbcore.model.parameters import is_column_used, rank_classes_by_size, select_featured_class
from nbcore.presentation.deck_naming import format_label_subject
from nbcore.presentation.evidence_table import format_capped_factor

STEPS_TOPIC = "Step by step"
PREDICTION_TOPIC = "The verdict"
SETTINGS_TOPIC = "The settings"
# The briefing ends with these.
_APPENDIX_TOPICS = ("The data", STEPS_TOPIC, SETTINGS_TOPIC)
_ACCURACY_TOPIC = "How often it is right"
_TERMS_TOPIC = "What it learnt from the words"
_COLUMNS_TOPIC = "What it learnt from the columns"
_MAX_CAVEATS = 5
_MAX_LISTED_CLASSES = 6
_MAX_LISTED_TERMS = 4
_MAX_NAMED_CLASSES = 3
_MAX_PLOTTED_TERMS = 8
_MAX_RUNNER_UP_COLUMNS = 3
_MIN_COLUMN_IMPORTANCE = 0.02


type SlideBuilders = dict[str, Callable[[], Slide]]


def create_slide_builders(content: ReportContent) -> SlideBuilders:
    """Return a lazy builder for each visible slide, by topic, in order and with the presenter's edits applied."""
    builders = _create_preset_builders(content)
    topics = order_topics(list(builders), content.briefing)
    visible_topics = [topic for topic in topics if topic not in content.briefing.hidden] or topics[:1]

    def build_slide(topic: str) -> Slide:
        if content.on_progress:
            content.on_progress(visible_topics.index(topic) / len(visible_topics))
        is_appendix = content.briefing.preset == "briefing" and topic in _APPENDIX_TOPICS
        slide = build_edited_slide(content, topic, builders[topic])
        return replace(slide, topic_label=f"Appendix · {topic}" if is_appendix else topic)

    return {topic: partial(build_slide, topic) for topic in visible_topics}


def list_slide_topics(content: ReportContent) -> list[str]:
    """Return the topics of all slides in order, including the hidden ones."""
    return order_topics(list(_create_preset_builders(content)), content.briefing)


def _create_preset_builders(content: ReportContent) -> SlideBuilders:
    builders = _create_teaching_builders(content)
    recommendation: SlideBuilders = {}
    if content.briefing.recommendation.strip():
        recommendation["Our recommendation"] = partial(decision_slides.build_recommendation_slide, content)
    if content.briefing.preset == "how-it-works":
        return builders | recommendation

    def select_builders(*topics: str) -> SlideBuilders:
        return {topic: builders[topic] for topic in topics if topic in builders}

    run = content.evaluated_run
    if run:
        briefing: SlideBuilders = {
            "In short": partial(decision_slides.build_summary_slide, content, run),
            **recommendation,
            **select_builders(_ACCURACY_TOPIC),
            "What can be automated": partial(decision_slides.build_automation_slide, content, run),
        }
    else:
        briefing = select_builders("The question", _ACCURACY_TOPIC) | recommendation
    briefing |= select_builders(_TERMS_TOPIC)
    if _TERMS_TOPIC not in builders or any(score >= _MIN_COLUMN_IMPORTANCE for _, score in content.column_ranking):
        briefing |= select_builders(_COLUMNS_TOPIC)
    briefing |= select_builders(PREDICTION_TOPIC, "Where it fails")
    if run:
        briefing["Do its percentages hold?"] = partial(decision_slides.build_calibration_slide, content, run)
        briefing["Does it work for everyone?"] = partial(decision_slides.build_slices_slide, content, run)
        if content.can_retrain:
            briefing["Would another model do better?"] = partial(decision_slides.build_baselines_slide, content, run)
    briefing |= select_builders("Caveats")
    if run and content.can_retrain:
        briefing["What to do next"] = partial(decision_slides.build_next_steps_slide, content)
    briefing |= select_builders(*_APPENDIX_TOPICS)
    return briefing | {SETTINGS_TOPIC: partial(build_settings_slide, content)}


def _create_teaching_builders(content: ReportContent) -> SlideBuilders:
    model = content.masked_model
    builders: SlideBuilders = {
        "The question": partial(_build_question_slide, content),
        "The data": partial(build_data_slide, content),
    }
    if model.text_likelihood:
        builders[_TERMS_TOPIC] = partial(_build_terms_slide, content)
    if any(is_column_used(model, column) for column, kind in model.kinds.items() if kind != "text"):
        builders[_COLUMNS_TOPIC] = partial(_build_columns_slide, content)
    if len(list_axis_columns(model)) >= 2:
        builders["Two columns at once"] = partial(_build_map_slide, content)
    builders[STEPS_TOPIC] = partial(build_steps_slide, content)
    builders[PREDICTION_TOPIC] = partial(build_prediction_slide, content)
    if run := content.evaluated_run:
        builders[_ACCURACY_TOPIC] = partial(build_accuracy_slide, content, run)
        builders["Where it fails"] = partial(build_errors_slide, content, run)
    else:
        builders[_ACCURACY_TOPIC] = partial(build_no_test_rows_slide, content)
    builders["Caveats"] = partial(_build_caveats_slide, content)
    return builders


def _get_feature_noun(content: ReportContent) -> str:
    if content.row_noun == "message":
        return "word"
    return "word and value" if content.model.text_likelihood else "value"


def _format_question(content: ReportContent) -> str:
    model = content.model
    class_names = [quote_text(name) for name in model.display_names]
    if len(class_names) > _MAX_NAMED_CLASSES:
        question = f"which of {len(class_names):,} classes a {content.row_noun} belongs to"
    else:
        # Class names such as 0 and 1 are meaningless without the name of the label column.
        needs_label = content.row_noun != "message" or not any(map(str.isalpha, "".join(model.display_names)))
        label = format_label_subject(model) or model.label_name
        subject = quote_text(label) if needs_label and label else f"a {content.row_noun}"
        question = f"whether {subject} is {', '.join(class_names[:-1])} or {class_names[-1]}"
    feature_phrases = ["its words"] if model.text_likelihood else []
    if column_count := sum(kind != "text" for kind in model.kinds.values()):
        feature_phrases.append(format_count(column_count, "column"))
    return f"Can we tell {question}, from {format_list(feature_phrases)} alone?"


def _build_question_slide(content: ReportContent) -> Slide:
    model = content.model
    if not model.has_prior:
        prior_phrase = "Start with every answer level"
    elif model.settings.priors == "learnt":
        prior_phrase = "Start from how common each answer is"
    else:
        prior_phrase = "Start from a first guess"
    rows_phrase = format_count(int(model.counts.class_counts.sum()), content.row_noun)
    count_caption = f"Naive Bayes reads {rows_phrase} whose answer is known, and notes what is usual for each."
    weigh_caption = (
        f"{prior_phrase}. Each {_get_feature_noun(content)} in a new {content.row_noun} then tips the balance."
    )
    decide_caption = content.threshold_description or "The likeliest answer wins, and every step can be checked."
    return Slide(
        headline=_format_question(content),
        cards=[("First", "Count", count_caption), ("Then", "Weigh", weigh_caption), ("Last", "Decide", decide_caption)],
        points=[content.description] if content.description else [],
    )


def _build_terms_slide(content: ReportContent) -> Slide:
    model = build_whole_word_model(content.model, content.run)
    likelihood = model.required_text_likelihood
    class_index = select_featured_class(model)
    contrast_class = 1 - class_index if len(model.classes) == 2 else None
    class_name = quote_text(model.display_names[class_index])
    contrast_name = "the other classes" if contrast_class is None else quote_text(model.display_names[contrast_class])
    term_ids, log_ratios = find_discriminative_terms(likelihood, class_index, contrast_class, _MAX_PLOTTED_TERMS)
    if not len(term_ids):
        subject = "word" if likelihood.term_counts.private_mask is None else "frequent word"
        return Slide(headline=f"No {subject} favours {class_name} over {contrast_name}.")
    factor = format_capped_factor(log_ratios[0])
    if not np.isfinite(log_ratios[0]):
        predicate = f"is found only in {class_name}"
    elif model.has_likelihood_weights:
        predicate = f"is {factor} times likelier in {class_name} than in {contrast_name}"
    else:
        predicate = f"weighs {factor} times as much for {class_name} as for {contrast_name}"
    term = likelihood.term_counts.vocabulary[term_ids[0]]
    noun = "phrase" if " " in term else "word" if any(map(str.isalnum, term)) else "symbol"
    headline = f"The {noun} {quote_text(term)} {predicate}."
    if contrast_class is None and content.briefing.preset == "briefing":
        return Slide(headline, table=_build_terms_table(model, class_index), has_verbatim_cells=True)
    chart = partial(plot_term_importance, model, class_index, contrast_class, max_terms=_MAX_PLOTTED_TERMS)
    return Slide(headline, chart=chart)


def _build_terms_table(model: Model, first_class: int) -> list[list[str]]:
    """Return the most discriminative terms of `first_class` and of the largest other classes."""
    likelihood = model.required_text_likelihood
    class_indices = list(dict.fromkeys([first_class, *rank_classes_by_size(model)]))[:_MAX_LISTED_CLASSES]
    is_complete = len(class_indices) == len(model.classes)
    table = [
        ["Class" if is_complete else f"{len(class_indices)} of {len(model.classes):,} classes", "Most telling words"]
    ]
    for class_index in class_indices:
        term_ids, _ = find_discriminative_terms(likelihood, class_index, max_count=_MAX_LISTED_TERMS)
        terms = ", ".join(quote_text(likelihood.term_counts.vocabulary[term_id]) for term_id in term_ids)
        table.append([truncate_name(model.display_names[class_index]), terms or "(none)"])
    return table


def _build_columns_slide(content: ReportContent) -> Slide:
    model = content.masked_model
    (top_column, top_importance), *runners_up = (
        (column, importance) for column, importance in content.column_ranking if is_column_used(model, column)
    )
    # A histogram of few rows would disclose their values.
    training = content.run.training if content.run and content.includes_rows else None
    if top_column in model.category_likelihoods:
        points = ["Each bar shows how common a value is within one class. The more they differ, the more it tells."]
    else:
        points = ["Each curve shows the values that are usual for one class. The less they overlap, the more it tells."]
    if runners_up:
        labels = [
            f"{quote_text(model.get_column_name(column))} ({format_percent(importance, 0)})"
            for column, importance in runners_up[:_MAX_RUNNER_UP_COLUMNS]
        ]
        points.append(f"Next: {format_list(labels)}.")
    name = quote_text(model.get_column_name(top_column))
    effect = f"on its own, it removes {format_percent(top_importance, 0)} of the doubt about the answer"
    if top_importance < _MIN_COLUMN_IMPORTANCE:
        subject = "Beside the words, no column" if model.text_likelihood else "No column"
        headline = f"{subject} tells much on its own. The best is {name}."
    else:
        headline = f"{'Beside the words, ' if model.text_likelihood else ''}{name} tells most: {effect}."
    return Slide(
        headline=headline,
        chart=partial(plot_column_distribution, model, top_column, training, is_slide=True),
        points=points,
    )


def _build_map_slide(content: ReportContent) -> Slide:
    model = content.masked_model
    training = content.run.training if content.run else None
    # Leave-one-out needs the unmasked moments, and masking can leave a column without spread.
    has_all_columns = list_axis_columns(model) == list_axis_columns(content.model)
    x_column, y_column = select_axis_columns(*((content.model, training) if has_all_columns else (model, None)))
    points = ["Each colour marks where one class wins. It fades where the model is unsure."]
    if training and content.includes_rows:
        points.append("Each dot is a real row, and a red ring marks a mistake.")
    if len(model.kinds) > 2:
        points.append(f"The full model uses all {len(model.kinds):,} columns.")
    x_name, y_name = (quote_text(model.get_column_name(column)) for column in (x_column, y_column))
    return Slide(
        headline=f"{x_name} and {y_name} together draw a map of its answers.",
        chart=partial(
            plot_probability_map, model, x_column, y_column, training=training if content.includes_rows else None
        ),
        points=points,
    )


def _build_caveats_slide(content: ReportContent) -> Slide:
    points = list(islice(iter_caveats(content), _MAX_CAVEATS))
    if content.briefing.preset == "how-it-works":
        points.append(
            f"It is “naive”: it treats each {_get_feature_noun(content)} as unrelated to the rest, so it often "
            "sounds too sure."
        )
    subject = f"that {format_percent(content.evaluated_run.evaluation.accuracy)}" if content.evaluated_run else "it"
    return Slide(f"Before you rely on {subject}, keep {format_count(len(points), 'thing')} in mind.", points=points)
