"""The deck's editor, in a browser."""

from playwright.sync_api import expect


def test_edits_apply_to_the_deck_and_survive_reload(browser_session):
    page = browser_session.open("present").click("Edit the deck").page
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("textbox", name="Headline").fill("It <b>works</b>")
    dialog.get_by_label("Your word for a message").fill("email")
    dialog.get_by_label("Position in the deck").fill("2")
    browser_session.click("Apply")
    expect(browser_session.answer).to_have_text("It <b>works</b>")
    page.reload()
    expect(browser_session.wait_until_idle().answer).to_have_text("It <b>works</b>")
    expect(browser_session.main).to_contain_text("test emails")
    expect(browser_session.main).not_to_contain_text("Check the headline")
    page.keyboard.press("Home")
    expect(page.locator(".nb-question")).to_have_text("How often it is right")
