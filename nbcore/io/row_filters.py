"""Removal of non-data rows: blank rows, repeated headers, totals and footnotes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.diagnostics.reading import FooterLinesSkipped, RepeatedHeadersSkipped
from nbcore.data.number_parsing import is_number_like
from nbcore.data.table import RawTable

_TOTAL_ROW_PATTERN = re.compile(r"((grand )?totals?|sum|summe|gesamt|average|mean|итого|合计|合計):?", re.IGNORECASE)
_MAX_FOOTER_ROWS = 5
_CONTEXT_ROWS = 300
_MIN_MULTI_CELL_ROW_FRACTION = 0.9


def drop_non_data_rows(
    chunks: Iterable[RawTable], header_row: Sequence[str] | None, *, keep_footnotes: bool = False
) -> Iterator[RawTable]:
    """Filter consecutive `chunks` of a table of strings. `header_row` is the unstripped header, if there is one.

    A footnote cannot be told from a short data row for certain, so scoring sets `keep_footnotes`.
    """
    buffered: RawTable | None = None
    repeated_header_count = 0
    for chunk in chunks:
        cells = chunk.cells
        # In a single-column table, an empty cell is an empty message, which must keep its row index when scored.
        if cells.num_columns > 1:
            cells = _drop_matching_rows(cells, [""] * cells.num_columns)
        if header_row and len(header_row) > 1:
            row_count = len(cells)
            cells = _drop_matching_rows(cells, header_row)
            repeated_header_count += row_count - len(cells)
        if buffered and len(cells) < _MAX_FOOTER_ROWS:
            cells = pa.concat_tables([buffered.cells, cells])
        elif buffered:
            yield buffered
        diagnostics = [RepeatedHeadersSkipped(repeated_header_count)] if repeated_header_count else []
        buffered = replace(chunk, cells=cells, notes=(*chunk.notes, *diagnostics))
    if buffered:
        yield _drop_footer(buffered, keep_footnotes)


def find_retained_rows(cells: pa.Table, filtered_cells: pa.Table) -> Sequence[int]:
    """Return the index in `cells` of each row of `filtered_cells`, which `drop_non_data_rows` made from it."""
    if len(cells) == len(filtered_cells):
        return range(len(cells))
    rows, filtered_rows = (zip(*table.to_pydict().values(), strict=True) for table in (cells, filtered_cells))
    # The searches share one iterator, so each starts after the previous match.
    indexed_rows = enumerate(rows)
    return [next(index for index, row in indexed_rows if row == expected_row) for expected_row in filtered_rows]


def _drop_matching_rows(cells: pa.Table, row_values: Sequence[str]) -> pa.Table:
    match_mask = np.ones(len(cells), bool)
    for index, text in enumerate(row_values):
        match_mask &= pc.equal(cells.column(index), text).to_numpy()
        if not match_mask.any():
            return cells
    return cells.filter(~match_mask)


def _drop_footer(table: RawTable, keep_footnotes: bool) -> RawTable:
    """Drop up to `_MAX_FOOTER_ROWS` trailing totals and footnotes from `table`."""
    cells = table.cells
    if cells.num_columns < 2 or len(cells) < 2 * _MAX_FOOTER_ROWS:
        return table
    context = cells[-_CONTEXT_ROWS:]
    body_values = [cell.strip() for cell in context.column(0).to_pylist()[:-_MAX_FOOTER_ROWS]]
    # If the first column is free text, a single-cell row is an unlabeled message.
    is_structured = len(set(body_values)) <= len(body_values) / 2 or all(map(is_number_like, body_values))
    # A single-cell row is also data if such rows are frequent in the body.
    has_other_cells = np.zeros(len(context), bool)
    for index in range(1, context.num_columns):
        has_other_cells |= pc.not_equal(context.column(index), "").to_numpy()
        if has_other_cells.all():
            break
    single_cell_is_footer = is_structured and has_other_cells[:-_MAX_FOOTER_ROWS].mean() > _MIN_MULTI_CELL_ROW_FRACTION
    footer_captions: list[str] = []
    columns = cells.columns
    for row in range(-1, -_MAX_FOOTER_ROWS - 1, -1):
        row_cells = [column[row].as_py().strip() for column in columns]
        if not any(row_cells):
            break
        caption, *values = filter(None, row_cells)
        if is_number_like(caption) or caption in body_values:
            break
        is_total = (
            is_structured
            and (values or not keep_footnotes)
            and _TOTAL_ROW_PATTERN.fullmatch(caption)
            and all(map(is_number_like, values))
        )
        is_footnote = single_cell_is_footer and not keep_footnotes and not any(row_cells[1:])
        if not (is_total or is_footnote):
            break
        footer_captions.append(caption)
    if not footer_captions:
        return table
    diagnostic = FooterLinesSkipped(len(footer_captions), footer_captions[-1])
    return replace(table, cells=cells[: -len(footer_captions)], notes=(*table.notes, diagnostic))
