"""Subprocess helpers."""

import signal


def restore_default_signals():
    """A `preexec_fn`. A test runner started in the background passes SIGINT and SIGHUP on as ignored."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
