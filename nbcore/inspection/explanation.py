"""Additive decomposition of one prediction into the log prior and one log likelihood for each feature."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nbcore.data.example import Example
from nbcore.inspection.feature_contributions import (
    TEXT_CORRECTION_FEATURE,
    FeatureContribution,
    IgnoredFeature,
    apply_column_name,
    explain_calibration,
    explain_column,
    explain_tokens,
)
from nbcore.inspection.word_spans import find_end_words, find_word_spans
from nbcore.model.calibration import Calibration
from nbcore.model.classifier import Model
from nbcore.numerics import compute_log_normalizer, compute_log_ratio, compute_posterior
from nbcore.text.tokenizer import Token


@dataclass(frozen=True, eq=False)
class Explanation:
    """The prediction of `model` for `example`. The log prior and `terms` sum exactly to the model's log scores."""

    model: Model
    example: Example
    tokens: list[Token]
    terms: list[FeatureContribution]
    ignored: list[IgnoredFeature]
    masked_words: frozenset[str]
    # The tokens that start or end in one of `masked_words`.
    masked_tokens: frozenset[Token]

    @property
    def unmasked_tokens(self) -> list[Token]:
        """The items of `tokens` that are not in `masked_tokens`."""
        return [token for token in self.tokens if token not in self.masked_tokens]

    @property
    def has_term_weights(self) -> bool:
        """Whether the words have TF-IDF weights or fractional counts."""
        return any(term.weight is not None for term in self.terms)

    @cached_property
    def log_likelihoods(self) -> np.ndarray:
        """The log likelihoods of `terms`, shape (terms, classes)."""
        return np.array([term.log_likelihood for term in self.terms]).reshape(-1, len(self.model.classes))

    @property
    def baseline(self) -> np.ndarray:
        """The log scores before any of `terms`, shape (classes,)."""
        return self.model.log_prior

    @cached_property
    def scores(self) -> np.ndarray:
        """The joint log scores, shape (classes,)."""
        return self.baseline + self.log_likelihoods.sum(axis=0)

    @property
    def log_normalizer(self) -> float:
        """The log-sum-exp of `scores`."""
        return float(compute_log_normalizer(self.scores))

    @cached_property
    def posterior(self) -> np.ndarray:
        """The class probabilities, shape (classes,)."""
        return compute_posterior(self.scores)

    @cached_property
    def top_classes(self) -> list[int]:
        """The index of the predicted class; several in a tie, and none if every class has zero probability."""
        return np.flatnonzero(self.model.compute_top_class_mask(self.scores)).tolist()

    @property
    def prediction(self) -> str | None:
        """The predicted label, or None unless there is exactly one top class."""
        return self.model.classes[self.top_classes[0]] if len(self.top_classes) == 1 else None

    @cached_property
    def ranked_classes(self) -> list[int]:
        """All class indices: `top_classes` first, then the others by descending score."""
        by_score = np.argsort(-self.scores, kind="stable").tolist()
        return self.top_classes + [index for index in by_score if index not in self.top_classes]

    def compute_contributions(self, class_index: int, competing_class: int) -> np.ndarray:
        """Return each term's contribution to the log odds of `class_index` against `competing_class`."""
        return compute_log_ratio(self.log_likelihoods[:, class_index], self.log_likelihoods[:, competing_class])

    def compute_contributions_against_rest(self, class_index: int) -> np.ndarray:
        """Return the log likelihood ratio of each term, taken alone, for `class_index` against all other classes.

        The other classes are weighted by their priors.
        """
        log_priors = np.delete(self.model.log_prior, class_index)
        log_weights = compute_log_ratio(log_priors, compute_log_normalizer(log_priors))
        rest = compute_log_normalizer(np.delete(self.log_likelihoods, class_index, axis=1) + log_weights)
        return compute_log_ratio(self.log_likelihoods[:, class_index], rest)

    def compute_evidence_weights(self) -> np.ndarray:
        """Return the calibration weight of each term, relative to that of the prior; 1 for a correction."""
        calibration = self.model.calibration
        if calibration is None or calibration.scales_prior:
            return np.ones(len(self.terms))
        return self.list_calibration_weights(calibration)

    def list_calibration_weights(self, calibration: Calibration) -> np.ndarray:
        """Return the weight of each term under the model's `calibration`; 1 for a correction."""
        corrections = {term.feature: term.value for term in self.terms if term.kind == "correction"}
        weights_by_kind = dict.fromkeys(("word", "absent"), corrections.get(TEXT_CORRECTION_FEATURE))
        return np.array(
            [weights_by_kind.get(term.kind, calibration.column_weights.get(term.feature, 1.0)) for term in self.terms],
            float,
        )

    def rank_terms(self, class_index: int, competing_class: int) -> np.ndarray:
        """Return the indices of `terms` by descending absolute contribution to the log odds of the two classes."""
        return np.argsort(-np.abs(self.compute_contributions(class_index, competing_class)), kind="stable")

    def recompute_with_model(self, model: Model) -> Explanation:
        """Explain the same example with another `model`, which must have the same tokenizer."""
        return _build_explanation(model, self.example, self.tokens, self.masked_words, self.masked_tokens)

    @property
    def needs_review(self) -> bool:
        """Whether the model has a review rule that refers the example to a person."""
        return self.model.needs_review(self.scores)

    def key_by_class(self, values: np.ndarray) -> dict[str, float | None]:
        """Return `values`, shape (classes,), by class name, with None for -inf."""
        json_values = [value if value > -np.inf else None for value in values.tolist()]
        return dict(zip(self.model.classes, json_values, strict=True))

    def as_dict(self) -> dict[str, Any]:
        """Return a JSON-serializable dict, in which a log value of -inf is None."""

        return {
            "prediction": self.prediction,
            "posterior": self.key_by_class(self.posterior),
            "log_prior": self.key_by_class(self.model.log_prior),
            "log_score": self.key_by_class(self.scores),
            "threshold": self.model.settings.threshold,
            **({"needs_review": self.needs_review} if self.model.review_rule else {}),
            "terms": [
                {
                    "feature": term.feature,
                    "kind": term.kind,
                    "value": term.value,
                    "times": term.times,
                    **({} if term.weight is None else {"weight": term.weight}),
                    "log_likelihood": self.key_by_class(term.log_likelihood),
                }
                for term in self.terms
            ],
            "ignored": [ignored.feature for ignored in self.ignored],
        }


def explain_example(model: Model, example: Example, masked_words: Collection[str] = ()) -> Explanation:
    """Explain the prediction of `model` for `example`, without the tokens of the case-folded `masked_words`."""
    tokens = model.tokenizer.tokenize_message(example.message) if model.text_likelihood else []
    words = frozenset(masked_words)
    masked_tokens: frozenset[Token] = frozenset()
    if words:
        end_words: Sequence[tuple[str, ...]] = find_end_words(tokens, find_word_spans(model, example.message))
        if model.sklearn_tokenizer and model.sklearn_tokenizer.has_word_terms:
            # An n-gram of three or more words also has words between its ends.
            end_words = [(*ends, *token.term.split(" ")) for token, ends in zip(tokens, end_words, strict=True)]
        masked_tokens = frozenset(
            token for token, ends in zip(tokens, end_words, strict=True) if not words.isdisjoint(ends)
        )
    return _build_explanation(model, example, tokens, words, masked_tokens)


def _build_explanation(
    model: Model, example: Example, tokens: list[Token], masked_words: frozenset[str], masked_tokens: frozenset[Token]
) -> Explanation:
    likelihood = model.text_likelihood
    features = explain_tokens(model, likelihood, example.message, tokens, masked_tokens) if likelihood else []
    features += [
        apply_column_name(explain_column(model, column, example), model)
        for column, kind in model.kinds.items()
        if kind != "text"
    ]
    terms = [feature for feature in features if isinstance(feature, FeatureContribution)]
    return Explanation(
        model=model,
        example=example,
        tokens=tokens,
        terms=terms + explain_calibration(model, terms),
        ignored=[feature for feature in features if isinstance(feature, IgnoredFeature)],
        masked_words=masked_words,
        masked_tokens=masked_tokens,
    )
