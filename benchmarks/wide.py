"""Wide and many-class tables against pandas and scikit-learn: whole processes, the estimator and tipping points."""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import naive_bayes

from benchmarks.harness import measure_interleaved, measure_min_time, measure_process, report_cost_ratio, report_speedup
from nbcore import NaiveBayes
from nbcore.inspection.column_counterfactuals import find_column_counterfactuals
from nbcore.inspection.column_ranges import compute_column_ranges
from tests.support.count_tables import generate_count_table
from tests.support.synthetic import generate_messages

_MIN_SPEEDUP = 2
_MAX_GROWTH = 12
_PEER_SETUP = """
import pickle, sys
import pandas as pd
from sklearn.naive_bayes import GaussianNB, MultinomialNB
kind, table_path, model_path, output_path = sys.argv[1:]
frame = pd.read_parquet(table_path) if table_path.endswith("parquet") else pd.read_csv(table_path)
features, labels = frame.drop(columns="label"), frame["label"]
model = GaussianNB() if kind in ("numbers", "mixed") else MultinomialNB()
if kind == "mixed":
    features = pd.get_dummies(features).fillna(0)
elif kind == "text":
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.pipeline import make_pipeline
    model, features = make_pipeline(CountVectorizer(), model), features["text"].fillna("")
"""
_PEER_SCRIPTS = {
    "evaluate": """
from sklearn.model_selection import train_test_split
train_features, test_features, train_labels, test_labels = train_test_split(features, labels, test_size=0.2)
print(model.fit(train_features, train_labels).score(test_features, test_labels))
""",
    "train": "pickle.dump(model.fit(features, labels), open(model_path, 'wb'))",
    "predict": """
probabilities = pd.DataFrame(pickle.load(open(model_path, 'rb')).predict_proba(features))
pd.concat([frame, probabilities.idxmax(axis=1), probabilities], axis=1).to_csv(output_path, index=False)
""",
}


def generate_counts(column_count: int) -> pd.DataFrame:
    frame, labels = generate_count_table(5000, column_count)
    return frame.assign(label=labels)


def generate_numbers(row_count: int, column_count: int, class_count: int) -> pd.DataFrame:
    generator = np.random.default_rng(0)
    labels = generator.integers(class_count, size=row_count)
    means = generator.normal(0, 4 / np.sqrt(column_count), (class_count, column_count))
    return pd.DataFrame(generator.normal(means[labels]).round(4)).add_prefix("x").assign(label=labels)


def generate_categories(row_count: int, column_count: int, values: Sequence[object]) -> pd.DataFrame:
    generator = np.random.default_rng(0)
    labels = generator.integers(3, size=row_count)
    codes = generator.integers(len(values), size=(row_count, column_count))
    codes = np.where(generator.random(codes.shape) < 0.05, labels[:, None] % len(values), codes)
    return pd.DataFrame(np.array(values)[codes]).add_prefix("q").assign(label=labels)


def iter_shapes() -> Iterator[tuple[str, str, pd.DataFrame, tuple[str, ...]]]:
    """Yield each table's name, the kind that selects the peer's model, its cells and its file formats."""
    yield "5,000 × 3,000 counts", "counts", generate_counts(3000), ("csv", "parquet")
    decimals = generate_numbers(20_000, 784, 10)
    yield "20,000 × 784 decimals", "numbers", decimals, ("csv", "parquet")
    generator = np.random.default_rng(1)
    values, labels = decimals.drop(columns="label"), decimals["label"]
    pixels = (values * 150 - 100).clip(0, 255).astype(int)
    yield "20,000 × 784 pixels", "numbers", pixels.assign(label=labels), ("csv",)
    categories = {name: generator.choice(["red", "green", "blue"], len(values)) for name in ("front", "back")}
    incomplete = values.mask(generator.random(values.shape) < 0.02).assign(**categories, label=labels)
    yield "20,000 × 784, gaps, categories", "mixed", incomplete, ("csv",)
    yield "5,000 × 1,000 categories", "mixed", generate_categories(5000, 1000, list("ACGT")), ("csv",)
    yield "50,000 × 200 flags", "mixed", generate_categories(50_000, 200, [0, 1]), ("csv",)
    yield "50,000 × 20, 300 classes", "numbers", generate_numbers(50_000, 20, 300), ("csv",)
    yield "30,000 messages, 300 classes", "text", generate_messages(30_000, class_count=300).to_pandas(), ("csv",)


def write_table(frame: pd.DataFrame, path: Path) -> Path:
    (frame.to_csv if path.suffix == ".csv" else frame.to_parquet)(path, index=False)
    return path


def measure_command(command: str, table_path: Path) -> float:
    """Return the seconds of `command`. `predict` needs an earlier `train`."""
    model_path, output_path = table_path.with_name("m.nbmodel"), table_path.with_name("scored.csv")
    arguments: dict[str, list[object]] = {
        "evaluate": [table_path],
        "train": [table_path, "-o", model_path],
        "predict": [model_path, table_path, "-o", output_path],
    }
    return measure_process([sys.executable, "-m", "nbcore", command, *arguments[command]])[0]


def benchmark_commands(name: str, kind: str, table_path: Path) -> None:
    peer_arguments = kind, table_path, table_path.with_name("peer.pickle"), table_path.with_name("scored.csv")
    for command, script in _PEER_SCRIPTS.items():
        seconds = measure_command(command, table_path)
        # pandas takes up to half a minute to write the scored rows.
        repeat_count = 1 if command == "predict" and kind != "counts" else 3
        peer_seconds, _ = measure_process([sys.executable, "-c", _PEER_SETUP + script, *peer_arguments], repeat_count)
        report_speedup(f"{command}, {name}", seconds, peer_seconds, _MIN_SPEEDUP)


def benchmark_column_growth(directory: Path) -> None:
    paths = [write_table(generate_counts(count), directory / f"{count}.csv") for count in (3000, 300)]
    wide_seconds, narrow_seconds = ([measure_command(command, path) for command in _PEER_SCRIPTS] for path in paths)
    for command, seconds, baseline_seconds in zip(_PEER_SCRIPTS, wide_seconds, narrow_seconds, strict=True):
        report_cost_ratio(f"{command}, ten times the columns", seconds, baseline_seconds, _MAX_GROWTH)


def fit_and_score(estimator_type: type, rows: Any, labels: np.ndarray) -> np.ndarray:
    return estimator_type().fit(rows, labels).predict_proba(rows)


def benchmark_estimator(name: str, kind: str, frame: pd.DataFrame) -> None:
    features, labels = frame.drop(columns="label"), frame["label"].to_numpy()
    inputs: dict[str, Any] = {"DataFrame": features, "array": np.ascontiguousarray(features)}
    if kind == "counts":
        inputs["sparse"] = sparse.csr_array(inputs["array"])
    peer_type = naive_bayes.MultinomialNB if kind == "counts" else naive_bayes.GaussianNB
    for input_name, rows in inputs.items():
        times = measure_interleaved(
            partial(fit_and_score, NaiveBayes, rows, labels), partial(fit_and_score, peer_type, rows, labels)
        )
        report_speedup(f"fit + predict_proba, {name}, {input_name}", *times, _MIN_SPEEDUP)


def measure_tipping_points(column_count: int) -> float:
    frame = generate_numbers(500, column_count, 2)
    features = frame.drop(columns="label")
    estimator = NaiveBayes().fit(features, frame["label"])
    explanation = estimator.explain(features[:1])
    ranges = compute_column_ranges(estimator.model_, None)
    return measure_min_time(lambda: find_column_counterfactuals(explanation, ranges))


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        for name, kind, frame, formats in iter_shapes():
            for suffix in formats:
                benchmark_commands(f"{name}, {suffix}", kind, write_table(frame, Path(directory) / f"rows.{suffix}"))
            if kind in ("counts", "numbers"):
                benchmark_estimator(name, kind, frame)
        benchmark_column_growth(Path(directory))
    seconds = measure_tipping_points(3000)
    report_cost_ratio("tipping points, 3,000 columns, against 1 s", seconds, 1, 1)
    report_cost_ratio("tipping points, ten times the columns", seconds, measure_tipping_points(300), _MAX_GROWTH)
