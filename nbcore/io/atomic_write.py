"""Atomic file writes and validation of output paths."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from nbcore.errors import InputError


def check_output_path(path: Path, input_paths: Iterable[Path] = ()) -> None:
    """Raise InputError if `path` cannot be written or is one of `input_paths`. Call it before any slow work."""
    if os.path.exists(path):
        if not path.is_file():
            raise InputError(f"The output path {str(path)!r} is a directory or a device; give a file path.")
        if any(os.path.exists(input_path) and path.samefile(input_path) for input_path in input_paths):
            raise InputError(f"The output path {str(path)!r} would overwrite the input; choose another path.")
    if not os.path.isdir(path.parent):
        raise InputError(
            f"The output directory {str(path.parent)!r} does not exist; create it, or choose another path."
        )


@contextmanager
def open_atomic_writer(path: Path) -> Iterator[IO[bytes]]:
    """Yield a temporary file that replaces `path` only if the `with` block exits without an exception."""
    check_output_path(path)
    target = path.resolve()
    temporary_path = target.with_name(f".nbexplain-{os.urandom(6).hex()}.part")
    try:
        try:
            with temporary_path.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, temporary_path)
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary_path.replace(target)
        finally:
            temporary_path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {str(path)!r} ({error.strerror or error}); choose another path.") from None
