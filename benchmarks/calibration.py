"""Calibration: test log loss and accuracy over five seeds, and log loss and time against CalibratedClassifierCV."""

import statistics
import time
from typing import NamedTuple

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import MultinomialNB

from benchmarks.harness import REAL_DATA_DIRECTORY, measure_min_time, report_cost_ratio, report_speedup
from benchmarks.text import TEXT_FILES
from nbcore import Settings, Study
from nbcore.data.table import RawTable
from nbcore.metrics.probability_scores import compute_log_loss
from nbcore.training.calibration import fit_calibration
from nbcore.training.run import Run
from tests.support.synthetic import generate_messages


class Goal(NamedTuple):
    max_log_loss: float
    min_accuracy: float


GOALS = {
    "SMSSpamCollection": Goal(0.06, 0.98),
    "banking77_train.csv": Goal(0.60, 0.835),
    "airline_tweets.csv": Goal(0.54, 0.78),
    "adult.data": Goal(0.32, 0.85),
    "Telco-Customer-Churn.csv": Goal(0.44, 0.785),
    "spambase.data": Goal(0.30, 0.89),
}
SETTINGS_BY_FILE = {"airline_tweets.csv": Settings(label="airline_sentiment", features=("text",))}
SEEDS = range(5)
MAX_FIT_SECONDS = 1.0
MAX_LOG_LOSS_RATIO = 0.9
MAX_FOLD_COUNT = 5


def build_runs(file_name: str) -> list[tuple[Run, Run]]:
    """Return the textbook run and the calibrated run of each seed."""
    settings = SETTINGS_BY_FILE.get(file_name, Settings())
    study = Study.of_path(REAL_DATA_DIRECTORY / file_name, settings)
    return [
        (study.run(settings.with_changes(seed=seed)), study.run(settings.with_changes(seed=seed, calibrate=True)))
        for seed in SEEDS
    ]


def compute_mean_metrics(runs: tuple[Run, ...]) -> np.ndarray:
    """Return the mean log loss and the mean accuracy of `runs`."""
    return np.array([(run.log_loss, run.evaluation.accuracy) for run in runs]).mean(axis=0)


def benchmark_goal(file_name: str, goal: Goal) -> None:
    textbook_runs, calibrated_runs = zip(*build_runs(file_name), strict=True)
    textbook_loss, textbook_accuracy = compute_mean_metrics(textbook_runs)
    loss, accuracy = compute_mean_metrics(calibrated_runs)
    seconds = measure_min_time(lambda: fit_calibration(textbook_runs[0]))
    is_met = loss <= goal.max_log_loss and accuracy >= goal.min_accuracy and seconds < MAX_FIT_SECONDS
    print(
        f"{file_name:26} log loss {textbook_loss:.3f} → {loss:.3f}  accuracy {textbook_accuracy:.3f} → {accuracy:.3f}  "
        f"{seconds:.2f} s  goal: {goal.max_log_loss}, {goal.min_accuracy}, 1 s{'' if is_met else '  MISSED'}",
        flush=True,
    )


def evaluate_peer(run: Run, method: str) -> tuple[float, float]:
    """Return the test log loss and the fit time of CalibratedClassifierCV, on the terms and the split of `run`."""
    training = run.training
    assert training.encoded.term_lists
    matrix = training.encoded.term_lists.to_count_matrix()[:, run.model.required_text_likelihood.vocabulary_mask]
    train_matrix, train_labels = matrix[training.train_rows], training.labels[training.train_rows]
    fold_count = min(MAX_FOLD_COUNT, int(run.model.counts.class_counts.min()))
    folds = StratifiedKFold(fold_count, shuffle=True, random_state=0)
    start = time.perf_counter()
    peer = CalibratedClassifierCV(MultinomialNB(), method=method, cv=folds).fit(train_matrix, train_labels)
    seconds = time.perf_counter() - start
    return compute_log_loss(peer.predict_proba(matrix[training.test_rows]), training.test_labels), seconds


def benchmark_against_peer(file_name: str) -> tuple[float, float]:
    """Return our mean log loss and that of the peer's better method. Time is against the peer's faster method."""
    textbook_runs, calibrated_runs = zip(*build_runs(file_name), strict=True)
    # Shape (methods, seeds, 2).
    results = np.array([[evaluate_peer(run, method) for run in textbook_runs] for method in ("sigmoid", "isotonic")])
    loss, _ = compute_mean_metrics(calibrated_runs)
    peer_loss = results[..., 0].mean(axis=1).min()
    report_cost_ratio(f"{file_name}, log loss", loss, peer_loss, unit="nats")
    seconds = measure_min_time(lambda: fit_calibration(textbook_runs[0]), len(SEEDS))
    report_speedup(f"{file_name}, fit", seconds, results[..., 1].min(), 1)
    return loss, peer_loss


def main() -> None:
    if REAL_DATA_DIRECTORY.is_dir():
        for file_name, goal in GOALS.items():
            benchmark_goal(file_name, goal)
        losses = zip(*map(benchmark_against_peer, [*TEXT_FILES, "airline_tweets.csv"]), strict=True)
        loss, peer_loss = map(statistics.geometric_mean, losses)
        report_cost_ratio("log loss, geometric mean of the text files", loss, peer_loss, MAX_LOG_LOSS_RATIO, "nats")
    run = Study(RawTable(generate_messages(1_000_000))).run(Settings())
    seconds = measure_min_time(lambda: fit_calibration(run))
    print(f"1,000,000 messages: {seconds:.2f} s, on a sample of {fit_calibration(run).row_count:,} rows")
