"""Accessors for the fitted parameters of a column or class."""

import numpy as np

from nbcore.model.classifier import Model


def get_gaussian_parameters(model: Model, column: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the means and standard deviations of `column`, each of shape (classes,), after any log transform."""
    column_index = model.get_number_column_index(column)
    return model.gaussians.mean[:, column_index], np.sqrt(model.gaussians.variance[:, column_index])


def is_column_used(model: Model, column: str) -> bool:
    """Return whether the numeric or categorical `column` varies among the training rows."""
    if column in model.category_likelihoods:
        return model.category_likelihoods[column].vocabulary_size > 1
    return bool(model.gaussians.is_used[model.get_number_column_index(column)])


def rank_classes_by_size(model: Model) -> list[int]:
    """Return the class indices by descending training row count. Ties keep the order of `model.classes`."""
    return np.argsort(-model.counts.class_counts, kind="stable").tolist()


def select_largest_classes(model: Model, max_count: int = 8, required_class: int | None = None) -> list[int]:
    """Return the sorted indices of the `max_count` largest non-empty classes, plus `required_class`."""
    class_counts = model.counts.class_counts
    selected_indices = {index for index in rank_classes_by_size(model)[:max_count] if class_counts[index]}
    if required_class is not None:
        selected_indices.add(required_class)
    return sorted(selected_indices)


def select_featured_class(model: Model) -> int:
    """Return the positive class or, if there are more than two classes and no setting uses it, the largest class."""
    if len(model.classes) == 2 or model.settings.catch is not None or model.settings.threshold is not None:
        return model.positive_class_index
    return int(model.counts.class_counts.argmax())


def get_most_frequent_value_ids(model: Model, column: str, max_count: int) -> np.ndarray:
    """Return the ids of the `max_count` most frequent values of `column`; if it is binned, of all bins in order."""
    likelihood = model.category_likelihoods[column]
    if column in model.counts.transforms:
        return np.flatnonzero(likelihood.vocabulary_mask)
    return likelihood.term_counts.select_public_ids(likelihood.ids_by_frequency)[:max_count]
