"""Diagnostics from a test file, and from a split by time, by group or by split names."""

from datetime import datetime

from nbcore.data.diagnostics.base import CellValue, ClassName, ColumnName, Diagnostic, Severity


class SeparateTestFile(Diagnostic, frozen=True):
    """The test rows come from a second file, of which `unlabeled_count` more rows have no label."""

    unlabeled_count: int
    severity = Severity.INFO


class InTestFile(Diagnostic, frozen=True):
    """`diagnostic` concerns the test file, not the training file."""

    diagnostic: Diagnostic

    @property
    def severity(self) -> Severity:
        return self.diagnostic.severity


class ClassesOnlyInTestFile(Diagnostic, frozen=True):
    """`row_count` test rows have one of `classes`, which the training file lacks, so they count as errors."""

    classes: tuple[ClassName, ...]
    row_count: int
    severity = Severity.WARNING


class SplitByTime(Diagnostic, frozen=True):
    """The rows from `test_start` are test rows. The bounds are UTC times, or numbers if `column` has no dates."""

    column: ColumnName
    start: datetime | float
    test_start: datetime | float
    end: datetime | float
    test_fraction: float
    severity = Severity.INFO


class UndatedRows(Diagnostic, frozen=True):
    """`row_count` rows have no date in `column`, and are training rows. `example` is a cell that is not a date."""

    column: ColumnName
    row_count: int
    example: CellValue | None
    severity = Severity.WARNING


class SplitByGroup(Diagnostic, frozen=True):
    """No value of `column` is on both sides. Each of `ungrouped_count` rows has none, and is a group of its own."""

    column: ColumnName
    group_count: int
    test_group_count: int
    test_fraction: float
    ungrouped_count: int
    # Whether a leave-one-out fold removes the whole group.
    has_group_folds: bool

    @property
    def severity(self) -> Severity:
        return Severity.INFO if self.has_group_folds else Severity.NOTICE


class SplitByNames(Diagnostic, frozen=True):
    """`column` names each row's split. The validation rows are training rows, unless `tests_on_validation`."""

    column: ColumnName
    test_count: int
    validation_count: int
    tests_on_validation: bool
    severity = Severity.INFO


class NamedSplitsPooled(Diagnostic, frozen=True):
    """`column` names each row's split, but the settings select a random split."""

    column: ColumnName


class DuplicateGroupsRepacked(Diagnostic, frozen=True):
    """The test rows are whole duplicate groups that fit the test share. The largest group has `max_group_size` rows."""

    max_group_size: int
    test_fraction: float


class DuplicateGroupsSplit(Diagnostic, frozen=True):
    """`group_count` duplicate groups, with `row_count` rows in all, were too large to keep on one side."""

    group_count: int
    row_count: int
    severity = Severity.WARNING
