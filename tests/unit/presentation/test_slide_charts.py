"""Legibility of the charts on slides."""

import numpy as np
import pytest

from nbcore.charts.confusion import plot_confusion_matrix
from nbcore.charts.distributions import plot_column_distribution
from nbcore.data.briefing import BriefingEdits
from nbcore.data.example import Example
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.export.slides import PREDICTION_TOPIC, STEPS_TOPIC, create_slide_builders
from nbcore.inspection.explanation import explain_example
from nbcore.metrics.classification import ClassificationMetrics
from nbcore.presentation.evidence_table import build_evidence_table
from tests.support.report import build_project_content, build_report_content


def test_confusion_plot_numbers_long_class_names_and_keeps_their_endings():
    class_names = [f"{'a_long_shared_prefix_' * 3}{suffix}" for suffix in ("card", "cash", "transfer")]
    metrics = ClassificationMetrics.from_predictions(np.arange(3), np.arange(3), class_count=3)
    layout = plot_confusion_matrix(metrics, class_names).layout
    assert (list(layout.xaxis.ticktext), layout.xaxis.tickangle) == (["#1", "#2", "#3"], 0)
    assert [label.split("_")[-1] for label in layout.yaxis.ticktext] == ["card #1", "cash #2", "transfer #3"]


def test_category_plot_on_slide_has_few_horizontal_bars():
    data = b"label,city\n" + b"".join(b"c%d,v%d\n" % (row % 10, row % 13) for row in range(400))
    model = build_report_content(data, {"label": "label", "kinds": {"city": "category"}}).model
    figure = plot_column_distribution(model, "city", is_slide=True)
    assert [(trace.orientation, len(trace.x)) for trace in figure.data] == [("h", 6)] * 3
    assert "3 largest of 10" in figure.layout.xaxis.title.text


def test_every_category_bar_has_its_value_and_its_whole_name():
    names = [f"a long shared prefix of category {index}" for index in range(13)]
    data = "label,city\n" + "".join(f"c{row % 4},{names[row % 13]}\n" for row in range(400))
    model = build_report_content(data.encode(), {"label": "label", "kinds": {"city": "category"}}).model
    figure = plot_column_distribution(model, "city")
    assert sum(len(trace.x) for trace in figure.data) > 10
    for trace in figure.data:
        assert list(trace.text) == [f"{100 * value:.0f}&#37;" for value in trace.x]
    assert {label.replace("<br>", " ") for label in figure.layout.yaxis.ticktext} <= set(names)


def test_odds_in_the_evidence_table_move_toward_the_favored_class():
    # "shared" favors a over b, and favors c so much more that it lowers the probability of a.
    data = b"label,text\na,own own own shared\nb,own other other other\nc,shared shared shared shared\n"
    model = build_report_content(data, {"label": "label", "kinds": {"text": "text"}, "test_size": 0.0}).model
    rows = build_evidence_table(explain_example(model, Example("own own own shared")), max_terms=5)
    assert rows[2:] == [["“own” ×3", "“a”", "8", "8 to 1"], ["“shared”", "“a”", "2", "16 to 1"]]


@pytest.mark.parametrize("name", ["Business class passengers on long flights", "First class & lounge"])
def test_nouns_leave_wrapped_and_escaped_class_names_unchanged(name):
    data = "label,class\n" + f"{name},front\nother,back\n" * 20
    briefing = BriefingEdits(class_noun="cabin")
    content = build_project_content(
        data.encode(), {"label": "label", "features": ["class"]}, briefing, example=Example("", {"class": "front"})
    )
    builders = create_slide_builders(content)
    legend = [trace.name for trace in builders["What it learnt from the columns"]().chart(height=300).data]
    assert name in [label.replace("<br>", " ").replace("&amp;", "&") for label in legend]
    verdict = builders[PREDICTION_TOPIC]()
    assert verdict.headline.endswith("because of class = front.")
    assert verdict.chart(height=300).layout.xaxis.title.text == f"Chance of {name.replace('&', '&amp;')}"


def test_nouns_leave_the_words_of_the_worked_example_unchanged():
    briefing = BriefingEdits(preset="how-it-works", class_noun="team")
    content = build_project_content(SAMPLE_DATASETS["inbox"].load_bytes(), {}, briefing, example=Example("free class"))
    assert [row[0] for row in create_slide_builders(content)[STEPS_TOPIC]().table[1:4]] == ["Prior", "free", "class"]


def test_evidence_table_names_the_class_correction_which_depends_on_the_message():
    rows = []
    for message in ("free prize", "claim your free prize now or call me at lunch tomorrow"):
        data = SAMPLE_DATASETS["inbox"].load_bytes()
        content = build_report_content(data, {"calibrate": True}, example=Example(message))
        rows.append(create_slide_builders(content)[STEPS_TOPIC]().table[-1])
    assert [row[0] for row in rows] == ["Correction to the starting odds"] * 2
    assert rows[0][2] != rows[1][2]
