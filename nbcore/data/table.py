"""Immutable table, feature and dataset types."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from nbcore.data.count_block import CountBlock
from nbcore.data.diagnostics.base import Diagnostic
from nbcore.data.role_reasons import RoleReason
from nbcore.settings import ColumnKind

# The source index of a row that comes from a test file.
NOT_IN_SOURCE = -1


@dataclass(frozen=True, eq=False)
class RawTable:
    """Unparsed cells under unique column names, with the detected file format and the reader's diagnostics."""

    cells: pa.Table
    format: str = "table"
    encoding: str | None = None
    separator: str | None = None
    has_header: bool = True
    sheet: str | None = None
    sheet_names: tuple[str, ...] = ()
    notes: tuple[Diagnostic, ...] = ()
    # Kinds that the file itself declares.
    declared_kinds: dict[str, ColumnKind] = field(default_factory=dict)
    # The label column by the format's own convention, such as ARFF's last attribute or Orange's class flag.
    declared_label: str | None = None
    # Columns that the file marks as neither the label nor a feature. The settings can still select them.
    declared_exclusions: dict[str, RoleReason] = field(default_factory=dict)
    # Category columns in which the file declares a marker such as `NA` as a value.
    declared_keep_na: tuple[str, ...] = ()
    # Under `ScoringSettings`, the typed values of columns that `cells` holds as strings, for the same rows.
    original_cells: pa.Table | None = None


@dataclass(frozen=True, eq=False)
class Features:
    """A model's input columns, parsed by kind."""

    row_count: int
    kinds: dict[str, ColumnKind]
    # All text columns of a row, joined by line breaks into one message; never null.
    messages: pa.ChunkedArray | None
    # Shape (number columns, rows), in the order of `kinds`; NaN is missing.
    numbers: np.ndarray
    # Strings, which may be dictionary-encoded; null is missing.
    categories: dict[str, pa.ChunkedArray] = field(default_factory=dict)
    # The count columns, if the rows were parsed from any. `messages` includes the words that they count.
    count_block: CountBlock | None = None

    def get_columns(self, kind: ColumnKind) -> tuple[str, ...]:
        """Return the names of the columns of `kind`, in order."""
        return tuple(name for name, column_kind in self.kinds.items() if column_kind == kind)

    def filter_rows(self, mask: np.ndarray) -> Features:
        """Return the rows that `mask`, of shape (rows,), selects."""
        return replace(
            self,
            row_count=int(np.count_nonzero(mask)),
            messages=None if self.messages is None else self.messages.filter(mask),
            numbers=self.numbers.compress(mask, axis=1),
            categories={name: values.filter(mask) for name, values in self.categories.items()},
            count_block=self.count_block and self.count_block.take_rows(np.flatnonzero(mask)),
        )


@dataclass(frozen=True)
class ColumnRole:
    """How a column is used, and why. `kind` is None for the label and for an excluded column."""

    column: str
    kind: ColumnKind | None
    # Inferred from the cells, regardless of `Settings.kinds`; used when `Settings.features` selects the column.
    inferred_kind: ColumnKind
    reason: RoleReason
    # The number of distinct values, if `reason` is `CATEGORIES`; the number of columns, if it is `WORD_COUNTS`.
    category_count: int = 0


@dataclass(frozen=True, eq=False)
class SourceRows:
    """All rows of the table that a dataset was selected from."""

    cells: pa.Table
    # For each row of the dataset, its index in `cells`, or NOT_IN_SOURCE.
    row_indices: np.ndarray


@dataclass(frozen=True, eq=False)
class Dataset:
    """The labeled rows of a table, with a role for each column."""

    cells: pa.Table
    label_column: str
    classes: tuple[str, ...]
    # Each row's class, as an index into `classes`.
    labels: np.ndarray
    features: Features
    roles: tuple[ColumnRole, ...]
    # Rows with equal, non-empty text are duplicates. Independent of `Settings.features`.
    deduplication_text: pa.ChunkedArray | None = None
    notes: tuple[Diagnostic, ...] = ()
    # Resolves ambiguous numbers such as `1,234`, here and in new rows.
    decimal_separator: str = "."
    # The number of final rows that come from `Settings.test_file`.
    test_file_row_count: int = 0
    # The dataset that `Settings.class_map` was applied to, and the index of each row in it if rows were excluded.
    unmapped: Dataset | None = None
    unmapped_rows: np.ndarray | None = None
    # None if `cells` has every row of the table.
    source: SourceRows | None = None

    @property
    def row_count(self) -> int:
        return len(self.labels)
