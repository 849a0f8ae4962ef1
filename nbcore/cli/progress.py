"""The progress bar of long-running commands."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from nbcore.io.reader import ProgressCallback

# A shorter job shows no bar.
_DELAY_SECONDS = 0.5


@contextmanager
def track_job_progress() -> Iterator[ProgressCallback | None]:
    """Yield a progress callback if stderr is a terminal, or else None."""
    display_time = time.monotonic() + _DELAY_SECONDS
    bar = None

    def update_progress(fraction: float, description: str) -> None:
        nonlocal bar
        if time.monotonic() < display_time:
            return
        if bar is None:
            from tqdm import tqdm

            bar_format = "{desc} {percentage:3.0f}% {bar} {remaining} left"
            bar = stack.enter_context(
                tqdm(desc=description, total=1.0, initial=fraction, leave=False, bar_format=bar_format)
            )
        bar.desc = description
        if fraction < bar.n:
            bar.reset()
        bar.update(fraction - bar.n)

    with ExitStack() as stack:
        yield update_progress if sys.stderr.isatty() else None
