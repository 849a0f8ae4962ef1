"""`train` and `predict` from file to file: against pandas + scikit-learn, and their memory at ten million messages."""

import sys
import tempfile
from pathlib import Path

from pyarrow import csv

from benchmarks.harness import measure_process, report_cost_ratio, report_speedup
from tests.support.synthetic import generate_messages

MILLION, MAX_MEGABYTES = 1_000_000, 1_000
NBEXPLAIN_COMMAND = sys.executable, "-m", "nbcore"
BASELINE_TRAIN_SCRIPT = """
import sys, joblib, pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
rows = pd.read_csv(sys.argv[1], keep_default_na=False)
joblib.dump(make_pipeline(CountVectorizer(), MultinomialNB()).fit(rows["text"], rows["label"]), sys.argv[2])
"""
# It gives no reasons, so it has less to do.
BASELINE_PREDICT_SCRIPT = """
import sys, joblib, pandas as pd
model, rows = joblib.load(sys.argv[1]), pd.read_csv(sys.argv[2], keep_default_na=False)
shares = model.predict_proba(rows["text"])
rows["prediction"] = model.classes_[shares.argmax(axis=1)]
rows[[f"P({name})" for name in model.classes_]] = shares
rows.to_csv(sys.argv[3], index=False)
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        data, model, peer, output = (Path(directory, name) for name in ("rows.csv", "model", "peer", "scored.csv"))

        def measure_commands(millions: int) -> tuple[float, float]:
            train = measure_process([*NBEXPLAIN_COMMAND, "train", data, "-o", model], 1)
            predict = measure_process([*NBEXPLAIN_COMMAND, "predict", model, data, "-o", output], 1)
            for name, (seconds, peak) in {"train": train, "predict": predict}.items():
                report_cost_ratio(f"{name}, {millions}M messages, {seconds:.1f} s: peak", peak, MAX_MEGABYTES, 1, "MB")
            return train[0], predict[0]

        csv.write_csv(generate_messages(MILLION), data)
        train, predict = measure_commands(1)
        peer_train, _ = measure_process([sys.executable, "-c", BASELINE_TRAIN_SCRIPT, data, peer], 1)
        peer_predict, _ = measure_process([sys.executable, "-c", BASELINE_PREDICT_SCRIPT, peer, data, output], 1)
        report_speedup("train, 1M messages, against pandas + scikit-learn", train, peer_train, 2)
        report_speedup("predict, 1M messages, against pandas + scikit-learn", predict, peer_predict, 2)
        with data.open("ab") as file:
            for seed in range(1, 10):
                csv.write_csv(generate_messages(MILLION, seed=seed), file, csv.WriteOptions(include_header=False))
        measure_commands(10)
