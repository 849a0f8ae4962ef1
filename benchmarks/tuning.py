"""What the search for the best settings gains on the real files: mean test accuracy over five seeds, and its time."""

import time

import numpy as np

from benchmarks.harness import REAL_DATA_DIRECTORY
from nbcore.model_selection.search.runner import HyperparameterSearch
from nbcore.settings import Settings
from nbcore.training.study import Study

TARGET_ACCURACIES = {
    "sib200_bul_Cyrl_train.tsv": 0.68,
    "ru_chatbot_intents_train.csv": 0.68,
    "banking77_train.csv": 0.875,
}
LABEL_COLUMNS = {"titanic.csv": "Survived", "agaricus-lepiota.data": "column_1"}


def main() -> None:
    for path in sorted(path for path in REAL_DATA_DIRECTORY.iterdir() if "readme" not in path.name.lower()):
        settings = Settings(label=LABEL_COLUMNS.get(path.name))
        study = Study.of_path(path, settings)
        results = []
        for seed in range(5):
            start = time.perf_counter()
            search = HyperparameterSearch(study, settings.with_changes(seed=seed))
            for _ in search.iter_steps():
                pass
            result = search.build_result()
            results.append(
                (result.baseline_metrics.accuracy, result.selected_metrics.accuracy, time.perf_counter() - start)
            )
        baseline_accuracies, tuned_accuracies, seconds = np.array(results).T
        goal = TARGET_ACCURACIES.get(
            path.name, baseline_accuracies.mean() - 0.01 if study.get_dataset(settings).row_count >= 1000 else None
        )
        goal_text = f"  goal: {goal:.3f}{'  MISSED' if tuned_accuracies.mean() < goal else ''}" if goal else ""
        means = f"defaults {baseline_accuracies.mean():.3f}  tuned {tuned_accuracies.mean():.3f}"
        print(f"{path.name:32} {means}  at most {seconds.max():4.1f} s{goal_text}", flush=True)
