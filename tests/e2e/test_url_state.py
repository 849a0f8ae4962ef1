"""URL state and history in a browser."""

from urllib.parse import parse_qsl

from playwright.sync_api import expect

from nbcore.datasets import SAMPLE_DATASETS
from tests.support.browser import BrowserSession


def test_shared_url_opens_in_new_session(browser_session, browser, server):
    browser_session.open("handouts?sample=iris&test_size=0.3&priors=uniform").move_slider("Test share", 2)
    browser_session.select_option("Opens on", "Evaluate")
    address = browser_session.main.locator("code").inner_text()
    assert address == f"{server}/evaluate?sample=iris&test_size=0.4&priors=uniform"
    answer = browser_session.navigate_to("Evaluate").answer.inner_text()
    assert "of 60 test rows" in answer
    other = BrowserSession(browser, server).open(address.removeprefix(f"{server}/"))
    expect(other.answer).to_have_text(answer)
    other.context.close()


def test_address_bar_tracks_settings_and_supports_back(browser_session, server):
    page = browser_session.open("evaluate").page
    steps = page.evaluate("history.length")
    browser_session.move_slider("Alpha", 2)
    expect(page).to_have_url(f"{server}/evaluate?sample=inbox&alpha=2.0")
    browser_session.navigate_to("Learn").select_view("Glossary")
    assert dict(parse_qsl(page.url.partition("?")[2])) == {"chapter": "glossary", "sample": "inbox", "alpha": "2.0"}
    assert page.evaluate("history.length") <= steps + 2
    page.reload()
    browser_session.wait_until_idle().navigate_to("Evaluate").move_slider("Alpha", 1).navigate_to("Hand-outs")
    page.go_back()
    expect(page).to_have_url(f"{server}/evaluate?sample=inbox&alpha=3.0")
    expect(browser_session.answer).to_contain_text("it caught")


def test_url_omits_uploaded_names_until_opt_in(browser_session, server, tmp_path):
    (path := tmp_path / "private.csv").write_bytes(SAMPLE_DATASETS["tips"].load_bytes())
    browser_session.open("data?sample=own&alpha=2&label=smoker").upload_file(path).click(
        "Apply them to this file"
    ).navigate_to("Hand-outs")
    assert browser_session.page.url == f"{server}/handouts?sample=own&alpha=2.0"
    expect(browser_session.main.locator("code")).to_have_text(f"{server}/present?sample=own&alpha=2.0")
    browser_session.main.get_by_text("Include names").click()
    expect(browser_session.main.locator("code")).to_contain_text("label=smoker")
    assert "smoker" not in browser_session.page.url
