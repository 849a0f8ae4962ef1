"""Start the dashboard on loopback, and drive it in Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from playwright.sync_api import expect, sync_playwright

from tests.support.paths import ROOT

MENU_ATTEMPT_COUNT = 3
# The headless shell is the same engine without the browser's own windows, which cost CPU time for each context.
CHROMIUM_COMMANDS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "chrome")
CHROMIUM = next(filter(None, map(shutil.which, CHROMIUM_COMMANDS)), None)
expect.set_options(timeout=30_000)


def find_free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@contextmanager
def run_server(
    *arguments,
    command=(sys.executable, "-m", "nbcore", "--no-browser"),
    port_option="--port",
    cwd=ROOT,
    env=None,
    port=None,
):
    """Run `nbexplain ARGUMENTS` on the loopback `port`, by default a free one, and yield its URL and process."""
    port = port or find_free_port()
    url = f"http://127.0.0.1:{port}"
    command_line = [*command, *map(str, arguments), port_option, str(port)]
    process = subprocess.Popen(command_line, cwd=cwd, env=os.environ | (env or {}), stdout=subprocess.DEVNULL)
    try:
        wait_for_server(url, process)
        yield url, process
    finally:
        process.kill()
        process.wait()


def wait_for_server(url, process):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(3000):
        assert process.poll() is None, "the server stopped"
        try:
            opener.open(f"{url}/_stcore/health", timeout=5).close()
            return
        except OSError:
            time.sleep(0.02)
    raise TimeoutError(url)


def wait_until_listening(host, port, process):
    for _ in range(3000):
        assert process.poll() is None, "the server stopped"
        with suppress(ConnectionRefusedError), socket.create_connection((host, port)):
            return
        time.sleep(0.02)
    raise TimeoutError(f"{host}:{port}")


@contextmanager
def launch_chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser
        browser.close()


class BrowserSession:
    """One dashboard session in a new browser context. `page` is Playwright's."""

    def __init__(self, browser, url, width=1280, height=720, scheme="light"):
        self.url = url
        self.context = browser.new_context(viewport={"width": width, "height": height}, color_scheme=scheme)
        self.page = self.context.new_page()
        self.page.set_default_timeout(60_000)
        self.requests = []
        self.page.on("request", lambda request: self.requests.append(request.url))

    @property
    def main(self):
        return self.page.get_by_test_id("stMain")

    @property
    def answer(self):
        return self.page.locator(".nb-answer").first

    def open(self, path=""):
        self.page.goto(f"{self.url}/{path}")
        self.main.get_by_test_id("stElementContainer").first.wait_for(state="attached")
        return self.wait_until_idle()

    def wait_until_idle(self):
        """Wait until the script has stayed idle for a moment, and check that it did not crash."""
        self.page.evaluate("window.idleSince = 0")
        self.page.wait_for_function(
            """() => {
                const idle = document.querySelector('[data-test-script-state=notRunning]')
                    && !document.querySelector('[data-testid=stSkeleton]');
                window.idleSince = idle ? window.idleSince || Date.now() : 0;
                return idle && Date.now() - window.idleSince > 400;
            }"""
        )
        assert self.page.get_by_test_id("stException").count() == 0
        return self

    def navigate_to(self, title):
        """Follow the navigation, which keeps the session."""
        link = self.page.locator("[data-testid=stTopNavLink], [data-testid=stTopNavDropdownLink]")
        link = link.filter(has_text=title, visible=True)
        if not link.count():
            self.page.get_by_test_id("stTopNavSection").filter(visible=True).last.click()
        link.first.click()
        return self.wait_until_idle()

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()
        return self.wait_until_idle()

    def select_view(self, name):
        """Choose one of a row of views or radio buttons."""
        selectors = self.main.locator("[data-testid=stButtonGroup], [data-testid=stRadio]")
        selectors.get_by_text(name, exact=True).first.click()
        return self.wait_until_idle()

    def select_option(self, label, option):
        menu = self.page.get_by_test_id("stSelectbox").filter(has=self.page.get_by_text(label, exact=True)).first
        # A rerun that is still in flight replaces the menu, which closes it.
        for _ in range(MENU_ATTEMPT_COUNT):
            menu.get_by_role("combobox").click()
            menu.get_by_role("combobox").fill(option)
            with suppress(PlaywrightTimeoutError):
                self.page.get_by_role("option", name=option).first.click(timeout=10_000)
                return self.wait_until_idle()
            self.page.keyboard.press("Escape")
        raise AssertionError(f"The menu {label!r} has no option {option!r}.")

    def move_slider(self, label, steps):
        slider = self.page.get_by_role("slider", name=label)
        for _ in range(abs(steps)):
            slider.press("ArrowRight" if steps > 0 else "ArrowLeft")
        return self.wait_until_idle()

    def upload_file(self, path):
        """Upload a dataset on the Data page."""
        self.navigate_to("Data")
        self.main.locator("input[type=file]").first.set_input_files(path)
        expect(self.main.get_by_text(Path(path).name).or_(self.main.get_by_role("alert")).first).to_be_visible()
        return self.wait_until_idle()
