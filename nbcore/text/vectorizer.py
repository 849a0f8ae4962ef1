"""Batch tokenization of messages.

Messages are split into chunks at whitespace, and Arrow dictionary-encodes the chunks. Each distinct chunk is
tokenized once, and array lookups map its terms back to the rows.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.conversion import get_utf8_buffers
from nbcore.data.string_matching import find_first_occurrences
from nbcore.parallel import map_blocks
from nbcore.text.ragged_array import RaggedArray
from nbcore.text.segmentation import SegmentedText, SpanArray
from nbcore.text.term_lists import TermLists
from nbcore.text.tokenizer import LINE_SEPARATOR, NGRAM_DELIMITERS, TermNormalizer, Tokenizer
from nbcore.text.vocabulary import Vocabulary

_BLOCK_BYTES = 4_000_000
_MAX_DISTINCT_TOKENS_PER_CHUNK = 1.1


def tokenize_messages(messages: pa.ChunkedArray, tokenizer: Tokenizer) -> TermLists:
    """Return the terms of each of `messages`, in the order that `Tokenizer.tokenize_message` gives."""
    # Segmentation allocates several arrays for each character, so it takes smaller blocks.
    chunk_block_bytes = _BLOCK_BYTES // 8
    blocks = _map_string_blocks(_split_at_whitespace, messages, _BLOCK_BYTES)
    chunks, chunk_ids_by_block = _merge_vocabularies(blocks)
    tokenized = _map_string_blocks(lambda block: _tokenize_chunks(block, tokenizer), chunks.terms, chunk_block_bytes)
    words, character_bigrams, runs = map(_concatenate_rows, zip(*tokenized, strict=True))

    def map_to_rows(terms_by_chunk: TermLists) -> TermLists:
        def expand_block(block: slice) -> RaggedArray:
            lookup_table = terms_by_chunk.rows.take_rows(chunk_ids_by_block[block.start])
            return blocks[block.start].rows.expand_ids(lookup_table)

        parts = map_blocks(expand_block, len(blocks), block_size=1)
        return TermLists(terms_by_chunk.vocabulary, RaggedArray.from_parts(parts))

    term_lists = words = map_to_rows(words)
    if len(character_bigrams.vocabulary):
        term_lists = _concatenate_columns(term_lists, map_to_rows(character_bigrams))
    if tokenizer.pairs:
        term_lists = _concatenate_columns(term_lists, build_bigrams(words))
    if tokenizer.ngrams:
        ngrams = _concatenate_rows(
            _map_string_blocks(lambda block: extract_ngrams(block, tokenizer), runs.vocabulary.terms, chunk_block_bytes)
        )
        ngrams_by_chunk = TermLists(ngrams.vocabulary, runs.rows.expand_ids(ngrams.rows))
        term_lists = _concatenate_columns(term_lists, map_to_rows(ngrams_by_chunk))
    return term_lists


def _map_string_blocks[Result](
    function: Callable[[pa.Array], Result], strings: pa.Array | pa.ChunkedArray, block_bytes: int
) -> list[Result]:
    """Apply `function` in parallel to blocks of about `block_bytes` of `strings`, which bounds peak memory."""
    block_size = max(1, len(strings) * block_bytes // max(strings.nbytes, 1))
    return map_blocks(lambda block: function(strings[block]), len(strings), block_size)


def _merge_vocabularies(parts: Sequence[TermLists]) -> tuple[Vocabulary, list[np.ndarray]]:
    """Return the union of the vocabularies of `parts`, and for each part the merged id of each of its terms."""
    if len(parts) == 1:
        return parts[0].vocabulary, [np.arange(len(parts[0].vocabulary), dtype=np.int32)]
    terms = pa.chunked_array([part.vocabulary.terms for part in parts])
    first_indices = find_first_occurrences(terms)
    is_first = first_indices == np.arange(len(terms), dtype=np.int32)
    merged_ids = (np.cumsum(is_first, dtype=np.int32) - 1).take(first_indices)
    part_ends = np.cumsum([len(part.vocabulary) for part in parts])
    return Vocabulary(terms.filter(is_first).combine_chunks()), np.split(merged_ids, part_ends[:-1])


def _concatenate_rows(parts: Sequence[TermLists]) -> TermLists:
    if len(parts) == 1:
        return parts[0]
    vocabulary, ids_by_part = _merge_vocabularies(parts)
    remapped = [
        RaggedArray(part.rows.offsets, ids[part.rows.ids]) for part, ids in zip(parts, ids_by_part, strict=True)
    ]
    return TermLists(vocabulary, RaggedArray.from_parts(remapped))


def _concatenate_columns(first: TermLists, second: TermLists) -> TermLists:
    vocabulary, merged_ids = first.vocabulary.merge_terms(second.vocabulary)
    second_rows = RaggedArray(second.rows.offsets, merged_ids[second.rows.ids])
    return TermLists(vocabulary, first.rows.concatenate_columns(second_rows))


def _tokenize_chunks(chunks: pa.Array, tokenizer: Tokenizer) -> tuple[TermLists, TermLists, TermLists]:
    """Return each chunk's words, its character bigrams, and the runs from which its n-grams are extracted."""
    text = SegmentedText(join_lines(chunks))
    chunk_offsets = np.append(0, np.cumsum(pc.utf8_length(chunks).to_numpy() + 1))

    def extract_normalized_terms(spans: SpanArray, normalize: TermNormalizer) -> TermLists:
        # The chunks are distinct, so their tokens repeat often only if each chunk has several.
        has_repeats = len(spans.starts) > _MAX_DISTINCT_TOKENS_PER_CHUNK * len(chunks)
        row_offsets = np.searchsorted(spans.starts, chunk_offsets)
        return extract_normalized_spans(text.text, spans, row_offsets, normalize, has_repeats=has_repeats)

    return (
        extract_normalized_terms(tokenizer.find_word_spans(text), tokenizer.normalize_words),
        extract_normalized_terms(tokenizer.find_character_bigram_spans(text), tokenizer.normalize_text),
        extract_normalized_terms(tokenizer.find_run_spans(text), tokenizer.normalize_text),
    )


def extract_normalized_spans(
    text: str, spans: SpanArray, row_offsets: np.ndarray, normalize: TermNormalizer, *, has_repeats: bool = True
) -> TermLists:
    """Return the `spans` of `text` that `normalize` does not drop, as terms grouped into rows by `row_offsets`.

    If `has_repeats`, equal spans are matched first, so that each is normalized once.
    """
    if not len(spans.starts):
        return TermLists(
            Vocabulary(pa.array([], pa.string())), RaggedArray.from_codes(np.full(len(row_offsets) - 1, -1))
        )
    raw_tokens = _extract_spans(text, spans, row_offsets, deduplicates=has_repeats)
    # The empty term comes first, so that every dropped token gets id 0.
    lines = LINE_SEPARATOR + normalize(join_lines(raw_tokens.vocabulary.terms))
    terms = pc.split_pattern(pa.array([lines]), LINE_SEPARATOR).values.dictionary_encode()
    term_by_raw_token = RaggedArray.from_codes(terms.indices.to_numpy()[1:] - 1)
    return TermLists(Vocabulary(terms.dictionary[1:]), raw_tokens.rows.expand_ids(term_by_raw_token))


def _split_at_whitespace(messages: pa.ChunkedArray) -> TermLists:
    """Split after each space or line break. New offsets into the same buffer are much faster than a copying split."""
    message_offsets, utf8_bytes = get_utf8_buffers(messages.combine_chunks())
    is_boundary = np.empty(len(utf8_bytes) + 1, bool)
    np.logical_or(utf8_bytes == ord(" "), utf8_bytes == ord(LINE_SEPARATOR), out=is_boundary[1:])
    is_boundary[message_offsets] = True
    chunk_offsets = np.flatnonzero(is_boundary).astype(np.int32)
    chunks = _wrap_utf8_buffer(chunk_offsets, utf8_bytes).dictionary_encode()
    rows = RaggedArray(np.searchsorted(chunk_offsets, message_offsets), chunks.indices.to_numpy())
    return TermLists(Vocabulary(pc.ascii_rtrim_whitespace(chunks.dictionary)), rows)


def _wrap_utf8_buffer(offsets: np.ndarray, utf8_bytes: np.ndarray) -> pa.Array:
    offset_buffer = pa.py_buffer(offsets.astype(np.int32, copy=False))
    return pa.StringArray.from_buffers(len(offsets) - 1, offset_buffer, pa.py_buffer(utf8_bytes))


def join_lines(strings: pa.Array) -> str:
    """Return `strings` as one text, one on each line."""
    return pc.binary_join(pa.ListArray.from_arrays([0, len(strings)], strings), LINE_SEPARATOR)[0].as_py()


def _extract_spans(text: str, spans: SpanArray, row_offsets: np.ndarray, *, deduplicates: bool = True) -> TermLists:
    """Return the `spans` of `text` as terms, grouped into rows by `row_offsets`, without creating Python strings."""
    utf8_bytes = np.frombuffer(text.encode(), np.uint8)
    starts, ends = spans
    if len(utf8_bytes) > len(text):
        # In UTF-8, a byte that starts with the bits 10 is a continuation byte.
        byte_offsets = np.append(np.flatnonzero(utf8_bytes & 0xC0 != 0x80), len(utf8_bytes))
        starts, ends = byte_offsets[starts], byte_offsets[ends]
    output_offsets = np.append(0, np.cumsum(ends - starts))
    span_bytes = utf8_bytes.take(np.repeat(ends - output_offsets[1:], ends - starts) + np.arange(output_offsets[-1]))
    strings = _wrap_utf8_buffer(output_offsets, span_bytes)
    if not deduplicates:
        return TermLists(Vocabulary(strings), RaggedArray(row_offsets, np.arange(len(strings), dtype=np.int32)))
    encoded = strings.dictionary_encode()
    return TermLists(Vocabulary(encoded.dictionary), RaggedArray(row_offsets, encoded.indices.to_numpy()))


def extract_ngrams(runs: pa.Array, tokenizer: Tokenizer) -> TermLists:
    """Return the character n-grams of each of `runs`."""
    ngrams = tokenizer.extract_ngrams(runs.to_pylist())
    row_offsets = np.searchsorted(ngrams.run_indices, np.arange(len(runs) + 1))
    undelimited = _extract_spans(ngrams.padded_text, ngrams.spans, row_offsets)
    prefix, suffix = NGRAM_DELIMITERS
    terms = pc.binary_join_element_wise(prefix, undelimited.vocabulary.terms, suffix, "")
    return TermLists(Vocabulary(terms), undelimited.rows)


def build_bigrams(words: TermLists) -> TermLists:
    """Return the pairs of adjacent terms in each row of `words`."""
    rows = words.rows
    vocabulary_size = len(words.vocabulary)
    has_next = np.ones(len(rows.ids), bool)
    has_next[rows.offsets[1:][rows.lengths > 0] - 1] = False
    left_indices = np.flatnonzero(has_next)
    # Each pair of ids is packed into one integer, so that only the distinct pairs are joined as strings.
    pairs = pa.array(
        rows.ids[left_indices].astype(np.int64) * vocabulary_size + rows.ids[left_indices + 1]
    ).dictionary_encode()
    left_ids, right_ids = np.divmod(pairs.dictionary.to_numpy(), max(vocabulary_size, 1))
    word_terms = words.vocabulary.terms
    terms = pc.binary_join_element_wise(word_terms.take(left_ids), word_terms.take(right_ids), " ")
    bigram_rows = RaggedArray.from_lengths(np.maximum(rows.lengths - 1, 0), pairs.indices.to_numpy())
    return TermLists(Vocabulary(terms), bigram_rows)
