"""The Home page in a browser."""

import re

from playwright.sync_api import expect


def test_home_page_explains_input_and_links_to_pages(browser_session):
    verdict = browser_session.open().main.locator(".says .result")
    expect(verdict).to_contain_text("Spam")
    assert browser_session.main.evaluate("main => main.scrollHeight - main.clientHeight") == 0
    browser_session.main.get_by_role("textbox").fill("see you at dinner tomorrow")
    expect(verdict).to_contain_text("Ham")
    browser_session.wait_until_idle().click("See the full working", "link")
    expect(browser_session.main.get_by_role("textbox").first).to_have_value("see you at dinner tomorrow")
    for page in ("learn", "data", "present"):
        # The whole card is clickable.
        browser_session.navigate_to("Home").main.locator(f".st-key-way_{page}").click(position={"x": 200, "y": 60})
        expect(browser_session.page).to_have_url(re.compile(f"/{page}"))


def test_home_page_form_scrolls_without_overlapping_the_next_element(browser_session):
    main = browser_session.open("?sample=wine").main
    form = main.locator(".st-key-home_form")
    assert form.evaluate("form => form.scrollHeight > form.clientHeight && getComputedStyle(form).overflowY") == "auto"
    form_box, caption_box = form.bounding_box(), main.get_by_text("It learnt from").bounding_box()
    assert form_box["y"] + form_box["height"] <= caption_box["y"]
