"""`NaiveBayes.open_dashboard`, called in a process of its own."""

import os
import socket
import subprocess
import sys

import psutil
import pytest
from playwright.sync_api import expect

from nbcore import InputError, NaiveBayes
from tests.support.browser import BrowserSession, find_free_port
from tests.support.paths import ROOT

# The handle is discarded. The model gets 3 of the 4 test rows right.
PARENT_SCRIPT = """
import gc, sys
sys.path.append(sys.argv[1])
from nbcore import NaiveBayes
model = NaiveBayes().fit(["win a prize", "lunch at noon", "invoice due"], ["spam", "ham", "bill"])
rows, labels = ["prize", "lunch", "invoice", "win"], ["spam", "ham", "bill", "ham"]
print(model.open_dashboard(rows, labels, port=int(sys.argv[2])).url, flush=True)
gc.collect()
input()
"""


def test_dashboard_shows_model_on_loopback_and_ends_with_parent(browser, tmp_path):
    port = find_free_port()
    environment = os.environ | {"TMPDIR": str(tmp_path), "STREAMLIT_SERVER_ADDRESS": "127.0.0.2"}
    # The server must not import from the notebook's directory.
    (tmp_path / "streamlit.py").write_text("raise SystemExit(1)")
    with subprocess.Popen(
        [sys.executable, "-c", PARENT_SCRIPT, ROOT, str(port)],
        cwd=tmp_path,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as parent:
        url = parent.stdout.readline().strip()
        assert url == f"http://127.0.0.1:{port}"
        (server,) = psutil.Process(parent.pid).children()
        assert {item.laddr for item in server.net_connections() if item.status == "LISTEN"} == {("127.0.0.1", port)}
        session = BrowserSession(browser, url)
        with session.context:
            expect(session.open("evaluate").main).to_contain_text("3 of 4 test messages")
        assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["streamlit.py"]
        parent.kill()
    wait_until_ended(server)


def wait_until_ended(process):
    """An orphan stays a zombie in a container whose first process reaps no children."""
    for _ in range(600):
        try:
            process.wait(0.1)
            return
        except psutil.TimeoutExpired:
            if process.status() == psutil.STATUS_ZOMBIE:
                return
    process.kill()
    raise AssertionError("The server outlived its parent.")


def test_occupied_port_is_an_input_error():
    children = psutil.Process().children()
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.raises(InputError, match="already in use"):
        NaiveBayes().fit(["win", "lunch"], ["spam", "ham"]).open_dashboard(port=listener.getsockname()[1])
    assert set(psutil.Process().children()) <= set(children)
