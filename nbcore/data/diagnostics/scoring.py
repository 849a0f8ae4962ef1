"""Diagnostics from mapping a file's columns to the features of a fitted model."""

from nbcore.data.diagnostics.base import ColumnName, Diagnostic, Severity


class TextColumnSubstituted(Diagnostic, frozen=True):
    """The file's only text column, `source_column`, was used for the model's `feature`."""

    feature: ColumnName
    source_column: ColumnName


class RequiredColumnsEmpty(Diagnostic, frozen=True):
    """Columns that the model needs have no value in any row."""

    columns: tuple[ColumnName, ...]
    severity = Severity.WARNING
