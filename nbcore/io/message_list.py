"""Detection and reading of a plain list of messages, in which separators and quotes are part of the text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise

import pyarrow as pa

from nbcore.data.column_names import COMMON_CLASS_NAMES, COMMON_COLUMN_NAMES, TEXT_NAMES, has_name_suffix, is_name_in
from nbcore.data.diagnostics.reading import HeaderGuessed
from nbcore.data.number_parsing import is_number_like
from nbcore.data.table import RawTable
from nbcore.io.decoding import TextSource
from nbcore.io.delimited import read_delimited
from nbcore.io.dialect import CANDIDATE_SEPARATORS, NO_SEPARATOR, split_lines
from nbcore.settings import Settings

_SAMPLE_ROWS = 200
_MAX_TITLE_ROWS = 10
_MIN_REGULAR_ROW_FRACTION = 0.8
_COLUMN_NAME_PATTERN = re.compile(r"[\w#./()-]{0,40}( [\w#./()-]{1,20}){0,2}")
_IDENTIFIER_PATTERN = re.compile(r"[A-Za-z_]\w*", re.ASCII)


def is_message_list(head: str, settings: Settings) -> bool:
    """Return whether `settings` scores one text column, and the file that starts with `head` has no other columns."""
    if not settings.is_scoring or list(settings.kinds.values()) != ["text"] or settings.separator:
        return False
    return not any(_has_columns(head, separator, settings) for separator in CANDIDATE_SEPARATORS)


def read_message_list(text: TextSource, head: str, name: str, settings: Settings) -> Iterator[RawTable]:
    """Yield the messages in `text`, one for each non-blank line. With a header or a CSV `name`, quoting applies."""
    [column] = settings.kinds
    first_line = next((line.strip() for line in split_lines(head) if line.strip()), "").strip('"')
    is_csv = name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))
    is_known_name = _is_model_column(first_line, settings) or is_name_in(first_line, TEXT_NAMES)
    is_certain = settings.header is not None or (is_known_name and _COLUMN_NAME_PATTERN.fullmatch(first_line))
    if settings.header is not None:
        has_header = settings.header
    elif _IDENTIFIER_PATTERN.fullmatch(first_line):
        has_header = is_known_name or is_csv or "_" in first_line
    else:
        is_text_name = is_known_name or (is_csv and has_name_suffix(first_line, TEXT_NAMES))
        has_header = is_text_name and (_is_model_column(first_line, settings) or _is_column_name(first_line))
    if has_header or is_csv:
        notes = (HeaderGuessed(first_line, is_header=True),) if has_header and not is_certain else ()
        for chunk in read_delimited(text, head, settings.with_changes(separator=NO_SEPARATOR, header=has_header)):
            cells = chunk.cells if has_header else chunk.cells.rename_columns([column])
            yield replace(chunk, cells=cells, notes=(*notes, *chunk.notes))
        return
    for _, block in text.iter_blocks():
        messages = pa.array([line.rstrip("\r\n") for line in split_lines(block) if line.strip()], pa.string())
        yield RawTable(pa.table({column: messages}), format="text", encoding=text.encoding, has_header=False)


def _is_column_name(cell: str) -> bool:
    return bool(_COLUMN_NAME_PATTERN.fullmatch(cell.strip())) and not cell.endswith(".")


def _is_model_column(cell: str, settings: Settings) -> bool:
    return cell.strip().casefold() in {name.casefold() for name in (*settings.kinds, settings.label) if name}


def _has_columns(head: str, separator: str, settings: Settings) -> bool:
    """Return whether splitting `head` at `separator` gives a header of several names, or regular columns."""
    lines = (line.replace("\0", "") for line in split_lines(head))
    rows = list(islice(filter(any, csv.reader(lines, delimiter=separator)), _SAMPLE_ROWS))
    if not rows:
        return False
    for row in rows[:_MAX_TITLE_ROWS]:
        if len(row) > 1 and row is rows[0] and _has_common_names(row):
            return True
        if len(row) > 1 and any(_is_model_column(cell, settings) for cell in row) and not _is_prose_row(row):
            return True
    # Unquoted separators in its messages make a table ragged, but no row is then shorter than the header.
    header, *body = rows
    is_header_like = len(header) > 1 and all(map(_is_column_name, header)) and not _is_prose_row(header)
    if is_header_like and body and all(len(row) >= len(header) for row in body):
        return True
    [(column_count, row_count)] = Counter(map(len, rows)).most_common(1)
    if column_count == 1 or row_count < _MIN_REGULAR_ROW_FRACTION * len(rows):
        return False
    rows = [row for row in rows if len(row) == column_count]
    if separator in "\t|" or sum(map(_is_prose_row, rows)) <= len(rows) / 2:
        return True
    # Some tables have a space after each separator too.
    return len(rows) > 1 and any(
        all(is_number_like(cell.strip()) or cell.strip() in settings.class_names for cell in cells[1:])
        for cells in zip(*rows, strict=True)
    )


def _has_common_names(row: list[str]) -> bool:
    common_count = sum(is_name_in(cell, COMMON_COLUMN_NAMES - COMMON_CLASS_NAMES) for cell in row)
    return all(map(_is_column_name, row)) and common_count >= (2 if _is_prose_row(row) else 1)


def _is_prose_row(row: list[str]) -> bool:
    """In prose, a space follows punctuation, except inside a number such as 1,000."""
    return all(
        cell.startswith(" ") or (cell[:3].isdigit() and previous[-1:].isdigit() and " " in previous + cell)
        for previous, cell in pairwise(row)
    )
