"""One formatter for each diagnostic class."""

from functools import singledispatch

from nbcore.data.diagnostics.base import Diagnostic
from nbcore.data.diagnostics.quality import (
    ClassImbalance,
    ConflictingDuplicates,
    ConstantColumns,
    DuplicateMessages,
    EmptyMessages,
    EmptyTestSet,
    LeakedTestRows,
    MissingValues,
    SmallTestClasses,
    UnknownLabels,
    UnseenTestWords,
    UnseenValues,
    UntrainedClasses,
)
from nbcore.data.diagnostics.scoring import RequiredColumnsEmpty, TextColumnSubstituted
from nbcore.data.diagnostics.splitting import DuplicateGroupsRepacked, DuplicateGroupsSplit, InTestFile
from nbcore.formatting.numbers import format_percent
from nbcore.formatting.strings import format_count, format_list, format_quoted_list, get_row_noun, quote_text
from nbcore.presentation.reading_diagnostics import READING_FORMATTERS
from nbcore.presentation.schema_diagnostics import SCHEMA_FORMATTERS
from nbcore.presentation.split_summaries import SPLIT_FORMATTERS


@singledispatch
def format_diagnostic(item: Diagnostic) -> str:
    """Return the user-visible message for `item`, as plain text."""
    raise NotImplementedError(f"No formatter is registered for {type(item).__name__}.")


for _formatter in (*READING_FORMATTERS, *SCHEMA_FORMATTERS, *SPLIT_FORMATTERS):
    format_diagnostic.register(_formatter)


@format_diagnostic.register
def _format_in_test_file(item: InTestFile) -> str:
    return f"In the test file: {format_diagnostic(item.diagnostic)}"


@format_diagnostic.register
def _format_class_imbalance(item: ClassImbalance) -> str:
    fraction = item.majority_fraction
    baseline = f"Always guessing the commonest already scores {format_percent(fraction)}. " if fraction > 0.5 else ""
    return (
        f"The classes are imbalanced: {quote_text(item.majority_class)} has "
        f"{format_count(item.majority_count, 'row')} and "
        f"{quote_text(item.minority_class)} has {item.minority_count:,}. "
        f"{baseline}Read each class's recall, not just accuracy."
    )


@format_diagnostic.register
def _format_untrained_classes(item: UntrainedClasses) -> str:
    classes = format_quoted_list(item.classes, max_count=5)
    return f"No training row is labelled {classes}, so the model can never give that answer."


@format_diagnostic.register
def _format_empty_test_set(item: EmptyTestSet) -> str:
    return "Every class is too small to spare a test row, so there is no score. Add more distinct rows."


@format_diagnostic.register
def _format_small_test_classes(item: SmallTestClasses) -> str:
    classes = format_quoted_list(item.classes, max_count=5)
    return f"Too small to test reliably, with fewer than {item.min_row_count} test rows: {classes}."


@format_diagnostic.register
def _format_conflicting_duplicates(item: ConflictingDuplicates) -> str:
    return f"{item.row_count:,} rows hold identical messages with different labels; some must be wrong."


@format_diagnostic.register
def _format_leaked_test_rows(item: LeakedTestRows) -> str:
    advice = " The stratified split keeps copies together wherever that leaves enough rows on both sides."
    return (
        f"The training rows also hold the very text of {format_count(item.row_count, 'test row')}, which flatters "
        f"the score.{advice if item.is_random_split else ''}"
    )


@format_diagnostic.register
def _format_duplicate_groups_repacked(item: DuplicateGroupsRepacked) -> str:
    return (
        f"A text occurs up to {item.max_group_size:,} times, and copies stay together. To keep near the test share, "
        f"only texts that fit were held back: {format_percent(item.test_fraction)} of the rows."
    )


@format_diagnostic.register
def _format_duplicate_groups_split(item: DuplicateGroupsSplit) -> str:
    return (
        f"Just {format_count(item.group_count, 'text fills', 'texts fill')} {item.row_count:,} rows. Keeping their "
        "copies together would miss the test share by far, so they were split row by row. The score holds for texts "
        "that recur, not for new ones."
    )


@format_diagnostic.register
def _format_duplicate_messages(item: DuplicateMessages) -> str:
    suffix = "" if item.crosses_split else ", on the same side of the split as their originals"
    verb = "is" if item.duplicate_count == 1 else "are"
    return (
        f"There {verb} {format_count(item.duplicate_count, 'duplicate message')}. Copies are kept and counted{suffix}."
    )


@format_diagnostic.register
def _format_empty_messages(item: EmptyMessages) -> str:
    content = "an empty text" if item.is_blank else "a text with no words in it"
    return f"{format_count(item.row_count, 'row has', 'rows have')} {content}, read as an empty message."


@format_diagnostic.register
def _format_missing_values(item: MissingValues) -> str:
    counts = sorted(item.counts_by_column.items(), key=lambda entry: -entry[1])
    columns = format_list([f"{quote_text(column)} ({count:,})" for column, count in counts])
    return (
        f"{format_count(item.row_count, 'row has', 'rows have')} missing values, in {columns}. "
        "A missing value gives no evidence, and the rest of its row still counts."
    )


@format_diagnostic.register
def _format_constant_columns(item: ConstantColumns) -> str:
    columns = format_quoted_list(item.columns, max_count=5)
    return f"Left out, as constant in the training rows (or too large to square): {columns}."


@format_diagnostic.register
def _format_unseen_test_words(item: UnseenTestWords) -> str:
    return (
        f"{item.unseen_count:,} of the {item.total_count:,} words in the test {get_row_noun(item.column_kinds)}s "
        f"({format_percent(item.unseen_count / item.total_count)}) were never seen in training, and are skipped."
    )


@format_diagnostic.register
def _format_unseen_values(item: UnseenValues) -> str:
    subject = "words" if item.column is None else f"values in {quote_text(item.column)}"
    return (
        f"{item.unseen_count:,} of the {item.total_count:,} {subject} "
        f"({format_percent(item.unseen_count / item.total_count)}) are new to the model, which skips them. "
        "Its verdicts rest on the others, so trust them less."
    )


@format_diagnostic.register
def _format_unknown_labels(item: UnknownLabels) -> str:
    subject = format_count(item.row_count, "row has", "rows have")
    return f"{subject} a label that the model never saw, and so cannot be right."


@format_diagnostic.register
def _format_text_column_substituted(item: TextColumnSubstituted) -> str:
    return f"Read {quote_text(item.source_column)}, the file’s only text column, as {quote_text(item.feature)}."


@format_diagnostic.register
def _format_required_columns_empty(item: RequiredColumnsEmpty) -> str:
    subject, pronoun = ("is", "it") if len(item.columns) == 1 else ("are", "them")
    return (
        f"{format_quoted_list(item.columns)} {subject} empty in every row, and the model needs {pronoun}. "
        f"The verdicts were made without {pronoun}, so trust them less."
    )
