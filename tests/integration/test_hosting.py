"""The launcher's address and port. Only loopback is ever bound; other addresses are tested as plain values."""

import io
import runpy
import socket
import sys
from ipaddress import ip_address
from threading import Event

import pytest
from streamlit import net_util
from streamlit.web import cli as streamlit_cli
from streamlit.web.server import server_util

from nbcore.cli.access_middleware import get_access_policy
from nbcore.cli.access_policy import AccessPolicy
from nbcore.cli.commands.dashboard import webbrowser
from nbcore.cli.main import run_command_line
from nbcore.cli.server_address import ServerAddress, parse_host_address
from nbcore.cli.startup_message import format_qr_code, format_startup_message
from nbcore.environment import ACCESS_TOKEN_ENV_VAR, PUBLIC_ENV_VAR, SHARED_URL_ENV_VAR, START_SETTINGS_ENV_VAR
from tests.support.browser import find_free_port
from tests.support.paths import ROOT

INTERFACE_ADDRESSES = [ip_address(text) for text in ("127.0.0.1", "192.0.2.7", "::1", "fe80::1", "2001:db8::7")]


def get_allowed_hosts(server_address):
    return [
        flag.partition("=")[2]
        for flag in server_address.build_streamlit_flags(8501)
        if flag.startswith("--server.allowedHosts")
    ]


@pytest.mark.parametrize(
    ("host", "expected_allowed_hosts", "expected_url_hosts"),
    [
        ("localhost", ["127.0.0.1", "localhost"], ["127.0.0.1"]),
        ("[::1]", ["::1", "localhost"], ["[::1]"]),
        ("192.0.2.7", ["192.0.2.7"], ["192.0.2.7"]),
        ("0.0.0.0", ["127.0.0.1", "192.0.2.7", "localhost"], ["127.0.0.1", "192.0.2.7"]),
        ("::", ["127.0.0.1", "192.0.2.7", "2001:db8::7", "localhost"], ["127.0.0.1", "192.0.2.7", "[2001:db8::7]"]),
    ],
)
def test_server_address_derives_allowed_hosts_and_urls(host, expected_allowed_hosts, expected_url_hosts):
    server_address = ServerAddress.from_host(host, INTERFACE_ADDRESSES)
    assert f"--server.address={parse_host_address(host)}" in server_address.build_streamlit_flags(8501)
    assert get_allowed_hosts(server_address) == expected_allowed_hosts
    assert server_address.build_urls(8501) == [f"http://{url_host}:8501" for url_host in expected_url_hosts]


@pytest.mark.parametrize("host", ["192.0.2.7", "0.0.0.0"])
def test_startup_message_gives_token_url_and_qr_code(host):
    address = ServerAddress.from_host(host, INTERFACE_ADDRESSES)
    policy = AccessPolicy.from_hosts(address.host_names)
    message = format_startup_message(address, 8501, policy, "salaries.csv")
    url = f"http://192.0.2.7:8501/?token={policy.token}"
    assert len(policy.token) == 32
    assert policy != AccessPolicy.from_hosts(address.host_names)
    assert f"{url}\n" in message
    assert "█" in format_qr_code(url)
    assert format_qr_code(url) in message
    assert "Everyone who connects can see and download every row of salaries.csv" in message
    public_message = format_startup_message(address, 8501, AccessPolicy(is_public=True), None)
    assert "http://192.0.2.7:8501\n" in public_message
    assert "no password" in public_message


@pytest.mark.parametrize(
    ("text", "expected_name", "expected_url"),
    [
        ("Bayes.Example.org.", "bayes.example.org", "http://bayes.example.org:8501/a/b"),
        ("bayes.example.org:81", "bayes.example.org", "http://bayes.example.org:81/a/b"),
        ("https://bayes.example.org/", "bayes.example.org", "https://bayes.example.org/a/b"),
        ("bücher.example", "xn--bcher-kva.example", "http://xn--bcher-kva.example:8501/a/b"),
        ("2001:db8::7", "2001:db8::7", "http://[2001:db8::7]:8501/a/b"),
        ("https://[2001:db8::7]:8443", "2001:db8::7", "https://[2001:db8::7]:8443/a/b"),
        ("*.example.org", "*.example.org", None),
        ("*", "*", None),
    ],
)
def test_allowed_host_exposes_loopback_server(text, expected_name, expected_url):
    address = ServerAddress.from_host("127.0.0.1", base_path="a/b", allowed_hosts=[text])
    assert get_allowed_hosts(address) == ["127.0.0.1", expected_name, "localhost"]
    assert address.build_shared_url(8501) == expected_url
    assert AccessPolicy.from_hosts(address.host_names).token


@pytest.fixture
def run_launcher(monkeypatch):
    """Return a function that runs the launcher with `fake_server` in place of Streamlit."""
    for name in ("get_external_ip", "get_internal_ip"):
        monkeypatch.setattr(net_util, name, lambda: pytest.fail("unexpected IP address lookup"))
    monkeypatch.setenv(START_SETTINGS_ENV_VAR, "{}")
    for name in (ACCESS_TOKEN_ENV_VAR, PUBLIC_ENV_VAR, SHARED_URL_ENV_VAR):
        monkeypatch.setenv(name, "")
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run_launcher(*arguments, fake_server=lambda: None):
        monkeypatch.setattr(streamlit_cli, "main", lambda *_, **__: fake_server())
        return run_command_line(list(map(str, arguments)))

    return run_launcher


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["--port", 0], "from 1 to 65535"),
        (["--port", 70000], "from 1 to 65535"),
        (["--port", -1], "from 1 to 65535"),
        (["--host", "my laptop"], "IP addresses"),
        (["--host", ""], "IP addresses"),
        *(
            (["--allowed-host", text], "give a host name")
            for text in ("", "my laptop", "a..b", "a.example/bayes", "ftp://a.example", "a.example:x", "me@a.example")
        ),
        *((["--base-path", text], "give a URL path") for text in ("a b", "a/../b", "a//b", "{a}", "a?b")),
    ],
)
def test_launcher_reports_invalid_address_in_one_line(run_launcher, capsys, arguments, expected_message):
    assert run_launcher(*arguments) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert expected_message in line


@pytest.mark.parametrize(
    ("arguments", "expects_token"),
    [
        ([], False),
        (["--allowed-host", "localhost:9000"], False),
        (["--allowed-host", "bayes.example"], True),
        (["--allowed-host", "bayes.example", "--public"], False),
    ],
)
def test_launcher_requires_token_beyond_loopback(run_launcher, capsys, arguments, expects_token):
    assert run_launcher("--no-browser", *arguments) == 0
    assert ("?token=" in capsys.readouterr().out) == expects_token


@pytest.mark.parametrize(
    ("address", "allowed_hosts", "expects_token"),
    [
        ("127.0.0.1", ["127.0.0.1", "localhost"], False),
        ("0.0.0.0", ["127.0.0.1", "localhost"], True),
        (None, ["localhost"], True),
        ("127.0.0.1", [], True),
    ],
)
def test_server_derives_token_from_streamlit_options(monkeypatch, address, allowed_hosts, expects_token):
    options = {"server.address": address, "server.allowedHosts": allowed_hosts}
    monkeypatch.setattr("streamlit.config.get_option", options.get)
    assert bool(get_access_policy.__wrapped__().token) == expects_token


def test_launcher_takes_valid_token_from_environment(run_launcher, capsys, monkeypatch):
    monkeypatch.setenv(ACCESS_TOKEN_ENV_VAR, "a-token-that-survives-restarts")
    assert run_launcher("--no-browser") == 0
    assert "/?token=a-token-that-survives-restarts\n" in capsys.readouterr().out
    monkeypatch.setenv(ACCESS_TOKEN_ENV_VAR, "1234")
    assert run_launcher("--no-browser") == 2
    assert "16 to 128" in capsys.readouterr().err


def test_launcher_rejects_busy_explicit_port_and_skips_busy_default_port(run_launcher, capsys, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        assert run_launcher("--port", port) == 2
        [line] = capsys.readouterr().err.splitlines()
        assert f"Port {port} is already in use" in line
        monkeypatch.setattr("nbcore.cli.server_address.DEFAULT_PORT", port)
        assert ServerAddress.from_host("127.0.0.1").find_free_port(None) > port


def test_app_rejects_foreign_origin_without_ip_lookup(run_launcher, capsys):
    assert run_launcher("--port", find_free_port(), "--no-browser") == 0
    assert "Only this computer can reach it" in capsys.readouterr().out
    runpy.run_path(str(ROOT / "app.py"))
    assert not server_util.is_url_from_allowed_origins("http://example.invalid")


def test_launcher_opens_browser_after_server_listens(run_launcher, monkeypatch):
    port = find_free_port()
    browser_opened = Event()
    opened_urls = []

    def record_url(url):
        opened_urls.append(url)
        browser_opened.set()

    def run_fake_server():
        assert not browser_opened.wait(timeout=0.2)
        with socket.create_server(("127.0.0.1", port)):
            assert browser_opened.wait(timeout=10)

    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(webbrowser, "open", record_url)
    run_launcher("--port", port, fake_server=run_fake_server)
    assert opened_urls == [f"http://127.0.0.1:{port}"]


def test_launcher_prints_url_with_base_path(run_launcher, capsys, monkeypatch, tmp_path):
    port = find_free_port()
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "config.toml").write_text('[server]\nbaseUrlPath = "/from/file/"\n')
    run_launcher("--port", port, "--no-browser")
    assert f"http://127.0.0.1:{port}/from/file\n" in capsys.readouterr().out
    monkeypatch.setenv("STREAMLIT_SERVER_BASE_URL_PATH", "bayes")
    run_launcher("--port", port, "--no-browser")
    assert f"http://127.0.0.1:{port}/bayes\n" in capsys.readouterr().out
    run_launcher("--port", port, "--no-browser", "--base-path", "/from/option/")
    assert f"http://127.0.0.1:{port}/from/option\n" in capsys.readouterr().out


def test_launcher_skips_reserved_default_port(run_launcher, capsys, monkeypatch):
    def create_mock_server(address, **_):
        if address[1] in (8501, 8502):
            raise PermissionError
        return io.BytesIO()

    monkeypatch.setattr(socket, "create_server", create_mock_server)
    assert run_launcher("--no-browser") == 0
    assert "http://127.0.0.1:8503" in capsys.readouterr().out
    assert run_launcher("--port", 8501) == 2
