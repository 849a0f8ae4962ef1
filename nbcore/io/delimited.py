"""Chunked reader for delimited text. Arrow parses regular blocks, and the `csv` module parses the rest."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import pyarrow as pa
import pyarrow.csv

from nbcore.data.diagnostics.base import Diagnostic
from nbcore.data.diagnostics.reading import ShortRowsPadded, SuspiciousMultilineCell, UnpairedQuotesKept
from nbcore.data.table import RawTable
from nbcore.errors import LineError
from nbcore.io.decoding import TextSource
from nbcore.io.dialect import NO_SEPARATOR, Dialect, detect_dialect, has_r_header, parse_delimited_rows, split_lines
from nbcore.io.formula_escaping import unescape_table_formulas
from nbcore.io.header_detection import (
    detect_header_layout,
    has_single_column_header,
    is_prose,
    take_header_sample,
)
from nbcore.io.row_blocks import RowBlock, count_min_rows, iter_line_blocks, iter_row_blocks, split_at_boundaries
from nbcore.io.row_filters import drop_non_data_rows
from nbcore.io.source import CHUNK_BYTES, choose_chunks_per_table
from nbcore.limits import MEGABYTE, check_row_count
from nbcore.parallel import map_in_order
from nbcore.settings import Settings

_CELL_OVERHEAD_BYTES = 8


def read_delimited(text: TextSource, head: str, settings: Settings) -> Iterator[RawTable]:
    """Yield the table in `text` as chunks, each with the diagnostics so far. `head` is the start of `text`."""
    if not settings.separator and has_single_column_header(head, settings):
        settings = settings.with_changes(separator=NO_SEPARATOR)
    reader = _DelimitedReader(text, head, settings)
    chunks = drop_non_data_rows(reader.iter_batches(), reader.layout.header_row, keep_footnotes=settings.is_scoring)
    # `serialize_csv` writes a byte-order mark.
    if text.encoding == "utf-8-sig" and settings.reader_version > 1:
        return (replace(chunk, cells=unescape_table_formulas(chunk.cells)) for chunk in chunks)
    return chunks


class _DelimitedReader:
    def __init__(self, text: TextSource, head: str, settings: Settings) -> None:
        self.text = text
        self.head = head
        self.settings = settings
        self.short_row_count = 0
        self.first_short_line_number = 0
        self.diagnostics: list[Diagnostic] = []
        # The byte count and first line number of each block, recorded while validating the quoting.
        self.block_boundaries: list[tuple[int, int]] = []
        self._apply_dialect(detect_dialect(head, settings))
        # R escapes quotes with a backslash, and `_resolve_quoting` does not examine space-separated files.
        if has_r_header(head) and settings.reader_version > 1 and self._has_escaped_quotes():
            self._apply_dialect(replace(self.dialect, escape_char="\\"))
        if not settings.separator and self.dialect.separator != NO_SEPARATOR and self._is_single_column():
            # The detected separator is part of the text.
            self._apply_dialect(replace(self.dialect, separator=NO_SEPARATOR, skip_initial_space=False))
        self.is_arrow_compatible = self._resolve_quoting()
        if text.may_exceed_row_limit(b"\n\r"):
            self._check_row_limit()

    def _is_single_column(self) -> bool:
        if self.layout.has_row_names or has_r_header(self.head):
            return False
        return self.column_count == 1 or (self.dialect.separator == " " and is_prose(self.head_rows))

    def _has_escaped_quotes(self) -> bool:
        blocks = self._iter_line_blocks()
        return any(b'\\"' in block.data for block in blocks) and self._uses_backslash_escapes()

    def _check_row_limit(self) -> None:
        row_count = 0
        for block in self._iter_line_blocks():
            data = self._remove_escapes(block.data) if self.dialect.escape_char else block.data
            row_count += count_min_rows(data, self.dialect.separator, self.dialect.quote_char)
            check_row_count(row_count)

    def _remove_escapes(self, data: bytes) -> bytes:
        return data.replace(b"\\\\", b"").replace(b"\\" + self.dialect.quote_char.encode(), b"")

    def _apply_dialect(self, dialect: Dialect) -> None:
        self.dialect = dialect
        lines = split_lines(self.head)
        rows = take_header_sample(parse_delimited_rows(lines, dialect))
        self.head_rows = [row for _, row in rows]
        self.layout = detect_header_layout(self.head_rows, self.settings)
        self.column_count = len(self.layout.columns)
        lines.seek(0)
        if self.layout.skipped_row_count < len(rows):
            self.body_line_number, _ = rows[self.layout.skipped_row_count]
            self.body_offset = len("".join(islice(lines, self.body_line_number - 1)).encode())
        else:
            self.body_line_number = len(list(lines)) + 1
            self.body_offset = len(self.head.encode())

    def _iter_body_chunks(self) -> Iterator[bytes]:
        chunks = self.text.iter_chunks()
        first_chunk = next(chunks)
        while len(first_chunk) < self.body_offset:
            first_chunk += next(chunks)
        return chain([first_chunk[self.body_offset :]], chunks)

    def _iter_line_blocks(self) -> Iterator[RowBlock]:
        return iter_line_blocks(self._iter_body_chunks(), self.body_line_number)

    def _resolve_quoting(self) -> bool:
        """Validate the quoting of the whole file, recover if it is malformed, and return whether Arrow can parse it."""
        dialect = self.dialect
        if dialect.skip_initial_space:
            return False
        is_valid = True
        multiline_cell_count = 0
        suspect_quote_lines: list[int] = []
        for block in iter_row_blocks(
            self._iter_line_blocks(), dialect.separator, dialect.quote_char, self.column_count
        ):
            self.block_boundaries.append((len(block.data), block.line_number))
            multiline_cell_count += block.multiline_cell_count
            suspect_quote_lines += block.suspect_quote_lines
            if not (is_valid := block.is_valid):
                break
        # In a TSV file that starts unquoted, a "cell" made of complete rows is two unrelated literal quotes.
        is_unquoted_tsv = dialect.separator == "\t" and not dialect.has_quoted_sample
        has_spurious_pairs = is_unquoted_tsv and 0 < multiline_cell_count == len(suspect_quote_lines)
        if is_valid and not has_spurious_pairs:
            if len(suspect_quote_lines) > multiline_cell_count / 2:
                self.diagnostics.append(SuspiciousMultilineCell(suspect_quote_lines[0]))
            return True
        if not is_valid and self._uses_backslash_escapes():
            self._apply_dialect(replace(dialect, escape_char="\\"))
            return False
        self.diagnostics.append(UnpairedQuotesKept())
        if is_unquoted_tsv:
            self._apply_dialect(replace(dialect, quote_char=""))
            self.block_boundaries = [(len(block.data), block.line_number) for block in self._iter_line_blocks()]
            return True
        self._apply_dialect(replace(dialect, has_unpaired_quotes=True))
        return False

    def _uses_backslash_escapes(self) -> bool:
        """Return whether the quoting is valid once backslash-escaped quotes are removed."""
        unescaped = (replace(block, data=self._remove_escapes(block.data)) for block in self._iter_line_blocks())
        blocks = iter_row_blocks(unescaped, self.dialect.separator, self.dialect.quote_char)
        return all(block.is_valid for block in blocks)

    def iter_batches(self) -> Iterator[RawTable]:
        """Yield the data rows in chunks, each with the diagnostics so far."""
        separator = None if self.dialect.separator == NO_SEPARATOR else self.dialect.separator
        tables = self._parse_blocks() if self.is_arrow_compatible else self._parse_rows(self._iter_line_blocks())
        for cells in tables:
            diagnostics = [*self.layout.diagnostics, *self.diagnostics]
            if self.short_row_count:
                diagnostics.append(
                    ShortRowsPadded(self.short_row_count, self.column_count, self.first_short_line_number)
                )
            table = RawTable(
                cells,
                format="TSV" if separator == "\t" else "CSV",
                encoding=self.text.encoding,
                separator=separator,
                has_header=self.layout.has_header,
                notes=tuple(diagnostics),
            )
            yield self.layout.declare_columns(table)

    def _parse_blocks(self) -> Iterator[pa.Table]:
        group_size = choose_chunks_per_table(self.column_count)
        blocks = split_at_boundaries(self._iter_body_chunks(), self.block_boundaries, group_size)
        for result in map_in_order(self._try_parse_with_arrow, blocks):
            if isinstance(result, RowBlock):
                yield from self._parse_rows([result])
            else:
                yield result

    def _try_parse_with_arrow(self, block: RowBlock) -> pa.Table | RowBlock:
        """Return the parsed `block`, or `block` itself if it has ragged rows or invalid UTF-8."""
        columns = self.layout.columns
        read_options = pyarrow.csv.ReadOptions(
            column_names=columns, use_threads=False, block_size=len(block.data) + MEGABYTE
        )
        # The parser is faster without a quote character.
        quote_char = self.dialect.quote_char.encode() in block.data and self.dialect.quote_char
        parse_options = pyarrow.csv.ParseOptions(
            delimiter=self.dialect.separator, quote_char=quote_char or False, newlines_in_values=True
        )
        convert_options = pyarrow.csv.ConvertOptions(
            default_column_type=pa.string(), check_utf8=not block.data.isascii()
        )
        try:
            return pyarrow.csv.read_csv(pa.BufferReader(block.data), read_options, parse_options, convert_options)
        except pa.ArrowInvalid:
            return block

    def _parse_rows(self, blocks: Iterable[RowBlock]) -> Iterator[pa.Table]:
        blocks = iter(blocks)
        first_block = next(blocks, RowBlock(b"", line_number=1))
        texts = (self.text.decode_block(block.data, block.line_number) for block in chain([first_block], blocks))
        lines = chain.from_iterable(map(split_lines, texts))
        rows = []
        buffered_bytes = 0
        for line_number, row in parse_delimited_rows(lines, self.dialect, first_block.line_number):
            if (content := "".join(row).strip()) or (self.column_count == 1 and row == [""]):
                rows.append(row if len(row) == self.column_count else self._resize_row(row, line_number))
                buffered_bytes += len(content) + _CELL_OVERHEAD_BYTES * self.column_count
            if buffered_bytes > CHUNK_BYTES:
                yield self._build_table(rows)
                rows = []
                buffered_bytes = 0
        yield self._build_table(rows)

    def _resize_row(self, row: list[str], line_number: int) -> list[str]:
        """Pad or trim `row` to `column_count` cells. Raise LineError if that would drop a non-blank cell."""
        if "".join(row[self.column_count :]).strip():
            raise LineError(
                line_number,
                f"has {len(row):,} cells but the {'header has' if self.layout.has_header else 'others have'} "
                f"{self.column_count:,}; quote any text that contains the separator, remove the extra cell, "
                "or set separator.",
            )
        if len(row) < self.column_count:
            self.short_row_count += 1
            self.first_short_line_number = self.first_short_line_number or line_number
        return row[: self.column_count] + [""] * (self.column_count - len(row))

    def _build_table(self, rows: list[list[str]]) -> pa.Table:
        columns = [pa.array([row[index] for row in rows], pa.string()) for index in range(self.column_count)]
        return pa.table(columns, self.layout.columns)
