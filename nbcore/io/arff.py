"""Reader for dense and sparse ARFF. SciPy's reader does not support the string attributes that hold text."""

import re
from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa

from nbcore.data.column_names import deduplicate_column_names
from nbcore.data.conversion import NA_MARKERS, build_string_array
from nbcore.data.diagnostics.reading import RowWeightsIgnored
from nbcore.data.table import RawTable
from nbcore.errors import InputError, LineError
from nbcore.formatting.strings import quote_text
from nbcore.io.decoding import TextSource
from nbcore.io.row_blocks import count_min_rows, iter_line_blocks
from nbcore.limits import check_column_count, check_grid_size, check_row_count

ARFF_START_PATTERN = re.compile(r"(?:\s|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)
_QUOTED_VALUE_PATTERN = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE_PATTERN = re.compile(rf"@attribute\s+({_QUOTED_VALUE_PATTERN}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_VALUE_PATTERN = re.compile(rf"[,\t]\s*({_QUOTED_VALUE_PATTERN}|[^,\t]*)")
_SPACE_SEPARATED_VALUE_PATTERN = re.compile(rf"{_QUOTED_VALUE_PATTERN}|[^\s,]+")
_SPARSE_ENTRY_PATTERN = re.compile(rf"(?<!\d)(\d{{1,9}})\s+({_QUOTED_VALUE_PATTERN}|[^,}}]*)")
# Everything before a comment. A `%` is literal inside quotes, and at the end of a value such as `50%`.
_CONTENT_PATTERN = re.compile(rf"(?:(?<![^\s,{{])(?:{_QUOTED_VALUE_PATTERN})|(?<=\d)%(?=[\s,}}]|$)|[^%])*+")
_WEIGHT_PATTERN = re.compile(r"(?<=[\s,}])\{\s*(\d+\.?\d*(?:[eE][-+]?\d+)?|\.\d+)\s*\}$")
_NON_DATA_LINE_PATTERN = re.compile(rb"\n[ \t]*[%@]")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def read_arff(text: TextSource, reader_version: int) -> RawTable:
    """Parse `text` as ARFF. Nominal attributes are declared as categories, and a final one as the label.

    With `reader_version` 1, a trailing comment is part of the last value, and a declared `NA` is missing.
    """
    if text.may_exceed_row_limit(b"\n\r"):
        blocks = (b"\n" + block.data for block in iter_line_blocks(text.iter_chunks()))
        check_row_count(sum(count_min_rows(data) - len(_NON_DATA_LINE_PATTERN.findall(data)) for data in blocks))
    lines = _iter_content_lines(text, strip_trailing_comments=reader_version > 1)
    attributes = _parse_attributes(lines)
    columns = deduplicate_column_names([name for name, _ in attributes])
    nominal_values = {
        name: _parse_nominal_values(declared_type, reader_version)
        for name, (_, declared_type) in zip(columns, attributes, strict=True)
        if declared_type.startswith("{")
    }
    # A sparse row omits zeros, and the first value of a nominal attribute.
    default_values = [nominal_values.get(name, ["0"])[0] for name in columns]
    rows = []
    weighted_row_count = 0
    for line_number, line in lines:
        if reader_version > 1 and line.endswith("}") and (weight := _WEIGHT_PATTERN.search(line)):
            line = line[: weight.start()].rstrip(", \t")
            weighted_row_count += float(weight[1]) != 1
        rows.append(_parse_row(line, default_values, line_number))
        check_grid_size(len(rows), len(columns))
    cells = pa.table([build_string_array(row[index] for row in rows) for index in range(len(columns))], columns)
    table = RawTable(
        cells, format="ARFF", encoding=text.encoding, declared_kinds=dict.fromkeys(nominal_values, "category")
    )
    if reader_version == 1:
        return table
    return replace(
        table,
        notes=(RowWeightsIgnored(weighted_row_count),) if weighted_row_count else (),
        # Weka's text filters move the class to the front, so a final string or number is not the label by default.
        declared_label=columns[-1] if columns[-1] in nominal_values else None,
        declared_keep_na=tuple(name for name, values in nominal_values.items() if set(values) & set(NA_MARKERS)),
    )


def _iter_content_lines(text: TextSource, strip_trailing_comments: bool) -> Iterator[tuple[int, str]]:
    """Yield the line number and stripped text of each line that is neither blank nor a comment."""
    for line_number, line in text.iter_lines():
        if line.startswith("%"):
            continue
        content = _CONTENT_PATTERN.match(line) if strip_trailing_comments and "%" in line else None
        yield line_number, content[0].rstrip() if content else line


def _parse_attributes(lines: Iterator[tuple[int, str]]) -> list[tuple[str, str]]:
    """Consume `lines` up to `@data`, and return the name and declared type of each attribute."""
    attributes = []
    for line_number, line in lines:
        if line.lower().startswith("@data"):
            break
        if match := _ATTRIBUTE_PATTERN.match(line):
            name = _unquote_value(match[1])
            if match[2].lower() == "relational":
                raise LineError(
                    line_number, f"declares {quote_text(name)} as relational, which is not supported; flatten it."
                )
            attributes.append((name, match[2]))
    if not attributes:
        raise InputError("The ARFF file declares no columns; add an @attribute line for each.")
    check_column_count(len(attributes))
    return attributes


def _parse_nominal_values(declared_type: str, reader_version: int) -> list[str]:
    declaration = declared_type.strip("{}")
    values = _split_at_commas(declaration)
    if reader_version > 1 and "," not in declaration:
        return _split_at_spaces(declaration) or values
    return values


def _parse_row(line: str, default_values: list[str], line_number: int) -> list[str]:
    if line.startswith("{"):
        return _parse_sparse_row(line, default_values, line_number)
    # Commas are tried first, because hand-written files leave text with spaces unquoted.
    row = _split_at_commas(line)
    if len(row) == len(default_values):
        return row
    if len(spaced_row := _split_at_spaces(line)) == len(default_values):
        return spaced_row
    raise LineError(
        line_number,
        f"has {len(row):,} values but there are {len(default_values):,} attributes; "
        "correct the line, and quote any text that holds a comma or a per cent sign.",
    )


def _split_at_commas(line: str) -> list[str]:
    return [_unquote_value(value) for value in _VALUE_PATTERN.findall("," + line)]


def _split_at_spaces(line: str) -> list[str]:
    return [_unquote_value(value) for value in _SPACE_SEPARATED_VALUE_PATTERN.findall(line)]


def _parse_sparse_row(line: str, default_values: list[str], line_number: int) -> list[str]:
    row = default_values.copy()
    for index, value in _SPARSE_ENTRY_PATTERN.findall(line):
        if int(index) >= len(row):
            raise LineError(line_number, f"gives attribute {index}, which is not declared; correct the line.")
        row[int(index)] = _unquote_value(value)
    return row


def _unquote_value(value: str) -> str:
    value = value.strip()
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), value[1:-1])
    return "" if value == "?" else value
