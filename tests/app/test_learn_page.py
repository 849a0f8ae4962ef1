"""The calculator, navigation and glossary of the Learn page."""

import json
import re

import pytest

from nbcore.presentation.glossary import GLOSSARY
from pages._ui.views.learn.registry import LESSON_BUILDERS
from tests.support.app_test import create_app, get_page_text

MARGINAL_MODE = "Percentages, with the overall chance"


def open_learn_page(chapter):
    app = create_app().run()
    app.query_params["chapter"] = chapter
    return app.switch_page("pages/learn.py").run()


def click_button(app, label):
    (button,) = [button for button in app.button if button.label == label]
    return button.click().run()


def get_frames(app):
    assert not app.exception
    return json.loads(app.get("bidi_component")[-1].proto.json)["frames"]


def run_calculator(mode, numbers, evidence_count):
    """Enter `numbers` into the number inputs in page order, and return the page text."""
    app = open_learn_page("calculator")
    app.button_group(key="calculator-form").set_value(mode).run()
    # The first text input is the hypothesis; each other one names an evidence row.
    while (row_count := len(app.text_input) - 1) != evidence_count:
        click_button(app, "Add evidence" if row_count < evidence_count else "Remove the last")
    for field, number in zip(app.number_input, numbers, strict=True):
        field.set_value(number)
    return get_page_text(app.run())


@pytest.mark.parametrize(
    ("mode", "numbers", "evidence_count", "expected_phrases"),
    [
        ("Counts", [6, 4, 5, 1, 0], 1, ["from 60% to 83.3%", "3/5 × 5/6 + 2/5 × 1/4 = 3/5", "3/5 × 5/6 ÷ 3/5 = 5/6"]),
        (
            MARGINAL_MODE,
            [80, 30, 60],
            1,
            ["gives 40%, but these numbers cannot all hold", "180%", "between 24% and 44%"],
        ),
        (MARGINAL_MODE, [40, 30, 20], 1, ["from 40% to 60%", "as these numbers imply: 13.3%"]),
        (MARGINAL_MODE, [80, 30, 60, 30, 20], 2, ["gives 60%, but", "80% × 30% ÷ 60% = 40%", "40% × 30% ÷ 20% = 60%"]),
        ("Counts", [1000, 1000, 0, 500, 0], 1, ["from 50% to 0%", "1/2 × 0% ÷"]),
        ("Counts", [1000, 1000, 0, 500, 1], 1, ["1/2 × 1/1,002 ÷"]),
        ("Percentages", [50, 80, 20, 80, 20, 80, 20], 3, ["from 50% to 98.5% (odds of 64 to 1)"]),
        ("Percentages", [50, 0, 0, 50, 50], 2, ["give no answer", "never turns up"]),
        ("Counts", [6, 4, 5, 1, 3, None, 0], 2, ["from 60% to 83.3%", "once both of its numbers"]),
        ("Percentages", [100, 50, 10], 1, ["from 100% to 100%", "already certain"]),
        (MARGINAL_MODE, [80, 30, 20, 50, 50], 2, ["give no answer", "gives 120%, but"]),
        (MARGINAL_MODE, [100, 30, 60], 1, ["cannot all hold", "must be 30%"]),
        ("Counts", [6, 4, 7, 1, 0], 1, ["cannot be seen in 7 of 6 cases"]),
        ("Counts", [0, 4, 0, 1, 0], 1, ["“Cases where true” is 0 and “Cases where false” is 4", "at least one case"]),
    ],
)
def test_calculator_shows_result_or_problem(mode, numbers, evidence_count, expected_phrases):
    page_text = run_calculator(mode, numbers, evidence_count)
    assert [phrase for phrase in expected_phrases if phrase not in page_text] == []
    is_inconsistent = any(" but" in phrase or "cannot all" in phrase for phrase in expected_phrases)
    assert ("cannot all hold" in page_text) == is_inconsistent


def test_calculator_opens_with_one_piece_of_evidence():
    app = open_learn_page("calculator")
    for field, number in zip(app.number_input, [1, 90, 9], strict=True):
        field.set_value(number)
    assert "goes from 1% to 9.2%" in get_page_text(app.run())


def test_calculator_escapes_entered_names():
    app = open_learn_page("calculator")
    for field in app.text_input:
        field.set_value("<img src=x>")
    markup = " ".join([*get_frames(app.run()), *(element.proto.body for element in app.get("html"))])
    assert "&lt;img src=x&gt;" in markup
    assert "<img" not in markup


def test_next_button_visits_every_lesson_without_changing_the_workspace():
    app = open_learn_page("1")
    workspace = app.session_state["workspace"]
    initial_state = workspace.settings, workspace.study, workspace.model, workspace.edits
    for build_lesson in LESSON_BUILDERS.values():
        lesson = build_lesson()
        assert lesson.title.replace("'", "&#39;") in get_page_text(app)
        assert "Right." not in get_page_text(app)
        incorrect_index = 1 if lesson.correct_option_index == 0 else 0
        assert "Not quite" in get_page_text(click_button(app, lesson.options[incorrect_index]))
        assert "Right." in get_page_text(click_button(app, lesson.options[lesson.correct_option_index]))
        assert not re.search(r"\bnan\b|\binf\b|n/a", " ".join(get_frames(app)))
        click_button(app, "Next")
    assert "your own question" in get_page_text(app)
    workspace = app.session_state["workspace"]
    assert (workspace.settings, workspace.study, workspace.model, workspace.edits) == initial_state


@pytest.mark.parametrize("message", ["", "<b>é</b> 我 $1", "cash"])
def test_bag_of_words_lesson_ties_on_identical_messages(message):
    app = open_learn_page("5")
    for field in app.text_input:
        field.set_value(message)
    assert "<b>é" not in get_frames(app.run())[0]
    assert "A tie" in get_frames(click_button(app, "Next"))[0]


def test_unknown_chapter_opens_the_first_with_an_alert():
    page_text = get_page_text(open_learn_page("9"))
    assert "Chapter 1 of 8" in page_text
    assert "does not exist" in page_text


def test_glossary_lists_and_filters_terms():
    app = open_learn_page("glossary")
    assert all(term.replace("'", "&#39;") in get_page_text(app) for term in GLOSSARY)
    filtered_text = get_page_text(app.text_input[0].set_value("POSTERIOR").run())
    assert filtered_text.index("Posterior") < filtered_text.index("Bayes&#39; theorem")
    assert "Seed" not in filtered_text
