"""Distributed schema inference and training on Spark partitions."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from nbcore.data.one_hot import get_label_sources
from nbcore.data.table import RawTable
from nbcore.errors import InputError
from nbcore.model.classifier import Model
from nbcore.model.column_mapping import ColumnMapping, build_reader_settings
from nbcore.model.merge import add_statistics
from nbcore.model.transforms import ColumnTransform, fit_column_transform
from nbcore.settings import Settings
from nbcore.streaming.batch_statistics import (
    BatchStatistics,
    compute_batch_statistics,
    finalize_batch_statistics,
    sum_batch_statistics,
)
from nbcore.streaming.batching import choose_batch_bytes
from nbcore.streaming.schema_sampling import SCHEMA_SAMPLE_ROWS, TrainingSchema, concatenate_tables, sample_batches
from nbcore.streaming.spark_backend import SparkRowSource, open_spark_session
from nbcore.streaming.spark_files import read_spark_rows
from nbcore.streaming.training import (
    TrainingResult,
    build_training_result,
    extract_labeled_numbers,
    list_transformed_columns,
    require_label_column,
)


def train_on_spark(path: str, master: str, settings: Settings, model: Model | None = None) -> TrainingResult:
    """Train on the file or directory at `path`, on the Spark `master`. If `model` is given, add the rows to it."""
    if "://" not in path and not os.path.exists(path):
        raise InputError(f"There is no file or directory called {path!r}; check the path.")
    with open_spark_session(master) as spark:
        rows = read_spark_rows(spark, path, build_reader_settings(model, settings) if model else settings)
        if model is not None:
            build_mapping = partial(_build_column_mapping, _drop_term_counts(model), settings)
            column_mapping = evaluate_on_partition_sample(rows, label=None, evaluate_sample=build_mapping)
            statistics = _compute_statistics(rows, column_mapping, model.settings, model.counts.transforms)
            counts, diagnostics = finalize_batch_statistics(
                statistics, column_mapping, model.settings.resolved_class_map
            )
            return TrainingResult(add_statistics(model, counts), diagnostics)

        def infer_schema(sample: RawTable) -> TrainingSchema:
            schema = TrainingSchema.from_table(sample, settings)
            return replace(schema, diagnostics=(*sample.notes, *schema.diagnostics))

        schema = evaluate_on_partition_sample(rows, settings.label, infer_schema)
        if schema.needs_resampling:
            schema = evaluate_on_partition_sample(rows, schema.column_mapping.label_column, infer_schema)
        return train_from_spark_rows(rows, schema, settings)


def _drop_term_counts(model: Model) -> Model:
    """Return `model` without its vocabularies, so that it is cheap to send to a worker."""
    return Model(replace(model.counts, term_counts=None, category_counts={}), model.settings)


def _build_column_mapping(model: Model, reader_settings: Settings, sample: RawTable) -> ColumnMapping:
    column_mapping = ColumnMapping.from_table(sample, model, reader_settings.label, reader_settings.decimal)
    return require_label_column(column_mapping, model)


def evaluate_on_partition_sample[Result](
    rows: SparkRowSource, label: str | None, evaluate_sample: Callable[[RawTable], Result]
) -> Result:
    """Run `evaluate_sample` on a worker, on a sample of all partitions."""
    fraction = min(1.0, SCHEMA_SAMPLE_ROWS / max(rows.count_rows(), 1))

    def sample_partition(tables: Iterator[RawTable]) -> RawTable | None:
        declarations: list[RawTable] = []

        def iter_cells() -> Iterator[pa.Table]:
            for table in tables:
                declarations[:] = [_merge_declarations([*declarations, table])]
                yield table.cells

        sample = sample_batches(iter_cells(), label, fraction)
        return None if sample is None else replace(declarations[0], cells=sample)

    def combine_samples(samples: Iterator[RawTable | None]) -> Result:
        tables = [sample for sample in samples if sample is not None]
        if not tables:
            raise InputError("There are no rows to train on; check the path, or add some labelled rows.")
        cells = concatenate_tables([table.cells for table in tables])
        return evaluate_sample(replace(_merge_declarations(tables), cells=cells))

    return rows.map_reduce(sample_partition, combine_samples)


def _merge_declarations(tables: list[RawTable]) -> RawTable:
    """Return the last of `tables`, with the last reader diagnostic of each type from any of them."""
    notes = {type(note): note for table in tables for note in table.notes}
    return replace(tables[-1], notes=tuple(notes.values()))


def train_from_spark_rows(rows: SparkRowSource, schema: TrainingSchema, settings: Settings) -> TrainingResult:
    """Fit the column transforms, then count all partitions under `schema`."""
    transforms = _fit_transforms(rows, schema.column_mapping, settings)
    statistics = _compute_statistics(rows, schema.column_mapping, settings, transforms)
    return build_training_result(statistics, schema, settings)


def _compute_statistics(
    rows: SparkRowSource, column_mapping: ColumnMapping, settings: Settings, transforms: dict[str, ColumnTransform]
) -> BatchStatistics:
    def count_partition(tables: Iterator[RawTable]) -> BatchStatistics:
        return sum_batch_statistics(
            compute_batch_statistics(table.cells, column_mapping, settings, transforms) for table in tables
        )

    return _select_required_columns(rows, column_mapping, list(column_mapping.source_columns)).map_reduce(
        count_partition, sum_batch_statistics, choose_batch_bytes(settings), use_tree_reduction=True
    )


def _fit_transforms(
    rows: SparkRowSource, column_mapping: ColumnMapping, settings: Settings
) -> dict[str, ColumnTransform]:
    """Fit each transform on one worker, a column at a time, because exact bin edges need all of its values."""

    class_map = settings.resolved_class_map

    def fit_transform(column: str) -> ColumnTransform:
        def extract_values(tables: Iterator[RawTable]) -> np.ndarray:
            return np.concatenate(
                [
                    np.empty(0),
                    *(extract_labeled_numbers(table.cells, column_mapping, [column], class_map)[0] for table in tables),
                ]
            )

        transform_kind = settings.shapes[column]
        return _select_required_columns(rows, column_mapping, [column]).map_reduce(
            extract_values, lambda parts: fit_column_transform(np.hstack(list(parts)), transform_kind)
        )

    return {column: fit_transform(column) for column in list_transformed_columns(column_mapping, settings)}


def _select_required_columns(
    rows: SparkRowSource, column_mapping: ColumnMapping, features: list[str]
) -> SparkRowSource:
    return rows.select_columns(
        [
            *(column_mapping.source_columns[name] for name in features),
            *get_label_sources(str(column_mapping.label_column), rows.frame.columns),
        ]
    )
