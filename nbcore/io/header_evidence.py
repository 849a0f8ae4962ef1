"""The log odds that a row is a header, from how improbable its cells are as values of their columns."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from nbcore.data.column_names import COMMON_CLASS_NAMES, COMMON_COLUMN_NAMES, is_name_in
from nbcore.data.conversion import MISSING_VALUE_MARKERS
from nbcore.data.number_parsing import is_number_like
from nbcore.data.one_hot import split_one_hot_name
from nbcore.settings import Settings

type Row = Sequence[str]
_MAX_SCORED_COLUMNS = 250
_MAX_CLOSED_SET_UNSEEN_PROBABILITY = 0.1
_MIN_NUMERIC_FRACTION = 0.9
_MIN_NAME_LIKE_FRACTION = 0.8
# The header is scored against this many cells, but at least this many rows.
_MAX_SCORED_CELLS = 10_000
_MIN_SCORED_ROWS = 20
_MIN_ROWS_FOR_POSITIONAL_HEADER = 10
# The log odds that one cell of the first row contributes.
_STRONG_EVIDENCE = 4
_WEAK_EVIDENCE = 2
_COMMON_NAME_EVIDENCE = 3
_SURVEY_QUESTION_EVIDENCE = 5
_YEAR_EVIDENCE = 0.5
_MULTIWORD_PENALTY = 1.5
_MAX_NAME_LENGTH = 40
_QUESTION_MARKS = ("?", "？", "؟")
_YEAR_PATTERN = re.compile(r"(19|20)\d\d")
COLUMN_NAME_PATTERN = re.compile(
    r"(?!.*[\u3000-\u9fff\uff00-\uffef\u0e00-\u0e7f]{7})[^\s!?,]{1,40}( [^\s!?,]{1,20}){0,2}(?<!\.)"
)


def _estimate_unseen_probability(counts: Counter[str]) -> float:
    """Return the smoothed Good-Turing estimate: the fraction of observations whose value occurs once."""
    return (sum(count == 1 for count in counts.values()) + 1) / (counts.total() + 1)


def is_closed_set(counts: Counter[str]) -> bool:
    return _estimate_unseen_probability(counts) < _MAX_CLOSED_SET_UNSEEN_PROBABILITY


def get_column_values(rows: Sequence[Row], index: int) -> list[str]:
    return [row[index] for row in rows if index < len(row) and row[index] not in MISSING_VALUE_MARKERS]


def get_configured_columns(settings: Settings) -> set[str]:
    """Return the column names that `settings` refers to."""
    return {
        *([settings.label, *split_one_hot_name(settings.label)] if settings.label else []),
        *(settings.features or ()),
        *settings.kinds,
    }


def compute_header_log_odds(first_row: Row, body: Sequence[Row], settings: Settings) -> float:
    """Estimate the log odds that `first_row` is a header, from how improbable each cell is as a value in `body`."""
    if not get_configured_columns(settings).isdisjoint(first_row):
        return math.inf
    # pandas writes unnamed columns as 0, 1, 2 and so on.
    positional_names = [str(number) for number in range(len(first_row))]
    if (
        len(first_row) > 2
        and list(first_row) in (positional_names, ["", *positional_names[:-1]])
        and len(body) >= _MIN_ROWS_FOR_POSITIONAL_HEADER
        and first_row not in body
    ):
        return math.inf
    scored_row_count = max(_MIN_SCORED_ROWS, _MAX_SCORED_CELLS // len(first_row))
    body = [row for row in body[:scored_row_count] if row != first_row]
    # The stride starts at the last column, which is often the label.
    indices = range(len(first_row))[:: -math.ceil(len(first_row) / _MAX_SCORED_COLUMNS)][::-1]
    return sum(_score_header_cell(first_row[index], get_column_values(body, index)) for index in indices)


def _score_header_cell(cell: str, values: list[str]) -> float:
    """Return the log odds that `cell` is the name of the column whose non-missing cells are `values`."""
    if cell in MISSING_VALUE_MARKERS:
        return 0
    is_common_name = is_name_in(cell, COMMON_COLUMN_NAMES - COMMON_CLASS_NAMES) and len(cell) > 1
    name_evidence = _COMMON_NAME_EVIDENCE if is_common_name else 0
    if not values:
        return name_evidence
    is_numeric = sum(map(is_number_like, values)) >= _MIN_NUMERIC_FRACTION * len(values)
    if is_number_like(cell):
        if is_numeric and _YEAR_PATTERN.fullmatch(cell) and not any(map(_YEAR_PATTERN.fullmatch, values)):
            return _YEAR_EVIDENCE
        return -_WEAK_EVIDENCE if is_numeric or cell in values else 0
    counts = Counter(value.casefold() for value in values)
    if cell.casefold() in counts:
        return -_STRONG_EVIDENCE
    if is_numeric:
        return _STRONG_EVIDENCE + name_evidence
    name_like_count = sum(bool(COLUMN_NAME_PATTERN.fullmatch(value)) for value in values)
    if not COLUMN_NAME_PATTERN.fullmatch(cell):
        # Survey columns are named by questions or statements, and hold a few recurring answers.
        is_free_text = name_like_count < _MIN_NAME_LIKE_FRACTION * len(values)
        if cell.endswith(_QUESTION_MARKS):
            if is_closed_set(counts):
                return _SURVEY_QUESTION_EVIDENCE
            return -_WEAK_EVIDENCE if is_free_text else 0
        if is_free_text:
            return -_STRONG_EVIDENCE
        return _STRONG_EVIDENCE if is_closed_set(counts) else 0
    similar_count = name_like_count
    if not any(map(str.isdigit, cell)):
        digit_free_count = sum(not any(map(str.isdigit, value[:_MAX_NAME_LENGTH])) for value in values)
        similar_count = min(similar_count, digit_free_count)
    value_probability = _estimate_unseen_probability(counts) * (similar_count + 1) / (len(values) + 1)
    penalty = _MULTIWORD_PENALTY if " " in cell and not is_common_name else 0
    return min(_STRONG_EVIDENCE, -math.log(value_probability)) + name_evidence - penalty
