"""Reader for Parquet, which preserves column types."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.column_names import deduplicate_column_names
from nbcore.data.conversion import build_string_array
from nbcore.data.original_cells import RECORD_COLUMN
from nbcore.data.table import RawTable
from nbcore.errors import InputError
from nbcore.io.json_records import MAX_FLATTEN_DEPTH
from nbcore.io.list_columns import LabelSetConverter, join_label_lists
from nbcore.io.source import CHUNK_BYTES, ByteSource, choose_chunks_per_table
from nbcore.limits import check_column_count, check_decompressed_size, check_row_count
from nbcore.settings import Settings

_MAX_BATCH_ROWS = 65_536
_TARGET_BATCH_BYTES = 4 * CHUNK_BYTES
_MIN_CELL_BYTES = 8
_LIST_SAMPLE_ROWS = 500
# A column stored in fewer bytes per row than this probably repeats its values.
_MAX_DICTIONARY_BYTES_PER_ROW = 4


def read_parquet(source: ByteSource, settings: Settings) -> Iterator[RawTable]:
    """Yield the rows of a Parquet file in batches. With `reader_version` 1, structs and class indices are kept."""
    try:
        yield from _read_batches(source, settings)
    except pa.ArrowException, OSError, UnicodeDecodeError:
        raise InputError("The Parquet file is corrupt or truncated; export it again.") from None


def _read_batches(source: ByteSource, settings: Settings) -> Iterator[RawTable]:
    import pyarrow.parquet as pq

    with source.open_stream() as stream:
        metadata = pq.read_metadata(stream)
        check_column_count(metadata.num_columns)
        if source.enforce_limits:
            check_row_count(metadata.num_rows)
        groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        stored_bytes = sum(group.total_byte_size for group in groups)
        check_decompressed_size(stored_bytes, source.byte_count, source.enforce_limits)
        # One dictionary entry can expand to millions of cells, so these columns are measured before decoding.
        max_dictionary_bytes = _MAX_DICTIONARY_BYTES_PER_ROW * metadata.num_rows
        dictionary_columns = [
            index
            for index in range(metadata.num_columns)
            if "." not in metadata.schema.column(index).path
            and sum(group.column(index).total_compressed_size for group in groups) < max_dictionary_bytes
        ]
        file = pq.ParquetFile(
            stream, metadata=metadata, read_dictionary=dictionary_columns, buffer_size=CHUNK_BYTES, pre_buffer=False
        )
        columns = deduplicate_column_names(file.schema_arrow.names)
        row_bytes = max(stored_bytes // max(metadata.num_rows, 1), _MIN_CELL_BYTES * len(columns), 1)
        class_names = _read_class_names(file.schema_arrow)
        types = file.schema_arrow.types
        needs_conversion = settings.reader_version > 1 and (class_names or any(map(pa.types.is_nested, types)))
        # A wide table has mostly numbers, which need no work for each column.
        number_widths = [
            item.byte_width if pa.types.is_integer(item) or pa.types.is_floating(item) else 0 for item in types
        ]
        non_numeric_indices = [index for index, width in enumerate(number_widths) if not width]
        label_sets = LabelSetConverter()
        row_count = decoded_bytes = 0
        batch_bytes = _TARGET_BATCH_BYTES * choose_chunks_per_table(len(columns))
        for batch in file.iter_batches(min(_MAX_BATCH_ROWS, batch_bytes // row_bytes + 1)):
            row_count += batch.num_rows
            arrays = batch.columns
            decoded_bytes += sum(number_widths) * batch.num_rows
            decoded_bytes += sum(_compute_decoded_size(arrays[index]) for index in non_numeric_indices)
            check_decompressed_size(decoded_bytes, source.byte_count, source.enforce_limits)
            source.progress_fraction = row_count / metadata.num_rows
            for index in non_numeric_indices:
                arrays[index] = _decode_dictionary(arrays[index])
                arrays[index].validate(full=True)
            cells = pa.table(arrays, columns)
            if not needs_conversion:
                yield RawTable(cells, format="Parquet")
                continue
            table = _build_table(cells, class_names, label_sets)
            if settings.is_scoring:
                unconverted = cells.select([name for name in columns if name not in class_names])
                table = replace(table, original_cells=unconverted.append_column(RECORD_COLUMN, cells.to_struct_array()))
            yield table


def _read_class_names(schema: pa.Schema) -> dict[str, list[str]]:
    """Return the names of each Hugging Face `ClassLabel` in the metadata of `schema`, by flattened column name."""
    try:
        features = json.loads((schema.metadata or {})[b"huggingface"])["info"]["features"]
        return dict(_iter_class_labels(features, path=()))
    except LookupError, TypeError, ValueError, RecursionError:
        return {}


def _iter_class_labels(feature: Any, path: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
    if isinstance(feature, list):
        yield from _iter_class_labels(feature[0], path)
    elif isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
        if names := feature.get("names"):
            yield ".".join(path), list(map(str, names))
    elif isinstance(feature, dict) and "_type" in feature:
        yield from _iter_class_labels(feature.get("feature"), path)
    elif isinstance(feature, dict):
        for name, child in feature.items():
            yield from _iter_class_labels(child, (*path, name))


def _build_table(cells: pa.Table, class_names: dict[str, list[str]], label_sets: LabelSetConverter) -> RawTable:
    """Flatten the structs of `cells` as nested JSON is flattened, and replace class indices with `class_names`."""
    for _ in range(MAX_FLATTEN_DEPTH if any(map(pa.types.is_struct, cells.schema.types)) else 0):
        cells = cells.flatten()
    names = deduplicate_column_names(cells.column_names)
    columns = []
    label_columns = []
    for name, column in zip(names, cells.columns, strict=True):
        column = _decode_dictionary(column.combine_chunks()) if "." in name else column
        is_list = pa.types.is_list(column.type) or pa.types.is_large_list(column.type)
        if is_list and name in class_names and pa.types.is_integer(column.type.value_type):
            rows = [[_get_class_name(index, class_names[name]) for index in row or ()] for row in column.to_pylist()]
            # One tag for each token, as in named entity recognition, is a sequence and not a class.
            if label_sets.is_set_column(name, rows):
                rows = join_label_lists(rows)
                label_columns.append(name)
            column = build_string_array(rows)
        elif is_list and label_sets.is_set_column(name, column[:_LIST_SAMPLE_ROWS].to_pylist()):
            column = build_string_array(join_label_lists(column.to_pylist()))
        elif name in class_names and pa.types.is_integer(column.type):
            indices = pc.unique(column)
            labels = build_string_array(_get_class_name(index, class_names[name]) for index in indices.to_pylist())
            column = labels.take(pc.index_in(column, indices))
            label_columns.append(name)
        columns.append(column)
    return RawTable(
        pa.table(columns, names),
        format="Parquet",
        declared_label=label_columns[0] if len(label_columns) == 1 else None,
    )


def _get_class_name(index: int | None, names: list[str]) -> str | None:
    """Return None for -1, which marks an unlabeled row, and the digits of an `index` that has no name."""
    if index is None or index < 0:
        return None
    return names[index] if index < len(names) else str(index)


def _compute_decoded_size(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type) and column.type.value_type in (pa.string(), pa.large_string(), pa.binary()):
        return pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0
    return column.nbytes


def _decode_dictionary(column: pa.Array) -> pa.Array:
    column = column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
    return column.cast(pa.string()) if column.type in (pa.large_string(), pa.string_view()) else column
