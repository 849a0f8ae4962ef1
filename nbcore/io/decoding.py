"""Encoding detection and chunked decoding of a byte source."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from nbcore.errors import InputError, LineError
from nbcore.formatting.strings import quote_text
from nbcore.io.row_blocks import iter_line_blocks
from nbcore.io.source import CHUNK_BYTES, ByteSource
from nbcore.limits import MAX_ROWS

SUPPORTED_FORMATS_HINT = "save the table as CSV, xlsx, JSON or Parquet and try again."
_MIN_HEAD_CHARACTERS = CHUNK_BYTES // 8
_HEAD_LINE_COUNT = 50
_ERROR_CONTEXT_CHARACTERS = 20
# chardet scores non-Latin UTF-8 with one invalid byte at about 0.001, and a mostly numeric cp1252 table at about 0.02.
_MIN_ENCODING_CONFIDENCE = 0.01


@dataclass(frozen=True)
class TextSource:
    """A byte source and the canonical codec name of its encoding."""

    source: ByteSource
    encoding: str

    @classmethod
    def from_byte_source(cls, source: ByteSource, encoding: str | None) -> TextSource:
        """Wrap `source`, detecting `encoding` if it is None. Raise InputError for an unknown codec."""
        encoding = encoding or _detect_encoding(source)
        try:
            "".encode(encoding)
        except LookupError, ValueError:
            raise InputError(
                f"There is no encoding called {quote_text(encoding)}; set encoding to a codec such as utf-8 or cp1252."
            ) from None
        return cls(source, codecs.lookup(encoding).name)

    def iter_chunks(self) -> Iterator[bytes]:
        """Yield UTF-8 chunks without byte-order marks. UTF-8 input is passed through for its parser to validate."""
        is_utf8 = self.encoding in ("ascii", "utf-8", "utf-8-sig")
        chunks = self.source.iter_chunks() if is_utf8 else self._transcode_chunks()
        first_chunk = next(chunks, b"")
        if first_chunk.startswith(codecs.BOM_UTF8):
            # In concatenated files, each part starts with its own byte-order mark.
            chunks = (chunk.replace(b"\n" + codecs.BOM_UTF8, b"\n") for chunk in chain([first_chunk], chunks))
            first_chunk = next(chunks).removeprefix(codecs.BOM_UTF8)
        yield first_chunk
        yield from chunks

    def iter_blocks(self) -> Iterator[tuple[int, str]]:
        """Yield the first line number and the text of each block of complete lines."""
        for block in iter_line_blocks(self.iter_chunks()):
            yield block.line_number, self.decode_block(block.data, block.line_number)

    def iter_lines(self) -> Iterator[tuple[int, str]]:
        """Yield the line number and the stripped text of each non-blank line, reporting progress after each block."""
        for first_line_number, block in self.iter_blocks():
            for line_number, line in enumerate(re.split(r"\r\n?|\n", block), first_line_number):
                if stripped := line.strip():
                    yield line_number, stripped
            self.source.report_progress(self.source.progress_fraction)

    def read_head(self) -> str:
        """Return the first blocks of complete lines, which is all of a small file."""
        head = ""
        for _, lines in self.iter_blocks():
            head += lines
            if len(head) > _MIN_HEAD_CHARACTERS:
                break
        return head

    def may_exceed_row_limit(self, terminators: bytes) -> bool:
        """Return whether limits apply and any byte in `terminators` occurs at least `MAX_ROWS` times."""
        if not self.source.enforce_limits or self.source.byte_count <= MAX_ROWS:
            return False
        return any(
            sum(chunk.count(terminator) for chunk in self.iter_chunks()) >= MAX_ROWS for terminator in terminators
        )

    def _transcode_chunks(self) -> Iterator[bytes]:
        try:
            for text in codecs.iterdecode(self.source.iter_chunks(), self.encoding):
                yield text.encode()
        except UnicodeError:
            raise InputError(f"The file {self._format_decoding_error()}") from None

    def decode_block(self, data: bytes, line_number: int = 1) -> str:
        """Decode the UTF-8 `data` that starts at `line_number`. Raise LineError at the first invalid byte."""
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            preceding_text = data[: error.start].decode()[-_ERROR_CONTEXT_CHARACTERS:].rpartition("\n")[2] + "\ufffd"
            raise LineError(
                line_number + _count_lines(data[: error.start]),
                self._format_decoding_error(f" at {quote_text(preceding_text)}"),
            ) from None

    def _format_decoding_error(self, context: str = "") -> str:
        """Return the decoding error message without its subject."""
        return f"is not valid {self.encoding} text{context}; correct it, or set encoding to the file's encoding."


def list_head_lines(head: str) -> list[str]:
    """Return the first non-blank lines of `head`, stripped, for format detection."""
    return [match[0].rstrip() for match in islice(re.finditer(r"\S[^\r\n]*", head), _HEAD_LINE_COUNT)]


def _count_lines(data: bytes) -> int:
    """Count line terminators in `data`: LF, or CR if there is no LF."""
    return data.count(b"\n") or data.count(b"\r")


def _detect_encoding(source: ByteSource) -> str:
    """Return chardet's encoding for `source`. Raise InputError if it has no confident answer."""
    import chardet

    # A file may not fit in memory, and an ASCII chunk says nothing about the encoding.
    sample = next((chunk for chunk in source.iter_chunks() if not chunk.isascii()), None) or source.read_first_chunk()
    detection = chardet.detect(
        sample, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=CHUNK_BYTES, prefer_superset=False
    )
    if detection["encoding"] is None:
        description = "a picture" if (detection["mime_type"] or "").startswith("image/") else "not text"
        raise InputError(f"The file is {description}; set encoding if it is text, or else {SUPPORTED_FORMATS_HINT}")
    if detection["confidence"] < _MIN_ENCODING_CONFIDENCE:
        raise InputError("The file's encoding could not be detected; set encoding, for example to utf-8 or cp1252.")
    return detection["encoding"]
