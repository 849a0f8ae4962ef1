"""The pandas and scikit-learn equivalent of `nbexplain evaluate`. Its arguments are one JSON list."""

import json
import sys

import pandas as pd
from sklearn.metrics import accuracy_score, confusion_matrix
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB, MultinomialNB


def evaluate_file(
    path: str, label_index: int, text_index: int | None, reader_options: dict, vectorizer_options: dict
) -> None:
    reader = pd.read_excel if path.endswith(".xlsx") else pd.read_json if path.endswith(".jsonl") else pd.read_csv
    frame = reader(path, **reader_options)
    train, test = train_test_split(frame, test_size=0.2, random_state=0)
    if text_index is None:
        numbers = pd.get_dummies(frame.drop(columns=frame.columns[label_index])).fillna(0).rename(columns=str)
        model = GaussianNB()
        train_matrix, test_matrix = numbers.loc[train.index], numbers.loc[test.index]
    else:
        from sklearn.feature_extraction.text import CountVectorizer

        vectorizer = CountVectorizer(
            **{key: tuple(v) if isinstance(v, list) else v for key, v in vectorizer_options.items()}
        )
        model = MultinomialNB()
        train_matrix = vectorizer.fit_transform(train.iloc[:, text_index].astype(str))
        test_matrix = vectorizer.transform(test.iloc[:, text_index].astype(str))
    predicted = model.fit(train_matrix, train.iloc[:, label_index]).predict(test_matrix)
    print(accuracy_score(test.iloc[:, label_index], predicted), confusion_matrix(test.iloc[:, label_index], predicted))


if __name__ == "__main__":
    evaluate_file(*json.loads(sys.argv[1]))
