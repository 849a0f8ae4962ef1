"""The command line ends without a traceback when it is interrupted or its output is closed."""

import os
import subprocess
import sys

import pytest

from tests.support.paths import ROOT
from tests.support.process import restore_default_signals

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

ARGUMENTS = ["evaluate", ROOT / "nbcore" / "data" / "inbox.csv"]
INTERRUPT_DURING_IMPORT_SCRIPT = """
import signal, sys
sys.addaudithook(lambda event, args: event == "import" and args[0] == "numpy" and signal.raise_signal(signal.SIGINT))
from nbcore.cli.main import main
main()
"""


def test_interrupt_during_startup_prints_nothing():
    command = [sys.executable, "-c", INTERRUPT_DURING_IMPORT_SCRIPT, *ARGUMENTS]
    result = subprocess.run(command, capture_output=True, preexec_fn=restore_default_signals)
    assert (result.returncode, result.stderr) == (130, b"")


def test_closed_pipe_prints_nothing():
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end, "wb") as output:
        result = subprocess.run([sys.executable, "-m", "nbcore", *ARGUMENTS], stdout=output, stderr=subprocess.PIPE)
    assert (result.returncode, result.stderr) == (141, b"")
