"""The deck and the Hand-outs page, in a browser."""

import re

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.support.browser import BrowserSession


def assert_fits_viewport(browser_session):
    assert browser_session.main.evaluate("main => main.scrollHeight - main.clientHeight") <= 0
    slide, bar = (browser_session.page.locator(name).bounding_box() for name in (".st-key-slide", ".st-key-deck_bar"))
    assert slide["y"] + slide["height"] <= bar["y"] + 1


@pytest.mark.parametrize(
    ("query", "scheme"), [("sample=inbox", "light"), ("sample=iris&threshold=0.2&preset=how-it-works", "dark")]
)
def test_right_arrow_visits_every_slide_and_step(browser, server, query, scheme):
    browser_session = BrowserSession(browser, server, scheme=scheme).open(f"present?{query}")
    page, step_titles = browser_session.page, []
    page.locator(".dots button").first.wait_for()
    topics = [dot.get_attribute("title") for dot in page.locator(".dots button").all()]
    is_briefing = "preset" not in query
    assert page.get_by_test_id("stSidebar").count() == 0
    for topic in topics:
        is_appendix = is_briefing and topic in topics[-3:]
        expect(page.locator(".nb-question")).to_have_text(f"Appendix · {topic}" if is_appendix else topic)
        browser_session.wait_until_idle()
        has_stepper = topic == "Step by step" and not is_briefing
        while has_stepper and page.locator("button.next").get_attribute("aria-disabled") != "true":
            assert_fits_viewport(browser_session)
            step_titles.append(page.locator(".title bdi").inner_text())
            page.keyboard.press("ArrowRight")
        assert_fits_viewport(browser_session)
        assert ("called from 20% up" in page.locator(".caption").inner_text()) == ("threshold" in query)
        page.keyboard.press("ArrowRight")
    assert ("preset=how-it-works" in page.url) != is_briefing
    if is_briefing:
        assert (topics[0], topics[-1]) == ("In short", "The settings")
    else:
        assert (topics[0], topics[-1], step_titles[0]) == ("The question", "Caveats", "The prior")
        assert len(step_titles) >= 5
    browser_session.context.close()


def test_deck_counts_rapid_key_presses_and_keeps_slide_on_reload(browser_session):
    page = browser_session.open("present").page
    # The toolbar renders in the same task that adds the key listener, which can be after the script is idle.
    counter = page.locator("nav .count")
    expect(counter).to_have_text(re.compile("^1 /"))
    for key in ("ArrowRight", "PageDown", "ArrowRight", "ArrowLeft", "PageUp"):
        page.keyboard.press(key)
    expect(counter).to_have_text(re.compile("^2 /"))
    # The first key press leads to the same slide, so wait for the reruns of the other four.
    expect(browser_session.wait_until_idle().page.locator(".nb-question")).to_have_text("How often it is right")
    expect(page).to_have_url(re.compile(r"slide=2\b"))
    page.reload()
    expect(counter).to_have_text(re.compile("^2 /"))
    expect(browser_session.wait_until_idle().page.locator(".nb-question")).to_have_text("How often it is right")
    page.keyboard.press("Home")
    expect(page.locator(".nb-question")).to_have_text("In short")
    browser_session.navigate_to("Hand-outs").page.keyboard.press("ArrowRight")
    assert "slide" not in page.url


def test_custom_slide_message_is_explained_and_exported_only_on_opt_in(browser_session):
    page = browser_session.open("present?slide=5").click("Try another example").page
    box = page.get_by_label("Or type a message from the audience")
    box.press_sequentially("Thanks for lunch, <b>Zebedee</b>")
    box.press("ArrowLeft")
    box.press("Enter")
    expect(browser_session.answer).to_contain_text("“thanks”")
    expect(page.locator(".st-key-deck_message")).to_contain_text("<b>Zebedee</b>")
    browser_session.wait_until_idle().page.keyboard.press("ArrowRight")
    expect(page.locator(".nb-question")).to_have_text("Where it fails")

    def download_file(artifact_name):
        with page.expect_download() as download:
            page.get_by_role("button", name=f"Download the {artifact_name}").click()
        return download.value.path()

    browser_session.navigate_to("Hand-outs")
    expect(browser_session.main).to_contain_text("It does list words from the data")
    assert b"Zebedee" not in download_file("report").read_bytes()
    demo_page = download_file("demo").read_bytes()
    assert b"<textarea" in demo_page
    assert b"Zebedee" not in demo_page
    assert "Zebedee" not in page.url + browser_session.main.locator("code").inner_text()
    own_message = page.get_by_label("Your own message, for the worked example")
    own_message.fill("Lunch with Zebedee?")
    own_message.press("Enter")
    browser_session.wait_until_idle()
    assert b"Zebedee" in download_file("report").read_bytes()
    for choice in ("Add examples from the data", "Include the example"):
        browser_session.main.get_by_text(choice).click()
        browser_session.wait_until_idle()
    assert "Zebedee" in browser_session.main.locator("code").inner_text()
    assert b"Zebedee" in download_file("report").read_bytes()
    with download_file("workbook").open("rb") as file:
        assert "Zebedee" in openpyxl.load_workbook(file)["Worked example"]["A1"].value


def test_slide_example_accepts_numeric_values(browser_session):
    page = browser_session.open("present?sample=iris&test_size=0&slide=4").click("Try another example").page
    for column, value in {"sepal length": 6, "sepal width": 3, "petal length": 4.8, "petal width": 1.8}.items():
        page.get_by_role("dialog").get_by_label(column).fill(str(value))
    browser_session.click("Show it")
    expect(browser_session.answer).to_contain_text("irginica, 80.7%")
