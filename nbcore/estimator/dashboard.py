"""The dashboard as a child process. `nbcore.cli.piped_dashboard` is the other end of its pipes."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from typing import Self

from markupsafe import Markup

from nbcore.errors import InputError
from nbcore.persistence.project_pipe import write_piped_project

_SERVER_MODULE = "nbcore.cli.piped_dashboard"
# Garbage collection of a handle would close its pipe, which stops the server.
_running_dashboards: set[Dashboard] = set()


class Dashboard:
    """A dashboard that listens at `url` until `stop` is called, a `with` block ends, or this process ends."""

    url: str

    def __init__(self, project_file: bytes, port: int | None = None) -> None:
        """Serve the content `project_file` on the loopback `port`, and return once the server is listening."""
        if port is not None and not isinstance(port, int):
            raise InputError(f"port cannot be {port!r}; use an integer, or None for the first free port.")
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", _SERVER_MODULE, *([] if port is None else [str(port)])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": _build_python_path()},
            # Jupyter interrupts a cell by signaling the kernel's whole process group.
            start_new_session=True,
        )
        try:
            self.url = self._send_project(project_file)
        except BaseException:
            self.stop()
            raise
        _running_dashboards.add(self)

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        """End the server and wait for it. Further calls have no effect."""
        self._process.kill()
        # Leaving the block closes the pipes and waits for the process.
        with suppress(BrokenPipeError), self._process:
            _running_dashboards.discard(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<Dashboard at {self.url}{'' if self.is_running else ', stopped'}>"

    def _repr_html_(self) -> str:
        if not self.is_running:
            return "The dashboard has stopped."
        return str(Markup('The dashboard is at <a href="{0}" target="_blank">{0}</a>').format(self.url))

    def _send_project(self, project_file: bytes) -> str:
        """Send `project_file` to the server, and return the URL in its reply."""
        stdin, stdout = self._process.stdin, self._process.stdout
        assert stdin and stdout
        # If the server has exited, its status is reported below.
        with suppress(BrokenPipeError):
            write_piped_project(stdin, project_file)
        if not (line := stdout.readline()):
            raise RuntimeError(
                f"The dashboard process exited with status {self._process.wait()} before it was listening; "
                "see its standard error."
            )
        reply = json.loads(line)
        if "error" in reply:
            raise InputError(reply["error"])
        return reply["url"]


def _build_python_path() -> str:
    """Return a module search path that finds this `nbcore`, and no module in the notebook's working directory."""
    package_parent = os.path.abspath(os.path.join(__file__, "..", "..", ".."))
    paths = dict.fromkeys([*map(os.path.abspath, sys.path), package_parent])
    return os.pathsep.join(path for path in paths if path == package_parent or path != os.getcwd())
