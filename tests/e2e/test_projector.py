"""The deck on a projector: keyboard focus, the verdict's message and the use of the screen."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import BrowserSession


def test_keys_move_deck_after_menu_and_dialog(browser_session):
    page = browser_session.open().navigate_to("Present").page
    counter = page.locator("nav .count")
    for key, expected_number in [("Space", 2), ("ArrowDown", 3), ("ArrowLeft", 2)]:
        page.keyboard.press(key)
        expect(counter).to_contain_text(f"{expected_number} /")
        expect(page.get_by_test_id("stTopNavDropdownLink").filter(visible=True)).to_have_count(0)

    browser_session.click("The verdict")
    headline, slide_number = browser_session.answer.inner_text(), int(counter.inner_text().split()[0])
    browser_session.click("Try another example")
    page.get_by_label("Or type a message from the audience").press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert browser_session.wait_until_idle().answer.inner_text() == headline

    browser_session.click("Try another example").page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    browser_session.wait_until_idle().page.keyboard.press("Space")
    expect(counter).to_contain_text(f"{slide_number + 1} /")


@pytest.mark.parametrize("height", [720, 800])
def test_verdict_slide_fills_screen_and_shows_whole_message(browser, server, height):
    browser_session = BrowserSession(browser, server, height=height).open("present")
    page = browser_session.click("The verdict").click("Try another example").page
    message_input = page.get_by_label("Or type a message from the audience")
    message_input.fill("Thanks for lunch today, please call me now about the free prize meeting tomorrow. " * 6)
    message_input.press("Enter")
    message = page.locator(".st-key-deck_message .text")
    expect(message).to_contain_text("Thanks for lunch today")
    browser_session.wait_until_idle()
    assert message.evaluate("node => node.scrollHeight - node.clientHeight") <= 1
    chart = page.locator(".st-key-slide .main-svg").first.bounding_box()
    assert 0.8 * height < chart["y"] + chart["height"] < page.locator(".st-key-deck_bar").bounding_box()["y"]
    browser_session.context.close()
