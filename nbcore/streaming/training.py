"""Batched training: fix the column roles and transforms, then sum the sufficient statistics of all batches."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa

from nbcore.data.class_map import ClassMap, find_excluded_rows, validate_class_map
from nbcore.data.diagnostics.base import Diagnostic
from nbcore.data.labels import (
    NO_LABEL,
    group_label_variants,
)
from nbcore.data.one_hot import read_label_column
from nbcore.data.table import RawTable
from nbcore.errors import InputError
from nbcore.formatting.strings import quote_text
from nbcore.io.reader import ProgressCallback
from nbcore.limits import MAX_FILE_BYTES
from nbcore.model.classifier import Model
from nbcore.model.column_mapping import ColumnMapping, build_reader_settings
from nbcore.model.merge import add_statistics
from nbcore.model.transforms import ColumnTransform, fit_column_transform
from nbcore.settings import Settings
from nbcore.streaming.batch_statistics import (
    BatchStatistics,
    compute_batch_statistics,
    finalize_batch_statistics,
    sum_batch_statistics,
)
from nbcore.streaming.batching import choose_batch_bytes, iter_table_batches, map_batches_in_order
from nbcore.streaming.schema_sampling import TrainingSchema, concatenate_tables, sample_batches

# Starts a pass over a file's batches. The argument is the stage name for progress reports.
type TableBatchReader = Callable[[str], Iterator[RawTable]]
_FLOAT64_BYTES = 8


@dataclass(frozen=True)
class TrainingResult:
    """A trained model and the diagnostics from training."""

    model: Model
    notes: list[Diagnostic]


def train_from_file(
    path: str | Path,
    settings: Settings,
    progress: ProgressCallback | None = None,
    *,
    batch_bytes: int | None = None,
    max_buffer_bytes: int = MAX_FILE_BYTES,
) -> TrainingResult:
    """Train on all rows at `path`. The file is read once if its cells fit `max_buffer_bytes`, and repeatedly if not."""
    bytes_per_batch = batch_bytes or choose_batch_bytes(settings)
    reader_diagnostics: list[Diagnostic] = []

    def read_tables(stage: str) -> Iterator[RawTable]:
        for table in iter_table_batches(Path(path), settings, bytes_per_batch, progress, stage):
            reader_diagnostics[:] = table.notes
            yield table

    schema, buffered = _infer_training_schema(read_tables, settings, max_buffer_bytes)

    def iter_batches(stage: str) -> Iterator[pa.Table]:
        for batch_number, table in enumerate(buffered or read_tables(stage), 1):
            yield table.cells
            if buffered and progress:
                progress(batch_number / len(buffered), stage)

    column_mapping = schema.column_mapping
    transforms = _fit_transforms(lambda: iter_batches("Measuring"), column_mapping, settings, max_buffer_bytes)
    if schema.parsed_features:
        cells = concatenate_tables([table.cells for table in buffered])
        statistics = compute_batch_statistics(cells, column_mapping, settings, transforms, schema.parsed_features)
    else:
        statistics = _count_batches(iter_batches("Counting"), column_mapping, settings, transforms)
    schema = replace(schema, diagnostics=(*reader_diagnostics, *schema.diagnostics))
    return build_training_result(statistics, schema, settings)


def update_model_from_file(
    model: Model, path: str | Path, reader_settings: Settings, progress: ProgressCallback | None = None
) -> TrainingResult:
    """Add the rows at `path` to `model`. They may hold a single class or new classes; bin edges are not refitted."""
    batch_bytes = choose_batch_bytes(model.settings)
    tables = iter_table_batches(
        Path(path), build_reader_settings(model, reader_settings), batch_bytes, progress, stage="Counting"
    )
    first_table = next(tables)
    column_mapping = ColumnMapping.from_table(first_table, model, reader_settings.label, reader_settings.decimal)
    require_label_column(column_mapping, model)
    batches = (table.cells for table in chain([first_table], tables))
    statistics = _count_batches(batches, column_mapping, model.settings, model.counts.transforms)
    counts, diagnostics = finalize_batch_statistics(statistics, column_mapping, model.settings.resolved_class_map)
    return TrainingResult(add_statistics(model, counts), [*first_table.notes, *diagnostics])


def _count_batches(
    batches: Iterable[pa.Table],
    column_mapping: ColumnMapping,
    settings: Settings,
    transforms: dict[str, ColumnTransform],
) -> BatchStatistics:
    return sum_batch_statistics(
        map_batches_in_order(
            lambda cells: compute_batch_statistics(cells, column_mapping, settings, transforms), batches
        )
    )


def require_label_column(column_mapping: ColumnMapping, model: Model) -> ColumnMapping:
    """Return `column_mapping`, or raise InputError if it has no label column."""
    if column_mapping.label_column is None:
        missing_column = (
            f"column called {quote_text(model.settings.label)}" if model.settings.label else "known label column"
        )
        raise InputError(f"The file has no {missing_column}; set --label to the label column.")
    return column_mapping


def _infer_training_schema(
    read_tables: TableBatchReader, settings: Settings, max_buffer_bytes: int
) -> tuple[TrainingSchema, list[RawTable]]:
    """Return the schema, and all batches if they fit `max_buffer_bytes` (otherwise an empty list)."""
    tables = read_tables("Reading")
    buffered = []
    buffered_bytes = 0
    for table in tables:
        buffered.append(table)
        buffered_bytes += table.cells.get_total_buffer_size()
        if buffered_bytes > max_buffer_bytes:
            break
    else:
        cells = concatenate_tables([table.cells for table in buffered])
        return TrainingSchema.from_table(replace(buffered[0], cells=cells), settings, is_whole_file=True), buffered
    table_metadata = replace(buffered[0], cells=None)

    def infer_schema(batches: Iterable[RawTable], label: str | None) -> TrainingSchema:
        sample = sample_batches((batch.cells for batch in batches), label)
        return TrainingSchema.from_table(replace(table_metadata, cells=sample), settings)

    # Popping releases each buffered batch as soon as it has been sampled.
    drained_tables = (buffered.pop(0) for _ in range(len(buffered)))
    schema = infer_schema(chain(drained_tables, tables), settings.label)
    if schema.needs_resampling:
        schema = infer_schema(read_tables("Checking"), schema.column_mapping.label_column)
    return schema, []


def list_transformed_columns(column_mapping: ColumnMapping, settings: Settings) -> list[str]:
    """Return the numeric columns to which `settings.shapes` assigns a log transform or bins."""
    numeric_columns = (name for name, kind in column_mapping.kinds.items() if kind == "number")
    return [name for name in numeric_columns if settings.shapes.get(name, "bell") != "bell"]


def extract_labeled_numbers(
    cells: pa.Table, column_mapping: ColumnMapping, columns: list[str], class_map: ClassMap
) -> np.ndarray:
    """Parse the numeric `columns` of `cells` into an array of shape (columns, labeled rows)."""
    features, _ = replace(column_mapping, kinds=dict.fromkeys(columns, "number")).extract_features(cells)
    label_cells = read_label_column(cells, str(column_mapping.label_column))
    _, labels = column_mapping.encode_label_cells(label_cells)
    return features.numbers[:, (labels != NO_LABEL) & ~find_excluded_rows(label_cells, class_map)]


def _fit_transforms(
    iter_batches: Callable[[], Iterator[pa.Table]],
    column_mapping: ColumnMapping,
    settings: Settings,
    max_buffer_bytes: int,
) -> dict[str, ColumnTransform]:
    """Exact bin edges need all values, so each pass fits only the columns that `max_buffer_bytes` can hold."""
    transforms: dict[str, ColumnTransform] = {}
    pending_columns = list_transformed_columns(column_mapping, settings)
    while pending_columns:
        parts_by_column: dict[str, list[np.ndarray]] = {name: [] for name in pending_columns}
        row_count = 0
        for cells in iter_batches():
            numbers = extract_labeled_numbers(cells, column_mapping, list(parts_by_column), settings.resolved_class_map)
            for parts, part in zip(parts_by_column.values(), numbers, strict=True):
                # A view would keep the other columns in memory.
                parts.append(part.copy())
            row_count += len(cells)
            while len(parts_by_column) > 1 and _FLOAT64_BYTES * row_count * len(parts_by_column) > max_buffer_bytes:
                parts_by_column.popitem()
        pending_columns = pending_columns[len(parts_by_column) :]
        for name in list(parts_by_column):
            transforms[name] = fit_column_transform(np.concatenate(parts_by_column.pop(name)), settings.shapes[name])
    return transforms


def build_training_result(statistics: BatchStatistics, schema: TrainingSchema, settings: Settings) -> TrainingResult:
    """Build the model from summed `statistics`. Raise InputError for fewer than two classes."""
    class_map = settings.resolved_class_map
    validate_class_map(class_map, tuple(group_label_variants(statistics.label_counts.items(), settings.reader_version)))
    counts, diagnostics = finalize_batch_statistics(statistics, schema.column_mapping, class_map)
    if len(counts.classes) < 2:
        raise InputError(
            f"The labels hold only one class, {quote_text(counts.classes[0])}; add rows of a second class."
        )
    resolved_settings = settings.with_changes(
        label=schema.column_mapping.label_column, decimal=schema.column_mapping.decimal_separator, test_size=0.0
    )
    return TrainingResult(Model(counts, resolved_settings), [*schema.diagnostics, *diagnostics])
