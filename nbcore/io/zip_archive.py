"""Member selection in zip archives, and a reader for one directory of text files per class."""

import lzma
import re
import zlib
from compression.zstd import ZstdError
from os.path import splitext
from typing import IO
from zipfile import BadZipFile, ZipFile, ZipInfo

import pyarrow as pa

from nbcore.data.conversion import build_string_array
from nbcore.data.diagnostics.base import Diagnostic
from nbcore.data.diagnostics.reading import (
    ArchiveFilesSkipped,
    ArchiveMemberSelected,
    ClassDirectoriesRead,
    MemberNamesGuessed,
)
from nbcore.data.role_reasons import RoleReason
from nbcore.data.table import RawTable
from nbcore.errors import InputError
from nbcore.formatting.strings import format_quoted_list, quote_text
from nbcore.io.decoding import TextSource
from nbcore.io.named_splits import find_split_name
from nbcore.io.source import ByteSource
from nbcore.limits import check_row_count
from nbcore.settings import Settings

# What `zipfile` and its decompressors raise for damaged data.
CORRUPT_ZIP_ERRORS = (
    BadZipFile,
    zlib.error,
    lzma.LZMAError,
    ZstdError,
    EOFError,
    NotImplementedError,
    OSError,
    ValueError,
    OverflowError,
)
_UTF8_NAME_FLAG = 0x800
# Archivers that do not set the flag write UTF-8, or one of the system code pages of Windows.
_NAME_ENCODINGS = [
    "utf-8",
    "cp437",
    "cp850",
    "cp852",
    "cp866",
    "cp874",
    "cp932",
    "cp949",
    "cp1250",
    "cp1251",
    "cp1252",
    "cp1256",
    "gb18030",
    "big5",
]
_FILES_PER_PROGRESS_REPORT = 200
_TABLE_SUFFIXES = {
    ".csv",
    ".tsv",
    ".tab",
    ".data",
    ".arff",
    ".json",
    ".jsonl",
    ".ndjson",
    ".parquet",
    ".xlsx",
    ".xls",
    ".ods",
    ".libsvm",
    ".svm",
}
_NON_TEXT_SUFFIXES = {
    ".png",
    ".jpg",
    ".jpeg",
    ".gif",
    ".pdf",
    ".doc",
    ".docx",
    ".zip",
    ".py",
    ".ipynb",
    ".names",
    ".db",
}
_HIDDEN_PATH_PATTERN = re.compile(r"(^|/)(\.[^./]|__MACOSX/)")
_SYSTEM_FILE_PATTERN = re.compile(r"(?i)(^|/)(__MACOSX/|\._|(\.DS_Store|Thumbs\.db|desktop\.ini)$)")
_METADATA_FILE_PATTERN = re.compile(r"(?i)(^|[._ -])(read_?me|licen[cs]e|copying|citation|changelog)(\.\w+)?$|^index$")


def _split_member_path(member: ZipInfo) -> list[str]:
    return member.filename.replace("\\", "/").split("/")


def _get_suffix(member: ZipInfo) -> str:
    return splitext(member.filename)[1].lower()


def _get_parent_directory(member: ZipInfo) -> str:
    return "".join(_split_member_path(member)[-2:-1])


def open_archive(stream: IO[bytes], reader_version: int) -> tuple[ZipFile, list[Diagnostic]]:
    """Open `stream`, decoding the member names that declare no encoding with chardet's choice for all of them."""
    archive = ZipFile(stream)
    # `filename` differs from `orig_filename` if an extra field holds the name in Unicode.
    names = [
        member.filename
        for member in archive.infolist()
        if not member.flag_bits & _UTF8_NAME_FLAG and member.filename == member.orig_filename
    ]
    path_parts = dict.fromkeys(part for name in names for part in name.split("/") if not part.isascii())
    if reader_version == 1 or not path_parts:
        return archive, []
    import chardet

    # `zipfile` decodes such names as cp437, which preserves their bytes.
    encoding = chardet.detect(" ".join(path_parts).encode("cp437"), include_encodings=_NAME_ENCODINGS)["encoding"]
    archive = ZipFile(stream, metadata_encoding=encoding)
    if encoding == "utf-8":
        return archive, []
    example = next((member.filename for member in archive.infolist() if not member.filename.isascii()), "")
    return archive, [MemberNamesGuessed(encoding or "cp437", example)]


def read_member(archive: ZipFile, member: ZipInfo) -> bytes:
    """Return the content of `member`. Raise InputError if it is damaged."""
    try:
        return archive.read(member)
    except CORRUPT_ZIP_ERRORS:
        raise InputError(
            f"The zip member {quote_text(member.filename)} is corrupt or truncated; download or create the zip again."
        ) from None


def _list_files(archive: ZipFile) -> list[ZipInfo]:
    """List the members of `archive`, except directories and the files that an operating system adds."""
    return [
        member
        for member in archive.infolist()
        if not member.is_dir() and not _SYSTEM_FILE_PATTERN.search(member.filename)
    ]


def _may_hold_data(member: ZipInfo) -> bool:
    return not _HIDDEN_PATH_PATTERN.search(member.filename) and _get_suffix(member) not in _NON_TEXT_SUFFIXES


def list_data_members(archive: ZipFile) -> list[ZipInfo]:
    """List the members of `archive`, except directories and hidden, metadata and non-text files."""
    members = [
        member
        for member in _list_files(archive)
        if _may_hold_data(member) and not _METADATA_FILE_PATTERN.search(_split_member_path(member)[-1])
    ]
    if not members:
        raise InputError("The zip archive contains no table; add one, or a directory of text files for each class.")
    return members


def find_class_directory_files(archive: ZipFile, members: list[ZipInfo], reader_version: int) -> list[ZipInfo]:
    """Return the message files of `archive` if its data `members` form class directories, else an empty list.

    Those are the non-table members at the most frequent depth, and the files beside them with a name such as
    `driving license.txt`, which would mark metadata elsewhere.
    """
    members_by_depth: dict[int, list[ZipInfo]] = {}
    for member in members:
        if _get_suffix(member) not in _TABLE_SUFFIXES:
            members_by_depth.setdefault(len(_split_member_path(member)), []).append(member)
    files = max(members_by_depth.values(), key=len, default=[])
    if len({_get_parent_directory(file) for file in files}) < 2 or 2 * len(files) <= len(members):
        return []
    if reader_version == 1:
        return files
    directories = {tuple(_split_member_path(file)[:-1]) for file in files}
    return [
        file
        for file in _list_files(archive)
        if tuple(_split_member_path(file)[:-1]) in directories
        and _may_hold_data(file)
        and _get_suffix(file) not in _TABLE_SUFFIXES
        and splitext(_split_member_path(file)[-1])[0].lower() != "readme"
    ]


def read_class_directories(archive: ZipFile, files: list[ZipInfo], source: ByteSource, settings: Settings) -> RawTable:
    """Read one row per member of `files`, labeled by its parent directory. `source` holds the bytes of `archive`."""
    if source.enforce_limits:
        check_row_count(len(files))
    files = sorted(files, key=_split_member_path)
    messages = []
    encodings = set()
    for index, file in enumerate(files):
        if index % _FILES_PER_PROGRESS_REPORT == 0:
            source.report_progress(index / len(files))
        content = ByteSource.from_bytes(read_member(archive, file), source.enforce_limits)
        try:
            text = TextSource.from_byte_source(content, settings.encoding)
            messages.append(text.decode_block(b"".join(text.iter_chunks())).strip())
        except InputError as error:
            raise InputError(f"In the zip member {quote_text(file.filename)}: {error}") from None
        encodings.add(text.encoding)
    labels = build_string_array(map(_get_parent_directory, files))
    diagnostics: list[Diagnostic] = [ClassDirectoriesRead(len(files))]
    if skipped_count := len(_list_files(archive)) - len(files):
        diagnostics.append(ArchiveFilesSkipped(skipped_count))
    columns = {"label": labels, "text": build_string_array(messages)}
    if settings.reader_version > 1 and (split_names := _list_split_names(files)):
        columns["split"] = build_string_array(split_names)
    return RawTable(
        pa.table(columns),
        format="folders",
        encoding=", ".join(sorted(encodings - {"ascii"})) or "ascii",
        notes=tuple(diagnostics),
        declared_label="label",
        declared_exclusions={"split": RoleReason.SPLIT_NAMES} if "split" in columns else {},
    )


def _list_split_names(files: list[ZipInfo]) -> list[str]:
    """Return each file's split if the class directories lie in several such as `train` and `test`, else nothing."""
    directories = ["".join(_split_member_path(file)[-3:-2]) for file in files]
    names = {directory: find_split_name(directory) or "" for directory in set(directories)}
    has_splits = all(names.values()) and len(set(names.values())) > 1
    return [names[directory] for directory in directories] if has_splits else []


def select_zip_member(members: list[ZipInfo], requested_name: str | None) -> tuple[ZipInfo, list[Diagnostic]]:
    """Return the member called `requested_name`, or else the largest table and a diagnostic on the others."""
    names = [member.filename for member in members]
    if requested_name in names:
        return members[names.index(requested_name)], []
    if requested_name is not None and len(members) > 1:
        raise InputError(
            f"The zip archive has no member called {quote_text(requested_name)}; "
            f"set sheet to {format_quoted_list(names, 20, 'or')}."
        )
    selected = max(members, key=lambda member: (_get_suffix(member) in _TABLE_SUFFIXES, member.file_size))
    if other_names := tuple(name for name in names if name != selected.filename):
        return selected, [ArchiveMemberSelected(selected.filename, other_names)]
    return selected, []
