"""Fifty values of alpha by exact leave-one-out, against five-fold GridSearchCV on the same vectorised rows."""

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB

from benchmarks.harness import REAL_DATA_DIRECTORY, measure_interleaved, report_speedup
from nbcore.model_selection.validation_curve import compute_validation_curve
from nbcore.settings import Settings
from nbcore.training.leave_one_out.scorer import build_loo_scorer
from nbcore.training.study import Study

ALPHAS = np.geomspace(0.001, 100, 50).tolist()


def main() -> None:
    _compare_with_grid_search("sms_5572.csv", 20)
    _compare_with_grid_search("banking77_train.csv", 6)


def _compare_with_grid_search(name: str, goal: float) -> None:
    run = Study.of_path(REAL_DATA_DIRECTORY / name, Settings()).run(Settings())
    training, rows = run.training, run.training.train_rows
    assert training.encoded.term_lists and not build_loo_scorer(run).is_sample
    matrix = training.encoded.term_lists.take_rows(rows).to_count_matrix()
    matrix = matrix[:, np.unique(matrix.indices)]
    search = GridSearchCV(MultinomialNB(), {"alpha": ALPHAS}, cv=5, refit=False)
    labels = training.labels[rows]
    times = measure_interleaved(
        lambda: compute_validation_curve(build_loo_scorer(run), "alpha", ALPHAS), lambda: search.fit(matrix, labels), 7
    )
    report_speedup(f"50 alphas, {name}", *times, goal)
