"""`nbexplain [FILE]`: launch the dashboard."""

import json
import os
import socket
import sys
import time
import tomllib
import webbrowser
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from threading import Thread

from nbcore.cli.access_policy import AccessPolicy
from nbcore.cli.arguments import add_settings_arguments, parse_setting_overrides, parse_settings_arguments
from nbcore.cli.server_address import (
    DEFAULT_PORT,
    ServerAddress,
    list_interface_addresses,
    parse_base_path,
    parse_host_address,
)
from nbcore.cli.startup_message import format_startup_message
from nbcore.environment import SHARED_URL_ENV_VAR, START_FILE_ENV_VAR, START_SETTINGS_ENV_VAR
from nbcore.errors import InputError
from nbcore.settings import check_split_settings

_POLL_INTERVAL_SECONDS = 0.05


def add_arguments(parser: ArgumentParser) -> None:
    """Add this command's arguments to `parser`."""
    parser.add_argument("file", metavar="FILE", nargs="?", type=Path, help="a dataset, a model or saved work to open")
    parser.add_argument(
        "--host",
        metavar="ADDRESS",
        default="127.0.0.1",
        help="serve a room from this IP address, or 0.0.0.0 for all; everyone with the printed access token can "
        "see FILE (default: this computer only)",
    )
    parser.add_argument(
        "--allowed-host",
        metavar="NAME",
        action="append",
        default=[],
        help="also accept this host name, or a reverse proxy's URL; may be repeated",
    )
    parser.add_argument("--base-path", metavar="PATH", help="serve under this URL path, such as /bayes")
    parser.add_argument("--public", action="store_true", help="require no access token from other computers")
    parser.add_argument("--port", type=int, help=f"default {DEFAULT_PORT}, or the next free one")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    add_settings_arguments(parser)


def run(arguments: Namespace) -> None:
    """Print the dashboard's URLs and serve it until the process is interrupted."""
    # Invalid settings are reported here, before the server starts.
    settings = parse_settings_arguments(arguments)
    check_split_settings(settings)
    if settings.test_file is not None and not (arguments.file and os.path.isfile(settings.test_file)):
        raise InputError(f"--test-file {settings.test_file!r} must be an existing file, and needs FILE to train on.")
    if arguments.file:
        if not arguments.file.is_file():
            raise InputError(f"{arguments.file} is neither a file nor a command; see nbexplain --help.")
        os.environ[START_FILE_ENV_VAR] = str(arguments.file.resolve())
    os.environ[START_SETTINGS_ENV_VAR] = json.dumps(parse_setting_overrides(arguments))
    is_wildcard = parse_host_address(arguments.host).is_unspecified
    address = ServerAddress.from_host(
        arguments.host,
        list_interface_addresses() if is_wildcard else (),
        _read_base_path() if arguments.base_path is None else parse_base_path(arguments.base_path),
        arguments.allowed_host,
    )
    policy = AccessPolicy.from_hosts(address.host_names, is_public=arguments.public)
    port = address.find_free_port(arguments.port)
    policy.export_to_environment()
    os.environ[SHARED_URL_ENV_VAR] = address.build_shared_url(port) or ""
    print(format_startup_message(address, port, policy, arguments.file and arguments.file.name), flush=True)
    if not arguments.no_browser and _has_desktop():
        Thread(target=_open_browser_when_ready, args=(address, port, policy), daemon=True).start()
    run_server(address.build_streamlit_flags(port))


def _has_desktop() -> bool:
    """Without a desktop, `webbrowser` would start a text-mode browser in the terminal."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))


def wait_until_listening(address: ServerAddress, port: int) -> None:
    """Block until the server at `address` accepts a connection on `port`."""
    while True:
        try:
            socket.create_connection((str(address.reachable_addresses[0]), port)).close()
            break
        except OSError:
            time.sleep(_POLL_INTERVAL_SECONDS)


def _open_browser_when_ready(address: ServerAddress, port: int, policy: AccessPolicy) -> None:
    wait_until_listening(address, port)
    webbrowser.open(policy.add_token(address.build_local_url(port)))


def _read_base_path() -> str:
    """Return `server.baseUrlPath` from the environment or Streamlit's configuration files, with its precedence.

    `streamlit.config.get_option` omits the environment, and makes the server log that its options have changed.
    """
    from streamlit import config

    base_path = ""
    for path in (*config.get_config_files("config.toml"), f"{_find_app_directory()}/.streamlit/config.toml"):
        # Streamlit reports an invalid file itself.
        with suppress(OSError, ValueError), open(path, "rb") as file:
            base_path = tomllib.load(file).get("server", {}).get("baseUrlPath", base_path)
    return os.environ.get("STREAMLIT_SERVER_BASE_URL_PATH") or str(base_path)


def _find_app_directory() -> Path:
    # A wheel has the app inside the package; a checkout has it in the parent directory.
    package_directory = Path(__file__).resolve().parents[2]
    bundled_directory = package_directory / "_app"
    return bundled_directory if bundled_directory.is_dir() else package_directory.parent


def run_server(flags: list[str]) -> None:
    """Serve the app with Streamlit's `flags` until the process is interrupted."""
    from streamlit.web import cli

    app_directory = _find_app_directory()
    sys.path.insert(0, str(app_directory))
    headless_flags = ["--server.headless=true", "--logger.hideWelcomeMessage=true"]
    cli.main(["run", str(app_directory / "app.py"), *flags, *headless_flags], prog_name="streamlit")
