"""Sentences about how the test rows were chosen. `presentation.diagnostics` registers the formatters."""

from datetime import datetime, timedelta
from pathlib import PurePath

from nbcore.data.diagnostics.base import Diagnostic, Redacted
from nbcore.data.diagnostics.splitting import (
    ClassesOnlyInTestFile,
    NamedSplitsPooled,
    SeparateTestFile,
    SplitByGroup,
    SplitByNames,
    SplitByTime,
    UndatedRows,
)
from nbcore.formatting.numbers import format_percent
from nbcore.formatting.strings import format_count, format_quoted_list, quote_text
from nbcore.metrics.classification import ClassificationMetrics
from nbcore.settings import Settings

_SECONDS_BY_UNIT = {"year": 31_557_600, "month": 2_629_800, "day": 86_400, "hour": 3_600, "minute": 60}
# Shorter periods are shown with the time of day.
_MIN_DATE_ONLY_PERIOD = timedelta(days=30)


def describe_test_rows(settings: Settings, diagnostics: tuple[Diagnostic, ...] = ()) -> str | None:
    """Say which rows are test rows, or return None for a random split. `diagnostics` are those of the split."""
    if settings.test_file is not None:
        return f"Tested on the file {quote_text(PurePath(settings.test_file).name)}."
    if settings.split_column is None:
        return None
    column = quote_text(settings.get_column_name(settings.split_column))
    coverage = ""
    for item in diagnostics:
        if isinstance(item, SplitByTime) and isinstance(item.start, datetime) and isinstance(item.end, datetime):
            coverage = f", whose dates cover {_format_period(item.end - item.start)}"
    return {
        "time": f"Tested on the latest rows by {column}{coverage}.",
        "group": f"No {column} is both learnt from and tested on.",
        "column": f"Tested on the rows that {column} marks for it.",
    }.get(settings.split)


def summarize_fixed_split(metrics: ClassificationMetrics) -> str:
    """Answer whether a split that no seed changes was lucky, from the sampling error of its accuracy."""
    lower_bound, upper_bound = map(format_percent, metrics.accuracy_interval)
    return (
        f"No seed picks these test rows. They score {format_percent(metrics.accuracy)}, and another "
        f"{metrics.row_count:,} like them would probably score {lower_bound} to {upper_bound}."
    )


def _format_period(period: timedelta) -> str:
    seconds = period.total_seconds()
    for unit, unit_seconds in _SECONDS_BY_UNIT.items():
        if seconds >= 2 * unit_seconds:
            return format_count(round(seconds / unit_seconds), unit)
    return format_count(round(seconds), "second")


def _format_separate_test_file(item: SeparateTestFile) -> str:
    unlabeled = f" Its {format_count(item.unlabeled_count, 'row')} with no label cannot be scored."
    return (
        "The test rows come from a separate file, "
        f"so no row of the first file is held back.{unlabeled if item.unlabeled_count else ''}"
    )


def _format_classes_only_in_test_file(item: ClassesOnlyInTestFile) -> str:
    return (
        f"Only the test file has the label {format_quoted_list(item.classes, 5, 'or')}, so the model can never give "
        f"that answer. This counts as wrong on {format_count(item.row_count, 'test row')}."
    )


def _format_split_by_time(item: SplitByTime) -> str:
    column = quote_text(item.column)
    share = format_percent(item.test_fraction)
    bounds = (item.start, item.test_start, item.end)
    if not (isinstance(item.start, datetime) and isinstance(item.end, datetime)):
        start, test_start, end = (f"{bound:.15g}" for bound in bounds)
        return f"{column} runs from {start} to {end}. The test is the last {share} of the rows, from {test_start} up."
    period = item.end - item.start
    has_time = period < _MIN_DATE_ONLY_PERIOD and any(f"{bound:%H%M}" != "0000" for bound in bounds)
    start, test_start, end = (f"{bound:%d %b %Y{' %H:%M' if has_time else ''}}".lstrip("0") for bound in bounds)
    return (
        f"The dates in {column} cover {_format_period(period)}, from {start} to {end}. "
        f"The test is the latest {share} of the rows, from {test_start} on."
    )


def _format_undated_rows(item: UndatedRows) -> str:
    has_example = item.example is not None and item.example is not Redacted.VALUE
    example = f" (one holds {quote_text(str(item.example))})" if has_example else ""
    return (
        f"{quote_text(item.column)} gives no date for {format_count(item.row_count, 'row')}{example}. "
        "Such rows are learnt from, although they may be later than the test rows."
    )


def _format_split_by_group(item: SplitByGroup) -> str:
    sentences = [
        f"No value of {quote_text(item.column)} is on both sides of the split. The test is "
        f"{item.test_group_count:,} of the {item.group_count:,} groups, with {format_percent(item.test_fraction)} "
        "of the rows."
    ]
    if item.ungrouped_count:
        sentences.append(f"A row with no value is a group of its own ({format_count(item.ungrouped_count, 'row')}).")
    if not item.has_group_folds:
        sentences.append("The groups are too large to leave out whole, so leave-one-out figures may be too high.")
    return " ".join(sentences)


def _format_split_by_names(item: SplitByNames) -> str:
    column = quote_text(item.column)
    validation_rows = format_count(item.validation_count, "validation row")
    if item.tests_on_validation:
        return f"{column} marks no labelled row as test, so the test is its {validation_rows}."
    validation = f" The model also learns from its {validation_rows}." if item.validation_count else ""
    return f"The test is the {format_count(item.test_count, 'row')} that {column} marks as test.{validation}"


def _format_named_splits_pooled(item: NamedSplitsPooled) -> str:
    return (
        f"The file has its own splits in {quote_text(item.column)}, but all the rows were pooled and split afresh. "
        "To keep the file's, set the split method to column."
    )


SPLIT_FORMATTERS = (
    _format_separate_test_file,
    _format_classes_only_in_test_file,
    _format_split_by_time,
    _format_undated_rows,
    _format_split_by_group,
    _format_split_by_names,
    _format_named_splits_pooled,
)
