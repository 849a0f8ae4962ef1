"""Progress bars. The style sheet marks every other slow run with an indeterminate bar."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from nbcore.io.reader import ProgressCallback

_DELAY_SECONDS = 0.3


def render_progress_bar(description: str) -> ProgressCallback:
    """Render an empty bar at once, for a job that ends in a rerun, and return the callback that updates it."""
    progress_bar = st.progress(0.0, description)

    def report_progress(fraction: float, step_name: str) -> None:
        progress_bar.progress(fraction, step_name)

    return report_progress


@contextmanager
def track_progress(on_start: Callable[[], object]) -> Iterator[ProgressCallback]:
    """Yield a progress callback that calls `on_start` at fraction 0, and draws a bar after `_DELAY_SECONDS`."""
    placeholder = st.empty()
    display_time = time.monotonic() + _DELAY_SECONDS

    def report_progress(fraction: float, description: str) -> None:
        if not fraction:
            on_start()
        if time.monotonic() >= display_time:
            placeholder.progress(fraction, description)

    yield report_progress
    placeholder.empty()
