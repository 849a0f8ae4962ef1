"""scikit-learn's logistic regression and gradient boosting, trained on a run's rows within a time budget."""

import time
import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from nbcore.metrics.probability_scores import compute_log_loss
from nbcore.model_selection.baseline_features import build_linear_features, build_tree_features
from nbcore.training.rows import sample_rows
from nbcore.training.run import Run

type BaselineName = Literal["logistic_regression", "gradient_boosting"]

_MIN_TABLE_COLUMN_COUNT = 5
_FOLD_COUNT = 4
# The fractions of a model's time budget by which its capacity is selected and its final fit ends.
_SELECTION_TIME_FRACTION = 0.35
_FINAL_FIT_TIME_FRACTION = 0.75
_MAX_TRAINING_ROWS = 100_000
# The limit on training rows × classes.
_MAX_SCORE_CELLS = 2_000_000
_ITERATIONS_PER_STEP = 50
_MAX_STEP_COUNT = 20
_BOOSTING_ROUNDS_PER_STEP = 20


@dataclass(frozen=True, eq=False)
class BaselineFit:
    """A baseline's probabilities, of shape (rows, classes): on the test rows, and cross-validated on training rows."""

    name: BaselineName
    test_posterior: np.ndarray
    validation_posterior: np.ndarray
    validation_labels: np.ndarray
    # Fewer than the run has, if they were sampled.
    training_row_count: int
    # False if the time budget cut the selection of its capacity or its final fit short.
    is_complete: bool


class _Learner(ABC):
    """An estimator that can continue training at each of the ascending `capacities`."""

    capacities: ClassVar[tuple[float, ...]]
    estimator: Any

    @abstractmethod
    def fit_until(self, features: Any, labels: np.ndarray, capacity: float, deadline: float) -> bool:
        """Train for at least one step. Return False if `deadline`, a `time.monotonic` value, ended the training."""

    def predict_posterior(self, features: Any, class_count: int) -> np.ndarray:
        """Return shape (rows, `class_count`), with 0 for each class that had no training row."""
        posterior = np.zeros((features.shape[0], class_count))
        posterior[:, self.estimator.classes_] = self.estimator.predict_proba(features)
        return posterior


class _LogisticLearner(_Learner):
    # Inverses of the regularization strength `alpha`.
    capacities = (0.1, 1, 3, 10, 30, 100)

    def __init__(self, run: Run) -> None:
        from sklearn.linear_model import LogisticRegression

        self.estimator = LogisticRegression(max_iter=_ITERATIONS_PER_STEP, warm_start=True)

    def fit_until(self, features: Any, labels: np.ndarray, capacity: float, deadline: float) -> bool:
        from sklearn.exceptions import ConvergenceWarning

        for _ in range(_MAX_STEP_COUNT):
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                self.estimator.set_params(alpha=1 / capacity).fit(features, labels)
            if self.estimator.n_iter_.max() < _ITERATIONS_PER_STEP:
                break
            if time.monotonic() > deadline:
                return False
        return True


class _BoostingLearner(_Learner):
    # Numbers of boosting rounds.
    capacities = (20, 40, 60, 100, 160, 260)

    def __init__(self, run: Run) -> None:
        from sklearn.ensemble import HistGradientBoostingClassifier

        self.estimator = HistGradientBoostingClassifier(
            categorical_features=list(range(len(run.training.dataset.features.categories))) or None,
            min_samples_leaf=int(np.clip(len(run.training.train_rows) // 20, 1, 20)),
            l2_regularization=1,
            early_stopping=False,
            warm_start=True,
            random_state=run.model.settings.seed,
        )
        self._round_count = 0

    def fit_until(self, features: Any, labels: np.ndarray, capacity: float, deadline: float) -> bool:
        while self._round_count < capacity:
            if self._round_count and time.monotonic() > deadline:
                return False
            self._round_count += _BOOSTING_ROUNDS_PER_STEP
            self.estimator.set_params(max_iter=self._round_count).fit(features, labels)
        return True


def list_baseline_names(run: Run) -> list[BaselineName]:
    """Return the baselines that apply: gradient boosting only to a table, not to text with a few other columns."""
    kinds = list(run.model.kinds.values())
    is_table = "text" not in kinds or len(kinds) - kinds.count("text") >= _MIN_TABLE_COLUMN_COUNT
    return ["logistic_regression", "gradient_boosting"] if is_table else ["logistic_regression"]


def fit_baseline(run: Run, name: BaselineName, timeout_seconds: float, *, cross_validates: bool = True) -> BaselineFit:
    """Train the baseline `name` on the training rows of `run`, with its capacity selected on a fold of them.

    Unless `cross_validates`, `validation_posterior` covers that fold only.
    """
    from threadpoolctl import threadpool_limits

    start_time = time.monotonic()
    training = run.training
    max_rows = min(_MAX_TRAINING_ROWS, _MAX_SCORE_CELLS // len(run.model.classes))
    rows = sample_rows(training.train_rows, max_rows, run.model.settings.seed)
    is_linear = name == "logistic_regression"
    learner_type = _LogisticLearner if is_linear else _BoostingLearner
    # Creating a learner loads the native libraries that `threadpool_limits` must find.
    final_learner = learner_type(run)
    # More threads gain little on data of this size, and stall when the cores are busy.
    with threadpool_limits(1):
        all_rows = np.append(rows, training.test_rows)
        build_features = build_linear_features if is_linear else build_tree_features
        all_features = build_features(run, all_rows, len(rows))
        features, labels = all_features[: len(rows)], training.labels[rows]
        validator = _CrossValidator(run, learner_type, features, labels, _assign_folds(run, rows))
        capacity, is_selected = validator.select_capacity(start_time + _SELECTION_TIME_FRACTION * timeout_seconds)
        deadline = start_time + _FINAL_FIT_TIME_FRACTION * timeout_seconds
        is_fitted = final_learner.fit_until(features, labels, capacity, deadline)
        posterior = validator.predict_folds(capacity, start_time + timeout_seconds if cross_validates else -np.inf)
        test_posterior = final_learner.predict_posterior(all_features[len(rows) :], len(run.model.classes))
    is_predicted = ~np.isnan(posterior[:, 0])
    return BaselineFit(
        name, test_posterior, posterior[is_predicted], labels[is_predicted], len(rows), is_selected and is_fitted
    )


class _CrossValidator:
    """Collects out-of-fold probabilities. A fold whose complement has a single class is skipped."""

    def __init__(
        self,
        run: Run,
        learner_type: type[_LogisticLearner | _BoostingLearner],
        features: Any,
        labels: np.ndarray,
        folds: np.ndarray,
    ) -> None:
        self._run = run
        self._learner_type = learner_type
        self._features = features
        self._labels = labels
        self._masks = [folds == fold for fold in np.unique(folds) if len(np.unique(labels[folds != fold])) > 1]
        self._posterior = np.full((len(labels), len(run.model.classes)), np.nan)

    def select_capacity(self, deadline: float) -> tuple[float, bool]:
        """Raise the capacity while the first fold's log loss falls. Also return False if `deadline` ended that."""
        capacities: tuple[float, ...] = self._learner_type.capacities
        best_capacity, best_loss = capacities[1], np.inf
        learner = self._learner_type(self._run)
        for mask in self._masks[:1]:
            for capacity in capacities:
                posterior, is_complete = self._predict_fold(learner, mask, capacity, deadline)
                loss = compute_log_loss(posterior, self._labels[mask])
                if loss >= best_loss:
                    break
                best_capacity, best_loss = capacity, loss
                self._posterior[mask] = posterior
                if not is_complete or time.monotonic() > deadline:
                    return best_capacity, False
        return best_capacity, True

    def predict_folds(self, capacity: float, deadline: float) -> np.ndarray:
        """Return shape (rows, classes), with NaN in the folds that were not finished by `deadline`."""
        for mask in self._masks[1:]:
            if time.monotonic() > deadline:
                break
            posterior, is_complete = self._predict_fold(self._learner_type(self._run), mask, capacity, deadline)
            if is_complete:
                self._posterior[mask] = posterior
        return self._posterior

    def _predict_fold(
        self, learner: _Learner, mask: np.ndarray, capacity: float, deadline: float
    ) -> tuple[np.ndarray, bool]:
        is_complete = learner.fit_until(self._features[~mask], self._labels[~mask], capacity, deadline)
        return learner.predict_posterior(self._features[mask], self._posterior.shape[1]), is_complete


def _assign_folds(run: Run, rows: np.ndarray) -> np.ndarray:
    """Return a fold index for each of `rows`, equal within each group that leave-one-out removes together."""
    groups, group_indices = np.unique(run.training.fold_group_ids[rows], return_inverse=True)
    return np.random.default_rng(run.model.settings.seed).permutation(len(groups))[group_indices] % _FOLD_COUNT
