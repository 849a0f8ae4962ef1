"""Model parameters as functions of alpha and of the variance floor."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nbcore.model.classifier import Model
from nbcore.model.discrete import DiscreteLikelihood, compute_smoothed_probability
from nbcore.model.gaussian import GaussianLikelihood
from nbcore.training.cache import cached_query
from nbcore.training.run import Run

# The target count of the rare term: high enough to exclude typos, and low enough for alpha to have an effect.
_RARE_TERM_COUNT = 3.1
# Exceeds any log distance from `_RARE_TERM_COUNT`, so that terms with a zero count in some class rank first.
_NO_ZERO_COUNT_PENALTY = 100


@dataclass(frozen=True, eq=False)
class AlphaPath:
    """A term's smoothed `probabilities`, shape (2, alphas), in the `classes` where it is most and least frequent."""

    # The categorical column of which `term` is a value; None for a word.
    column: str | None
    term: str
    occurrence_count: int
    classes: tuple[int, int]
    probabilities: np.ndarray
    uniform_probability: float


@dataclass(frozen=True, eq=False)
class VarianceFloorPath:
    """A column's `standard_deviations`, shape (2, floors), in the `classes` with the lowest and highest variance.

    `floored_counts`, shape (floors,), is how many of the model's `gaussian_count` Gaussians each floor widens.
    """

    column: str
    classes: tuple[int, int]
    standard_deviations: np.ndarray
    floored_counts: np.ndarray
    gaussian_count: int


@cached_query(depends_on=lambda model, alphas: (model.counts, model.settings.with_changes(alpha=1.0), alphas))
def compute_alpha_paths(model: Model, alphas: Sequence[float]) -> dict[str, AlphaPath]:
    """Return the paths of a "rare" term with a zero count in some class and of the most "common" term.

    A key is omitted if the model has no such term.
    """
    likelihoods: list[tuple[str | None, DiscreteLikelihood]]
    if model.text_likelihood and model.text_likelihood.vocabulary_size:
        likelihoods = [(None, model.text_likelihood)]
    else:
        likelihoods = [item for item in model.category_likelihoods.items() if item[1].vocabulary_size]
    if not likelihoods:
        return {}
    column, likelihood = max(likelihoods, key=lambda item: item[1].vocabulary_size)
    trained_classes = np.flatnonzero(model.counts.class_counts)
    total_counts = np.where(likelihood.vocabulary_mask, likelihood.term_counts.total_counts, 0)
    has_zero_count = np.any([likelihood.term_counts.counts[index] == 0 for index in trained_classes], axis=0)
    costs = np.abs(np.log(np.maximum(total_counts, 1) / _RARE_TERM_COUNT)) + _NO_ZERO_COUNT_PENALTY * ~has_zero_count
    term_ids = {"rare": int(np.where(total_counts > 0, costs, np.inf).argmin()), "common": int(total_counts.argmax())}
    if term_ids["rare"] == term_ids["common"]:
        del term_ids["rare"]
    return {
        kind: _compute_alpha_path(likelihood, term_id, column, trained_classes, alphas)
        for kind, term_id in term_ids.items()
    }


def _compute_alpha_path(
    likelihood: DiscreteLikelihood,
    term_id: int,
    column: str | None,
    trained_classes: np.ndarray,
    alphas: Sequence[float],
) -> AlphaPath:
    numerators = likelihood.get_numerator_counts(np.array([term_id]))
    denominators = likelihood.denominator_counts[:, None]
    frequencies = (numerators / np.maximum(denominators, 1))[trained_classes, 0]
    class_pair = trained_classes[np.argsort(frequencies, kind="stable")[[-1, 0]]]
    return AlphaPath(
        column=column,
        term=likelihood.term_counts.vocabulary[term_id],
        occurrence_count=int(likelihood.term_counts.total_counts[term_id]),
        classes=(int(class_pair[0]), int(class_pair[1])),
        probabilities=compute_smoothed_probability(
            numerators[class_pair], denominators[class_pair], np.array(alphas), likelihood.outcome_count
        ),
        uniform_probability=1 / likelihood.outcome_count,
    )


@cached_query(depends_on=lambda run: (run.training, run.model.settings.with_changes(alpha=0.0)))
def find_zero_probability_rows(run: Run) -> tuple[np.ndarray, np.ndarray]:
    """Return the test rows whose true class has zero likelihood at alpha = 0, and a mask of those where all do."""
    training = run.training
    unsmoothed_model = Model(run.model.counts, run.model.settings.with_changes(alpha=0.0))
    is_zero = np.isneginf(unsmoothed_model.compute_log_scores(training.test_encoded))
    has_nonzero_prior = run.model.prior[training.test_labels] > 0
    indices = np.flatnonzero(is_zero[np.arange(len(is_zero)), training.test_labels] & has_nonzero_prior)
    return training.test_rows[indices], is_zero[indices].all(axis=1)


@cached_query(depends_on=lambda model, floors: (model.counts, floors))
def compute_variance_floor_path(model: Model, floors: Sequence[float]) -> VarianceFloorPath | None:
    """Return the path over ascending `floors` of the column that is floored first; None if all are constant."""
    used_columns = np.flatnonzero(model.gaussians.is_used)
    if not len(used_columns):
        return None
    moments = model.counts.moments
    trained_classes = np.flatnonzero(model.counts.class_counts)
    likelihoods = [GaussianLikelihood.from_moments(moments, floor) for floor in floors]
    variances = likelihoods[0].variance[trained_classes]
    min_variance_ratios = variances[:, used_columns].min(axis=0) / moments.pooled.variance[used_columns]
    column_index = used_columns[min_variance_ratios.argmin()]
    class_pair = trained_classes[np.argsort(variances[:, column_index], kind="stable")[[0, -1]]]
    return VarianceFloorPath(
        column=model.counts.number_columns[column_index],
        classes=(int(class_pair[0]), int(class_pair[1])),
        standard_deviations=np.sqrt([likelihood.variance[class_pair, column_index] for likelihood in likelihoods]).T,
        floored_counts=np.array([likelihood.is_floored[trained_classes].sum() for likelihood in likelihoods]),
        gaussian_count=len(trained_classes) * len(used_columns),
    )
