"""Selection of the two numeric columns that the probability map shows."""

from itertools import combinations

import numpy as np

from nbcore.errors import InputError
from nbcore.formatting.strings import format_list, quote_text
from nbcore.inspection.feature_importance import rank_columns
from nbcore.model.classifier import Model
from nbcore.model.parameters import is_column_used
from nbcore.model_selection.column_scores import compute_brier_score
from nbcore.numerics import compute_log
from nbcore.training.leave_one_out.scorer import build_loo_scorer
from nbcore.training.run import Run, TrainTestData

_MAX_CANDIDATE_COLUMNS = 12
# Limits on the rows, and on classes × rows, that score each pair.
_MAX_EVALUATION_ROWS = 2000
_MAX_EVALUATION_CELLS = 40_000


def list_axis_columns(model: Model) -> list[str]:
    """Return the numeric columns that are not constant in the training rows."""
    return [column for column, kind in model.kinds.items() if kind == "number" and is_column_used(model, column)]


def select_axis_columns(
    model: Model, training: TrainTestData | None, x: str | None = None, y: str | None = None
) -> tuple[str, str]:
    """Validate the axis columns `x` and `y`, and select any that is None.

    Selection minimizes the leave-one-out Brier score or, without training rows, maximizes column importance.
    """
    axis_columns = list_axis_columns(model)
    if len(axis_columns) < 2:
        raise InputError(
            f"A map needs two number columns that vary, but this model has {len(axis_columns)}; "
            "train on a table with at least two."
        )
    for name, column in (("x", x), ("y", y)):
        if column is not None and column not in axis_columns:
            raise InputError(
                f"{name} is {quote_text(str(column))}, which is not a number column that varies; "
                f"choose from {format_list(axis_columns, 20)}."
            )
    if x is not None and y is not None:
        if x == y:
            raise InputError(f"x and y are both {quote_text(x)}; choose two different columns.")
        return x, y
    candidates = set(axis_columns) - {x, y}
    if training is None or not training.has_training_rows:
        return _list_pairs([column for column, _ in rank_columns(model) if column in candidates], x, y)[0]
    row_count = max(min(_MAX_EVALUATION_ROWS, _MAX_EVALUATION_CELLS // len(model.classes)), 1)
    scorer = build_loo_scorer(Run(training, model), row_count)
    terms = dict(scorer.iter_column_terms())
    log_class_counts = compute_log(scorer.folds.remaining_class_counts)

    def compute_loss(*columns: str) -> float:
        log_likelihood = np.sum([terms[column] for column in columns], axis=0)
        return compute_brier_score(log_class_counts + log_likelihood.T, scorer.labels)

    ranked_columns = sorted((column for column in axis_columns if column in candidates), key=compute_loss)
    return min(_list_pairs(ranked_columns, x, y), key=lambda pair: compute_loss(*pair))


def _list_pairs(ranked_columns: list[str], x: str | None, y: str | None) -> list[tuple[str, str]]:
    """Return the pairs that complete `x` and `y` from the start of `ranked_columns`, the best-ranked pair first."""
    columns = ranked_columns[:_MAX_CANDIDATE_COLUMNS]
    if x is None and y is None:
        return list(combinations(columns, 2))
    return [(x or column, y or column) for column in columns]
