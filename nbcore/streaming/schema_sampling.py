"""Schema inference for files larger than memory, from a whole-file sample: the first rows may be unrepresentative."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.conversion import cast_to_strings
from nbcore.data.diagnostics.base import Diagnostic
from nbcore.data.diagnostics.schema import UnlabeledRowsDropped
from nbcore.data.feature_kinds import COUNT_BLOCK_NAME
from nbcore.data.role_reasons import RoleReason
from nbcore.data.table import Features, RawTable
from nbcore.limits import MEGABYTE
from nbcore.model.column_mapping import ColumnMapping
from nbcore.schema.category_screening import exclude_unhelpful_columns, find_unhelpful_columns, list_screened_columns
from nbcore.schema.count_detection import detect_count_columns
from nbcore.schema.dataset_builder import build_dataset
from nbcore.schema.row_sampling import GOLDEN_RATIO_CONJUGATE, take_sorted_rows
from nbcore.settings import Settings

SCHEMA_SAMPLE_ROWS = 50_000
_MAX_SAMPLE_BYTES = 64 * MEGABYTE
_MIN_SAMPLE_ROWS = 100
# Above this distinct count, any sample reveals a column's role, so its rare values are not tracked.
_MAX_TRACKED_VALUES = 1_000
# A single row can disprove these reasons for excluding a column.
_LABEL_DEPENDENT_REASONS = (RoleReason.DUPLICATES_LABEL, RoleReason.PRESENT_IN_ONE_CLASS)


@dataclass(frozen=True)
class TrainingSchema:
    """The column mapping that must be fixed before counting starts, and the diagnostics from inferring it."""

    column_mapping: ColumnMapping
    diagnostics: tuple[Diagnostic, ...] = ()
    # Whether a sample stratified by the inferred label could give different roles.
    needs_resampling: bool = False
    # The features of every row of the table, if counting them gives the same result as parsing the cells again.
    parsed_features: Features | None = None

    @classmethod
    def from_table(cls, table: RawTable, settings: Settings, *, is_whole_file: bool = False) -> Self:
        """Infer the schema from `table`. Unless it `is_whole_file`, it is a sample, of which no row is retained."""
        dataset = build_dataset(table, settings, enforce_limits=False)
        is_test = np.zeros(dataset.row_count, bool)
        unhelpful_columns = find_unhelpful_columns(dataset, list_screened_columns(dataset, settings), is_test)
        dataset = exclude_unhelpful_columns(dataset, unhelpful_columns)
        # Row counts would describe the sample, so training recomputes those diagnostics.
        diagnostics = tuple(
            item
            for item in dataset.notes
            if item.row_indices is None and not isinstance(item, UnlabeledRowsDropped) and item not in table.notes
        )
        depends_on_label = any(role.reason in _LABEL_DEPENDENT_REASONS for role in dataset.roles)
        mapping = ColumnMapping.from_kinds(dataset.features.kinds, dataset.label_column, dataset.decimal_separator)
        keep_na = (*settings.keep_na, *table.declared_keep_na)
        features = dataset.features
        # Free text is tokenized batch by batch, which bounds memory. Only that pass recomputes diagnostics of rows.
        is_reusable = (
            is_whole_file
            and set(features.get_columns("text")) <= {COUNT_BLOCK_NAME}
            and dataset.source is None
            and all(item.row_indices is None for item in dataset.notes)
        )
        return cls(
            replace(mapping, keep_na=keep_na, reader_version=settings.reader_version),
            diagnostics=diagnostics,
            needs_resampling=settings.label is None and depends_on_label,
            parsed_features=features if is_reusable else None,
        )


@dataclass
class _IndexedRows:
    """A subset of rows and their indices in the file."""

    indices: np.ndarray
    cells: pa.Table

    def select_rows(self, indices: np.ndarray) -> _IndexedRows:
        return _IndexedRows(self.indices[indices], take_sorted_rows(self.cells, indices))

    def subsample_rows(self, fraction: float) -> _IndexedRows:
        return self.select_rows(np.flatnonzero(self.indices * GOLDEN_RATIO_CONJUGATE % 1 < fraction))


@dataclass
class _FirstOccurrenceTracker:
    """Records the first row with each value of `column`, or with each (value, label) pair if `label` is set."""

    column: str
    label: str | None
    seen_keys: set[str] = field(default_factory=set)
    rows: list[_IndexedRows] = field(default_factory=list)

    def compute_keys(self, cells: pa.Table) -> pa.ChunkedArray:
        # On Spark, one file or batch may lack the label column.
        names = [self.column, self.label] if self.label in cells.column_names else [self.column]
        columns = [cast_to_strings(cells[name]).fill_null("") for name in names]
        return pc.binary_join_element_wise(*columns, "\n") if len(columns) > 1 else columns[0]

    def track_rows(self, rows: _IndexedRows) -> bool:
        """Record the new keys in `rows`, and return whether the key count is still within `_MAX_TRACKED_VALUES`."""
        if pc.count_distinct(self.compute_keys(rows.cells[: 2 * _MAX_TRACKED_VALUES])).as_py() > _MAX_TRACKED_VALUES:
            return False
        keys = self.compute_keys(rows.cells)
        distinct_keys = keys.unique()
        if len(distinct_keys) > _MAX_TRACKED_VALUES:
            return False
        if new_keys := [key for key in distinct_keys.to_pylist() if key not in self.seen_keys]:
            self.seen_keys.update(new_keys)
            self.rows.append(rows.select_rows(np.sort(pc.index_in(pa.array(new_keys), keys).to_numpy())))
        return len(self.seen_keys) <= _MAX_TRACKED_VALUES

    def find_unsampled_rows(self, sample: pa.Table) -> list[_IndexedRows]:
        sampled_keys = self.compute_keys(sample).unique()
        return [
            rows.select_rows(np.flatnonzero(~pc.is_in(self.compute_keys(rows.cells), sampled_keys).to_numpy()))
            for rows in self.rows
        ]


def sample_batches(batches: Iterable[pa.Table], label: str | None, fraction: float = 1.0) -> pa.Table | None:
    """Return an evenly spaced sample of at most `fraction` of the rows, plus one row for each unsampled rare value.

    Rows keep their order. `label` names the label column, if it is known. Return None if `batches` is empty.
    """
    retained: list[_IndexedRows] = []
    trackers: dict[str, _FirstOccurrenceTracker | None] = {}
    row_count = 0
    for cells in batches:
        rows = _IndexedRows(np.arange(row_count, row_count + len(cells)), cells)
        row_count += len(cells)
        label_column = label if label in cells.column_names else None
        if not trackers and (counts := detect_count_columns(cells, Settings(label=label_column), declared_kinds={})):
            # Rare values do not affect the role of a count column. The outermost ones may be the label.
            trackers = dict.fromkeys(counts.names[1:-1])
        for name in cells.column_names:
            tracker = trackers.setdefault(name, _FirstOccurrenceTracker(name, label_column))
            if tracker and not tracker.track_rows(rows):
                trackers[name] = None
        retained.append(rows.subsample_rows(fraction))
        while _is_sample_too_large(retained):
            fraction /= 2
            retained = [part.subsample_rows(fraction) for part in retained]
    if not retained:
        return None
    sample = concatenate_tables([part.cells for part in retained])
    rare_parts = [part for tracker in trackers.values() if tracker for part in tracker.find_unsampled_rows(sample)]
    _, order = np.unique(np.concatenate([part.indices for part in retained + rare_parts]), return_index=True)
    return concatenate_tables([sample, *(part.cells for part in rare_parts)]).take(order)


def _is_sample_too_large(parts: list[_IndexedRows]) -> bool:
    row_count = sum(len(part.indices) for part in parts)
    if row_count > 2 * SCHEMA_SAMPLE_ROWS:
        return True
    return row_count > _MIN_SAMPLE_ROWS and sum(part.cells.nbytes for part in parts) > _MAX_SAMPLE_BYTES


def concatenate_tables(tables: list[pa.Table]) -> pa.Table:
    """Concatenate the rows of `tables`, filling missing columns with nulls. A column of several types becomes text."""
    if all(table.schema == tables[0].schema for table in tables[1:]):
        return pa.concat_tables(tables)
    try:
        return pa.concat_tables(tables, promote_options="permissive")
    except pa.ArrowTypeError, pa.ArrowInvalid:
        type_counts = Counter(name for name, _ in {(item.name, item.type) for table in tables for item in table.schema})
        columns_by_table = (zip(table.column_names, table.columns, strict=True) for table in tables)
        cast_tables = [
            pa.table({name: cast_to_strings(column) if type_counts[name] > 1 else column for name, column in columns})
            for columns in columns_by_table
        ]
        return pa.concat_tables(cast_tables, promote_options="default")
