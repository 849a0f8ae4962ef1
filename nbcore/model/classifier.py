"""The naive Bayes classifier: joint log score = log prior + one log likelihood per feature."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from nbcore.data.feature_kinds import (
    FeatureKinds,
    accepts_fractional_counts,
    get_fixed_vocabulary,
    get_presence_columns,
)
from nbcore.data.labels import NO_PREDICTION
from nbcore.data.table import Features
from nbcore.errors import InputError
from nbcore.model.calibration import Calibration
from nbcore.model.counts import SufficientStatistics
from nbcore.model.discrete import (
    TEXT_LIKELIHOOD_TYPES,
    DiscreteLikelihood,
    MultinomialLikelihood,
)
from nbcore.model.encoding import EncodedFeatures, encode_features
from nbcore.model.gaussian import GaussianLikelihood
from nbcore.model.review import ReviewRule
from nbcore.model.transforms import LogTransform
from nbcore.numerics import compute_log, compute_posterior
from nbcore.settings import ColumnKind, Settings
from nbcore.text.count_tokenizer import CountTokenizer
from nbcore.text.sklearn_tokenizer import SklearnTokenizer
from nbcore.text.term_lists import TermLists
from nbcore.text.tokenizer import Tokenizer

# A probability that is below the threshold only by rounding error meets it.
THRESHOLD_TOLERANCE_FACTOR = 1 - 1e-12
# Mathematically equal scores can differ by rounding error, depending on the order of summation.
TIE_ABSOLUTE_TOLERANCE = 1e-12
TIE_RELATIVE_TOLERANCE = 1e-13
_MAX_LISTED_CLASSES = 20


@dataclass(frozen=True, eq=False)
class Model:
    """A classifier defined by `counts` and `settings`. Parameters are computed lazily, so construction is cheap."""

    counts: SufficientStatistics
    settings: Settings
    # None for the textbook posterior.
    calibration: Calibration | None = None
    # None without the `max_error` setting.
    review_rule: ReviewRule | None = None

    def __post_init__(self) -> None:
        priors = self.settings.priors if isinstance(self.settings.priors, dict) else {}
        for name in priors:
            self._validate_class_name("priors", name)
        if self.settings.catch is not None:
            self._validate_class_name("catch", self.settings.catch)
        trained_classes = compress(self.classes, self.counts.class_counts)
        if priors and (missing_classes := [name for name in trained_classes if name not in priors]):
            raise InputError(f"The priors setting omits class {missing_classes[0]!r}; give every class a probability.")

    def _validate_class_name(self, setting_name: str, class_name: str) -> None:
        if class_name not in self.classes:
            listed_classes = ", ".join(self.classes[:_MAX_LISTED_CLASSES])
            raise InputError(
                f"The {setting_name} setting is invalid: there is no class called {class_name!r}; "
                f"use one of {listed_classes}."
            )

    def with_settings(self, settings: Settings) -> Model:
        """Return the same counts under `settings`. The calibration and the review rule are kept unless turned off."""
        return replace(
            self,
            settings=settings,
            calibration=self.calibration if settings.calibrate else None,
            review_rule=None if settings.max_error is None else self.review_rule,
        )

    def without_calibration(self) -> Model:
        """Return the textbook model of the same counts."""
        return self.with_settings(self.settings.with_changes(calibrate=False)) if self.calibration else self

    def remove_banned_terms(self) -> Model:
        """Return a model with the same scores in which no banned term has a count or is named in the settings."""
        term_counts, origin = self.counts.term_counts, self.counts.origin
        if term_counts and self.banned_term_ids and origin:
            origin, term_counts = origin.remove_terms(term_counts, self.banned_term_ids)
        elif term_counts and self.banned_term_ids:
            term_counts = replace(term_counts, counts=term_counts.counts.copy())
            term_counts.counts[:, self.banned_term_ids] = 0
        kinds = self.kinds
        if vocabulary := get_fixed_vocabulary(kinds):
            banned_terms = set(self.settings.banned)
            kept_columns = [name for name in vocabulary if name not in banned_terms]
            kinds = FeatureKinds(kinds, kept_columns, get_presence_columns(kinds))
        counts = replace(self.counts, term_counts=term_counts, kinds=kinds, origin=origin)
        return replace(self, counts=counts, settings=self.settings.with_changes(banned=()))

    @property
    def classes(self) -> tuple[str, ...]:
        return self.counts.classes

    @cached_property
    def kinds(self) -> dict[str, ColumnKind]:
        kinds, origin = self.counts.kinds, self.counts.origin
        return origin.annotate_kinds(kinds) if origin else kinds

    @cached_property
    def display_names(self) -> tuple[str, ...]:
        """`classes` with the `class_names` setting applied."""
        return tuple(self.settings.class_names.get(name, name) for name in self.classes)

    @property
    def label_name(self) -> str | None:
        """The display name of the label column, if it is known."""
        return self.settings.label and self.get_column_name(self.settings.label)

    def get_column_name(self, column: str) -> str:
        """Return the name to display for `column`, from the `column_names` setting."""
        return self.settings.get_column_name(column)

    @cached_property
    def positive_class_index(self) -> int:
        """The index of the `catch` setting's class; by default, of the rarest class that has training rows."""
        if self.settings.catch is not None:
            return self.classes.index(self.settings.catch)
        class_counts = self.counts.class_counts
        min_count = class_counts[class_counts > 0].min()
        return int(np.flatnonzero(class_counts == min_count)[-1])

    @property
    def settings_with_catch(self) -> Settings:
        """`settings` with the positive class named, because the default one depends on the counts and their order."""
        return self.settings.with_changes(catch=self.classes[self.positive_class_index])

    @cached_property
    def tokenizer(self) -> Tokenizer:
        if self.sklearn_tokenizer:
            return self.sklearn_tokenizer
        if self.has_fixed_vocabulary:
            return CountTokenizer(
                columns=get_fixed_vocabulary(self.kinds), accepts_fractions=accepts_fractional_counts(self.kinds)
            )
        return Tokenizer.from_settings(self.settings)

    @property
    def sklearn_tokenizer(self) -> SklearnTokenizer | None:
        """The tokenizer of an imported vectorizer, to which the tokenizer settings do not apply."""
        return self.counts.origin.tokenizer if self.counts.origin else None

    @property
    def has_fixed_vocabulary(self) -> bool:
        """Whether the terms are the names of count columns, to which the tokenizer settings do not apply."""
        return bool(get_fixed_vocabulary(self.kinds))

    @property
    def min_term_count(self) -> int:
        """The effective `min_count`. By default, a count column or an imported term is kept even with no count."""
        is_fixed = self.has_fixed_vocabulary or self.counts.origin is not None
        return 0 if is_fixed and self.settings.min_count == 1 else self.settings.min_count

    @cached_property
    def banned_term_ids(self) -> list[int]:
        """The ids of the terms in the `banned` setting, and of the word pairs that contain one."""
        banned_terms = self.settings.banned
        if not banned_terms or self.counts.term_counts is None:
            return []
        vocabulary = self.counts.term_counts.vocabulary
        term_ids = [vocabulary.ids[term] for term in banned_terms if term in vocabulary.ids]
        has_word_ngrams = self.sklearn_tokenizer and self.sklearn_tokenizer.options.analyzer == "word"
        if has_word_ngrams or (self.tokenizer.pairs and self.settings.reader_version > 1):
            term_ids += vocabulary.find_pair_ids(banned_terms).tolist()
        return term_ids

    @cached_property
    def text_likelihood(self) -> DiscreteLikelihood | None:
        """The likelihood of the text column, or None if there is no text column."""
        term_counts = self.counts.term_counts
        if term_counts is None:
            return None
        mask = term_counts.compute_vocabulary_mask(self.min_term_count, self.banned_term_ids)
        if origin := self.counts.origin:
            return origin.build_text_likelihood(
                term_counts, mask, self.classes, self.counts.class_counts, self.settings
            )
        return TEXT_LIKELIHOOD_TYPES[self.settings.text_model](
            term_counts=term_counts,
            vocabulary_mask=mask,
            class_counts=self.counts.class_counts,
            alpha=self.settings.alpha,
        )

    @property
    def required_text_likelihood(self) -> DiscreteLikelihood:
        """`text_likelihood`, raising InputError instead of returning None."""
        if self.text_likelihood is None:
            raise InputError("This model has no text column, so it has no vocabulary; add a text column to features.")
        return self.text_likelihood

    @cached_property
    def category_likelihoods(self) -> dict[str, DiscreteLikelihood]:
        """The likelihood of each categorical or binned column."""
        origin = self.counts.origin
        return {
            column: MultinomialLikelihood(
                term_counts=term_counts,
                vocabulary_mask=origin.compute_category_mask(column, term_counts)
                if origin
                else term_counts.compute_vocabulary_mask(),
                class_counts=self.counts.class_counts,
                alpha=self.settings.alpha,
            )
            for column, term_counts in self.counts.category_counts.items()
        }

    @cached_property
    def gaussians(self) -> GaussianLikelihood:
        """The likelihood of all unbinned numeric columns."""
        return GaussianLikelihood.from_moments(self.counts.moments, self.settings.variance_floor)

    @property
    def has_prior(self) -> bool:
        """False for the complement model, whose classes all start from the same score."""
        likelihood_type = TEXT_LIKELIHOOD_TYPES[self.settings.text_model]
        return self.counts.term_counts is None or not likelihood_type.uses_complement_counts

    @property
    def has_discrete_features(self) -> bool:
        """Whether the model has text, categories or bins, which are the features that alpha smooths."""
        return bool(self.text_likelihood or self.category_likelihoods)

    @property
    def has_likelihood_weights(self) -> bool:
        """Whether term contributions are log likelihood ratios. Complement weights are so for two classes only."""
        is_normalized = self.counts.origin is not None and self.counts.origin.normalizes_complement
        return self.has_prior or (len(self.classes) == 2 and not is_normalized)

    @cached_property
    def prior(self) -> np.ndarray:
        """Shape (classes,)."""
        return self.compute_prior(self.counts.class_counts)

    @cached_property
    def log_prior(self) -> np.ndarray:
        """Shape (classes,)."""
        return compute_log(self.prior)

    def compute_prior(self, class_counts: np.ndarray) -> np.ndarray:
        """Return the prior for `class_counts` of shape (..., classes). A class with no training rows gets 0."""
        weights = (class_counts > 0).astype(float)
        if not self.has_prior:
            return weights
        priors = self.settings.priors
        if isinstance(priors, dict):
            weights *= [priors.get(name, 0) for name in self.classes]
        elif priors == "learnt":
            weights *= class_counts
        return weights / np.maximum(weights.sum(axis=-1, keepdims=True), np.finfo(float).tiny)

    def rescale_priors(self, class_index: int, probability: float) -> dict[str, float]:
        """Return priors that give `probability` to `class_index` and keep the proportions of the other classes."""
        others = np.delete(self.prior, class_index)
        proportions = others / others.sum() if others.any() else np.full(len(others), 1 / len(others))
        priors = np.insert(proportions * (1 - probability), class_index, probability)
        return dict(zip(self.classes, priors.tolist(), strict=True))

    def get_number_column_index(self, column: str) -> int:
        """Return the index of `column` on the column axis of `gaussians` and `counts.moments`."""
        return self._number_column_indices[column]

    @cached_property
    def _number_column_indices(self) -> dict[str, int]:
        return {column: index for index, column in enumerate(self.counts.number_columns)}

    def transform_values(self, column: str, values: np.ndarray) -> np.ndarray:
        """Apply the log transform of the numeric `column` to `values`, if it has one."""
        transform = self.counts.transforms.get(column)
        return transform.transform(values) if isinstance(transform, LogTransform) else values

    def inverse_transform_values(self, column: str, values: np.ndarray) -> np.ndarray:
        """Invert `transform_values`."""
        transform = self.counts.transforms.get(column)
        return transform.inverse_transform(values) if isinstance(transform, LogTransform) else values

    def encode_number_column(self, column: str, values: np.ndarray) -> np.ndarray | TermLists:
        """Encode raw `values` of shape (rows,) with the column's log transform or bins, if it has either."""
        transform = self.counts.transforms.get(column)
        return values if transform is None else transform.transform(values)

    def encode_features(self, features: Features) -> EncodedFeatures:
        """Encode `features` with this model's tokenizer and fitted transforms."""
        if origin := self.counts.origin:
            return origin.encode_features(features, self.settings, self.counts.term_counts, self.counts.category_counts)
        return encode_features(features, self.settings, self.counts.transforms)

    def compute_column_log_likelihood(self, column: str, values: np.ndarray | TermLists) -> np.ndarray:
        """Return the log likelihood of one numeric or categorical `column`, shape (classes, rows).

        `values` are encoded, as `EncodedFeatures.get_column_values` and `encode_number_column` return them.
        """
        if isinstance(values, TermLists):
            return self.category_likelihoods[column].compute_log_likelihood(values)
        return self.gaussians.compute_log_densities(values[None], [self.get_number_column_index(column)])[:, 0]

    def apply_column_weight(self, column: str, log_likelihood: np.ndarray) -> np.ndarray:
        """Return what `log_likelihood` of `column`, with classes on the first axis, adds after any calibration."""
        if self.calibration is None:
            return log_likelihood
        return log_likelihood + self.calibration.compute_column_correction(column, log_likelihood)

    def compute_log_scores(self, encoded: EncodedFeatures) -> np.ndarray:
        """Return the unnormalized log scores of `encoded`, after any calibration, shape (rows, classes)."""
        scores = np.repeat(self.log_prior[:, None], encoded.row_count, axis=1)
        text_terms = token_counts = None
        if self.text_likelihood and encoded.term_lists:
            text_terms = self.text_likelihood.compute_log_likelihood(encoded.term_lists)
            scores += text_terms
            if self.calibration:
                token_counts = self.text_likelihood.count_known_tokens(encoded.term_lists)
        if self.calibration:
            column_terms = (
                (column, self.compute_column_log_likelihood(column, encoded.get_column_values(column)))
                for column in (*encoded.number_columns, *self.category_likelihoods)
            )
            scores += self.calibration.compute_corrections(
                self.classes, self.log_prior[:, None], text_terms, token_counts, column_terms
            ).total
        if encoded.number_columns:
            scores += self.gaussians.compute_log_likelihood(encoded.numbers)
        for column, likelihood in self.category_likelihoods.items():
            scores += likelihood.compute_log_likelihood(encoded.categories[column])
        return scores.T

    def predict_classes(self, scores: np.ndarray) -> np.ndarray:
        """Return the first top class for `scores` of shape (..., classes); NO_PREDICTION if all are impossible."""
        # The maximum of descending ranks finds the first top class. argmax is several times slower on a short axis.
        class_count = len(self.classes)
        ranks = np.arange(class_count, 0, -1, dtype=np.min_scalar_type(class_count))
        class_by_rank = np.append(NO_PREDICTION, np.arange(class_count)[::-1])
        return class_by_rank.take((self.compute_top_class_mask(scores) * ranks).max(axis=-1))

    def needs_review(self, scores: np.ndarray) -> bool:
        """Return whether `review_rule`, if there is one, refers the row with log `scores` of shape (classes,)."""
        rule = self.review_rule
        return rule is not None and bool(rule.compute_review_mask(scores[None], self.predict_classes(scores[None]))[0])

    def compute_top_class_mask(self, scores: np.ndarray) -> np.ndarray:
        """Return a mask of the classes tied for the top of `scores`, shape (..., classes), after any threshold."""
        threshold = self.settings.threshold
        if threshold is not None:
            positive_probabilities = compute_posterior(scores)[..., [self.positive_class_index]]
            meets_threshold = positive_probabilities >= threshold * THRESHOLD_TOLERANCE_FACTOR
            is_positive_class = np.arange(len(self.classes)) == self.positive_class_index
            scores = np.where(meets_threshold == is_positive_class, scores, -np.inf)
        max_scores = scores.max(axis=-1, keepdims=True)
        return scores > max_scores - (TIE_ABSOLUTE_TOLERANCE + TIE_RELATIVE_TOLERANCE * np.abs(max_scores))
