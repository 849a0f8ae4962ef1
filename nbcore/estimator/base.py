"""The scikit-learn estimator interface: parameters, fitting and prediction."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from nbcore.data.class_map import ClassMap, map_label_values, validate_class_map
from nbcore.data.labels import NO_LABEL, NO_PREDICTION, encode_labels
from nbcore.data.typed_labels import (
    LabelType,
    encode_exact_labels,
    get_label_type,
)
from nbcore.errors import InputError
from nbcore.estimator.inputs import (
    InputColumns,
    build_features,
    encode_labeled_rows,
    map_original_labels,
    match_model_labels,
    validate_discrete_labels,
    validate_label_count,
)
from nbcore.estimator.parameters import (
    add_parameter_attributes,
    build_settings,
    build_settings_without_priors,
    format_parameters,
)
from nbcore.formatting.strings import format_count
from nbcore.model.classifier import Model
from nbcore.model.counts import SufficientStatistics
from nbcore.model.merge import add_statistics, find_review_rule_conflict, merge_models, reconfigure_model
from nbcore.numerics import compute_log_normalizer, compute_posterior
from nbcore.schema.array_inputs import (
    build_training_features,
    convert_to_column,
    convert_to_label_column,
)
from nbcore.setting_specs import Stage
from nbcore.settings import check_setting_names, get_setting_names
from nbcore.training.cache import Cache
from nbcore.training.calibration import build_training_run, calibrate_model
from nbcore.training.review import add_review_rule

_POST_COUNTING_SETTINGS = frozenset(get_setting_names(Stage.MODEL, Stage.DECISION, Stage.DISPLAY))


@add_parameter_attributes
class BaseNaiveBayes:
    """The part of `NaiveBayes` that scikit-learn calls."""

    _classes: np.ndarray
    # For each of `classes_`, its index in `model_.classes`, whose order is that of the dashboard and the model file.
    _class_indices: np.ndarray
    # None if the model was not fitted by this instance.
    _input_columns: InputColumns | None = None

    def __init__(self, alpha: float = 1.0, **settings: Any) -> None:
        self._settings = {"alpha": alpha, **settings}
        self._model: Model | None = None
        # Invalid settings raise InputError here, not in `fit`.
        build_settings_without_priors(self._settings)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({format_parameters(self._settings)})"

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the settings that were passed, so that scikit-learn can clone the estimator."""
        return dict(self._settings)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        # A list of messages is valid too, but scikit-learn takes `one_d_array` to exclude two-dimensional input.
        inputs = InputTags(sparse=True, string=True, categorical=True, allow_nan=True)
        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags(), input_tags=inputs)

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    @property
    def model_(self) -> Model:
        """The fitted model. Before `fit`, this and the other fitted attributes raise NotFittedError."""
        if self._model is None:
            from nbcore.estimator.not_fitted import NotFittedError

            raise NotFittedError("This NaiveBayes instance is not fitted; call fit first.")
        return self._model

    @property
    def classes_(self) -> np.ndarray:
        """The labels, sorted as by `numpy.unique`. This orders every class axis, and `priors` given as a list."""
        _ = self.model_
        return self._classes

    @property
    def n_features_in_(self) -> int:
        """The column count of the training `X`; 1 for a list of messages."""
        return self._get_input_columns().column_count

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The column names of the training `X`. As in scikit-learn, the attribute is absent if it had none."""
        names = self._get_input_columns().names
        if names is None:
            raise AttributeError("feature_names_in_ is undefined, because the X of fit had no string column names.")
        return np.array(names, object)

    def fit(self, X: Any, y: Any) -> Self:
        """Fit on every row of `X` that has a label in `y`."""
        raw_labels = convert_to_label_column(y)
        if class_map := self._get_class_map():
            validate_class_map(class_map, encode_exact_labels(raw_labels)[0])
            raw_labels = map_label_values(raw_labels, class_map)
        class_names, labels = encode_exact_labels(raw_labels)
        if len(class_names) < 2:
            raise InputError(
                f"y must contain at least two classes, but has {format_count(len(class_names), 'class', 'classes')}; "
                "add rows of another class."
            )
        original_labels = map_original_labels(raw_labels, class_names, labels)
        validate_discrete_labels(original_labels.values(), labels)
        model = self._fit_model(X, labels, original_labels, get_label_type(raw_labels.type))
        self._set_fitted_model(model, original_labels)
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Add the labeled rows of `X`, which may have new classes. The first call fixes column kinds and bin edges.

        `classes` is required only if the first call's `y` has a single class.
        """
        raw_labels = convert_to_label_column(y)
        row_count = len(raw_labels)
        if classes is not None:
            raw_labels = convert_to_column([*raw_labels.to_pylist(), *convert_to_column(classes).to_pylist()])
        raw_labels = map_label_values(raw_labels, self._get_class_map())
        model = self._model
        if model is None or model.counts.label_type == "string":
            class_names, labels = encode_exact_labels(raw_labels)
        else:
            class_names, labels = encode_labels(raw_labels, model.settings.reader_version)
        original_labels = map_original_labels(raw_labels, class_names, labels)
        labels = labels[:row_count]
        if not (labels >= 0).any():
            raise InputError("y contains no labels; pass at least one labelled row.")
        if model is None and len(class_names) < 2:
            raise InputError("y contains 1 class; list at least two in `classes` on the first call to partial_fit.")
        if classes is None and original_labels.keys() - (model.classes if model else ()):
            validate_discrete_labels(original_labels.values(), labels)
        if model is None:
            model = self._fit_model(X, labels, original_labels, get_label_type(raw_labels.type))
        else:
            encoded = encode_labeled_rows(build_features(X, model, needs_messages=False), labels, model.settings)
            encoded = encoded.apply_transforms(model.counts.transforms)
            counts = SufficientStatistics.from_encoded(encoded, labels[labels >= 0], class_names)
            model = add_statistics(model, replace(counts, label_type=model.counts.label_type))
            original_labels |= self._get_original_labels()
        self._set_fitted_model(model, original_labels)
        return self

    def merge(self, other: BaseNaiveBayes) -> Self:
        """Add the counts of `other`, which must have the same columns and counting settings."""
        model = merge_models(self.model_, other.model_)
        self._set_fitted_model(model, other._get_original_labels() | self._get_original_labels())
        return self

    def set_params(self, **settings: Any) -> Self:
        """Change settings. Those that need no recounting apply at once; any other requires a new `fit`."""
        check_setting_names(settings)
        merged_settings = self._settings | settings
        if self._model:
            # An invalid value must not discard the fitted model.
            build_settings_without_priors(merged_settings)
        needs_calibration = merged_settings.get("calibrate") and not (self._model and self._model.calibration)
        if self._model and settings.keys() <= _POST_COUNTING_SETTINGS and not needs_calibration:
            new_settings = build_settings(merged_settings, self._get_sorted_class_names())
            needs_cutoff = find_review_rule_conflict(self._model, new_settings)
            self._model = None if needs_cutoff else reconfigure_model(self._model, new_settings)
        else:
            self._model = None
        self._settings = merged_settings
        return self

    def predict_joint_log_proba(self, X: Any) -> np.ndarray:
        """Return the unnormalized log prior plus log likelihoods, of shape (rows, classes)."""
        return self._compute_log_scores(X)[:, self._class_indices]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return posteriors of shape (rows, classes); all are 0 for a row that is impossible in every class."""
        return compute_posterior(self.predict_joint_log_proba(X))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Return log posteriors of shape (rows, classes)."""
        scores = self.predict_joint_log_proba(X)
        return scores - np.nan_to_num(compute_log_normalizer(scores), neginf=0)[:, None]

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's class, or None for a row that is impossible in every class."""
        predictions = self.model_.predict_classes(self._compute_log_scores(X))
        values = self.classes_[np.argsort(self._class_indices)]
        if NO_PREDICTION in predictions:
            # NO_PREDICTION is -1, so it indexes the appended None.
            return np.append(values.astype(object), [None])[predictions]
        return values[predictions]

    def needs_review(self, X: Any) -> np.ndarray:
        """Return whether each row is below the cutoff that `fit` selected for the `max_error` setting."""
        model = self.model_
        if model.review_rule is None:
            raise InputError("needs_review requires the max_error setting; fit with, for example, max_error=0.05.")
        scores = self._compute_log_scores(X)
        return model.review_rule.compute_review_mask(scores, model.predict_classes(scores))

    def score(self, X: Any, y: Any) -> float:
        """Return the accuracy over the rows of `X` that have a label in `y`."""
        predictions = self.model_.predict_classes(self._compute_log_scores(X))
        labels = match_model_labels(convert_to_label_column(y), self.model_)
        validate_label_count(len(predictions), labels)
        return float(np.mean((predictions == labels)[labels != NO_LABEL]))

    def _fit_model(self, X: Any, labels: np.ndarray, original_labels: dict[str, Any], label_type: LabelType) -> Model:
        """`labels` holds indices into the keys of `original_labels`, which maps class names to label values."""
        class_names = tuple(original_labels)
        settings = build_settings(self._settings, sorted(class_names, key=original_labels.__getitem__))
        # Leave-one-out groups duplicates by their messages.
        uses_leave_one_out = settings.calibrate or settings.max_error is not None
        features = build_training_features(X, settings, needs_messages=uses_leave_one_out)
        encoded = encode_labeled_rows(features, labels, settings)
        encoded = encoded.apply_transforms(encoded.fit_transforms(settings.shapes, slice(None)))
        counts = SufficientStatistics.from_encoded(encoded, labels[labels >= 0], class_names)
        model = Model(replace(counts, label_type=label_type), settings)
        if settings.calibrate:
            model = calibrate_model(model, features, encoded, labels)
        if settings.max_error is not None:
            model = add_review_rule(Cache(), build_training_run(model, features, encoded, labels)).model
        self._input_columns = InputColumns.from_rows(X, model)
        return model

    def _get_input_columns(self) -> InputColumns:
        model = self.model_
        return self._input_columns or InputColumns.from_model(model)

    def _get_class_map(self) -> ClassMap:
        return build_settings_without_priors(self._settings).resolved_class_map

    def _compute_log_scores(self, X: Any) -> np.ndarray:
        """Return the joint log scores, with columns in the order of `model_.classes`."""
        model = self.model_
        return model.compute_log_scores(model.encode_features(build_features(X, model, needs_messages=False)))

    def _get_sorted_class_names(self) -> tuple[str, ...]:
        return tuple(self.model_.classes[index] for index in self._class_indices)

    def _get_original_labels(self) -> dict[str, Any]:
        return dict(zip(self._get_sorted_class_names(), self.classes_.tolist(), strict=True))

    def _set_fitted_model(self, model: Model, original_labels: dict[str, Any]) -> None:
        # `classes_` has the labels' original type, so that predictions compare equal to `y`.
        values = [original_labels[name] for name in model.classes]
        has_strings = any(isinstance(value, str) for value in values)
        self._model = model
        unsorted_classes = np.array(model.classes, object) if has_strings else np.array(values)
        self._class_indices = np.argsort(unsorted_classes)
        self._classes = unsorted_classes[self._class_indices]
