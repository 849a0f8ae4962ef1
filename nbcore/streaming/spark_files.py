"""Reading a file or a directory tree on Spark's workers, with the same readers as on one machine."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.column_names import deduplicate_column_names
from nbcore.data.table import RawTable
from nbcore.errors import EmptyTableError, InputError, LineError
from nbcore.formatting.strings import quote_text
from nbcore.io.dispatch import read_table_chunks
from nbcore.io.reader import read_table
from nbcore.io.source import ByteSource
from nbcore.limits import MEGABYTE
from nbcore.settings import Settings
from nbcore.streaming.spark_backend import PATH_COLUMN, SparkRowSource

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

# Converts the Spark rows of one file, given its name.
type _FileParser = Callable[[pa.Table, str], Iterator[RawTable]]

# If any file is larger, Spark splits Parquet and JSON Lines among tasks. Otherwise a task reads whole files.
_MAX_UNSPLIT_BYTES = 32 * MEGABYTE
# The limit of a binary cell in Spark.
_MAX_WHOLE_FILE_BYTES = 2**31 - 1
_PATH_EXPRESSION = f"_metadata.file_path AS {PATH_COLUMN}"
_NULL_PARTITION_VALUE = "__HIVE_DEFAULT_PARTITION__"


def read_spark_rows(spark: SparkSession, path: str, settings: Settings) -> SparkRowSource:
    """Open the file or the directory tree at `path`. A directory named `key=value` adds a text column `key`."""
    if "://" in path:
        root_depth = len(PurePosixPath(urlsplit(path).path or "/").parts)
    else:
        local_path = Path(path).resolve()
        root_depth = len(local_path.parts)
        if local_path.is_file() and (local_path.name.startswith(("_", ".")) or ":" in local_path.name):
            # Spark's file sources skip or reject such names.
            file = pa.table({"content": [local_path.read_bytes()], PATH_COLUMN: [local_path.as_uri()]})
            return _open_whole_files(spark.createDataFrame(file), settings, root_depth)
        # A cluster would resolve a path without a scheme in its own file system. Glob characters are escaped.
        path = "file:" + re.sub(r"[][{}*?\\]", r"\\\g<0>", local_path.as_posix())
    files = spark.read.load(path, "binaryFile", recursiveFileLookup=True)
    max_bytes = files.selectExpr("max(length)").collect()[0][0] or 0
    if max_bytes > _MAX_UNSPLIT_BYTES and (source := _open_splittable_files(spark, path, settings, root_depth)):
        return source
    if max_bytes > _MAX_WHOLE_FILE_BYTES:
        raise InputError(
            "Spark reads a file of over 2 GB only as Parquet without nested columns, or as JSON Lines in UTF-8; "
            "split or convert the file, or train without --spark."
        )
    return _open_whole_files(files.selectExpr("content", _PATH_EXPRESSION), settings, root_depth)


def _open_whole_files(files: DataFrame, settings: Settings, root_depth: int) -> SparkRowSource:
    return replace(_build_source(files, partial(_parse_whole_file, settings), root_depth), has_whole_files=True)


def _open_splittable_files(
    spark: SparkSession, path: str, settings: Settings, root_depth: int
) -> SparkRowSource | None:
    """Return a source that Spark splits among tasks, or None if it cannot read the files as the file readers do."""
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    # Spark's JSON reader would reorder the columns and reformat the values.
    lines = spark.read.text(path, recursiveFileLookup=True).where(r"value RLIKE '^\\s*(?!#|//|```)\\S'")
    flags = lines.selectExpr("startswith(value, 'PAR1')", r"value RLIKE '(?s)^\\s*[{].*[}]\\s*$'").take(2)
    if flags and flags[0][0]:
        # Spark lacks some Parquet types, such as nanosecond timestamps.
        with suppress(PySparkException, Py4JError):
            frame = spark.read.parquet(path, mergeSchema=True, recursiveFileLookup=True)
            if not any("<" in type_name for _, type_name in frame.dtypes):
                names = [*deduplicate_column_names(frame.columns), PATH_COLUMN]
                frame = frame.selectExpr("*", _PATH_EXPRESSION).toDF(*names)
                return replace(_build_source(frame, _wrap_cells, root_depth), has_named_columns=True)
        return None
    is_json_lines = len(flags) > 1 and all(is_object for _, is_object in flags)
    if not is_json_lines or settings.encoding or not lines.where("NOT is_valid_utf8(value)").isEmpty():
        return None
    frame = lines.selectExpr("CAST(value AS BINARY) AS line", _PATH_EXPRESSION)
    return _build_source(frame, partial(_parse_json_lines, settings.with_changes(encoding="utf-8")), root_depth)


def _build_source(frame: DataFrame, parse_file: _FileParser, root_depth: int) -> SparkRowSource:
    """`root_depth` is the number of leading path parts that cannot be partition directories."""

    def parse_rows(rows: pa.Table) -> Iterator[RawTable]:
        urls = rows[PATH_COLUMN].unique()
        for url in urls.to_pylist():
            file_rows = rows if len(urls) == 1 else rows.filter(pc.equal(rows[PATH_COLUMN], url))
            file_path = PurePosixPath(unquote(urlsplit(url).path))
            partition_values = _parse_partition_values(file_path.parts[root_depth:-1])
            try:
                for table in parse_file(file_rows.drop_columns(PATH_COLUMN), file_path.name):
                    yield _append_constant_columns(table, partition_values)
            except EmptyTableError:
                continue
            except InputError as error:
                raise InputError(f"{quote_text(file_path.name)}: {error}") from None

    return SparkRowSource(frame, parse_rows)


def _parse_partition_values(directory_names: tuple[str, ...]) -> dict[str, str]:
    parts = (name.partition("=") for name in directory_names)
    return {
        unquote(key): "" if value == _NULL_PARTITION_VALUE else unquote(value)
        for key, separator, value in parts
        if key and separator
    }


def _append_constant_columns(table: RawTable, values: dict[str, str]) -> RawTable:
    cells = table.cells
    for name, value in values.items():
        if name not in cells.column_names:
            cells = cells.append_column(name, pa.repeat(value, len(cells)))
    return replace(table, cells=cells)


def _wrap_cells(cells: pa.Table, _: str) -> Iterator[RawTable]:
    yield RawTable(cells, format="Parquet")


def _parse_whole_file(settings: Settings, rows: pa.Table, name: str) -> Iterator[RawTable]:
    content = rows["content"][0].as_py()
    if content and not content.isspace():
        source = replace(ByteSource.from_bytes(content, enforce_limits=False), is_streamed=True)
        yield from read_table_chunks(source, name, settings)


def _parse_json_lines(settings: Settings, rows: pa.Table, _: str) -> Iterator[RawTable]:
    lines = rows["line"].combine_chunks()
    content = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), b"\n")[0].as_py()
    try:
        # Two empty records force detection as JSON Lines, even for a single line.
        table = read_table(b"{}\n{}\n" + content, "", settings, enforce_limits=False)
    except LineError as error:
        # The line number is relative to this batch, not to the file.
        raise InputError(f"A line {error.problem}") from None
    yield replace(table, cells=table.cells[2:])
