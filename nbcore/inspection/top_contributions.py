"""Vectorized selection of the largest contributions to each prediction in a batch."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.conversion import cast_to_strings
from nbcore.inspection.word_attribution import compute_empty_log_likelihood
from nbcore.inspection.word_contributions import (
    BatchContributions,
    compute_occurrence_log_ratios,
    compute_word_contributions,
)
from nbcore.inspection.word_spans import has_character_bigrams, has_derived_terms, match_unspaced_terms
from nbcore.model.classifier import Model
from nbcore.model.discrete import DiscreteLikelihood
from nbcore.model.encoding import EncodedFeatures
from nbcore.numerics import compute_log_ratio, expand_row_indices
from nbcore.parallel import map_blocks
from nbcore.text.term_lists import TermLists

MAX_TOP_CONTRIBUTIONS = 3
PRIOR_CONTRIBUTION_NAME = "(the prior)"
# The prior plus the score of an empty message, in the Bernoulli model.
BASELINE_CONTRIBUTION_NAME = "(the baseline)"
# A smaller contribution is rounding error.
_MIN_CONTRIBUTION = 1e-9
# A name id indexes the concatenated name arrays, which start with the prior and the baseline.
_PRIOR_NAME_ID = 0
_BASELINE_NAME_ID = 1
_NO_NAME_ID = -1
# Until the ranking is final, column i has the placeholder id `_FIRST_COLUMN_ID - i`.
_FIRST_COLUMN_ID = -2
_VALUES_PER_BLOCK = 60_000


def list_top_contributions(
    model: Model,
    encoded: EncodedFeatures,
    messages: pa.ChunkedArray | None,
    column_cells: dict[str, pa.ChunkedArray],
    predicted_classes: np.ndarray,
    competing_classes: np.ndarray,
) -> pa.Array:
    """Return one string for each row, such as `claim, prize, hour = 3`, naming its largest contributions.

    Contributions are to the log odds of `predicted_classes` against `competing_classes`, both of shape (rows,).
    `column_cells` holds the unparsed values of the numeric and categorical columns. `messages` is required for a text
    model, to name typed words instead of terms. The Bernoulli baseline ranks below every word and column.
    """
    rows = np.arange(encoded.row_count)
    top_values = np.zeros((MAX_TOP_CONTRIBUTIONS, encoded.row_count))
    top_name_ids = np.full((MAX_TOP_CONTRIBUTIONS, encoded.row_count), _NO_NAME_ID)
    name_arrays = [pa.array([PRIOR_CONTRIBUTION_NAME, BASELINE_CONTRIBUTION_NAME])]

    def register_names(names: pa.Array) -> np.ndarray:
        first_id = sum(map(len, name_arrays))
        name_arrays.append(names)
        return first_id + np.arange(len(names))

    def insert_candidates(contributions: np.ndarray, name_id: np.ndarray | int) -> None:
        """Insert one candidate into each row's ranking, by one vectorized pass of insertion sort."""
        updated_rows = np.flatnonzero(contributions > np.maximum(top_values[-1], _MIN_CONTRIBUTION))
        values = contributions[updated_rows]
        name_ids = np.broadcast_to(name_id, contributions.shape)[updated_rows]
        for rank_values, rank_name_ids in zip(top_values, top_name_ids, strict=True):
            current_values = rank_values[updated_rows]
            current_name_ids = rank_name_ids[updated_rows]
            is_larger = values > current_values
            rank_values[updated_rows] = np.maximum(values, current_values)
            rank_name_ids[updated_rows] = np.where(is_larger, name_ids, current_name_ids)
            values = np.minimum(values, current_values)
            name_ids = np.where(is_larger, current_name_ids, name_ids)

    def compute_contributions(log_likelihood: np.ndarray) -> np.ndarray:
        return compute_log_ratio(log_likelihood[predicted_classes, rows], log_likelihood[competing_classes, rows])

    baseline_log_odds = compute_log_ratio(model.log_prior[predicted_classes], model.log_prior[competing_classes])
    baseline_name_id = _PRIOR_NAME_ID
    if model.text_likelihood and encoded.term_lists:
        class_pairs = np.array([predicted_classes, competing_classes])
        text_weights = np.ones(encoded.row_count)
        if model.calibration:
            token_counts = model.text_likelihood.count_known_tokens(encoded.term_lists)
            text_weights = model.calibration.compute_text_weights(token_counts)
        for entries in _iter_text_contributions(model, encoded.term_lists, messages, class_pairs):
            contributions = entries.contributions
            if model.calibration:
                contributions *= text_weights[entries.rows]
            for rank, (ranked_rows, entry_indices) in enumerate(_iter_top_ranks(entries.rows, contributions)):
                top_values[rank, ranked_rows] = contributions[entry_indices]
                top_name_ids[rank, ranked_rows] = register_names(entries.names.take(entries.name_ids[entry_indices]))
        if (empty_scores := compute_empty_log_likelihood(model.text_likelihood)) is not None:
            baseline_log_odds += text_weights * compute_log_ratio(*empty_scores[class_pairs])
            # The baseline is a sum over the whole vocabulary, so by its value it would outrank the message's words.
            baseline_log_odds = np.minimum(baseline_log_odds, np.nextafter(_MIN_CONTRIBUTION, 1))
            baseline_name_id = _BASELINE_NAME_ID
    insert_candidates(baseline_log_odds, baseline_name_id)
    column_ids = {column: _FIRST_COLUMN_ID - index for index, column in enumerate(column_cells)}
    # A calibration floors each column against its best class, so it needs the densities of all classes.
    if encoded.number_columns and not model.calibration:
        number_ids = np.array([column_ids.pop(column) for column in encoded.number_columns])
        ranking = _rank_gaussian_columns(model, encoded.numbers, np.array([predicted_classes, competing_classes]))
        for contributions, column_indices in zip(*ranking, strict=True):
            insert_candidates(contributions, number_ids[column_indices])
    for column, column_id in column_ids.items():
        log_likelihood = model.compute_column_log_likelihood(column, encoded.get_column_values(column))
        insert_candidates(compute_contributions(model.apply_column_weight(column, log_likelihood)), column_id)
    ranks, ranked_rows = np.nonzero(top_name_ids <= _FIRST_COLUMN_ID)
    if len(ranks):
        column_indices = _FIRST_COLUMN_ID - top_name_ids[ranks, ranked_rows]
        top_name_ids[ranks, ranked_rows] = register_names(
            _format_cells(model, column_cells, column_indices, ranked_rows)
        )
    has_name = top_name_ids.T != _NO_NAME_ID
    offsets = np.append(0, has_name.sum(axis=1).cumsum())
    top_names = pa.concat_arrays(name_arrays).take(top_name_ids.T[has_name])
    return pc.binary_join(pa.ListArray.from_arrays(offsets, top_names), ", ")


def _rank_gaussian_columns(model: Model, numbers: np.ndarray, class_pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's largest contributions of `numbers` (columns, rows) and their columns, both as (ranks, rows)."""
    gaussians = model.gaussians
    shape = min(MAX_TOP_CONTRIBUTIONS, len(numbers)), numbers.shape[1]
    top_values, top_columns = np.empty(shape), np.empty(shape, int)

    def rank_block(block: slice) -> None:
        log_densities = gaussians.compute_log_densities(numbers[:, block], class_indices=class_pairs[:, block])
        contributions = np.ascontiguousarray(compute_log_ratio(*log_densities).T)
        rows = np.arange(len(contributions))
        for rank_values, rank_columns in zip(top_values[:, block], top_columns[:, block], strict=True):
            rank_columns[:] = contributions.argmax(axis=1)
            rank_values[:] = contributions[rows, rank_columns]
            contributions[rows, rank_columns] = -np.inf

    map_blocks(rank_block, shape[1], max(_VALUES_PER_BLOCK // len(numbers), len(model.classes)))
    return top_values, top_columns


def _format_cells(
    model: Model, column_cells: dict[str, pa.ChunkedArray], column_indices: np.ndarray, rows: np.ndarray
) -> pa.Array:
    """Return `name = value` for the cell of `column_cells` at each of `column_indices` and `rows`."""
    columns = list(column_cells.values())
    order = np.argsort(column_indices)
    used_indices, starts = np.unique(column_indices[order], return_index=True)
    chunks = [
        chunk
        for index, column_rows in zip(used_indices, np.split(rows[order], starts[1:]), strict=True)
        for chunk in cast_to_strings(columns[index].take(column_rows)).chunks
    ]
    values = pc.utf8_trim_whitespace(pa.concat_arrays(chunks).take(np.argsort(order)))
    names = pa.array(map(model.get_column_name, column_cells), pa.string())
    return pc.binary_join_element_wise(names.take(column_indices), values, " = ")


def _iter_text_contributions(
    model: Model, term_lists: TermLists, messages: pa.ChunkedArray, class_pairs: np.ndarray
) -> Iterator[BatchContributions]:
    """Yield the contributions of typed words, for disjoint sets of rows.

    A row whose terms are its typed words is not tokenized again.
    """
    if has_derived_terms(model):
        yield compute_word_contributions(model, messages, class_pairs)
        return
    likelihood = model.required_text_likelihood
    is_unspaced_term = has_character_bigrams(model) & match_unspaced_terms(term_lists.vocabulary.terms)
    if not is_unspaced_term.any():
        yield _compute_term_contributions(likelihood, term_lists, class_pairs)
        return
    is_unspaced_row = term_lists.sum_weights(is_unspaced_term[None].astype(float))[0] > 0
    if len(rows := np.flatnonzero(is_unspaced_row)):
        entries = compute_word_contributions(model, messages.take(rows), class_pairs[:, rows])
        yield entries._replace(rows=rows[entries.rows])
    if len(rows := np.flatnonzero(~is_unspaced_row)):
        entries = _compute_term_contributions(likelihood, term_lists.take_rows(rows), class_pairs[:, rows])
        yield entries._replace(rows=rows[entries.rows])


def _compute_term_contributions(
    likelihood: DiscreteLikelihood, term_lists: TermLists, class_pairs: np.ndarray
) -> BatchContributions:
    """Return the row, term id and contribution of each distinct term in each row.

    `term_lists` must contain only terms in the model's vocabulary.
    """
    count_matrix = (
        likelihood.compute_weight_matrix(term_lists) if likelihood.weighting else term_lists.to_count_matrix()
    )
    row_lengths = np.diff(count_matrix.indptr)
    entry_rows = expand_row_indices(count_matrix.indptr)
    log_ratios = compute_occurrence_log_ratios(likelihood, count_matrix.indices, row_lengths, class_pairs)
    return BatchContributions(
        entry_rows, count_matrix.indices, log_ratios * count_matrix.data, term_lists.vocabulary.terms
    )


def _iter_top_ranks(entry_rows: np.ndarray, contributions: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield, for each rank, the rows that have a positive entry of that rank and its index in `contributions`."""
    positive_indices = np.flatnonzero(contributions > _MIN_CONTRIBUTION)
    if not len(positive_indices):
        return
    entry_rows = entry_rows[positive_indices]
    contributions = contributions[positive_indices]
    row_starts = np.flatnonzero(np.diff(entry_rows, prepend=-1))
    row_lengths = np.diff(row_starts, append=len(entry_rows))
    for rank in range(MAX_TOP_CONTRIBUTIONS):
        row_maxima = np.maximum.reduceat(contributions, row_starts)
        max_indices = np.flatnonzero(contributions == np.repeat(row_maxima, row_lengths))
        first_max_indices = max_indices[np.flatnonzero(np.diff(entry_rows[max_indices], prepend=-1))]
        selected_indices = first_max_indices[row_lengths > rank]
        yield entry_rows[selected_indices], positive_indices[selected_indices]
        contributions[selected_indices] = 0
