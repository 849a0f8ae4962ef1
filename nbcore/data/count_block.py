"""A document-term matrix as one sparse block: parsing from cells, and formatting as messages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.conversion import (
    MISSING_VALUE_MARKERS,
    CellBlock,
    cast_to_strings,
    get_utf8_buffers,
    is_numeric_column,
    split_cell_blocks,
)
from nbcore.data.number_parsing import parse_number_columns
from nbcore.errors import InputError
from nbcore.formatting.strings import quote_text
from nbcore.parallel import map_blocks

if TYPE_CHECKING:
    from scipy import sparse

PRESENT_MARKERS = ("1", "1.0", "t", "true", "y", "yes", "x", "✓", "✔")
_ABSENT_MARKERS = ("f", "false", "n", "no", *(marker.lower() for marker in MISSING_VALUE_MARKERS))
_COUNT_PATTERN = r"^\d{1,9}(\.0*)?$"
MAX_CELL_COUNT = 10**9
# The parsed value of a cell that is not a count.
INVALID_COUNT = -1
# Each occurrence is held as a word of a message.
MAX_TOTAL_COUNT = 100_000_000
_WORDS_PER_TASK = 200_000
_MAX_MESSAGE_BYTES = 2**31 - 1
_TERM_SEPARATORS = (" ", " · ", " | ", "\x1f")
# In a message, joins a column name to its fractional count, as in `free×0.25`.
FRACTION_MARKER = "×"


@dataclass(frozen=True, eq=False)
class CountBlock:
    """The occurrences of each of `columns` in each row. `matrix` has shape (rows, columns).

    Its dtype is a float only if a count is fractional.
    """

    columns: tuple[str, ...]
    matrix: sparse.csr_array

    @classmethod
    def from_cells(
        cls,
        cells: pa.Table,
        columns: Sequence[str],
        decimal_separator: str | None = None,
        *,
        accepts_fractions: bool = False,
    ) -> Self:
        """Parse `columns`, counting 0 for those that `cells` lacks. Raise InputError for a cell that is no count."""
        matrix = parse_count_matrix(cells, columns)
        if accepts_fractions and INVALID_COUNT in matrix.data:
            matrix = _parse_fractional_counts(cells, columns, matrix, decimal_separator)
        require_valid_counts(cells, columns, matrix)
        return cls(tuple(columns), matrix.tocsr())

    @property
    def has_fractions(self) -> bool:
        return self.matrix.dtype.kind == "f"

    def require_binary_counts(self, columns: Sequence[str]) -> None:
        """Raise InputError if one of `columns` has a count above 1."""
        if not columns:
            return
        entries = np.flatnonzero((self.matrix.data > 1) & np.isin(self.columns, columns)[self.matrix.indices])
        for entry in entries[:1]:
            raise InputError(
                f"Column {quote_text(self.columns[self.matrix.indices[entry]])} holds {self.matrix.data[entry]}, but "
                "this model was imported from BernoulliNB(binarize=None), which needs 0 or 1; "
                "convert the counts, or fit it with binarize=0."
            )

    def take_rows(self, rows: np.ndarray) -> CountBlock:
        """Return the rows at the indices `rows`."""
        return CountBlock(self.columns, self.matrix[rows])

    def concatenate_rows(self, other: CountBlock) -> CountBlock:
        """Return these rows followed by those of `other`, which has the same columns."""
        from scipy import sparse

        return CountBlock(self.columns, sparse.vstack([self.matrix, other.matrix], format="csr"))

    def format_messages(self, known_columns: Sequence[str] = ()) -> pa.Array:
        """Return each row as the message that it counts, with the words in column order.

        `known_columns` are those of the model that will tokenize the messages, if they differ from `columns`.
        With `has_fractions`, each word occurs once, followed by `FRACTION_MARKER` and its count.
        """
        names = pa.array(self.columns, pa.string())
        separator = choose_term_separator(known_columns or self.columns)
        if self.has_fractions:
            counts = pa.array(self.matrix.data).cast(pa.string())
            words = pc.binary_join_element_wise(names.take(self.matrix.indices), counts, FRACTION_MARKER)
            return pc.binary_join(pa.ListArray.from_arrays(self.matrix.indptr, words), separator)
        matrix = self.matrix
        column_totals = np.bincount(matrix.indices, matrix.data, minlength=len(names))
        if (total_count := int(column_totals.sum())) > MAX_TOTAL_COUNT:
            raise InputError(
                f"The counts add up to {total_count:,}, over the limit of {MAX_TOTAL_COUNT:,}; "
                "use fewer rows, or set the kind of the columns to number."
            )
        if column_totals @ (pc.binary_length(names).to_numpy() + len(separator.encode())) > _MAX_MESSAGE_BYTES:
            raise InputError("The counted words amount to over 2 GB of text; use fewer rows or shorter column names.")

        def format_rows(rows: slice) -> pa.Array:
            entry_offsets = matrix.indptr[rows.start : rows.stop + 1]
            entries = slice(entry_offsets[0], entry_offsets[-1])
            word_ends = np.append(np.int32(0), np.cumsum(matrix.data[entries], dtype=np.int32))
            words = names.take(np.repeat(matrix.indices[entries], matrix.data[entries]))
            return pc.binary_join(pa.ListArray.from_arrays(word_ends[entry_offsets - entries.start], words), separator)

        row_count = matrix.shape[0]
        return pa.concat_arrays(
            map_blocks(format_rows, row_count, _WORDS_PER_TASK * row_count // (total_count + 1) + 1)
        )


def choose_term_separator(columns: Sequence[str]) -> str:
    """Return a separator that occurs in none of `columns`, so that a formatted message has one parse."""
    names = "".join(columns)
    return next((text for text in _TERM_SEPARATORS if (text.strip(" ") or text) not in names), "\0")


def parse_count_matrix(cells: pa.Table, columns: Sequence[str]) -> sparse.csc_array:
    """Parse `columns` of `cells`, of any types, with `INVALID_COUNT` for each cell that is not a count."""
    from scipy import sparse

    counts, rows, column_indices = parse_count_entries(cells, columns)
    return sparse.csc_array((counts, (rows, column_indices)), shape=(cells.num_rows, len(columns)))


def parse_count_entries(cells: pa.Table, columns: Sequence[str]) -> np.ndarray:
    """Return the count, the row and the column index of each entry of `parse_count_matrix`, shape (3, entries)."""
    index_by_name = {name: index for index, name in enumerate(cells.column_names)}
    indices_by_type: dict[pa.DataType, list[int]] = {}
    types = cells.schema.types
    for index, name in enumerate(columns):
        if name in index_by_name:
            indices_by_type.setdefault(types[index_by_name[name]], []).append(index)
    tasks: list[tuple[CellBlock, np.ndarray]] = []
    for indices in indices_by_type.values():
        column_indices = np.array(indices, np.int32)
        blocks = split_cell_blocks(cells.select([index_by_name[columns[index]] for index in indices]))
        tasks += [(block, column_indices[block.first_column :]) for block in blocks]

    def parse_task(task_slice: slice) -> np.ndarray:
        block, column_indices = tasks[task_slice.start]
        cell_indices, counts = _parse_nonzero_counts(block.concatenate_cells())
        local_columns, rows = np.divmod(cell_indices.astype(np.int32), len(block.columns[0]))
        return np.array([counts, rows + block.first_row, column_indices[local_columns]], np.int32)

    parts = map_blocks(parse_task, len(tasks), block_size=1) if tasks else [np.empty((3, 0), np.int32)]
    return np.hstack(parts)


def _parse_fractional_counts(
    cells: pa.Table, columns: Sequence[str], matrix: sparse.csc_array, decimal_separator: str | None
) -> sparse.csc_array:
    """Return `matrix`, which was parsed from `columns` of `cells`, with each fraction in place of `INVALID_COUNT`."""
    matrix = matrix.astype(float)
    column_indices = find_invalid_columns(matrix).tolist()
    results = parse_number_columns([cells[columns[index]] for index in column_indices], decimal_separator)
    for index, (numbers, _) in zip(column_indices, results, strict=True):
        entries = slice(matrix.indptr[index], matrix.indptr[index + 1])
        counts, numbers = matrix.data[entries], numbers[matrix.indices[entries]]
        np.copyto(counts, numbers, where=(counts == INVALID_COUNT) & (numbers >= 0) & (numbers < MAX_CELL_COUNT))
    matrix.eliminate_zeros()
    return matrix


def find_invalid_columns(matrix: sparse.csc_array) -> np.ndarray:
    """Return the indices of the columns of `matrix` that contain `INVALID_COUNT`."""
    return np.unique(np.searchsorted(matrix.indptr, np.flatnonzero(matrix.data == INVALID_COUNT), "right") - 1)


def require_valid_counts(cells: pa.Table, columns: Sequence[str], matrix: sparse.csc_array) -> None:
    """Raise InputError if `matrix`, which was parsed from `columns` of `cells`, contains `INVALID_COUNT`."""
    for column_index in find_invalid_columns(matrix)[:1].tolist():
        name = columns[column_index]
        row = int(matrix[:, [column_index]].toarray().argmin())
        value = cast_to_strings(cells[name][row : row + 1])[0].as_py()
        expected = "a number" if matrix.dtype.kind == "f" else "a whole number"
        raise InputError(
            f"Column {quote_text(name)} should hold counts but holds {quote_text(value)}; give {expected}, 0 or more."
        )


def convert_numbers_to_counts(numbers: np.ndarray) -> np.ndarray:
    """Return `numbers` as integers, with 0 for NaN and `INVALID_COUNT` for a negative, fractional or huge value.

    The result may be `numbers` itself.
    """
    if numbers.min(initial=0) >= 0 and float(numbers.max(initial=0)) < MAX_CELL_COUNT:
        counts = numbers if numbers.dtype in (np.int32, np.int64) else numbers.astype(np.int32)
        if numbers.dtype.kind != "f" or (counts == numbers).all():
            return counts
    numbers = numbers.astype(float, copy=False)
    is_count = (numbers >= 0) & (numbers < MAX_CELL_COUNT) & (numbers == np.floor(numbers))
    return np.where(is_count, numbers, np.where(np.isnan(numbers), 0, INVALID_COUNT)).astype(np.int32)


def _parse_nonzero_counts(values: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the `values` that are not 0 or missing, and their counts."""
    if is_numeric_column(values):
        numbers = values.to_numpy(zero_copy_only=False)
        indices = np.flatnonzero(numbers != 0)
        counts = convert_numbers_to_counts(numbers[indices])
    else:
        texts = values if pa.types.is_string(values.type) else cast_to_strings(values).combine_chunks()
        indices, counts = _parse_count_strings(texts)
    is_nonzero = counts != 0
    return indices[is_nonzero], counts[is_nonzero]


def _parse_count_strings(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Skip the cells that are `0` or empty by their bytes, and parse each distinct remaining cell once."""
    offsets, utf8_bytes = get_utf8_buffers(texts)
    if len(utf8_bytes) == len(texts) and (offsets[1:] > offsets[:-1]).all():
        is_kept = utf8_bytes != ord("0")
    else:
        lengths = np.diff(offsets)
        is_kept = lengths > 0
        if len(utf8_bytes):
            is_kept &= (utf8_bytes.take(offsets[:-1], mode="clip") != ord("0")) | (lengths > 1)
    indices = np.flatnonzero(is_kept)
    encoded = texts.take(indices).dictionary_encode()
    distinct = pc.ascii_lower(pc.utf8_trim_whitespace(encoded.dictionary))
    numbers = pc.if_else(pc.match_substring_regex(distinct, _COUNT_PATTERN), distinct, str(INVALID_COUNT))
    numbers = pc.if_else(pc.is_in(distinct, pa.array(PRESENT_MARKERS)), "1", numbers)
    numbers = pc.if_else(pc.is_in(distinct, pa.array(_ABSENT_MARKERS)), "0", numbers)
    return indices, numbers.cast(pa.float64()).to_numpy().astype(np.int32)[encoded.indices.to_numpy()]
