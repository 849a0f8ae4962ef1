"""A workspace survives a lost connection, a reload and a server restart, and is freed on request."""

import json
import time
from copy import copy
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

from nbcore.data.edits import Edit
from nbcore.data.example import Example
from nbcore.persistence.project_file import load_project
from tests.support.browser import BrowserSession, find_free_port, run_server
from tests.support.relay import LoopbackRelay
from tests.support.synthetic import build_csv_lines

SESSION_TIMEOUT_SECONDS = 1
TICKETS = build_csv_lines(
    "team,text", [f"billing,invoice {row} is wrong" if row % 2 else f"outage,server {row} is down" for row in range(60)]
)
MESSAGE = "my invoice never came"


def get_token(session):
    return json.loads(session.page.evaluate("sessionStorage.nbexplain"))["token"]


def download_project(session):
    with session.page.expect_download() as download:
        session.page.get_by_role("button", name="Save my work").click()
    return load_project(download.value.path().read_bytes(), "", {}), download.value.url


def assert_work_is_intact(session):
    project, _ = download_project(session)
    assert (project.title, project.settings.alpha, project.example) == ("tickets.csv", 2, Example(MESSAGE))
    assert project.edits == (Edit("teach", label="billing", example=Example(MESSAGE)),)
    assert [snapshot.name for snapshot in project.snapshots] == ["Run 1"]


def interrupt_connection(session, relay):
    app = session.page.get_by_test_id("stApp")
    relay.disconnect()
    expect(app).not_to_have_attribute("data-test-connection-state", "CONNECTED")
    time.sleep(3 * SESSION_TIMEOUT_SECONDS)
    relay.reconnect()
    expect(app).to_have_attribute("data-test-connection-state", "CONNECTED", timeout=90_000)
    session.wait_until_idle()


def test_work_survives_disconnection_reload_and_restart(browser, tmp_path):
    (path := tmp_path / "tickets.csv").write_bytes(TICKETS)
    port = find_free_port()
    env = {"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": str(SESSION_TIMEOUT_SECONDS)}
    with LoopbackRelay(port) as relay:
        with run_server(port=port, env=env):
            session = BrowserSession(browser, relay.url).open("data").upload_file(path).move_slider("Alpha", 2)
            page = session.page
            session.navigate_to("Explain").main.get_by_role("textbox").first.fill(MESSAGE)
            page.keyboard.press("Tab")
            session.wait_until_idle().select_view("Teach").select_option("It is really", "billing")
            page.get_by_role("button", name="Teach it").dblclick(delay=150)
            session.wait_until_idle().page.reload()
            expect(session.main.get_by_text("Your 1 change")).to_be_visible()
            expect(page.get_by_role("button", name="Teach it")).to_be_visible()
            session.wait_until_idle().navigate_to("Experiment").select_view("Compare").click("Pin this run")

            session.navigate_to("Save the model")
            interrupt_connection(session, relay)
            assert_work_is_intact(session)

            session.navigate_to("Present").page.keyboard.press("ArrowDown")
            second_slide = session.wait_until_idle().answer.inner_text()
            page.keyboard.press("ArrowUp")
            session.wait_until_idle()
            interrupt_connection(session, relay)
            page.keyboard.press("ArrowDown")
            expect(session.answer).to_have_text(second_slide)
            token = get_token(session)
            assert not any(token in url for url in [page.url, *session.requests])

            other_session = BrowserSession(browser, relay.url).open(page.url.removeprefix(f"{relay.url}/"))
            assert "tickets" not in other_session.navigate_to("Data").page.locator("body").inner_text()
            other_session.context.close()

        with run_server(port=port, env=env):
            expect(session.answer).to_have_text("The server no longer has “tickets.csv”.", timeout=90_000)
            page.reload()
            expect(session.answer).to_contain_text("tickets.csv")
            assert "Inbox" not in session.wait_until_idle().page.locator("body").inner_text()
            session.main.locator("input[type=file]").set_input_files(path)
            expect(session.answer).to_have_text(second_slide)
            assert_work_is_intact(session.wait_until_idle().navigate_to("Save the model"))
            session.context.close()


def test_duplicated_tab_is_independent_and_forgetting_frees_both(browser_session, tmp_path):
    (path := tmp_path / "tickets.csv").write_bytes(TICKETS)
    browser_session.open("data").upload_file(path).move_slider("Alpha", 2)
    # Like a duplicated tab, a window that a page opens starts with a copy of its sessionStorage.
    with browser_session.page.expect_popup() as popup:
        browser_session.page.evaluate("void open('keep')")
    duplicate = copy(browser_session)
    duplicate.page = popup.value
    expect(duplicate.answer).to_contain_text("48 messages")
    duplicate.wait_until_idle().move_slider("Alpha", 1)
    assert get_token(duplicate) != get_token(browser_session)
    assert download_project(duplicate)[0].settings.alpha == 3
    assert download_project(browser_session.navigate_to("Save the model"))[0].settings.alpha == 2

    browser_session.navigate_to("Data").click("Forget my data")
    _, download_url = download_project(duplicate)
    assert browser_session.context.request.get(download_url).ok
    browser_session.click("Yes, forget it all")
    assert browser_session.context.request.get(download_url).status == 404
    assert "tickets" not in browser_session.page.evaluate("document.body.innerText + sessionStorage.nbexplain")
    duplicate.navigate_to("Evaluate")
    expect(duplicate.answer).to_have_text("The server no longer has “tickets.csv”.")


def test_link_keeps_view_and_map_columns(browser_session, browser, server):
    browser_session.open("map?sample=iris&x=sepal+width+(cm)").select_view("One class")
    parameters = dict(parse_qsl(urlsplit(browser_session.page.url).query))
    assert (parameters["view"], parameters["x"]) == ("One class", "sepal width (cm)")
    other_session = BrowserSession(browser, server).open(browser_session.page.url.removeprefix(f"{server}/"))
    expect(other_session.answer).to_have_text(browser_session.answer.inner_text())
    assert dict(parse_qsl(urlsplit(other_session.page.url).query)) == parameters
    assert other_session.navigate_to("Evaluate").page.url == f"{server}/evaluate?sample=iris"
    other_session.context.close()
