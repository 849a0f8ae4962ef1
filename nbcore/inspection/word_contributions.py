"""The vectorized equivalent of `group_terms_by_word`: each typed word's contribution in each row of a batch."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from nbcore.data.example import Example
from nbcore.inspection.explanation import explain_example
from nbcore.inspection.word_attribution import compute_empty_log_likelihood, group_terms_by_word
from nbcore.inspection.word_spans import merge_character_spans
from nbcore.model.classifier import Model
from nbcore.model.discrete import DiscreteLikelihood
from nbcore.numerics import compute_log_ratio, expand_row_indices
from nbcore.parallel import map_blocks
from nbcore.text.token_offsets import JoinedMessages, TokenArray
from nbcore.text.vocabulary import Vocabulary

# Bounds the per-token arrays of one block.
_BLOCK_BYTES = 500_000


class BatchContributions(NamedTuple):
    """One entry for each distinct word of each row, sorted by row. `name_ids` index `names`."""

    rows: np.ndarray
    name_ids: np.ndarray
    contributions: np.ndarray
    names: pa.Array


def compute_occurrence_log_ratios(
    likelihood: DiscreteLikelihood, term_ids: np.ndarray, row_lengths: np.ndarray, class_pairs: np.ndarray
) -> np.ndarray:
    """Return the log odds that one occurrence of each of `term_ids` adds; for Bernoulli, present against absent.

    `term_ids` is grouped into rows of `row_lengths`. `class_pairs`, shape (2, rows), holds the compared classes.
    """
    distinct_ids = pa.array(term_ids).dictionary_encode()
    log_weights = likelihood.compute_log_weights(distinct_ids.dictionary.to_numpy())
    if compute_empty_log_likelihood(likelihood) is not None:
        log_weights -= likelihood.compute_absent_log_weights(distinct_ids.dictionary.to_numpy())
    weight_columns = distinct_ids.indices.to_numpy()
    flat_weights = log_weights.reshape(-1)
    return compute_log_ratio(
        *(
            flat_weights[np.repeat(classes * log_weights.shape[1], row_lengths) + weight_columns]
            for classes in class_pairs
        )
    )


def compute_word_contributions(model: Model, messages: pa.ChunkedArray, class_pairs: np.ndarray) -> BatchContributions:
    """Return each word's contribution to the log odds of its row's classes in `class_pairs`, shape (2, rows)."""
    if model.sklearn_tokenizer:
        return _explain_each_message(model, messages, class_pairs)

    def compute_block(block: slice) -> BatchContributions:
        entries = _compute_block_contributions(model, messages[block].combine_chunks(), class_pairs[:, block])
        return entries._replace(rows=entries.rows + block.start)

    blocks = map_blocks(compute_block, len(messages), max(1, len(messages) * _BLOCK_BYTES // max(messages.nbytes, 1)))
    first_ids = np.cumsum([0, *(len(block.names) for block in blocks[:-1])])
    return BatchContributions(
        np.concatenate([block.rows for block in blocks]),
        np.concatenate([block.name_ids + first_id for block, first_id in zip(blocks, first_ids, strict=True)]),
        np.concatenate([block.contributions for block in blocks]),
        pa.concat_arrays([block.names for block in blocks]),
    )


def _explain_each_message(model: Model, messages: pa.ChunkedArray, class_pairs: np.ndarray) -> BatchContributions:
    """scikit-learn's analyzer takes one message at a time, so there is nothing to vectorize."""
    rows, words, contributions = [], [], []
    for row, (message, class_pair) in enumerate(zip(messages.to_pylist(), class_pairs.T.tolist(), strict=True)):
        by_word = group_terms_by_word(explain_example(model, Example(message)))
        for entry, contribution in zip(by_word.terms, by_word.compute_contributions(*class_pair).tolist(), strict=True):
            if entry.kind == "word":
                rows.append(row)
                words.append(entry.feature)
                contributions.append(contribution)
    return BatchContributions(
        np.array(rows, np.intp), np.arange(len(words)), np.array(contributions, float), pa.array(words, pa.string())
    )


def _compute_block_contributions(model: Model, messages: pa.Array, class_pairs: np.ndarray) -> BatchContributions:
    likelihood = model.required_text_likelihood
    joined = JoinedMessages(messages)
    words = find_batch_words(model, joined)
    tokens = _merge_tokens(joined.tokenize_messages(model.tokenizer))
    term_ids = likelihood.term_counts.vocabulary.lookup_ids(tokens.vocabulary)
    scored_indices = np.flatnonzero(likelihood.mask_scored_ids(term_ids)[tokens.ids])
    row_by_offset = expand_row_indices(joined.row_offsets)
    scored_indices = scored_indices[np.argsort(row_by_offset[tokens.starts[scored_indices]], kind="stable")]
    starts, ends, token_ids = (values[scored_indices] for values in (tokens.starts, tokens.ends, tokens.ids))
    rows = row_by_offset[starts]
    row_lengths = np.bincount(rows, minlength=len(messages))
    shares = compute_occurrence_log_ratios(likelihood, term_ids[token_ids], row_lengths, class_pairs) / 2
    if model.settings.uses_binary_counts:
        _, inverse, counts = np.unique(rows * len(term_ids) + token_ids, return_inverse=True, return_counts=True)
        shares /= counts[inverse]
    # A character belongs to the last word that starts at or before it, or else to its row's first word.
    word_by_offset = np.cumsum(np.bincount(words.starts, minlength=len(row_by_offset))) - 1
    first_words = np.searchsorted(words.starts, joined.row_offsets)[rows]
    totals = sum(
        np.bincount(np.maximum(word_by_offset[offsets], first_words), shares, len(words.ids))
        for offsets in (starts, ends - 1)
    )
    shape = len(messages), len(words.vocabulary)
    matrix = sparse.csr_array((totals, (row_by_offset[words.starts], words.ids)), shape=shape, dtype=float)
    entry_rows = expand_row_indices(matrix.indptr)
    return BatchContributions(entry_rows, matrix.indices, matrix.data, words.vocabulary.terms)


def find_batch_words(model: Model, joined: JoinedMessages) -> TokenArray:
    """Return the words that `find_word_spans` gives for every message."""
    tokenizer = model.tokenizer
    spans = tokenizer.find_word_spans(joined.text)
    bigram_spans = tokenizer.find_character_bigram_spans(joined.text)
    if len(bigram_spans.starts):
        bigrams = joined.extract_tokens(bigram_spans, tokenizer.normalize_text)
        counts = model.required_text_likelihood.term_counts
        # The id -1 selects the appended 0.
        bigram_counts = np.append(counts.total_counts, 0)[counts.vocabulary.lookup_ids(bigrams.vocabulary)]
        spans = merge_character_spans(joined.text, spans, bigram_spans, bigram_counts[bigrams.ids])
    return joined.extract_tokens(spans, tokenizer.normalize_text)


def _merge_tokens(parts: list[TokenArray]) -> TokenArray:
    """Concatenate `parts` under the union of their vocabularies."""
    vocabulary = Vocabulary(pa.array([], pa.string()))
    ids = []
    for part in parts:
        vocabulary, merged_ids = vocabulary.merge_terms(part.vocabulary)
        ids.append(merged_ids[part.ids])
    starts, ends = np.concatenate([part.starts for part in parts]), np.concatenate([part.ends for part in parts])
    return TokenArray(vocabulary, np.concatenate(ids), starts, ends)
