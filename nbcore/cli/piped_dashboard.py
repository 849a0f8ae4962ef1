"""The server process of `NaiveBayes.open_dashboard`: `python -m nbcore.cli.piped_dashboard [PORT]`.

It reads a project from standard input, prints one line of JSON with its `url` or an `error`, and serves on loopback
until standard input is closed.
"""

import json
import os
import sys
from threading import Thread
from typing import TextIO

from nbcore.cli.access_policy import AccessPolicy
from nbcore.cli.commands.dashboard import run_server, wait_until_listening
from nbcore.cli.server_address import ServerAddress
from nbcore.environment import PUBLIC_ENV_VAR, SHARED_URL_ENV_VAR, START_FILE_ENV_VAR, START_SETTINGS_ENV_VAR
from nbcore.errors import InputError
from nbcore.persistence.project_pipe import PIPED_PROJECT_PATH, read_piped_project


def main() -> None:
    """Serve the piped project on the port in `sys.argv`, or on the first free one."""
    read_piped_project()
    Thread(target=_exit_after_input_closes, daemon=True).start()
    # The parent reads a single line, so the server's own output must not reach that pipe.
    reply_stream = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    for name in (PUBLIC_ENV_VAR, SHARED_URL_ENV_VAR, START_SETTINGS_ENV_VAR):
        os.environ.pop(name, None)
    os.environ[START_FILE_ENV_VAR] = PIPED_PROJECT_PATH
    address = ServerAddress.from_host("127.0.0.1")
    try:
        policy = AccessPolicy.from_hosts(address.host_names)
        port = address.find_free_port(int(sys.argv[1]) if sys.argv[1:] else None, option_name="port")
    except InputError as error:
        _send_reply(reply_stream, error=str(error))
        return

    def send_url_when_listening() -> None:
        wait_until_listening(address, port)
        _send_reply(reply_stream, url=policy.add_token(address.build_local_url(port)))

    Thread(target=send_url_when_listening, daemon=True).start()
    run_server(address.build_streamlit_flags(port))


def _send_reply(stream: TextIO, **reply: str) -> None:
    with stream:
        print(json.dumps(reply), file=stream)


def _exit_after_input_closes() -> None:
    """The operating system closes the pipe when the parent ends, even if it is killed."""
    # A daemon thread that is blocked in `sys.stdin.read` would abort the interpreter's shutdown.
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    main()
