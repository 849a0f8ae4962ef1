"""Seeded messages and tables, and scikit-learn estimators fitted on them."""

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

WORDS = [
    *("the", "and", "not", "a", "I", "Free", "free", "FREE", "cash", "prize", "claim", "now", "meeting", "lunch"),
    *("report", "late", "bag", "flight", "crew", "won't", "e-mail", "42", "£5", "café", "cafe", "CAFÉ", "cafe\u0301"),
    *("naïve", "Straße", "İstanbul", "ΟΔΟΣ", "ﬁne", "好吃", "送餐太慢", "привет", "😀", "!!!", "_x_", "<b>", "a.b/c"),
]
SEPARATORS = [" ", " ", " ", "  ", ", ", "\n", "\t ", "-"]


def draw_messages(rng, row_count, class_count=3):
    """Return messages whose words depend on their class, and the class indices."""
    labels = np.arange(row_count) % class_count
    frequencies = np.random.default_rng(0).dirichlet(np.ones(len(WORDS)), class_count)
    messages = [
        "".join(word + rng.choice(SEPARATORS) for word in rng.choice(WORDS, rng.integers(1, 12), p=frequencies[label]))
        for label in labels
    ]
    return [str(message) for message in messages], labels


def draw_category_table(rng, row_count):
    """Return a table with missing, rare and numeric categories, and its labels."""
    labels = rng.permutation(np.arange(row_count) % 2)
    table = pd.DataFrame(
        {
            "plan": np.where(rng.random(row_count) < 0.3 + 0.4 * labels, " Monthly", "yearly"),
            "region": rng.choice(["NA", "EU", "?", "Asia", "Mars"], row_count, p=[0.4, 0.3, 0.2, 0.05, 0.05]),
            "seats": rng.integers(1, 4, row_count) + labels,
            "is_new": rng.random(row_count) < 0.5,
        }
    )
    return table, labels


def fit_tfidf_pipeline(classifier=None, **options):
    """Return a TF-IDF pipeline of three named classes, and other messages with their labels."""
    names = np.array(["bags", "delay", "praise"])
    messages, labels = draw_messages(np.random.default_rng(1), 360)
    pipeline = make_pipeline(TfidfVectorizer(**options), classifier or MultinomialNB(alpha=0.3))
    return pipeline.fit(messages[:300], names[labels[:300]]), messages[300:], names[labels[300:]]
