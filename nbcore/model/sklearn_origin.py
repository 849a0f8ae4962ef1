"""What a model imported from scikit-learn needs, besides its counts and settings, to score as the original does."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from nbcore.data.conversion import build_category_column, encode_categories
from nbcore.data.feature_kinds import FeatureKinds, get_count_columns
from nbcore.data.table import Features
from nbcore.model.discrete import TEXT_LIKELIHOOD_TYPES, DiscreteLikelihood, NormalizedComplementLikelihood
from nbcore.model.encoding import EncodedFeatures, encode_features
from nbcore.model.term_counts import TermCounts
from nbcore.model.term_weighting import TermWeighting
from nbcore.settings import ColumnKind, Settings
from nbcore.text.sklearn_tokenizer import SklearnTokenizer
from nbcore.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class CategoryEncoding:
    """How `OrdinalEncoder` treats the values of one column. The field names are part of the model file."""

    # The number of counted categories.
    size: int
    # The category of each value that has none of its own, such as an infrequent value.
    aliases: dict[str, str] = field(default_factory=dict)
    # The categories of a missing cell and of any other value. None leaves the value out of the score.
    missing: str | None = None
    unknown: str | None = None
    # Whether the categories are strings, which a cell must equal. Otherwise cells are normalized, as in training.
    is_exact: bool = False

    def resolve_value(self, value: str | None, categories: Container[str]) -> str | None:
        """Return the one of `categories` as which `value` is scored, or else `value`."""
        if value is None:
            return self.missing
        return value if value in categories else self.aliases.get(value, self.unknown or value)

    def resolve_column(self, column: pa.ChunkedArray, categories: Container[str]) -> pa.ChunkedArray:
        """Apply `resolve_value` to each cell of `column`."""
        values, codes = encode_categories(column)
        resolved = [self.resolve_value(value, categories) for value in (*values.to_pylist(), None)]
        return build_category_column(pa.array(resolved, pa.string()), codes.fill_null(len(values)))


@dataclass(frozen=True, eq=False)
class SklearnOrigin:
    """The preprocessing of an imported model, whose vocabularies are fixed and whose counts may be fractional.

    A fixed vocabulary is the leading terms of its `TermCounts`, including those with no count. Test rows append others.
    """

    # The class names of the original's steps.
    steps: tuple[str, ...]
    # The size of the fixed vocabulary of the text.
    term_count: int = 0
    # None unless the model has a vectorizer.
    tokenizer: SklearnTokenizer | None = None
    weighting: TermWeighting | None = None
    # The `norm` parameter of `ComplementNB`.
    normalizes_complement: bool = False
    # Whether the count columns of a model without a vectorizer may hold fractions.
    accepts_fractions: bool = False
    # Whether they must hold 0 or 1, because `BernoulliNB(binarize=None)` does not read a larger count as presence.
    requires_binary_counts: bool = False
    # The summed sample weights by class name, if any is fractional. `class_counts` then holds them rounded up.
    class_weights: dict[str, float] = field(default_factory=dict)
    category_encodings: dict[str, CategoryEncoding] = field(default_factory=dict)

    def annotate_kinds(self, kinds: dict[str, ColumnKind]) -> FeatureKinds:
        """Return `kinds` with the original's rules for parsing cells."""
        return FeatureKinds(
            kinds,
            get_count_columns(kinds),
            accepts_fractions=self.accepts_fractions,
            requires_binary_counts=self.requires_binary_counts,
            exact_columns=[name for name, encoding in self.category_encodings.items() if encoding.is_exact],
        )

    def build_text_likelihood(
        self,
        term_counts: TermCounts,
        vocabulary_mask: np.ndarray,
        classes: tuple[str, ...],
        class_counts: np.ndarray,
        settings: Settings,
    ) -> DiscreteLikelihood:
        """Return the likelihood over the terms of `vocabulary_mask` that are in the fixed vocabulary."""
        mask = vocabulary_mask & (np.arange(len(vocabulary_mask)) < self.term_count)
        if self.class_weights:
            class_counts = np.array([self.class_weights.get(name, 0.0) for name in classes])
        is_normalized = self.normalizes_complement and settings.text_model == "complement"
        likelihood_type = (
            NormalizedComplementLikelihood if is_normalized else TEXT_LIKELIHOOD_TYPES[settings.text_model]
        )
        # Every weight is positive, so weighting does not change which terms are present.
        weighting = None if likelihood_type.scores_absent_terms else self.weighting
        return likelihood_type(term_counts, mask, class_counts, settings.alpha, weighting)

    def compute_category_mask(self, column: str, term_counts: TermCounts) -> np.ndarray:
        """Return a mask of the fixed vocabulary in `term_counts`, the counts of `column`."""
        return np.arange(len(term_counts.vocabulary)) < self.category_encodings[column].size

    def encode_features(
        self,
        features: Features,
        settings: Settings,
        term_counts: TermCounts | None,
        category_counts: Mapping[str, TermCounts],
    ) -> EncodedFeatures:
        """Encode `features` as the original's vectorizer or encoder does."""
        categories = {
            column: self.category_encodings[column].resolve_column(cells, category_counts[column].vocabulary.ids)
            for column, cells in features.categories.items()
        }
        if not (self.tokenizer and term_counts):
            return encode_features(replace(features, categories=categories), settings, {})
        term_lists = self.tokenizer.encode_messages(features.messages, term_counts.vocabulary)
        return replace(
            encode_features(replace(features, categories=categories, messages=None), settings, {}),
            term_lists=term_lists.deduplicate_terms() if settings.uses_binary_counts else term_lists,
        )

    def remove_terms(self, term_counts: TermCounts, term_ids: list[int]) -> tuple[SklearnOrigin, TermCounts]:
        """Return this origin and the fixed vocabulary of `term_counts`, both without `term_ids`."""
        kept_ids = np.setdiff1d(np.arange(self.term_count), term_ids)
        weighting = self.weighting
        if weighting and weighting.idf is not None:
            weighting = replace(weighting, idf=weighting.idf[kept_ids])
        private_mask = term_counts.private_mask
        kept_counts = TermCounts(
            Vocabulary(term_counts.vocabulary.terms.take(kept_ids)),
            term_counts.counts[:, kept_ids],
            None if private_mask is None else private_mask[kept_ids],
        )
        return replace(self, term_count=len(kept_ids), weighting=weighting), kept_counts


def downcast_counts(counts: np.ndarray) -> np.ndarray:
    """Return `counts` as integers if all are whole numbers, so that they display as such; otherwise as floats."""
    return counts.astype(np.int64 if (counts == np.floor(counts)).all() else float)
