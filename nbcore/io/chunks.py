"""Concatenation of table chunks whose columns may differ."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from nbcore.data.original_cells import concatenate_original_cells
from nbcore.data.table import RawTable


def concatenate_table_chunks(chunks: Sequence[RawTable], columns: Sequence[str]) -> RawTable:
    """Concatenate `chunks` under `columns`, filling a chunk's missing columns with empty strings."""
    if len(chunks) == 1 and chunks[0].cells.column_names == list(columns):
        return chunks[0]
    tables = []
    for chunk in chunks:
        cells = chunk.cells
        if cells.column_names == list(columns):
            tables.append(cells)
            continue
        present_names = set(cells.column_names)
        tables.append(
            pa.table({name: cells[name] if name in present_names else pa.repeat("", len(cells)) for name in columns})
        )
    originals = [chunk.original_cells for chunk in chunks if chunk.original_cells is not None]
    original_cells = concatenate_original_cells(originals) if len(originals) == len(chunks) else None
    return replace(chunks[-1], cells=pa.concat_tables(tables), original_cells=original_cells)
