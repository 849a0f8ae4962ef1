"""Concurrent browser sessions share no state."""

import re

from playwright.sync_api import expect

from tests.support.browser import BrowserSession
from tests.support.synthetic import build_csv_lines

SESSION_COUNT = 4


def test_concurrent_sessions_are_isolated(browser, server):
    sessions = [BrowserSession(browser, server).open("data") for _ in range(SESSION_COUNT)]
    for index, browser_session in enumerate(sessions):
        rows = [f"kind{index}{'ab'[row % 2]},secret{index} note {row}" for row in range(20 + index)]
        file = {"name": f"file{index}.csv", "mimeType": "text/csv", "buffer": build_csv_lines("label,text", rows)}
        browser_session.main.locator("input[type=file]").set_input_files(file)
    for index, browser_session in enumerate(sessions):
        expect(browser_session.answer).to_contain_text(f"{20 + index} messages")
        browser_session.page.get_by_role("spinbutton", name="Seed").fill(str(100 + index))
        browser_session.page.keyboard.press("Enter")
    for index, browser_session in enumerate(sessions):
        browser_session.wait_until_idle().navigate_to("Parameters").select_view("Word sheet")
        page_text = browser_session.page.locator("body").inner_text()
        assert set(re.findall(r"(?:kind|secret|file)(\d)", page_text)) == {str(index)}
        expect(browser_session.page.get_by_role("spinbutton", name="Seed")).to_have_value(str(100 + index))
        browser_session.context.close()
