"""The server's memory over 200 uploads and 1,000 slider moves, and each limit just below and just above."""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import psutil
from playwright.sync_api import expect

from benchmarks.harness import measure_process, report_cost_ratio
from nbcore.io.writers import serialize_csv
from nbcore.limits import MAX_CLASSES, MAX_COLUMNS, MAX_COUNT_MATRIX_CELLS, MAX_FILE_BYTES, MAX_ROWS
from tests.support.browser import BrowserSession, launch_chromium, run_server
from tests.support.synthetic import generate_messages

_MAX_MEGABYTES, _MAX_SECONDS, _MAX_REJECTION_SECONDS = 4000, 60, 2
# Opens a file as the dashboard does, and fails if the outcome is not the expected one.
_OPEN_FILE_SCRIPT = """
import sys
from nbcore import InputError, Settings, Study
try:
    Study(open(sys.argv[1], "rb").read()).run(Settings(label="label")).evaluation
except InputError as error:
    sys.exit(None if sys.argv[2] == "above" and "limit" in str(error) else str(error))
sys.exit(sys.argv[2] == "above")
"""


def _generate_csv(row_count: int, format_row: Callable[[int], str], header: str = "label,text") -> str:
    return "\n".join([header, *map(format_row, range(row_count))])


# Each generates a file at its limit (`excess` 0) or one step above it (`excess` 1).
LIMIT_FILE_GENERATORS: dict[str, Callable[[int], str]] = {
    "rows": lambda excess: _generate_csv(MAX_ROWS + excess, lambda row: f"{'ab'[row % 2]},this is note {row % 9999}"),
    "bytes": lambda excess: _generate_csv(
        MAX_FILE_BYTES // 1024 - 1, lambda row: f"{'ab'[row % 2]},{row:09} " + "word " * 202 + "x"
    ).ljust(MAX_FILE_BYTES + excess, "x"),
    "classes": lambda excess: _generate_csv(20_000, lambda row: f"c{row % (MAX_CLASSES + excess)},this is note {row}"),
    "columns": lambda excess: _generate_csv(
        100,
        lambda row: "ab"[row % 2] + "".join(f",{row * column % 97}.5" for column in range(1, MAX_COLUMNS + excess)),
        "label" + "".join(f",x{column}" for column in range(1, MAX_COLUMNS + excess)),
    ),
    "classes × vocabulary": lambda excess: _generate_csv(
        MAX_COUNT_MATRIX_CELLS // MAX_CLASSES - 3 + excess, lambda row: f"c{row % MAX_CLASSES},this is note w{row}"
    ),
}


def benchmark_limits() -> None:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "rows.csv"
        for name, generate_content in LIMIT_FILE_GENERATORS.items():
            for excess, (side, max_seconds) in enumerate((("below", _MAX_SECONDS), ("above", _MAX_REJECTION_SECONDS))):
                path.write_text(generate_content(excess))
                seconds, megabytes = measure_process([sys.executable, "-c", _OPEN_FILE_SCRIPT, path, side], 1)
                report_cost_ratio(f"{name}, just {side} the limit: time", seconds, max_seconds, 1)
                report_cost_ratio(f"{name}, just {side} the limit: memory", megabytes, _MAX_MEGABYTES, 1, "MB")


def benchmark_long_session() -> None:
    with run_server() as (url, process), launch_chromium() as browser:
        browser_session = BrowserSession(browser, url).open("data")
        rss_megabytes = []
        headline = browser_session.answer
        slider = browser_session.page.get_by_role("slider", name="Test share")
        for upload_index in range(200):
            file = {
                "name": "rows.csv",
                "mimeType": "text/csv",
                "buffer": serialize_csv(generate_messages(10_000 + upload_index, seed=upload_index)),
            }
            browser_session.main.locator("input[type=file]").set_input_files(file)
            expect(headline).to_contain_text(f"{10_000 + upload_index:,} messages")
            for move_index in range(5):
                previous_text = headline.inner_text()
                slider.press("ArrowLeft" if (upload_index * 5 + move_index) % 2 else "ArrowRight")
                expect(headline).not_to_have_text(previous_text)
            rss_megabytes.append(psutil.Process(process.pid).memory_info().rss / 1e6)
        report_cost_ratio(
            "peak memory in uploads 151 to 200, against 51 to 100",
            max(rss_megabytes[150:]),
            max(rss_megabytes[50:100]),
            1.1,
            "MB",
        )


def main() -> None:
    benchmark_limits()
    benchmark_long_session()
