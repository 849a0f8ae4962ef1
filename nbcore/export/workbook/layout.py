"""The sheet, row and column of each constant and parameter, for references between sheets."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nbcore.export.workbook.sheet_writer import FIRST_DATA_ROW, format_cell_reference, format_column_range
from nbcore.inspection.explanation import Explanation
from nbcore.model.classifier import Model
from nbcore.model.parameters import get_most_frequent_value_ids

CONSTANTS_SHEET = "Constants"
EXAMPLE_SHEET = "Worked example"
TERMS_SHEET = "Words"
RARE_TERMS_SHEET = "Rare words"
NUMERIC_SHEET = "Numbers"
CATEGORIES_SHEET = "Categories"

# The limit on terms × classes in TERMS_SHEET. With more, recalculation after a change of alpha is too slow.
MAX_LISTED_TERM_CELLS = 200_000

# Rows of CONSTANTS_SHEET that hold one value.
ALPHA_ROW = 4
VARIANCE_FLOOR_ROW = 5
VOCABULARY_ROW = 6
THRESHOLD_ROW = 7
# Rows of CONSTANTS_SHEET that hold one value per class.
CLASS_ROW = 9
CLASS_COUNT_ROW = 10
PRIOR_ROW = 11
TERM_TOTAL_ROW = 12
COMPLEMENT_TOTAL_ROW = 13
# In EXAMPLE_SHEET, the terms follow the log prior, one to a row.
EXAMPLE_LOG_PRIOR_ROW = 13
EXAMPLE_FIRST_CLASS_COLUMN = 3


@dataclass(frozen=True, eq=False)
class WorkbookLayout:
    """The location of each parameter in the workbook whose worked example is `explanation`."""

    explanation: Explanation

    @property
    def model(self) -> Model:
        return self.explanation.model

    @property
    def class_count(self) -> int:
        return len(self.model.classes)

    @property
    def class_indices(self) -> range:
        return range(self.class_count)

    @cached_property
    def listed_term_ids(self) -> np.ndarray:
        """The ids of the terms in TERMS_SHEET, most frequent first. The example's terms are always included."""
        likelihood = self.model.text_likelihood
        if not likelihood:
            return np.empty(0, np.intp)
        example_ids = [term.feature_index for term in self.explanation.terms if term.kind == "word"]
        public_ids = likelihood.term_counts.select_public_ids(likelihood.ids_by_frequency)
        listed_ids = [*example_ids, *public_ids[: MAX_LISTED_TERM_CELLS // self.class_count]]
        return likelihood.ids_by_frequency[np.isin(likelihood.ids_by_frequency, listed_ids)]

    @cached_property
    def rare_term_histogram(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct counts of the unlisted terms, and the number of terms with each, shape (counts, classes)."""
        likelihood = self.model.text_likelihood
        if not likelihood or likelihood.vocabulary_size == len(self.listed_term_ids):
            return np.empty(0, int), np.empty((0, self.class_count), int)
        rare_ids = np.setdiff1d(np.flatnonzero(likelihood.vocabulary_mask), self.listed_term_ids)
        counts = likelihood.term_counts.counts[:, rare_ids]
        bin_count = counts.max() + 1
        histogram = np.array([np.bincount(class_row, minlength=bin_count) for class_row in counts]).T
        is_occupied = histogram.any(axis=1)
        return np.flatnonzero(is_occupied), histogram[is_occupied]

    @property
    def rare_term_row_count(self) -> int:
        """The number of data rows in RARE_TERMS_SHEET; 0 if every term is listed."""
        distinct_counts, _ = self.rare_term_histogram
        return len(distinct_counts)

    @cached_property
    def numeric_rows(self) -> dict[int, int]:
        """The row in NUMERIC_SHEET of each used numeric column, by column index."""
        used_indices = np.flatnonzero(self.model.gaussians.is_used).tolist()
        return {column_index: row for row, column_index in enumerate(used_indices, FIRST_DATA_ROW)}

    @cached_property
    def category_rows(self) -> dict[str, dict[int, int]]:
        """The row in CATEGORIES_SHEET of each category, by column name and value id.

        The example's values are always listed. One more row after a column's values sums its private values.
        """
        example_ids = {term.feature: term.feature_index for term in self.explanation.terms if term.kind == "category"}
        rows = {}
        first_row = FIRST_DATA_ROW
        for column, likelihood in self.model.category_likelihoods.items():
            value_ids = get_most_frequent_value_ids(self.model, column, likelihood.vocabulary_size).tolist()
            if column in example_ids and example_ids[column] not in value_ids:
                value_ids.append(example_ids[column])
            rows[column] = {value_id: row for row, value_id in enumerate(value_ids, first_row)}
            first_row += min(len(value_ids) + 1, likelihood.vocabulary_size)
        return rows

    def format_term_range(self, column: int) -> str:
        """Return the data range of `column` in TERMS_SHEET: 0 for the terms, 1 + class index for counts."""
        return format_column_range(column, FIRST_DATA_ROW, len(self.listed_term_ids), TERMS_SHEET)

    def format_rare_term_range(self, column: int) -> str:
        """Return the data range of `column` in RARE_TERMS_SHEET: 0 for the counts, 1 + class index for frequencies."""
        return format_column_range(column, FIRST_DATA_ROW, self.rare_term_row_count, RARE_TERMS_SHEET)


def format_constant_reference(row: int, class_index: int = 0) -> str:
    """Return a reference to the value in `row` of CONSTANTS_SHEET, for `class_index` if there is one per class."""
    return format_cell_reference(1 + class_index, row, CONSTANTS_SHEET)
