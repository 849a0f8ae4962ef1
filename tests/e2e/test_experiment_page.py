"""The Experiment page in a browser."""

import re

from playwright.sync_api import expect

from tests.support.browser import BrowserSession, run_server


def test_scrubber_updates_client_side_until_applied(browser_session):
    page = browser_session.open("experiment").select_view("Alpha").page
    sent = []
    session = browser_session.context.new_cdp_session(page)
    session.send("Network.enable")
    session.on("Network.webSocketFrameSent", lambda frame: sent.append(frame))
    curves, words = page.get_by_role("slider", name="Preview: Alpha"), page.locator(".legend").last
    before, box = words.inner_text(), page.locator(".plot").first.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] + 30, box["y"] + 20)
    expect(page.locator(".reading")).to_have_text("Alpha: 100")
    page.mouse.up()
    curves.press("ArrowLeft")
    assert words.inner_text() != before and sent == []
    browser_session.click("Use alpha 85")
    expect(browser_session.answer).to_contain_text("Alpha 85 gets")
    assert sent
    browser_session.click("Use the best")
    expect(browser_session.answer).to_contain_text("no other does better")


def test_misclassified_row_opens_in_explain(browser_session):
    browser_session.open("experiment").select_view("Compare").click("Pin this run")
    browser_session.page.get_by_role("slider", name="Alpha").press("Home")
    expect(browser_session.answer).to_contain_text("a real loss")
    browser_session.wait_until_idle().main.locator("tbody tr", has_text="no winner").last.click()
    expect(browser_session.page).to_have_url(re.compile("/explain"))


def test_search_can_be_canceled(browser, real_data):
    with run_server(real_data / "waimai_10k.csv") as (url, _):
        browser_session = BrowserSession(browser, url).open("experiment").select_view("Find the best")
        browser_session.page.get_by_role("button", name="Find the best settings").click()
        expect(browser_session.main.get_by_text(re.compile(r"best so far \d"))).to_be_visible()
        browser_session.click("Stop and keep")
        expect(browser_session.main.get_by_text("stopped early")).to_be_visible()
        browser_session.context.close()
