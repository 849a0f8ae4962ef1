"""One parsed row, used as the input of an explanation or as an added training example."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Self

import numpy as np
import pyarrow as pa

from nbcore.data.categories import KnownCategories, canonicalize_categories, list_na_value_columns
from nbcore.data.conversion import format_cell_value
from nbcore.data.feature_kinds import COUNT_BLOCK_NAME, get_count_columns
from nbcore.data.features import parse_features
from nbcore.data.table import Features
from nbcore.errors import InputError
from nbcore.formatting.strings import format_quoted_list, quote_text
from nbcore.settings import ColumnKind

# An unknown column name at least this similar to a missing one is treated as a misspelling.
_MIN_MISSPELLING_SIMILARITY = 0.9


@dataclass(frozen=True)
class Example:
    """A row's text as one `message`, and its numbers and categories by column. None or no entry means missing."""

    message: str = ""
    values: dict[str, float | str | None] = field(default_factory=dict)

    @classmethod
    def from_features(cls, features: Features, row: int) -> Self:
        """Return the example at index `row` of `features`."""
        values: dict[str, float | str | None] = {
            column: None if np.isnan(value) else float(value)
            for column, value in zip(features.get_columns("number"), features.numbers[:, row], strict=True)
        }
        values |= {column: cells[row].as_py() for column, cells in features.categories.items()}
        return cls("" if features.messages is None else features.messages[row].as_py(), values)

    @classmethod
    def from_cells(
        cls,
        cells: Mapping[str, object],
        kinds: Mapping[str, ColumnKind],
        decimal_separator: str | None = None,
        known_categories: KnownCategories | None = None,
    ) -> Self:
        """Parse `cells` as a file's cells are parsed. Extra columns are ignored, but a misspelled one is an error."""
        count_columns = get_count_columns(kinds)
        # A count column that `cells` lacks is 0.
        columns = [column for column in kinds if column != COUNT_BLOCK_NAME or column in cells]
        given_count_columns = [column for column in count_columns if column in cells]
        missing_columns = {column.casefold() for column in columns if column not in cells}
        has_known_column = bool(given_count_columns) or len(missing_columns) < len(columns)
        known_columns = {*columns, *given_count_columns}
        for name in (name for name in cells if name not in known_columns):
            close_matches = get_close_matches(str(name).casefold(), missing_columns, cutoff=_MIN_MISSPELLING_SIMILARITY)
            if not has_known_column or close_matches:
                raise InputError(
                    f"The model has no column called {quote_text(str(name))}; "
                    f"it uses {format_quoted_list([*columns, *count_columns], 20)}."
                )
        parsed_columns = [*columns, *(given_count_columns or count_columns[:1])]
        try:
            table = pa.table({column: pa.array([cells.get(column)], from_pandas=True) for column in parsed_columns})
        except pa.ArrowException, OverflowError:
            raise InputError(
                "The row has a value that is not a string or a 64-bit number; convert it to one."
            ) from None
        features = parse_features(table, kinds, decimal_separator, list_na_value_columns(known_categories))
        return cls.from_features(canonicalize_categories(features, known_categories), row=0)

    def select_columns(self, kinds: Mapping[str, ColumnKind]) -> Example | None:
        """Return the part of this example that a model with the columns `kinds` reads, or None if there is none."""
        message = self.message if "text" in kinds.values() else ""
        values = {column: value for column, value in self.values.items() if kinds.get(column, "text") != "text"}
        return Example(message, values) if message or values else None

    def get_number(self, column: str) -> float:
        """Return the value of `column`, or NaN if it is missing or not a number."""
        value = self.values.get(column)
        return value if isinstance(value, int | float) else np.nan

    def get_category(self, column: str) -> str | None:
        """Return the value of `column` as a string, or None if it is missing."""
        value = self.values.get(column)
        return None if value is None else format_cell_value(value)


def convert_examples_to_features(examples: Sequence[Example], kinds: dict[str, ColumnKind]) -> Features:
    """Return features with one row for each of `examples` and the columns of `kinds`."""
    numbers = [
        [example.get_number(column) for example in examples] for column, kind in kinds.items() if kind == "number"
    ]
    return Features(
        row_count=len(examples),
        kinds=kinds,
        messages=_build_string_column([example.message for example in examples]) if "text" in kinds.values() else None,
        numbers=np.array(numbers, float).reshape(len(numbers), len(examples)),
        categories={
            column: _build_string_column([example.get_category(column) for example in examples])
            for column, kind in kinds.items()
            if kind == "category"
        },
    )


def _build_string_column(values: list[str | None]) -> pa.ChunkedArray:
    return pa.chunked_array([pa.array(values, pa.string())])
