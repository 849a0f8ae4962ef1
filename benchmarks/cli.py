"""`nbexplain evaluate` as a whole process, against a pandas and scikit-learn script."""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from benchmarks.harness import REAL_DATA_DIRECTORY, measure_process, report_cost_ratio, report_speedup
from benchmarks.text import TEXT_FILES, WORD_VECTORIZER_OPTIONS
from tests.support.synthetic import generate_messages

_NO_HEADER = {"header": None}
# Each file's label column, its text column and the options for pandas' reader.
FILE_OPTIONS: dict[str, tuple[int, int | None, dict[str, Any]]] = {
    "SMSSpamCollection": (0, 1, {**_NO_HEADER, "sep": "\t", "quoting": 3}),
    "sms_5572.csv": (0, 1, {}),
    "spam.csv": (0, 1, {"encoding": "cp1252"}),
    "yelp_labelled.txt": (1, 0, {**_NO_HEADER, "sep": "\t"}),
    "banking77_train.csv": (1, 0, {}),
    "ru_chatbot_intents_train.csv": (1, 0, {}),
    "sib200_bul_Cyrl_train.tsv": (1, 2, {"sep": "\t"}),
    "waimai_10k.csv": (0, 1, {}),
    "wisesight_test.jsonl": (0, 1, {"lines": True}),
    "AJGT.xlsx": (2, 1, {"engine": "calamine"}),
    "Iris.csv": (5, None, {}),
    "iris.data": (4, None, _NO_HEADER),
    "penguins.csv": (0, None, {}),
    "wine.data": (0, None, _NO_HEADER),
    "winequality-red.csv": (11, None, {"sep": ";"}),
    "titanic.csv": (0, None, {"usecols": [1, 2, 4, 5, 6, 7, 9, 11]}),
    "adult.data": (14, None, _NO_HEADER),
    "agaricus-lepiota.data": (0, None, _NO_HEADER),
    "weather.numeric.arff": (4, None, {**_NO_HEADER, "comment": "@"}),
}
_LABEL_COLUMNS = {"titanic.csv": "Survived", "agaricus-lepiota.data": "column_1"}


def compare_with_baseline(
    name: str, path: Path, file_options: tuple[int, int | None, dict[str, Any]], min_speedup: float
) -> tuple[float, float]:
    """Report the speedup on `path`, and return our peak megabytes and the peer's."""
    label = ["--label", _LABEL_COLUMNS[path.name]] if path.name in _LABEL_COLUMNS else []
    our_cost = measure_process([sys.executable, "-m", "nbcore", "evaluate", path, *label])
    arguments = json.dumps([str(path), *file_options, TEXT_FILES.get(path.name, WORD_VECTORIZER_OPTIONS)])
    peer_cost = measure_process([sys.executable, "-m", "benchmarks.sklearn_baseline", arguments])
    report_speedup(name, our_cost[0], peer_cost[0], min_speedup)
    return our_cost[1], peer_cost[1]


def _append_rare_tokens(messages: pa.Table) -> pa.Table:
    """Append a random reference number to each of `messages`, which makes the vocabulary as large as the table."""
    numbers = pa.array(np.random.default_rng(0).integers(10**12, size=len(messages))).cast(pa.string())
    return messages.set_column(1, "text", pc.binary_join_element_wise(messages["text"], numbers, " ref"))


def main() -> None:
    messages = generate_messages(1_000_000)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "messages.csv"
        # pandas quotes only the cells that need it, and Arrow quotes all of them.
        messages.to_pandas().to_csv(path, index=False)
        peak_megabytes = compare_with_baseline("1,000,000 messages", path, (0, 1, {}), 10)
        report_cost_ratio("its peak memory", *peak_megabytes, 1, "MB")
        csv.write_csv(_append_rare_tokens(messages), path)
        compare_with_baseline("1,000,000 messages, each quoted and with a rare token", path, (0, 1, {}), 10)
    for name, file_options in FILE_OPTIONS.items() if REAL_DATA_DIRECTORY.is_dir() else ():
        compare_with_baseline(name, REAL_DATA_DIRECTORY / name, file_options, 2)
