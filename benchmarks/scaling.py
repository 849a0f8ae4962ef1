"""Ten times the rows, words or classes, and each tokenizer option at ten times the size: time and memory."""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import csv

from benchmarks.harness import measure_min_time, measure_process, report_cost_ratio
from nbcore import Settings, Study
from tests.support.synthetic import generate_messages

TOKENIZER_OPTIONS: dict[str, Any] = {
    "tokenizer": "classic",
    "pairs": True,
    "ngrams": [3, 4],
    "stem": "english",
    "stop_words": "en",
    "min_count": 3,
    "once": True,
    "fold": True,
}


def measure_time_and_memory(table: pa.Table, options: dict[str, Any]) -> tuple[float, float]:
    """Seconds from file to score without the imports, which would hide the growth; and the process's peak memory."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "rows.csv")
        settings_path = Path(directory, "settings.json")
        settings = Settings.from_dict(options)
        csv.write_csv(table, path)
        settings_path.write_text(json.dumps(options))
        seconds = measure_min_time(lambda: Study.of_path(path, settings).run(settings).evaluation)
        return seconds, measure_process(
            [sys.executable, "-m", "nbcore", "evaluate", path, "--settings", settings_path], 1
        )[1]


def compare_scaling(name: str, base_table: pa.Table, scaled_table: pa.Table, options: dict[str, Any]) -> None:
    base_cost, scaled_cost = (
        measure_time_and_memory(base_table, options),
        measure_time_and_memory(scaled_table, options),
    )
    report_cost_ratio(f"{name}: time", scaled_cost[0], base_cost[0], 12)
    report_cost_ratio(f"{name}: memory", scaled_cost[1], base_cost[1], 12, "MB")


def main() -> None:
    base_table = generate_messages(100_000, class_count=10)
    compare_scaling("ten times the rows", base_table, generate_messages(1_000_000, class_count=10), {})
    compare_scaling(
        "ten times the words", base_table, generate_messages(100_000, class_count=10, mean_word_count=150), {}
    )
    compare_scaling("ten times the classes", base_table, generate_messages(100_000, class_count=100), {})
    base_table, scaled_table = generate_messages(20_000), generate_messages(200_000)
    for name, value in TOKENIZER_OPTIONS.items():
        compare_scaling(f"{name}={value}, ten times the rows", base_table, scaled_table, {name: value})
