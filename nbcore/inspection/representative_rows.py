"""Selection of representative rows, and synthesis of typical examples from a model's parameters."""

import math
from collections.abc import Iterator
from enum import Enum, auto

import numpy as np

from nbcore.data.example import Example
from nbcore.inspection.margins import compute_margins
from nbcore.inspection.term_importance import find_discriminative_terms
from nbcore.model.classifier import Model
from nbcore.model.transforms import QuantileBins
from nbcore.numerics import compute_log_ratio
from nbcore.training.cache import cached_query
from nbcore.training.run import Run

_CONFIDENT_MARGIN = math.log(1000)
# Exceeds the log of any finite margin, so that every confident row ranks before every other row.
_UNCONFIDENT_COST = 1000
# Infinite margins are clipped to this value, so that a tie can be given a higher cost.
_MAX_MARGIN = 1e300
_TIE_COST = 1e301
_MAX_FALLBACK_ROWS = 2000
_DEFAULT_MESSAGE_TERM_COUNT = 4


class ExampleKind(Enum):
    """The criterion by which a representative row is selected."""

    CONFIDENT_CORRECT = auto()
    SMALLEST_MARGIN = auto()
    LARGEST_ERROR = auto()


def build_typical_example(model: Model, class_index: int) -> Example:
    """Return an example with the class's mean in each Gaussian column and its mode in each other column."""
    values: dict[str, float | str | None] = {}
    for column, mean in zip(model.counts.number_columns, model.gaussians.mean[class_index], strict=True):
        values[column] = float(model.inverse_transform_values(column, mean))
    for column, term_counts in model.counts.category_counts.items():
        observed_ids = term_counts.select_public_ids(np.flatnonzero(term_counts.counts[class_index]))
        if not len(observed_ids):
            continue
        mode_id = int(term_counts.vocabulary.rank_ids(observed_ids, term_counts.counts[class_index, observed_ids])[0])
        transform = model.counts.transforms.get(column)
        if isinstance(transform, QuantileBins):
            values[column] = transform.get_representative_value(mode_id)
        else:
            values[column] = term_counts.vocabulary[mode_id]
    return Example(values=values)


def select_representative_rows(run: Run) -> dict[ExampleKind, int]:
    """Return a test row for each `ExampleKind` that has one. Without test rows, the first training rows are used."""
    return dict(_iter_representative_rows(run))


def _iter_representative_rows(run: Run) -> Iterator[tuple[ExampleKind, int]]:
    training, model = run.training, run.model
    if run.has_test_rows:
        rows, scores, predictions = training.test_rows, run.test_scores, run.test_predictions
    else:
        rows = training.train_rows[:_MAX_FALLBACK_ROWS]
        scores = model.compute_log_scores(training.encoded.take_rows(rows))
        predictions = model.predict_classes(scores)
    labels = training.labels[rows]
    margins = np.minimum(compute_margins(model, scores), _MAX_MARGIN)
    is_correct = predictions == labels
    is_preferred = is_correct & (labels == model.positive_class_index) if len(model.classes) == 2 else is_correct
    if len(indices := np.flatnonzero(is_preferred if is_preferred.any() else is_correct)):
        # The smallest confident margin has the lowest cost, because the largest margin is usually an outlier.
        candidates = margins[indices]
        costs = np.where(candidates >= _CONFIDENT_MARGIN, np.log(candidates + 1), _UNCONFIDENT_COST - candidates)
        yield ExampleKind.CONFIDENT_CORRECT, int(rows[indices[costs.argmin()]])
    if len(indices := np.flatnonzero(predictions >= 0)):
        costs = np.where(margins > 0, margins, _TIE_COST)[indices]
        yield ExampleKind.SMALLEST_MARGIN, int(rows[indices[costs.argmin()]])
    if len(indices := np.flatnonzero(~is_correct)):
        error_margins = compute_log_ratio(scores[indices].max(axis=1), scores[indices, labels[indices]])
        yield ExampleKind.LARGEST_ERROR, int(rows[indices[np.minimum(error_margins, _MAX_MARGIN).argmax()]])


@cached_query
def select_default_example(model: Model, run: Run | None) -> tuple[Example, int | None]:
    """Return the initial example and its row. If `run` is None, a typical example is synthesized and has no row."""
    if run is not None:
        row = next(_iter_representative_rows(run))[1]
        return run.training.get_example(row), row
    class_index = model.positive_class_index
    message = ""
    if likelihood := model.text_likelihood:
        term_ids, _ = find_discriminative_terms(likelihood, class_index, max_count=_DEFAULT_MESSAGE_TERM_COUNT)
        message = " ".join(likelihood.term_counts.vocabulary[term_id] for term_id in term_ids)
    values = build_typical_example(model, class_index).values
    values |= {column: float(f"{values[column]:.4g}") for column in model.counts.number_columns}
    return Example(message, values), None


@cached_query(depends_on=lambda model, run, column: (model.counts,), partition_by=lambda model, run, column: column)
def compute_slider_range(model: Model, run: Run | None, column: str) -> tuple[float, float, float]:
    """Return the minimum, median and maximum of numeric `column`, estimated from `model` if `run` is None."""
    transform = model.counts.transforms.get(column)
    if run is not None:
        features = run.training.dataset.features
        values = features.numbers[features.get_columns("number").index(column)]
    elif isinstance(transform, QuantileBins):
        values = np.array(transform.edges)
    else:
        pooled = model.counts.moments.pooled[model.get_number_column_index(column)]
        values = model.inverse_transform_values(column, pooled.mean + np.sqrt(pooled.variance) * np.array([-3, 0, 3]))
    values = values[np.isfinite(values)]
    low, median, high = np.quantile(values if len(values) else [0.0], [0, 0.5, 1], method="lower").tolist()
    if low < high:
        return low, median, high
    return low - abs(low) - 1, median, high + abs(high) + 1
