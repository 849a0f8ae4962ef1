"""The sample of rows that schema inference reads, and the selection of rows from a chunked table."""

from itertools import chain

import numpy as np
import pyarrow as pa

from nbcore.parallel import map_blocks

PROFILE_SAMPLE_ROWS = 4_000
# Its multiples modulo 1 form a low-discrepancy sequence.
GOLDEN_RATIO_CONJUGATE = 0.6180339887498949
_CELLS_PER_TASK = 500_000


def sample_row_indices(row_count: int) -> np.ndarray:
    """Return up to `PROFILE_SAMPLE_ROWS` sorted indices. A golden-ratio sequence does not alias periodic rows."""
    if row_count <= PROFILE_SAMPLE_ROWS:
        return np.arange(row_count)
    fractions = np.arange(PROFILE_SAMPLE_ROWS) * GOLDEN_RATIO_CONJUGATE % 1
    return np.unique((fractions * row_count).astype(np.int64))


def take_sorted_rows(cells: pa.Table, rows: np.ndarray) -> pa.Table:
    """Select the sorted, distinct indices `rows` batch by batch, because `Table.take` first concatenates the chunks."""
    if len(rows) == cells.num_rows:
        return cells
    batches = cells.to_batches()
    offsets = np.cumsum([0, *map(len, batches)])
    bounds = np.searchsorted(rows, offsets)

    def take_batch_rows(block: slice) -> list[pa.RecordBatch]:
        indices = range(block.start, block.stop)
        return [batches[index].take(rows[bounds[index] : bounds[index + 1]] - offsets[index]) for index in indices]

    batches_per_task = _CELLS_PER_TASK * len(batches) // max(len(rows) * cells.num_columns, 1) + 1
    parts = map_blocks(take_batch_rows, len(batches), batches_per_task)
    return pa.Table.from_batches(chain.from_iterable(parts), cells.schema)
