"""The server's peak memory while sixty visitors tour one 3 MB launch file with 300 classes, all at once."""

import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from operator import methodcaller
from pathlib import Path

from benchmarks.harness import measure_peak_megabytes, report_cost_ratio
from nbcore.io.writers import serialize_csv
from tests.support.browser import run_server
from tests.support.synthetic import generate_messages
from tests.support.websocket_visitor import WebSocketVisitor

_VISITOR_COUNT = 60
_MAX_MEGABYTES = 1500
_PAGES = ("data", "parameters", "explain", "evaluate", "decide", "experiment", "present", "handouts", "keep")
# Each returns the link parameters of the visitor with the given index.
_SCENARIOS: dict[str, Callable[[int], str]] = {
    "same settings": lambda index: "",
    "own split and alpha": lambda index: f"seed={index + 1}&alpha={(index + 1) / 50}",
}


def measure_tour_megabytes(path: Path, build_query: Callable[[int], str]) -> float:
    """Return the server's peak RSS while every visitor opens Home, goes through `_PAGES` and reloads."""
    steps = [methodcaller("open"), *(methodcaller("navigate_to", page) for page in _PAGES), methodcaller("open")]
    with run_server(path) as (url, process), ThreadPoolExecutor(_VISITOR_COUNT) as executor:
        visitors = [WebSocketVisitor(url, build_query(index)) for index in range(_VISITOR_COUNT)]
        megabytes = measure_peak_megabytes(process.pid, lambda: [list(executor.map(step, visitors)) for step in steps])
        for visitor in visitors:
            visitor.close()
    return megabytes


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "messages.csv"
        path.write_bytes(serialize_csv(generate_messages(35_000, class_count=300)))
        for name, build_query in _SCENARIOS.items():
            megabytes = measure_tour_megabytes(path, build_query)
            report_cost_ratio(f"{_VISITOR_COUNT} visitors, {name}: peak memory", megabytes, _MAX_MEGABYTES, 1, "MB")
