"""The access token, host names and a reverse proxy. Every server binds a loopback address."""

import base64
import http.client
import io
import os
import re
import shutil
import socket
import subprocess
import sys
import zipfile
from contextlib import closing, contextmanager
from functools import partial
from urllib.parse import urlsplit

import pytest
import segno
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.browser import BrowserSession, find_free_port, run_server, wait_until_listening
from tests.support.paths import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems have no second loopback address")

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
INBOX_PATH = ROOT / "nbcore" / "data" / "inbox.csv"
BIND_ADDRESS = "127.0.0.2"
# Chromium resolves every subdomain of `localhost` to loopback, without DNS.
HOST_NAME = "class.localhost"


@contextmanager
def start_dashboard(*arguments, port, host="127.0.0.1"):
    """Run `python -m ARGUMENTS`, which listens on `port`, and yield the first token that it prints."""
    with subprocess.Popen([sys.executable, "-m", *map(str, arguments)], cwd=ROOT, stdout=subprocess.PIPE) as process:
        try:
            wait_until_listening(host, port, process)
            assert send_request(host, port, "/")[0] == 401
            yield next(match[1].decode() for line in process.stdout if (match := re.search(rb"token=(\w+)", line)))
        finally:
            process.kill()


def send_request(host, port, path, headers=None, method="GET"):
    """Return the status, the headers and the body of the response."""
    with closing(http.client.HTTPConnection(host, port, timeout=60)) as connection:
        connection.request(method, path, headers=headers or {})
        response = connection.getresponse()
        return response.status, response.headers, response.read().decode(errors="replace")


@pytest.fixture(scope="module")
def dashboard():
    """The port, the proxy's port and the token of a dashboard under /bayes."""
    port, proxy_port = find_free_port(), find_free_port()
    options = ["--host", BIND_ADDRESS, "--port", port, "--base-path", "/bayes", "--no-browser"]
    options += ["--allowed-host", f"http://{HOST_NAME}:{proxy_port}"]
    with start_dashboard("nbcore", INBOX_PATH, *options, port=port, host=BIND_ADDRESS) as token:
        yield port, proxy_port, token


@pytest.fixture(scope="module")
def proxy_url(dashboard, tmp_path_factory):
    """The dashboard's URL behind nginx, which uses the `location` block of docs/hosting.md."""
    if not NGINX:
        pytest.skip("nginx is not installed")
    port, proxy_port, _ = dashboard
    directory = tmp_path_factory.mktemp("nginx")
    location = re.search(r"```nginx\n(.*?)```", (ROOT / "docs" / "hosting.md").read_text("utf-8"), re.S)[1]
    temporary_paths = "".join(f"{name}_temp_path .;" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (directory / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {temporary_paths}"
        f"server {{ listen 127.0.0.1:{proxy_port}; {location.replace('127.0.0.1:8501', f'{BIND_ADDRESS}:{port}')} }} }}"
    )
    with subprocess.Popen([NGINX, "-p", directory, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until_listening("127.0.0.1", proxy_port, process)
            yield f"http://{HOST_NAME}:{proxy_port}/bayes"
        finally:
            process.kill()


def test_server_binds_only_host_option(dashboard):
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", dashboard[0]))


def test_token_guards_every_route(dashboard):
    port, _, token = dashboard
    cookie_name = f"nbexplain_token_{port}"
    paths = ["", "data", "favicon.png", "static/plotly-0.js", "media/rows.csv", "_stcore/health", "_stcore/metrics"]
    for method, path in [*(("GET", path) for path in paths), ("PUT", "_stcore/upload_file/session/file")]:
        for query, cookie in [("", ""), ("?token=", f"{cookie_name}="), (f"?token={token[:-1]}%C3%A9", "")]:
            status, _, body = send_request(BIND_ADDRESS, port, f"/bayes/{path}{query}", {"Cookie": cookie}, method)
            assert (status, "access token" in body, token in body) == (401, True, False), path
    assert send_request(BIND_ADDRESS, port, f"/bayes/_stcore/health?token={token}")[0] == 200
    open_stream = partial(connect, f"ws://{BIND_ADDRESS}:{port}/bayes/_stcore/stream", proxy=None)
    with pytest.raises(InvalidStatus, match="403"), open_stream(additional_headers={"Cookie": f"{cookie_name}=x"}):
        pass
    with open_stream(additional_headers={"Cookie": f"{cookie_name}={token}"}) as websocket:
        assert websocket.response.status_code == 101


def test_token_moves_from_url_to_cookie(dashboard):
    port, _, token = dashboard
    request_headers = {"Accept": "text/html", "X-Forwarded-Proto": "https"}
    status, headers, _ = send_request(BIND_ADDRESS, port, f"/bayes?alpha=2&token={token}", request_headers)
    assert (status, headers["Location"]) == (303, "./bayes/?alpha=2")
    assert headers["Set-Cookie"] == f"nbexplain_token_{port}={token}; HttpOnly; Path=/bayes; SameSite=lax; Secure"


@pytest.mark.parametrize("header", ["Host", "X-Forwarded-Host"])
def test_refused_host_name_is_explained_as_text(dashboard, header):
    port, _, token = dashboard
    headers = {header: "<b>other.example", "Accept": "text/html"}
    status, _, body = send_request(BIND_ADDRESS, port, f"/bayes/?token={token}", headers)
    assert status == 403
    assert "&lt;b&gt;other.example" in body
    assert "--allowed-host" in body


def test_private_dashboard_refuses_forwarded_client(server):
    status, _, body = send_request("127.0.0.1", urlsplit(server).port, "/", {"X-Forwarded-For": "192.0.2.7"})
    assert (status, "--allowed-host" in body) == (403, True)


def test_public_option_admits_forwarded_client():
    with run_server("--allowed-host", HOST_NAME, "--public") as (url, _):
        headers = {"Host": HOST_NAME, "X-Forwarded-For": "192.0.2.7"}
        assert send_request("127.0.0.1", urlsplit(url).port, "/", headers)[0] == 200


def test_streamlit_run_with_host_name_prints_and_requires_token():
    port = find_free_port()
    options = [f"--server.port={port}", "--server.headless=true", "--server.allowedHosts=127.0.0.1"]
    with start_dashboard(
        "streamlit", "run", "app.py", *options, f"--server.allowedHosts={HOST_NAME}", port=port
    ) as token:
        assert send_request("127.0.0.1", port, f"/?token={token}")[0] == 200


def test_class_joins_through_proxy(browser, dashboard, proxy_url):
    port, _, token = dashboard
    presenter = BrowserSession(browser, f"http://{BIND_ADDRESS}:{port}/bayes").open(f"present?alpha=2&token={token}")
    page = presenter.page
    assert token not in page.url
    page.keyboard.press("End")
    join_url = f"{proxy_url}/?token={token}"
    expect(page.locator(".nb-join p")).to_have_text(join_url)
    image = io.BytesIO()
    segno.make_qr(join_url).save(image, "png", scale=24)
    assert base64.b64decode(page.locator(".nb-join img").get_attribute("src").partition(",")[2]) == image.getvalue()
    link = presenter.navigate_to("Hand-outs").main.locator("code").first.inner_text().strip()
    assert link.startswith(f"{proxy_url}/present?")
    assert link.endswith(f"&token={token}")
    presenter.context.close()

    visitor = BrowserSession(browser, proxy_url)
    page = visitor.page
    page.goto(link.removesuffix(f"&token={token}").replace("/present?", "/handouts?"))
    expect(page.get_by_role("heading")).to_have_text("This dashboard needs an access token")
    assert Axe().run(page).response["violations"] == []
    page.get_by_label("Access token").fill(token)
    page.keyboard.press("Enter")
    expect(visitor.main.locator("code").first).to_contain_text("alpha=2")
    assert token not in page.url
    for label in ("Download the report", "Download the slides", "Download the workbook"):
        with page.expect_download() as download:
            visitor.wait_until_idle().click(label)
        content = download.value.path().read_bytes()
        if zipfile.is_zipfile(io.BytesIO(content)):
            archive = zipfile.ZipFile(io.BytesIO(content))
            content = b"".join(map(archive.read, archive.namelist()))
        assert (b"spam" in content, token.encode() in content) == (True, False)
    rows = "\n".join(f"{'ab'[row % 2]},note number {row}" for row in range(30))
    file = {"name": "own.csv", "mimeType": "text/csv", "buffer": f"label,text\n{rows}".encode()}
    visitor.navigate_to("Data").main.locator("input[type=file]").first.set_input_files(file)
    expect(visitor.answer).to_contain_text("30 messages")
    expect(visitor.navigate_to("Explain").page.locator(".js-plotly-plot").first).to_be_visible()
    visitor.context.close()
    assert [url for url in visitor.requests if url.startswith("http") and not url.startswith(proxy_url)] == []
