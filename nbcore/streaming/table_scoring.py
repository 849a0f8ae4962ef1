"""Cached scoring of an in-memory table."""

import io
from collections.abc import Mapping

from nbcore.data.table import RawTable
from nbcore.model.classifier import Model
from nbcore.model.column_mapping import ColumnMapping
from nbcore.schema.row_sampling import sample_row_indices, take_sorted_rows
from nbcore.streaming.scored_output import restore_original_cells, write_scored_tables
from nbcore.streaming.scoring import BatchPredictions, ScoringBatch, build_scored_table
from nbcore.training.cache import Cache, cached_query
from nbcore.training.run import TrainTestData

_build_predictions = cached_query(BatchPredictions)


def predict_table(
    table: RawTable, model: Model, cache: Cache, assigned_columns: Mapping[str, str] | None = None
) -> BatchPredictions:
    """Return the predictions of `model` for `table`. A change of alpha or priors reuses the encoding in `cache`."""
    return cache.query(
        _build_predictions, model, cache.query(_encode_table, table, model, dict(assigned_columns or {}))
    )


def serialize_predictions(table: RawTable, predictions: BatchPredictions, suffix: str) -> bytes:
    """Return the rows of `table` with their `predictions`, as a file in the format of `suffix`."""
    scored = build_scored_table(predictions.model, predictions.batch)
    restored = restore_original_cells(scored, table.cells.num_columns, table.original_cells)
    file = io.BytesIO()
    write_scored_tables(iter([restored]), file, suffix, table)
    return file.getvalue()


@cached_query(depends_on=lambda training: (training.dataset, training.test_rows))
def sample_test_table(training: TrainTestData) -> RawTable:
    """Return the cells of a bounded sample of the test rows."""
    test_rows = training.test_rows
    return RawTable(take_sorted_rows(training.dataset.cells, test_rows[sample_row_indices(len(test_rows))]))


@cached_query(
    depends_on=lambda table, model, assigned_columns: (
        table,
        assigned_columns,
        model.counts,
        model.settings.min_count,
        model.settings.banned,
        model.settings.label,
    )
)
def _encode_table(table: RawTable, model: Model, assigned_columns: dict[str, str]) -> ScoringBatch:
    column_mapping = ColumnMapping.from_table(table, model, assigned_columns=assigned_columns)
    return ScoringBatch.from_cells(table.cells, column_mapping.infer_label_column(table.cells, model), model)
