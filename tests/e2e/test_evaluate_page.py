"""The confusion matrix of the Evaluate and Decide pages in a browser."""

import re

from playwright.sync_api import expect

from nbcore.datasets import SAMPLE_DATASETS
from nbcore.settings import Settings
from nbcore.training.study import Study
from pages._ui.views.decide.automate import THRESHOLD_GOAL
from tests.support.browser import BrowserSession, run_server
from tests.support.edge_cases import MARKUP_CSV, MARKUP_STRINGS

INBOX = SAMPLE_DATASETS["inbox"].load_bytes()


def get_cell_counts(browser_session):
    return [int(count) for count in browser_session.page.locator(".confusion td b").all_inner_texts()]


def test_confusion_cell_opens_rows_by_keyboard_and_stays_selected(browser_session):
    browser_session.open("evaluate")
    table = Study(INBOX).run(Settings()).evaluation.confusion
    assert get_cell_counts(browser_session) == table.ravel().tolist()
    browser_session.page.get_by_role("button", name="Really ham, called ham").press("ArrowDown")
    browser_session.page.keyboard.press("Enter")
    heading = browser_session.main.get_by_text(
        f"{table[1, 0]} “spam” messages called “ham”, most confidently wrong first"
    )
    expect(heading).to_be_in_viewport()
    browser_session.wait_until_idle()
    row_list = browser_session.main.locator(".rows tbody tr")
    row_list.first.press("ArrowDown")
    browser_session.page.keyboard.press("Enter")
    expect(browser_session.page).to_have_url(re.compile("/explain"))
    browser_session.wait_until_idle().navigate_to("Evaluate")
    expect(heading).to_be_in_viewport()
    expect(browser_session.page.get_by_role("button", name="Really spam, called ham")).to_have_attribute(
        "aria-pressed", "true"
    )
    expect(row_list.nth(1)).to_have_attribute("aria-selected", "true")


def test_threshold_slider_previews_matrix_until_applied(browser_session):
    browser_session.open("decide").select_view(THRESHOLD_GOAL)
    page, before, sentence = browser_session.page, get_cell_counts(browser_session), browser_session.answer.inner_text()
    box = page.get_by_role("slider", name="Threshold").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.2, box["y"] + box["height"] / 2, steps=5)
    dragged_text, name = get_cell_counts(browser_session), page.locator(".reading b").inner_text()
    assert dragged_text[1] > before[1]
    page.mouse.up()
    browser_session.wait_until_idle().click("Really ham, called spam")
    expect(browser_session.main).to_contain_text(f"{dragged_text[1]} “ham” messages called “spam”")
    assert browser_session.answer.inner_text() == sentence
    browser_session.click("Use this threshold")
    expect(browser_session.answer).to_contain_text(f"It calls “spam” from {name} up.")
    browser_session.navigate_to("Evaluate")
    assert get_cell_counts(browser_session) == dragged_text


def test_cheapest_threshold_uses_the_typed_cost_and_its_rows_name_the_preview(browser_session):
    browser_session.open("decide").select_view(THRESHOLD_GOAL)
    page = browser_session.page
    button = page.get_by_role("button", name="Try the cheapest")
    initial_label = button.inner_text()
    page.get_by_role("spinbutton", name="Cost of a miss").fill("500")
    button.click()
    expect(button).not_to_have_text(initial_label)
    threshold_text = button.inner_text().removeprefix("Try the cheapest: ")
    expect(page.locator(".reading b")).to_have_text(threshold_text)
    expect(page.get_by_role("button", name="Use this threshold")).to_be_enabled()

    browser_session.wait_until_idle().click("Really ham, called spam")
    browser_session.main.locator(".rows tbody tr").last.click()
    expect(browser_session.main).to_contain_text(f"with “spam” called from {threshold_text} up, it is “spam”")
    expect(page.get_by_role("button", name="Back to Decide")).to_be_visible()
    browser_session.wait_until_idle().click("Use this threshold")
    expect(browser_session.answer).to_contain_text("Spam, ")
    browser_session.select_view("Step by step")
    expect(browser_session.main.locator(".belief").last).to_contain_text(f"the {threshold_text} threshold")


def test_confusion_matrix_escapes_class_names(browser, tmp_path):
    (tmp_path / "markup.csv").write_bytes(MARKUP_CSV)
    with run_server(tmp_path / "markup.csv", "--label", "label", "--kind", "text=text") as (url, _):
        browser_session = BrowserSession(browser, url).open("evaluate")
        assert sorted(browser_session.page.locator(".confusion tbody th").all_inner_texts()) == sorted(MARKUP_STRINGS)
        browser_session.context.close()
