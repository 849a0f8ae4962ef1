"""The messages of the diagnostics from inferring the label and the columns' roles."""

from nbcore.data.diagnostics.quality import (
    DecisiveColumn,
)
from nbcore.data.diagnostics.schema import (
    CaseVariantsKept,
    CategoriesMerged,
    ColumnsExcluded,
    DecimalMarkAmbiguous,
    ExcludedClassRowsDropped,
    LabelAmbiguous,
    LabelGuessed,
    LabelSetsCombined,
    LabelsMerged,
    LeakingColumnUsed,
    NonNumericCells,
    OneHotLabelDecoded,
    UnknownLabelRowsDropped,
    UnlabeledRowsDropped,
)
from nbcore.data.role_reasons import EXCLUSION_DESCRIPTIONS
from nbcore.formatting.numbers import format_percent
from nbcore.formatting.strings import format_count, format_quoted_list, quote_text
from nbcore.presentation.cell_values import quote_cell


def _format_label_guessed(item: LabelGuessed) -> str:
    return f"No column looks much like a label; {quote_text(item.column)} is a guess, so check it."


def _format_label_ambiguous(item: LabelAmbiguous) -> str:
    alternatives = format_quoted_list(item.alternatives, max_count=3, conjunction="or")
    return (
        f"The label is a toss-up: {quote_text(item.column)} was chosen, but it could be "
        f"{alternatives}. Choose the label yourself if this is wrong."
    )


def _format_one_hot_label_decoded(item: OneHotLabelDecoded) -> str:
    return (
        f"Read {format_quoted_list(item.columns)} as one label, with a class for each column. "
        "A row that marks none of them, or several, has no label."
    )


def _format_labels_merged(item: LabelsMerged) -> str:
    suffix = "" if item.row_indices is None else f" ({format_count(len(item.row_indices), 'row')})"
    return (
        "Labels that differ only in letter case or surrounding spaces were merged into "
        f"{format_quoted_list(item.classes)}{suffix}."
    )


def _format_label_sets_combined(item: LabelSetsCombined) -> str:
    return (
        f"Some rows have several labels, such as {quote_text(item.example)}. "
        "Each combination is one class, whatever its order."
    )


def _format_unlabeled_rows_dropped(item: UnlabeledRowsDropped) -> str:
    return f"Set aside {format_count(item.row_count, 'row')} with no label in {quote_text(item.column)}."


def _format_excluded_class_rows_dropped(item: ExcludedClassRowsDropped) -> str:
    labels = format_quoted_list(item.classes, max_count=5, conjunction="or")
    return f"Set aside {format_count(item.row_count, 'row')} labelled {labels}, by choice. No score covers them."


def _format_unknown_label_rows_dropped(item: UnknownLabelRowsDropped) -> str:
    rows = format_count(item.row_count, "row")
    return f"Set aside {rows} with a label that the model never saw in {quote_text(item.column)}."


def _format_columns_excluded(item: ColumnsExcluded) -> str:
    return f"Left out {format_quoted_list(item.columns)}: {EXCLUSION_DESCRIPTIONS[item.reason]}."


def _format_decisive_column(item: DecisiveColumn) -> str:
    return (
        f"{quote_text(item.column)} alone gets {format_percent(item.accuracy)} right, against a baseline of "
        f"{format_percent(item.baseline_accuracy)}. Is it known when a prediction is needed? If not, leave it out."
    )


def _format_leaking_column_used(item: LeakingColumnUsed) -> str:
    return (
        f"Column {quote_text(item.column)} is used as you asked, but may leak the label: "
        f"{EXCLUSION_DESCRIPTIONS[item.reason]}. The score may be too good to be true."
    )


def _format_decimal_mark_ambiguous(item: DecimalMarkAmbiguous) -> str:
    interpretation = "a decimal mark" if item.is_decimal_mark else "a thousands mark"
    return (
        f"Numbers such as {quote_cell(item.example)} can be read two ways, and were read as having {interpretation}. "
        "Set the decimal mark if that is wrong."
    )


def _format_non_numeric_cells(item: NonNumericCells) -> str:
    example = "" if item.example is None else f", such as {quote_cell(item.example)}"
    return (
        f"Column {quote_text(item.column)} has {format_count(item.cell_count, 'cell')} with no number{example}; "
        "such cells count as missing."
    )


def _format_categories_merged(item: CategoriesMerged) -> str:
    example = f"{quote_cell(item.variant)} into {quote_cell(item.canonical)}"
    return f"Values of {quote_text(item.column)} that differ only in letter case were merged, such as {example}."


def _format_case_variants_kept(item: CaseVariantsKept) -> str:
    return (
        f"Column {quote_text(item.column)} has both {quote_cell(item.first)} and {quote_cell(item.second)}, "
        "which count as different values. If they mean the same, spell them alike."
    )


SCHEMA_FORMATTERS = (
    _format_label_guessed,
    _format_label_ambiguous,
    _format_one_hot_label_decoded,
    _format_labels_merged,
    _format_label_sets_combined,
    _format_unlabeled_rows_dropped,
    _format_excluded_class_rows_dropped,
    _format_unknown_label_rows_dropped,
    _format_columns_excluded,
    _format_decisive_column,
    _format_leaking_column_used,
    _format_decimal_mark_ambiguous,
    _format_non_numeric_cells,
    _format_categories_merged,
    _format_case_variants_kept,
)
