"""Training and test accuracy as functions of the number of training rows."""

from dataclasses import dataclass

import numpy as np

from nbcore.model.classifier import Model
from nbcore.model.counts import SufficientStatistics
from nbcore.model.encoding import EncodedFeatures
from nbcore.model_selection.repeated_splits import choose_repeat_count
from nbcore.training.cache import cached_query
from nbcore.training.run import Run

MAX_SCORED_ROWS = 5_000
_MAX_TRAIN_SIZE_COUNT = 7


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """Accuracies of shape (repeats, train sizes). Each repeat trains on prefixes of one random row order."""

    train_sizes: np.ndarray
    train_accuracy: np.ndarray
    test_accuracy: np.ndarray

    @property
    def last_gain(self) -> float:
        """The mean gain in test accuracy from half of the training rows to all of them."""
        return float(np.diff(self.test_accuracy.mean(axis=0))[-1]) if len(self.train_sizes) > 1 else 0.0


@cached_query
def compute_learning_curve(run: Run) -> LearningCurve:
    """Retrain the textbook model on sizes that double up to all training rows.

    At most `MAX_SCORED_ROWS` rows of each split are scored.
    """
    training, model = run.training, run.model.without_calibration()
    rng = np.random.default_rng(model.settings.seed)
    train_row_count = len(training.train_rows)
    train_sizes = np.unique(np.ceil(train_row_count / 2 ** np.arange(_MAX_TRAIN_SIZE_COUNT)).astype(int))
    train_sizes = train_sizes[(train_sizes >= len(model.classes)) | (train_sizes == train_row_count)]
    settings = model.settings_with_catch

    def take_labeled_rows(rows: np.ndarray) -> tuple[EncodedFeatures, np.ndarray]:
        rows = np.sort(rows)
        return training.encoded.take_rows(rows), training.labels[rows]

    test_data = take_labeled_rows(rng.permutation(training.test_rows)[:MAX_SCORED_ROWS])
    full_test_accuracy = _compute_accuracy(model, *test_data)

    def evaluate_subset(rows: np.ndarray) -> tuple[float, float]:
        train_data = take_labeled_rows(rows[:MAX_SCORED_ROWS])
        if len(rows) == train_row_count:
            return _compute_accuracy(model, *train_data), full_test_accuracy
        counted_data = train_data if len(rows) <= MAX_SCORED_ROWS else take_labeled_rows(rows)
        subset_model = Model(SufficientStatistics.from_encoded(*counted_data, model.classes), settings)
        return _compute_accuracy(subset_model, *train_data), _compute_accuracy(subset_model, *test_data)

    repeat_count = choose_repeat_count(run, min_count=3, max_count=10, passes_per_repeat=4)
    permutations = (rng.permutation(training.train_rows) for _ in range(repeat_count))
    accuracies = np.array([[evaluate_subset(rows[:size]) for size in train_sizes] for rows in permutations])
    return LearningCurve(train_sizes, train_accuracy=accuracies[..., 0], test_accuracy=accuracies[..., 1])


def _compute_accuracy(model: Model, encoded: EncodedFeatures, labels: np.ndarray) -> float:
    return float(np.mean(model.predict_classes(model.compute_log_scores(encoded)) == labels))
