"""The display table of per-term parameters, and the labels of its sort orders."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from nbcore.inspection.term_importance import WordSortOrder, compute_term_log_ratios
from nbcore.model.classifier import Model

# A longer class name does not fit in the Sort menu of a phone.
_MAX_MENU_NAME_LENGTH = 30


def build_sort_order_labels(first_class: str, second_class: str) -> dict[WordSortOrder, str]:
    """Return the menu label of each sort order, given the names of the two compared classes."""
    if max(len(first_class), len(second_class)) > _MAX_MENU_NAME_LENGTH:
        first_class, second_class = "the first class", "the second class"
    return {
        WordSortOrder.FREQUENCY: "Commonest first",
        WordSortOrder.FIRST_CLASS: f"Most toward {first_class}",
        WordSortOrder.SECOND_CLASS: f"Most toward {second_class}",
        WordSortOrder.ALPHABETICAL: "A to Z",
    }


def build_term_parameter_table(
    model: Model,
    term_ids: np.ndarray | None = None,
    classes: Sequence[int] | None = None,
    class_pair: Sequence[int] = (),
) -> pa.Table:
    """Return a row for each of `term_ids`, with its count and P(term | class) in each of `classes`, and a log ratio.

    `term_ids` and `classes` default to all. The ratio compares the two classes in `class_pair`, by default the
    positive class with the rest.
    """
    likelihood = model.required_text_likelihood
    term_ids = likelihood.ids_by_frequency if term_ids is None else term_ids
    classes = range(len(model.classes)) if classes is None else classes
    contrast_class: int | None
    if class_pair:
        target_class, contrast_class = class_pair
    else:
        target_class = model.positive_class_index
        contrast_class = 1 - target_class if len(model.classes) == 2 else None
    is_complement = likelihood.uses_complement_counts
    values = likelihood.compute_log_weights(term_ids) if is_complement else likelihood.compute_probabilities(term_ids)
    column_names = ["word"]
    terms = likelihood.term_counts.vocabulary.terms.take(term_ids)
    columns = [model.sklearn_tokenizer.mark_spaces(terms) if model.sklearn_tokenizer else terms]
    weighting = likelihood.weighting
    if weighting and weighting.idf is not None:
        column_names.append("IDF")
        columns.append(weighting.idf[term_ids])
    for class_index in classes:
        class_name = model.display_names[class_index]
        value_name = f"weight for {class_name}" if is_complement else f"P(word | {class_name})"
        column_names += [f"{'TF-IDF' if weighting else 'count'} in {class_name}", value_name]
        columns += [likelihood.term_counts.counts[class_index, term_ids], values[class_index]]
    contrast_name = "the rest" if contrast_class is None else model.display_names[contrast_class]
    column_names.append(f"log ratio, {model.display_names[target_class]} to {contrast_name}")
    columns.append(compute_term_log_ratios(likelihood, term_ids, target_class, contrast_class))
    return pa.table(columns, column_names)
