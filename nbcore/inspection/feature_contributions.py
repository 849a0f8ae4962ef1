"""The log likelihood of each word, column and calibration correction of one example, or why it is ignored."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Literal, NamedTuple

import numpy as np

from nbcore.data.example import Example
from nbcore.model.classifier import Model
from nbcore.model.discrete import DiscreteLikelihood
from nbcore.model.transforms import QuantileBins
from nbcore.numerics import compute_log_ratio
from nbcore.text.count_tokenizer import CountTokenizer
from nbcore.text.tokenizer import Token

ABSENT_TERMS_FEATURE = "(absent words)"
# The features of the terms that calibration adds. The `value` of the first two is the (mean) weight.
TEXT_CORRECTION_FEATURE = "(word overlap)"
COLUMN_CORRECTION_FEATURE = "(column overlap)"
CLASS_CORRECTION_FEATURE = "(class adjustment)"


class FeatureContribution(NamedTuple):
    """One additive term of the log score. `log_likelihood` has shape (classes,) and covers all `times` occurrences."""

    kind: Literal["word", "absent", "number", "category", "correction"]
    # The word, or the column name.
    feature: str
    log_likelihood: np.ndarray
    # The vocabulary id of a word or category, or the index of a numeric column among the Gaussians.
    feature_index: int = -1
    times: int = 1
    value: float | str | None = None
    # The column's entry in the `column_names` setting.
    column_name: str | None = None
    # A word's TF-IDF weight or fractional count, which takes the role of `times` in `log_likelihood`; else None.
    weight: float | None = None

    @property
    def display_name(self) -> str:
        return self.column_name or self.feature

    def compute_log_ratio_per_occurrence(self, class_index: int, competing_class: int) -> float:
        """Return the contribution of one occurrence to the log odds of `class_index` against `competing_class`."""
        log_ratio = compute_log_ratio(self.log_likelihood[class_index], self.log_likelihood[competing_class])
        return float(log_ratio) / self.times


class IgnoreReason(Enum):
    """Why a word or a column value contributes nothing to the score."""

    # Every token of the term is in the explanation's `masked_tokens`.
    EXCLUDED = auto()
    BANNED = auto()
    BELOW_MIN_COUNT = auto()
    UNSEEN_WORD = auto()
    # An imported vectorizer may have seen the term and dropped it.
    OUT_OF_VOCABULARY = auto()
    UNSEEN_CATEGORY = auto()
    MISSING_VALUE = auto()
    CONSTANT_COLUMN = auto()


@dataclass(frozen=True)
class IgnoredFeature:
    """A word or a column value that contributes no term. `value` is set for `UNSEEN_CATEGORY` only."""

    kind: Literal["word", "number", "category"]
    feature: str
    code: IgnoreReason
    value: str | None = None
    # The column's entry in the `column_names` setting.
    column_name: str | None = None

    @property
    def display_name(self) -> str:
        return self.column_name or self.feature


def explain_calibration(model: Model, terms: list[FeatureContribution]) -> list[FeatureContribution]:
    """Return the corrections of the textbook `terms`; none unless `model` is calibrated."""
    calibration = model.calibration
    if calibration is None:
        return []
    zeros = np.zeros(len(model.classes))
    text_terms = [term.log_likelihood for term in terms if term.kind in ("word", "absent")]
    token_counts = np.array([sum(term.times for term in terms if term.kind == "word")])
    column_terms = [
        (term.feature, term.log_likelihood[:, None]) for term in terms if term.kind in ("number", "category")
    ]
    corrections = calibration.compute_corrections(
        model.classes, model.log_prior[:, None], sum(text_terms, zeros)[:, None], token_counts, column_terms
    )

    def build_term(feature: str, correction: np.ndarray | float, weight: float | None) -> FeatureContribution:
        return FeatureContribution("correction", feature, np.ravel(correction), value=weight)

    correction_terms = []
    if text_terms:
        text_weight = float(calibration.compute_text_weights(token_counts)[0])
        correction_terms.append(build_term(TEXT_CORRECTION_FEATURE, corrections.text, text_weight))
    if column_terms:
        mean_weight = float(np.mean([calibration.column_weights.get(column, 1.0) for column, _ in column_terms]))
        correction_terms.append(build_term(COLUMN_CORRECTION_FEATURE, corrections.columns, mean_weight))
    return [*correction_terms, build_term(CLASS_CORRECTION_FEATURE, corrections.classes, None)]


def apply_column_name(item: FeatureContribution | IgnoredFeature, model: Model) -> FeatureContribution | IgnoredFeature:
    """Return `item` with its column's entry in the `column_names` setting, if there is one."""
    name = model.settings.column_names.get(item.feature)
    if name is None:
        return item
    return replace(item, column_name=name) if isinstance(item, IgnoredFeature) else item._replace(column_name=name)


def explain_tokens(
    model: Model, likelihood: DiscreteLikelihood, message: str, tokens: list[Token], masked_tokens: frozenset[Token]
) -> list[FeatureContribution | IgnoredFeature]:
    """Return an item for each distinct term of `tokens`, and one for the absent terms if `likelihood` scores them."""
    scored_ids: dict[str, int] = {}
    features: list[FeatureContribution | IgnoredFeature] = []
    occurrence_counts = Counter(token.term for token in tokens)
    occurrence_counts.subtract(token.term for token in tokens if token in masked_tokens)
    for term, occurrence_count in occurrence_counts.items():
        term_id = likelihood.term_counts.vocabulary.ids.get(term, -1)
        if not occurrence_count:
            features.append(IgnoredFeature("word", term, IgnoreReason.EXCLUDED))
        elif term_id >= 0 and likelihood.vocabulary_mask[term_id]:
            scored_ids[term] = term_id
        elif term in model.settings.banned or term_id in model.banned_term_ids:
            features.append(IgnoredFeature("word", term, IgnoreReason.BANNED))
        elif term_id >= 0 and likelihood.term_counts.total_counts[term_id]:
            features.append(IgnoredFeature("word", term, IgnoreReason.BELOW_MIN_COUNT))
        elif model.counts.origin:
            features.append(IgnoredFeature("word", term, IgnoreReason.OUT_OF_VOCABULARY))
        else:
            features.append(IgnoredFeature("word", term, IgnoreReason.UNSEEN_WORD))
    term_ids = np.array(list(scored_ids.values()), np.intp)
    counts = [1 if model.settings.uses_binary_counts else occurrence_counts[term] for term in scored_ids]
    exponents = np.array(counts)
    tokenizer = model.tokenizer
    if isinstance(tokenizer, CountTokenizer) and tokenizer.accepts_fractions and not model.settings.uses_binary_counts:
        totals: defaultdict[str, float] = defaultdict(float)
        for token in tokens:
            totals[token.term] += 0 if token in masked_tokens else tokenizer.parse_token_count(message, token)
        exponents = np.array([totals[term] for term in scored_ids])
    if likelihood.weighting:
        exponents = likelihood.weighting.compute_weights(term_ids, exponents, np.zeros_like(term_ids))
    is_weighted = likelihood.weighting is not None or exponents.tolist() != counts
    weights: Sequence[float | None] = exponents.tolist() if is_weighted else [None] * len(counts)
    log_likelihoods = (likelihood.compute_log_weights(term_ids) * exponents).T
    features += [
        FeatureContribution("word", term, log_likelihood, feature_index=term_id, times=count, weight=weight)
        for (term, term_id), log_likelihood, count, weight in zip(
            scored_ids.items(), log_likelihoods, counts, weights, strict=True
        )
    ]
    absent_log_likelihood = likelihood.compute_absent_log_likelihood(term_ids)
    if absent_log_likelihood is not None:
        absent_count = likelihood.vocabulary_size - len(term_ids)
        features.append(FeatureContribution("absent", ABSENT_TERMS_FEATURE, absent_log_likelihood, value=absent_count))
    return features


def explain_column(model: Model, column: str, example: Example) -> FeatureContribution | IgnoredFeature:
    """Return the log likelihood of the value of `example` in `column`, or the reason why it is ignored."""
    if model.kinds[column] == "category":
        return _explain_category(model, column, example.get_category(column))
    value = example.get_number(column)
    if not np.isfinite(value):
        return IgnoredFeature("number", column, IgnoreReason.MISSING_VALUE)
    values = np.array([value])
    transform = model.counts.transforms.get(column)
    if isinstance(transform, QuantileBins):
        bin_id = transform.transform(values).rows.ids[0]
        return _explain_category(model, column, transform.vocabulary[bin_id])
    column_index = model.get_number_column_index(column)
    if not model.gaussians.is_used[column_index]:
        return IgnoredFeature("number", column, IgnoreReason.CONSTANT_COLUMN)
    log_likelihood = model.compute_column_log_likelihood(column, model.encode_number_column(column, values))[:, 0]
    return FeatureContribution("number", column, log_likelihood, feature_index=column_index, value=value)


def _explain_category(model: Model, column: str, value: str | None) -> FeatureContribution | IgnoredFeature:
    if origin := model.counts.origin:
        categories = model.counts.category_counts[column].vocabulary.ids
        value = origin.category_encodings[column].resolve_value(value, categories)
    if value is None:
        return IgnoredFeature("category", column, IgnoreReason.MISSING_VALUE)
    likelihood = model.category_likelihoods[column]
    value_id = likelihood.term_counts.vocabulary.ids.get(value, -1)
    if value_id < 0 or not likelihood.vocabulary_mask[value_id]:
        return IgnoredFeature("category", column, IgnoreReason.UNSEEN_CATEGORY, value)
    log_likelihood = likelihood.compute_log_weights(np.array([value_id]))[:, 0]
    return FeatureContribution("category", column, log_likelihood, feature_index=value_id, value=value)
