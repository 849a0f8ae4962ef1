"""The `nbexplain` command. Each subcommand is a module of `nbcore.cli.commands`, imported only when it runs."""

import argparse
import gc
import importlib
import os
import signal
import sys
from collections.abc import Callable
from types import ModuleType
from typing import NoReturn

from nbcore.cli.import_tuning import block_pandas_import, defer_numpy_submodules, narrow_clevercsv_scan
from nbcore.errors import InputError
from nbcore.version import __version__

COMMAND_DESCRIPTIONS = {
    "evaluate": "train on part of a labelled file and score the rest",
    "explain": "show the arithmetic behind one verdict",
    "tune": "search for the best settings",
    "report": "write an HTML report, PowerPoint slides or a workbook",
    "demo": "write a live demo as one HTML page",
    "train": "write a model file",
    "predict": "score a file with a model file",
}
# These need no pandas.
_SHORT_COMMANDS = (["evaluate"], ["explain"], ["train"], ["predict"])
_INPUT_ERROR_STATUS = 2
_INTERRUPTED_STATUS = 130
_BROKEN_PIPE_STATUS = 141


class _ArgumentParser(argparse.ArgumentParser):
    """Raises InputError for invalid arguments, so that they are reported in one line like any other input error."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{_capitalize_first_letter(message)}; see {self.prog} --help.")


def _capitalize_first_letter(text: str) -> str:
    return text[0].upper() + text[1:]


def _create_dashboard_parser() -> _ArgumentParser:
    command_list = "".join(f"\n  {name:10}{description}" for name, description in COMMAND_DESCRIPTIONS.items())
    parser = _ArgumentParser(
        prog="nbexplain",
        description="Open the dashboard that shows how Naive Bayes decides.",
        epilog=f"other commands (nbexplain COMMAND --help):{command_list}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=__version__)
    return parser


def _import_command(arguments: list[str]) -> ModuleType:
    name = arguments[0] if arguments and arguments[0] in COMMAND_DESCRIPTIONS else "dashboard"
    return importlib.import_module(f"nbcore.cli.commands.{name}")


def _set_stop_signal_handler(handler: Callable[..., object]) -> None:
    """Handle SIGINT, SIGTERM and SIGHUP, except those that the parent process ignores, as nohup does."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        # Windows has no SIGHUP.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, handler)


def run_command_line(arguments: list[str]) -> int:
    """Run the subcommand in `arguments`, or the dashboard if there is none, and return the exit status."""
    command = _import_command(arguments)
    if arguments and arguments[0] in COMMAND_DESCRIPTIONS:
        name, *arguments = arguments
        description = f"{_capitalize_first_letter(COMMAND_DESCRIPTIONS[name])}."
        parser = _ArgumentParser(prog=f"nbexplain {name}", description=description)
    else:
        parser = _create_dashboard_parser()
    command.add_arguments(parser)
    try:
        command.run(parser.parse_args(arguments))
    except InputError as error:
        print(" ".join(str(error).splitlines()), file=sys.stderr)
        return _INPUT_ERROR_STATUS
    return 0


def _uses_spark(arguments: list[str]) -> bool:
    """Whether `arguments` include `--spark`, which needs pandas, or one of its abbreviations."""
    return any(argument.startswith("--spa") for argument in arguments)


def main() -> None:
    """Run `sys.argv` and exit with the command's status."""
    if is_short_command := sys.argv[1:2] in _SHORT_COMMANDS and not _uses_spark(sys.argv):
        block_pandas_import()
    # OpenBLAS's idle threads would spin on the cores that the engine's threads and the browser need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # During imports, and throughout the shortest commands, the garbage collector would only traverse live objects.
    gc.disable()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # An extension module may turn a KeyboardInterrupt during its import into an ImportError with a traceback.
    _set_stop_signal_handler(lambda *_: os._exit(_INTERRUPTED_STATUS))
    if is_short_command:
        defer_numpy_submodules()
    narrow_clevercsv_scan()
    _import_command(sys.argv[1:])
    if sys.argv[1:2] not in (["evaluate"], ["explain"]):
        gc.freeze()
        gc.enable()
    # From here on, each stop signal raises KeyboardInterrupt, so that temporary files are removed.
    _set_stop_signal_handler(signal.default_int_handler)
    try:
        status = run_command_line(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = _INTERRUPTED_STATUS
    except BrokenPipeError:
        # The interpreter flushes stdout again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = _BROKEN_PIPE_STATUS
    # Skips the garbage collection at interpreter shutdown.
    gc.freeze()
    sys.exit(status)
