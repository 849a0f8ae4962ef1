"""Encoding of features as term ids and numeric arrays, for counting and scoring."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from nbcore.data.feature_kinds import accepts_fractional_counts, get_fixed_vocabulary
from nbcore.data.table import Features
from nbcore.model.transforms import ColumnTransform, LogTransform, QuantileBins, fit_column_transform
from nbcore.parallel import map_blocks
from nbcore.settings import ColumnKind, Settings, TransformName
from nbcore.text.count_tokenizer import CountTokenizer, encode_count_block
from nbcore.text.term_lists import TermLists
from nbcore.text.tokenizer import Tokenizer
from nbcore.text.vectorizer import tokenize_messages

_VALUES_PER_TASK = 100_000


@dataclass(frozen=True, eq=False)
class EncodedFeatures:
    """Rows with their text and categories as term ids, and their numeric columns as one array."""

    row_count: int
    kinds: dict[str, ColumnKind]
    # None if there is no text column.
    term_lists: TermLists | None
    # The names on the first axis of `numbers`. `apply_transforms` moves a binned column to `categories`.
    number_columns: tuple[str, ...]
    # Shape (columns, rows). NaN is missing.
    numbers: np.ndarray
    categories: dict[str, TermLists]
    # The transforms that have been applied.
    transforms: dict[str, ColumnTransform]

    def get_column_values(self, column: str) -> np.ndarray | TermLists:
        """Return the term lists of a categorical or binned `column`, or a numeric one's values of shape (rows,)."""
        if column in self.categories:
            return self.categories[column]
        return self.numbers[self.number_columns.index(column)]

    def take_rows(self, row_indices: np.ndarray) -> EncodedFeatures:
        """Return the rows at `row_indices`, with the same vocabularies."""
        return replace(
            self,
            row_count=len(row_indices),
            term_lists=self.term_lists and self.term_lists.take_rows(row_indices),
            numbers=_take_number_rows(self.numbers, row_indices),
            categories={column: term_lists.take_rows(row_indices) for column, term_lists in self.categories.items()},
        )

    def concatenate_rows(self, other: EncodedFeatures) -> EncodedFeatures:
        """Return these rows followed by those of `other`, which has the same columns."""
        return replace(
            self,
            row_count=self.row_count + other.row_count,
            term_lists=self.term_lists and other.term_lists and self.term_lists.concatenate_rows(other.term_lists),
            numbers=np.hstack([self.numbers, other.numbers]),
            categories={
                column: term_lists.concatenate_rows(other.categories[column])
                for column, term_lists in self.categories.items()
            },
        )

    def deduplicate_terms(self) -> EncodedFeatures:
        """Return the rows with each text term at most once per row."""
        return replace(self, term_lists=self.term_lists and self.term_lists.deduplicate_terms())

    def fit_transforms(
        self, transform_names: Mapping[str, TransformName], train_rows: np.ndarray | slice
    ) -> dict[str, ColumnTransform]:
        """Fit the transform that `transform_names` gives each numeric column on `train_rows`; "bell" means none."""
        return {
            column: fit_column_transform(values[train_rows], transform_names[column])
            for column, values in zip(self.number_columns, self.numbers, strict=True)
            if transform_names.get(column, "bell") != "bell"
        }

    def apply_transforms(self, transforms: Mapping[str, ColumnTransform]) -> EncodedFeatures:
        """Return the rows with the fitted `transforms` applied to their numeric columns."""
        if not transforms:
            return self
        numbers = dict(zip(self.number_columns, self.numbers, strict=True))
        categories = dict(self.categories)
        for column, transform in transforms.items():
            match transform:
                case LogTransform():
                    numbers[column] = transform.transform(numbers[column])
                case QuantileBins():
                    categories[column] = transform.transform(numbers.pop(column))
        return replace(
            self,
            number_columns=tuple(numbers),
            numbers=np.array(list(numbers.values())).reshape(len(numbers), self.row_count),
            categories=categories,
            transforms=dict(transforms),
        )


def _take_number_rows(numbers: np.ndarray, row_indices: np.ndarray) -> np.ndarray:
    result = np.empty((len(numbers), len(row_indices)))

    def take_block(columns: slice) -> None:
        result[columns] = numbers[columns].take(row_indices, axis=1)

    map_blocks(take_block, len(numbers), _VALUES_PER_TASK // (len(row_indices) + 1) + 1)
    return result


def encode_terms(features: Features, tokenizer: Tokenizer) -> EncodedFeatures:
    """Encode `features` without deduplication or transforms. This slow step depends on `tokenizer` alone."""
    return EncodedFeatures(
        row_count=features.row_count,
        kinds=features.kinds,
        term_lists=_encode_text(features, tokenizer),
        number_columns=features.get_columns("number"),
        numbers=features.numbers,
        categories={column: TermLists.from_categories(values) for column, values in features.categories.items()},
        transforms={},
    )


def _encode_text(features: Features, tokenizer: Tokenizer) -> TermLists | None:
    vocabulary = get_fixed_vocabulary(features.kinds)
    if vocabulary and features.count_block:
        return encode_count_block(features.count_block)
    if features.messages is None:
        return None
    if not vocabulary:
        return tokenize_messages(features.messages, tokenizer)
    count_tokenizer = CountTokenizer(columns=vocabulary, accepts_fractions=accepts_fractional_counts(features.kinds))
    return count_tokenizer.encode_messages(features.messages)


def encode_features(
    features: Features, settings: Settings, transforms: Mapping[str, ColumnTransform]
) -> EncodedFeatures:
    """Encode `features` with the tokenizer and counting mode of `settings`, and apply the fitted `transforms`."""
    encoded = encode_terms(features, Tokenizer.from_settings(settings))
    if settings.uses_binary_counts:
        encoded = encoded.deduplicate_terms()
    return encoded.apply_transforms(transforms)
