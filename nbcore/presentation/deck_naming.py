"""The default nouns and title of a deck. Each noun is taken from a column name or the file name."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from nbcore.data.feature_kinds import get_count_columns
from nbcore.formatting.strings import format_quoted_list, isolate_bidi_text, truncate_text
from nbcore.model.classifier import Model
from nbcore.presentation.nouns import pluralize_noun

_TEXT_NOUNS = (
    *("abstract", "article", "comment", "complaint", "document", "email", "headline", "message", "post"),
    *("query", "question", "request", "review", "sentence", "ticket", "tweet"),
)
_ENTITY_NOUNS = (
    *("applicant", "application", "booking", "claim", "client", "customer", "employee", "loan", "order"),
    *("passenger", "patient", "student", "subscriber", "transaction"),
)
_CLASS_NOUNS = ("category", "department", "intent", "language", "queue", "reason", "team", "topic")
_GENERIC_LABEL_PATTERN = re.compile(r"(labels?|class|target|output|y|v|col|column|field|unnamed|)[\W\d]*")
# These rarely end another word, so they are split from a name such as "negativereason".
_COMPOUND_SUFFIX_PATTERN = re.compile(r"(?<=[a-z]{5})(?=(?:reason|status|category|sentiment|label)$)")
_WORD_BOUNDARY_PATTERN = re.compile(r"[\s_-]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# With this many other columns, a row is a record that has a text field.
_MIN_TABLE_COLUMN_COUNT = 5
_MAX_TITLE_CLASSES = 3


def split_identifier(name: str) -> list[str]:
    """Return the words of `name` in lower case, apart from acronyms.

    >>> split_identifier("PaymentMethod"), split_identifier("HIV_status"), split_identifier("negativereason")
    (['payment', 'method'], ['HIV', 'status'], ['negative', 'reason'])
    """
    words = [word if word.isupper() else word.lower() for word in _WORD_BOUNDARY_PATTERN.split(name) if word]
    return [part for word in words for part in _COMPOUND_SUFFIX_PATTERN.split(word)]


def format_label_subject(model: Model) -> str:
    """Return the label column's name as words, or "" if it is generic, such as "label" or "v1"."""
    if (name := model.label_name) is None:
        return ""
    if name == model.settings.label:
        name = " ".join(split_identifier(name))
    return "" if _GENERIC_LABEL_PATTERN.fullmatch(name.lower()) else name


def infer_row_noun(model: Model, file_name: str) -> str:
    """Return the noun for a row that a text column's name or `file_name` contains, or else "message" or "row"."""
    text_columns = [model.get_column_name(column) for column, kind in model.kinds.items() if kind == "text"]
    file_stem = PurePath(file_name).stem
    if not text_columns or len(model.kinds) - len(text_columns) >= _MIN_TABLE_COLUMN_COUNT:
        return _find_noun([file_stem], _ENTITY_NOUNS) or "row"
    names = [file_stem] if get_count_columns(model.kinds) else [*text_columns, file_stem]
    return _find_noun(names, _TEXT_NOUNS) or "message"


def infer_class_noun(model: Model) -> str:
    """Return the last word of the label column's name if it is a known noun for a class, or else "class"."""
    return _find_noun(split_identifier(model.label_name or "")[-1:], _CLASS_NOUNS) or "class"


def format_default_title(model: Model, row_noun: str, class_noun: str) -> str:
    """Return a title such as "Predicting churn for each customer"."""
    if subject := format_label_subject(model):
        return f"Predicting {isolate_bidi_text(truncate_text(subject))} for each {row_noun}"
    if len(model.classes) <= _MAX_TITLE_CLASSES:
        return f"Sorting {pluralize_noun(row_noun)} into {format_quoted_list(model.display_names)}"
    return f"Sorting {pluralize_noun(row_noun)} into {len(model.classes):,} {pluralize_noun(class_noun)}"


def _find_noun(names: Iterable[str], nouns: Iterable[str]) -> str | None:
    """Return the one of `nouns` that comes last in the first of `names` that has any, in singular or plural."""
    singulars = {form: noun for noun in nouns for form in (noun, pluralize_noun(noun))}
    words = (word.lower() for name in names for word in reversed(split_identifier(name)))
    return next((singulars[word] for word in words if word in singulars), None)
