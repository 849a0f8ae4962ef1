"""Batched reading of files that do not fit in memory."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from nbcore.data.table import RawTable
from nbcore.io.chunks import concatenate_table_chunks
from nbcore.io.dispatch import read_table_chunks
from nbcore.io.source import ByteSource
from nbcore.limits import MEGABYTE
from nbcore.settings import Settings

DEFAULT_BATCH_BYTES = 16 * MEGABYTE


@dataclass(frozen=True, eq=False)
class TableBatch:
    """Consecutive rows, with the reader's diagnostics so far and the fraction of the file that has been read."""

    table: RawTable
    progress_fraction: float


def read_batches(path: str | Path, settings: Settings, batch_bytes: int = DEFAULT_BATCH_BYTES) -> Iterator[TableBatch]:
    """Yield the table at `path` in non-empty batches of about `batch_bytes`, all with the same columns.

    Cells and errors match `read_table_from_path`. Delimited text, JSON Lines, fastText and labeled lines (also in
    gzip or zip) and Parquet are streamed; any other format yields one batch.
    """
    source = replace(ByteSource.from_path(Path(path), enforce_limits=False), is_streamed=True)
    buffered: list[RawTable] = []
    columns: list[str] = []
    buffered_bytes = 0
    for chunk in read_table_chunks(source, str(path), settings):
        columns = columns or _collect_column_names(chunk, source, str(path), settings)
        if buffered_bytes >= batch_bytes and chunk.cells.num_rows:
            yield TableBatch(concatenate_table_chunks(buffered, columns), source.progress_fraction)
            buffered, buffered_bytes = [], 0
        buffered.append(chunk)
        buffered_bytes += chunk.cells.get_total_buffer_size() if chunk.cells.num_rows else 0
    yield TableBatch(concatenate_table_chunks(buffered, columns), 1.0)


def _collect_column_names(first_chunk: RawTable, source: ByteSource, name: str, settings: Settings) -> list[str]:
    """Return all column names. JSON Lines takes an extra pass, because any line may introduce a key."""
    chunks = read_table_chunks(replace(source), name, settings) if first_chunk.format == "JSON Lines" else [first_chunk]
    return deque(chunks, maxlen=1)[0].cells.column_names
