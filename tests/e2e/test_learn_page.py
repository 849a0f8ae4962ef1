"""The Learn page in a browser."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from pages._ui.views.learn.registry import LESSON_BUILDERS


def locate_stage_result(browser_session):
    return browser_session.main.locator(".says .result")


SLIDES = {
    "1": ("0%, but a careful guess is 1 in 52", "End", "a careful guess is 1 in 1,002"),
    "3": ("from 30% to 46.2%", "Home", "from 5% to 9.5%"),
    "3.2": ("108 test positive and 9 of those are ill: 8.3%", "End", "500 test positive and 450 of those are ill: 90%"),
    "4": ("from 80% to 40% to 60%", "End", "stays at 100%"),
    "4.2": (
        "gives 40%, but these numbers cannot all hold",
        "ArrowLeft " * 8,
        "can all hold, and the chance of a win is 54.5%",
    ),
    "6": ("With alpha 0, the chance of spam is 0%", "ArrowRight " * 9, "With alpha 1, the chance of spam is 89.2%"),
    "8": ("60.7% likely to be versicolor", "Home", ">99.99% likely to be setosa"),
    "8.2": ("87% accurate, and it catches 0 of the 13", "ArrowLeft " * 4, re.compile(r"catches (9|1\d) of the 13")),
}


@pytest.mark.parametrize("chapter", SLIDES)
def test_lesson_slider_reveals_and_updates_result(browser_session, chapter):
    start, keys, end = SLIDES[chapter]
    browser_session.open(f"learn?chapter={chapter}")
    expect(locate_stage_result(browser_session)).to_contain_text(start)
    expect(locate_stage_result(browser_session)).to_be_hidden()
    for key in keys.split():
        browser_session.main.get_by_role("slider").press(key)
    expect(locate_stage_result(browser_session)).to_contain_text(end)
    expect(locate_stage_result(browser_session)).to_be_visible()


def test_toggling_years_changes_the_posterior(browser_session):
    browser_session.open("learn?chapter=2").click("Just show me")
    expect(locate_stage_result(browser_session)).to_be_visible()
    expect(locate_stage_result(browser_session)).to_contain_text("from 60% to 83.3%")
    square = browser_session.main.get_by_role("button", name="Top rating in year 5")
    square.press("Enter")
    expect(locate_stage_result(browser_session)).to_contain_text("from 70% to 100%")
    expect(square).to_be_focused()
    for year in (1, 2, 4, 5, 7, 9):
        browser_session.main.get_by_role("button", name=f"Award in year {year}", exact=True).click()
    expect(locate_stage_result(browser_session)).to_contain_text("No year has an award")
    browser_session.click("Start again")
    expect(locate_stage_result(browser_session)).to_contain_text("from 60% to 83.3%")


def test_message_edit_retrains_lesson_model(browser_session):
    browser_session.open("learn?chapter=5.2")
    expect(browser_session.main.locator(".factor b")).to_have_text(
        ["2/4", "3/25", "2/25", "5/25", "0.096%", "2/4", "2/27", "1/27", "3/27", "0.0152%"]
    )
    expect(locate_stage_result(browser_session)).to_contain_text("86.3% likely to be spam")
    browser_session.click("Back").main.get_by_label("Ham letter 1").fill("cash winner cash winner cash winner")
    expect(locate_stage_result(browser_session)).to_contain_text("12 different words")
    expect(locate_stage_result(browser_session.wait_until_idle().click("Next"))).to_contain_text("likely to be ham")
    browser_session.click("Restore the four letters").main.get_by_role("textbox").fill("claim zebra")
    expect(locate_stage_result(browser_session)).to_contain_text("76.4% likely to be spam")


def test_lesson_counts_all_rapid_votes(browser_session):
    browser_session.open("learn?chapter=7")
    expect(locate_stage_result(browser_session)).to_have_text(
        "After 20 votes, the chance of spam is 96.6%. The shortcut says 66.7%."
    )
    browser_session.click("Clear the votes")
    expect(locate_stage_result(browser_session)).to_contain_text("With no votes")
    spam_message, notice = (
        browser_session.main.get_by_role("group", name=word).get_by_role("button") for word in ("cheap", "pack")
    )
    spam_message.last.click()
    expect(browser_session.main.locator(".cards > div")).to_have_count(4)
    notice.last.click(click_count=10)
    spam_message.first.click(click_count=9)
    expect(locate_stage_result(browser_session)).to_contain_text("After 20 votes, the chance of spam is 96.6%")


def test_chapter_updates_url_and_history(browser_session):
    title = browser_session.open("learn").main.get_by_role("heading", level=1)
    browser_session.select_option("Chapter", "6. The zero").click("Next")
    expect(browser_session.page).to_have_url(re.compile("chapter=7"))
    browser_session.page.go_back()
    expect(title).to_have_text("One zero erases everything")
    browser_session.wait_until_idle().click("On your data", "link")
    expect(browser_session.page).to_have_url(re.compile("/experiment$"))
    expect(browser_session.page.get_by_test_id("stSidebar")).to_be_visible()
    browser_session.navigate_to("Learn")
    expect(browser_session.page.get_by_test_id("stSidebar")).to_be_hidden()
    expect(title).to_have_text("One zero erases everything")


def test_lesson_screens_fit_viewport_and_pass_axe(browser_session):
    browser_session.open("learn")
    for screen_id in LESSON_BUILDERS:
        browser_session.main.locator(f".st-key-guess-{screen_id.replace('.', '-')}-0 button").click()
        expect(locate_stage_result(browser_session)).to_be_visible()
        expect(browser_session.main.locator(".nb-alert")).to_be_visible()
        assert browser_session.main.evaluate("main => main.scrollHeight - main.clientHeight") == 0, screen_id
        violations = Axe().run(browser_session.page, ".st-key-lesson").response["violations"]
        assert [violation["id"] for violation in violations if violation["impact"] in ("serious", "critical")] == [], (
            screen_id
        )
        browser_session.main.get_by_role("button", name="Next").click()
