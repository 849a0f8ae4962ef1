"""Edge-case data and assertions for the views of the Evaluate and Decide pages."""

import json
import re

import numpy as np

from nbcore.datasets import SAMPLE_DATASETS
from nbcore.settings import Settings
from tests.support.app_test import get_chart_figures, get_page_html
from tests.support.edge_cases import MARKUP_CSV
from tests.support.synthetic import build_message_csv

TEXT_SETTINGS = Settings(label="label", kinds={"text": "text"})
INBOX_CSV = SAMPLE_DATASETS["inbox"].load_bytes()
IRIS_CSV = SAMPLE_DATASETS["iris"].load_bytes()
TIPS_CSV = SAMPLE_DATASETS["tips"].load_bytes()
TWO_ROW_CSV = build_message_csv([("a", "x"), ("b", "y")])
MANY_CLASS_CSV = build_message_csv((f"c{row % 500}", f"w{row % 499} v{row % 250}") for row in range(2500))
EDGE_CASES = {
    "two rows": (TWO_ROW_CSV, TEXT_SETTINGS),
    "one test row": (TWO_ROW_CSV, TEXT_SETTINGS.with_changes(split="shuffle", test_size=0.5)),
    "no test rows": (INBOX_CSV, Settings(test_size=0)),
    "alpha 0": (INBOX_CSV, Settings(alpha=0)),
    "complement": (INBOX_CSV, Settings(text_model="complement")),
    "threshold": (INBOX_CSV, Settings(text_model="bernoulli", catch="ham", threshold=0.999999)),
    "numbers": (IRIS_CSV, Settings()),
    "mixed": (TIPS_CSV, Settings(label="day")),
    "one feature": (TIPS_CSV, Settings(label="time", features=("smoker",))),
    "markup": (MARKUP_CSV, TEXT_SETTINGS),
    "500 classes": (MANY_CLASS_CSV, TEXT_SETTINGS),
}


def get_component_data(app):
    """Return the data sent to the page's first custom component."""
    return json.loads(app.get("bidi_component")[0].proto.json)


def assert_view_valid(app, expected_chart_count):
    html = get_page_html(app)
    assert "nb-answer" in html
    assert not re.search(r"\bnan\b|<b>x</b>", html, re.IGNORECASE)
    figures = get_chart_figures(app)
    assert len(figures) == expected_chart_count
    for figure in figures:
        assert figure["data"]
        assert all(trace["y"] and np.isfinite(trace["y"]).all() for trace in figure["data"])
