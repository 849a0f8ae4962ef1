"""Fitting of a `Calibration` by minimizing the log loss of exact leave-one-out terms."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nbcore.data.edits import EditedSplit
from nbcore.data.table import Dataset, Features
from nbcore.model.calibration import Calibration, floor_column_terms
from nbcore.model.classifier import Model
from nbcore.model.encoding import EncodedFeatures
from nbcore.training.cache import Cache, cached_query
from nbcore.training.duplicates import find_duplicate_groups
from nbcore.training.leave_one_out.scorer import LeaveOneOutScorer, build_loo_scorer
from nbcore.training.run import Run, TrainTestData

_MAX_COLUMN_WEIGHT = 3.0
_LOG_TEXT_SCALE_BOUNDS = (-10.0, 5.0)
_LENGTH_EXPONENT_BOUNDS = (-1.5, 0.5)
# The precisions of Gaussian priors that pull each parameter toward the textbook model, which matters on few rows.
_OFFSET_PRECISION = 0.5
_WEIGHT_PRECISION = 1.0
# Replaces a log term of -inf during the fit.
_MIN_LOG_TERM = -200.0
_MAX_ITERATIONS = 100
_RELATIVE_LOSS_TOLERANCE = 1e-6


class _Form(NamedTuple):
    """Which parameters are free."""

    has_offsets: bool = True
    shares_column_weight: bool = False


class _Fit(NamedTuple):
    # The summed log loss plus the parameter count (half of Akaike's criterion), which estimates the loss on new rows.
    penalized_loss: float
    calibration: Calibration


@dataclass(frozen=True, eq=False)
class _LooTerms:
    """Finite leave-one-out log terms, each relative to its row's best class, with classes on the second-last axis."""

    labels: np.ndarray
    log_prior: np.ndarray
    # None without a text column.
    text: np.ndarray | None
    log_token_counts: np.ndarray
    column_names: tuple[str, ...]
    # Shape (columns, classes, rows).
    columns: np.ndarray


def fit_calibration(run: Run, cache: Cache | None = None) -> Calibration:
    """Return the calibration of `run.model`, fitted on a seeded sample of at most MAX_LOO_ROWS training rows."""
    # Fitted against custom priors, the offsets would cancel them.
    model = Model(run.model.counts, run.model.settings.with_changes(priors="learnt"))
    terms = _collect_terms(build_loo_scorer(Run(run.training, model), cache=cache))
    if not len(terms.labels):
        return Calibration(model.settings.alpha, row_count=0)
    forms = [_Form()]
    if not terms.column_names:
        forms.append(_Form(has_offsets=False))
    elif len(terms.column_names) > 1:
        forms.append(_Form(shares_column_weight=True))
    return min((_fit_form(terms, form, model) for form in forms), key=lambda fit: fit.penalized_loss).calibration


def _get_calibration_dependencies(run: Run, _: Cache) -> tuple[object, ...]:
    unused_settings: dict[str, object] = {
        "priors": "learnt",
        "catch": None,
        "threshold": None,
        "max_error": None,
        "class_names": {},
        "calibrate": False,
    }
    return run.training, run.model.settings.with_changes(**unused_settings)


_query_calibration = cached_query(depends_on=_get_calibration_dependencies)(fit_calibration)


def get_calibrated_run(cache: Cache, run: Run) -> Run:
    """Return `run`, which has training rows, with a calibrated model and the `calibrate` setting on."""
    if run.model.calibration:
        return run
    return cache.query(_apply_calibration, run, cache.query(_query_calibration, run, cache))


@cached_query
def _apply_calibration(run: Run, calibration: Calibration) -> Run:
    settings = run.model.settings.with_changes(calibrate=True)
    # A review rule holds only for the scores that it was selected on.
    return Run(run.training, replace(run.model, settings=settings, calibration=calibration, review_rule=None))


def calibrate_model(model: Model, features: Features, encoded: EncodedFeatures, labels: np.ndarray) -> Model:
    """Return `model` with a calibration. The arguments are those of `build_training_run`."""
    return replace(model, calibration=fit_calibration(build_training_run(model, features, encoded, labels)))


def build_training_run(model: Model, features: Features, encoded: EncodedFeatures, labels: np.ndarray) -> Run:
    """Return a run without test rows. `encoded` holds the rows of `features` that have a label (not negative)."""
    is_labeled = labels >= 0
    labels = labels[is_labeled]
    messages = None if features.messages is None else features.messages.filter(is_labeled)
    # Folds need only the labels and the text that defines duplicates.
    text_features = Features(len(labels), {}, messages, np.empty((0, len(labels))))
    dataset = Dataset(pa.table({}), "", model.classes, labels, text_features, roles=(), deduplication_text=messages)
    is_train = np.ones(len(labels), bool)
    no_rows = np.empty(0, np.intp)
    training = TrainTestData(
        dataset=dataset,
        duplicate_group_ids=find_duplicate_groups(dataset),
        edited_split=EditedSplit(labels, is_train=is_train, is_test=~is_train),
        encoded=encoded,
        test_rows=no_rows,
        test_encoded=encoded.take_rows(no_rows),
        counts=model.counts,
    )
    return Run(training, model)


def _collect_terms(scorer: LeaveOneOutScorer) -> _LooTerms:
    # The only row of a class cannot be predicted without itself, whatever the weights.
    is_usable = np.isfinite(scorer.log_prior[np.arange(len(scorer.labels)), scorer.labels])

    def normalize_terms(log_terms: np.ndarray) -> np.ndarray:
        log_terms = np.ascontiguousarray(log_terms.compress(is_usable, axis=1))
        is_finite = np.isfinite(log_terms)
        max_terms = log_terms.max(axis=0, where=is_finite, initial=np.finfo(float).min)
        return np.subtract(log_terms, max_terms, out=np.full(log_terms.shape, _MIN_LOG_TERM), where=is_finite)

    text_terms = scorer.compute_text_terms()
    column_terms = {column: floor_column_terms(normalize_terms(terms)) for column, terms in scorer.iter_column_terms()}
    log_prior = normalize_terms(scorer.log_prior.T)
    return _LooTerms(
        labels=scorer.labels[is_usable],
        log_prior=log_prior,
        text=None if text_terms is None else normalize_terms(text_terms),
        log_token_counts=np.log(np.maximum(scorer.token_counts[is_usable], 1.0)),
        column_names=tuple(column_terms),
        columns=np.array(list(column_terms.values())).reshape(len(column_terms), *log_prior.shape),
    )


def _fit_form(terms: _LooTerms, form: _Form, model: Model) -> _Fit:
    """Fit by L-BFGS. The parameters are the log text scale, the length exponent, column weights and offsets."""
    from scipy.optimize import minimize

    class_count, row_count = terms.log_prior.shape
    true_indices = terms.labels.astype(np.intp) * row_count + np.arange(row_count)
    text = terms.text
    log_prior = terms.log_prior
    if text is not None and not form.has_offsets:
        text = text + log_prior
        log_prior = np.broadcast_to(0.0, log_prior.shape)
    columns = terms.columns.sum(axis=0, keepdims=True) if form.shares_column_weight else terms.columns
    flat_columns = columns.reshape(len(columns), class_count * row_count)
    # Centering makes the scale and the exponent nearly independent, so the fit converges sooner.
    mean_log_length = terms.log_token_counts.mean()
    log_lengths = terms.log_token_counts - mean_log_length
    offset_count = class_count if form.has_offsets else 0
    weights = slice(2, 2 + len(columns))
    offsets = slice(weights.stop, None)
    prior_means = np.concatenate([[0, 0], np.ones(len(columns)), np.zeros(offset_count)])
    precisions = np.repeat([_WEIGHT_PRECISION, _OFFSET_PRECISION], [weights.stop, offset_count])
    # The optimizer works on parameters × `scales`, in which the loss has about equal curvature along every axis.
    class_fractions = (np.bincount(terms.labels, minlength=class_count)[:offset_count] + 1) / row_count
    column_scales = np.sqrt(np.clip(np.abs(flat_columns).mean(axis=1), 0.01, None))
    scales = np.concatenate([[1, 0.5], column_scales, np.sqrt(class_fractions / 2)])

    def compute_loss_and_gradient(scaled_parameters: np.ndarray) -> tuple[float, np.ndarray]:
        parameters = scaled_parameters / scales
        scores = log_prior + (parameters[weights] @ flat_columns).reshape(log_prior.shape)
        if offset_count:
            scores += parameters[offsets, None]
        if text is not None:
            text_weights = np.exp(parameters[0] + parameters[1] * log_lengths)
            scores += text_weights * text
        scores -= scores.max(axis=0)
        true_scores = scores.take(true_indices)
        residuals = np.exp(scores, out=scores)
        normalizers = residuals.sum(axis=0)
        residuals /= normalizers
        residuals.put(true_indices, residuals.take(true_indices) - 1)
        deviations = parameters - prior_means
        gradient = precisions * deviations
        loss = (np.log(normalizers) - true_scores).sum() + gradient @ deviations / 2
        gradient[weights] += flat_columns @ residuals.reshape(-1)
        gradient[offsets] += residuals.sum(axis=1)[:offset_count]
        if text is not None:
            row_gradients = np.einsum("kr,kr->r", residuals, text) * text_weights
            gradient[:2] += row_gradients.sum(), row_gradients @ log_lengths
        return loss / row_count, gradient / scales / row_count

    bounds = [
        _LOG_TEXT_SCALE_BOUNDS,
        _LENGTH_EXPONENT_BOUNDS,
        *[(0, _MAX_COLUMN_WEIGHT)] * len(columns),
        *[(-np.inf, np.inf)] * offset_count,
    ]
    # Starting from halved weights avoids the flat region where every posterior is 0 or 1.
    start = np.concatenate([[0 if text is None else np.log(0.5), 0], prior_means[2:] / 2])
    result = minimize(
        compute_loss_and_gradient,
        start * scales,
        jac=True,
        method="L-BFGS-B",
        bounds=np.array(bounds) * scales[:, None],
        options={"maxiter": _MAX_ITERATIONS, "ftol": _RELATIVE_LOSS_TOLERANCE},
    )
    parameters = result.x / scales
    column_weights = np.broadcast_to(parameters[weights], len(terms.column_names))
    calibration = Calibration(
        alpha=model.settings.alpha,
        row_count=row_count,
        text_scale=float(np.exp(parameters[0] - parameters[1] * mean_log_length)),
        length_exponent=float(parameters[1]),
        scales_prior=not form.has_offsets,
        column_weights=dict(zip(terms.column_names, column_weights.tolist(), strict=True)),
        class_offsets=dict(zip(model.classes[:offset_count], parameters[offsets].tolist(), strict=True)),
    )
    # The offsets are determined only up to a common constant.
    parameter_count = len(columns) + max(offset_count - 1, 0)
    return _Fit(result.fun * row_count + parameter_count, calibration)
