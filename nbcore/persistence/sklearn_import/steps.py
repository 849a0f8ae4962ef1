"""The steps of a fitted scikit-learn estimator, checked against the supported sequences."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.utils.validation import check_is_fitted

from nbcore.errors import InputError
from nbcore.formatting.strings import format_list

# The transformers that may precede each classifier, in order. Each is optional.
_TRANSFORMER_TYPES: dict[type, tuple[type, ...]] = {
    MultinomialNB: (CountVectorizer, TfidfTransformer),
    BernoulliNB: (CountVectorizer, TfidfTransformer),
    ComplementNB: (CountVectorizer, TfidfTransformer),
    CategoricalNB: (OrdinalEncoder,),
    GaussianNB: (),
}
_SCORING_METHODS = ("transform", "predict", "predict_proba", "predict_log_proba", "_joint_log_likelihood", "_check_X")


class Step(NamedTuple):
    """An estimator, and its name in a pipeline if it is in one."""

    name: str | None
    estimator: Any

    @property
    def type_name(self) -> str:
        return type(self.estimator).__name__

    def build_error(self, reason: str) -> InputError:
        """Return the error that names this step and `reason`."""
        subject = self.type_name if self.name is None else f"the step {self.name!r} ({self.type_name})"
        return InputError(f"Cannot import {subject}: {reason}.")


class PipelineSteps(NamedTuple):
    """The steps of a supported estimator, in order."""

    transformers: list[Step]
    classifier: Step

    def find_transformer(self, transformer_type: type | tuple[type, ...]) -> Step | None:
        """Return the step that is an instance of `transformer_type`, if there is one."""
        return next((step for step in self.transformers if isinstance(step.estimator, transformer_type)), None)


def parse_steps(estimator: Any) -> PipelineSteps:
    """Flatten the pipelines and searches in `estimator`. Raise InputError for an unsupported or unfitted step."""
    *transformers, classifier = list(_iter_steps(Step(None, estimator))) or [Step(None, estimator)]
    classifier_type = next((base for base in _TRANSFORMER_TYPES if isinstance(classifier.estimator, base)), None)
    if classifier_type is None:
        names = format_list([base.__name__ for base in _TRANSFORMER_TYPES], conjunction="or")
        raise classifier.build_error(f"it is not a naive Bayes classifier; pass a fitted {names}, or its Pipeline")
    _validate_step(classifier, classifier_type)
    remaining_types = list(_TRANSFORMER_TYPES[classifier_type])
    for step in transformers:
        step_type = next((base for base in remaining_types if isinstance(step.estimator, base)), None)
        if step_type is None:
            raise step.build_error(
                f"an explanation could not be traced through it to the input; {_describe_inputs(classifier_type)}"
            )
        is_tfidf_vectorizer = isinstance(step.estimator, TfidfVectorizer)
        _validate_step(step, TfidfVectorizer if is_tfidf_vectorizer else step_type)
        remaining_types = [] if is_tfidf_vectorizer else remaining_types[remaining_types.index(step_type) + 1 :]
    return PipelineSteps(transformers, classifier)


def _iter_steps(step: Step) -> Iterator[Step]:
    estimator = step.estimator
    if isinstance(estimator, FrozenEstimator):
        yield from _iter_steps(Step(step.name, estimator.estimator))
    elif isinstance(estimator, Pipeline):
        for name, child in estimator.steps:
            if child is not None and not isinstance(child, str):
                yield from _iter_steps(Step(name, child))
    # The base class of the searches is private.
    elif isinstance(estimator, BaseEstimator) and hasattr(estimator, "refit") and hasattr(estimator, "estimator"):
        if not hasattr(estimator, "best_estimator_"):
            raise step.build_error("it has no best_estimator_; fit it with refit=True")
        yield from _iter_steps(Step(step.name, estimator.best_estimator_))
    else:
        yield step


def _validate_step(step: Step, base_type: type) -> None:
    for method in _SCORING_METHODS:
        if getattr(type(step.estimator), method, None) is not getattr(base_type, method, None):
            raise step.build_error(f"it overrides {base_type.__name__}.{method}, so its results cannot be reproduced")
    try:
        if isinstance(step.estimator, CountVectorizer):
            # A vectorizer that was given its vocabulary needs no fit.
            step.estimator.get_feature_names_out()
        else:
            check_is_fitted(step.estimator)
    except NotFittedError:
        raise step.build_error("it is not fitted; call fit first") from None


def _describe_inputs(classifier_type: type) -> str:
    if classifier_type is GaussianNB:
        return "GaussianNB must have no step before it"
    if classifier_type is CategoricalNB:
        return "only an OrdinalEncoder may precede CategoricalNB"
    return f"only CountVectorizer, TfidfVectorizer and TfidfTransformer may precede {classifier_type.__name__}"
