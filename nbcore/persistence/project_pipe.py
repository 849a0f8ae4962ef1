"""Transfer of a project file to a child process through its standard input, so that no row is written to disk."""

import struct
import sys
from functools import cache
from typing import IO

# The value of `START_FILE_ENV_VAR` that selects the piped project. Any other value is an absolute path.
PIPED_PROJECT_PATH = "-"
# The content has a length prefix, because the pipe stays open for as long as the child should run.
_LENGTH_PREFIX = struct.Struct("<Q")


def write_piped_project(pipe: IO[bytes], content: bytes) -> None:
    """Send the project file `content` through `pipe`, and leave `pipe` open."""
    pipe.write(_LENGTH_PREFIX.pack(len(content)))
    pipe.write(content)
    pipe.flush()


@cache
def read_piped_project() -> bytes:
    """Return the project file that the parent process sent. Only the first call reads standard input."""
    (byte_count,) = _LENGTH_PREFIX.unpack(sys.stdin.buffer.read(_LENGTH_PREFIX.size))
    return sys.stdin.buffer.read(byte_count)
