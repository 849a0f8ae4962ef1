"""Spark session management, and map-reduce over Arrow batches."""

import math
import os
import pickle
import re
import shutil
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import chain
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from nbcore.data.column_names import find_duplicate_names
from nbcore.data.one_hot import get_one_hot_columns
from nbcore.data.table import RawTable
from nbcore.errors import InputError
from nbcore.io.batches import DEFAULT_BATCH_BYTES

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

RecordBatches = Iterator[pa.RecordBatch]
# In a frame of file contents, the URL of each row's file.
PATH_COLUMN = "nbexplain_file_url"
_CONNECT_SCHEME = "sc://"
# The number of partition results that one reduce task combines.
_FAN_IN = 16
_MAX_CAUSE_CHARACTERS = 300
_RESULT_SCHEMA = "partition_index long, payload binary"


@contextmanager
def open_spark_session(master: str) -> Iterator[SparkSession]:
    """Yield the active session, or a temporary one on `master`. Spark exceptions become one-line InputErrors."""
    if not find_spec("pyspark"):
        raise InputError("Spark needs PySpark and Java 17 or later; install Java, and pip install pyspark.")
    java_home = os.environ.get("JAVA_HOME")
    if master.startswith(_CONNECT_SCHEME):
        if not all(map(find_spec, ("grpc", "grpc_status", "zstandard"))):
            raise InputError(f"Master {master!r} needs the Spark Connect client; pip install 'pyspark[connect]'.")
    elif not shutil.which("java", path=os.path.join(java_home, "bin") if java_home else None):
        raise InputError("Spark needs Java 17 or later; install it, and put it on the PATH or set JAVA_HOME.")
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession

    active_session = spark = SparkSession.getActiveSession()
    try:
        with warnings.catch_warnings():
            # No data passes through pandas, so its version is irrelevant.
            warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
            spark = active_session or _start_session(master)
            yield spark
    except (PySparkException, Py4JError) as error:
        if "JAVA_GATEWAY_EXITED" in str(error) and not spark:
            raise InputError(
                f"Spark did not start with master {master!r}; it needs Java 17 or later and a master like 'local[*]'."
            ) from None
        causes = re.findall(r"(?:Exception|Error): (.+)", str(error)) or str(error).splitlines() or ["no cause given"]
        root_cause = causes[-1][:_MAX_CAUSE_CHARACTERS].rstrip(". ")
        raise InputError(f"Spark failed: {root_cause}. Check the master and the files.") from None
    finally:
        if spark and not active_session:
            spark.stop()


def _start_session(master: str) -> SparkSession:
    """Start a session without logging or a web UI. A local `master` binds to loopback only."""
    from pyspark.sql import SparkSession

    if master.startswith(_CONNECT_SCHEME):
        return SparkSession.builder.remote(master).getOrCreate()
    options: dict[str, Any] = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": str(sys.stderr.isatty()).lower(),
        "spark.log.level": "OFF",
        "spark.driver.maxResultSize": "0",
    }
    if master.startswith("local"):
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        options |= {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
    with nullcontext() if sys.stderr.isatty() else _suppress_child_stderr():
        return SparkSession.builder.master(master).appName("nbexplain").config(map=options).getOrCreate()


@contextmanager
def _suppress_child_stderr() -> Iterator[None]:
    """Discard stderr: the JVM logs to it before any setting applies, and scripts expect one error line."""
    saved_stderr = os.dup(2)
    try:
        with open(os.devnull, "wb") as null_device:
            os.dup2(null_device.fileno(), 2)
        yield
    finally:
        os.dup2(saved_stderr, 2)
        os.close(saved_stderr)


def build_empty_arrow_table(frame: DataFrame) -> pa.Table:
    """Return a table with the schema of `frame` and no rows."""
    from pyspark.sql.pandas.types import to_arrow_schema

    if duplicate_names := find_duplicate_names(frame.columns):
        raise InputError(f"frame has more than one column called {duplicate_names[0]!r}; rename one of them.")
    return to_arrow_schema(frame.schema, timezone="UTC").empty_table()


def map_arrow_batches(frame: DataFrame, function: Callable[[RecordBatches], RecordBatches], schema: Any) -> DataFrame:
    """Call `frame.mapInArrow` under positional column names, because it fails on a name that contains a dot."""
    names = frame.columns
    renamed = frame.toDF(*(f"column_{index}" for index in range(len(names))))
    return renamed.mapInArrow(lambda batches: function(batch.rename_columns(names) for batch in batches), schema)


def coalesce_batches(batches: RecordBatches, batch_bytes: int) -> Iterator[pa.Table]:
    """Combine Spark's small `batches` into tables of about `batch_bytes`, which tokenize faster."""
    buffered = []
    buffered_bytes = 0
    for batch in filter(len, batches):
        buffered.append(batch)
        buffered_bytes += batch.nbytes
        if buffered_bytes >= batch_bytes:
            yield pa.Table.from_batches(buffered)
            buffered = []
            buffered_bytes = 0
    if buffered:
        yield pa.Table.from_batches(buffered)


@dataclass(frozen=True)
class SparkRowSource:
    """A DataFrame of cells, or of file contents that the workers convert with `parse_rows`."""

    frame: DataFrame
    parse_rows: Callable[[pa.Table], Iterator[RawTable]] | None = None
    # Whether the columns of a `frame` with `parse_rows` are those of the table, so that Spark can skip unused ones.
    has_named_columns: bool = False
    # Whether each row of `frame` is a file, and not a row of the table.
    has_whole_files: bool = False
    required_columns: tuple[str, ...] = ()

    def select_columns(self, columns: list[str]) -> SparkRowSource:
        """Return a source that provides `columns`. A column that a file lacks is empty in its rows."""
        frame = self.frame
        if self.parse_rows is None or self.has_named_columns:
            available_names = set(frame.columns)
            names = [name for name in dict.fromkeys([*columns, PATH_COLUMN]) if name in available_names]
            frame = frame.select(*(f"`{name.replace('`', '``')}`" for name in names))
        return replace(self, frame=frame, required_columns=tuple(dict.fromkeys(columns)))

    def count_rows(self) -> int:
        """Return the number of rows of the table."""
        if not self.has_whole_files:
            return self.frame.count()
        row_counts: list[int] = self.map_reduce(lambda tables: sum(len(table.cells) for table in tables), list)
        return sum(row_counts)

    def map_reduce[Part, Result](
        self,
        map_partition: Callable[[Iterator[RawTable]], Part],
        combine: Callable[[Iterator[Part]], Result],
        batch_bytes: int = DEFAULT_BATCH_BYTES,
        *,
        use_tree_reduction: bool = False,
    ) -> Result:
        """Run `map_partition` on every partition, then `combine` on one worker, with the results in partition order.

        With `use_tree_reduction`, `combine` must be associative and commutative, and accept its own results.
        """
        from pyspark import TaskContext

        # The closures must not capture `self`, because a DataFrame cannot be pickled.
        parse_rows = self.parse_rows or (lambda cells: iter([RawTable(cells)]))
        columns = self.required_columns

        def run_map_stage(batches: RecordBatches) -> RecordBatches:
            parsed = chain.from_iterable(map(parse_rows, coalesce_batches(batches, batch_bytes)))
            tables = (_add_missing_columns(table, columns) for table in parsed if table.cells.num_rows)
            context = TaskContext.get()
            yield _serialize_result(context.partitionId() if context else 0, lambda: map_partition(tables))

        def run_reduce_stage(batches: RecordBatches) -> RecordBatches:
            payloads = (payload.as_py() for batch in batches for payload in batch["payload"])
            if first_payload := next(payloads, None):
                yield _serialize_result(0, lambda: combine(map(_deserialize_result, chain([first_payload], payloads))))

        payloads = map_arrow_batches(self.frame, run_map_stage, _RESULT_SCHEMA)
        partition_count = _estimate_partition_count(self.frame) if use_tree_reduction else 1
        while partition_count > _FAN_IN:
            partition_count = math.ceil(partition_count / _FAN_IN)
            payloads = payloads.repartition(partition_count).mapInArrow(run_reduce_stage, _RESULT_SCHEMA)
        payloads = payloads.repartition(1)
        if not use_tree_reduction:
            payloads = payloads.sortWithinPartitions("partition_index")
        result_rows = payloads.mapInArrow(run_reduce_stage, _RESULT_SCHEMA).collect()
        return _deserialize_result(result_rows[0]["payload"]) if result_rows else combine(iter(()))


def _serialize_result(partition_index: int, function: Callable[[], object]) -> pa.RecordBatch:
    """Pickle the result of `function` for transfer between this job's processes, as Spark does for the job itself.

    An InputError is pickled as the result, so that Spark neither retries the task nor adds a stack trace.
    """
    try:
        result = function()
    except InputError as error:
        result = error
    return pa.record_batch({"partition_index": [partition_index], "payload": [pickle.dumps(result, protocol=5)]})


def _deserialize_result(payload: bytes) -> Any:
    result = pickle.loads(payload)
    if isinstance(result, InputError):
        raise result
    return result


def _add_missing_columns(table: RawTable, columns: tuple[str, ...]) -> RawTable:
    """Append an empty column for each of `columns` that `table` lacks, as one file or batch may."""
    cells = table.cells
    names = set(cells.column_names)
    for name in columns:
        if name not in names and not get_one_hot_columns(name, names):
            cells = cells.append_column(name, pa.repeat("", len(cells)))
    return replace(table, cells=cells)


def _estimate_partition_count(frame: DataFrame) -> int:
    """Spark Connect does not reveal the count, so it gets a value that gives one intermediate reduce stage."""
    is_remote = type(frame).__module__.startswith("pyspark.sql.connect")
    return _FAN_IN**2 if is_remote else frame.rdd.getNumPartitions()
