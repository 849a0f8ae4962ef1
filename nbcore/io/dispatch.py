"""Format detection by content, and dispatch to the format's reader."""

import re
from collections.abc import Iterator
from dataclasses import replace

from nbcore.data.diagnostics.base import Diagnostic
from nbcore.data.diagnostics.reading import EncodingGuessed
from nbcore.data.table import RawTable
from nbcore.errors import EmptyTableError, InputError
from nbcore.io.annotation_exports import declare_flat_export_columns
from nbcore.io.arff import ARFF_START_PATTERN, read_arff
from nbcore.io.decoding import SUPPORTED_FORMATS_HINT, TextSource
from nbcore.io.delimited import read_delimited
from nbcore.io.fasttext import is_fasttext, read_fasttext
from nbcore.io.json_records import JSON_START_PATTERN, read_json
from nbcore.io.labeled_lines import detect_line_layout, read_labeled_lines
from nbcore.io.libsvm import is_libsvm, read_libsvm
from nbcore.io.message_list import is_message_list, read_message_list
from nbcore.io.parquet import read_parquet
from nbcore.io.signatures import PICKLE_PREFIX_BYTES, is_model_file, reject_pickle
from nbcore.io.source import GZIP_SIGNATURE, ByteSource
from nbcore.limits import check_decompressed_size
from nbcore.settings import Settings

_ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_PARQUET_SIGNATURE = b"PAR1\x15"
_DOCUMENT_SIGNATURES = ("<!doctype html", "<html", "<table", "<?xml", "%pdf-", "{\\rtf")
_DOCUMENT_PREFIX_LENGTH = 200
_TAR_SIGNATURE_SLICE = slice(257, 262)
_ZIP_ENCRYPTED_FLAG = 1
_MAX_NESTING_DEPTH = 3


def read_table_chunks(source: ByteSource, name: str, settings: Settings) -> Iterator[RawTable]:
    """Yield the table in `source` as consecutive chunks. `name` is the file name, used only as a format hint.

    At least one chunk has rows. The last chunk has all diagnostics and all columns.
    """
    row_count = 0
    for chunk in _read_by_signature(source, name, settings, nesting_depth=0):
        row_count += chunk.cells.num_rows
        yield chunk if settings.reader_version == 1 else declare_flat_export_columns(chunk)
    if not row_count:
        raise EmptyTableError("The file has a header but no rows; add some labelled rows below it.")


def _read_by_signature(source: ByteSource, name: str, settings: Settings, nesting_depth: int) -> Iterator[RawTable]:
    first_chunk = source.read_first_chunk()
    reject_pickle(first_chunk[:PICKLE_PREFIX_BYTES])
    if nesting_depth > _MAX_NESTING_DEPTH:
        raise InputError(f"The file has over {_MAX_NESTING_DEPTH} nested archives; extract the table inside.")
    if first_chunk[_TAR_SIGNATURE_SLICE] == b"ustar":
        raise InputError("The file is a tar archive; extract the table inside, or use a zip archive.")
    # These formats need random access, which a gzip stream does not provide.
    needs_seeking = first_chunk.startswith((*_ZIP_SIGNATURES, _XLS_SIGNATURE, _PARQUET_SIGNATURE, GZIP_SIGNATURE))
    if source.is_gzip() and (needs_seeking or not source.is_streamed):
        decompressed_source = source.replace_content(b"".join(source.iter_chunks()))
        yield from _read_by_signature(decompressed_source, name, settings, nesting_depth + 1)
    elif first_chunk.startswith(_ZIP_SIGNATURES):
        yield from _read_zip_chunks(source, settings, nesting_depth)
    elif first_chunk.startswith(_XLS_SIGNATURE):
        from nbcore.io.spreadsheet import read_workbook

        yield read_workbook(source, settings)
    elif first_chunk.startswith(_PARQUET_SIGNATURE):
        yield from read_parquet(source, settings)
    else:
        text = TextSource.from_byte_source(source, settings.encoding)
        head = text.read_head()
        diagnostics = () if settings.encoding else _diagnose_encoding(text.encoding, head)
        for chunk in _read_text_chunks(text, head, name, settings):
            yield replace(chunk, notes=(*diagnostics, *chunk.notes))


def _diagnose_encoding(encoding: str, head: str) -> tuple[Diagnostic, ...]:
    """Report a detected non-Unicode `encoding` with a decoded example, because only the user can verify it."""
    if encoding.startswith(("utf", "ascii")):
        return ()
    example = re.search(r"[^\x00-\x7f]\S{0,15}", head)
    return (EncodingGuessed(encoding, example[0] if example else None),)


def _read_text_chunks(text: TextSource, head: str, name: str, settings: Settings) -> Iterator[RawTable]:
    has_json_suffix = name.lower().endswith((".json", ".jsonl"))
    if settings.separator:
        yield from read_delimited(text, head, settings)
    elif JSON_START_PATTERN.match(head) or (has_json_suffix and head.lstrip().startswith(("{", "["))):
        yield from read_json(text, head, settings)
    elif ARFF_START_PATTERN.match(head):
        yield read_arff(text, settings.reader_version)
    elif is_fasttext(head, settings.reader_version):
        yield from read_fasttext(text, settings.reader_version)
    elif head[:_DOCUMENT_PREFIX_LENGTH].lstrip().lower().startswith(_DOCUMENT_SIGNATURES):
        raise InputError(f"The file is a web page or a document, not a table; {SUPPORTED_FORMATS_HINT}")
    elif settings.reader_version > 1 and is_libsvm(head):
        yield read_libsvm(text, settings)
    elif settings.reader_version > 1 and (layout := detect_line_layout(head, settings)):
        yield from read_labeled_lines(text, layout)
    elif is_message_list(head, settings):
        yield from read_message_list(text, head, name, settings)
    else:
        yield from read_delimited(text, head, settings)


def _read_zip_chunks(source: ByteSource, settings: Settings, nesting_depth: int) -> Iterator[RawTable]:
    from nbcore.io.spreadsheet import check_sheet_sizes, is_workbook, read_workbook
    from nbcore.io.zip_archive import (
        CORRUPT_ZIP_ERRORS,
        find_class_directory_files,
        list_data_members,
        open_archive,
        read_class_directories,
        read_member,
        select_zip_member,
    )

    if is_model_file(source.read_first_chunk()):
        raise InputError("The file is a model or saved work, not a table; choose a data file.")
    try:
        with source.open_stream() as stream:
            archive, name_diagnostics = open_archive(stream, settings.reader_version)
            decompressed_bytes = sum(member.file_size for member in archive.infolist())
            check_decompressed_size(decompressed_bytes, source.byte_count, source.enforce_limits)
            if any(member.flag_bits & _ZIP_ENCRYPTED_FLAG for member in archive.infolist()):
                raise InputError("The zip archive is password-protected; extract the table inside.")
            if is_workbook(archive):
                check_sheet_sizes(archive)
                yield read_workbook(source, settings)
                return
            members = list_data_members(archive)
            if files := find_class_directory_files(archive, members, settings.reader_version):
                table = read_class_directories(archive, files, source, settings)
                yield replace(table, notes=(*name_diagnostics, *table.notes))
                return
            member, diagnostics = select_zip_member(members, settings.sheet)
            if source.is_streamed:
                member_source = replace(source, open_stream=lambda: archive.open(member), byte_count=member.file_size)
            else:
                member_source = source.replace_content(read_member(archive, member))
            has_multiple_members = len(members) > 1
            member_names = tuple(entry.filename for entry in members)
            member_settings = settings.with_changes(sheet=None) if has_multiple_members else settings
            for chunk in _read_by_signature(member_source, member.filename, member_settings, nesting_depth + 1):
                source.progress_fraction = member_source.progress_fraction
                if has_multiple_members:
                    chunk = replace(chunk, sheet=member.filename, sheet_names=member_names)
                yield replace(chunk, notes=(*diagnostics, *chunk.notes))
    except InputError:
        raise
    except CORRUPT_ZIP_ERRORS:
        raise InputError("The zip or workbook is corrupt or truncated; download or save it again.") from None
