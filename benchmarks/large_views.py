"""In Chromium, on 3,000 columns and on 300 classes: the slowest views' first answer, and one visitor's memory."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import measure_peak_megabytes, report_cost_ratio
from benchmarks.wide import generate_counts, generate_numbers, write_table
from tests.support.browser import BrowserSession, launch_chromium, run_server
from tests.support.paths import PAGES
from tests.support.synthetic import generate_messages

_MAX_SECONDS = 1
_MAX_MEGABYTES = 800
_HAS_TEXT_SCRIPT = "pattern => new RegExp(pattern).test(document.querySelector('[data-testid=stMain]').textContent)"
_CROSS_CHECK_TITLE = "Cross-check with scikit-learn"


def measure_first_answer(session: BrowserSession, click: Callable[[], object], answer_pattern: str) -> float:
    """Return the seconds from `click` until the page shows a match of `answer_pattern`."""
    start = time.perf_counter()
    click()
    # This polls at every frame. A locator's `wait_for` backs off to every 500 ms.
    session.page.wait_for_function(_HAS_TEXT_SCRIPT, arg=answer_pattern)
    seconds = time.perf_counter() - start
    session.wait_until_idle()
    return seconds


def benchmark_first_answers(name: str, session: BrowserSession) -> None:
    page = session.open("experiment").page
    split_button = session.main.get_by_text("Split and priors", exact=True)
    split_button.wait_for()
    session.wait_until_idle()
    seconds = {"Split": measure_first_answer(session, split_button.click, "Was this split just lucky?")}
    section = session.select_view("Code and cross-check").main.get_by_text(_CROSS_CHECK_TITLE)
    seconds["Cross-check"] = measure_first_answer(session, section.click, "scikit-learn is learning|Largest difference")
    page.get_by_test_id("stTopNavSection").filter(visible=True).last.click()
    score_link = page.get_by_test_id("stTopNavDropdownLink").filter(has_text="Score a file")
    seconds["Score a file"] = measure_first_answer(session, score_link.click, "What does the model make of a new file?")
    for view, view_seconds in seconds.items():
        report_cost_ratio(f"{name}, {view}: first answer", view_seconds, _MAX_SECONDS, 1)


def open_every_view(session: BrowserSession) -> None:
    for page in PAGES:
        session.open("" if page == "home" else page)
        for button in session.main.get_by_role("radiogroup", name="View").first.get_by_role("radio").all()[1:]:
            button.click()
            session.wait_until_idle()
        if page == "experiment":
            session.main.get_by_text(_CROSS_CHECK_TITLE).click()
            session.main.get_by_text("Largest difference").wait_for()


def main() -> None:
    frames = {
        "3,000 counts": generate_counts(3000),
        "3,000 numbers": generate_numbers(2000, 3000, 3),
        "300 classes": generate_messages(35_000, class_count=300).to_pandas(),
    }
    with launch_chromium() as browser, tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "rows.csv"
        for name, frame in frames.items():
            with run_server(write_table(frame, path)) as (url, _):
                session = BrowserSession(browser, url)
                benchmark_first_answers(name, session)
                session.context.close()
        with run_server(path) as (url, process):
            megabytes = measure_peak_megabytes(process.pid, lambda: open_every_view(BrowserSession(browser, url)))
        report_cost_ratio("300 classes, one visitor on every view: peak memory", megabytes, _MAX_MEGABYTES, 1, "MB")
