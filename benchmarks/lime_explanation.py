"""One exact explanation of an imported pipeline against `LimeTextExplainer` at its defaults."""

from functools import partial

import numpy as np
import pandas as pd
from lime.lime_text import LimeTextExplainer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline

from benchmarks.harness import REAL_DATA_DIRECTORY, measure_interleaved, report_speedup
from nbcore import NaiveBayes
from nbcore.inspection.word_attribution import group_terms_by_word

MESSAGE_COUNT = 10
MIN_SPEEDUP = 100


def main() -> None:
    tweets = pd.read_csv(REAL_DATA_DIRECTORY / "airline_tweets.csv")
    messages = tweets["text"].sample(MESSAGE_COUNT, random_state=0).tolist()
    vectorizers = {
        "counts": CountVectorizer(),
        "TF-IDF": TfidfVectorizer(),
        "TF-IDF with pairs": TfidfVectorizer(ngram_range=(1, 2)),
    }
    for name, vectorizer in vectorizers.items():
        pipeline = make_pipeline(vectorizer, MultinomialNB()).fit(tweets["text"], tweets["airline_sentiment"])
        model = NaiveBayes.from_sklearn(pipeline)
        times = measure_interleaved(
            partial(_explain_exactly, model, messages), partial(_explain_with_lime, pipeline, messages)
        )
        report_speedup(f"Explain {MESSAGE_COUNT} tweets, {name}", *times, MIN_SPEEDUP)
        difference = np.abs(model.predict_proba(tweets["text"]) - pipeline.predict_proba(tweets["text"])).max()
        print(f"  largest difference between the posteriors: {difference:.1e}", flush=True)


def _explain_exactly(model: NaiveBayes, messages: list[str]) -> list[object]:
    """Return each message's contributions by word, and its posterior, as LIME does."""
    explanations = [group_terms_by_word(model.explain(message)) for message in messages]
    return [(item.compute_contributions(*item.ranked_classes[:2]), item.posterior) for item in explanations]


def _explain_with_lime(pipeline: Pipeline, messages: list[str]) -> list[object]:
    explainer = LimeTextExplainer()
    return [explainer.explain_instance(message, pipeline.predict_proba) for message in messages]
