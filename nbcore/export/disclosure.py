"""The policy that decides which terms and category values an export may show."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.diagnostics.row_groups import Grouping, group_rows
from nbcore.model.classifier import Model
from nbcore.model.sklearn_origin import SklearnOrigin
from nbcore.model.term_counts import TermCounts
from nbcore.text.term_lists import TermLists
from nbcore.text.tokenizer import Tokenizer
from nbcore.text.vectorizer import tokenize_messages
from nbcore.training.rows import sample_rows
from nbcore.training.run import Run, TrainTestData

MIN_PUBLIC_ROW_COUNT = 5
# A model file cannot tell repeats and duplicate rows from distinct rows, so more occurrences are required.
MIN_PUBLIC_OCCURRENCE_COUNT = 25
# A row count in a sample is a lower bound, so sampling can only hide more terms.
_MAX_COUNTED_ROWS = 200_000

_IDENTIFIER_PATTERN = "|".join(
    [
        r"[^\s@]+@[^\s@]+\.[^\s@]+",  # e-mail address
        r"-?\d{1,3}\.\d{3,}",  # coordinate
        r"\d{1,3}°\s?\d{1,2}['′]\S*",  # coordinate in degrees and minutes
        r"[\w-]*\d(?:[ ().-]{0,2}\d){6,}[\w-]*",  # phone, card or account number
        r"[\w-]*(?:\d[a-zA-Z_-]*){5,}",  # alphanumeric identifier
        r"\b(?:[a-zA-Z]+\d+){3,}\w*",  # hash or booking code
    ]
)
# A range with round bounds, such as an income band, has as many digits as a phone number.
_ROUND_RANGE_PATTERN = r"^\D*\d+(?:00|01)\s?[-–]\s?\D?\d+(?:00|99)\D*$"


def mark_private_terms(model: Model, run: Run | None) -> Model:
    """Return `model` with `TermCounts.private_mask` set for its text and its categories. No score changes.

    A term is private if it is shaped like an identifier, or occurs in fewer than MIN_PUBLIC_ROW_COUNT distinct
    training rows of `run`. Occurrences inside an identifier, such as the name in an e-mail address, do not count.
    """
    counts = model.counts
    training = run.training if run and run.has_training_rows else None
    rows = _select_distinct_rows(training) if training else np.empty(0, np.intp)

    text_counts = counts.term_counts
    if text_counts:
        if training:
            is_rare = _count_text_rows(training, rows, model.tokenizer) < MIN_PUBLIC_ROW_COUNT
        else:
            is_rare = _compute_rare_mask(text_counts, counts.origin, is_binary=model.settings.uses_binary_counts)
        text_counts = _mark_terms(text_counts, is_rare)

    category_counts = dict(counts.category_counts)
    for column, value_counts in counts.category_counts.items():
        if column in counts.transforms:
            continue
        if training:
            row_counts = _count_rows(training.encoded.categories[column].take_rows(rows))
        else:
            row_counts = value_counts.total_counts
        category_counts[column] = _mark_terms(value_counts, row_counts < MIN_PUBLIC_ROW_COUNT)
    return replace(model, counts=replace(counts, term_counts=text_counts, category_counts=category_counts))


def list_public_group_values(run: Run, column: str) -> set[str]:
    """Return the values of `group_rows` that may be shown: ranges, periods, and cell values that are not private."""
    groups = group_rows(run.training.dataset, column, run.model.settings)
    if groups.grouping is not Grouping.VALUE:
        return set(groups.values)
    row_counts = np.bincount(groups.group_indices[_select_distinct_rows(run.training)], minlength=len(groups.values))
    values = pa.array(groups.values, pa.string()).filter(row_counts >= MIN_PUBLIC_ROW_COUNT)
    return set(values.filter(~_compute_identifier_mask(values)).to_pylist())


def list_scrubbed_messages(training: TrainTestData, class_index: int, max_count: int, max_length: int) -> list[str]:
    """Return the starts of up to `max_count` distinct training messages of a class, with newlines for identifiers."""
    messages = training.dataset.features.messages
    if messages is None:
        return []
    rows = _select_distinct_rows(training)
    messages = messages.take(sample_rows(rows[training.labels[rows] == class_index], max_count)).cast(pa.string())
    scrubbed_messages = pc.replace_substring_regex(messages.drop_null(), _IDENTIFIER_PATTERN, "\n")
    return pc.utf8_slice_codeunits(scrubbed_messages, 0, max_length).unique().to_pylist()


def _compute_rare_mask(term_counts: TermCounts, origin: SklearnOrigin | None, *, is_binary: bool) -> np.ndarray:
    """Return a mask of the terms whose counts are too low to indicate MIN_PUBLIC_ROW_COUNT rows."""
    totals = term_counts.total_counts
    weighting = origin.weighting if origin else None
    if weighting and weighting.norm:
        # A normalized weight is at most 1 in each row.
        return totals < MIN_PUBLIC_ROW_COUNT
    if weighting and weighting.idf is not None:
        totals = totals / np.pad(weighting.idf, (0, len(totals) - len(weighting.idf)), constant_values=1)
    # Unless counts are binary, the occurrences in one class may all come from one message.
    is_in_one_class = np.count_nonzero(term_counts.counts, axis=0) < 2
    return (totals < MIN_PUBLIC_OCCURRENCE_COUNT) | (is_in_one_class & (not is_binary))


def _compute_identifier_mask(terms: pa.Array) -> np.ndarray:
    return pc.and_not(
        pc.match_substring_regex(terms, _IDENTIFIER_PATTERN), pc.match_substring_regex(terms, _ROUND_RANGE_PATTERN)
    ).to_numpy(zero_copy_only=False)


def _mark_terms(term_counts: TermCounts, is_rare: np.ndarray) -> TermCounts:
    frequent_ids = np.flatnonzero(~is_rare)
    frequent_terms = term_counts.vocabulary.terms.take(frequent_ids)
    private_mask = is_rare.copy()
    private_mask[frequent_ids] = _compute_identifier_mask(frequent_terms)
    return replace(term_counts, private_mask=private_mask)


def _select_distinct_rows(training: TrainTestData) -> np.ndarray:
    """Return one training row of the dataset for each duplicate group, in ascending order."""
    rows = training.train_rows[training.train_rows < training.dataset.row_count]
    _, first_positions = np.unique(training.duplicate_group_ids[rows], return_index=True)
    return sample_rows(rows[np.sort(first_positions)], _MAX_COUNTED_ROWS)


def _count_rows(term_lists: TermLists) -> np.ndarray:
    """Return the number of rows that hold each term, shape (terms,)."""
    return np.bincount(term_lists.deduplicate_terms().rows.ids, minlength=len(term_lists.vocabulary))


def _count_text_rows(training: TrainTestData, rows: np.ndarray, tokenizer: Tokenizer) -> np.ndarray:
    """Return the number of `rows` that hold each term outside any identifier, shape (terms,)."""
    term_lists = training.encoded.term_lists
    assert term_lists is not None
    messages = training.dataset.features.messages
    if messages is None:
        return _count_rows(term_lists.take_rows(rows))
    messages = messages.take(rows).cast(pa.string())
    has_identifier = pc.match_substring_regex(messages, _IDENTIFIER_PATTERN).to_numpy()
    row_counts = _count_rows(term_lists.take_rows(rows[~has_identifier]))
    if has_identifier.any():
        scrubbed_messages = pc.replace_substring_regex(messages.filter(has_identifier), _IDENTIFIER_PATTERN, " ")
        scrubbed_terms = tokenize_messages(scrubbed_messages, tokenizer)
        term_ids = term_lists.vocabulary.lookup_ids(scrubbed_terms.vocabulary)
        row_counts[term_ids[term_ids >= 0]] += _count_rows(scrubbed_terms)[term_ids >= 0]
    return row_counts
