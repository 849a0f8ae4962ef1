"""Variable-length lists of ids, stored as offsets into one flat array."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from nbcore.parallel import map_blocks

_IDS_PER_TASK = 1_000_000


@dataclass(frozen=True, eq=False)
class RaggedArray:
    """Rows of ids in CSR layout: row i is `ids[offsets[i]:offsets[i + 1]]`."""

    offsets: np.ndarray
    ids: np.ndarray

    @classmethod
    def from_lengths(cls, lengths: np.ndarray, ids: np.ndarray) -> Self:
        """Split the flat `ids` into rows of the given `lengths`."""
        offsets = np.zeros(len(lengths) + 1, np.int32)
        np.cumsum(lengths, out=offsets[1:])
        return cls(offsets, ids.astype(np.int32, copy=False))

    @classmethod
    def from_codes(cls, codes: np.ndarray) -> Self:
        """Return one row for each of `codes`: the code alone, or an empty row if it is negative."""
        is_present = codes >= 0
        if is_present.all():
            return cls(np.arange(len(codes) + 1, dtype=np.int32), codes.astype(np.int32, copy=False))
        return cls.from_lengths(is_present, codes[is_present])

    @classmethod
    def from_parts(cls, parts: list[RaggedArray]) -> Self:
        """Concatenate the rows of `parts`."""
        if len(parts) == 1 and parts[0].offsets.dtype == parts[0].ids.dtype == np.int32:
            return cls(parts[0].offsets, parts[0].ids)
        row_starts, id_starts = np.cumsum([(0, 0), *((len(part), len(part.ids)) for part in parts)], axis=0).T.tolist()
        offsets, ids = np.zeros(row_starts[-1] + 1, np.int32), np.empty(id_starts[-1], np.int32)

        def copy_parts(block: slice) -> None:
            for index, part in enumerate(parts[block], block.start):
                offsets[row_starts[index] + 1 : row_starts[index + 1] + 1] = part.offsets[1:] + id_starts[index]
                ids[id_starts[index] : id_starts[index + 1]] = part.ids

        map_blocks(copy_parts, len(parts), _IDS_PER_TASK * len(parts) // (len(ids) + 1) + 1)
        return cls(offsets, ids)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        """The number of ids in each row."""
        return self.offsets[1:] - self.offsets[:-1]

    def take_rows(self, rows: np.ndarray | slice) -> RaggedArray:
        """Select `rows` by an index array, or by a slice with an explicit start and stop."""
        if isinstance(rows, slice):
            offsets = self.offsets[rows.start : rows.stop + 1]
            return RaggedArray(offsets - offsets[0], self.ids[offsets[0] : offsets[-1]])
        selected = pa.ListArray.from_arrays(self.offsets, self.ids).take(rows)
        return RaggedArray(selected.offsets.to_numpy(), selected.values.to_numpy())

    def expand_ids(self, lookup_table: RaggedArray) -> RaggedArray:
        """Replace each id with the row of `lookup_table` that it indexes."""
        if len(lookup_table) < len(self.ids) and (lookup_table.lengths == 1).all():
            return RaggedArray(self.offsets.astype(np.int32, copy=False), lookup_table.ids.take(self.ids))
        expanded = lookup_table.take_rows(self.ids)
        return RaggedArray(expanded.offsets[self.offsets], expanded.ids)

    def concatenate_columns(self, other: RaggedArray) -> RaggedArray:
        """Append each row of `other` to the same row of this array."""
        interleaved_order = np.arange(2 * len(self)).reshape(2, -1).T.ravel()
        interleaved = RaggedArray.from_parts([self, other]).take_rows(interleaved_order)
        return RaggedArray(np.ascontiguousarray(interleaved.offsets[::2]), interleaved.ids)
