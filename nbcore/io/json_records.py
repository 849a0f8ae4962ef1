"""Readers for JSON and JSON Lines."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import msgspec
import pyarrow as pa

from nbcore.data.column_names import deduplicate_column_names
from nbcore.data.conversion import build_string_array
from nbcore.data.original_cells import RECORD_COLUMN, build_original_column, build_record_column
from nbcore.data.table import RawTable
from nbcore.errors import InputError, LineError
from nbcore.io.annotation_exports import AnnotationResolver
from nbcore.io.decoding import TextSource
from nbcore.io.header_detection import build_table_from_rows
from nbcore.io.list_columns import LabelSetConverter, join_label_lists
from nbcore.io.named_splits import concatenate_splits, find_named_splits
from nbcore.io.row_blocks import iter_line_blocks
from nbcore.limits import check_column_count, check_grid_size, check_row_count
from nbcore.settings import Settings

_COMMENTS_PATTERN = re.compile(r"(?:\s|(?:#|//|```)[^\r\n]*+)*+")
JSON_START_PATTERN = re.compile(_COMMENTS_PATTERN.pattern + r'(\{\s*["}]|\[\s*(\[|\{|\]\s*$|"[^"]*"\s*,))')
_EXPECTED_STRUCTURE_HINT = "save it as a list of objects, one for each row."
MAX_FLATTEN_DEPTH = 3
# The fractions of the work that are done once a document is in memory, and once it is parsed.
_LOADED_FRACTION = 0.1
_PARSED_FRACTION = 0.5
# Integers are kept as strings, so that long ones lose no digits.
_DECODER = json.JSONDecoder(parse_int=str, parse_constant=lambda _: None, strict=False)
# Scoring writes the values back, so it needs their types. `int` rejects longer digit strings.
_TYPED_DECODER = json.JSONDecoder(
    parse_int=lambda digits: int(digits) if len(digits) <= sys.int_info.default_max_str_digits else digits,
    parse_constant=lambda _: None,
    strict=False,
)


def read_json(text: TextSource, head: str, settings: Settings) -> Iterator[RawTable]:
    """Yield a JSON document as one table, or JSON Lines in chunks. `head` is the start of `text`."""
    head = _COMMENTS_PATTERN.sub("", head, count=1)
    first_line, _, other_lines = head.partition("\n" if "\n" in head else "\r")
    try:
        is_line_delimited = not _COMMENTS_PATTERN.fullmatch(other_lines) and _DECODER.decode(first_line) is not None
    except ValueError, RecursionError:
        is_line_delimited = False
    # Counting rows is much faster than parsing them, so an oversized file fails early.
    if is_line_delimited and text.may_exceed_row_limit(b"\n"):
        row_prefix = f"\n{first_line[0]}".encode()
        line_count = sum((b"\n" + block.data).count(row_prefix) for block in iter_line_blocks(text.iter_chunks()))
        # The first of several lists may be a header.
        check_row_count(line_count - first_line.startswith("["))
    elif not is_line_delimited and text.may_exceed_row_limit(b","):
        _check_document_row_count(b"".join(text.iter_chunks()))
    builder = _TableBuilder(settings)
    if is_line_delimited and first_line.startswith("{"):
        yield from _read_json_lines(text, builder)
    elif is_line_delimited:
        yield _convert_rows(
            [row for rows in _decode_lines(text, list, builder.decoder) for row in rows], text, settings
        )
    else:
        document = "".join(block for _, block in text.iter_blocks()).rstrip().removesuffix("```")
        document = _COMMENTS_PATTERN.sub(lambda comments: "\n" * comments[0].count("\n"), document, count=1)
        text.source.report_progress(_LOADED_FRACTION)
        decoded = _decode_json(document, 1, builder.decoder)
        text.source.report_progress(_PARSED_FRACTION)
        if isinstance(decoded, dict) and settings.reader_version > 1 and (splits := find_named_splits(decoded)):
            table = _convert_splits(splits, builder, text, settings)
        else:
            table = _convert_document(decoded, builder, text, settings)
        yield builder.annotations.declare_columns(table)


class _TableBuilder:
    """Converts the records of one file, consistently across its chunks or splits."""

    def __init__(self, settings: Settings) -> None:
        self.reader_version = settings.reader_version
        self.is_scoring = settings.is_scoring
        self.decoder = _TYPED_DECODER if settings.is_scoring else _DECODER
        self.annotations = AnnotationResolver()
        self.label_sets = LabelSetConverter()

    def build_columns(self, records: Sequence[dict[str, Any]]) -> dict[str, list[Any]]:
        return _flatten_records(records if self.reader_version == 1 else self.annotations.resolve_records(records))

    def build_table(
        self, columns: dict[str, list[Any]], format_name: str, encoding: str, records: Sequence[dict[str, Any]] = ()
    ) -> RawTable:
        """Convert `columns`, which were flattened from `records` unless the file is oriented by column."""
        table = RawTable(self._build_cells(columns), format=format_name, encoding=encoding)
        if not self.is_scoring:
            return table
        originals = dict(zip(table.cells.column_names, map(build_original_column, columns.values()), strict=True))
        records = records or [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return replace(table, original_cells=pa.table(originals | {RECORD_COLUMN: build_record_column(records)}))

    def _build_cells(self, columns: dict[str, list[Any]]) -> pa.Table:
        if self.reader_version > 1:
            columns = {
                name: join_label_lists(values) if self.label_sets.is_set_column(name, values) else values
                for name, values in columns.items()
            }
        return _build_arrow_table(columns)


def _check_document_row_count(document: bytes | msgspec.Raw, is_nested: bool = False) -> None:
    """Apply the row limit to the items of `document`, and to those of its largest value."""
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        items = msgspec.json.decode(document, type=list[msgspec.Raw] | dict[str, msgspec.Raw])
        may_have_header = isinstance(items, list) and bool(items) and bytes(items[0]).startswith(b"[")
        check_row_count(len(items) - may_have_header)
        if isinstance(items, dict) and not is_nested:
            _check_document_row_count(max(items.values(), key=len, default=b""), is_nested=True)


def _decode_json(document: str, line_number: int, decoder: json.JSONDecoder) -> Any:
    try:
        return decoder.decode(document)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
        raise LineError(
            line_number + error.lineno - 1, f"is not valid JSON ({cause}); correct it, or export the file again."
        ) from None
    except RecursionError:
        raise InputError(f"The JSON is nested too deeply; {_EXPECTED_STRUCTURE_HINT}") from None


def _decode_lines(text: TextSource, expected_type: type, decoder: json.JSONDecoder) -> Iterator[list[Any]]:
    for first_line_number, block in text.iter_blocks():
        rows = []
        for line_number, line in enumerate(block.split("\n" if "\n" in block else "\r"), first_line_number):
            if line[:1] == "{" or not _COMMENTS_PATTERN.fullmatch(line):
                rows.append(row := _decode_json(line, line_number, decoder))
                if type(row) is not expected_type:
                    raise LineError(line_number, "is not a row like the first; correct it or remove it.")
        yield rows


def _read_json_lines(text: TextSource, builder: _TableBuilder) -> Iterator[RawTable]:
    """Yield chunks with the columns seen so far, because any line may introduce a key."""
    keys: dict[str, None] = {}
    for records in _decode_lines(text, dict, builder.decoder):
        columns = builder.build_columns(records)
        keys.update(dict.fromkeys(columns))
        check_column_count(len(keys))
        columns = {key: columns.get(key) or [None] * len(records) for key in keys}
        yield builder.annotations.declare_columns(builder.build_table(columns, "JSON Lines", text.encoding, records))


def _flatten_records(records: Sequence[dict[str, Any]], depth: int = 0) -> dict[str, list[Any]]:
    """Return the values of `records` by column. Keys of nested objects become columns such as `user.name`."""
    keys = dict.fromkeys(chain.from_iterable(records))
    check_column_count(len(keys))
    check_grid_size(len(records), len(keys))
    columns = {}
    for key in keys:
        values = [record.get(key) for record in records]
        if depth < MAX_FLATTEN_DEPTH and dict in set(map(type, values)):
            scalar_values = [None if type(value) is dict else value for value in values]
            if any(value is not None for value in scalar_values):
                columns[key] = scalar_values
            nested = _flatten_records([value if type(value) is dict else {} for value in values], depth + 1)
            columns.update({f"{key}.{name}": cells for name, cells in nested.items()})
        else:
            columns[key] = values
    return columns


def _build_arrow_table(columns: dict[str, list[Any]]) -> pa.Table:
    check_column_count(len(columns))
    names = deduplicate_column_names(build_string_array(columns).to_pylist())
    return pa.table([build_string_array(values).fill_null("") for values in columns.values()], names)


def _are_all_of_type(values: Iterable[Any], expected_type: type) -> bool:
    return set(map(type, values)) == {expected_type}


def _convert_rows(rows: list[list[Any]], text: TextSource, settings: Settings) -> RawTable:
    return replace(build_table_from_rows(rows, "JSON", settings), encoding=text.encoding)


def _convert_splits(
    splits: list[tuple[str, Any]], builder: _TableBuilder, text: TextSource, settings: Settings
) -> RawTable:
    """Convert the named `splits` to one table. The largest decides whether rows start with a header."""
    _, largest_split = max(splits, key=lambda split: len(split[1]))
    if isinstance(largest_split, list) and _are_all_of_type(largest_split, list):
        settings = settings.with_changes(header=_convert_rows(largest_split, text, settings).has_header)
    return concatenate_splits([(name, _convert_document(rows, builder, text, settings)) for name, rows in splits])


def _convert_document(document: Any, builder: _TableBuilder, text: TextSource, settings: Settings) -> RawTable:
    """Convert a decoded `document` in any pandas orientation, or with a list of rows under any key."""
    if isinstance(document, dict) and document:
        lists = [value for value in document.values() if isinstance(value, list)]
        if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
            document = [document["columns"], *document["data"]]
            settings = settings.with_changes(header=True)
        elif tables := [rows for rows in lists if _are_all_of_type(rows, dict)]:
            document = _merge_record_lists(tables)
        elif len(lists) == len(document) > 1 and len(set(map(len, lists))) == 1:
            return builder.build_table(document, "JSON", text.encoding)
        elif len(lists) == 1 and _are_all_of_type(lists[0], list):
            document = lists[0]
        elif len(lists) == len(document):
            document = [{"label": label, "text": cell} for label, cells in document.items() for cell in cells]
        elif _are_all_of_type(document.values(), dict):
            document = _convert_nested_objects(document)
        else:
            document = [document]
    if not document:
        raise InputError("The file holds no rows; choose one that holds labelled rows.")
    if isinstance(document, list) and _are_all_of_type(document, list):
        return _convert_rows(document, text, settings)
    if isinstance(document, list) and _are_all_of_type(document, str):
        return RawTable(
            _build_arrow_table({"column_1": document}), format="JSON", encoding=text.encoding, has_header=False
        )
    if not isinstance(document, list) or not _are_all_of_type(document, dict):
        raise InputError(f"The JSON does not hold a table; {_EXPECTED_STRUCTURE_HINT}")
    return builder.build_table(builder.build_columns(document), "JSON", text.encoding, document)


def _merge_record_lists(tables: list[list[dict[str, Any]]]) -> list[dict[str, Any]]:
    """Concatenate the longest of `tables` and those with the same keys, such as `train` and `test`."""
    keys = max(tables, key=len)[0].keys()
    return [record for records in tables if records[0].keys() == keys for record in records]


def _convert_nested_objects(document: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    """Convert an object of objects to records. The level with integer keys, or else more keys, indexes the rows."""
    inner_keys = dict.fromkeys(chain.from_iterable(document.values()))
    if all(map(str.isdigit, document)) or (len(document) > len(inner_keys) and not all(map(str.isdigit, inner_keys))):
        return list(document.values())
    check_grid_size(len(inner_keys), len(document))
    return [{name: cells.get(row) for name, cells in document.items()} for row in inner_keys]
