"""Changes that may improve a model, ranked by their leave-one-out gain in accuracy on the training rows."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from nbcore.data.class_map import map_class_names
from nbcore.data.edits import Edit
from nbcore.diagnostics.error_analysis import select_rows_to_review
from nbcore.errors import InputError
from nbcore.metrics.classification import ClassificationMetrics
from nbcore.metrics.probability_scores import compute_log_loss
from nbcore.model.counts import SufficientStatistics
from nbcore.model_selection.column_scores import score_columns
from nbcore.model_selection.comparison import SIGNIFICANCE_LEVEL, compute_mcnemar_p_value
from nbcore.numerics import compute_posterior
from nbcore.settings import Settings
from nbcore.training.cache import cached_query
from nbcore.training.calibration import get_calibrated_run
from nbcore.training.leave_one_out.scorer import LeaveOneOutScorer, build_loo_scorer
from nbcore.training.leave_one_out.training_scores import score_training_rows
from nbcore.training.project import Project
from nbcore.training.protocol import StudyProtocol
from nbcore.training.run import Run

MAX_STEP_COUNT = 5
# The limit on scored rows × classes.
_MAX_SCORE_CELLS = 300_000
# With more columns, binning them all or dropping one takes seconds to measure, and is left to the search.
_MAX_PROBED_COLUMNS = 300
_PROBE_ALPHAS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
# Calibration is proposed without a gain in accuracy if it leaves at most this fraction of the log loss.
_MAX_LOG_LOSS_RATIO = 0.9
# Two classes are confused if at least this fraction of their rows is predicted as the other.
_MIN_CONFUSED_FRACTION = 0.1


class StepKind(Enum):
    """What a step does."""

    CALIBRATE = auto()
    TUNE = auto()
    DROP_COLUMN = auto()
    MERGE_CLASSES = auto()
    COLLECT_ROWS = auto()
    REVIEW_LABELS = auto()


@dataclass(frozen=True)
class NextStep:
    """A step with the leave-one-out accuracy of the same rows before and after it.

    COLLECT_ROWS compares half of the training rows with all of them; REVIEW_LABELS drops the rows to review.
    """

    kind: StepKind
    accuracy_before: float
    accuracy_after: float
    # Whether the gain is beyond chance. Only CALIBRATE and REVIEW_LABELS are proposed without that.
    is_significant: bool
    # What `Project.apply_changes` needs to take the step; for TUNE, the probe's best. None if no setting changes.
    settings: Settings | None = None
    # The column to drop, or the display names of the classes to merge.
    names: tuple[str, ...] = ()
    # The rows that are confused, to be reviewed or already collected.
    row_count: int = 0
    # CALIBRATE only: the log loss before and after.
    log_losses: tuple[float, float] | None = None
    # REVIEW_LABELS only: whether so many labels are doubtful that the classes must overlap.
    has_class_overlap: bool = False

    @property
    def gain(self) -> float:
        return self.accuracy_after - self.accuracy_before


class NextSteps(NamedTuple):
    """At most MAX_STEP_COUNT `steps` by descending significant gain, measured on `row_count` training rows."""

    steps: tuple[NextStep, ...]
    row_count: int


@cached_query(depends_on=lambda study, settings, edits=(): (study.run(settings, edits),))
def rank_next_steps(study: StudyProtocol, settings: Settings, edits: tuple[Edit, ...] = ()) -> NextSteps:
    """Measure each kind of step on forks of `study`, and return those that help. No test row is read."""
    if not study.has_training_rows:
        raise InputError("Next steps are measured on training rows, and a model file has none; open the dataset.")
    probe = _StepProbe(study, settings, edits)
    steps: list[NextStep] = []
    for measure_step in (
        probe.measure_calibration,
        probe.measure_tuning,
        probe.measure_column_removal,
        probe.measure_class_merge,
        probe.measure_row_doubling,
        probe.measure_label_review,
    ):
        # A step that gives no valid model, such as one that exceeds a size limit, is not proposed.
        with suppress(InputError):
            steps += measure_step()
    return NextSteps(
        tuple(sorted(steps, key=lambda step: -step.gain * step.is_significant)[:MAX_STEP_COUNT]), len(probe.rows)
    )


class _StepProbe:
    """Scores every variant of the model on the same training `rows`. Each `measure_` method yields at most one step."""

    def __init__(self, study: StudyProtocol, settings: Settings, edits: tuple[Edit, ...]) -> None:
        self._study = study
        self._settings = settings
        self._edits = edits
        self._run = study.run(settings, edits)
        self._scorer = build_loo_scorer(self._run, _MAX_SCORE_CELLS // max(len(self._run.model.classes), 30))
        self.rows = self._scorer.rows
        self._scores = self._scorer.compute_calibrated_scores(self._run.model.calibration)
        self._predictions = self._run.model.predict_classes(self._scores)
        self._is_correct = self._predictions == self._scorer.labels

    def measure_calibration(self) -> Iterator[NextStep]:
        if self._run.model.calibration:
            return
        model = get_calibrated_run(self._study.cache, self._run).model
        scores = self._scorer.compute_calibrated_scores(model.calibration)
        labels = self._scorer.labels
        is_correct = model.predict_classes(scores) == labels
        before, after = (compute_log_loss(compute_posterior(values), labels) for values in (self._scores, scores))
        is_harmful = _is_significant(self._is_correct, is_correct)
        if _is_significant(is_correct, self._is_correct) or (after < _MAX_LOG_LOSS_RATIO * before and not is_harmful):
            settings = self._settings.with_changes(calibrate=True)
            yield replace(self._build_step(StepKind.CALIBRATE, is_correct, settings), log_losses=(before, after))

    def measure_tuning(self) -> Iterator[NextStep]:
        """Try a few alphas with the current model, another text model and binned numbers, but no other tokenizer."""
        model = self._run.model
        variants = [self._settings]
        if model.text_likelihood and self._settings.text_model == "multinomial":
            variants.append(self._settings.with_changes(text_model="complement"))
        if 0 < len(columns := model.counts.number_columns) <= _MAX_PROBED_COLUMNS:
            variants.append(self._settings.with_changes(shapes=self._settings.shapes | dict.fromkeys(columns, "bins")))
        trials = []
        for settings in variants:
            run = self._study.fork().run(settings.with_changes(calibrate=False), self._edits)
            scorer = LeaveOneOutScorer.from_rows(run, self.rows)
            gaussian_scores = scorer.compute_gaussian_scores()
            for alpha, scores in zip(
                _PROBE_ALPHAS, scorer.compute_discrete_scores_for_alphas(_PROBE_ALPHAS), strict=True
            ):
                is_correct = run.model.predict_classes(scores + gaussian_scores) == scorer.labels
                trials.append((settings.with_changes(alpha=alpha), is_correct))
        settings, is_correct = max(trials, key=lambda trial: trial[1].sum())
        if settings.calibrate:
            is_correct = self._evaluate_settings(settings)
        if _is_significant(is_correct, self._is_correct):
            yield self._build_step(StepKind.TUNE, is_correct, settings)

    def measure_column_removal(self) -> Iterator[NextStep]:
        kinds = self._run.model.kinds
        if not 2 <= len(kinds) <= _MAX_PROBED_COLUMNS:
            return
        scores = self._study.cache.query(score_columns, self._run, cache=self._study.cache)
        harmful = [score for score in scores.columns if score.column and score.accuracy_without > scores.accuracy]
        if not harmful:
            return
        column = str(max(harmful, key=lambda score: score.accuracy_without).column)
        settings = self._settings.with_changes(
            label=self._run.training.dataset.label_column,
            features=tuple(name for name in kinds if name != column),
            kinds={name: kind for name, kind in self._settings.kinds.items() if name != column},
        )
        is_correct = self._evaluate_settings(settings)
        if _is_significant(is_correct, self._is_correct):
            yield replace(self._build_step(StepKind.DROP_COLUMN, is_correct, settings), names=(column,))

    def measure_class_merge(self) -> Iterator[NextStep]:
        model = self._run.model
        if np.count_nonzero(model.counts.class_counts) < 3:
            return
        metrics = ClassificationMetrics.from_predictions(self._scorer.labels, self._predictions, len(model.classes))
        errors = metrics.count_matrix[:, :-1]
        pair_errors = np.triu(errors + errors.T, 1)
        pair_errors *= pair_errors >= _MIN_CONFUSED_FRACTION * np.add.outer(metrics.support, metrics.support)
        if not pair_errors.any():
            return
        pair = divmod(int(pair_errors.argmax()), len(pair_errors))
        settings = self._build_merge_settings(pair)
        is_correct = self._evaluate_settings(settings)
        if _is_significant(is_correct, self._is_correct):
            step = self._build_step(StepKind.MERGE_CLASSES, is_correct, settings)
            names = tuple(model.display_names[index] for index in pair)
            yield replace(step, names=names, row_count=int(pair_errors[pair]))

    def measure_row_doubling(self) -> Iterator[NextStep]:
        training = self._run.training
        group_ids = training.fold_group_ids
        # The split draws from the stream of the seed itself, which would make the half depend on the split.
        (rng,) = np.random.default_rng(self._settings.seed).spawn(1)
        is_removed = rng.random(len(group_ids))[group_ids] < 0.5
        is_scored = ~is_removed[self.rows]
        if not is_scored.any():
            return
        was_correct = self._evaluate_without_rows(is_removed)[is_scored]
        is_correct = self._is_correct[is_scored]
        if _is_significant(is_correct, was_correct):
            accuracy = float(self._is_correct.mean())
            gain = float(is_correct.mean() - was_correct.mean())
            yield NextStep(StepKind.COLLECT_ROWS, accuracy - gain, accuracy, True, row_count=len(training.train_rows))

    def measure_label_review(self) -> Iterator[NextStep]:
        scores = score_training_rows(self._study.cache, self._run)
        review = select_rows_to_review(self._run, scores.rows, scores.log_scores)
        if not len(review.listed.rows):
            return
        is_removed = np.zeros(len(self._run.training.labels), bool)
        is_removed[review.listed.rows] = True
        if is_removed[self.rows].all():
            return
        step = self._build_step(StepKind.REVIEW_LABELS, self._evaluate_without_rows(is_removed))
        yield replace(step, row_count=len(review.listed.rows), has_class_overlap=review.has_class_overlap)

    def _build_step(self, kind: StepKind, is_correct: np.ndarray, settings: Settings | None = None) -> NextStep:
        is_significant = _is_significant(is_correct, self._is_correct)
        return NextStep(kind, float(self._is_correct.mean()), float(is_correct.mean()), is_significant, settings)

    def _build_merge_settings(self, pair: tuple[int, int]) -> Settings:
        """Return the settings in which the classes `pair` are one, and every other class keeps its display name."""
        model, dataset = self._run.model, self._run.training.dataset
        new_names = dict(zip(model.classes, model.display_names, strict=True))
        merged_name = " or ".join(model.display_names[index] for index in pair)
        new_names |= {model.classes[index]: merged_name for index in pair}
        file_classes = (dataset.unmapped or dataset).classes
        current_names = map_class_names(file_classes, self._settings.resolved_class_map)
        targets = {source: name and new_names[name] for source, name in zip(file_classes, current_names, strict=True)}
        class_map = {source: target for source, target in targets.items() if source != target}
        return self._settings.with_changes(class_map=class_map, class_names={})

    def _evaluate_settings(self, settings: Settings) -> np.ndarray:
        project = Project(self._study.fork(), "", self._settings, self._edits)
        project.apply_changes(settings)
        return _compute_correct_mask(project.study.run(project.settings, project.edits), self.rows)

    def _evaluate_without_rows(self, is_removed: np.ndarray) -> np.ndarray:
        """Score `rows` without the training rows in the mask `is_removed`, which keep their current result."""
        training, model = self._run.training, self._run.model
        is_train = training.edited_split.is_train & ~is_removed
        rows = np.flatnonzero(is_train)
        counts = SufficientStatistics.from_encoded(
            training.encoded.take_rows(rows), training.labels[rows], model.classes
        )
        training = replace(training, edited_split=replace(training.edited_split, is_train=is_train), counts=counts)
        is_correct = self._is_correct.copy()
        is_scored = is_train[self.rows]
        run = Run(training, replace(model, counts=counts, settings=model.settings_with_catch))
        is_correct[is_scored] = _compute_correct_mask(run, self.rows[is_scored])
        return is_correct


def _compute_correct_mask(run: Run, rows: np.ndarray) -> np.ndarray:
    scorer = LeaveOneOutScorer.from_rows(run, rows)
    return run.model.predict_classes(scorer.compute_calibrated_scores(run.model.calibration)) == scorer.labels


def _is_significant(is_correct: np.ndarray, was_correct: np.ndarray) -> bool:
    is_gain = np.count_nonzero(is_correct) > np.count_nonzero(was_correct)
    return bool(is_gain) and compute_mcnemar_p_value(is_correct, was_correct) < SIGNIFICANCE_LEVEL
