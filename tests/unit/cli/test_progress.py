import io
import subprocess
import sys

import pytest

from nbcore.cli import progress
from nbcore.cli.main import run_command_line
from tests.support.paths import ROOT


@pytest.mark.parametrize(
    ("is_terminal", "delay_seconds", "shows_bar"), [(True, 0, True), (True, 3600, False), (False, 0, False)]
)
def test_evaluate_shows_reading_progress_on_a_terminal_after_the_delay(
    monkeypatch, is_terminal, delay_seconds, shows_bar
):
    stderr = io.StringIO()
    stderr.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stderr)
    monkeypatch.setattr(progress, "_DELAY_SECONDS", delay_seconds)
    assert run_command_line(["evaluate", str(ROOT / "nbcore" / "data" / "inbox.csv")]) == 0
    assert ("Read " in stderr.getvalue()) == shows_bar


def test_progress_bar_appears_on_a_terminal_without_a_warning():
    code = """
import sys
from nbcore.cli import progress
progress._DELAY_SECONDS = 0
sys.stderr.isatty = lambda: True
with progress.track_job_progress() as update_progress:
    update_progress(0.5, "Reading")
"""
    stderr = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, check=True).stderr
    assert b"Reading  50%" in stderr
    assert b"Warning" not in stderr
