"""Byte sources in memory or on disk, optionally gzipped, that support repeated chunked reads."""

import gzip
import io
import os
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from nbcore.errors import InputError
from nbcore.limits import MAX_FILE_BYTES, MEGABYTE, check_decompressed_size

CHUNK_BYTES = 2 * MEGABYTE
GZIP_SIGNATURE = b"\x1f\x8b"
_COLUMNS_PER_CHUNK = 200
_MAX_CHUNKS_PER_TABLE = 4


def choose_chunks_per_table(column_count: int) -> int:
    """Return how many chunks to parse as one table. Each column of each table has a fixed cost in every later step."""
    return min(column_count // _COLUMNS_PER_CHUNK + 1, _MAX_CHUNKS_PER_TABLE)


@dataclass
class ByteSource:
    """A reopenable binary stream and its size."""

    open_stream: Callable[[], IO[bytes]]
    byte_count: int
    enforce_limits: bool
    # If true, a compressed file is decompressed on each pass instead of once into memory.
    is_streamed: bool = False
    # The fraction of the stream that the latest pass has read.
    progress_fraction: float = 0.0
    # Receives the completed fraction from a reader that yields its whole table as one chunk.
    on_progress: Callable[[float], None] | None = None

    @classmethod
    def from_bytes(cls, data: bytes, enforce_limits: bool) -> ByteSource:
        """Wrap `data`. `enforce_limits` applies the dashboard's size limits."""
        return cls(lambda: io.BytesIO(data), len(data), enforce_limits)

    @classmethod
    def from_path(cls, path: Path, enforce_limits: bool) -> ByteSource:
        """Wrap the file or pipe at `path`. Raise InputError if it cannot be opened."""
        try:
            with path.open("rb") as file:
                # A pipe can be read only once.
                if not path.is_file():
                    data = file.read(MAX_FILE_BYTES + 1) if enforce_limits else file.read()
                    return cls.from_bytes(data, enforce_limits)
                return cls(lambda: path.open("rb"), path.stat().st_size, enforce_limits)
        except FileNotFoundError:
            raise InputError(f"There is no file called {str(path)!r}; check the path.") from None
        except (OSError, ValueError) as error:
            if os.path.isdir(path):
                raise InputError(f"{str(path)!r} is a directory; choose a file in it, or zip it.") from None
            cause = getattr(error, "strerror", error)
            raise InputError(f"Cannot open {str(path)!r} ({cause}); check its name and permissions.") from None

    def replace_content(self, data: bytes) -> ByteSource:
        """Return a source for `data`, the decompressed content, with the same limits and progress callback."""
        return replace(self.from_bytes(data, self.enforce_limits), on_progress=self.on_progress)

    def report_progress(self, fraction: float) -> None:
        """Record that `fraction` of the work is done, and pass it to `on_progress`."""
        self.progress_fraction = fraction
        if self.on_progress:
            self.on_progress(fraction)

    def is_gzip(self) -> bool:
        """Return whether the stream starts with the gzip signature."""
        with self.open_stream() as file:
            return file.read(len(GZIP_SIGNATURE)) == GZIP_SIGNATURE

    def iter_chunks(self) -> Iterator[bytes]:
        """Yield the decompressed content in chunks of `CHUNK_BYTES`, updating `progress_fraction`."""
        is_compressed = self.is_gzip()
        with self.open_stream() as file:
            stream = gzip.GzipFile(fileobj=file) if is_compressed else file
            try:
                while chunk := stream.read(CHUNK_BYTES):
                    if is_compressed:
                        check_decompressed_size(stream.tell(), file.tell(), self.enforce_limits)
                    self.progress_fraction = file.tell() / max(self.byte_count, file.tell())
                    yield chunk
            except gzip.BadGzipFile, EOFError, zlib.error:
                raise InputError("The gzip file is corrupt or truncated; download or compress it again.") from None

    def read_first_chunk(self) -> bytes:
        """Return the first decompressed chunk, or no bytes for an empty source."""
        return next(self.iter_chunks(), b"")
