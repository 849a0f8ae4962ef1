"""Batched scoring from an input file to an output file."""

from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path

import pyarrow as pa

from nbcore.data.diagnostics.base import Diagnostic
from nbcore.errors import InputError
from nbcore.io.atomic_write import check_output_path, open_atomic_writer
from nbcore.io.reader import ProgressCallback
from nbcore.model.classifier import Model
from nbcore.model.column_mapping import ColumnMapping, build_scoring_settings
from nbcore.settings import Settings
from nbcore.streaming.batching import choose_batch_bytes, iter_table_batches, map_batches_in_order
from nbcore.streaming.scored_output import OUTPUT_SUFFIXES, restore_original_cells, write_scored_tables
from nbcore.streaming.scoring import (
    ScoringBatch,
    ScoringSummary,
    get_review_mask,
    score_batch_rows,
    split_scoring_blocks,
    summarize_batch_predictions,
)

_DEFAULT_SETTINGS = Settings()


def predict_file(
    model: Model,
    path: str | Path,
    output: str | Path,
    reader_settings: Settings = _DEFAULT_SETTINGS,
    progress: ProgressCallback | None = None,
    *,
    assigned_columns: Mapping[str, str] | None = None,
    batch_bytes: int | None = None,
) -> tuple[ScoringSummary, list[Diagnostic]]:
    """Write every row of `path`, scored, to `output`. Return the summary and the diagnostics.

    `assigned_columns` gives the file's column for each feature that it names differently.
    """
    path = Path(path)
    output = Path(output)
    check_output_path(output, [path])
    suffix = output.suffix.lower()
    if suffix not in OUTPUT_SUFFIXES:
        raise InputError(
            f"The output {output.name!r} has no supported extension; end it in {' or '.join(OUTPUT_SUFFIXES)}."
        )
    bytes_per_batch = batch_bytes or choose_batch_bytes(model.settings, is_scoring=True)
    settings = build_scoring_settings(model, reader_settings, assigned_columns)
    tables = iter_table_batches(path, settings, bytes_per_batch, progress, "Scoring")
    first_table = next(tables)
    column_mapping = ColumnMapping.from_table(
        first_table, model, reader_settings.label, reader_settings.decimal, assigned_columns
    ).infer_label_column(first_table.cells, model)
    summary = ScoringSummary()
    reader_diagnostics: list[Diagnostic] = []

    def iter_blocks() -> Iterator[tuple[pa.Table, pa.Table | None]]:
        for table in chain([first_table], tables):
            reader_diagnostics[:] = table.notes
            for block in split_scoring_blocks(len(table.cells), model):
                yield table.cells[block], table.original_cells and table.original_cells[block]

    def score_block(block: tuple[pa.Table, pa.Table | None]) -> tuple[pa.Table, ScoringSummary]:
        cells, original_cells = block
        batch = ScoringBatch.from_cells(cells, column_mapping, model)
        table, predicted = score_batch_rows(model, batch)
        review_count = int(get_review_mask(model, table).sum())
        table = restore_original_cells(table, cells.num_columns, original_cells)
        return table, summarize_batch_predictions(batch, predicted, review_count)

    def iter_scored_tables() -> Iterator[pa.Table]:
        nonlocal summary
        for table, block_summary in map_batches_in_order(score_block, iter_blocks()):
            summary += block_summary
            yield table

    with open_atomic_writer(output) as file:
        write_scored_tables(iter_scored_tables(), file, suffix, first_table)
        return summary, [*reader_diagnostics, *column_mapping.diagnostics, *summary.list_warnings()]
