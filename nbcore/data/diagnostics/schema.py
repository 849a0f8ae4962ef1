"""Diagnostics from choosing the label and the column roles, and from parsing cells."""

from nbcore.data.diagnostics.base import CellValue, ClassName, ColumnName, Diagnostic, Severity
from nbcore.data.role_reasons import RoleReason


class LabelGuessed(Diagnostic, frozen=True):
    """No column scores as a plausible label."""

    column: ColumnName
    severity = Severity.WARNING


class LabelAmbiguous(Diagnostic, frozen=True):
    """`alternatives` score nearly as well as the inferred label `column`."""

    column: ColumnName
    alternatives: tuple[ColumnName, ...]
    severity = Severity.WARNING


class OneHotLabelDecoded(Diagnostic, frozen=True):
    """The label was decoded from the flag `columns`, one for each class."""

    columns: tuple[ColumnName, ...]


class LabelsMerged(Diagnostic, frozen=True):
    """Each of `classes` has several variants, which differ in case or whitespace."""

    classes: tuple[ClassName, ...]


class LabelSetsCombined(Diagnostic, frozen=True):
    """Some rows have several labels. Each distinct set, such as `example`, is one class."""

    example: ClassName


class UnlabeledRowsDropped(Diagnostic, frozen=True):
    """Rows with an empty cell in the label `column` were removed."""

    column: ColumnName
    row_count: int


class ExcludedClassRowsDropped(Diagnostic, frozen=True):
    """The rows of `classes`, which the `class_map` setting excludes, were removed."""

    classes: tuple[ClassName, ...]
    row_count: int


class UnknownLabelRowsDropped(Diagnostic, frozen=True):
    """Test rows whose label is not a class of the model were removed."""

    column: ColumnName
    row_count: int
    severity = Severity.ERROR


class ColumnsExcluded(Diagnostic, frozen=True):
    """`columns` were excluded from the features automatically."""

    columns: tuple[ColumnName, ...]
    reason: RoleReason


class LeakingColumnUsed(Diagnostic, frozen=True):
    """The settings select a column that may leak the label."""

    column: ColumnName
    reason: RoleReason
    severity = Severity.ERROR


class DecimalMarkAmbiguous(Diagnostic, frozen=True):
    """`is_decimal_mark` is false if the mark in `example` was parsed as a thousands separator."""

    example: CellValue
    is_decimal_mark: bool
    severity = Severity.WARNING


class NonNumericCells(Diagnostic, frozen=True):
    """Cells of a number column could not be parsed and count as missing."""

    column: ColumnName
    cell_count: int
    example: CellValue | None = None
    severity = Severity.WARNING


class CategoriesMerged(Diagnostic, frozen=True):
    """Values that differ only in letter case were merged, for example `variant` into `canonical`."""

    column: ColumnName
    variant: CellValue
    canonical: CellValue


class CaseVariantsKept(Diagnostic, frozen=True):
    """Two codes that differ only in letter case remain distinct values."""

    column: ColumnName
    first: CellValue
    second: CellValue
