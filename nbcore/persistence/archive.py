"""The ZIP container of model and project files, read within size limits."""

import io
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np

from nbcore.errors import InputError
from nbcore.io.signatures import PICKLE_PREFIX_BYTES, is_model_file, reject_pickle
from nbcore.limits import MEGABYTE

MODEL_FILE_SUFFIX = ".nbmodel"
MAX_JSON_BYTES = 16 * MEGABYTE
_MAX_DECODE_ERROR_LENGTH = 200
_ENCRYPTED_FLAG = 0x1


def build_corrupt_file_error(cause: str = "") -> InputError:
    """Return the error for a corrupt model file, with `cause` in parentheses if it is given."""
    detail = f" ({cause})" if cause else ""
    return InputError(f"The model file is corrupt or truncated{detail}; copy or save it again.")


def require_valid(is_valid: object, cause: str) -> None:
    """Raise the corrupt file error with `cause` unless `is_valid` is true."""
    if not is_valid:
        raise build_corrupt_file_error(cause)


def build_archive(members: Mapping[str, bytes]) -> bytes:
    """Return a ZIP archive of `members`. It has no timestamps, so equal models give equal bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=2)
    return buffer.getvalue()


def check_member_size(name: str, byte_count: int, max_bytes: int) -> None:
    """Raise InputError if the member `name` is larger than `max_bytes`."""
    if byte_count > max_bytes:
        raise InputError(
            f"The model file's member {name!r} is {byte_count / MEGABYTE:,.0f} MB, "
            f"over the limit of {max_bytes // MEGABYTE:,} MB; use a smaller model or less data."
        )


def encode_json_member(name: str, record: msgspec.Struct) -> bytes:
    """Return `record`, which may hold NumPy scalars, as indented JSON for the member `name`."""
    compact = msgspec.json.encode(record, enc_hook=lambda scalar: np.asarray(scalar).item())
    content = msgspec.json.format(compact, indent=1)
    check_member_size(name, len(content), MAX_JSON_BYTES)
    return content


def decode_json_member[Record](content: bytes, record_type: type[Record]) -> Record:
    """Decode and validate `content` as `record_type`."""
    try:
        return msgspec.json.decode(content, type=record_type)
    except (msgspec.DecodeError, RecursionError) as error:
        raise build_corrupt_file_error(" ".join(str(error).split())[:_MAX_DECODE_ERROR_LENGTH]) from None


class ArchiveReader:
    """Reads the members of an untrusted archive, checking each size before decompressing."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def __contains__(self, name: str) -> bool:
        return name in self._archive.namelist()

    def read_bounded(self, name: str, max_bytes: int) -> bytes:
        """Return the member `name`, which must have at most `max_bytes` bytes."""
        byte_count = self._get_member_info(name).file_size
        check_member_size(name, byte_count, max_bytes)
        return self.read_exact(name, byte_count)

    def read_exact(self, name: str, byte_count: int) -> bytes:
        """Return the member `name`, which must have exactly `byte_count` bytes."""
        info = self._get_member_info(name)
        if info.file_size != byte_count:
            raise build_corrupt_file_error(f"{name} has {info.file_size:,} bytes, expected {byte_count:,}")
        # Reading only the declared size bounds the decompression of a member that understates its size.
        with self._archive.open(info) as member:
            content = member.read(byte_count)
        if len(content) != byte_count:
            raise build_corrupt_file_error(f"{name} ends after {len(content):,} of {byte_count:,} bytes")
        return content

    def _get_member_info(self, name: str) -> zipfile.ZipInfo:
        if name not in self:
            raise build_corrupt_file_error(f"{name} is missing")
        info = self._archive.getinfo(name)
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or info.flag_bits & _ENCRYPTED_FLAG:
            raise build_corrupt_file_error(f"{name} is encrypted or uses an unsupported compression method")
        return info


@contextmanager
def open_model_archive(source: bytes | Path) -> Iterator[ArchiveReader]:
    """Open a model or project file. ZIP and decoding errors in the `with` block become InputError."""
    if not is_model_file(source):
        if isinstance(source, Path) and not (os.path.isfile(source) and os.access(source, os.R_OK)):
            raise InputError(f"Cannot open the model file {str(source)!r}; check its path and permissions.")
        with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
            reject_pickle(file.read(PICKLE_PREFIX_BYTES))
        subject = repr(str(source)) if isinstance(source, Path) else "This"
        raise InputError(
            f"{subject} is not a model file; create one with `nbexplain train`, or save one in the dashboard."
        )
    try:
        with zipfile.ZipFile(source if isinstance(source, Path) else io.BytesIO(source)) as archive:
            yield ArchiveReader(archive)
    except InputError:
        raise
    except zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError:
        raise build_corrupt_file_error() from None
