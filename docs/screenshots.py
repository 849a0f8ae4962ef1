"""Redraws the tour's pictures from the built-in samples: `make screenshots`."""

from pathlib import Path

from tests.support.browser import BrowserSession, launch_chromium, run_server

IMAGES = Path(__file__).parent / "images"
MESSAGE = "Congratulations! Claim your free prize before lunch tomorrow"


def save_screenshot(browser_session: BrowserSession, name: str) -> None:
    browser_session.page.mouse.move(1270, 5)
    # Charts draw a moment after the script has ended.
    browser_session.page.wait_for_timeout(1000)
    browser_session.page.screenshot(path=IMAGES / f"{name}.png")


def main() -> None:
    with run_server() as (url, _), launch_chromium() as browser:
        browser_session = BrowserSession(browser, url)
        for page in ("learn", "data", "evaluate", "decide"):
            save_screenshot(browser_session.open(page), page)
        save_screenshot(browser_session.open("parameters").select_view("Word sheet"), "parameters")
        save_screenshot(browser_session.open("experiment?view=Alpha"), "experiment")
        save_screenshot(browser_session.open("map?sample=iris"), "map")

        browser_session.open("explain?sample=inbox").main.get_by_role("textbox").fill(MESSAGE)
        save_screenshot(browser_session.click("Explain"), "explain")
        browser_session.select_view("Step by step").click("Next").click("Next").click("Next")
        save_screenshot(browser_session, "stepper")

        save_screenshot(BrowserSession(browser, url, scheme="dark").open("present?slide=3"), "present")


if __name__ == "__main__":
    main()
