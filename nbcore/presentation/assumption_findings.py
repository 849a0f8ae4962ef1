"""Descriptions of violated assumptions about numeric columns."""

from nbcore.diagnostics.assumptions import AssumptionViolation, FindingKind
from nbcore.formatting.numbers import format_number
from nbcore.formatting.strings import format_quoted_list, quote_text
from nbcore.model.classifier import Model


def describe_finding(model: Model, finding: AssumptionViolation) -> str:
    """Return the columns and classes that `finding` affects, and its effect on `model`."""
    column = quote_text(model.get_column_name(finding.columns[0]))
    classes = format_quoted_list([model.display_names[index] for index in finding.class_indices], max_count=3)
    is_transformed = finding.columns[0] in model.counts.transforms
    qualified_column = f"{column}, even on a log scale," if is_transformed else column
    match finding.kind:
        case FindingKind.CONSTANT:
            return f"{column} does not vary in the training rows, so the model ignores it."
        case FindingKind.ZERO_VARIANCE | FindingKind.BELOW_VARIANCE_FLOOR:
            is_zero = finding.kind is FindingKind.ZERO_VARIANCE
            variance_text = "no spread" if is_zero else "less spread than the variance floor"
            return (
                f"{column} has {variance_text} in {classes}. "
                "The floor sets that bell's width, and any other value counts heavily against the class."
            )
        case FindingKind.BIMODAL:
            return f"{qualified_column} falls into two humps or clumps in {classes}, which one bell cannot follow."
        case FindingKind.SKEWED:
            tail = "high" if finding.statistic > 0 else "low"
            return f"{qualified_column} is skewed in {classes}: a tail of {tail} values stretches the bell."
        case FindingKind.CORRELATED:
            return (
                f"{column} and {quote_text(model.get_column_name(finding.columns[1]))} are strongly correlated in "
                f"{classes} (r = {format_number(finding.statistic, digits=2)}), "
                "so the model counts much the same evidence twice."
            )
