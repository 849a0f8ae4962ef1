"""Splitting of delimited bytes into blocks of complete rows, with vectorized validation of quoting."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import batched

import numpy as np

from nbcore.parallel import map_in_order

_LF = ord("\n")
_CR = ord("\r")


@dataclass(frozen=True)
class RowBlock:
    """Complete lines or rows as bytes, starting at `line_number`. Only `iter_row_blocks` sets the other fields."""

    data: bytes
    line_number: int
    # Whether every cell that starts with the quote character also ends with it.
    is_valid: bool = True
    multiline_cell_count: int = 0
    # The first line number of each multiline cell whose lines would all be complete rows without the quotes.
    suspect_quote_lines: tuple[int, ...] = ()


def iter_line_blocks(chunks: Iterable[bytes], line_number: int = 1) -> Iterator[RowBlock]:
    """Yield blocks of complete lines from `line_number` on, regardless of quoting."""
    parts: list[bytes | memoryview] = []
    for chunk in chunks:
        # A final CR may be the first half of a CRLF.
        if not (byte_count := chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1):
            parts.append(chunk)
            continue
        data = b"".join([*parts, memoryview(chunk)[:byte_count]])
        parts = [chunk[byte_count:]]
        yield RowBlock(data, line_number)
        line_number += int(np.count_nonzero(_mask_line_ends(data)))
    if data := b"".join(parts):
        yield RowBlock(data, line_number)


def iter_row_blocks(
    line_blocks: Iterable[RowBlock], separator: str, quote_char: str, column_count: int = 1
) -> Iterator[RowBlock]:
    """Regroup `line_blocks` into validated blocks of complete rows. Boundaries after an invalid one are unreliable."""
    take_rows = partial(_take_complete_rows, separator=separator, quote_char=quote_char, column_count=column_count)
    # The lines from the start of a row whose quoted cell is still open.
    pending: list[RowBlock] = []
    # Each block is scanned in parallel as if it started a row, and again if it turns out not to.
    for lines, (rows, remainder) in map_in_order(lambda lines: (lines, take_rows(lines)), line_blocks):
        if pending:
            pending.append(lines)
            # A row longer than a block is rescanned only once the buffer has doubled, which keeps the cost linear.
            if sum(len(block.data) for block in pending) < 2 * len(pending[0].data):
                continue
            rows, remainder = take_rows(_join_blocks(pending))
        pending = [remainder] if remainder else []
        if rows.data or not rows.is_valid:
            yield rows
    if pending:
        yield take_rows(_join_blocks(pending), is_last=True)[0]


def split_at_boundaries(
    chunks: Iterator[bytes], boundaries: Iterable[tuple[int, int]], blocks_per_group: int
) -> Iterator[RowBlock]:
    """Split `chunks` into groups of an earlier pass's blocks, whose byte counts and line numbers are `boundaries`."""
    remainder = memoryview(b"")
    for group in batched(boundaries, blocks_per_group, strict=False):
        parts = []
        missing_bytes = sum(byte_count for byte_count, _ in group)
        while missing_bytes > len(remainder):
            parts.append(remainder)
            missing_bytes -= len(remainder)
            remainder = memoryview(next(chunks))
        yield RowBlock(b"".join([*parts, remainder[:missing_bytes]]), group[0][1])
        remainder = remainder[missing_bytes:]


def _join_blocks(blocks: list[RowBlock]) -> RowBlock:
    return RowBlock(b"".join(block.data for block in blocks), blocks[0].line_number)


def _mask_line_ends(data: bytes) -> np.ndarray:
    return np.frombuffer(data, np.uint8) == (_LF if b"\n" in data else _CR)


def _take_complete_rows(
    lines: RowBlock, separator: str, quote_char: str, column_count: int, is_last: bool = False
) -> tuple[RowBlock, RowBlock | None]:
    """Return the longest prefix of `lines` that holds complete rows, and any remaining lines."""
    data, line_number = lines.data, lines.line_number
    if quote_char.encode() not in data:
        return lines, None
    codes = np.frombuffer(data, np.uint8)
    line_ends = np.flatnonzero(_mask_line_ends(data))
    byte_count = len(data)
    span_starts, span_ends, is_valid = _find_quoted_spans(codes, ord(separator), ord(quote_char))
    if len(span_starts) > len(span_ends):
        if is_last:
            is_valid = False
        else:
            # The block ends at the last unquoted line terminator before the unclosed cell.
            is_unquoted = np.searchsorted(span_starts, line_ends) == np.searchsorted(span_ends, line_ends)
            byte_count = _get_prefix_length(line_ends[(line_ends < span_starts[-1]) & is_unquoted])
        is_in_block = span_ends < byte_count
        span_starts = span_starts[:-1][is_in_block]
        span_ends = span_ends[is_in_block]
    # The first cell that closes after a line terminator encloses it, if it opens before it.
    next_indices = np.searchsorted(span_ends, line_ends)
    multiline_indices = np.unique(next_indices[np.append(span_starts, len(codes)).take(next_indices) < line_ends])
    suspect_quote_lines: tuple[int, ...] = ()
    if len(multiline_indices) and column_count > 1:
        first_lines = np.searchsorted(line_ends, span_starts[multiline_indices])
        last_lines = np.searchsorted(line_ends, span_ends[multiline_indices])
        separator_offsets = np.flatnonzero(codes == ord(separator))
        line_starts = np.r_[0, line_ends + 1]
        separator_counts = np.diff(np.searchsorted(separator_offsets, np.r_[line_starts, len(codes)]))
        # With quotes ignored, a complete row has `column_count` cells, the first of which is not empty.
        is_irregular = (separator_counts != column_count - 1) | (codes.take(line_starts, mode="clip") == ord(separator))
        irregular_counts = np.r_[0, np.cumsum(is_irregular)]
        is_suspect = irregular_counts[last_lines + 1] == irregular_counts[first_lines]
        suspect_quote_lines = tuple((line_number + first_lines[is_suspect]).tolist())
    block = RowBlock(
        data[:byte_count],
        line_number,
        is_valid=is_valid,
        multiline_cell_count=len(multiline_indices),
        suspect_quote_lines=suspect_quote_lines,
    )
    remainder = RowBlock(data[byte_count:], line_number + int(np.searchsorted(line_ends, byte_count)))
    return block, remainder if remainder.data else None


def _get_prefix_length(line_ends: np.ndarray) -> int:
    """Return the number of bytes up to and including the last offset in `line_ends`."""
    return int(line_ends[-1]) + 1 if len(line_ends) else 0


def _find_quoted_spans(codes: np.ndarray, separator: int, quote_char: int) -> tuple[np.ndarray, np.ndarray, bool]:
    """Return the offsets in `codes` where quoted cells open and close, and whether all close at a cell boundary.

    An even-length run of quotes does not change the state. An odd-length run at the start of a cell toggles it.
    Any other odd-length run closes the open cell or is literal text, so no cell is open after it.
    """
    run_starts = run_ends = np.flatnonzero(codes == quote_char)
    if not (is_run_boundary := np.diff(run_starts) > 1).all():
        run_starts, run_ends = run_starts[np.r_[True, is_run_boundary]], run_ends[np.r_[is_run_boundary, True]]
    is_delimiter = np.zeros(256, bool)
    is_delimiter[[separator, _LF, _CR]] = True
    at_cell_start = is_delimiter.take(codes.take(run_starts - 1)) | (run_starts == 0)
    at_cell_end = is_delimiter.take(codes.take(run_ends + 1, mode="clip")) | (run_ends == len(codes) - 1)
    is_odd_length = (run_ends - run_starts).astype(np.uint8) & 1 == 0
    toggle_counts = np.cumsum(is_odd_length & at_cell_start, dtype=np.int32)
    counts_at_reset = np.maximum.accumulate(toggle_counts * (is_odd_length & ~at_cell_start))
    is_open_after = (toggle_counts - counts_at_reset) & 1 == 1
    is_open_before = np.r_[False, is_open_after[:-1]]
    is_closing = ~is_open_after & (is_open_before | at_cell_start)
    # Opening and closing runs alternate.
    span_offsets = run_starts.take(np.flatnonzero(is_open_after != is_open_before))
    return span_offsets[::2], span_offsets[1::2], not (is_closing & ~at_cell_end).any()


def count_min_rows(data: bytes, separator: str = ",", quote_char: str = "") -> int:
    """Return a lower bound on the rows in `data` without parsing: non-blank lines minus quoted line breaks."""
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    content = data.translate(None, f" \t\r{separator}{quote_char}".encode())
    is_line_end = np.frombuffer(b"\n" + content + b"\n", np.uint8) == _LF
    row_count = int(np.count_nonzero(is_line_end[1:] > is_line_end[:-1]))
    if not quote_char or quote_char.encode() not in data:
        return row_count
    codes = np.frombuffer(data.translate(None, b"" if separator == " " else b" ") + b"\n", np.uint8)
    span_starts, span_ends, _ = _find_quoted_spans(codes, ord(separator), ord(quote_char))
    line_ends = np.flatnonzero(codes == _LF)
    first_lines = np.searchsorted(line_ends, span_starts[: len(span_ends)])
    line_break_counts = np.searchsorted(line_ends, span_ends) - first_lines
    line_break_counts = line_break_counts[np.isin(codes[span_ends + 1], [ord(separator), ord(quote_char), _LF, _CR])]
    # The end of `data` may split one more multiline cell.
    return row_count - int(line_break_counts.sum() + line_break_counts.max(initial=0))
