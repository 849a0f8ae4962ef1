"""Matching of equal strings by sorting fingerprints, which is faster than a hash table that outgrows the CPU cache.

>>> find_first_occurrences(pa.chunked_array([["b", "a"], ["b", "c", "a"]])).tolist()
[0, 1, 0, 3, 1]
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.conversion import factorize_column, get_utf8_buffers
from nbcore.parallel import map_blocks

_WORD_BYTES = 8
# Indexed by length, the mask of the bytes of a little-endian word that belong to a short string.
_WORD_MASKS = np.array([(1 << 8 * length) - 1 for length in range(_WORD_BYTES + 1)], np.uint64)
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_BLOCK_ROWS = 50_000


def find_first_occurrences(strings: pa.ChunkedArray) -> np.ndarray:
    """Return the index of the first string that equals each of `strings`, shape (strings,). Null counts as empty."""
    strings = strings.fill_null("") if strings.null_count else strings
    row_count = len(strings)
    index_mask = np.uint64((1 << row_count.bit_length()) - 1)
    keys = np.empty(row_count, np.uint64)

    def compute_keys(block: slice) -> None:
        # With its index in the low bits, each string sorts after the earlier ones of the same fingerprint.
        indices = np.arange(block.start, block.stop, dtype=np.uint64)
        keys[block] = _compute_fingerprints(strings[block]) & ~index_mask | indices

    map_blocks(compute_keys, row_count, _BLOCK_ROWS)
    keys.sort()
    first_indices = np.arange(row_count, dtype=np.int32)

    def link_repeats(block: slice) -> None:
        # The group of the block's first key may start in an earlier block.
        block_keys = np.append(keys[np.searchsorted(keys, keys[block.start] & ~index_mask)], keys[block])
        repeats = np.flatnonzero(block_keys[1:] ^ block_keys[:-1] <= index_mask) + 1
        group_starts = np.maximum.accumulate((repeats - 1) * (np.diff(repeats, prepend=-1) > 1))
        indices = (block_keys & index_mask).astype(np.int32)
        first_indices[indices.take(repeats)] = indices.take(group_starts)

    if row_count:
        map_blocks(link_repeats, row_count, _BLOCK_ROWS)
    _resolve_collisions(strings, first_indices)
    return first_indices


def _compute_fingerprints(strings: pa.ChunkedArray) -> np.ndarray:
    """Hash each string's length and its first, middle and last 8 bytes. The high bits are the best mixed."""
    offsets, utf8_bytes = get_utf8_buffers(strings.combine_chunks())
    padded_bytes = np.append(utf8_bytes, np.zeros(_WORD_BYTES, np.uint8))
    word_at_offset = np.ndarray(len(utf8_bytes) + 1, "<u8", padded_bytes, strides=(1,))
    starts = offsets[:-1].astype(np.intp)
    lengths = np.diff(offsets)
    hashes = lengths.astype(np.uint64) << np.uint64(56)
    hashes += word_at_offset[starts] & _WORD_MASKS.take(lengths, mode="clip")
    hashes *= _HASH_MULTIPLIER
    long_indices = np.flatnonzero(lengths > _WORD_BYTES)
    long_hashes, long_starts = hashes.take(long_indices), starts.take(long_indices)
    last_offsets = lengths.take(long_indices) - _WORD_BYTES
    for relative_offsets in (last_offsets >> 1, last_offsets):
        long_hashes ^= long_hashes >> np.uint64(32)
        long_hashes += word_at_offset[long_starts + relative_offsets]
        long_hashes *= _HASH_MULTIPLIER
    hashes[long_indices] = long_hashes
    return hashes


def _resolve_collisions(strings: pa.ChunkedArray, first_indices: np.ndarray) -> None:
    """Correct `first_indices` in place for the strings that differ from the first with their fingerprint."""
    is_matched = first_indices != np.arange(len(first_indices), dtype=np.int32)
    repeat_indices = np.flatnonzero(is_matched)
    is_matched[first_indices.take(repeat_indices)] = True
    # Taking from a chunked array would first copy all of it.
    matched_strings = strings.filter(is_matched).combine_chunks()
    matched_index_by_row = np.cumsum(is_matched, dtype=np.int32) - 1

    def take_strings(indices: np.ndarray) -> pa.Array:
        return matched_strings.take(matched_index_by_row.take(indices))

    def find_collisions(block: slice) -> np.ndarray:
        indices = repeat_indices[block]
        return indices[np.asarray(pc.not_equal(take_strings(indices), take_strings(first_indices.take(indices))))]

    colliding_indices = np.concatenate(map_blocks(find_collisions, len(repeat_indices), _BLOCK_ROWS))
    _, codes = factorize_column(take_strings(colliding_indices))
    first_indices[colliding_indices] = colliding_indices[np.unique(codes, return_index=True)[1]][codes]
