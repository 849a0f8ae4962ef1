"""Builders of the slides about the training data and the settings."""

from functools import partial

from nbcore.charts.class_bars import plot_class_bars
from nbcore.export.content import REDACTED_SETTINGS, ReportContent
from nbcore.export.slide_content import MAX_CLASS_BARS, Slide
from nbcore.formatting.numbers import format_exact_percent, format_percent
from nbcore.formatting.strings import format_count, format_list, format_quoted_list, quote_text, truncate_text
from nbcore.model.classifier import Model
from nbcore.model.parameters import rank_classes_by_size, select_featured_class
from nbcore.presentation.setting_labels import format_setting_value, get_setting_label
from nbcore.presentation.split_summaries import describe_test_rows
from nbcore.setting_specs import Stage
from nbcore.settings import SETTING_SPECS, get_setting_names

_MAX_NAMED_COLUMNS = 3
_MAX_VALUE_LENGTH = 40
_TEXT_MODEL_DESCRIPTIONS = {
    "multinomial": "Naive Bayes, which counts what is usual in each class",
    "bernoulli": "Bernoulli Naive Bayes, which notes whether each word is there",
    "complement": "Complement Naive Bayes, which compares each class with all the others",
}
# The settings that `build_settings_slide` describes in words.
_DESCRIBED_SETTINGS = ("text_model", "pairs", "ngrams", "stem", "once", "fold", "calibrate", "alpha")


def build_data_slide(content: ReportContent) -> Slide:
    """Return the training and test row counts of the largest classes."""
    model = content.model
    class_counts = model.counts.class_counts
    headline = f"It learnt from {format_count(int(class_counts.sum()), f'labelled {content.row_noun}')}"
    series = {"to learn from": class_counts}
    axis_title = f"{content.row_noun.title()}s"
    if run := content.evaluated_run:
        headline += f", and was tested on {run.evaluation.row_count:,} more"
        series["to test"] = run.evaluation.support
        axis_title += " to learn from + to test"
    plotted_classes = rank_classes_by_size(model)[:MAX_CLASS_BARS]
    if len(class_counts) > MAX_CLASS_BARS:
        axis_title += f"<br>(the {MAX_CLASS_BARS} largest of {len(class_counts):,} classes)"
    bar_labels = [" + ".join(f"{counts[index]:,}" for counts in series.values()) for index in plotted_classes]
    cards = []
    if model.has_prior:
        class_index = select_featured_class(model)
        prior_source = "its share of the training rows" if model.settings.priors == "learnt" else "set by choice"
        name = f"Starting chance of {quote_text(model.display_names[class_index])}"
        caption = f"The “prior”: the belief before any evidence, {prior_source}."
        cards.append((name, format_percent(model.prior[class_index]), caption))
    if model.text_likelihood:
        term_kinds = ["words", *["pairs"] * model.settings.pairs, *["pieces of words"] * bool(model.settings.ngrams)]
        caption = f"different {format_list(term_kinds)} that it knows"
        cards.append(("Vocabulary", f"{model.text_likelihood.vocabulary_size:,}", caption))
    return Slide(
        headline=f"{headline}.",
        chart=partial(plot_class_bars, model.display_names, plotted_classes, series, axis_title, bar_labels=bar_labels),
        cards=cards,
    )


def build_settings_slide(content: ReportContent) -> Slide:
    """Return the settings that shape the result, in plain labels. Those of the reader and the schema are omitted."""
    model = content.model
    settings = model.settings
    smoothing = "the standard amount" if settings.alpha == SETTING_SPECS["alpha"].default else "chosen for this model"
    descriptions = {
        "Method": _TEXT_MODEL_DESCRIPTIONS[settings.text_model if model.text_likelihood else "multinomial"],
        "Learns from": _describe_features(model),
        "Reads text as": _describe_tokenizer(model),
        "Percentages": "Corrected for evidence that is counted twice" if model.calibration else "Not corrected",
        "Smoothing": f"Alpha {format_setting_value(settings, 'alpha')}, {smoothing}",
        "Test": _describe_test(content),
        "Other choices": "; ".join(_list_other_changes(model)),
    }
    return Slide(
        headline=f"How the model was built from {quote_text(content.title)}.",
        table=[["Setting", "Choice"], *([name, text] for name, text in descriptions.items() if text)],
    )


def _describe_features(model: Model) -> str:
    text_columns = [model.get_column_name(column) for column, kind in model.kinds.items() if kind == "text"]
    other_columns = [model.get_column_name(column) for column, kind in model.kinds.items() if kind != "text"]
    phrases = []
    if text_columns:
        phrases.append(f"The words in {format_quoted_list(text_columns, _MAX_NAMED_COLUMNS)}")
    if other_columns:
        names = format_quoted_list(other_columns, _MAX_NAMED_COLUMNS)
        phrases.append(f"{format_count(len(other_columns), 'column')}: {names}")
    return ", and ".join(phrases)


def _describe_tokenizer(model: Model) -> str:
    if not model.text_likelihood:
        return ""
    if origin := model.counts.origin:
        return f"In scikit-learn: {', '.join(origin.steps)}"
    settings = model.settings
    units = ["Word stems" if settings.stem else "Words"]
    if settings.pairs:
        units.append("pairs of words")
    if settings.ngrams:
        units.append(f"pieces of {format_setting_value(settings, 'ngrams')} characters")
    repeats = ", each counted once" if settings.uses_binary_counts else ""
    return f"{format_list(units)}{repeats}{'; all numbers are alike, as are all links' if settings.fold else ''}"


def _describe_test(content: ReportContent) -> str:
    settings = content.model.settings
    if not (content.evaluated_run and content.evaluated_run.has_training_rows):
        return ""
    if description := describe_test_rows(settings):
        return description.removesuffix(".")
    return f"{format_exact_percent(settings.test_size)} of the {content.row_noun}s, picked at random and held back"


def _list_other_changes(model: Model) -> list[str]:
    settings = model.settings
    changes = [
        f"{get_setting_label(name)}: {truncate_text(format_setting_value(settings, name), _MAX_VALUE_LENGTH)}"
        for name in get_setting_names(Stage.CLASS_MAP, Stage.TOKENIZER, Stage.COUNTING, Stage.MODEL, Stage.DECISION)
        if name not in (*_DESCRIBED_SETTINGS, *REDACTED_SETTINGS)
        and getattr(settings, name) != SETTING_SPECS[name].default
    ]
    return [*changes, f"{format_count(len(settings.banned), 'word')} banned"] if settings.banned else changes
