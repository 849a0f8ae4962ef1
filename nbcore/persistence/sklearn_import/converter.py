"""Conversion of a fitted scikit-learn estimator to a `Model` with the same posteriors."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB
from sklearn.preprocessing import OrdinalEncoder

from nbcore.data.column_names import find_duplicate_names, generate_column_names
from nbcore.data.conversion import cast_to_strings
from nbcore.data.feature_kinds import COUNT_BLOCK_NAME, FeatureKinds
from nbcore.data.typed_labels import get_label_type
from nbcore.errors import InputError
from nbcore.model.classifier import Model
from nbcore.model.counts import SufficientStatistics
from nbcore.model.discrete import DiscreteLikelihood
from nbcore.model.gaussian import Moments
from nbcore.model.sklearn_origin import SklearnOrigin, downcast_counts
from nbcore.model.term_counts import TermCounts
from nbcore.numerics import compute_log, compute_posterior
from nbcore.persistence.sklearn_import.categories import iter_category_encodings
from nbcore.persistence.sklearn_import.steps import PipelineSteps, Step, parse_steps
from nbcore.persistence.sklearn_import.text import convert_vectorizer, convert_weighting
from nbcore.schema.array_inputs import DEFAULT_TEXT_COLUMN, convert_to_column
from nbcore.settings import ColumnKind, Settings, TextModel
from nbcore.text.vocabulary import Vocabulary

# scikit-learn raises alpha to this unless `force_alpha` is set.
_MIN_UNFORCED_ALPHA = 1e-10
# The lowest value of the setting. The imported variances already include `var_smoothing`.
_MIN_VARIANCE_FLOOR = 1e-12
_PARAMETER_TOLERANCE = 1e-11


def convert_estimator(estimator: Any, feature_names: Iterable[str] | None = None) -> Model:
    """Return the model of the fitted `estimator`. `feature_names` names its input columns."""
    steps = parse_steps(estimator)
    classifier = steps.classifier.estimator
    model = _convert_classes(steps)
    columns = _get_column_names(steps, feature_names)
    if isinstance(classifier, GaussianNB):
        return _convert_gaussians(steps.classifier, model, columns)
    model = model.with_settings(model.settings.with_changes(alpha=_get_alpha(steps.classifier)))
    if isinstance(classifier, CategoricalNB):
        return _convert_categories(steps, model, columns)
    return _convert_terms(steps, model, columns)


def _convert_classes(steps: PipelineSteps) -> Model:
    """Return a model with the classes and priors of the classifier in `steps`, and no features.

    The classes keep scikit-learn's order, which decides ties.
    """
    step = steps.classifier
    classifier = step.estimator
    origin = SklearnOrigin(steps=tuple(item.type_name for item in (*steps.transformers, step)))
    labels = convert_to_column(classifier.classes_.tolist())
    classes = tuple(cast_to_strings(labels).to_pylist())
    if len(classes) < 2:
        raise step.build_error("it has one class; fit it on at least two")
    if not all(name.strip() for name in classes):
        raise step.build_error("a class has a blank name; rename it, or drop its rows")
    class_weights = np.asarray(classifier.class_count_, float)
    class_counts = np.ceil(class_weights).astype(np.int64)
    if (class_weights != class_counts).any():
        origin = replace(origin, class_weights=dict(zip(classes, class_weights.tolist(), strict=True)))
    no_values = np.zeros((len(classes), 0))
    counts = SufficientStatistics(
        classes=classes,
        label_type=get_label_type(labels.type),
        kinds={},
        transforms={},
        class_counts=class_counts,
        term_counts=None,
        number_columns=(),
        moments=Moments(no_values.astype(np.int64), no_values, no_values),
        category_counts={},
        origin=origin,
    )
    if isinstance(classifier, ComplementNB):
        prior = np.full(len(classes), 1 / len(classes))
    elif isinstance(classifier, GaussianNB):
        prior = compute_posterior(compute_log(np.asarray(classifier.class_prior_, float)))
    else:
        prior = compute_posterior(np.asarray(classifier.class_log_prior_, float))
    for index in np.flatnonzero((class_counts == 0) & (prior > 0))[:1]:
        raise step.build_error(f"it can predict class {classes[index]!r}, which has no training rows; add some")
    learnt_model, uniform_model = Model(counts, Settings()), Model(counts, Settings(priors="uniform"))
    if isinstance(classifier, ComplementNB):
        return learnt_model
    for model in (learnt_model, uniform_model):
        if np.allclose(model.prior, prior, rtol=_PARAMETER_TOLERANCE, atol=0):
            return model
    return Model(counts, Settings(priors=dict(zip(classes, prior.tolist(), strict=True))))


def _get_column_names(steps: PipelineSteps, feature_names: Iterable[str] | None) -> list[str]:
    first_step = [*steps.transformers, steps.classifier][0]
    estimator = first_step.estimator
    has_vectorizer = isinstance(estimator, CountVectorizer)
    column_count = 1 if has_vectorizer else estimator.n_features_in_
    if feature_names is None:
        feature_names = [DEFAULT_TEXT_COLUMN] if has_vectorizer else getattr(estimator, "feature_names_in_", None)
    if feature_names is None:
        if not isinstance(steps.classifier.estimator, GaussianNB | CategoricalNB):
            raise first_step.build_error(
                "its columns have no names; pass feature_names, or a Pipeline that starts with the vectorizer"
            )
        return generate_column_names(column_count)
    names = [feature_names] if isinstance(feature_names, str) else [str(name) for name in feature_names]
    if len(names) != column_count:
        raise InputError(
            f"feature_names has length {len(names):,}, but the input of {first_step.type_name} has "
            f"{column_count:,}; give one name for each input column."
        )
    if duplicates := find_duplicate_names(names):
        raise InputError(f"feature_names contains {duplicates[0]!r} twice; give each column a unique name.")
    return names


def _get_alpha(step: Step) -> float:
    alphas = np.unique(step.estimator.alpha)
    if len(alphas) > 1:
        raise step.build_error("alpha differs between features; fit it with a single alpha")
    return max(float(alphas[0]), 0.0 if step.estimator.force_alpha else _MIN_UNFORCED_ALPHA)


def _convert_gaussians(step: Step, model: Model, columns: list[str]) -> Model:
    means, variances = np.array(step.estimator.theta_, float), np.array(step.estimator.var_, float)
    n = np.repeat(model.counts.class_counts[:, None], len(columns), axis=1)
    counts = replace(
        model.counts,
        kinds=dict.fromkeys(columns, "number"),
        number_columns=tuple(columns),
        moments=Moments(n, means, variances * n),
    )
    model = Model(counts, model.settings.with_changes(variance_floor=_MIN_VARIANCE_FLOOR))
    is_altered = (model.gaussians.is_floored & (n > 0)).any(axis=0) | ~model.gaussians.is_used
    for index in np.flatnonzero(is_altered)[:1]:
        raise step.build_error(
            f"a class's variance of column {columns[index]!r} is 0, or below {_MIN_VARIANCE_FLOOR:g} of the "
            f"column's; raise var_smoothing from {step.estimator.var_smoothing:g}"
        )
    return model


def _convert_categories(steps: PipelineSteps, model: Model, columns: list[str]) -> Model:
    classifier = steps.classifier.estimator
    converted = iter_category_encodings(steps.find_transformer(OrdinalEncoder), classifier, columns)
    category_counts, encodings, orders = {}, {}, []
    for column, (names, encoding), column_counts in zip(columns, converted, classifier.category_count_, strict=True):
        if column_counts.shape[1] != encoding.size:
            raise steps.classifier.build_error(
                f"partial_fit left n_categories_ of column {column!r} at that of the last batch; set min_categories"
            )
        category_counts[column], order = _build_term_counts(names, column_counts)
        encodings[column] = encoding
        orders.append(order)
    counts = replace(
        model.counts,
        kinds=dict.fromkeys(columns, "category"),
        category_counts=category_counts,
        origin=_update_origin(model, category_encodings=encodings),
    )
    model = replace(model, counts=counts)
    for column, order, expected in zip(columns, orders, classifier.feature_log_prob_, strict=True):
        _validate_log_weights(steps.classifier, model.category_likelihoods[column], expected[:, order])
    return model


def _convert_terms(steps: PipelineSteps, model: Model, columns: list[str]) -> Model:
    classifier = steps.classifier.estimator
    vectorizer_step = steps.find_transformer(CountVectorizer)
    tokenizer = vectorizer_step and convert_vectorizer(vectorizer_step)
    terms = vectorizer_step.estimator.get_feature_names_out().tolist() if vectorizer_step else columns
    if len(terms) != classifier.n_features_in_:
        raise steps.classifier.build_error(
            f"it was fitted on {classifier.n_features_in_:,} columns, but gets {len(terms):,}; fit the steps together"
        )
    term_counts, order = _build_term_counts(terms, classifier.feature_count_)
    tfidf_step = steps.find_transformer((TfidfVectorizer, TfidfTransformer))
    weighting = tfidf_step and convert_weighting(tfidf_step, vectorizer_step, order)
    is_binary = bool(vectorizer_step and vectorizer_step.estimator.binary)
    text_model: TextModel = "complement" if isinstance(classifier, ComplementNB) else "multinomial"
    accepts_fractions = vectorizer_step is None
    if isinstance(classifier, BernoulliNB):
        # Otherwise a small fraction would be present here and absent in the original.
        accepts_fractions &= classifier.binarize == 0 and not (weighting and weighting.sublinear_tf)
        has_binary_input = is_binary or not vectorizer_step
        _validate_binarize(steps.classifier, is_weighted=weighting is not None, has_binary_input=has_binary_input)
        text_model, weighting, is_binary = "bernoulli", None, False
        # Rounding error can put a sum of sample weights above the class's total.
        limited_counts = np.minimum(term_counts.counts, classifier.class_count_[:, None])
        term_counts = replace(term_counts, counts=downcast_counts(limited_counts))
    origin = _update_origin(
        model,
        term_count=len(terms),
        tokenizer=tokenizer,
        weighting=weighting,
        normalizes_complement=text_model == "complement" and bool(classifier.norm),
        accepts_fractions=bool(accepts_fractions),
        requires_binary_counts=text_model == "bernoulli" and classifier.binarize is None and not vectorizer_step,
    )
    text_kinds: dict[str, ColumnKind] = {columns[0] if vectorizer_step else COUNT_BLOCK_NAME: "text"}
    kinds = FeatureKinds(text_kinds, count_columns=() if vectorizer_step else columns)
    counts = replace(model.counts, kinds=kinds, term_counts=term_counts, origin=origin)
    model = Model(counts, model.settings.with_changes(text_model=text_model, once=is_binary))
    _validate_log_weights(steps.classifier, model.required_text_likelihood, classifier.feature_log_prob_[:, order])
    return model


def _update_origin(model: Model, **changes: Any) -> SklearnOrigin:
    assert model.counts.origin is not None
    return replace(model.counts.origin, **changes)


def _build_term_counts(terms: list[str], counts: np.ndarray) -> tuple[TermCounts, np.ndarray]:
    """Return `counts`, shape (classes, terms), with `terms` sorted as in a model file, and the sorting indices."""
    term_array = pa.array(terms, pa.string())
    order = pc.sort_indices(term_array).to_numpy().astype(np.intp)
    return TermCounts(Vocabulary(term_array.take(order)), downcast_counts(counts.take(order, axis=1))), order


def _validate_binarize(step: Step, *, is_weighted: bool, has_binary_input: bool) -> None:
    """Raise InputError unless the `BernoulliNB` in `step` reads exactly whether each term occurs."""
    classifier = step.estimator
    if classifier.binarize is None:
        has_binary_counts = (classifier.feature_count_ <= classifier.class_count_[:, None] * (1 + 1e-9)).all()
        is_presence = has_binary_input and has_binary_counts and not is_weighted
    else:
        is_presence = classifier.binarize == 0 or (classifier.binarize < 1 and not is_weighted)
    if not is_presence:
        raise step.build_error(
            f"with binarize={classifier.binarize}, a feature is not the presence of a term; fit it with binarize=0"
        )


def _validate_log_weights(step: Step, likelihood: DiscreteLikelihood, expected: np.ndarray) -> None:
    """Raise InputError unless `likelihood` has the finite values of `expected`, shape (classes, terms)."""
    is_finite = np.isfinite(expected)
    if likelihood.uses_complement_counts and not is_finite.all():
        raise step.build_error("its weights are not finite; fit it with alpha above 0, on at least two terms")
    actual = likelihood.compute_log_weights(slice(None))
    if not np.allclose(actual[is_finite], expected[is_finite], rtol=_PARAMETER_TOLERANCE, atol=_PARAMETER_TOLERANCE):
        raise step.build_error("feature_log_prob_ does not follow from its counts and alpha; fit it again")
