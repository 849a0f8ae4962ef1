"""In Chromium: slider release to repaint, and cold start, against a Streamlit page with one fixed chart."""

import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from pyarrow import csv

from benchmarks.harness import REAL_DATA_DIRECTORY, report_cost_ratio
from tests.support.browser import BrowserSession, launch_chromium, run_server
from tests.support.synthetic import generate_messages

PAGES = (
    "",
    "data",
    "parameters",
    "explain",
    "evaluate",
    "decide",
    "map",
    "experiment?view=Alpha",
    "handouts",
    "keep",
    "score",
)
_TABLE_PAGES = ("parameters", "explain", "map")
_LOCAL_SERVER_OPTIONS = ("--server.headless=true", "--server.address=127.0.0.1", "--browser.gatherUsageStats=false")
# Run from this directory, the page has Streamlit's stock settings and none of ours.
_BASELINE_SERVER: dict[str, Any] = {
    "command": (sys.executable, "-m", "streamlit", "run", "streamlit_baseline.py", *_LOCAL_SERVER_OPTIONS),
    "port_option": "--server.port",
    "cwd": Path(__file__).parent,
}
# From the release to the frame after the page's last change, once the script has run and the DOM is idle.
_REPAINT_TIMER_SCRIPT = """() => { window.timed = new Promise((resolve, reject) => addEventListener('pointerup', () => {
    const start = performance.now(), app = document.querySelector('[data-test-script-state]')
    let painted = start, ran = false
    const observer = new MutationObserver(() => {
        ran = true
        requestAnimationFrame(() => setTimeout(() => painted = performance.now()))
    })
    observer.observe(app, {attributeFilter: ['data-test-script-state']})
    const main = document.querySelector('[data-testid=stMain]')
    observer.observe(main, {subtree: true, childList: true, characterData: true})
    const timer = setInterval(() => {
        if (performance.now() - start > 60000) reject(new Error('the page did not change'))
        if (!ran || app.dataset.testScriptState !== 'notRunning' || performance.now() - painted < 400) return
        clearInterval(timer), observer.disconnect(), resolve((painted - start) / 1000)
    }, 50)
}, {once: true, capture: true})) }"""


def measure_repaint_time(browser_session: BrowserSession, label: str = "Alpha", drag_count: int = 7) -> float:
    """Return the median seconds over `drag_count` drags of the slider `label` to uncached values."""
    slider = browser_session.page.get_by_test_id("stSlider").filter(has_text=label).first
    mouse = browser_session.page.mouse
    times = []
    for drag_index in range(drag_count):
        track, thumb = slider.bounding_box(), slider.get_by_test_id("stSliderThumbValue").bounding_box()
        x, y = thumb["x"] + thumb["width"] / 2, thumb["y"] + thumb["height"] + 5
        mouse.move(x, y)
        mouse.down()
        mouse.move(track["x"] + track["width"] * (0.44 - 0.06 * drag_index), y, steps=3)
        browser_session.page.evaluate(_REPAINT_TIMER_SCRIPT)
        mouse.up()
        times.append(browser_session.page.evaluate("window.timed"))
    return statistics.median(times)


def measure_cold_start(browser: Any, selector: str, **server: Any) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        with run_server(**server) as (url, _):
            browser_session = BrowserSession(browser, url)
            browser_session.page.goto(url)
            browser_session.page.locator(selector).first.wait_for()
            times.append(time.perf_counter() - start)
            browser_session.context.close()
    return min(times)


def benchmark_pages(
    browser: Any,
    name: str,
    path: Path,
    baseline_session: BrowserSession,
    max_ratio: float,
    pages: tuple[str, ...] = PAGES,
) -> None:
    with run_server(path) as (url, _):
        for page in pages:
            browser_session = BrowserSession(browser, url).open(page)
            # Timed beside each page, since a machine's speed drifts.
            baseline_seconds = measure_repaint_time(baseline_session)
            # Home has no test share.
            for slider in ("Alpha", "Test share") if page else ("Alpha",):
                report_cost_ratio(
                    f"{name}, {page or 'home'}: {slider.lower()}",
                    measure_repaint_time(browser_session, slider),
                    baseline_seconds,
                    max_ratio,
                )
            browser_session.context.close()


def main() -> None:
    with launch_chromium() as browser, tempfile.TemporaryDirectory() as directory:
        our_seconds = measure_cold_start(browser, ".text .word")
        baseline_seconds = measure_cold_start(browser, ".barlayer .point:last-child", **_BASELINE_SERVER)
        report_cost_ratio("cold start to the first explanation", our_seconds, baseline_seconds, 1.5)
        with run_server(**_BASELINE_SERVER) as (url, _):
            baseline_session = BrowserSession(browser, url).open()
            if REAL_DATA_DIRECTORY.is_dir():
                benchmark_pages(browser, "SMS", REAL_DATA_DIRECTORY / "SMSSpamCollection", baseline_session, 2)
                benchmark_pages(
                    browser, "penguins", REAL_DATA_DIRECTORY / "penguins.csv", baseline_session, 2, _TABLE_PAGES
                )
            csv.write_csv(generate_messages(1_000_000), path := Path(directory) / "messages.csv")
            benchmark_pages(browser, "1,000,000 messages", path, baseline_session, 3)
