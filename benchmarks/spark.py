"""Training on Spark, against MLlib on the same session and against streaming with no Spark."""

import tempfile
import time
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from benchmarks.harness import measure_min_time, report_cost_ratio, report_speedup
from nbcore.settings import Settings
from nbcore.spark import fit
from nbcore.streaming.spark_backend import open_spark_session
from nbcore.streaming.training import train_from_file
from tests.support.synthetic import generate_messages

ROW_COUNT = 1_000_000


def fit_mllib(frame: Any) -> None:
    from pyspark.ml import Pipeline
    from pyspark.ml.classification import NaiveBayes
    from pyspark.ml.feature import CountVectorizer, RegexTokenizer

    stages: list[Any] = [
        RegexTokenizer(inputCol="text", outputCol="words", pattern=r"\W+"),
        # Its default would keep only the 262,144 most frequent words.
        CountVectorizer(inputCol="words", outputCol="features", vocabSize=2**24),
        NaiveBayes(),
    ]
    Pipeline(stages=stages).fit(frame.withColumn("label", (frame["label"] == "class_1").cast("double")))


def fit_nbcore(frame: Any) -> None:
    fit(frame, "label", kinds={"text": "text"})


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "rows.parquet")
        pq.write_table(generate_messages(ROW_COUNT), path, row_group_size=50_000)
        streaming_seconds = measure_min_time(lambda: train_from_file(path, Settings()), 1)
        start = time.perf_counter()
        with open_spark_session("local[*]") as spark:
            frame = spark.read.parquet(str(path))
            warm_up = frame.sample(fraction=0.02, seed=0)
            fit_nbcore(warm_up)
            print(f"Starting Spark and its Python workers took {time.perf_counter() - start:.0f} s.")
            fit_mllib(warm_up)
            seconds = measure_min_time(lambda: fit_nbcore(frame), 2)
            report_speedup(
                "train on Spark, 1M messages, against MLlib", seconds, measure_min_time(lambda: fit_mllib(frame), 1), 2
            )
            report_cost_ratio("train on Spark, once started, against streaming", seconds, streaming_seconds)
