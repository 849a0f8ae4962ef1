"""`NaiveBayes`: the estimator with its model files, explanations and figures."""

# `inspect.signature` would otherwise evaluate the names that are imported only for type checking.
from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from nbcore.data.labels import NO_LABEL, NO_PREDICTION, UNKNOWN_LABEL
from nbcore.data.typed_labels import parse_class_names
from nbcore.estimator.base import BaseNaiveBayes
from nbcore.estimator.explanation import NotebookExplanation
from nbcore.estimator.inputs import (
    build_features,
    find_class_index,
    match_model_labels,
    parse_example,
    validate_label_count,
    validate_test_labels,
)
from nbcore.inspection.explanation import explain_example
from nbcore.metrics.classification import ClassificationMetrics
from nbcore.model.classifier import Model
from nbcore.persistence.model_file import load_model, save_model
from nbcore.schema.array_inputs import convert_to_column, convert_to_label_column

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

    from nbcore.estimator.dashboard import Dashboard

_UNKNOWN_CLASS_NAME = "(not a class)"
_CONFUSION_MATRIX_HEIGHT = 440


class NaiveBayes(BaseNaiveBayes):
    """Takes any field of `Settings` as a keyword, such as `NaiveBayes(alpha=0.1, text_model="bernoulli")`.

    `X` is a list of messages, a DataFrame, an Arrow table or a 2-D array, and `y` has one label for each row.
    """

    # A value of `model_`, and that model with its classes in the order of `classes_`.
    _sorted_model_cache: tuple[Model, Model] | None = None

    def _repr_html_(self) -> str | None:
        """A notebook falls back to `repr` for None, which an unfitted estimator returns."""
        from nbcore.export.notebook.model_display import render_model_html

        return render_model_html(self._get_sorted_model()) if self._model else None

    @classmethod
    def from_model(cls, model: Model) -> Self:
        """Wrap the fitted `model`."""
        estimator = cls(**model.settings.get_overrides())
        values = parse_class_names(model.classes, model.counts.label_type)
        estimator._set_fitted_model(model, dict(zip(model.classes, values, strict=True)))
        return estimator

    @classmethod
    def from_sklearn(cls, estimator: Any, feature_names: Iterable[str] | None = None) -> Self:
        """Import a fitted scikit-learn naive Bayes classifier, `Pipeline` or search, with the same posteriors.

        `feature_names` names the input columns, if `estimator` was fitted without names. Raise InputError, naming the
        step and the reason, if `estimator` is unsupported.
        """
        from nbcore.persistence.sklearn_import.converter import convert_estimator

        return cls.from_model(convert_estimator(estimator, feature_names))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Load the model file or project file at `path`. `classes_` are strings unless it was fitted in Python."""
        return cls.from_model(load_model(Path(path)))

    def save(self, path: str | Path) -> None:
        """Write a model file to `path`, which the dashboard and the command line can also open."""
        save_model(self.model_, path)

    def explain(self, row: Any) -> NotebookExplanation:
        """Return the terms of one prediction. `row` is a message, a mapping of column to value, or a list of values."""
        explanation = explain_example(self._get_sorted_model(), parse_example(row, self.model_))
        return NotebookExplanation.from_explanation(explanation)

    def get_parameter_sheet(self) -> pd.DataFrame:
        """Return a row for each term, followed by a row for each class of each number column and category value."""
        from nbcore.export.notebook.frames import build_parameter_frame

        return build_parameter_frame(self._get_sorted_model())

    def plot_confusion_matrix(self, X: Any, y: Any) -> go.Figure:
        """Plot the labels `y` against the predictions for `X`. Labels that are not in `classes_` share one row."""
        from nbcore.charts.confusion import plot_confusion_matrix
        from nbcore.charts.standalone import build_standalone_figure

        model = self.model_
        predictions = model.predict_classes(self._compute_log_scores(X))
        labels = match_model_labels(convert_to_label_column(y), model)
        validate_test_labels(len(predictions), labels, model)
        class_names = [model.display_names[index] for index in self._class_indices]
        # The two appended items are those that the negative sentinels index: UNKNOWN_LABEL, then NO_PREDICTION.
        sorted_indices = np.append(np.argsort(self._class_indices), [len(class_names), NO_PREDICTION])
        if UNKNOWN_LABEL in labels:
            class_names.append(_UNKNOWN_CLASS_NAME)
        is_labeled = labels != NO_LABEL
        metrics = ClassificationMetrics.from_predictions(
            sorted_indices[labels[is_labeled]], sorted_indices[predictions[is_labeled]], len(class_names)
        )
        return build_standalone_figure(plot_confusion_matrix(metrics, class_names, height=_CONFUSION_MATRIX_HEIGHT))

    def open_dashboard(self, X: Any = None, y: Any = None, *, port: int | None = None) -> Dashboard:
        """Serve the dashboard for this model on loopback, with `X` and `y` as its test rows, in a child process.

        Returns once the server is listening, on `port` or else on the first free port from 8501.
        """
        from nbcore.estimator.dashboard import Dashboard
        from nbcore.estimator.dashboard_project import serialize_dashboard_project

        return Dashboard(serialize_dashboard_project(self.model_, X, y), port)

    def probability_map(
        self,
        x: str | None = None,
        y: str | None = None,
        target: Any = None,
        *,
        rows: Any = None,
        labels: Any = None,
        held: Any = None,
        **plot_options: Any,
    ) -> go.Figure:
        """Return a Plotly figure of the probability of the class `target`, or of all classes, over columns `x` and `y`.

        `rows` and their `labels` are overlaid as points. The other columns are marginalized out, or fixed at the
        values of the row `held`. `plot_options` are `normalised`, `steps`, `three_d` and `height`.
        """
        from nbcore.charts.probability_map import plot_probability_map
        from nbcore.charts.standalone import build_standalone_figure

        model = self.model_
        if rows is not None:
            features = build_features(rows, model)
            raw_labels = convert_to_column([] if labels is None else labels)
            class_indices = match_model_labels(raw_labels, model)
            validate_label_count(features.row_count, class_indices)
            plot_options["labelled"] = features, class_indices
        example = None if held is None else self.explain(held).example
        target_class = None if target is None else find_class_index("target", target, model)
        return build_standalone_figure(plot_probability_map(model, x, y, target_class, held=example, **plot_options))

    def _get_sorted_model(self) -> Model:
        if self._sorted_model_cache is None or self._sorted_model_cache[0] is not self.model_:
            self._sorted_model_cache = self.model_, self._build_sorted_model()
        return self._sorted_model_cache[1]

    def _build_sorted_model(self) -> Model:
        """Return `model_` with its classes in the order of `classes_`."""
        model = self.model_
        class_names = self._get_sorted_class_names()
        if class_names == model.classes:
            return model
        counts = model.counts.remap_classes(class_names, np.argsort(self._class_indices))
        return replace(model, counts=counts, settings=model.settings_with_catch)
