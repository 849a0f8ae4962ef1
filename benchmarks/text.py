"""Messages in memory to a scored model, and the steps after it, against scikit-learn."""

import warnings
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import MultinomialNB

from benchmarks.harness import (
    REAL_DATA_DIRECTORY,
    measure_interleaved,
    measure_min_time,
    report_cost_ratio,
    report_mean_speedup,
    report_speedup,
)
from nbcore import NaiveBayes, Settings, Study
from nbcore.data.table import RawTable
from tests.support.synthetic import generate_messages

WORD_VECTORIZER_OPTIONS = {"token_pattern": r"(?u)\b\w+\b"}
CHARACTER_VECTORIZER_OPTIONS = {"analyzer": "char", "ngram_range": (1, 2)}
TEXT_FILES: dict[str, dict[str, Any]] = {
    "SMSSpamCollection": WORD_VECTORIZER_OPTIONS,
    "spam.csv": WORD_VECTORIZER_OPTIONS,
    "yelp_labelled.txt": WORD_VECTORIZER_OPTIONS,
    "banking77_train.csv": WORD_VECTORIZER_OPTIONS,
    "ru_chatbot_intents_train.csv": WORD_VECTORIZER_OPTIONS,
    "sib200_bul_Cyrl_train.tsv": WORD_VECTORIZER_OPTIONS,
    "waimai_10k.csv": CHARACTER_VECTORIZER_OPTIONS,
    "wisesight_test.jsonl": CHARACTER_VECTORIZER_OPTIONS,
    "AJGT.xlsx": WORD_VECTORIZER_OPTIONS,
}


def benchmark_fit_and_score(
    name: str,
    texts: Sequence[str],
    labels: Sequence[str],
    vectorizer_options: dict[str, Any],
    min_speedup: float | None,
) -> float:
    train, test, train_labels, test_labels = train_test_split(texts, labels, test_size=0.2, random_state=0)

    def score_peer() -> float:
        vectorizer = CountVectorizer(**vectorizer_options)
        model = MultinomialNB().fit(vectorizer.fit_transform(train), train_labels)
        return model.score(vectorizer.transform(test), test_labels)

    repeat_count = 3 if len(texts) > 100_000 else 7
    times = measure_interleaved(
        lambda: NaiveBayes().fit(train, train_labels).score(test, test_labels), score_peer, repeat_count
    )
    return report_speedup(name, *times, min_speedup)


def benchmark_real_files() -> None:
    ratios = []
    for name, vectorizer_options in TEXT_FILES.items():
        dataset = Study.of_path(REAL_DATA_DIRECTORY / name, Settings()).get_dataset(Settings())
        texts = dataset.features.messages.to_pylist() if dataset.features.messages else []
        ratios.append(
            benchmark_fit_and_score(
                name, texts, [dataset.classes[label] for label in dataset.labels], vectorizer_options, None
            )
        )
    report_mean_speedup("geometric mean of the real files", ratios, 2)


def benchmark_retraining(size: int) -> None:
    table = generate_messages(size)
    study = Study(RawTable(table))
    settings = Settings()
    counter = count(1)
    training = study.run(settings).training
    vectorizer = CountVectorizer(**WORD_VECTORIZER_OPTIONS)
    matrix = vectorizer.fit_transform(table["text"].to_pylist())
    labels = training.labels
    train, test = matrix[training.train_rows], matrix[training.test_rows]
    train_labels = labels[training.train_rows]

    def resplit_peer() -> float:
        train, test, train_labels, test_labels = train_test_split(
            matrix, labels, test_size=0.2, random_state=next(counter)
        )
        return MultinomialNB().fit(train, train_labels).score(test, test_labels)

    our_seconds = measure_min_time(lambda: study.run(settings.with_changes(alpha=1 / next(counter))).evaluation, 7)
    peer_seconds = measure_min_time(
        lambda: MultinomialNB(alpha=0.5).fit(train, train_labels).score(test, training.test_labels), 7
    )
    report_speedup(f"a new alpha, {size:,} messages", our_seconds, peer_seconds, 8)
    our_seconds = measure_min_time(lambda: study.run(settings.with_changes(seed=next(counter))).evaluation, 7)
    report_speedup(f"a new split, {size:,} messages", our_seconds, measure_min_time(resplit_peer, 7), 2.5)

    times = []
    for rows in (size // 200, size):
        texts = table["text"][:rows].to_pylist()
        times.append(benchmark_single_explanation(texts, labels[:rows], table["text"][-200:].to_pylist()))
    report_cost_ratio("one explanation, with 200 times the training rows", times[1], times[0], 1.3)


def benchmark_single_explanation(texts: list[str], labels: np.ndarray, queries: list[str]) -> float:
    model = NaiveBayes().fit(texts, labels)
    vectorizer = CountVectorizer(**WORD_VECTORIZER_OPTIONS)
    peer = MultinomialNB().fit(vectorizer.fit_transform(texts), labels)
    our_seconds = measure_min_time(lambda: [model.explain(text).posterior for text in queries], 5) / len(queries)
    peer_seconds = measure_min_time(
        lambda: [peer.predict_proba(vectorizer.transform([text])) for text in queries]
    ) / len(queries)
    report_speedup(f"one explanation, {len(texts):,} training rows", our_seconds, peer_seconds, 1)
    return our_seconds


def main() -> None:
    warnings.simplefilter("ignore", UserWarning)
    for name, table, min_speedup in (
        ("1,000,000 messages", generate_messages(1_000_000), 8),
        ("200,000 messages in 100 classes", generate_messages(200_000, class_count=100), 2),
        ("2,000 documents of 2,000 words", generate_messages(2_000, mean_word_count=2_000), 2),
    ):
        benchmark_fit_and_score(
            name, table["text"].to_pylist(), table["label"].to_pylist(), WORD_VECTORIZER_OPTIONS, min_speedup
        )
    if REAL_DATA_DIRECTORY.is_dir():
        benchmark_real_files()
    benchmark_retraining(1_000_000)
