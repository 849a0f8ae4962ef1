"""Test accuracy after the search against logistic regression on the real files, on the same splits."""

import math
from collections.abc import Sequence

import numpy as np

from benchmarks.harness import REAL_DATA_DIRECTORY
from benchmarks.tuning import LABEL_COLUMNS
from nbcore.model_selection.baseline_models import fit_baseline
from nbcore.model_selection.search.runner import HyperparameterSearch
from nbcore.settings import Settings
from nbcore.training.study import Study

MAX_ACCURACY_DEFICIT = 0.01


def measure_accuracies(study: Study, settings: Settings) -> tuple[float, float]:
    """Return the test accuracy of the tuned model, and of logistic regression on the default terms."""
    search = HyperparameterSearch(study, settings)
    for _ in search.iter_steps(math.inf):
        pass
    run = study.run(settings)
    posterior = fit_baseline(run, "logistic_regression", math.inf, cross_validates=False).test_posterior
    return search.build_result().selected_metrics.accuracy, np.mean(
        posterior.argmax(axis=1) == run.training.test_labels
    )


def main(seeds: Sequence[int] = (0,)) -> None:
    label_columns = LABEL_COLUMNS | {"airline_tweets.csv": "airline_sentiment"}
    for path in sorted(path for path in REAL_DATA_DIRECTORY.iterdir() if "readme" not in path.name.lower()):
        settings = Settings(label=label_columns.get(path.name))
        study = Study.of_path(path, settings)
        tuned, peer = np.mean([measure_accuracies(study, settings.with_changes(seed=seed)) for seed in seeds], axis=0)
        verdict = "  MISSED" if tuned < peer - MAX_ACCURACY_DEFICIT else ""
        print(
            f"{path.name:32} tuned {tuned:.3f}  logistic regression {peer:.3f}  goal: within 0.01{verdict}", flush=True
        )
