"""Diagnostics from the audit of a run, and from scoring new rows."""

from nbcore.data.diagnostics.base import ClassName, ColumnName, Diagnostic, Severity
from nbcore.settings import ColumnKind


class ClassImbalance(Diagnostic, frozen=True):
    """The largest class has far more rows than the smallest."""

    majority_class: ClassName
    majority_count: int
    majority_fraction: float
    minority_class: ClassName
    minority_count: int

    @property
    def severity(self) -> Severity:
        return Severity.WARNING if self.majority_fraction >= 0.8 else Severity.NOTICE


class UntrainedClasses(Diagnostic, frozen=True):
    """Each of `classes` has no training rows."""

    classes: tuple[ClassName, ...]
    severity = Severity.ERROR


class EmptyTestSet(Diagnostic, frozen=True):
    """The split has no test rows, although `test_size` is positive."""

    severity = Severity.ERROR


class SmallTestClasses(Diagnostic, frozen=True):
    """Each of `classes` has fewer than `min_row_count` test rows."""

    classes: tuple[ClassName, ...]
    min_row_count: int
    severity = Severity.WARNING


class ConflictingDuplicates(Diagnostic, frozen=True):
    """Rows with identical text have different labels."""

    row_count: int
    severity = Severity.WARNING


class LeakedTestRows(Diagnostic, frozen=True):
    """Test rows have the same text as training rows."""

    row_count: int
    # False if a test file or a split column determines the test rows.
    is_random_split: bool = True
    severity = Severity.WARNING


class DuplicateMessages(Diagnostic, frozen=True):
    """Messages are repeated. `crosses_split` is true if a training row and a test row share one."""

    duplicate_count: int
    crosses_split: bool


class EmptyMessages(Diagnostic, frozen=True):
    """Messages have no tokens. `is_blank` is true for those that contain only whitespace."""

    row_count: int
    is_blank: bool


class MissingValues(Diagnostic, frozen=True):
    """`row_count` rows have at least one missing feature value."""

    row_count: int
    counts_by_column: dict[ColumnName, int]


class ConstantColumns(Diagnostic, frozen=True):
    """Each of the feature `columns` has a single value."""

    columns: tuple[ColumnName, ...]


class UnseenTestWords(Diagnostic, frozen=True):
    """`unseen_count` of the `total_count` words in the test rows did not occur in training."""

    unseen_count: int
    total_count: int
    column_kinds: dict[ColumnName, ColumnKind]

    @property
    def severity(self) -> Severity:
        return Severity.WARNING if self.unseen_count / self.total_count > 0.3 else Severity.INFO


class UnseenValues(Diagnostic, frozen=True):
    """Many scored values did not occur in training. `column` is None for the words of the text columns."""

    column: ColumnName | None
    unseen_count: int
    total_count: int
    severity = Severity.WARNING


class UnknownLabels(Diagnostic, frozen=True):
    """Scored rows have a label that is not a class of the model."""

    row_count: int
    severity = Severity.WARNING


class DecisiveColumn(Diagnostic, frozen=True):
    """`column` alone reaches the leave-one-out `accuracy`, so it may have been recorded after the label."""

    column: ColumnName
    accuracy: float
    baseline_accuracy: float
    severity = Severity.WARNING
