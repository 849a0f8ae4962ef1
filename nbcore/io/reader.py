"""Entry points that read any supported format into a `RawTable`, without writing to disk."""

from collections.abc import Callable
from pathlib import Path

from nbcore.data.table import RawTable
from nbcore.io.chunks import concatenate_table_chunks
from nbcore.io.dispatch import read_table_chunks
from nbcore.io.source import ByteSource
from nbcore.limits import check_file_size, check_row_count
from nbcore.settings import Settings

type ProgressCallback = Callable[[float, str], None]
_DEFAULT_SETTINGS = Settings()


def scale_progress(progress: ProgressCallback, end_fraction: float) -> ProgressCallback:
    """Return the callback of a job's first stage, whose completion is `end_fraction` of `progress`."""
    return lambda fraction, description: progress(end_fraction * fraction, description)


def read_table(
    data: bytes,
    name: str = "",
    settings: Settings = _DEFAULT_SETTINGS,
    progress: ProgressCallback | None = None,
    *,
    enforce_limits: bool = True,
) -> RawTable:
    """Parse `data` with the reader options in `settings`. `enforce_limits` applies the dashboard's limits."""
    return _read_source(ByteSource.from_bytes(data, enforce_limits), name, settings, progress)


def read_table_from_path(
    path: str | Path,
    settings: Settings = _DEFAULT_SETTINGS,
    progress: ProgressCallback | None = None,
    *,
    enforce_limits: bool = True,
) -> RawTable:
    """Like `read_table`, for the file at `path`."""
    return _read_source(ByteSource.from_path(Path(path), enforce_limits), str(path), settings, progress)


def _read_source(source: ByteSource, name: str, settings: Settings, progress: ProgressCallback | None) -> RawTable:
    if source.enforce_limits:
        check_file_size(source.byte_count)
    chunks = []
    row_count = 0
    max_fraction = 0.0

    def report_progress(fraction: float) -> None:
        nonlocal max_fraction
        max_fraction = max(max_fraction, fraction)
        if progress:
            progress(max_fraction, f"Read {row_count:,} rows" if row_count else "Reading")

    source.on_progress = report_progress
    for chunk in read_table_chunks(source, name, settings):
        chunks.append(chunk)
        row_count += chunk.cells.num_rows
        if source.enforce_limits:
            check_row_count(row_count)
        report_progress(source.progress_fraction)
    if max_fraction < 1:
        report_progress(1.0)
    return concatenate_table_chunks(chunks, chunks[-1].cells.column_names)
