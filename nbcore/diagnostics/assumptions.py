"""Violations of the Gaussian and independence assumptions, and the test metrics of treating a column differently."""

from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto
from typing import Literal, NamedTuple

import numpy as np

from nbcore.metrics.classification import ClassificationMetrics
from nbcore.model.classifier import Model
from nbcore.model.counts import SufficientStatistics
from nbcore.model.encoding import EncodedFeatures
from nbcore.model.parameters import select_largest_classes
from nbcore.settings import Settings, TransformName
from nbcore.text.ragged_array import RaggedArray
from nbcore.text.term_lists import TermLists
from nbcore.training.cache import Cache, cached_query
from nbcore.training.rows import get_raw_column_values, sample_rows
from nbcore.training.run import Run, TrainTestData

# A transform, or "out" to exclude the column.
ColumnTreatment = TransformName | Literal["out"]

_MAX_ROWS_PER_CLASS = 4000
_MAX_VALUES_PER_CLASS = 400_000
_MAX_CORRELATION_COLUMNS = 200
# Smaller samples are too noisy to estimate a distribution's shape or a correlation.
_MIN_SAMPLE_SIZE = 15
_SKEWNESS_THRESHOLD = 1.0
_CORRELATION_THRESHOLD = 0.8
# The best binary split explains 64% of the variance of a normal distribution, and 75% of that of a uniform one.
_BIMODALITY_THRESHOLD = 0.77
# Divided by the square root of the sample size and added to the threshold, to allow for sampling error.
_BIMODALITY_MARGIN = 0.35
# A split that isolates a smaller fraction of the values has found outliers, not a mode.
_MIN_MODE_FRACTION = 0.15
# Subtracting a log likelihood below this from a score would lose the precision of the other terms.
_MIN_SUBTRACTABLE_LOG_LIKELIHOOD = -1e3


class FindingKind(Enum):
    """The way in which a column violates the model's assumptions."""

    CONSTANT = auto()
    ZERO_VARIANCE = auto()
    BELOW_VARIANCE_FLOOR = auto()
    BIMODAL = auto()
    SKEWED = auto()
    CORRELATED = auto()


class AssumptionViolation(NamedTuple):
    """One violation, in one column or (for CORRELATED) a pair, with the treatments that may correct it."""

    kind: FindingKind
    columns: tuple[str, ...]
    # The classes in which the assumption fails.
    class_indices: tuple[int, ...]
    treatments: tuple[ColumnTreatment, ...]
    # The skewness for SKEWED and Pearson's r for CORRELATED, in the class where its magnitude is largest.
    statistic: float = 0.0


def find_variance_violations(model: Model) -> list[AssumptionViolation]:
    """Find constant columns, and classes whose variance was raised to the floor. No training rows are needed."""
    gaussians = model.gaussians
    is_trained = model.counts.class_counts > 0
    violations = []
    for column_index in np.flatnonzero(~gaussians.is_used | gaussians.is_floored.any(axis=0)):
        columns = (model.counts.number_columns[column_index],)
        if not gaussians.is_used[column_index]:
            violations.append(AssumptionViolation(FindingKind.CONSTANT, columns, class_indices=(), treatments=()))
        elif floored_classes := np.flatnonzero(gaussians.is_floored[:, column_index] & is_trained).tolist():
            has_variance = model.counts.moments.m2[floored_classes, column_index].any()
            kind = FindingKind.BELOW_VARIANCE_FLOOR if has_variance else FindingKind.ZERO_VARIANCE
            violations.append(AssumptionViolation(kind, columns, tuple(floored_classes), treatments=("bins", "out")))
    return violations


@cached_query(depends_on=lambda model, training: (training, model.counts))
def find_distribution_violations(model: Model, training: TrainTestData) -> list[AssumptionViolation]:
    """Find bimodal, skewed and correlated numeric columns in a sample of the largest classes' training rows."""
    column_count = len(training.encoded.number_columns)
    if not column_count:
        return []
    class_indices = select_largest_classes(model)
    correlation_size = min(column_count, _MAX_CORRELATION_COLUMNS)
    max_rows = min(_MAX_ROWS_PER_CLASS, _MAX_VALUES_PER_CLASS // column_count)
    is_bimodal = np.zeros((len(class_indices), column_count), bool)
    skewness = np.zeros((len(class_indices), column_count))
    correlations = np.zeros((len(class_indices), correlation_size, correlation_size))
    train_labels = training.labels[training.train_rows]
    for class_position, class_index in enumerate(class_indices):
        rows = sample_rows(training.train_rows[train_labels == class_index], max_rows)
        values = training.encoded.numbers[:, rows]
        standardized = np.full(values.shape, np.nan)
        for column_index, is_present in enumerate(~np.isnan(values)):
            sample = values[column_index, is_present]
            if len(sample) >= _MIN_SAMPLE_SIZE and np.ptp(sample) > 0:
                z_scores = _standardize_values(sample)
                standardized[column_index, is_present] = z_scores
                is_bimodal[class_position, column_index] = _is_bimodal(z_scores)
                skewness[class_position, column_index] = _compute_significant_skewness(z_scores)
        correlations[class_position] = _compute_correlations(standardized[:correlation_size])
    return [
        *_find_non_gaussian_columns(model, class_indices, is_bimodal, skewness),
        *_find_correlated_columns(model, class_indices, correlations),
    ]


def _standardize_values(values: np.ndarray) -> np.ndarray:
    # Dividing by the range first prevents overflow and underflow in the variance.
    scaled = (values - values.mean()) / np.ptp(values)
    return scaled / scaled.std()


def _is_bimodal(z_scores: np.ndarray) -> bool:
    sample_size = len(z_scores)
    lower_counts = np.arange(1, sample_size)
    explained_variance = np.cumsum(np.sort(z_scores))[:-1] ** 2 / (lower_counts * (sample_size - lower_counts))
    best_split = explained_variance.argmax()
    is_separated = explained_variance[best_split] > _BIMODALITY_THRESHOLD + _BIMODALITY_MARGIN / np.sqrt(sample_size)
    is_balanced = _MIN_MODE_FRACTION <= lower_counts[best_split] / sample_size <= 1 - _MIN_MODE_FRACTION
    return bool(is_separated and is_balanced)


def _compute_significant_skewness(z_scores: np.ndarray) -> float:
    """Return the skewness, or 0 if it is within `_SKEWNESS_THRESHOLD` or three standard errors of 0."""
    skewness = float(np.mean(z_scores * z_scores * z_scores))
    standard_error = np.sqrt(6 / len(z_scores))
    return skewness if abs(skewness) > max(_SKEWNESS_THRESHOLD, 3 * standard_error) else 0.0


def _compute_correlations(z_scores: np.ndarray) -> np.ndarray:
    """Return pairwise-complete Pearson's r for `z_scores` (columns, rows), or 0 for a pair with too few rows."""
    is_present = (~np.isnan(z_scores)).astype(float)
    values = np.nan_to_num(z_scores)
    row_counts = is_present @ is_present.T
    sums = values @ is_present.T
    # Variances and covariances are multiplied by row_counts², which cancels.
    variances = row_counts * (values**2 @ is_present.T) - sums**2
    covariances = row_counts * (values @ values.T) - sums * sums.T
    is_defined = (row_counts >= _MIN_SAMPLE_SIZE) & (np.minimum(variances, variances.T) > 1e-6)
    return covariances / np.sqrt(np.where(is_defined, variances * variances.T, np.inf))


def _find_non_gaussian_columns(
    model: Model, class_indices: list[int], is_bimodal: np.ndarray, skewness: np.ndarray
) -> Iterator[AssumptionViolation]:
    """`is_bimodal` and `skewness` have shape (len(class_indices), columns)."""

    def select_classes(mask: np.ndarray) -> tuple[int, ...]:
        return tuple(np.compress(mask, class_indices).tolist())

    for column, bimodal_mask, class_skewness in zip(model.counts.number_columns, is_bimodal.T, skewness.T, strict=True):
        if bimodal_mask.any():
            yield AssumptionViolation(FindingKind.BIMODAL, (column,), select_classes(bimodal_mask), ("bins", "out"))
        elif class_skewness.any():
            extreme_skewness = float(class_skewness[np.abs(class_skewness).argmax()])
            yield AssumptionViolation(
                kind=FindingKind.SKEWED,
                columns=(column,),
                class_indices=select_classes(np.sign(class_skewness) == np.sign(extreme_skewness)),
                treatments=("bins", "out") if column in model.counts.transforms else ("log", "bins", "out"),
                statistic=extreme_skewness,
            )


def _find_correlated_columns(
    model: Model, class_indices: list[int], correlations: np.ndarray
) -> Iterator[AssumptionViolation]:
    """Yield the most correlated pairs, at most as many as there are columns. `correlations` is indexed by class."""
    magnitudes = np.triu(np.abs(correlations).max(axis=0), k=1)
    pairs = sorted(np.argwhere(magnitudes >= _CORRELATION_THRESHOLD).tolist(), key=lambda pair: -magnitudes[*pair])
    for first, second in pairs[: len(magnitudes)]:
        class_correlations = correlations[:, first, second]
        class_position = np.abs(class_correlations).argmax()
        yield AssumptionViolation(
            kind=FindingKind.CORRELATED,
            columns=(model.counts.number_columns[first], model.counts.number_columns[second]),
            class_indices=(class_indices[class_position],),
            treatments=("out",),
            statistic=float(class_correlations[class_position]),
        )


def apply_column_treatment(model: Model, settings: Settings, column: str, treatment: ColumnTreatment) -> Settings:
    """Return `settings` with `column` of `model` transformed or excluded, as `treatment` specifies."""
    transforms = {name: transform for name, transform in settings.shapes.items() if name != column}
    if treatment == "out":
        return settings.with_changes(shapes=transforms, features=tuple(name for name in model.kinds if name != column))
    return settings.with_changes(shapes=transforms if treatment == "bell" else transforms | {column: treatment})


def evaluate_column_treatment(cache: Cache, run: Run, column: str, treatment: ColumnTreatment) -> ClassificationMetrics:
    """Return the test metrics that `run` would have with `treatment` applied to `column`, memoized in `cache`."""
    memo = cache.query(_create_treatment_memo, run)
    if (column, treatment) not in memo:
        replacement = None if treatment == "out" else cache.query(refit_column, run.training, column, treatment)
        memo[column, treatment] = evaluate_column_replacement(run, column, replacement)
    return memo[column, treatment]


@cached_query
def _create_treatment_memo(_run: Run) -> dict[tuple[str, ColumnTreatment], ClassificationMetrics]:
    """Return an empty memo. With one cache entry for each column instead, each could keep an old run in memory."""
    return {}


@cached_query(partition_by=lambda training, column, transform: transform)
def refit_column(
    training: TrainTestData, column: str, transform: TransformName
) -> tuple[SufficientStatistics, EncodedFeatures]:
    """Return the training statistics and the encoded test rows of the numeric `column` alone, under `transform`."""

    def encode_column(rows: np.ndarray) -> EncodedFeatures:
        return EncodedFeatures(
            row_count=len(rows),
            kinds={column: "number"},
            term_lists=None,
            number_columns=(column,),
            numbers=get_raw_column_values(training, column, rows)[None],
            categories={},
            transforms={},
        )

    train_encoded = encode_column(training.train_rows)
    transforms = train_encoded.fit_transforms({column: transform}, slice(None))
    counts = SufficientStatistics.from_encoded(
        train_encoded.apply_transforms(transforms), training.labels[training.train_rows], training.counts.classes
    )
    return counts, encode_column(training.test_rows).apply_transforms(transforms)


def evaluate_column_replacement(
    run: Run, column: str, replacement: tuple[SufficientStatistics, EncodedFeatures] | None
) -> ClassificationMetrics:
    """Return the test metrics with `column` replaced by a result of `refit_column`, or excluded for None.

    No other column is refitted, so `run` must not be calibrated.
    """
    assert run.model.calibration is None
    model = run.model
    test_encoded = run.training.test_encoded
    log_likelihood = model.compute_column_log_likelihood(column, test_encoded.get_column_values(column))
    # Rows in which the column's term is -inf or dominant are scored again without it.
    rescored_rows = np.flatnonzero((log_likelihood < _MIN_SUBTRACTABLE_LOG_LIKELIHOOD).any(axis=0))
    log_likelihood[:, rescored_rows] = 0
    scores = run.test_scores - log_likelihood.T
    scores[rescored_rows] = model.compute_log_scores(_mask_column(test_encoded.take_rows(rescored_rows), column))
    if replacement:
        counts, replacement_encoded = replacement
        column_model = Model(counts, model.settings)
        scores += column_model.compute_column_log_likelihood(column, replacement_encoded.get_column_values(column)).T
    return ClassificationMetrics.from_predictions(
        run.training.test_labels, model.predict_classes(scores), len(model.classes)
    )


def _mask_column(encoded: EncodedFeatures, column: str) -> EncodedFeatures:
    """Return `encoded` with every value of `column` missing."""
    if column in encoded.categories:
        empty_rows = RaggedArray.from_codes(np.full(encoded.row_count, -1))
        term_lists = TermLists(encoded.categories[column].vocabulary, empty_rows)
        return replace(encoded, categories=encoded.categories | {column: term_lists})
    is_masked = np.equal(encoded.number_columns, column)
    return replace(encoded, numbers=np.where(is_masked[:, None], np.nan, encoded.numbers))
