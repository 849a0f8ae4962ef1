"""Conversion of Arrow columns to strings and categories."""

import json
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.parallel import map_blocks

MISSING_VALUE_MARKERS = ("", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "null", "NULL", "\\N")
# The markers that remain in a column that `Settings.keep_na` names.
_BLANK_MARKERS = ("", "?")
NA_MARKERS = tuple(marker for marker in MISSING_VALUE_MARKERS if marker not in _BLANK_MARKERS)
# An RE2 class for a letter or a combining mark in any script.
LETTER_CLASS = r"[\pL\pM]"
_CELLS_PER_BLOCK = 500_000
_PREFIX_CELL_COUNT = 500


def build_string_array(values: Iterable[Any]) -> pa.Array:
    """Format Python `values` as they would appear in a CSV file. None becomes null."""
    texts = [value if value is None or type(value) is str else format_cell_value(value) for value in values]
    try:
        return pa.array(texts, pa.string())
    except UnicodeEncodeError:
        # JSON can hold a lone surrogate, which UTF-8 cannot encode.
        return pa.array([text and text.encode(errors="replace").decode() for text in texts], pa.string())


def format_cell_value(value: Any) -> str:
    """Format one Python or NumPy `value` as it would appear in a CSV file."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list):
        return " ".join(format_cell_value(item) for item in value if item is not None)
    if isinstance(value, dict):
        return format_json_text(value)
    return str(value)


def format_json_text(value: Any) -> str:
    """Return `value` as JSON, for a format that has no nested cells."""
    return json.dumps(value, ensure_ascii=False, default=str)


def is_numeric_column(column: pa.ChunkedArray) -> bool:
    """Whether the Arrow type of `column` is an integer or floating-point type."""
    return bool(pa.types.is_integer(column.type) or pa.types.is_floating(column.type))


def cast_to_strings(column: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    """Cast a `column` of any type to strings. Null and a floating-point NaN become null."""
    if isinstance(column, pa.Array):
        column = pa.chunked_array([column])
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    try:
        return column.cast(pa.string())
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:
        return pa.chunked_array([build_string_array(column.to_pylist())])


def factorize_column(column: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """Return the distinct values of `column` as strings (null becomes empty) and each row's index into them."""
    if pa.types.is_integer(column.type) and not column.null_count:
        # Casting only the distinct values to strings is much faster than casting every row.
        numbers = pc.unique(column)
        return numbers.cast(pa.string()), np.asarray(pc.index_in(column, numbers))
    text = cast_to_strings(column)
    encoded = pc.dictionary_encode(text.fill_null("") if text.null_count else text)
    if not encoded.num_chunks:
        return pa.array([], pa.string()), np.empty(0, np.int32)
    return encoded.chunks[-1].dictionary, np.concatenate([chunk.indices.to_numpy() for chunk in encoded.chunks])


def get_utf8_buffers(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return zero-based offsets of shape (len(texts) + 1,) and a zero-copy view of the UTF-8 bytes of `texts`."""
    texts = (texts.fill_null("") if texts.null_count else texts).cast(pa.string())
    _, offset_buffer, data_buffer = texts.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32)[texts.offset : texts.offset + len(texts) + 1]
    utf8_bytes = np.frombuffer(data_buffer, np.uint8)[offsets[0] : offsets[-1]]
    return offsets - offsets[0] if offsets[0] else offsets, utf8_bytes


class CellBlock(NamedTuple):
    """The same consecutive rows of adjacent `columns`, which have one type, and their position in a table."""

    columns: list[pa.Array]
    first_row: int
    first_column: int

    def concatenate_cells(self) -> pa.Array:
        """Return the cells in column-major order. With many columns, a call for each costs more than its cells do."""
        return pa.concat_arrays(self.columns)


def split_cell_blocks(table: pa.Table) -> list[CellBlock]:
    """Cover `table`, whose columns have one type, with non-empty blocks of about `_CELLS_PER_BLOCK` cells."""
    blocks = []
    first_row = 0
    for batch in filter(len, table.to_batches(_CELLS_PER_BLOCK)):
        columns, step = batch.columns, _CELLS_PER_BLOCK // len(batch)
        blocks += [CellBlock(columns[start : start + step], first_row, start) for start in range(0, len(columns), step)]
        first_row += len(batch)
    return blocks


def normalize_categories(values: pa.Array, keep_na: bool = False) -> pa.Array:
    """Trim `values`, replace missing-value markers with null, and normalize `1.0` to `1` and `TRUE` to `true`.

    If `keep_na` is true, `NA_MARKERS` are values.
    """
    values = nullify_missing_values(pc.utf8_normalize(values, "NFC"), keep_na)
    values = pc.replace_substring_regex(values, r"^(-?\d+)[.,]0{1,2}$", r"\1")
    lowercase = pc.ascii_lower(values)
    return pc.if_else(pc.is_in(lowercase, pa.array(["true", "false"])), lowercase, values)


def parse_categories(column: pa.ChunkedArray, keep_na: bool = False) -> pa.ChunkedArray:
    """Convert a `column` of any type to normalized category strings, with null for missing values."""
    return cast_to_strings(parse_category_columns([column], keep_na)[0])


def parse_category_columns(columns: Sequence[pa.ChunkedArray], keep_na: bool = False) -> list[pa.ChunkedArray]:
    """Like `parse_categories` for each of `columns`, but dictionary-encoded, so that no later step hashes the cells."""
    if not columns:
        return []
    columns_per_task = _CELLS_PER_BLOCK // (len(columns[0]) + 1) + 1
    parts = map_blocks(lambda block: list(map(factorize_column, columns[block])), len(columns), columns_per_task)
    value_arrays, code_arrays = zip(*chain.from_iterable(parts), strict=True)
    # One call for all the columns, because each call compiles its patterns.
    normalized = normalize_categories(pa.concat_arrays(value_arrays), keep_na)
    bounds = pairwise(accumulate(map(len, value_arrays), initial=0))
    return [
        build_category_column(normalized[start:end], codes)
        for (start, end), codes in zip(bounds, code_arrays, strict=True)
    ]


def build_category_column(values: pa.Array, codes: np.ndarray | pa.Array) -> pa.ChunkedArray:
    """Return `values.take(codes)`, dictionary-encoded. `values` may hold repeats and nulls."""
    encoded = values.dictionary_encode()
    indices = codes if len(encoded.dictionary) == len(values) else encoded.indices.take(codes)
    return pa.chunked_array([pa.DictionaryArray.from_arrays(indices, encoded.dictionary, safe=False)])


def encode_categories(column: pa.ChunkedArray) -> tuple[pa.Array, pa.Array]:
    """Return the strings that occur in `column`, in order of first occurrence, and each row's index or null."""
    if not pa.types.is_dictionary(column.type):
        encoded = column.cast(pa.string()).combine_chunks().dictionary_encode()
        return encoded.dictionary, encoded.indices
    cells = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    # A short prefix usually shows that the dictionary is already in that form.
    if cells.indices[:_PREFIX_CELL_COUNT].unique().drop_null().to_pylist() == list(range(len(cells.dictionary))):
        return cells.dictionary, cells.indices
    encoded = cells.indices.dictionary_encode()
    return cells.dictionary.take(encoded.dictionary), encoded.indices


def match_pattern(values: pa.Array, pattern: str) -> np.ndarray:
    """Return a mask of the `values` that contain a match of the RE2 `pattern`. Null does not match."""
    return pc.match_substring_regex(values, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def match_letter_pattern(values: pa.Array, pattern: str) -> np.ndarray:
    """Like `match_pattern`, for a `pattern` that contains `LETTER_CLASS`.

    Arrow compiles a pattern on every call, and each repetition of the Unicode class costs about 0.7 ms. On ASCII
    `values`, the ASCII class gives the same result.
    """
    return match_pattern(values, pattern.replace(LETTER_CLASS, "[A-Za-z]") if is_ascii(values) else pattern)


def is_ascii(values: pa.Array) -> bool:
    """Whether all the non-null `values` are ASCII strings."""
    return pc.all(pc.string_is_ascii(values), min_count=0).as_py()


def nullify_missing_values(text: pa.Array | pa.ChunkedArray, keep_na: bool = False) -> pa.Array | pa.ChunkedArray:
    """Trim `text` and replace each of `MISSING_VALUE_MARKERS` with null, except `NA_MARKERS` if `keep_na`."""
    trimmed = pc.utf8_trim_whitespace(text)
    return pc.if_else(pc.is_in(trimmed, pa.array(_BLANK_MARKERS if keep_na else MISSING_VALUE_MARKERS)), None, trimmed)


def contains_na_marker(text: pa.Array | pa.ChunkedArray) -> bool:
    """Whether any of the strings in `text` is one of `NA_MARKERS`."""
    return pc.any(pc.is_in(text, pa.array(NA_MARKERS)), min_count=0).as_py()
