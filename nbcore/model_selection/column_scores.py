"""The leave-one-out value of each feature column: the model with that column alone, and the model without it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nbcore.numerics import compute_log, compute_posterior
from nbcore.training.cache import Cache, Dependencies, cached_query
from nbcore.training.leave_one_out.scorer import MAX_LOO_ROWS, LeaveOneOutScorer, build_loo_scorer
from nbcore.training.run import Run


@dataclass(frozen=True)
class ColumnScore:
    """Leave-one-out results of the textbook model, with no threshold."""

    # None stands for all text or count columns, which share one likelihood.
    column: str | None
    # The fraction of the class proportions' Brier score that the column alone removes; 0 if it removes none.
    importance: float
    accuracy_alone: float
    accuracy_without: float


@dataclass(frozen=True)
class ColumnScores:
    """The scores of all features on `row_count` training rows, in order of descending importance."""

    columns: tuple[ColumnScore, ...]
    row_count: int
    # With every feature, and of always predicting the majority class.
    accuracy: float
    baseline_accuracy: float


def _get_dependencies(run: Run, max_rows: int = MAX_LOO_ROWS, cache: Cache | None = None) -> Dependencies:
    settings = run.model.settings.with_changes(catch=None, threshold=None, class_names={}, column_names={})
    return run.training, settings, max_rows


@cached_query(depends_on=_get_dependencies)
def score_columns(run: Run, max_rows: int = MAX_LOO_ROWS, cache: Cache | None = None) -> ColumnScores:
    """Score each feature of `run`, which must have training rows, on a seeded sample of at most `max_rows` of them."""
    scorer = build_loo_scorer(run, max_rows, cache)
    labels = scorer.labels
    columns, term_list = zip(*_iter_log_likelihoods(scorer), strict=True)
    # Shape (columns, rows, classes).
    terms = np.stack(term_list)
    # A term can be -inf, so the sum of the other columns is built from both ends instead of by subtraction.
    other_terms = np.zeros_like(terms)
    other_terms[1:] += np.cumsum(terms[:-1], axis=0)
    other_terms[:-1] += np.cumsum(terms[:0:-1], axis=0)[::-1]
    log_class_counts = compute_log(scorer.folds.remaining_class_counts)
    # The complement model's uniform start belongs to its text; any other column is weighed against the class counts.
    column_log_prior = scorer.log_prior if run.model.has_prior else log_class_counts
    baseline_brier_score = compute_brier_score(log_class_counts, labels)
    scores = []
    for column, own_term, other_term in zip(columns, terms, other_terms, strict=True):
        is_text = column is None
        importance = 1 - compute_brier_score(log_class_counts + own_term, labels) / (baseline_brier_score or np.nan)
        scores.append(
            ColumnScore(
                column=column,
                # Rounding makes equally important columns tie, so that the stable sort keeps them in order.
                importance=round(float(np.fmax(importance, 0)), 9),
                accuracy_alone=_compute_accuracy(
                    (scorer.log_prior if is_text else column_log_prior) + own_term, labels
                ),
                accuracy_without=_compute_accuracy(
                    (column_log_prior if is_text else scorer.log_prior) + other_term, labels
                ),
            )
        )
    return ColumnScores(
        columns=tuple(sorted(scores, key=lambda score: -score.importance)),
        row_count=len(labels),
        accuracy=_compute_accuracy(scorer.log_prior + terms.sum(axis=0), labels),
        baseline_accuracy=float(np.bincount(labels).max() / len(labels)),
    )


def _iter_log_likelihoods(scorer: LeaveOneOutScorer) -> Iterator[tuple[str | None, np.ndarray]]:
    """Yield each feature with its held-out log likelihoods, of shape (rows, classes): text first, then file order."""
    if (text_terms := scorer.compute_text_terms()) is not None:
        yield None, text_terms.T
    column_terms = dict(scorer.iter_column_terms())
    yield from ((column, column_terms[column].T) for column in scorer.model.kinds if column in column_terms)


def _compute_accuracy(log_scores: np.ndarray, labels: np.ndarray) -> float:
    """A row that is impossible in every class counts as an error."""
    is_possible = log_scores[np.arange(len(labels)), labels] > -np.inf
    return float(np.mean((log_scores.argmax(axis=1) == labels) & is_possible))


def compute_brier_score(log_scores: np.ndarray, labels: np.ndarray) -> float:
    """Unlike log loss, the Brier score is bounded, so one outlier or overconfident row cannot dominate it."""
    errors = compute_posterior(log_scores)
    errors[np.arange(len(labels)), labels] -= 1
    return float(np.square(errors).sum() / len(labels))
