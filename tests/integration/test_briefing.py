"""The briefing's slides, the presenter's edits, and their storage."""

import re
from dataclasses import replace
from datetime import date, timedelta

import pytest

from nbcore.cli.main import run_command_line
from nbcore.data.briefing import BriefingEdits, SlideEdits
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.export.slides import create_slide_builders, list_slide_topics
from nbcore.formatting.numbers import format_class_probability
from nbcore.inspection.weighted_evidence import apply_evidence_weights
from nbcore.model_selection.baselines import compare_baselines
from nbcore.persistence.project_file import load_project, serialize_project
from nbcore.presentation.nouns import replace_nouns
from tests.support.report import build_project_content, get_slide_headlines
from tests.support.synthetic import build_csv_lines

INBOX_CSV = SAMPLE_DATASETS["inbox"].load_bytes()
TIPS_CSV = SAMPLE_DATASETS["tips"].load_bytes()
TEXT_SETTINGS = {"label": "label", "kinds": {"text": "text"}, "features": ("text",)}
SUMMARY_TOPIC = "In short"


def build_slide(topic, data=INBOX_CSV, settings=None, briefing=None, **content_options):
    content = build_project_content(data, settings or {}, briefing or BriefingEdits(), **content_options)
    return create_slide_builders(content)[topic]()


def test_briefing_starts_with_measured_summary_and_ends_with_appendix():
    content = build_project_content(TIPS_CSV, {"label": "time"}, BriefingEdits())
    slides = {topic: build() for topic, build in create_slide_builders(content).items()}
    topics = list(slides)
    assert (topics[0], topics[-3:]) == (SUMMARY_TOPIC, ["The data", "Step by step", "The settings"])
    summary = slides[SUMMARY_TOPIC]
    accuracy, baseline, coverage = (value for _, value, _ in summary.cards)
    assert float(accuracy[:-1]) == pytest.approx(100 * content.run.evaluation.accuracy, abs=0.05)
    assert float(baseline[:-1]) == pytest.approx(100 * content.run.baseline[1].accuracy, abs=0.05)
    assert coverage.replace("100%", "every") in slides["What can be automated"].headline
    assert summary.points == [
        f"Main risk: {slides['Caveats'].points[0]}",
        f"Next step: {slides['What to do next'].headline}",
    ]
    assert accuracy in slides["Would another model do better?"].headline


def test_teaching_preset_runs_from_question_to_caveats():
    topics = list_slide_topics(build_project_content(INBOX_CSV, {}, BriefingEdits(preset="how-it-works")))
    assert (topics[:2], topics[-1]) == (["The question", "The data"], "Caveats")
    assert topics.index("Step by step") + 1 == topics.index("The verdict")


def test_order_and_hidden_slides_tolerate_unknown_and_missing_topics():
    edits = BriefingEdits(order=("Caveats", "Unknown", SUMMARY_TOPIC), hidden=("The data", "Unknown"))
    content = build_project_content(INBOX_CSV, {}, edits)
    topics = list(create_slide_builders(content))
    assert topics.index("Caveats") < topics.index(SUMMARY_TOPIC)
    assert set(list_slide_topics(content)) - set(topics) == {"The data"}


def test_rewritten_headline_is_flagged_only_after_its_figures_change():
    digest = build_slide(SUMMARY_TOPIC).figures_digest
    edits = BriefingEdits(row_noun="email", slides={SUMMARY_TOPIC: SlideEdits("It works", digest, "Pause here")})
    current = build_slide(SUMMARY_TOPIC, briefing=edits)
    assert (current.headline, current.notes, current.is_headline_stale) == ("It works", "Pause here", False)
    stale = build_slide(SUMMARY_TOPIC, settings={"threshold": 0.99999}, briefing=edits)
    assert (stale.headline, stale.is_headline_stale) == ("It works", True)
    assert stale.generated_headline in stale.points[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A message, 2 messages", "An inquiry, 2 inquiries"),
        ("one of 3 classes; classic rows", "one of 3 boxes; classic rows"),
        ("took “first class” for a class", "took “first class” for a box"),
        ("Economy class, 90% sure", "Economy class, 90% sure"),
    ],
)
def test_nouns_are_inflected_and_leave_user_text_unchanged(text, expected):
    assert replace_nouns(text, {"message": "inquiry", "class": "box"}, ["Economy class"]) == expected


def test_caveats_name_missed_class_and_short_period():
    rows = [
        f"{'rare' if row % 20 == 0 else 'ab'[row % 2]},{'xy'[row % 2]} w{row % 37} n{row % 41},"
        f"{date(2024, 3, 1) + timedelta(row % 7)}"
        for row in range(800)
    ]
    points = build_slide("Caveats", build_csv_lines("label,text,created", rows), TEXT_SETTINGS).points
    assert points[0] == "It never caught “rare”, in 8 test messages."
    assert any("covers only 7 days" in point for point in points)


def test_listed_errors_belong_to_the_confusion_in_the_headline():
    slide = build_slide("Where it fails", TIPS_CSV, {"label": "day"}, includes_rows=True)
    assert {tuple(row[1:3]) for row in slide.table[1:]} == {tuple(re.findall("“(.*?)”", slide.headline))}


@pytest.mark.parametrize("includes_all_terms", [False, True])
def test_weak_slice_names_identifier_only_on_request(includes_all_terms):
    owners = ["zq@corp.example", "north", "south"]
    rows = [
        f"{'ab'[row % 2]},{'xy'[row % 2] if row % 3 else 'z'} w{row % 7} n{row},{owners[row % 3]}" for row in range(900)
    ]
    data = build_csv_lines("label,text,owner", rows)
    slide = build_slide("Does it work for everyone?", data, TEXT_SETTINGS, includes_all_terms=includes_all_terms)
    chart_json = slide.chart(height=300).to_json()
    assert "north" in chart_json
    assert ("zq@" in slide.headline, "zq@" in chart_json) == (includes_all_terms, includes_all_terms)


def test_report_command_applies_edits_from_saved_work(tmp_path):
    edits = BriefingEdits(
        title="Triage <b>",
        row_noun="complaint",
        recommendation="Pilot each message <i>\nStart in May",
        hidden=("Would another model do better?",),
        slides={SUMMARY_TOPIC: SlideEdits(notes="Private remark")},
    )
    project = build_project_content(INBOX_CSV, {}, edits).project
    (input_path := tmp_path / "work").write_bytes(serialize_project(project))
    assert load_project(input_path, "work", {}).briefing == edits
    assert run_command_line(["report", str(input_path), "-o", str(tmp_path / "out.html")]) == 0
    body = (tmp_path / "out.html").read_text(encoding="utf-8").partition("<script>")[0]
    for expected in ("<h1><bdi>Triage &lt;b&gt;", "each complaint", "<h2>Pilot each message &lt;i&gt;", "Start in May"):
        assert expected in body
    assert "another model" not in body
    assert "Private remark" not in body


@pytest.mark.parametrize(
    ("header", "file_name", "expected_title", "expected_class_noun"),
    [
        ("negativereason,text", "airline_tweets.csv", "Predicting negative reason for each tweet", "reason"),
        ("SupportTeam,ticketBody", "reviews.csv", "Predicting support team for each ticket", "team"),
        ("prototype,text", "customers.csv", "Predicting prototype for each message", "class"),
        ("v1,text", "spam.csv", "Sorting messages into “a” and “b”", "class"),
        ("Churn,tenure", "Telco-Customer-Churn.csv", "Predicting churn for each customer", "class"),
        ("HIV_status,tenure", "data.csv", "Predicting HIV status for each row", "class"),
    ],
)
def test_default_title_and_nouns_come_from_names(header, file_name, expected_title, expected_class_noun):
    label, feature = header.split(",")
    data = build_csv_lines(header, [f"{'ab'[row % 2]},{row}" for row in range(10)])
    settings = {"label": label, "kinds": {feature: "number" if feature == "tenure" else "text"}}
    content = replace(build_project_content(data, settings, BriefingEdits()), title=file_name)
    assert (content.deck_title, content.deck_class_noun) == (expected_title, expected_class_noun)


def test_nouns_reach_tables_legends_and_axes_but_not_quoted_rows():
    rows = [f"{'abc'[row % 3]},front row message w{row % 3 if row % 4 else 0} n{row}" for row in range(300)]
    data = build_csv_lines("label,text", rows)
    edits = BriefingEdits(row_noun="complaint", class_noun="team")
    content = build_project_content(data, TEXT_SETTINGS, edits, includes_rows=True)
    builders = create_slide_builders(content)
    figure = builders["What can be automated"]().chart(height=300)
    assert figure.data[0].name == "Test complaints"
    assert "complaints" in figure.layout.xaxis.title.text
    assert builders["What it learnt from the words"]().table[0][0] == "Team"
    assert builders["Where it fails"]().table[1][0].startswith("front row message")


def test_summary_says_when_accuracy_is_below_the_baseline():
    slide = build_slide(SUMMARY_TOPIC, TIPS_CSV, {"label": "sex", "priors": {"Female": 0.99, "Male": 0.01}})
    accuracy, baseline = (float(value[:-1]) for _, value, _ in slide.cards[:2])
    assert accuracy < baseline
    assert slide.headline.endswith("below the score to beat.")
    assert "accuracy is below" in slide.points[0]


@pytest.mark.parametrize("calibrate", [False, True])
@pytest.mark.parametrize("text_model", ["multinomial", "bernoulli", "complement"])
def test_appendix_arithmetic_ends_at_the_verdict_without_scientific_notation(text_model, calibrate):
    settings = {"text_model": text_model, "calibrate": calibrate, "ngrams": (3, 4), "alpha": 0.001, "decimal": "."}
    edits = BriefingEdits(example_message="Claim your free prize before lunch tomorrow " * 3)
    content = build_project_content(INBOX_CSV, settings, edits)
    explanation = content.explanation
    assert explanation.example.message == edits.example_message
    weighted = apply_evidence_weights(explanation)
    assert weighted.baseline + weighted.log_likelihoods.sum(axis=0) == pytest.approx(explanation.scores)
    builders = create_slide_builders(content)
    steps, settings_slide = builders["Step by step"](), builders["The settings"]()
    assert steps.table[-1][-1] == format_class_probability(explanation.scores, explanation.ranked_classes[0])
    assert not re.search("× 10|‹|Decimal", str([steps.table, settings_slide.table]))
    assert steps.topic_label == "Appendix · Step by step"


def test_progress_rises_with_each_slide():
    fractions = []
    content = build_project_content(INBOX_CSV, {"test_size": 0}, BriefingEdits(), on_progress=fractions.append)
    slide_count = len(get_slide_headlines(content))
    assert fractions == [index / slide_count for index in range(slide_count)]


def test_baselines_score_alike_without_cross_validation():
    run = build_project_content(INBOX_CSV, {}, BriefingEdits()).run
    [quick], [full] = (compare_baselines(run, cross_validates=flag).fits for flag in (False, True))
    assert quick.test_posterior.tolist() == full.test_posterior.tolist()
    assert len(quick.validation_labels) < len(full.validation_labels)
