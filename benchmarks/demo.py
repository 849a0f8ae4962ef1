"""The demo page in Chromium: its size, the time until it is usable, and the time from a key to the next paint."""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.harness import REAL_DATA_DIRECTORY, report_cost_ratio
from tests.support.browser import launch_chromium

_FRAME_MILLISECONDS = 16
_LOAD_MILLISECONDS = 1000
_MESSAGE = "Why was I charged an extra fee when I took cash out abroad? Call me now to claim your free prize today"
# The file, the most kilobytes, and the selector of the input with the text to type into it.
_CASES = (
    ("SMSSpamCollection", 500, "textarea", _MESSAGE),
    ("banking77_train.csv", 2000, "textarea", _MESSAGE),
    ("Telco-Customer-Churn.csv", 500, "[name=TotalCharges]", "1234.56789012345"),
)
# A frame is drawn between its animation callback and the next task. The idle wait for that frame is not counted.
_RECORD_KEYS_SCRIPT = """() => {
    window.durations = []
    let keyTime
    addEventListener("keydown", () => (keyTime = performance.now()), true)
    addEventListener("input", () => {
        const scriptTime = performance.now() - keyTime
        requestAnimationFrame(() => {
            const frameTime = performance.now()
            const { port1, port2 } = new MessageChannel()
            port1.onmessage = () => durations.push(scriptTime + performance.now() - frameTime)
            port2.postMessage(null)
        })
    })
}"""
_LOAD_TIME_SCRIPT = "new Promise(resolve => requestAnimationFrame(() => setTimeout(() => resolve(performance.now()))))"


def _read_cpu_time(session: Any) -> float:
    """Return the CPU milliseconds of the page's main thread, which other processes do not distort."""
    metrics = session.send("Performance.getMetrics")["metrics"]
    return 1000 * next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")


def _measure_key_times(page: Any, session: Any, selector: str, text: str) -> tuple[float, float]:
    """Type `text`, and return a key's mean CPU time and the 95th percentile of its elapsed time, in milliseconds."""
    page.locator(selector).fill("")
    page.wait_for_timeout(100)
    page.evaluate("durations.length = 0")
    start_time = _read_cpu_time(session)
    page.keyboard.type(text, delay=40)
    cpu_time = (_read_cpu_time(session) - start_time) / len(text)
    return cpu_time, statistics.quantiles(page.evaluate("durations"), n=20, method="inclusive")[-1]


def main() -> None:
    with tempfile.TemporaryDirectory() as directory, launch_chromium() as browser:
        for index, (name, max_kilobytes, selector, text) in enumerate(_CASES):
            path = Path(directory) / f"{index}.html"
            arguments = ["demo", str(REAL_DATA_DIRECTORY / name), "--all-terms", "-o", str(path)]
            subprocess.run([sys.executable, "-m", "nbcore", *arguments], check=True, stdout=subprocess.DEVNULL)
            report_cost_ratio(f"{name}: size", path.stat().st_size / 1000, max_kilobytes, 1, "kB")
            page = browser.new_page(viewport={"width": 1280, "height": 720})
            session = page.context.new_cdp_session(page)
            session.send("Performance.enable")
            page.goto(path.as_uri())
            report_cost_ratio(f"{name}: first verdict", page.evaluate(_LOAD_TIME_SCRIPT), _LOAD_MILLISECONDS, 1, "ms")
            page.evaluate(_RECORD_KEYS_SCRIPT)
            for view in page.get_by_role("radio").all():
                view.check()
                times = _measure_key_times(page, session, selector, text)
                for statistic, value in zip(("mean CPU", "95th percentile"), times, strict=True):
                    label = f"{name}: key in {view.get_attribute('value')}, {statistic}"
                    report_cost_ratio(label, value, _FRAME_MILLISECONDS, 1, "ms")
            page.close()
