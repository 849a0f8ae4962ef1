"""Input size limits and their checks."""

from nbcore.errors import InputError

MEGABYTE = 2**20
MAX_FILE_BYTES = 200 * MEGABYTE
MAX_ROWS = 2_000_000
MAX_COLUMNS = 5_000
# Rows × columns, for sparse formats, whose file size does not bound the cell count.
MAX_GRID_CELLS = 50_000_000
MAX_CLASSES = 500
# Classes × vocabulary.
MAX_COUNT_MATRIX_CELLS = 50_000_000
# Without `enforce_limits`, decompressed data may exceed MAX_FILE_BYTES up to this compression ratio.
MAX_COMPRESSION_RATIO = 200

# The dashboard frees a tab's workspace that has not been used for this long.
WORKSPACE_IDLE_TIMEOUT_SECONDS = 24 * 3600
# For all workspaces together. Over it, those unused for MIN_EVICTION_IDLE_SECONDS are evicted, longest idle first.
DEFAULT_MEMORY_BUDGET_BYTES = 4096 * MEGABYTE
MIN_EVICTION_IDLE_SECONDS = 10 * 60
# Peak memory while a file is parsed and counted, as a multiple of its uncompressed size.
PEAK_MEMORY_FACTOR = 11
# For the cached results of all the launch file's visitors. Over it, those of the least recent visitors are dropped.
LAUNCH_RESULTS_BUDGET_BYTES = 550 * MEGABYTE
# One visitor's cached results after a tour of the pages, as a multiple of the memory of the trained launch file.
RESULTS_MEMORY_FACTOR = 5


def check_file_size(byte_count: int) -> None:
    """Raise InputError if `byte_count` exceeds MAX_FILE_BYTES."""
    if byte_count > MAX_FILE_BYTES:
        raise InputError(
            f"The file is over the limit of {MAX_FILE_BYTES // MEGABYTE} MB; use a subset, or `nbexplain train`."
        )


def check_decompressed_size(byte_count: int, compressed_size: int, enforce_limits: bool) -> None:
    """Raise InputError if `byte_count` exceeds the size limit or the compression ratio limit."""
    if enforce_limits and byte_count > MAX_FILE_BYTES:
        raise InputError(
            f"The file decompresses to more than the limit of {MAX_FILE_BYTES // MEGABYTE} MB; "
            "use a subset, or `nbexplain train`."
        )
    if byte_count > max(MAX_FILE_BYTES, compressed_size * MAX_COMPRESSION_RATIO):
        raise InputError(
            f"The file decompresses to over {MAX_COMPRESSION_RATIO} times its size, which is the limit; "
            "if you trust it, save it as a plain CSV file first."
        )


def check_row_count(row_count: int) -> None:
    """Raise InputError if `row_count` exceeds MAX_ROWS."""
    if row_count > MAX_ROWS:
        raise InputError(f"The file is over the limit of {MAX_ROWS:,} rows; use a subset, or `nbexplain train`.")


def check_column_count(column_count: int) -> None:
    """Raise InputError if `column_count` exceeds MAX_COLUMNS."""
    if column_count > MAX_COLUMNS:
        raise InputError(
            f"The file has {column_count:,} columns, over the limit of {MAX_COLUMNS:,}; remove some columns."
        )


def check_grid_size(row_count: int, column_count: int) -> None:
    """Raise InputError if `row_count` × `column_count` exceeds MAX_GRID_CELLS."""
    if row_count * column_count > MAX_GRID_CELLS:
        raise InputError(
            f"The table spans {row_count:,} rows by {column_count:,} columns, "
            f"over the limit of {MAX_GRID_CELLS:,} cells; "
            "remove stray cells and unused columns, or save it as CSV."
        )
